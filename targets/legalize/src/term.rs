//! Values of any type, as the SDK's [expressions](Expression). Each operation on them makes legal instructions.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Function, Inst, Opcode, Type, Value};

use crate::emit::Legalizer;
use crate::types::{LegalTypes, TypeAction};

/// A value of a register type, a constant of any type, or the parts that stand for any other value.
#[derive(Clone, Copy)]
pub struct Term<'l> {
    pub legalizer: &'l Legalizer<'l>,
    pub ty: Type,
    /// `NONE` if it is held in parts.
    pub value: Value,
    pub held: &'l [Term<'l>],
}

impl Expression for Term<'_> {
    fn ty(self) -> Type {
        self.ty
    }

    fn emit(self, inst: Inst, operands: &[Self]) -> Self {
        self.legalizer.emit(inst, operands)
    }

    fn intern(self, constant: impl FnOnce(&mut Function<'_>) -> Value) -> Self {
        self.legalizer.make(constant)
    }
}

heddle_plugin::expression_operators!(Term<'_>);

impl Term<'_> {
    /// The top bit, copied into all the others.
    pub fn sign(self) -> Self {
        self.ashr(self.bits() - 1)
    }
}

/// Constants of the same type.
impl Term<'_> {
    /// The one whose 64-bit words, lowest first, `word` gives.
    pub fn with_words(self, word: impl FnMut(u32) -> u64) -> Self {
        let words = self.legalizer.collect((0..self.bits().div_ceil(64)).map(word));
        self.legalizer.make(|function| function.words(self.ty, words))
    }

    pub fn with_bits(self, bits: u128) -> Self {
        self.with_words(|index| bits.checked_shr(64 * index).unwrap_or(0) as u64)
    }

    /// The one with only this bit set.
    pub fn bit(self, position: u32) -> Self {
        self.with_words(|index| u64::from(index == position / 64) << (position % 64))
    }

    /// The one with its low `count` bits set.
    pub fn low_ones(self, count: u32) -> Self {
        self.with_words(|index| ((1u128 << count.saturating_sub(64 * index).min(64)) - 1) as u64)
    }

    pub fn signed_min(self) -> Self {
        self.bit(self.bits() - 1)
    }

    pub fn signed_max(self) -> Self {
        self.low_ones(self.bits() - 1)
    }
}

/// Questions.
impl<'l> Term<'l> {
    pub fn types(self) -> LegalTypes {
        self.legalizer.types()
    }

    pub fn action(self) -> TypeAction {
        self.types().action(self.ty)
    }

    /// Whether the two are certainly the same value.
    pub fn is(self, other: Self) -> bool {
        self.value == other.value && self.value != Value::NONE
    }

    /// What the value is, unless it is held in parts.
    pub fn opcode(self) -> Option<Opcode> {
        Some(self.legalizer.function().opcode(self.value.some()?))
    }

    pub fn is_undefined(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Undef | Opcode::Poison))
    }

    /// The operands of the instruction that gives this value, if it has that opcode.
    pub fn operands_of<const N: usize>(self, opcode: Opcode) -> Option<[Self; N]> {
        let operands = (self.opcode()? == opcode).then(|| self.legalizer.function().operand_array(self.value))?;
        Some(operands.map(|operand| self.legalizer.term(operand)))
    }

    /// The bits of a constant that fits 64 of them, or of a vector with that constant in every lane.
    pub fn constant(self) -> Option<u64> {
        if let Some(value) = self.value.some() {
            let function = self.legalizer.function();
            match function.opcode(value) {
                Opcode::Const => return function.const_bits(value),
                Opcode::Zero => return Some(0),
                Opcode::Composite if self.ty.is_vector() => {
                    let lanes = function.operands(value);
                    return function.const_bits(lanes[0]).filter(|_| lanes.iter().all(|&lane| lane == lanes[0]));
                }
                Opcode::WideConst => {}
                _ => return None,
            }
        }
        let rest_are = |bits| self.parts()[1..].iter().all(|part| part.constant() == Some(bits));
        match self.action() {
            TypeAction::Promote(_) | TypeAction::Expand => self.parts()[0].constant().filter(|_| rest_are(0)),
            TypeAction::Split(_) => self.parts()[0].constant().filter(|&bits| rest_are(bits)),
            _ => None,
        }
    }
}
