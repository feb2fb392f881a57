//! Replaces a short innermost loop by its trips, one after another.
//!
//! The counter is then a constant in each, so indices fold, tables are read at compile time and arrays become scalars.
//! A pragma may ask that of a longer loop, or of an outer one. A loop that does nothing is [deleted](deletion) instead.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::toolkit::alias::{Object, object_of};
use heddle_plugin::toolkit::{Cloner, Evolution, LoopHints, Unroll, loop_form};
use heddle_plugin::{Attributes, Block, Function, Opcode, Pass, Remark, Value};

use super::MAX_ASKED_SIZE;
use super::trips::Trips;
use crate::loops::deletion;
use crate::loops::region::Copier;

const MAX_BODIES: usize = 32;
const MIN_VECTOR_TRIPS: usize = 16;
/// How many times the threshold the copies may take up before they fold.
const MAX_SWELL: usize = 5;
/// What a call adds to the size. It makes the loop's own overhead matter little, and may yet be inlined.
const CALL: usize = 12;

pub fn pass() -> Pass {
    Pass::new("unroll", run)
        .help("Replaces a loop with few trips by copies of its body")
        .looks_for_loops()
        .requires(Loops::NAME)
        .integer_option("threshold", 200, "The most instructions that may be left of an unrolled loop")
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 {
        return;
    }
    let (mut copier, mut evolution) = (Copier::new(function), Evolution::new(function, loops));
    // A loop is left alone once one inside it has changed, as its blocks are no longer known.
    let (mut holds_change, mut chosen) = (function.collect((0..=loops.ids().len()).map(|_| false)), function.list());
    for id in loops.ids().rev() {
        let changes = holds_change[id.index()]
            || deletion::delete_if_idle(function, &mut evolution, loops, id)
            || choose(function, loops, id).map(|trips| chosen.push((id, trips))).is_some();
        holds_change[loops.get(id).parent.index()] |= changes;
    }
    while let Some((id, trips)) = chosen.pop() {
        let Some(preheader) = loop_form::preheader(function, loops, id) else { continue };
        if !copier.close(function, loops, id, loops.blocks(id)) {
            continue;
        }
        let (bodies, Trips { count, latch, back_edge, test, exit_edge, .. }) = (trips.bodies(), trips);
        function.remark(
            Remark::Passed,
            function.terminator(latch),
            format_args!("unrolled all {bodies} trips of the loop"),
        );
        let (cloner, mut entering) = (&mut copier.cloner, (preheader, 0));
        for _ in 1..count {
            cloner.peel(function, loops.blocks(id), &[entering], Some((test, 1 - exit_edge)));
            entering = (cloner.block(latch), if test == latch { 0 } else { back_edge });
        }
        function.set_jump(test, function.successors(test)[exit_edge]);
        function.count("unrolled", 1);
    }
}

fn choose<'s>(function: &Function<'s>, loops: Loops<'_>, id: LoopId) -> Option<Trips<'s>> {
    let hints = LoopHints::of(function, loops, id);
    let most_bodies = match hints.unroll {
        Unroll::Never => return None,
        _ if !hints.is_vectorized && (hints.must_vectorize || hints.vector_lanes > 1) && !has_pragma(hints) => {
            return None;
        }
        Unroll::By(count) => count as usize,
        Unroll::Wanted | Unroll::Fully => MAX_ASKED_SIZE,
        _ if loops.get(id).size == 1 => MAX_BODIES,
        _ => return None,
    };
    let trips = Trips::of(function, loops, id, most_bodies)?;
    let (size, bodies) = (size_of(function, loops.blocks(id))?, trips.bodies());
    if has_pragma(hints) {
        return (size.max(1) * bodies <= MAX_ASKED_SIZE).then_some(trips);
    }
    let is_small = function.signature().attributes().contains(Attributes::OPT_SIZE);
    let limit = if is_small { size } else { function.option::<usize>("threshold").min(1 << 20) };
    let fits =
        bodies <= 1 || (size * bodies <= MAX_SWELL * limit && residue(function, loops, id, &trips) * bodies <= limit);
    let is_straight = loops.blocks(id)[1..].iter().all(|&block| function.successors(block).len() == 1);
    // A loop that is not yet rotated will come by again after the vectoriser, which should have the first choice.
    let may_vectorize = trips.test != trips.latch && bodies >= MIN_VECTOR_TRIPS && is_straight;
    (fits && !may_vectorize).then_some(trips)
}

/// `None` if the blocks must not be copied. A kernel's barriers may be: the work-items that met at one on some trip
/// meet at that trip's copy.
fn size_of(function: &Function<'_>, blocks: &[Block]) -> Option<usize> {
    let with_barriers = |block| {
        let mut calls = function.instructions(block).filter(|&value| function.opcode(value).is_call());
        let is_plain = function.label(block).is_none() && loop_form::has_plain_edges(function, block);
        (is_plain && calls.all(|call| Intrinsic::of(function, call).is_some()))
            .then(|| function.instructions(block).count())
    };
    blocks.iter().map(|&block| Cloner::cost(function, &[block]).or_else(|| with_barriers(block))).sum()
}

fn has_pragma(hints: LoopHints) -> bool {
    matches!(hints.unroll, Unroll::By(_) | Unroll::Wanted | Unroll::Fully)
}

/// How many instructions of one copy are left once its counters are constants.
fn residue(function: &Function<'_>, loops: Loops<'_>, id: LoopId, trips: &Trips<'_>) -> usize {
    // Constants, and addresses at a constant offset from something fixed.
    let (mut constants, mut places) = (trips.constants.clone(), trips.places.clone());
    let mut residue = 0;
    for value in loops.blocks(id).iter().flat_map(|&block| function.instructions(block)) {
        let is_constant = |operand: &Value| function.is_constant(*operand) || constants.contains(operand);
        let operands = function.operands(value);
        let accessed = || {
            let is_fixed = loops.is_invariant(function, id, operands[0]);
            (is_fixed || places.contains(&operands[0])).then(|| object_of(function, operands[0]))
        };
        match function.opcode(value) {
            Opcode::Phi | Opcode::Jump | Opcode::LifetimeStart | Opcode::LifetimeEnd => {}
            Opcode::PtrAdd if is_constant(&operands[1]) => places.extend(accessed().map(|_| value)),
            Opcode::Load if matches!(accessed(), Some(Object::Constant(_))) => constants.push(value),
            Opcode::Load | Opcode::Store => residue += usize::from(!matches!(accessed(), Some(Object::Slot(_)))),
            opcode if opcode.is_call() => residue += CALL + operands.len(),
            _ if operands.iter().all(is_constant) => constants.push(value),
            _ => residue += 1,
        }
    }
    residue
}
