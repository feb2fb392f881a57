//! Operations on vectors. An instruction of AVX2 does to each half of a 256-bit register what its SSE form does to a
//! whole one, so the same patterns serve both sizes.
//!
//! What takes several instructions is written as an expression: each helper at the end of this file makes one machine
//! instruction and returns the virtual register of its result.

pub mod intrinsics;
mod lanes;
mod shuffle;
pub mod wide;

use super::known::{is_sign_extended, is_zero_extended, uniform_constant, uniform_scalar};
use heddle_machine::code::VReg;
use heddle_plugin::{FloatPredicate, Function, Inst, IntPredicate, Opcode as O, Type, Value};

use super::Selector;
use super::build::Virtual;
use super::float::mask_predicate;
use super::table::Input;
use crate::encode::sse::*;
use crate::encode::{Op, Size, op};
use crate::features::Feature;
use crate::isa::{Arg, Step};
use crate::select::forms::{find, is_wide};
use smallvec::SmallVec;

/// The type of an intermediate result of 128 bits.
const VECTOR: Type = Type::I64.vector(2);

/// The immediate of a shuffle that takes these four lanes.
const fn order([a, b, c, d]: [u8; 4]) -> u8 {
    a | b << 2 | c << 4 | d << 6
}

/// Of the forms of an instruction from the narrowest lanes up, the one for `ty`.
fn by_width(ty: Type, forms: &[Op]) -> Option<Op> {
    forms.get(ty.bits().ilog2().checked_sub(3)? as usize).copied()
}

/// The `ps` or `pd` form of an instruction.
fn on_floats([single, double]: [Op; 2], ty: Type) -> Op {
    if ty.lane() == Type::F64 { double } else { single }
}

const ADD: [Op; 2] = [op!("addps x,x/m128"), op!("addpd x,x/m128")];
const SUB: [Op; 2] = [op!("subps x,x/m128"), op!("subpd x,x/m128")];
const MUL: [Op; 2] = [op!("mulps x,x/m128"), op!("mulpd x,x/m128")];
const DIV: [Op; 2] = [op!("divps x,x/m128"), op!("divpd x,x/m128")];
const MIN: [Op; 2] = [op!("minps x,x/m128"), op!("minpd x,x/m128")];
const MAX: [Op; 2] = [op!("maxps x,x/m128"), op!("maxpd x,x/m128")];
const SQRT: [Op; 2] = [op!("sqrtps x,x/m128"), op!("sqrtpd x,x/m128")];
const COMPARE: [Op; 2] = [op!("cmpps x,x/m128,i8"), op!("cmppd x,x/m128,i8")];

/// The one instruction that does a binary operation.
fn binary_instruction(opcode: O, ty: Type) -> Option<Op> {
    match (opcode, ty.bits()) {
        (O::Add, _) => by_width(ty, &[PADDB, PADDW, PADDD, PADDQ]),
        (O::Sub, _) => by_width(ty, &[PSUBB, PSUBW, PSUBD, PSUBQ]),
        (O::SAddSat, _) => by_width(ty, &[PADDSB, PADDSW]),
        (O::UAddSat, _) => by_width(ty, &[PADDUSB, PADDUSW]),
        (O::SSubSat, _) => by_width(ty, &[PSUBSB, PSUBSW]),
        (O::USubSat, _) => by_width(ty, &[PSUBUSB, PSUBUSW]),
        (O::UMin, 8) => Some(PMINUB),
        (O::UMax, 8) => Some(PMAXUB),
        (O::SMin, 16) => Some(PMINSW),
        (O::SMax, 16) => Some(PMAXSW),
        (O::Mul, 16) => Some(PMULLW),
        (O::MulHiS, 16) => Some(PMULHW),
        (O::MulHiU, 16) => Some(PMULHUW),
        (O::And, _) => Some(PAND),
        (O::Or, _) => Some(POR),
        (O::Xor, _) => Some(PXOR),
        (O::FAdd, _) => Some(on_floats(ADD, ty)),
        (O::FSub, _) => Some(on_floats(SUB, ty)),
        (O::FMul, _) => Some(on_floats(MUL, ty)),
        (O::FDiv, _) => Some(on_floats(DIV, ty)),
        _ => None,
    }
}

