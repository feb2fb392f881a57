//! Jump threading: an edge into a small join that decides the join's branch gets a copy of the join without the branch.
//!
//! This covers both kinds of split-if. The copy of a join that holds only phis and their test is empty, and is then
//! bypassed; and a join that is left with one predecessor merges into it, which moves the test there.

use heddle_plugin::{
    Attributes, Block, BlockMap, Effects, Function, Inst, IntPredicate, Opcode, SideTable, Type, Value, ValueMap,
};
use smallvec::SmallVec;

use super::Simplifier;
use super::rules::language::{Graph, Term, is_word};
use super::rules::{Test, decide};
use crate::edges::has_plain_edges;
use crate::fold::{self, Int};
use crate::scalar::sccp::successor_taken;

/// The most instructions, besides phis and the terminator, that are copied to save one branch.
const MAX_COPIED: usize = 6;
/// How deep a condition is evaluated, and how many branches above an edge are asked what they know.
const DEPTH: u32 = 4;

/// What threading keeps from one join to the next. Its tables take no room until they are used.
pub(super) struct Workspace<'s> {
    /// How many more instructions may be copied, and blocks searched for uses.
    pub allowance: usize,
    /// For each value of the join at hand, what stands for it in the copy.
    pub copies: ValueMap<'s, Value>,
    pub origins: BlockMap<'s, Block>,
    pub reaching: BlockMap<'s, Value>,
}

impl<'s> Workspace<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self {
            allowance: 4 * function.instruction_count() + 256,
            copies: SideTable::new(function.scratch(), 0, Value::NONE),
            origins: SideTable::new(function.scratch(), 0, Block::NONE),
            reaching: SideTable::new(function.scratch(), 0, Value::NONE),
        }
    }
}

/// An edge, by its source and its index there, which stay the same while other edges move.
#[derive(Clone, Copy)]
struct Edge {
    source: Block,
    successor: usize,
}

impl Simplifier<'_, '_> {
    pub(super) fn thread_jumps(&mut self, join: Block) -> bool {
        if !self.can_thread(join) {
            return false;
        }
        let terminator = self.terminator(join);
        let selector = self.operands(terminator)[0];

        let mut decided = SmallVec::<[(usize, Edge); 8]>::new();
        for index in 0..self.predecessors(join).len() {
            let edge = Edge { source: self.predecessors(join)[index], successor: self.successor_index(join, index) };
            if has_plain_edges(self, edge.source)
                && let Some(value) = self.value_on_edge(join, edge, selector, DEPTH)
                && let Some(exit) = successor_taken(self, terminator, value)
            {
                decided.push((exit, edge));
            }
        }
        decided.sort_by_key(|&(exit, _)| exit);
        let mut changed = false;
        for group in decided.chunk_by(|first, second| first.0 == second.0) {
            let edges: SmallVec<[Edge; 8]> = group.iter().map(|&(_, edge)| edge).collect();
            changed |= self.thread(join, &edges, Some(group[0].0));
        }
        changed || self.branch_in_predecessor(join, selector)
    }

    #[inline]
    fn can_thread(&self, join: Block) -> bool {
        let is_copyable = |value| !self.opcode(value).is_call() && !self.effects(value).contains(Effects::PINNED);
        let mut body = self.instructions_reversed(join).skip(1).take_while(|&value| self.opcode(value) != Opcode::Phi);
        matches!(self.opcode(self.terminator(join)), Opcode::Branch | Opcode::Switch)
            && !self.info[join].is_header
            && self.may_follow_from_edge(join, self.operands(self.terminator(join))[0], DEPTH)
            && self.label(join).is_none()
            && self.predecessors(join).len() * self.successors(join).len() <= 1 << 12
            && body.by_ref().take(MAX_COPIED).all(is_copyable)
            && body.next().is_none()
            // Threading moves the point at which the lanes of a kernel meet again.
            && !self.has_attribute(Attributes::CONVERGENT)
    }

