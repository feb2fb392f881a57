//! What Heddle refuses as too large. [`Type`](heddle_plugin::Type) limits the width of integers and vectors.

/// The size of the text in bytes. Offsets into it have 32 bits.
pub const MAX_FILE_SIZE: usize = u32::MAX as usize;

/// How deep types, constants and `!tbaa` types nest. Only these are read by recursion.
pub const MAX_NESTING: u32 = 256;

/// The size of a global variable or a stack slot in bytes.
pub const MAX_OBJECT_SIZE: u64 = 1 << 47;

/// How far into a global variable its last byte that is not zero may be.
pub const MAX_INITIALIZED_SIZE: u64 = 1 << 30;

/// The size of a vector in bytes.
pub const MAX_VECTOR_SIZE: u64 = 1 << 16;

/// An alignment in bytes.
pub const MAX_ALIGN: u64 = 1 << 29;

/// The members, at all levels, of a struct or array that is used as a value.
pub const MAX_VALUE_MEMBERS: u64 = 1 << 16;
