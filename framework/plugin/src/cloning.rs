//! Cloning blocks, and repairing SSA form afterwards.

use crate::{Block, BlockMap, Function, List, Opcode, Use, Value, ValueMap};

/// Copies blocks, and knows its latest copy. Keep one for all the copies that a pass makes in a function.
pub struct Cloner<'s> {
    blocks: BlockMap<'s, Block>,
    values: ValueMap<'s, Value>,
    copied_blocks: List<'s, Block>,
    copied_values: List<'s, Value>,
    repair: SsaRepair<'s>,
}

impl<'s> Cloner<'s> {
    /// One that has copied nothing yet.
    pub fn new(function: &Function<'s>) -> Self {
        Self {
            blocks: function.block_map(Block::NONE),
            values: function.value_map(Value::NONE),
            copied_blocks: function.list(),
            copied_values: function.list(),
            repair: SsaRepair::new(function),
        }
    }

    /// A block's latest copy; the block itself if it was not among the latest.
    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].some().unwrap_or(original)
    }

    /// An instruction's latest copy; the value itself if it was not among the latest.
    pub fn value(&self, original: Value) -> Value {
        self.values[original].some().unwrap_or(original)
    }

    /// Copies any set of blocks, and sends some of the edges that lead to them, each given by its source and its index
    /// there, to the copies. Edges among the blocks are copied with them. Phis are added where the two versions meet.
    ///
    /// The program behaves as before, provided that no edge is from an `IndirectJump`, and no call is `convergent`.
    pub fn clone_blocks(&mut self, function: &mut Function<'s>, blocks: &[Block], entering: &[(Block, usize)]) {
        self.copied_blocks.drain(..).for_each(|original| self.blocks[original] = Block::NONE);
        self.copied_values.drain(..).for_each(|original| self.values[original] = Value::NONE);
        self.copied_blocks.extend_from_slice(blocks);
        for &block in blocks {
            assert!(self.blocks[block] == Block::NONE, "a block is listed twice");
            self.blocks[block] = function.add_block();
        }
        // The copies read the original values until the repair, which finds the definition that reaches each.
        blocks.iter().for_each(|&block| self.copy_instructions(function, block));
        for &block in blocks {
            for edge in 0..function.successors(block).len() {
                let (target, old) = (function.successors(block)[edge], function.predecessor_index(block, edge));
                let new = function.predecessor_index(self.block(block), edge);
                for (phi, value) in incoming(function, target, old) {
                    function.set_operand(self.value(phi), new, value);
                }
            }
        }
        for &(source, edge) in entering {
            let target = function.successors(source)[edge];
            let carried = incoming(function, target, function.predecessor_index(source, edge));
            let new = function.set_successor(source, edge, self.block(target));
            carried.into_iter().for_each(|(phi, value)| function.set_operand(self.value(phi), new, value));
        }
        for &original in &self.copied_values {
            self.repair.repair(function, &[original, self.values[original]]);
        }
    }

    fn copy_instructions(&mut self, function: &mut Function<'s>, block: Block) {
        let (home, mut walk) = (self.block(block), function.walk(block));
        while let Some(original) = walk.next(function) {
            let inst = function.inst(original);
            let copy = if inst.opcode == Opcode::Phi {
                function.add_phi(home, inst.ty, &[])
            } else if inst.opcode.is_terminator() {
                let operands = function.collect(function.operands(original).iter().copied());
                let targets = function.collect(function.successors(block).iter().map(|&target| self.block(target)));
                function.set_terminator(home, inst, &operands, &targets)
            } else {
                function.at_end(home).copy(original)
            };
            function.copy_source(copy, original);
            self.values[original] = copy;
            self.copied_values.push(original);
        }
    }
}

/// Each of a block's phis, with its operand for one predecessor.
fn incoming<'s>(function: &Function<'s>, block: Block, predecessor: usize) -> List<'s, (Value, Value)> {
    function.collect(function.phis(block).map(|phi| (phi, function.operand(phi, predecessor))))
}

