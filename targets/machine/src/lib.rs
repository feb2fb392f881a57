//! Heddle's target-neutral machine layer: what lies between instruction selection and encoding.
//!
//! A target builds a [`Flow`] from the function's control flow, selects instructions into a [`Code`], runs the
//! [`Allocator`], asks [`Wrap`] where the prologue goes and [`Layout`] for an order, and encodes into a [`Buffer`].
//! Nothing here knows an instruction set: an instruction is its register operands and a number that only the target can
//! read. Every structure is meant to be kept and refilled, so that compiling a function allocates no memory once the
//! buffers are warm.
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

pub mod attributes;
pub mod buffer;
pub mod code;
pub mod exceptions;
pub mod flow;
pub mod frame;
pub mod layout;
pub mod reg;
pub mod regalloc;
pub mod wrap;

pub use buffer::Buffer;
pub use code::Code;
pub use flow::Flow;
pub use layout::Layout;
pub use regalloc::Allocator;
pub use wrap::Wrap;

/// Stands for "none" in a table of indices.
pub const NONE: u32 = u32::MAX;

/// Makes `table` hold `len` copies of `value`, keeping its memory.
#[inline]
pub fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

/// A range of indices into a pool.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: u32,
    pub end: u32,
}

impl Run {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}
