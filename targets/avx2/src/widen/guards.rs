//! The test for any lane in a mask, which guards a region or closes a loop.
//!
//! A region behind `if (id < n)` or `if (id == n)` is skipped by a scalar test. Ids rise from lane to lane, so if the
//! first is too large, all are, unless they wrap round. Between barriers that is often all that a wave has to do.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Inst, IntPredicate as P, Opcode, Type, Value};

use super::Widener;

/// Keeps the distance from the first lane to the last far from overflowing.
const MAX_STRIDE: i64 = 1 << 16;

/// A comparison that holds in each lane of a mask: of a rising value, with a uniform one that it does not exceed.
#[derive(Clone, Copy)]
struct UpperBound {
    id: Value,
    predicate: P,
    bound: Value,
    /// The mask has every active lane in which it holds.
    is_exact: bool,
}

impl<'s> Widener<'s> {
    pub(super) fn test_any(&self, any: Value, mask: Value) {
        let next = self.cursor.function().next(any).expect("a block has a terminator");
        let is_guard = self.inst(next).opcode == Opcode::Branch && self.operands(next) == [any];
        match self.upper_bound(mask).filter(|_| is_guard) {
            Some(bound) if bound.is_exact && self.never_wraps(bound.id) && self.leading_active_lanes().is_some() => {
                let test = self.may_enter(bound).value;
                return self.cursor.build(|function| function.replace(any, test));
            }
            // In other kernels such a guard seldom fails.
            Some(bound) if self.has_barriers => self.skip_unless(self.may_enter(bound)),
            _ => {}
        }
        let (reduce, mask) = (Inst::new(Opcode::Reduce, Type::I1), self.vector(mask).value);
        self.cursor.build(|function| function.rewrite(any, reduce.with_imm(Opcode::Or.to_raw().into()), &[mask]));
    }

    /// Puts another guard, with the same join, before the one at the cursor.
    fn skip_unless(&self, may_enter: Term<'s>) {
        let (block, test) = self.cursor.split();
        self.cursor.build(|function| {
            let join = function.successors(test)[1];
            function.set_branch(block, may_enter.value, test, join);
            let [old, new] = [test, block].map(|from| function.predecessor_index(from, 1));
            for phi in function.collect(function.phis(join)) {
                let incoming = function.operand(phi, old);
                function.set_operand(phi, new, incoming);
            }
        });
    }

    /// Whether the first lane is within a bound, or a later one may be by wrapping round.
    fn may_enter(&self, UpperBound { id, predicate, bound, .. }: UpperBound) -> Term<'s> {
        let (first, bound) = (self.cursor.term(id), self.cursor.term(bound));
        if self.is_local_id(id) && predicate.to_unsigned() == P::Ult {
            // In this form the test can end the loop over the waves.
            let dimension = self.cursor.int(Type::I32, 0).value;
            let first = self.cursor.make(|builder| Intrinsic::LocalId.call(builder, Type::I64, &[dimension]));
            let bound = if predicate.is_signed() { bound.binary(Opcode::SMax, 0) } else { bound };
            return first.icmp(P::Ult, bound.unsigned(Type::I64));
        }
        if self.never_wraps(id) {
            return first.icmp(predicate, bound);
        }
        let distance = self.sure_stride(id).unwrap_or(0) * (i64::from(self.lane_count) - 1);
        let all_ones = first.ty.mask();
        let (exceeds, most) = if predicate.is_signed() { (P::Sgt, all_ones >> 1) } else { (P::Ugt, all_ones) };
        first.icmp(predicate, bound) | first.icmp(exceeds, most - distance as u64)
    }

    fn upper_bound(&self, mask: Value) -> Option<UpperBound> {
        let (inst, operands) = (self.inst(mask), self.operands(mask));
        match (inst.opcode, operands) {
            (Opcode::Freeze, &[condition]) => self.upper_bound(condition),
            // The second operand is mostly the enclosing mask, whose own guard has been passed.
            (Opcode::And, &[condition, other]) => {
                let found = self.upper_bound(condition)?;
                Some(UpperBound { is_exact: found.is_exact && other == self.active, ..found })
            }
            (Opcode::ICmp, &[left, right]) => {
                let (predicate, id, bound) = if self.is_uniform(right) {
                    (inst.int_predicate(), left, right)
                } else {
                    (inst.int_predicate().swapped(), right, left)
                };
                let ty = self.inst(id).ty;
                let rises = matches!(self.sure_stride(id), Some(1..=MAX_STRIDE)) && matches!(ty, Type::I32 | Type::I64);
                if !rises || !self.is_uniform(bound) {
                    return None;
                }
                let is_zero = self.cursor.function().const_bits(bound) == Some(0);
                let (predicate, bound, is_exact) = match predicate.to_unsigned() {
                    P::Ult | P::Ule => (predicate, bound, true),
                    P::Eq if is_zero => (P::Ult, self.cursor.int(ty, 1).value, true),
                    P::Eq => (P::Ule, bound, false),
                    _ => return None,
                };
                Some(UpperBound { id, predicate, bound, is_exact })
            }
            _ => None,
        }
    }
}
