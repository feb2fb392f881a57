//! Takes out of loops the work that is the same on every trip.
//!
//! Outer loops go first, so an instruction moves once, as far as it can. Pure instructions are hoisted freely, because
//! later loop passes want them out of the way; `gcm` puts back those that are not worth a register. A load also needs
//! that the loop does not write its location, and that it cannot fault where the program would not have. Locations that
//! the loop does write are [promoted](promote).

mod lifetimes;
mod promote;
mod twins;

use std::cell::OnceCell;

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::alias::{Aliases, Footprint, MemoryLocation};
use heddle_plugin::toolkit::{LoopWrites, Write, loop_form};
use heddle_plugin::{Block, BlockMap, Effects, Flags, Function, List, Opcode, Pass, Value};

use lifetimes::Lifetimes;
use twins::Twins;

/// Each level of nesting costs a walk over the blocks inside it, so deeper loops are left alone unless innermost.
const MAX_DEPTH: u32 = 8;
/// In a loop of more blocks than this, a load stays if it runs on a smaller share of the trips than the next. It would
/// get no register, so hoisting it would only add a spill.
const SMALL_LOOP: usize = 12;
const SIDE_PATH: f32 = 0.2;
/// How many instructions before a loop are searched for accesses that prove memory to exist, and for [twins].
const LOOK_BACK: usize = 48;

