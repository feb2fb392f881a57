//! Makes before a loop the tests that come out the same on every trip.
//!
//! A test that leaves the loop before it has done anything just moves to the preheader. For any other, a small
//! innermost loop is copied, and each version knows the outcome. That repeats until the loop's budget is spent.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::{Cloner, LoopHints, loop_form};
use heddle_plugin::{Block, Function, IntPredicate, Opcode, Pass, Remark, Type, Value};

use super::region::{self, Copier, Version};

/// The largest loop that is copied.
const MAX_SIZE: usize = 100;
/// The same for the sake of a select, which costs less than a branch.
const MAX_SIZE_FOR_SELECT: usize = 24;
/// How many of a loop's first blocks are searched for an exit.
const MAX_LEADING_BLOCKS: usize = 8;
/// What a version costs beside its blocks: its test, and its way in and out.
const OVERHEAD: usize = 4;

pub fn pass() -> Pass {
    Pass::new("unswitch", run)
        .help("Makes before a loop the tests that are the same on every trip, with a copy of it for each outcome")
        .looks_for_loops()
        .requires(Loops::NAME)
        .integer_option("threshold", 64, "The most instructions that the copies of one loop may add")
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 || function.target().loop_instructions == 0 {
        return;
    }
    let (mut copier, may_grow) = (Copier::new(function), region::may_grow(function));
    // Outer loops go first, while the analysis still has all of their blocks.
    for id in loops.ids() {
        let moved = move_leading_exits(function, &mut copier, loops, id);
        let mut version = Version { preheader: Block::NONE, blocks: function.list() };
        let is_small = may_grow && region::small_size(function, loops, id, MAX_SIZE).is_some();
        if is_small && Test::cheapest(function, loops.blocks(id)).is_some_and(|(_, cost)| cost <= budget(function)) {
            let Some(preheader) = loop_form::preheader(function, loops, id) else { continue };
            if copier.close(function, loops, id, loops.blocks(id)) {
                function.remark(Remark::Passed, region::place(function, loops, id), "unswitched the loop");
                version.preheader = preheader;
                version.blocks.extend_from_slice(loops.blocks(id));
                make_versions(function, &mut copier, version);
            }
        } else if moved && is_small {
            version.blocks.extend_from_slice(loops.blocks(id));
            region::tidy(function, &mut version.blocks);
        }
    }
}

fn budget(function: &Function<'_>) -> usize {
    function.option::<usize>("threshold").min(1 << 12)
}

/// Moves to the preheader each invariant exit that the first trip comes to before it has any effect.
fn move_leading_exits<'s>(function: &mut Function<'s>, copier: &mut Copier<'s>, loops: Loops<'_>, id: LoopId) -> bool {
    let header = loops.get(id).header;
    let (mut leading, mut block, mut moved) = (function.list(), header, false);
    while leading.len() < MAX_LEADING_BLOCKS {
        leading.push(block);
        let terminator = function.terminator(block);
        let exit = match (function.opcode(terminator), function.successors(block)) {
            (Opcode::Jump, _) => None,
            (Opcode::Branch, &[yes, no])
                if loops.contains(id, yes) != loops.contains(id, no)
                    && is_decided_before(function, loops, id, function.operand(terminator, 0)) =>
            {
                Some(usize::from(loops.contains(id, yes)))
            }
            _ => break,
        };
        let next = function.successors(block)[exit.map_or(0, |exit| 1 - exit)];
        let has_effect = function.instructions_reversed(block).skip(1).any(|value| function.has_side_effects(value));
        if has_effect || next == header {
            break;
        }
        if let Some(exit) = exit {
            if !move_exit(function, copier, loops, id, &leading, exit) {
                break;
            }
            moved = true;
        }
        if function.predecessors(next).len() != 1 {
            break;
        }
        block = next;
    }
    moved
}

fn is_decided_before(function: &Function<'_>, loops: Loops<'_>, id: LoopId, condition: Value) -> bool {
    !function.is_constant(condition) && loops.is_invariant(function, id, condition)
}

/// The exit is an edge of the last of the leading blocks.
fn move_exit<'s>(
    function: &mut Function<'s>,
    copier: &mut Copier<'s>,
    loops: Loops<'_>,
    id: LoopId,
    leading: &[Block],
    exit: usize,
) -> bool {
    let (header, block) = (leading[0], leading[leading.len() - 1]);
    let Some(preheader) = loop_form::preheader(function, loops, id) else { return false };
    if !copier.close(function, loops, id, leading) {
        return false;
    }
    let target = function.successors(block)[exit];
    let (entering, leaving) = (function.predecessor_index(preheader, 0), function.predecessor_index(block, exit));
    let mut carried = function.list();
    for phi in function.phis(target) {
        let value = function.operand(phi, leaving);
        if loops.is_invariant(function, id, value) {
            carried.push((phi, value));
        } else if function.opcode(value) == Opcode::Phi && function.block_of(value) == Some(header) {
            carried.push((phi, function.operand(value, entering)));
        } else {
            return false;
        }
    }
    let branch = function.terminator(block);
    let mut targets = [function.split_edge(preheader, 0); 2];
    targets[exit] = target;
    let inst = LoopHints::default().onto(function.inst(branch));
    let moved = function.set_terminator(preheader, inst, &[function.operand(branch, 0)], &targets);
    function.copy_source(moved, branch);
    for (phi, value) in carried {
        function.set_operand(phi, function.predecessor_index(preheader, exit), value);
    }
    function.set_jump(block, function.successors(block)[1 - exit]);
    function.count("exits moved", 1);
    true
}

