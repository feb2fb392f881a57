//! Conversions of vectors. Lanes double in width by interleaving, and halve by keeping every other one.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Inst, IntPredicate, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;

/// What a lane that doubles in width gets as its upper half.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Sign,
    /// The lane again.
    Copy,
}

impl<'l> Legalizer<'l> {
    pub fn convert_vector(&'l self, opcode: O, vector: Term<'l>, to: Type) -> Option<Term<'l>> {
        let (from, is_mask) = (vector.ty, |ty| self.types().action(ty) == TypeAction::Mask);
        if [from, to].iter().any(|&ty| self.types().chunk_type(ty).is_none() && !is_mask(ty)) {
            return None;
        }
        let retype = |vector: Term<'l>, ty| self.whole(ty, vector.parts().iter().copied());
        Some(match opcode {
            O::SExt if is_mask(from) => vector.mask(to.bits()),
            O::ZExt if is_mask(from) => vector.mask(to.bits()) & 1,
            O::Trunc if is_mask(to) => (vector & 1).icmp(IntPredicate::Eq, 1),
            _ if !from.lane().is_ptr()
                && let Some(result) = self.convert_tiles(opcode, vector, to) =>
            {
                result
            }
            // The last step may be one instruction, from a register to a wide one.
            O::ZExt | O::SExt if self.types().tile_type(to).is_some() && 2 * from.bits() < to.bits() => {
                vector.cast(opcode, Type::int(to.bits() / 2)).cast(opcode, to)
            }
            O::Trunc | O::ZExt => self.resize_lanes(vector, to.bits(), Fill::Zero),
            O::SExt => {
                // One shift serves every step up to 32 bits. Beyond that, few targets have the shift.
                let width = to.bits().min(32);
                let extended = self.resize_lanes(vector, width, Fill::Copy).ashr(width - from.bits());
                self.resize_lanes(extended, to.bits(), Fill::Sign)
            }
            O::PtrToInt => retype(vector, from.with_lane(Type::I64)).unsigned(to),
            O::IntToPtr => retype(vector.unsigned(Type::I64), to),
            O::SiToFp if from.bits() < 32 => vector.signed(Type::I32).cast(O::SiToFp, to),
            O::UiToFp if from.bits() < 32 => vector.unsigned(Type::I32).cast(O::SiToFp, to),
            O::UiToFp if from.lane() == Type::I32 && to.lane() == Type::F32 => {
                // Each half converts exactly, so only the sum is rounded.
                let [high, low] = [vector >> 16, vector & 0xffff].map(|half| half.cast(O::SiToFp, to));
                high.binary(O::FMul, high.like(65536.0)).binary(O::FAdd, low)
            }
            O::FpToSi | O::FpToUi if to.bits() < 32 => vector.cast(O::FpToSi, Type::I32).unsigned(to),
            _ => return self.by_chunks(Inst::new(opcode, to), &[vector]),
        })
    }

    /// Changes the width of the lanes of an integer vector that is held in registers.
    pub fn resize_lanes(&'l self, mut vector: Term<'l>, width: u32, fill: Fill) -> Term<'l> {
        while vector.bits() != width {
            vector = if vector.bits() < width { self.double_lanes(vector, fill) } else { self.halve_lanes(vector) };
        }
        vector
    }

    fn double_lanes(&'l self, vector: Term<'l>, fill: Fill) -> Term<'l> {
        let (to, sources) = (vector.ty.with_lane(Type::int(2 * vector.bits())), vector.parts());
        let uppers = self.collect(sources.iter().map(|&source| match fill {
            Fill::Zero => source.like(0),
            Fill::Sign => source.sign(),
            Fill::Copy => source,
        }));
        let chunks = self.types().part_types(to).enumerate().map(|(index, chunk)| {
            let (lower, upper, first) = (sources[index / 2], uppers[index / 2], (index % 2) as u32 * chunk.lanes());
            let interleaved = (first..first + chunk.lanes()).flat_map(|at| [Some((lower, at)), Some((upper, at))]);
            self.pick(lower.ty, interleaved).bitcast(chunk)
        });
        self.whole(to, chunks)
    }

    fn halve_lanes(&'l self, vector: Term<'l>) -> Term<'l> {
        let lane = Type::int(vector.bits() / 2);
        if let Some(halved) = self.convert_tiles(O::Trunc, vector, vector.ty.with_lane(lane)) {
            return halved;
        }
        let chunk = self.types().chunk_of(lane);
        let chunks = vector.parts().chunks(2).map(|pair| {
            let sources = pair.iter().map(|source| source.bitcast(chunk));
            self.pick(chunk, sources.flat_map(|source| (0..chunk.lanes()).step_by(2).map(move |at| Some((source, at)))))
        });
        self.whole(vector.ty.with_lane(lane), chunks)
    }
}
