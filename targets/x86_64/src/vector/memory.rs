//! Masked loads and stores, and gathers. [`idioms`](super::idioms) leaves only those that fill their registers, and whose
//! lanes have 32 or 64 bits.

use heddle_legalize::Term;
use heddle_plugin::Type;
use heddle_plugin::expression::Expression;

use super::Vectors;
use super::machine::{Machine, by_precision, is_wide};
use crate::encode::op;

/// For each register of a vector in memory: its address, its mask, and the register.
fn pieces<'l>(pointer: Term<'l>, mask: Term<'l>, vector: Term<'l>) -> impl Iterator<Item = [Term<'l>; 3]> {
    let masks = mask.mask(vector.bits()).parts();
    let rows = masks.iter().zip(vector.parts()).zip(0u64..);
    rows.map(move |((&mask, &register), index)| [pointer.offset(index * register.ty.size()), mask, register])
}

impl Vectors {
    pub(super) fn masked_load<'l>(self, pointer: Term<'l>, mask: Term<'l>, kept: Term<'l>) -> Term<'l> {
        let legalizer = kept.legalizer;
        let op = by_precision(kept.ty, [op!("vmaskmovps x,~x,m128"), op!("vmaskmovpd x,~x,m128")]);
        let load = |[address, mask, like]: [Term<'l>; 3]| {
            legalizer.insert(Machine::exact(op, is_wide(like.ty), 0).access(like.ty), &[mask, address])
        };
        let loaded = legalizer.whole(kept.ty, pieces(pointer, mask, kept).map(load));
        // The other lanes are zero.
        if kept.is_undefined() || kept.constant() == Some(0) { loaded } else { mask.select(loaded, kept) }
    }

    pub(super) fn masked_store<'l>(self, pointer: Term<'l>, mask: Term<'l>, stored: Term<'l>) -> Term<'l> {
        let op = by_precision(stored.ty, [op!("vmaskmovps m128,~x,x"), op!("vmaskmovpd m128,~x,x")]);
        for operands in pieces(pointer, mask, stored) {
            stored.legalizer.insert(Machine::exact(op, is_wide(operands[2].ty), 0).access(Type::VOID), &operands);
        }
        stored.legalizer.nothing()
    }

    /// One instruction takes as many lanes as a register holds of the wider of the indices and the results.
    pub(super) fn gather<'l>(
        self,
        base: Term<'l>,
        indices: Term<'l>,
        shift: u8,
        mask: Term<'l>,
        kept: Term<'l>,
    ) -> Term<'l> {
        let (legalizer, ty) = (kept.legalizer, kept.ty);
        let op = match indices.bits() {
            32 => by_precision(ty, [op!("vpgatherdd x,[x],~x"), op!("vpgatherdq x,[x],~x")]),
            _ => by_precision(ty, [op!("vpgatherqd x,[x],~x"), op!("vpgatherqq x,[x],~x")]),
        };
        let bits = ty.bits().max(indices.bits());
        let (each, mask) = (ty.lanes().min(256 / bits), mask.mask(ty.bits()));
        let results = legalizer.collect((0..ty.lanes()).step_by(each as usize).map(|first| {
            let picks = legalizer.collect((first..first + each).map(Some));
            let [indices, mask, kept] = [indices, mask, kept].map(|all| legalizer.shuffle(all, all, picks).parts()[0]);
            legalizer
                .insert(Machine::exact(op, each * bits == 256, shift).access(kept.ty), &[base, indices, mask, kept])
        }));
        legalizer.concatenate(ty, results, each)
    }
}