fn make_versions<'s>(function: &mut Function<'s>, copier: &mut Copier<'s>, whole: Version<'s>) {
    let (mut pending, mut budget) = (std::collections::VecDeque::from([whole]), budget(function));
    while let Some(version) = pending.pop_front() {
        let Some((test, cost)) = Test::cheapest(function, &version.blocks).filter(|&(_, cost)| cost <= budget) else {
            continue;
        };
        budget -= cost;
        let condition = test.build(function, version.preheader);
        for (mut version, holds) in copier.split(function, version, condition, None).into_iter().zip([true, false]) {
            test.settle(function, &version.blocks, holds);
            region::tidy(function, &mut version.blocks);
            let is_still_a_loop = function.predecessors(version.blocks[0]).len() > 1;
            if is_still_a_loop {
                pending.push_back(version);
            }
        }
        function.count("versions", 1);
    }
}

/// Whether an invariant is true, or is one case of a switch.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Test {
    tested: Value,
    case: Option<Value>,
}

impl Test {
    /// The test whose versions would add the fewest instructions to a region, and how many.
    fn cheapest(function: &Function<'_>, blocks: &[Block]) -> Option<(Self, usize)> {
        let is_invariant = |value| function.block_of(value).is_none_or(|home| !blocks.contains(&home));
        let (mut best, mut size) = (None::<(Self, usize)>, None);
        for value in region::instructions(function, blocks) {
            let (tested, case) = match (function.opcode(value), function.operands(value)) {
                (Opcode::Branch | Opcode::Select, &[tested, ..]) if function.ty(tested) == Type::I1 => (tested, None),
                (Opcode::Switch, &[tested, case, ..]) => (tested, Some(case)),
                _ => continue,
            };
            if function.is_constant(tested) || !is_invariant(tested) {
                continue;
            }
            let (test, size) = (Self { tested, case }, *size.get_or_insert_with(|| size_of_blocks(function, blocks)));
            if function.opcode(value) == Opcode::Select && size > MAX_SIZE_FOR_SELECT {
                continue;
            }
            let both = test.size_if(function, blocks, true) + test.size_if(function, blocks, false);
            let cost = both.saturating_sub(size) + OVERHEAD;
            if best.is_none_or(|(_, least)| cost < least) {
                best = Some((test, cost));
            }
        }
        best
    }

    /// Whether an edge can still be taken once the outcome is known.
    fn leaves_open(self, function: &Function<'_>, block: Block, edge: usize, holds: bool) -> bool {
        let terminator = function.terminator(block);
        match (function.opcode(terminator), function.operands(terminator), self.case) {
            (Opcode::Branch, &[tested], None) if tested == self.tested => (edge == 0) == holds,
            (Opcode::Switch, &[tested, ref cases @ ..], Some(case)) if tested == self.tested => {
                let its_edge = cases.iter().position(|&other| other == case).map(|index| index + 1);
                if holds { edge == its_edge.unwrap_or(0) } else { Some(edge) != its_edge }
            }
            _ => true,
        }
    }

    /// The size of the version for one outcome.
    fn size_if(self, function: &Function<'_>, blocks: &[Block], holds: bool) -> usize {
        let mut reached = function.collect([blocks[0]]);
        for &block in &blocks[1..] {
            let is_open = |(index, source): (usize, &Block)| {
                reached.contains(source)
                    && self.leaves_open(function, *source, function.successor_index(block, index), holds)
            };
            if function.predecessors(block).iter().enumerate().any(is_open) {
                reached.push(block);
            }
        }
        size_of_blocks(function, &reached)
    }

    /// The loop might never have come to the test, so the value may be poison.
    fn build(self, function: &mut Function<'_>, preheader: Block) -> Value {
        let mut builder = function.at_end(preheader);
        let condition = self.case.map_or(self.tested, |case| builder.icmp(IntPredicate::Eq, self.tested, case));
        builder.unary(Opcode::Freeze, condition)
    }

    /// Tells the branches, switches and selects of a version the outcome.
    fn settle(self, function: &mut Function<'_>, blocks: &[Block], holds: bool) {
        let is_asking = |&value: &Value| function.operands(value).first() == Some(&self.tested);
        for value in function.collect(region::instructions(function, blocks).filter(is_asking)) {
            match (function.opcode(value), self.case) {
                (Opcode::Branch | Opcode::Select, None) => {
                    let truth = function.bool(holds);
                    function.set_operand(value, 0, truth);
                }
                (Opcode::Switch, Some(case)) if holds => function.set_operand(value, 0, case),
                (Opcode::Switch, Some(case)) => remove_case(function, value, case),
                _ => {}
            }
        }
    }
}

fn size_of_blocks(function: &Function<'_>, blocks: &[Block]) -> usize {
    Cloner::cost(function, blocks).expect("the loop was found fit to be copied")
}

fn remove_case(function: &mut Function<'_>, switch: Value, case: Value) {
    let block = function.block_of(switch).expect("an instruction stands in a block");
    let (operands, targets) = (function.operands(switch), function.successors(block));
    let (selector, default) = (operands[0], targets[0]);
    let cases = operands.iter().copied().zip(targets.iter().copied()).skip(1);
    let others = function.collect(cases.filter(|&(other, _)| other != case));
    if others.is_empty() {
        function.set_jump(block, default);
    } else {
        function.set_switch(block, selector, default, &others);
    }
}
