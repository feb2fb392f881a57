//! What a program says of a loop, with a pragma or by the rules of its language, and what passes note for each other.
//!
//! The hints stand in the flags of the `Jump` or `Branch` that ends each latch, as `!llvm.loop` does in LLVM. So they
//! are copied, inlined and saved with the loop, and a pass that makes a new latch [sets](LoopHints::set) them again.

use crate::analysis::{LoopId, Loops};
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
    /// So many times. A count above 32 is kept as the power of two below it.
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

/// The largest count that is kept exactly. The codes after it stand for its doublings.
const MAX_EXACT: u32 = 32;
const MAX_DOUBLINGS: u32 = 16;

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
        Self::from_terminator(function.inst(function.terminator(latch)))
    }

    /// Gives these hints to the loop that a block goes round, once that block has its terminator.
    pub fn set(self, function: &mut Function<'_>, latch: Block) {
        let terminator = function.terminator(latch);
        let inst = self.onto(function.inst(terminator));
        if inst != function.inst(terminator) {
            function.set_inst(terminator, inst);
        }
    }

    /// Whether they say how the loop is to be transformed.
    pub fn is_directive(self) -> bool {
        Self { must_progress: false, ..self } != Self::default()
    }

    /// For readers and writers of IR, which see one instruction at a time.
    #[doc(hidden)]
    pub fn from_terminator(inst: Inst) -> Self {
        if inst.flags == Flags::NONE || !matches!(inst.opcode, Opcode::Jump | Opcode::Branch) {
            return Self::default();
        }
        let field = |start: u32, width: u32| u32::from(inst.flags.to_raw()) >> start & ((1 << width) - 1);
        let power = |start| 1 << field(start, 3) >> 1;
        Self {
            unroll: match field(0, 6) {
                0 => Unroll::Unspecified,
                1 => Unroll::Never,
                61 => Unroll::OnlyFully,
                62 => Unroll::Wanted,
                63 => Unroll::Fully,
                count @ ..=MAX_EXACT => Unroll::By(count),
                code => Unroll::By(MAX_EXACT << (code - MAX_EXACT).min(MAX_DOUBLINGS)),
            },
            must_progress: field(6, 1) != 0,
            is_parallel: field(7, 1) != 0,
            vector_lanes: power(8),
            interleave: power(11),
            is_vectorized: field(14, 1) != 0,
            must_vectorize: field(15, 1) != 0,
        }
    }

    /// The inverse of [`Self::from_terminator`]. Any other instruction stays as it is.
    #[doc(hidden)]
    pub fn onto(self, inst: Inst) -> Inst {
        if !matches!(inst.opcode, Opcode::Jump | Opcode::Branch) {
            return inst;
        }
        let unroll = match self.unroll {
            Unroll::Unspecified => 0,
            Unroll::Never | Unroll::By(0) => 1,
            Unroll::OnlyFully => 61,
            Unroll::Wanted => 62,
            Unroll::Fully => 63,
            Unroll::By(count @ ..=MAX_EXACT) => count,
            Unroll::By(count) => MAX_EXACT + (count / MAX_EXACT).ilog2().min(MAX_DOUBLINGS),
        };
        let power = |number: u32| number.min(64).checked_ilog2().map_or(0, |log| log + 1);
        let bits = unroll
            | u32::from(self.must_progress) << 6
            | u32::from(self.is_parallel) << 7
            | power(self.vector_lanes) << 8
            | power(self.interleave) << 11
            | u32::from(self.is_vectorized) << 14
            | u32::from(self.must_vectorize) << 15;
        inst.with_flags(Flags::from_raw(bits as u16))
    }
}