    /// Whether a value is computed from the join's phis, or from values that an earlier branch may have tested too.
    fn may_follow_from_edge(&self, join: Block, value: Value, depth: u32) -> bool {
        match self.opcode(value) {
            opcode if opcode.is_constant() => true,
            _ if self.block_of(value) != Some(join) => self.use_count(value) > 1,
            Opcode::Phi => true,
            opcode => {
                depth > 0
                    && fold::is_lane_wise(opcode)
                    && self.operands(value).iter().all(|&operand| self.may_follow_from_edge(join, operand, depth - 1))
            }
        }
    }

    /// Where a join only branches on a phi of comparisons, branching on one directly saves making a value of it.
    fn branch_in_predecessor(&mut self, join: Block, selector: Value) -> bool {
        let is_phi = |value| self.opcode(value) == Opcode::Phi && self.block_of(value) == Some(join);
        if self.ty(selector) != Type::I1
            || !is_phi(selector)
            || !self.previous(self.terminator(join)).is_some_and(is_phi)
        {
            return false;
        }
        let mut incoming = self.predecessors(join).iter().zip(self.operands(selector));
        let found = incoming.find(|&(&source, &truth)| {
            self.jump_target(source).is_some() && matches!(self.opcode(truth), Opcode::ICmp | Opcode::FCmp)
        });
        found.map(|(&source, _)| Edge { source, successor: 0 }).is_some_and(|edge| self.thread(join, &[edge], None))
    }

    /// What a value equals, in terms of values from outside the join, when control comes along an edge.
    fn value_on_edge(&mut self, join: Block, edge: Edge, value: Value, depth: u32) -> Option<Value> {
        let term = self.term(value);
        if self.block_of(value) != Some(join) || term.opcode == Opcode::Phi {
            let outside = self.term(self.seen_from(join, self.predecessor_index(edge.source, edge.successor), value));
            let truth =
                (outside.is_bool() && outside.int().is_none()).then(|| self.truth_on_edge(edge, outside)).flatten();
            return Some(truth.map_or(outside.value, |truth| self.function.bool(truth)));
        }
        if depth == 0 || !fold::is_lane_wise(term.opcode) {
            return None;
        }
        let mut operands = SmallVec::<[Value; 3]>::new();
        for index in 0..self.operands(value).len() {
            operands.push(self.value_on_edge(join, edge, self.operands(value)[index], depth - 1)?);
        }
        fold::value(self.function, term.inst, &operands).or_else(|| {
            let (Opcode::ICmp, &[subject, bound]) = (term.opcode, &operands[..]) else { return None };
            let truth = self.compare_on_edge(edge, term.int_predicate(), self.term(subject), Int::of(self, bound)?)?;
            Some(self.function.bool(truth))
        })
    }

    /// The conditions of the nearest branches that an edge can only follow, with their truth.
    fn facts(&self, edge: Edge) -> impl Iterator<Item = (Term, bool)> {
        let above = |edge: &Edge| {
            let source = self.sole_predecessor(edge.source)?;
            Some(Edge { source, successor: self.successor_index(edge.source, 0) })
        };
        std::iter::successors(Some(edge), above).take(DEPTH as usize).filter_map(|edge| {
            let branch = self.term(self.terminator(edge.source));
            (branch.opcode == Opcode::Branch).then(|| (self.operand(branch, 0), edge.successor == 0))
        })
    }

    fn truth_on_edge(&self, edge: Edge, condition: Term) -> Option<bool> {
        self.facts(edge).find(|&(fact, _)| fact == condition).map(|(_, truth)| truth).or_else(|| {
            let (subject, bound) = (condition.opcode == Opcode::ICmp).then(|| self.pair(condition))?;
            self.compare_on_edge(edge, condition.int_predicate(), subject, bound.int()?)
        })
    }

    fn compare_on_edge(&self, edge: Edge, predicate: IntPredicate, subject: Term, bound: Int) -> Option<bool> {
        if !is_word(subject.ty) {
            return None;
        }
        if subject.ty.is_ptr() && bound == 0 && predicate.is_equality() && self.is_non_null(subject) {
            return Some(predicate == IntPredicate::Ne);
        }
        decide(self, predicate, subject, bound).or_else(|| {
            let asked = Test::new(self, predicate, subject, bound)?;
            let known = self.facts(edge).filter_map(|(fact, truth)| Test::of(self, fact, truth));
            known
                .filter(|known| known.subject == asked.subject)
                .find_map(|known| asked.passing.holds_for(known.passing))
        })
    }

