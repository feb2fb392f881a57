//! Removes the checks of bounds and of overflow that are sure to pass.
//!
//! Each comparison is a question to a prover that works on demand. It knows the [facts](facts) that branches and
//! assumptions establish, finds the [interval](intervals) in which a value lies, and [orders](order) two values by
//! chains of facts and by induction over phis. A question has a fixed amount of fuel, so the pass is linear.
//! Nothing is asked in a function that has no check of order.

mod facts;
mod intervals;
mod order;

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{fold, has_known_bits};
use heddle_plugin::{Block, Flags, Function, Inst, IntPredicate, Opcode, Pass, Type, Value};
use smallvec::SmallVec;

use facts::{Facts, Place};
use order::{Effort, Prover};

/// A value with more uses than this keeps them all.
const MAX_USES: usize = 16;

/// With fewer checks than this they were written by hand, and are seldom redundant.
const MAX_BRANCHES_PER_CHECK: usize = 32;

pub fn pass() -> Pass {
    Pass::new("ranges", run)
        .help("Removes the bounds and overflow checks that ranges, earlier tests and counters settle")
        .looks_for(&[Opcode::Branch])
        .requires(Dominators::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let dominators = Dominators::of(function);
    let (mut branches, mut checks, mut chosen) = (0, 0, 0);
    for &block in dominators.preorder() {
        let branch = function.terminator(block);
        if function.opcode(branch) == Opcode::Branch {
            let test = function.inst(function.operand(branch, 0));
            let is_about_order = test.opcode != Opcode::ICmp || !test.int_predicate().is_equality();
            branches += 1;
            checks += usize::from(is_about_order && is_check(function, block));
            chosen += choose_by_branch(function, dominators, block);
        }
    }
    function.count("chosen", chosen);
    if checks > 0 && checks * MAX_BRANCHES_PER_CHECK >= branches {
        settle_all(function, dominators);
    }
}

fn settle_all<'s>(function: &mut Function<'s>, dominators: Dominators<'s>) {
    let (mut facts, mut settled) = (Facts::of_branches(function, dominators), 0);
    for &block in dominators.preorder() {
        let mut walk = function.walk(block);
        while let Some(value) = walk.next(function) {
            match function.opcode(value) {
                Opcode::Assume => facts.assume(function, value, block),
                Opcode::Switch => settled += usize::from(rule_out_default(function, &facts, block).is_some()),
                _ => {
                    if let Some(effort) = effort(function, value)
                        && let Some(simpler) = settle(function, &facts, value, block, effort)
                    {
                        function.replace(value, simpler);
                        settled += 1;
                    }
                }
            }
        }
    }
    function.count("settled", settled);
}

/// Whether a block may leave for one that panics or aborts.
fn is_check(function: &Function<'_>, block: Block) -> bool {
    let ends_in = |block, opcode| function.opcode(function.terminator(block)) == opcode;
    function.successors(block).iter().any(|&next| {
        ends_in(next, Opcode::Unreachable)
            || ends_in(next, Opcode::Invoke) && ends_in(function.successors(next)[0], Opcode::Unreachable)
    })
}

/// How hard to try, if at all. Most of what can be settled is a check.
#[inline]
fn effort(function: &Function<'_>, value: Value) -> Option<Effort> {
    let decides_check = |user: Value| match (function.opcode(user), function.block_of(user)) {
        (Opcode::Branch, Some(block)) => is_check(function, block),
        (opcode, _) => matches!(opcode, Opcode::And | Opcode::Or),
    };
    let effort = match function.opcode(value) {
        Opcode::ICmp if function.users(value).all(|user| function.opcode(user) == Opcode::Assume) => return None,
        Opcode::ICmp if function.users(value).any(decides_check) => Effort::FULL,
        Opcode::ICmp if function.inst(value).int_predicate().is_equality() => Effort::GLANCE,
        Opcode::ICmp | Opcode::UMin | Opcode::UMax | Opcode::SMin | Opcode::SMax | Opcode::USubSat => Effort::LIGHT,
        opcode if opcode.is_overflowing() => Effort::FULL,
        _ => return None,
    };
    has_known_bits(function.ty(function.operand(value, 0))).then_some(effort)
}

/// If a switch has a case for each number that its selector can be, says that the default never runs. The edge is left
/// for `simplify` to remove.
fn rule_out_default<'s>(function: &mut Function<'s>, facts: &Facts<'s>, block: Block) -> Option<()> {
    let ((&selector, cases), default) =
        (function.operands(function.terminator(block)).split_first()?, function.successors(block)[0]);
    let is_open =
        function.predecessors(default).len() == 1 && function.opcode(function.first(default)?) != Opcode::Unreachable;
    (is_open && has_known_bits(function.ty(selector))).then_some(())?;
    let possible = Prover::new(function, facts, Effort::LIGHT).interval(selector, Place::in_block(block), 2);
    let covered =
        cases.iter().filter_map(|&case| Int::of(function, case)).filter(|&case| possible.contains(case)).count();
    (possible.span() < covered as u64).then_some(())?;
    let never = function.bool(false);
    function.at_start(default).insert(Inst::new(Opcode::Assume, Type::VOID), &[never]);
    Some(())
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

/// Below a block's branch, replaces each selection on the same condition by what it has chosen. Returns how often.
fn choose_by_branch(function: &mut Function<'_>, dominators: Dominators<'_>, block: Block) -> usize {
    let condition = function.operand(function.terminator(block), 0);
    if !(2..=MAX_USES).contains(&function.use_count(condition)) {
        return 0;
    }
    let selects =
        function.uses(condition).filter(|found| found.index == 0 && function.opcode(found.user) == Opcode::Select);
    let mut choices = SmallVec::<[_; 8]>::new();
    for select in selects.map(|found| found.user).filter(|&select| function.use_count(select) <= MAX_USES) {
        for (&side, &chosen) in function.successors(block).iter().zip(&function.operands(select)[1..]) {
            let is_below = |&found: &_| dominators.dominates(side, function.block_of_use(found));
            if function.predecessors(side).len() == 1 {
                choices.extend(function.uses(select).filter(is_below).map(|found| (found, chosen)));
            }
        }
    }
    choices.iter().for_each(|&(found, chosen)| function.set_operand(found.user, found.index, chosen));
    choices.len()
}
