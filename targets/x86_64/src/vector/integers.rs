//! The integer operations that x86 lacks at some width, where it has a shorter way than the legaliser's formulas.

use heddle_legalize::Term;
use heddle_plugin::expression::Expression;
use heddle_plugin::{Attributes, Inst, Opcode as O, Type};

use super::machine::packed;
use super::operations::shift_by_register;
use super::{Vectors, as_lanes, picked};
use crate::features::Feature;

impl Vectors {
    pub(super) fn integer_operation<'l>(self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let (opcode, bits) = (inst.opcode, inst.ty.bits());
        let each = |formula: &dyn Fn(&[Term<'l>]) -> Term<'l>| self.on_integers(operands, |row| Some(formula(row)));
        match (opcode, operands) {
            (O::Mul, &[_, by])
                if by.constant().is_some_and(|by| by.count_ones() <= 2 || by.trailing_ones() == by.count_ones()) =>
            {
                None
            }
            (O::Mul, _) if bits == 32 => each(&|pair| self.multiply_dwords(pair[0], pair[1])),
            (O::Mul, _) if bits == 64 => each(&|pair| self.multiply_qwords(pair[0], pair[1])),
            (O::MulHiS, _) if bits == 32 && !self.has(Feature::Sse41) => None,
            (O::MulHiS | O::MulHiU, _) if bits == 32 => each(&|pair| self.high_products(opcode, pair[0], pair[1])),
            (O::UDiv | O::SDiv | O::URem | O::SRem, &[left, right]) => self.divide(opcode, left, right),
            (O::AShr, &[_, by]) if bits == 64 && by.constant().is_some_and(|by| by < 64) => {
                let by = by.constant()? as u32;
                each(&|pair| shift_qwords_right(pair[0], by))
            }
            (O::Shl | O::LShr | O::AShr, &[_, by]) if by.constant().is_none() => {
                self.on_integers(operands, |pair| self.shift_each(opcode, pair[0], pair[1]))
            }
            (O::FunnelShl | O::FunnelShr, &[high, low, by]) => self.rotate_bytes(opcode, high, low, by.constant()?),
            (O::Ctpop, _) => each(&|row| self.population(row[0])),
            (O::Ctlz, _) if bits == 32 => each(&|row| leading_zeros(row[0])),
            (O::BitReverse, &[vector]) if self.has(Feature::Ssse3) => {
                let swapped = if bits > 8 { vector.unary(O::ByteSwap) } else { vector };
                self.on_integers(&[swapped], |row| {
                    let [low, high] = nibbles(row[0]);
                    Some(self.look_up(low, u8::reverse_bits) | self.look_up(high, |it| it.reverse_bits() >> 4))
                })
            }
            _ => None,
        }
    }

    /// The 64-bit products of the even lanes, and those of the odd ones.
    fn widening_products<'l>(self, is_signed: bool, left: Term<'l>, right: Term<'l>) -> [Term<'l>; 2] {
        let op = packed!(pmuludq pmuldq)[usize::from(is_signed)];
        let odd = [left, right].map(|factor| picked(factor, |at| (factor, at | 1)));
        [self.op(op, [left, right]), self.op(op, odd)]
    }

