//! The host's answers about the source's variables and types, and its upkeep of them when a pass moves one.

use bumpalo::Bump;
use gimli::constants as dw;
use heddle_plugin::abi::{Slice, SourceRecord, SourceSubject, Str};
use heddle_plugin::debug::SourceKind;
use heddle_plugin::{Opcode, Scope, Symbol, Value};

use crate::Body;
use crate::debug::{Attribute, DebugInfo, EntryId, INDIRECT};

pub fn find(debug: &DebugInfo, body: &Body, subject: SourceSubject, id: u32) -> Option<SourceRecord> {
    match subject {
        SourceSubject::Global => {
            record(debug, debug.globals.iter().find(|&&(symbol, _)| symbol == Symbol::from_raw(id))?.1)
        }
        SourceSubject::Slot => record(debug, variable_in(debug, body, Value::from_raw(id))?),
        SourceSubject::Function => {
            let function = debug.function(Scope::from_raw(id))?;
            Some(SourceRecord { name: Str::new(function.scope.info().name), ..record(debug, function.entry)? })
        }
        _ => None,
    }
}

/// The variable that the location of a slot says it holds.
fn variable_in(debug: &DebugInfo, body: &Body, slot: Value) -> Option<EntryId> {
    let location = body.locations().get(body.sources()[slot.index()].location.to_raw() as usize)?;
    debug.variable(location).filter(|_| body.inst(slot).opcode == Opcode::Alloca && location.local & INDIRECT == 0)
}

pub fn record(debug: &DebugInfo, id: EntryId) -> Option<SourceRecord> {
    let entry = debug.entries.get(id as usize)?;
    let mut record = SourceRecord {
        table: std::ptr::from_ref(debug).expose_provenance(),
        members: Slice::new(if entry.is(dw::DW_TAG_subprogram) { debug.parameters(id) } else { &entry.members }),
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

pub fn move_slot(body: &mut Body, slot: Value, address: Value) {
    let scratch = Bump::new();
    let markers: Vec<Value> = {
        let function = body.read(&scratch);
        assert!(
            function.opcode(slot) == Opcode::Alloca && slot != address,
            "only a slot can be moved, and to another place"
        );
        assert!(function.block_of(address).is_some(), "a slot can be moved only to what an instruction gives");
        assert!(function.next(address).is_some(), "the new address of a slot ends its block");
        let is_marker = |&user: &Value| matches!(function.opcode(user), Opcode::LifetimeStart | Opcode::LifetimeEnd);
        function.users(slot).filter(is_marker).collect()
    };
    body.rehouse(slot, address);
    markers.into_iter().for_each(|marker| body.remove(marker));
    body.replace_uses(slot, address);
    body.remove(slot);
}
