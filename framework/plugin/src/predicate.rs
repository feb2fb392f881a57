//! The predicates of comparisons.

use std::cmp::Ordering;

use crate::Type;

// A predicate's number is the set of outcomes for which it holds.
const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const SIGNED: u8 = 8;
const UNORDERED: u8 = 8;

const fn swap_order(bits: u8) -> u8 {
    bits & !(GREATER | LESS) | (bits & GREATER) << 1 | (bits & LESS) >> 1
}

const fn outcome(order: Ordering) -> u8 {
    match order {
        Ordering::Less => LESS,
        Ordering::Equal => EQUAL,
        Ordering::Greater => GREATER,
    }
}

open_enum! {
    /// How an `ICmp` compares.
    IntPredicate(u8) {
        Eq = 1 "eq",
        Ugt = 2 "ugt",
        Uge = 3 "uge",
        Ult = 4 "ult",
        Ule = 5 "ule",
        Ne = 6 "ne",
        Sgt = 10 "sgt",
        Sge = 11 "sge",
        Slt = 12 "slt",
        Sle = 13 "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds exactly when this does not.
    pub const fn inverse(self) -> Self {
        Self(self.0 ^ (EQUAL | GREATER | LESS))
    }

    /// The predicate that gives the same answer with the operands swapped.
    pub const fn swapped(self) -> Self {
        Self(swap_order(self.0))
    }

    /// Whether this is `Eq` or `Ne`.
    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// Whether this orders its operands as signed numbers.
    pub const fn is_signed(self) -> bool {
        self.0 & SIGNED != 0
    }

    /// The same relation on unsigned numbers.
    pub const fn to_unsigned(self) -> Self {
        Self(self.0 & !SIGNED)
    }

    /// The same relation on signed numbers.
    pub const fn to_signed(self) -> Self {
        if self.is_equality() { self } else { Self(self.0 | SIGNED) }
    }

    /// Whether this holds for operands that are ordered so.
    pub const fn holds_for(self, order: Ordering) -> bool {
        self.0 & outcome(order) != 0
    }

    /// Compares two zero-extended constants of type `ty`, which has at most 64 bits.
    pub fn evaluate(self, ty: Type, left: u64, right: u64) -> bool {
        self.holds_for(if self.is_signed() {
            ty.sign_extend(left).cmp(&ty.sign_extend(right))
        } else {
            left.cmp(&right)
        })
    }
}

open_enum! {
    /// How an `FCmp` compares. Those that start with `U` also hold when an operand is NaN.
    FloatPredicate(u8) {
        False = 0 "false",
        Oeq = 1 "oeq",
        Ogt = 2 "ogt",
        Oge = 3 "oge",
        Olt = 4 "olt",
        Ole = 5 "ole",
        One = 6 "one",
        Ord = 7 "ord",
        Uno = 8 "uno",
        Ueq = 9 "ueq",
        Ugt = 10 "ugt",
        Uge = 11 "uge",
        Ult = 12 "ult",
        Ule = 13 "ule",
        Une = 14 "une",
        True = 15 "true",
    }
}

impl FloatPredicate {
    /// The predicate that holds exactly when this does not.
    pub const fn inverse(self) -> Self {
        Self(self.0 ^ (EQUAL | GREATER | LESS | UNORDERED))
    }

    /// The predicate that gives the same answer with the operands swapped.
    pub const fn swapped(self) -> Self {
        Self(swap_order(self.0))
    }

    /// Whether this holds for operands that are ordered so; `None` is unordered.
    pub fn holds_for(self, order: Option<Ordering>) -> bool {
        self.0 & order.map_or(UNORDERED, outcome) != 0
    }
}
