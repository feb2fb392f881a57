//! Which bits of an integer are the same on every run.
//!
//! The simplifier visits definitions before their uses and records the answer for each, so that one step here sees
//! arbitrarily far. What is known may rest on poison flags: it holds unless the value is poison.

use heddle_plugin::{Flags, Opcode, Type};

use super::language::{Graph, NSW, Term, is_word};
use crate::fold::Int;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct KnownBits {
    /// The bits that are always set, which is also the least unsigned value.
    pub sure: Int,
    /// The bits that may be set, which is also the greatest.
    pub possible: Int,
}

impl KnownBits {
    #[inline]
    pub fn unknown(ty: Type) -> Self {
        Self { sure: Int::new(ty, 0), possible: Int::ones(ty) }
    }

    #[inline]
    pub fn exactly(number: Int) -> Self {
        Self { sure: number, possible: number }
    }

    /// What holds of every number up to this one.
    #[inline]
    fn at_most(limit: Int) -> Self {
        Self { sure: limit.with(0), possible: Int::low_bits(limit.ty, 64 - limit.bits.leading_zeros()) }
    }

    #[inline]
    pub fn constant(self) -> Option<Int> {
        (self.sure == self.possible).then_some(self.sure)
    }

    /// The bits whose value is not known.
    #[inline]
    pub fn open(self) -> Int {
        self.sure ^ self.possible
    }

    /// What holds of a value that is one or the other.
    #[inline]
    pub fn either(self, other: Self) -> Self {
        Self { sure: self.sure & other.sure, possible: self.possible | other.possible }
    }

    /// Moves both sets of bits in the same way.
    #[inline]
    fn map(self, change: impl Fn(Int) -> Int) -> Self {
        Self { sure: change(self.sure), possible: change(self.possible) }
    }

    #[inline]
    fn inverted(self) -> Self {
        Self { sure: !self.possible, possible: !self.sure }
    }

    #[inline]
    fn is_non_negative(self) -> bool {
        !self.possible.is_negative()
    }

    #[inline]
    fn non_negative_if(self, condition: bool) -> Self {
        if condition { self.map(|bits| bits & Int::signed_max(bits.ty)) } else { self }
    }

    #[inline]
    fn with_trailing_zeros(self, count: u64) -> Self {
        self.map(|bits| bits & Int::ones(bits.ty) << count)
    }

    #[inline]
    fn add(self, other: Self, carry: u64) -> Self {
        let (least, most) = (self.sure + other.sure + carry, self.possible + other.possible + carry);
        // A carry that is the same in the least and the greatest sum is the same in all.
        let open_carries = (least ^ self.sure ^ other.sure) ^ (most ^ self.possible ^ other.possible);
        let open = self.open() | other.open() | open_carries;
        Self { sure: least & !open, possible: least | open }
    }

    /// What follows for an integer instruction other than a phi from what is known of its operands.
    #[inline]
    pub fn of(graph: &impl Graph, term: Term) -> Self {
        let unknown = Self::unknown(term.ty);
        let operand = |index| graph.known(graph.operand(term, index));
        match term.opcode {
            opcode if opcode.is_int_binary() => Self::of_binary(term, operand(0), operand(1)),
            Opcode::Select => operand(1).either(operand(2)),
            Opcode::ZExt => operand(0).map(|bits| bits.zext(term.ty)),
            Opcode::SExt => operand(0).map(|bits| bits.sext(term.ty)),
            Opcode::Trunc if is_word(graph.operand(term, 0).ty) => {
                let wide = operand(0);
                wide.map(|bits| bits.zext(term.ty)).non_negative_if(term.has(NSW) && wide.is_non_negative())
            }
            Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop => {
                Self::at_most(Int::new(term.ty, term.width() - u64::from(term.has(Flags::EDGE_POISON))))
            }
            Opcode::Abs => unknown.non_negative_if(term.has(Flags::EDGE_POISON)),
            _ => unknown,
        }
    }

