//! Decides where spilled values are stored, and in which slots.
//!
//! The walk stores a value wherever it leaves a dirty register. Since a value never changes, one store at its
//! definition can replace all of those, and does unless it would run more often. A web has a third choice: store
//! whatever flows into it, so that its phis are in the slot from the start. That suits a variable that is often
//! evicted and seldom assigned.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ranges::Ranges;
use super::{Allocation, Move, Place};
use crate::code::{Code, VReg};
use crate::flow::{Flow, Region};
use crate::reg::{Reg, RegSet};
use crate::{NONE, Run, refill};

/// What a store costs merely by taking up space, relative to the frequency of the definition.
const SIZE_BIAS: f32 = 0.05;
/// How much more a store counts in a loop that the definition is outside of. If the loop's estimate is too high, that
/// wastes one store. If it is too low, storing in the loop wastes one on every trip.
const LOOP_CAUTION: f32 = 6.0;
/// What a jump costs, in moves.
const JUMP_COST: f32 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Required,
    /// Dropped if the value is stored at its definition.
    Eviction,
    /// Kept only if the web stores all that flows into it.
    Inflow,
}

#[derive(Clone, Copy)]
struct Edit {
    /// The instruction that it precedes, or the number of instructions plus its edge.
    site: u32,
    kind: Kind,
    step: Move,
}

#[derive(Clone, Copy, Default)]
struct Costs {
    /// The stores where this value is evicted.
    evictions: f32,
    stores: u32,
    /// For a web's first member: the stores on the edges into the web.
    inflow: f32,
    /// Whether the evictions need no store.
    is_prestored: bool,
    stores_inflow: bool,
    /// For a web's first member.
    has_slot: bool,
    is_evicted: bool,
}

/// A chance to make an edge's moves before the branch at `site`, which saves a jump, if they write only `spare`.
#[derive(Clone, Copy)]
pub(super) struct Hoisting {
    pub site: u32,
    pub edge: u32,
    pub other: u32,
    pub spare: RegSet,
}

#[derive(Default)]
pub(super) struct Spills {
    hoistings: Vec<Hoisting>,
    /// Where the next edits go: see [`Edit::site`].
    pub site: u32,
    edits: Vec<Edit>,
    costs: Vec<Costs>,
    /// The webs with a member that is stored on eviction.
    evicted_webs: Vec<VReg>,
    definition_stores: Vec<(u32, VReg)>,
    /// Each web that needs a slot, after the positions that it spans.
    lifetimes: Vec<(u32, u32, VReg)>,
    /// By the logarithm of the size: slots, after the position from which they are free.
    slots: [BinaryHeap<Reverse<(u32, u32)>>; 7],
}

impl Spills {
    pub fn start(&mut self, code: &Code) {
        self.edits.clear();
        self.evicted_webs.clear();
        self.hoistings.clear();
        refill(&mut self.costs, code.vregs.len(), Costs::default());
    }

    #[inline]
    pub fn push(&mut self, step: Move) {
        self.edits.push(Edit { site: self.site, kind: Kind::Required, step });
        if let Place::Slot(web) = step.to {
            self.costs[web as usize].has_slot = true;
        }
    }

    /// Stores `vreg` from `reg`, unless its definition turns out to be the better place.
    pub fn store(&mut self, ranges: &Ranges, vreg: VReg, reg: Reg, frequency: f32, region: &Region) {
        let web = ranges.values[vreg.index()].web;
        let step = Move { to: Place::Slot(web.0), from: Place::Reg(reg), value: vreg };
        self.edits.push(Edit { site: self.site, kind: Kind::Eviction, step });
        let costs = &mut self.costs[vreg.index()];
        let repeats = region.depth != 0 && !region.contains(ranges.values[vreg.index()].def_block);
        costs.evictions += frequency.max(f32::MIN_POSITIVE) * if repeats { LOOP_CAUTION } else { 1.0 };
        costs.stores += 1;
        let web_costs = &mut self.costs[web.index()];
        web_costs.has_slot = true;
        if !std::mem::replace(&mut web_costs.is_evicted, true) {
            self.evicted_webs.push(web);
        }
    }

