//! The SSA updater: given what a variable holds at the end of some blocks, finds what it holds anywhere else.
//!
//! A query walks back to the definitions, and supposes a phi in every block on the way. Each whose operands are itself
//! and one other thing is then struck out, until none is left; only the rest enter the function. In a reducible graph
//! that is the least set of phis (Braun and others, 2013).

use crate::{Block, BlockMap, Function, List, Use, Value};

/// Where a variable's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// The search has not come here.
    Unknown,
    /// No path leads here, so any value will do.
    Unreachable,
    /// There is no definition on the way from the entry.
    Initial,
    /// The definition at the end of this block.
    End(Block),
    /// Whatever reaches the start of this block: a phi, if that is the block's own answer.
    Start(Block),
}

#[derive(Clone, Copy)]
struct Entry {
    definition: Value,
    at_start: Source,
    phi: Value,
}

const EMPTY: Entry = Entry { definition: Value::NONE, at_start: Source::Unknown, phi: Value::NONE };

/// How [`SsaRepair::at_start_with`] treats an edge.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum EdgeKind {
    /// It carries what the variable holds at the end of its source.
    Plain,
    /// The same, and its target gets a phi even if there is only one thing to choose from.
    NeedsPhi,
    /// It brings back what its target started with, as the back edge of a loop that leaves the variable alone does.
    Unchanged,
}

/// Restores SSA form for a value that has gained further definitions, or no longer dominates its uses.
///
/// [`Self::repair`] does that in one call. Otherwise [`start`](Self::start) a variable, [`define`](Self::define) it,
/// and ask what it holds [at the start](Self::at_start) or [at the end](Self::at_end) of any block. No edge may change
/// between the queries about one variable.
///
/// It needs no analysis. A variable takes time for each block in which it is live.
#[doc(alias = "SSAUpdater", alias = "SsaUpdater")]
pub struct SsaRepair<'s> {
    entries: BlockMap<'s, Entry>,
    touched: List<'s, Block>,
    initial: Value,
    /// Whether a phi was struck out because two definitions happen to be equal.
    rests_on_values: bool,
    phis: List<'s, Value>,
    /// The blocks whose supposed phi the current query has not struck out.
    joins: List<'s, Block>,
    /// The search's open blocks, each with how many of its predecessors have been tried.
    path: List<'s, (Block, usize)>,
    /// How often any query has looked at a block.
    pub(super) steps: usize,
}

impl<'s> SsaRepair<'s> {
    /// One for all the repairs that a pass makes in a function.
    pub fn new(function: &Function<'s>) -> Self {
        Self {
            entries: BlockMap::new(function.scratch(), 0, EMPTY),
            touched: function.list(),
            initial: Value::NONE,
            rests_on_values: false,
            phis: function.list(),
            joins: function.list(),
            path: function.list(),
            steps: 0,
        }
    }

    /// Makes each use of the first definition take whichever of them ran last, or poison if none has.
    ///
    /// They are instructions of one type, in different blocks. A use in one of those blocks must follow the definition.
    pub fn repair(&mut self, function: &mut Function<'s>, definitions: &[Value]) {
        let original = definitions[0];
        self.start(function.poison(function.ty(original)));
        for &definition in definitions {
            self.define(function.block_of(definition).expect("a definition is in no block"), definition);
        }
        let mut uses = function.collect(function.uses(original));
        self.rewrite_uses(function, original, &mut uses, |_, _| EdgeKind::Plain);
    }

    /// Turns to a new variable, which holds the constant `initial` when the function starts.
    pub fn start(&mut self, initial: Value) {
        for block in self.touched.drain(..) {
            self.entries[block] = EMPTY;
        }
        self.phis.clear();
        (self.initial, self.rests_on_values) = (initial, false);
    }

    /// A quicker [`Self::start`], for a variable that will be defined in the very blocks that the last one was. No edge
    /// may have changed, nor its [kind](EdgeKind).
    pub fn restart(&mut self, function: &Function<'s>, initial: Value) {
        if self.rests_on_values {
            return self.start(initial);
        }
        for phi in self.phis.drain(..) {
            self.entries[function.block_of(phi).expect("a new phi has been removed")].phi = Value::NONE;
        }
        self.initial = initial;
    }

    /// Says what the variable holds at the end of a block. All such blocks come before the first query. Afterwards a
    /// definition may be replaced, by one that has taken over its uses.
    pub fn define(&mut self, block: Block, value: Value) {
        if std::mem::replace(&mut self.entries[block].definition, value) == Value::NONE {
            self.touched.push(block);
        }
    }

    /// Says that the variable holds its initial value again at the end of a block, unless it is defined there.
    pub fn reset(&mut self, block: Block) {
        if self.entries[block].definition == Value::NONE {
            self.define(block, self.initial);
        }
    }

    /// What the variable holds at the end of a block.
    pub fn at_end(&mut self, function: &mut Function<'s>, block: Block) -> Value {
        self.entries[block].definition.some().unwrap_or_else(|| self.at_start(function, block))
    }

    /// What the variable holds at the start of a block.
    pub fn at_start(&mut self, function: &mut Function<'s>, block: Block) -> Value {
        self.at_start_with(function, block, |_, _| EdgeKind::Plain)
    }

