//! The interval in which an integer lies at some place, unless it is poison.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Interval, KnownBits, has_known_bits, promises};
use heddle_plugin::{Flags, Inst, IntPredicate, Opcode, Type, Value};

use super::facts::{Fact, Place};
use super::order::Prover;

/// A phi with more operands than this may be anything.
pub const MAX_OPERANDS: usize = 6;

/// The least and the greatest of some numbers.
pub type Bounds = [i128; 2];

/// The bounds of an interval's numbers, read with or without a sign.
pub fn bounds(interval: Interval, is_signed: bool) -> Bounds {
    let ends = [interval.first, interval.last].map(|end| end.exact(is_signed));
    if ends[0] <= ends[1] { ends } else { limits(interval.first.ty, is_signed) }
}

pub fn limits(ty: Type, is_signed: bool) -> Bounds {
    let high = i128::from(ty.mask() >> u32::from(is_signed));
    [if is_signed { -high - 1 } else { 0 }, high]
}

/// The interval of all the numbers within bounds, each cut to the type's width.
fn wrapped(ty: Type, [low, high]: Bounds) -> Interval {
    match high.checked_sub(low) {
        Some(span) if (0..=ty.mask().into()).contains(&span) => {
            Interval { first: Int::new(ty, low as u64), last: Int::new(ty, high as u64) }
        }
        _ => Interval::full(ty),
    }
}

/// The bounds of an exact sum, difference or product.
pub fn exact_bounds(opcode: Opcode, [a, b]: Bounds, [c, d]: Bounds) -> Bounds {
    match opcode {
        Opcode::Add => [a + c, b + d],
        Opcode::Sub => [a - d, b - c],
        _ => {
            let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y));
            [corners.into_iter().fold(i128::MAX, i128::min), corners.into_iter().fold(i128::MIN, i128::max)]
        }
    }
}

/// An empty intersection means that the place is never reached, and there anything holds.
fn narrowed(interval: Interval, by: Interval) -> Interval {
    interval.intersection(by).unwrap_or(interval)
}

/// What an operation gives for operands within two intervals.
fn of_binary(inst: Inst, left: Interval, right: Interval) -> Interval {
    use Opcode as O;
    let (ty, [[a, b], [c, d]]) = (inst.ty, [left, right].map(|it| bounds(it, false)));
    let [[signed_a, signed_b], [signed_c, signed_d]] = [left, right].map(|it| bounds(it, true));
    let is_shift = d < ty.bits().into();
    let found = match inst.opcode {
        O::Add | O::Sub | O::Mul => return of_arithmetic(inst, left, right),
        O::Shl if is_shift && d < i128::from(ty.bits()) - 1 => {
            return of_arithmetic(Inst { opcode: O::Mul, ..inst }, left, wrapped(ty, [1 << c, 1 << d]));
        }
        O::LShr => [if is_shift { a >> d } else { 0 }, b >> c.min(63)],
        O::AShr if is_shift && c == d => [signed_a >> c, signed_b >> c],
        O::UDiv => [a / d.max(1), b / c.max(1)],
        O::URem => [0, b.min(d - 1)],
        O::SRem if signed_c > 0 => [if signed_a < 0 { 1 - signed_d } else { 0 }, signed_d - 1],
        O::And => [0, b.min(d)],
        O::UMin => [a.min(c), b.min(d)],
        O::UMax => [a.max(c), b.max(d)],
        O::SMin => [signed_a.min(signed_c), signed_b.min(signed_d)],
        O::SMax => [signed_a.max(signed_c), signed_b.max(signed_d)],
        O::USubSat => [(a - d).max(0), (b - c).max(0)],
        O::UAddSat => [a + c, b + d].map(|sum| sum.min(ty.mask().into())),
        O::Or | O::Xor => {
            let known = KnownBits::of(inst, |index| KnownBits::within([left, right][index]));
            [known.sure.exact(false), known.possible.exact(false)]
        }
        _ => limits(ty, false),
    };
    wrapped(ty, found)
}

fn of_arithmetic(inst: Inst, left: Interval, right: Interval) -> Interval {
    let [unsigned, signed] = [(false, Flags::NUW), (true, Flags::NSW)].map(|(is_signed, flag)| {
        let [low, high] = exact_bounds(inst.opcode, bounds(left, is_signed), bounds(right, is_signed));
        let [least, most] = limits(inst.ty, is_signed);
        wrapped(inst.ty, if inst.flags.contains(flag) { [low.max(least), high.min(most)] } else { [low, high] })
    });
    narrowed(unsigned, signed)
}

/// The numbers that stand in a relation to some number of an interval.
fn related(predicate: IntPredicate, other: Interval) -> Option<Interval> {
    use IntPredicate as P;
    let [low, high] = bounds(other, predicate.is_signed()).map(|end| other.first.with(end as u64));
    match predicate.to_unsigned() {
        P::Eq => Some(other),
        P::Ne if low != high => None,
        P::Ult | P::Ule => Interval::satisfying(predicate, high),
        _ => Interval::satisfying(predicate, low),
    }
}

impl Prover<'_, '_> {
    /// Looks `depth` instructions or facts away.
    pub fn interval(&mut self, value: Value, place: Place, depth: u32) -> Interval {
        let function = self.function;
        if let Some(number) = Int::of(function, value) {
            return Interval { first: number, last: number };
        }
        if !self.burn() {
            return Interval::full(function.ty(value));
        }
        let mut interval = self.by_definition(value, place, depth);
        // Older facts come first, as `x != 0` narrows only an interval that ends there.
        for Fact { left, predicate, right } in self.facts.about(function, value, place).into_iter().rev() {
            let offset = match (function.opcode(left), function.operands(left)) {
                _ if left == value => Some(interval.first.with(0)),
                (Opcode::Add, &[base, offset]) if base == value => Int::of(function, offset),
                _ => None,
            };
            let Some(offset) = offset else { continue };
            let other = match depth {
                0 if !function.is_constant(right) => Interval::full(function.ty(value)),
                _ => self.interval(right, place, depth.saturating_sub(2)),
            };
            if let Some(passing) = related(predicate, other) {
                interval = narrowed(interval, passing.shifted(-offset));
            }
        }
        interval
    }

