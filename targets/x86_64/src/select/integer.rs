//! Integer arithmetic and casts. Narrow integers are computed at 32 bits wherever their upper bits do not matter.

use heddle_machine::code::VReg;
use heddle_machine::reg::RegSet;
use heddle_plugin::{Flags, Inst, Opcode, Type, Value};
use heddle_x86_isa::Prefix;

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Cond, Op, Shift, Size, extension, op};
use crate::features::Feature;
use crate::isa::{Address, Arg, Base, Step};
use crate::registers::{RAX, RDX};

/// How far apart a quotient and a remainder may stand and still share one division.
const MAX_DIVISION_DISTANCE: usize = 12;

pub(super) fn alu_of(opcode: Opcode) -> Option<Alu> {
    Some(match opcode {
        Opcode::Add => Alu::Add,
        Opcode::Sub => Alu::Sub,
        Opcode::And => Alu::And,
        Opcode::Or => Alu::Or,
        Opcode::Xor => Alu::Xor,
        _ => return None,
    })
}

impl Selector<'_, '_> {
    pub(super) fn select_integer(&mut self, value: Value, inst: Inst) {
        let (function, size) = (self.function, size_of(inst.ty));
        let is_bitwise = matches!(inst.opcode, Opcode::And | Opcode::Or | Opcode::Xor);
        match inst.opcode {
            Opcode::ICmp => self.select_comparison(value),
            Opcode::Trunc | Opcode::PtrToInt => {
                let (left, to) = (self.read_tied(function.operand(value, 0)), self.write(value));
                self.step(Step::Arithmetic { alu: Alu::And, size: Size::Dword, to, left, right: Arg::Imm(1) });
            }
            Opcode::ZExt | Opcode::SExt | Opcode::IntToPtr => {
                let result = self.vreg(value);
                self.extend(result, self.function.operand(value, 0), size, inst.opcode == Opcode::SExt);
            }
            opcode if opcode.is_overflowing() => {
                let cond = self.overflowing(value, inst);
                if let Some(overflowed) = self.demanded_member(value, 1) {
                    let to = self.write(overflowed);
                    self.set_if(cond, to);
                }
            }
            _ if inst.ty == Type::I1 && !is_bitwise || size == Size::Xmm => self.refuse_operation(inst),
            _ if self.select_bits(value, inst) => {}
            Opcode::Add | Opcode::Sub if self.select_with_carry(value, inst) => {}
            Opcode::Add => self.select_add(value, size),
            Opcode::Or if inst.flags.contains(Flags::DISJOINT) && size >= Size::Dword => self.select_add(value, size),
            Opcode::Sub | Opcode::And | Opcode::Or | Opcode::Xor => self.select_alu(value, inst),
            Opcode::Mul => self.select_multiply(value, size),
            Opcode::MulHiS | Opcode::MulHiU if size >= Size::Dword => self.select_high_product(value, inst),
            Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => self.select_division(value, inst),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => self.select_shift(value, inst),
            Opcode::FunnelShl | Opcode::FunnelShr => self.select_funnel_shift(value, inst),
            Opcode::Ctlz | Opcode::Cttz => self.select_zero_count(value, value, 0),
            Opcode::ByteSwap => self.select_byte_swap(value, size),
            Opcode::SMin => self.select_extreme(value, size, Cond::LESS),
            Opcode::SMax => self.select_extreme(value, size, Cond::GREATER),
            Opcode::UMin => self.select_extreme(value, size, Cond::BELOW),
            Opcode::UMax => self.select_extreme(value, size, Cond::ABOVE_EQUAL),
            Opcode::Abs => {
                let (operand, to) = (self.read(function.operand(value, 0)), self.write_early(value));
                self.copy(size, to, operand);
                self.encode(op!("neg rV/mV", size), [to]);
                self.encode(Cond::SIGN.conditional_move(size.full()), [to, operand]);
            }
            _ => self.refuse_operation(inst),
        }
    }

    /// The operands of a commutative operation, with the one that is best not put in a register last.
    pub(super) fn commuted(&self, value: Value) -> [Value; 2] {
        let [left, right] = self.function.operand_array(value);
        let is_left_better = self.function.is_constant(left)
            || self.function.opcode(right) != Opcode::Const
                && self.foldable_load(left).is_some()
                && self.foldable_load(right).is_none();
        if is_left_better { [right, left] } else { [left, right] }
    }

    /// The second operand of an instruction that works at the full size of `value`'s type.
    fn full_source(&mut self, value: Value) -> Arg {
        match self.immediate(value) {
            Some(number) => Arg::Imm(number),
            None if self.function.ty(value).bits() >= 32 => self.source(value),
            None => self.read_any(value),
        }
    }

