//! Finds numbers that stand for nothing, such as the old immediate of an instruction that has a new opcode.

use heddle_plugin::abi::Record;
use heddle_plugin::{Inst, Opcode, Symbol, Type, TypeKind, Value};

use crate::archive::Renumber;
use crate::{Body, Module, records};

pub fn find_unknown(body: &Body, module: &Module) -> Option<Value> {
    let is_sound = |inst: Inst| {
        let mut search = Search { module, are_all_known: is_type(inst.ty) };
        search.inst(inst);
        search.are_all_known && (!inst.opcode.is_call() || records::is_signature(inst.signature()))
    };
    body.nodes().iter().position(|node| node.inst.opcode != Opcode::Removed && !is_sound(node.inst)).map(Value::new)
}

fn is_type(ty: Type) -> bool {
    let floats = [Type::F16, Type::BF16, Type::F32, Type::F64, Type::F80, Type::F128];
    match ty.kind() {
        TypeKind::Int => ty.bits() != 0,
        TypeKind::Ptr => true,
        TypeKind::Struct | TypeKind::Array => ty.record() != Record::EMPTY,
        _ => ty.is_void() || floats.contains(&ty.lane()),
    }
}

/// Renumbers nothing, but sees each number.
struct Search<'m> {
    module: &'m Module,
    are_all_known: bool,
}

impl Renumber for Search<'_> {
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.are_all_known &= self.module.get(symbol).is_some();
        symbol
    }

    fn record(&mut self, record: Record) -> Record {
        self.are_all_known &= record == Record::EMPTY || records::words(record).len() > 1;
        record
    }
}
