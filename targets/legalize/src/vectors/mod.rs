//! Vector operations: a register at a time where the target has them, then by formula, and failing that lane by lane.
//!
//! Formulas and lanes work on the whole vector rather than on its registers, so that the lanes which only pad the last
//! register cost nothing and are never divided by.

mod casts;
mod halves;
mod intrinsics;
mod lanes;
mod masks;

use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, Inst, IntPredicate as P, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;
use crate::{floats, integers};

impl<'l> Legalizer<'l> {
    pub fn lower_vector(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        let in_registers = match (inst.opcode, operands) {
            (O::ExtractElement, &[vector, index]) => Some(self.extract_lane(vector, index)),
            (O::InsertElement, &[vector, lane, index]) => Some(self.insert_lane(vector, lane, index)),
            (O::Shuffle, &[first, second, picks]) => {
                Some(self.shuffle(first, second, self.collect(picks.lanes().map(|pick| Some(pick.constant()? as u32)))))
            }
            (O::Reduce, [start @ .., vector]) => Some(self.reduce(inst, start.first().copied(), *vector)),
            (O::Select, &[condition, if_true, if_false]) => self.blend(condition, if_true, if_false),
            (O::PtrAdd, &[base, index]) if self.types().chunk_type(inst.ty).is_some() => {
                let [base, index] = [base, index].map(|term| term.spread(inst.ty.lanes()));
                Some((base.to_int() + index * inst.imm).reinterpret(inst.ty))
            }
            (opcode, &[vector]) if opcode.is_cast() => self.convert_vector(opcode, vector, inst.ty),
            _ if operands[0].action() == TypeAction::Mask => self.combine_masks(inst.opcode, operands),
            _ if self.types().chunk_type(operands[0].ty).is_none() => None,
            (O::ICmp, &[left, right]) => self.compare_integers(inst.int_predicate(), left.to_int(), right.to_int()),
            (O::FCmp, &[left, right]) => self.compare_floats(inst.float_predicate(), left, right),
            _ => self.by_chunks(inst, operands).or_else(|| self.by_formula(inst, operands)),
        };
        in_registers.unwrap_or_else(|| self.by_lanes(inst, operands))
    }