    fn arithmetic(&mut self, alu: Alu, size: Size, value: Value, left: Value, right: Arg) {
        let right = if alu == Alu::Sub { self.late(right) } else { self.tie(right) };
        let (left, to) = (self.read_tied(left), self.write(value));
        self.step(Step::Arithmetic { alu, size: size.full(), to, left, right });
    }

    fn select_add(&mut self, value: Value, size: Size) {
        let [left, right] = self.commuted(value);
        if let Some(address) = self.sum_as_address(left, right) {
            let result = self.vreg(value);
            return self.define_address(result, address, size.full());
        }
        let right = self.full_source(right);
        self.arithmetic(Alu::Add, size, value, left, right);
    }

    /// `(x, n)` if `value` is `x << n` for a shift that an address can make, and has no other user.
    fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let [shifted, count] = self.is_sole(value, Opcode::Shl).then(|| self.function.operand_array(value))?;
        self.function.const_bits(count).filter(|&count| count <= 3).map(|count| (shifted, count as u8))
    }

    /// `left + right` as an address, if that absorbs another operation.
    fn sum_as_address(&mut self, left: Value, right: Value) -> Option<Address<VReg>> {
        let (first, second, displacement) = match self.immediate(right) {
            Some(addend) => match self.sole_sum(left) {
                Some([first, second]) => (first, second, addend),
                None => {
                    let (index, shift) = self.scaled(left)?;
                    let index = self.vreg(index);
                    let (base, shift) = if shift == 1 { (Base::Reg(index), 0) } else { (Base::None, shift) };
                    return Some(Address { base, index: Some(index), shift, displacement: addend });
                }
            },
            None => match (self.sum_with_constant(left), self.sum_with_constant(right)) {
                (Some((left, addend)), _) => (left, right, addend),
                (_, Some((right, addend))) => (left, right, addend),
                _ => (left, right, 0),
            },
        };
        let (base, (index, shift)) = match (self.scaled(first), self.scaled(second)) {
            _ if self.function.is_constant(second) => return None,
            (_, Some(scaled)) => (first, scaled),
            (Some(scaled), _) => (second, scaled),
            _ if displacement == 0 || self.foldable_load(second).is_some() => return None,
            _ => (first, (second, 0)),
        };
        Some(Address { base: Base::Reg(self.vreg(base)), index: Some(self.vreg(index)), shift, displacement })
    }

    fn select_alu(&mut self, value: Value, inst: Inst) {
        let (function, size) = (self.function, size_of(inst.ty));
        let alu = alu_of(inst.opcode).expect("the caller has matched the opcode");
        let [left, right] = if alu == Alu::Sub { function.operand_array(value) } else { self.commuted(value) };
        let right = match (alu, function.const_bits(right)) {
            (Alu::Sub, _) if function.const_bits(left) == Some(0) => {
                return self.in_place(op!("neg rV/mV", size.full()), size, value, right);
            }
            (Alu::Xor, Some(bits)) if bits == inst.ty.mask() && inst.ty != Type::I1 => {
                return self.in_place(op!("not rV/mV", size.full()), size, value, left);
            }
            (Alu::Xor, Some(bits))
                if self.is_sole(left, Opcode::Ctlz) && !self.has(Feature::Lzcnt) && bits < inst.ty.bits().into() =>
            {
                return self.select_zero_count(value, left, bits as i32);
            }
            (Alu::Sub, Some(_)) if let Some(addend) = self.immediate(right).and_then(i32::checked_neg) => {
                return self.arithmetic(Alu::Add, size, value, left, Arg::Imm(addend));
            }
            (Alu::And, Some(mask @ (0xff | 0xffff | 0xffff_ffff))) => {
                let (from, to) = (self.source(left), self.write(value));
                return self.encode(extension(Size::of_bits(mask.count_ones()), size, false), [to, from]);
            }
            // The 32-bit instruction is shorter, and it clears the upper half.
            (Alu::And, Some(mask)) if let Ok(mask) = u32::try_from(mask) => {
                return self.arithmetic(alu, Size::Dword, value, left, Arg::Imm(mask as i32));
            }
            _ => self.full_source(right),
        };
        self.arithmetic(alu, size, value, left, right);
    }

    fn in_place(&mut self, op: Op, size: Size, value: Value, operand: Value) {
        let (from, to) = (self.read_tied(operand), self.write(value));
        self.copy(size, to, from);
        self.encode(op, [to]);
    }

    fn select_multiply(&mut self, value: Value, size: Size) {
        let [left, right] = self.commuted(value);
        if let Some(factor) = self.function.const_signed(right) {
            let result = self.vreg(value);
            return self.multiply_by(result, left, size.full(), factor);
        }
        let (right, left, to) = (self.full_source(right), self.read(left), self.write(value));
        self.binary(op!("imul rV,rV/mV", size.full()), size.full(), true, to, left, right);
    }

    /// `result = value * factor`. A multiplication takes three cycles, so two quick instructions beat it.
    pub(super) fn multiply_by(&mut self, result: VReg, value: Value, size: Size, factor: i64) {
        let lea_shift = |factor: i64| matches!(factor, 3 | 5 | 9).then(|| (factor - 1).ilog2() as u8);
        let twos = factor.trailing_zeros() as u8;
        if factor > 0 && factor >> twos == 1 {
            let (value, to) = (self.read_tied(value), self.write(result));
            return self.step(Step::Shift { shift: Shift::Left, size, to, value, count: Some(twos) });
        }
        let by_lea = [3, 5, 9].into_iter().find(|&first| {
            factor > 0 && factor % first == 0 && (factor >> twos == first || lea_shift(factor / first).is_some())
        });
        if let Some(first) = by_lea {
            let (from, to) = (self.read(value), self.write(result));
            let mut multiply = |from: Arg, factor: i64| {
                let multiple = self.indexed(from, lea_shift(factor).map(|shift| (from, shift)), 0);
                self.lea(size, to, multiple);
            };
            multiply(from, first);
            if twos != 0 {
                self.step(Step::Shift { shift: Shift::Left, size, to, value: to, count: Some(twos) });
            } else if factor != first {
                multiply(to, factor / first);
            }
        } else if let Ok(factor) = i32::try_from(factor) {
            let rm = if self.function.is_constant(value) { self.read(value) } else { self.full_source(value) };
            let is_short = i8::try_from(factor).is_ok();
            let op = if is_short { op!("imul rV,rV/mV,s8", size) } else { op!("imul rV,rV/mV,iV", size) };
            let to = self.write(result);
            self.encode(op, [to, rm, Arg::Imm(factor)]);
        } else {
            let factor = self.wide_number(factor as u64);
            let (left, right, to) = (self.read(value), self.read(factor), self.write(result));
            self.binary(op!("imul rV,rV/mV", size), size, true, to, left, right);
        }
    }

    fn select_high_product(&mut self, value: Value, inst: Inst) {
        let ([left, right], is_signed) = (self.commuted(value), inst.opcode == Opcode::MulHiS);
        if inst.ty == Type::I32 {
            let [left, right] = [left, right].map(|factor| self.extended(factor, Size::Qword, is_signed));
            let (left, right, to) = (self.read(left), self.read(right), self.write(value));
            self.binary(op!("imul r64,r64/m64"), Size::Qword, true, to, left, right);
            return self.step(Step::Shift { shift: Shift::Right, size: Size::Qword, to, value: to, count: Some(32) });
        }
        // A constant is the cheaper one to lose.
        let [left, right] = if self.function.is_constant(right) { [right, left] } else { [left, right] };
        // The low half of the same product comes for nothing.
        let low = self.function.previous(value).filter(|&low| {
            self.function.opcode(low) == Opcode::Mul
                && self.function.operands(low) == self.function.operands(value)
                && self.is_demanded(low)
                // Its store to the frame would come before this instruction.
                && !self.known[low.index()].is_demoted
        });
        if let Some(low) = low {
            self.known[low.index()].is_absorbed = true;
        }
        let right = self.source(right);
        if !is_signed && self.has(Feature::Bmi2) {
            self.read_at(left, RDX);
            let high = self.write(value);
            // If both go to one register, it gets the high half.
            let low = low.map_or(high, |low| self.write(low));
            return self.encode(op!("mulx r64,~r64,r64/m64"), [high, low, right]);
        }
        self.read_at(left, RAX);
        self.write_at(value, RDX);
        self.pending.clobbers.insert(RAX);
        if let Some(low) = low {
            self.write_at(low, RAX);
        }
        self.encode(if is_signed { op!("imul r64/m64") } else { op!("mul r64/m64") }, [right]);
    }

    fn select_division(&mut self, value: Value, inst: Inst) {
        let (function, size) = (self.function, size_of(inst.ty).full());
        let (other, is_signed, is_quotient) = match inst.opcode {
            Opcode::UDiv => (Opcode::URem, false, true),
            Opcode::URem => (Opcode::UDiv, false, false),
            Opcode::SDiv => (Opcode::SRem, true, true),
            _ => (Opcode::SDiv, true, false),
        };
        // Of a quotient and a remainder, the earlier computes both.
        let later = self.divisions.take_if(|&mut (earlier, _)| earlier == value).map(|(_, later)| later);
        let is_twin =
            |&twin: &Value| function.opcode(twin) == other && function.operands(twin) == function.operands(value);
        let above = std::iter::successors(function.previous(value), |&at| function.previous(at));
        if later.is_none()
            && self.divisions.is_none()
            && let Some(earlier) = above.take(MAX_DIVISION_DISTANCE).find(is_twin)
        {
            self.vreg(earlier);
            self.divisions = Some((earlier, value));
            return;
        }
        let [dividend, divisor] = function.operand_array(value).map(|operand| self.extended(operand, size, is_signed));
        let divisor = self.read_any(divisor);
        self.late(divisor);
        self.read_at(dividend, RAX);
        let (own, twins) = if is_quotient { (RAX, RDX) } else { (RDX, RAX) };
        self.write_at(value, own);
        if let Some(twin) = later {
            self.write_at(twin, twins);
        }
        self.pending.clobbers = RegSet::of(&[RAX, RDX]);
        match (is_signed, size) {
            (false, _) => self.step(Step::Clear(Arg::Reg(RDX))),
            (true, Size::Qword) => self.encode(op!("cqo"), []),
            (true, _) => self.encode(op!("cdq"), []),
        }
        self.encode(if is_signed { op!("idiv rV/mV", size) } else { op!("div rV/mV", size) }, [divisor]);
    }

    fn select_extreme(&mut self, value: Value, size: Size, keeps_left: Cond) {
        let [left, right] = self.commuted(value);
        let (left, right, to) = (self.read_tied(left), self.read_tied(right), self.write(value));
        self.step(Step::Compare { size, left, right });
        self.step(Step::Select { cond: keeps_left, size: size.full(), to, if_true: left, if_false: right });
    }

    /// Computes the first member of an overflow operation, and returns the condition that is its second.
    pub(super) fn overflowing(&mut self, value: Value, inst: Inst) -> Cond {
        let is_commutative = inst.opcode.is_commutative();
        let [left, right] = if is_commutative { self.commuted(value) } else { self.function.operand_array(value) };
        let (size, result) = (size_of(self.function.ty(left)), self.member(value, 0));
        let (alu, cond) = match inst.opcode {
            Opcode::SAddOverflow => (Alu::Add, Cond::OVERFLOW),
            Opcode::UAddOverflow => (Alu::Add, Cond::BELOW),
            Opcode::SSubOverflow => (Alu::Sub, Cond::OVERFLOW),
            Opcode::USubOverflow => (Alu::Sub, Cond::BELOW),
            Opcode::SMulOverflow if size != Size::Byte => {
                let (left, right, to) = (self.read(left), self.read_any(right), self.write(result));
                self.binary(op!("imul rV,rV/mV", size), size, true, to, left, right);
                return Cond::OVERFLOW;
            }
            opcode => {
                let right = self.read_any(right);
                self.read_at(left, RAX);
                self.write_at(result, RAX);
                self.pending.clobbers.insert(RDX);
                let op = if opcode == Opcode::SMulOverflow { op!("imul rV/mV", size) } else { op!("mul rV/mV", size) };
                self.encode(op, [right]);
                return Cond::OVERFLOW;
            }
        };
        let right = self.immediate(right).map_or_else(|| self.read_any(right), Arg::Imm);
        let (right, left, to) = (self.late(right), self.read_tied(left), self.write(result));
        self.copy(size, to, left);
        self.update(alu, size, to, right);
        cond
    }

    /// `result = count ^ flipped`. `bsr` gives a leading count with its bits flipped, and programs often want just that.
    fn select_zero_count(&mut self, result: Value, count: Value, flipped: i32) {
        let inst = self.function.inst(count);
        let (size, bits) = (size_of(inst.ty).full(), inst.ty.bits() as i32);
        let operand = self.extended(self.function.operand(count, 0), size, false);
        let (is_leading, is_total) = (inst.opcode == Opcode::Ctlz, !inst.flags.contains(Flags::EDGE_POISON));
        let operand = self.read(operand);
        let (operand, to) = (if is_total { self.late(operand) } else { self.tie(operand) }, self.write(result));
        if is_total {
            // A scan of zero leaves its destination as it was.
            self.copy(Size::Dword, to, Arg::Imm(if is_leading { 2 * bits - 1 } else { bits }));
        }
        if !is_leading && (!is_total || bits >= 32) {
            // That makes it the faster `tzcnt` on a processor that has one.
            self.prefix(Prefix::Repeat);
        }
        self.encode(if is_leading { op!("bsr rV,rV/mV", size) } else { op!("bsf rV,rV/mV", size) }, [to, operand]);
        if is_leading && flipped != bits - 1 {
            self.update(Alu::Xor, Size::Dword, to, Arg::Imm((bits - 1) ^ flipped));
        }
    }
}
