//! Copies the module's types, namespaces and variables into the unit. Only what something mentions is copied.

use gimli::leb128::write::Leb128;
use gimli::{DwAt, DwTag, constants as dw};
use heddle_ir::debug::{Attribute, DebugInfo, Entry, EntryId};

use super::Unit;
use super::split::{Kind, Name};
use super::tree::{Die, Value};
use crate::layout::{Place, Section};

pub struct Copies {
    /// By entry of the module. For a local variable, its latest.
    made: Vec<Option<Die>>,
    /// Those that the current unit has made.
    touched: Vec<EntryId>,
    /// Those whose attributes are still to be copied. Types refer to each other in cycles and in long chains.
    blank: Vec<(EntryId, Die)>,
    has_varying_arrays: bool,
}

impl Copies {
    pub fn new(debug: &DebugInfo) -> Self {
        let has_varying_arrays = debug.entries.iter().any(varies);
        Copies { made: vec![None; debug.entries.len()], touched: Vec::new(), blank: Vec::new(), has_varying_arrays }
    }

    pub fn start_unit(&mut self) -> &mut Self {
        self.touched.drain(..).for_each(|id| self.made[id as usize] = None);
        self
    }

    fn note(&mut self, id: EntryId, copy: Die) -> Die {
        self.touched.push(id);
        *self.made[id as usize].insert(copy)
    }
}

/// Whether it is a dimension whose length a variable holds.
fn varies(entry: &Entry) -> bool {
    entry.is(dw::DW_TAG_subrange_type) && entry.other(dw::DW_AT_count).is_some()
}

fn is_record(tag: DwTag) -> bool {
    matches!(tag, dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type)
}

