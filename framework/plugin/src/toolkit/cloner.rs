//! Copying blocks.

use super::{LoopHints, SsaRepair};
use crate::{Attributes, Block, BlockMap, Function, List, Opcode, Tail, Value, ValueMap};

/// Copies blocks, and knows its latest copy. Keep one for all the copies that a pass makes in a function.
///
/// An edge is given by its source and its index there.
pub struct Cloner<'s> {
    blocks: BlockMap<'s, Block>,
    values: ValueMap<'s, Value>,
    copied_blocks: List<'s, Block>,
    copied_values: List<'s, Value>,
    /// The first block of a region that is being peeled, or `NONE` while any set of blocks is cloned.
    entry: Block,
    operands: List<'s, Value>,
    repair: SsaRepair<'s>,
}

impl<'s> Cloner<'s> {
    /// One that has copied nothing yet.
    pub fn new(function: &Function<'s>) -> Self {
        Self {
            blocks: BlockMap::new(function.scratch(), 0, Block::NONE),
            values: ValueMap::new(function.scratch(), 0, Value::NONE),
            copied_blocks: function.list(),
            copied_values: function.list(),
            entry: Block::NONE,
            operands: function.list(),
            repair: SsaRepair::new(function),
        }
    }

    /// How many instructions a copy of the blocks would add, phis and jumps aside. `None` if they must not be copied.
    pub fn cost(function: &Function<'_>, blocks: &[Block]) -> Option<usize> {
        let mut cost = 0;
        for value in blocks.iter().flat_map(|&block| function.instructions(block)) {
            let unique = Attributes::CONVERGENT | Attributes::NO_DUPLICATE | Attributes::RETURNS_TWICE;
            cost += match function.opcode(value) {
                Opcode::Phi | Opcode::Jump | Opcode::LifetimeStart | Opcode::LifetimeEnd => 0,
                Opcode::IndirectJump | Opcode::CallBranch => return None,
                Opcode::Call | Opcode::Invoke if function.call_attributes(value).intersects(unique) => return None,
                Opcode::Call if function.inst(value).tail() == Tail::Must => return None,
                Opcode::Call | Opcode::Invoke | Opcode::Switch => function.operands(value).len() + 1,
                Opcode::PtrAdd if function.is_constant(function.operand(value, 1)) => 0,
                _ => 1,
            };
        }
        blocks.iter().all(|&block| function.label(block).is_none()).then_some(cost)
    }

