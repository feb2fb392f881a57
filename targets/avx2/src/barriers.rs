//! Lets a wave stop at a barrier, and go on from there once the other waves of its group have come too.
//!
//! Each wave has a *context* on the stack. It holds the wave's private memory, the number of the place from which it
//! goes on, and the values that are live there. Waves keep their own numbers, so one that has ended, or that waits
//! elsewhere, harms no other.

use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, Function, Inst, IntPredicate, SsaRepair, Type, Value};

use crate::writer::Writer;

/// The number of the place from which a wave starts; those after its barriers follow.
const START: i64 = 0;
const ENDED: i64 = -1;

/// A barrier: the block that it ends, and the one that follows.
struct Stop {
    before: Block,
    after: Block,
}

pub struct Resumable {
    stops: Vec<Stop>,
    ends: Vec<Block>,
    /// Each stack slot, with its offset in the context.
    slots: Vec<(Value, i64)>,
    /// Each value that is live across a barrier, with its offset and the indices of those barriers.
    saved: Vec<(Value, i64, Vec<usize>)>,
    size: u64,
    align: u64,
}

/// What the waves of a group share.
#[derive(Clone, Copy)]
pub struct Memory {
    contexts: Value,
    /// Slots with the next wave's context, and with whether a wave has stopped in this round.
    cursor: Value,
    waiting: Value,
}

impl Resumable {
    /// Cuts the blocks at the barriers, and lays out the context. The entry block is not part of the wave.
    pub fn new(function: &mut Function<'_>, barriers: &[Value], slots: &[Value]) -> Self {
        let mut stops = Vec::new();
        for &barrier in barriers {
            let before = function.block_of(barrier).expect("an instruction stands in a block");
            stops.push(Stop { before, after: function.split_block(barrier) });
            function.remove(barrier);
        }
        let ends = function.blocks().filter(|&block| function.successors(block).is_empty()).collect();
        let mut this = Self { stops, ends, slots: Vec::new(), saved: Vec::new(), size: 8, align: 32 };
        for &slot in slots {
            let (size, align) = function.inst(slot).slot();
            let offset = this.reserve(size, align);
            this.slots.push((slot, offset));
        }
        this.find_live_values(function);
        this
    }

    fn reserve(&mut self, size: u64, align: u64) -> i64 {
        let offset = self.size.next_multiple_of(align);
        (self.size, self.align) = (offset + size, self.align.max(align));
        offset as i64
    }

    /// Walks back from each value's uses to its definition. Queries are answered anew whenever a wave goes on.
    fn find_live_values(&mut self, function: &Function<'_>) {
        let (mut live, mut stop_before) = (function.block_map(Value::NONE), function.block_map(None));
        self.stops.iter().enumerate().for_each(|(index, stop)| stop_before[stop.after] = Some(index));
        for home in function.blocks().filter(|&block| block != Block::ENTRY) {
            for value in function.instructions(home).filter(|&value| Intrinsic::of(function, value).is_none()) {
                let mut pending = function.collect(function.uses(value).map(|at| function.block_of_use(at)));
                let mut crossed = Vec::new();
                while let Some(block) = pending.pop() {
                    if block != home && std::mem::replace(&mut live[block], value) != value {
                        crossed.extend(stop_before[block]);
                        pending.extend(function.predecessors(block));
                    }
                }
                if !crossed.is_empty() {
                    crossed.sort_unstable();
                    let offset = self.reserve(function.ty(value).size(), function.ty(value).align());
                    self.saved.push((value, offset, crossed));
                }
            }
        }
    }

    fn stride(&self) -> u64 {
        self.size.next_multiple_of(self.align)
    }

    pub fn allocate(&self, writer: &mut Writer<'_, '_>, waves: Value) -> Memory {
        let contexts = writer.function.at_end(writer.block).insert(Inst::alloca(self.stride(), self.align), &[waves]);
        Memory { contexts, cursor: writer.function.add_slot(8, 8), waiting: writer.function.add_slot(8, 8) }
    }

    /// Ends the writer's block with a jump to where the wave goes on, and leads the wave's ways out to `next_wave`.
    pub fn connect(
        &self,
        writer: &mut Writer<'_, '_>,
        memory: Memory,
        is_first_round: Value,
        body: Block,
        next_wave: Block,
    ) {
        let (dispatch, context) = (writer.block, writer.load(Type::PTR, memory.cursor, 0));
        let following = writer.function.at_end(dispatch).offset(context, self.stride() as i64);
        writer.store(memory.cursor, 0, following);
        for &(slot, offset) in &self.slots {
            let address = writer.function.at_end(dispatch).offset(context, offset);
            writer.function.replace(slot, address);
        }
        let (stored, start) = (writer.load(Type::I64, context, 0), writer.number(START));
        let place = writer.function.at_end(dispatch).select(is_first_round, start, stored);

        let mut cases = vec![(start, body)];
        for (number, stop) in (START + 1..).zip(&self.stops) {
            let number = writer.number(number);
            writer.block = stop.before;
            writer.store(context, 0, number);
            writer.store(memory.waiting, 0, number);
            writer.function.set_jump(stop.before, next_wave);
            cases.push((number, stop.after));
        }
        for &end in &self.ends {
            let ended = writer.number(ENDED);
            writer.block = end;
            writer.store(context, 0, ended);
            writer.function.set_jump(end, next_wave);
        }
        writer.function.set_switch(dispatch, place, next_wave, &cases);
        self.save_and_restore(writer, context);
    }

    fn save_and_restore(&self, writer: &mut Writer<'_, '_>, context: Value) {
        let mut repair = SsaRepair::new(writer.function);
        for &(value, offset, ref crossed) in &self.saved {
            let mut definitions = vec![value];
            for stop in crossed.iter().map(|&index| &self.stops[index]) {
                writer.block = stop.before;
                writer.store(context, offset, value);
                let (ty, first) = (writer.function.ty(value), writer.function.first_insertion_point(stop.after));
                let mut builder = writer.function.before(first);
                let address = builder.offset(context, offset);
                definitions.push(builder.load(ty, address, heddle_plugin::Access::aligned(1)));
            }
            repair.repair(writer.function, &definitions);
        }
    }
}

impl Memory {
    pub fn start_round(self, writer: &mut Writer<'_, '_>) {
        let nobody = writer.number(0);
        writer.store(self.cursor, 0, self.contexts);
        writer.store(self.waiting, 0, nobody);
    }

    pub fn is_anyone_waiting(self, writer: &mut Writer<'_, '_>) -> Value {
        let (waiting, nobody) = (writer.load(Type::I64, self.waiting, 0), writer.number(0));
        writer.function.at_end(writer.block).icmp(IntPredicate::Ne, waiting, nobody)
    }
}