    #[inline]
    fn of_binary(term: Term, a: Self, b: Self) -> Self {
        let unknown = Self::unknown(term.ty);
        let both_non_negative = a.is_non_negative() && b.is_non_negative();
        let stays_non_negative = term.has(NSW) && both_non_negative;
        let zeros_below = |known: Self| known.possible.trailing_zeros().bits;
        match (term.opcode, b.constant()) {
            (Opcode::And, _) => Self { sure: a.sure & b.sure, possible: a.possible & b.possible },
            (Opcode::Or, _) => Self { sure: a.sure | b.sure, possible: a.possible | b.possible },
            (Opcode::Xor, _) => {
                let (bits, open) = (a.sure ^ b.sure, a.open() | b.open());
                Self { sure: bits & !open, possible: bits | open }
            }
            (Opcode::Add, _) => a.add(b, 0).non_negative_if(stays_non_negative),
            (Opcode::Sub, _) => a.add(b.inverted(), 1),
            (Opcode::Mul, _) => (a.possible.checked_mul(b.possible, false).map_or(unknown, Self::at_most))
                .with_trailing_zeros(zeros_below(a) + zeros_below(b))
                .non_negative_if(stays_non_negative),
            (Opcode::Shl, amount) => amount
                .map_or(unknown.with_trailing_zeros(zeros_below(a)), |amount| a.map(|bits| bits << amount))
                .non_negative_if(term.has(NSW) && a.is_non_negative()),
            (Opcode::LShr, Some(amount)) => a.map(|bits| bits >> amount),
            (Opcode::AShr, Some(amount)) => a.map(|bits| bits.ashr(amount.bits)),
            (Opcode::LShr, None) => Self::at_most(a.possible >> b.sure),
            (Opcode::UDiv, _) => Self::at_most(a.possible.with(a.possible.bits / b.sure.bits.max(1))),
            (Opcode::URem, _) => Self::at_most(a.possible.with(a.possible.bits.min((b.possible - 1).bits))),
            (Opcode::SRem, _) if a.is_non_negative() => Self::at_most(a.possible),
            (Opcode::UMin, _) => Self::at_most(a.possible.with(a.possible.bits.min(b.possible.bits))),
            (Opcode::SMin, _) if both_non_negative => {
                Self::at_most(a.possible.with(a.possible.bits.min(b.possible.bits)))
            }
            (Opcode::SMax, _) => a.either(b).non_negative_if(a.is_non_negative() || b.is_non_negative()),
            (Opcode::SMin | Opcode::UMax, _) => a.either(b),
            _ => unknown,
        }
    }
}

/// How many of the highest bits are sure to be the same; at least 1.
pub(crate) fn sign_bits(graph: &impl Graph, term: Term) -> u64 {
    sign_bits_within(graph, term, 3)
}

fn sign_bits_within(graph: &impl Graph, term: Term, depth: u32) -> u64 {
    let (known, width) = (graph.known(term), term.width());
    let leading = |bits: Int| u64::from((bits.bits << (64 - width)).leading_ones());
    let operand = |index| sign_bits_within(graph, graph.operand(term, index), depth - 1);
    let by_shape = match term.opcode {
        _ if depth == 0 => 1,
        Opcode::SExt => operand(0) + width - graph.operand(term, 0).width(),
        Opcode::AShr => operand(0).saturating_add(graph.known(graph.operand(term, 1)).sure.bits),
        Opcode::And | Opcode::Or | Opcode::Xor | Opcode::SMin | Opcode::SMax => operand(0).min(operand(1)),
        Opcode::Select => operand(1).min(operand(2)),
        Opcode::Add | Opcode::Sub => operand(0).min(operand(1)) - 1,
        Opcode::Mul => (operand(0) + operand(1)).saturating_sub(width + 1),
        _ => 1,
    };
    by_shape.max(leading(known.sure)).max(leading(!known.possible)).clamp(1, width)
}
