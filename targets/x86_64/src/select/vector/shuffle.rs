//! Any shuffle of two registers.
//!
//! Lanes that move together are first taken as wider ones. With four or fewer, three instructions always do. Words and
//! bytes try the shapes that have a short sequence, and otherwise take `pshufb`. Without that they move by shifts and
//! masks, one distance at a time.

use heddle_machine::code::VReg;
use heddle_plugin::{Function, Opcode, Value};
use smallvec::SmallVec;

use super::order;
use crate::encode::Size;
use crate::encode::sse::*;
use crate::features::Feature;
use crate::select::Selector;
use crate::select::build::size_of;
use crate::select::known::{is_sign_extended, is_zero_extended, numbers};

/// A register and one of its lanes; `None` if any bits will do.
type Pick = Option<(VReg, u8)>;

/// Where each lane of a result comes from.
#[derive(Clone)]
pub struct Picks {
    size: Size,
    pub lanes: SmallVec<[Pick; 16]>,
}

/// The distinct items, in order.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> SmallVec<[T; 4]> {
    items.fold(SmallVec::new(), |mut found, item| {
        if !found.contains(&item) {
            found.push(item);
        }
        found
    })
}

impl Picks {
    /// Lanes past the last of `lanes` are undefined.
    pub fn new(size: Size, lanes: impl IntoIterator<Item = Pick>) -> Self {
        let padded = lanes.into_iter().chain(std::iter::repeat(None));
        Self { size, lanes: padded.take(16 / usize::from(size.bytes())).collect() }
    }

    pub fn sources(&self) -> SmallVec<[VReg; 4]> {
        distinct(self.lanes.iter().flatten().map(|pick| pick.0))
    }

    fn count(&self) -> u8 {
        self.lanes.len() as u8
    }

    /// The same shuffle of lanes twice as wide. `halves` says which half of a wide lane each of a pair must be.
    fn paired(&self, halves: [u8; 2]) -> Option<Self> {
        let lanes = self.lanes.chunks(2).map(|pair| {
            let wide = distinct(pair.iter().flatten().map(|&(source, at)| (source, at / 2)));
            let fits = pair.iter().zip(halves).all(|(pick, half)| pick.is_none_or(|(_, at)| at % 2 == half));
            (fits && wide.len() < 2).then(|| wide.first().copied())
        });
        Some(Self { size: Size::of_bits(2 * self.size.bits()), lanes: lanes.collect::<Option<_>>()? })
    }

    /// The operands with which an instruction does this shuffle. For each lane of its result, `shape` gives the
    /// operand and the lane that it takes.
    fn operands_for(&self, shape: impl Fn(u8) -> (u8, u8)) -> Option<[VReg; 2]> {
        let mut operands = [None; 2];
        for (pick, index) in self.lanes.iter().zip(0..) {
            let (Some((source, at)), (side, wanted)) = (*pick, shape(index)) else { continue };
            if at != wanted || *operands[usize::from(side)].get_or_insert(source) != source {
                return None;
            }
        }
        Some([operands[0].or(operands[1])?, operands[1].or(operands[0])?])
    }

    /// The two registers of which this takes every other lane, from lane `first` on.
    fn every_other(&self, first: u8) -> Option<[VReg; 2]> {
        let half = self.count() / 2;
        self.operands_for(|index| (index / half, index % half * 2 + first))
    }
}

/// The immediate that takes four lanes of one register, numbered within their half of it.
fn order_of(picks: &[Pick]) -> u8 {
    order(std::array::from_fn(|index| picks[index].map_or(index as u8, |(_, at)| at % 4)))
}

const UNCHANGED: u8 = order([0, 1, 2, 3]);

impl Selector<'_, '_> {
    pub(super) fn select_shuffle(&mut self, value: Value) -> VReg {
        let (function, ty) = (self.function, self.function.ty(value));
        let ([first, second, mask], count) = (function.operand_array(value), u64::from(ty.lanes()));
        let picks = numbers(function, mask).map(|number| {
            let number = number?;
            Some((self.defined(if number < count { first } else { second })?, (number % count) as u8))
        });
        let picks = Picks::new(size_of(ty.lane()), picks);
        let both_are = |test: fn(&Function<'_>, Value, u32) -> bool| {
            [first, second]
                .iter()
                .all(|&source| function.opcode(source) == Opcode::Poison || test(function, source, 2 * ty.bits()))
        };
        // Packing saturates, which changes nothing in lanes that are already in its range.
        match (picks.size, picks.every_other(0)) {
            (Size::Byte, Some([low, high])) if both_are(is_zero_extended) => self.combine(PACKUSWB, low, high),
            (Size::Byte, Some([low, high])) if both_are(is_sign_extended) => self.combine(PACKSSWB, low, high),
            (Size::Word, Some([low, high])) if both_are(is_sign_extended) => self.combine(PACKSSDW, low, high),
            _ => self.shuffle(&picks),
        }
    }

