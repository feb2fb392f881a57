//! Shuffles of 128 bits. With lanes of 32 bits or more, three instructions always do. Narrower ones try the shapes that
//! have a short sequence, and `pshufb`. Without that they can still move by shifts and masks, one distance at a time.

use heddle_x86_isa::table::Op;

use super::picks::{Node, Pick, Picks, distinct};
use super::{Planner, Strategy};
use crate::encode::op;
use crate::features::Feature;
use crate::vector::machine::{order, packed};
use crate::vector::operations::bitwise;

const UNCHANGED: u8 = order([0, 1, 2, 3]);

/// The immediate that takes four lanes of one register, numbered within their group of four.
fn order_of(picks: &[Pick]) -> u8 {
    order(std::array::from_fn(|index| picks[index].map_or(index as u8, |(_, at)| at % 4)))
}

impl Planner {
    pub(super) fn within(&mut self, picks: &Picks) -> Node {
        const FOR_WIDE_LANES: &[Strategy] =
            &[Planner::blend, Planner::unpack, Planner::dwords, Planner::slide, |this, picks| {
                this.blend_first(picks, Planner::dwords)
            }];
        const FOR_NARROW_LANES: &[Strategy] = &[
            Planner::blend,
            Planner::unpack,
            Planner::slide,
            Planner::words,
            Planner::unpack_groups,
            Planner::pack,
            Planner::look_up,
            |this, picks| this.blend_first(picks, |this, picks| Some(this.within(picks))),
            Planner::bytes_as_words,
            Planner::shift_and_mask,
        ];
        let picks = &picks.widest();
        let strategies = if picks.bytes >= 4 { FOR_WIDE_LANES } else { FOR_NARROW_LANES };
        picks.unchanged().or_else(|| self.cheapest(picks, strategies)).expect("one strategy takes any shuffle")
    }

    /// Of an instruction for integers and one for floats that do the same, the better.
    fn in_domain(&self, [for_integers, for_floats]: [Op; 2]) -> Op {
        if self.is_float || !self.has(for_integers) { for_floats } else { for_integers }
    }

    /// The instruction that interleaves the low or the high lanes of two registers.
    fn interleaving(&self, bytes: u8, is_high: bool) -> Op {
        let side = usize::from(is_high);
        match bytes {
            1 => packed!(punpcklbw punpckhbw)[side],
            2 => packed!(punpcklwd punpckhwd)[side],
            4 => self.in_domain([packed!(punpckldq unpcklps), packed!(punpckhdq unpckhps)][side]),
            _ => self.in_domain([packed!(punpcklqdq unpcklpd), packed!(punpckhqdq unpckhpd)][side]),
        }
    }

    fn masked(&mut self, source: Node, mask: impl Iterator<Item = u8> + Clone) -> Node {
        let mask = self.constant(mask);
        self.op(bitwise(self.features, self.is_wide, packed!(pand andps)), [source, mask])
    }

    fn unpack(&mut self, picks: &Picks) -> Option<Node> {
        // `pshufd` does as much for one source, and leaves it alone.
        if picks.bytes >= 4 && picks.sources().len() == 1 {
            return None;
        }
        [0, picks.count() / 2].into_iter().find_map(|first| {
            let operands = picks.operands_for(|index| (index % 2, first + index / 2))?;
            Some(self.op(self.interleaving(picks.bytes, first != 0), operands))
        })
    }

    /// Groups of lanes by turns from two shuffles, which have no source in common.
    fn unpack_groups(&mut self, picks: &Picks) -> Option<Node> {
        fn from_half<const IS_HIGH: bool>(this: &mut Planner, picks: &Picks) -> Option<Node> {
            let half = picks.count() / 2;
            let (bytes, sides) = [1, 2, 4, 8].into_iter().filter(|&bytes| bytes >= picks.bytes).find_map(|bytes| {
                let each = bytes / picks.bytes;
                let sides = [0, 1].map(|side| {
                    picks.by_index(|index| {
                        let at = (index >= half).eq(&IS_HIGH).then_some(index % half)?;
                        picks.get((2 * (at / each) + side) * each + at % each)
                    })
                });
                let [even, odd] = [0, 1].map(|side| sides[side].sources());
                let are_apart = !even.is_empty() && !odd.is_empty() && even.iter().all(|node| !odd.contains(node));
                are_apart.then_some((bytes, sides))
            })?;
            let operands = sides.map(|side| this.within(&side));
            Some(this.op(this.interleaving(bytes, IS_HIGH), operands))
        }
        self.cheapest(picks, &[from_half::<false>, from_half::<true>])
    }

