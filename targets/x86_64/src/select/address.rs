//! Addressing modes.
//!
//! Folding an address computation into its users saves an instruction, but keeps its operands alive instead of its
//! result. That pays when no user needs the result itself and, if there are two operands, the users are close by.

use heddle_machine::code::VReg;
use heddle_machine::select::{MAX_SYMBOL_OFFSET, small_offset};
use heddle_plugin::{Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Shift, Size};
use crate::isa::{Address, Arg, Base, Step};

/// How many pointer additions one address may absorb.
const MAX_DEPTH: usize = 6;
/// Address spaces from here up stand for segment registers.
const FIRST_SEGMENT_SPACE: u16 = 256;

impl Selector<'_, '_> {
    /// The memory that a pointer points to.
    #[inline]
    pub(super) fn memory_at(&mut self, pointer: Value) -> Arg {
        let address = self.address_of(pointer);
        self.memory(address)
    }

    pub(super) fn address_of(&mut self, pointer: Value) -> Address<VReg> {
        let ty = self.function.ty(pointer);
        if ty != Type::PTR && ty.address_space() >= FIRST_SEGMENT_SPACE {
            self.refuse(format_args!("access through `{ty}`"));
        }
        self.match_address(pointer, false)
    }

    /// With `is_root`, `pointer` is the addition being selected.
    fn match_address(&mut self, mut pointer: Value, mut is_root: bool) -> Address<VReg> {
        let function = self.function;
        let mut address = Address::new(Base::None, 0);
        for _ in 0..MAX_DEPTH {
            if function.opcode(pointer) != Opcode::PtrAdd || !is_root && !self.should_fold(pointer) {
                break;
            }
            let [base, index] = function.operand_array(pointer);
            match self.constant_offset(pointer) {
                Some(offset) => address.displacement += offset,
                None if address.index.is_none() => self.match_index(&mut address, index, function.inst(pointer).imm),
                None => break,
            }
            (pointer, is_root) = (base, false);
        }
        if function.opcode(pointer) == Opcode::IntToPtr {
            pointer = self.match_integer_sum(&mut address, pointer);
        }
        let fixed = self.fixed_address(pointer, function.inst(pointer)).filter(|fixed| {
            !matches!(fixed.base, Base::Symbol(..))
                || address.index.is_none() && address.displacement.unsigned_abs() < MAX_SYMBOL_OFFSET
        });
        match fixed {
            Some(fixed) => Address { base: fixed.base, ..address.offset(fixed.displacement) },
            None => Address { base: Base::Reg(self.vreg(pointer)), ..address },
        }
    }

    /// Takes the terms of an address that was computed as an integer, and returns the one that is to be the base.
    fn match_integer_sum(&mut self, address: &mut Address<VReg>, pointer: Value) -> Value {
        let mut base = self.function.operand(pointer, 0);
        if !self.is_sole(pointer, Opcode::IntToPtr) || self.function.ty(base) != Type::I64 {
            return pointer;
        }
        if let Some((rest, addend)) = self.sum_with_constant(base)
            && let Some(offset) = small_offset(addend.into())
        {
            (base, address.displacement) = (rest, address.displacement + offset);
        }
        match self.sole_sum(base).filter(|_| address.index.is_none()) {
            Some([left, right]) => {
                let [base, index] = if self.is_sole(left, Opcode::Shl) { [right, left] } else { [left, right] };
                self.match_index(address, index, 1);
                base
            }
            None => base,
        }
    }

    fn match_index(&mut self, address: &mut Address<VReg>, mut index: Value, mut scale: u64) {
        let function = self.function;
        if let Some((rest, addend)) = self.sum_with_constant(index)
            && let Some(offset) = small_offset(i64::from(addend).wrapping_mul(scale as i64))
        {
            (index, address.displacement) = (rest, address.displacement + offset);
        }
        if self.is_sole(index, Opcode::Shl)
            && let Some(count @ 0..=3) = function.const_bits(function.operand(index, 1))
        {
            (index, scale) = (function.operand(index, 0), scale << count);
        }
        address.shift = scale.trailing_zeros().min(3) as u8;
        if scale > 8
            && let Some(field) = self.scaled_field(index, scale >> address.shift)
        {
            return address.index = Some(field);
        }
        address.index = Some(match scale as i64 >> address.shift {
            1 => self.vreg(index),
            factor => self.beforehand(Type::I64, |this, scaled| this.multiply_by(scaled, index, Size::Qword, factor)),
        });
    }

