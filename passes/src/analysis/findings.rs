//! Finds what a function does with its pointer arguments, and what it returns.

use heddle_plugin::toolkit::fold;
use heddle_plugin::{Attributes, Findings, Function, List, Opcode, ParamFlags, Use, Value};

use super::attributes::calls_itself;

/// What keeps no copy of a pointer also keeps none to access memory through.
const UNCAPTURED: ParamFlags = ParamFlags::NO_CAPTURE.with(ParamFlags::ADDRESS_ONLY);
const PROMISES: ParamFlags = UNCAPTURED.with(ParamFlags::READ_ONLY);
/// The most phis and selects that a pointer, or a result, is followed through.
const MAX_MERGES: usize = 16;

pub fn infer(function: &mut Function<'_>) {
    let info = function.symbol_info(function.symbol());
    // No caller would be told, since another module's copy may do more.
    if info.linkage.is_discardable() && !info.linkage.is_local() {
        return;
    }
    let (mut findings, mut lists) = (Findings::default(), [function.list(), function.list()]);
    for (index, &argument) in function.arguments().iter().enumerate() {
        if function.ty(argument).is_ptr() {
            findings.add_to_param(index, promises_kept(function, index, &mut lists));
        }
    }
    // A program may put its own function in the place of a library's, just to give another result.
    if info.is_dso_local() && !function.signature().result().ty.is_void() {
        describe_result(function, &mut findings, &mut lists);
    }
    function.set_findings(&findings);
}

/// Follows the uses of an argument, and of the pointers that are derived from it.
fn promises_kept(function: &Function<'_>, index: usize, [pending, merges]: &mut [List<'_, Value>; 2]) -> ParamFlags {
    let mut kept = PROMISES;
    pending.clear();
    merges.clear();
    pending.push(function.arguments()[index]);
    while let Some(pointer) = pending.pop() {
        for found in function.uses(pointer) {
            match function.opcode(found.user) {
                Opcode::PtrAdd | Opcode::Restrict => pending.push(found.user),
                Opcode::Phi | Opcode::Select if merges.contains(&found.user) => {}
                Opcode::Phi | Opcode::Select if merges.len() < MAX_MERGES => {
                    merges.push(found.user);
                    pending.push(found.user);
                }
                _ => kept = kept & promises_kept_by(function, found, index),
            }
            if kept == ParamFlags::NONE {
                return kept;
            }
        }
    }
    if kept.contains(ParamFlags::NO_CAPTURE) { kept.without(ParamFlags::ADDRESS_ONLY) } else { kept }
}

fn promises_kept_by(function: &Function<'_>, Use { user, index }: Use, parameter: usize) -> ParamFlags {
    let inst = function.inst(user);
    match (inst.opcode, index) {
        (Opcode::Load, _) | (Opcode::MemCpy | Opcode::MemMove, 1) if inst.is_plain_access() => PROMISES,
        (Opcode::Store | Opcode::MemCpy | Opcode::MemMove | Opcode::MemSet, 0) if inst.is_plain_access() => UNCAPTURED,
        (Opcode::Prefetch, _) => PROMISES,
        (Opcode::ICmp, _) => {
            let is_null_test = function.opcode(function.operand(user, index)) == Opcode::Argument
                && function.const_bits(function.operand(user, 1 - index)) == Some(0);
            if is_null_test { PROMISES } else { PROMISES.without(ParamFlags::NO_CAPTURE) }
        }
        (Opcode::Call | Opcode::Invoke, 1..) if index == parameter + 1 && calls_itself(function, user) => PROMISES,
        (Opcode::Call | Opcode::Invoke, 1..) => {
            let flags = function.argument_flags(user, index - 1);
            let writes_nothing = || function.call_attributes(user).contains(Attributes::NO_WRITE);
            let kept =
                if flags.contains(ParamFlags::NO_CAPTURE) { UNCAPTURED } else { flags & ParamFlags::ADDRESS_ONLY };
            match kept {
                _ if flags.contains(ParamFlags::BY_VALUE) => PROMISES,
                // A copy of the pointer may be written through later.
                ParamFlags::NONE => kept,
                _ if flags.contains(ParamFlags::READ_ONLY) || writes_nothing() => kept | ParamFlags::READ_ONLY,
                _ => kept,
            }
        }
        _ => ParamFlags::NONE,
    }
}

fn describe_result(function: &Function<'_>, findings: &mut Findings, [pending, merges]: &mut [List<'_, Value>; 2]) {
    let returns = function.blocks().map(|block| function.terminator(block));
    pending.clear();
    merges.clear();
    pending.extend(returns.filter(|&it| function.opcode(it) == Opcode::Ret).map(|it| function.operand(it, 0)));
    let (mut first, mut is_constant, mut is_non_null) = (None, true, function.signature().result().ty.is_ptr());
    while let Some(result) = pending.pop() {
        match function.opcode(result) {
            Opcode::Phi if merges.contains(&result) => {}
            Opcode::Phi if merges.len() < MAX_MERGES => {
                merges.push(result);
                pending.extend_from_slice(function.operands(result));
            }
            Opcode::Call | Opcode::Invoke if calls_itself(function, result) => {}
            opcode => {
                is_constant &= opcode == Opcode::Const && *first.get_or_insert(result) == result;
                is_non_null = is_non_null && fold::is_never_null(function, result);
                if !is_constant && !is_non_null {
                    return;
                }
            }
        }
    }
    if let Some(bits) = first.filter(|_| is_constant).and_then(|constant| function.const_bits(constant)) {
        findings.set_constant_result(bits);
    }
    if is_non_null {
        findings.add_to_result(ParamFlags::NON_NULL);
    }
}
