//! Removes the allocations that nothing reads, with the writes to them and the calls that free them.

use heddle_plugin::{Attributes, Function, Inst, IntPredicate, Opcode, ParamFlags, Type, Value};

/// An allocation with more uses than this stays.
const MAX_USES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Allocates,
    Frees,
}

/// Returns how many are gone.
pub fn remove_unread(function: &mut Function<'_>, calls: &[Value]) -> usize {
    calls.iter().filter(|&&call| remove(function, call).is_some()).count()
}

fn remove(function: &mut Function<'_>, call: Value) -> Option<()> {
    let inst = function.inst(call);
    (inst.ty == Type::PTR && inst.opcode.is_call() && inst.signature().result().flags.contains(ParamFlags::NO_ALIAS))
        .then_some(())?;
    let (mut doomed, mut searched) = (function.collect([call]), 0);
    while let Some(&pointer) = doomed.get(searched) {
        searched += 1;
        if pointer != call && function.opcode(pointer) != Opcode::PtrAdd {
            continue;
        }
        for found in function.uses(pointer) {
            let user = function.inst(found.user);
            let is_harmless = match (user.opcode, found.index) {
                (Opcode::PtrAdd, 0) => true,
                (Opcode::Store | Opcode::MemSet | Opcode::MemCpy | Opcode::MemMove, 0) => user.is_plain_access(),
                (Opcode::ICmp, 0) => {
                    (pointer == call && user.int_predicate().is_equality())
                        && function.const_bits(function.operand(found.user, 1)) == Some(0)
                }
                (Opcode::Call, 1) => pointer == call && role(function, found.user) == Some(Role::Frees),
                _ => false,
            };
            (is_harmless && doomed.len() < MAX_USES).then_some(())?;
            doomed.push(found.user);
        }
    }
    let is_done_with = inst.signature().attributes().contains(Attributes::NO_WRITE);
    (role(function, call) == Some(Role::Allocates) && !is_done_with).then_some(())?;
    for &value in doomed[1..].iter().rev() {
        if function.opcode(value) == Opcode::ICmp {
            let succeeded = function.bool(function.inst(value).int_predicate() == IntPredicate::Ne);
            function.replace_uses(value, succeeded);
        }
        function.remove(value);
    }
    if inst.opcode == Opcode::Call {
        function.remove(call);
    } else {
        // The program cannot tell that the call is made, so `simplify` may take it out, and its edge with it.
        let mut parts = inst.signature().parts();
        parts.attributes |= Attributes::NO_UNWIND | Attributes::WILL_RETURN | Attributes::NO_WRITE;
        function.set_inst(call, Inst::call(inst.opcode, parts.intern(), inst.tail()));
    }
    Some(())
}

/// What a call does to the heap, if the language lets it be left out.
fn role(function: &Function<'_>, call: Value) -> Option<Role> {
    let (callee, signature) = (function.direct_callee(call)?, function.inst(call).signature());
    // `simplify` gives this to the library's functions. In C++ only a `new` or `delete` expression is `builtin`.
    let is_library = signature.attributes().contains(Attributes::ARGUMENT_OR_HIDDEN_MEMORY)
        && !function.call_attributes(call).contains(Attributes::NO_BUILTIN);
    let is_expression = || signature.attribute("builtin").is_some();
    match function.symbol_name(callee) {
        "malloc" | "calloc" if is_library => Some(Role::Allocates),
        "free" if is_library && signature.result().ty.is_void() => Some(Role::Frees),
        "_Znwm" | "_Znam" if is_expression() => Some(Role::Allocates),
        "_ZdlPv" | "_ZdaPv" | "_ZdlPvm" | "_ZdaPvm" if is_expression() => Some(Role::Frees),
        _ => function.find_call_attribute(call, |key, _| match key.strip_prefix("allockind(\"")? {
            kinds if kinds.starts_with("alloc") => Some(Role::Allocates),
            kinds if kinds.starts_with("free") && signature.result().ty.is_void() => Some(Role::Frees),
            _ => None,
        }),
    }
}
