//! Reductions: the registers of a vector are combined, and then one instruction goes across the lanes.

use heddle_aarch64_isa::{Word, op};
use heddle_legalize::Term;
use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, Inst, IntPredicate, Opcode as O, Type};

use super::machine::Machine;

pub fn reduce<'l>(inst: Inst, start: Option<Term<'l>>, vector: Term<'l>) -> Option<Term<'l>> {
    let (legalizer, opcode, bits) = (vector.legalizer, inst.reduction(), vector.bits());
    let is_whole = vector.ty.total_bits().is_multiple_of(128);
    if !is_whole && vector.ty.total_bits() != 64 || vector.ty.lane().is_ptr() {
        return None;
    }
    // Two lanes have no instruction across them, but one for each pair.
    let (is_pair, four_floats) = (bits == 64 || bits == 32 && !is_whole, |row| (is_whole && bits == 32).then_some(row));
    let integers = |across: Word, pairwise: Word| if is_pair { pairwise } else { across }.whole(is_whole).lanes(bits);
    let word = match opcode {
        O::Add => integers(op::VADDV, op::VADDP),
        O::FAdd if inst.flags.contains(Flags::REASSOCIATE) => op::VFADDP.whole(is_whole).double(bits == 64),
        _ if bits == 64 => return None,
        O::SMin => integers(op::VSMINV, op::VSMINP),
        O::SMax => integers(op::VSMAXV, op::VSMAXP),
        O::UMin => integers(op::VUMINV, op::VUMINP),
        O::UMax => integers(op::VUMAXV, op::VUMAXP),
        O::MinNum => four_floats(op::VFMINNMV)?,
        O::MaxNum => four_floats(op::VFMAXNMV)?,
        O::Minimum => four_floats(op::VFMINV)?,
        O::Maximum => four_floats(op::VFMAXV)?,
        _ => return None,
    };
    let combine = |a: Term<'l>, b: Term<'l>| {
        legalizer.emit(Inst::new(opcode, a.ty).with_flags(inst.flags & Flags::FAST_MATH), &[a, b])
    };
    let across = |register: Term<'l>| {
        Machine::plain(word).apply(register.ty, &[register; 2][..if is_pair || opcode == O::FAdd { 2 } else { 1 }])
    };
    let mut total = across(vector.parts().iter().copied().reduce(combine)?);
    if opcode == O::FAdd && !is_pair {
        total = across(total);
    }
    Some(start.map_or(total.lane(0), |start| combine(start, total.lane(0))))
}

fn reduced(opcode: O, vector: Term<'_>) -> Term<'_> {
    vector.legalizer.emit(Inst::new(O::Reduce, vector.ty.lane()).with_imm(opcode.to_raw().into()), &[vector])
}

/// Whether any lane of a mask is set, or every one.
pub fn reduce_mask(opcode: O, mask: Term<'_>) -> Option<Term<'_>> {
    let wants_any = match opcode {
        O::Or | O::UMax | O::SMin => true,
        O::And | O::Mul | O::UMin | O::SMax => false,
        _ => return None,
    };
    let (lanes, is_inverted) = mask.mask_or_complement(mask.mask_width(mask).min(32));
    let extreme = reduced(if wants_any != is_inverted { O::UMax } else { O::UMin }, lanes);
    Some(extreme.icmp(if is_inverted { IntPredicate::Eq } else { IntPredicate::Ne }, 0))
}

/// A mask as an integer: the sum of its lanes, each of which keeps only its own bit.
pub fn bits_of_mask(mask: Term<'_>) -> Option<Term<'_>> {
    let count = Some(mask.ty.lanes()).filter(|&count| count <= 64)?;
    let lanes = mask.mask(mask.mask_width(mask).max(count.next_power_of_two()));
    let own_bits = (0..count).map(|at| mask.legalizer.int(lanes.ty.lane(), 1 << at));
    Some(
        reduced(O::Add, lanes & mask.legalizer.vector(lanes.ty, own_bits.collect::<Vec<_>>()))
            .unsigned(Type::int(count)),
    )
}
