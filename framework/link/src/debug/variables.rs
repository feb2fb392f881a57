//! The entries for a function's variables, and their locations.

use gimli::constants as dw;
use gimli::leb128::write::Leb128;
use gimli::write::Result;
use heddle_ir::debug::{DebugInfo, EntryId, INDIRECT};
use heddle_plugin::code::VariableSlot;
use heddle_plugin::variables::VariableRange;
use rustc_hash::FxHashMap;

use super::Unit;
use super::tree::{Die, Value};
use crate::layout::{Place, PlacedFunction};

/// What a back end has said of one variable.
#[derive(Clone, Copy)]
pub enum Whereabouts<'c> {
    Slot(VariableSlot),
    Ranges(&'c [VariableRange]),
}

/// By lexical block or function, the variables that it declares, apart from parameters.
pub struct Declared(FxHashMap<EntryId, Vec<EntryId>>);

impl Declared {
    pub fn new(debug: &DebugInfo) -> Self {
        let mut declared = FxHashMap::<EntryId, Vec<EntryId>>::default();
        for &local in debug.functions.iter().flat_map(|function| &function.locals) {
            if let Some(parent) = debug[local].parent.filter(|_| debug[local].is(dw::DW_TAG_variable)) {
                declared.entry(parent).or_default().push(local);
            }
        }
        Self(declared)
    }

    pub fn within(&self, scope: EntryId) -> &[EntryId] {
        self.0.get(&scope).map_or(&[], Vec::as_slice)
    }
}

impl Unit<'_, '_> {
    /// Lists all that a scope declares, since one that is left out would let an outer namesake show through. `code` is the
    /// scope's, and `found` is in order of variable.
    pub(super) fn add_variables(
        &mut self,
        container: Die,
        scope: EntryId,
        found: &[(EntryId, Whereabouts<'_>)],
        function: &PlacedFunction<'_>,
        code: &[(Place, u64)],
    ) -> Result<()> {
        let parameters = self.debug.parameters(scope);
        let is_stray = |&id: &EntryId| self.debug[id].parent != Some(scope) && !parameters.contains(&id);
        let mut listed = [parameters, self.declared.within(scope)].concat();
        listed.extend(found.iter().map(|found| found.0).filter(is_stray));
        for variable in listed {
            let die = self.add_variable(container, variable);
            match found.binary_search_by_key(&variable, |found| found.0).map(|at| found[at].1) {
                Ok(Whereabouts::Slot(slot)) => self.set_slot(die, slot, function),
                Ok(Whereabouts::Ranges(ranges)) => self.set_ranges(die, variable, ranges, function, code)?,
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn set_slot(&mut self, die: Die, slot: VariableSlot, function: &PlacedFunction<'_>) {
        let is_indirect = function.compiled.locations[slot.location.to_raw() as usize].local & INDIRECT != 0;
        let (register, offset) = (Leb128::unsigned(slot.register.into()), Leb128::signed(slot.offset.into()));
        let parts =
            [&[dw::DW_OP_bregx.0], register.bytes(), offset.bytes(), &[dw::DW_OP_deref.0][..is_indirect.into()]];
        self.tree.set_expression(die, dw::DW_AT_location, &parts);
    }

    fn set_ranges(
        &mut self,
        die: Die,
        variable: EntryId,
        ranges: &[VariableRange],
        function: &PlacedFunction<'_>,
        code: &[(Place, u64)],
    ) -> Result<()> {
        let bounds = |&(start, length): &(Place, u64)| {
            let start = start.offset - function.start.offset;
            (start as u32, (start + length) as u32)
        };
        let is_seen = |range: &&VariableRange| {
            let next = code.get(code.partition_point(|stretch| bounds(stretch).1 <= range.start));
            range.start < range.end && next.is_some_and(|stretch| bounds(stretch).0 < range.end)
        };
        let ranges: Vec<&VariableRange> = ranges.iter().filter(is_seen).collect();
        // A debugger would show the bits after the last piece as zeros.
        let size = ranges.iter().any(|range| range.bits != 0).then(|| self.debug.size_in_bits(variable)).flatten();
        let rests: Vec<Vec<u8>> =
            ranges.iter().filter(|_| size.is_some()).map(|range| rest_of(range, size.unwrap_or(0))).collect();
        let expressions = &function.compiled.code.variable_records.expressions;
        let parts = |index: usize| {
            [&expressions[ranges[index].expression.range()], rests.get(index).map_or(&[][..], Vec::as_slice)]
        };
        match (&ranges[..], code) {
            ([], _) => {}
            ([only], [first, ..]) if only.start <= bounds(first).0 && only.end >= bounds(&code[code.len() - 1]).1 => {
                self.tree.set_expression(die, dw::DW_AT_location, &parts(0));
            }
            _ => {
                let entries = ranges.iter().enumerate().map(|(index, range)| (range.start, range.end, parts(index)));
                let list = self.out.add_locations(function.start, entries)?;
                self.tree.set(die, dw::DW_AT_location, Value::Offset(self.out.locations_section(), list));
            }
        }
        Ok(())
    }
}

/// The piece that says that the rest of a variable is nowhere.
fn rest_of(range: &VariableRange, size: u64) -> Vec<u8> {
    match size.saturating_sub(range.bits.into()) {
        rest if rest == 0 || range.bits == 0 => Vec::new(),
        rest if rest.is_multiple_of(8) => [&[dw::DW_OP_piece.0], Leb128::unsigned(rest / 8).bytes()].concat(),
        rest => [&[dw::DW_OP_bit_piece.0], Leb128::unsigned(rest).bytes(), &[0]].concat(),
    }
}