    /// The end of one register and the start of another.
    fn slide(&mut self, picks: &Picks) -> Option<Node> {
        let count = picks.count();
        let (first, _, at) = picks.defined().find(|&(_, node, _)| node != Node::Zero)?;
        let by = Some((at + count - first) % count).filter(|&by| by != 0)?;
        let [low, high] = picks.operands_for(|index| ((index + by) / count, (index + by) % count))?;
        let (op, bytes) = match (low, high) {
            (_, Node::Zero) => (op!("psrldq x/,i8"), by * picks.bytes),
            (Node::Zero, _) => (op!("pslldq x/,i8"), 16 - by * picks.bytes),
            _ => {
                return self
                    .has(packed!(palignr))
                    .then(|| self.op_with(packed!(palignr), by * picks.bytes, [high, low]));
            }
        };
        self.has(op).then(|| self.op_with(op, bytes, [if low == Node::Zero { high } else { low }]))
    }

    /// Every lane stays in its place. This takes registers of either size.
    pub(super) fn blend(&mut self, picks: &Picks) -> Option<Node> {
        let sources = picks.is_in_place().then(|| picks.sources())?;
        let mut result = *sources.first()?;
        for (index, &next) in sources.iter().enumerate().skip(1) {
            let so_far = picks.map(|node, at| match sources[..index].contains(&node) {
                true => Some((result, at)),
                false => (node == next).then_some((node, at)),
            });
            result = self.blend_two(&so_far.widest(), result, next);
        }
        Some(result)
    }

    fn blend_two(&mut self, picks: &Picks, first: Node, second: Node) -> Node {
        let from = |picks: &Picks, bytes, wanted| {
            picks
                .split(bytes)
                .lanes
                .into_iter()
                .map(|pick| pick.is_some_and(|(node, _)| node == wanted))
                .collect::<Vec<_>>()
        };
        let immediate = |picks: &Picks, bytes| {
            from(picks, bytes, second)
                .into_iter()
                .cycle()
                .zip(0..8)
                .fold(0, |bits, (is_set, at)| bits | u8::from(is_set) << at)
        };
        let mask = |wanted| from(picks, 1, wanted).into_iter().map(|is_set| if is_set { 0xff } else { 0 });
        if picks.bytes >= 4 && self.has(packed!(blendps)) {
            let imm = immediate(picks, 4) & if self.is_wide { 0xff } else { 0xf };
            return self.op_with(self.in_domain(packed!(vpblendd blendps)), imm, [first, second]);
        }
        if let Some(kept) = [(first, second), (second, first)].into_iter().find(|it| it.1 == Node::Zero) {
            return self.masked(kept.0, mask(kept.0));
        }
        if picks.bytes >= 2
            && self.has(packed!(pblendw))
            && let Some(pattern) = picks.repeated()
        {
            return self.op_with(packed!(pblendw), immediate(&pattern, 2), [first, second]);
        }
        if picks.bytes == 4
            && let Some(operands) = picks.operands_for(|index| (u8::from(index == 0), index))
        {
            return self.op(packed!(movss), operands);
        }
        let mask = self.constant(mask(second));
        if self.features.has(Feature::Avx) {
            return self.op(packed!(pblendvb), [first, second, mask]);
        }
        let parts = [self.op(packed!(pand), [second, mask]), self.op(packed!(pandn), [mask, first])];
        self.op(packed!(por), parts)
    }