    pub(super) fn shuffle(&mut self, picks: &Picks) -> VReg {
        if let Some([source, _]) = picks.operands_for(|index| (0, index)) {
            return source;
        }
        if let Some(wider) = picks.paired([0, 1]).filter(|_| picks.size < Size::Qword) {
            return self.shuffle(&wider);
        }
        let (sources, half) = (picks.sources(), picks.count() / 2);
        if sources.is_empty() {
            return self.vector_constant(0);
        }
        // `pshufd` does as much for one source, and leaves it alone.
        if sources.len() == 2 || picks.size < Size::Dword {
            let unpacks = [[PUNPCKLBW, PUNPCKHBW], [PUNPCKLWD, PUNPCKHWD], [UNPCKLPS, UNPCKHPS], [UNPCKLPD, UNPCKHPD]];
            for (op, first) in unpacks[picks.size as usize].into_iter().zip([0, half]) {
                if let Some([even, odd]) = picks.operands_for(|index| (index % 2, first + index / 2)) {
                    return self.combine(op, even, odd);
                }
            }
        }
        if self.has(Feature::Ssse3)
            && let Some(result) = self.align_or_blend(picks)
        {
            return result;
        }
        let short = match picks.size {
            Size::Byte | Size::Word if self.has(Feature::Ssse3) && sources.len() == 1 => None,
            Size::Byte => self.pack(picks).or_else(|| self.bytes_as_words(picks)),
            Size::Word => self.permute_words(picks).or_else(|| self.pack(picks)),
            Size::Dword => Some(self.shuffle_dwords(&picks.lanes)),
            _ => {
                let halves = |pick: &Pick| [0, 1].map(|half| pick.map(|(source, at)| (source, 2 * at + half)));
                Some(self.shuffle_dwords(&Picks::new(Size::Dword, picks.lanes.iter().flat_map(halves)).lanes))
            }
        };
        short.unwrap_or_else(|| if self.has(Feature::Ssse3) { self.look_up(picks) } else { self.shift_and_mask(picks) })
    }

    /// The shuffles of two registers that `palignr` or `pblendw` does.
    fn align_or_blend(&mut self, picks: &Picks) -> Option<VReg> {
        let (&[first, second], count, bytes) = (&picks.sources()[..], picks.count(), picks.size.bytes()) else {
            return None;
        };
        for by in 1..count {
            if let Some([low, high]) = picks.operands_for(|index| ((index + by) / count, (index + by) % count)) {
                return Some(self.combine_named("vpalignr", high, low, Some(by * bytes)));
            }
        }
        let is_blend = picks.lanes.iter().zip(0..).all(|(pick, index)| pick.is_none_or(|(_, at)| at == index));
        (is_blend && bytes > 1 && self.has(Feature::Sse41)).then(|| {
            let is_second = |word: &u8| picks.lanes[usize::from(2 * word / bytes)].is_some_and(|pick| pick.0 == second);
            let mask = (0..8).filter(is_second).fold(0, |mask, word| mask | 1 << word);
            self.combine_named("vpblendw", first, second, Some(mask))
        })
    }

    /// A `pshufb` for each source, which zeroes the lanes of the others.
    fn look_up(&mut self, picks: &Picks) -> VReg {
        const ZERO: u8 = 0x80;
        let (bytes, mut result) = (picks.size.bytes(), None);
        for source in picks.sources() {
            let indices = std::array::from_fn(|byte| match picks.lanes[byte / usize::from(bytes)] {
                Some((from, at)) if from == source => at * bytes + byte as u8 % bytes,
                _ => ZERO,
            });
            let indices = self.vector_constant(u128::from_le_bytes(indices));
            let part = self.combine_named("vpshufb", source, indices, None);
            result = Some(result.map_or(part, |before| self.combine(POR, before, part)));
        }
        result.expect("a shuffle has a source")
    }

