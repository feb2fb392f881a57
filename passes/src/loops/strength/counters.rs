//! Leaves a loop as few counters as it needs.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::{CountedLoop, Induction, LoopHints, Unroll, fold};
use heddle_plugin::{Effects, Flags, Function, IntPredicate, Opcode, Value};

use super::Loop;
use crate::loops::region;

/// A loop with more counters than this keeps them all.
const MAX_COUNTERS: usize = 16;
/// In a larger loop, one addition is not worth the code that computes a new bound.
const MAX_SIZE: usize = 32;

/// Replaces each counter that runs beside an earlier one by that one, plus a constant.
pub fn merge<'s>(function: &mut Function<'s>, found: &mut Loop<'s>) {
    if !(2..=MAX_COUNTERS).contains(&found.counters.len()) {
        return;
    }
    let mut kept = function.list::<Induction>();
    for &counter in &found.counters {
        let start = |counter: &Induction| function.operand(counter.phi, 1 - found.back_operand);
        let lead = |other: &Induction| {
            if other.step != counter.step || function.ty(other.phi) != function.ty(counter.phi) {
                return None;
            }
            if start(other) == start(&counter) {
                return Some((*other, 0));
            }
            let lead = function.const_signed(start(&counter))?.checked_sub(function.const_signed(start(other))?)?;
            (function.ty(other.phi).is_int() && function.target().is_immediate(lead)).then_some((*other, lead))
        };
        let Some((other, lead)) = kept.iter().find_map(lead) else {
            kept.push(counter);
            continue;
        };
        // The other may have promised not to wrap where this one did not.
        let is_twin = lead == 0 && function.opcode(other.next) == Opcode::Add;
        let flags = if is_twin { function.flags(other.next) & function.flags(counter.next) } else { Flags::NONE };
        function.set_flags(other.next, flags);
        let mut builder = function.at_start(found.header);
        let restated = if lead == 0 { other.phi } else { builder.binary_int(Opcode::Add, other.phi, lead) };
        function.replace(counter.phi, restated);
        if lead == 0
            && let Some([first, second]) = in_order(function, other.next, counter.next)
        {
            function.set_flags(first, flags);
            function.replace(second, first);
            kept.iter_mut().filter(|kept| kept.phi == other.phi).for_each(|kept| kept.next = first);
        }
        function.count("counters merged", 1);
    }
    found.counters = kept;
}

/// Replaces each phi that is only a counter's low bits, as `rotate` makes of a truncation in the header.
pub fn merge_truncated<'s>(function: &mut Function<'s>, found: &Loop<'s>) {
    let mut walk = function.walk(found.header);
    while let Some(phi) = walk.next(function).filter(|&value| function.opcode(value) == Opcode::Phi) {
        let [start, next] = [1 - found.back_operand, found.back_operand].map(|edge| function.operand(phi, edge));
        let is_cut_from = |narrow, wide| match function.const_bits(narrow).zip(function.const_bits(wide)) {
            Some((low, all)) => low == all & function.ty(narrow).mask(),
            None => function.opcode(narrow) == Opcode::Trunc && function.operand(narrow, 0) == wide,
        };
        let is_whole = |counter: &&Induction| {
            is_cut_from(next, counter.next) && is_cut_from(start, function.operand(counter.phi, 1 - found.back_operand))
        };
        if let Some(counter) = found.counters.iter().take(MAX_COUNTERS).find(is_whole) {
            let ty = function.ty(phi);
            let low = function.at_start(found.header).cast(Opcode::Trunc, counter.phi, ty);
            function.replace(phi, low);
        }
    }
}

/// Two instructions of one block, the earlier first.
fn in_order(function: &Function<'_>, one: Value, other: Value) -> Option<[Value; 2]> {
    let block = function.block_of(one).filter(|&block| function.block_of(other) == Some(block))?;
    let first = function.instructions(block).find(|&value| value == one || value == other)?;
    Some(if first == one { [one, other] } else { [other, one] })
}

/// If the counter serves only to end the loop, has another one do that.
pub fn rewrite_exit_test<'s>(function: &mut Function<'s>, loops: Loops<'s>, id: LoopId, found: &Loop<'s>) {
    let Some(counted) = CountedLoop::of(function, loops, id).filter(|counted| counted.test == counted.latch) else {
        return;
    };
    let (counter, branch) = (counted.counter, function.terminator(counted.latch));
    let test = function.operand(branch, 0);
    let serves_only = |counter: Induction, test| {
        let mut users = function.users(counter.phi).chain(function.users(counter.next));
        users.all(|user| user == counter.phi || user == counter.next || user == test)
    };
    // Counting down to zero needs no comparison, and no register for a bound.
    let is_free = function.inst(test).int_predicate().is_equality()
        && function.const_bits(function.operand(test, 1)) == Some(0)
        && function.operand(test, 0) == counter.next;
    if is_free
        || function.use_count(test) != 1
        || !serves_only(counter, test)
        || !region::may_grow(function)
        || LoopHints::at(function, counted.latch).unroll == Unroll::OnlyFully
        || region::small_size(function, loops, id, MAX_SIZE).is_none()
        || !counted.is_only_exit(function, loops, id)
        || region::instructions(function, loops.blocks(id)).any(|it| function.effects(it).contains(Effects::DIVERGES))
    {
        return;
    }
    // The other must not come to its last value early, by wrapping round. One that walks through memory cannot.
    let is_access = |user: Value| {
        matches!(function.opcode(user), Opcode::Load | Opcode::Store)
            && function.block_of(user).is_some_and(|block| found.on_every_trip.contains(&block))
    };
    let can_count = |other: &Induction| {
        let walks = || function.uses(other.phi).any(|found| found.index == 0 && is_access(found.user));
        function.ty(other.phi).bits() == 64
            && !serves_only(*other, test)
            && !fold::is_undefined(function, function.operand(other.phi, 1 - found.back_operand))
            && (other.step % 2 != 0 || function.ty(counter.phi).bits() <= 32 || walks())
    };
    let others = function.phis(found.header).filter_map(|phi| counted.induction(function, phi));
    let Some(other) = others.into_iter().find(can_count) else { return };

    let start = function.operand(other.phi, 1 - found.back_operand);
    let mut builder = function.at_end(found.preheader);
    let trips = counted.build_trips(&mut builder);
    let end = region::advance(&mut builder, start, trips, other.step);
    // Its last step may have been poison, which nothing looked at.
    function.set_flags(other.next, Flags::NONE);
    let predicate = if counted.exit_edge == 0 { IntPredicate::Eq } else { IntPredicate::Ne };
    let restated = function.before(branch).icmp(predicate, other.next, end);
    function.replace(test, restated);
    function.count("exit tests", 1);
}
