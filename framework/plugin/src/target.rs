//! What passes may know of the machine that they compile for.

use crate::{Inst, Signature, Type};

/// The [capability](crate::Pass::capability) of a target that takes OpenCL kernels.
pub const KERNELS: &str = "kernels";
/// That of a kernel target which leaves it to the compiler to run work-items in lockstep, under masks.
pub const WAVES: &str = "waves";
/// That of a target which writes [hooks](crate::Hook) into its code.
pub const HOOKS: &str = "hooks";

/// That of a target which lowers a function and a call by their own signatures, even if the symbol's is another.
pub const OWN_SIGNATURES: &str = "own-signatures";

/// The machine, as far as a neutral pass should care. [`Function::target`](crate::Function::target) gives it.
///
/// A back end starts from [`TargetInfo::GENERIC`], sets what differs, and [describes](crate::Pass::describe) itself with
/// the result. A description only guides choices: code that was optimised for another one is still right.
#[derive(Clone, Copy, Debug, abi_stable::StableAbi)]
#[repr(C)]
#[non_exhaustive]
pub struct TargetInfo {
    /// How many general registers the allocator may use.
    pub general_registers: u32,
    /// The same for floats and vectors.
    pub vector_registers: u32,
    /// The widest integer that costs no more than a narrower one.
    pub word_bits: u32,
    /// The width of the vectors that passes should make, or 0 if they should make none.
    pub vector_bits: u32,
    /// The factors by which an address can scale its index: powers of two, joined by `|`.
    pub index_scales: u32,
    /// The width of the signed offset that an address can hold.
    pub offset_bits: u32,
    /// The width of the signed constant that an arithmetic instruction can hold.
    pub immediate_bits: u32,
    /// How many instructions an operation takes, or 0 if it would be done lane by lane.
    pub vector_cost: extern "C" fn(operation: &VectorOperation) -> u32,
    /// The same for a [`VectorPattern`].
    pub pattern_cost: extern "C" fn(pattern: VectorPattern, lane: Type, lanes: u32) -> u32,
    /// Up to how many instructions a loop gains by being unrolled. 0 if no loop should be copied to make it faster.
    pub loop_instructions: u32,
    /// Not 0 if a loop that fills or copies memory is better left to the C library.
    pub has_c_library: u32,
    /// For inlining between functions that name different processor features: the width of the widest vector that calls
    /// pass alike in both. 0 unless the caller is sure to have all the features that the callee asks for.
    pub shared_vector_bits: extern "C" fn(caller: Signature, callee: Signature) -> u32,
    reserved: [u64; 5],
}

/// A scalar instruction, to be done on several lanes at once.
#[derive(Clone, Copy, Debug, abi_stable::StableAbi)]
#[repr(C)]
#[non_exhaustive]
pub struct VectorOperation {
    /// The scalar instruction.
    pub inst: Inst,
    /// The scalar type of its last operand.
    pub from: Type,
    /// How many lanes.
    pub lanes: u32,
    /// Whether the last operand is the same in every lane.
    pub is_last_uniform: bool,
    /// Whether it is a constant.
    pub is_last_constant: bool,
}

impl VectorOperation {
    /// An operation of whose operands nothing is known but the type.
    pub const fn new(inst: Inst, from: Type, lanes: u32) -> Self {
        Self { inst, from, lanes, is_last_uniform: false, is_last_constant: false }
    }
}

/// Work on vectors that no scalar instruction describes. Its cost is for vectors of so many lanes of a type.
#[derive(Clone, Copy, PartialEq, Eq, Debug, abi_stable::StableAbi)]
#[repr(C)]
pub struct VectorPattern {
    /// What is done.
    pub kind: PatternKind,
    /// How many vectors an interleaving takes, or a deinterleaving gives. Else 1.
    pub factor: u32,
}

/// The kind of a [`VectorPattern`]. A target gives 0 for one that it does not know.
#[derive(Clone, Copy, PartialEq, Eq, Debug, abi_stable::StableAbi)]
#[repr(transparent)]
pub struct PatternKind(u32);

