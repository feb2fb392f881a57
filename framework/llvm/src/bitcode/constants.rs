//! Constants. They name each other in any order, so each is kept as its record until something uses it.

use std::ops::Range;

use heddle_ir::limits::MAX_NESTING;
use heddle_plugin::{Flags, Opcode, Symbol, Type};
use smallvec::{SmallVec, smallvec};

use super::attributes::skip_range;
use super::stream::{Block, Record, signed, too_short};
use super::types::TypeId;
use super::{NOWHERE, damaged, operators, unknown};
use crate::error::{Result, refuse};
use crate::lower::intrinsics::Intrinsic;

/// A value's number: the module's globals, its constants, and then a function's arguments, constants and instructions.
pub type ValueId = u32;

#[derive(Clone, Copy)]
pub enum Global {
    Symbol(Symbol),
    /// With an index into the names of intrinsics.
    Intrinsic(Intrinsic, u32),
    /// An array of constructors or the like.
    Special,
}

struct Stored {
    ty: TypeId,
    code: u64,
    operands: Range<usize>,
}

/// What a constant's record says.
pub enum Constant<'a> {
    Zero,
    Undef,
    Poison,
    /// An integer or a float, lowest word first. Bits above its width may hold anything.
    Bits(SmallVec<[u64; 2]>),
    Members(&'a [u64]),
    /// The bits of each element, and zeros for the rest.
    Elements(&'a [u64]),
    /// Another value, in a wrapper that changes nothing here.
    Same(ValueId),
    Cast(Opcode, ValueId),
    /// With LLVM's numbers for the operator and for its flags.
    Binary(u64, u64, [ValueId; 2]),
    Compare(u64, [ValueId; 2]),
    /// An operation whose type follows from its operands. LLVM 19 and later have none.
    Operation(Opcode, SmallVec<[ValueId; 3]>),
    /// The base and the indices, each after its type.
    ElementAddress(TypeId, Flags, &'a [u64]),
    BlockAddress(ValueId, u64),
    /// The bits of its keywords, and then its template and its constraints, each after its length.
    InlineAsm(u64, &'a [u64]),
}

/// The constants of the module and of all its functions.
#[derive(Default)]
pub struct Constants {
    stored: Vec<Stored>,
    operands: Vec<u64>,
}

impl Constants {
    /// Returns where the block's constants are kept.
    pub fn read<'t>(&mut self, mut block: Block<'_, 't>, record: &mut Record<'t>) -> Result<Range<usize>> {
        const SET_TYPE: u64 = 1;
        let (first, mut ty) = (self.stored.len(), TypeId::MAX);
        while block.next_record(record)? {
            if record.code == SET_TYPE {
                ty = record.get(0)?;
                continue;
            }
            let start = self.operands.len();
            self.operands.extend(&record.operands);
            self.stored.push(Stored { ty, code: record.code, operands: start..self.operands.len() });
        }
        Ok(first..self.stored.len())
    }

    #[inline]
    pub fn type_of(&self, index: usize) -> TypeId {
        self.stored[index].ty
    }

    /// Whether it may be made of other values.
    #[inline]
    pub fn may_hold_values(&self, index: usize) -> bool {
        !matches!(self.stored[index].code, 2..=6 | 8 | 9 | 22 | 26)
    }

    /// `ty` is the constant's type. It only matters for a scalar.
    #[inline]
    pub fn get(&self, index: usize, ty: Type) -> Result<Constant<'_>> {
        use {Constant as C, Opcode as O};
        let Stored { code, ref operands, .. } = self.stored[index];
        let operands = &self.operands[operands.clone()];
        let id = |number: u64| number as ValueId;
        Ok(match (code, operands) {
            (2, _) => C::Zero,
            (3, _) => C::Undef,
            (26, _) => C::Poison,
            (4, &[number]) => C::Bits(smallvec![signed(number) as u64]),
            (5, [_, ..]) => C::Bits(operands.iter().map(|&word| signed(word) as u64).collect()),
            // The sign and the exponent stand above the top of the significand, and its last 16 bits apart.
            (6, &[high, low]) if ty.lane() == Type::F80 => C::Bits(smallvec![high << 16 | low & 0xffff, high >> 48]),
            (6, [_, ..]) => C::Bits(operands.into()),
            (7, _) => C::Members(operands),
            (8 | 9 | 22, _) => C::Elements(operands),
            (27 | 29, &[_, global]) => C::Same(id(global)),
            (11, &[cast, _, operand]) => C::Cast(operators::cast(cast)?, id(operand)),
            (10, &[operator, left, right, ref flags @ ..]) => {
                C::Binary(operator, flags.first().copied().unwrap_or(0), [left, right].map(id))
            }
            (17, &[_, left, right, predicate]) => C::Compare(predicate, [left, right].map(id)),
            (25, &[_, operand, ..]) => C::Operation(O::FNeg, smallvec![id(operand)]),
            (13, &[test, yes, no]) => C::Operation(O::Select, [test, yes, no].map(id).into()),
            (14, &[_, vector, _, lane]) => C::Operation(O::ExtractElement, smallvec![id(vector), id(lane)]),
            (15, &[vector, value, _, lane]) => C::Operation(O::InsertElement, [vector, value, lane].map(id).into()),
            (16, &[left, right, mask]) | (19, &[_, left, right, mask]) => {
                C::Operation(O::Shuffle, [left, right, mask].map(id).into())
            }
            (12, &[source, ref rest @ ..]) => C::ElementAddress(source, Flags::NONE, rest),
            (20, &[source, ref rest @ ..]) => C::ElementAddress(source, Flags::IN_BOUNDS, rest),
            (24, &[source, flags, ref rest @ ..]) => {
                C::ElementAddress(source, operators::flags(O::PtrAdd, flags & 1), rest)
            }
            (32, &[source, flags, ref rest @ ..]) => {
                C::ElementAddress(source, operators::flags(O::PtrAdd, flags), rest)
            }
            (31, &[source, flags, bits, ref rest @ ..]) => {
                let mut rest = rest;
                skip_range(&mut rest, bits)?;
                C::ElementAddress(source, operators::flags(O::PtrAdd, flags), rest)
            }
            (21, &[_, function, block]) => C::BlockAddress(id(function), block),
            (30, &[_, keywords, ref rest @ ..]) => C::InlineAsm(keywords, rest),
            (33 | 34, _) => refuse!(NOWHERE, "signed pointers (`ptrauth`) are not supported"),
            (..=32, _) => return Err(too_short()),
            _ => return Err(unknown("kind of constant", code)),
        })
    }
}

impl Constant<'_> {
    /// The values that it is made of, in the order of the text.
    pub fn parts(&self) -> SmallVec<[ValueId; 4]> {
        match *self {
            Self::Members(members) => members.iter().map(|&id| id as ValueId).collect(),
            Self::Same(id) | Self::Cast(_, id) | Self::BlockAddress(id, _) => smallvec![id],
            Self::Binary(.., ids) | Self::Compare(_, ids) => SmallVec::from_slice(&ids),
            Self::Operation(_, ref ids) => SmallVec::from_slice(ids),
            Self::ElementAddress(.., pairs) => pairs.iter().skip(1).step_by(2).map(|&id| id as ValueId).collect(),
            _ => SmallVec::new(),
        }
    }
}

/// Bounds a walk through constants. Unlike in text they can share parts, so a short file could take for ever.
pub struct Budget {
    steps: u64,
    depth: u32,
}

impl Budget {
    pub fn new(steps: u64) -> Self {
        Self { steps, depth: 0 }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result {
        let left = self.steps.checked_sub(steps as u64);
        self.steps = left.ok_or_else(|| damaged("its constants expand far beyond the size of the file"))?;
        Ok(())
    }

    #[inline]
    pub fn enter(&mut self) -> Result {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            refuse!(NOWHERE, "a constant contains itself, or nests deeper than the limit of {MAX_NESTING}");
        }
        self.spend(1)
    }

    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
    }
}
