//! The entries of one unit, and their encoding.
//!
//! Gimli's own tree cannot write a split unit, and allocates for each entry and each expression.

use std::ops::Range;

use gimli::write::{Result, Writer as _};
use gimli::{DwAt, DwForm, DwTag, DwUt, Encoding, SectionId, constants as dw};
use rustc_hash::FxHashMap;

use super::output::{Output, begin_table, end_table, index_of};
use crate::dwarf;
use crate::layout::Place;

/// An entry. The root is nobody's child or sibling, so it stands for none there.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub struct Die(u32);

impl Die {
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub enum Value<'a> {
    Flag,
    Unsigned(u64),
    Signed(i64),
    Text(&'a str),
    Die(Die),
    Address(Place),
    /// The address 0.
    Zero,
    /// A run of the tree's bytes.
    Expression(Range<u32>),
    /// The expression for a global variable, with whether it is thread-local.
    Global(Place, bool),
    Offset(SectionId, usize),
}

/// Children and attributes are linked lists.
#[derive(Clone, Copy)]
struct Entry {
    tag: DwTag,
    first_child: Die,
    last_child: Die,
    sibling: Die,
    /// One more than the index of the latest.
    attribute: u32,
}

pub struct Tree<'a> {
    entries: Vec<Entry>,
    /// Each with the number of its entry's previous one.
    attributes: Vec<(DwAt, Value<'a>, u32)>,
    bytes: Vec<u8>,
}

/// Where a unit has been written.
pub struct Written {
    pub range: Range<usize>,
    /// By entry, from the start of the unit.
    pub offsets: Vec<usize>,
    /// Where the id of a split unit stands.
    pub id: usize,
}

impl<'a> Tree<'a> {
    pub fn new(tag: DwTag) -> Self {
        let mut tree = Self { entries: Vec::new(), attributes: Vec::new(), bytes: Vec::new() };
        tree.push(tag);
        tree
    }

    fn push(&mut self, tag: DwTag) -> Die {
        let (first_child, last_child, sibling, attribute) = Default::default();
        self.entries.push(Entry { tag, first_child, last_child, sibling, attribute });
        Die(self.entries.len() as u32 - 1)
    }

    pub fn add(&mut self, parent: Die, tag: DwTag) -> Die {
        let child = self.push(tag);
        match std::mem::replace(&mut self.entries[parent.index()].last_child, child) {
            Die::ROOT => self.entries[parent.index()].first_child = child,
            elder => self.entries[elder.index()].sibling = child,
        }
        child
    }

    pub fn set(&mut self, die: Die, name: DwAt, value: Value<'a>) {
        let previous = std::mem::replace(&mut self.entries[die.index()].attribute, self.attributes.len() as u32 + 1);
        self.attributes.push((name, value, previous));
    }

    pub fn set_number(&mut self, die: Die, name: DwAt, number: impl Into<u64>) {
        self.set(die, name, Value::Unsigned(number.into()));
    }

    /// Sets nothing if the text is empty.
    pub fn set_text(&mut self, die: Die, name: DwAt, text: &'a str) {
        if !text.is_empty() {
            self.set(die, name, Value::Text(text));
        }
    }

    pub fn set_expression(&mut self, die: Die, name: DwAt, parts: &[&[u8]]) {
        let start = self.bytes.len() as u32;
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.set(die, name, Value::Expression(start..self.bytes.len() as u32));
    }

    pub fn write(&self, out: &mut Output<'a>, kind: DwUt) -> Result<Written> {
        let (encoding, start) = (out.encoding, out.info.len());
        let table = write_header(out, kind)?;
        let id = out.info.len().saturating_sub(8);
        let (mut offsets, mut references) = (vec![0; self.entries.len()], Vec::new());
        let (mut codes, mut shape, mut values) = (FxHashMap::<Vec<u16>, u64>::default(), Vec::new(), Vec::new());
        // What follows each entry that is open.
        let (mut die, mut open) = (Die::ROOT, Vec::new());
        loop {
            let entry = self.entries[die.index()];
            offsets[die.index()] = out.info.len() - start;
            values.clear();
            let attribute = |number: u32| self.attributes.get((number as usize).wrapping_sub(1));
            values.extend(std::iter::successors(attribute(entry.attribute), |later| attribute(later.2)));
            shape.clear();
            shape.extend([entry.tag.0, (entry.first_child != Die::ROOT).into()]);
            shape.extend(
                values
                    .iter()
                    .rev()
                    .flat_map(|(name, value, _)| [name.0, form(value, encoding, out.addresses.is_some()).0]),
            );
            let code = match codes.get(&shape) {
                Some(&known) => known,
                None => {
                    let code = codes.len() as u64 + 1;
                    let numbers = [code].into_iter().chain(shape.iter().map(|&number| number.into())).chain([0, 0]);
                    numbers.into_iter().try_for_each(|number| out.abbreviations.write_uleb128(number))?;
                    *codes.entry(shape.clone()).or_insert(code)
                }
            };
            out.info.write_uleb128(code)?;
            for (_, value, _) in values.iter().rev() {
                if let &Value::Die(other) = value {
                    references.push((out.info.len(), other));
                }
                self.write_value(out, value)?;
            }
            die = entry.sibling;
            if entry.first_child != Die::ROOT {
                open.push(std::mem::replace(&mut die, entry.first_child));
            }
            while die == Die::ROOT
                && let Some(after) = open.pop()
            {
                out.info.write_u8(0)?;
                die = after;
            }
            if die == Die::ROOT {
                break;
            }
        }
        out.abbreviations.write_u8(0)?;
        for (at, other) in references {
            out.info.write_udata_at(at, offsets[other.index()] as u64, 4)?;
        }
        end_table(&mut out.info, encoding, table)?;
        Ok(Written { range: start..out.info.len(), offsets, id })
    }

