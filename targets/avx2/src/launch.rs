//! Turns the code of one wave into `NAME_launch`, which runs some of a launch's groups:
//!
//! ```text
//! for each group
//!     until no wave waits at a barrier
//!         for each row of the group, and each wave of the row
//!             run the wave to its next barrier, or to its end
//! ```
//!
//! Local variables move into the frame, so that many threads can run the function at once.

use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{
    Block, Error, Function, Inst, IntPredicate, Opcode as O, Result, SignatureParts, Symbol, Type, Value,
};

use crate::barriers::Resumable;
use crate::writer::Writer;

// The fields of a `heddle_range`.
const GLOBAL: i64 = 0;
const LOCAL: i64 = 24;
const OFFSET: i64 = 48;
const FIRST_GROUP: i64 = 72;
const GROUP_COUNT: i64 = 80;
const DIMENSIONS: i64 = 88;

const LOCAL_ADDRESS_SPACE: u16 = 3;

/// The answer to each query about the current wave, by dimension.
#[derive(Clone, Copy)]
struct Axis {
    global_size: Value,
    /// The last group may be smaller.
    full_size: Value,
    offset: Value,
    group_count: Value,
    group_id: Value,
    local_size: Value,
    first_global_id: Value,
    local_id: Value,
}

pub fn wrap(function: &mut Function<'_>, lanes: u32) -> Result {
    let mut signature = SignatureParts::new(Type::VOID, &[Type::PTR; 2]);
    signature.named.push(("probe-stack", Some("inline-asm")));
    if !function.signature().result().ty.is_void() || function.arguments().iter().any(|&it| function.use_count(it) != 0)
    {
        return Err(Error::new("a kernel must return nothing, and `kernel-arguments` must have run on it"));
    }
    function.set_signature(signature.intern());
    let (range, arguments) = (function.arguments()[0], function.arguments()[1]);

    let all = function.collect(function.blocks().flat_map(|block| function.instructions(block)));
    let queries = function.collect(all.iter().filter_map(|&value| Some((value, Intrinsic::of(function, value)?))));
    let slots = function.collect(all.iter().copied().filter(|&value| function.opcode(value) == O::Alloca));
    let body = function.split_block(function.first_insertion_point(Block::ENTRY));
    let ends = function.collect(function.blocks().filter(|&block| function.successors(block).is_empty()));
    slots.iter().for_each(|&slot| function.move_before(slot, function.terminator(Block::ENTRY)));
    localize_variables(function, &all)?;

    let mut writer = Writer { function, block: Block::ENTRY };
    let dimensions = writer.load(Type::I32, range, DIMENSIONS);
    let mut axes = [0, 1, 2].map(|dimension| read_axis(&mut writer, range, dimensions, dimension));
    for &(query, _) in queries.iter().filter(|&&(_, intrinsic)| intrinsic == Intrinsic::Argument) {
        let [position, offset] =
            [1, 2].map(|index| writer.function.const_signed(writer.function.operand(query, index)));
        let (position, offset) =
            position.zip(offset).ok_or_else(|| Error::at(query, "an argument's place must be constant"))?;
        let argument = writer.load(Type::PTR, arguments, 8 * position);
        let value = writer.load(writer.function.ty(query), argument, offset);
        writer.function.replace(query, value);
    }

    let barriers: Vec<Value> = queries.iter().filter(|it| it.1 == Intrinsic::Barrier).map(|it| it.0).collect();
    let resumable = (!barriers.is_empty()).then(|| Resumable::new(writer.function, &barriers, &slots));
    let memory = resumable.as_ref().map(|resumable| {
        let rounded_up = writer.binary_int(O::Add, axes[0].full_size, i64::from(lanes) - 1);
        let in_row = writer.binary_int(O::LShr, rounded_up, lanes.ilog2().into());
        let waves = axes[1..].iter().fold(in_row, |waves, axis| writer.binary(O::Mul, waves, axis.full_size));
        resumable.allocate(&mut writer, waves)
    });

    for_each_group(&mut writer, range, &mut axes, |writer, axes| {
        let for_each_wave =
            |writer: &mut Writer<'_, '_>, axes: &mut [Axis; 3], enter: &dyn Fn(&mut Writer<'_, '_>, Block)| {
                writer.count_to(axes[2].local_size, 1, |writer, z| {
                    writer.count_to(axes[1].local_size, 1, |writer, y| {
                        writer.count_to(axes[0].local_size, lanes.into(), |writer, x| {
                            (axes[0].local_id, axes[1].local_id, axes[2].local_id) = (x, y, z);
                            answer_queries(writer, &queries, axes, dimensions);
                            let next_wave = writer.function.add_block();
                            enter(writer, next_wave);
                            writer.block = next_wave;
                        });
                    });
                });
            };
        match resumable.as_ref().zip(memory) {
            None => for_each_wave(writer, axes, &|writer, next_wave| {
                writer.function.set_jump(writer.block, body);
                ends.iter().for_each(|&end| _ = writer.function.set_jump(end, next_wave));
            }),
            Some((resumable, memory)) => {
                let (yes, no) = (writer.function.bool(true), writer.function.bool(false));
                writer.repeat([yes], |writer, [is_first_round]| {
                    memory.start_round(writer);
                    for_each_wave(writer, axes, &|writer, next_wave| {
                        resumable.connect(writer, memory, is_first_round, body, next_wave)
                    });
                    ([no], memory.is_anyone_waiting(writer))
                });
            }
        }
    });
    Ok(())
}

