//! Branches that reach. A branch's kind is its instruction, without the distance.

use heddle_aarch64_isa::{Extend, Word, op};
use heddle_machine::buffer::BranchForms;

use crate::registers::SCRATCH;

pub struct Branches;

fn is_address(word: Word) -> bool {
    word.0 >> 5 == op::ADR.0 >> 5
}

fn is_conditional(word: Word) -> bool {
    word != op::B && word != op::BL
}

impl BranchForms for Branches {
    #[inline]
    fn size(kind: u32, is_long: bool) -> u32 {
        match is_long {
            true if is_address(Word(kind)) => 16,
            true if is_conditional(Word(kind)) => 8,
            _ => 4,
        }
    }

    #[inline]
    fn short_reaches(kind: u32, distance: i64) -> bool {
        Word(kind).with_distance(distance).is_some()
    }

    #[inline]
    fn write(kind: u32, is_long: bool, distance: i64, out: &mut Vec<u8>) {
        // A function that is too large for `b` is refused afterwards.
        let aimed = |word: Word, distance| word.with_distance(distance).unwrap_or(word);
        let (word, mut put) = (Word(kind), |word: Word| out.extend_from_slice(&word.0.to_le_bytes()));
        if Self::size(kind, is_long) == 4 {
            put(aimed(word, distance));
        } else if is_address(word) {
            let to = word.field(0, 5) as u8;
            put(word);
            put(op::MOVZ.d(SCRATCH.0).at(5, distance as u32 & 0xffff));
            put(op::MOVK.d(SCRATCH.0).at(21, 1).at(5, distance as u32 >> 16));
            put(op::ADD.wide(true).d(to).n(to).m(SCRATCH.0).extended(Extend::SXTW, 0));
        } else {
            put(aimed(word.opposite(), 8));
            put(aimed(op::B, distance - 4));
        }
    }

    fn pad(bytes: u32, out: &mut Vec<u8>) {
        (0..bytes / 4).for_each(|_| out.extend_from_slice(&op::NOP.0.to_le_bytes()));
    }
}
