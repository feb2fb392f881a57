//! The reader and the writer, tested through text.

mod bitcode;
mod fingerprint;
mod mutation;
mod reading;
mod refusals;
mod round_trip;
mod support;
mod variants;
