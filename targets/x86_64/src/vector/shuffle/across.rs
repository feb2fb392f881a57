//! Shuffles that may move lanes from one half of a 256-bit register to the other.

use super::picks::{Node, Pick, Picks, distinct};
use super::{Planner, Step};
use crate::features::Feature;
use crate::vector::machine::{order, packed};

impl Planner {
    pub(super) fn shuffle(&mut self, picks: &Picks) -> Node {
        let picks = &picks.widest();
        let planned = match picks.unchanged().or_else(|| self.broadcast(picks)) {
            Some(result) => Some(result),
            // Any instruction on the low half clears the high one.
            None if picks.is_wide() && picks.half(1).sources()[..] == [Node::Zero] => self.half_by_half(picks),
            None if picks.is_wide() => self.wide(picks),
            None if picks.stays_in_halves() => Some(self.within(picks)),
            None => self.cheapest(picks, &[|this, picks| Some(this.after_extracting(picks)), Self::as_low_half]),
        };
        planned.expect("one strategy takes any shuffle")
    }

    fn broadcast(&mut self, picks: &Picks) -> Option<Node> {
        let &[(source, 0)] = &distinct(picks.lanes.iter().flatten().copied())[..] else { return None };
        let op = match picks.bytes {
            8 if !self.is_wide => packed!(movddup),
            bytes => packed!(vpbroadcastb vpbroadcastw vpbroadcastd vpbroadcastq)[bytes.ilog2() as usize],
        };
        self.has(op).then(|| self.op(op, [source]))
    }

    /// A narrow result, once each high half that it needs has a register of its own.
    fn after_extracting(&mut self, picks: &Picks) -> Node {
        let (halves, each) = (picks.source_halves(), picks.per_half());
        let extract = |&(node, half): &(Node, u8)| if half == 0 { node } else { self.add(Step::HighHalf(node)) };
        let registers: Vec<Node> = halves.iter().map(extract).collect();
        let moved =
            picks.map(|node, at| Some((registers[halves.iter().position(|&it| it == (node, at / each))?], at % each)));
        self.sized(false, |this| this.within(&moved))
    }

    fn as_low_half(&mut self, picks: &Picks) -> Option<Node> {
        let padded = Picks::new(picks.bytes, (0..2 * picks.count()).map(|index| picks.get(index)));
        self.sized(true, |this| this.wide(&padded))
    }

    fn wide(&mut self, picks: &Picks) -> Option<Node> {
        let strategies: &[super::Strategy] = &[
            Self::in_halves,
            Self::halves_last,
            Self::halves_first,
            Self::permute,
            Self::permute_last::<8>,
            Self::permute_last::<4>,
            |this, picks| this.blend_first(picks, Self::permute),
            Self::permute_each,
            Self::half_by_half,
        ];
        self.cheapest(picks, strategies)
    }

    /// No lane leaves its half.
    fn in_halves(&mut self, picks: &Picks) -> Option<Node> {
        let picks = &Some(picks.widest()).filter(Picks::stays_in_halves)?;
        if let Some(source) = picks.unchanged() {
            return Some(source);
        }
        if picks.bytes < 4 && !self.features.has(Feature::Avx2) {
            return None;
        }
        match picks.repeated() {
            Some(pattern) => Some(self.within(&pattern)),
            None => self
                .cheapest(picks, &[Self::blend, |this, picks| this.blend_first(picks, Self::in_halves), Self::look_up]),
        }
    }

    /// A register of two halves. One that is not needed may stay as it is.
    fn halves(&mut self, low: Option<(Node, u8)>, high: Option<(Node, u8)>) -> Node {
        match (low.or(high.map(|(node, _)| (node, 0))), high.or(low.map(|(node, _)| (node, 1)))) {
            (Some((node, 0)), Some((same, 1))) if node == same => node,
            (Some(low), Some(high)) => self.add(Step::Halves([low, high])),
            _ => Node::Zero,
        }
    }

