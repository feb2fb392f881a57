//! Divides a wave's code into *regions*, each of which all waves of a group can run in turn.
//!
//! A region has one entry, its *head*, and one block that leaves it, its *tail*, all of whose successors are heads.
//! Heads are at first the wave's start and the blocks after its barriers. Two rules then add to them until neither
//! applies: a block that two heads lead to is a head; and a block from which different heads come next is a *fork*,
//! whose successors are heads. So the regions' graph is the control flow that barriers depend on, and no code is copied.
//!
//! The division is of use only if all waves decide each fork alike: by a *shared* value, which is computed from the
//! kernel's arguments and the group's numbers alone.

use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::toolkit::loop_form::split_predecessors;
use heddle_plugin::{Block, BlockMap, Effects, Function, Opcode, ValueMap};

use super::Wave;

/// Each round takes linear time, and finds about one more level of nesting around a barrier.
const MAX_ROUNDS: usize = 32;

#[derive(Clone, Copy)]
pub struct Region {
    pub head: Block,
    pub tail: Block,
}

pub struct Regions<'s> {
    /// The wave's start comes first.
    pub list: Vec<Region>,
    /// The head of each block's region.
    pub heads: BlockMap<'s, Block>,
    /// Whether the waves of a group may differ in a value, or must each run an instruction.
    pub is_private: ValueMap<'s, bool>,
}

struct Finder<'s> {
    heads: Vec<Block>,
    is_head: BlockMap<'s, bool>,
    forks: Vec<Block>,
    is_fork: BlockMap<'s, bool>,
}

impl<'s> Regions<'s> {
    /// `None` if the waves might take different ways. Edges may be led through new blocks either way.
    pub fn find(function: &mut Function<'s>, wave: &Wave) -> Option<Self> {
        let (is_head, is_fork) = (function.block_map(false), function.block_map(false));
        let mut finder = Finder { heads: Vec::new(), is_head, forks: Vec::new(), is_fork };
        for &block in [wave.first].iter().chain(&wave.after_barriers) {
            finder.add_head(block);
        }
        finder.add_fork(function, wave.last);
        let (mut heads, ends) = (0..MAX_ROUNDS).find_map(|_| {
            let before = finder.heads.len() + finder.forks.len();
            let found = (finder.flood_forward(function), finder.flood_backward(function));
            (finder.heads.len() + finder.forks.len() == before).then_some(found)
        })?;

        let mut list = Vec::new();
        for &head in &finder.heads {
            let tail = match ends[head]? {
                End::Fork(fork) => fork,
                End::Head(next) => split_predecessors(function, next, |source| heads[source] == head)?,
            };
            heads[tail] = head;
            list.push(Region { head, tail });
        }
        let is_private = find_private_values(function, wave, &finder.is_head);
        let is_shared = |region: &Region| !is_private[function.terminator(region.tail)];
        list.iter().all(is_shared).then_some(Self { list, heads, is_private })
    }
}

/// What comes next on every way from a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Fork(Block),
    Head(Block),
}

impl<'s> Finder<'s> {
    fn add_head(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_head[block], true) {
            self.heads.push(block);
        }
    }

    fn add_fork(&mut self, function: &Function<'_>, block: Block) {
        if !std::mem::replace(&mut self.is_fork[block], true) {
            self.forks.push(block);
            for &successor in function.successors(block) {
                self.add_head(successor);
            }
        }
    }

    /// Labels each block with the head that leads to it. Where two do, it becomes a head.
    fn flood_forward(&mut self, function: &Function<'s>) -> BlockMap<'s, Block> {
        let mut labels = function.block_map(Block::NONE);
        for head in self.heads.clone() {
            labels[head] = head;
            let mut pending = function.collect(function.successors(head).iter().copied());
            while let Some(block) = pending.pop() {
                if self.is_head[block] || labels[block] == head {
                    continue;
                }
                if labels[block] == Block::NONE {
                    labels[block] = head;
                    pending.extend(function.successors(block));
                } else {
                    self.add_head(block);
                }
            }
        }
        labels
    }

    /// Labels each block with the end that it leads to. Where there are two, it becomes a fork.
    fn flood_backward(&mut self, function: &Function<'s>) -> BlockMap<'s, Option<End>> {
        let mut labels = function.block_map(None);
        let ends = self.forks.iter().map(|&fork| End::Fork(fork)).chain(self.heads.iter().map(|&head| End::Head(head)));
        for end in function.collect(ends) {
            let (End::Fork(start) | End::Head(start)) = end;
            let mut pending = function.list();
            if end == End::Fork(start) {
                labels[start] = Some(end);
            }
            if end == End::Head(start) || !self.is_head[start] {
                pending.extend(function.predecessors(start).iter().copied());
            }
            while let Some(block) = pending.pop() {
                if self.is_fork[block] || labels[block] == Some(end) {
                    continue;
                }
                if labels[block].is_some() {
                    self.add_fork(function, block);
                    continue;
                }
                labels[block] = Some(end);
                if !self.is_head[block] {
                    pending.extend(function.predecessors(block));
                }
            }
        }
        labels
    }
}

/// A phi inside a region may follow one wave's branches, and a load may see another wave's store.
fn find_private_values<'s>(function: &Function<'s>, wave: &Wave, is_head: &BlockMap<'s, bool>) -> ValueMap<'s, bool> {
    let mut pending = function.collect(wave.slots.iter().copied());
    pending.extend(wave.instructions(function).into_iter().filter(|&value| match function.opcode(value) {
        Opcode::Phi => function.block_of(value).is_some_and(|block| !is_head[block]),
        Opcode::Jump | Opcode::Branch | Opcode::Switch | Opcode::Unreachable => false,
        _ if matches!(Intrinsic::of(function, value), Some(Intrinsic::LocalId | Intrinsic::GlobalId)) => true,
        _ => function.effects(value).without(Effects::TRAPS) != Effects::NONE,
    }));
    let mut is_private = function.value_map(false);
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_private[value], true) {
            pending.extend(function.users(value));
        }
    }
    is_private
}
