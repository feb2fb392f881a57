//! What the registers hold on entry to each block, and the moves that make each edge agree.
//!
//! A block with one predecessor simply carries on. A loop header follows the plan, since its back edges are not yet
//! known. At any other join all predecessors are known, and a value stays in a register if that is where most of the
//! flow has it and it is likely to be wanted there.

use super::ranges::{DEAD, LIVE_OUT};
use super::spills::Hoisting;
use super::walk::Walk;
use super::{Move, Place};
use crate::code::VReg;
use crate::flow::Flow;
use crate::reg::{Reg, RegSet};
use crate::{NONE, Run, refill};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Held {
    value: VReg,
    reg: Reg,
    dirty: bool,
}

/// What the predecessors of a join say about one value.
#[derive(Clone, Copy)]
struct Tally {
    value: VReg,
    /// The flow that has it at hand, and on how many edges.
    frequency: f32,
    edges: u32,
    /// Its register on the hottest of those edges, and that edge's frequency.
    reg: Reg,
    hottest: f32,
    same_reg: bool,
    dirty: bool,
}

#[derive(Default)]
pub(super) struct Joins {
    held: Vec<Held>,
    /// By block: runs of `held`. A block that carries on from its predecessor has no entry state.
    entry: Vec<Option<Run>>,
    exit: Vec<Run>,
    tallies: Vec<Tally>,
}

impl Joins {
    pub fn start(&mut self, flow: &Flow) {
        self.held.clear();
        self.exit.clear();
        refill(&mut self.entry, flow.blocks.len(), None);
    }
}

