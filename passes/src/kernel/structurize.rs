//! Rearranges a kernel so that a whole wave can follow its edges.
//!
//! Afterwards each branch that may diverge is either a loop's latch, or guards a region: its first successor starts
//! the region, and its second is the only block that the region leads to. A wave then runs the region with the lanes
//! that want it, and goes on with all. For a single work-item the function means what it did. No code is copied.
//!
//! # Method
//!
//! [`unify-exits`](super::exits) has made loops harmless, so think of the graph without its back edges. A block's
//! children in the dominator tree, each with its subtree, are regions with one entry. One of them may post-dominate
//! the block: its *tail*. The others are its *arms*. A block that is *sequenced* runs its arms one after another in
//! topological order, each behind a guard that asks whether the work-item was on its way there, and then its tail.
//! Dominance among the old blocks stays as it was, so only phis have to be made again.
//!
//! A block is sequenced if it diverges, or if lanes may *scatter* from one of its arms: leave it for different blocks.
//! Every other block keeps its branch, marked [`Uniform`](Intrinsic::Uniform), since the guards may hide why it is.

use heddle_plugin::analysis::{Dominators, PostDominators, Uniformity};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, BlockMap, Error, Function, List, Opcode, Pass, Result, SsaRepair, Type, Value, ValueMap};

use super::takes_edge;

pub fn pass() -> Pass {
    Pass::new("structurize", run)
        .help("Makes each divergent branch guard one region, so that a wave can run both its sides in turn")
        .requires(Dominators::NAME)
        .requires(PostDominators::NAME)
        .requires(Uniformity::NAME)
        .cacheable()
}

#[derive(Clone, Copy)]
struct Node {
    tail: Block,
    /// One of the blocks that the subtree leads to, and whether there are more.
    exit: Block,
    has_several_exits: bool,
    is_latch: bool,
    is_sequenced: bool,
    scatters: bool,
    /// For an arm of a sequenced block: the block that ends in its guard, and that of the next arm.
    guard: Block,
    next_guard: Block,
}

struct Plan<'s> {
    dominators: Dominators<'s>,
    nodes: BlockMap<'s, Node>,
}

/// What is known of a block's incoming edges before they move.
struct Arrival<'s> {
    block: Block,
    sources: List<'s, Block>,
    /// By source: whether a work-item that has run it is on its way here. Empty if the block has no guard.
    flags: List<'s, Value>,
    /// Each phi with its operands.
    phis: List<'s, (Value, List<'s, Value>)>,
}

fn run(function: &mut Function<'_>) -> Result {
    let mut plan = Plan::new(function)?;
    let order = plan.dominators.reverse_postorder();
    if !order.iter().any(|&block| plan.nodes[block].is_sequenced) {
        return Ok(());
    }
    plan.add_guards(function);
    let arrivals: Vec<Arrival<'_>> = order.iter().filter_map(|&block| plan.arrival(function, block)).collect();
    order.iter().for_each(|&block| plan.reroute(function, block));
    plan.restore_values(function, &arrivals);
    Ok(())
}

/// Deciding.
impl<'s> Plan<'s> {
    fn new(function: &Function<'s>) -> Result<Self> {
        let [tail, exit, guard, next_guard] = [Block::NONE; 4];
        let [has_several_exits, is_latch, is_sequenced, scatters] = [false; 4];
        let blank = Node { tail, exit, has_several_exits, is_latch, is_sequenced, scatters, guard, next_guard };
        let mut plan = Self { dominators: Dominators::of(function), nodes: function.block_map(blank) };
        let (post_dominators, uniformity) = (PostDominators::of(function), Uniformity::of(function));
        let dominators = plan.dominators;
        for &block in dominators.reverse_postorder() {
            if let Some(fault) = find_irregularity(function, dominators, post_dominators, block) {
                let message = format!("`unify-exits` must run first, since the function has {fault}");
                return Err(Error::at(function.terminator(block), message));
            }
            let tail = post_dominators.parent(block).filter(|&later| dominators.parent(later) == Some(block));
            plan.nodes[block].tail = tail.unwrap_or(Block::NONE);
            for &target in function.successors(block) {
                plan.note_edge(block, target);
            }
        }
        for &block in dominators.reverse_postorder().iter().rev() {
            let node = plan.nodes[block];
            let is_sequenced =
                uniformity.diverges(block) && !node.is_latch || plan.arms(block).any(|arm| plan.nodes[arm].scatters);
            let scatters =
                node.tail.some().map_or(is_sequenced && node.has_several_exits, |it| plan.nodes[it].scatters);
            plan.nodes[block] = Node { is_sequenced, scatters, ..node };
        }
        Ok(plan)
    }

    fn note_edge(&mut self, from: Block, to: Block) {
        if self.dominators.dominates(to, from) {
            self.nodes[from].is_latch = true;
            return;
        }
        for left in self.subtrees_left(from, to) {
            let node = &mut self.nodes[left];
            node.has_several_exits |= node.exit != Block::NONE && node.exit != to;
            node.exit = to;
        }
    }

    /// The roots of the subtrees that a forward edge leaves, from the smallest.
    fn subtrees_left(&self, from: Block, to: Block) -> impl Iterator<Item = Block> + use<'s> {
        let dominators = self.dominators;
        let above = std::iter::successors(Some(from), move |&block| dominators.parent(block));
        above.take_while(move |&block| Some(block) != dominators.parent(to))
    }

    fn arms(&self, block: Block) -> impl Iterator<Item = Block> + use<'s> {
        let tail = self.nodes[block].tail;
        self.dominators.children(block).filter(move |&child| child != tail)
    }

    /// Where work-items go that leave the subtree of `from` for `to`: to the next guard on the way, or else there.
    fn route(&self, from: Block, to: Block) -> Block {
        let mut guards = self.subtrees_left(from, to).filter_map(|left| self.nodes[left].next_guard.some());
        guards.next().unwrap_or(to)
    }
}

