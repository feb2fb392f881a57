//! Keeps one copy of the instructions that several blocks end with, and one of blocks that are alike throughout.
//!
//! Inlining leaves many such: landing pads, chains of destructors, calls that panic. Blocks are compared only if they
//! go on to the same blocks, or to none, and end in the same instruction. They are read in step from the bottom, and
//! an operand matches if it is the same value, or stands at the same *depth* of each. Merging the ends may add a jump,
//! so those must be long enough for the blocks' [heat](Heat).
//! Each merge makes a new join, whose predecessors are next.

use std::hash::{BuildHasher, Hash, Hasher};

use heddle_plugin::{Attributes, Block, BlockMap, Function, List, Opcode, Pass, Tail, Use, Value};
use rustc_hash::FxBuildHasher;

/// The most instructions that are merged at once, the terminator included.
const MAX_DEPTH: usize = 31;
/// How many instructions a jump is worth in a warm block.
const WARM_JUMP: usize = 2;
/// How many sets of blocks with the same ending are tried, each with a leader of its own.
const MAX_LEADERS: usize = 4;

pub fn pass() -> Pass {
    Pass::new("merge-tails", run).help("Merges the blocks that end alike, landing pads among them").cacheable()
}

fn run(function: &mut Function<'_>) {
    if function.block_limit() < 3 {
        return;
    }
    let mut merger = Merger { heat: find_heat(function), keyed: function.list(), joins: function.list() };
    merger.keyed.extend(function.blocks().filter_map(|block| Some((key(function, &merger.heat, block)?, block))));
    let mut fuel = 2 * function.instruction_count();
    loop {
        merger.merge_keyed(function);
        let Some(join) = merger.joins.pop().filter(|_| fuel != 0) else { return };
        if !function.is_block_removed(join) {
            let sources = function.predecessors(join).iter();
            fuel = fuel.saturating_sub(sources.len());
            merger.keyed.extend(sources.filter_map(|&block| Some((key(function, &merger.heat, block)?, block))));
        }
    }
}

/// How much a jump that is added to a block matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Heat {
    /// Only an exception leads there, or size is all that matters.
    Cold,
    /// It runs at most once in a call.
    Warm,
    /// It may be in a loop.
    Hot,
}

fn find_heat<'s>(function: &Function<'s>) -> BlockMap<'s, Heat> {
    let mut heat = function.block_map(Heat::Cold);
    if function.optimizes_for_size() {
        return heat;
    }
    let mut pending = function.collect([Block::ENTRY]);
    while let Some(block) = pending.pop() {
        let is_invoke = function.opcode(function.terminator(block)) == Opcode::Invoke;
        for &next in if is_invoke { &function.successors(block)[..1] } else { function.successors(block) } {
            pending.extend((std::mem::replace(&mut heat[next], Heat::Hot) == Heat::Cold).then_some(next));
        }
    }
    // Peeling blocks off both ends of the graph leaves the cycles, and what lies between them.
    let sides = [Function::predecessors, Function::successors];
    for [behind, ahead] in [sides, [sides[1], sides[0]]] {
        let mut peeled = function.block_map(0);
        pending.extend(function.blocks().filter(|&block| behind(function, block).is_empty()));
        while let Some(block) = pending.pop() {
            heat[block] = heat[block].min(Heat::Warm);
            for &next in ahead(function, block) {
                peeled[next] += 1;
                pending.extend((peeled[next] == behind(function, next).len()).then_some(next));
            }
        }
    }
    heat
}

/// A hash of how a block ends, if it may be merged with another.
fn key(function: &Function<'_>, heat: &BlockMap<'_, Heat>, block: Block) -> Option<u64> {
    let terminator = function.terminator(block);
    let last = match function.opcode(terminator) {
        Opcode::Invoke | Opcode::Resume => terminator,
        Opcode::Jump | Opcode::Unreachable => {
            function.instructions_reversed(block).skip(1).find(|&it| !is_free(function, it)).unwrap_or(terminator)
        }
        Opcode::Branch if heat[block] == Heat::Cold => terminator,
        _ => return None,
    };
    let meets_others = function.successors(block).iter().all(|&next| function.predecessors(next).len() > 1);
    if !meets_others || block == Block::ENTRY {
        return None;
    }
    let mut hasher = FxBuildHasher.build_hasher();
    (function.successors(block), function.opcode(last)).hash(&mut hasher);
    function
        .operands(last)
        .iter()
        .filter(|&&it| function.block_of(it) != Some(block))
        .for_each(|it| it.hash(&mut hasher));
    Some(hasher.finish())
}

fn is_call(function: &Function<'_>, value: Value) -> bool {
    matches!(function.opcode(value), Opcode::Call | Opcode::Invoke)
}

