//! An instruction, and the fields that many share.

/// An instruction. A [row](crate::op) of the table has zeros in the fields that are left to fill.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Word(pub u32);

/// A condition on the flags.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Cond(pub u8);

impl Cond {
    pub const EQ: Self = Self(0);
    pub const NE: Self = Self(1);
    pub const HS: Self = Self(2);
    pub const LO: Self = Self(3);
    pub const MI: Self = Self(4);
    pub const PL: Self = Self(5);
    pub const VS: Self = Self(6);
    pub const VC: Self = Self(7);
    pub const HI: Self = Self(8);
    pub const LS: Self = Self(9);
    pub const GE: Self = Self(10);
    pub const LT: Self = Self(11);
    pub const GT: Self = Self(12);
    pub const LE: Self = Self(13);

    pub fn from_name(name: &str) -> Option<Self> {
        let number = "eq ne hs lo mi pl vs vc hi ls ge lt gt le al nv".split(' ').position(|known| known == name);
        number.or(["cs", "cc"].iter().position(|&known| known == name).map(|at| at + 2)).map(|at| Self(at as u8))
    }

    #[inline]
    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// Flags, as the bits NZCV, under which the condition fails.
    pub const fn failing_flags(self) -> u32 {
        const N: u32 = 8;
        const Z: u32 = 4;
        const C: u32 = 2;
        const V: u32 = 1;
        match self {
            Self::NE | Self::GT => Z,
            Self::LO | Self::LS => C,
            Self::PL | Self::GE => N,
            Self::VC => V,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
    Rotate,
}

/// How a register is extended before it is used.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Extend(pub u8);

impl Extend {
    pub const UXTW: Self = Self(2);
    /// The whole register, as it is.
    pub const NONE: Self = Self(3);
    pub const SXTW: Self = Self(6);

    /// From 8, 16, 32 or 64 bits.
    #[inline]
    pub const fn new(bits: u32, is_signed: bool) -> Self {
        Self(bits.ilog2() as u8 - 3 + 4 * is_signed as u8)
    }
}

/// When an access adds its offset to its base register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Writeback {
    Never,
    Before,
    After,
}

impl Word {
    #[inline]
    pub const fn at(self, position: u32, field: u32) -> Self {
        Self(self.0 | field << position)
    }

    #[inline]
    pub const fn field(self, position: u32, bits: u32) -> u32 {
        self.0 >> position & ((1 << bits) - 1)
    }

    /// The register that is written, loaded or stored.
    #[inline]
    pub const fn d(self, register: u8) -> Self {
        self.at(0, register as u32)
    }

    /// The first source, or the base of an address.
    #[inline]
    pub const fn n(self, register: u8) -> Self {
        self.at(5, register as u32)
    }

    #[inline]
    pub const fn m(self, register: u8) -> Self {
        self.at(16, register as u32)
    }

    /// The third source, or the second register of a pair.
    #[inline]
    pub const fn a(self, register: u8) -> Self {
        self.at(10, register as u32)
    }

    /// On 64-bit general registers, or else on 32-bit ones.
    #[inline]
    pub const fn wide(self, is_wide: bool) -> Self {
        self.at(31, is_wide as u32)
    }

    /// On `double`, or else on `float`.
    #[inline]
    pub const fn double(self, is_double: bool) -> Self {
        self.at(22, is_double as u32)
    }

    /// On whole vectors, or else on their low halves. Where lanes change their width, on the high half.
    #[inline]
    pub const fn whole(self, is_whole: bool) -> Self {
        self.at(30, is_whole as u32)
    }

    /// On integer lanes of so many bits.
    #[inline]
    pub const fn lanes(self, bits: u32) -> Self {
        self.at(22, bits.ilog2() - 3)
    }

    /// Names a lane of that width, for the instructions that copy one.
    #[inline]
    pub const fn lane(self, bits: u32, index: u32) -> Self {
        self.at(16, (2 * index + 1) * (bits / 8))
    }

    /// Names the lane by which a vector is multiplied. With 16 bits its register must be one of the first sixteen.
    #[inline]
    pub const fn by_lane(self, bits: u32, index: u32) -> Self {
        let index = index * (bits / 16);
        self.at(11, index >> 2).at(20, index & 3)
    }

    #[inline]
    pub const fn lanes_left(self, bits: u32, count: u32) -> Self {
        self.at(16, bits + count)
    }

    /// `count` is from 1 to `bits`.
    #[inline]
    pub const fn lanes_right(self, bits: u32, count: u32) -> Self {
        self.at(16, 2 * bits - count)
    }

    #[inline]
    pub const fn cond(self, cond: Cond) -> Self {
        self.at(12, cond.0 as u32)
    }

    /// With its last register shifted.
    #[inline]
    pub const fn shifted(self, shift: Shift, count: u32) -> Self {
        self.at(22, shift as u32).at(10, count)
    }

    /// The form of `add` or `sub` whose last register is extended, and then shifted left by up to 4.
    #[inline]
    pub const fn extended(self, extend: Extend, count: u32) -> Self {
        self.at(21, 1).at(13, extend.0 as u32).at(10, count)
    }

