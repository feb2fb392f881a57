//! Makes a kernel read its arguments as scalars, through [`Intrinsic::Argument`], so that no target has to pass them.

use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{
    Access, Block, Builder, Convention, Error, Function, Opcode, ParamFlags, Pass, Result, Type, Value,
};

/// The most bytes that a struct passed by value may have. NVIDIA's driver takes no more for all arguments together.
const MAX_BY_VALUE: u32 = 4096;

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
        let lanes: Vec<Value> = lane_offsets.map(|offset| read(&mut builder, ty.lane(), position, offset)).collect();
        let whole = if ty.is_vector() { builder.assemble(ty, &lanes) } else { lanes[0] };
        function.replace_uses(argument, whole);
    }
    Ok(())
}

/// Gives each work-item its own copy of each struct that is passed by value. Run early, so that `sroa` can split it.
pub fn copy_structs(function: &mut Function<'_>) -> Result {
    for (position, param) in function.signature().params().enumerate() {
        if !param.flags.contains(ParamFlags::BY_VALUE) {
            continue;
        }
        if param.size > MAX_BY_VALUE {
            return Err(Error::new(format!("a kernel cannot take a struct of more than {MAX_BY_VALUE} bytes")));
        }
        let (align, first) = (param.align.max(1), function.first_insertion_point(Block::ENTRY));
        let (piece, slot) = (align.min(4), function.add_slot(param.size.into(), align.into()));
        let mut builder = function.before(first);
        for offset in (0..param.size).step_by(piece as usize) {
            let bits = read(&mut builder, Type::int(8 * piece), position, offset);
            let address = builder.offset(slot, offset.into());
            builder.store(address, bits, Access::aligned(piece.into()));
        }
        let copy = builder.cast(Opcode::AddrSpaceCast, slot, param.ty);
        function.replace_uses(function.arguments()[position], copy);
    }
    Ok(())
}

fn read(builder: &mut Builder<'_, '_>, ty: Type, position: usize, offset: u32) -> Value {
    let operands = [builder.bits(Type::I32, position as u64), builder.bits(Type::I32, offset.into())];
    Intrinsic::Argument.call(builder, ty, &operands)
}

fn require_whole_kernel(function: &Function<'_>) -> Result {
    let calls = function.blocks().flat_map(|block| function.instructions(block));
    for call in calls.filter(|&value| function.opcode(value).is_call()) {
        let fault = match function.direct_callee(call) {
            Some(callee) if !function.symbol_info(callee).is_defined() => {
                super::builtins::require_supported(function, call, function.symbol_name(callee))?;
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
