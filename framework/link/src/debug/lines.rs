//! The line table.

use gimli::write::{FileId, LineProgram, LineString};
use gimli::{Encoding, LineEncoding};
use heddle_plugin::Scope;
use rustc_hash::FxHashMap;

use super::{Unit, without_zeros};
use crate::dwarf;
use crate::layout::PlacedFunction;

pub type Files = FxHashMap<Scope, FileId>;

pub fn program(encoding: Encoding, directory: &str, file: &str) -> LineProgram {
    LineProgram::new(encoding, LineEncoding::default(), name_or(directory, "."), None, name_or(file, "<unknown>"), None)
}

/// The table's lists end at an empty name.
fn name_or(name: &str, otherwise: &str) -> LineString {
    LineString::String(Some(without_zeros(name)).filter(|name| !name.is_empty()).unwrap_or_else(|| otherwise.into()))
}

impl Unit<'_> {
    pub(super) fn file(&mut self, scope: Scope) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        *self.files.entry(scope).or_insert_with(|| {
            let info = scope.info();
            let directory = program.add_directory(name_or(info.directory, "."));
            program.add_file(name_or(info.file, "<unknown>"), directory, None)
        })
    }

    /// The function's entry belongs to the line that declares it. Code from no line continues the line before it.
    pub(super) fn add_lines(&mut self, function: &PlacedFunction<'_>, scope: Scope) {
        let (code, locations) = (&function.compiled.code, &function.compiled.locations);
        let size = code.code.bytes.len() as u32;
        let located =
            code.lines.iter().filter_map(|line| Some((line.offset, locations.get(line.location.to_raw() as usize)?)));
        let body = located.filter(|&(offset, at)| at.line != 0 && offset < size);
        let rows = [(0, scope, scope.info().line, 0)]
            .into_iter()
            .chain(body.map(|(offset, at)| (offset, at.scope, at.line, at.column)));

        self.dwarf.unit.line_program.begin_sequence(Some(dwarf::address(function.start)));
        let mut previous = None;
        for (index, (offset, scope, line, column)) in rows.enumerate() {
            let file = self.file(scope);
            let row = self.dwarf.unit.line_program.row();
            (row.address_offset, row.file, row.line, row.column) = (offset.into(), file, line.into(), column.into());
            row.prologue_end = index == 1;
            // A debugger stops once in a line, and not at each of its columns.
            row.is_statement = row.prologue_end || previous != Some((file, line));
            previous = Some((file, line));
            self.dwarf.unit.line_program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(size.into());
    }
}