    /// If no two registers give the same lane, one blend holds all that is needed.
    pub(super) fn blend_first(&mut self, picks: &Picks, then: Strategy) -> Option<Node> {
        let sources = picks.sources();
        if sources.len() < 2 || sources.contains(&Node::Zero) || picks.bytes < 4 && !self.has(packed!(pblendw)) {
            return None;
        }
        let mut needed = picks.by_index(|_| None);
        for (_, node, at) in picks.defined() {
            if needed.lanes[usize::from(at)].replace((node, at)).is_some_and(|other| other.0 != node) {
                return None;
            }
        }
        let blended = self.blend(&needed)?;
        then(self, &picks.map(|_, at| Some((blended, at))))
    }

    /// A `pshufb` for each source, which zeroes the lanes of the others. This takes registers of either size.
    pub(super) fn look_up(&mut self, picks: &Picks) -> Option<Node> {
        const ZERO: u8 = 0x80;
        let (bytes, mut result) = (self.has(packed!(pshufb)).then(|| picks.split(1))?, None);
        for source in picks.sources().into_iter().filter(|&source| source != Node::Zero) {
            let index = |pick: &Pick| pick.filter(|pick| pick.0 == source).map_or(ZERO, |(_, at)| at % 16);
            let indices = self.constant(bytes.lanes.iter().map(index));
            let part = self.op(packed!(pshufb), [source, indices]);
            result = Some(result.map_or(part, |before| self.op(packed!(por), [before, part])));
        }
        result
    }

    /// `shufps` takes two lanes from each operand. A pair from two registers is brought into one first.
    fn dwords(&mut self, picks: &Picks) -> Option<Node> {
        let mut lanes = picks.split(4).lanes;
        for pair in lanes.chunks_mut(2) {
            let [Some((first, first_at)), Some((second, second_at))] = *pair else { continue };
            if first != second && first_at == second_at {
                let (both, at) = (self.op(self.interleaving(4, first_at >= 2), [first, second]), first_at % 2 * 2);
                pair.copy_from_slice(&[Some((both, at)), Some((both, at + 1))]);
            } else if first != second {
                let both = self.op_with(packed!(shufps), order([first_at, 0, second_at, 0]), [first, second]);
                pair.copy_from_slice(&[Some((both, 0)), Some((both, 2))]);
            }
        }
        let (low, high) = (lanes[0].or(lanes[1]), lanes[2].or(lanes[3]));
        let (low, high) = (low.or(high)?.0, high.or(low)?.0);
        let prefers_floats =
            self.features.has(Feature::Avx) && self.in_domain(packed!(pshufd shufps)) == packed!(shufps);
        Some(match low == high && !prefers_floats {
            true => self.op_with(packed!(pshufd), order_of(&lanes), [low]),
            false => self.op_with(packed!(shufps), order_of(&lanes), [low, high]),
        })
    }

    /// Lanes that are all the low or all the high halves of wider ones. Packing saturates, so they are first extended.
    fn pack(&mut self, picks: &Picks) -> Option<Node> {
        let &[parity] = &distinct(picks.defined().map(|(.., at)| at % 2))[..] else { return None };
        let [low, high] = [0, 1].map(|side| {
            let lanes = picks.lanes.chunks(picks.lanes.len() / 2).nth(side)?.iter();
            let wider = Picks::new(2 * picks.bytes, lanes.map(|pick| pick.map(|(node, at)| (node, at / 2))));
            let source = (!wider.sources().is_empty()).then(|| self.within(&wider))?;
            Some(match (picks.bytes, parity) {
                (1, 0) => self.masked(source, [0xff, 0].into_iter()),
                (1, _) => self.op_with(op!("psrlw x/,i8"), 8, [source]),
                (_, 0) if self.has(packed!(packusdw)) => self.masked(source, [0xff, 0xff, 0, 0].into_iter()),
                (_, 0) => {
                    let raised = self.op_with(op!("pslld x/,i8"), 16, [source]);
                    self.op_with(op!("psrad x/,i8"), 16, [raised])
                }
                _ => self.op_with(op!("psrad x/,i8"), 16, [source]),
            })
        });
        let op = match (picks.bytes, parity) {
            (1, _) => packed!(packuswb),
            (_, 0) if self.has(packed!(packusdw)) => packed!(packusdw),
            _ => packed!(packssdw),
        };
        Some(self.op(op, [low.or(high)?, high.or(low)?]))
    }