fn unary_instruction(inst: Inst, from: Type) -> Option<Op> {
    match (inst.opcode, from.lane(), inst.ty.lane()) {
        (O::Sqrt, ..) => Some(on_floats(SQRT, from)),
        (O::SiToFp, Type::I32, Type::F32) => Some(CVTDQ2PS),
        (O::FpToSi, Type::F32, Type::I32) => Some(CVTTPS2DQ),
        _ => None,
    }
}

/// A shift by an immediate, and by a register.
fn shift_instructions(opcode: O, ty: Type) -> Option<(Op, Op)> {
    Some(match (opcode, ty.bits()) {
        (O::Shl, 16) => (PSLLW_IMM, PSLLW),
        (O::Shl, 32) => (PSLLD_IMM, PSLLD),
        (O::Shl, 64) => (PSLLQ_IMM, PSLLQ),
        (O::LShr, 16) => (PSRLW_IMM, PSRLW),
        (O::LShr, 32) => (PSRLD_IMM, PSRLD),
        (O::LShr, 64) => (PSRLQ_IMM, PSRLQ),
        (O::AShr, 16) => (PSRAW_IMM, PSRAW),
        (O::AShr, 32) => (PSRAD_IMM, PSRAD),
        _ => return None,
    })
}

/// Whether [`Selector::select_vector`] takes an operation.
pub fn takes_vector(function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
    let ty = function.ty(operands[0]);
    match (inst.opcode, operands) {
        (O::Shuffle, _) => inst.ty == ty,
        (O::ExtractElement | O::InsertElement, &[.., index]) => {
            function.const_bits(index).is_some_and(|index| index < ty.lanes().into())
        }
        (O::ICmp, _) => {
            inst.int_predicate() == IntPredicate::Eq || inst.int_predicate() == IntPredicate::Sgt && ty.bits() < 64
        }
        (O::FCmp, _) => mask_predicate(inst.float_predicate()).is_some(),
        (O::Shl | O::LShr | O::AShr, &[_, amount]) => match uniform_constant(function, amount) {
            Some(63) if ty.bits() == 64 => true,
            None if uniform_scalar(function, amount).is_none() => false,
            _ => shift_instructions(inst.opcode, ty).is_some(),
        },
        (O::Mul, &[_, factor]) => {
            ty.bits() > 8 && !uniform_constant(function, factor).is_some_and(u64::is_power_of_two)
        }
        (opcode, [_, _]) => binary_instruction(opcode, ty).is_some(),
        (opcode, _) => opcode.is_terminator() || unary_instruction(inst, ty).is_some(),
    }
}

impl Selector<'_, '_> {
    pub(super) fn select_vector(&mut self, value: Value, inst: Inst) {
        self.vector_size = if is_wide(inst.ty) { Size::Ymm } else { Size::Xmm };
        self.select_sized(value, inst);
        self.vector_size = Size::Xmm;
    }

