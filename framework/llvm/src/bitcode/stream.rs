//! LLVM's bitstream: nested blocks of records, each a code and some numbers, packed by abbreviations.

use super::damaged;
use crate::error::Result;

/// Without a bound, a short record could stand for a great many literals.
const LONGEST_ABBREVIATION: u64 = 64;

// What an entry starts with. Higher numbers are abbreviations.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;

/// A position in some bytes. Past their end it reads zeros, so callers need check only once for each record.
#[derive(Clone, Copy)]
pub struct Bits<'t> {
    bytes: &'t [u8],
    at: usize,
}

impl<'t> Bits<'t> {
    pub fn new(bytes: &'t [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// At least the next 57 bits.
    #[inline(always)]
    fn window(&self) -> u64 {
        let rest = self.bytes.get(self.at / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.at % 8)
    }

    /// `width` is at most 32.
    #[inline(always)]
    fn fixed(&mut self, width: u8) -> u64 {
        let bits = self.window() & ((1 << width) - 1);
        self.at += usize::from(width);
        bits
    }

    /// A number in chunks of `width` bits, the top one of which says that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u8) -> u64 {
        let (more, mut chunk) = (1 << (width - 1), self.fixed(width));
        let (mut number, mut shift) = (chunk & (more - 1), 0);
        while chunk & more != 0 {
            (chunk, shift) = (self.fixed(width), (shift + u32::from(width) - 1).min(u64::BITS));
            number |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        number
    }

    fn left(&self) -> usize {
        (8 * self.bytes.len()).saturating_sub(self.at)
    }

    /// The length of a list whose items each take a bit or more.
    #[inline(always)]
    fn length(&mut self) -> Result<usize> {
        let length = self.variable(6) as usize;
        if length > self.left() { Err(damaged("a record is longer than its block")) } else { Ok(length) }
    }

    /// Whole bytes, from one multiple of four to another.
    fn aligned_bytes(&mut self, count: usize) -> Result<&'t [u8]> {
        let start = self.at.next_multiple_of(32) / 8;
        let bytes = self.bytes.get(start..).and_then(|rest| rest.get(..count));
        let bytes = bytes.ok_or_else(|| damaged("it is cut short"))?;
        self.at = 8 * (start + count).next_multiple_of(4);
        Ok(bytes)
    }
}

#[derive(Clone, Copy)]
enum Scalar {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    /// A letter, a digit, `.` or `_`.
    Character,
}

impl Scalar {
    #[inline(always)]
    fn read(self, bits: &mut Bits<'_>) -> u64 {
        const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match self {
            Self::Literal(value) => value,
            Self::Fixed(width) => bits.fixed(width),
            Self::Variable(width) => bits.variable(width),
            Self::Character => CHARACTERS[bits.fixed(6) as usize].into(),
        }
    }
}

/// The layout of some records.
pub struct Abbreviation {
    code: Scalar,
    operands: Vec<Scalar>,
    tail: Tail,
}

enum Tail {
    None,
    Array(Scalar),
    Blob,
}

impl Abbreviation {
    fn read(bits: &mut Bits<'_>) -> Result<Self> {
        const ARRAY: u64 = 3;
        const BLOB: u64 = 5;
        let malformed = || damaged("an abbreviation is malformed");
        let count = Some(bits.variable(5)).filter(|&count| count <= LONGEST_ABBREVIATION).ok_or_else(malformed)?;
        let (mut scalars, mut has_array, mut tail) = (Vec::new(), false, Tail::None);
        for left in (0..count).rev() {
            if bits.fixed(1) == 1 {
                scalars.push(Scalar::Literal(bits.variable(8)));
                continue;
            }
            match bits.fixed(3) {
                kind @ (1 | 2) => scalars.push(match (kind, bits.variable(5)) {
                    (_, 0) => Scalar::Literal(0),
                    (1, width @ ..=32) => Scalar::Fixed(width as u8),
                    (_, width @ 2..=32) => Scalar::Variable(width as u8),
                    _ => return Err(malformed()),
                }),
                4 => scalars.push(Scalar::Character),
                ARRAY if left == 1 => has_array = true,
                BLOB if left == 0 && !has_array => tail = Tail::Blob,
                _ => return Err(malformed()),
            }
        }
        if has_array {
            tail = Tail::Array(scalars.pop().filter(|item| !matches!(item, Scalar::Literal(_))).ok_or_else(malformed)?);
        }
        let (&code, operands) = scalars.split_first().ok_or_else(malformed)?;
        Ok(Self { code, operands: operands.to_vec(), tail })
    }
}

/// A block that has not been read.
#[derive(Clone, Copy)]
pub struct Extent<'t> {
    pub id: u64,
    entry_width: u8,
    bytes: &'t [u8],
}

impl<'t> Extent<'t> {
    /// The blocks at the top of a stream, after its magic number. What follows the last of them is padding.
    pub fn top_level(bytes: &'t [u8]) -> Result<Vec<Self>> {
        let (mut bits, mut blocks) = (Bits::new(bytes), Vec::new());
        while bits.fixed(2) == ENTER_BLOCK {
            blocks.push(Self::read(&mut bits)?);
        }
        Ok(blocks)
    }