    fn by_definition(&mut self, value: Value, place: Place, depth: u32) -> Interval {
        let function = self.function;
        let (inst, operands) = (function.inst(value), function.operands(value));
        let mut operand = |index: usize| match depth {
            0 => Int::of(function, operands[index])
                .map_or(Interval::full(function.ty(operands[index])), |first| Interval { first, last: first }),
            _ => self.interval(operands[index], place, depth - 1),
        };
        match inst.opcode {
            opcode if opcode.is_int_binary() => of_binary(inst, operand(0), operand(1)),
            Opcode::ZExt => wrapped(inst.ty, bounds(operand(0), false)),
            Opcode::SExt => wrapped(inst.ty, bounds(operand(0), true)),
            Opcode::Trunc if has_known_bits(function.ty(operands[0])) => wrapped(inst.ty, bounds(operand(0), false)),
            Opcode::Select => operand(1).hull(operand(2)),
            Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop => {
                let is_never_zero =
                    inst.flags.contains(Flags::EDGE_POISON) || !operand(0).contains(Int::new(inst.ty, 0));
                wrapped(
                    inst.ty,
                    [0, i128::from(inst.ty.bits()) - i128::from(is_never_zero && inst.opcode != Opcode::Ctpop)],
                )
            }
            Opcode::UCmp | Opcode::SCmp => wrapped(inst.ty, [-1, 1]),
            Opcode::Phi if depth > 0 && operands.len() <= MAX_OPERANDS => self.of_phi(value, depth - 1),
            _ => promises::range_of(function, value).unwrap_or(Interval::full(inst.ty)),
        }
    }

    fn of_phi(&mut self, phi: Value, depth: u32) -> Interval {
        let (function, full) = (self.function, Interval::full(self.function.ty(phi)));
        let Some(block) = function.block_of(phi).filter(|_| !self.open_phis.contains(&phi)) else { return full };
        self.open_phis.push(phi);
        let mut hull: Option<Interval> = None;
        for (edge, &incoming) in function.operands(phi).iter().enumerate() {
            if function.opcode(incoming) != Opcode::Poison && !hull.is_some_and(Interval::is_full) {
                let interval = self.interval(incoming, Place::before(function, block, edge), depth);
                hull = Some(hull.map_or(interval, |hull| hull.hull(interval)));
            }
        }
        self.open_phis.pop();
        hull.unwrap_or(full)
    }
}

#[cfg(test)]
mod tests {
    use heddle_plugin::toolkit::fold::int::evaluate;

    use super::*;

    /// Every interval of three-bit numbers is tried against every other.
    #[test]
    fn intervals_hold_every_result() {
        use Opcode as O;
        let ty = Type::int(3);
        let numbers = move || (0..8).map(move |bits| Int::new(ty, bits));
        let all: Vec<_> = numbers().flat_map(|first| numbers().map(move |last| Interval { first, last })).collect();
        let plain = [
            O::Shl,
            O::LShr,
            O::AShr,
            O::UDiv,
            O::URem,
            O::SRem,
            O::And,
            O::Or,
            O::Xor,
            O::UMin,
            O::UMax,
            O::SMin,
            O::SMax,
            O::USubSat,
            O::UAddSat,
        ];
        for (&left, &right) in all.iter().flat_map(|left| all.iter().map(move |right| (left, right))) {
            let members = |interval: Interval| numbers().filter(move |&number| interval.contains(number));
            let pairs: Vec<_> = members(left).flat_map(|x| members(right).map(move |y| [x, y])).collect();
            for inst in plain.into_iter().chain([O::Add, O::Sub, O::Mul]).map(|opcode| Inst::new(opcode, ty)) {
                let found = of_binary(inst, left, right);
                let is_shift = matches!(inst.opcode, O::Shl | O::LShr | O::AShr);
                let defined = pairs.iter().filter(|pair| !is_shift || pair[1].is_shift_amount());
                assert!(
                    defined.filter_map(|pair| evaluate(inst, pair)).all(|it| found.contains(it)),
                    "{inst:?} {left:?} {right:?}"
                );
            }
            for (opcode, is_signed) in [O::Add, O::Sub, O::Mul].into_iter().flat_map(|it| [(it, false), (it, true)]) {
                let inst = Inst::new(opcode, ty).with_flags(if is_signed { Flags::NSW } else { Flags::NUW });
                let exact = |pair: &[Int; 2]| {
                    exact_bounds(opcode, [pair[0].exact(is_signed); 2], [pair[1].exact(is_signed); 2])[0]
                };
                let mut results = pairs.iter().filter_map(|pair| Int::from_exact(ty, exact(pair), is_signed));
                let found = of_binary(inst, left, right);
                assert!(results.all(|result| found.contains(result)), "{inst:?} {left:?} {right:?}");
            }
            for &predicate in IntPredicate::ALL {
                let (found, mut holding) =
                    (related(predicate, right), pairs.iter().filter(|[x, y]| x.compare(predicate, *y)));
                assert!(holding.all(|pair| found.is_none_or(|found| found.contains(pair[0]))));
            }
        }
    }
}
