//! Reads a `heddle_range`, loops over its groups and their waves, and answers the kernel's queries.

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Access, Error, IntPredicate, Opcode as O, Result, Type, Value};

use crate::versions::{GLOBAL_ID_BITS, LOCAL_ID_BITS};

// The fields of a `heddle_range`.
const GLOBAL: i64 = 0;
const LOCAL: i64 = 24;
const OFFSET: i64 = 48;
const FIRST_GROUP: i64 = 72;
const GROUP_COUNT: i64 = 80;
const DIMENSIONS: i64 = 88;

/// A call that asks about the launch, the group or the wave.
#[derive(Clone, Copy)]
pub struct Query {
    pub call: Value,
    pub kind: Intrinsic,
}

#[derive(Clone, Copy)]
pub struct Launch<'s> {
    pub lanes: u32,
    range: Term<'s>,
    dimensions: Term<'s>,
    axes: [Axis<'s>; 3],
    /// How many axes may be longer than one work-item.
    rank: usize,
    is_regular: bool,
}

#[derive(Clone, Copy)]
struct Axis<'s> {
    global_size: Term<'s>,
    /// That of a group. The last may be smaller.
    full_size: Term<'s>,
    offset: Term<'s>,
    group_count: Term<'s>,
}

pub struct Group<'l, 's> {
    launch: &'l Launch<'s>,
    sizes: [Term<'s>; 3],
    first_global_ids: [Term<'s>; 3],
}

fn field<'s>(record: Term<'s>, offset: i64, ty: Type) -> Term<'s> {
    record.cursor.make(|builder| builder.offset(record.value, offset)).load(ty, Access::aligned(1))
}

impl<'s> Launch<'s> {
    pub fn read(cursor: Cursor<'s>, lanes: u32) -> Self {
        let range = cursor.term(cursor.function().arguments()[0]);
        let dimensions = field(range, DIMENSIONS, Type::I32);
        let axes = [0, 1, 2].map(|dimension| {
            // A dimension that the launch does not have is one work-item wide, whatever the range says.
            let is_used = dimensions.icmp(IntPredicate::Ugt, dimension);
            let [global_size, full_size, offset] = [(GLOBAL, 1), (LOCAL, 1), (OFFSET, 0)]
                .map(|(start, otherwise)| is_used.select(field(range, start + 8 * dimension, Type::I64), otherwise));
            let full_size = full_size.binary(O::UMax, 1);
            Axis { global_size, full_size, offset, group_count: (global_size + (full_size + -1)) / full_size }
        });
        Self { lanes, range, dimensions, axes, rank: 3, is_regular: false }
    }

    /// Takes the launch to be [regular](crate::versions) for a kernel with these queries, and gives the test that it is.
    pub fn assume_regular(&mut self, queries: &[Query]) -> Term<'s> {
        let cursor = self.range.cursor;
        let is_id =
            |query: &&Query| matches!(query.kind, Intrinsic::LocalId | Intrinsic::GlobalId | Intrinsic::GroupId);
        let asked = queries.iter().filter(is_id).filter_map(|query| dimension_of(cursor, query.call));
        (self.rank, self.is_regular) = (asked.max().unwrap_or(0) + 1, true);

