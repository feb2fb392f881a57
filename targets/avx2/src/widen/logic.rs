//! Masks, and the choices that they make.
//!
//! AVX2 lacks half of the integer comparisons and has no "not", but it has "and not". So a mask is kept inverted until a
//! user cannot take it so.

use heddle_plugin::{FloatPredicate, Opcode, Type, Value};

use super::{Vector, Widener};
use crate::select::instructions::{ADD, AND, AND_NOT, FMAX, FMIN, OR, SUB};
use crate::select::{Part, is_wide};

impl<'s> Widener<'s> {
    /// `None` for an operation that is not about masks.
    pub(super) fn logic(&self, value: Value) -> Option<Vector<'s>> {
        let inst = self.inst(value);
        let constant = |value| self.select.function().const_bits(value);
        let is_mask = inst.ty == Type::I1;
        Some(match (inst.opcode, self.operands(value)) {
            (Opcode::Freeze | Opcode::Expect, &[from, ..]) => self.vector(from),
            (Opcode::ICmp, &[left, right]) => {
                let compare = |index| {
                    self.select.compare_integers(
                        inst.int_predicate(),
                        self.lanes(left, index),
                        self.lanes(right, index),
                    )
                };
                let masks = self.each_part(compare);
                Vector { parts: self.each_part(|index| Part::Narrow(masks[index].0)), is_inverted: masks[0].1 }
            }
            (Opcode::Xor, &[mask, ones]) if is_mask && constant(ones) == Some(1) => self.vector(mask).inverted(),
            (Opcode::And, &[left, right]) if is_mask => self.and(self.vector(left), self.vector(right)),
            (Opcode::Or, &[left, right]) if is_mask => self.or(self.vector(left), self.vector(right)),
            (Opcode::Select, &[left, right, no]) if is_mask && constant(no) == Some(0) => {
                self.and(self.vector(left), self.vector(right))
            }
            (Opcode::Select, &[left, yes, right]) if is_mask && constant(yes) == Some(1) => {
                self.or(self.vector(left), self.vector(right))
            }
            (Opcode::Select, &[condition, if_true, if_false]) => Vector {
                parts: self.each_part(|index| self.choose(condition, if_true, if_false, index)),
                is_inverted: false,
            },
            // Both stand for the value that the exchange found.
            (Opcode::ExtractValue, &[exchange]) if inst.imm == 0 => self.vectors[exchange],
            (Opcode::ExtractValue, &[exchange]) => {
                let expected = self.operands(exchange)[1];
                let matches = |index| {
                    let expected = self.lanes(expected, index);
                    let found =
                        crate::select::Lanes { part: self.vectors[exchange].parts[index], constant: None, ..expected };
                    Part::Narrow(self.select.compare_integers(heddle_plugin::IntPredicate::Eq, found, expected).0)
                };
                Vector { parts: self.each_part(matches), is_inverted: false }
            }
            _ => return None,
        })
    }

    fn vector(&self, value: Value) -> Vector<'s> {
        match self.vectors[value] {
            Vector { parts: [], .. } => {
                Vector { parts: self.each_part(|index| self.lanes(value, index).part), is_inverted: false }
            }
            known => known,
        }
    }

    fn and(&self, left: Vector<'s>, right: Vector<'s>) -> Vector<'s> {
        let (vex, first, second) = match (left.is_inverted, right.is_inverted) {
            (false, false) => (AND, left, right),
            (true, false) => (AND_NOT, left, right),
            (false, true) => (AND_NOT, right, left),
            (true, true) => (OR, left, right),
        };
        let combine =
            |index: usize| Part::Narrow(self.select.op(vex, [first.parts[index].first(), second.parts[index].first()]));
        Vector { parts: self.each_part(combine), is_inverted: left.is_inverted && right.is_inverted }
    }

    fn or(&self, left: Vector<'s>, right: Vector<'s>) -> Vector<'s> {
        self.and(left.inverted(), right.inverted()).inverted()
    }

    fn choose(&self, condition: Value, if_true: Value, if_false: Value, index: usize) -> Part {
        let (test, ty) = (self.inst(condition), self.inst(if_true).ty);
        let lanes = |value| self.lanes(value, index);
        // `minps a, b` is exactly `a < b ? a : b`, NaNs and zeros included.
        if test.opcode == Opcode::FCmp {
            let (compared, arms) = (self.operands(condition), [if_true, if_false]);
            let is_swapped = compared == [if_false, if_true];
            match if is_swapped { test.float_predicate().swapped() } else { test.float_predicate() } {
                _ if !is_swapped && compared != arms => {}
                FloatPredicate::Olt => return self.select.lane_wise(FMIN, &arms.map(lanes)),
                FloatPredicate::Ogt => return self.select.lane_wise(FMAX, &arms.map(lanes)),
                _ => {}
            }
        }
        let Vector { parts, is_inverted } = self.vector(condition);
        let (mask, [if_set, if_clear]) =
            (parts[index].first(), if is_inverted { [if_false, if_true] } else { [if_true, if_false] });
        // A mask is -1, so it can count.
        if let (Opcode::Add, &[base, step]) = (self.inst(if_set).opcode, self.operands(if_set))
            && base == if_clear
            && !is_wide(ty)
        {
            let (base, step) = (lanes(base).part.first(), lanes(step));
            return Part::Narrow(match step.constant {
                Some(1) => self.select.op(SUB[0], [base, mask]),
                _ => self.select.op(ADD[0], [base, self.select.op(AND, [mask, step.part.first()])]),
            });
        }
        self.select.blend(mask, lanes(if_set), lanes(if_clear))
    }
}

impl Vector<'_> {
    fn inverted(self) -> Self {
        Self { is_inverted: !self.is_inverted, ..self }
    }
}
