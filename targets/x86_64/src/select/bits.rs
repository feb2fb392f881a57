//! Operations on `i32` and `i64` that one instruction for bits does: those of the baseline, of BMI and of BMI2.

use heddle_plugin::{Inst, Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Op, Size, op};
use crate::features::Feature;
use crate::isa::Arg;

impl Selector<'_, '_> {
    /// Returns whether it has selected the operation.
    #[inline]
    pub(super) fn select_bits(&mut self, value: Value, inst: Inst) -> bool {
        let is_bitwise = matches!(inst.opcode, Opcode::And | Opcode::Or | Opcode::Xor);
        (inst.ty == Type::I32 || inst.ty == Type::I64)
            && if is_bitwise {
                self.select_masking(value, inst)
            } else {
                self.features.is_extended() && self.select_count_or_shift(value, inst)
            }
    }

    fn select_count_or_shift(&mut self, value: Value, inst: Inst) -> bool {
        let (function, size, has_bmi2) = (self.function, size_of(inst.ty), self.has(Feature::Bmi2));
        match (inst.opcode, function.operands(value)) {
            (Opcode::Ctpop, &[word]) if self.has(Feature::Popcnt) => {
                self.unary_bits(op!("popcnt rV,rV/mV", size), value, word)
            }
            (Opcode::Ctlz, &[word]) if self.has(Feature::Lzcnt) => {
                self.unary_bits(op!("lzcnt rV,rV/mV", size), value, word)
            }
            (Opcode::Cttz, &[word]) if self.has(Feature::Bmi) => {
                self.unary_bits(op!("tzcnt rV,rV/mV", size), value, word)
            }
            (Opcode::ByteSwap, &[word]) if self.has(Feature::Movbe) && self.foldable_load(word).is_some() => {
                self.unary_bits(op!("movbe rV,mV", size), value, word);
            }
            (Opcode::Shl | Opcode::LShr | Opcode::AShr, &[word, count]) if has_bmi2 && !function.is_constant(count) => {
                let op = match inst.opcode {
                    Opcode::Shl => op!("shlx rV,rV/mV,~rV", size),
                    Opcode::LShr => op!("shrx rV,rV/mV,~rV", size),
                    _ => op!("sarx rV,rV/mV,~rV", size),
                };
                let count = self.modulo_width(count, size);
                let count = self.read(count);
                self.controlled(op, value, word, count);
            }
            (Opcode::FunnelShl | Opcode::FunnelShr, &[high, low, count])
                if has_bmi2
                    && high == low
                    && let Some(count) = function.const_bits(count) =>
            {
                let to_the_right = if inst.opcode == Opcode::FunnelShl { count.wrapping_neg() } else { count };
                let count = Arg::Imm((to_the_right % u64::from(size.bits())) as i32);
                self.controlled(op!("rorx rV,rV/mV,i8", size), value, high, count);
            }
            _ => return false,
        }
        true
    }

    fn select_masking(&mut self, value: Value, inst: Inst) -> bool {
        let [left, right] = self.function.operand_array(value);
        match self.function.const_bits(right) {
            Some(mask) => self.immediate(right).is_none() && self.select_wide_mask(value, inst.opcode, left, mask),
            None => {
                self.select_derived_mask(value, inst, left, right) || self.select_derived_mask(value, inst, right, left)
            }
        }
    }

    /// With a constant that is too wide for an immediate.
    fn select_wide_mask(&mut self, value: Value, opcode: Opcode, word: Value, mask: u64) -> bool {
        let changed = if opcode == Opcode::And { !mask } else { mask };
        if changed.is_power_of_two() {
            let op = match opcode {
                Opcode::And => op!("btr r64/m64,i8"),
                Opcode::Or => op!("bts r64/m64,i8"),
                _ => op!("btc r64/m64,i8"),
            };
            self.change_bit(op, Size::Qword, value, word, Arg::Imm(changed.ilog2() as i32));
            return true;
        }
        let kept = u64::from(mask.trailing_ones());
        if opcode != Opcode::And || kept <= 32 || mask >> kept != 0 {
            return false;
        }
        let start = self.is_sole(word, Opcode::LShr).then(|| self.function.const_bits(self.function.operand(word, 1)));
        let (op, word, control) = match start {
            Some(Some(start @ ..64)) if self.has(Feature::Bmi) => {
                (op!("bextr r64,r64/m64,~r64"), self.function.operand(word, 0), kept << 8 | start)
            }
            _ if self.has(Feature::Bmi2) => (op!("bzhi r64,r64/m64,~r64"), word, kept),
            _ => return false,
        };
        let control = self.number(control);
        let control = self.read(control);
        self.controlled(op, value, word, control);
        true
    }

