//! Operand sizes, condition codes, and the families of rows among which they choose.

pub use heddle_x86_isa::table::Op;

/// A row of the instruction table, found while this crate is compiled. With a [`Size`], it is one of a [`Sizes`].
macro_rules! op {
    ($text:literal) => {
        const { $crate::encode::Op::named($text) }
    };
    ($text:literal, $size:expr) => {
        const { $crate::encode::Sizes::named(&[$text]) }.at($size)
    };
}
pub(crate) use op;

/// The rows that differ only in the size for which `V` stands: see [`Op::find`].
#[derive(Clone, Copy)]
pub struct Sizes([Op; 4]);

impl Sizes {
    pub const fn named(pieces: &[&str]) -> Self {
        let (mut ops, mut size, mut is_known) = ([Op::NONE; 4], 0, false);
        while size < ops.len() {
            if let Some(op) = Op::find(pieces, 1 << size) {
                (ops[size], is_known) = (op, true);
            }
            size += 1;
        }
        assert!(is_known, "the table has no such row");
        Self(ops)
    }

    /// The same form of several instructions.
    const fn of_each<const N: usize>(stem: &str, names: [&str; N], operands: &str) -> [Self; N] {
        let (mut all, mut index) = ([Self([Op::NONE; 4]); N], 0);
        while index < N {
            all[index] = Self::named(&[stem, names[index], operands]);
            index += 1;
        }
        all
    }

    #[inline]
    pub const fn at(self, size: Size) -> Op {
        self.0[size as usize]
    }
}

/// The size of an operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    /// A whole vector register.
    Xmm,
    /// A whole vector register with AVX.
    Ymm,
}

impl Size {
    /// The smallest size that holds so many bits.
    #[inline]
    pub const fn of_bits(bits: u32) -> Self {
        match bits {
            0..=8 => Self::Byte,
            9..=16 => Self::Word,
            17..=32 => Self::Dword,
            33..=64 => Self::Qword,
            _ => Self::Xmm,
        }
    }

    /// The same for a value in one register, which may be a 256-bit one.
    #[inline]
    pub const fn of_register(bits: u32) -> Self {
        if bits > 128 { Self::Ymm } else { Self::of_bits(bits) }
    }

    #[inline]
    pub const fn of_bytes(bytes: u8) -> Self {
        Self::of_register(8 * bytes as u32)
    }

    #[inline]
    pub const fn bytes(self) -> u8 {
        1 << self as u8
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        8 << self as u32
    }

    /// The size at which to compute when the upper bits do not matter. Writing part of a register is slow.
    #[inline]
    pub fn full(self) -> Self {
        self.max(Self::Dword)
    }
}

/// A condition on the flags.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Cond(pub(super) u8);

impl Cond {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const ABOVE_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER_EQUAL: Self = Self(13);
    pub const LESS_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);
    /// Equal and ordered. This and its inverse take two instructions, and only jumps have them.
    pub const FLOAT_EQUAL: Self = Self(16);
    pub const FLOAT_NOT_EQUAL: Self = Self(17);

    const NAMES: [&str; 16] = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

    #[inline]
    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    #[inline]
    pub fn set(self) -> Op {
        const SETS: &[Sizes; 16] = &Sizes::of_each("set", Cond::NAMES, " rV/mV");
        SETS[usize::from(self.0)].at(Size::Byte)
    }

    #[inline]
    pub fn conditional_move(self, size: Size) -> Op {
        const MOVES: &[Sizes; 16] = &Sizes::of_each("cmov", Cond::NAMES, " rV,rV/mV");
        MOVES[usize::from(self.0)].at(size)
    }

    #[inline]
    pub(super) fn jump(self, is_long: bool) -> Op {
        const JUMPS: &[Sizes; 16] = &Sizes::of_each("j", Cond::NAMES, " relV");
        JUMPS[usize::from(self.0)].at(if is_long { Size::Dword } else { Size::Byte })
    }
}

/// The eight operations that share the forms of `add`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alu {
    Add,
    Or,
    AddWithCarry,
    SubWithBorrow,
    And,
    Sub,
    Xor,
    Cmp,
}

impl Alu {
    /// A form of each, by their numbers.
    pub(super) const fn forms(operands: &str) -> [Sizes; 8] {
        Sizes::of_each("", ["add", "or", "adc", "sbb", "and", "sub", "xor", "cmp"], operands)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shift {
    RotateLeft,
    RotateRight,
    Left,
    Right,
    RightSigned,
}

impl Shift {
    /// A form of each, by their numbers.
    pub(super) const fn forms(operands: &str) -> [Sizes; 5] {
        Sizes::of_each("", ["rol", "ror", "shl", "shr", "sar"], operands)
    }
}

/// `movzx`, `movsx`, `movsxd` or a 32-bit `mov`.
#[inline]
pub const fn extension(from: Size, to: Size, is_signed: bool) -> Op {
    match (from, is_signed, to) {
        (Size::Byte | Size::Word, false, _) => op!("movzx r32,rV/mV", from),
        (Size::Byte | Size::Word, true, Size::Qword) => op!("movsx r64,rV/mV", from),
        (Size::Byte | Size::Word, true, _) => op!("movsx r32,rV/mV", from),
        (_, true, Size::Qword) => op!("movsxd r64,r32/m32"),
        _ => op!("mov r32,r32/m32"),
    }
}
