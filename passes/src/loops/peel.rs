//! Runs the first trips of a small loop before it, where only those differ from the rest.
//!
//! They differ if a phi takes an invariant from then on, as a flag for "first" does; if it then trails a counter, as
//! the index of the previous element does; or if a test of a counter holds only at its start.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Induction, Interval, LoopHints, Unroll, loop_form};
use heddle_plugin::{Block, Flags, Function, Inst, IntPredicate, Opcode, Pass, Remark, Value};

use super::region::{self, Copier};

/// The most instructions that peeling may add to one loop.
const MAX_SIZE: usize = 40;
const MAX_TRIPS: usize = 2;

pub fn pass() -> Pass {
    Pass::new("peel", run)
        .help("Runs a loop's first trips before it, where that settles a phi or a test")
        .looks_for_loops()
        .requires(Loops::NAME)
        .cacheable()
}

/// What holds from the second trip on.
#[derive(Clone, Copy)]
enum Settled {
    /// A phi is the invariant that comes round to it.
    Invariant(Value),
    /// A phi grows as the counter does that comes round to it, by an addition with these flags.
    Trailing(Value, i64, Flags),
    /// A comparison has this outcome.
    Test(Value, bool),
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 || !region::may_grow(function) {
        return;
    }
    let mut copier = Copier::new(function);
    for id in loops.ids().filter(|&id| loops.get(id).size == 1) {
        let (mut copies, mut settled) = (function.list(), function.list());
        while copies.len() < MAX_TRIPS
            && let Some(back) = loop_form::back_operand(function, loops, id)
        {
            settled.clear();
            for phi in function.phis(loops.get(id).header) {
                find_settled(function, loops, id, phi, back, |found| settled.push(found));
            }
            if settled.is_empty() || !peel(function, &mut copier, loops, id, copies.len()) {
                break;
            }
            copies.push(function.collect(loops.blocks(id).iter().map(|&block| copier.cloner.block(block))));
            settled.iter().for_each(|&found| settle(function, loops, id, found));
        }
        if let peeled @ 1.. = copies.len() {
            function.remark(Remark::Passed, region::place(function, loops, id), format_args!("peeled {peeled} trips"));
            region::tidy(function, &mut function.collect(loops.blocks(id).iter().copied()));
            copies.iter_mut().for_each(|copy| region::tidy(function, copy));
            function.count("trips", peeled);
        }
    }
}

fn peel<'s>(function: &mut Function<'s>, copier: &mut Copier<'s>, loops: Loops<'_>, id: LoopId, done: usize) -> bool {
    if region::small_size(function, loops, id, MAX_SIZE / (done + 1)).is_none()
        || LoopHints::of(function, loops, id).unroll == Unroll::Never
    {
        return false;
    }
    let Some(preheader) = loop_form::preheader(function, loops, id) else { return false };
    if done == 0 && !copier.close(function, loops, id, loops.blocks(id)) {
        return false;
    }
    copier.cloner.peel(function, loops.blocks(id), &[(preheader, 0)], None);
    loop_form::preheader(function, loops, id);
    true
}

/// What the first trip would settle of a header phi, or of the tests on it.
fn find_settled(
    function: &Function<'_>,
    loops: Loops<'_>,
    id: LoopId,
    phi: Value,
    back: usize,
    mut found: impl FnMut(Settled),
) {
    let is_inside = |value: &Value| !loops.is_invariant(function, id, *value);
    let (start, next) = (function.operand(phi, 1 - back), function.operand(phi, back));
    if !is_inside(&next) {
        // Rotation leaves phis that only pass a value on to the code after the loop.
        if next != start && function.users(phi).any(|user| is_inside(&user) && function.opcode(user) != Opcode::Phi) {
            found(Settled::Invariant(phi));
        }
    } else if let Some(counter) = Induction::of(function, phi, back) {
        let header = loops.get(id).header;
        for test in function.users(phi).filter(|&user| function.opcode(user) == Opcode::ICmp).filter(is_inside) {
            if let Some(truth) = later_outcome(function, counter, start, test)
                && !function.users(test).any(|user| is_latch_branch(function, header, user))
            {
                found(Settled::Test(test, truth));
            }
        }
    } else if let Some((step, flags)) = trailed_counter(function, loops.get(id).header, next, back)
        && is_index(function, phi, 2)
        && function.ty(phi).is_int()
    {
        found(Settled::Trailing(phi, step, flags));
    }
}

