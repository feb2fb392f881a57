//! Makes a trip of an innermost loop build on the one before.
//!
//! An address that is a [linear](linear) function of a counter is either restated from a base that is computed before
//! the loop, so that one addressing mode covers it, or becomes a pointer that is stepped. And a load of what the
//! previous trip stored takes that value from a phi.

mod linear;

use heddle_plugin::analysis::{Dominators, LoopId, Loops};
use heddle_plugin::{Block, Effects, Function, Opcode, Pass, Value};

use crate::alias::{Aliases, Footprint, Location};
use crate::loop_writes::{self, LoopWrites, Write};
use linear::{Forms, Linear, Trip};

/// Each new pointer or base takes a register.
const MAX_ADDRESSES: usize = 6;

pub fn pass() -> Pass {
    Pass::new("reduce-strength", run)
        .help("Steps addresses in loops instead of computing them, and carries stored values to the next trip")
        .requires(Dominators::NAME)
        .requires(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 {
        return;
    }
    let dominators = Dominators::of(function);
    let (mut forms, mut writes) = (Forms::new(function, loops), LoopWrites::new(function, loops));
    let mut aliases = Aliases::new(function);
    for id in loops.ids().filter(|&id| loops.get(id).size == 1) {
        let Some(latch) = forms.analyse(function, id) else { continue };
        let on_every_trip =
            function.collect(loops.blocks(id).iter().copied().filter(|&b| dominators.dominates(b, latch)));
        let is_walking =
            |value| function.opcode(value) == Opcode::Load && forms.of(function.operand(value, 0)).is_some();
        if function.instructions(loops.get(id).header).any(is_walking)
            && let Some(writes) = writes.of(function, id).filter(|writes| !writes.is_empty())
        {
            carry_stores(function, &forms, &mut aliases, &on_every_trip, writes);
        }
        reduce_addresses(function, loops, id, &forms, &on_every_trip);
    }
}

fn reduce_addresses<'s>(
    function: &mut Function<'s>,
    loops: Loops<'s>,
    id: LoopId,
    forms: &Forms<'s>,
    on_every_trip: &[Block],
) {
    let is_indexed =
        |value| function.opcode(value) == Opcode::PtrAdd && !function.is_constant(function.operand(value, 1));
    let is_address = |value| function.users(value).any(|user| !is_indexed(user) || forms.of(user).is_none());
    let all = on_every_trip.iter().flat_map(|&block| function.instructions(block));
    let addresses = all.filter(|&value| is_indexed(value)).filter_map(|value| Some((value, forms.of(value)?)));
    let is_worth =
        |&(value, form): &(Value, Linear)| form.cost >= if form.scale().is_some() { 1 } else { 2 } && is_address(value);
    let chosen = function.collect(addresses.filter(is_worth).take(MAX_ADDRESSES));

    // Everything is computed before any is replaced, as one may be the base of another.
    let mut replacements = function.list();
    for &(address, form) in &chosen {
        replacements.push(match form.scale() {
            Some(scale) => {
                let base = forms.evaluate(function, address, Trip::CounterZero);
                function.before(address).index(base, form.counter.phi, scale)
            }
            None => {
                let (start, step) = (forms.evaluate(function, address, Trip::First), forms.slope(function, address));
                let pointer = function.add_phi(loops.get(id).header, function.ty(address), &[start, start]);
                let next = function.at_end(forms.latch()).index(pointer, step, 1);
                function.set_operand(pointer, forms.back_operand(), next);
                pointer
            }
        });
    }
    for (&(address, _), replacement) in chosen.iter().zip(replacements) {
        function.replace(address, replacement);
    }
    function.count("addresses", chosen.len());
}

/// Replaces each load in the header that reads what a store wrote on the previous trip, and nothing has written since.
fn carry_stores<'s>(
    function: &mut Function<'s>,
    forms: &Forms<'s>,
    aliases: &mut Aliases<'s>,
    on_every_trip: &[Block],
    writes: &[Write],
) {
    let header = on_every_trip[0];
    let mut walk = function.walk(header);
    while let Some(load) = walk.next(function).filter(|&value| !function.effects(value).contains(Effects::DIVERGES)) {
        let inst = function.inst(load);
        if inst.opcode != Opcode::Load || !inst.is_plain_access() {
            continue;
        }
        let Some(step) = forms.of(function.operand(load, 0)).and_then(Linear::step) else { continue };
        let location = Location::of_access(function, load);
        let ahead = Location { offset: location.offset.wrapping_add(step), ..location };
        let feeds = |&(store, footprint): &Write| {
            matches!(footprint, Footprint::At(written) if written.offset_of(&ahead) == Some(0))
                && function.opcode(store) == Opcode::Store
                && function.ty(function.operand(store, 1)) == inst.ty
                && function.block_of(store).is_some_and(|block| on_every_trip.contains(&block))
        };
        let Some(index) = writes.iter().position(feeds).filter(|_| step.unsigned_abs() >= location.size) else {
            continue;
        };
        let mut others = [&writes[..index], &writes[index + 1..]].into_iter();
        if others.any(|others| loop_writes::touch(function, aliases, others, &location.anywhere_in_object())) {
            continue;
        }
        let address = forms.evaluate(function, function.operand(load, 0), Trip::First);
        let first = function.at_end(forms.preheader()).insert(inst, &[address]);
        let carried = function.add_phi(header, inst.ty, &[first, first]);
        function.set_operand(carried, forms.back_operand(), function.operand(writes[index].0, 1));
        function.copy_source(carried, load);
        function.replace(load, carried);
        function.count("carried", 1);
    }
}