    /// [`Self::at_start`], where `kind` says how to treat the edges from one block to another.
    pub fn at_start_with(
        &mut self,
        function: &mut Function<'s>,
        block: Block,
        kind: impl Fn(Block, Block) -> EdgeKind,
    ) -> Value {
        if self.entries[block].at_start == Source::Unknown {
            self.search(function, block, &kind);
        }
        let (mut filled, source) = (self.phis.len(), self.resolve(block));
        let result = self.materialize(function, source);
        while let Some(&phi) = self.phis.get(filled) {
            filled += 1;
            let join = function.block_of(phi).expect("a new phi stands in a block");
            for edge in 0..function.predecessors(join).len() {
                let from = function.predecessors(join)[edge];
                let source =
                    if kind(from, join) == EdgeKind::Unchanged { Source::Start(join) } else { self.leaving(from) };
                let incoming = self.materialize(function, source);
                function.set_operand(phi, edge, incoming);
            }
        }
        result
    }

    /// Makes these uses of `original` read the variable instead. A use in a block that defines it follows the definition.
    /// New phis take the name and the source location of `original`.
    pub fn rewrite_uses(
        &mut self,
        function: &mut Function<'s>,
        original: Value,
        uses: &mut [Use],
        kind: impl Fn(Block, Block) -> EdgeKind,
    ) {
        // The order of a use list is an accident, and must not decide that of the phis.
        uses.sort_unstable_by_key(|found| (found.user, found.index));
        for &mut found in uses {
            let block = function.block_of_use(found);
            let value =
                self.entries[block].definition.some().unwrap_or_else(|| self.at_start_with(function, block, &kind));
            if value != original {
                function.set_operand(found.user, found.index, value);
            }
        }
        for &phi in &self.phis {
            function.copy_source(phi, original);
        }
    }

    /// The phis that have been added for the variable.
    pub fn new_phis(&self) -> &[Value] {
        &self.phis
    }

    /// Finds the source of each block, not met before, whose start leads to that of `block` past no definition.
    fn search(&mut self, function: &Function<'s>, block: Block, kind: &impl Fn(Block, Block) -> EdgeKind) {
        self.open(block);
        while let Some((block, tried)) = self.path.last_mut() {
            let block = *block;
            if let Some(&from) = function.predecessors(block).get(*tried) {
                *tried += 1;
                let Entry { definition, at_start, .. } = self.entries[from];
                if definition == Value::NONE && at_start == Source::Unknown && kind(from, block) != EdgeKind::Unchanged
                {
                    self.open(from);
                }
            } else {
                self.path.pop();
                if !self.strike_out(function, block, kind) {
                    self.joins.push(block);
                }
            }
        }
        // Blocks were finished after their predecessors, so only a cycle can have hidden a phi that is not needed.
        let mut joins = std::mem::replace(&mut self.joins, function.list());
        loop {
            let before = joins.len();
            joins.retain(|&join| !self.strike_out(function, join, kind));
            if joins.len() == before {
                break;
            }
        }
        joins.clear();
        self.joins = joins;
    }

    fn open(&mut self, block: Block) {
        self.entries[block].at_start = Source::Start(block);
        self.touched.push(block);
        self.path.push((block, 0));
    }

    /// Strikes out the phi supposed in a block if it has only one thing to choose from.
    fn strike_out(&mut self, function: &Function<'s>, block: Block, kind: &impl Fn(Block, Block) -> EdgeKind) -> bool {
        self.steps += 1;
        let mut only = if block == Block::ENTRY { Source::Initial } else { Source::Unreachable };
        for &from in function.predecessors(block) {
            let source = match kind(from, block) {
                EdgeKind::Plain => self.leaving(from),
                EdgeKind::NeedsPhi => return false,
                EdgeKind::Unchanged => continue,
            };
            if source == only || source == Source::Start(block) || source == Source::Unreachable {
                continue;
            }
            if only == Source::Unreachable {
                only = source;
            } else if self.value(source) != Value::NONE && self.value(source) == self.value(only) {
                self.rests_on_values = true;
            } else {
                return false;
            }
        }
        self.entries[block].at_start = only;
        true
    }

    #[inline]
    fn leaving(&mut self, block: Block) -> Source {
        if self.entries[block].definition == Value::NONE { self.resolve(block) } else { Source::End(block) }
    }

    /// Follows phis that were struck out, and shortens the way for the next time.
    #[inline]
    fn resolve(&mut self, mut block: Block) -> Source {
        let mut last = self.entries[block].at_start;
        while let Source::Start(earlier) = last
            && self.entries[earlier].at_start != last
        {
            last = self.entries[earlier].at_start;
        }
        while let source @ Source::Start(earlier) = self.entries[block].at_start
            && source != last
        {
            self.entries[block].at_start = last;
            block = earlier;
        }
        last
    }

    /// `NONE` for a phi that has not been made.
    #[inline]
    fn value(&self, source: Source) -> Value {
        match source {
            Source::End(block) => self.entries[block].definition,
            Source::Start(block) => self.entries[block].phi,
            Source::Unknown | Source::Unreachable | Source::Initial => self.initial,
        }
    }

    /// A phi that this adds still lacks its operands.
    fn materialize(&mut self, function: &mut Function<'s>, source: Source) -> Value {
        if let Source::Start(block) = source
            && self.entries[block].phi == Value::NONE
        {
            self.entries[block].phi = function.add_phi(block, function.ty(self.initial), &[]);
            self.phis.push(self.entries[block].phi);
        }
        self.value(source)
    }
}
