//! Scalar evolution: the values of a loop that grow by the same amount on each trip.

use super::Induction;
use crate::analysis::{LoopId, Loops};
use crate::{Block, Flags, Function, Opcode, Type, Value, ValueMap};

const NO_WRAP: Flags = Flags::NSW.with(Flags::NUW);
/// Bounds the recursion over an expression.
const MAX_DEPTH: u8 = 128;

/// An integer or pointer that is `start + trip * step`, in the wrapping arithmetic of its type.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    step: Option<i64>,
    no_wrap: Flags,
    rests_on_flags: bool,
    depth: u8,
}

impl Affine {
    const INVARIANT: Self = Self { step: Some(0), no_wrap: NO_WRAP, rests_on_flags: false, depth: 0 };

    /// The step, if it is a constant. Otherwise the value has 64 bits, and [`Evolution::build_step`] computes it.
    #[inline]
    pub fn step(self) -> Option<i64> {
        self.step
    }

    /// `NSW` or `NUW` if it never wraps in that sense, so that the matching extension has the same step.
    #[inline]
    pub fn no_wrap(self) -> Flags {
        self.no_wrap
    }

    /// Whether it says nothing of a trip on which a flag makes the value poison. An address that is accessed is never
    /// poison, but another value may be on just those trips that do not select it.
    #[inline]
    pub fn rests_on_flags(self) -> bool {
        self.rests_on_flags
    }

    /// This plus `scale` times another. Both may vary only if both steps are constant, which keeps `build_step` linear.
    fn plus(self, other: Self, scale: i64, no_wrap: Flags) -> Option<Self> {
        let step = match (self.step, other.step) {
            (Some(own), Some(other)) => Some(own.checked_add(other.checked_mul(scale)?)?),
            (None, Some(0)) | (Some(0), None) => None,
            _ => return None,
        };
        Some(Self {
            step,
            no_wrap: no_wrap & self.no_wrap & other.no_wrap,
            rests_on_flags: self.rests_on_flags || other.rests_on_flags,
            depth: self.depth.max(other.depth),
        })
    }

    /// This times an invariant, which may be a constant.
    fn times(self, factor: Option<i64>, no_wrap: Flags) -> Option<Self> {
        let step = match (self.step, factor) {
            (Some(step), Some(factor)) => Some(step.checked_mul(factor)?),
            _ => None,
        };
        let no_wrap = if factor.is_some_and(|factor| factor >= 0) { no_wrap } else { no_wrap.without(Flags::NUW) };
        Some(Self { step, no_wrap: self.no_wrap & no_wrap, ..self })
    }
}

/// One trip of a loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Trip {
    /// The first.
    First,
    /// The one on which the counter would be zero, whether or not there is such a trip. It means something only for a
    /// value that depends on one integer induction.
    CounterZero,
}

#[derive(Clone, Copy)]
struct Entry {
    /// The [analysis](Evolution::analyse) that the rest belongs to.
    round: u32,
    affine: Affine,
    /// What has been built for each [`Trip`].
    built: [Value; 2],
}

/// The [affine](Affine) values of one loop at a time.
#[doc(alias = "ScalarEvolution", alias = "SCEV")]
pub struct Evolution<'s> {
    loops: Loops<'s>,
    id: LoopId,
    round: u32,
    /// Which operand of the header's phis comes from outside.
    entering_operand: usize,
    entries: ValueMap<'s, Entry>,
}

impl<'s> Evolution<'s> {
    /// One for all the loops of a function.
    pub fn new(function: &Function<'s>, loops: Loops<'s>) -> Self {
        let unknown = Entry { round: 0, affine: Affine::INVARIANT, built: [Value::NONE; 2] };
        Self {
            loops,
            id: LoopId::ROOT,
            round: 1,
            entering_operand: 0,
            entries: ValueMap::new(function.scratch(), 0, unknown),
        }
    }

    /// Turns to a loop. Unless it has one way in and one way round, only its invariants are affine.
    pub fn analyse(&mut self, function: &Function<'s>, id: LoopId) {
        (self.id, self.round) = (id, self.round + 1);
        let Some(back) = super::loop_form::back_operand(function, self.loops, id) else { return };
        self.entering_operand = 1 - back;
        for phi in function.phis(self.loops.get(id).header) {
            if let Some(Induction { next, step, .. }) = Induction::of(function, phi, back) {
                let no_wrap = function.flags(next) & if step > 0 { NO_WRAP } else { Flags::NSW };
                self.record(phi, Affine { step: Some(step), no_wrap, ..Affine::INVARIANT });
            }
        }
        for value in self.loops.blocks(id).iter().flat_map(|&block| function.instructions(block)) {
            if let Some(affine) = self.derive(function, value).filter(|affine| affine.depth < MAX_DEPTH) {
                self.record(value, Affine { depth: affine.depth + 1, ..affine });
            }
        }
    }

    fn record(&mut self, value: Value, affine: Affine) {
        self.entries[value] = Entry { round: self.round, affine, built: [Value::NONE; 2] };
    }

