//! Turns a branch whose two sides do little and meet again into `Select`s. The rules then find the minima, maxima and
//! magnitudes among those.

use heddle_plugin::{Block, Flags, Inst, Opcode, Value};

use super::Simplifier;
use super::editing::has_known_bits;
use super::rules::language::Graph;

/// How much may run on both paths, selections included, to save a branch.
const BUDGET: u32 = 5;
const MAX_SELECTIONS: u32 = 3;
/// The most instructions in an arm, those that cost nothing included.
const MAX_ARM: usize = 12;
/// A block with more predecessors than this is not searched for diamonds.
const MAX_PREDECESSORS: usize = 8;

/// One way from a branch to the join.
#[derive(Clone, Copy)]
struct Side {
    /// The block on the way, unless the edge is direct.
    arm: Option<Block>,
    /// Its index among the join's predecessors.
    edge: usize,
}

impl Simplifier<'_, '_> {
    /// Collapses a diamond that ends in this join.
    pub(super) fn collapse_diamond_above(&mut self, join: Block) -> bool {
        let sources = self.predecessors(join).len();
        sources <= MAX_PREDECESSORS && (0..sources).any(|edge| self.collapse_above(join, edge))
    }

    /// Collapses a diamond of which this block is an arm.
    pub(super) fn collapse_diamond_below(&mut self, arm: Block) -> bool {
        self.jump_target(arm).is_some_and(|join| {
            self.predecessors(join).len() <= MAX_PREDECESSORS
                && self.collapse_above(join, self.predecessor_index(arm, 0))
        })
    }

    /// Collapses the diamond or triangle whose arm ends in this edge into the join.
    #[inline]
    fn collapse_above(&mut self, join: Block, edge: usize) -> bool {
        let arm = self.predecessors(join)[edge];
        let is_short = || self.previous(self.terminator(arm)).is_none_or(|last| self.opcode(last) != Opcode::Call);
        let head = self.sole_predecessor(arm).filter(|_| self.jump_target(arm).is_some() && is_short());
        head.is_some_and(|head| self.collapse(head, arm, join))
    }

    fn collapse(&mut self, head: Block, arm: Block, join: Block) -> bool {
        let branch = self.term(self.terminator(head));
        if branch.opcode != Opcode::Branch || !self.is_forward_edge(head, arm) {
            return false;
        }
        let (Some(yes), Some(no)) = (self.side(head, 0, join), self.side(head, 1, join)) else { return false };
        let condition = self.operand(branch, 0).value;
        // A branch that the program calls lopsided is predicted well, and nearly free.
        let budget = if branch.probability().is_some() { 0 } else { BUDGET };
        if self.is_constant(condition) || self.cost(join, condition, [yes, no]).is_none_or(|cost| cost > budget) {
            return false;
        }
        let stores = self.twin_stores([yes, no]);

        self.cursor = branch.value;
        for arm in [yes.arm, no.arm].into_iter().flatten() {
            while let Some(first) = self.first(arm).filter(|_| !self.is_bare(arm)) {
                self.function.move_before(first, branch.value);
            }
        }
        if let Some([kept, twin]) = stores {
            let choices = [condition, self.operands(kept)[1], self.operands(twin)[1]];
            let stored = self.insert(Inst::new(Opcode::Select, self.ty(choices[1])), &choices);
            self.function.move_before(kept, branch.value);
            self.set_operand(kept, 1, stored);
            self.erase(twin);
        }
        let phis = self.collect(self.phis(join));
        let mut chosen = self.list();
        for &phi in &phis {
            let (inst, incoming) = (self.inst(phi), self.operands(phi));
            let select = Inst::new(Opcode::Select, inst.ty).with_flags(inst.flags & Flags::FAST_MATH);
            chosen.push(self.insert(select, &[condition, incoming[yes.edge], incoming[no.edge]]));
        }
        self.set_jump(head, join);
        let edge = self.predecessor_index(head, 0);
        phis.iter().zip(chosen).for_each(|(&phi, value)| self.set_operand(phi, edge, value));
        self.revisit_block(join);
        // Done now, an enclosing diamond finds a single block for its arm when the sweep comes to its join.
        self.settle_values();
        if !self.is_block_removed(head) {
            self.append_successor(head);
        }
        self.did("diamond")
    }

