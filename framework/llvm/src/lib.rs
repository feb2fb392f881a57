//! Heddle's reader and writer for LLVM IR text.
