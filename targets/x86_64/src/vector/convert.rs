//! Conversions that change the width of lanes, and those from floats to unsigned integers.

use heddle_legalize::Term;
use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, Inst, Opcode as O, Type};
use heddle_x86_isa::table::Op;

use super::machine::{Machine, is_wide, packed, row_for};
use super::{Vectors, as_lanes};
use crate::features::Feature;

fn extension(opcode: O, from: u32, to: u32) -> Op {
    let ops = match (from, to) {
        (8, 16) => packed!(pmovzxbw pmovsxbw),
        (8, 32) => packed!(pmovzxbd pmovsxbd),
        (8, _) => packed!(pmovzxbq pmovsxbq),
        (16, 32) => packed!(pmovzxwd pmovsxwd),
        (16, _) => packed!(pmovzxwq pmovsxwq),
        _ => packed!(pmovzxdq pmovsxdq),
    };
    ops[usize::from(opcode == O::SExt)]
}

impl Vectors {
    pub(super) fn convert(self, inst: Inst, vector: Term<'_>) -> Option<Term<'_>> {
        let (from, to) = (vector.ty, inst.ty);
        Some(match (inst.opcode, from.lane(), to.lane()) {
            // Interleaving with zeros takes either half of a register as it stands.
            (O::ZExt, ..)
                if !self.has(Feature::Avx2)
                    && to.bits() == 2 * from.bits()
                    && !vector.parts()[0].is_loaded()
                    && from.total_bits() > 64 =>
            {
                return None;
            }
            (O::ZExt | O::SExt, ..) if self.has(Feature::Sse41) => {
                self.widen(extension(inst.opcode, from.bits(), to.bits()), vector, to)
            }
            (O::Trunc, ..) => self.truncate(vector, to, inst.flags)?,
            (O::FpExt, ..) => self.widen(packed!(cvtps2pd), vector, to),
            (O::SiToFp, Type::I32, Type::F64) => self.widen(packed!(cvtdq2pd), vector, to),
            (O::FpTrunc, ..) => self.narrow(packed!(cvtpd2ps), vector, to),
            (O::FpToSi, _, Type::I32) => self.to_integers(vector),
            (O::FpToUi, _, Type::I32) => {
                // What is too large for the signed conversion gives the top bit alone, which is the part that it lacks.
                let small = self.to_integers(vector);
                small | self.to_integers(vector.binary(O::FSub, 2f64.powi(31))) & small.sign()
            }
            // Any result that does not fit is poison, so packing may saturate.
            (O::FpToSi | O::FpToUi, _, Type::I8 | Type::I16) => {
                let flags = if inst.opcode == O::FpToSi { Flags::NSW } else { Flags::NUW };
                vector.emit(Inst::new(O::Trunc, to).with_flags(flags), &[self.to_integers(vector)])
            }
            _ => return None,
        })
    }

    /// Floats as `i32`, rounded toward zero. One that does not fit gives the least.
    pub(super) fn to_integers(self, floats: Term<'_>) -> Term<'_> {
        let to = floats.ty.with_lane(Type::I32);
        match floats.bits() {
            32 => self.lanewise(packed!(cvttps2dq), to, &[floats]),
            _ => self.narrow(packed!(cvttpd2dq), floats, to),
        }
    }

    /// By an instruction that fills a register from the low lanes of another.
    fn widen(self, op: Op, vector: Term<'_>, to: Type) -> Term<'_> {
        let (legalizer, types) = (vector.legalizer, vector.types());
        let wide = types.chunk_type(to).filter(|_| row_for(self.0, op, true).is_some());
        let chunk = wide.unwrap_or(types.chunk_of(to.lane()));
        let inst = Machine::exact(op, is_wide(chunk), 0).inst(chunk);
        let firsts = (0..to.lanes()).step_by(chunk.lanes() as usize);
        legalizer.of_chunks(to, firsts.map(|first| legalizer.insert(inst, &[vector.low_lanes(first, chunk.lanes())])))
    }

    /// By an instruction that fills the low lanes of a narrow register from all of another.
    fn narrow(self, op: Op, vector: Term<'_>, to: Type) -> Term<'_> {
        let (legalizer, sources) = (vector.legalizer, vector.parts());
        let inst = Machine::exact(op, is_wide(sources[0].ty), 0).inst(vector.types().chunk_of(to.lane()));
        let results = legalizer.collect(sources.iter().map(|&source| legalizer.insert(inst, &[source])));
        legalizer.concatenate(to, results, sources[0].ty.lanes())
    }

    /// Packing saturates, so lanes that may not fit are first brought into range. `None` leaves it to a shuffle.
    fn truncate(self, vector: Term<'_>, to: Type, flags: Flags) -> Option<Term<'_>> {
        let has_unsigned_pack = to.bits() == 8 || self.has(Feature::Sse41);
        let is_one_register = vector.chunks(self.has(Feature::Avx2)).len() == 1;
        Some(match vector.bits() {
            _ if to.bits() == 32 => return None,
            64 => vector.emit(Inst::new(O::Trunc, to).with_flags(flags), &[vector.unsigned(Type::I32)]),
            _ if flags.contains(Flags::NSW) => self.pack(vector, to, true),
            _ if flags.contains(Flags::NUW) && has_unsigned_pack => self.pack(vector, to, false),
            _ if is_one_register && self.has(Feature::Ssse3) => return None,
            _ if has_unsigned_pack => self.pack(vector & to.mask(), to, false),
            _ => self.pack((vector << 16).ashr(16), to, true),
        })
    }

    /// Narrows signed lanes of 16 or 32 bits with saturation. A 256-bit pack mixes the halves of its operands, so the
    /// lanes are followed through every step, and put in order once.
    pub(super) fn pack<'l>(self, vector: Term<'l>, to: Type, is_signed: bool) -> Term<'l> {
        let legalizer = vector.legalizer;
        let mut registers = vector.chunks(self.has(Feature::Avx2));
        let each = registers[0].ty.lanes();
        let mut places: Vec<(usize, u32)> = (0..to.lanes()).map(|at| ((at / each) as usize, at % each)).collect();
        while registers[0].bits() > to.bits() {
            let (bits, per_half) = (registers[0].bits(), 128 / registers[0].bits());
            if let &[only] = registers
                && is_wide(only.ty)
            {
                registers = only.chunks(false);
                places.iter_mut().for_each(|place| *place = ((place.1 / per_half) as usize, place.1 % per_half));
            }
            let ops = if bits == 32 { packed!(packssdw packusdw) } else { packed!(packsswb packuswb) };
            let op = ops[usize::from(!is_signed && bits == 2 * to.bits())];
            let pack = |pair: &[Term<'l>]| as_lanes(self.op(op, [pair[0], pair[pair.len() - 1]]), Type::int(bits / 2));
            registers = legalizer.collect(registers.chunks(2).map(pack));
            for (register, at) in &mut places {
                *at = (2 * (*at / per_half) + (*register % 2) as u32) * per_half + *at % per_half;
                *register /= 2;
            }
        }
        legalizer.pick_all(to, legalizer.collect(places.iter().map(|&(register, at)| Some((registers[register], at)))))
    }
}
