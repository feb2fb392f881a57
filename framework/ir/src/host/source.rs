//! The host's answers about the source's variables and types, and its upkeep of them when a pass moves one.

use bumpalo::Bump;
use gimli::constants as dw;
use heddle_plugin::abi::{Slice, SourceRecord, SourceSubject, Str};
use heddle_plugin::debug::SourceKind;
use heddle_plugin::{Access, Block, Inst, Location, Opcode, Scope, Symbol, Type, Value};

use crate::Body;
use crate::debug::{Attribute, DebugInfo, EntryId, INDIRECT};

pub fn find(debug: &DebugInfo, body: &Body, subject: SourceSubject, id: u32) -> Option<SourceRecord> {
    match subject {
        SourceSubject::Global => {
            record(debug, debug.globals.iter().find(|&&(symbol, _)| symbol == Symbol::from_raw(id))?.1)
        }
        SourceSubject::Slot => record(debug, variable_in(debug, body, Value::from_raw(id))?.1),
        SourceSubject::Function => {
            let function = debug.function(Scope::from_raw(id))?;
            Some(SourceRecord { name: Str::new(function.scope.info().name), ..record(debug, function.entry)? })
        }
        _ => None,
    }
}

/// The location of a slot, and the variable that this says it holds.
fn variable_in(debug: &DebugInfo, body: &Body, slot: Value) -> Option<(Location, EntryId)> {
    let location = *body.locations().get(body.sources()[slot.index()].location.to_raw() as usize)?;
    let entry = debug.local(&location)?;
    let is_variable = matches!(dw::DwTag(debug[entry].tag), dw::DW_TAG_variable | dw::DW_TAG_formal_parameter);
    let holds_it = body.inst(slot).opcode == Opcode::Alloca && location.local & INDIRECT == 0;
    (is_variable && holds_it).then_some((location, entry))
}

pub fn record(debug: &DebugInfo, id: EntryId) -> Option<SourceRecord> {
    let entry = debug.entries.get(id as usize)?;
    let mut record = SourceRecord {
        table: std::ptr::from_ref(debug).expose_provenance(),
        members: Slice::new(&entry.members),
        kind: SourceKind::from_raw(entry.tag),
        size_in_bits: u64::MAX,
        offset_in_bits: u64::MAX,
        number: u64::MAX,
        ty: u32::MAX,
        ..SourceRecord::default()
    };
    for (name, value) in &entry.attributes {
        match (dw::DwAt(*name), value) {
            (dw::DW_AT_name, Attribute::Text(name)) => record.name = Str::new(name),
            (dw::DW_AT_type, &Attribute::Entry(ty)) => record.ty = ty,
            (dw::DW_AT_byte_size, &Attribute::Unsigned(bytes)) => record.size_in_bits = bytes.saturating_mul(8),
            (dw::DW_AT_bit_size, &Attribute::Unsigned(bits)) => record.size_in_bits = bits,
            (dw::DW_AT_data_member_location, &Attribute::Unsigned(at)) => record.offset_in_bits = at.saturating_mul(8),
            (dw::DW_AT_data_bit_offset, &Attribute::Unsigned(bits)) => record.offset_in_bits = bits,
            (dw::DW_AT_count | dw::DW_AT_const_value, &Attribute::Unsigned(number)) => record.number = number,
            (dw::DW_AT_const_value, &Attribute::Signed(number)) => record.number = number as u64,
            (dw::DW_AT_encoding, &Attribute::Unsigned(encoding)) => record.encoding = encoding as u16,
            _ => {}
        }
    }
    Some(record)
}

/// Debuggers find the variable through a new slot that holds its address. Nothing reads that, so optimising removes it.
pub fn move_slot(debug: &DebugInfo, body: &mut Body, slot: Value, address: Value) {
    let scratch = Bump::new();
    let (markers, after_address, first) = {
        let function = body.read(&scratch);
        assert!(
            function.opcode(slot) == Opcode::Alloca && slot != address,
            "only a slot can be moved, and to another place"
        );
        let block = function.block_of(address).expect("a slot can be moved only to what an instruction gives");
        let after_address = match function.opcode(address) {
            Opcode::Phi => function.first_insertion_point(block),
            _ => function.next(address).expect("the new address of a slot ends its block"),
        };
        let is_marker = |&user: &Value| matches!(function.opcode(user), Opcode::LifetimeStart | Opcode::LifetimeEnd);
        let first = function.first(Block::ENTRY).unwrap_or(Value::NONE);
        (function.users(slot).filter(is_marker).collect::<Vec<_>>(), after_address, first)
    };
    if let Some((location, _)) = variable_in(debug, body, slot) {
        let holder = body.insert(Inst::alloca(8, 8), &[], Block::ENTRY, first);
        let location = body.add_location(Location { local: location.local | INDIRECT, ..location });
        body.set_location(holder, location);
        let store = Inst::new(Opcode::Store, Type::VOID).with_access(Access::aligned(8));
        body.insert(store, &[holder, address], Block::NONE, after_address);
    }
    markers.into_iter().for_each(|marker| body.remove(marker));
    body.replace_uses(slot, address);
    body.remove(slot);
}