    fn write_value(&self, out: &mut Output<'a>, value: &Value<'a>) -> Result<()> {
        let info = &mut out.info;
        match (value, &mut out.addresses) {
            (Value::Flag, _) if out.encoding.version >= 4 => Ok(()),
            (Value::Flag, _) => info.write_u8(1),
            (&Value::Unsigned(number), _) => info.write_uleb128(number),
            (&Value::Signed(number), _) => info.write_sleb128(number),
            (Value::Text(text), _) => out.write_string(text),
            (Value::Die(_), _) => info.write_u32(0),
            (&Value::Address(place), Some(addresses)) => info.write_uleb128(index_of(addresses, place)),
            (&Value::Address(place), None) => info.write_address(dwarf::address(place), 8),
            (Value::Zero, _) => info.write_u64(0),
            (Value::Expression(range), _) => {
                info.write_uleb128(range.len() as u64)?;
                info.write(&self.bytes[range.start as usize..range.end as usize])
            }
            (&Value::Global(place, is_thread_local), addresses) => {
                let index = addresses.as_mut().map(|all| gimli::leb128::write::Leb128::unsigned(index_of(all, place)));
                let [direct, indexed] = if is_thread_local {
                    [dw::DW_OP_const8u, dw::DW_OP_constx]
                } else {
                    [dw::DW_OP_addr, dw::DW_OP_addrx]
                };
                info.write_u8(1 + index.as_ref().map_or(8, |index| index.len() as u8) + u8::from(is_thread_local))?;
                info.write_u8(if index.is_some() { indexed } else { direct }.0)?;
                match index {
                    Some(index) => info.write(index.bytes())?,
                    None => info.write_address(dwarf::address(place), 8)?,
                }
                info.write(&[dw::DW_OP_GNU_push_tls_address.0][..is_thread_local.into()])
            }
            (&Value::Offset(section, offset), _) => out.write_offset(section, offset),
        }
    }
}

fn write_header(out: &mut Output<'_>, kind: DwUt) -> Result<usize> {
    let Encoding { version, address_size, .. } = out.encoding;
    let table = begin_table(&mut out.info, out.encoding, version)?;
    if version >= 5 {
        out.info.write(&[kind.0, address_size])?;
    }
    out.write_offset(SectionId::DebugAbbrev, out.abbreviations.len())?;
    if version < 5 {
        out.info.write_u8(address_size)?;
    } else if kind != dw::DW_UT_compile {
        out.info.write_u64(0)?;
    }
    Ok(table)
}

fn form(value: &Value<'_>, encoding: Encoding, is_split: bool) -> DwForm {
    let is_old = encoding.version < 4;
    match value {
        Value::Flag if is_old => dw::DW_FORM_flag,
        Value::Flag => dw::DW_FORM_flag_present,
        Value::Unsigned(_) => dw::DW_FORM_udata,
        Value::Signed(_) => dw::DW_FORM_sdata,
        Value::Text(_) if is_split => dw::DW_FORM_string,
        Value::Text(_) => dw::DW_FORM_strp,
        Value::Die(_) => dw::DW_FORM_ref4,
        Value::Address(_) if is_split => dw::DW_FORM_addrx,
        Value::Address(_) | Value::Zero => dw::DW_FORM_addr,
        Value::Expression(_) | Value::Global(..) if is_old => dw::DW_FORM_block,
        Value::Expression(_) | Value::Global(..) => dw::DW_FORM_exprloc,
        Value::Offset(..) if is_old && encoding.format.word_size() == 4 => dw::DW_FORM_data4,
        Value::Offset(..) if is_old => dw::DW_FORM_data8,
        Value::Offset(..) => dw::DW_FORM_sec_offset,
    }
}