/// A dimension that the launch does not have is one work-item wide, whatever the range says.
fn read_axis(writer: &mut Writer<'_, '_>, range: Value, dimensions: Value, dimension: i64) -> Axis {
    let number = writer.function.int(Type::I32, dimension);
    let is_used = writer.icmp(IntPredicate::Ugt, dimensions, number);
    let [global_size, full_size, offset] = [(GLOBAL, 1), (LOCAL, 1), (OFFSET, 0)].map(|(field, otherwise)| {
        let (stated, otherwise) = (writer.load(Type::I64, range, field + 8 * dimension), writer.number(otherwise));
        writer.select(is_used, stated, otherwise)
    });
    let full_size = writer.binary_int(O::UMax, full_size, 1);
    let spare = writer.binary_int(O::Add, full_size, -1);
    let padded = writer.binary(O::Add, global_size, spare);
    let group_count = writer.binary(O::UDiv, padded, full_size);
    let [group_id, local_size, first_global_id, local_id] = [Value::NONE; 4];
    Axis { global_size, full_size, offset, group_count, group_id, local_size, first_global_id, local_id }
}

/// Loops over the groups that the range asks for and the launch has, and returns.
fn for_each_group(
    writer: &mut Writer<'_, '_>,
    range: Value,
    axes: &mut [Axis; 3],
    run: impl FnOnce(&mut Writer<'_, '_>, &mut [Axis; 3]),
) {
    let [first, wanted] = [FIRST_GROUP, GROUP_COUNT].map(|field| writer.load(Type::I64, range, field));
    let total =
        axes[1..].iter().fold(axes[0].group_count, |total, axis| writer.binary(O::Mul, total, axis.group_count));
    let end = writer.binary(O::UMax, total, first);
    let available = writer.binary(O::Sub, end, first);
    let (count, zero) = (writer.binary(O::UMin, wanted, available), writer.number(0));
    let (has_work, start, done) =
        (writer.icmp(IntPredicate::Ne, count, zero), writer.function.add_block(), writer.function.add_block());
    writer.function.set_branch(writer.block, has_work, start, done);
    writer.block = start;

    let row = writer.binary(O::UDiv, first, axes[0].group_count);
    let x = writer.binary(O::URem, first, axes[0].group_count);
    let [z, y] = [O::UDiv, O::URem].map(|opcode| writer.binary(opcode, row, axes[1].group_count));
    writer.repeat([x, y, z, count], |writer, mut variables| {
        for (axis, &group_id) in axes.iter_mut().zip(&variables) {
            let before = writer.binary(O::Mul, group_id, axis.full_size);
            let left = writer.binary(O::Sub, axis.global_size, before);
            axis.group_id = group_id;
            axis.local_size = writer.binary(O::UMin, axis.full_size, left);
            axis.first_global_id = writer.binary(O::Add, before, axis.offset);
        }
        run(writer, axes);
        let mut carry = writer.number(1);
        for (axis, id) in axes.iter().zip(&mut variables) {
            let next = writer.binary(O::Add, *id, carry);
            let wraps = writer.icmp(IntPredicate::Eq, next, axis.group_count);
            *id = writer.select(wraps, zero, next);
            carry = writer.function.at_end(writer.block).cast(O::ZExt, wraps, Type::I64);
        }
        variables[3] = writer.binary_int(O::Add, variables[3], -1);
        (variables, writer.icmp(IntPredicate::Ne, variables[3], zero))
    });
    writer.function.set_jump(writer.block, done);
    writer.function.set_return(done, None);
}

