//! Conditions, and the instructions other than jumps that read them.
//!
//! The flags never outlive a machine instruction, so each user of a comparison makes it again.

use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::{Inst, IntPredicate, Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Cond, Size, op};
use crate::isa::{Arg, Step};

fn cond_of(predicate: IntPredicate) -> Cond {
    match predicate {
        IntPredicate::Eq => Cond::EQUAL,
        IntPredicate::Ne => Cond::NOT_EQUAL,
        IntPredicate::Ugt => Cond::ABOVE,
        IntPredicate::Uge => Cond::ABOVE_EQUAL,
        IntPredicate::Ult => Cond::BELOW,
        IntPredicate::Ule => Cond::BELOW_EQUAL,
        IntPredicate::Sgt => Cond::GREATER,
        IntPredicate::Sge => Cond::GREATER_EQUAL,
        IntPredicate::Slt => Cond::LESS,
        _ => Cond::LESS_EQUAL,
    }
}

impl Selector<'_, '_> {
    /// Adds steps that set the flags, and returns the condition under which the `i1` is true. Only a jump can take
    /// the two conditions that test floats for equality.
    pub(super) fn condition(&mut self, mut value: Value, is_for_jump: bool) -> Cond {
        let function = self.function;
        let mut is_inverted = false;
        for _ in 0..4 {
            match function.opcode(value) {
                Opcode::Xor if function.const_bits(function.operand(value, 1)) == Some(1) => is_inverted ^= true,
                Opcode::Expect => {}
                _ => break,
            }
            value = function.operand(value, 0);
        }
        let cond = match function.opcode(value) {
            Opcode::ICmp => self.compare_integers(value),
            Opcode::FCmp
                if !self.is_strict
                    && let Some(cond) = self.compare_floats(value, is_for_jump) =>
            {
                cond
            }
            Opcode::Trunc => {
                let left = self.source(function.operand(value, 0));
                self.step(Step::Test { size: Size::Byte, left, right: Arg::Imm(1) });
                Cond::NOT_EQUAL
            }
            _ => {
                let value = self.source(value);
                self.step(Step::TestSign { size: Size::Byte, value });
                Cond::NOT_EQUAL
            }
        };
        if is_inverted { cond.inverse() } else { cond }
    }

