//! Proves that one integer is at most another.
//!
//! A goal is `left + gap <= right` in exact arithmetic. It is met if intervals show it. Otherwise it is reduced to a
//! goal about something that bounds one side: what a fact compares it with, or an operand of its own. A goal about a
//! phi is met if it holds on every edge, and may be assumed meanwhile, for then it speaks of an earlier trip.

use heddle_plugin::{Flags, Function, IntPredicate, Opcode, Value};
use smallvec::SmallVec;

use super::facts::{Fact, Facts, Place};
use super::intervals::{self, Bounds, MAX_OPERANDS};

/// How far the intervals look of the values that are met on the way.
const NEAR: u32 = 1;

/// What one question may cost.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many values an attempt may look at.
    fuel: u32,
    /// How far the intervals of its own operands look.
    reach: u32,
    /// How often a goal is reduced.
    depth: u32,
}

impl Effort {
    pub const FULL: Self = Self { fuel: 160, reach: 5, depth: 6 };
    pub const LIGHT: Self = Self { fuel: 16, reach: 2, depth: 2 };
    pub const GLANCE: Self = Self { fuel: 8, reach: 2, depth: 0 };
}

#[derive(Clone, Copy)]
struct Goal {
    left: Value,
    gap: i128,
    right: Value,
    is_signed: bool,
    place: Place,
    depth: u32,
}

pub struct Prover<'a, 's> {
    pub(super) function: &'a Function<'s>,
    pub(super) facts: &'a Facts<'s>,
    /// The phis whose intervals are being found.
    pub(super) open_phis: SmallVec<[Value; 8]>,
    assumed: SmallVec<[Goal; 4]>,
    effort: Effort,
    fuel: u32,
}

impl<'a, 's> Prover<'a, 's> {
    pub fn new(function: &'a Function<'s>, facts: &'a Facts<'s>, effort: Effort) -> Self {
        Self { function, facts, open_phis: SmallVec::new(), assumed: SmallVec::new(), effort, fuel: effort.fuel }
    }