/// What a block has of the value that is being repaired.
#[derive(Clone, Copy, PartialEq)]
enum Holding {
    /// The value is not needed there.
    Nothing,
    /// It is needed, and no definition has been seen to arrive.
    Awaited,
    Passed(Value),
    /// It is defined there, perhaps by a new phi.
    Defined(Value),
}

impl Holding {
    fn value(self) -> Option<Value> {
        if let Self::Passed(value) | Self::Defined(value) = self { Some(value) } else { None }
    }
}

/// Restores SSA form for a value that has gained further definitions, or no longer dominates its uses.
///
/// It needs no analysis. A repair takes time for each block in which the value is live.
pub struct SsaRepair<'s> {
    holdings: BlockMap<'s, Holding>,
    /// The blocks that await the value, after their predecessors where that is possible.
    live: List<'s, Block>,
    uses: List<'s, Use>,
    stack: List<'s, (Block, usize)>,
    phis: List<'s, (Block, Value)>,
}

impl<'s> SsaRepair<'s> {
    /// One for all the repairs that a pass makes in a function.
    pub fn new(function: &Function<'s>) -> Self {
        let holdings = function.block_map(Holding::Nothing);
        Self { holdings, live: function.list(), uses: function.list(), stack: function.list(), phis: function.list() }
    }

    /// Makes each use of the first definition take whichever of them ran last, or poison if none has.
    ///
    /// They are instructions of one type, in different blocks. A use in one of those blocks must follow the definition.
    pub fn repair(&mut self, function: &mut Function<'s>, definitions: &[Value]) {
        let home = |function: &Function<'_>, value| function.block_of(value).expect("a definition is in no block");
        let original = definitions[0];
        for &definition in definitions {
            self.holdings[home(function, definition)] = Holding::Defined(definition);
        }
        self.uses.extend(function.uses(original));
        for index in 0..self.uses.len() {
            self.await_at(function, function.block_of_use(self.uses[index]));
        }
        while self.propagate(function, original) {}

        let value_at = |function: &mut Function<'_>, block| {
            self.holdings[block].value().unwrap_or_else(|| function.poison(function.ty(original)))
        };
        for (block, phi) in self.phis.drain(..) {
            for index in 0..function.predecessors(block).len() {
                let value = value_at(function, function.predecessors(block)[index]);
                function.set_operand(phi, index, value);
            }
        }
        for found in self.uses.drain(..) {
            let value = value_at(function, function.block_of_use(found));
            function.set_operand(found.user, found.index, value);
        }
        for block in self.live.drain(..).chain(definitions.iter().map(|&definition| home(function, definition))) {
            self.holdings[block] = Holding::Nothing;
        }
    }

    /// Searches backwards, as far as the definitions.
    fn await_at(&mut self, function: &Function<'_>, block: Block) {
        let mut upcoming = Some(block);
        loop {
            if let Some(block) = upcoming.filter(|&block| self.holdings[block] == Holding::Nothing) {
                self.holdings[block] = Holding::Awaited;
                self.stack.push((block, 0));
            }
            let Some((block, searched)) = self.stack.last_mut() else { return };
            upcoming = function.predecessors(*block).get(*searched).copied();
            *searched += 1;
            if upcoming.is_none() {
                self.live.push(*block);
                self.stack.pop();
            }
        }
    }

    /// Passes the definitions on, with a phi wherever two arrive. Returns whether anything changed.
    fn propagate(&mut self, function: &mut Function<'_>, original: Value) -> bool {
        let (ty, mut has_changed) = (function.ty(original), false);
        for &block in &self.live {
            if matches!(self.holdings[block], Holding::Defined(_)) {
                continue;
            }
            let mut arriving = function.predecessors(block).iter().filter_map(|&from| self.holdings[from].value());
            let holding = match arriving.next() {
                None if block == Block::ENTRY => Holding::Passed(function.poison(ty)),
                None => continue,
                Some(first) if arriving.all(|other| other == first) => Holding::Passed(first),
                Some(_) => {
                    let phi = function.add_phi(block, ty, &[]);
                    function.copy_source(phi, original);
                    self.phis.push((block, phi));
                    Holding::Defined(phi)
                }
            };
            has_changed |= std::mem::replace(&mut self.holdings[block], holding) != holding;
        }
        has_changed
    }
}