    /// How a value changes. One from outside the loop has a step of 0.
    #[inline]
    pub fn of(&self, function: &Function<'s>, value: Value) -> Option<Affine> {
        let entry = &self.entries[value];
        if entry.round == self.round {
            return Some(entry.affine);
        }
        self.is_invariant(function, value).then_some(Affine::INVARIANT)
    }

    #[inline]
    fn is_invariant(&self, function: &Function<'s>, value: Value) -> bool {
        self.loops.is_invariant(function, self.id, value)
    }

    fn derive(&self, function: &Function<'s>, value: Value) -> Option<Affine> {
        use Opcode as O;
        let (inst, operands) = (function.inst(value), function.operands(value));
        let is_arithmetic = matches!(inst.opcode, O::Add | O::Sub | O::Or | O::PtrAdd | O::Mul | O::Shl);
        let is_resizing = matches!(inst.opcode, O::Trunc | O::ZExt | O::SExt);
        if !(is_arithmetic || is_resizing) || !inst.ty.is_scalar() || inst.ty.bits() > 64 {
            return None;
        }
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        let (first, second) = (self.of(function, left)?, self.of(function, right)?);
        let extended = |no_wrap| Some(Affine { no_wrap, rests_on_flags: true, ..first });
        let found = match inst.opcode {
            O::Add => first.plus(second, 1, inst.flags),
            O::Sub => first.plus(second, -1, inst.flags),
            O::PtrAdd => first.plus(second, inst.imm as i64, Flags::NONE),
            O::Or if inst.flags.contains(Flags::DISJOINT) => {
                first.plus(second, 1, NO_WRAP).map(|sum| Affine { rests_on_flags: true, ..sum })
            }
            O::Mul if self.is_invariant(function, right) => first.times(function.const_signed(right), inst.flags),
            O::Mul if self.is_invariant(function, left) => second.times(function.const_signed(left), inst.flags),
            O::Shl => first.times(Some(1 << function.const_bits(right).filter(|&amount| amount < 63)?), inst.flags),
            O::Trunc => Some(Affine { no_wrap: first.no_wrap & inst.flags, ..first }),
            O::ZExt if first.no_wrap.contains(Flags::NUW) => extended(NO_WRAP),
            O::ZExt if first.no_wrap.contains(Flags::NSW) && inst.flags.contains(Flags::NON_NEGATIVE) => {
                extended(NO_WRAP)
            }
            O::SExt if first.no_wrap.contains(Flags::NSW) => extended(Flags::NSW),
            _ => None,
        }?;
        (found.step.is_some() || inst.ty.bits() == 64).then_some(found)
    }

    /// Computes, at the end of a block that comes before the loop, what an affine value is on some trip. The result has no flags.
    pub fn build(&mut self, function: &mut Function<'s>, preheader: Block, value: Value, trip: Trip) -> Value {
        if self.is_invariant(function, value) {
            return value;
        }
        assert!(self.entries[value].round == self.round, "the value is not affine");
        if let Some(built) = self.entries[value].built[trip as usize].some() {
            return built;
        }
        let inst = function.inst(value).with_flags(Flags::NONE);
        let built = match (inst.opcode, trip) {
            (Opcode::Phi, Trip::First) => function.operand(value, self.entering_operand),
            (Opcode::Phi, Trip::CounterZero) => function.zero(inst.ty),
            _ => {
                let operands = function.scratch().alloc_slice_copy(function.operands(value));
                for operand in operands.iter_mut() {
                    *operand = self.build(function, preheader, *operand, trip);
                }
                let mut builder = function.at_end(preheader);
                match builder.const_signed(operands[operands.len() - 1]).filter(|_| inst.opcode == Opcode::PtrAdd) {
                    Some(index) => builder.offset(operands[0], index.wrapping_mul(inst.imm as i64)),
                    None => builder.insert(inst, operands),
                }
            }
        };
        self.entries[value].built[trip as usize] = built;
        built
    }

    /// Computes there the step of an affine value, as an `i64`.
    pub fn build_step(&self, function: &mut Function<'s>, preheader: Block, value: Value) -> Value {
        let step_of = |function: &Function<'s>, value| self.of(function, value).expect("the value is not affine").step;
        if let Some(step) = step_of(function, value) {
            return function.int(Type::I64, step);
        }
        let (inst, [left, right]) = (function.inst(value), function.operand_array(value));
        let is_left = match inst.opcode {
            Opcode::Mul | Opcode::Shl => self.is_invariant(function, right),
            _ => step_of(function, left).is_none(),
        };
        let inner = self.build_step(function, preheader, if is_left { left } else { right });
        let mut builder = function.at_end(preheader);
        match inst.opcode {
            Opcode::Mul | Opcode::Shl => builder.binary(inst.opcode, inner, if is_left { right } else { left }),
            Opcode::Sub if !is_left => builder.binary_int(Opcode::Mul, inner, -1),
            Opcode::PtrAdd if !is_left => builder.binary_int(Opcode::Mul, inner, inst.imm as i64),
            _ => inner,
        }
    }
}