    fn side(&self, head: Block, successor: usize, join: Block) -> Option<Side> {
        let next = self.successors(head)[successor];
        if next == join {
            return Some(Side { arm: None, edge: self.predecessor_index(head, successor) });
        }
        let is_arm = self.predecessors(next).len() == 1 && self.label(next).is_none();
        (is_arm && self.jump_target(next) == Some(join))
            .then(|| Side { arm: Some(next), edge: self.predecessor_index(next, 0) })
    }

    /// The stores, alike but for their values, with which both arms end.
    fn twin_stores(&self, sides: [Side; 2]) -> Option<[Value; 2]> {
        let last =
            |side: Side| self.previous(self.terminator(side.arm?)).filter(|&it| self.opcode(it) == Opcode::Store);
        let stores = [last(sides[0])?, last(sides[1])?];
        let [first, second] = stores.map(|store| self.operands(store));
        let is_same =
            |first, second| self.inst(first) == self.inst(second) && self.operands(first) == self.operands(second);
        let is_one_place =
            first[0] == second[0] || self.opcode(first[0]) == Opcode::PtrAdd && is_same(first[0], second[0]);
        let are_alike = self.inst(stores[0]) == self.inst(stores[1]) && self.ty(first[1]) == self.ty(second[1]);
        (is_one_place && are_alike && self.inst(stores[0]).is_plain_access()).then_some(stores)
    }

    /// What it costs to run both sides and select, if that can be done.
    fn cost(&self, join: Block, condition: Value, [yes, no]: [Side; 2]) -> Option<u32> {
        let stores = self.twin_stores([yes, no]);
        let mut cost = 0;
        for arm in [yes.arm, no.arm].into_iter().flatten() {
            for (position, value) in self.instructions_reversed(arm).enumerate().skip(1 + usize::from(stores.is_some()))
            {
                cost += self.speculation_cost(value).filter(|_| cost <= BUDGET && position < MAX_ARM)?;
            }
        }
        let incoming = self.phis(join).map(|phi| [yes, no].map(|side| self.operands(phi)[side.edge]));
        let stored = stores.map(|stores| stores.map(|store| self.operands(store)[1]));
        let mut selections = 0;
        for choices in incoming.chain(stored).filter(|choices| choices[0] != choices[1]) {
            selections += 1;
            if selections > MAX_SELECTIONS || !self.selects_cheaply(condition, choices) {
                return None;
            }
        }
        Some(cost + selections)
    }

    fn speculation_cost(&self, value: Value) -> Option<u32> {
        use Opcode as O;
        let ty = self.ty(value);
        match self.opcode(value) {
            O::FNeg | O::FAbs | O::FCmp => Some(1),
            _ if !has_known_bits(ty) && !ty.is_ptr() => None,
            O::Trunc | O::PtrToInt | O::IntToPtr => Some(0),
            O::Add | O::Sub | O::And | O::Or | O::Xor | O::Shl | O::LShr | O::AShr => Some(1),
            O::ZExt | O::SExt | O::PtrAdd | O::ICmp | O::Select => Some(1),
            O::SMin | O::SMax | O::UMin | O::UMax | O::Abs | O::Mul => Some(2),
            _ => None,
        }
    }

    /// Machines select among words at no cost, but among floats only as a minimum, a maximum or a magnitude.
    fn selects_cheaply(&self, condition: Value, choices: [Value; 2]) -> bool {
        let ty = self.ty(choices[0]);
        if !ty.is_float() {
            return has_known_bits(ty) || ty.is_ptr();
        }
        let is_compared = |choice: Value| {
            let number = if self.opcode(choice) == Opcode::FNeg { self.operands(choice)[0] } else { choice };
            self.operands(condition).contains(&number)
        };
        ty.bits() <= 64 && self.opcode(condition) == Opcode::FCmp && choices.into_iter().all(is_compared)
    }
}
