//! Removes the copies by which front ends pass, move and return aggregates.
//!
//! Copies that were taken apart into words are first [put together](runs) again. Where a slot and the other end of its
//! copy never hold different things that are both needed, they [become one](coalesce): a result is then built in place,
//! and a moved value stays where it is. What reads a copy that is left is [sent to its source](forward) if that is
//! unchanged. [Writes](dead) and [allocations](allocations) that nothing reads go last.

mod accesses;
mod allocations;
mod coalesce;
mod dead;
mod forward;
mod lookback;
mod runs;

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::{Attributes, Function, List, Opcode, Pass, Value};

use accesses::Accesses;

pub fn pass() -> Pass {
    Pass::new("forward-copies", run)
        .help("Builds aggregates where they are copied to, reads them where they are copied from, and removes dead stores")
        .requires(Dominators::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

/// The instructions that the pass is about, in reverse postorder.
struct Found<'s> {
    slots: List<'s, Value>,
    /// Plain and untyped, as the pieces of a copy are.
    stores: List<'s, Value>,
    copies: List<'s, Value>,
    calls: List<'s, Value>,
}

impl<'s> Found<'s> {
    fn new(function: &Function<'s>, dominators: Dominators<'s>) -> Self {
        let [mut slots, mut stores, mut copies, mut calls] = std::array::from_fn(|_| function.list());
        for value in dominators.reverse_postorder().iter().flat_map(|&block| function.instructions(block)) {
            let inst = function.inst(value);
            match inst.opcode {
                Opcode::Alloca if function.is_static_slot(value) => slots.push(value),
                Opcode::Store if runs::may_be_piece(inst) => stores.push(value),
                Opcode::MemCpy | Opcode::MemMove if inst.is_plain_access() => copies.push(value),
                Opcode::Call | Opcode::Invoke => calls.push(value),
                _ => {}
            }
        }
        Self { slots, stores, copies, calls }
    }
}

fn run(function: &mut Function<'_>) {
    let dominators = Dominators::of(function);
    let Found { slots, stores, mut copies, calls } = Found::new(function, dominators);
    let removed = allocations::remove_unread(function, &calls);
    function.count("dead allocations", removed);
    // The graph does not show what runs after such a call has returned again.
    let calls = function.collect(calls.into_iter().filter(|&call| function.block_of(call).is_some()));
    let returns_twice = |&call: &Value| function.call_attributes(call).contains(Attributes::RETURNS_TWICE);
    if !slots.is_empty() && calls.iter().any(returns_twice) {
        return;
    }
    let joined = runs::join_runs(function, &stores, &mut copies);
    function.count("joined copies", joined);
    if slots.is_empty() {
        return;
    }
    let mut accesses = Accesses::new(function, dominators);
    if !copies.is_empty() {
        let merged = coalesce::coalesce(function, &mut accesses, &copies);
        let forwarded = forward::forward(function, &copies, &calls);
        if forwarded > 0 {
            accesses.forget_order();
        }
        function.count("merged slots", merged);
        function.count("forwarded", forwarded);
    }
    let dead = dead::remove_dead_writes(function, &mut accesses, &slots);
    function.count("dead stores", dead);
}
