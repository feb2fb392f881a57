//! Makes a trip of an innermost loop build on the one before.
//!
//! An address that is an affine function of a counter is either restated from a base that is computed before the loop,
//! so that one addressing mode covers it, or becomes a pointer that is stepped. Addresses that keep a fixed
//! distance, as in an unrolled loop, share one base. Last, the [counters] that are no longer needed go.

mod addresses;
mod counters;

use heddle_plugin::analysis::{Dominators, LoopId, Loops};
use heddle_plugin::toolkit::{Evolution, Induction, Trip, loop_form};
use heddle_plugin::{Block, Function, List, Opcode, Pass, Type, Value};

use super::region;
use crate::analysis::sum::Sum;
use addresses::Costs;

/// Each new pointer or base takes a register.
const MAX_ADDRESSES: usize = 6;
/// How many addresses of a block are remembered for others to share.
const MAX_LEADERS: usize = 16;

pub fn pass() -> Pass {
    Pass::new("reduce-strength", run)
        .help("Steps addresses in loops instead of computing them, and removes spare counters")
        .looks_for_loops()
        .requires(Loops::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

/// An innermost loop with a preheader, one latch and a 64-bit counter.
struct Loop<'s> {
    header: Block,
    preheader: Block,
    latch: Block,
    /// Which operand of the header's phis comes from the latch.
    back_operand: usize,
    counters: List<'s, Induction>,
    on_every_trip: List<'s, Block>,
}

impl<'s> Loop<'s> {
    fn of(function: &Function<'s>, loops: Loops<'s>, id: LoopId) -> Option<Self> {
        let (header, back_operand) = (loops.get(id).header, loop_form::back_operand(function, loops, id)?);
        let [latch, preheader] = [back_operand, 1 - back_operand].map(|edge| function.predecessors(header)[edge]);
        let counters = function.phis(header).filter_map(|phi| Induction::of(function, phi, back_operand));
        let counters = function.collect(counters.filter(|counter| function.ty(counter.phi).bits() == 64));
        if counters.is_empty() || function.opcode(function.terminator(preheader)) != Opcode::Jump {
            return None;
        }
        let on_every_trip = loop_form::blocks_on_every_trip(function, loops, id);
        Some(Self { header, preheader, latch, back_operand, counters, on_every_trip })
    }

    /// A phi that starts as `first`. It lacks its value on the back edge.
    fn add_phi(&self, function: &mut Function<'s>, first: Value) -> Value {
        function.add_phi(self.header, function.ty(first), &[first, first])
    }
}

struct Reducer<'f, 's> {
    function: &'f mut Function<'s>,
    evolution: Evolution<'s>,
    costs: Costs<'s>,
}

fn run(function: &mut Function<'_>) {
    // Each stepped pointer takes code to start it.
    if function.minimizes_size() {
        return;
    }
    let loops = Loops::of(function);
    let (evolution, costs) = (Evolution::new(function, loops), Costs::new(function));
    let mut reducer = Reducer { function, evolution, costs };
    for id in loops.ids().filter(|&id| loops.get(id).size == 1) {
        let Reducer { function, evolution, costs } = &mut reducer;
        let Some(mut found) = Loop::of(function, loops, id) else { continue };
        counters::merge_truncated(function, &found);
        counters::merge(function, &mut found);
        evolution.analyse(function, id);
        if share_bases(function, evolution, loops.blocks(id)) {
            region::remove_unused(function, loops.blocks(id));
            evolution.analyse(function, id);
        }
        let is_affine = |value| evolution.of(function, value).is_some();
        costs
            .analyse(function, loops.blocks(id), &found.counters, is_affine, |it| loops.is_invariant(function, id, it));
        reducer.reduce_addresses(&found);
        if reducer.function.phis(found.header).nth(1).is_some() {
            region::remove_unused(reducer.function, loops.blocks(id));
            counters::rewrite_exit_test(reducer.function, loops, id, &found);
        }
    }
}

/// Restates each moving address as an earlier one of its block plus a constant, where it can. Says whether any was.
fn share_bases<'s>(function: &mut Function<'s>, evolution: &Evolution<'s>, blocks: &[Block]) -> bool {
    let (mut leaders, mut shared) = (function.list::<(Value, Sum)>(), 0);
    for &block in blocks {
        leaders.clear();
        let mut restated = (Value::NONE, Value::NONE);
        let mut walk = function.walk(block);
        while let Some(access) = walk.next(function) {
            if !matches!(function.opcode(access), Opcode::Load | Opcode::Store) {
                continue;
            }
            let address = function.operand(access, 0);
            if evolution.of(function, address).is_none_or(|affine| affine.step() == Some(0)) {
                continue;
            }
            let sum = Sum::of(function, address);
            let near = |(leader, its): &(Value, Sum)| {
                Some((*leader, sum.past(its).filter(|&offset| function.target().is_offset(offset))?))
            };
            match leaders.iter().find_map(near) {
                Some((leader, offset)) if base_of(function, leader) != base_of(function, address) => {
                    // A load and a store of one place keep one address, by which the back end pairs them.
                    if restated.0 != address {
                        restated = (address, function.before(access).offset(leader, offset));
                    }
                    function.set_operand(access, 0, restated.1);
                    shared += 1;
                }
                None if leaders.len() < MAX_LEADERS => leaders.push((address, sum)),
                _ => {}
            }
        }
    }
    function.count("shared bases", shared);
    shared > 0
}

