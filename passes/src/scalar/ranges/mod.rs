//! Removes the checks of bounds and of overflow that are sure to pass.
//!
//! Each comparison is a question to a prover that works on demand. It knows the [facts](facts) that branches and
//! assumptions establish, finds the [interval](intervals) in which a value lies, and [orders](order) two values by
//! chains of facts and by induction over phis. A question has a fixed amount of fuel, so the pass is linear.
//! A function that cannot fail has no checks, and is asked nothing.

mod facts;
mod intervals;
mod order;

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::toolkit::{fold, has_known_bits};
use heddle_plugin::{Block, Flags, Function, Inst, IntPredicate, Opcode, Pass, Value};
use smallvec::SmallVec;

use facts::{Facts, Place};
use order::{Effort, Prover};

/// A value with more uses than this keeps them all.
const MAX_USES: usize = 16;

pub fn pass() -> Pass {
    Pass::new("ranges", run)
        .help("Removes the bounds and overflow checks that ranges, earlier tests and counters settle")
        .requires(Dominators::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let dominators = Dominators::of(function);
    let mut facts = None;
    let (mut settled, mut chosen) = (0, 0);
    if dominators.preorder().iter().any(|&block| function.opcode(function.terminator(block)) == Opcode::Unreachable) {
        facts = Some(Facts::of_branches(function, dominators));
    }
    for &block in dominators.preorder() {
        let mut walk = function.walk(block);
        while let Some(value) = walk.next(function) {
            match (function.opcode(value), &mut facts) {
                (Opcode::Select, _) => chosen += choose_by_branch(function, dominators, value),
                (Opcode::Assume, Some(facts)) => facts.assume(function, value, block),
                (_, Some(facts)) => {
                    if let Some(effort) = effort(function, value)
                        && let Some(simpler) = settle(function, facts, value, block, effort)
                    {
                        function.replace(value, simpler);
                        settled += 1;
                    }
                }
                _ => {}
            }
        }
    }
    function.count("settled", settled);
    function.count("chosen", chosen);
}

/// How hard to try, if at all. Most of what can be settled guards a way out of the program.
#[inline]
fn effort(function: &Function<'_>, value: Value) -> Option<Effort> {
    let ends_in = |block, opcode| function.opcode(function.terminator(block)) == opcode;
    let is_fatal = |&block: &Block| {
        ends_in(block, Opcode::Unreachable)
            || ends_in(block, Opcode::Invoke) && ends_in(function.successors(block)[0], Opcode::Unreachable)
    };
    let is_check = |user: Value| match (function.opcode(user), function.block_of(user)) {
        (Opcode::Branch, Some(block)) => function.successors(block).iter().any(is_fatal),
        (opcode, _) => matches!(opcode, Opcode::And | Opcode::Or),
    };
    let effort = match function.opcode(value) {
        Opcode::ICmp if function.users(value).all(|user| function.opcode(user) == Opcode::Assume) => return None,
        Opcode::ICmp if function.users(value).any(is_check) => Effort::FULL,
        Opcode::ICmp if function.inst(value).int_predicate().is_equality() => Effort::GLANCE,
        Opcode::ICmp | Opcode::UMin | Opcode::UMax | Opcode::SMin | Opcode::SMax | Opcode::USubSat => Effort::LIGHT,
        opcode if opcode.is_overflowing() => Effort::FULL,
        _ => return None,
    };
    has_known_bits(function.ty(function.operand(value, 0))).then_some(effort)
}

/// What an instruction comes to, if the order or the ranges of its two operands tell.
fn settle<'s>(
    function: &mut Function<'s>,
    facts: &Facts<'s>,
    value: Value,
    block: Block,
    effort: Effort,
) -> Option<Value> {
    use {IntPredicate as P, Opcode as O};
    let (inst, [left, right]) = (function.inst(value), function.operand_array(value));
    let (mut prover, place) = (Prover::new(function, facts, effort), Place::in_block(block));
    let mut choose = |predicate| Some(if prover.decide(predicate, left, right, place)? { left } else { right });
    let (opcode, is_signed) = match inst.opcode {
        O::UMin => return choose(P::Ule),
        O::UMax => return choose(P::Uge),
        O::SMin => return choose(P::Sle),
        O::SMax => return choose(P::Sge),
        O::ICmp => return prover.decide(inst.int_predicate(), left, right, place).map(|truth| function.bool(truth)),
        O::USubSat => (O::Sub, false),
        opcode => fold::without_overflow(opcode),
    };
    if !prover.cannot_wrap(opcode, is_signed, [left, right], place) {
        return None;
    }
    let exact = Inst::new(opcode, function.ty(left)).with_flags(if is_signed { Flags::NSW } else { Flags::NUW });
    let mut builder = function.before(value);
    let (result, overflows) = (builder.insert(exact, &[left, right]), builder.bool(false));
    Some(if inst.opcode == O::USubSat { result } else { builder.assemble(inst.ty, &[result, overflows]) })
}

/// Where a branch has tested a selection's condition, uses the operand that was chosen. Returns how often.
fn choose_by_branch(function: &mut Function<'_>, dominators: Dominators<'_>, select: Value) -> usize {
    let [condition, yes, no] = function.operand_array(select);
    if function.use_count(condition).max(function.use_count(select)) > MAX_USES {
        return 0;
    }
    let mut choices = SmallVec::<[_; 8]>::new();
    let branches = function.users(condition).filter(|&user| function.opcode(user) == Opcode::Branch);
    for block in branches.filter_map(|branch| function.block_of(branch)) {
        for (&side, chosen) in function.successors(block).iter().zip([yes, no]) {
            let is_below = |&found: &_| dominators.dominates(side, function.block_of_use(found));
            if function.predecessors(side).len() == 1 {
                choices.extend(function.uses(select).filter(is_below).map(|found| (found, chosen)));
            }
        }
    }
    // Where two branches dominate a use, both choose alike unless it never runs. Either way the order must not matter.
    choices.sort_unstable_by_key(|&(found, chosen)| (found.user, found.index, chosen));
    choices.iter().for_each(|&(found, chosen)| function.set_operand(found.user, found.index, chosen));
    choices.len()
}
