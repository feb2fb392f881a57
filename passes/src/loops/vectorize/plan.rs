//! Decides whether a loop can be vectorised, with how many lanes, and what must be checked at run time.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::target::VectorOperation;
use heddle_plugin::toolkit::alias::{Aliases, MemoryLocation};
use heddle_plugin::toolkit::{Affine, CountedLoop, Evolution, Induction};
use heddle_plugin::{Effects, Flags, Function, List, Opcode, Type, Value, ValueMap};

const MAX_INSTRUCTIONS: usize = 120;
const MAX_ACCESSES: usize = 40;
const MAX_CHECKS: usize = 8;
/// The most bytes between streams that are checked as one.
const MAX_SPREAD: u64 = 256;

/// What is known of one of the loop's values.
#[derive(Clone, Copy)]
pub struct Facts {
    /// How much it grows on each trip.
    pub step: Option<i64>,
    /// See [`Affine::rests_on_flags`].
    rests_on_flags: bool,
    /// The index of the reduction whose partial result it is.
    pub reduction: Option<u8>,
    /// Whether the vector loop needs it for every lane, rather than for the first or not at all.
    pub is_vector: bool,
}

impl Facts {
    /// The step with which a vector of the value can be kept as an induction of its own, whatever its operands are.
    pub fn own_step(self) -> Option<i64> {
        self.step.filter(|_| !self.rests_on_flags)
    }
}

const NO_FACTS: Facts = Facts { step: None, rests_on_flags: false, reduction: None, is_vector: false };

/// A phi that only accumulates, with an operation whose order does not matter.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub phi: Value,
    pub next: Value,
    pub operation: Opcode,
}

/// A load or a store that moves by its own size on each trip, or a load that does not move.
#[derive(Clone, Copy)]
pub struct Stream {
    pub instruction: Value,
    pub address: Value,
    pub size: i64,
    pub step: i64,
}

/// Streams of one size that keep a fixed distance: those that start from `low` to `high` bytes past the first's address.
#[derive(Clone, Copy)]
pub struct Bundle {
    pub first: Stream,
    pub low: i64,
    pub high: i64,
}

impl Bundle {
    /// Where a stream would start, if it can join.
    fn offset_of(&self, function: &Function<'_>, stream: &Stream) -> Option<i64> {
        let [own, other] = [&self.first, stream].map(|stream| MemoryLocation::of_access(function, stream.instruction));
        let offset = other.offset.wrapping_sub(own.offset);
        (own.has_base_of(&other) && own.size == other.size && offset.unsigned_abs() <= MAX_SPREAD).then_some(offset)
    }
}

pub struct Plan<'s> {
    pub counted: CountedLoop,
    pub lanes: u32,
    pub inductions: List<'s, Induction>,
    pub reductions: List<'s, Reduction>,
    /// Pairs, in program order, that must not overlap.
    pub checks: List<'s, [Bundle; 2]>,
}

pub struct Planner<'s> {
    loops: Loops<'s>,
    aliases: Aliases<'s>,
    pub evolution: Evolution<'s>,
    pub facts: ValueMap<'s, Facts>,
}

impl<'s> Planner<'s> {
    pub fn new(function: &Function<'s>, loops: Loops<'s>) -> Self {
        Self {
            loops,
            aliases: Aliases::new(function),
            evolution: Evolution::new(function, loops),
            facts: ValueMap::new(function.scratch(), 0, NO_FACTS),
        }
    }

