//! Restates the offsets in an exception table as differences of labels, so that it holds whatever size the code has.

use object::Bytes;

use super::{Rank, Writer};
use crate::layout::{Place, PlacedFunction};

/// A number of the table, at `start..end`, that is the distance between two places.
struct Distance {
    start: usize,
    end: usize,
    from: Place,
    len: u64,
}

impl Writer<'_> {
    /// A table in any other form than the usual one stays plain data.
    pub(super) fn exception_table(&mut self, function: &PlacedFunction, table: Place) {
        let bytes = &function.compiled.code.exception_table.bytes;
        for Distance { start, end, from, len } in distances(bytes, table, function.start).unwrap_or_default() {
            let text = format!("\t.uleb128\t{}-{}", self.label_at(advanced(from, len)), self.label_at(from));
            self.add(advanced(table, start as u64), Rank::Contents, (end - start) as u64, text);
        }
    }
}

fn advanced(place: Place, bytes: u64) -> Place {
    Place { offset: place.offset + bytes, ..place }
}

fn distances(bytes: &[u8], table: Place, code: Place) -> Option<Vec<Distance>> {
    let (mut reader, mut found) = (Bytes(bytes), Vec::new());
    // Without a place to count from, it counts from its own end.
    let mut read = |reader: &mut Bytes, from: Option<Place>| {
        let (start, len, end) = (bytes.len() - reader.len(), reader.read_uleb128().ok()?, bytes.len() - reader.len());
        if len != 0 {
            found.push(Distance { start, end, from: from.unwrap_or(advanced(table, end as u64)), len });
        }
        Some(len)
    };
    let is = |reader: &mut Bytes, encoding: gimli::DwEhPe| reader.read::<u8>() == Ok(&encoding.0);
    if !is(&mut reader, gimli::DW_EH_PE_omit) {
        return None;
    }
    if !is(&mut reader, gimli::DW_EH_PE_omit) {
        read(&mut reader, None)?;
    }
    if !is(&mut reader, gimli::DW_EH_PE_uleb128) {
        return None;
    }
    let call_sites = read(&mut reader, None)?;
    let after_call_sites = reader.len().checked_sub(call_sites as usize)?;
    while reader.len() > after_call_sites {
        let start = read(&mut reader, Some(code))?;
        read(&mut reader, Some(advanced(code, start)))?;
        read(&mut reader, Some(code))?;
        let _action = reader.read_uleb128().ok()?;
    }
    Some(found)
}
