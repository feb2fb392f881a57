//! `switch`: cases become ranges, runs of close ranges become bit tests or jump tables, and a balanced tree of
//! comparisons finds the right one. With weights, the tree is balanced by those, and a case that is taken most of the time
//! is tried first.

use heddle_plugin::toolkit::branches::weights;
use heddle_plugin::{Opcode, Value};
use smallvec::SmallVec;

use super::Select;
use crate::program::{Control, Goal, JumpTable};
use crate::{Isa, Run};

/// How many entries a jump table may spend on each range.
const ENTRIES_PER_RANGE: i128 = 10;
const MIN_TABLE_RANGES: usize = 4;
const MIN_BIT_TEST_RANGES: usize = 3;
const MAX_BIT_TEST_EDGES: usize = 3;
/// So few groups are tried one after another.
const MAX_LINEAR: usize = 3;
/// A range with this share of the weight is tried before the rest.
const DOMINANT: f32 = 0.6;

/// Consecutive cases that take one edge.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    edge: u32,
    /// 0 if the switch has no weights.
    weight: f32,
}

/// The steps that a target makes a `switch` of. They are all one machine instruction.
pub trait SwitchSteps<I: Isa> {
    /// The selector, and the temporaries of the other methods. One of those is the *index*.
    type Registers: Copy;

    /// Takes a selector that is narrower than 32 bits as unsigned. `is_plain` promises that there will be no test but
    /// against single numbers of 32 bits.
    fn start_switch(&mut self, selector: Value, is_plain: bool) -> Self::Registers;
    /// Signed.
    fn test_at_least(&mut self, registers: Self::Registers, number: i64) -> I::Cond;
    fn test_range(&mut self, registers: Self::Registers, low: i64, high: i64) -> I::Cond;
    /// Makes the index the selector less `low`.
    fn rebase(&mut self, registers: Self::Registers, low: i64) -> Self::Registers;
    /// Unsigned.
    fn test_index_above(&mut self, registers: Self::Registers, limit: i32) -> I::Cond;
    /// Tests the index's bit of `mask`. The index is at most `limit`.
    fn test_bit(&mut self, registers: Self::Registers, mask: u64, limit: i32) -> I::Cond;
    /// Jumps by the index's entry of the [`JumpTable`] at an offset in the pool.
    fn jump_by_table(&mut self, registers: Self::Registers, table: u32);
}

/// A `switch` that is being lowered.
struct Lowering<'t, S, R> {
    selector: &'t mut S,
    registers: R,
    default: u32,
    /// Whether the selector is sure to match a case.
    is_total: bool,
}

fn span(ranges: &[Range]) -> i128 {
    i128::from(ranges[ranges.len() - 1].high) - i128::from(ranges[0].low) + 1
}

fn weight(ranges: &[Range]) -> f32 {
    ranges.iter().map(|range| range.weight).sum()
}

/// How many groups lie below the comparison that halves their weight. Each side keeps at least an eighth of them.
fn pivot(groups: &[&[Range]]) -> usize {
    let (total, least) = (groups.iter().map(|group| weight(group)).sum::<f32>(), groups.len().div_ceil(8));
    if total == 0.0 {
        return groups.len() / 2;
    }
    let mut below = 0.0;
    let is_in_lower_half = |group: &&&[Range]| {
        below += weight(group);
        below - weight(group) / 2.0 < total / 2.0
    };
    groups.iter().take_while(is_in_lower_half).count().clamp(least, groups.len() - least)
}

fn distinct_edges(ranges: &[Range]) -> SmallVec<[u32; MAX_BIT_TEST_EDGES + 1]> {
    let mut edges = SmallVec::new();
    for range in ranges {
        if !edges.contains(&range.edge) && edges.len() <= MAX_BIT_TEST_EDGES {
            edges.push(range.edge);
        }
    }
    edges
}

fn suits_bit_tests(ranges: &[Range]) -> bool {
    let edges = distinct_edges(ranges).len();
    span(ranges) <= 64 && edges <= MAX_BIT_TEST_EDGES && ranges.len() >= MIN_BIT_TEST_RANGES.max(2 * edges)
}

/// The first group: a single range, or as many as one table or one set of bit tests can take.
fn first_group(ranges: &[Range], allows_tables: bool) -> &[Range] {
    let longest = |fits: &dyn Fn(&[Range]) -> bool| {
        &ranges[..(2..=ranges.len()).take_while(|&len| fits(&ranges[..len])).last().unwrap_or(1)]
    };
    let dense = longest(&|group| allows_tables && span(group) <= ENTRIES_PER_RANGE * (group.len() as i128 + 3));
    let narrow = longest(&|group| span(group) <= 64);
    match () {
        _ if narrow.len() >= dense.len() && suits_bit_tests(narrow) => narrow,
        _ if dense.len() >= MIN_TABLE_RANGES => dense,
        _ => &ranges[..1],
    }
}

