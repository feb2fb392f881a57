//! Keeps the `noalias` of arguments when a call is inlined.
//!
//! The callee's straight-line code has been optimised with that promise already, but its loops have not. So a callee
//! with a loop gets each such argument through a `Restrict`, which [`Aliases::enter_loop`] understands.

use super::alias::{Aliases, Object, Reach, object_of};
use crate::{Block, Callee, Function, List, Opcode, ParamFlags, Symbol, Value};

/// [`Function::splice`], for a copy that will take the place of `call`.
pub fn splice_restricted(function: &mut Function<'_>, callee: Symbol, arguments: &mut [Value], call: Value) -> Block {
    let mut restricts: List<'_, Value> = function.list();
    let params = function.symbol_info(callee).signature.params();
    let is_promised = |flags: ParamFlags| flags.contains(ParamFlags::NO_ALIAS);
    if function.opt_level() < 2
        || !params.clone().any(|param| is_promised(param.flags))
        || !function.callee(callee).is_some_and(loops_and_stores)
    {
        return function.splice(callee, arguments, call);
    }
    let mut aliases = Aliases::new(function);
    for (argument, param) in arguments.iter_mut().zip(params) {
        if is_promised(param.flags)
            && !function.is_constant(*argument)
            && aliases.reach(function, object_of(function, *argument)) == Reach::Escaped
        {
            *argument = function.before(call).unary(Opcode::Restrict, *argument);
            restricts.push(*argument);
        }
    }
    let entry = function.splice(callee, arguments, call);
    // One that is stored or returned could be used after the call.
    for restrict in restricts {
        if aliases.reach(function, Object::Unique(restrict)) == Reach::Escaped {
            function.replace(restrict, function.operand(restrict, 0));
        }
    }
    entry
}

fn loops_and_stores(callee: Callee<'_>) -> bool {
    let mut values = callee.values().enumerate();
    callee.block_count() > 1
        && values
            .any(|(index, (inst, operands))| inst.opcode == Opcode::Phi && operands.iter().any(|it| it.index() > index))
        && callee.values().any(|(inst, _)| inst.opcode == Opcode::Store)
}