fn is_latch_branch(function: &Function<'_>, header: Block, value: Value) -> bool {
    function.opcode(value).is_terminator()
        && function.block_of(value).is_some_and(|block| function.successors(block).contains(&header))
}

/// The outcome that a comparison of a counter has on every trip but the first, if the first has the other.
fn later_outcome(function: &Function<'_>, counter: Induction, start: Value, test: Value) -> Option<bool> {
    let ([tested, bound], predicate) = (function.operand_array(test), function.inst(test).int_predicate());
    let flags = function.flags(counter.next);
    let is_signed = flags.intersects(Flags::NSW | Flags::IN_BOUNDS);
    if tested != counter.phi || !(is_signed || flags.contains(Flags::NUW) && counter.step > 0) {
        return None;
    }
    if bound == start && predicate.is_equality() {
        return Some(predicate == IntPredicate::Ne);
    }
    let (start, bound) = (Int::of(function, start)?, Int::of(function, bound)?);
    let second = start.checked_add(start.with(counter.step as u64), is_signed).filter(|_| start.ty.is_int())?;
    let onward = if counter.step > 0 { IntPredicate::Uge } else { IntPredicate::Ule };
    let later = Interval::satisfying(if is_signed { onward.to_signed() } else { onward }, second)?;
    later.decides(predicate, bound).filter(|&truth| truth != start.compare(predicate, bound))
}

/// The step of a value that is a counter's phi, perhaps truncated, and the flags that hold of its steps.
fn trailed_counter(function: &Function<'_>, header: Block, value: Value, back: usize) -> Option<(i64, Flags)> {
    let (phi, kept) = match function.opcode(value) {
        Opcode::Trunc => (function.operand(value, 0), function.flags(value)),
        _ => (value, Flags::NSW),
    };
    if function.opcode(phi) != Opcode::Phi || function.block_of(phi) != Some(header) {
        return None;
    }
    let counter = Induction::of(function, phi, back)?;
    let fits = function.ty(value).sign_extend(counter.step as u64 & function.ty(value).mask()) == counter.step;
    fits.then(|| (counter.step, function.flags(counter.next) & kept & Flags::NSW))
}

/// Whether an address is made of the value, perhaps after it is extended.
fn is_index(function: &Function<'_>, value: Value, depth: u32) -> bool {
    function.users(value).any(|user| match function.opcode(user) {
        Opcode::PtrAdd => true,
        Opcode::SExt | Opcode::ZExt => depth > 0 && is_index(function, user, depth - 1),
        _ => false,
    })
}

fn settle(function: &mut Function<'_>, loops: Loops<'_>, id: LoopId, settled: Settled) {
    let back = loop_form::back_operand(function, loops, id).expect("peeling leaves one way in and one way round");
    match settled {
        Settled::Invariant(phi) => function.replace(phi, function.operand(phi, back)),
        Settled::Trailing(phi, step, flags) => {
            let (ty, latch) = (function.ty(phi), function.predecessors(loops.get(id).header)[back]);
            let step = function.int(ty, step);
            let next = function.at_end(latch).insert(Inst::new(Opcode::Add, ty).with_flags(flags), &[phi, step]);
            function.set_operand(phi, back, next);
        }
        Settled::Test(test, truth) => {
            let truth = function.bool(truth);
            function.replace(test, truth);
        }
    }
}
