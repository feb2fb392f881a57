//! Gives home registers to the values that cross blocks or calls.
//!
//! A *piece* is the part of one web that lies in one loop but in none of its inner loops. The pieces of a loop choose in
//! order of what a register is worth to them, so a value that only passes through yields to those that are used.
//!
//! Pieces of different loops never compete, but those of a web should agree. So outer loops go first, and each choice
//! lays a claim for the web's other pieces. A piece that has to break a claim breaks the least valuable one.
//!
//! Interference is a table of the registers taken at each position, so one scan finds all that are free. Most segments
//! cover a whole block, and touch only the block's summary.

use super::ranges::{HORIZON, Ranges, Segment};
use crate::code::{Code, VReg};
use crate::flow::Flow;
use crate::reg::{Class, Reg, RegSet, RegisterFile};
use crate::{NONE, Run, refill};

/// The reloads, per call of the function, that justify saving one more preserved register.
pub(super) const WORTH_SAVING: f32 = 0.5;
/// A longer segment is judged as if it covered its block, which keeps the time linear in a huge one.
const MAX_SCAN: u32 = 512;
/// How many of a web's pieces hear that the one around them has had to take another register.
const MAX_CLAIMS: usize = 32;

#[derive(Clone, Copy)]
struct Piece {
    web: u32,
    region: u32,
    /// The head of the list of its segments.
    segments: u32,
    /// The same web's piece in the loop around this one.
    outer: u32,
    /// The memory accesses that a register saves.
    weight: f32,
    /// The accesses that calls would still cost in a caller-saved register.
    call_cost: f32,
    /// How many positions it covers.
    length: u32,
    is_written: bool,
    is_used: bool,
    enters_loop: bool,
    reg: Reg,
}

#[derive(Clone, Copy)]
struct Web {
    pieces: Run,
    class: Class,
    bytes: u8,
    call_cost: f32,
    hint: Reg,
    /// The register of the first piece to get one.
    reg: Reg,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    /// The registers taken for the whole block, and for any part of it.
    throughout: RegSet,
    somewhere: RegSet,
    wanted: RegSet,
    claimed: RegSet,
    /// By class: how many registers are taken throughout, and the highest pressure besides those.
    count: [u8; 2],
    peak: [u8; 2],
}

#[derive(Default)]
pub(super) struct Plan {
    webs: Vec<Web>,
    pieces: Vec<Piece>,
    order: Vec<u64>,
    /// By region: the latest piece made there.
    latest: Vec<u32>,
    /// By region and register: the priority of the best piece that has a claim to it.
    claims: Vec<[u32; Reg::LIMIT]>,
    summaries: Vec<Summary>,
    /// By position: the registers taken for a part of the block.
    taken: Vec<RegSet>,
    /// The preserved registers that are somebody's home.
    pub saved: RegSet,
    pub is_active: bool,
}

impl Plan {
    pub fn start(&mut self, flow: &Flow, ranges: &Ranges, optimize: bool) {
        refill(&mut self.summaries, flow.blocks.len(), Summary::default());
        refill(&mut self.taken, ranges.wanted.len(), RegSet::EMPTY);
        (self.saved, self.is_active) = (RegSet::EMPTY, optimize);
    }

    /// The registers that are homes, and those that are wanted, anywhere in the first few of `from..to`.
    #[inline]
    pub fn reserved(&self, ranges: &Ranges, block: u32, from: u32, to: u32) -> (RegSet, RegSet) {
        let summary = &self.summaries[block as usize];
        let mut taken = if to > from + HORIZON { summary.somewhere } else { summary.throughout };
        let mut wanted = RegSet::EMPTY;
        let range = from as usize..to.clamp(from, from + HORIZON) as usize;
        for (&home, &wish) in self.taken[range.clone()].iter().zip(&ranges.wanted[range]) {
            taken |= home;
            wanted |= wish;
        }
        (taken, wanted)
    }

