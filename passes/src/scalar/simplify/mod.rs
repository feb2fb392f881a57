//! Local rewrites of instructions and of control flow, until none applies.
//!
//! One sweep visits the blocks in reverse postorder, so an instruction's operands are already simple when it is
//! reached. Every edit goes through the methods in [`editing`], which queue whatever was swept before and may now be
//! simpler. Instructions are revisited at once, and blocks after the sweep, which keeps a large switch or join from
//! being looked at once per neighbour.
//!
//! No analysis is kept up to date. A block's *rank*, its place in that order, stands in for them:
//!
//! - An edge to a rank that is no higher is a *back edge*, and its target is a *header*. Edits make no new headers.
//! - Every block but the entry has a forward edge into it, so whatever dominates a block has no higher rank.
//! - A header that loses its last forward edge may be unreachable, and there a rewrite could make an instruction its
//!   own operand. It is left alone until the blocks are ranked again.

// Patterns name opcodes and predicates as the SDK does.
#![allow(non_upper_case_globals)]

mod blocks;
mod branches;
mod bytes;
mod chains;
mod copies;
mod dead;
mod diamonds;
mod editing;
mod finish;
mod hints;
mod instructions;
mod library;
mod members;
mod narrow;
mod phis;
mod repair;
mod rules;
mod switches;
mod tables;
mod threading;
mod widen;

use std::collections::VecDeque;

use heddle_plugin::{Attributes, Block, BlockMap, Function, List, Opcode, Pass, SideTable, Value, ValueMap};

pub(crate) fn pass() -> Pass {
    declare("simplify", false).help("Folds instructions, removes dead code and tidies control flow")
}

pub(crate) fn late_pass() -> Pass {
    declare("simplify-late", true)
        .help("Simplifies, and turns divisions by constants into multiplications and switches into tables")
}

fn declare(name: &'static str, is_late: bool) -> Pass {
    Pass::new(name, move |function| Simplifier::new(function, is_late).run())
        .flag_option("inexact", false, "Move arithmetic between float and double even where that changes its result")
        .cacheable()
}

/// How often the blocks may be ranked again. Each time frees one more level of loops that only dead loops led to.
const MAX_ROUNDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The sweep has yet to come here.
    Ahead,
    Settled,
    Queued,
}

#[derive(Clone, Copy)]
struct BlockInfo {
    rank: u32,
    is_header: bool,
    state: State,
}

struct Simplifier<'f, 's> {
    function: &'f mut Function<'s>,
    is_late: bool,
    is_swept: bool,
    /// Whether some header has lost its last forward edge.
    has_stranded_loop: bool,
    /// New instructions go before this one.
    cursor: Value,
    /// The instruction that the sweep visits next.
    upcoming: Value,

    states: ValueMap<'s, State>,
    /// The bits of each integer that are sure to be clear, and sure to be set.
    bits: ValueMap<'s, [u64; 2]>,
    info: BlockMap<'s, BlockInfo>,

    queued_values: List<'s, Value>,
    queued_blocks: VecDeque<Block>,
    /// Values that have lost a use.
    released: List<'s, Value>,
    /// Blocks that have lost a predecessor.
    bereaved: List<'s, Block>,
    /// What the late run has put off until [the end](finish).
    unfinished: List<'s, Value>,
    /// How many more times anything may be revisited. It keeps the time linear whatever the rules do.
    fuel: usize,
    threading: threading::Workspace<'s>,
}

/// Reading needs no bookkeeping, so it goes straight to the function.
impl<'s> std::ops::Deref for Simplifier<'_, 's> {
    type Target = Function<'s>;

    #[inline]
    fn deref(&self) -> &Function<'s> {
        self.function
    }
}

impl<'f, 's> Simplifier<'f, 's> {
    fn new(function: &'f mut Function<'s>, is_late: bool) -> Self {
        // Room for the values that rules make, which saves copying the tables.
        let values = function.value_limit() + function.instruction_count() / 2 + 16;
        Self {
            is_late,
            is_swept: false,
            has_stranded_loop: false,
            cursor: Value::NONE,
            upcoming: Value::NONE,
            unfinished: function.list(),
            states: SideTable::new(function.scratch(), values, State::Ahead),
            bits: SideTable::new(function.scratch(), values, [0; 2]),
            info: function.block_map(BlockInfo { rank: 0, is_header: false, state: State::Ahead }),
            queued_values: function.list(),
            queued_blocks: VecDeque::new(),
            released: function.list(),
            bereaved: function.list(),
            fuel: 32 * function.instruction_count() + 1024,
            threading: threading::Workspace::new(function),
            function,
        }
    }