    fn select_sized(&mut self, value: Value, inst: Inst) {
        let function = self.function;
        let result = match (inst.opcode, function.operands(value)) {
            (O::ExtractElement, &[vector, index]) => return self.select_extract(value, vector, index),
            (O::InsertElement, _) => self.insert_lanes(value),
            (O::Shuffle, &[first, ..]) if is_wide(inst.ty) || is_wide(function.ty(first)) => {
                return self.select_wide_shuffle(value, inst);
            }
            (O::Shuffle, _) => self.select_shuffle(value),
            (O::Trunc, &[wide]) => return self.select_truncation(value, wide),
            (O::SExt, &[comparison]) => self.compare_lanes(comparison),
            (O::Bitcast, &[signs]) => {
                let bytes = function.operand(signs, 1);
                self.vector_size = super::build::size_of(function.ty(bytes));
                let (bytes, to) = (self.read(bytes), self.write(value));
                return self.unary(PMOVMSKB, to, bytes, None);
            }
            (O::Shl | O::LShr | O::AShr, &[vector, amount]) => self.shift_lanes(inst, vector, amount),
            (O::Mul, &[left, right]) if inst.ty.bits() == 32 => self.multiply_dwords(left, right),
            (O::Mul, &[left, right]) if inst.ty.bits() == 64 => self.multiply_qwords(left, right),
            (O::And, &[left, right]) if let Some([inverted, kept]) = self.and_not(left, right) => {
                self.combine(PANDN, inverted, kept)
            }
            (O::Or, &[left, right]) if let Some((op, [left, right])) = self.as_extreme(left, right) => {
                self.combine(op, left, right)
            }
            (opcode, &[left, right]) if let Some(op) = binary_instruction(opcode, inst.ty) => {
                let commutes = opcode.is_commutative();
                let is_left_better = function.is_constant(left) || self.aligned_load(left).is_some();
                let [left, right] = if commutes && is_left_better { [right, left] } else { [left, right] };
                let (left, right, to) = (self.read(left), self.vector_source(right), self.write(value));
                return self.binary(op, self.vector_size, commutes, to, left, right);
            }
            (_, &[operand]) if let Some(op) = unary_instruction(inst, function.ty(operand)) => {
                let (from, to) = (self.vector_source(operand), self.write(value));
                return self.unary(op, to, from, None);
            }
            _ => return self.refuse_operation(inst),
        };
        self.define_copy(value, result);
    }

    /// A load that an instruction may do itself. Only a VEX form takes any alignment.
    fn aligned_load(&self, vector: Value) -> Option<Value> {
        self.foldable_load(vector)
            .filter(|&load| self.has(Feature::Avx) || self.function.inst(load).access().align() >= 16)
    }

    fn vector_source(&mut self, vector: Value) -> Arg {
        if self.aligned_load(vector).is_some() { self.source(vector) } else { self.read_any(vector) }
    }

    /// `[x, y]` if the operands of an `And` are `!x` and `y`.
    fn and_not(&self, left: Value, right: Value) -> Option<[Value; 2]> {
        let function = self.function;
        [(left, right), (right, left)].into_iter().find_map(|(not, other)| {
            let (O::Xor, &[inverted, ones]) = (function.opcode(not), function.operands(not)) else { return None };
            (uniform_constant(function, ones) == Some(function.ty(ones).mask())).then_some([inverted, other])
        })
    }

    /// `minps` or `maxps` and its operands, if the operands of an `Or` blend two floats by their own comparison.
    fn as_extreme(&self, taken: Value, left_over: Value) -> Option<(Op, [Value; 2])> {
        let function = self.function;
        let operands = |value, opcode| (function.opcode(value) == opcode).then(|| function.operands(value));
        let (&[mask, if_true], &[first, second]) = (operands(taken, O::And)?, operands(left_over, O::And)?) else {
            return None;
        };
        let [_, if_false] = self.and_not(first, second).filter(|&[inverted, _]| inverted == mask)?;
        let comparison = operands(mask, O::SExt)?[0];
        let &[a, b] = operands(comparison, O::FCmp)? else { return None };
        let is_bits_of = |bits, float| {
            operands(bits, O::Bitcast) == Some(&[float])
                || uniform_constant(function, bits).is_some_and(|bits| uniform_constant(function, float) == Some(bits))
        };
        let [a, b] = match function.inst(comparison).float_predicate() {
            FloatPredicate::Olt => [a, b],
            FloatPredicate::Ogt => [b, a],
            _ => return None,
        };
        let (byte, arms) = [(MIN, [a, b]), (MAX, [b, a])]
            .into_iter()
            .find(|&(_, [first, second])| is_bits_of(if_true, first) && is_bits_of(if_false, second))?;
        Some((on_floats(byte, function.ty(a)), arms))
    }