    pub fn assign_homes(&mut self, flow: &Flow, code: &Code, ranges: &mut Ranges, registers: &RegisterFile) {
        if ranges.segments.is_empty() {
            return;
        }
        for (summary, positions) in self.summaries.iter_mut().zip(&ranges.positions) {
            summary.wanted = union(&ranges.wanted[positions.range()]);
            summary.peak = peaks(&ranges.pressure[positions.range()]);
        }
        self.webs.clear();
        self.pieces.clear();
        refill(&mut self.latest, flow.regions.len(), NONE);
        refill(&mut self.claims, flow.regions.len(), [0; Reg::LIMIT]);
        for index in 0..ranges.values.len() {
            let value = &ranges.values[index];
            if !value.segments.is_empty() && value.web.index() == index {
                self.cut_web(flow, ranges, value.web, code.info(value.web).bytes);
            }
        }
        self.order.clear();
        self.order.extend((0u32..).zip(&self.pieces).map(|(index, piece)| {
            let depth = flow.regions[piece.region as usize].depth.min(63);
            u64::from(depth << 26 | !piece.priority() >> 6) << 32 | u64::from(index)
        }));
        self.order.sort_unstable();
        for rank in 0..self.order.len() {
            let index = self.order[rank] as u32 as usize;
            if let Some(reg) = self.choose(flow, ranges, registers, index) {
                self.settle(ranges, index, reg);
                self.saved |= RegSet::single(reg) & registers.preserved;
            }
        }
    }

    fn cut_web(&mut self, flow: &Flow, ranges: &mut Ranges, leader: VReg, bytes: u8) {
        let first = self.pieces.len();
        let is_mine = |piece: u32| piece != NONE && piece as usize >= first;
        let (mut member, mut hint) = (leader, Reg::NONE);
        while member != VReg::NONE {
            let value = ranges.values[member.index()];
            hint = if hint.is_none() { value.hint } else { hint };
            for index in value.segments.range() {
                let segment = &mut ranges.segments[index];
                if segment.from == segment.to {
                    continue;
                }
                let block = &flow.blocks[segment.block as usize];
                let latest = &mut self.latest[block.region as usize];
                if !is_mine(*latest) {
                    *latest = self.pieces.len() as u32;
                    self.pieces.push(Piece::new(self.webs.len() as u32, block.region));
                }
                let piece = &mut self.pieces[*latest as usize];
                segment.link = std::mem::replace(&mut piece.segments, index as u32);
                piece.weight += f32::from(segment.uses) * block.frequency;
                piece.call_cost += f32::from(segment.breaks) * block.frequency;
                piece.is_used |= segment.uses != 0 || segment.block == value.def_block;
                piece.length += segment.to - segment.from;
                piece.is_written |= !segment.live_in;
                piece.enters_loop |=
                    segment.live_in && segment.block == flow.regions[block.region as usize].blocks.start;
            }
            member = value.next_member;
        }
        let pieces = Run::new(first, self.pieces.len());
        if pieces.len() > 1 {
            // Inner loops first, so that what they need reaches every loop around them.
            self.pieces[first..].sort_unstable_by_key(|piece| !piece.region);
            pieces.range().for_each(|index| self.latest[self.pieces[index].region as usize] = index as u32);
        }
        let value = &ranges.values[leader.index()];
        let mut call_cost = 0.0;
        for index in pieces.range() {
            let piece = &mut self.pieces[index];
            let region = &flow.regions[piece.region as usize];
            piece.call_cost *= if piece.is_written { 2.0 } else { 1.0 };
            if value.is_constant {
                // Making a constant again is cheaper than reloading a value.
                (piece.weight, piece.call_cost) = (piece.weight / 2.0, piece.call_cost / 2.0);
            }
            call_cost += piece.call_cost;
            let outer = self.latest[region.parent as usize];
            if piece.enters_loop && piece.region != 0 && is_mine(outer) {
                piece.outer = outer;
                if piece.is_used {
                    self.pieces[outer as usize].weight += region.entry_frequency;
                    self.pieces[outer as usize].is_used = true;
                } else {
                    piece.weight += region.entry_frequency;
                }
            }
        }
        self.webs.push(Web { pieces, class: value.class, bytes, call_cost, hint, reg: Reg::NONE });
    }

