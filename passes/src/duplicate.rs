//! Peels a copy off a region: blocks that are entered only through the first of them.
//!
//! A copy gives each value a second definition, so its uses outside the region need phis. [`close`] adds those while
//! the dominators are still right, and without changing an edge. Then [`Copier`] only has to add an operand for each
//! edge that leaves the copy. So a pass closes all its regions, in dominator order, before it copies any.
//! Unlike the SDK's `Cloner`, which takes any blocks and searches for each value's uses, this takes linear time.

use heddle_plugin::analysis::Dominators;
use heddle_plugin::{Attributes, Block, BlockMap, Function, List, Opcode, Tail, Use, Value, ValueMap};

/// How many instructions a copy of the blocks would add, phis and jumps aside. `None` if they must not be copied.
pub fn size(function: &Function<'_>, blocks: &[Block]) -> Option<usize> {
    let mut size = 0;
    for value in blocks.iter().flat_map(|&block| function.instructions(block)) {
        let unique = Attributes::CONVERGENT | Attributes::NO_DUPLICATE | Attributes::RETURNS_TWICE;
        size += match function.opcode(value) {
            Opcode::Phi | Opcode::Jump | Opcode::LifetimeStart | Opcode::LifetimeEnd => 0,
            Opcode::IndirectJump | Opcode::CallBranch => return None,
            Opcode::Call | Opcode::Invoke if function.call_attributes(value).intersects(unique) => return None,
            Opcode::Call if function.inst(value).tail() == Tail::Must => return None,
            Opcode::Call | Opcode::Invoke | Opcode::Switch => function.operands(value).len() + 1,
            Opcode::PtrAdd if function.is_constant(function.operand(value, 1)) => 0,
            _ => 1,
        };
    }
    blocks.iter().all(|&block| function.label(block).is_none()).then_some(size)
}

/// Makes the region's values leave it only as operands of phis, on edges that start inside it.
///
/// The phis stand in the *gates*: the blocks outside the region whose immediate dominator is inside. Each use outside
/// is dominated by exactly one gate, and takes that gate's phi.
pub fn close(function: &mut Function<'_>, dominators: Dominators<'_>, blocks: &[Block], holds: impl Fn(Block) -> bool) {
    let children = blocks.iter().flat_map(|&block| dominators.children(block));
    let mut gates =
        function.collect(children.filter(|&child| !holds(child)).map(|gate| (gate, Value::NONE, Value::NONE)));
    gates.sort_unstable_by_key(|&(gate, ..)| dominators.node(gate).preorder);

    let mut pending = function.list();
    for &block in blocks {
        let mut walk = function.walk(block);
        while let Some(value) = walk.next(function) {
            pending.extend(function.uses(value));
            while let Some(found) = pending.pop() {
                let place = function.block_of_use(found);
                if holds(place) || !dominators.is_reachable(place) {
                    continue;
                }
                let position = dominators.node(place).preorder;
                let index = gates.partition_point(|&(gate, ..)| dominators.node(gate).preorder <= position) - 1;
                let (gate, carried, phi) = &mut gates[index];
                if *carried != value {
                    let incoming = function.collect(function.predecessors(*gate).iter().map(|_| value));
                    (*carried, *phi) = (value, function.add_phi(*gate, function.ty(value), &incoming));
                    function.copy_source(*phi, value);
                    pending.extend((0..incoming.len()).map(|index| Use { user: *phi, index }));
                }
                function.set_operand(found.user, found.index, *phi);
            }
        }
    }
}

/// Makes copies, and knows the latest.
pub struct Copier<'s> {
    values: ValueMap<'s, Value>,
    blocks: BlockMap<'s, Block>,
    copied: List<'s, Value>,
}

impl<'s> Copier<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        let (values, blocks) = (function.value_map(Value::NONE), function.block_map(Block::NONE));
        Self { values, blocks, copied: function.list() }
    }

    /// What stands for a value in the latest copy: the value itself if it is not from the region.
    pub fn value(&self, original: Value) -> Value {
        self.values[original].some().unwrap_or(original)
    }

    /// The copy of one of the latest region's blocks.
    pub fn block(&self, original: Block) -> Block {
        self.blocks[original]
    }

    /// Copies a closed region, whose blocks follow their dominators, and sends one of the edges that enter it, given by
    /// its source and its index there, to the copy. The copy's edges to the first block lead to the original.
    pub fn peel(&mut self, function: &mut Function<'s>, blocks: &[Block], entering: (Block, usize)) {
        for original in self.copied.drain(..) {
            self.values[original] = Value::NONE;
        }
        let (entry, entering_operand) = (blocks[0], function.predecessor_index(entering.0, entering.1));
        let first_copy = function.block_limit();
        for &block in blocks {
            self.blocks[block] = function.add_block();
        }
        let target_of = |copies: &BlockMap<'s, Block>, target: Block| match copies[target].some() {
            Some(copy) if copy.index() >= first_copy && target != entry => copy,
            _ => target,
        };

        let (mut operands, mut targets) = (function.list(), function.list());
        for &block in blocks {
            let home = self.blocks[block];
            let mut walk = function.walk(block);
            while let Some(original) = walk.next(function) {
                let inst = function.inst(original);
                self.copied.push(original);
                if inst.opcode == Opcode::Phi && block == entry {
                    self.values[original] = function.operand(original, entering_operand);
                    continue;
                }
                operands.clear();
                operands.extend(function.operands(original).iter().map(|&operand| self.value(operand)));
                let copy = if inst.opcode == Opcode::Phi {
                    function.add_phi(home, inst.ty, &[])
                } else if inst.opcode.is_terminator() {
                    targets.clear();
                    targets.extend(function.successors(block).iter().map(|&target| target_of(&self.blocks, target)));
                    function.set_terminator(home, inst, &operands, &targets)
                } else {
                    function.at_end(home).insert(inst, &operands)
                };
                function.copy_source(copy, original);
                self.values[original] = copy;
            }
        }

        for &block in blocks {
            for edge in 0..function.successors(block).len() {
                let (target, home) = (function.successors(block)[edge], self.blocks[block]);
                let (old, new) = (function.predecessor_index(block, edge), function.predecessor_index(home, edge));
                let is_inside = function.successors(home)[edge] != target;
                let mut walk = function.walk(target);
                while let Some(phi) = walk.next(function).filter(|&value| function.opcode(value) == Opcode::Phi) {
                    let receiver = if is_inside { self.value(phi) } else { phi };
                    function.set_operand(receiver, new, self.value(function.operand(phi, old)));
                }
            }
        }

        function.set_successor(entering.0, entering.1, self.blocks[entry]);
    }
}