pub fn pass() -> Pass {
    Pass::new("licm", run)
        .help("Hoists invariant loads out of loops, and keeps in a variable the memory that a loop updates")
        .looks_for_loops()
        .requires(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 {
        return;
    }
    let mut all_writes = LoopWrites::new(function, loops);
    let mut motion = Motion {
        loops,
        writes: &[],
        aliases: Aliases::new(function),
        lifetimes: Lifetimes::default(),
        sure_in: function.block_map(LoopId::ROOT),
        share: function.block_map(0.0),
        sure_accesses: function.list(),
        proofs: OnceCell::new(),
        twins: Twins::new(function),
        id: LoopId::ROOT,
        preheader: Block::NONE,
        function,
    };
    for id in loops.ids().filter(|&id| loops.get(id).depth <= MAX_DEPTH || loops.get(id).size == 1) {
        if let Some(writes) = all_writes.of(motion.function, id)
            && let Some(preheader) = loop_form::preheader(motion.function, loops, id)
        {
            (motion.id, motion.preheader, motion.writes) = (id, preheader, writes);
            motion.aliases.enter_loop(loops, id);
            motion.find_what_is_sure();
            motion.estimate_shares();
            motion.twins.look_back_from(motion.function, preheader);
            if motion.hoist() && twins::dissolve_phis(motion.function, loops.get(id).header) {
                motion.retrace_writes();
                motion.find_what_is_sure();
                motion.hoist();
            }
            motion.promote();
        }
    }
}

struct Motion<'f, 's> {
    function: &'f mut Function<'s>,
    loops: Loops<'s>,
    aliases: Aliases<'s>,
    lifetimes: Lifetimes,
    /// The latest loop whose first trip is sure to run the whole block.
    sure_in: BlockMap<'s, LoopId>,
    /// The first loads and stores of those blocks.
    sure_accesses: List<'s, Value>,
    /// What is sure to be accessed along with the loop. All from a location's base to its end is one object.
    proofs: OnceCell<List<'s, MemoryLocation>>,
    /// About what share of the current loop's trips run each of its blocks.
    share: BlockMap<'s, f32>,
    twins: Twins<'s>,
    id: LoopId,
    preheader: Block,
    writes: &'s [Write],
}

impl Motion<'_, '_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.loops.is_invariant(self.function, self.id, value)
    }

    /// A block is sure to run if every edge out of the blocks before it has arrived by then: none left the loop, went
    /// round again or jumped past it.
    fn find_what_is_sure(&mut self) {
        let (function, loops) = (&*self.function, self.loops);
        self.sure_accesses.clear();
        self.proofs.take();
        let mut under_way = 0;
        for (position, &block) in loops.blocks(self.id).iter().enumerate() {
            if loops.innermost(block) != self.id {
                break;
            }
            if position > 0 {
                under_way -=
                    function.predecessors(block).iter().filter(|&&source| loops.contains(self.id, source)).count();
            }
            let may_stop = |value| function.effects(value).contains(Effects::DIVERGES);
            if function.instructions(block).any(may_stop) {
                break;
            }
            if under_way == 0 {
                self.sure_in[block] = self.id;
                let is_access = |&value: &Value| matches!(function.opcode(value), Opcode::Load | Opcode::Store);
                let room = 2 * LOOK_BACK - self.sure_accesses.len();
                self.sure_accesses.extend(function.instructions(block).filter(is_access).take(room));
            }
            under_way += function.successors(block).len();
        }
    }

    fn proofs(&self) -> &[MemoryLocation] {
        let function = &*self.function;
        let cannot_free = |&value: &Value| {
            use Footprint::{At, Lifetime, Nothing};
            matches!(Footprint::written_by(function, value), Nothing | At(_) | Lifetime(_))
        };
        self.proofs.get_or_init(|| {
            let earlier = twins::before(function, self.preheader).take_while(cannot_free);
            let accesses = self.sure_accesses.iter().copied().chain(earlier);
            function.collect(accesses.filter_map(|value| proof(function, value)))
        })
    }

    /// Each branch divides its share evenly among the successors that stay in the loop. Inner loops count as one trip.
    fn estimate_shares(&mut self) {
        let (function, loops, blocks) = (&*self.function, self.loops, self.loops.blocks(self.id));
        let is_small = blocks.len() <= SMALL_LOOP;
        blocks.iter().for_each(|&block| self.share[block] = if is_small || block == blocks[0] { 1.0 } else { 0.0 });
        for &block in blocks.iter().filter(|_| !is_small) {
            let goes_on = |&&next: &&Block| {
                loops.contains(self.id, next)
                    && !(loops.is_header(next) && loops.contains(loops.innermost(next), block))
            };
            let onward = function.successors(block).iter().filter(goes_on);
            let each = self.share[block] / onward.clone().count() as f32;
            onward.for_each(|&next| self.share[next] += each);
        }
    }

    fn is_sure(&self, value: Value) -> bool {
        self.function.block_of(value).is_some_and(|block| self.sure_in[block] == self.id)
    }

    /// Whether a scalar at this location can be loaded in the preheader, even if the loop would not get to it.
    fn exists(&self, location: &MemoryLocation) -> bool {
        let end = |location: &MemoryLocation| location.offset.saturating_add_unsigned(location.size);
        let proves = |proof: &MemoryLocation| proof.has_base_of(location) && end(location) <= end(proof);
        location.size <= 8
            && !self.function.is_sanitized()
            && (location.always_exists(self.function) || (location.offset >= 0 && self.proofs().iter().any(proves)))
    }

    /// To be called once a value that addresses may be based on has been replaced.
    fn retrace_writes(&mut self) {
        let function = &*self.function;
        let left = self.writes.iter().filter(|(write, _)| function.block_of(*write).is_some());
        let retraced = left.map(|&(write, _)| (write, Footprint::written_by(function, write)));
        self.writes = function.collect(retraced).into_bump_slice();
    }

    /// Says whether it found a twin.
    fn hoist(&mut self) -> bool {
        let (mut loads, mut has_twin) = (0, false);
        let blocks = self.loops.blocks(self.id);
        for &block in blocks {
            // The header is sure to run up to the first instruction that may stop it.
            let mut is_sure = block == blocks[0] || self.sure_in[block] == self.id;
            let is_latch = self.function.successors(block).contains(&blocks[0]);
            let mut walk = self.function.walk(block);
            while let Some(value) = walk.next(self.function) {
                let effects = self.function.effects(value);
                is_sure &= !effects.contains(Effects::DIVERGES);
                if !effects.intersects(Effects::WRITES | Effects::DIVERGES | Effects::PINNED)
                    && self.function.operands(value).iter().all(|&operand| self.is_invariant(operand))
                {
                    let twin = if is_latch { self.twins.find(self.function, value, effects) } else { None };
                    let is_aside = effects.contains(Effects::READS) && self.share[block] < SIDE_PATH && twin.is_none();
                    if is_aside || !self.can_hoist(value, effects, is_sure || twin.is_some()) {
                        continue;
                    }
                    match twin {
                        Some(twin) => {
                            self.function.replace(value, twin);
                            self.retrace_writes();
                        }
                        None => self.function.move_before(value, self.function.terminator(self.preheader)),
                    }
                    has_twin |= twin.is_some();
                    loads += usize::from(effects.contains(Effects::READS));
                }
            }
        }
        self.function.count("hoisted loads", loads);
        has_twin
    }

    fn can_hoist(&mut self, value: Value, effects: Effects, is_sure: bool) -> bool {
        if !effects.contains(Effects::READS) {
            return is_sure || !effects.contains(Effects::TRAPS);
        }
        if self.function.opcode(value) != Opcode::Load {
            return is_sure && self.writes.is_empty();
        }
        let location = MemoryLocation::of_access(self.function, value);
        let (function, aliases) = (&*self.function, &mut self.aliases);
        let changes_it = |(write, footprint): &Write| {
            aliases.touches(function, footprint, &location)
                && function.block_of(*write).is_some()
                && !stores_back(function, *write, value)
        };
        !self.writes.iter().any(changes_it) && (is_sure || self.exists(&location))
    }
}

/// Whether a write only stores what a load has read, as a fill with one of the array's own elements does. Both are
/// aligned to their size, so if they meet at all, the bytes stay as they were.
fn stores_back(function: &Function<'_>, write: Value, load: Value) -> bool {
    let is_whole = |access| {
        let inst = function.inst(access);
        inst.is_plain_access() && inst.access().align() >= function.ty(load).store_size()
    };
    function.opcode(write) == Opcode::Store && function.operand(write, 1) == load && is_whole(write) && is_whole(load)
}

/// The location of an access whose address stays within the object that its base points into.
fn proof(function: &Function<'_>, value: Value) -> Option<MemoryLocation> {
    if !matches!(function.opcode(value), Opcode::Load | Opcode::Store) {
        return None;
    }
    let (address, location) = (function.operand(value, 0), MemoryLocation::of_access(function, value));
    let is_field = function.opcode(address) == Opcode::PtrAdd
        && function.flags(address).contains(Flags::IN_BOUNDS)
        && function.operand(address, 0) == location.base;
    (is_field || address == location.base).then_some(location)
}
