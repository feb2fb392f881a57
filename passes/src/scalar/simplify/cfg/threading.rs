//! Jump threading: an edge into a small join that decides the join's branch gets a copy of the join without the branch.
//!
//! This covers both kinds of split-if. The copy of a join that holds only phis and their test is empty, and is then
//! bypassed; and a join that is left with one predecessor merges into it, which moves the test there.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::loop_form::has_plain_edges;
use heddle_plugin::toolkit::{Cloner, EdgeKind, SsaRepair, fold};
use heddle_plugin::{Attributes, Block, BlockMap, Effects, Function, IntPredicate, Opcode, Value};
use smallvec::SmallVec;

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term, is_word};
use crate::scalar::simplify::rules::{Test, decide};

/// The most instructions, besides the terminator and those that make no code, that are copied to save one branch.
const MAX_COPIED: usize = 6;
const MAX_COPIED_FOR_SIZE: usize = 2;
const CALL_COST: usize = 4;
/// How deep a condition is evaluated, and how many branches above an edge are asked what they know.
const DEPTH: u32 = 4;

/// A larger part of the function is not worth searching for uses, to save one branch.
const MAX_REGION: usize = 256;

/// An edge, by its source and its index there, which stay the same while other edges move.
type Edge = (Block, usize);

/// What threading keeps from one join to the next. Its tables take no room until they are used.
pub struct Threader<'s> {
    /// How many more instructions may be copied, and blocks searched for uses.
    allowance: usize,
    cloner: Cloner<'s>,
    repair: SsaRepair<'s>,
    /// The [search](Self::can_afford) that has last come to each block.
    searched: BlockMap<'s, u32>,
    search: u32,
}

impl<'s> Threader<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self {
            allowance: 4 * function.instruction_count() + 256,
            cloner: Cloner::new(function),
            repair: SsaRepair::new(function),
            searched: BlockMap::new(function.scratch(), 0, 0),
            search: 0,
        }
    }

    pub fn thread_jumps(&mut self, editor: &mut Editor<'_, 's>, join: Block) -> bool {
        if !can_thread(editor, join) {
            return false;
        }
        let terminator = editor.terminator(join);
        let selector = editor.operands(terminator)[0];

        let mut decided = SmallVec::<[(usize, Edge); 8]>::new();
        for index in 0..editor.predecessors(join).len() {
            let edge = (editor.predecessors(join)[index], editor.successor_index(join, index));
            if has_plain_edges(editor, edge.0)
                && let Some(value) = value_on_edge(editor, join, edge, selector, DEPTH)
                && let Some(exit) = fold::successor_taken(editor, terminator, value)
            {
                decided.push((exit, edge));
            }
        }
        decided.sort_by_key(|&(exit, _)| exit);
        let mut has_changed = false;
        for group in decided.chunk_by(|first, second| first.0 == second.0) {
            let edges: SmallVec<[Edge; 8]> = group.iter().map(|&(_, edge)| edge).collect();
            has_changed |= self.thread(editor, join, &edges, Some(group[0].0));
        }
        if has_changed {
            return true;
        }
        let Some(edge) = edge_with_comparison(editor, join, selector) else { return false };
        self.thread(editor, join, &[edge], None)
    }

    /// Sends edges to a copy of the join that leaves by `exit`, or ends as the join does. Gives up if that is costly.
    fn thread(&mut self, editor: &mut Editor<'_, 's>, join: Block, edges: &[Edge], exit: Option<usize>) -> bool {
        let terminator = editor.term(editor.terminator(join));
        if let Some(exit) = exit.filter(|_| edges.len() == editor.predecessors(join).len()) {
            editor.set_jump(join, editor.successors(join)[exit]);
            return true;
        }
        let originals = editor.collect(editor.instructions(join).filter(|&value| value != terminator.value));
        if !self.can_afford(editor, join, &originals) {
            return false;
        }
        for &edge in edges {
            editor.release_edge(edge.0, edge.1);
            if let Some(exit) = exit {
                pass_on_rarity(editor, terminator, exit, edge);
            }
        }
        self.cloner.peel(editor.function, &[join], edges, exit.map(|exit| (join, exit)));
        let copy = self.cloner.block(join);
        editor.adopt_block(copy, join);
        for successor in 0..editor.successors(copy).len() {
            editor.revisit_join(editor.successors(copy)[successor]);
        }
        self.repair_uses(editor, join, &originals);
        // The last to be queued is the first to be visited.
        for value in editor.collect(editor.instructions_reversed(copy).skip(1)) {
            editor.enqueue(value);
        }
        editor.did("threaded jump")
    }

    /// Charges the allowance for the join's values, their uses, and the blocks between the join and those.
    fn can_afford(&mut self, function: &Function<'s>, join: Block, values: &[Value]) -> bool {
        let work: usize = values.iter().map(|&value| 1 + function.use_count(value)).sum();
        let Some(left) = self.allowance.checked_sub(work) else { return false };
        self.search += 1;
        self.searched[join] = self.search;
        let uses = values.iter().flat_map(|&value| function.uses(value));
        let mut pending = function.collect(uses.map(|used| function.block_of_use(used)).filter(|&block| block != join));
        pending.sort_unstable();
        let mut blocks = 0;
        while blocks + pending.len() / 8 <= left.min(MAX_REGION)
            && let Some(block) = pending.pop()
        {
            if std::mem::replace(&mut self.searched[block], self.search) != self.search {
                blocks += 1;
                pending.extend_from_slice_copy(function.predecessors(block));
            }
        }
        self.allowance = left.saturating_sub(blocks + pending.len() / 8);
        pending.is_empty()
    }

    /// Points each use outside the join at the original value, at its copy, or at a phi of both.
    fn repair_uses(&mut self, editor: &mut Editor<'_, 's>, join: Block, originals: &[Value]) {
        let (mut uses, mut is_first) = (editor.list(), true);
        for &value in originals {
            uses.clear();
            uses.extend(editor.uses(value).filter(|&used| editor.block_of_use(used) != join));
            if uses.is_empty() {
                continue;
            }
            let poison = editor.function.poison(editor.ty(value));
            if std::mem::take(&mut is_first) {
                self.repair.start(poison)
            } else {
                self.repair.restart(editor, poison)
            }
            self.repair.define(join, value);
            self.repair.define(self.cloner.block(join), self.cloner.value(value));
            self.repair.rewrite_uses(editor.function, value, &mut uses, |_, _| EdgeKind::Plain);
            editor.release(value);
            for used in &uses {
                editor.revisit(used.user);
            }
            for &phi in self.repair.new_phis() {
                editor.enqueue(phi);
            }
        }
    }
}