impl PatternKind {
    /// One scalar in every lane.
    pub const SPLAT: Self = Self(0);
    /// The lanes in the opposite order.
    pub const REVERSE: Self = Self(1);
    /// The last lane of one vector, and then all but the last of another.
    pub const SPLICE: Self = Self(2);
    /// Each lane from one of two vectors, where it stands.
    pub const BLEND: Self = Self(3);
    /// Any order of the lanes of one vector.
    pub const PERMUTE: Self = Self(4);
    /// The lanes of several vectors by turns.
    pub const INTERLEAVE: Self = Self(5);
    /// The reverse of that, with all of its results.
    pub const DEINTERLEAVE: Self = Self(6);
    /// One lane, from a scalar.
    pub const INSERT: Self = Self(7);
    /// One lane, as a scalar.
    pub const EXTRACT: Self = Self(8);
    /// `llvm.masked.load`.
    pub const MASKED_LOAD: Self = Self(9);
    /// `llvm.masked.store`.
    pub const MASKED_STORE: Self = Self(10);
    /// `llvm.masked.gather`.
    pub const GATHER: Self = Self(11);
    /// `llvm.masked.scatter`.
    pub const SCATTER: Self = Self(12);
    /// `trunc((zext a + zext b + 1) >> 1)`.
    pub const AVERAGE: Self = Self(13);
    /// `trunc(smin(smax(a, least), most))` with the bounds of a lane of half the width, signed or unsigned.
    pub const SATURATING_TRUNCATION: Self = Self(14);
    /// `sum += sext a * sext b`, in `i32` lanes of which only the total is ever used.
    pub const SUM_OF_PRODUCTS: Self = Self(15);
    /// Likewise `sum += zext a`, or `sum += zext(umax(a, b) - umin(a, b))`.
    pub const SUM_OF_DISTANCES: Self = Self(16);
}

impl From<PatternKind> for VectorPattern {
    fn from(kind: PatternKind) -> Self {
        Self { kind, factor: 1 }
    }
}

impl TargetInfo {
    /// A modest 64-bit machine with no vectors. It stands for a target that does not describe itself.
    pub const GENERIC: Self = Self {
        general_registers: 15,
        vector_registers: 16,
        word_bits: 64,
        vector_bits: 0,
        index_scales: 1,
        offset_bits: 12,
        immediate_bits: 12,
        vector_cost: lane_by_lane,
        pattern_cost: no_pattern,
        loop_instructions: 0,
        has_c_library: 0,
        shared_vector_bits: nothing_shared,
        reserved: [0; 5],
    };

    /// One lane of a kernel target. The vector unit is for the work-items, and 64 bits take two registers.
    pub const WORK_ITEM: Self =
        Self { word_bits: 32, index_scales: 1 | 2 | 4 | 8, offset_bits: 32, immediate_bits: 32, ..Self::GENERIC };

    /// Whether an address can multiply its index by this.
    #[inline]
    pub const fn is_index_scale(&self, scale: u64) -> bool {
        scale.is_power_of_two() && self.index_scales as u64 & scale != 0
    }

    /// Whether an address can add this.
    #[inline]
    pub const fn is_offset(&self, offset: i64) -> bool {
        fits_signed(offset, self.offset_bits)
    }

    /// Whether this constant can be part of an instruction.
    #[inline]
    pub const fn is_immediate(&self, number: i64) -> bool {
        fits_signed(number, self.immediate_bits)
    }

    /// How many instructions an operation takes. `None` if it would only be taken apart again.
    #[inline]
    pub fn cost_of(&self, operation: &VectorOperation) -> Option<u32> {
        Some((self.vector_cost)(operation)).filter(|&cost| cost != 0)
    }

    /// The same for a pattern on so many lanes of its operands' type.
    #[inline]
    pub fn cost_of_pattern(&self, pattern: impl Into<VectorPattern>, lane: Type, lanes: u32) -> Option<u32> {
        Some((self.pattern_cost)(pattern.into(), lane, lanes)).filter(|&cost| cost != 0)
    }

    /// How many vector registers hold that many lanes of a scalar type.
    #[inline]
    pub const fn registers_for(&self, lane: Type, lanes: u32) -> u32 {
        if self.vector_bits == 0 { lanes } else { (lane.bits() * lanes).div_ceil(self.vector_bits) }
    }
}

extern "C" fn lane_by_lane(_: &VectorOperation) -> u32 {
    0
}

extern "C" fn no_pattern(_: VectorPattern, _: Type, _: u32) -> u32 {
    0
}

extern "C" fn nothing_shared(_: Signature, _: Signature) -> u32 {
    0
}

const fn fits_signed(number: i64, bits: u32) -> bool {
    let magnitude = if number < 0 { !number } else { number };
    bits > i64::BITS - magnitude.leading_zeros()
}