    /// A block's latest copy; the block itself if it was not among the latest.
    #[inline]
    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].some().unwrap_or(original)
    }

    /// An instruction's latest copy; the value itself if it was not among the latest.
    #[inline]
    pub fn value(&self, original: Value) -> Value {
        self.values[original].some().unwrap_or(original)
    }

    /// Copies any set of blocks, and sends some of the edges that lead to them to the copies. Edges among the blocks are
    /// copied with them. Phis are added where the two versions meet.
    ///
    /// The program behaves as before, provided that no edge is from an `IndirectJump`, and no call is `convergent`.
    pub fn clone_blocks(&mut self, function: &mut Function<'s>, blocks: &[Block], entering: &[(Block, usize)]) {
        self.entry = Block::NONE;
        self.copy(function, blocks, entering, None);
        for &original in &self.copied_values {
            self.repair.repair(function, &[original, self.values[original]]);
        }
    }

    /// Copies a region that is entered only through its first block, and whose blocks follow their dominators. Some of
    /// the edges that enter it are sent to the copy, whose own edges to the first block lead to the original. A phi
    /// there that has one value on those edges becomes that value. If `taken` names an edge of the region, the copy of
    /// its source just jumps along it.
    ///
    /// This takes time only for what is copied, and so leaves alone the uses outside the region, except for phis on the
    /// edges that leave it. Either [form LCSSA](super::loop_form::form_lcssa) first, or [repair](SsaRepair) them after.
    pub fn peel(
        &mut self,
        function: &mut Function<'s>,
        blocks: &[Block],
        entering: &[(Block, usize)],
        taken: Option<(Block, usize)>,
    ) {
        self.entry = blocks[0];
        self.copy(function, blocks, entering, taken);
    }

    fn copy(
        &mut self,
        function: &mut Function<'s>,
        blocks: &[Block],
        entering: &[(Block, usize)],
        taken: Option<(Block, usize)>,
    ) {
        self.copied_blocks.drain(..).for_each(|original| self.blocks[original] = Block::NONE);
        self.copied_values.drain(..).for_each(|original| self.values[original] = Value::NONE);
        self.copied_blocks.extend_from_slice(blocks);
        for &block in blocks {
            assert!(self.blocks[block] == Block::NONE, "a block is listed twice");
            self.blocks[block] = function.add_block();
        }
        let only_edge = |block| taken.filter(|&(source, _)| source == block).map(|(_, edge)| edge);
        for &block in blocks {
            self.copy_instructions(function, block, entering, only_edge(block));
        }
        for &block in blocks {
            self.fill_successor_phis(function, block, only_edge(block));
        }
        for &edge in entering {
            self.redirect(function, edge);
        }
    }

    /// What the copy reads in place of a value. Among arbitrary blocks that is left to the repair.
    fn operand(&self, original: Value) -> Value {
        if self.entry == Block::NONE { original } else { self.value(original) }
    }

    /// Where the copy goes in place of a block.
    fn target(&self, original: Block) -> Block {
        if original == self.entry { original } else { self.block(original) }
    }

    fn copy_instructions(
        &mut self,
        function: &mut Function<'s>,
        block: Block,
        entering: &[(Block, usize)],
        only_edge: Option<usize>,
    ) {
        let (home, mut walk) = (self.block(block), function.walk(block));
        while let Some(original) = walk.next(function) {
            let inst = function.inst(original);
            self.copied_values.push(original);
            let copy = if inst.opcode == Opcode::Phi {
                if block == self.entry
                    && let Some(only) = only_incoming(function, original, entering)
                {
                    self.values[original] = only;
                    if function.has_items() {
                        // The host must see a copy come and go, to pass its items on.
                        let copy = function.add_phi(home, inst.ty, &[]);
                        function.copy_source(copy, original);
                        function.replace(copy, only);
                    }
                    function.stand_in_for(original, only);
                    continue;
                }
                function.add_phi(home, inst.ty, &[])
            } else if let Some(edge) = only_edge.filter(|_| inst.opcode.is_terminator()) {
                function.set_jump(home, self.target(function.successors(block)[edge]))
            } else {
                self.operands.clear();
                for &operand in function.operands(original) {
                    self.operands.push(self.operand(operand));
                }
                if inst.opcode.is_terminator() {
                    let targets = function.collect(function.successors(block).iter().map(|&next| self.target(next)));
                    // An edge to the first block of a peeled region no longer goes round a loop.
                    let inst = if targets.contains(&self.entry) { LoopHints::default().onto(inst) } else { inst };
                    function.set_terminator(home, inst, &self.operands, &targets)
                } else {
                    function.at_end(home).insert(inst, &self.operands)
                }
            };
            function.copy_source(copy, original);
            self.values[original] = copy;
        }
    }

    /// Gives the phis at the end of each edge out of a block's copy their operands.
    fn fill_successor_phis(&self, function: &mut Function<'s>, block: Block, only_edge: Option<usize>) {
        let home = self.block(block);
        for new_edge in 0..function.successors(home).len() {
            let edge = only_edge.unwrap_or(new_edge);
            let target = function.successors(block)[edge];
            let (old, new) = (function.predecessor_index(block, edge), function.predecessor_index(home, new_edge));
            let mut walk = function.walk(target);
            while let Some(phi) = walk.next(function).filter(|&value| function.opcode(value) == Opcode::Phi) {
                let receiver = if target == self.entry { phi } else { self.value(phi) };
                function.set_operand(receiver, new, self.operand(function.operand(phi, old)));
            }
        }
    }

    fn redirect(&mut self, function: &mut Function<'s>, (source, edge): (Block, usize)) {
        let (target, old) = (function.successors(source)[edge], function.predecessor_index(source, edge));
        self.operands.clear();
        self.operands.extend(function.phis(target).map(|phi| function.operand(phi, old)));
        let new = function.set_successor(source, edge, self.block(target));
        let mut walk = function.walk(target);
        for &carried in &self.operands {
            let copy = self.value(walk.next(function).expect("each operand came from a phi"));
            if function.block_of(copy) == Some(self.block(target)) {
                function.set_operand(copy, new, carried);
            }
        }
    }
}

/// The value that a phi has on all these edges, if it is one.
fn only_incoming(function: &Function<'_>, phi: Value, edges: &[(Block, usize)]) -> Option<Value> {
    let mut values =
        edges.iter().map(|&(source, edge)| function.operand(phi, function.predecessor_index(source, edge)));
    values.next().filter(|&first| values.all(|other| other == first))
}
