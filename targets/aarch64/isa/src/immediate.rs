//! The constants that instructions can hold, and the shortest ways to make the others.

use crate::{Word, op};

const fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Word {
    /// Completes `add`, `sub` or a comparison. A negative number turns either into the other.
    #[inline]
    pub const fn with_addend(self, number: i64) -> Option<Self> {
        let (word, size) = (if number < 0 { Self(self.0 ^ 1 << 30) } else { self }, number.unsigned_abs());
        if size < 1 << 12 {
            Some(word.at(10, size as u32))
        } else if size & 0xfff == 0 && size < 1 << 24 {
            Some(word.at(22, 1).at(10, (size >> 12) as u32))
        } else {
            None
        }
    }

    /// Completes a logical instruction. It can hold a rotated run of ones, repeated to fill the register.
    pub const fn with_mask(self, is_wide: bool, mask: u64) -> Option<Self> {
        let mask = if is_wide { mask } else { (mask & ones(32)) * (1 << 32 | 1) };
        if mask == 0 || mask == u64::MAX {
            return None;
        }
        // Rotated so, a run of ones starts at bit 0 and a run of zeros ends at the top.
        let rotation = (mask & mask.wrapping_add(1)).trailing_zeros() % 64;
        let normal = mask.rotate_right(rotation);
        let (length, period) = (normal.trailing_ones(), normal.trailing_ones() + normal.leading_zeros());
        if mask.rotate_right(period) != mask {
            return None;
        }
        let (rotation, top) = (rotation.wrapping_neg() & (period - 1), (2 * period).wrapping_neg() & 63 | (length - 1));
        Some(self.wide(is_wide).at(22, period / 64).at(16, rotation).at(10, top))
    }
}

/// The one to four instructions that put a number in a general register, which is left for the caller to name.
#[inline]
pub fn moves(number: u64) -> impl Iterator<Item = Word> + Clone {
    let is_wide = number >> 32 != 0;
    let quarter = move |number: u64, index: u32| (number >> (16 * index)) as u32 & 0xffff;
    let differing = |background: u64| {
        (0..2 << u32::from(is_wide)).fold(0u32, |set, at| set | u32::from(quarter(number ^ background, at) != 0) << at)
    };
    let (from_zeros, from_ones) = (differing(0), differing(u64::MAX));
    let (row, background, set) = match from_ones.count_ones() < from_zeros.count_ones() {
        true => (op::MOVN, u64::MAX, from_ones),
        false => (op::MOVZ, 0, from_zeros),
    };
    let (start, mut rest) = (set.trailing_zeros() % 4, set & set.wrapping_sub(1));
    let mut first = row.wide(is_wide).at(21, start).at(5, quarter(number ^ background, start));
    if rest != 0
        && let Some(mask) = op::ORR_IMM.n(31).with_mask(is_wide, number)
    {
        (first, rest) = (mask, 0);
    }
    let kept = (0..4).filter(move |at| rest >> at & 1 != 0);
    std::iter::once(first).chain(kept.map(move |at| op::MOVK.wide(is_wide).at(21, at).at(5, quarter(number, at))))
}

/// The eight bits by which `fmov` names a `float` or a `double`.
pub fn float(bits: u64, is_double: bool) -> Option<u32> {
    let (width, fraction) = if is_double { (64, 52) } else { (32, 23) };
    // The exponent is a bit, copies of its complement, and two more bits.
    let (copies, middle) = (width - fraction - 4, bits >> (fraction + 2) & ones(width - fraction - 3));
    let fits = bits & ones(fraction - 4) == 0 && (middle == 1 << copies || middle == ones(copies));
    fits.then_some((bits >> (width - 1) << 7 | bits >> (fraction - 4) & 0x7f) as u32)
}

/// The instruction that fills a vector with copies of these 64 bits.
pub fn vector(bits: u64) -> Option<Word> {
    let with = |is_other: bool, mode: u32, byte: u32| {
        op::MOVI.whole(true).at(29, is_other.into()).at(12, mode).at(16, byte >> 5).at(5, byte & 31)
    };
    let bytes = bits.to_le_bytes();
    if bytes.iter().all(|&byte| byte == 0 || byte == 0xff) {
        return Some(with(true, 14, bytes.iter().rfold(0, |set, &byte| set << 1 | u32::from(byte & 1))));
    }
    if bits.rotate_left(8) == bits {
        return Some(with(false, 14, bytes[0].into()));
    }
    if bits.rotate_left(32) != bits {
        return float(bits, true).map(|byte| with(true, 15, byte));
    }
    let shifted = |is_inverted: bool| {
        let lane = if is_inverted { !bits } else { bits } as u32;
        let in_words = (0..4).map(|at| (2 * at, lane >> (8 * at) & 0xff, 1 << (8 * at), 0));
        let in_halves = (0..2).map(|at| (8 + 2 * at, lane >> (8 * at) & 0xff, 0x1_0001 << (8 * at), 0));
        let above_ones = (1..3).map(|at| (11 + at, lane >> (8 * at) & 0xff, 1 << (8 * at), (1 << (8 * at)) - 1));
        let mut forms = in_words.chain(in_halves).chain(above_ones);
        forms.find(|&(_, byte, factor, low)| byte * factor + low == lane).map(|form| with(is_inverted, form.0, form.1))
    };
    shifted(false).or_else(|| shifted(true)).or_else(|| Some(with(false, 15, float(bits & ones(32), false)?)))
}