    pub(super) fn burn(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    /// The result of a comparison, if it is the same on every run.
    pub fn decide(&mut self, predicate: IntPredicate, left: Value, right: Value, place: Place) -> Option<bool> {
        use IntPredicate as P;
        let (ours, theirs) =
            (self.interval(left, place, self.effort.reach), self.interval(right, place, self.effort.reach));
        let is_signed = predicate.is_signed();
        let [[a, b], [c, d]] = [ours, theirs].map(|interval| intervals::bounds(interval, is_signed));
        // Each answers whether `left + gap <= right`, or the same with the sides swapped.
        let mut holds = |is_swapped: bool, gap: i128| {
            let (left, right, most, least) = if is_swapped { (right, left, d, a) } else { (left, right, b, c) };
            self.fuel = self.effort.fuel;
            most + gap <= least || self.reduce(Goal { left, gap, right, is_signed, place, depth: self.effort.depth })
        };
        let (is_swapped, gap) = match predicate.to_unsigned() {
            P::Eq | P::Ne => {
                let differ = !ours.overlaps(theirs) || holds(false, 1) || holds(true, 1);
                return differ.then_some(predicate == P::Ne);
            }
            P::Ult => (false, 1),
            P::Ule => (false, 0),
            P::Ugt => (true, 1),
            _ => (true, 0),
        };
        if holds(is_swapped, gap) { Some(true) } else { holds(!is_swapped, 1 - gap).then_some(false) }
    }

    /// Whether a sum, a difference or a product is sure to fit its type.
    pub fn cannot_wrap(&mut self, opcode: Opcode, is_signed: bool, [left, right]: [Value; 2], place: Place) -> bool {
        let [ours, theirs] =
            [left, right].map(|it| intervals::bounds(self.interval(it, place, self.effort.reach), is_signed));
        self.fits(opcode, left, [ours, theirs], is_signed)
            || (opcode, is_signed) == (Opcode::Sub, false)
                && self.reduce(Goal { left: right, gap: 0, right: left, is_signed, place, depth: self.effort.depth })
    }

    fn fits(&self, opcode: Opcode, left: Value, [ours, theirs]: [Bounds; 2], is_signed: bool) -> bool {
        let [least, most] = intervals::limits(self.function.ty(left), is_signed);
        let [low, high] = intervals::exact_bounds(opcode, ours, theirs);
        least <= low && high <= most
    }

    fn bounds(&mut self, value: Value, goal: Goal) -> Bounds {
        intervals::bounds(self.interval(value, goal.place, NEAR), goal.is_signed)
    }

    /// Proves a smaller goal.
    fn prove(&mut self, outer: Goal, left: Value, gap: i128, right: Value) -> bool {
        if left == right {
            return gap <= 0;
        }
        let goal = Goal { left, gap, right, depth: outer.depth.saturating_sub(1), ..outer };
        if self.is_assumed(goal) {
            return true;
        }
        let ([low, high], [least, most]) = (self.bounds(left, goal), self.bounds(right, goal));
        high + gap <= least || low + gap <= most && self.reduce(goal)
    }

    fn is_assumed(&self, goal: Goal) -> bool {
        let key = |goal: &Goal| (goal.left, goal.right, goal.is_signed);
        self.assumed.iter().any(|assumed| key(assumed) == key(&goal) && assumed.gap >= goal.gap)
    }

    fn reduce(&mut self, goal: Goal) -> bool {
        goal.depth > 0
            && self.burn()
            && (self.by_facts(goal) || self.by_left(goal) || self.by_right(goal) || self.by_induction(goal))
    }

    fn by_facts(&mut self, goal: Goal) -> bool {
        let (function, Goal { left, gap, right, .. }) = (self.function, goal);
        let mut facts = self.facts.about(function, left, goal.place);
        // The facts about these very two values cost least.
        facts.sort_by_key(|fact| fact.right != right);
        facts.into_iter().any(|fact| {
            if fact.predicate == IntPredicate::Ne {
                return (fact.left, fact.right, gap) == (left, right, 1) && self.prove(goal, left, 0, right);
            }
            if fact.left == left {
                return !function.is_constant(fact.right)
                    && self.gap_of(fact, goal).is_some_and(|known| self.prove(goal, fact.right, gap - known, right));
            }
            let [first, second] = function.operand_array(fact.left);
            if function.opcode(fact.left) == Opcode::Sub && second == left {
                // `bound <= first - left`
                let turned = Fact { left: fact.right, predicate: fact.predicate.swapped(), right: fact.left };
                let Some(known) = self.gap_of(turned, goal) else { return false };
                let least = self.bounds(fact.right, goal)[0];
                return self.prove(goal, first, gap - known - least, right) && self.is_exact(fact.left, goal);
            }
            let Some(known) = self.gap_of(fact, goal) else { return false };
            let [least, _] = self.addend(fact.left, if first == left { second } else { first }, goal);
            self.prove(goal, fact.right, gap - known - least, right) && self.is_exact(fact.left, goal)
        })
    }

    /// The greatest `gap` for which a fact says that `left + gap <= right`, as the goal reads numbers.
    fn gap_of(&mut self, Fact { left, predicate, right }: Fact, goal: Goal) -> Option<i128> {
        let gap = match predicate.to_unsigned() {
            IntPredicate::Eq => return Some(0),
            IntPredicate::Ule => 0,
            IntPredicate::Ult => 1,
            _ => return None,
        };
        // The two orders agree if both sides are natural numbers, and in either order one side shows that.
        let witness = if predicate.is_signed() { left } else { right };
        let is_alike =
            predicate.is_signed() == goal.is_signed || self.bounds(witness, Goal { is_signed: true, ..goal })[0] >= 0;
        is_alike.then_some(gap)
    }

    /// The bounds of what a sum or a difference adds, by way of one operand, to the other. Subtracting a constant is
    /// written as adding a large one.
    fn addend(&mut self, sum: Value, operand: Value, goal: Goal) -> Bounds {
        let function = self.function;
        match function.const_signed(operand) {
            _ if function.opcode(sum) == Opcode::Sub => {
                let [low, high] = self.bounds(operand, goal);
                [-high, -low]
            }
            Some(number) if self.is_decrement(sum, goal) => [number.into(); 2],
            _ => self.bounds(operand, goal),
        }
    }

    fn is_decrement(&self, sum: Value, goal: Goal) -> bool {
        let (inst, step) = (self.function.inst(sum), self.function.const_signed(self.function.operand(sum, 1)));
        !goal.is_signed
            && inst.opcode == Opcode::Add
            && !inst.flags.contains(Flags::NUW)
            && step.is_some_and(|it| it < 0)
    }

    /// Whether a sum or a difference does not wrap, given what its [addend](Self::addend) is taken to be.
    fn is_exact(&mut self, sum: Value, goal: Goal) -> bool {
        let (inst, [first, second]) = (self.function.inst(sum), self.function.operand_array(sum));
        if inst.flags.contains(if goal.is_signed { Flags::NSW } else { Flags::NUW }) {
            return true;
        }
        let parts = [self.bounds(first, goal), self.addend(sum, second, goal)];
        self.fits(Opcode::Add, first, parts, goal.is_signed)
            || inst.opcode == Opcode::Sub && !goal.is_signed && self.prove(goal, second, 0, first)
    }

    /// Replaces the left side by something that is no less.
    fn by_left(&mut self, goal: Goal) -> bool {
        use Opcode as O;
        let (function, Goal { left, gap, right, is_signed, .. }) = (self.function, goal);
        match (function.opcode(left), function.operands(left), is_signed) {
            (O::Add | O::Sub, &[first, second], _) => {
                let [least, most] = self.addend(left, second, goal);
                // Wrapping past the top only makes the result smaller.
                let by_first = self.prove(goal, first, gap + most, right) && (least >= 0 || self.is_exact(left, goal));
                by_first || function.opcode(left) == O::Add && !is_signed && self.by_remainder(goal, [first, second])
            }
            (O::UMin | O::And, &[first, second], false) | (O::SMin, &[first, second], true) => {
                self.prove(goal, first, gap, right) || self.prove(goal, second, gap, right)
            }
            (O::UMax, &[first, second], false)
            | (O::SMax, &[first, second], true)
            | (O::Select, &[_, first, second], _) => {
                self.prove(goal, first, gap, right) && self.prove(goal, second, gap, right)
            }
            (O::URem, &[first, second], false) => {
                self.prove(goal, second, gap - 1, right) || self.prove(goal, first, gap, right)
            }
            (O::LShr | O::UDiv | O::USubSat, &[first, second], false) => {
                let shrinks = self.bounds(second, goal)[0] > i128::from(function.opcode(left) == O::UDiv)
                    && self.bounds(first, goal)[0] > 0;
                self.prove(goal, first, gap - i128::from(shrinks), right)
            }
            (O::ZExt, &[narrow], _) | (O::SExt, &[narrow], true) if function.opcode(right) == function.opcode(left) => {
                let (other, is_signed) = (function.operand(right, 0), function.opcode(left) == O::SExt);
                function.ty(other) == function.ty(narrow) && self.prove(Goal { is_signed, ..goal }, narrow, gap, other)
            }
            _ => false,
        }
    }

    /// `start + index` is within `length` if `index` is within `length - start`.
    fn by_remainder(&mut self, goal: Goal, [first, second]: [Value; 2]) -> bool {
        let function = self.function;
        [(first, second), (second, first)].into_iter().any(|(start, index)| {
            let is_rest = |user: &Value| function.opcode(*user) == Opcode::Sub && function.operand(*user, 1) == start;
            let facts = self.facts.about(function, index, goal.place);
            let rests = facts.iter().map(|fact| fact.right).filter(is_rest);
            rests.into_iter().any(|rest| {
                self.prove(goal, index, goal.gap, rest)
                    && self.prove(goal, function.operand(rest, 0), 0, goal.right)
                    && self.is_exact(rest, goal)
            })
        })
    }

    /// Replaces the right side by something that is no greater.
    fn by_right(&mut self, goal: Goal) -> bool {
        use Opcode as O;
        let (function, Goal { left, gap, right, is_signed, .. }) = (self.function, goal);
        match (function.opcode(right), function.operands(right), is_signed) {
            (O::Add | O::Sub, &[first, second], _) => {
                let [least, most] = self.addend(right, second, goal);
                if self.prove(goal, left, gap - least, first) {
                    // Wrapping past the bottom only makes the result greater.
                    return most <= 0 || self.is_exact(right, goal);
                }
                if function.opcode(right) == O::Sub || function.is_constant(second) {
                    return false;
                }
                let [least, _] = self.bounds(first, goal);
                self.prove(goal, left, gap - least, second) && self.is_exact(right, goal)
            }
            (O::UMax | O::Or | O::UAddSat, &[first, second], false) | (O::SMax, &[first, second], true) => {
                self.prove(goal, left, gap, first) || self.prove(goal, left, gap, second)
            }
            (O::UMin, &[first, second], false)
            | (O::SMin, &[first, second], true)
            | (O::Select, &[_, first, second], _) => {
                self.prove(goal, left, gap, first) && self.prove(goal, left, gap, second)
            }
            _ => false,
        }
    }

    fn by_induction(&mut self, goal: Goal) -> bool {
        let (function, dominators) = (self.function, self.facts.dominators);
        let home = |value| function.block_of(value).filter(|_| function.opcode(value) == Opcode::Phi);
        // The other side must be a phi of the same block, or be known before it.
        let is_fixed_at = |block, value| {
            home(value) == Some(block)
                || function.block_of(value).is_none_or(|own| own != block && dominators.dominates(own, block))
        };
        let mut blocks = [goal.left, goal.right].into_iter().filter_map(home);
        let Some(block) = blocks.find(|&block| is_fixed_at(block, goal.left) && is_fixed_at(block, goal.right)) else {
            return false;
        };
        let is_open = |assumed: &Goal| (assumed.left, assumed.right) == (goal.left, goal.right);
        if function.predecessors(block).len() > MAX_OPERANDS || self.assumed.iter().any(is_open) {
            return false;
        }
        self.assumed.push(goal);
        let holds = (0..function.predecessors(block).len()).all(|edge| {
            let [left, right] =
                [goal.left, goal.right].map(|it| if home(it) == Some(block) { function.operand(it, edge) } else { it });
            self.prove(Goal { place: Place::before(function, block, edge), ..goal }, left, goal.gap, right)
        });
        self.assumed.pop();
        holds
    }
}