    /// `(x >> n & mask) * factor` as a shorter shift and a shifted mask, if that saves the multiplication.
    fn scaled_field(&mut self, mut field: Value, factor: u64) -> Option<VReg> {
        let function = self.function;
        if self.is_sole(field, Opcode::ZExt) {
            field = function.operand(field, 0);
        }
        let [shifted, mask] = self.is_sole(field, Opcode::And).then(|| function.operand_array(field))?;
        let [word, count] = self.is_sole(shifted, Opcode::LShr).then(|| function.operand_array(shifted))?;
        let (ty, mask, count) = (function.ty(word), function.const_bits(mask)?, function.const_bits(count)?);
        let count = count.checked_sub(factor.trailing_zeros().into()).filter(|_| count < ty.bits().into())? as u8;
        let mask =
            i32::try_from(mask.checked_mul(factor)?).ok().filter(|_| factor.is_power_of_two() && ty.bits() >= 32)?;
        Some(self.beforehand(Type::I64, |this, result| {
            let (value, to) = (this.read_tied(word), this.write(result));
            this.step(Step::Shift { shift: Shift::Right, size: size_of(ty), to, value, count: Some(count) });
            this.update(Alu::And, Size::Dword, to, Arg::Imm(mask));
        }))
    }

    /// `(x, c)` if `value` is `x + c` and has no other user.
    #[inline]
    pub(super) fn sum_with_constant(&self, value: Value) -> Option<(Value, i32)> {
        let [left, right] = self.sole_sum(value)?;
        Some((left, self.immediate(right)?))
    }

    fn should_fold(&mut self, pointer: Value) -> bool {
        let function = self.function;
        let has_index = self.constant_offset(pointer).is_none();
        if function.use_count(pointer) == 1 {
            return !has_index || self.is_in_this_loop(pointer) && self.stays_near(pointer);
        }
        if let Some(folds) = self.known[pointer.index()].folds {
            return folds;
        }
        let folds = if has_index {
            matches!(function.inst(pointer).imm, 1 | 2 | 4 | 8)
                && self.stays_near(pointer)
                && function.uses(pointer).all(|used| self.is_address_use(used))
        } else {
            // A phi and its next value should not be alive together; any other base may well outlive this anyway.
            let base = function.operand(pointer, 0);
            function.opcode(base) == Opcode::Alloca
                || function.uses(pointer).all(|used| self.is_address_use(used))
                || function.users(pointer).all(|user| function.opcode(user) != Opcode::Phi)
                    && function.use_count(base) > 2
        };
        self.known[pointer.index()].folds = Some(folds);
        folds
    }

    pub(super) fn select_pointer_add(&mut self, value: Value) {
        let address = self.match_address(value, true);
        let result = self.vreg(value);
        self.define_address(result, address, Size::Qword);
    }

    /// `result = address`, by `add` where that will do.
    pub(super) fn define_address(&mut self, result: VReg, address: Address<VReg>, size: Size) {
        let (left, right) = match address {
            Address { base: Base::Reg(base), index: None, displacement, .. } => (base, Arg::Imm(displacement)),
            Address { base: Base::Reg(base), index: Some(index), shift: 0, displacement: 0 } => {
                let index = self.read_any(index);
                (base, self.tie(index))
            }
            _ => {
                let (memory, to) = (self.memory(address), self.write(result));
                return self.lea(size, to, memory);
            }
        };
        let (left, to) = (self.read_tied(left), self.write(result));
        self.step(Step::Arithmetic { alu: Alu::Add, size, to, left, right });
    }
}