    pub fn plan(&mut self, function: &Function<'s>, id: LoopId) -> Option<Plan<'s>> {
        let &[block] = self.loops.blocks(id) else { return None };
        let counted = CountedLoop::of(function, self.loops, id)?;
        if function.instructions(block).nth(MAX_INSTRUCTIONS).is_some() {
            return None;
        }
        let (inductions, reductions, checks) = (function.list(), function.list(), function.list());
        let mut plan = Plan { counted, lanes: 0, inductions, reductions, checks };
        self.evolution.analyse(function, id);
        let streams = self.classify(function, &mut plan)?;
        plan.lanes = self.choose_lanes(function, &plan, &streams)?;
        self.find_checks(function, &mut plan, &streams)?;
        self.pays(function, &plan)?.then_some(plan)
    }

    /// Larger steps are left out, so that multiplying one by the lanes cannot overflow.
    fn step(&self, function: &Function<'s>, value: Value) -> Option<i64> {
        self.evolution.of(function, value)?.step().filter(|&step| i32::try_from(step).is_ok())
    }

    /// Finds the inductions, the reductions and the streams. `None` if the loop does anything else.
    fn classify(&mut self, function: &Function<'s>, plan: &mut Plan<'s>) -> Option<List<'s, Stream>> {
        let (block, back) = (plan.counted.header, 1 - plan.counted.entering_operand(function));
        let mut streams = function.list();
        for value in function.instructions(block).filter(|&value| value != function.terminator(block)) {
            let (inst, operands) = (function.inst(value), function.operands(value));
            let rests_on_flags = self.evolution.of(function, value).is_some_and(Affine::rests_on_flags);
            let mut facts = Facts { step: self.step(function, value), rests_on_flags, ..NO_FACTS };
            if inst.opcode != Opcode::Phi {
                facts.reduction = self.continue_reduction(function, plan, value)?;
            }
            match inst.opcode {
                Opcode::Phi if let Some(induction) = plan.counted.induction(function, value) => {
                    plan.inductions.push(induction);
                }
                Opcode::Phi => {
                    facts.reduction = Some(plan.reductions.len() as u8);
                    plan.reductions.push(Reduction { phi: value, next: operands[back], operation: Opcode::Phi });
                }
                Opcode::Load | Opcode::Store => {
                    let ty = operands.get(1).map_or(inst.ty, |&stored| function.ty(stored));
                    let (size, step) = (ty.store_size() as i64, self.step(function, operands[0])?);
                    let is_regular = step.abs() == size || (step == 0 && inst.opcode == Opcode::Load);
                    if !is_regular || !inst.is_plain_access() || !is_element(ty) {
                        return None;
                    }
                    streams.push(Stream { instruction: value, address: operands[0], size, step });
                }
                _ if function.effects(value).without(Effects::TRAPS) != Effects::NONE
                    && inst.opcode != Opcode::Freeze =>
                {
                    return None;
                }
                _ => {}
            }
            self.facts[value] = facts;
        }

        let is_closed = |(index, reduction): (usize, &Reduction)| {
            reduction.operation != Opcode::Phi
                && function.block_of(reduction.next) == Some(block)
                && self.facts[reduction.next].reduction == Some(index as u8)
        };
        let may_leave = |value| {
            let whole = untruncated(function, value);
            plan.reductions.iter().any(|reduction| reduction.next == value)
                || plan.inductions.iter().any(|induction| induction.next == whole || induction.phi == whole)
        };
        let stays = |value| function.users(value).all(|user| function.block_of(user) == Some(block));
        let test = function.operand(function.terminator(block), 0);
        (plan.reductions.iter().enumerate().all(is_closed)
            && function.instructions(block).all(|value| stays(value) || may_leave(value))
            && self.facts[test].reduction.is_none()
            && streams.len() <= MAX_ACCESSES)
            .then_some(streams)
    }

    /// The reduction that an instruction carries on, if any. `None` if it looks at a partial result in another way.
    fn continue_reduction(&self, function: &Function<'s>, plan: &mut Plan<'s>, value: Value) -> Option<Option<u8>> {
        let (inst, operands) = (function.inst(value), function.operands(value));
        let partial = |index: usize| {
            let operand = *operands.get(index)?;
            self.facts[operand].reduction.filter(|_| function.block_of(operand) == Some(plan.counted.header))
        };
        if (0..operands.len()).all(|index| partial(index).is_none()) {
            return Some(None);
        }
        let is_reordered = inst.flags.contains(Flags::REASSOCIATE);
        let (index, operation) = match (inst.opcode, partial(0), partial(1), partial(2)) {
            (Opcode::Select, None, Some(index), Some(same)) if index == same => return Some(Some(index)),
            (Opcode::Sub, Some(index), None, _) => (index, Opcode::Add),
            (Opcode::FSub, Some(index), None, _) | (Opcode::FMulAdd, None, None, Some(index)) if is_reordered => {
                (index, Opcode::FAdd)
            }
            (opcode, Some(index), None, _) | (opcode, None, Some(index), _) => match opcode {
                Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor => (index, opcode),
                Opcode::SMin | Opcode::SMax | Opcode::UMin | Opcode::UMax => (index, opcode),
                Opcode::FAdd | Opcode::FMul if is_reordered => (index, opcode),
                _ => return None,
            },
            _ => return None,
        };
        let earlier = std::mem::replace(&mut plan.reductions[usize::from(index)].operation, operation);
        ((earlier == Opcode::Phi || earlier == operation) && inst.ty != Type::I1).then_some(Some(index))
    }

    /// Marks the values that are needed as vectors. The lanes fill one register with the narrowest element in memory
    /// and at least two with the widest value, so that two chains of work are under way.
    fn choose_lanes(&mut self, function: &Function<'s>, plan: &Plan<'s>, streams: &[Stream]) -> Option<u32> {
        let block = plan.counted.header;
        plan.reductions.iter().for_each(|reduction| self.facts[reduction.next].is_vector = true);
        let mut widest = 0;
        for value in function.instructions_reversed(block).skip(1) {
            let (inst, facts) = (function.inst(value), self.facts[value]);
            let inputs = match inst.opcode {
                Opcode::Store => &function.operands(value)[1..],
                _ if !facts.is_vector => continue,
                _ if facts.step.is_some() && !inst.ty.is_int() => return None,
                Opcode::Load | Opcode::Phi => &[],
                _ if facts.own_step().is_some() => &[],
                _ => function.operands(value),
            };
            for &input in inputs {
                widest = widest.max(function.ty(input).bits());
                self.facts[input].is_vector |= function.block_of(input) == Some(block);
            }
            widest = widest.max(inst.ty.bits());
        }
        let narrowest = streams.iter().map(|stream| 8 * stream.size as u32).min().unwrap_or(widest);
        if !matches!(widest, 8 | 16 | 32 | 64) {
            return None;
        }
        let bits = function.target().vector_bits;
        let lanes = (bits / narrowest).clamp(2 * bits / widest, 4 * bits / widest).min(bits / 8);
        match plan.counted.constant_trips(function, lanes as usize) {
            Some(trips) => Some(1 << trips.ilog2()).filter(|&lanes| lanes >= 4),
            None => Some(lanes),
        }
    }

