//! Reasoning about comparisons, for the rules and for branches.

use std::cmp::Ordering;

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Interval, promises};
use heddle_plugin::{FloatPredicate, IntPredicate, Opcode, Type};

use super::language::*;

/// A comparison with a constant, as the values of its subject that pass it.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub subject: Term,
    pub passing: Interval,
}

impl Test {
    /// The test that a condition has this truth. A constant added to the subject is looked through.
    pub fn of(g: &impl Graph, condition: Term, truth: bool) -> Option<Self> {
        if condition.opcode != ICmp {
            return None;
        }
        let (subject, bound) = g.pair(condition);
        let predicate = if truth { condition.int_predicate() } else { condition.int_predicate().inverse() };
        Self::new(g, predicate, subject, bound.int()?)
    }

    pub fn new(g: &impl Graph, predicate: IntPredicate, subject: Term, bound: Int) -> Option<Self> {
        let passing = Interval::satisfying(predicate, bound)?;
        Some(match (subject.opcode == Add).then(|| g.operand(subject, 1).int()).flatten() {
            Some(offset) => Self { subject: g.operand(subject, 0), passing: passing.shifted(-offset) },
            None => Self { subject, passing },
        })
    }

    /// The one test that passes when either does.
    pub fn or(self, other: Self) -> Option<Self> {
        let is_joinable = self.subject == other.subject && self.subject.ty.is_int();
        Some(Self { passing: is_joinable.then(|| self.passing.union(other.passing)).flatten()?, ..self })
    }
}

/// Builds the condition that a test has this outcome.
pub(crate) fn membership(g: &mut impl Graph, Test { subject, passing }: Test, outcome: bool) -> Term {
    let Some(failing) = passing.complement() else { return term!(g, Type::I1; outcome) };
    let (offset, predicate, bound) = if outcome { passing } else { failing }.test();
    term!(g, Type::I1; (ICmp[predicate] (Add subject offset) bound))
}

/// One comparison for `a && b`.
pub(super) fn both(g: &mut impl Graph, a: Term, b: Term) -> Option<Term> {
    either_is(g, a, b, false)
}

/// One comparison for `a || b`.
pub(super) fn either(g: &mut impl Graph, a: Term, b: Term) -> Option<Term> {
    either_is(g, a, b, true)
}

/// One comparison that is `truth` exactly when one of two comparisons is.
fn either_is(g: &mut impl Graph, a: Term, b: Term, truth: bool) -> Option<Term> {
    if let (Some(first), Some(second)) = (Test::of(g, a, truth), Test::of(g, b, truth)) {
        return Some(membership(g, first.or(second)?, truth));
    }
    let ((x, y), p, q) = (g.pair(a), a.int_predicate(), b.int_predicate());
    if (x, y) != g.pair(b) || p.is_signed() != q.is_signed() && !p.is_equality() && !q.is_equality() {
        return None;
    }
    let wanted = [Ordering::Less, Ordering::Equal, Ordering::Greater]
        .map(|order| (order, if p.holds_for(order) == truth { truth } else { q.holds_for(order) }));
    let joint = IntPredicate::ALL.iter().find(|it| wanted.iter().all(|&(order, holds)| it.holds_for(order) == holds));
    Some(match joint {
        Some(joint) if p.is_signed() || q.is_signed() => term!(g, Type::I1; (ICmp[joint.to_signed()] x y)),
        Some(joint) => term!(g, Type::I1; (ICmp[joint.to_unsigned()] x y)),
        None => term!(g, Type::I1; truth),
    })
}

