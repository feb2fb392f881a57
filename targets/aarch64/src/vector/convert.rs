//! Conversions of vectors. Lanes change their width by a factor of two at a time.

use heddle_aarch64_isa::{Word, op};
use heddle_legalize::Term;
use heddle_plugin::expression::Expression;
use heddle_plugin::{Opcode as O, Type};

use super::machine::{Extension, Machine};
use super::register_of;

pub fn convert(opcode: O, vector: Term<'_>, to: Type) -> Option<Term<'_>> {
    let (from, bits) = (vector.bits(), to.bits());
    Some(match opcode {
        O::ZExt | O::SExt => {
            let word = |is_high| Extension { bits: from, is_signed: opcode == O::SExt, is_high }.word();
            widen(vector, Type::int(2 * from), word).cast(opcode, to)
        }
        O::FpExt => widen(vector, Type::F64, |is_high| op::VFCVTL.double(true).whole(is_high)),
        O::Trunc => {
            let (alone, both) = (op::VXTN.lanes(from / 2), Machine::plain(op::VUZP1.whole(true).lanes(from / 2)));
            narrow(vector, Type::int(from / 2), alone, |ty, pair| both.apply(ty, pair)).cast(opcode, to)
        }
        O::FpTrunc => {
            let alone = op::VFCVTN.double(true);
            narrow(vector, Type::F32, alone, |ty, pair| {
                Machine::accumulating(alone.whole(true))
                    .apply(ty, &[Machine::plain(alone).apply(ty, &pair[..1]), pair[1]])
            })
        }
        O::SiToFp if from < bits => vector.signed(Type::int(bits)).cast(opcode, to),
        O::UiToFp if from < bits => vector.unsigned(Type::int(bits)).cast(opcode, to),
        O::FpToSi | O::FpToUi | O::FpToSiSat | O::FpToUiSat if from < bits => {
            vector.cast(O::FpExt, Type::F64).cast(opcode, to)
        }
        O::FpToSi | O::FpToUi if from > bits => vector.cast(opcode, Type::int(from)).cast(O::Trunc, to),
        _ => return None,
    })
}

/// `word` gives the instruction for the low half of a register, or for the high one.
fn widen(vector: Term<'_>, lane: Type, word: impl Fn(bool) -> Word) -> Term<'_> {
    let (ty, register) = (vector.ty.with_lane(lane), register_of(lane));
    let half = |at: u32| Machine::plain(word(at % 2 == 1)).apply(register, &[vector.parts()[at as usize / 2]]);
    vector.legalizer.whole(ty, (0..ty.lanes().div_ceil(register.lanes())).map(half))
}

/// `both` makes one register of two.
fn narrow<'l>(vector: Term<'l>, lane: Type, alone: Word, both: impl Fn(Type, &[Term<'l>]) -> Term<'l>) -> Term<'l> {
    let register = register_of(lane);
    let join = |pair: &[Term<'l>]| {
        if pair.len() == 2 { both(register, pair) } else { Machine::plain(alone).apply(register, pair) }
    };
    vector.legalizer.whole(vector.ty.with_lane(lane), vector.parts().chunks(2).map(join))
}
