//! Operations on vector registers. [The legaliser's rules](crate::vector) have left only single instructions and moves
//! of lanes, so what remains is to place operands: which comes from memory, and which is overwritten.

mod lanes;
pub mod zmm;

use heddle_machine::code::VReg;
use heddle_plugin::{Inst, Opcode as O, Type, Value};
use heddle_x86_isa::table::{Operand, Row};
use smallvec::SmallVec;

use super::Selector;
use super::build::size_of;
use super::forms::places;
use super::table::{Input, position};
use crate::encode::{Op, Size, op};
use crate::features::Feature;
use crate::isa::{Address, Base, Step};
use crate::vector::machine::{Kind, Machine, is_wide, packed, row_for};
use crate::vector::operations::{Halves, bitwise, instruction_for, uniform_constant};

/// The type of an intermediate result of 128 bits.
const VECTOR: Type = Type::I64.vector(2);

/// Those that the legaliser names, and whose operands may change places.
const COMMUTATIVE: [Op; 10] = packed!(pcmpeqb pcmpeqw pcmpeqd pcmpeqq pmuludq pmuldq pmaddwd pavgb pavgw psadbw);

/// By `[is double][is the product negated][is the addend]`, the forms 231, 213 and 132.
const FUSED: [Op; 24] = {
    let (mut ops, mut at) = ([Op::NONE; 24], 0);
    while at < ops.len() {
        let (order, signs) = (["231", "213", "132"][at % 3], ["madd", "msub", "nmadd", "nmsub"][at / 3 % 4]);
        let operands = ["ps x,~x,x/m128", "pd x,~x,x/m128"][at / 12];
        ops[at] = Op::find(&["vf", signs, order, operands], 0).expect("the table has FMA");
        at += 1;
    }
    ops
};

impl Selector<'_, '_> {
    pub(super) fn select_vector(&mut self, value: Value, inst: Inst) {
        let (function, ty) = (self.function, inst.ty);
        let (features, operands) = (self.features, function.operands(value));
        match (inst.opcode, operands) {
            (O::ExtractElement, &[vector, index]) => self.select_extract(value, vector, index),
            (O::InsertElement, _) => self.select_insertions(value),
            (O::Shuffle, &[first, second, _]) if let Some(kind) = Halves::of(function, inst, operands) => {
                self.select_halves(value, kind, [first, second])
            }
            (O::Fma | O::FMulAdd, &[left, right, addend]) => self.select_fused(value, [left, right], addend),
            (O::FNeg, &[vector]) => {
                let signs = (u128::MAX / u128::from(ty.mask())) << (ty.bits() - 1);
                let signs = self.vector_of_bytes(&[signs.to_le_bytes(); 2].as_flattened()[..ty.size() as usize]);
                self.define_vector(value, packed!(xorps), &[Input::Value(vector), Input::Register(signs)], None);
            }
            (O::And, &[left, right]) if let Some(inputs) = self.and_not(left, right) => {
                let op = bitwise(features, is_wide(ty), packed!(pandn andnps));
                self.define_vector(value, op, &inputs.map(Input::Value), None);
            }
            _ => match (instruction_for(features, function, inst, operands), operands) {
                (Some((op, _)), &[left, right]) if inst.opcode.is_commutative() => {
                    self.commute(value, op, [left, right])
                }
                (Some((op, None)), &[left, right]) => {
                    self.define_vector(value, op, &[left, right].map(Input::Value), None)
                }
                (Some((op, imm)), _) => self.define_vector(value, op, &[Input::Value(operands[0])], imm),
                (None, _) => self.refuse_operation(inst),
            },
        }
    }