    fn compare_integers(&mut self, comparison: Value) -> Cond {
        let function = self.function;
        let ([mut left, mut right], mut predicate) =
            (function.operand_array(comparison), function.inst(comparison).int_predicate());
        let ty = function.ty(left);
        if function.opcode(left) == Opcode::Const {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        if ty == Type::I1 && predicate.is_signed() {
            predicate = predicate.to_unsigned().swapped();
        }
        let (size, immediate) = (size_of(ty), self.immediate(right));
        // Only the one use of a comparison may take over the loads and other work that feed it.
        let is_sole = function.use_count(comparison) == 1;
        let source = |this: &mut Self, value| if is_sole { this.source(value) } else { this.read_any(value) };
        let sign_test = match (predicate, immediate) {
            (IntPredicate::Eq, Some(0)) => Some(Cond::EQUAL),
            (IntPredicate::Ne, Some(0)) => Some(Cond::NOT_EQUAL),
            (IntPredicate::Slt, Some(0)) => Some(Cond::SIGN),
            (IntPredicate::Sge, Some(0)) | (IntPredicate::Sgt, Some(-1)) => Some(Cond::SIGN.inverse()),
            _ => None,
        };
        if let Some(cond) = sign_test {
            if predicate.is_equality() && self.is_sole(left, Opcode::And) {
                let if_zero = self.test_bits(left, size);
                return if predicate == IntPredicate::Eq { if_zero } else { if_zero.inverse() };
            }
            let value = source(self, left);
            self.step(Step::TestSign { size, value });
            return cond;
        }
        let (size, left, right) = match immediate {
            // Decoding a 16-bit immediate stalls Intel's processors.
            Some(number)
                if size == Size::Word
                    && i8::try_from(number).is_err()
                    && self.is_zero_extended(left)
                    && !predicate.is_signed() =>
            {
                (Size::Dword, self.read_any(left), Arg::Imm(number & 0xffff))
            }
            Some(number) => (size, source(self, left), Arg::Imm(number)),
            None if is_sole && self.foldable_load(left).is_some() => (size, self.source(left), self.read(right)),
            None => {
                let right = source(self, right);
                (size, if right.is_memory() { self.read(left) } else { self.read_any(left) }, right)
            }
        };
        self.step(Step::Compare { size, left, right });
        cond_of(predicate)
    }

    /// Returns the condition under which an `And` gives zero.
    fn test_bits(&mut self, and: Value, size: Size) -> Cond {
        let function = self.function;
        let [left, right] = self.commuted(and);
        let is_one = |value| function.const_bits(value) == Some(1);
        let is_bit = |value| self.is_sole(value, Opcode::Shl) && is_one(function.operand(value, 0));
        let picked = if is_one(right) && self.is_sole(left, Opcode::LShr) {
            Some(function.operand_array(left))
        } else {
            let mut orders = [(left, right), (right, left)].into_iter();
            orders.find(|&(_, bit)| is_bit(bit)).map(|(word, bit)| [word, function.operand(bit, 1)])
        };
        if let Some([word, position]) = picked.filter(|&[_, position]| !function.is_constant(position)) {
            let position = self.modulo_width(position, size.full());
            let (word, position) = (self.read(word), self.read(position));
            self.encode(op!("bt rV/mV,rV", size.full()), [word, position]);
            return Cond::ABOVE_EQUAL;
        }
        let (size, left, right) = match function.const_bits(right) {
            Some(mask @ 0..=0xff) => (Size::Byte, self.source(left), Arg::Imm(mask as i32)),
            Some(mask)
                if let Some(load) = self.foldable_load(left)
                    && mask >> (mask.trailing_zeros() & !7) <= 0xff =>
            {
                let byte = mask.trailing_zeros() / 8;
                let address = self.address_of(function.operand(load, 0)).offset(byte as i32);
                (Size::Byte, self.memory(address), Arg::Imm((mask >> (8 * byte)) as i32))
            }
            Some(mask) if let Ok(mask) = u32::try_from(mask) => {
                let left = if size == Size::Word { self.read_any(left) } else { self.source(left) };
                (Size::Dword, left, Arg::Imm(mask as i32))
            }
            Some(mask) if mask.is_power_of_two() => {
                let word = self.read(left);
                self.encode(op!("bt r64/m64,i8"), [word, Arg::Imm(mask.ilog2() as i32)]);
                return Cond::ABOVE_EQUAL;
            }
            _ => (size, self.read(left), self.immediate(right).map_or_else(|| self.source(right), Arg::Imm)),
        };
        self.step(Step::Test { size, left, right });
        Cond::EQUAL
    }

    pub(super) fn select_comparison(&mut self, value: Value) {
        let (cond, to) = (self.compare_integers(value), self.write(value));
        self.set_if(cond, to);
    }

    /// `result = truth`, as 0 or 1 in the whole register.
    pub(super) fn define_truth(&mut self, result: VReg, truth: Value) -> Arg {
        if self.function.opcode(truth) != Opcode::ICmp || self.is_demanded(truth) || !self.is_in_this_loop(truth) {
            let (from, to) = (self.read_any(truth), self.write(result));
            self.encode(op!("movzx r32,r8/m8"), [to, from]);
            return to;
        }
        let to = self.write_early(result);
        self.step(Step::Clear(to));
        let cond = self.compare_integers(truth);
        self.set_if(cond, to);
        to
    }

    pub(super) fn select_choice(&mut self, value: Value, inst: Inst) {
        let [condition, if_true, if_false] = self.function.operand_array(value);
        if Class::of(inst.ty) == Class::Float && self.choose_floats(value, inst) {
            return;
        }
        if inst.ty == Type::I1 {
            let logic = match [if_true, if_false].map(|arm| self.function.const_bits(arm)) {
                [_, Some(0)] => Some((Alu::And, if_true)),
                [Some(1), _] => Some((Alu::Or, if_false)),
                _ => None,
            };
            if let Some((alu, other)) = logic {
                let (left, right, to) = (self.read_tied(condition), self.read_tied(other), self.write(value));
                return self.step(Step::Arithmetic { alu, size: Size::Dword, to, left, right });
            }
        }
        let cond = self.condition(condition, Class::of(inst.ty) == Class::Float);
        let (if_true, if_false) = (self.read_any(if_true), self.read_any(if_false));
        let (if_true, if_false, to) = (self.tie(if_true), self.tie(if_false), self.write(value));
        self.step(Step::Select { cond, size: size_of(inst.ty).full(), to, if_true, if_false });
    }
}