    fn compare_lanes(&mut self, comparison: Value) -> VReg {
        let (inst, [left, right]) = (self.function.inst(comparison), self.function.operand_array(comparison));
        let ty = self.function.ty(left);
        if inst.opcode == O::FCmp {
            let (code, is_swapped) = mask_predicate(inst.float_predicate()).expect("a legal predicate");
            let [left, right] = if is_swapped { [right, left] } else { [left, right] };
            return self.combine_with(on_floats(COMPARE, ty), left, right, Some(code));
        }
        let is_equality = inst.int_predicate() == IntPredicate::Eq;
        let forms = if is_equality { [PCMPEQB, PCMPEQW, PCMPEQD] } else { [PCMPGTB, PCMPGTW, PCMPGTD] };
        if let Some(op) = by_width(ty, &forms) {
            return self.combine(op, left, right);
        }
        if self.has(Feature::Sse41) {
            let mnemonic = if is_equality { "vpcmpeqq" } else { "vpcmpgtq" };
            let [left, right] = [left, right].map(|operand| self.vreg(operand));
            return self.combine_named(mnemonic, left, right, None);
        }
        let halves = self.combine(PCMPEQD, left, right);
        let swapped = self.permute(PSHUFD, halves, order([1, 0, 3, 2]));
        self.combine(PAND, halves, swapped)
    }

    fn shift_lanes(&mut self, inst: Inst, vector: Value, amount: Value) -> VReg {
        let Some((by_immediate, by_register)) = shift_instructions(inst.opcode, inst.ty) else {
            // The one arithmetic shift of 64-bit lanes that is legal spreads their signs.
            let signs = self.shifted(PSRAD_IMM, vector, 31);
            return self.permute(PSHUFD, signs, order([1, 1, 3, 3]));
        };
        if let Some(count) = uniform_constant(self.function, amount) {
            return self.shifted(by_immediate, vector, count as u8);
        }
        let count = uniform_scalar(self.function, amount).expect("a legal shift is uniform");
        let count = self.extended(count, Size::Dword, false);
        let count = self.in_low_lane(count, Size::Dword);
        self.combine(by_register, vector, count)
    }

    fn multiply_dwords(&mut self, left: Value, right: Value) -> VReg {
        let function = self.function;
        if is_sign_extended(function, left, 32) && is_sign_extended(function, right, 32) {
            // `pmaddwd` adds the product of the upper words, so one of those must be zero.
            if is_zero_extended(function, left, 32) || is_zero_extended(function, right, 32) {
                return self.combine(PMADDWD, left, right);
            }
            let right = self.masked(right, u128::MAX / 0x1_0001);
            return self.combine(PMADDWD, right, left);
        }
        if self.has(Feature::Sse41) {
            let [left, right] = [left, right].map(|factor| self.vreg(factor));
            return self.combine_named("vpmulld", left, right, None);
        }
        // `pmuludq` multiplies the even lanes only.
        let [odd_left, odd_right] = [left, right].map(|factor| match uniform_constant(self.function, factor) {
            Some(_) => self.vreg(factor),
            None => self.permute(PSHUFD, factor, order([1, 1, 3, 3])),
        });
        let (even, odd) = (self.combine(PMULUDQ, left, right), self.combine(PMULUDQ, odd_left, odd_right));
        let products = self.combine_with(SHUFPS, even, odd, Some(order([0, 2, 0, 2])));
        self.permute(PSHUFD, products, order([0, 2, 1, 3]))
    }

    fn multiply_qwords(&mut self, left: Value, right: Value) -> VReg {
        if self.has(Feature::Sse41) && [left, right].iter().all(|&factor| is_sign_extended(self.function, factor, 64)) {
            let [left, right] = [left, right].map(|factor| self.vreg(factor));
            return self.combine_named("vpmuldq", left, right, None);
        }
        let mut crossed = None;
        for (high, low) in [(left, right), (right, left)] {
            if !is_zero_extended(self.function, high, 64) {
                let high = self.shifted(PSRLQ_IMM, high, 32);
                let product = self.combine(PMULUDQ, high, low);
                crossed = Some(crossed.map_or(product, |other| self.combine(PADDQ, other, product)));
            }
        }
        let low = self.combine(PMULUDQ, left, right);
        crossed.map_or(low, |crossed| {
            let crossed = self.shifted(PSLLQ_IMM, crossed, 32);
            self.combine(PADDQ, low, crossed)
        })
    }
}