/// Whether an instruction takes no code, as a rule.
fn is_free(function: &Function<'_>, value: Value) -> bool {
    use Opcode as O;
    matches!(
        function.opcode(value),
        O::Jump | O::Unreachable | O::LifetimeStart | O::LifetimeEnd | O::ExtractValue | O::InsertValue | O::PtrAdd
    )
}

/// The last instructions of a block, from the terminator up, as far as they may be merged.
struct Ending<'s> {
    block: Block,
    values: List<'s, Value>,
    /// Whether they are all that it has, and its predecessors may go elsewhere.
    is_whole: bool,
}

impl<'s> Ending<'s> {
    fn of(function: &Function<'s>, block: Block) -> Self {
        let stays_here = |value| function.uses(value).all(|found: Use| function.block_of_use(found) == block);
        let may_merge = |&value: &Value| stays_here(value) && may_be_shared(function, value);
        let values = function.collect(function.instructions_reversed(block).take(MAX_DEPTH).take_while(may_merge));
        let is_asm_goto = |&source: &Block| function.opcode(function.terminator(source)) == Opcode::CallBranch;
        let is_whole = values.last().copied() == function.first(block)
            && function.label(block).is_none()
            && !function.predecessors(block).iter().any(is_asm_goto);
        Self { block, values, is_whole }
    }

    fn depth_of(&self, value: Value) -> Option<usize> {
        self.values.iter().position(|&own| own == value)
    }

    /// Bit `n` says that the last `n` instructions of the two can be one copy. Bit 0 says that the whole blocks can.
    fn lengths_shared_with(&self, function: &Function<'s>, other: &Self) -> u32 {
        let targets = function.successors(self.block);
        if targets != function.successors(other.block)
            || matches!(targets, [first, second] if first == second)
            || targets.contains(&self.block)
            || targets.contains(&other.block)
        {
            return 0;
        }
        // The values that go on to phis may differ, if they come from above the copy.
        let (mut longest, mut may_be_whole) = (MAX_DEPTH, self.is_whole && other.is_whole);
        for (index, &next) in targets.iter().enumerate() {
            let edges = [self.block, other.block].map(|block| function.predecessor_index(block, index));
            for [ours, theirs] in function.phis(next).map(|phi| edges.map(|edge| function.operand(phi, edge))) {
                let depths = [self.depth_of(ours), other.depth_of(theirs)];
                if ours != theirs && (depths[0] != depths[1] || depths[0].is_none()) {
                    longest = depths.into_iter().flatten().fold(longest, usize::min);
                    may_be_whole = false;
                }
            }
        }
        let (mut lengths, mut shortest) = (0, 0);
        for (length, (&ours, &theirs)) in (1..=longest).zip(self.values.iter().zip(&other.values)) {
            if function.inst(ours) != function.inst(theirs)
                || function.operands(ours).len() != function.operands(theirs).len()
            {
                break;
            }
            for (&ours, &theirs) in
                function.operands(ours).iter().zip(function.operands(theirs)).filter(|(a, b)| a != b)
            {
                let Some(depth) = self.depth_of(ours).filter(|&it| other.depth_of(theirs) == Some(it)) else {
                    return lengths;
                };
                shortest = shortest.max(depth + 1);
            }
            if may_be_whole && length == self.values.len() && length == other.values.len() {
                lengths |= 1;
            }
            if length >= shortest && function.opcode(ours) != Opcode::LandingPad {
                lengths |= 1 << length;
            }
        }
        lengths
    }
}

fn may_be_shared(function: &Function<'_>, value: Value) -> bool {
    match function.opcode(value) {
        Opcode::Phi | Opcode::Alloca | Opcode::Restrict => false,
        Opcode::Call | Opcode::Invoke => {
            function.inst(value).tail() != Tail::Must
                && function.opcode(function.operand(value, 0)) != Opcode::InlineAsm
                && !function.call_attributes(value).intersects(Attributes::CONVERGENT | Attributes::RETURNS_TWICE)
                && !function.must_not_merge(value)
        }
        _ => !function.must_not_merge(value),
    }
}

struct Merger<'s> {
    heat: BlockMap<'s, Heat>,
    keyed: List<'s, (u64, Block)>,
    /// The blocks that have gained predecessors.
    joins: List<'s, Block>,
}

