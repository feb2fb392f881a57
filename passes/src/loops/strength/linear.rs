//! The 64-bit values of a loop that are a counter times an invariant, plus an invariant. Arithmetic wraps.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::{Block, Flags, Function, Opcode, Type, Value, ValueMap};

use crate::counted::Induction;

/// Bounds the size of an expression, and so the recursion over it.
const MAX_SIZE: u8 = 16;

#[derive(Clone, Copy)]
pub struct Linear {
    pub counter: Induction,
    /// What the counter is multiplied by, if that is a constant.
    factor: Option<i64>,
    /// Whether the counter is an integer, which an addressing mode can scale.
    is_index: bool,
    /// The instructions that each trip spends on it, beyond an addressing mode.
    pub cost: u8,
    size: u8,
}

impl Linear {
    /// The factor, if an addressing mode can apply it.
    pub fn scale(self) -> Option<u64> {
        self.factor.filter(|factor| self.is_index && matches!(factor, 1 | 2 | 4 | 8)).map(|factor| factor as u64)
    }

    /// How much it grows on each trip, if that is a constant.
    pub fn step(self) -> Option<i64> {
        Some(self.factor?.wrapping_mul(self.counter.step))
    }

    fn times(self, factor: Option<i64>) -> Self {
        Self { factor: self.factor.zip(factor).map(|(own, other)| own.wrapping_mul(other)), ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trip {
    First,
    /// The one on which the counter would be zero, whether or not there is such a trip.
    CounterZero,
}

/// The linear values of the loop that was analysed last.
pub struct Forms<'s> {
    loops: Loops<'s>,
    id: LoopId,
    forms: ValueMap<'s, Option<(LoopId, Linear)>>,
    ends: [Block; 2],
    back_operand: usize,
}

impl<'s> Forms<'s> {
    pub fn new(function: &Function<'s>, loops: Loops<'s>) -> Self {
        let forms = ValueMap::new(function.scratch(), 0, None);
        Self { loops, id: LoopId::ROOT, forms, ends: [Block::NONE; 2], back_operand: 0 }
    }

    pub fn of(&self, value: Value) -> Option<Linear> {
        self.forms[value].filter(|&(id, _)| id == self.id).map(|(_, form)| form)
    }

    pub fn latch(&self) -> Block {
        self.ends[self.back_operand]
    }

    pub fn preheader(&self) -> Block {
        self.ends[1 - self.back_operand]
    }

    /// Which operand of the header's phis comes from the latch.
    pub fn back_operand(&self) -> usize {
        self.back_operand
    }

    fn is_invariant(&self, function: &Function<'s>, value: Value) -> bool {
        function.block_of(value).is_none_or(|block| !self.loops.contains(self.id, block))
    }

    /// Returns the latch, unless the loop has several, no preheader or no counter.
    pub fn analyse(&mut self, function: &Function<'s>, id: LoopId) -> Option<Block> {
        let header = Some(self.loops.get(id)).filter(|found| found.irreducible == 0)?.header;
        (self.id, self.ends) = (id, function.predecessors(header).try_into().ok()?);
        self.back_operand = usize::from(self.loops.contains(id, self.ends[1]));
        let counters = function.phis(header).filter_map(|phi| Induction::of(function, phi, self.back_operand));
        let counters = function.collect(counters.filter(|counter| function.ty(counter.phi).bits() == 64));
        if counters.is_empty() || function.opcode(function.terminator(self.preheader())) != Opcode::Jump {
            return None;
        }
        for counter in counters {
            let is_index = function.ty(counter.phi) == Type::I64;
            self.forms[counter.phi] = Some((id, Linear { counter, factor: Some(1), is_index, cost: 0, size: 0 }));
        }
        for value in self.loops.blocks(id).iter().flat_map(|&block| function.instructions(block)) {
            if let Some(form) = self.derive(function, value).filter(|form| form.size < MAX_SIZE) {
                self.forms[value] = Some((id, Linear { size: form.size + 1, ..form }));
            }
        }
        Some(self.latch())
    }

    fn derive(&self, function: &Function<'s>, value: Value) -> Option<Linear> {
        let (inst, &[left, right]) = (function.inst(value), function.operands(value)) else { return None };
        let is_fixed = |operand| self.is_invariant(function, operand);
        let (form, is_left) = match (self.of(left), self.of(right)) {
            (Some(form), None) if is_fixed(right) => (form, true),
            (None, Some(form)) if is_fixed(left) => (form, false),
            _ => return None,
        };
        let constant = function.const_signed(if is_left { right } else { left });
        let (form, cost) = match inst.opcode {
            Opcode::Add => (form, 1),
            Opcode::Sub if is_left => (form, 1),
            Opcode::Sub => (form.times(Some(-1)), 2),
            Opcode::Mul => (form.times(constant), 2),
            Opcode::Shl if is_left => (form.times(Some(1 << constant.filter(|amount| (0..63).contains(amount))?)), 1),
            Opcode::PtrAdd if is_left => (form, u8::from(constant.is_none() && form.size > 0)),
            Opcode::PtrAdd => {
                (form.times(Some(inst.imm as i64)), if matches!(inst.imm, 1 | 2 | 4 | 8) { 0 } else { 2 })
            }
            _ => return None,
        };
        inst.ty.is_scalar().then_some(Linear { cost: form.cost + cost, ..form })
    }

    /// Computes in the preheader what a linear or invariant value is on some trip.
    pub fn evaluate(&self, function: &mut Function<'s>, value: Value, trip: Trip) -> Value {
        match function.opcode(value) {
            _ if self.is_invariant(function, value) => value,
            Opcode::Phi if trip == Trip::First => function.operand(value, 1 - self.back_operand),
            Opcode::Phi => function.zero(Type::I64),
            _ => {
                let operands = function.operand_array::<2>(value).map(|operand| self.evaluate(function, operand, trip));
                let inst = function.inst(value).with_flags(Flags::NONE);
                let mut builder = function.at_end(self.preheader());
                match builder.const_signed(operands[1]).filter(|_| inst.opcode == Opcode::PtrAdd) {
                    Some(index) => builder.offset(operands[0], index.wrapping_mul(inst.imm as i64)),
                    None => builder.insert(inst, &operands),
                }
            }
        }
    }

    /// Computes in the preheader how much a linear value grows on each trip.
    pub fn slope(&self, function: &mut Function<'s>, value: Value) -> Value {
        if let Some(step) = self.of(value).and_then(Linear::step) {
            return function.int(Type::I64, step);
        }
        let (inst, [left, right]) = (function.inst(value), function.operand_array(value));
        let is_left = self.of(left).is_some();
        let inner = self.slope(function, if is_left { left } else { right });
        let mut builder = function.at_end(self.preheader());
        match inst.opcode {
            Opcode::Mul | Opcode::Shl => builder.binary(inst.opcode, inner, if is_left { right } else { left }),
            Opcode::Sub if !is_left => builder.binary_int(Opcode::Mul, inner, -1),
            Opcode::PtrAdd if !is_left => builder.binary_int(Opcode::Mul, inner, inst.imm as i64),
            _ => inner,
        }
    }
}
