//! Joins values that would like one register into webs.
//!
//! A web grows from its hottest affinity outwards. Each block lists the segments that the growing web has in it, so
//! testing a candidate costs the candidate's own size, however large the web is. Members of a web never overlap, which
//! is what lets them share a stack slot.

use std::collections::BinaryHeap;

use super::ranges::Ranges;
use crate::code::{Code, VReg};
use crate::flow::Flow;
use crate::{NONE, refill};

/// A value that interferes with this many webs is left alone, which bounds the work.
const MAX_ATTEMPTS: u8 = 8;

#[derive(Clone, Copy)]
struct Affinity {
    other: VReg,
    /// The bits of a positive float, which order as it does.
    frequency: u32,
    next: u32,
}

#[derive(Clone, Copy)]
struct Candidate {
    affinities: u32,
    last_tried_by: VReg,
    attempts: u8,
    joined: bool,
}

#[derive(Default)]
pub(super) struct Webs {
    affinities: Vec<Affinity>,
    candidates: Vec<Candidate>,
    seeds: Vec<(u32, VReg)>,
    frontier: BinaryHeap<(u32, VReg)>,
    /// By block: the last web to have segments there, and the head of their list.
    occupants: Vec<(VReg, u32)>,
}

impl Webs {
    pub fn build(&mut self, flow: &Flow, code: &Code, ranges: &mut Ranges, share_slots: bool) {
        if !share_slots {
            return;
        }
        self.affinities.clear();
        self.seeds.clear();
        let unattached = Candidate { affinities: NONE, last_tried_by: VReg::NONE, attempts: 0, joined: false };
        refill(&mut self.candidates, ranges.values.len(), unattached);
        for (index, edge) in (0..).zip(&flow.edges) {
            for (&argument, &phi) in code.arguments(index).iter().zip(code.phis(edge.to)) {
                self.attract(ranges, phi, argument, edge.frequency);
            }
        }
        for &(result, operand) in &ranges.ties {
            self.attract(ranges, result, operand, flow.frequency(ranges.values[result.index()].def_block) / 2.0);
        }
        if self.seeds.is_empty() {
            return;
        }
        refill(&mut self.occupants, flow.blocks.len(), (VReg::NONE, NONE));
        self.seeds.sort_unstable();
        while let Some((_, seed)) = self.seeds.pop() {
            if !self.candidates[seed.index()].joined {
                self.grow(ranges, seed);
            }
        }
    }

    fn attract(&mut self, ranges: &Ranges, first: VReg, second: VReg, frequency: f32) {
        let (a, b) = (&ranges.values[first.index()], &ranges.values[second.index()]);
        if first == second || b.is_constant || a.segments.is_empty() || b.segments.is_empty() || a.class != b.class {
            return;
        }
        let frequency = frequency.to_bits();
        for (value, other) in [(first, second), (second, first)] {
            let next = std::mem::replace(&mut self.candidates[value.index()].affinities, self.affinities.len() as u32);
            self.affinities.push(Affinity { other, frequency, next });
        }
        self.seeds.push((frequency, first));
    }

    fn grow(&mut self, ranges: &mut Ranges, web: VReg) {
        self.join(ranges, web, web);
        while let Some((_, value)) = self.frontier.pop() {
            let candidate = &mut self.candidates[value.index()];
            if candidate.joined || candidate.last_tried_by == web || candidate.attempts == MAX_ATTEMPTS {
                continue;
            }
            candidate.last_tried_by = web;
            candidate.attempts += 1;
            if !self.interferes(ranges, web, value) {
                ranges.values[value.index()].next_member = ranges.values[web.index()].next_member;
                ranges.values[web.index()].next_member = value;
                self.join(ranges, web, value);
            }
        }
    }

    fn interferes(&self, ranges: &Ranges, web: VReg, value: VReg) -> bool {
        ranges.segments[ranges.values[value.index()].segments.range()].iter().any(|segment| {
            let (occupant, mut link) = self.occupants[segment.block as usize];
            while occupant == web && link != NONE {
                let other = &ranges.segments[link as usize];
                if other.from < segment.to && segment.from < other.to {
                    return true;
                }
                link = other.link;
            }
            false
        })
    }

    fn join(&mut self, ranges: &mut Ranges, web: VReg, value: VReg) {
        ranges.values[value.index()].web = web;
        self.candidates[value.index()].joined = true;
        for index in ranges.values[value.index()].segments.range() {
            let segment = &mut ranges.segments[index];
            let (occupant, head) = std::mem::replace(&mut self.occupants[segment.block as usize], (web, index as u32));
            segment.link = if occupant == web { head } else { NONE };
        }
        let mut link = self.candidates[value.index()].affinities;
        while link != NONE {
            let Affinity { other, frequency, next } = self.affinities[link as usize];
            if !self.candidates[other.index()].joined {
                self.frontier.push((frequency, other));
            }
            link = next;
        }
    }
}