    /// A vector does an access for all its trips before the next access for any, which must not change their order.
    fn find_checks(&mut self, function: &Function<'s>, plan: &mut Plan<'s>, streams: &[Stream]) -> Option<()> {
        let is_store = |stream: &Stream| function.opcode(stream.instruction) == Opcode::Store;
        for (index, later) in streams.iter().enumerate() {
            for earlier in streams[..index].iter().filter(|&earlier| is_store(earlier) || is_store(later)) {
                let [first, second] =
                    [earlier, later].map(|stream| MemoryLocation::of_access(function, stream.instruction));
                if first.has_base_of(&second) {
                    let ahead = second.offset.wrapping_sub(first.offset).wrapping_mul(earlier.step.signum());
                    // Reading ahead of the stores is safe. Reading just behind them is too, but stalls.
                    let is_apart = ahead.unsigned_abs() >= u64::from(plan.lanes) * earlier.size as u64;
                    if earlier.size != later.size || !(ahead == 0 || is_apart || (ahead < 0 && !is_store(earlier))) {
                        return None;
                    }
                    continue;
                }
                // Types let a load rise above an earlier trip's store. A store that rises may be reusing the bytes.
                let is_apart_by_type = !is_store(earlier) && !first.tag.may_alias(second.tag);
                if !is_apart_by_type && self.aliases.may_be_same(function, first.object, second.object) {
                    add_check(function, &mut plan.checks, [earlier, later]);
                }
            }
            if plan.checks.len() > MAX_CHECKS {
                return None;
            }
        }
        Some(())
    }

    /// Whether a trip of the vector loop clearly beats as many of the original.
    fn pays(&self, function: &Function<'s>, plan: &Plan<'s>) -> Option<bool> {
        let block = plan.counted.header;
        let target = function.target();
        let (mut scalar, mut vector) = (2, 2);
        for value in function.instructions(block) {
            let (inst, facts) = (function.inst(value), self.facts[value]);
            vector += match inst.opcode {
                Opcode::Load | Opcode::Store if facts.is_vector || inst.opcode == Opcode::Store => {
                    let ty = function.operands(value).get(1).map_or(inst.ty, |&stored| function.ty(stored));
                    let step = self.step(function, function.operand(value, 0))?;
                    let each = if step < 0 { 1 + (32 / ty.bits()).max(1).pow(2) } else { step.signum() as u32 };
                    each * target.registers_for(ty, plan.lanes)
                }
                _ if !facts.is_vector => continue,
                _ if facts.own_step().is_some() => target.registers_for(inst.ty, plan.lanes),
                Opcode::Phi => continue,
                _ => {
                    let &last = function.operands(value).last()?;
                    let mut operation = VectorOperation::new(inst, function.ty(last), plan.lanes);
                    operation.is_last_uniform = function.block_of(last) != Some(block);
                    operation.is_last_constant = function.is_constant(last);
                    target.cost_of(&operation)?
                }
            };
            scalar += match inst.opcode {
                Opcode::Trunc | Opcode::ZExt | Opcode::SExt => 0,
                Opcode::FMulAdd | Opcode::Abs | Opcode::SMin | Opcode::SMax | Opcode::UMin | Opcode::UMax => 2,
                _ => 1,
            };
        }
        Some(5 * vector <= 4 * scalar * plan.lanes)
    }
}

/// Whether an array of these is laid out as a vector of them is.
fn is_element(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}

/// A counter that has been widened leaves its loop through a truncation.
pub fn untruncated(function: &Function<'_>, value: Value) -> Value {
    if function.opcode(value) == Opcode::Trunc { function.operand(value, 0) } else { value }
}

fn add_check(function: &Function<'_>, checks: &mut List<'_, [Bundle; 2]>, pair: [&Stream; 2]) {
    for bundles in checks.iter_mut() {
        if let [Some(earlier), Some(later)] = [0, 1].map(|side| bundles[side].offset_of(function, pair[side])) {
            for (bundle, offset) in bundles.iter_mut().zip([earlier, later]) {
                (bundle.low, bundle.high) = (bundle.low.min(offset), bundle.high.max(offset));
            }
            return;
        }
    }
    checks.push(pair.map(|&first| Bundle { first, low: 0, high: 0 }));
}
