//! Logic, shifts, extensions and bit fields.

use heddle_aarch64_isa::{Cond, op};
use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::{Inst, Opcode as O, Type, Value};

use super::Selector;
use super::build::{Virtual, ZERO, is_wide};
use crate::isa::Arg;

/// Some consecutive bits of a value's register.
#[derive(Clone, Copy)]
struct Bits {
    of: Value,
    low: u32,
    width: u32,
}

/// Where a run of ones starts, and how long it is, if that is all that a mask has.
fn run_of(mask: u64) -> Option<(u32, u32)> {
    let low = mask.trailing_zeros() % 64;
    (mask != 0 && (mask >> low).trailing_ones() == mask.count_ones()).then_some((low, mask.count_ones()))
}

impl Selector<'_, '_> {
    /// `(x, mask)` if only the asking instruction uses the value, and it is `x & mask`.
    pub(super) fn masked(&self, value: Value) -> Option<(Value, u64)> {
        let [from, mask] = self.is_sole(value, O::And).then(|| self.function.operand_array(value))?;
        Some((from, self.function.const_bits(mask)?))
    }

    /// `x` if the value is `!x`, and has a whole register.
    pub(super) fn complemented(&self, value: Value) -> Option<Value> {
        let (function, ty) = (self.function, self.function.ty(value));
        let [from, ones] = (function.opcode(value) == O::Xor).then(|| function.operand_array(value))?;
        (ty.bits() >= 32 && function.const_bits(ones) == Some(ty.mask())).then_some(from)
    }

    /// The low `width` bits of a value, as they lie in what it was shifted down from.
    fn low_bits(&self, value: Value, width: u32) -> Bits {
        let function = self.function;
        let inner = if self.is_sole(value, O::Trunc) && function.ty(value) != Type::I1 {
            function.operand(value, 0)
        } else {
            value
        };
        match self.shifted_by_constant(inner, O::LShr).or_else(|| self.shifted_by_constant(inner, O::AShr)) {
            Some((of, low)) if low + width <= function.ty(of).bits() => Bits { of, low, width },
            _ => Bits { of: value, low: 0, width },
        }
    }

    /// `result` is some bits, extended to a whole register if `wide`, and else to 32 bits with zeros above.
    fn extract(&mut self, result: impl Virtual, Bits { of, low, width }: Bits, wide: bool, is_signed: bool) {
        let (from, to, is_high) = (self.read_tied(of), self.write(result), low + width > 32);
        self.op(
            if is_signed { op::SBFM } else { op::UBFM }.extracting(is_high || wide && is_signed, low, width),
            [to, from],
        );
        if is_signed && is_high && !wide {
            self.op(op::MOV, [to, Arg::NONE, to]);
        }
    }

    /// `result = value`, extended to 64 bits if `wide`, and else to 32.
    pub(super) fn extend(&mut self, result: impl Virtual, value: Value, wide: bool, is_signed: bool) {
        let bits = self.function.ty(value).bits();
        if bits == 1 && is_signed && self.folds_into_flags(value) {
            let cond = self.flags(value);
            return self.define(result, op::CSETM.wide(wide).cond(cond.inverse()), []);
        }
        let row = match (bits, wide) {
            (8, false) => op::LDRSB_W,
            (8, true) => op::LDRSB_X,
            (16, false) => op::LDRSH_W,
            (16, true) => op::LDRSH_X,
            _ => op::LDRSW,
        };
        match self.foldable_load(value).filter(|_| is_signed && bits >= 8) {
            Some(load) => self.define_by_load(result, row, load),
            None => self.extract(result, self.low_bits(value, bits), wide, is_signed),
        }
    }

    /// An integer, extended to 64 bits if `wide`, and else to at least 32.
    pub(super) fn extended(&mut self, value: Value, wide: bool, is_signed: bool) -> VReg {
        let (ty, to) = (self.function.ty(value), if wide { Type::I64 } else { Type::I32 });
        if ty.bits() >= to.bits() || !is_signed && self.is_zero_extended(value) {
            return self.vreg(value);
        }
        if let Some(number) = self.function.const_signed(value) {
            return self.number(number as u64 & to.mask());
        }
        self.beforehand(to, |this, result| this.extend(result, value, wide, is_signed))
    }

