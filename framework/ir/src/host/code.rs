//! Takes over what a back end has emitted. The linker writes where these records say, so they are checked here.

use heddle_plugin::MachineCode;
use heddle_plugin::abi::{Code, CodePart};
use heddle_plugin::code::{Part, PartKind, Reloc, UnwindOp};
use heddle_plugin::variables::{CallValue, VariableRange, VariableRecords};

use super::table::items;
use crate::{Body, Module};

pub fn own(code: &Code, body: &Body) -> MachineCode {
    let mut own = MachineCode::default();
    [own.code, own.read_only, own.exception_table] = code.parts.each_ref().map(|part| own_part(part, body.module()));
    own.labels = items(code.labels).to_vec();
    own.unwind = items(code.unwind).to_vec();
    own.lines = items(code.lines).to_vec();
    own.variables = items(code.variables).to_vec();

    let offsets = own.labels.iter().map(|label| label.offset).chain(own.unwind.last().map(|rule| rule.offset));
    let mut offsets = offsets.chain(own.lines.last().map(|line| line.offset));
    assert!(offsets.all(|offset| offset as usize <= own.code.bytes.len()), "a record lies outside the code");
    let are_sorted = own.unwind.is_sorted_by_key(|rule| rule.offset) && own.lines.is_sorted_by_key(|line| line.offset);
    assert!(are_sorted, "records are not in order of offset");
    assert!(own.unwind.iter().all(|rule| UnwindOp::ALL.contains(&rule.op)), "an unwind rule is of no known kind");
    let mut locations =
        own.lines.iter().map(|line| line.location).chain(own.variables.iter().map(|slot| slot.location));
    assert!(locations.all(|id| (id.to_raw() as usize) < body.locations.len()), "no such location");
    own
}

pub fn own_variables(
    ranges: &[VariableRange],
    calls: &[CallValue],
    expressions: &[u8],
    code: &MachineCode,
    body: &Body,
) -> VariableRecords {
    let mut spans = ranges.iter().map(|range| range.expression).chain(calls.iter().map(|call| call.expression));
    assert!(spans.all(|span| span.range().end <= expressions.len()), "an expression lies outside the bytes");
    let mut ends = ranges.iter().map(|range| range.end).chain(calls.iter().map(|call| call.end));
    assert!(ends.all(|end| end as usize <= code.code.bytes.len()), "a record lies outside the code");
    assert!(ranges.iter().all(|range| range.start <= range.end), "a range ends before it starts");
    assert!(ranges.iter().all(|range| (range.variable.to_raw() as usize) < body.locations.len()), "no such location");
    let mut callees = calls.iter().filter_map(|call| call.callee.some());
    assert!(callees.all(|callee| body.module().get(callee).is_some()), "no such symbol");
    let mut own = VariableRecords::default();
    (own.ranges, own.calls, own.expressions) = (ranges.to_vec(), calls.to_vec(), expressions.to_vec());
    own
}

fn own_part(part: &CodePart, module: &Module) -> Part {
    assert!(part.align == 0 || part.align.is_power_of_two(), "an alignment is not a power of two");
    for &Reloc { offset, symbol, kind, part: target, .. } in items(part.relocs) {
        let width = kind.width().expect("a relocation is of no known kind");
        assert!(offset as usize + width <= part.bytes.len, "a relocation lies outside its part");
        let has_target = symbol.some().map_or(PartKind::ALL.contains(&target), |symbol| module.get(symbol).is_some());
        assert!(has_target, "a relocation has no target");
    }
    let mut own = Part::default();
    (own.bytes, own.align, own.relocs) = (items(part.bytes).to_vec(), part.align, items(part.relocs).to_vec());
    own
}