pub fn select_switch<'a, 's: 'a, S: Select<'a, 's> + SwitchSteps<S::Isa>>(selector: &mut S, switch: Value) {
    let function = selector.function;
    let (successors, operands) = (function.successors(selector.source_block()), function.operands(switch));
    let (ty, default) = (function.ty(operands[0]), selector.edge_to(successors[0]));
    let mut ranges = function.list();
    let weights = weights(function, selector.source_block()).unwrap_or_default();
    for (index, (&case, &successor)) in operands.iter().zip(successors).enumerate().skip(1) {
        let Some(bits) = function.const_bits(case) else { return selector.refuse_operation(function.inst(switch)) };
        let number = if ty.bits() < 32 { bits as i64 } else { ty.sign_extend(bits) };
        let weight = weights.get(index).map_or(0.0, |&weight| weight as f32);
        ranges.push(Range { low: number, high: number, edge: selector.edge_to(successor), weight });
    }
    ranges.retain(|range| range.edge != default);
    ranges.sort_unstable_by_key(|range| range.low);
    ranges.dedup_by(|next, range| {
        let continues = range.edge == next.edge && range.high + 1 == next.low;
        if continues {
            (range.high, range.weight) = (next.high, range.weight + next.weight);
        }
        continues
    });
    let (mut groups, mut rest) = (function.list(), &ranges[..]);
    while !rest.is_empty() {
        let group = first_group(rest, selector.options.allows_jump_tables);
        groups.push(group);
        rest = &rest[group.len()..];
    }

    let is_one_number = |group: &&[Range]| span(group) == 1 && i32::try_from(group[0].low).is_ok();
    let total: f32 = weights.iter().map(|&weight| weight as f32).sum();
    let dominant = ranges.iter().find(|range| range.weight > DOMINANT * total && ranges.len() > 1).copied();
    // If it is part of a table, it stays there too.
    groups.retain(|group| group.len() > 1 || dominant.is_none_or(|range| range.low != group[0].low));
    let is_plain = groups.iter().all(is_one_number) && dominant.is_none_or(|range| is_one_number(&&[range][..]));
    let registers = selector.start_switch(operands[0], is_plain);
    if let Some(range) = dominant {
        let cond = selector.test_range(registers, range.low, range.high);
        selector.step(Control::JumpIf(cond, Goal::Edge(range.edge)));
    }
    let is_total = function.first(successors[0]).is_some_and(|first| function.opcode(first) == Opcode::Unreachable);
    Lowering { selector, registers, default, is_total }.search(&groups);
}

impl<'a, 's: 'a, S: Select<'a, 's> + SwitchSteps<S::Isa, Registers = R>, R: Copy> Lowering<'_, S, R> {
    /// Recurses to a depth that is the logarithm of the number of groups.
    fn search(&mut self, groups: &[&[Range]]) {
        if groups.len() > MAX_LINEAR {
            let ((below, above), upper_half) = (groups.split_at(pivot(groups)), self.selector.new_label());
            let cond = self.selector.test_at_least(self.registers, above[0][0].low);
            self.selector.step(Control::JumpIf(cond, Goal::Local(upper_half)));
            self.search(below);
            self.selector.step(Control::Bind(upper_half));
            return self.search(above);
        }
        let Some((last, others)) = groups.split_last() else {
            return self.selector.step(Control::Jump(Goal::Edge(self.default)));
        };
        for &group in others {
            if let [range] = group {
                let cond = self.selector.test_range(self.registers, range.low, range.high);
                self.selector.step(Control::JumpIf(cond, Goal::Edge(range.edge)));
            } else {
                let next = self.selector.new_label();
                self.dispatch(group, Some(Goal::Local(next)));
                self.selector.step(Control::Bind(next));
            }
        }
        match **last {
            [range] if self.is_total => self.selector.step(Control::Jump(Goal::Edge(range.edge))),
            [range] => {
                let cond = self.selector.test_range(self.registers, range.low, range.high);
                self.selector.step(Control::Branch { cond, if_true: range.edge, if_false: self.default });
            }
            _ => self.dispatch(last, (!self.is_total).then_some(Goal::Edge(self.default))),
        }
    }

    /// Jumps by a table or by bit tests, or to `outside` if the selector is not within the group.
    fn dispatch(&mut self, group: &[Range], outside: Option<Goal>) {
        let (uses_bits, high) = (suits_bit_tests(group), group[group.len() - 1].high);
        // A few more entries are cheaper than a subtraction. They hide no case: lower groups have been tried.
        let starts_at_zero = (0..4).contains(&group[0].low) || uses_bits && group[0].low >= 0 && high < 64;
        let low = if starts_at_zero { 0 } else { group[0].low };
        let limit = (high - low) as i32;
        self.registers = self.selector.rebase(self.registers, low);
        if let Some(outside) = outside {
            let cond = self.selector.test_index_above(self.registers, limit);
            self.selector.step(Control::JumpIf(cond, outside));
        }
        if uses_bits { self.test_bits(group, low, limit) } else { self.jump_by_table(group, low) }
    }

    fn test_bits(&mut self, group: &[Range], low: i64, limit: i32) {
        let edges = distinct_edges(group);
        for (position, &edge) in edges.iter().enumerate() {
            let cases = group.iter().filter(|range| range.edge == edge).flat_map(|range| range.low..=range.high);
            let cond =
                self.selector.test_bit(self.registers, cases.fold(0, |mask, case| mask | 1 << (case - low)), limit);
            self.selector.step(if position + 1 == edges.len() {
                Control::Branch { cond, if_true: edge, if_false: self.default }
            } else {
                Control::JumpIf(cond, Goal::Edge(edge))
            });
        }
    }

    fn jump_by_table(&mut self, group: &[Range], low: i64) {
        let program = &mut *self.selector.program;
        let first = program.table_edges.len();
        for range in group {
            program.table_edges.resize(first + (range.low - low) as usize, self.default);
            program.table_edges.resize(first + (range.high - low) as usize + 1, range.edge);
        }
        let edges = Run::new(first, program.table_edges.len());
        let offset = program.reserve(4 * edges.len(), 4) as u32;
        program.tables.push(JumpTable { offset, edges });
        self.selector.jump_by_table(self.registers, offset);
    }
}
