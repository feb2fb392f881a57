//! The instruction table: one [`Row`] for each way to encode a mnemonic.
//!
//! The rows are written in the text files beside this one, and expanded while the crate is compiled. They hold no
//! pointers, so a process that never reads them never touches their pages. Code names a row by an [`Op`], which a
//! constant finds by the row's text.

mod index;
mod notation;

use self::index::Table;
use crate::text::split;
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

/// Which operand goes to each field of an instruction. A field that takes none has [`Slots::NONE`].
#[derive(Clone, Copy, Debug)]
pub struct Slots {
    pub reg: u8,
    pub vex: u8,
    /// ModRM's `rm`, unless `is_in_opcode`.
    pub rm: u8,
    pub is_in_opcode: bool,
    /// An immediate of `last_bytes`, or a register in the last byte.
    pub last: u8,
    pub last_bytes: u8,
    /// Whether `reg` and `rm` name registers of one byte.
    pub is_byte: [bool; 2],
}

impl Slots {
    pub const NONE: u8 = u8::MAX;

    const fn of(operands: &[Operand]) -> Self {
        let none = Self::NONE;
        let mut slots = Self {
            reg: none,
            vex: none,
            rm: none,
            is_in_opcode: false,
            last: none,
            last_bytes: 0,
            is_byte: [false; 2],
        };
        let mut at = 0;
        while (at as usize) < operands.len() {
            match operands[at as usize] {
                Operand::Register(class, Slot::Reg) => {
                    (slots.reg, slots.is_byte[0]) = (at, matches!(class, Class::Byte))
                }
                Operand::Register(_, Slot::Vex) => slots.vex = at,
                Operand::Register(_, Slot::LastByte) => (slots.last, slots.last_bytes) = (at, 1),
                operand @ (Operand::Register(class, _) | Operand::Either(class, _)) => {
                    (slots.rm, slots.is_byte[1]) = (at, matches!(class, Class::Byte));
                    slots.is_in_opcode = matches!(operand, Operand::Register(_, Slot::Opcode));
                }
                Operand::Memory(_) | Operand::Gather(_) => slots.rm = at,
                Operand::Immediate(bytes) | Operand::SignExtended(bytes) => {
                    (slots.last, slots.last_bytes) = (at, bytes)
                }
                Operand::Absolute(_) | Operand::Fixed(_) | Operand::One | Operand::Relative(_) => {}
            }
            at += 1;
        }
        slots
    }
}

/// A mnemonic, in place.
#[derive(Clone, Copy, Debug)]
struct Name {
    letters: [u8; 18],
    len: u8,
}

impl Name {
    const EMPTY: Self = Self { letters: [0; 18], len: 0 };

    const fn push(&mut self, piece: &[u8]) {
        let free = self.letters.split_at_mut(self.len as usize).1;
        free.split_at_mut(piece.len()).0.copy_from_slice(piece);
        self.len += piece.len() as u8;
    }

    const fn bytes(&self) -> &[u8] {
        self.letters.split_at(self.len as usize).0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    name: Name,
    operands: [Operand; 4],
    operand_count: u8,
    pub encoding: Encoding,
    pub slots: Slots,
    /// The bytes of the operation, as a suffix in AT&T's syntax states them, or 0.
    pub size: u8,
    /// What the processor must have. A row with a VEX prefix and vector operands needs AVX as well.
    pub feature: Feature,
    /// The row itself, and what [`Op::vex`] and [`Op::long`] give.
    ops: [Op; 3],
}

impl Row {
    const EMPTY: Self = Self {
        name: Name::EMPTY,
        operands: [Operand::One; 4],
        operand_count: 0,
        encoding: Encoding::EMPTY,
        slots: Slots::of(&[]),
        size: 0,
        feature: Feature::Base,
        ops: [Op::NONE; 3],
    };

    /// As Intel's manual has it.
    pub const fn mnemonic(&self) -> &str {
        match str::from_utf8(self.name.bytes()) {
            Ok(mnemonic) => mnemonic,
            Err(_) => panic!("the table is ASCII"),
        }
    }

    /// In Intel's order: the destination comes first.
    #[inline]
    pub const fn operands(&self) -> &[Operand] {
        self.operands.split_at(self.operand_count as usize).0
    }
}

/// The number of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Op(u16);

impl Op {
    /// Stands where a family of instructions has a gap. It has no row.
    pub const NONE: Self = Self(u16::MAX);

    #[inline]
    pub const fn of(row: &Row) -> Self {
        row.ops[0]
    }

    #[inline]
    pub const fn to_raw(self) -> u16 {
        self.0
    }

    /// The inverse of [`Self::to_raw`], within one build.
    #[inline]
    pub fn from_raw(number: u16) -> Option<Self> {
        (usize::from(number) < ROWS.len() || number == Self::NONE.0).then_some(Self(number))
    }

    /// The row that the table's notation writes so, with its sizes spelled out: `"vaddps y,~y,y/m256"`.
    ///
    /// Use it in a constant. The search then costs nothing, and a row that does not exist is a compile error.
    pub const fn named(text: &str) -> Self {
        Self::find(&[text], 0).expect("the table has no such row")
    }

    /// Likewise for a text in pieces, of which only the last has operands. A capital `V` among them stands for so many
    /// `bytes`, and an `S` in the mnemonic for the `ss` or `sd` of that size.
    pub const fn find(mut pieces: &[&str], bytes: u8) -> Option<Self> {
        let (mut name, mut list): (_, &[u8]) = (Name::EMPTY, b"");
        while let [piece, rest @ ..] = pieces {
            let (mnemonic, operands) = split(piece.as_bytes(), b' ');
            let (before, after) = split(mnemonic, b'S');
            name.push(before);
            if let Some(after) = after {
                name.push(if bytes == 4 { b"ss" } else { b"sd" });
                name.push(after);
            }
            (pieces, list) = (rest, if let Some(operands) = operands { operands } else { b"" });
        }
        let (operands, count) = notation::operands(list, bytes);
        TABLE.find(name.bytes(), operands.split_at(count as usize).0)
    }

    #[inline]
    pub const fn row(self) -> &'static Row {
        &TABLE.rows[self.0 as usize]
    }

    /// The VEX form of an SSE instruction; any other is its own. It may have one operand more: the first, as a source.
    #[inline]
    pub const fn vex(self) -> Self {
        self.row().ops[1]
    }

    /// The 256-bit form of an SSE or VEX instruction, or [`Self::NONE`].
    #[inline]
    pub const fn long(self) -> Self {
        self.row().ops[2]
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(ROWS.get(usize::from(self.0)).map_or("none", Row::mnemonic))
    }
}

const TEXT: &str = concat!(
    include_str!("general.txt"),
    include_str!("system.txt"),
    include_str!("x87.txt"),
    include_str!("float.txt"),
    include_str!("packed.txt"),
);

#[allow(long_running_const_eval)]
static TABLE: Table = Table::new(TEXT.as_bytes());

/// Every row. Of two that encode the same instruction in as many bytes, the first is the usual one.
pub static ROWS: &[Row] = TABLE.rows.split_at(TABLE.count).0;

/// See [`Op::named`].
pub const fn row(text: &str) -> Row {
    *Op::named(text).row()
}

/// The rows of a mnemonic, in the table's order.
#[inline]
pub const fn rows_of(mnemonic: &str) -> &'static [Row] {
    TABLE.rows_of(mnemonic.as_bytes())
}