impl Walk<'_> {
    /// The registers start as the block before this one left them.
    pub(super) fn enter_block(&mut self) {
        let block = self.block;
        for &index in self.ranges.liveness.span_indices(block) {
            let segment = &mut self.ranges.segments[index as usize];
            let value = &mut self.ranges.values[segment.value.index()];
            (value.segment, value.home, value.next, value.end) = (index, segment.home, segment.first_use, segment.to);
            // From here on the link is the segment's tally.
            segment.link = NONE;
        }
        match *self.flow.incoming(block) {
            [] => {}
            [edge] if self.code.phis(block).is_empty() && self.flow.edges[edge as usize].from + 1 == block => {
                let mut dead = RegSet::EMPTY;
                self.occupied
                    .iter()
                    .filter(|reg| !self.is_live_in(self.holder[reg.index()]))
                    .for_each(|reg| dead.insert(reg));
                self.release(dead);
            }
            [edge] if self.code.phis(block).is_empty() => {
                self.release(self.occupied);
                let exit = self.scratch.joins.exit[self.flow.edges[edge as usize].from as usize];
                for index in exit.range() {
                    let Held { value, reg, dirty } = self.scratch.joins.held[index];
                    if self.is_live_in(value) {
                        self.occupy(reg, value, dirty);
                    }
                }
            }
            _ => {
                self.release(self.occupied);
                let total = self.count_votes();
                if self.flow.is_loop_header(block) {
                    self.follow_plan();
                } else {
                    self.follow_votes(total);
                }
                self.scratch.joins.entry[block as usize] = Some(self.snapshot());
                for index in 0..self.code.phis(block).len() {
                    let value = self.value_mut(self.code.phis(block)[index]);
                    value.defined_in = value.reg;
                }
            }
        }
    }

    pub(super) fn leave_block(&mut self) {
        let exit = self.snapshot();
        self.scratch.joins.exit.push(exit);
    }

    fn snapshot(&mut self) -> Run {
        let held = &mut self.scratch.joins.held;
        let start = held.len();
        held.extend(self.occupied.iter().map(|reg| Held {
            value: self.holder[reg.index()],
            reg,
            dirty: self.dirty.contains(reg),
        }));
        Run::new(start, held.len())
    }

    #[inline]
    fn is_live_in(&self, vreg: VReg) -> bool {
        let segment = self.ranges.segments.get(self.value(vreg).segment as usize);
        segment.is_some_and(|segment| segment.block == self.block && segment.live_in)
    }

    /// Lets each value's `reg` say where it is in a saved state, or forgets that again.
    #[inline]
    fn show(&mut self, state: Run, visible: bool) {
        for held in &self.scratch.joins.held[state.range()] {
            self.ranges.values[held.value.index()].reg = if visible { held.reg } else { Reg::NONE };
        }
    }

    /// Tallies the predecessors that have been walked, and returns their total frequency.
    fn count_votes(&mut self) -> f32 {
        self.scratch.joins.tallies.clear();
        let (flow, block) = (self.flow, self.block);
        let mut total = 0.0;
        for &index in flow.incoming(block) {
            let edge = flow.edges[index as usize];
            if edge.from >= block {
                break;
            }
            total += edge.frequency;
            let exit = self.scratch.joins.exit[edge.from as usize];
            for held in exit.range() {
                let Held { value, reg, dirty } = self.scratch.joins.held[held];
                if self.is_live_in(value) && self.value(value).def_block != block {
                    self.vote(value, reg, dirty, edge.frequency);
                }
            }
            if self.code.phis(block).is_empty() {
                continue;
            }
            self.show(exit, true);
            for position in 0..self.code.phis(block).len() {
                let (phi, argument) =
                    (self.code.phis(block)[position], self.value(self.code.arguments(index)[position]));
                // An argument that is not already in the phi's slot has to pass through a register anyway.
                if self.is_live_in(phi) && (argument.reg.is_some() || argument.web != self.value(phi).web) {
                    self.vote(phi, argument.reg, true, edge.frequency);
                }
            }
            self.show(exit, false);
        }
        total
    }

    #[inline]
    fn vote(&mut self, value: VReg, reg: Reg, dirty: bool, frequency: f32) {
        let tallies = &mut self.scratch.joins.tallies;
        let link = &mut self.ranges.segments[self.ranges.values[value.index()].segment as usize].link;
        let Some(tally) = tallies.get_mut(*link as usize) else {
            *link = tallies.len() as u32;
            return tallies.push(Tally { value, frequency, edges: 1, reg, hottest: frequency, same_reg: true, dirty });
        };
        tally.frequency += frequency;
        tally.edges += 1;
        tally.same_reg &= tally.reg == reg;
        tally.dirty |= dirty;
        if reg.is_some() && (frequency > tally.hottest || tally.reg.is_none()) {
            (tally.reg, tally.hottest) = (reg, frequency);
        }
    }

    fn follow_plan(&mut self) {
        for position in 0..self.ranges.liveness.span_indices(self.block).len() {
            let segment = self.ranges.segments[self.ranges.liveness.span_indices(self.block)[position] as usize];
            let tally = self.scratch.joins.tallies.get(segment.link as usize);
            if segment.live_in && segment.home.is_some() && (segment.used_in_loop || tally.is_some()) {
                let is_phi = self.value(segment.value).def_block == self.block;
                self.occupy(segment.home, segment.value, is_phi || tally.is_some_and(|tally| tally.dirty));
            }
        }
    }

    fn follow_votes(&mut self, total: f32) {
        let edge_count = self.flow.incoming(self.block).len() as u32;
        let mut tallies = std::mem::take(&mut self.scratch.joins.tallies);
        // First the values that are in place on every edge, and so cost nothing.
        tallies.retain(|tally| {
            let everywhere = tally.edges == edge_count;
            if everywhere && tally.same_reg && tally.reg.is_some() && !self.occupied.contains(tally.reg) {
                self.occupy(tally.reg, tally.value, tally.dirty);
                return false;
            }
            self.is_worth_keeping(tally, everywhere, total)
        });
        tallies.retain(|tally| {
            let home = self.value(tally.value).home;
            let is_open = home.is_some() && !(self.occupied | self.deferred).contains(home);
            if is_open {
                self.occupy(home, tally.value, tally.dirty);
            }
            !is_open
        });
        for tally in &tallies {
            let value = self.value(tally.value);
            let (taken, wanted) = self.reserved_against(tally.value, self.position);
            let unsaved = self.registers.preserved - self.saved;
            let free = self.registers.class(value.class) - self.occupied - unsaved - taken;
            let liked = [tally.reg, value.hint].into_iter().find(|&reg| free.contains(reg));
            if let Some(reg) = liked.or(free.avoiding(self.deferred).avoiding(wanted).first()) {
                self.occupy(reg, tally.value, tally.dirty);
            }
        }
        self.scratch.joins.tallies = tallies;
    }

    fn is_worth_keeping(&self, tally: &Tally, everywhere: bool, total: f32) -> bool {
        let value = self.value(tally.value);
        let segment = &self.ranges.segments[value.segment as usize];
        let share = tally.frequency / total;
        if self.registers.preserved.contains(value.home) {
            return share >= 0.3;
        }
        let is_used_here = !matches!(segment.first_use, LIVE_OUT | DEAD);
        let is_expected = is_used_here || value.home.is_some();
        !segment.call_first && (share >= 0.5 && is_expected || tally.dirty && (everywhere || share >= 0.9))
    }

    pub(super) fn repair_edges(&mut self) {
        for (index, edge) in (0..).zip(&self.flow.edges) {
            if let Some(entry) = self.scratch.joins.entry[edge.to as usize] {
                self.spills.site = self.code.insts.len() as u32 + index;
                let exit = self.scratch.joins.exit[edge.from as usize];
                let held = &self.scratch.joins.held;
                if self.code.phis(edge.to).is_empty() && held[exit.range()] == held[entry.range()] {
                    continue;
                }
                self.repair_edge(index, exit, entry);
                if self.plan.is_active && self.spills.has_edits_here() {
                    self.offer_hoisting(index);
                }
            }
        }
    }

    /// Finds the registers that an edge's moves could overwrite before a two-way branch, unnoticed by the other way.
    fn offer_hoisting(&mut self, index: u32) {
        let from = self.flow.edges[index as usize].from;
        let edges = self.flow.blocks[from as usize].edges;
        let site = self.code.bodies[from as usize].insts.end - 1;
        let branch = &self.code.insts[site as usize];
        if edges.len() != 2 || branch.constrained || self.code.operands_of(branch).iter().any(|it| !it.is_use()) {
            return;
        }
        let other = if index == edges.start { index + 1 } else { edges.start };
        let mut needed = RegSet::EMPTY;
        self.code.operands_of(branch).iter().for_each(|operand| needed.insert(operand.reg));
        for held in &self.scratch.joins.held[self.scratch.joins.exit[from as usize].range()] {
            if self.ranges.liveness.is_live_in(held.value.0, self.flow.edges[other as usize].to)
                || self.code.arguments(other).contains(&held.value)
            {
                needed.insert(held.reg);
            }
        }
        self.spills.offer_hoisting(Hoisting {
            site,
            edge: index,
            other,
            spare: self.registers.all() - needed - self.deferred_at(from),
        });
    }

    fn repair_edge(&mut self, index: u32, exit: Run, entry: Run) {
        let edge = self.flow.edges[index as usize];
        let mut dirty = RegSet::EMPTY;
        for held in self.scratch.joins.held[exit.range()].iter().filter(|held| held.dirty) {
            dirty.insert(held.reg);
        }
        self.show(exit, true);

        // Values that the block takes to be in their slots.
        let (mut filled, mut to_store, mut unclaimed) = (RegSet::EMPTY, RegSet::EMPTY, dirty);
        for position in entry.range() {
            let held = self.scratch.joins.held[position];
            filled.insert(held.reg);
            let value = self.value(held.value);
            if value.def_block != edge.to {
                unclaimed.remove(value.reg);
                to_store.insert(if held.dirty { Reg::NONE } else { value.reg });
                self.scratch.parallel.add(Place::Reg(held.reg), self.place_of(held.value), held.value);
            }
        }
        for position in 0..self.code.phis(edge.to).len() {
            let (phi, argument) = (self.code.phis(edge.to)[position], self.code.arguments(index)[position]);
            let value = self.value(phi);
            if value.defined_in.is_some() {
                self.scratch.parallel.add(Place::Reg(value.defined_in), self.place_of(argument), phi);
            } else if value.web == self.value(argument).web {
                to_store.insert(self.value(argument).reg);
            } else if !value.segments.is_empty() {
                self.scratch.parallel.add(self.memory_of(phi), self.place_of(argument), phi);
            }
        }
        for position in exit.range() {
            let Held { value, reg, .. } = self.scratch.joins.held[position];
            let passes_through =
                || self.value(value).def_block != edge.to && self.ranges.liveness.is_live_in(value.0, edge.to);
            if (to_store & dirty).contains(reg) || unclaimed.contains(reg) && passes_through() {
                self.spills.store(self.ranges, value, reg, edge.frequency, self.flow.region_of(edge.to));
            }
        }
        self.show(exit, false);
        self.flush_parallel_move(filled);

        for (&phi, &argument) in self.code.phis(edge.to).iter().zip(self.code.arguments(index)) {
            let value = &self.ranges.values[phi.index()];
            if value.defined_in.is_some() && value.web != self.ranges.values[argument.index()].web {
                let store = Move { to: Place::Slot(value.web.0), from: Place::Reg(value.defined_in), value: phi };
                self.spills.offer_inflow_store(store, edge.frequency);
            }
        }
    }
}
