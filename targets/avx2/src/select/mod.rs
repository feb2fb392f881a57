//! Selects the AVX2 instructions for an operation on eight lanes.
//!
//! Each lane takes 32 bits of one register, or 64 bits of one of two. An `i8` or an `i16` has garbage above it. An `i1`
//! is all ones or all zeros. Lanes that are not active hold anything, so nothing here may trap.

mod casts;
mod floats;
pub mod instructions;
mod integers;

use heddle_plugin::expression::Cursor;
use heddle_plugin::{Inst, Math, Opcode, Type, Value};
use heddle_x86_64::vex::{Vex, YMM};
use instructions::*;

/// Eight lanes of a value. A wave has one or two parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Narrow(Value),
    Wide([Value; 2]),
}

impl Part {
    pub fn registers(&self) -> &[Value] {
        match self {
            Self::Narrow(only) => std::slice::from_ref(only),
            Self::Wide(halves) => halves,
        }
    }

    /// Makes each register of a part of that type, given its index.
    pub fn from_fn(ty: Type, mut make: impl FnMut(usize) -> Value) -> Self {
        if is_wide(ty) { Self::Wide([make(0), make(1)]) } else { Self::Narrow(make(0)) }
    }

    /// The first register, which is the only one of a narrow part.
    pub fn first(self) -> Value {
        self.registers()[0]
    }
}

pub fn is_wide(ty: Type) -> bool {
    ty.bits() == 64
}

/// Of a pair of instructions, the one for lanes of this type.
pub fn sized(pair: Pair, ty: Type) -> Vex {
    pair[usize::from(is_wide(ty))]
}

/// Whether an operation has an instruction here, but none in the scalar back end.
pub fn needs_avx(inst: Inst) -> bool {
    let is_rounding = inst.opcode == Opcode::Math && rounding_mode(inst.math()).is_some();
    matches!(inst.ty, Type::F32 | Type::F64) && (is_rounding || inst.opcode == Opcode::Fma)
}

fn rounding_mode(math: Math) -> Option<u8> {
    /// Raises no exception for an inexact result.
    const QUIET: u8 = 8;
    match math {
        Math::RoundEven | Math::Rint | Math::NearbyInt => Some(QUIET),
        Math::Floor => Some(QUIET | 1),
        Math::Ceil => Some(QUIET | 2),
        Math::Trunc => Some(QUIET | 3),
        _ => None,
    }
}

/// An operand: its lanes, their type, and the number that they all hold if it is a constant.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub part: Part,
    pub ty: Type,
    pub constant: Option<u64>,
}

/// Inserts AVX2 instructions at a cursor, for which it also stands.
pub struct Selector<'s>(pub Cursor<'s>);

impl<'s> std::ops::Deref for Selector<'s> {
    type Target = Cursor<'s>;

    fn deref(&self) -> &Cursor<'s> {
        &self.0
    }
}

impl Selector<'_> {
    pub fn typed(&self, vex: Vex, ty: Type, operands: &[Value]) -> Value {
        self.build(|builder| builder.insert(vex.inst(ty), operands))
    }

    pub fn op<const N: usize>(&self, vex: Vex, operands: [Value; N]) -> Value {
        self.typed(vex, YMM, &operands)
    }

    /// A register of constants, each as wide as a lane of this type.
    pub fn constants(&self, ty: Type, lane: impl Fn(u64) -> u64) -> Value {
        let word = |index: u64| if is_wide(ty) { lane(index / 2) >> (32 * (index % 2)) } else { lane(index) };
        self.build(|builder| {
            let words: [Value; 8] = std::array::from_fn(|index| builder.bits(Type::I32, word(index as u64)));
            builder.composite(YMM, &words)
        })
    }

    pub fn repeated(&self, ty: Type, bits: u64) -> Value {
        self.constants(ty, |_| bits)
    }

    /// The same scalar in every lane.
    pub fn broadcast(&self, scalar: Value) -> Part {
        let (ty, opcode) = (self.function().ty(scalar), self.function().opcode(scalar));
        let number = self.function().const_signed(scalar);
        let register = match number {
            _ if matches!(opcode, Opcode::Undef | Opcode::Poison) => self.build(|builder| builder.poison(YMM)),
            Some(number) => self.repeated(ty, number as u64),
            None if ty.bits() >= 32 => self.op(sized(BROADCAST, ty), [scalar]),
            None => {
                let extension = if ty == Type::I1 { Opcode::SExt } else { Opcode::ZExt };
                self.op(BROADCAST[0], [self.build(|builder| builder.cast(extension, scalar, Type::I32))])
            }
        };
        Part::from_fn(ty, |_| register)
    }

    pub fn not(&self, register: Value) -> Value {
        self.op(XOR, [register, self.repeated(Type::I32, u64::MAX)])
    }

    /// Widens each half of a register by an instruction that takes the low one.
    pub fn spread(&self, widen: Vex, register: Value) -> Part {
        Part::Wide([register, self.op(HIGH_HALF, [register])].map(|half| self.op(widen, [half])))
    }

    /// The inverse of [`Self::spread`].
    pub fn collect(&self, narrow: impl Fn(Value) -> Value, part: Part) -> Value {
        self.op(JOIN_HALVES[0], [narrow(part.registers()[0]), narrow(part.registers()[1])])
    }

    /// The low 32 bits of each lane.
    pub fn truncate(&self, part: Part) -> Value {
        match part {
            Part::Narrow(only) => only,
            Part::Wide(halves) => {
                self.op(PERMUTE_QUARTERS.imm(0b11_01_10_00), [self.op(SHUFFLE.imm(0b10_00_10_00), halves)])
            }
        }
    }

    /// A mask for lanes of this type.
    pub fn fit_mask(&self, mask: Value, ty: Type) -> Part {
        if is_wide(ty) { self.spread(SIGN_EXTEND, mask) } else { Part::Narrow(mask) }
    }

    /// The operation, unless AVX2 has no way to do it but lane by lane.
    pub fn operation(&self, inst: Inst, operands: &[Lanes]) -> Option<Part> {
        match *operands {
            [from] if inst.opcode.is_cast() => self.cast(inst, from),
            [first, ..] if first.ty.is_float() => self.float_operation(inst, operands),
            _ => self.integer_operation(inst, operands),
        }
    }

    /// `mask ? if_set : if_clear`.
    pub fn blend(&self, mask: Value, if_set: Lanes, if_clear: Lanes) -> Part {
        let (ty, masks) = (if_set.ty, self.fit_mask(mask, if_set.ty));
        Part::from_fn(ty, |half| {
            let [mask, set, clear] = [masks, if_set.part, if_clear.part].map(|part| part.registers()[half]);
            match (if_set.constant, if_clear.constant) {
                (Some(ones), Some(0)) if ones == ty.mask() => mask,
                (_, Some(0)) => self.op(AND, [mask, set]),
                (Some(0), _) => self.op(AND_NOT, [mask, clear]),
                (Some(ones), _) if ones == ty.mask() => self.op(OR, [mask, clear]),
                _ => self.op(BLEND, [clear, set, mask]),
            }
        })
    }
}
