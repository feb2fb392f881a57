//! The comparisons that hold at a place, because a branch or an assumption that dominates it says so.
//!
//! A fact is filed under each side, and under the operands of a side that is a sum or a difference.

use heddle_plugin::analysis::Dominators;
use heddle_plugin::toolkit::{Chains, has_known_bits};
use heddle_plugin::{Block, Function, IntPredicate, Opcode, Value};
use smallvec::SmallVec;

/// How many of the facts about one value are looked at, and how many of those that hold are used.
const MAX_SCANNED: usize = 48;
const MAX_USED: usize = 6;
/// How many `and`s and `or`s deep a condition is taken apart.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy)]
pub struct Fact {
    pub left: Value,
    pub predicate: IntPredicate,
    pub right: Value,
}

/// A block, or one of the edges that leave it.
#[derive(Clone, Copy)]
pub struct Place {
    block: Block,
    edge: Option<usize>,
}

impl Place {
    pub fn in_block(block: Block) -> Self {
        Self { block, edge: None }
    }

    /// The edge that is this predecessor of a block.
    pub fn before(function: &Function<'_>, block: Block, predecessor: usize) -> Self {
        Self {
            block: function.predecessors(block)[predecessor],
            edge: Some(function.successor_index(block, predecessor)),
        }
    }
}

pub struct Facts<'s> {
    pub dominators: Dominators<'s>,
    /// Each with the block that dominates all the places where it holds.
    filed: Chains<'s, Value, (Fact, Block)>,
}

impl<'s> Facts<'s> {
    pub fn of_branches(function: &Function<'s>, dominators: Dominators<'s>) -> Self {
        let mut facts = Self { dominators, filed: Chains::new(function.scratch(), function.value_limit()) };
        for &block in dominators.preorder() {
            if let &[source] = function.predecessors(block) {
                on_edge(function, source, function.successor_index(block, 0), &mut |fact| {
                    facts.file(function, fact, block)
                });
            }
        }
        facts
    }

    /// To be called once nothing more will be asked about the instructions above the assumption in its block.
    pub fn assume(&mut self, function: &Function<'s>, assumption: Value, block: Block) {
        take_apart(function, function.operand(assumption, 0), true, MAX_DEPTH, &mut |fact| {
            self.file(function, fact, block)
        });
    }

    fn file(&mut self, function: &Function<'s>, fact: Fact, scope: Block) {
        keys(function, fact).for_each(|key| self.filed.push(key, (fact, scope)));
    }

    /// The facts at a place whose left side is the value, or is a sum or a difference with it.
    pub fn about(&self, function: &Function<'_>, value: Value, place: Place) -> SmallVec<[Fact; 8]> {
        let mut found = SmallVec::new();
        if let Some(edge) = place.edge {
            on_edge(function, place.block, edge, &mut |fact| {
                if keys(function, fact).any(|key| key == value) {
                    found.push(fact);
                }
            });
        }
        let holding =
            self.filed.iter(value).take(MAX_SCANNED).filter(|it| self.dominators.dominates(it.1, place.block));
        // The pass may have replaced a side since, or an operand of one.
        let is_current = |&fact: &Fact| {
            function.opcode(fact.right) != Opcode::Removed && keys(function, fact).any(|key| key == value)
        };
        found.extend(holding.map(|(fact, _)| fact).filter(is_current).take(MAX_USED));
        found
    }
}

fn keys(function: &Function<'_>, fact: Fact) -> impl Iterator<Item = Value> {
    let is_linear = matches!(function.opcode(fact.left), Opcode::Add | Opcode::Sub);
    let parts = if is_linear { function.operands(fact.left) } else { &[] };
    parts.iter().copied().chain([fact.left]).filter(|&key| !function.is_constant(key))
}

fn on_edge(function: &Function<'_>, source: Block, edge: usize, learn: &mut impl FnMut(Fact)) {
    let terminator = function.terminator(source);
    match (function.opcode(terminator), function.operands(terminator)) {
        (Opcode::Branch, &[condition]) => take_apart(function, condition, edge == 0, MAX_DEPTH, learn),
        (Opcode::Switch, cases) if edge != 0 && has_known_bits(function.ty(cases[0])) => {
            learn(Fact { left: cases[0], predicate: IntPredicate::Eq, right: cases[edge] });
        }
        _ => {}
    }
}

fn take_apart(function: &Function<'_>, condition: Value, truth: bool, depth: u32, learn: &mut impl FnMut(Fact)) {
    let (inst, is) = (function.inst(condition), |value, truth: bool| function.const_bits(value) == Some(truth.into()));
    let both = match (inst.opcode, function.operands(condition)) {
        (Opcode::ICmp, &[left, right]) if has_known_bits(function.ty(left)) => {
            let predicate = if truth { inst.int_predicate() } else { inst.int_predicate().inverse() };
            learn(Fact { left, predicate, right });
            return learn(Fact { left: right, predicate: predicate.swapped(), right: left });
        }
        (Opcode::And, &[left, right]) if truth => [left, right],
        (Opcode::Or, &[left, right]) if !truth => [left, right],
        (Opcode::Select, &[left, right, otherwise]) if truth && is(otherwise, false) => [left, right],
        (Opcode::Select, &[left, otherwise, right]) if !truth && is(otherwise, true) => [left, right],
        _ => return,
    };
    for part in both.into_iter().filter(|_| depth > 0) {
        take_apart(function, part, truth, depth - 1, learn);
    }
}
