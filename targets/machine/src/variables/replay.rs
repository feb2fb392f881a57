//! Follows the code in the order of its bytes, and notes where each piece of a variable is.
//!
//! A debugger stops between machine instructions, which one event may have several of, and looks at a caller's frame as
//! if it stood within the call. So unless an event is a single plain step, what it overwrites is good only at its first byte.

use gimli::{DwOp, constants as dw};
use heddle_plugin::variables::{Binding, CallValue, Span, Term, VariableRecords, Variables};
use heddle_plugin::{Block, Opcode, Symbol, Value};

use super::describe::Describer;
use super::facts::{Entries, Facts};
use super::{Event, Finished, PieceRange};
use crate::code::Inst;
use crate::program::Control;
use crate::reg::Class;
use crate::regalloc::Move;
use crate::{Isa, NONE, refill};

/// A piece that is bound.
#[derive(Clone, Copy)]
struct Active {
    piece: u32,
    term: u32,
    /// The names that its place depends on.
    consulted: u64,
    /// Its range that has not ended yet, or [`NONE`] while it is nowhere.
    range: u32,
}

#[derive(Default)]
pub struct Buffers {
    pub ranges: Vec<PieceRange>,
    /// What the ranges' expressions are runs of.
    pub bytes: Vec<u8>,
    facts: Facts,
    spare: Facts,
    /// In order of piece.
    active: Vec<Active>,
    previous: Vec<Active>,
    /// The pieces that are bound throughout, to an address that needs a register.
    constant: Vec<Active>,
    /// By piece, its latest range.
    latest: Vec<u32>,
    /// By value, its place in its block.
    ranks: Vec<u32>,
}

struct Replay<'a, 's, I: Isa> {
    finished: &'a Finished<'a, 's, I>,
    variables: Variables<'a>,
    entries: &'a Entries,
    own: &'a mut Buffers,
    entry_value: DwOp,
    /// Those of the current block that are yet to come.
    changes: &'a [Binding],
}

pub fn run<I: Isa>(
    finished: &Finished<'_, '_, I>,
    variables: Variables<'_>,
    trace: impl Iterator<Item = (u32, Event)> + Clone,
    entries: &mut Entries,
    own: &mut Buffers,
    records: &mut VariableRecords,
) {
    let function = finished.function;
    let entry_value =
        if function.flag("Dwarf Version") >= Some(5) { dw::DW_OP_entry_value } else { dw::DW_OP_GNU_entry_value };
    own.ranges.clear();
    own.bytes.clear();
    own.active.clear();
    own.constant.clear();
    own.facts.set(&[]);
    refill(&mut own.latest, variables.pieces.len(), NONE);
    let mut replay = Replay { finished, variables, entries, own, entry_value, changes: &[] };
    for &Binding { piece, term, .. } in variables.fixed {
        let mut fixed = Active { piece, term, consulted: 0, range: NONE };
        replay.refresh(&mut fixed, 0);
        replay.own.constant.extend((fixed.consulted != 0).then_some(fixed));
    }
    if !variables.blocks.is_empty() || !own.constant.is_empty() {
        entries.compute(finished);
    } else if function.opt_level() > 0 {
        entries.clear();
    } else {
        return;
    }
    refill(&mut own.ranks, function.value_limit(), 0);
    for block in function.blocks().filter(|_| !variables.blocks.is_empty()) {
        function.instructions(block).zip(1..).for_each(|(value, rank)| own.ranks[value.index()] = rank);
    }
    Replay { finished, variables, entries, own, entry_value, changes: &[] }.follow(trace, records);
}

