//! Recognises loops whose number of trips is known when they are entered.

use std::cmp::Ordering;

use super::{Induction, LoopHints, loop_form};
use crate::analysis::{LoopId, Loops};
use crate::{Block, Builder, Effects, Flags, Function, IntPredicate, Opcode, Type, Value};

/// How many blocks before a loop are searched for the test that guards it.
const MAX_GUARD_DISTANCE: usize = 8;
/// The most blocks that are searched for something that lets a loop run for ever.
const MAX_QUIET_BLOCKS: usize = 32;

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
    /// What the test adds to the counter's phi: most often its step, or nothing.
    offset: i64,
    /// The loop goes on while this holds of that sum and the bound.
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
            .or_else(|| (latch != header).then(|| Self::tested_in(function, loops, id, latch, header))?)
    }

    fn tested_in(function: &Function<'_>, loops: Loops<'_>, id: LoopId, latch: Block, test: Block) -> Option<Self> {
        let header = loops.get(id).header;
        let (stated, [left, right]) = comparison_of(function, test)?;
        let exit_edge = function.successors(test).iter().position(|&target| !loops.contains(id, target))?;
        let back_edge = function.successors(latch).iter().position(|&target| target == header)?;

        let is_invariant = |value| loops.is_invariant(function, id, value);
        let stated = if exit_edge == 1 { stated } else { stated.inverse() };
        let (tested, predicate, bound) =
            if is_invariant(right) { (left, stated, right) } else { (right, stated.swapped(), left) };
        if !is_invariant(bound) || predicate == IntPredicate::Eq {
            return None;
        }
        // A counter that was widened may still be compared as it was, through a truncation that loses nothing.
        let is_signed =
            predicate.is_signed() || (predicate.is_equality() && function.flags(tested).contains(Flags::NSW));
        let (exact, extension) = if is_signed { (Flags::NSW, Opcode::SExt) } else { (Flags::NUW, Opcode::ZExt) };
        let is_narrowed = function.opcode(tested) == Opcode::Trunc && function.flags(tested).contains(exact);
        let tested = if is_narrowed { function.operand(tested, 0) } else { tested };
        let (phi, offset, flags) = offset_from_phi(function, tested)?;
        if function.block_of(phi) != Some(header) {
            return None;
        }
        let counter = Induction::of(function, phi, function.predecessor_index(latch, back_edge))?;
        let found = Self { header, latch, back_edge, test, exit_edge, counter, offset, predicate, bound, extension };
        let is_towards = predicate.holds_for(0.cmp(&counter.step));
        let flags = flags & function.flags(counter.next);
        (is_towards && (found.cannot_miss_bound(function, flags) || found.must_meet_bound(function, loops, id)))
            .then_some(found)
    }

    /// Whether the tested value, which is computed with these flags, cannot jump over the bound by wrapping round.
    fn cannot_miss_bound(&self, function: &Function<'_>, flags: Flags) -> bool {
        let step = self.counter.step;
        let no_wrap = match self.predicate {
            IntPredicate::Ne if step > 0 => Flags::NSW | Flags::NUW | Flags::IN_BOUNDS,
            IntPredicate::Ne => Flags::NSW | Flags::IN_BOUNDS,
            predicate if predicate.is_signed() => Flags::NSW,
            _ if step > 0 => Flags::NUW | Flags::IN_BOUNDS,
            _ => Flags::IN_BOUNDS,
        };
        let stride = step.unsigned_abs() - u64::from(self.is_strict());
        stride == 0 || flags.intersects(no_wrap) || self.room_past_bound(function).is_some_and(|room| room >= stride)
    }

    /// How many numbers lie past a constant bound, before the order of the comparison starts again.
    fn room_past_bound(&self, function: &Function<'_>) -> Option<u64> {
        let (ty, bound) = (function.ty(self.bound), function.const_bits(self.bound)?);
        let rank = if self.predicate.is_signed() { bound ^ (1 << (ty.bits() - 1)) } else { bound };
        (self.predicate != IntPredicate::Ne).then(|| if self.counter.step > 0 { ty.mask() - rank } else { rank })
    }

    /// A counter whose step is a power of two comes back to the same values, so if it missed the bound once the loop
    /// would never end. This says whether the language rules that out.
    fn must_meet_bound(&self, function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> bool {
        let is_quiet = |value| match function.opcode(value) {
            Opcode::Jump | Opcode::Branch | Opcode::Switch | Opcode::LifetimeStart | Opcode::LifetimeEnd => true,
            Opcode::Store => function.inst(value).is_plain_access(),
            _ => !function.effects(value).intersects(Effects::WRITES | Effects::DIVERGES),
        };
        self.counter.step.unsigned_abs().is_power_of_two()
            && loops.blocks(id).len() <= MAX_QUIET_BLOCKS
            && LoopHints::of(function, loops, id).must_progress
            && self.is_only_exit(function, loops, id)
            && loops.blocks(id).iter().all(|&block| function.instructions(block).all(is_quiet))
    }

    fn is_strict(&self) -> bool {
        !self.predicate.holds_for(Ordering::Equal)
    }

    /// Whether no edge but the test's leaves the loop.
    pub fn is_only_exit(&self, function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> bool {
        let stays = |block| function.successors(block).iter().all(|&next| loops.contains(id, next));
        loops.blocks(id).iter().all(|&block| block == self.test || stays(block))
    }

    /// Which operand of the header's phis comes from outside.
    pub fn entering_operand(&self, function: &Function<'_>) -> usize {
        1 - function.predecessor_index(self.latch, self.back_edge)
    }

    /// A header phi, if it is an induction.
    pub fn induction(&self, function: &Function<'_>, phi: Value) -> Option<Induction> {
        Induction::of(function, phi, 1 - self.entering_operand(function))
    }

    fn start(&self, function: &Function<'_>) -> Value {
        function.operand(self.counter.phi, self.entering_operand(function))
    }

    /// The number of trips, if it is a constant no greater than `limit`.
    pub fn constant_trips(&self, function: &Function<'_>, limit: usize) -> Option<usize> {
        let (ty, step) = (function.ty(self.bound), self.counter.step);
        let first = function.const_bits(self.start(function))?.wrapping_add_signed(self.offset) & ty.mask();
        let bound = function.const_bits(self.bound)?;
        let distance = if step > 0 { bound.wrapping_sub(first) } else { first.wrapping_sub(bound) } & ty.mask();
        let trips = match self.predicate {
            predicate if !predicate.evaluate(ty, first, bound) => 1,
            IntPredicate::Ne if !distance.is_multiple_of(step.unsigned_abs()) => return None,
            _ => ((distance - u64::from(self.is_strict())) / step.unsigned_abs()).checked_add(2)?,
        };
        usize::try_from(trips).ok().filter(|&trips| trips <= limit)
    }

    /// Whether the loop is entered only if the test holds of the counter's start, as after `rotate`.
    fn is_guarded(&self, function: &Function<'_>) -> bool {
        let start = self.start(function);
        let mut block = function.predecessors(self.header)[self.entering_operand(function)];
        for _ in 0..MAX_GUARD_DISTANCE {
            let &[source] = function.predecessors(block) else { break };
            if let Some((stated, operands)) = comparison_of(function, source) {
                let known = if function.successor_index(block, 0) == 0 { stated } else { stated.inverse() };
                let is_from_zero = function.const_bits(start) == Some(0) && self.predicate == IntPredicate::Ult;
                if (known, operands) == (self.predicate, [start, self.bound])
                    || is_from_zero && (known, operands) == (IntPredicate::Ne, [self.bound, start])
                    || (known.swapped(), operands) == (self.predicate, [self.bound, start])
                {
                    return true;
                }
            }
            block = source;
        }
        false
    }

    /// The first value that is tested and the bound, as integers. `offset` stands for the test's own.
    fn build_ends(&self, builder: &mut Builder<'_, '_>, offset: i64) -> [Value; 2] {
        let counter_type = builder.ty(self.counter.phi);
        let to_counter = if counter_type.is_ptr() { Opcode::PtrToInt } else { self.extension };
        let ty = Type::int(counter_type.bits());
        let [start, bound] = [self.start(builder), self.bound].map(|value| builder.cast(to_counter, value, ty));
        [if offset == 0 { start } else { builder.binary_int(Opcode::Add, start, offset) }, bound]
    }

    fn build_distance(&self, builder: &mut Builder<'_, '_>, [first, bound]: [Value; 2]) -> Value {
        let (low, high) = if self.counter.step > 0 { (first, bound) } else { (bound, first) };
        builder.binary(Opcode::Sub, high, low)
    }

    /// Computes the number of trips as an `i64`. It wraps to zero only if there are 2<sup>64</sup>.
    pub fn build_trips(&self, builder: &mut Builder<'_, '_>) -> Value {
        let repeats = self.build_repeats(builder);
        builder.binary_int(Opcode::Add, repeats, 1)
    }

    /// Computes, as an `i64`, how often the loop goes round again: one less than its trips.
    pub fn build_repeats(&self, builder: &mut Builder<'_, '_>) -> Value {
        let (step, stride) = (self.counter.step, self.counter.step.abs());
        let whole_steps = |builder: &mut Builder<'_, '_>, distance, less: bool| {
            let distance = if less { builder.binary_int(Opcode::Sub, distance, 1) } else { distance };
            if stride == 1 { distance } else { builder.binary_int(Opcode::UDiv, distance, stride) }
        };
        // The guard has made the test that a trip before the first would have, so the count needs no case for zero.
        let is_guarded = self.offset == step && self.predicate != IntPredicate::Ne && self.is_guarded(builder);
        let ends = self.build_ends(builder, if is_guarded { 0 } else { self.offset });
        let distance = self.build_distance(builder, ends);
        let repeats = if is_guarded {
            whole_steps(builder, distance, self.is_strict())
        } else if self.predicate == IntPredicate::Ne {
            whole_steps(builder, distance, false)
        } else {
            let mut repeats = distance;
            if stride != 1 || !self.is_strict() {
                repeats = whole_steps(builder, distance, self.is_strict());
                repeats = builder.binary_int(Opcode::Add, repeats, 1);
            }
            let ty = builder.ty(repeats);
            let (goes_on, none) = (builder.icmp(self.predicate, ends[0], ends[1]), builder.zero(ty));
            builder.select(goes_on, repeats, none)
        };
        builder.cast(Opcode::ZExt, repeats, Type::I64)
    }

    /// A loop that has another exit may step over a bound that it compares for equality, and so outrun its count.
    /// This computes an `i1` that rules that out. `None` if it cannot happen.
    pub fn build_is_exact(&self, builder: &mut Builder<'_, '_>) -> Option<Value> {
        if self.predicate != IntPredicate::Ne || self.counter.step.abs() == 1 {
            return None;
        }
        let ends = self.build_ends(builder, self.offset);
        let distance = self.build_distance(builder, ends);
        let (ty, excess) = (builder.ty(distance), builder.binary_int(Opcode::URem, distance, self.counter.step.abs()));
        let zero = builder.zero(ty);
        Some(builder.icmp(IntPredicate::Eq, excess, zero))
    }
}

/// The comparison of integers or pointers on which a block branches.
fn comparison_of(function: &Function<'_>, block: Block) -> Option<(IntPredicate, [Value; 2])> {
    let branch = function.terminator(block);
    if function.opcode(branch) != Opcode::Branch {
        return None;
    }
    let condition = function.operand(branch, 0);
    (function.opcode(condition) == Opcode::ICmp)
        .then(|| (function.inst(condition).int_predicate(), function.operand_array(condition)))
}

/// A value as a phi plus a constant, with the flags that all of its additions have.
fn offset_from_phi(function: &Function<'_>, mut value: Value) -> Option<(Value, i64, Flags)> {
    let (mut offset, mut flags) = (0i64, Flags::NSW | Flags::NUW | Flags::IN_BOUNDS);
    for _ in 0..3 {
        let inst = function.inst(value);
        let scale = match inst.opcode {
            Opcode::Phi => return (inst.ty.bits() <= 64).then_some((value, offset, flags)),
            Opcode::Add => 1,
            Opcode::PtrAdd => inst.imm as i64,
            _ => break,
        };
        let [inner, addend] = function.operand_array(value);
        offset = offset.checked_add(function.const_signed(addend)?.checked_mul(scale)?)?;
        (value, flags) = (inner, flags & inst.flags);
    }
    None
}