/// An address without its constant offset.
fn base_of(function: &Function<'_>, address: Value) -> Value {
    match *function.operands(address) {
        [base, offset] if function.opcode(address) == Opcode::PtrAdd && function.is_constant(offset) => base,
        _ => address,
    }
}

impl<'s> Reducer<'_, 's> {
    /// How much a value that follows a counter grows on each trip, if that is a constant.
    fn step(&self, value: Value) -> Option<i64> {
        self.costs.of(value)?;
        self.evolution.of(self.function, value)?.step()
    }

    /// What an address multiplies its counter by, if an addressing mode can do that.
    fn scale(&self, address: Value, counter: Induction) -> Option<u64> {
        let step = self.step(address)?;
        let factor = step.checked_div(counter.step)?;
        let is_index = self.function.ty(counter.phi) == Type::I64 && factor * counter.step == step;
        u64::try_from(factor).ok().filter(|&scale| is_index && self.function.target().is_index_scale(scale))
    }

    fn reduce_addresses(&mut self, found: &Loop<'s>) {
        let function = &*self.function;
        let is_indexed =
            |value| function.opcode(value) == Opcode::PtrAdd && !function.is_constant(function.operand(value, 1));
        let is_address = |value| function.users(value).any(|user| !is_indexed(user) || self.costs.of(user).is_none());
        let mut chosen = function.list();
        for value in found.on_every_trip.iter().flat_map(|&block| function.instructions(block)) {
            let Some(chain) = self.costs.of(value).filter(|_| is_indexed(value)) else { continue };
            let scale = self.scale(value, chain.counter);
            let least_cost = if scale.is_some() { 1 } else { 2 };
            if chain.cost >= least_cost && is_address(value) && chosen.len() < MAX_ADDRESSES {
                chosen.push((value, chain.counter, scale));
            }
        }

        // Everything is computed before any is replaced, as one may be the base of another.
        let Self { function, evolution, .. } = self;
        let mut replacements = function.list();
        for &(address, counter, scale) in &chosen {
            if let Some(scale) = scale {
                let base = evolution.build(function, found.preheader, address, Trip::CounterZero);
                replacements.push(function.before(address).index(base, counter.phi, scale));
                continue;
            }
            let start = evolution.build(function, found.preheader, address, Trip::First);
            let step = evolution.build_step(function, found.preheader, address);
            let pointer = found.add_phi(function, start);
            let next = function.at_end(found.latch).index(pointer, step, 1);
            function.set_operand(pointer, found.back_operand, next);
            replacements.push(pointer);
        }
        for (&(address, ..), replacement) in chosen.iter().zip(replacements) {
            function.replace(address, replacement);
        }
        function.count("addresses", chosen.len());
    }
}
