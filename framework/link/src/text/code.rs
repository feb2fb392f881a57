//! Functions: their instructions, the source's own assembly among them, and how to unwind them.

use std::ops::Range;

use heddle_plugin::code::{Unwind, UnwindOp};

use super::{Rank, Writer};
use crate::Error;
use crate::layout::{Definition, Place, PlacedFunction, Relocation, Target};
use crate::machine::Hole;
use crate::unwind::{Handlers, INDIRECT, RELATIVE};

/// No short jump reaches further.
const NEAR: u64 = 256;

impl Writer<'_> {
    /// Returns the ranges that they cover, in order, by section.
    pub(super) fn functions(&mut self, padding: u8) -> Result<Vec<Vec<Range<u64>>>, Error> {
        let layout = self.layout;
        let mut covered: Vec<Vec<Range<u64>>> = vec![Vec::new(); layout.sections.len()];
        let mut relocations: Vec<Option<Vec<Relocation>>> = vec![None; layout.sections.len()];
        for function in &layout.functions {
            let (start, code) = (function.start, &function.compiled.code.code);
            let (range, section) = (start.offset..start.offset + code.bytes.len().max(1) as u64, start.section.index());
            if let Some(previous) = covered[section].last() {
                self.align(Place { offset: previous.end, ..start }, start.offset, code.align.into(), padding);
            }
            let relocations = relocations[section].get_or_insert_with(|| {
                let mut sorted = layout[start.section].relocations.clone();
                sorted.sort_by_key(|relocation| relocation.offset);
                sorted
            });
            let first = relocations.partition_point(|relocation| relocation.offset < range.start);
            self.instructions(function, range.end, &relocations[first..])?;
            self.source_lines(function);
            if let Some(handlers) = function.frame {
                self.frame(function, range.end, handlers);
            }
            if let Some(table) = function.exception_table {
                self.exception_table(function, table);
            }
            covered[section].push(range);
        }
        Ok(covered)
    }

    fn align(&mut self, from: Place, to: u64, align: u64, padding: u8) {
        let align = align.max((to - from.offset + 1).next_power_of_two());
        let gap = &self.contents[from.section.index()][from.offset as usize..to as usize];
        if to.is_multiple_of(align) && gap.iter().all(|&byte| byte == padding) {
            let rank = if gap.is_empty() { Rank::Alignment } else { Rank::Contents };
            self.add(from, rank, to - from.offset, format!("\t.p2align\t{}, {padding:#x}", align.ilog2()));
        }
    }

    /// `relocations` are in order, from the function's first on.
    fn instructions(
        &mut self,
        function: &PlacedFunction,
        end: u64,
        mut relocations: &[Relocation],
    ) -> Result<(), Error> {
        let (start, mut at) = (function.start, function.start);
        let (_, mut statements) = (self.syntax.statements)(&function.compiled.code.assembly);
        statements.sort_by_key(|statement| (statement.offset, statement.size != 0));
        let mut statements = statements.into_iter().peekable();
        loop {
            if let Some(statement) = statements.next_if(|it| start.offset + u64::from(it.offset) <= at.offset) {
                self.add(at, Rank::Contents, statement.size.into(), self.syntax.verbatim(statement.text));
                at.offset += u64::from(statement.size);
                continue;
            }
            if at.offset >= end {
                return Ok(());
            }
            let limit = statements.peek().map_or(end, |statement| start.offset + u64::from(statement.offset));
            relocations = &relocations[relocations.iter().take_while(|it| it.offset < at.offset).count()..];
            at.offset += self.instruction(at, limit, relocations.first())?;
        }
    }

    /// Returns its length. What is no instruction is left to be written as data.
    fn instruction(&mut self, at: Place, limit: u64, relocation: Option<&Relocation>) -> Result<u64, Error> {
        let field = relocation.map(|relocation| (relocation.offset - at.offset) as usize);
        if let (Some(relocation), Some(0)) = (relocation, field) {
            self.field(at.section, relocation)?;
            return Ok(relocation.kind.width().unwrap_or(1) as u64);
        }
        let is_near = relocation
            .and_then(|relocation| self.place_of(relocation))
            .is_some_and(|target| target.section == at.section && target.offset.abs_diff(at.offset) < NEAR);
        let code = &self.contents[at.section.index()][at.offset as usize..limit as usize];
        let Some(line) = (self.syntax.instruction)(code, field, is_near) else { return Ok(1) };
        let (address, after) = match (line.hole, relocation.zip(field)) {
            (Some((Hole::Target(distance), after)), _) => (self.label(at.section, at.offset as i64 + distance), after),
            (Some((Hole::Relocated, after)), Some((relocation, field))) => {
                (self.expression(relocation, (line.len - field) as i64)?, after)
            }
            _ => Default::default(),
        };
        self.add(at, Rank::Contents, line.len as u64, format!("\t{}{address}{after}", line.text));
        Ok(line.len as u64)
    }

    fn place_of(&self, relocation: &Relocation) -> Option<Place> {
        match relocation.target {
            Target::Section(section) => Some(Place { section, offset: relocation.addend.max(0) as u64 }),
            Target::Symbol(id) if let Definition::At(place) = self.layout[id].definition => Some(place),
            Target::Symbol(_) => None,
        }
    }

    /// As comments. The line table is written as data, with the rest of the debug information.
    fn source_lines(&mut self, &PlacedFunction { compiled, start, .. }: &PlacedFunction) {
        let mut previous = None;
        for line in &compiled.code.lines {
            let Some(at) = compiled.locations.get(line.location.to_raw() as usize) else { continue };
            let source = (at.scope.info().file, at.line);
            if at.line != 0 && previous.replace(source) != Some(source) {
                let text = format!("# {}:{}", source.0.escape_debug(), source.1);
                self.add(Place { offset: start.offset + u64::from(line.offset), ..start }, Rank::Note, 0, text);
            }
        }
    }

    fn frame(
        &mut self,
        &PlacedFunction { compiled, start, .. }: &PlacedFunction,
        end: u64,
        handlers: Option<Handlers>,
    ) {
        let mut text = String::from("\t.cfi_startproc");
        if let Some(Handlers { personality, lsda }) = handlers {
            text += &format!("\n\t.cfi_personality\t{:#x}, {}", INDIRECT.0, self.label_at(personality));
            text += &format!("\n\t.cfi_lsda\t{:#x}, {}", RELATIVE.0, self.label_at(lsda));
        }
        self.add(start, Rank::FunctionStart, 0, text);
        // The source's own directives are written with its text.
        let (_, mut statements) = (self.syntax.statements)(&compiled.code.assembly);
        statements.retain(|statement| statement.text.contains(".cfi_"));
        for rule in &compiled.code.unwind {
            let is_stated = statements.iter().any(|statement| {
                let is_within = statement.offset < rule.offset && rule.offset < statement.offset + statement.size;
                is_within || matches!(rule.op, UnwindOp::RememberState | UnwindOp::RestoreState)
            });
            let place = Place { offset: start.offset + u64::from(rule.offset), ..start };
            if !is_stated && place.offset < end {
                self.add(place, Rank::Note, 0, directive(rule));
            }
        }
        self.add(Place { offset: end, ..start }, Rank::FunctionEnd, 0, "\t.cfi_endproc".into());
    }
}

/// The rules have the names of their directives.
fn directive(&Unwind { op, register, value, .. }: &Unwind) -> String {
    let name = op.name();
    match op {
        UnwindOp::RememberState | UnwindOp::RestoreState => format!("\t.cfi_{name}"),
        UnwindOp::FrameOffset => format!("\t.cfi_{name}\t{value}"),
        UnwindOp::Restored | UnwindOp::Undefined | UnwindOp::SameValue => format!("\t.cfi_{name}\t{register}"),
        _ => format!("\t.cfi_{name}\t{register}, {value}"),
    }
}
