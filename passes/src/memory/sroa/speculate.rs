//! Frees the slots among which a select or a phi chooses, as `std::min` does, by choosing among their contents.

use heddle_plugin::toolkit::alias::{Footprint, MemoryLocation};
use heddle_plugin::{AliasTag, Effects, Function, Inst, List, Opcode, Value};

/// The most loads that one choice may feed, and the most pointers that it may choose from.
const MAX_LOADS: usize = 4;
const MAX_CHOICES: usize = 4;
/// How many instructions are searched, for an access that shows a pointer to be good or a write in the way.
const MAX_DISTANCE: usize = 24;

/// Rewrites the loads through a select or a phi of pointers, and removes it. False if it has another use.
pub fn load_before_choosing(function: &mut Function<'_>, choice: Value) -> bool {
    let is_phi = function.opcode(choice) == Opcode::Phi;
    let Some(loads) = loads_through(function, choice).filter(|_| function.operands(choice).len() <= MAX_CHOICES) else {
        return false;
    };
    let can_move = if is_phi { can_load_on_edges } else { can_load_both };
    if !loads.iter().all(|&(load, offset)| can_move(function, choice, load, offset)) {
        return false;
    }
    let home = function.block_of(choice).expect("a choice stands in a block");
    for (load, offset) in loads {
        // What the load promises, alignment included, holds only of the pointer that is chosen.
        let (inst, address) = (function.inst(load), function.operand(load, 0));
        let mut values = function.collect(function.operands(choice).iter().copied());
        for (index, value) in values.iter_mut().enumerate().skip(usize::from(!is_phi)) {
            let place = if is_phi { function.terminator(function.predecessors(home)[index]) } else { load };
            let mut builder = function.before(place);
            let pointer = builder.offset(*value, offset);
            *value = builder.load(inst.ty, pointer, inst.access().at_offset(1));
            builder.inherit_items(*value, &[load]);
        }
        let chosen = match is_phi {
            true => function.add_phi(home, inst.ty, &values),
            false => function.before(load).insert(Inst::new(Opcode::Select, inst.ty), &values),
        };
        function.replace(load, chosen);
        if address != choice && function.use_count(address) == 0 {
            function.remove(address);
        }
    }
    function.remove(choice);
    true
}

/// The loads at constant offsets from a pointer, if it has no other use.
fn loads_through<'s>(function: &Function<'s>, pointer: Value) -> Option<List<'s, (Value, i64)>> {
    let mut loads = function.list();
    for user in function.users(pointer) {
        if function.opcode(user) == Opcode::PtrAdd && function.use_count(user) > 0 {
            let offset = function.const_bits(function.operand(user, 1))?.wrapping_mul(function.inst(user).imm);
            loads.extend(function.users(user).take(MAX_LOADS + 1).map(|load| (load, offset as i64)));
        } else {
            loads.push((user, 0));
        }
        (loads.len() <= MAX_LOADS).then_some(())?;
    }
    loads.sort_unstable();
    let is_plain = |inst: Inst| inst.opcode == Opcode::Load && inst.is_plain_access() && inst.ty.is_scalar();
    loads.iter().all(|&(load, _)| is_plain(function.inst(load))).then_some(loads)
}

fn location(function: &Function<'_>, pointer: Value, load: Value, offset: i64) -> MemoryLocation {
    let mut location = MemoryLocation::new(function, pointer, function.ty(load).store_size(), AliasTag::NONE);
    location.offset = location.offset.wrapping_add(offset);
    location
}

fn above(function: &Function<'_>, value: Value) -> impl Iterator<Item = Value> {
    std::iter::successors(function.previous(value), |&value| function.previous(value)).take(MAX_DISTANCE)
}

fn can_load_both(function: &Function<'_>, select: Value, load: Value, offset: i64) -> bool {
    let cannot_free = |&value: &Value| {
        matches!(Footprint::written_by(function, value), Footprint::Nothing | Footprint::At(_) | Footprint::Lifetime(_))
    };
    function.operands(select)[1..].iter().all(|&pointer| {
        let wanted = location(function, pointer, load, offset);
        let covers = |access: Value| {
            matches!(function.opcode(access), Opcode::Load | Opcode::Store)
                && function.inst(access).is_plain_access()
                && MemoryLocation::of_access(function, access).offset_of(&wanted).is_some()
        };
        wanted.always_exists(function)
            || !function.is_sanitized() && above(function, load).take_while(cannot_free).any(covers)
    })
}

fn can_load_on_edges(function: &Function<'_>, phi: Value, load: Value, offset: i64) -> bool {
    let Some(home) = function.block_of(phi) else { return false };
    let is_harmless = |&value: &Value| !function.effects(value).intersects(Effects::WRITES | Effects::DIVERGES);
    let is_on_its_way = |(&source, &pointer): (_, &Value)| {
        function.opcode(function.terminator(source)) == Opcode::Jump
            || function.opcode(function.terminator(source)) == Opcode::Branch
                && function.successors(source)[0] != function.successors(source)[1]
                && location(function, pointer, load, offset).always_exists(function)
    };
    above(function, load).take_while(is_harmless).any(|value| value == phi)
        && function.predecessors(home).iter().zip(function.operands(phi)).all(is_on_its_way)
}
