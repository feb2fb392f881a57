//! The instruction table: one [`Row`] for each way to encode a mnemonic.
//!
//! The rows are written in the text files beside this one, and expanded while the crate is compiled. They hold no
//! pointers, so a process that never reads them never touches their pages. Code names a row by [`row`] in a constant.

mod notation;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::text::{same_bytes, split};
use crate::{Class, Encoding, Feature, Register};

/// Where the number of a register is encoded.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Slot {
    Reg,
    Rm,
    Vex,
    Opcode,
    /// The high half of an immediate byte.
    LastByte,
}

/// What an operand may be. Sizes are in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Register(Class, Slot),
    /// A register, or so much memory.
    Either(Class, u8),
    /// The size is 0 if the instruction has no use for one.
    Memory(u8),
    /// Memory with a vector for its index.
    Gather(Class),
    /// So much memory at a 64-bit address.
    Absolute(u8),
    Fixed(Register),
    Immediate(u8),
    /// An immediate that is shorter than the operation.
    SignExtended(u8),
    /// The count of a shift by one.
    One,
    /// The distance from the end of the instruction to a branch's target.
    Relative(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    mnemonic: [u8; 18],
    mnemonic_len: u8,
    operands: [Operand; 4],
    operand_count: u8,
    pub encoding: Encoding,
    /// The bytes of the operation, as a suffix in AT&T's syntax states them, or 0.
    pub size: u8,
    /// What the processor must have. A row with a VEX prefix and vector operands needs AVX as well.
    pub feature: Feature,
}

impl Row {
    const EMPTY: Self = Self {
        mnemonic: [0; 18],
        mnemonic_len: 0,
        operands: [Operand::One; 4],
        operand_count: 0,
        encoding: Encoding::EMPTY,
        size: 0,
        feature: Feature::Base,
    };

    /// As Intel's manual has it.
    pub const fn mnemonic(&self) -> &str {
        match str::from_utf8(self.mnemonic.split_at(self.mnemonic_len as usize).0) {
            Ok(mnemonic) => mnemonic,
            Err(_) => panic!("the table is ASCII"),
        }
    }

    /// In Intel's order: the destination comes first.
    pub const fn operands(&self) -> &[Operand] {
        self.operands.split_at(self.operand_count as usize).0
    }
}

const TEXT: &str = concat!(
    include_str!("general.txt"),
    include_str!("system.txt"),
    include_str!("x87.txt"),
    include_str!("float.txt"),
    include_str!("packed.txt"),
);

/// More than the table needs. Counting first would expand it twice.
const CAPACITY: usize = 2400;

#[allow(long_running_const_eval)]
const EXPANDED: &([Row; CAPACITY], usize) = &{
    let mut rows = [Row::EMPTY; CAPACITY];
    let count = notation::expand(TEXT.as_bytes(), &mut rows);
    (rows, count)
};

/// Every row. Of two that encode the same instruction in as many bytes, the first is the usual one.
pub static ROWS: &[Row] = EXPANDED.0.split_at(EXPANDED.1).0;

/// The row that the table's notation writes so, with its sizes spelled out: `row("vaddps y,~y,y/m256")`.
///
/// Use it in a constant. The search then costs nothing, and a row that does not exist is a compile error.
pub const fn row(text: &str) -> Row {
    const fn shape(operand: Operand) -> [u8; 3] {
        match operand {
            Operand::Register(class, slot) => [0, class as u8, slot as u8],
            Operand::Either(class, bytes) => [1, class as u8, bytes],
            Operand::Memory(bytes) => [2, 0, bytes],
            Operand::Gather(class) => [3, class as u8, 0],
            Operand::Absolute(bytes) => [4, 0, bytes],
            Operand::Fixed(register) => [5, register.class as u8, register.number],
            Operand::Immediate(bytes) => [6, 0, bytes],
            Operand::SignExtended(bytes) => [7, 0, bytes],
            Operand::One => [8, 0, 0],
            Operand::Relative(bytes) => [9, 0, bytes],
        }
    }
    let (mnemonic, list) = split(text.as_bytes(), b' ');
    let (operands, count) = notation::operands(if let Some(list) = list { list } else { b"" });
    let mut rows = ROWS;
    while let [row, rest @ ..] = rows {
        let mut is_same = row.operand_count == count
            && row.mnemonic_len as usize == mnemonic.len()
            && same_bytes(row.mnemonic().as_bytes(), mnemonic);
        let mut index = 0;
        while is_same && index < count as usize {
            is_same = same_bytes(&shape(row.operands[index]), &shape(operands[index]));
            index += 1;
        }
        if is_same {
            return *row;
        }
        rows = rest;
    }
    panic!("the table has no such row")
}

/// The rows of a mnemonic, in the table's order.
pub fn rows_of(mnemonic: &str) -> &'static [&'static Row] {
    static INDEX: LazyLock<FxHashMap<&str, Vec<&Row>>> = LazyLock::new(|| {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for row in ROWS {
            index.entry(row.mnemonic()).or_default().push(row);
        }
        index
    });
    INDEX.get(mnemonic).map_or(&[], Vec::as_slice)
}