/// Single instructions.
impl Selector<'_, '_> {
    fn vector_type(&self) -> Type {
        if self.vector_size == Size::Ymm { crate::vex::YMM } else { VECTOR }
    }

    /// An instruction of the table, which the function's features must allow.
    fn by_mnemonic(&mut self, mnemonic: &str, ty: Type, inputs: &[(Input, Type)], imm: Option<u8>) -> VReg {
        let (inputs, types): (SmallVec<[_; 3]>, SmallVec<[_; 3]>) = inputs.iter().copied().unzip();
        let row = find(self.features, mnemonic, ty, &types, imm.is_some()).expect("the features were checked");
        self.beforehand(ty, |this, result| this.instruction(row, Some((result, ty)), &inputs, imm))
    }

    fn combine_named(&mut self, mnemonic: &str, left: VReg, right: VReg, imm: Option<u8>) -> VReg {
        let ty = self.vector_type();
        self.by_mnemonic(mnemonic, ty, &[left, right].map(|vector| (Input::Register(vector), ty)), imm)
    }

    fn unary(&mut self, op: Op, reg: Arg, rm: Arg, imm: Option<u8>) {
        let op = if self.vector_size == Size::Ymm { op.long() } else { op };
        self.encode_row(op.row(), &[reg, rm], imm);
    }

    fn combine(&mut self, op: Op, left: impl Virtual, right: impl Virtual) -> VReg {
        self.combine_with(op, left, right, None)
    }

    fn combine_with(&mut self, op: Op, left: impl Virtual, right: impl Virtual, imm: Option<u8>) -> VReg {
        let (left, right) = (left.vreg(self), right.vreg(self));
        self.beforehand(self.vector_type(), |this, result| {
            let (first, to) = (this.read_tied(left), this.write(result));
            // An operand that is also the first survives the copy wherever the result goes.
            let second = if left == right { first } else { this.read_any(right) };
            let second = if left == right { second } else { this.late(second) };
            let size = this.vector_size;
            this.step(Step::Binary { op, size, to, left: first, right: second, imm });
        })
    }

    /// An instruction that rearranges one operand into another register.
    fn permute(&mut self, op: Op, vector: impl Virtual, order: u8) -> VReg {
        self.beforehand(self.vector_type(), |this, result| {
            let (rm, reg) = (this.read_any(vector), this.write(result));
            this.unary(op, reg, rm, Some(order));
        })
    }

    fn shifted(&mut self, op: Op, vector: impl Virtual, count: u8) -> VReg {
        self.beforehand(self.vector_type(), |this, result| {
            let (from, to) = (this.read_tied(vector), this.write(result));
            if this.has(Feature::Avx) {
                return this.unary(op.vex(), to, from, Some(count));
            }
            this.copy(Size::Xmm, to, from);
            this.encode(op, [to, Arg::Imm(count.into())]);
        })
    }

    /// A whole vector register with these bits, in either half if it has two.
    pub(super) fn vector_constant(&mut self, bits: u128) -> VReg {
        let halves = [bits.to_le_bytes(); 2];
        let bytes = self.vector_size.bytes().into();
        self.vector_of_bytes(&halves.as_flattened()[..bytes])
    }

    fn masked(&mut self, vector: impl Virtual, mask: u128) -> VReg {
        let mask = self.vector_constant(mask);
        self.combine(PAND, vector, mask)
    }

    /// An integer in a vector that is otherwise zero.
    pub(super) fn in_low_lane(&mut self, integer: VReg, size: Size) -> VReg {
        self.beforehand(VECTOR, |this, result| {
            let (from, to) = (this.read_any(integer), this.write(result));
            this.copy(size, to, from);
        })
    }
}
