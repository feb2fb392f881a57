//! Which values are constants or copies, and which edges can be taken.

use bytemuck::{Pod, Zeroable};

use crate::{Block, Component, Function, Value};

/// The index of a block's only feasible outgoing edge, or one of two other states.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Exits(pub u32);

impl Exits {
    /// The block never runs.
    pub const UNREACHED: Self = Self(u32::MAX);
    /// Any of its edges may be taken.
    pub const ALL: Self = Self(u32::MAX - 2);

    /// The edge that is always taken.
    #[inline]
    pub fn only(self) -> Option<usize> {
        (self.0 < Self::ALL.0).then_some(self.0 as usize)
    }

    /// Whether the edge to a successor may be taken.
    #[inline]
    pub fn includes(self, successor: usize) -> bool {
        self == Self::ALL || self.only() == Some(successor)
    }
}

/// What sparse conditional constant propagation finds, before anything is changed for it.
///
/// ```
/// use heddle_plugin::analysis::Lattice;
/// use heddle_plugin::{Function, Pass};
///
/// fn warn_of_dead_code(function: &mut Function) {
///     let lattice = Lattice::of(function);
///     for block in function.blocks().filter(|&block| !lattice.is_reached(block)) {
///         function.warn(function.first(block), "this never runs");
///     }
/// }
///
/// Pass::new("dead-code", warn_of_dead_code).requires(Lattice::NAME);
/// ```
#[derive(Clone, Copy)]
pub struct Lattice<'s> {
    cells: &'s [Value],
    exits: &'s [Exits],
}

impl<'s> Lattice<'s> {
    /// The analysis to require.
    pub const NAME: &'static str = "lattice";
    /// The constant that each value is, or the varying value that it copies; otherwise `NONE`.
    pub const CELLS: Component<Value> = Component::per_value("lattice");
    /// Which of each block's outgoing edges can be taken.
    pub const EXITS: Component<Exits> = Component::per_block("lattice.exits");

    /// The function's lattice.
    pub fn of(function: &Function<'s>) -> Self {
        Self { cells: function.snapshot(&Self::CELLS), exits: function.snapshot(&Self::EXITS) }
    }

    /// The constant that a value always is, or the value that it copies, or else the value itself.
    #[inline]
    pub fn resolve(&self, value: Value) -> Value {
        self.cells.get(value.index()).and_then(|cell| cell.some()).unwrap_or(value)
    }

    /// Which of a block's edges can be taken; all, for one made since the analysis.
    #[inline]
    pub fn exits(&self, block: Block) -> Exits {
        self.exits.get(block.index()).copied().unwrap_or(Exits::ALL)
    }

    /// Whether a block may run.
    #[inline]
    pub fn is_reached(&self, block: Block) -> bool {
        self.exits(block) != Exits::UNREACHED
    }
}