    /// Offers a store of a phi on an edge that brings it a value from outside its web.
    pub fn offer_inflow_store(&mut self, step: Move, frequency: f32) {
        if let Place::Slot(web) = step.to {
            self.costs[web as usize].inflow += frequency;
            self.edits.push(Edit { site: self.site, kind: Kind::Inflow, step });
        }
    }

    #[inline]
    pub fn has_edits_here(&self) -> bool {
        self.edits.last().is_some_and(|edit| edit.site == self.site)
    }

    pub fn offer_hoisting(&mut self, hoisting: Hoisting) {
        self.hoistings.push(hoisting);
    }

    pub fn finish(&mut self, flow: &Flow, code: &Code, ranges: &Ranges, share_slots: bool, out: &mut Allocation) {
        self.definition_stores.clear();
        for index in 0..self.evicted_webs.len() {
            self.place_stores(flow, ranges, self.evicted_webs[index]);
        }
        self.definition_stores.sort_unstable();
        self.assign_slots(flow, code, ranges, share_slots, out);
        self.write_moves(flow, code, ranges, out);
    }

    fn place_stores(&mut self, flow: &Flow, ranges: &Ranges, web: VReg) {
        // A terminator has no "after" in its block.
        let definition_cost = |member: VReg| {
            let value = &ranges.values[member.index()];
            let is_terminator = value.def_position + 1 == ranges.positions[value.def_block as usize].end;
            if is_terminator { f32::INFINITY } else { flow.frequency(value.def_block) }
        };
        let eviction_cost = |costs: &Costs, member: VReg| {
            let frequency = flow.frequency(ranges.values[member.index()].def_block);
            costs.evictions + SIZE_BIAS * costs.stores.min(10) as f32 * frequency
        };
        let (mut separately, mut together) = (0.0, self.costs[web.index()].inflow);
        for member in members(ranges, web) {
            separately += eviction_cost(&self.costs[member.index()], member).min(definition_cost(member));
            together += if ranges.values[member.index()].is_phi { 0.0 } else { definition_cost(member) };
        }
        let stores_inflow = together < separately;
        for member in members(ranges, web) {
            let (value, costs) = (&ranges.values[member.index()], &mut self.costs[member.index()]);
            costs.stores_inflow = stores_inflow;
            costs.is_prestored = stores_inflow || definition_cost(member) <= eviction_cost(costs, member);
            if costs.is_prestored && !(stores_inflow && value.is_phi) {
                self.definition_stores.push((value.def_position - value.def_block, member));
            }
        }
    }

    /// A linear scan over the stretch of positions that each web spans.
    fn assign_slots(&mut self, flow: &Flow, code: &Code, ranges: &Ranges, share_slots: bool, out: &mut Allocation) {
        refill(&mut out.slots, code.vregs.len(), NONE);
        self.lifetimes.clear();
        for (web, _) in (0..).zip(&self.costs).filter(|(_, costs)| costs.has_slot) {
            let (from, to) = if share_slots { lifetime(flow, ranges, VReg(web)) } else { (0, NONE) };
            self.lifetimes.push((from, to, VReg(web)));
        }
        self.lifetimes.sort_unstable();
        self.slots.iter_mut().for_each(BinaryHeap::clear);
        (out.spill_bytes, out.spill_align) = (0, 1);
        for &(from, to, web) in &self.lifetimes {
            let bytes = members(ranges, web).map(|member| u32::from(code.info(member).bytes)).fold(1, u32::max);
            let slots = &mut self.slots[bytes.ilog2() as usize];
            let offset = match slots.peek() {
                Some(&Reverse((free_from, offset))) if free_from < from => {
                    slots.pop();
                    offset
                }
                _ => {
                    out.spill_align = out.spill_align.max(bytes);
                    out.spill_bytes = out.spill_bytes.next_multiple_of(bytes) + bytes;
                    out.spill_bytes - bytes
                }
            };
            slots.push(Reverse((to, offset)));
            members(ranges, web).for_each(|member| out.slots[member.index()] = offset);
        }
    }

