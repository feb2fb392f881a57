//! `switch`: cases become ranges, runs of close ranges become bit tests or jump tables, and a balanced tree of
//! comparisons finds the right one.

use heddle_machine::Run;
use heddle_machine::reg::Class;
use heddle_plugin::{Opcode, Value};
use smallvec::SmallVec;

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Cond, NOTRACK, Op, Size};
use crate::steps::{Address, Arg, Base, Goal, JumpTable, Step};

/// How many entries a jump table may spend on each range.
const ENTRIES_PER_RANGE: i128 = 10;
const MIN_TABLE_RANGES: usize = 4;
const MIN_BIT_TEST_RANGES: usize = 3;
const MAX_BIT_TEST_EDGES: usize = 3;
/// So few groups are tried one after another.
const MAX_LINEAR: usize = 3;

/// Consecutive cases that take one edge.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    edge: u32,
}

#[derive(Clone, Copy)]
struct Context {
    size: Size,
    selector: Arg,
    /// Two temporaries, unless the switch needs none.
    index: Arg,
    spare: Arg,
    default: u32,
    /// Whether the selector is sure to match a case.
    is_total: bool,
}

fn span(ranges: &[Range]) -> i128 {
    i128::from(ranges[ranges.len() - 1].high) - i128::from(ranges[0].low) + 1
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

impl Selector<'_, '_> {
    pub(super) fn select_switch(&mut self, switch: Value) {
        let function = self.function;
        let (successors, operands) = (function.successors(self.source_block()), function.operands(switch));
        let (ty, default) = (function.ty(operands[0]), self.edge_to(successors[0]));
        let mut ranges = function.list();
        for (&case, &successor) in operands.iter().zip(successors).skip(1) {
            let Some(bits) = function.const_bits(case) else { return self.refuse_operation(function.inst(switch)) };
            let number = if ty.bits() < 32 { bits as i64 } else { ty.sign_extend(bits) };
            ranges.push(Range { low: number, high: number, edge: self.edge_to(successor) });
        }
        ranges.retain(|range| range.edge != default);
        ranges.sort_unstable_by_key(|range| range.low);
        ranges.dedup_by(|next, range| {
            let continues = range.edge == next.edge && range.high + 1 == next.low;
            range.high = if continues { next.high } else { range.high };
            continues
        });
        let (mut groups, mut rest) = (function.list(), &ranges[..]);
        while !rest.is_empty() {
            let group = first_group(rest, self.options.allows_jump_tables);
            groups.push(group);
            rest = &rest[group.len()..];
        }

        let is_one_number = |group: &&[Range]| span(group) == 1 && i32::try_from(group[0].low).is_ok();
        let [index, spare] =
            [(); 2].map(|()| if groups.iter().all(is_one_number) { Arg::NONE } else { self.temporary(Class::Int) });
        let size = size_of(ty).full();
        let selector = self.extended(operands[0], size, false);
        let is_total = function.first(successors[0]).is_some_and(|first| function.opcode(first) == Opcode::Unreachable);
        let context = Context { size, selector: self.read(selector), index, spare, default, is_total };
        self.search(context, &groups);
    }

    /// Recurses to a depth that is the logarithm of the number of groups.
    fn search(&mut self, context: Context, groups: &[&[Range]]) {
        if groups.len() > MAX_LINEAR {
            let ((below, above), upper_half) = (groups.split_at(groups.len() / 2), self.new_label());
            self.compare_selector(context, above[0][0].low);
            self.step(Step::JumpIf(Cond::GREATER_EQUAL, Goal::Local(upper_half)));
            self.search(context, below);
            self.step(Step::Bind(upper_half));
            return self.search(context, above);
        }
        let Some((last, others)) = groups.split_last() else {
            return self.step(Step::Jump(Goal::Edge(context.default)));
        };
        for &group in others {
            if let [range] = group {
                let cond = self.test_range(context, *range);
                self.step(Step::JumpIf(cond, Goal::Edge(range.edge)));
            } else {
                let next = self.new_label();
                self.dispatch(context, group, Some(Goal::Local(next)));
                self.step(Step::Bind(next));
            }
        }
        match **last {
            [range] if context.is_total => self.step(Step::Jump(Goal::Edge(range.edge))),
            [range] => {
                let cond = self.test_range(context, range);
                self.step(Step::Branch { cond, if_true: range.edge, if_false: context.default });
            }
            _ => self.dispatch(context, last, (!context.is_total).then_some(Goal::Edge(context.default))),
        }
    }

    /// A number as an immediate, or else in the spare register.
    fn case_number(&mut self, context: Context, number: i64) -> Arg {
        i32::try_from(number).map(Arg::Imm).unwrap_or_else(|_| {
            self.step(Step::LoadNumber { to: context.spare, number: number as u64 });
            context.spare
        })
    }

    fn compare_selector(&mut self, context: Context, number: i64) {
        let right = self.case_number(context, number);
        self.step(Step::Compare { size: context.size, left: context.selector, right });
    }

    /// Leaves the selector less `low` in the index register, with its upper half clear.
    fn rebase(&mut self, context: Context, low: i64) {
        let Context { size, selector, index, .. } = context;
        if low == 0 {
            return self.copy(size, index, selector);
        }
        let addend = if size == Size::Dword { i64::from((low as i32).wrapping_neg()) } else { low.wrapping_neg() };
        if let Ok(addend) = i32::try_from(addend) {
            let sum = self.indexed(selector, None, addend);
            return self.encode(Op::LEA.sized(size), index, sum);
        }
        self.step(Step::LoadNumber { to: index, number: addend as u64 });
        self.update(Alu::Add, size, index, selector);
    }

    fn test_range(&mut self, context: Context, Range { low, high, .. }: Range) -> Cond {
        if low == high {
            self.compare_selector(context, low);
            return Cond::EQUAL;
        }
        self.rebase(context, low);
        self.step(Step::Compare { size: context.size, left: context.index, right: Arg::Imm((high - low) as i32) });
        Cond::BELOW_EQUAL
    }

    /// Jumps by a table or by bit tests, or to `outside` if the selector is not within the group.
    fn dispatch(&mut self, context: Context, group: &[Range], outside: Option<Goal>) {
        let Context { size, index, spare, default, .. } = context;
        let (uses_bits, high) = (suits_bit_tests(group), group[group.len() - 1].high);
        // A few more entries are cheaper than a subtraction. They hide no case: lower groups have been tried.
        let starts_at_zero = (0..4).contains(&group[0].low) || uses_bits && group[0].low >= 0 && high < 64;
        let low = if starts_at_zero { 0 } else { group[0].low };
        self.rebase(context, low);
        if let Some(outside) = outside {
            self.step(Step::Compare { size, left: index, right: Arg::Imm((high - low) as i32) });
            self.step(Step::JumpIf(Cond::ABOVE, outside));
        }
        if uses_bits {
            let edges = distinct_edges(group);
            for (position, &edge) in edges.iter().enumerate() {
                let cases = group.iter().filter(|range| range.edge == edge).flat_map(|range| range.low..=range.high);
                self.step(Step::LoadNumber { to: spare, number: cases.fold(0, |mask, case| mask | 1 << (case - low)) });
                self.encode(Op::BT.sized(if high - low < 32 { Size::Dword } else { Size::Qword }), index, spare);
                self.step(if position + 1 == edges.len() {
                    Step::Branch { cond: Cond::BELOW, if_true: edge, if_false: default }
                } else {
                    Step::JumpIf(Cond::BELOW, Goal::Edge(edge))
                });
            }
            return;
        }
        let first = self.program.table_edges.len();
        for range in group {
            self.program.table_edges.resize(first + (range.low - low) as usize, default);
            self.program.table_edges.resize(first + (range.high - low) as usize + 1, range.edge);
        }
        let edges = Run::new(first, self.program.table_edges.len());
        let offset = self.program.reserve(4 * edges.len(), 4) as u32;
        self.program.tables.push(JumpTable { offset, edges });
        let table = self.memory_from(Address::new(Base::Pool, offset as i32));
        let entry = self.indexed(spare, Some((index, 2)), 0);
        self.encode(Op::LEA.wide(), spare, table);
        self.encode(Op::extend(Size::Dword, Size::Qword, true), index, entry);
        self.update(Alu::Add, Size::Qword, index, spare);
        if self.options.tracks_branches {
            // The table is read-only, so its targets need no marks.
            self.bytes(NOTRACK);
        }
        self.encode(Op::JUMP, Arg::NONE, index);
    }
}
