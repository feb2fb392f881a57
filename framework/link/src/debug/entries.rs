//! Copies the module's types, namespaces and variables into the unit. Only what something mentions is copied.

use gimli::write::{AttributeValue, Expression, UnitEntryId};
use gimli::{DwAt, DwTag};
use heddle_ir::Module;
use heddle_ir::debug::{Attribute, EntryId};

use super::Unit;
use crate::dwarf;
use crate::layout::{Place, Section};

pub struct Copies {
    /// By entry of the module.
    made: Vec<Option<UnitEntryId>>,
    /// Those whose attributes are still to be copied. Types refer to each other in cycles and in long chains.
    blank: Vec<(EntryId, UnitEntryId)>,
}

impl Copies {
    pub fn new(module: &Module) -> Self {
        Copies { made: vec![None; module.debug.entries.len()], blank: Vec::new() }
    }
}

impl Unit<'_> {
    /// The entry that something declared in `parent` goes in. What a function declares goes where the function does.
    pub(super) fn container(&mut self, parent: Option<EntryId>, may_be_type: bool) -> UnitEntryId {
        let debug = &self.module.debug;
        let holds = |&id: &EntryId| match DwTag(debug[id].tag) {
            gimli::DW_TAG_namespace => true,
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => may_be_type,
            _ => false,
        };
        let (mut container, mut missing) = (self.dwarf.unit.root(), Vec::new());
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

    fn copy_of(&mut self, id: EntryId) -> UnitEntryId {
        self.copies.made[id as usize].unwrap_or_else(|| {
            let container = self.container(self.module.debug[id].parent, true);
            self.add_copy(container, id)
        })
    }

    fn add_copy(&mut self, container: UnitEntryId, id: EntryId) -> UnitEntryId {
        self.copies.made[id as usize].unwrap_or_else(|| {
            let copy = self.dwarf.unit.add(container, DwTag(self.module.debug[id].tag));
            self.copies.blank.push((id, copy));
            *self.copies.made[id as usize].insert(copy)
        })
    }

    pub(super) fn finish_copies(&mut self) {
        while let Some((id, copy)) = self.copies.blank.pop() {
            for &member in &self.module.debug[id].members {
                // Types share equal members, such as an array's bounds, but in DWARF an entry has one parent.
                if self.module.debug[member].members.is_empty() {
                    self.copies.made[member as usize] = None;
                }
                self.add_copy(copy, member);
            }
            self.copy_attributes(id, copy);
        }
    }

    pub(super) fn copy_attributes(&mut self, id: EntryId, copy: UnitEntryId) {
        for (name, value) in &self.module.debug[id].attributes {
            let value = match *value {
                Attribute::Flag => AttributeValue::FlagPresent,
                Attribute::Unsigned(number) => AttributeValue::Udata(number),
                Attribute::Signed(number) => AttributeValue::Sdata(number),
                Attribute::Text(ref text) => self.text(text),
                Attribute::Entry(other) => AttributeValue::UnitRef(self.copy_of(other)),
            };
            self.set(copy, DwAt(*name), value);
        }
    }

    /// A variable has an entry for each copy of its function.
    pub(super) fn add_variable(&mut self, container: UnitEntryId, id: EntryId, address: Option<Expression>) {
        let entry = self.dwarf.unit.add(container, DwTag(self.module.debug[id].tag));
        self.copy_attributes(id, entry);
        if let Some(address) = address {
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(address));
        }
    }

    pub(super) fn add_global(&mut self, id: EntryId, place: Place, section: &Section<'_>) {
        let mut address = Expression::new();
        address.op_addr(dwarf::address(place));
        if section.kind.is_thread_local() {
            address.op(gimli::DW_OP_GNU_push_tls_address);
        }
        let container = self.container(self.module.debug[id].parent, false);
        self.add_variable(container, id, Some(address));
    }
}