    /// Words of one register, if each half of the result draws on two dwords at most.
    fn words(&mut self, picks: &Picks) -> Option<Node> {
        let (2, &[mut vector]) = (picks.bytes, &picks.sources()[..]) else { return None };
        if let &[(_, at)] = &distinct(picks.lanes.iter().flatten().copied())[..]
            && picks.lanes[4..].iter().any(Option::is_some)
        {
            let half = self.op_with(packed!(pshuflw pshufhw)[usize::from(at / 4)], order([at % 4; 4]), [vector]);
            return Some(self.op_with(packed!(pshufd), order([at / 4 * 2; 4]), [half]));
        }
        let (mut lanes, mut dwords) = (picks.lanes.clone(), [0, 1, 2, 3]);
        for (words, half) in lanes.chunks_mut(4).zip(0..) {
            let needed = distinct(words.iter().flatten().map(|&(_, at)| at / 2));
            if needed.len() > 2 {
                return None;
            }
            if needed.iter().any(|dword| dword / 2 != half) {
                dwords[2 * usize::from(half)..][..needed.len()].copy_from_slice(&needed);
                words.iter_mut().flatten().for_each(|(_, at)| *at = 2 * u8::from(*at / 2 != needed[0]) + *at % 2);
            }
        }
        let orders = [order(dwords), order_of(&lanes[..4]), order_of(&lanes[4..])];
        for (op, order) in packed!(pshufd pshuflw pshufhw).into_iter().zip(orders).filter(|step| step.1 != UNCHANGED) {
            vector = self.op_with(op, order, [vector]);
        }
        Some(vector)
    }

    /// Bytes that make words once neighbours change places, or once each is doubled.
    fn bytes_as_words(&mut self, picks: &Picks) -> Option<Node> {
        if picks.bytes != 1 || self.has(packed!(pshufb)) {
            return None;
        }
        if let Some(swapped) = picks.paired([1, 0]) {
            let words = self.within(&swapped);
            let halves = [op!("psllw x/,i8"), op!("psrlw x/,i8")].map(|shift| self.op_with(shift, 8, [words]));
            return Some(self.op(packed!(por), halves));
        }
        let is_doubled = picks.lanes.chunks(2).all(|pair| pair[0].zip(pair[1]).is_none_or(|(low, high)| low == high));
        let halves = distinct(picks.defined().map(|(_, node, at)| (node, at / 8)));
        let (true, &[(source, half)]) = (is_doubled, &halves[..]) else { return None };
        let doubled = self.op(self.interleaving(1, half == 1), [source, source]);
        let words = picks.lanes.chunks(2).map(|pair| pair[0].or(pair[1]).map(|(_, at)| (doubled, at % 8)));
        Some(self.within(&Picks::new(2, words)))
    }

    fn shift_and_mask(&mut self, picks: &Picks) -> Option<Node> {
        let bytes = picks.split(1);
        let moves = || bytes.defined().map(|(to, node, at)| ((node, to as i8 - at as i8), to));
        let kinds = distinct(moves().map(|it| it.0).filter(|kind| kind.0 != Node::Zero));
        if kinds.len() > 1 && self.has(packed!(pshufb)) {
            return None;
        }
        let mut result = None;
        for kind @ (source, distance) in kinds {
            let by = distance.unsigned_abs();
            let (moved, filled) = match distance {
                0 => (source, u128::MAX),
                1.. => (self.op_with(op!("pslldq x/,i8"), by, [source]), u128::MAX << (8 * by)),
                _ => (self.op_with(op!("psrldq x/,i8"), by, [source]), u128::MAX >> (8 * by)),
            };
            let others = moves().filter(|it| it.0 != kind).fold(0u128, |mask, (_, to)| mask | 0xff << (8 * to));
            let alone =
                if filled & others == 0 { moved } else { self.masked(moved, (!others).to_le_bytes().into_iter()) };
            result = Some(result.map_or(alone, |before| self.op(packed!(por), [before, alone])));
        }
        result
    }
}