impl<'a, I: Isa> Replay<'a, '_, I> {
    fn follow(&mut self, mut trace: impl Iterator<Item = (u32, Event)> + Clone, records: &mut VariableRecords) {
        let &Finished { flow, code, allocation, size, .. } = self.finished;
        // The instruction whose results are not there yet.
        let mut running: Option<&Inst> = None;
        while let Some((start, event)) = trace.next() {
            if let (Event::Called { is_tail }, Some(inst)) = (event, running) {
                self.note_call(inst, start, is_tail, records);
                continue;
            }
            if let Some(inst) = running.take() {
                self.own.facts.define(code, inst);
            }
            let end = trace.clone().find(|next| !matches!(next.1, Event::Called { .. })).map_or(size, |next| next.0);
            let second_byte = end.min(start + 1);
            match event {
                Event::Block(block) => {
                    self.own.facts.set(self.entries.of(block));
                    self.enter(block, start);
                    // Slots take no code, and the parameters are bound after them.
                    let mut roots = code.insts_of(block).iter().map(|inst| self.root(inst));
                    let first = roots.find(|&root| self.finished.function.opcode(root) != Opcode::Alloca);
                    first.into_iter().for_each(|root| self.advance(root, start));
                    self.update(start);
                }
                Event::Edge(edge) => {
                    let to = flow.edges[edge as usize].to;
                    self.own.facts.set(self.entries.of(to));
                    self.own.facts.forget_targets(allocation.moves_on(edge));
                    self.enter(to, start);
                    self.update(start);
                }
                Event::Moves(index) => {
                    let (moves, root) =
                        (allocation.moves_before(index as usize), self.root(&code.insts[index as usize]));
                    self.advance(root, start);
                    self.update(start);
                    if moves.len() > 1 {
                        self.update_during(moves, second_byte);
                    }
                    self.own.facts.apply(moves);
                }
                Event::Instruction(index) => {
                    let inst = running.insert(&code.insts[index as usize]);
                    self.advance(self.root(inst), start);
                    self.update(start);
                    self.start_instruction(inst, second_byte);
                }
                Event::Called { .. } => {}
            }
        }
    }

    fn root(&self, inst: &Inst) -> Value {
        self.finished.program.sequences[inst.payload as usize].root
    }

    fn start_instruction(&mut self, inst: &Inst, second_byte: u32) {
        let Finished { code, program, .. } = self.finished;
        let (steps, operands) = (program.steps_of(inst), code.operands_of(inst));
        let leaves = matches!(steps.last().and_then(I::as_control), Some(Control::Return | Control::TailCall(_)));
        let result = operands.iter().find(|operand| !operand.is_use());
        let moves_first =
            operands.iter().any(|operand| operand.is_tied() && result.is_some_and(|it| it.reg != operand.reg));
        if leaves {
            self.own.facts.set(&[]);
        } else {
            self.own.facts.clobber(code, inst);
        }
        if steps.len() > 1 || inst.is_call || leaves || moves_first {
            self.update(second_byte);
        }
    }

    /// Takes up the bindings that a block starts with.
    fn enter(&mut self, block: u32, at: u32) {
        let source = Block::from_raw(self.finished.flow.blocks[block as usize].source);
        let Some(runs) = self.variables.blocks.get(source.index()) else { return };
        self.changes = &self.variables.bindings[runs.changes.range()];
        let mut entry =
            self.variables.bindings[runs.entry.range()].iter().filter(|it| it.term != Term::UNKNOWN).peekable();
        // Few pieces differ from block to block, and those of inlined calls come last.
        let stays = |active: &&Active| entry.next_if(|it| (it.piece, it.term) == (active.piece, active.term)).is_some();
        let (same, mut previous) =
            (self.own.active.iter().take_while(stays).count(), std::mem::take(&mut self.own.previous));
        previous.extend(self.own.active.drain(same..));
        let mut old = previous.drain(..).peekable();
        for &Binding { piece, term, .. } in entry {
            while let Some(ended) = old.next_if(|it| it.piece < piece) {
                self.close(ended.range, at);
            }
            let mut active =
                old.next_if(|it| it.piece == piece).unwrap_or(Active { piece, term: NONE, consulted: 0, range: NONE });
            if std::mem::replace(&mut active.term, term) != term {
                self.refresh(&mut active, at);
            }
            self.own.active.push(active);
        }
        old.for_each(|ended| self.close(ended.range, at));
        self.own.previous = previous;
    }

    /// Makes the changes that come before an instruction of the IR.
    #[inline]
    fn advance(&mut self, root: Value, at: u32) {
        while let [Binding { before, piece, term }, ref rest @ ..] = *self.changes
            && self.own.ranks[before.index()] <= self.own.ranks[root.index()]
        {
            self.changes = rest;
            let found = self.own.active.binary_search_by_key(&piece, |active| active.piece);
            let mut active =
                Active { piece, term, consulted: 0, range: found.map_or(NONE, |it| self.own.active[it].range) };
            self.refresh(&mut active, at);
            match (found, term) {
                (Ok(index), Term::UNKNOWN) => _ = self.own.active.remove(index),
                (Ok(index), _) => self.own.active[index] = active,
                (Err(_), Term::UNKNOWN) => {}
                (Err(index), _) => self.own.active.insert(index, active),
            }
        }
    }

    /// Looks again for each piece whose place may have changed.
    #[inline]
    fn update(&mut self, at: u32) {
        let changed = std::mem::take(&mut self.own.facts.changed);
        if changed == 0 {
            return;
        }
        let mut lists = [std::mem::take(&mut self.own.active), std::mem::take(&mut self.own.constant)];
        for list in &mut lists {
            list.iter_mut()
                .filter(|active| active.consulted & changed != 0)
                .for_each(|active| self.refresh(active, at));
        }
        [self.own.active, self.own.constant] = lists;
    }

    /// Updates with only the facts that hold all through some moves.
    fn update_during(&mut self, moves: &[Move], at: u32) {
        let Buffers { facts, spare, .. } = &mut *self.own;
        spare.set(facts.all());
        spare.changed = 0;
        spare.forget_targets(moves);
        facts.changed |= spare.changed;
        std::mem::swap(facts, spare);
        self.update(at);
        std::mem::swap(&mut self.own.facts, &mut self.own.spare);
    }

    fn close(&mut self, range: u32, at: u32) {
        if let Some(range) = self.own.ranges.get_mut(range as usize) {
            range.end = at;
        }
    }

    fn refresh(&mut self, active: &mut Active, at: u32) {
        let Self { finished, variables, entry_value, .. } = *self;
        let Buffers { ranges, bytes, facts, latest, .. } = &mut *self.own;
        let start = bytes.len();
        let mut describer =
            Describer { finished, terms: variables.terms, facts, out: bytes, entry_value, consulted: 0 };
        describer.variable(active.term);
        active.consulted = describer.consulted;

        let latest = &mut latest[active.piece as usize];
        if let Some(open) = ranges.get_mut(std::mem::replace(&mut active.range, NONE) as usize) {
            open.end = at;
        }
        match ranges.get_mut(*latest as usize) {
            _ if bytes.len() == start => {}
            Some(last) if last.end == at && bytes[last.expression.range()] == bytes[start..] => {
                bytes.truncate(start);
                (last.end, active.range) = (finished.size, *latest);
            }
            _ => {
                let expression = Span { start: start as u32, len: (bytes.len() - start) as u32 };
                (active.range, *latest) = (ranges.len() as u32, ranges.len() as u32);
                ranges.push(PieceRange { piece: active.piece, start: at, end: finished.size, expression });
            }
        }
    }

    /// Once the facts are those that hold during the call.
    fn note_call(&mut self, inst: &Inst, end: u32, is_tail: bool, records: &mut VariableRecords) {
        let (Self { finished, entry_value, .. }, root) = (&*self, self.root(inst));
        let Finished { function, code, .. } = finished;
        let callee = function.opcode(root).is_call().then(|| function.direct_callee(root)).flatten();
        let callee = callee.filter(|&callee| !function.symbol_name(callee).starts_with("llvm."));
        let call = CallValue {
            end,
            callee: callee.unwrap_or(Symbol::NONE),
            register: 0,
            is_tail: is_tail.into(),
            expression: Span::default(),
        };
        if is_tail {
            return records.calls.push(call);
        } else if callee.is_none() || function.opt_level() == 0 {
            return;
        }
        let passed = code.operands_of(inst).iter().filter(|operand| operand.is_use() && operand.fixed.is_some());
        for operand in passed.filter(|operand| code.info(operand.vreg).class == Class::Int) {
            let (start, out) = (records.expressions.len(), &mut records.expressions);
            Describer { finished, terms: &[], facts: &self.own.facts, out, entry_value: *entry_value, consulted: 0 }
                .argument(operand.vreg);
            let expression = Span { start: start as u32, len: (records.expressions.len() - start) as u32 };
            records.calls.extend((expression.len != 0).then(|| CallValue {
                register: I::dwarf_number(operand.fixed),
                expression,
                ..call
            }));
        }
    }
}