    /// `shufps` takes two lanes from each operand. A pair from two registers is brought into one first.
    fn shuffle_dwords(&mut self, picks: &[Pick]) -> VReg {
        let mut picks: [Pick; 4] = std::array::from_fn(|index| picks[index]);
        for pair in picks.chunks_mut(2) {
            if let [Some((first, first_at)), Some((second, second_at))] = *pair
                && first != second
            {
                let both = self.combine_with(SHUFPS, first, second, Some(order([first_at, 0, second_at, 0])));
                pair.copy_from_slice(&[Some((both, 0)), Some((both, 2))]);
            }
        }
        match (picks[0].or(picks[1]), picks[2].or(picks[3])) {
            (Some((low, _)), Some((high, _))) if low != high => {
                self.combine_with(SHUFPS, low, high, Some(order_of(&picks)))
            }
            (low, high) => self.permute(PSHUFD, low.or(high).expect("a shuffle has a source").0, order_of(&picks)),
        }
    }

    /// Every other word or byte of two registers. Packing saturates, so the lanes are first brought into its range.
    fn pack(&mut self, picks: &Picks) -> Option<VReg> {
        let (is_odd, [first, second]) = (0..2).find_map(|first| Some((first == 1, picks.every_other(first)?)))?;
        let mut in_range = |source: VReg| match (picks.size, is_odd) {
            (Size::Byte, true) => self.shifted(PSRLW_IMM, source, 8),
            (Size::Byte, false) => self.masked(source, u128::MAX / 0x101),
            (_, true) => self.shifted(PSRAD_IMM, source, 16),
            (_, false) => {
                let raised = self.shifted(PSLLD_IMM, source, 16);
                self.shifted(PSRAD_IMM, raised, 16)
            }
        };
        let low = in_range(first);
        let high = if second == first { low } else { in_range(second) };
        Some(self.combine(if picks.size == Size::Byte { PACKUSWB } else { PACKSSDW }, low, high))
    }

    /// Words of one register, if each half of the result draws on two dwords at most.
    fn permute_words(&mut self, picks: &Picks) -> Option<VReg> {
        let &[mut vector] = &picks.sources()[..] else { return None };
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
        for (op, order) in [(PSHUFD, order(dwords)), (PSHUFLW, order_of(&lanes[..4])), (PSHUFHW, order_of(&lanes[4..]))]
        {
            if order != UNCHANGED {
                vector = self.permute(op, vector, order);
            }
        }
        Some(vector)
    }

    /// Bytes that make words once each is doubled, or once neighbours change places.
    fn bytes_as_words(&mut self, picks: &Picks) -> Option<VReg> {
        if let Some(swapped) = picks.paired([1, 0]) {
            let words = self.shuffle(&swapped);
            let (high, low) = (self.shifted(PSLLW_IMM, words, 8), self.shifted(PSRLW_IMM, words, 8));
            return Some(self.combine(POR, high, low));
        }
        let is_doubled = picks.lanes.chunks(2).all(|pair| pair[0].zip(pair[1]).is_none_or(|(low, high)| low == high));
        let halves = distinct(picks.lanes.iter().flatten().map(|&(source, at)| (source, at / 8)));
        let (true, &[(source, half)]) = (is_doubled, &halves[..]) else { return None };
        let doubled = self.combine([PUNPCKLBW, PUNPCKHBW][usize::from(half)], source, source);
        let words = picks.lanes.chunks(2).map(|pair| pair[0].or(pair[1]).map(|(_, at)| (doubled, at % 8)));
        Some(self.shuffle(&Picks::new(Size::Word, words)))
    }

    fn shift_and_mask(&mut self, picks: &Picks) -> VReg {
        let (bytes, lane_mask) = (picks.size.bytes() as i8, u128::MAX >> (128 - picks.size.bits()));
        let moves = || {
            picks.lanes.iter().zip(0..).filter_map(|(pick, to)| pick.map(|(source, at)| (source, to - at as i8, to)))
        };
        let lanes_of = |keep: &dyn Fn(VReg, i8) -> bool| {
            let kept = moves().filter(|&(source, distance, _)| keep(source, distance));
            kept.fold(0, |mask, (.., to)| mask | lane_mask << (8 * bytes * to))
        };
        let mut result = None;
        for (source, distance) in distinct(moves().map(|(source, distance, _)| (source, distance))) {
            let by = (distance * bytes).unsigned_abs();
            let (moved, filled) = match distance {
                0 => (source, u128::MAX),
                1.. => (self.shifted(PSLLDQ_IMM, source, by), u128::MAX << (8 * by)),
                _ => (self.shifted(PSRLDQ_IMM, source, by), u128::MAX >> (8 * by)),
            };
            let others = lanes_of(&|other, far| (other, far) != (source, distance));
            let alone = if filled & others == 0 { moved } else { self.masked(moved, !others) };
            result = Some(result.map_or(alone, |before| self.combine(POR, before, alone)));
        }
        result.expect("a shuffle has a source")
    }
}
