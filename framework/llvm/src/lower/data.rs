//! The contents of global variables, as bytes and relocations.

use heddle_ir::limits::MAX_INITIALIZED_SIZE;
use heddle_ir::{Data, DataReloc, Target};
use heddle_plugin::{Opcode, Symbol, Type};

use crate::error::{Result, refuse};

pub const BEYOND_LINKER: &str =
    "a linker cannot compute this: data holds an address, or the difference of two, plus a number";

/// `plus - minus + number`, which is all that a linker can compute.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub plus: Option<Target>,
    pub minus: Option<Target>,
    pub number: i64,
}

impl Sum {
    pub fn as_number(self) -> Option<i64> {
        (self.plus == self.minus).then_some(self.number)
    }

    /// The symbol and offset that an alias of this value stands for.
    pub fn as_aliasee(self, at: usize) -> Result<(Symbol, i64)> {
        match self {
            Self { plus: Some(Target { symbol, label: 0 }), minus: None, number } => Ok((symbol, number)),
            _ => refuse!(at, "an alias stands for the address of a symbol"),
        }
    }

    pub fn cast(self, opcode: Opcode, from: Type) -> Option<Self> {
        use Opcode as O;
        match opcode {
            O::SExt => self.as_number().map(|number| from.sign_extend(number as u64).into()),
            O::ZExt | O::IntToPtr if from.bits() < 64 => {
                self.as_number().map(|number| (number & from.mask() as i64).into())
            }
            O::Trunc | O::PtrToInt | O::IntToPtr | O::Bitcast | O::AddrSpaceCast => Some(self),
            _ => None,
        }
    }

    pub fn combine(self, opcode: Opcode, right: Self) -> Option<Self> {
        match (opcode, self.as_number().zip(right.as_number())) {
            (Opcode::Add, _) => self.add(right),
            (Opcode::Sub, _) => self.add(right.negated()),
            (Opcode::Mul, Some((left, right))) => Some(left.wrapping_mul(right).into()),
            (Opcode::Xor, Some((left, right))) => Some((left ^ right).into()),
            _ => None,
        }
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, number: self.number.wrapping_neg() }
    }

    fn add(self, other: Self) -> Option<Self> {
        let either =
            |ours: Option<Target>, theirs: Option<Target>| (ours.and(theirs).is_none()).then(|| ours.or(theirs));
        let (plus, minus) = (either(self.plus, other.plus)?, either(self.minus, other.minus)?);
        let number = self.number.wrapping_add(other.number);
        Some(if plus == minus { number.into() } else { Self { plus, minus, number } })
    }
}

impl From<i64> for Sum {
    fn from(number: i64) -> Self {
        Self { number, ..Self::default() }
    }
}

impl From<Target> for Sum {
    fn from(target: Target) -> Self {
        Self { plus: Some(target), ..Self::default() }
    }
}

/// Appends a scalar of at most 64 bits.
pub fn put_sum(data: &mut Data, ty: Type, sum: Sum, offset: u64, at: usize) -> Result {
    match sum {
        _ if let Some(number) = sum.as_number() => put_words(data, ty, &[number as u64], offset, at),
        Sum { plus: Some(target), minus, number } if matches!(ty.bits(), 8 | 16 | 32 | 64) => {
            check_extent(offset, at)?;
            data.relocs.push(DataReloc { offset, width: ty.store_size() as u8, target, minus, addend: number });
            Ok(())
        }
        _ => refuse!(at, "{BEYOND_LINKER}"),
    }
}

/// Appends a scalar, given its lowest word first.
pub fn put_words(data: &mut Data, ty: Type, words: &[u64], offset: u64, at: usize) -> Result {
    let mut left = ty.bits();
    for (word, start) in words.iter().take(left.div_ceil(64) as usize).zip((offset..).step_by(8)) {
        let part = Type::int(left.min(64));
        append(data, start, &(word & part.mask()).to_le_bytes()[..part.store_size() as usize], at)?;
        left -= part.bits();
    }
    Ok(())
}

/// Sets a lane of a vector that is laid out bit by bit.
pub fn pack_lane(bytes: &mut [u8], vector: Type, lane: usize, words: &[u64]) {
    let bits = vector.bits() as usize;
    for bit in (0..bits.min(64 * words.len())).filter(|bit| words[bit / 64] >> (bit % 64) & 1 != 0) {
        bytes[(lane * bits + bit) / 8] |= 1 << ((lane * bits + bit) % 8);
    }
}

pub fn append(data: &mut Data, offset: u64, bytes: &[u8], at: usize) -> Result {
    if offset > MAX_INITIALIZED_SIZE && bytes.iter().any(|&byte| byte != 0) {
        check_extent(offset, at)?;
    }
    data.append(offset, bytes);
    Ok(())
}

fn check_extent(offset: u64, at: usize) -> Result {
    if offset > MAX_INITIALIZED_SIZE {
        refuse!(at, "only the first {} GiB of a variable may hold anything but zeros", MAX_INITIALIZED_SIZE >> 30);
    }
    Ok(())
}