    /// With a mask that is made of one bit, or of the word itself.
    #[inline]
    fn select_derived_mask(&mut self, value: Value, inst: Inst, word: Value, mask: Value) -> bool {
        use Opcode as O;
        let (function, size, maker) = (self.function, size_of(inst.ty), self.function.opcode(mask));
        if !matches!(maker, O::Shl | O::Xor | O::Add | O::Sub | O::FunnelShl) || !self.is_sole(mask, maker) {
            return false;
        }
        let (first, second, has_bmi) = (function.operand(mask, 0), function.operand(mask, 1), self.has(Feature::Bmi));
        let is = |value, number: i64| function.const_signed(value) == Some(number);
        // `n`, if the value is `number << n`.
        let count_of = |value, number| {
            (self.is_sole(value, O::Shl) && is(function.operand(value, 0), number)).then(|| function.operand(value, 1))
        };
        let single_bit = match (inst.opcode, maker) {
            (O::Or, O::Shl) if is(first, 1) => Some((op!("bts rV/mV,rV", size), second)),
            (O::Xor, O::Shl) if is(first, 1) => Some((op!("btc rV/mV,rV", size), second)),
            (O::And, O::Xor) if is(second, -1) => count_of(first, 1).map(|count| (op!("btr rV/mV,rV", size), count)),
            (O::And, O::FunnelShl) if is(first, -2) && first == second => {
                Some((op!("btr rV/mV,rV", size), function.operand(mask, 2)))
            }
            _ => None,
        };
        let low_bits = match (inst.opcode, maker) {
            (O::And, O::Add) if is(second, -1) => count_of(first, 1),
            (O::And, O::Xor) if is(second, -1) => count_of(first, -1),
            _ => None,
        };
        match (inst.opcode, maker) {
            _ if let Some((op, position)) = single_bit => {
                let position = self.modulo_width(position, size);
                let position = self.read(position);
                self.change_bit(op, size, value, word, position);
            }
            _ if let Some(count) = low_bits.filter(|_| self.has(Feature::Bmi2)) => {
                let count = self.read(count);
                self.controlled(op!("bzhi rV,rV/mV,~rV", size), value, word, count);
            }
            (O::And, O::Xor) if has_bmi && is(second, -1) => {
                let (inverted, word, to) = (self.read(first), self.source(word), self.write(value));
                self.encode(op!("andn rV,~rV,rV/mV", size), [to, inverted, word]);
            }
            (O::And | O::Xor, O::Add) if has_bmi && first == word && is(second, -1) => {
                let op =
                    if inst.opcode == O::And { op!("blsr ~rV,rV/mV", size) } else { op!("blsmsk ~rV,rV/mV", size) };
                self.unary_bits(op, value, word);
            }
            (O::And, O::Sub) if has_bmi && is(first, 0) && second == word => {
                self.unary_bits(op!("blsi ~rV,rV/mV", size), value, word);
            }
            _ => return false,
        }
        true
    }

    /// Some processors wait for the old value of the destination of `popcnt` and its kin, so that had best be the operand.
    fn unary_bits(&mut self, op: Op, value: Value, word: Value) {
        let from = self.source(word);
        let (from, to) = (self.tie(from), self.write(value));
        self.encode(op, [to, from]);
    }

    fn controlled(&mut self, op: Op, value: Value, word: Value, control: Arg) {
        let (from, to) = (self.source(word), self.write(value));
        self.encode(op, [to, from, control]);
    }

    fn change_bit(&mut self, op: Op, size: Size, value: Value, word: Value, position: Arg) {
        let (position, from, to) = (self.late(position), self.read_tied(word), self.write(value));
        self.copy(size, to, from);
        self.encode(op, [to, position]);
    }
}
