//! Finds numbers that stand for nothing, such as the old immediate of an instruction that has a new opcode.

use heddle_plugin::abi::{Node, Record};
use heddle_plugin::{Inst, Opcode, Tail, Value};

use crate::limits::{MAX_ALIGN, MAX_OBJECT_SIZE};
use crate::{Body, Module, shapes};

pub fn find_unknown(body: &Body, module: &Module) -> Option<Value> {
    let is_sound = |&Node { inst, operands }: &Node| {
        let data = body.operands[operands.range()].iter().skip(inst.opcode.is_call().into());
        shapes::is_type(inst.ty)
            && has_sound_immediate(inst, module)
            && data.map(|&operand| body.inst(operand)).all(|operand| operand.opcode != Opcode::InlineAsm)
    };
    body.nodes().iter().position(|node| node.inst.opcode != Opcode::Removed && !is_sound(node)).map(Value::new)
}

fn has_sound_immediate(inst: Inst, module: &Module) -> bool {
    let record = Record::from_raw(inst.imm as u32);
    match inst.opcode {
        Opcode::Address | Opcode::BlockAddress => module.get(inst.address().0).is_some(),
        Opcode::WideConst => shapes::is_wide_constant(record, inst.ty),
        Opcode::InlineAsm => shapes::is_inline_asm(record),
        Opcode::Branch => inst.imm <= u16::MAX.into(),
        Opcode::Alloca => inst.imm >> 56 <= MAX_ALIGN.ilog2().into() && inst.slot().0 <= MAX_OBJECT_SIZE,
        opcode if opcode.is_call() => shapes::is_signature(inst.signature()) && Tail::ALL.contains(&inst.tail()),
        opcode if opcode.has_access() => shapes::is_alias_tag(inst.access().alias),
        _ => true,
    }
}