impl<'s> Merger<'s> {
    fn merge_keyed(&mut self, function: &mut Function<'s>) {
        let mut keyed = std::mem::replace(&mut self.keyed, function.list());
        keyed.sort_unstable_by_key(|&(key, block)| (key, block.index()));
        keyed.dedup();
        // The hashes take in ids of values, so nothing may depend on their order.
        let mut groups = function.collect(keyed.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1));
        groups.sort_unstable_by_key(|group| group[0].1.index());
        for group in groups {
            let mut blocks = function.collect(group.iter().map(|&(_, block)| block));
            for _ in 0..MAX_LEADERS {
                if blocks.len() > 1 {
                    blocks = self.merge_into_first(function, &blocks);
                }
            }
        }
        keyed.clear();
        self.keyed = keyed;
    }

    /// Returns the blocks that have not been merged.
    fn merge_into_first(&mut self, function: &mut Function<'s>, blocks: &[Block]) -> List<'s, Block> {
        let leader = Ending::of(function, blocks[0]);
        let compare = |&block: &Block| {
            let ending = Ending::of(function, block);
            (leader.lengths_shared_with(function, &ending), ending)
        };
        let mut others = function.collect(blocks[1..].iter().map(compare));
        for (_, twin) in others.iter().filter(|(lengths, _)| lengths & 1 != 0) {
            self.replace_block(function, twin, &leader);
        }
        others.retain(|(lengths, _)| lengths & 1 == 0);

        let heat = blocks.iter().map(|&block| self.heat[block]).fold(Heat::Cold, Heat::max);
        let saving = |length: usize| {
            let weight = leader.values[..length].iter().filter(|&&value| !is_free(function, value)).count();
            let is_worth_a_jump = heat == Heat::Cold
                || heat == Heat::Warm && weight >= WARM_JUMP
                || leader.values[..length].iter().any(|&value| is_call(function, value));
            if !is_worth_a_jump {
                return 0;
            }
            weight * others.iter().filter(|(lengths, _)| lengths >> length & 1 != 0).count()
        };
        let best = (1..=leader.values.len()).map(|length| (saving(length), length)).max();
        if let Some((1.., length)) = best {
            let tail = function.split_block(leader.values[length - 1]);
            function.forget_assignments(&[tail], tail);
            self.heat[tail] = heat;
            self.joins.push(tail);
            for (_, other) in others.iter().filter(|(lengths, _)| lengths >> length & 1 != 0) {
                share_tail(function, other, &leader.values[..length], tail);
            }
            others.retain(|(lengths, _)| lengths >> length & 1 == 0);
        }
        function.collect(others.iter().map(|(_, ending)| ending.block))
    }

    fn replace_block(&mut self, function: &mut Function<'s>, twin: &Ending<'s>, leader: &Ending<'s>) {
        while let Some(edge) = function.predecessors(twin.block).len().checked_sub(1) {
            let (source, index) = (function.predecessors(twin.block)[edge], function.successor_index(twin.block, edge));
            function.set_successor(source, index, leader.block);
        }
        hand_over(function, &twin.values, &leader.values);
        function.forget_assignments(&[leader.block, twin.block], leader.block);
        function.remove_block(twin.block);
        self.heat[leader.block] = self.heat[leader.block].max(self.heat[twin.block]);
        if self.joins.last() != Some(&leader.block) {
            self.joins.push(leader.block);
        }
        function.count("blocks", 1);
    }
}

/// Has the host merge what lasting components say of instructions that are about to go.
fn hand_over(function: &mut Function<'_>, copies: &[Value], kept: &[Value]) {
    copies.iter().zip(kept).for_each(|(&copy, &kept)| function.replace_uses(copy, kept));
}

/// Replaces the end of a block by a jump to `tail`, which holds the instructions that are `kept`.
fn share_tail(function: &mut Function<'_>, ending: &Ending<'_>, kept: &[Value], tail: Block) {
    let copies = &ending.values[..kept.len()];
    hand_over(function, copies, kept);
    let mut differing = function.list();
    for index in 0..function.successors(tail).len() {
        let [ours, theirs] = [tail, ending.block].map(|block| function.predecessor_index(block, index));
        for phi in function.collect(function.phis(function.successors(tail)[index])) {
            let (shared, own) = (function.operand(phi, ours), function.operand(phi, theirs));
            let is_joined = function.opcode(shared) == Opcode::Phi && function.block_of(shared) == Some(tail);
            if is_joined {
                differing.push((shared, own));
            } else if shared != own {
                let incoming = function.collect(function.predecessors(tail).iter().map(|_| shared));
                let joined = function.add_phi(tail, function.ty(phi), &incoming);
                function.set_operand(phi, ours, joined);
                differing.push((joined, own));
            }
        }
    }
    copies.iter().for_each(|&copy| function.remove(copy));
    function.set_jump(ending.block, tail);
    for (phi, own) in differing {
        function.set_operand(phi, function.predecessor_index(ending.block, 0), own);
    }
    function.count("tails", 1);
}