    fn run(mut self) {
        let mut order = self.rank_blocks();
        order.iter().rev().for_each(|&block| self.sweep(block));
        self.is_swept = true;
        order.retain(|&block| self.info[block].is_header);
        for _ in 0..MAX_ROUNDS {
            self.settle_blocks();
            if std::mem::take(&mut self.has_stranded_loop) {
                self.rank_blocks();
            } else if !self.remove_dead_cycles(&order) {
                break;
            }
        }
        self.settle_blocks();
        finish::finish(self.function, &self.unfinished);
    }

    /// Visits a block for the first time, with all that can be appended to it.
    fn sweep(&mut self, block: Block) {
        self.upcoming = self.first(block).unwrap_or(Value::NONE);
        while let Some(value) = self.upcoming.some() {
            self.states[value] = State::Settled;
            if let Some(next) = self.next(value) {
                self.upcoming = next;
                if !self.is_inert(value) {
                    self.visit(value);
                    self.settle_values();
                }
            } else if self.simplify_terminator(block) {
                self.settle_values();
            } else if let Some(next) = self.appendable_successor(block) {
                self.upcoming = self.first(next).unwrap_or(Value::NONE);
                self.merge(next);
            } else {
                self.upcoming = Value::NONE;
                self.info[block].state = State::Settled;
                self.reshape(block);
                self.settle_values();
            }
        }
    }

    /// Follows up on the edits made so far, as far as they concern instructions and stranded blocks.
    #[inline(always)]
    fn settle_values(&mut self) {
        if self.bereaved.len() | self.released.len() | self.queued_values.len() != 0 {
            self.drain_values();
        }
    }

    #[inline(never)]
    fn drain_values(&mut self) {
        loop {
            if let Some(block) = self.bereaved.pop() {
                self.check_reachable(block);
            } else if let Some(value) = self.released.pop() {
                self.check_needed(value);
            } else if let Some(value) = self.queued_values.pop() {
                self.states[value] = State::Settled;
                if self.burn_fuel() {
                    self.visit(value);
                }
            } else {
                return;
            }
        }
    }

    fn settle_blocks(&mut self) {
        self.settle_values();
        while let Some(block) = self.queued_blocks.pop_front() {
            self.info[block].state = State::Settled;
            if !self.is_block_removed(block) && self.burn_fuel() && !self.simplify_terminator(block) {
                self.reshape(block);
            }
            self.settle_values();
        }
    }

    fn burn_fuel(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.function.count("out of fuel", usize::from(self.fuel == 0));
        self.fuel != 0
    }

    /// Tries the rewrites that involve a swept block's neighbours, and makes at most one.
    fn reshape(&mut self, block: Block) {
        let ending = self.opcode(self.terminator(block));
        let by_entry = match *self.predecessors(block) {
            [] => false,
            [head] => match self.opcode(self.terminator(head)) {
                Opcode::Branch => {
                    self.hoist_common_code(head) || ending == Opcode::Branch && self.join_tests(head, block)
                }
                _ => self.append_successor(head),
            },
            _ => self.thread_jumps(block) || self.collapse_diamond_above(block),
        };
        let _ = by_entry
            || match ending {
                Opcode::Jump => self.is_swept && self.append_successor(block) || self.bypass_empty_block(block),
                Opcode::Branch => self.is_late && self.gather_tests(block),
                Opcode::Switch => self.tabulate_switch(block),
                _ => false,
            }
            || self.is_swept && self.collapse_diamond_below(block);
    }

    fn has_attribute(&self, attribute: Attributes) -> bool {
        self.signature().attributes().contains(attribute)
    }

    /// Counts a rewrite for `--stats`, and says that one was made.
    fn did(&mut self, rewrite: &str) -> bool {
        self.function.count(rewrite, 1);
        true
    }
}
