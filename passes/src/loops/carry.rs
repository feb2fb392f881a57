//! Gives a load what the previous trip stored, through a phi.
//!
//! That spares a scalar loop the wait for memory, and a vector loop a load that straddles two stores.

use heddle_plugin::analysis::{Dominators, LoopId, Loops};
use heddle_plugin::toolkit::alias::{Aliases, MemoryLocation};
use heddle_plugin::toolkit::{Evolution, LoopWrites, Trip, Write, loop_form};
use heddle_plugin::{Effects, Function, List, Opcode, Pass, Value};

use crate::analysis::sum::Sum;

/// A loop with more writes than this is left alone.
const MAX_WRITES: usize = 16;

pub fn pass() -> Pass {
    Pass::new("carry-stores", run)
        .help("Gives a load in a loop what the previous trip stored, through a phi")
        .looks_for_loops()
        .requires(Loops::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 || function.optimizes_for_size() {
        return;
    }
    let mut all_writes = LoopWrites::new(function, loops);
    let (evolution, aliases) = (Evolution::new(function, loops), Aliases::new(function));
    let mut carrier = Carrier { loops, evolution, analysed: LoopId::ROOT, aliases, function };
    for id in loops.ids().filter(|&id| loops.get(id).size == 1) {
        if let Some(back) = loop_form::back_operand(carrier.function, loops, id)
            && let Some(writes) = all_writes.of(carrier.function, id)
            && (1..=MAX_WRITES).contains(&writes.len())
        {
            carrier.carry(id, back, writes);
        }
    }
}

struct Carrier<'f, 's> {
    function: &'f mut Function<'s>,
    loops: Loops<'s>,
    evolution: Evolution<'s>,
    /// The loop that `evolution` knows. Most never need it.
    analysed: LoopId,
    aliases: Aliases<'s>,
}

/// A write of the loop, and its bytes if it is a plain store.
struct Placed {
    write: Write,
    bytes: Option<(Sum, u64)>,
}

impl<'s> Carrier<'_, 's> {
    /// Replaces the loads of the header that the first trip is sure to come to.
    fn carry(&mut self, id: LoopId, back: usize, writes: &[Write]) {
        let function = &*self.function;
        let header = self.loops.get(id).header;
        let preheader = function.predecessors(header)[1 - back];
        if function.opcode(function.terminator(preheader)) != Opcode::Jump {
            return;
        }
        let place = |&write: &Write| {
            let is_plain = function.opcode(write.0) == Opcode::Store && function.inst(write.0).is_plain_access();
            let size = || function.ty(function.operand(write.0, 1)).store_size();
            Placed { write, bytes: is_plain.then(|| (Sum::of_access(function, write.0), size())) }
        };
        let writes: List<'s, Placed> = function.collect(writes.iter().map(place));
        // The writes are listed in order, so those before an instruction of the header come first.
        let (mut walk, mut passed) = (function.walk(header), 0);
        while let Some(load) = walk.next(self.function) {
            if self.function.effects(load).contains(Effects::DIVERGES) {
                break;
            }
            passed += usize::from(writes.get(passed).is_some_and(|placed| placed.write.0 == load));
            let Some(store) = self.feeding_store(id, load, &writes, passed) else { continue };
            let Self { function, evolution, .. } = self;
            let address = evolution.build(function, preheader, function.operand(load, 0), Trip::First);
            let inst = function.inst(load);
            let first = function.at_end(preheader).load(inst.ty, address, inst.access());
            let carried = function.add_phi(header, inst.ty, &[first, first]);
            function.set_operand(carried, back, function.operand(store, 1));
            function.copy_source(carried, load);
            function.replace(load, carried);
            function.count("carried", 1);
        }
    }

    /// The store that writes what a load reads on the next trip, if nothing else may write there in between.
    fn feeding_store(&mut self, id: LoopId, load: Value, writes: &[Placed], passed: usize) -> Option<Value> {
        let (function, inst) = (&*self.function, self.function.inst(load));
        if inst.opcode != Opcode::Load || !inst.is_plain_access() {
            return None;
        }
        let (read, size) = (Sum::of_access(function, load), inst.ty.store_size());
        let gap = |placed: &Placed| placed.bytes?.0.past(&read);
        writes.iter().filter_map(gap).find(|gap| gap.unsigned_abs() >= size)?;
        if std::mem::replace(&mut self.analysed, id) != id {
            self.evolution.analyse(function, id);
            self.aliases.enter_loop(self.loops, id);
        }
        let step = self.evolution.of(function, function.operand(load, 0))?.step()?;
        let feeding = writes.iter().rposition(|placed| gap(placed) == Some(step) && step.unsigned_abs() >= size)?;
        let store = writes[feeding].write.0;
        let home = function.block_of(store)?;
        if function.ty(function.operand(store, 1)) != inst.ty
            || !loop_form::blocks_on_every_trip(function, self.loops, id).contains(&home)
        {
            return None;
        }
        let anywhere = MemoryLocation::of_access(function, load).anywhere_in_object();
        for (index, other) in writes.iter().enumerate().filter(|&(index, _)| index != feeding) {
            let is_in_the_way = match (gap(other), other.bytes) {
                (Some(gap), Some((_, its_size))) => {
                    let overlaps = |start: i64| {
                        let past = gap.wrapping_sub(start) as u64;
                        past < size || past.wrapping_neg() < its_size
                    };
                    index > feeding && overlaps(step) || index < passed && overlaps(0)
                }
                _ => self.aliases.touches(function, &other.write.1, &anywhere),
            };
            if is_in_the_way {
                return None;
            }
        }
        Some(store)
    }
}
