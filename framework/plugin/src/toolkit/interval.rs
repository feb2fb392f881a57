//! Sets of integers that one comparison can describe.

use crate::{IntPredicate, Type};

use crate::toolkit::fold::Int;

/// The numbers from `first` up to `last`, wrapping round if need be. It is never empty.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[doc(alias = "ConstantRange")]
pub struct Interval {
    /// Where it starts.
    pub first: Int,
    /// Where it ends, inclusive.
    pub last: Int,
}

impl Interval {
    /// Every number of a type.
    pub fn full(ty: Type) -> Self {
        Self { first: Int::new(ty, 0), last: Int::ones(ty) }
    }

    /// The numbers `x` for which `x PREDICATE bound` holds, unless there is none.
    pub fn satisfying(predicate: IntPredicate, bound: Int) -> Option<Self> {
        use IntPredicate as P;
        let lowest = if predicate.is_signed() { Int::signed_min(bound.ty) } else { bound.with(0) };
        let (first, last) = match predicate.to_unsigned() {
            P::Eq => (bound, bound),
            P::Ne => (bound + 1, bound - 1),
            P::Ule => (lowest, bound),
            P::Uge => (bound, lowest - 1),
            P::Ult if bound != lowest => (lowest, bound - 1),
            P::Ugt if bound != lowest - 1 => (bound + 1, lowest - 1),
            _ => return None,
        };
        Some(Self { first, last })
    }

    /// One less than how many numbers it holds.
    pub fn span(self) -> Int {
        self.last - self.first
    }

    /// Whether it holds every number.
    pub fn is_full(self) -> bool {
        self.span().is_ones()
    }

    /// The other numbers, unless there is none.
    pub fn complement(self) -> Option<Self> {
        (!self.is_full()).then(|| Self { first: self.last + 1, last: self.first - 1 })
    }

    /// Each number plus another.
    pub fn shifted(self, by: Int) -> Self {
        Self { first: self.first + by, last: self.last + by }
    }

    /// Whether it holds a number.
    pub fn contains(self, number: Int) -> bool {
        number - self.first <= self.span().bits
    }

    /// Whether it holds all the numbers of another.
    pub fn covers(self, other: Self) -> bool {
        self.is_full() || self.contains(other.first) && other.span() <= (self.last - other.first).bits
    }

    /// Whether it holds any number of another.
    pub fn overlaps(self, other: Self) -> bool {
        self.contains(other.first) || other.contains(self.first)
    }

    /// The numbers in either, if they make one interval.
    pub fn union(self, other: Self) -> Option<Self> {
        let leads_into = |one: Self, next: Self| one.contains(next.first) || one.last + 1 == next.first;
        match (leads_into(self, other), leads_into(other, self)) {
            _ if self.covers(other) => Some(self),
            _ if other.covers(self) => Some(other),
            (true, true) => Some(Self::full(self.first.ty)),
            (true, false) => Some(Self { first: self.first, last: other.last }),
            (false, true) => Some(Self { first: other.first, last: self.last }),
            (false, false) => None,
        }
    }

    /// A short interval that holds the numbers in either.
    pub fn hull(self, other: Self) -> Self {
        self.union(other).unwrap_or_else(|| {
            let [one, another] =
                [(self, other), (other, self)].map(|(from, to)| Self { first: from.first, last: to.last });
            if one.span() <= another.span().bits { one } else { another }
        })
    }

    /// A short interval that holds the numbers in both, unless there is none.
    pub fn intersection(self, other: Self) -> Option<Self> {
        match (self.contains(other.first), other.contains(self.first)) {
            _ if self.covers(other) => Some(other),
            _ if other.covers(self) => Some(self),
            // They overlap at both ends.
            (true, true) => Some(if self.span() <= other.span().bits { self } else { other }),
            (true, false) => Some(Self { first: other.first, last: self.last }),
            (false, true) => Some(Self { first: self.first, last: other.last }),
            (false, false) => None,
        }
    }

    /// Whether the numbers of `other` are here, if the answer is the same for all.
    pub fn holds_for(self, other: Self) -> Option<bool> {
        if self.covers(other) { Some(true) } else { (!self.overlaps(other)).then_some(false) }
    }

    /// The truth of `x PREDICATE bound`, if it is the same for every `x` here.
    pub fn decides(self, predicate: IntPredicate, bound: Int) -> Option<bool> {
        Self::satisfying(predicate, bound).map_or(Some(false), |passing| passing.holds_for(self))
    }

    /// The test for membership of an interval that is not full, as `(offset, predicate, bound)` in
    /// `x + offset PREDICATE bound`. The offset is zero where it can be.
    pub fn test(self) -> (Int, IntPredicate, Int) {
        use IntPredicate as P;
        let (before, after, zero) = (self.first - 1, self.last + 1, self.first.with(0));
        match self.first {
            only if only == self.last => (zero, P::Eq, only),
            _ if before == after => (zero, P::Ne, after),
            first if first.is_signed_min() => (zero, P::Slt, after),
            _ if after.is_signed_min() => (zero, P::Sgt, before),
            first if first == 0 => (zero, P::Ult, after),
            _ if after == 0 => (zero, P::Ugt, before),
            // Test for the smaller of the interval and its complement, whose bounds the program wrote.
            _ if self.span().is_negative() => (-after, P::Ugt, before - after),
            first => (-first, P::Ult, after - first),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_sets_of_three_bit_numbers() {
        let numbers = || (0..8).map(|bits| Int::new(Type::int(3), bits));
        let set_of = |holds: &dyn Fn(Int) -> bool| numbers().fold(0u8, |set, it| set | u8::from(holds(it)) << it.bits);
        let set = |interval: Interval| set_of(&|number| interval.contains(number));
        let all: Vec<_> = numbers().flat_map(|first| numbers().map(move |last| Interval { first, last })).collect();
        for &one in &all {
            assert_eq!(one.complement().map_or(0, set), !set(one));
            if !one.is_full() {
                let (offset, predicate, bound) = one.test();
                assert_eq!(set_of(&|number| (number + offset).compare(predicate, bound)), set(one));
            }
            for &other in &all {
                let either = set(one) | set(other);
                assert_eq!(one.covers(other), either == set(one));
                assert_eq!(set(one.hull(other)) & either, either);
                let (both, found) = (set(one) & set(other), one.intersection(other).map_or(0, set));
                assert!(found & both == both && (found == both || found == set(one) || found == set(other)));
                assert_eq!(one.overlaps(other), set(one) & set(other) != 0);
                assert_eq!(one.union(other).map(set), all.iter().any(|&it| set(it) == either).then_some(either));
            }
        }
        for (&predicate, bound) in IntPredicate::ALL.iter().flat_map(|it| numbers().map(move |bound| (it, bound))) {
            let expected = set_of(&|number| number.compare(predicate, bound));
            assert_eq!(Interval::satisfying(predicate, bound).map_or(0, set), expected);
        }
    }
}