    pub(super) fn select_logic(&mut self, value: Value, inst: Inst, left: Value, right: Value) {
        let (ty, wide) = (inst.ty, is_wide(inst.ty));
        if ty == Type::I1 && self.combines_comparisons(value) {
            let cond = self.combined_flags(value);
            return self.define_truth(value, cond);
        }
        let (immediate, plain, complementing) = match inst.opcode {
            O::And => (op::AND_IMM, op::AND, op::BIC),
            O::Or => (op::ORR_IMM, op::ORR, op::ORN),
            _ => (op::EOR_IMM, op::EOR, op::EON),
        };
        if let Some(mask) = self.function.const_bits(right) {
            if inst.opcode == O::And && self.select_field(value, ty, left, mask) {
                return;
            }
            if self.complemented(value).is_some() {
                return self.define_with_term(value, op::ORN.wide(wide), ZERO, self.term(left, ty, false));
            }
            if let Some(word) = immediate.with_mask(wide, mask) {
                let left = self.read_tied(left);
                return self.define(value, word, [left]);
            }
        }
        for (first, second) in [(left, right), (right, left)] {
            if let Some(inverted) = self.complemented(second).filter(|_| self.is_in_this_loop(second)) {
                let first = self.read_tied(first);
                return self.define_with_term(value, complementing.wide(wide), first, self.term(inverted, ty, false));
            }
            if inst.opcode == O::Or && self.select_insertion(value, ty, first, second) {
                return;
            }
        }
        let (left, term) = self.commuted(left, right, ty, false);
        let left = self.read_tied(left);
        self.define_with_term(value, plain.wide(wide), left, term);
    }

    /// `from & mask`, where `from` is a shift that the same instruction can do.
    fn select_field(&mut self, value: Value, ty: Type, from: Value, mask: u64) -> bool {
        match (run_of(mask), self.shifted_by_constant(from, O::Shl)) {
            (Some((0, width)), _) if let bits @ Bits { low: 1.., .. } = self.low_bits(from, width) => {
                self.extract(value, bits, is_wide(ty), false);
            }
            (Some((low, width)), Some((from, count))) if low == count => {
                let from = self.read_tied(from);
                self.define(value, op::UBFM.inserting(is_wide(ty), low, width), [from]);
            }
            _ => return false,
        }
        true
    }

    /// `kept | field`, where the first has had a hole cleared for the second.
    fn select_insertion(&mut self, value: Value, ty: Type, kept: Value, field: Value) -> bool {
        let Some((kept, (low, width))) =
            self.masked(kept).and_then(|(from, mask)| Some((from, run_of(!mask & ty.mask())?)))
        else {
            return false;
        };
        let (ones, wide) = (u64::MAX >> (64 - width), is_wide(ty));
        let is_narrow = |value| self.function.opcode(value) == O::ZExt && self.operand_type(value, 0).bits() == width;
        let trimmed = |value| match self.masked(value) {
            Some((from, mask)) if mask == ones => Some(from),
            _ if is_narrow(value) => Some(self.function.operand(value, 0)),
            _ => (low + width == ty.bits()).then_some(value),
        };
        let inserted = match (self.shifted_by_constant(field, O::Shl), self.masked(field)) {
            _ if low == 0 => trimmed(field).filter(|_| width < ty.bits()),
            (Some((from, count)), _) if count == low => trimmed(from),
            (_, Some((from, mask))) if mask == ones << low => {
                self.shifted_by_constant(from, O::Shl).filter(|shift| shift.1 == low).map(|shift| shift.0)
            }
            _ => None,
        };
        // The bits above a narrow type would stay as they are, where the mask promises zeros.
        let Some(inserted) = inserted.filter(|_| ty.bits() >= 32) else { return false };
        let inserted = self.read(inserted);
        self.accumulate(value, op::BFM.inserting(wide, low, width), kept, &[inserted]);
        true
    }

    pub(super) fn shift_left(&mut self, value: Value, ty: Type, from: Value, count: u32) {
        let (wide, room) = (is_wide(ty), ty.bits().max(32) - count);
        let (row, from, width) = match (self.as_extension(from), self.masked(from)) {
            (Some((from, extend)), _) => {
                (if extend.0 & 4 != 0 { op::SBFM } else { op::UBFM }, from, 8 << (extend.0 & 3))
            }
            (_, Some((inner, mask)))
                if let Some((0, width)) = run_of(mask)
                    && !self.is_sole(inner, O::LShr) =>
            {
                (op::UBFM, inner, width)
            }
            _ => (op::UBFM, from, room),
        };
        let from = self.read_tied(from);
        self.define(value, row.inserting(wide, count, width.min(room)), [from]);
    }