impl<'a> Unit<'a, '_> {
    /// The entry that something declared in `parent` goes in. What a function declares goes where the function does.
    pub(super) fn container(&mut self, parent: Option<EntryId>, may_be_type: bool) -> Die {
        let debug = self.debug;
        let holds =
            |&id: &EntryId| debug[id].is(dw::DW_TAG_namespace) || may_be_type && is_record(DwTag(debug[id].tag));
        let (mut container, mut missing) = (Die::ROOT, Vec::new());
        for id in debug.ancestry(parent).filter(holds) {
            match self.copies.made[id as usize] {
                Some(known) => {
                    container = known;
                    break;
                }
                None => missing.push(id),
            }
        }
        missing.into_iter().rfold(container, |container, id| self.add_copy(container, id))
    }

    fn copy_of(&mut self, id: EntryId) -> Die {
        self.copies.made[id as usize].unwrap_or_else(|| {
            let container = self.container(self.debug[id].parent, true);
            self.add_copy(container, id)
        })
    }

    fn add_copy(&mut self, container: Die, id: EntryId) -> Die {
        self.copies.made[id as usize].unwrap_or_else(|| {
            let copy = self.tree.add(container, DwTag(self.debug[id].tag));
            self.copies.blank.push((id, copy));
            self.copies.note(id, copy)
        })
    }

    pub(super) fn add_retained(&mut self, entries: &[Entry]) {
        let units = entries.iter().filter(|entry| entry.is(dw::DW_TAG_compile_unit));
        units.flat_map(|unit| &unit.members).for_each(|&id| _ = self.copy_of(id));
    }

    pub(super) fn finish_copies(&mut self) {
        while let Some((id, copy)) = self.copies.blank.pop() {
            let entry = &self.debug[id];
            self.copy_members(&entry.members, copy);
            self.copy_attributes(id, copy);
            if self.out.addresses.is_some() && entry.get(dw::DW_AT_declaration).is_none() {
                self.list_name(entry, copy);
            }
        }
    }

    pub(super) fn copy_members(&mut self, members: &[EntryId], container: Die) {
        for &member in members {
            let entry = &self.debug[member];
            match DwTag(entry.tag) {
                dw::DW_TAG_GNU_template_parameter_pack => {
                    let pack = self.add_leaf(container, member);
                    entry.members.iter().for_each(|&element| _ = self.add_leaf(pack, element));
                }
                // Types share these, but in DWARF an entry has one parent.
                dw::DW_TAG_subrange_type
                | dw::DW_TAG_enumerator
                | dw::DW_TAG_formal_parameter
                | dw::DW_TAG_unspecified_parameters
                | dw::DW_TAG_template_type_parameter
                | dw::DW_TAG_template_value_parameter
                | dw::DW_TAG_GNU_template_template_param => _ = self.add_leaf(container, member),
                _ => _ = self.add_copy(container, member),
            }
        }
    }

    /// A copy that nothing refers to, without members.
    fn add_leaf(&mut self, container: Die, id: EntryId) -> Die {
        let (debug, die) = (self.debug, self.tree.add(container, DwTag(self.debug[id].tag)));
        self.copy_attributes(id, die);
        // The parameter for `this` is told by its type.
        let is_artificial = |ty: EntryId| debug[ty].get(dw::DW_AT_artificial).is_some();
        if debug[id].is(dw::DW_TAG_formal_parameter) && debug[id].other(dw::DW_AT_type).is_some_and(is_artificial) {
            self.tree.set(die, dw::DW_AT_artificial, Value::Flag);
        }
        die
    }

    pub(super) fn copy_attributes(&mut self, id: EntryId, copy: Die) {
        let debug = self.debug;
        for (name, value) in &debug[id].attributes {
            let value = match (DwAt(*name), value) {
                (dw::DW_AT_decl_file, &Attribute::Entry(file)) => {
                    Value::Unsigned(self.lines.number_of_entry(debug, file))
                }
                (dw::DW_AT_count, &Attribute::Entry(variable)) => match self.copies.made[variable as usize] {
                    Some(die) => Value::Die(die),
                    None => continue,
                },
                (dw::DW_AT_signature, &Attribute::Entry(ty)) => {
                    self.copy_signature(&debug[ty], copy);
                    continue;
                }
                (dw::DW_AT_vtable_elem_location, &Attribute::Unsigned(number)) => {
                    self.set_place_in_table(&debug[id], number, copy);
                    continue;
                }
                (_, Attribute::Flag) => Value::Flag,
                (_, &Attribute::Unsigned(number)) => Value::Unsigned(number),
                (_, &Attribute::Signed(number)) => Value::Signed(number),
                (_, Attribute::Text(text)) => Value::Text(text),
                (_, &Attribute::Entry(other)) => Value::Die(self.copy_of(other)),
            };
            self.tree.set(copy, DwAt(*name), value);
        }
    }

    fn copy_signature(&mut self, ty: &Entry, function: Die) {
        if let Some(result) = ty.other(dw::DW_AT_type) {
            let result = self.copy_of(result);
            self.tree.set(function, dw::DW_AT_type, Value::Die(result));
        }
        for &parameter in ty.members.iter().filter(|&&it| self.debug[it].get(dw::DW_AT_signature).is_none()) {
            self.add_leaf(function, parameter);
        }
    }

    fn set_place_in_table(&mut self, entry: &Entry, number: u64, copy: Die) {
        let number = Leb128::unsigned(number);
        if entry.is(dw::DW_TAG_inheritance) {
            // The object's address, plus the offset that lies so far before its table.
            let (before, after) = (
                [dw::DW_OP_dup, dw::DW_OP_deref, dw::DW_OP_constu],
                [dw::DW_OP_minus, dw::DW_OP_deref, dw::DW_OP_plus],
            );
            let parts: [&[u8]; 3] = [&before.map(|op| op.0), number.bytes(), &after.map(|op| op.0)];
            self.tree.set_expression(copy, dw::DW_AT_data_member_location, &parts);
        } else {
            self.tree.set_expression(copy, dw::DW_AT_vtable_elem_location, &[&[dw::DW_OP_constu.0], number.bytes()]);
        }
    }

    /// A variable has an entry for each copy of its function, and so has a type that depends on one.
    pub(super) fn add_variable(&mut self, container: Die, id: EntryId) -> Die {
        let (debug, die) = (self.debug, self.tree.add(container, DwTag(self.debug[id].tag)));
        self.copies.note(id, die);
        let has_varying = |ty: EntryId| debug[ty].members.iter().any(|&member| varies(&debug[member]));
        let chain = || debug.type_chain(id).enumerate().skip(1);
        let last = self.copies.has_varying_arrays.then(|| chain().filter(|link| has_varying(link.1)).last()).flatten();
        if let Some((length, _)) = last {
            chain().take(length).for_each(|(_, ty)| self.copies.made[ty as usize] = None);
        }
        self.copy_attributes(id, die);
        if last.is_some() {
            self.finish_copies();
        }
        die
    }

    pub(super) fn add_global(&mut self, id: EntryId, place: Place, section: &Section<'_>) {
        let container = self.container(self.debug[id].parent, false);
        let die = self.add_variable(container, id);
        self.tree.set(die, dw::DW_AT_location, Value::Global(place, section.kind.is_thread_local()));
        if self.out.addresses.is_some() {
            self.list_name(&self.debug[id], die);
        }
    }

    fn list_name(&mut self, entry: &'a Entry, die: Die) {
        let (kind, is_static) = match DwTag(entry.tag) {
            dw::DW_TAG_variable => (Kind::Variable, entry.get(dw::DW_AT_external).is_none()),
            dw::DW_TAG_typedef | dw::DW_TAG_base_type => (Kind::Type, true),
            tag if is_record(tag) || matches!(tag, dw::DW_TAG_enumeration_type | dw::DW_TAG_namespace) => {
                (Kind::Type, false)
            }
            _ => return,
        };
        let parent =
            entry.other(dw::DW_AT_specification).map_or(entry.parent, |declaration| self.debug[declaration].parent);
        self.names.extend(entry.text(dw::DW_AT_name).map(|text| Name { die, kind, text, parent, is_static }));
    }
}
