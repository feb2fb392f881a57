//! The lines and the names that a built function has in its source.

use gimli::{DwAt, DwTag, constants as dw};
use heddle_ir::Body;
use heddle_ir::debug::{Attribute, DebugInfo, Entry, EntryId, SourceFunction};
use heddle_ir::records::{Hold, Lease};
use heddle_plugin::abi::Record;
use heddle_plugin::{Bump, Location, Scope, Type, Value};

/// A variable that debuggers know. It lies in a slot, as a C compiler's would, until it is optimised.
pub struct Named {
    pub name: String,
    pub ty: Type,
    pub slot: Value,
    pub is_parameter: bool,
}

#[derive(Default)]
pub struct Source {
    /// Each line with the index of the first value that was made on it.
    pub lines: Vec<(usize, u32)>,
    pub variables: Vec<Named>,
}

fn add(debug: &mut DebugInfo, tag: DwTag, parent: Option<EntryId>, attributes: Vec<(DwAt, Attribute)>) -> EntryId {
    let attributes = attributes.into_iter().map(|(name, value)| (name.0, value)).collect();
    debug.entries.push(Entry { tag: tag.0, attributes, parent, members: Vec::new() });
    debug.entries.len() as EntryId - 1
}

/// Integers are shown as signed, and what is neither a number nor a pointer as bytes.
fn describe_type(debug: &mut DebugInfo, ty: Type) -> EntryId {
    let size = (dw::DW_AT_byte_size, Attribute::Unsigned(ty.size()));
    let encoding = match ty {
        Type::I1 => dw::DW_ATE_boolean,
        _ if ty.is_ptr() => return add(debug, dw::DW_TAG_pointer_type, None, vec![size]),
        _ if ty.is_int() => dw::DW_ATE_signed,
        _ if ty.is_float() => dw::DW_ATE_float,
        _ => {
            let count = add(debug, dw::DW_TAG_subrange_type, None, vec![(dw::DW_AT_count, size.1)]);
            let byte = Attribute::Entry(describe_type(debug, Type::I8));
            let array = add(debug, dw::DW_TAG_array_type, None, vec![(dw::DW_AT_type, byte)]);
            debug.entries[array as usize].members.push(count);
            return array;
        }
    };
    let name = (dw::DW_AT_name, Attribute::Text(ty.to_string().into()));
    add(
        debug,
        dw::DW_TAG_base_type,
        None,
        vec![name, size, (dw::DW_AT_encoding, Attribute::Unsigned(encoding.0.into()))],
    )
}

impl Source {
    /// Gives a finished body its locations, and the module its entries. Without a line there is nothing to tell.
    pub fn describe(self, name: &str, file: &str, body: &mut Body, debug: &mut DebugInfo) {
        let Some(&(_, first_line)) = self.lines.first() else { return };
        let scope = Lease::take().cover(|| {
            let scope = Scope::new(name, "", file, &debug.directory, first_line);
            debug.held.push(Hold::new(Record::from_raw(scope.to_raw())));
            scope
        });
        let at = |line, local| Location { line, scope, local, ..Location::default() };
        let ends = self.lines.iter().skip(1).map(|next| next.0).chain([body.read(&Bump::new()).value_limit()]);
        for (&(start, line), end) in self.lines.iter().zip(ends) {
            let location = body.add_location(at(line, 0));
            (start..end).for_each(|value| body.set_location(Value::new(value), location));
        }

        let (result, mut attributes) = (body.signature().result().ty, vec![(dw::DW_AT_external, Attribute::Flag)]);
        attributes
            .extend((!result.is_void()).then(|| (dw::DW_AT_type, Attribute::Entry(describe_type(debug, result)))));
        let (entry, mut locals) = (add(debug, dw::DW_TAG_subprogram, None, attributes), Vec::new());
        for Named { name, ty, slot, is_parameter } in self.variables {
            let (name, ty) = (Attribute::Text(name.into()), Attribute::Entry(describe_type(debug, ty)));
            let tag = if is_parameter { dw::DW_TAG_formal_parameter } else { dw::DW_TAG_variable };
            let variable = add(debug, tag, Some(entry), vec![(dw::DW_AT_name, name), (dw::DW_AT_type, ty)]);
            debug.entries[entry as usize].members.extend(is_parameter.then_some(variable));
            locals.push(variable);
            let location = body.add_location(at(first_line, locals.len() as u32));
            body.set_location(slot, location);
        }
        debug.scopes.insert(scope, debug.functions.len() as u32);
        debug.functions.push(SourceFunction { scope, entry, locals });
    }
}