/// The truth of `x PREDICATE bound`, if it is the same on every run.
#[inline]
pub(crate) fn decide(g: &impl Graph, predicate: IntPredicate, x: Term, bound: Int) -> Option<bool> {
    let known = g.known(x);
    if predicate.is_equality() && (bound ^ known.sure) & !known.open() != 0 {
        return Some(predicate == Ne);
    }
    let limit = || g.operand(x, 1).int();
    let by_shape = match x.opcode {
        SExt => {
            let narrow = g.operand(x, 0).ty;
            Some(Interval { first: Int::signed_min(narrow).sext(x.ty), last: Int::signed_max(narrow).sext(x.ty) })
        }
        Opcode::Load if let Some(promised) = promises::range_of_load(x.inst) => Some(promised),
        URem => limit().and_then(|limit| Interval::satisfying(Ult, limit)),
        UMin | UMax | SMin | SMax => limit().and_then(|limit| Interval::satisfying(kept_when(x.opcode), limit)),
        _ if predicate.is_equality() => return known.constant().map(|_| predicate == Eq),
        // A test of a range. Its subject's bits say more than the sum's.
        Add if let Some(offset) = limit() => {
            let subject = g.known(g.operand(x, 0));
            Some(Interval { first: subject.sure, last: subject.possible }.shifted(offset))
        }
        _ => None,
    };
    // Flipping an open sign bit gives the least and the greatest signed value.
    let flip = if predicate.is_signed() { known.open() & Int::signed_min(x.ty) } else { bound.with(0) };
    let by_bits = Interval { first: known.sure ^ flip, last: known.possible ^ flip };
    by_bits.decides(predicate, bound).or_else(|| by_shape?.decides(predicate, bound))
}

/// The relation in which the result of a minimum or maximum stands to each operand.
fn kept_when(extremum: Opcode) -> IntPredicate {
    match extremum {
        UMin => Ule,
        UMax => Uge,
        SMin => Sle,
        _ => Sge,
    }
}

/// Whether a minimum or maximum always gives `x` (true) or always `limit` (false).
pub(super) fn keeps_operand(g: &impl Graph, extremum: Opcode, x: Term, limit: Int) -> Option<bool> {
    decide(g, kept_when(extremum), x, limit)
}

/// The operation that `x PREDICATE y ? x : y` is.
pub(super) fn extremum(predicate: IntPredicate) -> Option<Opcode> {
    match predicate {
        Ult | Ule => Some(UMin),
        Ugt | Uge => Some(UMax),
        Slt | Sle => Some(SMin),
        Sgt | Sge => Some(SMax),
        _ => None,
    }
}

/// Whether a strict comparison with `strict` is the loose one with `loose`.
pub(super) fn is_same_bound(predicate: IntPredicate, strict: Int, loose: Int) -> bool {
    let next = if matches!(predicate, Ult | Slt) { strict - 1 } else { strict + 1 };
    matches!(predicate, Ult | Slt | Ugt | Sgt) && loose == next && loose.compare(predicate, strict)
}

/// The canonical form of a comparison with a constant, if this is not it.
#[inline]
pub(super) fn plainer(predicate: IntPredicate, bound: Int) -> Option<(IntPredicate, Int)> {
    let (_, plain, new_bound) = Interval::satisfying(predicate, bound).filter(|passing| !passing.is_full())?.test();
    (plain != predicate || new_bound != bound).then_some((plain, new_bound))
}

/// The comparison with zero that a strict signed one with `bound` is.
pub(super) fn against_zero(predicate: IntPredicate, bound: Int) -> Option<IntPredicate> {
    match (predicate, bound.signed()) {
        (_, 0) => Some(predicate),
        (Slt, 1) => Some(Sle),
        (Sgt, -1) => Some(Sge),
        _ => None,
    }
}

/// For a predicate that orders floats, whether it holds when the left is the lesser.
pub(super) fn is_less(predicate: FloatPredicate) -> Option<bool> {
    let less = predicate.holds_for(Some(Ordering::Less));
    (less != predicate.holds_for(Some(Ordering::Greater))).then_some(less)
}

/// Whether `back` is `-forth & (width - 1)`, as the two shifts of a rotation that is safe for every amount have it.
pub(super) fn are_opposite_amounts(g: &impl Graph, forth: Term, back: Term, width: u64) -> bool {
    let unextended = |term: Term| if term.opcode == ZExt { g.operand(term, 0) } else { term };
    let unmasked =
        |term: Term| (term.opcode == And && g.operand(term, 1).is(width as i64 - 1)).then(|| g.operand(term, 0));
    let (forth, back) = (unextended(forth), unextended(back));
    unmasked(back).filter(|negation| negation.opcode == Sub).is_some_and(|negation| {
        let (from, amount) = g.pair(negation);
        from.int().is_some_and(|from| from.bits.is_multiple_of(width))
            && (amount == forth || Some(amount) == unmasked(forth))
    })
}
