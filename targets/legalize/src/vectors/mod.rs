//! Vector operations: a register at a time where the target has them, then by formula, and failing that lane by lane.
//!
//! Formulas and lanes work on the whole vector rather than on its registers, so that the lanes which only pad the last
//! register cost nothing and are never divided by.

mod casts;
mod intrinsics;
mod lanes;
mod masks;
mod registers;

use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, Inst, IntPredicate as P, Opcode as O, Type};

pub use self::lanes::Pick;
pub use self::masks::width_of_phi;
use crate::emit::Legalizer;
use crate::fold::fold;
use crate::term::Term;
use crate::types::TypeAction;
use crate::{floats, integers};

impl<'l> Legalizer<'l> {
    pub fn lower_vector(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        if let Some(result) = self.by_chunks(inst, operands).or_else(|| self.target.lower_vector(inst, operands)) {
            return result;
        }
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
            _ => self.by_formula(inst, operands),
        };
        in_registers.unwrap_or_else(|| self.by_lanes(inst, operands))
    }

    /// Does an operation on each register, if its operands and result fill theirs alike and the target takes it.
    fn by_chunks(&'l self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let is_alike = |operand: &Term<'l>| {
            self.types().chunk_type(operand.ty).is_some()
                && (operand.ty.lanes(), operand.bits()) == (inst.ty.lanes(), inst.ty.bits())
        };
        let is_lanewise = !matches!(inst.opcode, O::Shuffle | O::PtrAdd | O::PtrToInt | O::IntToPtr | O::AddrSpaceCast);
        if !is_lanewise || !inst.ty.is_vector() || !operands.iter().all(is_alike) {
            return None;
        }
        let each = |ty, row: &[Term<'l>]| {
            let inst = Inst { ty, ..inst };
            fold(inst, row).or_else(|| self.selects(inst, row).then(|| self.insert(inst, row)))
        };
        let is_wide = self.types().is_wide(self.types().chunk_type(inst.ty)?);
        let whole = self.map_chunks(inst.ty, operands, true, each);
        whole.or_else(|| is_wide.then(|| self.map_chunks(inst.ty, operands, false, each))?)
    }

    /// States an operation in other vector operations, where that beats taking the lanes apart.
    fn by_formula(&'l self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let selects = |opcode, a: Term<'l>| {
            let chunk = self.poison(self.types().chunk_of(a.ty.lane()));
            self.selects(Inst::new(opcode, chunk.ty), &[chunk, chunk])
        };
        match (inst.opcode, operands) {
            (O::Shl | O::LShr | O::AShr, &[value, amount]) => self.shift_by_formula(inst.opcode, value, amount),
            (O::Mul, &[a, b]) if let Some(product) = b.constant().and_then(|by| multiply_by_shifts(a, by)) => {
                Some(product)
            }
            (O::Mul, &[a, b]) if a.bits() == 8 => self.in_words(&[a, b], |pair| {
                let [a, b] = [pair[0], pair[1]];
                ((a * b) & 0xff) | ((a >> 8) * (b & 0xff00))
            }),
            (O::UDiv | O::URem | O::SDiv | O::SRem, &[a, b]) => integers::divide_by_constant(inst.opcode, a, b),
            (O::UMin, &[a, b]) if selects(O::USubSat, a) => Some(a - a.binary(O::USubSat, b)),
            (O::UMax, &[a, b]) if selects(O::USubSat, a) => Some(b + a.binary(O::USubSat, b)),
            (O::USubSat, &[a, b]) if selects(O::UMax, a) => Some(a.binary(O::UMax, b) - b),
            (O::Abs, &[a]) if selects(O::SMax, a) => Some(a.binary(O::SMax, -a)),
            (O::Abs, &[a]) if selects(O::UMin, a) => Some(a.binary(O::UMin, -a)),
            (O::ByteSwap, &[a]) => Some(a.permute_bytes(|at| a.bits() / 8 - 1 - at)),
            (O::MulHiS | O::MulHiU, &[a, _]) if a.bits() == 64 => None,
            (O::UShlSat | O::SShlSat, _) => None,
            _ => integers::expand(inst, operands).or_else(|| floats::expand(inst, operands)),
        }
    }

    /// Applies a formula to registers of bytes as if they held 16-bit words.
    fn in_words(&'l self, operands: &[Term<'l>], formula: impl Fn(&[Term<'l>]) -> Term<'l>) -> Option<Term<'l>> {
        self.map_chunks(operands[0].ty, operands, true, |ty, row| {
            Some(formula(self.collect(row.iter().map(|bytes| bytes.bitcast(Type::I16.vector(ty.lanes() / 2))))))
        })
    }

    fn shift_by_formula(&'l self, opcode: O, value: Term<'l>, amount: Term<'l>) -> Option<Term<'l>> {
        let bits = value.bits();
        match (opcode, amount.constant()) {
            (_, Some(by)) if by >= bits.into() => Some(self.poison(value.ty)),
            (O::AShr, Some(7)) if bits == 8 => Some(value.is_negative().signed(value.ty)),
            (O::AShr, by) if by.is_some() || bits == 64 => {
                let sign = value.signed_min() >> amount;
                Some((value >> amount ^ sign) - sign)
            }
            (O::Shl, Some(1)) => Some(value + value),
            // Bytes move in pairs, and then lose what came from their neighbours.
            (_, Some(by)) if bits == 8 => {
                Some(self.in_words(&[value], |words| words[0].binary(opcode, by))? & value.like(-1).binary(opcode, by))
            }
            (O::Shl, None) if bits < 64 && amount.opcode() == Some(O::Composite) => {
                let factors = amount.lanes().map(|by| by.like(1u64 << (by.constant().unwrap_or(0) % 64)));
                Some(value * self.vector(value.ty, factors))
            }
            // By each bit of the amount in turn.
            (_, None) if bits <= 16 && value.ty.lanes() >= 8 => Some((0..bits.ilog2()).fold(value, |value, bit| {
                let is_set = (amount & (1 << bit)).icmp(P::Ne, 0);
                is_set.select(value.binary(opcode, 1 << bit), value)
            })),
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
            if count == 1 {
                // A vector of one lane is held as a scalar, so the last step keeps two.
                let total = combine(vector, self.shuffle(vector, vector, &[Some(1), Some(1)])).lane(0);
                return start.map_or(total, |start| combine(start, total));
            }
            let half = |first| self.shuffle(vector, vector, self.collect((first..first + count).map(Some)));
            vector = combine(half(0), half(count));
        }
        start.into_iter().chain(vector.lanes()).reduce(combine).expect("a vector has lanes")
    }
}

/// A product with a constant that takes at most two shifts and a sum.
fn multiply_by_shifts(number: Term<'_>, factor: u64) -> Option<Term<'_>> {
    match factor.count_ones() {
        1 => Some(number << factor.ilog2()),
        2 => Some((number << factor.ilog2()) + (number << factor.trailing_zeros())),
        ones if ones == number.bits() => Some(-number),
        ones => (ones == factor.trailing_ones()).then(|| (number << ones) - number),
    }
}

impl Term<'_> {
    /// Moves the bytes within each lane. `source` says where each comes from.
    pub fn permute_bytes(self, source: impl Fn(u32) -> u32) -> Self {
        let (legalizer, size) = (self.legalizer, self.bits() / 8);
        let bytes = self.bitcast(Type::I8.vector(size * self.ty.lanes()));
        let picks = (0..bytes.ty.lanes()).map(|at| Some(at - at % size + source(at % size)));
        legalizer.shuffle(bytes, bytes, legalizer.collect(picks)).bitcast(self.ty)
    }
}
