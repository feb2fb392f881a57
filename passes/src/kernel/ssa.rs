//! An SSA updater: given what a variable holds at the end of some blocks, finds what it holds anywhere else.
//!
//! A query walks back to the definitions, and supposes a phi in every block on the way. Each whose operands are itself
//! and one other thing is then struck out, until none is left; only the rest enter the function. In a reducible graph
//! that is the least set of phis (Braun and others, 2013). It needs no dominators, so the graph may have changed since
//! any analysis, but it must not change between the queries about one variable.
//!
//! The SDK's `SsaRepair` only redirects the uses of an instruction. Here a definition may be a constant, and may be
//! built from the answer to an earlier query.

use heddle_plugin::{Block, BlockMap, Function, List, Type, Value};

/// Where a variable's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// There is no definition on the way from the entry.
    Nowhere,
    /// The definition at the end of this block.
    End(Block),
    /// Whatever reaches the start of this block: a phi, if that is the block's own answer.
    Start(Block),
}

#[derive(Clone, Copy)]
struct Entry {
    definition: Value,
    at_start: Option<Source>,
    phi: Value,
}

impl Entry {
    const EMPTY: Self = Self { definition: Value::NONE, at_start: None, phi: Value::NONE };
}

/// Serves one variable at a time.
pub struct Updater<'s> {
    entries: BlockMap<'s, Entry>,
    touched: List<'s, Block>,
    initial: Value,
}

impl<'s> Updater<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self { entries: function.block_map(Entry::EMPTY), touched: function.list(), initial: Value::NONE }
    }

    /// Turns to a new variable, which holds the constant `initial` when the function starts.
    pub fn start(&mut self, initial: Value) {
        self.touched.drain(..).for_each(|block| self.entries[block] = Entry::EMPTY);
        self.initial = initial;
    }

    /// Says what the variable holds at the end of a block. All such blocks come before the first query. Afterwards a
    /// definition may be replaced, by one that has taken over its uses.
    pub fn define(&mut self, block: Block, value: Value) {
        self.entries[block].definition = value;
        self.touched.push(block);
    }

    /// Says that the variable holds its initial value again at the end of a block, unless it is defined there.
    pub fn reset(&mut self, block: Block) {
        if self.entries[block].definition == Value::NONE {
            self.define(block, self.initial);
        }
    }

    pub fn at_end(&mut self, function: &mut Function<'s>, block: Block) -> Value {
        self.entries[block].definition.some().unwrap_or_else(|| self.at_start(function, block))
    }

    pub fn at_start(&mut self, function: &mut Function<'s>, block: Block) -> Value {
        let found = self.explore(function, block);
        while found.iter().rev().fold(false, |progress, &block| self.strike_out(function, block) | progress) {}

        let needs_phi = |&&block: &&Block| self.entries[block].at_start == Some(Source::Start(block));
        let (joins, ty): (_, Type) = (function.collect(found.iter().filter(needs_phi)), function.ty(self.initial));
        for &&join in &joins {
            self.entries[join].phi = function.add_phi(join, ty, &[]);
        }
        for &&join in &joins {
            let operands = function.collect(function.predecessors(join).iter().map(|&from| {
                let source = self.leaving(from);
                self.value(source)
            }));
            function.set_operands(self.entries[join].phi, &operands);
        }
        let source = self.resolve(Source::Start(block));
        self.value(source)
    }

    /// Supposes a phi in each block, not met before, whose start leads to that of `block` past no definition.
    fn explore(&mut self, function: &Function<'s>, block: Block) -> List<'s, Block> {
        let (mut found, mut pending) = (function.list(), function.collect([block]));
        while let Some(block) = pending.pop() {
            if self.entries[block].at_start.is_none() {
                self.entries[block].at_start = Some(Source::Start(block));
                found.push(block);
                let is_open = |from: &&Block| self.entries[**from].definition == Value::NONE;
                pending.extend(function.predecessors(block).iter().filter(is_open));
            }
        }
        self.touched.extend(&found);
        found
    }

    /// Strikes out the phi supposed in a block if it has only one thing to choose from.
    fn strike_out(&mut self, function: &Function<'s>, block: Block) -> bool {
        let own = Source::Start(block);
        if self.entries[block].at_start != Some(own) {
            return false;
        }
        let mut only = None;
        for &from in function.predecessors(block) {
            let source = self.leaving(from);
            if source != own && !self.agree(*only.get_or_insert(source), source) {
                return false;
            }
        }
        self.entries[block].at_start = Some(only.unwrap_or(Source::Nowhere));
        true
    }

    fn agree(&self, first: Source, second: Source) -> bool {
        first == second || self.value(first) != Value::NONE && self.value(first) == self.value(second)
    }

    fn leaving(&mut self, block: Block) -> Source {
        if self.entries[block].definition == Value::NONE {
            self.resolve(Source::Start(block))
        } else {
            Source::End(block)
        }
    }

    /// Follows phis that were struck out, and shortens the way for the next time.
    fn resolve(&mut self, start: Source) -> Source {
        let next = |entries: &BlockMap<'s, Entry>, source| match source {
            Source::Start(block) => entries[block].at_start.filter(|&next| next != source),
            _ => None,
        };
        let last = std::iter::successors(Some(start), |&source| next(&self.entries, source)).last().unwrap_or(start);
        let mut source = start;
        while let (Source::Start(block), Some(following)) = (source, next(&self.entries, source)) {
            (self.entries[block].at_start, source) = (Some(last), following);
        }
        last
    }

    fn value(&self, source: Source) -> Value {
        match source {
            Source::Nowhere => self.initial,
            Source::End(block) => self.entries[block].definition,
            Source::Start(block) => self.entries[block].phi,
        }
    }
}