    fn multiply_dwords<'l>(self, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        let products = self.widening_products(false, left, right);
        let lows = picked(left, |at| (products[at as usize / 2], at % 2 * 2));
        picked(left, |at| (lows, at % 2 * 2 + at / 2))
    }

    fn high_products<'l>(self, opcode: O, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        let [even, odd] = self.widening_products(opcode == O::MulHiS, left, right);
        if self.has(Feature::Sse41) {
            let even = picked(left, |at| (even, at | 1));
            return picked(left, |at| (if at % 2 == 0 { even } else { odd }, at));
        }
        let highs = picked(left, |at| (if at < 2 { even } else { odd }, at % 2 * 2 + 1));
        picked(left, |at| (highs, at % 2 * 2 + at / 2))
    }

    fn multiply_qwords<'l>(self, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        let product = |a: Term<'l>, b| if a.constant() == Some(0) { a } else { self.op(packed!(pmuludq), [a, b]) };
        product(left, right) + ((product(left >> 32, right) + product(right >> 32, left)) << 32)
    }

    /// A float with more than the bits of both holds the quotient closely enough, and its division never traps.
    fn divide<'l>(self, opcode: O, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let (bits, is_signed) = (left.bits(), matches!(opcode, O::SDiv | O::SRem));
        let has_reciprocal = right.constant().is_some_and(|by| by > 1 && by.ilog2() < bits - u32::from(is_signed));
        // It raises the inexact exception, and padding would raise others.
        let is_watched = left.legalizer.function().signature().attributes().contains(Attributes::STRICT_FP);
        if bits > 32 || has_reciprocal || is_watched || !left.ty.lanes().is_multiple_of(4) {
            return None;
        }
        let (float, conversion) =
            (if bits == 32 { Type::F64 } else { Type::F32 }, if is_signed { O::SiToFp } else { O::UiToFp });
        let exact = left.cast(conversion, float).binary(O::FDiv, right.cast(conversion, float));
        let quotient = if bits == 32 && !is_signed {
            exact.cast(O::FpToUi, left.ty)
        } else {
            self.to_integers(exact).unsigned(left.ty)
        };
        Some(if matches!(opcode, O::UDiv | O::SDiv) { quotient } else { left - quotient * right })
    }

    /// Shifts each lane of a register by its own count.
    fn shift_each<'l>(self, opcode: O, value: Term<'l>, counts: Term<'l>) -> Option<Term<'l>> {
        let is_constant = counts.opcode() == Some(O::Composite);
        match (opcode, value.bits()) {
            (O::Shl, ..64) if is_constant => None,
            (_, 8) | (O::AShr, 64) => None,
            (_, 16) if self.has(Feature::Avx2) => {
                let (pairs, counts) = (as_lanes(value, Type::I32), as_lanes(counts, Type::I32));
                let (low, high) = (counts & 0xffff, counts >> 16);
                let [even, odd] = match opcode {
                    O::Shl => [pairs << low, (pairs & 0xffff_0000_u32) << high],
                    O::LShr => [(pairs & 0xffff) >> low, pairs >> high],
                    _ => [(pairs << 16).ashr(low) >> 16, pairs.ashr(high)],
                };
                Some(picked(value, |at| (as_lanes(if at % 2 == 0 { even } else { odd }, Type::I16), at)))
            }
            (_, 16) => None,
            // The count goes in the exponent of a float.
            (O::Shl, 32) => Some(value * self.op(packed!(cvttps2dq), [(counts << 23) + 1f32.to_bits()])),
            _ => {
                let (legalizer, zero) = (value.legalizer, value.like(0));
                let shifted = legalizer.collect((0..value.ty.lanes()).map(|lane| {
                    let count = [(counts, lane), (zero, 1)].into_iter().take(64 / value.bits() as usize).map(Some);
                    self.op(shift_by_register(opcode, value.ty), [value, legalizer.pick(value.ty, count)])
                }));
                Some(picked(value, |at| (shifted[at as usize], at)))
            }
        }
    }

    /// A rotation by whole bytes is a shuffle.
    fn rotate_bytes<'l>(self, opcode: O, high: Term<'l>, low: Term<'l>, by: u64) -> Option<Term<'l>> {
        let (size, unit) = (high.bits() / 8, if self.has(Feature::Ssse3) { 8 } else { 16 });
        let is_rotation = high.parts().iter().zip(low.parts()).all(|(high, &low)| high.is(low));
        let bytes = (by / 8 % u64::from(size)) as u32;
        let rightward = if opcode == O::FunnelShr { bytes } else { size - bytes };
        (is_rotation && by.is_multiple_of(unit)).then(|| high.permute_bytes(|at| (at + rightward) % size))
    }

    /// Replaces each byte, which is below 16, by a function of it.
    fn look_up(self, bytes: Term<'_>, function: impl Fn(u8) -> u8) -> Term<'_> {
        let table: Vec<u8> = (0..bytes.ty.lanes() as u8).map(|at| function(at % 16)).collect();
        self.op(packed!(pshufb), [bytes.legalizer.of_bytes(bytes.ty, &table), bytes])
    }

    fn population(self, register: Term<'_>) -> Term<'_> {
        let words = as_lanes(register, Type::I16);
        let bytes = if self.has(Feature::Ssse3) {
            let [low, high] = nibbles(register).map(|nibbles| self.look_up(nibbles, |it| it.count_ones() as u8));
            as_lanes(low + high, Type::I16)
        } else {
            let pairs = words - (words >> 1 & 0x5555);
            let nibbles = (pairs & 0x3333) + (pairs >> 2 & 0x3333);
            (nibbles + (nibbles >> 4)) & 0x0f0f
        };
        let sums = || match self.has(Feature::Ssse3) {
            true => self.op(packed!(pmaddubsw), [bytes, words.like(0x0101)]),
            false => (bytes * 0x0101) >> 8,
        };
        match register.bits() {
            8 => bytes,
            16 => sums(),
            32 => self.op(packed!(pmaddwd), [sums(), words.like(1)]),
            _ => self.op(packed!(psadbw), [bytes, words.like(0)]),
        }
    }

    /// `psadbw` sums eight bytes at once.
    pub(super) fn reduce(self, opcode: O, vector: Term<'_>) -> Option<Term<'_>> {
        if opcode != O::Add || vector.bits() != 8 || !vector.ty.lanes().is_multiple_of(16) {
            return None;
        }
        let bytes = vector.chunks(false).iter().copied().reduce(|a, b| a + b)?;
        let sums = self.op(packed!(psadbw), [as_lanes(bytes, Type::I64), bytes.like(0)]);
        Some((sums + picked(sums, |_| (sums, 1))).lane(0).unsigned(Type::I8))
    }
}

/// The low and the high four bits of each byte.
fn nibbles(register: Term<'_>) -> [Term<'_>; 2] {
    let words = as_lanes(register, Type::I16);
    [words, words >> 4].map(|words| as_lanes(words, Type::I8) & 15)
}

/// An arithmetic shift of 64-bit lanes, from those of their halves.
fn shift_qwords_right(register: Term<'_>, by: u32) -> Term<'_> {
    let halves = as_lanes(register, Type::I32);
    let (low, low_at) = if by < 32 { (as_lanes(register >> by, Type::I32), 0) } else { (halves.ashr(by - 32), 1) };
    let high = halves.ashr(by.min(31));
    picked(halves, |at| if at % 2 == 0 { (low, at + low_at) } else { (high, at) })
}

/// From the exponent of each 32-bit lane as a float. A top bit makes that negative, and so larger than any other.
fn leading_zeros(register: Term<'_>) -> Term<'_> {
    const EXPONENT_OF_TOP_BIT: u32 = 127 + 31;
    // With a gap below the highest bit, rounding cannot carry into it.
    let exponents = (register & !(register >> 8)).cast(O::SiToFp, Type::F32).to_int() >> 23;
    let [top, exponents, most] =
        [register.like(EXPONENT_OF_TOP_BIT), exponents, register.like(32)].map(|it| as_lanes(it, Type::I16));
    top.binary(O::USubSat, exponents).binary(O::SMin, most)
}
