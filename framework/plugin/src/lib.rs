//! The SDK for Heddle passes and back ends.
