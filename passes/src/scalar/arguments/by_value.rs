//! Has callers load the few scalars that a local function reads through a pointer, which may free a slot of theirs.
//!
//! The pointer's place is taken by a struct of those scalars. So the other parameters keep their positions, and the call
//! no longer matches the symbol's signature, whose promises about the pointer would not hold of what it points to.

use heddle_plugin::{Access, Block, Function, Inst, Opcode, ParamFlags, ParamPart, Signature, Symbol, Type, Value};

/// What a call goes on saying of its other arguments.
const KEPT: ParamFlags = ParamFlags::NO_CAPTURE.with(ParamFlags::ADDRESS_ONLY).with(ParamFlags::READ_ONLY);

fn by_param(parts: &[ParamPart]) -> impl Iterator<Item = (usize, Type, &[ParamPart])> {
    parts.chunk_by(|first, second| first.param == second.param).map(|own| {
        let fields: Vec<Type> = own.iter().map(|part| part.ty).collect();
        (own[0].param as usize, Type::structure(&fields, false), own)
    })
}

/// The caller's side.
pub fn pass(function: &mut Function<'_>, call: Value, callee: Symbol) {
    let (parts, inst) = (function.parts_by_value(callee), function.inst(call));
    if parts.is_empty() {
        return;
    }
    let mut signature = inst.signature().parts();
    for (index, param) in signature.params.iter_mut().enumerate() {
        param.flags |= function.argument_flags(call, index) & KEPT;
    }
    for (index, ty, own) in by_param(parts) {
        let (pointer, mut values) = (function.operand(call, index + 1), function.list());
        let mut builder = function.before(call);
        for part in own {
            let address = builder.offset(pointer, part.offset.into());
            values.push(builder.load(part.ty, address, Access::aligned(1)));
        }
        let passed = builder.assemble(ty, &values);
        function.set_operand(call, index + 1, passed);
        signature.params[index] = ty.into();
    }
    function.set_inst(call, Inst::call(inst.opcode, signature.intern(), inst.tail()).with_flags(inst.flags));
    function.count("loads for callees", parts.len());
}

/// The callee's side.
pub fn receive(function: &mut Function<'_>) {
    let parts = function.parts_by_value(function.symbol());
    if parts.is_empty() {
        return;
    }
    let old = function.collect(function.arguments().iter().copied());
    function.set_signature(with_values(function.signature(), parts));
    for (index, &argument) in old.iter().enumerate() {
        let new = function.arguments()[index];
        if function.ty(new) == function.ty(argument) {
            function.replace_uses(argument, new);
        }
    }
    for (index, _, own) in by_param(parts) {
        let passed = function.arguments()[index];
        let mut pointers = function.collect([(old[index], 0)]);
        for user in function.users(old[index]).filter(|&user| function.opcode(user) == Opcode::PtrAdd) {
            let steps = function.const_bits(function.operand(user, 1)).expect("the survey has seen a constant");
            pointers.push((user, steps * function.inst(user).imm));
        }
        for (member, part) in (0..).zip(own) {
            let value = function.at_start(Block::ENTRY).extract(passed, member);
            for &(pointer, _) in pointers.iter().filter(|&&(_, offset)| offset == u64::from(part.offset)) {
                let is_read = |&user: &Value| function.opcode(user) == Opcode::Load && function.ty(user) == part.ty;
                function
                    .collect(function.users(pointer).filter(is_read))
                    .iter()
                    .for_each(|&it| function.replace(it, value));
            }
        }
        pointers[1..].iter().for_each(|&(pointer, _)| function.remove(pointer));
        assert!(function.use_count(old[index]) == 0, "the body has changed since the survey");
    }
    function.count("parameters by value", by_param(parts).count());
}

fn with_values(signature: Signature, parts: &[ParamPart]) -> Signature {
    let mut signature = signature.parts();
    by_param(parts).for_each(|(index, ty, _)| signature.params[index] = ty.into());
    signature.intern()
}
