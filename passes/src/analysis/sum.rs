//! Addresses as sums, so that two which differ by a constant can be told to, however each was computed.

use heddle_plugin::{Flags, Function, Opcode, Type, Value};

const MAX_TERMS: usize = 4;
/// How many instructions of one address are looked into.
const MAX_STEPS: u32 = 16;

/// How a value takes part in a sum of 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
enum Kind {
    #[default]
    Unused,
    Whole,
    SignExtended,
    ZeroExtended,
    /// It is the address of a symbol.
    Symbol,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
struct Term {
    kind: Kind,
    id: u32,
    factor: i64,
}

/// The part of a [`Sum`] that is not constant. Its order serves only to bring equal ones together: it may differ
/// between runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub struct Terms([Term; MAX_TERMS]);

/// A pointer or an `i64` as a few values, each times a constant, plus a constant. It holds unless the whole is poison.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub struct Sum {
    pub terms: Terms,
    pub offset: i64,
}

impl Sum {
    pub fn of(function: &Function<'_>, value: Value) -> Self {
        let (mut sum, mut steps) = (Self::default(), MAX_STEPS);
        if sum.add(function, value, Kind::Whole, 1, &mut steps).is_none() {
            sum = Self::default();
            sum.terms.0[0] = Term { kind: Kind::Whole, id: value.to_raw(), factor: 1 };
        }
        sum.terms.0.sort_unstable();
        sum
    }

    /// The address of a load, a store, a copy or a fill.
    pub fn of_access(function: &Function<'_>, access: Value) -> Self {
        Self::of(function, function.operand(access, 0))
    }

    /// How far this lies past another, if that is a constant.
    pub fn past(&self, other: &Self) -> Option<i64> {
        (self.terms == other.terms).then(|| self.offset.wrapping_sub(other.offset))
    }

    fn add(&mut self, function: &Function<'_>, value: Value, kind: Kind, factor: i64, steps: &mut u32) -> Option<()> {
        use Opcode as O;
        let inst = function.inst(value);
        let number = |value| match kind {
            Kind::ZeroExtended => function.const_bits(value).map(|bits| bits as i64),
            _ => function.const_signed(value),
        };
        // An extension passes through arithmetic that does not wrap.
        let is_exact = match kind {
            Kind::SignExtended => inst.flags.contains(Flags::NSW),
            Kind::ZeroExtended => inst.flags.contains(Flags::NUW),
            _ => true,
        };
        *steps = steps.checked_sub(1)?;
        let (first, second) = match (inst.opcode, function.operands(value)) {
            (O::Const, _) => {
                self.offset = self.offset.wrapping_add(number(value)?.wrapping_mul(factor));
                return Some(());
            }
            (O::Address, _) => {
                let (symbol, offset) = inst.address();
                self.offset = self.offset.wrapping_add(i64::from(offset).wrapping_mul(factor));
                return self.add_term(Term { kind: Kind::Symbol, id: symbol.to_raw(), factor });
            }
            (O::PtrAdd, &[base, index]) => ((base, kind, 1), Some((index, inst.imm as i64))),
            (O::Add, &[left, right]) if is_exact => ((left, kind, 1), Some((right, 1))),
            (O::Or, &[left, right]) if inst.flags.contains(Flags::DISJOINT) => ((left, kind, 1), Some((right, 1))),
            (O::Sub, &[left, right]) if is_exact => ((left, kind, 1), Some((right, -1))),
            (O::Mul, &[left, right]) if is_exact && let Some(by) = number(right) => ((left, kind, by), None),
            (O::Shl, &[left, right]) if is_exact && let Some(by @ ..63) = function.const_bits(right) => {
                ((left, kind, 1 << by), None)
            }
            (O::SExt, &[narrow]) if kind != Kind::ZeroExtended => ((narrow, Kind::SignExtended, 1), None),
            (O::ZExt, &[narrow]) if inst.flags.contains(Flags::NON_NEGATIVE) => ((narrow, Kind::SignExtended, 1), None),
            (O::ZExt, &[narrow]) => ((narrow, Kind::ZeroExtended, 1), None),
            (O::Trunc, &[wide]) if is_exact && kind != Kind::Whole && function.ty(wide) == Type::I64 => {
                ((wide, Kind::Whole, 1), None)
            }
            _ => return self.add_term(Term { kind, id: value.to_raw(), factor }),
        };
        let (operand, its_kind, scale) = first;
        self.add(function, operand, its_kind, factor.wrapping_mul(scale), steps)?;
        match second {
            Some((operand, scale)) => self.add(function, operand, kind, factor.wrapping_mul(scale), steps),
            None => Some(()),
        }
    }

    fn add_term(&mut self, new: Term) -> Option<()> {
        let terms = &mut self.terms.0;
        let same = terms.iter().position(|term| (term.kind, term.id) == (new.kind, new.id));
        let term = &mut terms[same.or_else(|| terms.iter().position(|term| term.kind == Kind::Unused))?];
        let factor = term.factor.wrapping_add(new.factor);
        *term = if factor == 0 { Term::default() } else { Term { factor, ..new } };
        Some(())
    }
}
