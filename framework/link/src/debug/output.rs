//! The sections of DWARF that one file holds, and the lists and strings in them.
//!
//! A split file is never linked, so it has no relocations: it names addresses by their index in a table of the object's,
//! and has its strings in place.

use gimli::write::{DebugLine, Result, Writer as _};
use gimli::{Encoding, SectionId as Id, constants as dw};
use rustc_hash::FxHashMap;

use crate::dwarf::{self, Writer};
use crate::layout::{Layout, Place, Section, SectionId, SectionKind};

pub struct Output<'a> {
    pub encoding: Encoding,
    pub info: Writer,
    pub abbreviations: Writer,
    pub lines: DebugLine<Writer>,
    strings: Writer,
    string_offsets: FxHashMap<&'a str, usize>,
    ranges: Writer,
    locations: Writer,
    /// `Some` in a split file.
    pub addresses: Option<Vec<Place>>,
    /// Sections that are finished.
    pub others: Vec<(&'static str, Writer)>,
}

/// DWARF's strings end at a zero byte.
pub fn write_text(out: &mut Writer, text: &str) -> Result<()> {
    text.split('\0').try_for_each(|part| out.write(part.as_bytes()))?;
    out.write_u8(0)
}

/// Starts a unit or a table. [`end_table`] takes what this returns.
pub fn begin_table(out: &mut Writer, encoding: Encoding, version: u16) -> Result<usize> {
    out.write_initial_length(encoding.format)?;
    let start = out.len();
    out.write_u16(version).map(|()| start)
}

pub fn end_table(out: &mut Writer, encoding: Encoding, start: usize) -> Result<()> {
    let size = encoding.format.word_size();
    out.write_udata_at(start - usize::from(size), (out.len() - start) as u64, size)
}

/// Where the next list starts. From version 5 on, the first follows a header.
fn begin_list(out: &mut Writer, encoding: Encoding) -> Result<usize> {
    if out.is_empty() && encoding.version >= 5 {
        begin_table(out, encoding, encoding.version)?;
        // The size of an address, that of a segment, and no table of offsets.
        out.write(&[encoding.address_size, 0, 0, 0, 0, 0])?;
    }
    Ok(out.len())
}

pub fn index_of(addresses: &mut Vec<Place>, place: Place) -> u64 {
    if addresses.last() != Some(&place) {
        addresses.push(place);
    }
    addresses.len() as u64 - 1
}

/// Sets what a list's offsets count from. `kinds` are those of the entry with an index, and of that with an address.
fn write_base(out: &mut Writer, addresses: &mut Option<Vec<Place>>, base: Place, kinds: [u8; 2]) -> Result<()> {
    out.write_u8(kinds[usize::from(addresses.is_none())])?;
    match addresses {
        Some(addresses) => out.write_uleb128(index_of(addresses, base)),
        None => out.write_address(dwarf::address(base), 8),
    }
}

impl<'a> Output<'a> {
    pub fn new(encoding: Encoding, is_split: bool) -> Self {
        let [info, abbreviations, lines, strings, ranges, locations] = std::array::from_fn(|_| Writer::new());
        let (lines, string_offsets, addresses) = (DebugLine(lines), FxHashMap::default(), is_split.then(Vec::new));
        Self {
            encoding,
            info,
            abbreviations,
            lines,
            strings,
            string_offsets,
            ranges,
            locations,
            addresses,
            others: Vec::new(),
        }
    }

    pub fn ranges_section(&self) -> Id {
        if self.encoding.version >= 5 { Id::DebugRngLists } else { Id::DebugRanges }
    }

    pub fn locations_section(&self) -> Id {
        if self.encoding.version >= 5 { Id::DebugLocLists } else { Id::DebugLoc }
    }

    /// Writes an offset in another section to the entries.
    pub fn write_offset(&mut self, section: Id, offset: usize) -> Result<()> {
        match (self.encoding.format.word_size(), &self.addresses) {
            (size, Some(_)) => self.info.write_udata(offset as u64, size),
            (size, None) => self.info.write_offset(offset, section, size),
        }
    }

    /// Writes a string, or its offset, to the entries.
    pub fn write_string(&mut self, text: &'a str) -> Result<()> {
        if self.addresses.is_some() {
            return write_text(&mut self.info, text);
        }
        let end = self.strings.len();
        let offset = *self.string_offsets.entry(text).or_insert(end);
        if offset == end {
            write_text(&mut self.strings, text)?;
        }
        self.write_offset(Id::DebugStr, offset)
    }

