//! The line table.

use gimli::write::{FileId, LineProgram, LineString, Result};
use gimli::{Encoding, LineEncoding, constants as dw};
use heddle_ir::debug::{DebugInfo, EntryId, MOVED};
use heddle_plugin::Scope;
use rustc_hash::FxHashMap;

use super::output::Output;
use crate::dwarf;
use crate::layout::PlacedFunction;

pub struct Lines {
    program: LineProgram,
    /// What an entry calls each file.
    numbers: FxHashMap<FileId, u64>,
    scopes: FxHashMap<Scope, FileId>,
    entries: FxHashMap<EntryId, FileId>,
}

/// The table's lists end at an empty name, and a name at a zero byte.
fn name_or(name: &str, otherwise: &str) -> LineString {
    let name: Vec<u8> = name.bytes().filter(|&byte| byte != 0).collect();
    LineString::String(if name.is_empty() { otherwise.into() } else { name })
}

impl Lines {
    pub fn new(encoding: Encoding, directory: &str, file: &str) -> Self {
        let program = LineProgram::new(
            encoding,
            LineEncoding::default(),
            name_or(directory, "."),
            None,
            name_or(file, "<unknown>"),
            None,
        );
        let numbers = program.files().map(|file| file.0).zip(0..).collect();
        Self { program, numbers, scopes: FxHashMap::default(), entries: FxHashMap::default() }
    }

    fn add_file(&mut self, name: &str, directory: &str) -> FileId {
        let directory = self.program.add_directory(name_or(directory, "."));
        let file = self.program.add_file(name_or(name, "<unknown>"), directory, None);
        // Before version 5, files count from 1.
        let next = self.numbers.len() as u64 + u64::from(self.program.version() < 5);
        self.numbers.entry(file).or_insert(next);
        file
    }

    fn file(&mut self, scope: Scope) -> FileId {
        self.scopes.get(&scope).copied().unwrap_or_else(|| {
            let file = self.add_file(scope.info().file, scope.info().directory);
            *self.scopes.entry(scope).or_insert(file)
        })
    }

    pub fn file_number(&mut self, scope: Scope) -> u64 {
        let file = self.file(scope);
        self.numbers[&file]
    }

    pub fn number_of_entry(&mut self, debug: &DebugInfo, id: EntryId) -> u64 {
        let file = self.entries.get(&id).copied().unwrap_or_else(|| {
            let [name, directory] =
                [dw::DW_AT_name, dw::DW_AT_comp_dir].map(|name| debug[id].text(name).unwrap_or_default());
            let file = self.add_file(name, directory);
            *self.entries.entry(id).or_insert(file)
        });
        self.numbers[&file]
    }

    /// The function's entry belongs to the line that declares it. Code from no line continues the line before it.
    pub fn add(&mut self, function: &PlacedFunction<'_>, scope: Scope) {
        let (code, locations) = (&function.compiled.code, &function.compiled.locations);
        let size = code.code.bytes.len() as u32;
        let located =
            code.lines.iter().filter_map(|line| Some((line.offset, locations.get(line.location.to_raw() as usize)?)));
        let body = located.filter(|&(offset, at)| at.line != 0 && offset < size);
        let rows = [(0, scope, scope.info().line, 0, false)]
            .into_iter()
            .chain(body.map(|(offset, at)| (offset, at.scope, at.line, at.column, at.local & MOVED != 0)));

        self.program.begin_sequence(Some(dwarf::address(function.start)));
        let (mut statement, mut statements) = (None, 0);
        for (offset, scope, line, column, is_moved) in rows {
            let file = self.file(scope);
            let row = self.program.row();
            (row.address_offset, row.file, row.line, row.column) = (offset.into(), file, line.into(), column.into());
            row.prologue_end = !is_moved && statements == 1;
            // A debugger stops once in a line, and not at each of its columns.
            row.is_statement = !is_moved && (statement.replace((file, line)) != Some((file, line)) || row.prologue_end);
            statements += usize::from(row.is_statement);
            self.program.generate_row();
        }
        self.program.end_sequence(size.into());
    }

    /// Returns the table's offset.
    pub fn write(&self, object: &mut Output<'_>) -> Result<usize> {
        Ok(self.program.write(&mut object.lines, object.encoding, &mut Default::default(), &mut Default::default())?.0)
    }
}