        // Each term is zero in a regular launch.
        let mut faults = self.axes[0].full_size & (self.lanes - 1);
        for axis in &self.axes[..self.rank] {
            faults = faults
                | (axis.group_count * axis.full_size - axis.global_size)
                | (axis.full_size >> LOCAL_ID_BITS)
                | ((axis.global_size | axis.offset) >> (GLOBAL_ID_BITS - 1));
        }
        for axis in &mut self.axes[self.rank..] {
            faults = faults | (axis.global_size ^ 1);
            let one = faults.like(1);
            *axis = Axis { global_size: one, full_size: one, group_count: one, offset: axis.offset };
        }
        faults.icmp(IntPredicate::Eq, 0)
    }

    /// Answers the queries that are the same in all groups.
    pub fn answer(&self, queries: &[Query]) -> Result {
        let cursor = self.range.cursor;
        let arguments = cursor.term(cursor.function().arguments()[1]);
        for &Query { call, kind } in queries {
            let answer = match kind {
                Intrinsic::Dimensions => self.dimensions,
                Intrinsic::Argument => {
                    let place = constant_operand(cursor, call, 1).zip(constant_operand(cursor, call, 2));
                    let (position, offset) =
                        place.ok_or_else(|| Error::at(call, "an argument's place must be constant"))?;
                    field(field(arguments, 8 * position, Type::PTR), offset, cursor.term(call).ty)
                }
                _ => continue,
            };
            cursor.build(|function| function.replace(call, answer.value));
        }
        answer(queries, Intrinsic::GlobalSize, self.axes.map(|axis| axis.global_size));
        answer(queries, Intrinsic::GlobalOffset, self.axes.map(|axis| axis.offset));
        answer(queries, Intrinsic::GroupCount, self.axes.map(|axis| axis.group_count));
        Ok(())
    }

    /// How many lanes the waves of a row have together, in the largest group.
    fn row_lanes(&self) -> Term<'s> {
        (self.axes[0].full_size + (self.lanes - 1)) & -i64::from(self.lanes)
    }

    /// How many waves the largest group has.
    pub fn most_waves(&self) -> Term<'s> {
        (self.row_lanes() >> self.lanes.ilog2()) * self.axes[1].full_size * self.axes[2].full_size
    }

    /// Loops over the groups that the range asks for and the launch has.
    pub fn for_each_group(&self, queries: &[Query], body: impl FnOnce(&Group<'_, 's>)) {
        let cursor = self.range.cursor;
        let [first, wanted] = [FIRST_GROUP, GROUP_COUNT].map(|offset| field(self.range, offset, Type::I64));
        let [width, height, depth] = self.axes.map(|axis| axis.group_count);
        let count = wanted.binary(O::UMin, (width * height * depth).binary(O::UMax, first) - first);
        let ([has_work, _], _) = cursor.branch(count.icmp(IntPredicate::Ne, 0).value, None);
        cursor.set_point(has_work);

        let row = first / width;
        cursor.repeat([first % width, row % height, row / height, count], |[x, y, z, left]| {
            body(&self.enter_group(queries, [x, y, z]));
            let (x, ends_row) = self.step_round(0, x + 1);
            let (y, ends_layer) = self.step_round(1, y + ends_row);
            let left = left + -1;
            ([x, y, z + ends_layer, left], left.icmp(IntPredicate::Ne, 0))
        });
    }

    /// A group's number, which starts again at the end of its axis, and 1 if it does. On the last axis it never does.
    fn step_round(&self, dimension: usize, next: Term<'s>) -> (Term<'s>, Term<'s>) {
        if dimension + 1 >= self.rank {
            return (next, next.like(0));
        }
        let wraps = next.icmp(IntPredicate::Eq, self.axes[dimension].group_count);
        (next.unless(wraps, 0), wraps.unsigned(Type::I64))
    }

    fn enter_group(&self, queries: &[Query], ids: [Term<'s>; 3]) -> Group<'_, 's> {
        let before = [0, 1, 2].map(|dimension| ids[dimension] * self.axes[dimension].full_size);
        let sizes = [0, 1, 2].map(|dimension| {
            let Axis { global_size, full_size, .. } = self.axes[dimension];
            if self.is_regular { full_size } else { full_size.binary(O::UMin, global_size - before[dimension]) }
        });
        answer(queries, Intrinsic::GroupId, ids);
        answer(queries, Intrinsic::LocalSize, sizes);
        let first_global_ids = [0, 1, 2].map(|dimension| before[dimension] + self.axes[dimension].offset);
        Group { launch: self, sizes, first_global_ids }
    }
}

impl<'s> Group<'_, 's> {
    /// Loops over each row of the group, and each wave of the row. A wave's ids are those of its first lane, and `body`
    /// is given that lane's place among the group's.
    ///
    /// A row ends early at a `bound` on the local id, which `body` may compute. Its first wave runs in any case.
    pub fn for_each_wave(&self, queries: &[Query], bound: Option<Term<'s>>, body: impl FnOnce(Term<'s>)) {
        let launch = self.launch;
        count_to(self.sizes[2], None, 1, |z| {
            count_to(self.sizes[1], None, 1, |y| {
                count_to(self.sizes[0], bound, launch.lanes, |x| {
                    let ids = [x, y, z];
                    answer(queries, Intrinsic::LocalId, ids);
                    answer(queries, Intrinsic::GlobalId, [0, 1, 2].map(|axis| self.first_global_ids[axis] + ids[axis]));
                    body((z * launch.axes[1].full_size + y) * launch.row_lanes() + x);
                });
            });
        });
    }
}

/// Replaces each query of one kind by the answer for its dimension.
fn answer(queries: &[Query], kind: Intrinsic, answers: [Term<'_>; 3]) {
    let cursor = answers[0].cursor;
    for query in queries.iter().filter(|query| query.kind == kind) {
        if let Some(dimension) = dimension_of(cursor, query.call) {
            cursor.build(|function| function.replace(query.call, answers[dimension].value));
        }
    }
}

fn dimension_of(cursor: Cursor<'_>, call: Value) -> Option<usize> {
    constant_operand(cursor, call, 1).filter(|dimension| (0..3).contains(dimension)).map(|dimension| dimension as usize)
}

fn constant_operand(cursor: Cursor<'_>, call: Value, index: usize) -> Option<i64> {
    let function = cursor.function();
    function.const_signed(*function.operands(call).get(index)?)
}

/// A loop that counts from 0 while it is below both `end` and `bound`. It makes at least one trip.
fn count_to<'s>(end: Term<'s>, bound: Option<Term<'s>>, step: u32, body: impl FnOnce(Term<'s>)) {
    let is_one_trip =
        |limit: Term<'s>| end.cursor.function().const_bits(limit.value).is_some_and(|it| it <= step.into());
    if is_one_trip(end) || bound.is_some_and(is_one_trip) {
        return body(end.like(0));
    }
    end.cursor.repeat([end.like(0)], |[counter]| {
        body(counter);
        let next = counter + step;
        ([next], next.icmp(IntPredicate::Ult, bound.map_or(end, |bound| end.binary(O::UMin, bound))))
    });
}