    pub(super) fn select_machine(&mut self, value: Value, inst: Inst) {
        let operands = self.function.operands(value);
        let found = Machine::of(inst).filter(|machine| machine.is_exact());
        let Some((machine, row)) =
            found.and_then(|it| Some((it, row_for(self.features, it.op, it.kind == Kind::Wide)?)))
        else {
            return self.refuse_operation(inst);
        };
        match (places(row), operands) {
            ([_, Operand::Gather(_), _], &[base, indices, mask, kept]) => {
                self.select_gather(value, row, base, indices, machine.imm, [mask, kept])
            }
            (_, &[left, right]) if COMMUTATIVE.contains(&machine.op) => self.commute(value, machine.op, [left, right]),
            (places, _) if !(operands.len()..=operands.len() + 1).contains(&places.len()) => {
                self.refuse_operation(inst)
            }
            (places, _) => {
                let inputs: SmallVec<[Input; 3]> = operands.iter().copied().map(Input::Value).collect();
                let result = (!inst.ty.is_void()).then(|| (self.vreg(value), inst.ty));
                self.instruction(row, result, &inputs, (places.len() != row.operands().len()).then_some(machine.imm));
            }
        }
    }

    fn row_of(&self, op: Op, ty: Type) -> &'static Row {
        row_for(self.features, op, is_wide(ty)).expect("the legaliser has checked the features")
    }

    fn define_vector(&mut self, value: Value, op: Op, inputs: &[Input], imm: Option<u8>) {
        let (result, ty) = (self.vreg(value), self.function.ty(value));
        self.instruction(self.row_of(op, ty), Some((result, ty)), inputs, imm);
    }

    /// An instruction on 128 bits that runs before the one being built.
    fn intermediate(&mut self, op: Op, inputs: &[Input], imm: Option<u8>) -> VReg {
        let row = self.row_of(op, VECTOR);
        self.beforehand(VECTOR, |this, result| this.instruction(row, Some((result, VECTOR)), inputs, imm))
    }

    /// Only the second operand may be in memory, and without AVX either may be overwritten.
    fn commute(&mut self, value: Value, op: Op, [left, right]: [Value; 2]) {
        let (ty, function) = (self.function.ty(value), self.function);
        let row = self.row_of(op, ty);
        // What is made outside the loop is the first to be spilled.
        let rank = |operand| match self.vector_load(row, operand, ty.size() as u8) {
            Some(_) => 2,
            None => u8::from(function.is_constant(operand) || !self.is_in_this_loop(self.origin(operand))),
        };
        let [left, right] = if rank(left) > rank(right) { [right, left] } else { [left, right] };
        if self.has(Feature::Avx) {
            return self.define_vector(value, op, &[left, right].map(Input::Value), None);
        }
        let (left, right) = (self.read(left), self.place(row, places(row)[1], Input::Value(right)));
        let to = self.write(value);
        self.binary(op, Size::Xmm, true, to, left, right);
    }

    /// `[x, y]` if the operands of an `And` are `!x` and `y`.
    fn and_not(&self, left: Value, right: Value) -> Option<[Value; 2]> {
        let function = self.function;
        [(left, right), (right, left)].into_iter().find_map(|(not, other)| {
            let (O::Xor, &[inverted, ones]) = (function.opcode(not), function.operands(not)) else { return None };
            (uniform_constant(function, ones) == Some(function.ty(ones).mask())).then_some([inverted, other])
        })
    }

    /// The instruction overwrites one of its three inputs, so that had best be one that is no longer needed.
    fn select_fused(&mut self, value: Value, factors: [Value; 2], addend: Value) {
        let function = self.function;
        let [(left, is_left_negated), (right, is_right_negated), (addend, is_subtracted)] =
            [factors[0], factors[1], addend].map(|input| match function.opcode(input) {
                O::FNeg => (function.operand(input, 0), true),
                _ => (input, false),
            });
        let is_loaded = |input| self.foldable_load(input).is_some();
        // Users are selected first, so a value that none has demanded yet ends here.
        let ends_here = |input| !function.is_constant(input) && self.is_in_this_loop(input) && !self.is_demanded(input);
        let rank = |input| if ends_here(input) { u8::from(is_loaded(input)) } else { 2 };
        let [first, second] = if rank(right) < rank(left) { [right, left] } else { [left, right] };
        let is_accumulator = function.opcode(addend) == O::Phi && function.use_count(addend) == 1;
        let (form, inputs) = match rank(addend) <= rank(first) || is_accumulator {
            true if is_loaded(first) => (0, [addend, second, first]),
            true => (0, [addend, first, second]),
            false if is_loaded(second) => (2, [first, addend, second]),
            false => (1, [first, second, addend]),
        };
        let signs = 2 * usize::from(is_left_negated != is_right_negated) + usize::from(is_subtracted);
        let op = FUSED[12 * usize::from(function.ty(value).bits() == 64) + 3 * signs + form];
        self.define_vector(value, op, &inputs.map(Input::Value), None);
    }

    fn select_halves(&mut self, value: Value, kind: Halves, [first, second]: [Value; 2]) {
        let (function, ty) = (self.function, self.function.ty(value));
        match kind {
            Halves::High => {
                let result = self.vreg(value);
                self.instruction(packed!(vextractf128).row(), Some((result, ty)), &[Input::Value(first)], Some(1));
            }
            // A VEX instruction clears what lies above its result.
            Halves::Join if uniform_constant(function, second) == Some(0) => {
                if let Some((row, inputs)) = self.narrow_binary(first) {
                    let result = self.vreg(value);
                    return self.instruction(row, Some((result, ty)), &inputs.map(Input::Value), None);
                }
                let (from, to) = (self.source(first), self.write(value));
                self.encode(op!("movups x,x/m128"), [to, from]);
            }
            Halves::Join if !matches!(function.opcode(second), O::Undef | O::Poison) => {
                self.define_vector(value, packed!(vinsertf128), &[first, second].map(Input::Value), Some(1));
            }
            Halves::Join | Halves::Low => {
                let (from, to) = (self.read_any(first), self.write(value));
                self.tie(from);
                self.copy(Size::Xmm, to, from);
            }
        }
    }

    /// The row and the inputs of a 128-bit `Machine` operation on two vectors, which nothing else uses.
    fn narrow_binary(&self, mut value: Value) -> Option<(&'static Row, [Value; 2])> {
        if self.is_sole(value, O::Bitcast) {
            value = self.function.operand(value, 0);
        }
        let machine = Machine::of(self.function.inst(value)).filter(|_| self.is_sole(value, O::Machine))?;
        let row = row_for(self.features, machine.op, false).filter(|_| machine.kind == Kind::Narrow)?;
        let is_plain = row.operands().len() == 3 && places(row).len() == 3;
        self.function.operands(value).try_into().ok().filter(|_| is_plain).map(|inputs| (row, inputs))
    }

    /// The instruction wears its mask away, and faults if two of its three vectors share a register.
    pub(super) fn select_gather(
        &mut self,
        value: Value,
        row: &Row,
        base: Value,
        indices: Value,
        shift: u8,
        [mask, kept]: [Value; 2],
    ) {
        let (function, ty) = (self.function, self.function.ty(value));
        let (base, displacement) = match self.immediate(base) {
            Some(displacement) => (Base::None, displacement),
            None => (Base::Reg(position(self.read(base))), 0),
        };
        let index = Some(position(self.read(indices)));
        let is_kept =
            !matches!(function.opcode(kept), O::Undef | O::Poison) && uniform_constant(function, kept) != Some(0);
        let (kept, mask, worn) = (is_kept.then(|| self.read_any(kept)), self.read_any(mask), self.fresh(ty));
        let (to, worn) = (self.write_early(value), self.write_early(worn));
        match kept {
            Some(kept) => self.copy(size_of(ty), to, kept),
            None => self.step(Step::Clear(to)),
        }
        self.copy(size_of(ty), worn, mask);
        let memory = self.memory_from(Address { base, index, shift, displacement });
        self.encode_row(row, &[to, memory, worn], None);
    }

    /// A 128-bit register with these bits.
    pub(super) fn vector_constant(&mut self, bits: u128) -> VReg {
        self.vector_of_bytes(&bits.to_le_bytes())
    }
}