/// An id is that of the wave's first lane.
fn answer_queries(writer: &mut Writer<'_, '_>, queries: &[(Value, Intrinsic)], axes: &[Axis; 3], dimensions: Value) {
    for &(query, intrinsic) in queries.iter().filter(|it| !matches!(it.1, Intrinsic::Argument | Intrinsic::Barrier)) {
        let dimension = writer.function.operands(query).get(1).and_then(|&it| writer.function.const_bits(it));
        let answer = match (intrinsic, dimension.and_then(|dimension| axes.get(dimension as usize))) {
            (Intrinsic::Dimensions, _) => dimensions,
            (Intrinsic::LocalId, Some(axis)) => axis.local_id,
            (Intrinsic::GlobalId, Some(axis)) => writer.binary(O::Add, axis.first_global_id, axis.local_id),
            (Intrinsic::GroupId, Some(axis)) => axis.group_id,
            (Intrinsic::LocalSize, Some(axis)) => axis.local_size,
            (Intrinsic::GlobalSize, Some(axis)) => axis.global_size,
            (Intrinsic::GroupCount, Some(axis)) => axis.group_count,
            (Intrinsic::GlobalOffset, Some(axis)) => axis.offset,
            _ => continue,
        };
        writer.function.replace(query, answer);
    }
}

/// Gives each local variable a stack slot.
fn localize_variables(function: &mut Function<'_>, instructions: &[Value]) -> Result {
    let mut slots: Vec<(Symbol, Value)> = Vec::new();
    for &user in instructions {
        for index in 0..function.operands(user).len() {
            let address = function.inst(function.operand(user, index));
            let (symbol, offset) = address.address();
            if address.opcode != O::Address || function.symbol_info(symbol).address_space != LOCAL_ADDRESS_SPACE {
                continue;
            }
            let info = function.symbol_info(symbol);
            if info.size >> 30 != 0 {
                return Err(Error::at(
                    user,
                    format!("the local variable `{}` is too large", function.symbol_name(symbol)),
                ));
            }
            if slots.iter().all(|&(known, _)| known != symbol) {
                let slot =
                    function.at_end(Block::ENTRY).insert(Inst::alloca(info.size, info.align.max(16).into()), &[]);
                slots.push((symbol, slot));
            }
            let slot = slots.iter().find(|&&(known, _)| known == symbol).map_or(Value::NONE, |&(_, slot)| slot);
            let mut builder = function.at_end(Block::ENTRY);
            let moved = builder.offset(slot, offset.into());
            let moved = builder.cast(O::AddrSpaceCast, moved, address.ty);
            function.set_operand(user, index, moved);
        }
    }
    Ok(())
}
