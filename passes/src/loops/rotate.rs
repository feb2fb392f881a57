//! Gives each loop a preheader, and moves a test at its top to its bottom.
//!
//! `while (c) body` becomes `if (c) do body while (c)`: a copy of the header guards the loop, and the header itself
//! becomes the latch. A trip then takes one branch, and the body is sure to run, which lets its loads be hoisted.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::{Cloner, LoopHints, SsaRepair, loop_form};
use heddle_plugin::{Block, Function, Opcode, Pass, Value};

/// The largest header that is copied.
const MAX_HEADER: usize = 16;
/// The same in an `optsize` function: a load, a test and a branch, which take little more than the jump that they save.
const MAX_SMALL_HEADER: usize = 3;

pub fn pass() -> Pass {
    Pass::new("rotate", run)
        .help("Moves the test of a loop to its bottom, and gives it a preheader")
        .looks_for_loops()
        .requires(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 {
        return;
    }
    let chosen = function.collect(loops.ids().map(|id| is_worth_rotating(function, loops, id)));
    let (mut cloner, mut repair) = (Cloner::new(function), SsaRepair::new(function));
    let mut rotated = 0;
    for (id, is_chosen) in loops.ids().zip(chosen) {
        let Some(preheader) = loop_form::preheader(function, loops, id) else { continue };
        if is_chosen {
            let header = loops.get(id).header;
            sink_casts(function, header);
            if !loop_form::form_lcssa(function, &mut repair, &[header], |block| block == header) {
                continue;
            }
            rotate(function, &mut cloner, loops, id, preheader);
            rotated += 1;
        }
    }
    function.count("rotated", rotated);
}

fn is_worth_rotating(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> bool {
    let header = loops.get(id).header;
    // A test whose failure ends the program is not the loop's own.
    let is_exit = |&target: &Block| {
        !loops.contains(id, target) && function.opcode(function.terminator(target)) != Opcode::Unreachable
    };
    let exits = |block| function.successors(block).iter().any(is_exit);
    let mut latches = function.predecessors(header).iter().filter(|&&source| loops.contains(id, source));
    let tests_at_bottom = latches.next().is_some_and(|&latch| exits(latch)) && latches.next().is_none();
    loops.get(id).irreducible == 0
        && !function.minimizes_size()
        && function.opcode(function.terminator(header)) == Opcode::Branch
        && exits(header)
        && !tests_at_bottom
        && Cloner::cost(function, &[header]).is_some_and(|size| size <= header_limit(function, loops, id))
}

fn header_limit(function: &Function<'_>, loops: Loops<'_>, id: LoopId) -> usize {
    if !function.optimizes_for_size() || LoopHints::of(function, loops, id).must_vectorize {
        MAX_HEADER
    } else if function.minimizes_size() {
        0
    } else {
        MAX_SMALL_HEADER
    }
}

/// Moves conversions to their users in other blocks. Left in the header, each would become a phi beside its operand's.
fn sink_casts(function: &mut Function<'_>, header: Block) {
    let is_cast = |&value: &Value| matches!(function.opcode(value), Opcode::Trunc | Opcode::ZExt | Opcode::SExt);
    let of_phi = |&cast: &Value| function.opcode(function.operand(cast, 0)) == Opcode::Phi;
    for cast in function.collect(function.instructions(header).filter(is_cast).filter(of_phi)) {
        let mut uses = function.collect(function.uses(cast));
        uses.retain(|found| {
            function.opcode(found.user) != Opcode::Phi && function.block_of(found.user) != Some(header)
        });
        uses.sort_unstable_by_key(|found| (found.user, found.index));
        for found in uses {
            let copy = function.before(found.user).copy(cast);
            function.set_operand(found.user, found.index, copy);
        }
    }
}

fn rotate<'s>(function: &mut Function<'s>, cloner: &mut Cloner<'s>, loops: Loops<'_>, id: LoopId, preheader: Block) {
    let test = loops.get(id).header;
    let inward = usize::from(!loops.contains(id, function.successors(test)[0]));
    let hints = LoopHints::of(function, loops, id);
    cloner.peel(function, &[test], &[(preheader, 0)], None);
    hints.set(function, test);
    let (guard, body) = (cloner.block(test), function.successors(test)[inward]);
    // If the body starts with an inner loop, the two must not share a header.
    if function.predecessors(body).len() > 2 {
        loop_form::split_predecessors(function, body, |source| source == test || source == guard);
    }
    function.split_edge(guard, inward);
    function.merge_into_predecessor(guard);
    if let &[latch] = function.predecessors(test)
        && function.successors(latch).len() == 1
        && loop_form::has_plain_edges(function, latch)
    {
        function.merge_into_predecessor(test);
    }
}
