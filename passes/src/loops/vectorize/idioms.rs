//! Arithmetic that a program does in wide integers, and a vector unit in narrow ones.

use std::cmp::Ordering;

use heddle_plugin::{Opcode as O, Type};

use super::graph::Node;
use super::narrow::{Narrowed, Narrower, extension};
use super::ranges::Range;
use super::rules::extremum;

impl Narrower<'_, '_> {
    /// A better way to compute an operation of which the low `bits` are wanted.
    pub fn idiom(&mut self, node: Node, bits: u32) -> Option<Narrowed> {
        match self.graph.opcode(node) {
            O::SMin | O::SMax | O::UMin => self.saturation(node),
            O::Abs => {
                let (left, right) = self.graph.pair(self.graph[node].operands[0], O::Sub)?;
                self.narrow_distance(node, left, right)
            }
            O::Select => self.selected_difference(node),
            O::LShr | O::AShr => self.high_product(node, bits).or_else(|| self.average(node, bits)),
            _ => None,
        }
    }

    /// The narrowest lanes, narrower than their own, that two operands come from and that both fit in one reading.
    fn common_lanes(&mut self, left: Node, right: Node, least: u32) -> Option<(u32, bool)> {
        let least = least.max(self.width(left)).max(self.width(right));
        let bits = self.lanes_for(&[left, right], least)?.bits;
        Some((bits, self.range(left).hull(self.range(right)).low < 0))
    }

    /// A sum or a difference that is clamped to the range of its operands' lanes.
    fn saturation(&mut self, node: Node) -> Option<Narrowed> {
        let mut inner = node;
        while let (O::SMin | O::SMax | O::UMin, [operand, bound, _]) =
            (self.graph.opcode(inner), self.graph[inner].operands)
        {
            self.graph.number(bound)?;
            if self.graph.opcode(inner) == O::UMin && self.range(operand).hull(self.range(bound)).low < 0 {
                return None;
            }
            inner = operand;
        }
        let (mut opcode @ (O::Add | O::Sub), [left, mut right, _]) =
            (self.graph.opcode(inner), self.graph[inner].operands)
        else {
            return None;
        };
        if let (O::Add, Some(number @ ..0), 0..) = (opcode, self.graph.number(right), self.range(left).low) {
            (opcode, right) = (O::Sub, self.graph.int(self.graph.ty(right), number.wrapping_neg()));
        }
        let (bits, is_signed) = self.common_lanes(left, right, 8).filter(|&(bits, _)| bits <= 16)?;
        // Clamps that give one range are the same, as each keeps all that lies within it.
        let (exact, lane, clamped) = (self.range(inner), Range::of_lane(bits, is_signed), self.range(node));
        let saturated = Range { low: exact.low.max(lane.low), high: exact.high.min(lane.high) };
        if clamped != saturated || clamped.low == clamped.high || !exact.fits(self.graph.ty(node).bits() - 1, true) {
            return None;
        }
        let saturating = match (opcode, is_signed) {
            (O::Add, true) => O::SAddSat,
            (O::Add, false) => O::UAddSat,
            (_, true) => O::SSubSat,
            (_, false) => O::USubSat,
        };
        let [left, right] = self.lows(node, [left, right], bits);
        Some((self.graph.binary(saturating, left, right), extension(is_signed)))
    }

    /// The magnitude of a difference always fits its operands' lanes, as unsigned.
    fn narrow_distance(&mut self, node: Node, left: Node, right: Node) -> Option<Narrowed> {
        let (bits, is_signed) = self.common_lanes(left, right, 8)?;
        let operands = self.lows(node, [left, right], bits);
        Some((self.distance(operands, is_signed), O::ZExt))
    }

    fn distance(&mut self, [left, right]: [Node; 2], is_signed: bool) -> Node {
        let [greater, lesser] =
            [true, false].map(|is_greater| self.graph.binary(extremum(is_greater, is_signed), left, right));
        self.graph.binary(O::Sub, greater, lesser)
    }

