//! Makes the bounds checks of a counted loop once, for all its trips.
//!
//! A check compares a value that moves by a constant step with an invariant. If it passes on the first trip, and the
//! value has room to move for as many trips as there are, it passes on all. The loop then runs without its checks.
//! Otherwise a copy runs, and fails where the original would have. The vectoriser sees to the checks of its own loops.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::expression::{Cursor, Expression};
use heddle_plugin::toolkit::{CountedLoop, Evolution, LoopHints, Trip, Unroll, loop_form};
use heddle_plugin::{Block, Effects, Function, IntPredicate, List, Opcode, Pass, Remark, Type, Value};

use super::region::{self, Copier, Version};

/// The largest loop that is copied.
const MAX_SIZE: usize = 60;
const MAX_CHECKS: usize = 12;
/// A copy is worth its room if the checks are at least this part of the loop. Each is a comparison and a branch.
const SIZE_PER_CHECK: usize = 12;
/// How often all checks are taken to pass.
const LIKELY: f32 = 0.99;

pub fn pass() -> Pass {
    Pass::new("hoist-checks", run)
        .help("Makes the bounds checks of a counted loop once before it, and keeps a copy for when they fail")
        .looks_for_loops()
        .requires(Loops::NAME)
        .cacheable()
}

/// What must hold for a loop to go on.
#[derive(Clone, Copy)]
enum Check {
    /// An invariant has this truth.
    Fixed(Value, bool),
    /// `moving PREDICATE bound`.
    Moving { moving: Value, step: i64, predicate: IntPredicate, bound: Value },
}

struct Exits<'s> {
    /// Each block that leaves early, with the edge on which it stays.
    branches: List<'s, (Block, usize)>,
    checks: List<'s, Check>,
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 || !region::may_grow(function) {
        return;
    }
    let (mut copier, mut evolution) = (Copier::new(function), Evolution::new(function, loops));
    for id in loops.ids().filter(|&id| loops.get(id).size == 1 && loops.blocks(id).len() > 1) {
        let Some(counted) = CountedLoop::of(function, loops, id) else { continue };
        if counted.test != counted.latch
            || LoopHints::at(function, counted.latch).is_vectorized
            || counted.is_only_exit(function, loops, id)
        {
            continue;
        }
        let Some(size) = region::small_size(function, loops, id, MAX_SIZE) else { continue };
        evolution.analyse(function, id);
        let Some(exits) = early_exits(function, loops, id, counted, &evolution) else { continue };
        if size > SIZE_PER_CHECK * exits.checks.len() {
            continue;
        }
        let Some(preheader) = loop_form::preheader(function, loops, id) else { continue };
        if !copier.close(function, loops, id, loops.blocks(id)) {
            continue;
        }
        let message = format_args!("made {} checks before the loop", exits.checks.len());
        function.remark(Remark::Passed, function.terminator(counted.latch), message);
        let all_pass = build_all_pass(function, &mut evolution, preheader, counted, &exits.checks);
        let whole = Version { preheader, blocks: function.collect(loops.blocks(id).iter().copied()) };
        let [mut unchecked, _] = copier.split(function, whole, all_pass, Some(LIKELY));

        let mut hints = LoopHints::of(function, loops, id);
        (hints.is_vectorized, hints.unroll) = (true, Unroll::Never);
        hints.set(function, copier.cloner.block(counted.latch));
        for &(block, staying) in &exits.branches {
            function.set_jump(block, function.successors(block)[staying]);
        }
        region::tidy(function, &mut unchecked.blocks);
        function.count("checks", exits.checks.len());
    }
}