    /// Completes a move of a bit field, or an `extr`.
    #[inline]
    pub const fn bit_field(self, is_wide: bool, rotation: u32, top: u32) -> Self {
        self.wide(is_wide).at(22, is_wide as u32).at(16, rotation).at(10, top)
    }

    /// Moves `width` bits from `low` down to bit 0.
    #[inline]
    pub const fn extracting(self, is_wide: bool, low: u32, width: u32) -> Self {
        self.bit_field(is_wide, low, low + width - 1)
    }

    /// Moves `width` bits from bit 0 up to `low`.
    #[inline]
    pub const fn inserting(self, is_wide: bool, low: u32, width: u32) -> Self {
        self.bit_field(is_wide, low.wrapping_neg() % (32 << is_wide as u32), width - 1)
    }

    /// The size of an exclusive, ordered or atomic access.
    #[inline]
    pub const fn sized(self, bytes: u32) -> Self {
        self.at(30, bytes.ilog2())
    }
}

/// Loads and stores of one register. Their rows have the form with an unscaled offset.
impl Word {
    #[inline]
    pub const fn is_vector_access(self) -> bool {
        self.field(26, 1) != 0
    }

    #[inline]
    pub const fn is_load(self) -> bool {
        self.field(22, if self.is_vector_access() { 1 } else { 2 }) != 0
    }

    /// The logarithm of the bytes accessed.
    #[inline]
    pub const fn scale(self) -> u32 {
        if self.is_vector_access() && self.field(23, 1) != 0 { 4 } else { self.field(30, 2) }
    }

    /// The form whose offset is a multiple of the size, with that offset left 0.
    #[inline]
    pub const fn scaled(self) -> Self {
        self.at(24, 1)
    }

    #[inline]
    pub const fn with_offset(self, offset: i64) -> Option<Self> {
        let units = offset >> self.scale();
        if units << self.scale() == offset && 0 <= units && units < 1 << 12 {
            Some(self.scaled().at(10, units as u32))
        } else {
            self.with_unscaled_offset(offset, Writeback::Never)
        }
    }

    #[inline]
    pub const fn with_unscaled_offset(self, offset: i64, writeback: Writeback) -> Option<Self> {
        let mode = match writeback {
            Writeback::Never => 0,
            Writeback::After => 1,
            Writeback::Before => 3,
        };
        if -256 <= offset && offset < 256 { Some(self.at(12, offset as u32 & 0x1ff).at(10, mode)) } else { None }
    }

    /// The form that adds a register, which may be multiplied by the size.
    #[inline]
    pub const fn indexed(self, extend: Extend, is_scaled: bool) -> Self {
        self.at(21, 1).at(11, 1).at(13, extend.0 as u32).at(12, is_scaled as u32)
    }

    /// The row that does the same to two registers.
    #[inline]
    pub const fn paired(self) -> Option<Self> {
        let size = match (self.is_vector_access(), self.scale(), self.field(23, 1)) {
            (true, scale @ 2.., _) => scale - 2,
            (false, 2, is_signed) => is_signed,
            (false, 3, 0) => 2,
            _ => return None,
        };
        Some(Self(0x2800_0000).at(30, size).at(26, self.field(26, 1)).at(22, self.is_load() as u32))
    }

    /// Completes the row of a pair.
    #[inline]
    pub const fn with_pair_offset(self, offset: i64, writeback: Writeback) -> Option<Self> {
        let scale = 2 + if self.is_vector_access() { self.field(30, 2) } else { self.field(31, 1) };
        let units = offset >> scale;
        let mode = match writeback {
            Writeback::After => 1,
            Writeback::Never => 2,
            Writeback::Before => 3,
        };
        let fits = units << scale == offset && -64 <= units && units < 64;
        if fits { Some(self.at(23, mode).at(15, units as u32 & 0x7f)) } else { None }
    }
}

/// Branches, and `adr`.
impl Word {
    /// The position and the width of the field that counts instructions.
    const fn distance_field(self) -> (u32, u32) {
        match self.field(25, 6) {
            0b00_1010 | 0b00_1011 => (0, 26),
            0b01_1011 => (5, 14),
            _ => (5, 19),
        }
    }

    /// With a target so many bytes from its own start, if it reaches that far.
    #[inline]
    pub const fn with_distance(self, distance: i64) -> Option<Self> {
        let ((position, bits), units) = (self.distance_field(), distance >> 2);
        let fits = distance & 3 == 0 && -(1 << (bits - 1)) <= units && units < 1 << (bits - 1);
        if fits { Some(self.at(position, units as u32 & ((1 << bits) - 1))) } else { None }
    }

    /// The conditional branch that is taken when this one is not.
    #[inline]
    pub const fn opposite(self) -> Self {
        Self(self.0 ^ if self.field(24, 8) == 0x54 { 1 } else { 1 << 24 })
    }

    /// Names the bit that `tbz` or `tbnz` tests.
    #[inline]
    pub const fn testing(self, bit: u32) -> Self {
        self.at(31, bit >> 5).at(19, bit & 31)
    }
}