    /// Brings the halves that each half of the result needs to that side.
    fn halves_first(&mut self, picks: &Picks) -> Option<Node> {
        let (needed, each) = ([0, 1].map(|side| picks.half(side).source_halves()), picks.per_half());
        let rows = 0..needed[0].len().max(needed[1].len());
        let registers: Vec<Node> =
            rows.map(|row| self.halves(needed[0].get(row).copied(), needed[1].get(row).copied())).collect();
        self.in_halves(&picks.by_index(|index| {
            let (side, (node, at)) = (index / each, picks.get(index)?);
            let half = if node == Node::Zero { 0 } else { at / each };
            let row = needed[usize::from(side)].iter().position(|&it| it == (node, half))?;
            Some((registers[row], side * each + at % each))
        }))
    }

    /// Each half of the result is one half of a shuffle within halves, whose other half a neighbour may want.
    fn halves_last(&mut self, picks: &Picks) -> Option<Node> {
        let mut halves = [None; 2];
        for (side, made) in (0..).zip(&mut halves) {
            let wanted = picks.half(side);
            let sides = distinct(wanted.source_halves().into_iter().filter(|it| it.0 != Node::Zero).map(|it| it.1));
            let pattern = wanted.local().widest();
            let is_possible = pattern.bytes >= 4 || self.features.has(Feature::Avx2);
            *made = match sides[..] {
                [] => wanted.sources().first().map(|_| (Node::Zero, side)),
                [from] if is_possible => Some((self.within(&pattern), from)),
                _ => return None,
            };
        }
        Some(self.halves(halves[0], halves[1]))
    }

    fn half_by_half(&mut self, picks: &Picks) -> Option<Node> {
        let [low, high] = [0, 1].map(|side| {
            let wanted = picks.half(side);
            (!wanted.sources().is_empty()).then(|| (self.after_extracting(&wanted), 0))
        });
        Some(self.halves(low, high))
    }

    /// Any lanes of 32 or 64 bits of one register.
    fn permute(&mut self, picks: &Picks) -> Option<Node> {
        let (&[source], picks) = (&picks.sources()[..], picks.widest()) else { return None };
        let source_of = |index| picks.get(index).map_or(index, |(_, at)| at);
        match picks.bytes {
            _ if picks.is_in_place() => Some(source),
            _ if !self.features.has(Feature::Avx2) => None,
            8 => Some(self.op_with(packed!(vpermq), order([0, 1, 2, 3].map(source_of)), [source])),
            4 => {
                let indices = self.constant((0..8).flat_map(|index| [source_of(index), 0, 0, 0]));
                Some(self.op(packed!(vpermd), [indices, source]))
            }
            _ => None,
        }
    }

    /// Makes each group of so many bytes in the half that its lanes come from, and then moves the groups.
    fn permute_last<const BYTES: u8>(&mut self, picks: &Picks) -> Option<Node> {
        let (each, slots) = (usize::from(BYTES / picks.bytes), 16 / BYTES);
        if each == 0 || !self.features.has(Feature::Avx2) {
            return None;
        }
        let (mut inner, mut places, mut taken) = (picks.by_index(|_| None), Vec::new(), [0; 2]);
        for group in picks.lanes.chunks(each) {
            let side_of = |pick: &Pick| pick.map(|(_, at)| at / picks.per_half());
            places.push(match distinct(group.iter().filter_map(side_of))[..] {
                [] => None,
                [side] if taken[usize::from(side)] < slots => {
                    let place = side * slots + taken[usize::from(side)];
                    taken[usize::from(side)] += 1;
                    inner.lanes[usize::from(place) * each..][..each].copy_from_slice(group);
                    Some(place)
                }
                _ => return None,
            });
        }
        let groups = self.in_halves(&Picks::new(inner.bytes, inner.lanes))?;
        self.permute(&Picks::new(BYTES, places.iter().map(|place| place.map(|place| (groups, place)))))
    }

    /// Moves the lanes of each register to their places, and blends.
    fn permute_each(&mut self, picks: &Picks) -> Option<Node> {
        let sources = picks.sources();
        let only = |source| picks.map(|node, at| (node == source).then_some((node, at)));
        let moved: Vec<Node> = sources.iter().map(|&source| self.permute(&only(source))).collect::<Option<_>>()?;
        self.in_halves(&picks.by_index(|index| {
            let (node, _) = picks.get(index)?;
            Some((moved[sources.iter().position(|&source| source == node)?], index))
        }))
    }
}
