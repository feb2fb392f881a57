//! Heddle's target-neutral machine layer: all of a back end that knows no instruction.
//!
//! A target describes its instruction set by an [`Isa`], and calls the phases of a [`Backend`]. It brings the patterns
//! for [`select`], the shape of its frames, and an encoder for [`emit`]. The rest is here: the [`Flow`] graph, the walk
//! of selection, `switch` lowering, the [`Allocator`], [`ShrinkWrap`], [`Layout`], tail duplication and the [`Buffer`].
//! Every structure is meant to be kept and refilled, so that compiling a function allocates no memory once the buffers
//! are warm.
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

pub mod attributes;
mod backend;
pub mod buffer;
pub mod cfg;
pub mod code;
pub mod emit;
pub mod exceptions;
pub mod flow;
pub mod frame;
mod isa;
mod landing;
pub mod layout;
pub mod program;
pub mod reg;
pub mod regalloc;
mod schedule;
pub mod select;
pub mod shrink_wrap;
mod variables;

pub use backend::Backend;
pub use buffer::Buffer;
pub use code::Code;
pub use flow::Flow;
pub use isa::Isa;
pub use layout::Layout;
pub use regalloc::Allocator;
pub use shrink_wrap::ShrinkWrap;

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
