//! `-gsplit-dwarf`: the object keeps a skeleton of the unit, its addresses, and its names for a linker's index.

use std::hash::BuildHasher;

use gimli::write::{Result, Writer as _};
use gimli::{DwTag, SectionId, constants as dw};
use heddle_ir::debug::{DebugInfo, EntryId};
use rustc_hash::FxBuildHasher;

use super::output::{Output, begin_table, end_table, write_text};
use super::tree::{Die, Tree, Value, Written};
use crate::dwarf::{self, Writer};

/// As gdb's index numbers them.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Type = 1,
    Variable = 2,
    Function = 3,
}

pub struct Name<'a> {
    pub die: Die,
    pub kind: Kind,
    pub text: &'a str,
    pub parent: Option<EntryId>,
    pub is_static: bool,
}

/// What the front end calls the split file.
pub fn file_name(debug: &DebugInfo) -> Option<&str> {
    debug
        .entries
        .iter()
        .filter(|entry| entry.is(dw::DW_TAG_compile_unit))
        .find_map(|unit| unit.text(dw::DW_AT_dwo_name))
}

pub fn write<'a>(
    debug: &DebugInfo,
    file: &'a str,
    names: &[Name<'_>],
    (mut tree, split): (Tree<'a>, &mut Output<'a>),
    (mut skeleton, object): (Tree<'a>, &mut Output<'a>),
) -> Result<()> {
    tree.set_text(Die::ROOT, dw::DW_AT_dwo_name, file);
    let full = tree.write(split, dw::DW_UT_split_compile)?;
    let (encoding, mut addresses) = (object.encoding, Writer::new());
    let table = begin_table(&mut addresses, encoding, encoding.version)?;
    addresses.write(&[encoding.address_size, 0])?;
    skeleton.set(Die::ROOT, dw::DW_AT_addr_base, Value::Offset(SectionId::DebugAddr, addresses.len()));
    split.addresses.iter().flatten().try_for_each(|&place| addresses.write_address(dwarf::address(place), 8))?;
    end_table(&mut addresses, encoding, table)?;
    object.others.push((SectionId::DebugAddr.name(), addresses));

    skeleton.set_text(Die::ROOT, dw::DW_AT_dwo_name, file);
    skeleton.set(Die::ROOT, dw::DW_AT_GNU_pubnames, Value::Flag);
    let (own, id) = (skeleton.write(object, dw::DW_UT_skeleton)?, FxBuildHasher.hash_one(split.info.bytes()));
    split.info.write_u64_at(full.id, id)?;
    object.info.write_u64_at(own.id, id)?;
    for (section, are_types) in [(".debug_gnu_pubnames", false), (".debug_gnu_pubtypes", true)] {
        let names = names.iter().filter(|name| (name.kind == Kind::Type) == are_types);
        let index = write_names(debug, names, &full, &own, object)?;
        object.others.push((section, index));
    }
    Ok(())
}

fn write_names<'n>(
    debug: &DebugInfo,
    names: impl Iterator<Item = &'n Name<'n>>,
    full: &Written,
    skeleton: &Written,
    object: &Output<'_>,
) -> Result<Writer> {
    let (mut out, size) = (Writer::new(), object.encoding.format.word_size());
    let table = begin_table(&mut out, object.encoding, 2)?;
    out.write_offset(skeleton.range.start, SectionId::DebugInfo, size)?;
    out.write_udata(skeleton.range.len() as u64, size)?;
    for name in names {
        out.write_udata(full.offsets[name.die.index()] as u64, size)?;
        out.write_u8((name.kind as u8) << 4 | u8::from(name.is_static) << 7)?;
        let qualifier = |id: EntryId| match (DwTag(debug[id].tag), debug[id].text(dw::DW_AT_name)) {
            (dw::DW_TAG_namespace, None) => Some("(anonymous namespace)"),
            (_, text) => text,
        };
        let mut path: Vec<&str> =
            [name.text].into_iter().chain(debug.ancestry(name.parent).filter_map(qualifier)).collect();
        path.reverse();
        write_text(&mut out, &path.join("::"))?;
    }
    out.write_udata(0, size)?;
    end_table(&mut out, object.encoding, table).map(|()| out)
}
