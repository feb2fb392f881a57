//! Recognises loops whose number of trips is known when they are entered.

use super::{Induction, loop_form};
use crate::analysis::{LoopId, Loops};
use crate::{Block, Builder, Flags, Function, IntPredicate, Opcode, Type, Value};

/// A loop with one way in and one way round, whose latch or header compares an induction with a fixed bound.
///
/// Other blocks may leave the loop sooner.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct CountedLoop {
    /// The block through which it is entered.
    pub header: Block,
    /// The block that goes round again.
    pub latch: Block,
    /// Which of the latch's edges goes round again.
    pub back_edge: usize,
    /// The block that makes the comparison. A *trip* is one run of it.
    pub test: Block,
    /// Which of its two edges leaves.
    pub exit_edge: usize,
    /// What is compared.
    pub counter: Induction,
    /// Whether the test reads the counter after its step.
    tests_next: bool,
    /// The loop goes on while this holds of the counter and the bound.
    predicate: IntPredicate,
    bound: Value,
    /// How a bound that is narrower than the counter is extended.
    extension: Opcode,
}

impl CountedLoop {
    /// A loop, if it is counted.
    pub fn of(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> Option<Self> {
        let header = loops.get(id).header;
        let latch = function.predecessors(header)[loop_form::back_operand(function, loops, id)?];
        Self::tested_in(function, loops, id, latch, latch)
            .or_else(|| Self::tested_in(function, loops, id, latch, header))
    }

    fn tested_in(function: &Function<'_>, loops: Loops<'_>, id: LoopId, latch: Block, test: Block) -> Option<Self> {
        let header = loops.get(id).header;
        let branch = Some(function.terminator(test)).filter(|&last| function.opcode(last) == Opcode::Branch)?;
        let comparison = Some(function.operand(branch, 0)).filter(|&found| function.opcode(found) == Opcode::ICmp)?;
        let exit_edge = function.successors(test).iter().position(|&target| !loops.contains(id, target))?;
        let back_edge = function.successors(latch).iter().position(|&target| target == header)?;

        let is_invariant = |value| loops.is_invariant(function, id, value);
        let (stated, [left, right]) = (function.inst(comparison).int_predicate(), function.operand_array(comparison));
        let stated = if exit_edge == 1 { stated } else { stated.inverse() };
        let (tested, predicate, bound) =
            if is_invariant(right) { (left, stated, right) } else { (right, stated.swapped(), left) };
        // A counter that was widened may still be compared as it was, through a truncation that loses nothing.
        let is_signed =
            predicate.is_signed() || (predicate.is_equality() && function.flags(tested).contains(Flags::NSW));
        let (exact, extension) = if is_signed { (Flags::NSW, Opcode::SExt) } else { (Flags::NUW, Opcode::ZExt) };
        let is_narrowed = function.opcode(tested) == Opcode::Trunc && function.flags(tested).contains(exact);
        let tested = if is_narrowed { function.operand(tested, 0) } else { tested };
        let tests_next = function.opcode(tested) != Opcode::Phi;
        let phi = if tests_next { *function.operands(tested).first()? } else { tested };
        if function.opcode(phi) != Opcode::Phi || function.block_of(phi) != Some(header) {
            return None;
        }
        let counter = Induction::of(function, phi, function.predecessor_index(latch, back_edge))?;
        let found =
            Self { header, latch, back_edge, test, exit_edge, counter, tests_next, predicate, bound, extension };
        (is_invariant(bound) && (!tests_next || tested == counter.next) && found.reaches_bound(function))
            .then_some(found)
    }

    /// Whether the counter moves towards the bound, and cannot jump over it by wrapping round.
    fn reaches_bound(&self, function: &Function<'_>) -> bool {
        let Induction { next, step, .. } = self.counter;
        let (predicate, flags) = (self.predicate, function.flags(next));
        let is_towards = predicate.holds_for(0.cmp(&step)) && predicate != IntPredicate::Eq;
        let no_wrap = match predicate {
            IntPredicate::Ne => Flags::NSW | Flags::IN_BOUNDS,
            _ if predicate.is_signed() => Flags::NSW,
            _ if step > 0 => Flags::NUW | Flags::IN_BOUNDS,
            _ => Flags::IN_BOUNDS,
        };
        let no_wrap = if predicate == IntPredicate::Ne && step > 0 { no_wrap | Flags::NUW } else { no_wrap };
        is_towards && ((step.abs() == 1 && self.is_strict()) || flags.intersects(no_wrap))
    }

    fn is_strict(&self) -> bool {
        !self.predicate.holds_for(std::cmp::Ordering::Equal)
    }

    /// Which operand of the header's phis comes from outside.
    pub fn entering_operand(&self, function: &Function<'_>) -> usize {
        1 - function.predecessor_index(self.latch, self.back_edge)
    }

    /// A header phi, if it is an induction.
    pub fn induction(&self, function: &Function<'_>, phi: Value) -> Option<Induction> {
        Induction::of(function, phi, 1 - self.entering_operand(function))
    }

    /// The number of trips, if it is a constant no greater than `limit`.
    pub fn constant_trips(&self, function: &Function<'_>, limit: usize) -> Option<usize> {
        let (ty, step) = (function.ty(self.bound), self.counter.step);
        let start = function.const_bits(function.operand(self.counter.phi, self.entering_operand(function)))?;
        let bound = function.const_bits(self.bound)?;
        (1..=limit).find(|&trip| {
            let steps = (trip - usize::from(!self.tests_next)) as i64;
            !self.predicate.evaluate(ty, start.wrapping_add_signed(step.wrapping_mul(steps)) & ty.mask(), bound)
        })
    }

    /// Computes the number of trips as an `i64`. It wraps to zero only if there are 2<sup>64</sup>.
    pub fn build_trips(&self, builder: &mut Builder<'_, '_>) -> Value {
        let Induction { phi, step, .. } = self.counter;
        let start = builder.operand(phi, self.entering_operand(builder));
        let ty = Type::int(builder.ty(phi).bits());
        let to_counter = if builder.ty(phi).is_ptr() { Opcode::PtrToInt } else { self.extension };
        let [start, bound] = [start, self.bound].map(|value| builder.cast(to_counter, value, ty));
        let first = if self.tests_next { builder.binary_int(Opcode::Add, start, step) } else { start };
        let (low, high) = if step > 0 { (first, bound) } else { (bound, first) };
        let mut repeats = builder.binary(Opcode::Sub, high, low);
        if step.abs() != 1 || !self.is_strict() {
            let short = builder.binary_int(Opcode::Sub, repeats, self.is_strict().into());
            let whole_steps = builder.binary_int(Opcode::UDiv, short, step.abs());
            repeats = builder.binary_int(Opcode::Add, whole_steps, 1);
        }
        if step.abs() != 1 || self.predicate != IntPredicate::Ne {
            let (goes_on, none) = (builder.icmp(self.predicate, first, bound), builder.zero(ty));
            repeats = builder.select(goes_on, repeats, none);
        }
        let repeats = builder.cast(Opcode::ZExt, repeats, Type::I64);
        builder.binary_int(Opcode::Add, repeats, 1)
    }
}
