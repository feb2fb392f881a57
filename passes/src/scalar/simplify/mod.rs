//! Local rewrites of instructions and of control flow, until none applies.
//!
//! One sweep visits the blocks in reverse postorder, so an instruction's operands are already simple when it is
//! reached. What an edit may have made simpler is queued by the [`editor`]. Instructions are revisited at once, and
//! blocks after the sweep, which keeps a large switch or join from being looked at once per neighbour.
//!
//! This file only chooses what to try next. The rewrites are in [`rules`], [`values`] and [`mod@cfg`].

// Patterns name opcodes and predicates as the SDK does.
#![allow(non_upper_case_globals)]

mod cfg;
mod editor;
mod finish;
mod rules;
mod values;

use heddle_plugin::{Block, Function, Opcode, Pass, Value};

use cfg::threading::Threader;
use cfg::{branches, bypass, comparisons, conjunctions, diamonds, tables};
use editor::Editor;
use rules::language::Graph;

pub fn pass() -> Pass {
    declare("simplify", false).help("Folds instructions, removes dead code and tidies control flow")
}

pub fn late_pass() -> Pass {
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

struct Simplifier<'f, 's> {
    editor: Editor<'f, 's>,
    threader: Threader<'s>,
    is_swept: bool,
    /// How many more times anything may be revisited. It keeps the time linear whatever the rules do.
    fuel: usize,
}

impl<'f, 's> Simplifier<'f, 's> {
    fn new(function: &'f mut Function<'s>, is_late: bool) -> Self {
        let (threader, fuel) = (Threader::new(function), 32 * function.instruction_count() + 1024);
        Self { editor: Editor::new(function, is_late), threader, is_swept: false, fuel }
    }

    fn run(mut self) {
        for index in 0..self.editor.arguments().len() {
            self.editor.record_promise(self.editor.arguments()[index]);
        }
        let mut order = self.editor.rank_blocks();
        for &block in order.iter().rev() {
            self.sweep(block);
        }
        self.is_swept = true;
        order.retain(|&block| self.editor.is_header(block));
        for _ in 0..MAX_ROUNDS {
            self.drain_blocks();
            if self.editor.has_stranded_loop() {
                self.editor.rank_blocks();
            } else if !values::dead::remove_dead_cycles(&mut self.editor, &order, &mut self.fuel) {
                break;
            }
        }
        self.drain_blocks();
        finish::finish(self.editor.function, &self.editor.deferred);
    }

    /// Visits a block for the first time, with all that can be appended to it.
    fn sweep(&mut self, block: Block) {
        self.editor.upcoming = self.editor.first(block).unwrap_or(Value::NONE);
        while let Some(value) = self.editor.upcoming.some() {
            let editor = &mut self.editor;
            editor.settle(value);
            if let Some(next) = editor.next(value) {
                editor.upcoming = next;
                if !values::is_inert(editor, value) {
                    values::visit(editor, value);
                    self.drain_values();
                }
            } else if branches::simplify_terminator(editor, block) {
                self.drain_values();
            } else if let Some(next) = editor.appendable_successor(block) {
                editor.upcoming = editor.first(next).unwrap_or(Value::NONE);
                editor.merge(next);
            } else {
                editor.upcoming = Value::NONE;
                editor.settle_block(block);
                self.reshape(block);
                self.drain_values();
            }
        }
    }

    #[inline(always)]
    fn drain_values(&mut self) {
        if self.editor.has_pending_values() {
            self.drain_pending_values();
        }
    }

    #[inline(never)]
    fn drain_pending_values(&mut self) {
        while let Some(value) = self.editor.next_value() {
            if self.burn_fuel() {
                values::visit(&mut self.editor, value);
            }
        }
    }

    fn drain_blocks(&mut self) {
        self.drain_values();
        while let Some(block) = self.editor.next_block() {
            if self.editor.is_block_removed(block) || !self.burn_fuel() {
                continue;
            }
            if !branches::simplify_terminator(&mut self.editor, block) {
                self.reshape(block);
            }
            self.drain_values();
        }
    }

    fn burn_fuel(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.editor.function.count("out of fuel", usize::from(self.fuel == 0));
        self.fuel != 0
    }

    /// Tries the rewrites that involve a swept block's neighbours, and makes at most one.
    fn reshape(&mut self, block: Block) {
        if self.reshape_entry(block) {
            return;
        }
        if self.reshape_exit(block) {
            return;
        }
        if self.is_swept
            && let Some(head) = diamonds::collapse_below(&mut self.editor, block)
        {
            self.tidy_diamond(head);
        }
    }

    /// The rewrites of the edges into a block.
    fn reshape_entry(&mut self, block: Block) -> bool {
        let editor = &mut self.editor;
        match *editor.predecessors(block) {
            [] => false,
            [head] if editor.opcode(editor.terminator(head)) == Opcode::Branch => {
                if branches::hoist_common_code(editor, head) {
                    return true;
                }
                comparisons::join_tests(editor, head, block)
            }
            [head] => editor.append_successor(head),
            _ => {
                if self.threader.thread_jumps(editor, block) {
                    return true;
                }
                let Some(head) = diamonds::collapse_above(editor, block) else {
                    return conjunctions::join_conditions_above(editor, block);
                };
                self.tidy_diamond(head);
                true
            }
        }
    }

    /// The rewrites of the edges out of a block.
    fn reshape_exit(&mut self, block: Block) -> bool {
        let editor = &mut self.editor;
        match editor.opcode(editor.terminator(block)) {
            Opcode::Jump => {
                if self.is_swept && editor.append_successor(block) {
                    return true;
                }
                bypass::bypass_empty_block(editor, block)
            }
            Opcode::Branch if editor.is_late() => comparisons::gather_tests(editor, block),
            Opcode::Switch if self.is_swept => tables::tabulate_switch(editor, block),
            Opcode::Switch => {
                // Its cases are not simple yet.
                editor.revisit_block(block);
                false
            }
            _ => false,
        }
    }

    /// Makes one block of a collapsed diamond at once, so that an enclosing diamond finds a single block for its arm
    /// when the sweep comes to its join.
    fn tidy_diamond(&mut self, head: Block) {
        self.drain_values();
        if !self.editor.is_block_removed(head) {
            self.editor.append_successor(head);
        }
    }
}
