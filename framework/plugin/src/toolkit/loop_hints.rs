//! What a program says of a loop, with a pragma or by the rules of its language, and what passes note for each other.
//!
//! The hints belong to the `Jump` or `Branch` that ends each latch, as `!llvm.loop` does in LLVM. Its flags say whether
//! the loop must progress, as nearly every one in C must, and whether it has directives. Those are its item of the
//! lasting component [`LOOP_HINTS`]. So hints are copied, inlined and saved with the loop. A terminator that is made anew
//! has no flags and so no hints, and a pass that makes a new latch [sets](LoopHints::set) them again.

use crate::analysis::{LoopId, Loops};
use crate::lasting::{Directives, LOOP_HINTS};
use crate::{Block, Flags, Function, Inst, Opcode};

/// How a loop is to be unrolled.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum Unroll {
    /// As the costs suggest.
    #[default]
    Unspecified,
    /// Not at all.
    Never,
    /// Only if no loop is left, as for the few trips that a vector loop leaves.
    OnlyFully,
    /// Fully if the number of trips is a constant, and otherwise in part: `#pragma unroll`.
    Wanted,
    /// Fully: `#pragma clang loop unroll(full)`.
    Fully,
    /// So many times, up to 65,535.
    By(u32),
}

/// The hints of one loop. The default says nothing.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct LoopHints {
    /// How it is to be unrolled.
    pub unroll: Unroll,
    /// How many lanes its vectors are to have: a power of two up to 64, or 0 to go by the costs. 1 forbids vectors.
    pub vector_lanes: u32,
    /// How many vectors a trip is to work on: a power of two up to 64, or 0 to go by the costs.
    pub interleave: u32,
    /// Whether it is to be vectorised whatever the costs, and even if that reorders a floating-point reduction.
    pub must_vectorize: bool,
    /// Whether it is a vector loop, or what one has left over.
    pub is_vectorized: bool,
    /// Whether no trip depends on another through memory, the function's own stack slots aside: `#pragma omp simd`.
    pub is_parallel: bool,
    /// Whether it may be taken to end, unless it has an effect that can be observed.
    pub must_progress: bool,
}

const MUST_PROGRESS: Flags = Flags::from_raw(1);
const IS_DIRECTED: Flags = Flags::from_raw(2);
/// The most lanes, and the most vectors in a trip.
const MAX_WIDTH: u8 = 64;

impl LoopHints {
    /// A loop's hints.
    pub fn of(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> Self {
        let (mut found, mut all_progress) = (Self::default(), true);
        for &latch in function.predecessors(loops.get(id).header).iter().filter(|&&from| loops.contains(id, from)) {
            // The latch of an inner loop may also go round this one.
            let is_own = loops.innermost(latch) == id;
            let hints = if is_own { Self::at(function, latch) } else { Self::default() };
            all_progress &= hints.must_progress;
            if !found.is_directive() {
                found = hints;
            }
        }
        let by_language = function.signature().attributes().contains(crate::Attributes::MUST_PROGRESS);
        Self { must_progress: all_progress || by_language, ..found }
    }

    /// The hints that one latch holds.
    #[inline]
    pub fn at(function: &Function<'_>, latch: Block) -> Self {
        let terminator = function.terminator(latch);
        Self::from_terminator(function.inst(terminator), || function.item(&LOOP_HINTS, terminator))
    }

    /// Gives these hints to the loop that a block goes round, once that block has its terminator.
    pub fn set(self, function: &mut Function<'_>, latch: Block) {
        let terminator = function.terminator(latch);
        let inst = self.onto(function.inst(terminator));
        if inst != function.inst(terminator) {
            function.set_inst(terminator, inst);
        }
        if self.directives() != function.item(&LOOP_HINTS, terminator) {
            function.set_item(&LOOP_HINTS, terminator, self.directives());
        }
    }

    /// Whether they say how the loop is to be transformed.
    pub fn is_directive(self) -> bool {
        Self { must_progress: false, ..self } != Self::default()
    }

    /// For readers and writers of IR: the hints of a terminator that has this item.
    #[doc(hidden)]
    #[inline]
    pub fn from_terminator(inst: Inst, item: impl FnOnce() -> Directives) -> Self {
        let has = |flag| matches!(inst.opcode, Opcode::Jump | Opcode::Branch) && inst.flags.contains(flag);
        let plain = Self { must_progress: has(MUST_PROGRESS), ..Self::default() };
        if !has(IS_DIRECTED) {
            return plain;
        }
        let item = item();
        let power = |number: u8| u32::from(number.min(MAX_WIDTH)).checked_ilog2().map_or(0, |log| 1 << log);
        Self {
            unroll: match item.unroll_kind {
                1 => Unroll::Never,
                2 => Unroll::OnlyFully,
                3 => Unroll::Wanted,
                4 => Unroll::Fully,
                _ if item.unroll_count == 0 => Unroll::Unspecified,
                _ if item.unroll_count == 1 => Unroll::Never,
                _ => Unroll::By(item.unroll_count.into()),
            },
            vector_lanes: power(item.vector_lanes),
            interleave: power(item.interleave),
            must_vectorize: item.must_vectorize != 0,
            is_vectorized: item.is_vectorized != 0,
            is_parallel: item.is_parallel != 0,
            ..plain
        }
    }

    /// The item for a terminator that has been through [`Self::onto`].
    #[doc(hidden)]
    pub fn directives(self) -> Directives {
        let (unroll_kind, unroll_count) = match self.unroll {
            Unroll::Unspecified => (0, 0),
            Unroll::Never | Unroll::By(0) => (1, 0),
            Unroll::OnlyFully => (2, 0),
            Unroll::Wanted => (3, 0),
            Unroll::Fully => (4, 0),
            Unroll::By(count) => (0, count.try_into().unwrap_or(u16::MAX)),
        };
        let [vector_lanes, interleave] = [self.vector_lanes, self.interleave].map(|it| it.min(MAX_WIDTH.into()) as u8);
        let [must_vectorize, is_vectorized, is_parallel] =
            [self.must_vectorize, self.is_vectorized, self.is_parallel].map(u8::from);
        Directives { unroll_count, unroll_kind, vector_lanes, interleave, must_vectorize, is_vectorized, is_parallel }
    }

    /// A terminator with the flags for these hints. Any other instruction stays as it is.
    #[doc(hidden)]
    pub fn onto(self, inst: Inst) -> Inst {
        if !matches!(inst.opcode, Opcode::Jump | Opcode::Branch) {
            return inst;
        }
        let flag = |is_set, flag| if is_set { flag } else { Flags::NONE };
        inst.with_flags(flag(self.must_progress, MUST_PROGRESS) | flag(self.is_directive(), IS_DIRECTED))
    }
}