    fn choose(&self, flow: &Flow, ranges: &Ranges, registers: &RegisterFile, index: usize) -> Option<Reg> {
        let piece = &self.pieces[index];
        let web = &self.webs[piece.web as usize];
        let (class, mut free) = (web.class as usize, registers.class(web.class));
        let limit = free.size();
        if web.call_cost > 0.0 {
            free -= registers.too_narrow_for(web.bytes);
        }
        let (mut wanted, mut claimed, mut crowding) = (RegSet::EMPTY, RegSet::EMPTY, 0.0);
        for segment in segments_of(ranges, piece) {
            let summary = &self.summaries[segment.block as usize];
            let mut pressure = summary.peak[class];
            if is_whole(segment) || segment.to - segment.from > MAX_SCAN {
                free -= summary.somewhere;
                wanted |= summary.wanted;
            } else {
                free -= summary.throughout | union(&self.taken[segment.positions()]);
                wanted |= union(&ranges.wanted[segment.positions()]);
                if u32::from(pressure) + u32::from(summary.count[class]) >= limit {
                    pressure = peaks(&ranges.pressure[segment.positions()])[class];
                }
            }
            if free.is_empty() {
                return None;
            }
            claimed |= summary.claimed;
            if u32::from(pressure) + u32::from(summary.count[class]) >= limit && !is_local(segment) {
                // Something would be evicted here and reloaded.
                crowding += 1.5 * flow.frequency(segment.block);
            }
        }
        let gain = piece.weight - crowding;
        if crowding > 0.0 && gain <= 0.0 {
            return None;
        }

        let volatile =
            if piece.call_cost == 0.0 || gain > piece.call_cost { free - registers.preserved } else { RegSet::EMPTY };
        let relief = if volatile.is_empty() { gain } else { web.call_cost };
        let preserved = free & if relief >= WORTH_SAVING { registers.preserved } else { self.saved };
        let needs_preserved = piece.call_cost > 0.0 && !preserved.is_empty();
        let acceptable = if needs_preserved { preserved } else { volatile | preserved };
        if acceptable.is_empty() {
            // The search below covers the whole web, so it must succeed and run only once.
            return None;
        }
        let outer = self.pieces.get(piece.outer as usize).map_or(Reg::NONE, |outer| outer.reg);
        // A move on the way into a loop is better than one around an instruction that needs the register.
        let may_differ = piece.region != 0 && piece.is_used && !(acceptable - wanted - claimed).is_empty();
        let agreeable = if may_differ { acceptable - (wanted - RegSet::single(web.hint)) } else { acceptable };
        if let Some(reg) = [outer, web.reg].into_iter().find(|&reg| agreeable.contains(reg)) {
            return Some(reg);
        }

        let mut elsewhere = RegSet::EMPTY;
        if web.reg.is_none() {
            for other in web.pieces.range().filter(|&other| other != index) {
                for segment in segments_of(ranges, &self.pieces[other]) {
                    let summary = &self.summaries[segment.block as usize];
                    if self.pieces[other].region > piece.region {
                        elsewhere |= summary.wanted;
                    }
                    elsewhere |=
                        summary.claimed | if is_whole(segment) { summary.somewhere } else { summary.throughout };
                }
            }
        }
        let spans_calls = web.reg.is_none() && web.call_cost > 0.0 && !(preserved - elsewhere - claimed).is_empty();
        let best = if needs_preserved || spans_calls || volatile.is_empty() { preserved } else { volatile };
        if (best - claimed).contains(web.hint) {
            return Some(web.hint);
        }
        if (best - claimed).is_empty() {
            return best.iter().min_by_key(|reg| self.claims[piece.region as usize][reg.index()]);
        }
        let best = best.avoiding(claimed).avoiding(wanted).avoiding(elsewhere);
        // The walk hands out the lowest registers, so caller-saved homes come from the other end.
        (best & self.saved).first().or((best & registers.preserved).first()).or(best.highest())
    }

