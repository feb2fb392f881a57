//! How values and branches differ between the lanes of a wave.

use bytemuck::{Pod, Zeroable};

use crate::{Block, Component, Function, Value};

/// How a value differs from lane to lane, where it is defined.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    stride: i64,
    is_regular: u32,
    may_wrap: u32,
}

impl Spread {
    /// Nothing is known.
    pub const VARYING: Self = Self { stride: 0, is_regular: 0, may_wrap: 0 };
    /// The same in every active lane.
    pub const UNIFORM: Self = Self::strided(0, false);

    /// See [`Self::stride`] and [`Self::may_wrap`].
    pub const fn strided(stride: i64, may_wrap: bool) -> Self {
        Self { stride, is_regular: 1, may_wrap: may_wrap as u32 }
    }

    /// What each lane has more than the one before, in the wrapping arithmetic of the value's type.
    pub const fn stride(self) -> Option<i64> {
        if self.is_regular != 0 { Some(self.stride) } else { None }
    }

    /// Whether the stride holds only if each narrower integer that was extended on the way to this value does not wrap
    /// round between the first lane and the last. The target has to test that.
    pub const fn may_wrap(self) -> bool {
        self.may_wrap != 0
    }
}

/// The [`Spread`] of each value, and the branches at which lanes may part. See [`kernel`](crate::kernel).
#[derive(Clone, Copy)]
pub struct Uniformity<'s> {
    spreads: &'s [Spread],
    branches: &'s [u8],
}

impl<'s> Uniformity<'s> {
    /// The analysis to require.
    pub const NAME: &'static str = "uniformity";
    /// Each value's spread.
    pub const SPREADS: Component<Spread> = Component::per_value("uniformity");
    /// Not 0 for a block that [diverges](Self::diverges).
    pub const BRANCHES: Component<u8> = Component::per_block("uniformity.branches");

    /// The function's uniformity.
    pub fn of(function: &Function<'s>) -> Self {
        Self { spreads: function.snapshot(&Self::SPREADS), branches: function.snapshot(&Self::BRANCHES) }
    }

    /// A value's spread; varying for one made since the analysis.
    ///
    /// Past a loop that lanes leave on different trips, a value from inside it varies whatever this says.
    pub fn spread(&self, value: Value) -> Spread {
        self.spreads.get(value.index()).copied().unwrap_or(Spread::VARYING)
    }

    /// Whether lanes may take different ways out of the block.
    pub fn diverges(&self, block: Block) -> bool {
        self.branches.get(block.index()).is_some_and(|&diverges| diverges != 0)
    }
}
