//! Reads a `heddle_range`, loops over its groups and their waves, and answers the kernel's queries.

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Access, Error, IntPredicate, Opcode as O, Result, Type, Value};

// The fields of a `heddle_range`.
const GLOBAL: i64 = 0;
const LOCAL: i64 = 24;
const OFFSET: i64 = 48;
const FIRST_GROUP: i64 = 72;
const GROUP_COUNT: i64 = 80;
const DIMENSIONS: i64 = 88;

pub struct Launch<'q, 's> {
    range: Term<'s>,
    lanes: u32,
    axes: [Axis<'s>; 3],
    queries: &'q [(Value, Intrinsic)],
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
    launch: &'l Launch<'l, 's>,
    sizes: [Term<'s>; 3],
    first_global_ids: [Term<'s>; 3],
}

fn field<'s>(record: Term<'s>, offset: i64, ty: Type) -> Term<'s> {
    record.cursor.make(|builder| builder.offset(record.value, offset)).load(ty, Access::aligned(1))
}

impl<'q, 's> Launch<'q, 's> {
    /// Answers the queries that are the same in all groups.
    pub fn read(cursor: Cursor<'s>, lanes: u32, queries: &'q [(Value, Intrinsic)]) -> Result<Self> {
        let [range, arguments] = [0, 1].map(|position| cursor.term(cursor.function().arguments()[position]));
        let dimensions = field(range, DIMENSIONS, Type::I32);
        let axes = [0, 1, 2].map(|dimension| {
            // A dimension that the launch does not have is one work-item wide, whatever the range says.
            let is_used = dimensions.icmp(IntPredicate::Ugt, dimension);
            let [global_size, full_size, offset] = [(GLOBAL, 1), (LOCAL, 1), (OFFSET, 0)]
                .map(|(start, otherwise)| is_used.select(field(range, start + 8 * dimension, Type::I64), otherwise));
            let full_size = full_size.binary(O::UMax, 1);
            Axis { global_size, full_size, offset, group_count: (global_size + (full_size + -1)) / full_size }
        });
        for &(call, query) in queries {
            let answer = match query {
                Intrinsic::Dimensions => dimensions,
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
        let launch = Self { range, lanes, axes, queries };
        launch.answer(Intrinsic::GlobalSize, |dimension| axes[dimension].global_size);
        launch.answer(Intrinsic::GlobalOffset, |dimension| axes[dimension].offset);
        launch.answer(Intrinsic::GroupCount, |dimension| axes[dimension].group_count);
        Ok(launch)
    }

    /// Replaces each query of one kind by the answer for its dimension.
    fn answer(&self, query: Intrinsic, answer: impl Fn(usize) -> Term<'s>) {
        let cursor = self.range.cursor;
        for &(call, _) in self.queries.iter().filter(|&&(_, kind)| kind == query) {
            if let Some(dimension @ 0..3) = constant_operand(cursor, call, 1) {
                let answer = answer(dimension as usize);
                cursor.build(|function| function.replace(call, answer.value));
            }
        }
    }

    /// How many waves the largest group has.
    pub fn most_waves(&self) -> Term<'s> {
        let [x, y, z] = self.axes.map(|axis| axis.full_size);
        ((x + (self.lanes - 1)) >> self.lanes.ilog2()) * y * z
    }

    /// Loops over the groups that the range asks for and the launch has.
    pub fn for_each_group(&self, body: impl FnOnce(&Group<'_, 's>)) {
        let cursor = self.range.cursor;
        let [first, wanted] = [FIRST_GROUP, GROUP_COUNT].map(|offset| field(self.range, offset, Type::I64));
        let [width, height, depth] = self.axes.map(|axis| axis.group_count);
        let count = wanted.binary(O::UMin, (width * height * depth).binary(O::UMax, first) - first);
        let ([has_work, _], _) = cursor.branch(count.icmp(IntPredicate::Ne, 0).value, None);
        cursor.set_point(has_work);

        let row = first / width;
        cursor.repeat([first % width, row % height, row / height, count], |[x, y, z, left]| {
            body(&self.enter_group([x, y, z]));
            let (x, ends_row) = step_round(x + 1, width);
            let (y, ends_layer) = step_round(y + ends_row, height);
            let left = left + -1;
            ([x, y, z + ends_layer, left], left.icmp(IntPredicate::Ne, 0))
        });
    }

    fn enter_group(&self, ids: [Term<'s>; 3]) -> Group<'_, 's> {
        let before = [0, 1, 2].map(|dimension| ids[dimension] * self.axes[dimension].full_size);
        let size = |dimension: usize| {
            let Axis { global_size, full_size, .. } = self.axes[dimension];
            full_size.binary(O::UMin, global_size - before[dimension])
        };
        let sizes = [0, 1, 2].map(size);
        self.answer(Intrinsic::GroupId, |dimension| ids[dimension]);
        self.answer(Intrinsic::LocalSize, |dimension| sizes[dimension]);
        let first_global_ids = [0, 1, 2].map(|dimension| before[dimension] + self.axes[dimension].offset);
        Group { launch: self, sizes, first_global_ids }
    }
}

impl<'s> Group<'_, 's> {
    /// Loops over each row of the group, and each wave of the row. A wave's ids are those of its first lane.
    pub fn for_each_wave(&self, body: impl FnOnce()) {
        count_to(self.sizes[2], 1, |z| {
            count_to(self.sizes[1], 1, |y| {
                count_to(self.sizes[0], self.launch.lanes, |x| {
                    let (ids, launch) = ([x, y, z], self.launch);
                    launch.answer(Intrinsic::LocalId, |dimension| ids[dimension]);
                    launch.answer(Intrinsic::GlobalId, |dimension| self.first_global_ids[dimension] + ids[dimension]);
                    body();
                });
            });
        });
    }
}

fn constant_operand(cursor: Cursor<'_>, call: Value, index: usize) -> Option<i64> {
    let function = cursor.function();
    function.const_signed(*function.operands(call).get(index)?)
}

/// A counter that starts again at `end`, and 1 if it does.
fn step_round<'s>(next: Term<'s>, end: Term<'s>) -> (Term<'s>, Term<'s>) {
    let wraps = next.icmp(IntPredicate::Eq, end);
    (next.unless(wraps, 0), wraps.unsigned(Type::I64))
}

/// A loop that counts from 0 while it is below `end`, which is not 0.
fn count_to<'s>(end: Term<'s>, step: u32, body: impl FnOnce(Term<'s>)) {
    end.cursor.repeat([end.like(0)], |[counter]| {
        body(counter);
        let next = counter + step;
        ([next], next.icmp(IntPredicate::Ult, end))
    });
}