    fn settle(&mut self, ranges: &mut Ranges, index: usize, reg: Reg) {
        self.pieces[index].reg = reg;
        let piece = self.pieces[index];
        let web = &mut self.webs[piece.web as usize];
        let class = web.class as usize;
        let mut link = piece.segments;
        while link != NONE {
            let segment = &mut ranges.segments[link as usize];
            (segment.home, segment.used_in_loop, link) = (reg, piece.is_used, segment.link);
            let segment = *segment;
            let value = &mut ranges.values[segment.value.index()];
            if segment.block == value.def_block {
                value.home = reg;
            }
            let summary = &mut self.summaries[segment.block as usize];
            summary.somewhere.insert(reg);
            if is_whole(&segment) {
                summary.throughout.insert(reg);
                summary.count[class] += 1;
                continue;
            }
            self.taken[segment.positions()].iter_mut().for_each(|taken| taken.insert(reg));
            if !is_local(&segment) {
                for pressure in &mut ranges.pressure[segment.positions()] {
                    pressure[class] = pressure[class].saturating_add(1);
                    summary.peak[class] = summary.peak[class].max(pressure[class]);
                }
            }
        }
        let is_first = web.reg.is_none();
        if is_first {
            web.reg = reg;
        } else if web.reg == reg {
            return;
        }
        // A later choice concerns only the loops just within this one, whose pieces stand before it.
        let others = if is_first { web.pieces.range() } else { index.saturating_sub(MAX_CLAIMS)..index };
        for other in
            others.filter(|&other| if is_first { other != index } else { self.pieces[other].outer == index as u32 })
        {
            let other = &self.pieces[other];
            let claim = &mut self.claims[other.region as usize][reg.index()];
            *claim = other.priority().max(*claim);
            for segment in segments_of(ranges, other) {
                self.summaries[segment.block as usize].claimed.insert(reg);
            }
        }
    }
}

impl Piece {
    /// The bits of a positive float, which order as it does. A short piece stands in the way of few others.
    fn priority(&self) -> u32 {
        ((self.weight + self.call_cost.min(self.weight)) / (self.length as f32).sqrt()).to_bits()
    }

    fn new(web: u32, region: u32) -> Self {
        Self {
            web,
            region,
            segments: NONE,
            outer: NONE,
            weight: 0.0,
            call_cost: 0.0,
            length: 4,
            is_written: false,
            is_used: false,
            enters_loop: false,
            reg: Reg::NONE,
        }
    }
}

#[inline]
fn segments_of<'a>(ranges: &'a Ranges, piece: &Piece) -> impl Iterator<Item = &'a Segment> {
    std::iter::successors(ranges.segments.get(piece.segments as usize), |last| ranges.segments.get(last.link as usize))
}

#[inline]
fn is_whole(segment: &Segment) -> bool {
    segment.live_in && segment.live_out
}

/// Local values are part of the pressure from the start.
#[inline]
fn is_local(segment: &Segment) -> bool {
    !segment.live_in && !segment.live_out
}

#[inline]
fn union(sets: &[RegSet]) -> RegSet {
    sets.iter().fold(RegSet::EMPTY, |all, &set| all | set)
}

#[inline]
fn peaks(pressure: &[[u8; 2]]) -> [u8; 2] {
    pressure.iter().fold([0; 2], |most, here| [most[0].max(here[0]), most[1].max(here[1])])
}