/// The exits other than the counter's, if all of them can be checked ahead.
fn early_exits<'s>(
    function: &Function<'s>,
    loops: Loops<'_>,
    id: LoopId,
    counted: CountedLoop,
    evolution: &Evolution<'s>,
) -> Option<Exits<'s>> {
    let mut exits = Exits { branches: function.list(), checks: function.list() };
    let mut pending = function.list();
    for &block in loops.blocks(id).iter().filter(|&&block| block != counted.test) {
        let Some(exit) = function.successors(block).iter().position(|&next| !loops.contains(id, next)) else {
            continue;
        };
        let branch = function.terminator(block);
        if function.opcode(branch) != Opcode::Branch {
            return None;
        }
        exits.branches.push((block, 1 - exit));
        pending.push((function.operand(branch, 0), exit == 1));
    }
    let is_invariant = |value| loops.is_invariant(function, id, value);
    let is = |value, truth: bool| function.const_bits(value) == Some(truth.into());
    while let Some((condition, truth)) = pending.pop() {
        match (function.opcode(condition), function.operands(condition)) {
            _ if exits.checks.len() + pending.len() >= MAX_CHECKS => return None,
            _ if is_invariant(condition) => exits.checks.push(Check::Fixed(condition, truth)),
            (Opcode::And, &[one, other]) if truth => pending.extend([(one, truth), (other, truth)]),
            (Opcode::Or, &[one, other]) if !truth => pending.extend([(one, truth), (other, truth)]),
            (Opcode::Select, &[one, other, no]) if truth && is(no, false) => {
                pending.extend([(one, truth), (other, truth)]);
            }
            (Opcode::Select, &[one, yes, other]) if !truth && is(yes, true) => {
                pending.extend([(one, truth), (other, truth)]);
            }
            (Opcode::ICmp, &[left, right]) if function.ty(left).bits() <= 64 => {
                let stated = function.inst(condition).int_predicate();
                let stated = if truth { stated } else { stated.inverse() };
                let (moving, predicate, bound) =
                    if is_invariant(right) { (left, stated, right) } else { (right, stated.swapped(), left) };
                let step = evolution.of(function, moving)?.step()?;
                if !is_invariant(bound) || predicate == IntPredicate::Eq {
                    return None;
                }
                exits.checks.push(Check::Moving { moving, step, predicate, bound });
            }
            _ => return None,
        }
    }
    let may_stop = |value| function.effects(value).contains(Effects::DIVERGES);
    (!region::instructions(function, loops.blocks(id)).any(may_stop)).then_some(exits)
}

/// Computes whether every check passes on every trip.
///
/// A check that the loop would not have come to may be of poison, and so may the count if the first trip leaves early.
/// They are frozen, so that they cannot hide another check's failure.
fn build_all_pass<'s>(
    function: &mut Function<'s>,
    evolution: &mut Evolution<'s>,
    preheader: Block,
    counted: CountedLoop,
    checks: &[Check],
) -> Value {
    let frozen = |function: &mut Function<'s>, value| {
        if function.opcode(value) == Opcode::Const {
            value
        } else {
            function.at_end(preheader).unary(Opcode::Freeze, value)
        }
    };
    let repeats = counted.build_repeats(&mut function.at_end(preheader));
    let repeats = frozen(function, repeats);
    let is_exact = counted.build_is_exact(&mut function.at_end(preheader)).map(|is_exact| frozen(function, is_exact));
    let mut parts = function.collect(is_exact);
    for &check in checks {
        match check {
            Check::Fixed(condition, truth) => {
                let condition = frozen(function, condition);
                parts.push(function.at_end(preheader).binary_int(Opcode::Xor, condition, (!truth).into()));
            }
            Check::Moving { moving, step, predicate, bound } => {
                let first = evolution.build(function, preheader, moving, Trip::First);
                let [first, bound] = [first, bound].map(|value| frozen(function, value));
                let is_trip_number =
                    step == 1 && function.const_bits(first) == Some(0) && function.ty(first) == Type::I64;
                if is_trip_number && predicate == IntPredicate::Ult {
                    parts.push(function.at_end(preheader).icmp(predicate, repeats, bound));
                    continue;
                }
                parts.push(function.at_end(preheader).icmp(predicate, first, bound));
                if step != 0 {
                    parts.push(build_has_room(function, preheader, [first, bound, repeats], step, predicate));
                }
            }
        }
    }
    // These become one branch each.
    let fails = function.bool(false);
    parts[1..].iter().fold(parts[0], |all, &part| function.at_end(preheader).select(all, part, fails))
}

/// Computes whether a value that passes at first can take so many steps and still pass.
fn build_has_room(
    function: &mut Function<'_>,
    preheader: Block,
    values: [Value; 3],
    step: i64,
    predicate: IntPredicate,
) -> Value {
    let cursor = Cursor::before(function, function.terminator(preheader));
    let [first, bound, repeats] = values.map(|value| cursor.term(value).to_int());
    let is_towards_bound = predicate.holds_for(0.cmp(&step));
    let last = if is_towards_bound {
        let is_strict = !predicate.holds_for(std::cmp::Ordering::Equal);
        if is_strict { bound - step.signum() } else { bound }
    } else {
        // It passes until it wraps round.
        let greatest = if predicate.is_signed() { first.ty.mask() >> 1 } else { first.ty.mask() };
        first.like(if step > 0 { greatest } else { greatest.wrapping_add(1) })
    };
    let room = if step > 0 { last - first } else { first - last };
    repeats.icmp(IntPredicate::Ule, room.unsigned(Type::I64) / step.unsigned_abs()).value
}
