//! Skips a region behind `if (id < n)` or `if (id == n)` by a scalar test. Ids rise from lane to lane, so if the first is
//! too large, all are, unless they wrap round. Between barriers that is often all that a wave has to do; in other kernels
//! such a guard seldom fails.

use heddle_plugin::expression::Expression;
use heddle_plugin::{IntPredicate as P, Opcode, Type, Value};

use super::Widener;

/// Keeps the distance from the first lane to the last far from overflowing.
const MAX_STRIDE: i64 = 1 << 16;

impl Widener<'_> {
    /// Puts that test before a guard's test for `any` lane in its mask, if the mask is of that kind.
    pub(super) fn skip_by_first_lane(&self, any: Value, mask: Value) {
        let cursor = self.cursor;
        let next = cursor.function().next(any).expect("a block has a terminator");
        let is_guard = self.inst(next).opcode == Opcode::Branch && self.operands(next) == [any];
        let Some((predicate, id, bound)) = self.upper_bound(mask).filter(|_| is_guard && self.has_barriers) else {
            return;
        };

        let distance = self.sure_stride(id).unwrap_or(0) * (i64::from(self.lane_count) - 1);
        let (id, bound) = (cursor.term(id), cursor.term(bound));
        let (exceeds, most) = if predicate.is_signed() { (P::Sgt, id.ty.mask() >> 1) } else { (P::Ugt, id.ty.mask()) };
        let may_enter = id.icmp(predicate, bound) | id.icmp(exceeds, most - distance as u64);
        let (block, test) = cursor.split();
        cursor.build(|function| {
            let join = function.successors(test)[1];
            function.set_branch(block, may_enter.value, test, join);
            let [old, new] = [test, block].map(|from| function.predecessor_index(from, 1));
            for phi in function.collect(function.phis(join)) {
                let incoming = function.operand(phi, old);
                function.set_operand(phi, new, incoming);
            }
        });
    }

    /// A comparison that holds in each lane of the mask: of a rising value, with a uniform one that it does not exceed.
    fn upper_bound(&self, mask: Value) -> Option<(P, Value, Value)> {
        let (inst, operands) = (self.inst(mask), self.operands(mask));
        match (inst.opcode, operands) {
            // The second operand is the enclosing mask, whose own guard has been passed.
            (Opcode::And | Opcode::Freeze, &[condition, ..]) => self.upper_bound(condition),
            (Opcode::ICmp, &[left, right]) => {
                let (predicate, id, bound) = if self.is_uniform(right) {
                    (inst.int_predicate(), left, right)
                } else {
                    (inst.int_predicate().swapped(), right, left)
                };
                let predicate = if predicate == P::Eq { P::Ule } else { predicate };
                let rises = matches!(self.sure_stride(id), Some(1..=MAX_STRIDE))
                    && matches!(self.inst(id).ty, Type::I32 | Type::I64);
                let is_bound = self.is_uniform(bound) && matches!(predicate.to_unsigned(), P::Ult | P::Ule);
                (rises && is_bound).then_some((predicate, id, bound))
            }
            _ => None,
        }
    }
}
