//! The calls of `llvm.masked.*` that AVX has instructions for. The legaliser does the others lane by lane.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Access, Opcode as O, Type};
use heddle_x86_isa::table::Op;

use super::is_held;
use super::tree::Tree;
use crate::features::Feature;
use crate::vector::Vectors;
use crate::vector::machine::{Kind, Machine};

impl Vectors {
    pub(super) fn masked_access(self, call: Term<'_>) -> Option<Term<'_>> {
        let cursor = call.cursor;
        let callee = cursor.function().direct_callee(call.value)?;
        let kind = match cursor.function().symbol_name(callee).strip_prefix("llvm.masked.")?.split_once('.')?.0 {
            "load" => Kind::MaskedLoad,
            "store" => Kind::MaskedStore,
            "gather" => Kind::Gather,
            _ => return None,
        };
        let arguments: Vec<Term<'_>> =
            cursor.function().operands(call.value)[1..].iter().map(|&it| cursor.term(it)).collect();
        // Before LLVM 22 an alignment stands before the mask.
        let (pointer, mask, data) = match (kind, &arguments[..]) {
            (Kind::MaskedStore, &[stored, pointer, .., mask]) if call.ty.is_void() => (pointer, mask, stored),
            (Kind::MaskedLoad | Kind::Gather, &[pointer, .., mask, kept]) if kept.ty == call.ty => {
                (pointer, mask, kept)
            }
            _ => return None,
        };
        let ty = data.ty;
        let pointers = if kind == Kind::Gather { ty.with_lane(Type::PTR) } else { Type::PTR };
        if !is_held(ty) && ty.lane() != Type::PTR || mask.ty != ty.with_lane(Type::I1) || pointer.ty != pointers {
            return None;
        }
        let (fills_registers, machine) =
            (ty.bits() >= 32 && ty.total_bits().is_multiple_of(128), Machine::idiom(kind, Op::NONE));
        match kind {
            Kind::MaskedLoad if mask.constant() == Some(1) => Some(pointer.load(ty, Access::aligned(1))),
            Kind::MaskedStore if mask.constant() == Some(1) => Some(pointer.store(data, Access::aligned(1))),
            Kind::Gather
                if self.has(Feature::Avx2) && fills_registers && ty.lanes().is_power_of_two() && ty.lanes() >= 4 =>
            {
                let (base, indices, imm) = as_indexed(pointer);
                Some(call.emit(Machine { imm, ..machine }.access(ty), &[base, indices, mask, data]))
            }
            Kind::MaskedLoad | Kind::MaskedStore if self.has(Feature::Avx) && fills_registers => {
                Some(call.emit(machine.access(call.ty), &[pointer, mask, data]))
            }
            _ => None,
        }
    }
}

/// Pointers as a scalar, indices, and the shift of those. Indices of 32 bits take half the gathers.
fn as_indexed(pointers: Term<'_>) -> (Term<'_>, Term<'_>, u8) {
    let indexed = pointers.of(O::PtrAdd).and_then(|[base, indices]| {
        let base = if base.ty.is_vector() { base.splat()? } else { base };
        let (indices, scale) = (Some(indices).filter(|it| it.ty.is_vector())?, pointers.inst().imm);
        let (indices, shift) =
            if matches!(scale, 1 | 2 | 4 | 8) { (indices, scale.ilog2()) } else { (indices * scale, 0) };
        Some((base, if indices.is_extended(32, true) { indices.narrowed(32) } else { indices }, shift as u8))
    });
    indexed.unwrap_or_else(|| (pointers.intern(|function| function.zero(Type::PTR)), pointers.to_int(), 0))
}
