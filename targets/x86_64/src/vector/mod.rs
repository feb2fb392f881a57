//! Vector operations in terms of x86 instructions, for every register size and every feature from SSE2 to AVX2.
//!
//! These are the target's rules for the legaliser. [`idioms`] first looks at whole trees, while they have the types of
//! the input. Then each operation that is not [one instruction](operations) becomes a formula of those that are, and
//! of [rows of the table](machine). The selector is left to place operands.
//!
//! A 256-bit instruction does to each half of a register what its SSE form does to a whole one, so a formula is written
//! once. With AVX but not AVX2, those on integers go by halves.

mod compare;
mod convert;
mod idioms;
mod integers;
pub mod machine;
mod memory;
pub mod operations;
mod shuffle;

use heddle_legalize::{Term, TypeAction};
use heddle_plugin::expression::Expression;
use heddle_plugin::{Inst, Opcode as O, Type};
use heddle_x86_isa::table::Op;

use self::machine::{Kind, Machine, is_wide, row_for};
use crate::features::{Feature, Features};

/// The rules for a function with these features.
#[derive(Clone, Copy)]
pub struct Vectors(pub Features);

impl Vectors {
    pub fn lower<'l>(self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let &first = operands.first()?;
        let is_held = |ty| first.types().chunk_type(ty).is_some();
        let is_mask = first.action() == TypeAction::Mask;
        match (inst.opcode, operands) {
            (O::Machine | O::MachineAccess, _) => self.lower_idiom(Machine::of(inst)?, inst.ty, operands),
            (O::Bitcast, _) if is_mask && inst.ty.is_int() => Some(self.bits_of_mask(first)),
            (O::Reduce, &[mask]) if is_mask => self.reduce_mask(inst.reduction(), mask),
            (O::Select, &[mask, if_true, if_false]) if is_mask && is_held(inst.ty) => {
                self.blend(mask, if_true, if_false)
            }
            _ if !is_held(first.ty) => None,
            (O::ICmp, &[left, right]) => self.compare_integers(inst.int_predicate(), left.to_int(), right.to_int()),
            (O::FCmp, &[left, right]) => self.compare_floats(inst.float_predicate(), left, right),
            (O::Reduce, &[vector]) => self.reduce(inst.reduction(), vector),
            _ if !is_held(inst.ty) => None,
            (O::MinNum | O::MaxNum | O::Minimum | O::Maximum, &[left, right]) => self.extreme(inst, left, right),
            (opcode, _) if opcode.is_cast() => self.convert(inst, first),
            _ if inst.ty.lane().is_int() => self.integer_operation(inst, operands),
            _ => None,
        }
    }

    fn lower_idiom<'l>(self, Machine { kind, op, imm }: Machine, ty: Type, operands: &[Term<'l>]) -> Option<Term<'l>> {
        match (kind, operands) {
            (Kind::Lanewise, _) => Some(self.lanewise(op, ty, operands)),
            (Kind::Shift, &[vector, count]) => {
                let count = vector.legalizer.int(Type::I32.vector(4), 0).with_lane(0, count.unsigned(Type::I32));
                self.on_integers(&[vector], |row| Some(self.op(op, [row[0], count])))
            }
            (Kind::PackSigned | Kind::PackUnsigned, &[vector]) => Some(self.pack(vector, ty, kind == Kind::PackSigned)),
            (Kind::AsMask, &[lanes]) => Some(lanes.into_mask()),
            (Kind::MaskedLoad, &[pointer, mask, kept]) => Some(self.masked_load(pointer, mask, kept)),
            (Kind::MaskedStore, &[pointer, mask, stored]) => Some(self.masked_store(pointer, mask, stored)),
            (Kind::Gather, &[base, indices, mask, kept]) => Some(self.gather(base, indices, imm, mask, kept)),
            _ => None,
        }
    }

    fn has(self, feature: Feature) -> bool {
        self.0.has(feature)
    }

    /// Whether the function has an instruction for 128 bits.
    fn has_op(self, op: Op) -> bool {
        row_for(self.0, op, false).is_some()
    }

    /// One instruction on registers, whose result has the type of the first.
    fn op<'l, const N: usize>(self, op: Op, inputs: [Term<'l>; N]) -> Term<'l> {
        self.op_with(op, 0, inputs)
    }

    fn op_with<'l, const N: usize>(self, op: Op, imm: u8, inputs: [Term<'l>; N]) -> Term<'l> {
        let first = inputs[0];
        first.legalizer.insert(Machine::exact(op, is_wide(first.ty), imm).inst(first.ty), &inputs)
    }

    /// An instruction for each register of vectors of one size.
    fn lanewise<'l>(self, op: Op, ty: Type, operands: &[Term<'l>]) -> Term<'l> {
        self.lanewise_with(op, 0, ty, operands)
    }

    fn lanewise_with<'l>(self, op: Op, imm: u8, ty: Type, operands: &[Term<'l>]) -> Term<'l> {
        let legalizer = operands[0].legalizer;
        let each = |ty, row: &[Term<'l>]| Some(legalizer.insert(Machine::exact(op, is_wide(ty), imm).inst(ty), row));
        let may_be_wide = row_for(self.0, op, true).is_some();
        legalizer.map_chunks(ty, operands, may_be_wide, each).expect("it is held in registers")
    }

    /// A formula for each register of integer vectors of one type.
    fn on_integers<'l>(
        self,
        operands: &[Term<'l>],
        formula: impl Fn(&[Term<'l>]) -> Option<Term<'l>>,
    ) -> Option<Term<'l>> {
        operands[0].legalizer.map_chunks(operands[0].ty, operands, self.has(Feature::Avx2), |_, row| formula(row))
    }
}

/// A register, as lanes of another type.
fn as_lanes(register: Term<'_>, lane: Type) -> Term<'_> {
    register.bitcast(lane.vector(register.ty.total_bits() / lane.bits()))
}

/// One register of lanes of others of its type. For each lane, `source` gives the register and the lane.
fn picked<'l>(like: Term<'l>, source: impl Fn(u32) -> (Term<'l>, u32)) -> Term<'l> {
    like.legalizer.pick(like.ty, (0..like.ty.lanes()).map(|at| Some(source(at))))
}
