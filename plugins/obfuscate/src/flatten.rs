//! Control-flow flattening: every block picks its successor by number, and jumps to one dispatcher.
//!
//! Afterwards any block seems able to follow any other, so only the entry dominates anything. Phis, and values that
//! cross blocks, therefore move to stack slots first. Unwinding and computed jumps keep their own edges.

use fastrand::Rng;
use heddle_plugin::{Access, Block, Function, Opcode, Type, Value};

pub fn run(function: &mut Function, random: &mut Rng) {
    let ends_in = |block, opcode| function.opcode(function.terminator(block)) == opcode;
    // Assembly that jumps may define a value on each of its edges, where there is no room for a store.
    if function.blocks().count() < 2 || function.blocks().any(|block| ends_in(block, Opcode::CallBranch)) {
        return;
    }
    split_edges(function);
    for value in function.instruction_list() {
        if function.opcode(value) == Opcode::Phi {
            demote_phi(function, value);
        }
    }
    for value in function.instruction_list() {
        demote_if_it_leaves_its_block(function, value);
    }
    dispatch(function, random);
    function.count("functions flattened", 1);
}

/// Gives each case of a switch a jump that can be flattened, and each invoke a block in which to store its result.
fn split_edges(function: &mut Function) {
    for block in function.block_list() {
        let edges = match function.opcode(function.terminator(block)) {
            Opcode::Switch => function.successors(block).len(),
            Opcode::Invoke => 1,
            _ => 0,
        };
        for edge in 0..edges {
            function.split_edge(block, edge);
        }
    }
}

fn add_slot(function: &mut Function, ty: Type) -> (Value, Access) {
    (function.add_slot(ty.size(), ty.align()), Access::aligned(ty.align()))
}

fn demote_phi(function: &mut Function, phi: Value) {
    let (ty, block) = (function.ty(phi), function.block_of(phi).expect("a phi is in a block"));
    let (slot, access) = add_slot(function, ty);
    for index in 0..function.predecessors(block).len() {
        let (from, incoming) = (function.predecessors(block)[index], function.operand(phi, index));
        function.at_end(from).store(slot, incoming, access);
    }
    let loaded = function.at_start(block).load(ty, slot, access);
    function.replace(phi, loaded);
}

fn demote_if_it_leaves_its_block(function: &mut Function, value: Value) {
    let (ty, block) = (function.ty(value), function.block_of(value).expect("an instruction is in a block"));
    let is_invoke = function.opcode(value) == Opcode::Invoke;
    let home = if is_invoke { function.successors(block)[0] } else { block };
    let outside = function.collect(function.uses(value).filter(|&found| function.block_of_use(found) != home));
    if outside.is_empty() || home == Block::ENTRY {
        return;
    }
    let (slot, access) = add_slot(function, ty);
    function.at_end(home).store(slot, value, access);
    for found in outside {
        let loaded = function.before(found.user).load(ty, slot, access);
        function.set_operand(found.user, found.index, loaded);
    }
}

fn dispatch(function: &mut Function, random: &mut Rng) {
    let is_plain =
        |&block: &Block| matches!(function.opcode(function.terminator(block)), Opcode::Jump | Opcode::Branch);
    let sources = function.collect(function.blocks().filter(is_plain));
    let mut targets = function.collect(sources.iter().flat_map(|&block| function.successors(block)).copied());
    targets.sort_unstable();
    targets.dedup();
    random.shuffle(&mut targets);
    let Some(&default) = targets.first() else { return };

    // The numbers are consecutive, so that the dispatcher can be a jump table.
    let mut numbers = function.block_map(Value::NONE);
    for (number, &target) in (random.i64(0..1 << 30)..).zip(&targets) {
        numbers[target] = function.int(Type::I32, number);
    }
    let dispatcher = function.add_block();
    let mut choices = function.list();
    for &block in &sources {
        choices.push(match *function.successors(block) {
            [if_true, if_false] => {
                let condition = function.operand(function.terminator(block), 0);
                function.at_end(block).select(condition, numbers[if_true], numbers[if_false])
            }
            _ => numbers[function.successors(block)[0]],
        });
        function.set_jump(block, dispatcher);
    }
    let choice = function.add_phi(dispatcher, Type::I32, &choices);
    let cases = function.collect(targets[1..].iter().map(|&target| (numbers[target], target)));
    function.set_switch(dispatcher, choice, default, &cases);
    function.set_block_name(dispatcher, "dispatcher");
}