    pub(super) fn select_shift(&mut self, value: Value, inst: Inst, from: Value, count: Value) {
        let (ty, bits, wide, is_signed) = (inst.ty, inst.ty.bits(), is_wide(inst.ty), inst.opcode == O::AShr);
        match self.function.const_bits(count).map(|count| (count % u64::from(bits)) as u32) {
            Some(count) if inst.opcode == O::Shl => self.shift_left(value, ty, from, count),
            Some(count) => {
                let (of, raised) =
                    self.shifted_by_constant(from, O::Shl).filter(|it| it.1 <= count).unwrap_or((from, 0));
                self.extract(value, Bits { of, low: count - raised, width: bits - count }, wide, is_signed);
            }
            None => {
                let (row, from) = match inst.opcode {
                    O::Shl => (op::LSLV, self.vreg(from)),
                    _ => (if is_signed { op::ASRV } else { op::LSRV }, self.extended(from, false, is_signed)),
                };
                let count = self.shift_count(count, bits);
                let sources = [self.read(from), self.read(count)];
                self.define(value, row.wide(wide), sources);
            }
        }
    }

    /// A shift reads only the low bits of its count.
    fn shift_count(&self, mut count: Value, bits: u32) -> Value {
        let (function, needed) = (self.function, u64::from(bits.max(32) - 1));
        for _ in 0..3 {
            count = match (function.opcode(count), function.operands(count)) {
                (O::ZExt | O::SExt, &[from]) if function.ty(from).bits() >= 8 => from,
                (O::And, &[from, mask]) if function.const_bits(mask).is_some_and(|mask| mask & needed == needed) => {
                    from
                }
                _ => break,
            };
        }
        count
    }

    /// Rotations, reversals and counts.
    pub(super) fn select_bits(&mut self, value: Value, inst: Inst) {
        let (function, bits, wide) = (self.function, inst.ty.bits(), is_wide(inst.ty));
        match (inst.opcode, function.operands(value)) {
            (O::FunnelShl | O::FunnelShr, &[high, low, count]) => {
                let is_left = inst.opcode == O::FunnelShl;
                match function.const_bits(count).map(|count| count as u32 % bits) {
                    Some(0) => {
                        let from = self.read(if is_left { high } else { low });
                        self.define(value, op::MOV.wide(wide), [Arg::NONE, from]);
                    }
                    Some(count) => {
                        let sources = [self.source(high), self.source(low)];
                        self.define(
                            value,
                            op::EXTR.bit_field(wide, 0, if is_left { bits - count } else { count }),
                            sources,
                        );
                    }
                    None => {
                        let count = self.shift_count(count, bits);
                        let negate = |this: &mut Self, negated| {
                            let count = this.read(count);
                            this.define(negated, op::NEG, [Arg::NONE, count]);
                        };
                        let count = if is_left { self.read_new(Type::I32, negate) } else { self.read(count) };
                        let from = self.read(low);
                        self.define(value, op::RORV.wide(wide), [from, count]);
                    }
                }
            }
            (O::ByteSwap | O::BitReverse | O::Ctlz | O::Cttz, &[from]) => {
                let (from, to) = (self.read_tied(from), self.write(value));
                let row = match (inst.opcode, bits) {
                    (O::ByteSwap, 16) => op::REV16,
                    (O::ByteSwap, 32) => op::REV_W,
                    (O::ByteSwap, _) => op::REV_X,
                    (O::Ctlz, _) => op::CLZ,
                    _ => op::RBIT,
                };
                self.op(row.wide(wide), [to, from]);
                if inst.opcode == O::Cttz {
                    self.op(op::CLZ.wide(wide), [to, to]);
                }
            }
            (O::Ctpop, &[from]) => {
                let (from, to, bytes) = (self.read(from), self.write(value), self.temporary(Class::Float));
                self.op(if wide { op::FMOV_D_X } else { op::FMOV_S_W }, [bytes, from]);
                self.op(op::VCNT, [bytes, bytes]);
                self.op(op::VADDV, [bytes, bytes]);
                self.op(op::FMOV_W_S, [to, bytes]);
            }
            _ => self.refuse_operation(inst),
        }
    }

    /// Sets the flags by whether `value & mask` is zero.
    pub(super) fn test_mask(&mut self, value: Value, wide: bool, mask: u64) -> Cond {
        let from = self.read(value);
        match op::TST_IMM.with_mask(wide, mask) {
            Some(word) => self.set_flags(word, from, Arg::NONE),
            None => {
                let mask = self.number(mask);
                let mask = self.read(mask);
                self.set_flags(op::TST.wide(wide), from, mask);
            }
        }
        Cond::EQ
    }
}