    fn read(bits: &mut Bits<'t>) -> Result<Self> {
        let (id, width) = (bits.variable(8), bits.variable(4));
        bits.aligned_bytes(0)?;
        let words = bits.fixed(32) as usize;
        if !(2..=32).contains(&width) {
            return Err(damaged("a block's header is malformed"));
        }
        Ok(Self { id, entry_width: width as u8, bytes: bits.aligned_bytes(4 * words)? })
    }
}

/// The abbreviations that all blocks of one id start with.
#[derive(Default)]
pub struct BlockInfo([Vec<Abbreviation>; 32]);

impl BlockInfo {
    pub fn read(extent: Extent<'_>) -> Result<Self> {
        const SET_BLOCK_ID: u64 = 1;
        let (mut info, none, mut record) = (Self::default(), Self::default(), Record::default());
        let (mut block, mut subject) = (none.open(extent), usize::MAX);
        loop {
            let has_more = block.next_record(&mut record)?;
            info.0.get_mut(subject).unwrap_or(&mut Vec::new()).append(&mut block.own);
            if !has_more {
                return Ok(info);
            }
            if record.code == SET_BLOCK_ID {
                subject = record.get(0)? as usize;
            }
        }
    }

    pub fn open<'t>(&self, extent: Extent<'t>) -> Block<'_, 't> {
        let inherited = self.0.get(extent.id as usize).map_or(&[][..], Vec::as_slice);
        Block { bits: Bits::new(extent.bytes), entry_width: extent.entry_width, inherited, own: Vec::new() }
    }
}

#[derive(Default)]
pub struct Record<'t> {
    pub code: u64,
    pub operands: Vec<u64>,
    pub blob: &'t [u8],
}

impl Record<'_> {
    #[inline]
    pub fn get(&self, index: usize) -> Result<u64> {
        self.operands.get(index).copied().ok_or_else(too_short)
    }

    /// An operand that LLVM leaves out if it and the rest are 0.
    #[inline]
    pub fn or_zero(&self, index: usize) -> u64 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    pub fn rest(&self, start: usize) -> &[u64] {
        self.operands.get(start..).unwrap_or_default()
    }
}

#[cold]
pub fn too_short() -> crate::error::Error {
    damaged("a record is too short")
}

/// Operands that each hold a byte.
pub fn bytes_of(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&byte| byte as u8).collect()
}

/// A signed number, whose sign is in its lowest bit.
#[inline]
pub fn signed(operand: u64) -> i64 {
    match operand {
        1 => i64::MIN,
        _ if operand & 1 == 1 => -((operand >> 1) as i64),
        _ => (operand >> 1) as i64,
    }
}

pub enum Entry<'t> {
    Record,
    Block(Extent<'t>),
    End,
}

/// A block that is being read.
pub struct Block<'i, 't> {
    bits: Bits<'t>,
    entry_width: u8,
    inherited: &'i [Abbreviation],
    own: Vec<Abbreviation>,
}

impl<'t> Block<'_, 't> {
    /// Reads a record into `record`, or steps over an inner block.
    #[inline]
    pub fn next(&mut self, record: &mut Record<'t>) -> Result<Entry<'t>> {
        let mut bits = self.bits;
        let entry = loop {
            match bits.fixed(self.entry_width) {
                END_BLOCK => break Entry::End,
                ENTER_BLOCK => break Entry::Block(Extent::read(&mut bits)?),
                DEFINE_ABBREVIATION => self.own.push(Abbreviation::read(&mut bits)?),
                id => break self.read_record(&mut bits, id, record).map(|()| Entry::Record)?,
            }
        };
        self.bits = bits;
        if bits.at > 8 * bits.bytes.len() { Err(damaged("a block has no end")) } else { Ok(entry) }
    }

    /// Reads on to the next record. False at the end.
    #[inline]
    pub fn next_record(&mut self, record: &mut Record<'t>) -> Result<bool> {
        loop {
            match self.next(record)? {
                Entry::Record => return Ok(true),
                Entry::Block(_) => {}
                Entry::End => return Ok(false),
            }
        }
    }

    #[inline(always)]
    fn read_record(&self, bits: &mut Bits<'t>, id: u64, record: &mut Record<'t>) -> Result {
        record.operands.clear();
        if id == UNABBREVIATED {
            record.code = bits.variable(6);
            record.operands.extend((0..bits.length()?).map(|_| bits.variable(6)));
            return Ok(());
        }
        let index = (id - UNABBREVIATED - 1) as usize;
        let abbreviation = self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()));
        let abbreviation = abbreviation.ok_or_else(|| damaged("an abbreviation is not defined"))?;
        record.code = abbreviation.code.read(bits);
        record.operands.extend(abbreviation.operands.iter().map(|operand| operand.read(bits)));
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(item) => record.operands.extend((0..bits.length()?).map(|_| item.read(bits))),
            Tail::Blob => record.blob = bits.length().and_then(|length| bits.aligned_bytes(length))?,
        }
        Ok(())
    }
}