#[inline]
fn can_thread(editor: &Editor, join: Block) -> bool {
    matches!(editor.opcode(editor.terminator(join)), Opcode::Branch | Opcode::Switch)
            && !editor.is_header(join)
            && may_follow_from_edge(editor, join, editor.operands(editor.terminator(join))[0], DEPTH)
            && editor.label(join).is_none()
            && editor.predecessors(join).len() * editor.successors(join).len() <= 1 << 12
            && is_cheap_to_copy(editor, join)
            // Threading moves the point at which the lanes of a kernel meet again.
            && !editor.has_attribute(Attributes::CONVERGENT)
}

fn is_cheap_to_copy(editor: &Editor, join: Block) -> bool {
    use Opcode as O;
    let body = editor.instructions_reversed(join).skip(1).take_while(|&value| editor.opcode(value) != O::Phi);
    let mut cost = 0;
    body.enumerate().all(|(position, value)| {
        cost += match editor.opcode(value) {
            O::LifetimeStart | O::LifetimeEnd | O::Assume | O::ExtractValue | O::InsertValue | O::Trunc => 0,
            O::PtrAdd if editor.is_constant(editor.operands(value)[1]) => 0,
            _ if editor.effects(value).contains(Effects::PINNED) => return false,
            O::Call | O::MemCpy | O::MemMove | O::MemSet => CALL_COST,
            _ => 1,
        };
        cost <= if editor.optimizes_for_size() { MAX_COPIED_FOR_SIZE } else { MAX_COPIED } && position < 4 * MAX_COPIED
    })
}

/// Whether a value is computed from the join's phis, or from values that an earlier branch may have tested too.
fn may_follow_from_edge(editor: &Editor, join: Block, value: Value, depth: u32) -> bool {
    match editor.opcode(value) {
        opcode if opcode.is_constant() => true,
        _ if editor.block_of(value) != Some(join) => editor.use_count(value) > 1,
        Opcode::Phi => true,
        opcode => {
            depth > 0
                && fold::is_lane_wise(opcode)
                && editor.operands(value).iter().all(|&operand| may_follow_from_edge(editor, join, operand, depth - 1))
        }
    }
}

