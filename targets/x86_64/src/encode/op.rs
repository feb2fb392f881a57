//! Opcodes, operand sizes and condition codes.

use heddle_x86_isa::table::{Operand, Row};
use heddle_x86_isa::{Class, Encoding};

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

    #[inline]
    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The eight operations that share the forms of `add`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alu {
    Add = 0,
    Or = 1,
    AddWithCarry = 2,
    SubWithBorrow = 3,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shift {
    RotateLeft = 0,
    RotateRight = 1,
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// An instruction with a ModRM byte, apart from its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Op {
    /// `66`, `f2`, `f3`, or 0 for none.
    pub(super) prefix: u8,
    pub(super) byte: u8,
    /// What stands in the ModRM's register field when there is no such operand.
    pub(super) digit: u8,
    pub(super) flags: u8,
}

impl Op {
    pub(super) const ESCAPED: u8 = 1;
    pub(super) const WIDE: u8 = 2;
    pub(super) const BYTE_REG: u8 = 4;
    pub(super) const BYTE_RM: u8 = 8;
    pub(super) const LOCKED: u8 = 16;
    const KEEPS_FLAGS: u8 = 32;
    /// The second byte of the escape.
    pub(super) const MAP_38: u8 = 64;
    pub(super) const MAP_3A: u8 = 128;

    // Integer instructions, in their 32-bit forms.
    pub const LOAD: Self = Self::plain(0x8b).keeping_flags();
    pub const STORE: Self = Self::plain(0x89).keeping_flags();
    pub const LEA: Self = Self::plain(0x8d).keeping_flags();
    pub const XCHG: Self = Self::plain(0x87);
    pub const NOT: Self = Self::plain(0xf7).digit(2);
    pub const NEG: Self = Self::plain(0xf7).digit(3);
    pub const MUL: Self = Self::plain(0xf7).digit(4);
    pub const IMUL_WIDE: Self = Self::plain(0xf7).digit(5);
    pub const DIV: Self = Self::plain(0xf7).digit(6);
    pub const IDIV: Self = Self::plain(0xf7).digit(7);
    pub const INC: Self = Self::plain(0xff);
    pub const DEC: Self = Self::plain(0xff).digit(1);
    pub const CALL: Self = Self::plain(0xff).digit(2);
    pub const JUMP: Self = Self::plain(0xff).digit(4);
    pub const IMUL: Self = Self::escaped(0xaf);
    pub const BT: Self = Self::escaped(0xa3);
    pub const BT_IMM: Self = Self::escaped(0xba).digit(4);
    pub const BSR: Self = Self::escaped(0xbd);
    /// A processor without `tzcnt` runs it as `bsf`.
    pub const TZCNT: Self = Self::sse(0xf3, 0xbc);
    pub const BSF: Self = Self::escaped(0xbc);
    pub const XADD: Self = Self::escaped(0xc1);
    pub const CMPXCHG: Self = Self::escaped(0xb1);
    pub const CMPXCHG16B: Self = Self::escaped(0xc7).digit(1).wide();
    pub const PREFETCH: Self = Self::escaped(0x18);

    // `movaps`, which a processor with AVX does in one access.
    pub const LOAD_ALIGNED: Self = Self::escaped(0x28);
    pub const STORE_ALIGNED: Self = Self::escaped(0x29);

    // Bitwise operations on vector registers.
    pub const ANDPS: Self = Self::escaped(0x54);
    pub const ANDNPS: Self = Self::escaped(0x55);
    pub const ORPS: Self = Self::escaped(0x56);
    pub const XORPS: Self = Self::escaped(0x57);
    pub const PCMPEQD: Self = Self::sse(0x66, 0x76);

    /// A one-byte opcode.
    pub const fn plain(byte: u8) -> Self {
        Self { prefix: 0, byte, digit: 0, flags: 0 }
    }

    /// `0f byte`.
    pub const fn escaped(byte: u8) -> Self {
        Self::sse(0, byte)
    }

    /// `prefix 0f byte`, where the prefix may be 0 for none.
    pub const fn sse(prefix: u8, byte: u8) -> Self {
        Self { prefix, byte, digit: 0, flags: Self::ESCAPED }
    }

    /// A row of the table that has an escape and no VEX prefix, less its operand-size prefix.
    pub fn of_row(row: &Row) -> Self {
        let map = [0, 0, Self::MAP_38, Self::MAP_3A][usize::from(row.encoding.map)];
        let op = Self::sse(row.encoding.prefix, row.encoding.opcode).with(map);
        let op = if row.operands().contains(&Operand::Either(Class::Byte, 1)) { op.with(Self::BYTE_RM) } else { op };
        if row.encoding.has(Encoding::WIDE) { op.wide() } else { op }
    }

    /// The `ss` or `sd` form of an SSE instruction.
    pub const fn scalar(byte: u8, size: Size) -> Self {
        Self::sse(if matches!(size, Size::Dword) { 0xf3 } else { 0xf2 }, byte)
    }

    /// The manuals' `/digit`.
    pub const fn digit(self, digit: u8) -> Self {
        Self { digit, ..self }
    }

    const fn with(self, flags: u8) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    /// With `REX.W`.
    pub const fn wide(self) -> Self {
        self.with(Self::WIDE)
    }

    pub const fn locked(self) -> Self {
        self.with(Self::LOCKED)
    }

    const fn keeping_flags(self) -> Self {
        self.with(Self::KEEPS_FLAGS)
    }

    pub const fn is_x87(self) -> bool {
        self.flags & Self::ESCAPED == 0 && super::x87::is_escape(self.byte)
    }

    /// Whether it is known to leave the flags alone.
    #[inline]
    pub const fn keeps_flags(self) -> bool {
        self.flags & Self::KEEPS_FLAGS != 0
    }

    /// The same integer instruction at another size. A byte form is the opcode with its lowest bit clear.
    #[inline]
    pub const fn sized(self, size: Size) -> Self {
        match size {
            Size::Byte => Self { byte: self.byte & !1, ..self.with(Self::BYTE_REG | Self::BYTE_RM) },
            Size::Word => Self { prefix: 0x66, ..self },
            Size::Qword => self.wide(),
            Size::Dword | Size::Xmm | Size::Ymm => self,
        }
    }

    /// `movzx`, `movsx`, `movsxd` or a 32-bit `mov`.
    #[inline]
    pub const fn extend(from: Size, to: Size, is_signed: bool) -> Self {
        let op = match (from, is_signed) {
            (Size::Byte, false) => Self::escaped(0xb6).with(Self::BYTE_RM),
            (Size::Byte, true) => Self::escaped(0xbe).with(Self::BYTE_RM),
            (Size::Word, false) => Self::escaped(0xb7),
            (Size::Word, true) => Self::escaped(0xbf),
            (_, false) => Self::LOAD,
            (_, true) => Self::plain(0x63),
        };
        if is_signed && matches!(to, Size::Qword) { op.wide() } else { op }.keeping_flags()
    }

    pub const fn set_if(cond: Cond) -> Self {
        Self::escaped(0x90 | cond.0).with(Self::BYTE_RM).keeping_flags()
    }

    pub const fn move_if(cond: Cond) -> Self {
        Self::escaped(0x40 | cond.0).keeping_flags()
    }
}
