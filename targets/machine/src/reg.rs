//! Physical registers.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use heddle_plugin::Type;

/// A physical register, numbered by the target below [`Reg::LIMIT`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Reg(pub u8);

impl Reg {
    pub const LIMIT: usize = 64;
    pub const NONE: Self = Self(u8::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % Self::LIMIT
    }

    #[inline]
    pub const fn is_some(self) -> bool {
        self.0 != u8::MAX
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        !self.is_some()
    }
}

/// The kinds of register, between which the allocator never moves a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Int,
    /// Floats and vectors.
    Float,
}

impl Class {
    #[inline]
    pub fn of(ty: Type) -> Self {
        if ty.is_int() || ty.is_ptr() { Self::Int } else { Self::Float }
    }
}

/// How many bytes of a register a value of a legal type takes: a power of two.
#[inline]
pub fn bytes_of(ty: Type) -> u8 {
    ty.total_bits().div_ceil(8).next_power_of_two() as u8
}

/// A set of registers. It iterates from the lowest number, which is also the allocator's order of preference.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct RegSet(pub u64);

impl RegSet {
    pub const EMPTY: Self = Self(0);

    pub const fn of(regs: &[Reg]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < regs.len() {
            bits |= 1 << regs[index].0;
            index += 1;
        }
        Self(bits)
    }

    /// The set of `reg` alone; empty for [`Reg::NONE`].
    #[inline]
    pub const fn single(reg: Reg) -> Self {
        Self((reg.is_some() as u64) << reg.index())
    }

    /// False for [`Reg::NONE`].
    #[inline]
    pub const fn contains(self, reg: Reg) -> bool {
        self.0 & Self::single(reg).0 != 0
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn size(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.0 |= Self::single(reg).0;
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !Self::single(reg).0;
    }

    #[inline]
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    #[inline]
    pub fn highest(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.ilog2() as u8))
    }

    /// The members that are not in `avoided`, or all of them if that would leave none.
    #[inline]
    pub fn avoiding(self, avoided: Self) -> Self {
        if (self - avoided).is_empty() { self } else { self - avoided }
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let reg = self.first()?;
            self.0 &= self.0 - 1;
            Some(reg)
        })
    }
}

impl BitOr for RegSet {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RegSet {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for RegSet {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// The registers that one function may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegisterFile {
    /// Indexed by [`Class`].
    pub allocatable: [RegSet; 2],
    /// Those that calls preserve, and that the function must therefore save before it uses them.
    pub preserved: RegSet,
    /// Those among them of which calls preserve only the low eight bytes.
    pub half_preserved: RegSet,
    /// The size of a whole register of each class.
    pub bytes: [u8; 2],
}

impl RegisterFile {
    #[inline]
    pub fn class(&self, class: Class) -> RegSet {
        self.allocatable[class as usize]
    }

    /// The preserved registers in which a value of this size does not survive a call.
    #[inline]
    pub fn too_narrow_for(&self, bytes: u8) -> RegSet {
        if bytes > 8 { self.half_preserved } else { RegSet::EMPTY }
    }

    #[inline]
    pub fn all(&self) -> RegSet {
        self.allocatable[0] | self.allocatable[1]
    }
}