/// Where a join only branches on a phi of comparisons, branching on one directly saves making a value of it.
fn edge_with_comparison(editor: &Editor, join: Block, selector: Value) -> Option<Edge> {
    let is_phi = |value| editor.opcode(value) == Opcode::Phi && editor.block_of(value) == Some(join);
    if !is_phi(selector) || !editor.previous(editor.terminator(join)).is_some_and(is_phi) {
        return None;
    }
    // A switch on three outcomes is as cheap to copy as a branch.
    if editor.successors(join).len() > 4 {
        return None;
    }
    let mut incoming = editor.predecessors(join).iter().zip(editor.operands(selector));
    let found = incoming.find(|&(&source, &truth)| {
        matches!(editor.opcode(truth), Opcode::ICmp | Opcode::FCmp | Opcode::SCmp | Opcode::UCmp)
            && editor.jump_target(source).is_some()
    });
    found.map(|(&source, _)| (source, 0))
}

/// What a value equals, in terms of values from outside the join, when control comes along an edge.
fn value_on_edge(editor: &mut Editor, join: Block, edge: Edge, value: Value, depth: u32) -> Option<Value> {
    let term = editor.term(value);
    if editor.block_of(value) != Some(join) || term.opcode == Opcode::Phi {
        let outside = editor.term(editor.seen_from(join, editor.predecessor_index(edge.0, edge.1), value));
        let truth =
            (outside.is_bool() && outside.int().is_none()).then(|| truth_on_edge(editor, edge, outside)).flatten();
        return Some(truth.map_or(outside.value, |truth| editor.function.bool(truth)));
    }
    if depth == 0 || !fold::is_lane_wise(term.opcode) {
        return None;
    }
    let mut operands = SmallVec::<[Value; 3]>::new();
    for index in 0..editor.operands(value).len() {
        operands.push(value_on_edge(editor, join, edge, editor.operands(value)[index], depth - 1)?);
    }
    fold::value(editor.function, term.inst, &operands).or_else(|| {
        let (Opcode::ICmp, &[subject, bound]) = (term.opcode, &operands[..]) else { return None };
        let truth = compare_on_edge(editor, edge, term.int_predicate(), editor.term(subject), Int::of(editor, bound)?)?;
        Some(editor.function.bool(truth))
    })
}

/// The conditions of the nearest branches that an edge can only follow, with their truth.
fn facts(editor: &Editor, edge: Edge) -> impl Iterator<Item = (Term, bool)> {
    let above = |edge: &Edge| {
        let source = editor.sole_predecessor(edge.0)?;
        Some((source, editor.successor_index(edge.0, 0)))
    };
    std::iter::successors(Some(edge), above).take(DEPTH as usize).filter_map(|edge| {
        let branch = editor.term(editor.terminator(edge.0));
        (branch.opcode == Opcode::Branch).then(|| (editor.operand(branch, 0), edge.1 == 0))
    })
}

fn truth_on_edge(editor: &Editor, edge: Edge, condition: Term) -> Option<bool> {
    facts(editor, edge).find(|&(fact, _)| fact == condition).map(|(_, truth)| truth).or_else(|| {
        let (subject, bound) = (condition.opcode == Opcode::ICmp).then(|| editor.pair(condition))?;
        compare_on_edge(editor, edge, condition.int_predicate(), subject, bound.int()?)
    })
}

fn compare_on_edge(editor: &Editor, edge: Edge, predicate: IntPredicate, subject: Term, bound: Int) -> Option<bool> {
    if !is_word(subject.ty) {
        return None;
    }
    if subject.ty.is_ptr()
        && bound == 0
        && predicate.is_equality()
        && editor.is_non_null_at(subject, editor.terminator(edge.0))
    {
        return Some(predicate == IntPredicate::Ne);
    }
    decide(editor, predicate, subject, bound).or_else(|| {
        let asked = Test::new(editor, predicate, subject, bound)?;
        let known = facts(editor, edge).filter_map(|(fact, truth)| Test::of(editor, fact, truth));
        known.filter(|known| known.subject == asked.subject).find_map(|known| asked.passing.holds_for(known.passing))
    })
}

/// An edge that always leads to an unlikely exit is no likelier itself.
fn pass_on_rarity(editor: &mut Editor, branch: Term, exit: usize, edge: Edge) {
    let earlier = editor.term(editor.terminator(edge.0));
    if branch.opcode == Opcode::Branch
        && (earlier.opcode == Opcode::Branch && earlier.probability().is_none())
        && let Some(first) = branch.probability().filter(|&first| (first < 0.5) == (exit == 0))
    {
        let probability = if exit == edge.1 { first } else { 1.0 - first };
        editor.function.set_inst(earlier.value, earlier.with_probability(Some(probability)));
    }
}