fn find_irregularity(
    function: &Function<'_>,
    dominators: Dominators<'_>,
    post_dominators: PostDominators<'_>,
    block: Block,
) -> Option<&'static str> {
    let successors = function.successors(block);
    let is_plain = matches!(function.opcode(function.terminator(block)), Opcode::Jump | Opcode::Branch);
    let is_regular_latch = |header: Block| {
        let only_leads_in = |&from: &Block| from == block || function.successors(from).len() == 1;
        post_dominators.post_dominates(block, header)
            && matches!(function.predecessors(header), [first, second] if only_leads_in(first) && only_leads_in(second))
            && successors.iter().all(|&exit| exit == header || function.predecessors(exit).len() == 1)
    };
    match successors {
        [] => None,
        [first, second] if first == second => Some("a branch with one target"),
        _ if !is_plain => Some("a terminator with many targets"),
        _ if post_dominators.parent(block).is_none() => Some("several ends or an endless loop"),
        _ if successors.iter().any(|&to| dominators.dominates(to, block) && !is_regular_latch(to)) => {
            Some("a loop with several ways in, round or out")
        }
        _ => None,
    }
}

/// Editing.
impl<'s> Plan<'s> {
    fn add_guards(&mut self, function: &mut Function<'s>) {
        for &block in self.dominators.reverse_postorder() {
            let (mut previous, is_sequenced) = (None, self.nodes[block].is_sequenced);
            for arm in self.arms(block).filter(|_| is_sequenced) {
                let guard = previous.map_or(block, |_| function.add_block());
                self.nodes[arm].guard = guard;
                if let Some(previous) = previous.replace(arm) {
                    self.nodes[previous].next_guard = guard;
                    function.set_block_name(guard, "guard");
                }
            }
        }
    }

    /// Takes note of a block's edges if any of them will move.
    fn arrival(&self, function: &mut Function<'s>, block: Block) -> Option<Arrival<'s>> {
        let sources = function.collect(function.predecessors(block).iter().copied());
        let is_guarded = self.nodes[block].guard != Block::NONE;
        let is_header = sources.iter().any(|&from| self.dominators.dominates(block, from));
        if is_header || !is_guarded && function.phis(block).next().is_none() {
            return None;
        }
        let mut flags = function.list();
        flags.extend(sources.iter().filter(|_| is_guarded).map(|&from| takes_edge(function, from, block)));
        let phis = function.phis(block).map(|phi| (phi, function.collect(function.operands(phi).iter().copied())));
        Some(Arrival { block, sources, flags, phis: function.collect(phis) })
    }

    /// Moves the block's edges. Guards get their conditions later.
    fn reroute(&self, function: &mut Function<'s>, block: Block) {
        let node = self.nodes[block];
        if node.is_sequenced {
            let end = node.tail.some().unwrap_or_else(|| self.route(block, node.exit));
            function.set_jump(block, end);
            let unknown = function.poison(Type::I1);
            for arm in self.arms(block) {
                let Node { guard, next_guard, .. } = self.nodes[arm];
                function.set_branch(guard, unknown, arm, next_guard.some().unwrap_or(end));
            }
            return;
        }
        let routes =
            function.successors(block).iter().map(|&to| if node.is_latch { to } else { self.route(block, to) });
        match function.collect(routes)[..] {
            [only] => _ = function.set_jump(block, only),
            [first, second] if first == second => _ = function.set_jump(block, first),
            [first, second] if !node.is_latch => {
                let condition = function.operand(function.terminator(block), 0);
                let condition = Intrinsic::Uniform.call(&mut function.at_end(block), Type::I1, &[condition]);
                function.set_branch(block, condition, first, second);
            }
            _ => {}
        }
    }

    /// A flag and a phi are both variables that the old sources assign, and that mean nothing above the dominator.
    fn restore_values(&self, function: &mut Function<'s>, arrivals: &[Arrival<'s>]) {
        let (mut updater, mut replaced) = (SsaRepair::new(function), function.value_map(Value::NONE));
        for Arrival { block, sources, flags, phis } in arrivals {
            let dominator = self.dominators.parent(*block).expect("the entry has neither a guard nor a phi");
            let assign = |updater: &mut SsaRepair<'s>, initial, values: &[Value], replaced: &ValueMap<'s, Value>| {
                updater.start(initial);
                for (&source, &value) in sources.iter().zip(values) {
                    updater.define(source, replaced[value].some().unwrap_or(value));
                }
                updater.reset(dominator);
            };
            if let Some(guard) = self.nodes[*block].guard.some() {
                assign(&mut updater, function.bool(false), flags, &replaced);
                let flag = updater.at_end(function, guard);
                function.set_operand(function.terminator(guard), 0, flag);
            }
            for (phi, operands) in phis {
                let unused = function.poison(function.ty(*phi));
                assign(&mut updater, unused, operands, &replaced);
                replaced[*phi] = updater.at_start(function, *block);
                if function.opcode(replaced[*phi]) == Opcode::Phi && function.block_of(replaced[*phi]) == Some(*block) {
                    function.copy_source(replaced[*phi], *phi);
                }
                function.replace(*phi, replaced[*phi]);
            }
        }
    }
}