    /// Does an operation on each register, if its operands and result fill theirs alike and the target takes it.
    fn by_chunks(&'l self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        if let Some(result) = self.by_tiles(inst, operands) {
            return Some(result);
        }
        let each = Inst { ty: self.types().chunk_type(inst.ty)?, ..inst };
        if operands.iter().any(|operand| operand.ty.total_bits() != inst.ty.total_bits()) {
            return None;
        }
        let parts = self.collect(operands.iter().map(|operand| operand.parts()));
        let rows = self.collect((0..parts[0].len()).map(|row| self.collect(parts.iter().map(|chunks| chunks[row]))));
        let is_selected = rows.iter().all(|row| self.selects(each, row));
        is_selected.then(|| self.whole(inst.ty, rows.iter().map(|row| self.emit(each, row))))
    }

    /// States an operation in other vector operations, where that beats taking the lanes apart.
    fn by_formula(&'l self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let selects = |opcode, a: Term<'l>| {
            let chunk = a.parts()[0];
            self.selects(Inst::new(opcode, chunk.ty), &[chunk, chunk])
        };
        match (inst.opcode, operands) {
            (O::Shl | O::LShr | O::AShr, &[value, amount]) => self.shift_by_formula(inst.opcode, value, amount),
            (O::Mul, &[a, b]) if b.constant().is_some_and(u64::is_power_of_two) => Some(a << b.constant()?.ilog2()),
            (O::Mul, &[a, b]) if a.bits() == 8 => Some((a.unsigned(Type::I16) * b.unsigned(Type::I16)).unsigned(a.ty)),
            (O::UDiv | O::URem | O::SDiv | O::SRem, &[a, b]) => integers::divide_by_constant(inst.opcode, a, b),
            (O::UMin, &[a, b]) if selects(O::USubSat, a) => Some(a - a.binary(O::USubSat, b)),
            (O::UMax, &[a, b]) if selects(O::USubSat, a) => Some(b + a.binary(O::USubSat, b)),
            (O::Abs, &[a]) if selects(O::UMin, a) => Some(a.binary(O::UMin, -a)),
            (O::FunnelShl | O::FunnelShr, &[.., amount]) if amount.constant().is_none() => None,
            (O::MulHiS | O::MulHiU, &[a, _]) if a.bits() == 64 => None,
            (O::UShlSat | O::SShlSat, _) => None,
            _ => integers::expand(inst, operands).or_else(|| floats::expand(inst, operands)),
        }
    }

    fn shift_by_formula(&'l self, opcode: O, value: Term<'l>, amount: Term<'l>) -> Option<Term<'l>> {
        let bits = value.bits();
        let Some(by) = amount.constant().map(|by| by.min((bits - 1).into()) as u32) else {
            let is_constant = opcode == O::Shl && bits < 64 && amount.opcode() == Some(O::Composite);
            let factors = is_constant.then(|| amount.lanes().map(|by| by.like(1 << (by.constant().unwrap_or(0) % 64))));
            return factors.map(|factors| value * self.vector(value.ty, factors));
        };
        match opcode {
            _ if amount.constant() != Some(by.into()) => Some(self.poison(value.ty)),
            O::AShr if bits == 8 && by == 7 => Some(value.is_negative().signed(value.ty)),
            O::AShr => {
                let sign = value.bit(bits - 1 - by);
                Some((value >> by ^ sign) - sign)
            }
            O::Shl if by == 1 => Some(value + value),
            // Bytes move in pairs, and then lose what came from their neighbours.
            _ if bits == 8 => {
                let shift = |chunk: &Term<'l>| {
                    chunk.bitcast(Type::I16.vector(chunk.ty.lanes() / 2)).binary(opcode, by).bitcast(chunk.ty)
                };
                let kept = value.like(if opcode == O::Shl { 0xff << by } else { 0xff >> by });
                if let Some(tiles) = value.tiles() {
                    return Some(self.tiled(value.ty, tiles.iter().map(shift)) & kept);
                }
                Some(self.whole(value.ty, value.parts().iter().map(shift)) & kept)
            }
            _ => None,
        }
    }

    fn by_lanes(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        let count = operands.iter().map(|operand| operand.ty.lanes()).max().unwrap_or(1);
        let fields = inst.ty.fields();
        let ty = match fields {
            [] => inst.ty.lane(),
            _ => Type::structure(self.collect(fields.iter().map(|field| field.lane())), false),
        };
        let results = self.collect((0..count).map(|index| {
            let lanes = operands.iter().map(|&term| if term.ty.is_vector() { term.lane(index) } else { term });
            self.emit(Inst { ty, ..inst }, self.collect(lanes))
        }));
        if fields.is_empty() {
            return self.vector(inst.ty, results.iter().copied());
        }
        let field = |(index, &ty)| self.vector(ty, results.iter().map(|result| result.parts()[index]));
        self.whole(inst.ty, fields.iter().enumerate().map(field))
    }

    fn reduce(&'l self, inst: Inst, start: Option<Term<'l>>, mut vector: Term<'l>) -> Term<'l> {
        let opcode = inst.reduction();
        if vector.action() == TypeAction::Mask {
            let bits = vector.bitcast(Type::int(vector.ty.lanes()));
            return match opcode {
                O::Add | O::Xor => bits.unary(O::Ctpop).unsigned(Type::I1),
                O::Or | O::UMax | O::SMin => bits.icmp(P::Ne, 0),
                _ => bits.icmp(P::Eq, -1),
            };
        }
        let flags = inst.flags & Flags::FAST_MATH;
        let combine = |a: Term<'l>, b: Term<'l>| self.emit(Inst::new(opcode, a.ty).with_flags(flags), &[a, b]);
        let in_order = matches!(opcode, O::FAdd | O::FMul) && !flags.contains(Flags::REASSOCIATE);
        while !in_order && self.types().chunk_type(vector.ty).is_some() && vector.ty.lanes().is_multiple_of(2) {
            let count = vector.ty.lanes() / 2;
            let half = |first| self.shuffle(vector, vector, self.collect((first..first + count).map(Some)));
            vector = combine(half(0), half(count));
        }
        start.into_iter().chain(vector.lanes()).reduce(combine).expect("a vector has lanes")
    }
}
