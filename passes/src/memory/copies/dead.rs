//! Removes the writes to a slot that no path reads, by finding which of its bytes are live.

use heddle_plugin::toolkit::remove_dead_write;
use heddle_plugin::{Function, List, Opcode, Value};

use super::accesses::{Access, Accesses, Kind};

/// Returns how many writes are gone.
pub fn remove_dead_writes<'s>(function: &mut Function<'s>, accesses: &mut Accesses<'s>, slots: &[Value]) -> usize {
    let mut live_out = function.list();
    live_out.resize(accesses.dominators.reverse_postorder().len(), 0);
    let mut search = Search { live_out, touched: function.list(), pending: function.list(), dead: function.list() };
    let mut removed = 0;
    // Removing a copy may leave its source unread, so that is looked at again.
    let mut pending = function.collect(slots.iter().copied());
    while let Some(slot) = pending.pop() {
        if !function.is_static_slot(slot) || search.run(function, accesses, slot).is_none() {
            continue;
        }
        for &write in &search.dead {
            if matches!(function.opcode(write), Opcode::MemCpy | Opcode::MemMove) {
                pending.push(function.operand(write, 1));
            }
            remove_dead_write(function, write);
        }
        removed += search.dead.len();
        if function.users(slot).all(|user| matches!(function.opcode(user), Opcode::LifetimeStart | Opcode::LifetimeEnd))
        {
            function.collect(function.users(slot)).into_iter().for_each(|marker| function.remove(marker));
            function.remove(slot);
        }
    }
    removed
}

struct Search<'s> {
    /// By rank, a bit for each part of the slot that may be read after the block.
    live_out: List<'s, u64>,
    touched: List<'s, u32>,
    pending: List<'s, u32>,
    dead: List<'s, Value>,
}

impl<'s> Search<'s> {
    /// Lists a slot's dead writes.
    fn run(&mut self, function: &Function<'s>, accesses: &mut Accesses<'s>, slot: Value) -> Option<()> {
        accesses.list.clear();
        accesses.add(function, slot, 0)?;
        let is_write = |access: &Access| matches!(access.kind, Kind::Write | Kind::Scatter);
        if accesses.list.iter().any(|access| access.kind == Kind::Escape) || !accesses.list.iter().any(is_write) {
            self.dead.clear();
            return Some(());
        }
        accesses.sort(function);
        let (dominators, parts) = (accesses.dominators, Parts::of(function.inst(slot).slot().0));
        self.touched.drain(..).for_each(|rank| self.live_out[rank as usize] = 0);
        self.pending.clear();
        self.pending.extend(accesses.list.chunk_by(|one, other| one.rank == other.rank).map(|run| run[0].rank));
        while let Some(rank) = self.pending.pop() {
            let rest = &accesses.list[accesses.list.partition_point(|access| access.rank < rank)..];
            let own = &rest[..rest.partition_point(|access| access.rank == rank)];
            let live = own.iter().rfold(self.live_out[rank as usize], |live, access| parts.live_before(access, live));
            let sources = function.predecessors(dominators.reverse_postorder()[rank as usize]);
            accesses.spend(2 + own.len() + sources.len())?;
            for &source in sources.iter().filter(|&&source| dominators.is_reachable(source)) {
                let rank = dominators.node(source).rank;
                if live & !self.live_out[rank as usize] != 0 {
                    self.live_out[rank as usize] |= live;
                    self.touched.push(rank);
                    self.pending.push(rank);
                }
            }
        }
        self.dead.clear();
        for run in accesses.list.chunk_by(|one, other| one.rank == other.rank) {
            let mut live = self.live_out[run[0].rank as usize];
            for access in run.iter().rev() {
                if is_write(access) && parts.touched_by(access) & live == 0 {
                    self.dead.push(access.instruction);
                }
                live = parts.live_before(access, live);
            }
        }
        Some(())
    }
}

/// A slot, cut into at most 64 equal parts.
#[derive(Clone, Copy)]
struct Parts {
    size: u64,
    part: u64,
}

impl Parts {
    fn of(size: u64) -> Self {
        Self { size, part: size.div_ceil(64).next_power_of_two() }
    }

    fn touched_by(self, access: &Access) -> u64 {
        bits(access.start.min(self.size) / self.part, access.end.min(self.size).div_ceil(self.part))
    }

    fn live_before(self, access: &Access, live: u64) -> u64 {
        match access.kind {
            Kind::Start | Kind::End => 0,
            Kind::Read | Kind::Update | Kind::Escape => live | self.touched_by(access),
            Kind::Write => {
                let end = if access.end >= self.size { 64 } else { access.end / self.part };
                live & !bits(access.start.min(self.size).div_ceil(self.part), end)
            }
            Kind::Scatter | Kind::Compare => live,
        }
    }
}

/// The bits from `start` to just before `end`, both at most 64.
fn bits(start: u64, end: u64) -> u64 {
    u64::MAX.unbounded_shl(start as u32) & !u64::MAX.unbounded_shl(end as u32)
}