    fn write_moves(&mut self, flow: &Flow, code: &Code, ranges: &Ranges, out: &mut Allocation) {
        let Allocation { moves, first_move, edge_moves, slots, .. } = out;
        let placed = |place| if let Place::Slot(web) = place { Place::Slot(slots[web as usize]) } else { place };
        let is_kept = |edit: &&Edit| match edit.kind {
            Kind::Required => true,
            Kind::Eviction => !self.costs[edit.step.value.index()].is_prestored,
            Kind::Inflow => self.costs[edit.step.value.index()].stores_inflow,
        };
        let finished = |edit: &Edit| Move { to: placed(edit.step.to), from: placed(edit.step.from), ..edit.step };
        let inst_count = code.insts.len() as u32;
        let (in_blocks, on_edges) = self.edits.split_at(self.edits.partition_point(|edit| edit.site < inst_count));
        moves.clear();
        refill(edge_moves, flow.edges.len(), Run::default());
        for edit in on_edges.iter().filter(is_kept) {
            let run = &mut edge_moves[(edit.site - inst_count) as usize];
            *run = Run::new(if run.is_empty() { moves.len() } else { run.start as usize }, moves.len() + 1);
            moves.push(finished(edit));
        }
        self.hoistings.retain(|hoisting| hoisting.pays(flow, &moves[edge_moves[hoisting.edge as usize].range()]));
        self.hoistings.dedup_by_key(|hoisting| hoisting.site);

        let mut edits = in_blocks.iter().filter(is_kept).peekable();
        let (mut stores, mut hoistings) = (self.definition_stores.iter().peekable(), self.hoistings.iter().peekable());
        first_move.clear();
        loop {
            let upcoming =
                [edits.peek().map(|it| it.site), stores.peek().map(|it| it.0), hoistings.peek().map(|it| it.site)];
            let site = upcoming.into_iter().flatten().fold(inst_count, u32::min);
            first_move.resize(site as usize + 1, moves.len() as u32);
            if site == inst_count {
                break;
            }
            while let Some(&(_, value)) = stores.next_if(|store| store.0 == site) {
                let from = Place::Reg(ranges.values[value.index()].defined_in);
                moves.push(Move { to: Place::Slot(slots[value.index()]), from, value });
            }
            while let Some(edit) = edits.next_if(|edit| edit.site == site) {
                moves.push(finished(edit));
            }
            if let Some(hoisting) = hoistings.next_if(|hoisting| hoisting.site == site) {
                moves.extend_from_within(std::mem::take(&mut edge_moves[hoisting.edge as usize]).range());
            }
        }
    }
}

impl Hoisting {
    fn pays(&self, flow: &Flow, moves: &[Move]) -> bool {
        let [own, other] = [self.edge, self.other].map(|edge| flow.edges[edge as usize].frequency);
        let is_harmless = |step: &Move| matches!(step.to, Place::Reg(reg) if self.spare.contains(reg));
        !moves.is_empty() && moves.len() as f32 * other <= JUMP_COST * own && moves.iter().all(is_harmless)
    }
}

fn members(ranges: &Ranges, web: VReg) -> impl Iterator<Item = VReg> {
    std::iter::successors(Some(web), |member| {
        Some(ranges.values[member.index()].next_member).filter(|&next| next != VReg::NONE)
    })
}

/// The first and last position at which a web's slot matters, the edges that write its phis included.
fn lifetime(flow: &Flow, ranges: &Ranges, web: VReg) -> (u32, u32) {
    let (mut from, mut to) = (NONE, 0);
    for member in members(ranges, web) {
        let value = &ranges.values[member.index()];
        if value.def_block == NONE {
            return (0, NONE);
        }
        (from, to) = (from.min(value.def_position), to.max(value.end));
        for segment in &ranges.segments[value.segments.range()] {
            (from, to) = (from.min(segment.from), to.max(segment.to));
        }
        for &edge in if value.is_phi { flow.incoming(value.def_block) } else { &[] } {
            let end = ranges.positions[flow.edges[edge as usize].from as usize].end;
            (from, to) = (from.min(end - 1), to.max(end));
        }
    }
    (from, to)
}