    /// Takes starts and lengths. Returns the list's offset.
    pub fn add_ranges(&mut self, ranges: &[(Place, u64)]) -> Result<usize> {
        let (out, addresses) = (&mut self.ranges, &mut self.addresses);
        let offset = begin_list(out, self.encoding)?;
        if self.encoding.version < 5 {
            for &(start, length) in ranges {
                out.write_address(dwarf::address(start), 8)?;
                out.write_address(dwarf::address(Place { offset: start.offset + length, ..start }), 8)?;
            }
            return out.write(&[0; 16]).map(|()| offset);
        }
        for run in
            ranges.chunk_by(|first, second| first.0.section == second.0.section && first.0.offset <= second.0.offset)
        {
            write_base(out, addresses, run[0].0, [dw::DW_RLE_base_addressx.0, dw::DW_RLE_base_address.0])?;
            for &(start, length) in run {
                out.write_u8(dw::DW_RLE_offset_pair.0)?;
                out.write_uleb128(start.offset - run[0].0.offset)?;
                out.write_uleb128(start.offset - run[0].0.offset + length)?;
            }
        }
        out.write_u8(dw::DW_RLE_end_of_list.0).map(|()| offset)
    }

    /// Takes starts and ends that count from `base`, each with the parts of an expression. Returns the list's offset.
    pub fn add_locations<'e>(
        &mut self,
        base: Place,
        entries: impl Iterator<Item = (u32, u32, [&'e [u8]; 2])>,
    ) -> Result<usize> {
        let (out, is_old) = (&mut self.locations, self.encoding.version < 5);
        let offset = begin_list(out, self.encoding)?;
        if is_old {
            out.write_u64(u64::MAX)?;
            out.write_address(dwarf::address(base), 8)?;
        } else {
            write_base(out, &mut self.addresses, base, [dw::DW_LLE_base_addressx.0, dw::DW_LLE_base_address.0])?;
        }
        for (start, end, [first, second]) in entries {
            let length = (first.len() + second.len()) as u64;
            if is_old {
                out.write_u64(start.into())?;
                out.write_u64(end.into())?;
                out.write_udata(length, 2)?;
            } else {
                out.write_u8(dw::DW_LLE_offset_pair.0)?;
                [start.into(), end.into(), length].into_iter().try_for_each(|number| out.write_uleb128(number))?;
            }
            out.write(first)?;
            out.write(second)?;
        }
        out.write(&[0; 16][..if is_old { 16 } else { 1 }]).map(|()| offset)
    }

    /// The sections that are not empty.
    fn sections(mut self) -> Result<impl Iterator<Item = (&'static str, Writer)>> {
        for list in [&mut self.ranges, &mut self.locations].into_iter().filter(|list| !list.is_empty()) {
            if self.encoding.version >= 5 {
                end_table(list, self.encoding, self.encoding.format.initial_length_size().into())?;
            }
        }
        let (is_split, lists) = (self.addresses.is_some(), [self.ranges_section(), self.locations_section()]);
        let ids = [Id::DebugAbbrev, Id::DebugInfo, Id::DebugStr, Id::DebugLine].into_iter().chain(lists);
        let names = ids.map(move |id| id.dwo_name().filter(|_| is_split).unwrap_or(id.name()));
        let writers = [self.abbreviations, self.info, self.strings, self.lines.0, self.ranges, self.locations];
        Ok(names.zip(writers).chain(self.others).filter(|(_, writer)| !writer.is_empty()))
    }

    pub fn finish(self, layout: &mut Layout<'_>) -> Result<()> {
        let mut add = |(name, writer)| {
            let kind = if name == Id::DebugStr.name() { SectionKind::DebugStrings } else { SectionKind::Debug };
            ((name, layout.add_section(Section::new(name, kind))), writer)
        };
        let (written, writers): (Vec<(&str, SectionId)>, Vec<Writer>) = self.sections()?.map(&mut add).unzip();
        let section_for =
            |id: Id| written.iter().find(|known| known.0 == id.name()).expect("a reference to an empty section").1;
        for (&(_, section), mut writer) in written.iter().zip(writers) {
            writer.finish(layout, section, section_for);
        }
        Ok(())
    }
}
