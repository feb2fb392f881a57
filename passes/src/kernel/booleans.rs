//! Narrows integer phis that only ever hold 0 or 1 to `i1`.
//!
//! A C `bool` is a byte in memory, and so an `i8` phi once it is promoted. As an `i1` it can be a lane mask.

use heddle_plugin::{Function, Inst, IntPredicate, List, Opcode, Pass, Type, Value, ValueMap};

pub fn pass() -> Pass {
    Pass::new("narrow-booleans", run).help("Narrows the integer phis that only hold 0 or 1 to `i1`").cacheable()
}

fn run(function: &mut Function<'_>) {
    let members = find_webs(function);
    let mut narrowed = function.value_map(Value::NONE);
    let unknown = function.poison(Type::I1);
    for &wide in &members {
        narrowed[wide] = match (function.opcode(wide), function.block_of(wide)) {
            (Opcode::Phi, Some(block)) => function.add_phi(block, Type::I1, &[]),
            (opcode, _) => function.before(wide).insert(Inst::new(opcode, Type::I1), &[unknown]),
        };
        function.copy_source(narrowed[wide], wide);
    }
    for &wide in &members {
        let mut operands = function.collect(function.operands(wide).iter().copied());
        operands.iter_mut().for_each(|operand| *operand = narrow(function, &narrowed, *operand));
        function.set_operands(narrowed[wide], &operands);
    }
    for &wide in &members {
        for user in function.collect(function.users(wide).filter(|&user| tests_truth(function, user))) {
            function.replace(user, narrowed[wide]);
        }
        if function.users(wide).any(|user| narrowed[user] == Value::NONE) {
            let ty = function.ty(wide);
            let extended = function.after(narrowed[wide]).cast(Opcode::ZExt, narrowed[wide], ty);
            function.replace_uses(wide, extended);
        }
    }
    members.iter().for_each(|&wide| function.remove(wide));
    function.count("narrowed", members.len());
}

/// The operands that a value's bits come from, if it keeps 0 and 1 as they are.
fn sources<'f>(function: &'f Function<'_>, value: Value) -> Option<&'f [Value]> {
    match function.opcode(value) {
        _ if !function.ty(value).is_int() || function.ty(value) == Type::I1 => None,
        Opcode::Phi | Opcode::And | Opcode::Or | Opcode::Xor => Some(function.operands(value)),
        Opcode::Select => Some(&function.operands(value)[1..]),
        _ => None,
    }
}

fn is_boolean_leaf(function: &Function<'_>, value: Value) -> bool {
    match function.opcode(value) {
        Opcode::ZExt => function.ty(function.operand(value, 0)) == Type::I1,
        Opcode::Undef | Opcode::Poison => true,
        _ => matches!(function.const_bits(value), Some(0 | 1)),
    }
}

/// Takes the phis and all that feeds them for booleans, and drops each that something else can flow into.
fn find_webs<'s>(function: &Function<'s>) -> List<'s, Value> {
    let (mut is_member, mut members, mut refuted) = (function.value_map(false), function.list(), function.list());
    let mut pending = function.collect(function.blocks().flat_map(|block| function.phis(block)));
    while let Some(value) = pending.pop() {
        let Some(operands) = sources(function, value).filter(|_| !is_member[value]) else { continue };
        is_member[value] = true;
        members.push(value);
        pending.extend(operands);
        if operands.iter().any(|&operand| sources(function, operand).is_none() && !is_boolean_leaf(function, operand)) {
            refuted.push(value);
        }
    }
    while let Some(value) = refuted.pop() {
        if std::mem::take(&mut is_member[value]) {
            refuted.extend(function.users(value));
        }
    }
    members.retain(|&value| is_member[value]);
    members
}

fn narrow(function: &mut Function<'_>, narrowed: &ValueMap<'_, Value>, operand: Value) -> Value {
    match function.opcode(operand) {
        _ if function.ty(operand) == Type::I1 => operand,
        Opcode::ZExt => function.operand(operand, 0),
        Opcode::Const => function.bool(function.const_bits(operand) == Some(1)),
        opcode @ (Opcode::Undef | Opcode::Poison) => function.constant(Inst::new(opcode, Type::I1), &[]),
        _ => narrowed[operand],
    }
}

fn tests_truth(function: &Function<'_>, user: Value) -> bool {
    let inst = function.inst(user);
    match inst.opcode {
        Opcode::Trunc => inst.ty == Type::I1,
        Opcode::ICmp => {
            inst.int_predicate() == IntPredicate::Ne && function.const_bits(function.operand(user, 1)) == Some(0)
        }
        _ => false,
    }
}
