//! Global code motion: puts each pure computation where it runs least often, and otherwise as late as it can (Click).
//!
//! A forward walk finds each instruction's *early* block, the deepest that holds one of its operands. A backward walk
//! then places users before their operands: the *late* block dominates all uses, and the instruction may stand anywhere
//! on the dominator tree's path between the two. [`place`] chooses on that path, [`split`] makes copies of a value that
//! some paths do not need, and [`order`] arranges what ends up in one block. No edge changes.

mod order;
mod place;
mod split;

use heddle_plugin::analysis::{Dominators, Frequencies, Loops};
use heddle_plugin::{Block, BlockMap, Effects, Function, List, Opcode, Pass, Use, Value, ValueMap};

use place::{Cost, Placer};
use split::Splitter;

pub fn pass() -> Pass {
    Pass::new("gcm", run)
        .help("Moves pure computations out of loops, and otherwise down to where they are needed")
        .requires(Dominators::NAME)
        .requires(Loops::NAME)
        .requires(Frequencies::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

/// A use, and the block in which it reads its value.
#[derive(Clone, Copy)]
struct Reader {
    at: Use,
    block: Block,
}

struct Motion<'f, 's> {
    function: &'f mut Function<'s>,
    dominators: Dominators<'s>,
    loops: Loops<'s>,
    early: ValueMap<'s, Block>,
    /// The first of the instructions that were hoisted to the end of each block.
    hoisted: BlockMap<'s, Value>,
    placer: Placer<'s>,
    splitter: Splitter<'s>,
}

fn run(function: &mut Function<'_>) {
    let (dominators, loops) = (Dominators::of(function), Loops::of(function));
    let mut motion = Motion {
        dominators,
        loops,
        early: function.value_map(Block::ENTRY),
        hoisted: function.block_map(Value::NONE),
        placer: Placer::new(function, dominators, loops),
        splitter: Splitter::new(function, dominators, loops),
        function,
    };
    let mut readers = motion.function.list();
    for value in motion.schedule_early().into_iter().rev() {
        motion.schedule_late(value, &mut readers);
    }
    for &block in dominators.preorder() {
        order::arrange(function, loops, block);
    }
}

/// Whether an instruction with these effects may move. One that may trap counts, but only moves down.
fn is_movable(effects: Effects) -> bool {
    effects.without(Effects::TRAPS) == Effects::NONE
}

/// Whether a movable instruction should stay all the same, because a back end selects it together with another.
fn is_tied(function: &Function<'_>, value: Value) -> bool {
    match function.opcode(value) {
        Opcode::ExtractValue => function.opcode(function.operand(value, 0)) != Opcode::InsertValue,
        Opcode::ZExt | Opcode::SExt | Opcode::FpExt => {
            let narrow = function.operand(value, 0);
            function.opcode(narrow) == Opcode::Load && function.block_of(narrow) == function.block_of(value)
        }
        opcode => opcode.is_overflowing(),
    }
}

impl<'s> Motion<'_, 's> {
    /// Finds the early blocks, and lists the movable instructions, operands before their users.
    fn schedule_early(&mut self) -> List<'s, Value> {
        let function = &*self.function;
        let mut movable = List::with_capacity_in(function.instruction_count(), function.scratch());
        for &block in self.dominators.preorder() {
            for value in function.instructions(block) {
                let effects = function.effects(value);
                if is_movable(effects) {
                    movable.push(value);
                }
                self.early[value] = if effects == Effects::NONE && !is_tied(function, value) {
                    let homes = function.operands(value).iter().map(|&operand| self.early[operand]);
                    homes.max_by_key(|&home| self.dominators.node(home).depth).unwrap_or(Block::ENTRY)
                } else if function.opcode(value) == Opcode::Invoke {
                    function.successors(block)[0]
                } else if function.opcode(value) == Opcode::CallBranch && !function.ty(value).is_void() {
                    // Its result is first there in each of its successors, so no one block is the earliest.
                    return function.list();
                } else {
                    block
                };
            }
        }
        movable
    }

    fn schedule_late(&mut self, value: Value, readers: &mut List<'s, Reader>) {
        let function = &*self.function;
        let home = function.block_of(value).expect("an instruction stands in a block");
        readers.clear();
        let all = function.uses(value).map(|at| Reader { at, block: function.block_of_use(at) });
        readers.extend(all.filter(|reader| self.dominators.is_reachable(reader.block)));
        let Some(first) = readers.first() else { return self.function.remove(value) };
        let late =
            readers.iter().fold(first.block, |late, reader| self.dominators.common_dominator(late, reader.block));
        let is_local = readers.iter().all(|reader| reader.block == late);
        let can_rise = self.loops.depth(home) > 0 && self.early[value] != home;
        if (is_local && late == home && !can_rise) || is_tied(function, value) {
            return;
        }

        let cost = Cost::of(function, value, readers);
        if cost == Cost::Free {
            // Each block gets its own, to fold into the instructions that use it.
            readers.sort_unstable_by_key(|reader| (self.dominators.node(reader.block).preorder, reader.at.user));
            let groups = readers.chunk_by(|first, second| first.block == second.block);
            return self.distribute(value, groups.map(|group| (group[0].block, group)), cost);
        }
        let best = self.placer.best_block(function, value, cost, self.early[value], late);
        if !is_local
            && self.loops.depth(best) >= self.loops.depth(late)
            && function.opcode(value) != Opcode::Call
            && let Some(groups) = self.splitter.split(function, late, readers)
        {
            return self.distribute(value, groups.iter().copied(), cost);
        }
        self.put(value, home, best, readers, cost);
    }

    /// Gives each group of readers a copy in the block named for it. The original serves the last.
    fn distribute<'r>(&mut self, value: Value, groups: impl Iterator<Item = (Block, &'r [Reader])>, cost: Cost) {
        let home = self.function.block_of(value).expect("an instruction stands in a block");
        let mut groups = groups.peekable();
        while let Some((block, readers)) = groups.next() {
            let mut copy = value;
            if groups.peek().is_some() {
                copy = self.function.before(value).copy(value);
                for reader in readers {
                    self.function.set_operand(reader.at.user, reader.at.index, copy);
                }
            }
            self.put(copy, home, block, readers, cost);
        }
    }

    /// Moves an instruction from `home` to a block, ahead of its users there and behind its operands.
    ///
    /// Operands are placed later, and by these same rules, so they end up ahead of it in turn.
    fn put(&mut self, value: Value, home: Block, block: Block, readers: &[Reader], cost: Cost) {
        if block == home {
            return;
        }
        let function = &mut *self.function;
        let before = if self.dominators.dominates(block, home) {
            let earlier = std::mem::replace(&mut self.hoisted[block], value);
            earlier.some().unwrap_or(function.terminator(block))
        } else {
            match readers {
                [only] if cost == Cost::Free && function.opcode(only.at.user) != Opcode::Phi => only.at.user,
                _ => function.first_insertion_point(block),
            }
        };
        function.move_before(value, before);
    }
}