    /// Sends edges to a copy of the join that leaves by `exit`, or ends as the join does. Gives up if that is costly.
    fn thread(&mut self, join: Block, edges: &[Edge], exit: Option<usize>) -> bool {
        let terminator = self.term(self.terminator(join));
        if let Some(exit) = exit.filter(|_| edges.len() == self.predecessors(join).len()) {
            self.set_jump(join, self.successors(join)[exit]);
            return true;
        }
        let originals = self.collect(self.instructions(join).filter(|&value| value != terminator.value));
        let Some(repair) = self.plan_repair(join, &originals) else { return false };

        let copy = self.add_block_like(join);
        let (phis, body) = originals.split_at(self.phis(join).count());
        let incoming = self.collect(phis.iter().flat_map(|&phi| {
            let operands = self.operands(phi);
            edges.iter().map(|edge| operands[self.predecessor_index(edge.source, edge.successor)])
        }));
        for &edge in edges {
            self.release_edge(edge.source, edge.successor);
            self.function.set_successor(edge.source, edge.successor, copy);
            if let Some(exit) = exit {
                self.pass_on_rarity(terminator, exit, edge);
            }
        }
        for (&phi, incoming) in phis.iter().zip(incoming.chunks(edges.len())) {
            let is_uniform = incoming.iter().all(|&value| value == incoming[0]);
            self.threading.copies[phi] =
                if is_uniform { incoming[0] } else { self.add_phi(copy, self.ty(phi), incoming) };
        }

        let exits = exit.map_or(0..self.successors(join).len(), |exit| exit..exit + 1);
        let targets = self.collect(self.successors(join)[exits.clone()].iter().copied());
        self.cursor = match exit {
            Some(_) => self.function.set_terminator(copy, Inst::new(Opcode::Jump, Type::VOID), &[], &targets),
            None => {
                let operands = self.copied_operands(join, terminator.value);
                self.function.set_terminator(copy, terminator.inst, &operands, &targets)
            }
        };
        self.function.copy_source(self.cursor, terminator.value);
        for &original in body {
            let (inst, operands, limit) =
                (self.inst(original), self.copied_operands(join, original), self.value_limit());
            let value = self.insert(inst, &operands);
            if value.index() >= limit && !self.is_constant(value) {
                self.function.copy_source(value, original);
            }
            self.threading.copies[original] = value;
        }
        for (successor, exit) in exits.enumerate() {
            let (old, new) = (self.predecessor_index(join, exit), self.predecessor_index(copy, successor));
            for phi in self.collect(self.phis(targets[successor])) {
                self.set_operand(phi, new, self.copy_of(join, self.operands(phi)[old]));
            }
            self.revisit_block(targets[successor]);
        }
        self.repair(repair, join, copy);
        self.did("threaded jump")
    }

    fn copy_of(&self, join: Block, value: Value) -> Value {
        if self.block_of(value) == Some(join) { self.threading.copies[value] } else { value }
    }

    fn copied_operands(&self, join: Block, value: Value) -> SmallVec<[Value; 3]> {
        self.operands(value).iter().map(|&operand| self.copy_of(join, operand)).collect()
    }

    /// An edge that always leads to an unlikely exit is no likelier itself.
    fn pass_on_rarity(&mut self, branch: Term, exit: usize, edge: Edge) {
        let earlier = self.term(self.terminator(edge.source));
        if branch.opcode == Opcode::Branch
            && (earlier.opcode == Opcode::Branch && earlier.probability().is_none())
            && let Some(first) = branch.probability().filter(|&first| (first < 0.5) == (exit == 0))
        {
            let probability = if exit == edge.successor { first } else { 1.0 - first };
            self.function.set_inst(earlier.value, earlier.with_probability(Some(probability)));
        }
    }
}
