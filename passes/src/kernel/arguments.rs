//! Makes a kernel read its arguments as scalars, through an intrinsic, so that no target has to pass them.

use heddle_plugin::{Block, Convention, Error, Function, Opcode, Pass, Result, Value};

use super::{builtins, read_argument};

pub fn pass() -> Pass {
    Pass::new("kernel-arguments", run)
        .help("Refuses the calls that are left in a kernel, and turns its arguments into intrinsics")
        .cacheable()
}

fn run(function: &mut Function<'_>) -> Result {
    require_whole_kernel(function)?;
    for (position, argument) in function.collect(function.arguments().iter().copied()).into_iter().enumerate() {
        if function.use_count(argument) == 0 {
            continue;
        }
        let (ty, first) = (function.ty(argument), function.first_insertion_point(Block::ENTRY));
        if ty.is_aggregate() || !ty.bits().is_multiple_of(8) {
            return Err(Error::new(format!("a kernel cannot take an argument of type `{ty}`")));
        }
        let mut builder = function.before(first);
        let lane_offsets = (0..ty.lanes()).map(|lane| lane * ty.bits() / 8);
        let lanes: Vec<Value> =
            lane_offsets.map(|offset| read_argument(&mut builder, ty.lane(), position, offset)).collect();
        let whole = if ty.is_vector() { builder.assemble(ty, &lanes) } else { lanes[0] };
        function.replace_uses(argument, whole);
    }
    Ok(())
}

fn require_whole_kernel(function: &Function<'_>) -> Result {
    let calls = function.blocks().flat_map(|block| function.instructions(block));
    for call in calls.filter(|&value| function.opcode(value).is_call()) {
        let fault = match function.direct_callee(call) {
            Some(callee) if !function.symbol_info(callee).is_defined() => {
                builtins::require_supported(function, call, function.symbol_name(callee))?;
                continue;
            }
            Some(callee) => format!("recursion: it calls `{}`, which cannot be inlined", function.symbol_name(callee)),
            None if function.opcode(function.operand(call, 0)) == Opcode::InlineAsm => "inline assembly".to_owned(),
            None => "a call through a pointer".to_owned(),
        };
        return Err(Error::at(call, format!("a kernel cannot use {fault}")));
    }
    if function.signature().convention() != Convention::SpirKernel {
        return Err(Error::new("a function that is not a kernel must be inlined, so its address cannot be taken"));
    }
    Ok(())
}