    /// `a > b ? a - b : b - a` and `a > b ? a - b : 0`. The comparison may read them before their extension.
    fn selected_difference(&mut self, node: Node) -> Option<Narrowed> {
        let [condition, mut yes, mut no] = self.graph[node].operands;
        let (mut greater, mut lesser) = self.graph.pair(condition, O::ICmp)?;
        let mut predicate = Some(self.graph[condition].inst.int_predicate()).filter(|it| !it.is_equality())?;
        if self.graph.is_zero(yes) {
            (predicate, yes, no) = (predicate.inverse(), no, yes);
        }
        if predicate.holds_for(Ordering::Less) {
            (greater, lesser) = (lesser, greater);
        }
        let ((left, right), is_signed) = (self.graph.pair(yes, O::Sub)?, predicate.is_signed());
        let is_extended = |wide: Node, narrow: Node| {
            wide == narrow || self.graph.opcode(wide) == extension(is_signed) && self.graph[wide].operands[0] == narrow
        };
        let is_distance = self.graph.pair(no, O::Sub) == Some((right, left));
        let is_saturated = self.graph.is_zero(no);
        if !is_extended(left, greater) || !is_extended(right, lesser) || self.graph.ty(greater) == Type::I1 {
            return None;
        }
        // Narrower lanes keep the order, unless negative numbers are compared as unsigned.
        let lanes = self.common_lanes(left, right, 8).filter(|&(_, has_negative)| is_signed || !has_negative);
        let (bits, is_signed) = lanes.unwrap_or((self.graph.ty(node).bits(), is_signed));
        if !is_distance && (!is_saturated || is_signed || bits > 16) {
            return None;
        }
        let [left, right] = self.lows(node, [left, right], bits);
        Some((
            if is_distance {
                self.distance([left, right], is_signed)
            } else {
                self.graph.binary(O::USubSat, left, right)
            },
            O::ZExt,
        ))
    }

    /// Whether a right shift of a number that may be negative gives the wanted bits of its quotient.
    fn keeps_sign(&self, shift: Node, amount: i64, bits: u32) -> bool {
        self.graph.opcode(shift) == O::AShr || i64::from(bits) + amount <= self.graph.ty(shift).bits().into()
    }

    /// A product of which no more than the high half is left.
    fn high_product(&mut self, node: Node, wanted: u32) -> Option<Narrowed> {
        let [product, amount, _] = self.graph[node].operands;
        let ((left, right), amount) = (self.graph.pair(product, O::Mul)?, self.graph.number(amount)?);
        let (bits, is_signed) = self.common_lanes(left, right, 16)?;
        let is_exact = match is_signed {
            true => self.keeps_sign(node, amount, wanted),
            false => self.graph.opcode(node) == O::LShr || self.range(product).low >= 0,
        };
        let rest = Some(amount - i64::from(bits)).filter(|rest| is_exact && (0..bits.into()).contains(rest))?;
        let [left, right] = self.lows(node, [left, right], bits);
        let high = self.graph.binary(if is_signed { O::MulHiS } else { O::MulHiU }, left, right);
        Some((self.graph.binary_int(if is_signed { O::AShr } else { O::LShr }, high, rest), extension(is_signed)))
    }

    /// Half a sum, rounded down, is the common bits and half of the others.
    fn average(&mut self, node: Node, wanted: u32) -> Option<Narrowed> {
        let [sum, amount, _] = self.graph[node].operands;
        let (left, right) = self.graph.pair(sum, O::Add).filter(|_| self.graph.number(amount) == Some(1))?;
        let (bits, is_signed) = self.common_lanes(left, right, 8)?;
        if wanted > bits || self.range(sum).fits(bits, is_signed) || is_signed && !self.keeps_sign(node, 1, wanted) {
            return None;
        }
        let [left, right] = self.lows(node, [left, right], bits);
        let (common, others) = (self.graph.binary(O::And, left, right), self.graph.binary(O::Xor, left, right));
        let half = self.graph.binary_int(if is_signed { O::AShr } else { O::LShr }, others, 1);
        Some((self.graph.binary(O::Add, common, half), extension(is_signed)))
    }
}
