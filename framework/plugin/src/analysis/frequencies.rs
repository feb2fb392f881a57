//! How often each block runs.

use crate::{Block, Component, Function};

/// An estimate from the program's branch weights, its loops, its cold calls and [guesses](crate::toolkit::branches).
/// Heddle's back ends use the same model.
#[derive(Clone, Copy)]
pub struct Frequencies<'s> {
    blocks: &'s [f32],
}

impl<'s> Frequencies<'s> {
    /// The analysis to require.
    pub const NAME: &'static str = "frequencies";
    /// Each block's frequency.
    pub const BLOCKS: Component<f32> = Component::per_block("frequencies");

    /// The function's frequencies.
    pub fn of(function: &Function<'s>) -> Self {
        Self { blocks: function.snapshot(&Self::BLOCKS) }
    }

    /// How often a block runs for one call of the function; 0 if it is unreachable, or made since the analysis.
    #[inline]
    pub fn get(&self, block: Block) -> f32 {
        self.blocks.get(block.index()).copied().unwrap_or(0.0)
    }
}
