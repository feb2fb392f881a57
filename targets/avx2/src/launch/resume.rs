//! Runs each wave as a coroutine, which stops at a barrier and goes on once the other waves of its group have come too:
//!
//! ```text
//! until no wave waits at a barrier
//!     for each wave
//!         run it to its next barrier, or to its end
//! ```
//!
//! A wave's [context](super::context) holds the number of the place from which it goes on, and the values that are live
//! there. Waves keep their own numbers, so one that has ended, or that waits elsewhere, harms no other.

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Access, Block, Function, IntPredicate, SsaRepair, Type, Value};

use super::context::{Field, Layout};
use super::range::Launch;
use super::{Wave, blocks_from, fill, placeholder, splice};

/// The number of the place from which a wave starts; those after its barriers follow.
const START: i64 = 0;
const ENDED: i64 = -1;

/// A barrier: the block that it ends, and the one that follows.
#[derive(Clone, Copy)]
struct Stop {
    before: Block,
    after: Block,
}

/// A value that is live across these barriers.
struct Saved {
    value: Value,
    field: Field,
    stops: Vec<Stop>,
}

pub fn run<'s>(cursor: Cursor<'s>, launch: &Launch<'s>, wave: &Wave) {
    let stop = |&after: &Block| Stop { before: cursor.function().predecessors(after)[0], after };
    let stops: Vec<Stop> = wave.after_barriers.iter().map(stop).collect();
    let mut layout = Layout::new();
    let place = layout.add_field(Type::I64);
    let saved = find_live_values(&cursor.function(), wave, &stops, &mut layout);

    // A wave comes in through a block of its own, and leaves through another.
    let point = cursor.point();
    let [dispatch, suspend] = [(); 2].map(|()| cursor.build(|function| function.add_block()));
    cursor.set_point(cursor.build(|function| function.set_unreachable(dispatch)));
    let (context, is_first_round) = (placeholder(cursor, Type::PTR), placeholder(cursor, Type::I1));
    layout.take_slots(wave, context);
    let waiting = cursor.make(|function| function.add_slot(8, 8));
    let (number, access) = (|number| cursor.int(Type::I64, number), Access::aligned(8));
    let selector = is_first_round.select(number(START), place.load(context));

    let mut cases = vec![(number(START).value, wave.first)];
    for (stop, resumption) in stops.iter().zip((START + 1..).map(number)) {
        cursor.set_point(cursor.build(|function| function.set_jump(stop.before, suspend)));
        place.store(context, resumption);
        waiting.store(resumption, access);
        cases.push((resumption.value, stop.after));
    }
    cursor.set_point(cursor.build(|function| function.set_jump(wave.last, suspend)));
    place.store(context, number(ENDED));
    cursor.build(|function| function.set_switch(dispatch, selector.value, suspend, &cases));

    cursor.set_point(point);
    let contexts = layout.allocate(launch);
    let mut own_context = context;
    launch.for_each_group(&wave.queries, |group| {
        cursor.repeat([is_first_round.like(1)], |[is_first]| {
            fill(is_first_round, is_first);
            waiting.store(number(0), access);
            group.for_each_wave(&wave.queries, None, |place| {
                own_context = contexts.of(place);
                splice(cursor, dispatch, suspend);
            });
            ([is_first.like(0)], waiting.load(Type::I64, access).icmp(IntPredicate::Ne, 0))
        });
    });
    fill(context, own_context);
    save_and_restore(&saved, own_context);
}

/// Walks back from each value's uses to its definition. Queries are answered anew whenever a wave goes on.
fn find_live_values(function: &Function<'_>, wave: &Wave, stops: &[Stop], layout: &mut Layout) -> Vec<Saved> {
    let (mut live, mut stop_before) = (function.block_map(Value::NONE), function.block_map(None));
    for &stop in stops {
        stop_before[stop.after] = Some(stop);
    }
    let mut saved = Vec::new();
    for home in blocks_from(function, wave.first) {
        for value in function.instructions(home).filter(|&value| Intrinsic::of(function, value).is_none()) {
            let mut pending = function.collect(function.uses(value).map(|at| function.block_of_use(at)));
            let mut stops = Vec::new();
            while let Some(block) = pending.pop() {
                if block != home && std::mem::replace(&mut live[block], value) != value {
                    stops.extend(stop_before[block]);
                    pending.extend(function.predecessors(block));
                }
            }
            if !stops.is_empty() {
                saved.push(Saved { value, field: layout.add_field(function.ty(value)), stops });
            }
        }
    }
    saved
}

fn save_and_restore(saved: &[Saved], context: Term<'_>) {
    let cursor = context.cursor;
    let mut repair = SsaRepair::new(&cursor.function());
    for Saved { value, field, stops } in saved {
        let mut definitions = vec![*value];
        for stop in stops {
            cursor.set_point(cursor.function().terminator(stop.before));
            field.store(context, cursor.term(*value));
            cursor.set_point(cursor.function().first_insertion_point(stop.after));
            definitions.push(field.load(context).value);
        }
        cursor.build(|function| repair.repair(function, &definitions));
    }
}
