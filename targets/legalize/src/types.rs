//! How each type is held: the parts that a value of it has, and the registers that they come to.

use heddle_plugin::expression::Expression;
use heddle_plugin::{List, Opcode, Param, ParamFlags, Type, TypeKind, Value};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::{Passing, Target};

/// The types that a target has registers for.
#[derive(Clone, Copy)]
pub struct LegalTypes {
    /// The size of a vector register.
    pub vector_bits: u32,
    has_wide_vectors: bool,
}

/// One step from a type toward registers. A part may have parts of its own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TypeAction {
    /// Its only part is itself.
    Legal,
    /// A struct or an array: a part per member, or none if it takes no space.
    Aggregate,
    /// An integer of an odd width, in one of this type. The bits above it are always zero.
    Promote(Type),
    /// An integer of several `i64`, lowest first.
    Expand,
    /// A float that the target cannot compute with, as its bits in this type.
    Soften(Type),
    /// A vector in registers of this type. Lanes past its end hold anything, and pointers are held as `i64`.
    Split(Type),
    /// A vector of `i1`, as a vector of integers that are zero or all ones. Their width depends on the value.
    Mask,
    /// Any other vector: a part per lane.
    Scalarize,
}

impl LegalTypes {
    pub fn of(target: &(impl Target + ?Sized)) -> Self {
        Self { vector_bits: target.vector_bits(), has_wide_vectors: target.has_wide_vectors() }
    }

    #[inline]
    pub fn is_register(self, ty: Type) -> bool {
        matches!(ty, Type::VOID | Type::PTR | Type::I32 | Type::I64 | Type::I1 | Type::I8)
            || self.action(ty) == TypeAction::Legal
    }

    /// Whether a register type is that of a wide register.
    #[inline]
    pub fn is_wide(self, register: Type) -> bool {
        register.is_vector() && register.total_bits() > self.vector_bits
    }

    pub fn action(self, ty: Type) -> TypeAction {
        if ty.is_vector() {
            return match self.chunk_type(ty) {
                Some(chunk) if chunk == ty => TypeAction::Legal,
                Some(chunk) => TypeAction::Split(chunk),
                None if ty.bits() == 1 && ty.lanes() > 1 => TypeAction::Mask,
                None => TypeAction::Scalarize,
            };
        }
        match ty.kind() {
            TypeKind::Struct | TypeKind::Array => TypeAction::Aggregate,
            TypeKind::Half | TypeKind::BFloat => TypeAction::Soften(Type::I16),
            TypeKind::Fp128 => TypeAction::Soften(Type::I64.vector(2)),
            TypeKind::Int => match ty.bits() {
                1 | 8 | 16 | 32 | 64 => TypeAction::Legal,
                ..32 => TypeAction::Promote(Type::I32),
                bits if bits % 64 == 0 => TypeAction::Expand,
                // The few widths that cannot be rounded up are refused before they get here.
                bits => TypeAction::Promote(Type::int(bits.next_multiple_of(64).min(Type::MAX_BITS))),
            },
            _ => TypeAction::Legal,
        }
    }

    /// The register type in which a vector is held, if it is held in vector registers. They are wide if it fills them.
    pub fn chunk_type(self, ty: Type) -> Option<Type> {
        let lane = match ty.lane() {
            _ if ty.lanes() == 1 => return None,
            lane @ (Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64) => lane,
            lane if lane.is_ptr() => Type::I64,
            _ => return None,
        };
        let narrow = self.chunk_of(lane);
        let is_wide = self.has_wide_vectors && ty.lanes().is_multiple_of(2 * narrow.lanes());
        Some(if is_wide { lane.vector(2 * narrow.lanes()) } else { narrow })
    }

    /// The type of a narrow register with these lanes.
    pub fn chunk_of(self, lane: Type) -> Type {
        lane.vector(self.vector_bits / lane.bits())
    }

    /// The type of a mask's part where its width must be agreed on, as in a call.
    pub fn standard_mask(self, ty: Type) -> Type {
        ty.with_lane(Type::int((self.vector_bits / ty.lanes().next_power_of_two()).clamp(8, 64)))
    }

    /// The types of a value's parts.
    pub fn part_types(self, ty: Type) -> impl Iterator<Item = Type> {
        let action = self.action(ty);
        let count = match action {
            TypeAction::Aggregate if ty.size() == 0 => 0,
            TypeAction::Aggregate | TypeAction::Scalarize => ty.member_count(),
            TypeAction::Expand => (ty.bits() / 64).into(),
            TypeAction::Split(chunk) => ty.lanes().div_ceil(chunk.lanes()).into(),
            _ => 1,
        };
        (0..count).map(move |index| match action {
            TypeAction::Legal => ty,
            TypeAction::Aggregate | TypeAction::Scalarize => ty.member(index),
            TypeAction::Promote(part) | TypeAction::Soften(part) | TypeAction::Split(part) => part,
            TypeAction::Expand => Type::I64,
            TypeAction::Mask => self.standard_mask(ty),
        })
    }

    /// Whether a result of this type may stay as one value: a register, or a struct that only lists some.
    pub fn is_flat(self, ty: Type) -> bool {
        self.is_register(ty) || !ty.fields().is_empty() && ty.fields().iter().all(|&field| self.is_register(field))
    }
}

/// Where a value goes as a flat list of registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crossing {
    /// Somewhere in this function.
    Local,
    /// To or from another function, which keeps the calling convention but not the invariants of a [`TypeAction`].
    Call,
}

fn integers_like(ty: Type) -> Type {
    ty.with_lane(Type::int(ty.bits()))
}

impl<'l> Term<'l> {
    pub fn parts(self) -> &'l [Self] {
        match self.value {
            Value::NONE => self.held,
            _ if self.types().is_register(self.ty) => self.legalizer.collect([self]),
            _ => self.constant_parts(),
        }
    }

    fn constant_parts(self) -> &'l [Self] {
        let (legalizer, action) = (self.legalizer, self.action());
        let member = |index| legalizer.make(|function| function.const_member(self.value, index).expect("a constant"));
        let members = || (0..self.ty.member_count()).map(member);
        if self.is_undefined() && !matches!(action, TypeAction::Promote(_) | TypeAction::Mask) {
            return legalizer.collect(self.types().part_types(self.ty).map(|part| legalizer.poison(part)));
        }
        let words = legalizer.function().const_words(self.value).unwrap_or_default();
        let limbs = || words.iter().map(|&word| legalizer.int(Type::I64, word as i64));
        match action {
            TypeAction::Aggregate if self.ty.size() == 0 => &[],
            TypeAction::Legal | TypeAction::Aggregate | TypeAction::Scalarize => legalizer.collect(members()),
            TypeAction::Split(_) | TypeAction::Mask => legalizer.vector(self.ty, members()).parts(),
            TypeAction::Expand => legalizer.collect(limbs()),
            TypeAction::Soften(part) if part.is_vector() => legalizer.collect([legalizer.vector(part, limbs())]),
            TypeAction::Promote(part) | TypeAction::Soften(part) => {
                legalizer.collect([legalizer.make(|function| function.words(part, &words))])
            }
        }
    }

    /// The registers that hold the value.
    pub fn registers(self, crossing: Crossing) -> List<'l, Self> {
        let mut registers = self.legalizer.function().list();
        self.push_registers(crossing, &mut registers);
        registers
    }

    fn push_registers(self, crossing: Crossing, registers: &mut List<'l, Self>) {
        match (self.action(), self.legalizer.passing(self.ty, crossing)) {
            (TypeAction::Legal, _) => registers.push(self),
            (_, Passing::InFloat) => registers.push(self.to_int().unsigned(Type::I32).bitcast(Type::F32)),
            (_, Passing::AsIntegers) => self.bitcast(integers_like(self.ty)).push_registers(crossing, registers),
            (_, Passing::ByLanes) => self.lanes().for_each(|lane| lane.push_registers(crossing, registers)),
            (_, Passing::AsBits(float)) if float.bits() == self.ty.total_bits() => registers.push(self.bitcast(float)),
            (_, Passing::AsBits(float)) => {
                let bits = self.bitcast(Type::int(self.ty.total_bits()));
                registers.push(bits.unsigned(integers_like(float)).bitcast(float));
            }
            (_, Passing::Widened(lane)) => self.unsigned(lane).push_registers(crossing, registers),
            (TypeAction::Mask, _) => {
                self.mask(self.types().standard_mask(self.ty).bits()).push_registers(crossing, registers)
            }
            _ => self.parts().iter().for_each(|part| part.push_registers(crossing, registers)),
        }
    }
}

impl<'l> Legalizer<'l> {
    /// The value of type `ty` that has these parts.
    pub fn whole(&'l self, ty: Type, parts: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        let held = self.collect(parts);
        if self.types().is_register(ty) { held[0] } else { Term { legalizer: self, ty, value: Value::NONE, held } }
    }

    /// Appends the parameters in which a call passes a value of this type.
    pub fn push_params(&self, ty: Type, params: &mut Vec<Param>) {
        if self.types().is_register(ty) {
            return params.push(ty.into());
        }
        let first = params.len();
        match self.target.passing(ty) {
            Passing::InFloat => params.push(Type::F32.into()),
            Passing::AsIntegers => self.push_params(integers_like(ty), params),
            Passing::ByLanes => (0..ty.lanes()).for_each(|_| self.push_params(ty.lane(), params)),
            Passing::AsHeld => self.types().part_types(ty).for_each(|part| self.push_params(part, params)),
            Passing::AsBits(float) => params.push(float.into()),
            Passing::Widened(lane) => self.push_params(ty.with_lane(lane), params),
            Passing::Consecutive => {
                self.types().part_types(ty).for_each(|element| self.push_params(element, params));
                for (index, element) in params[first..].iter_mut().enumerate() {
                    let align = if index == 0 { ty.align() as u32 } else { 0 };
                    let size = ty.member(0).size() as u32;
                    *element = Param { flags: ParamFlags::CONSECUTIVE, size, align, ..*element };
                }
            }
            Passing::Pair => {
                params.extend(self.types().part_types(ty).map(Param::from));
                params[first..].iter_mut().step_by(2).for_each(|low| low.flags = ParamFlags::PAIR);
            }
        }
    }

    fn passing(&self, ty: Type, crossing: Crossing) -> Passing {
        if crossing == Crossing::Call { self.target.passing(ty) } else { Passing::AsHeld }
    }

    /// The inverse of [`Term::registers`]. `next` is told the type of each register that it must give.
    pub fn gather(&'l self, ty: Type, crossing: Crossing, next: &mut dyn FnMut(Type) -> Term<'l>) -> Term<'l> {
        let is_foreign = crossing == Crossing::Call;
        match (self.types().action(ty), self.passing(ty, crossing)) {
            (TypeAction::Legal, _) => next(ty),
            (_, Passing::InFloat) => next(Type::F32).to_int().unsigned(Type::I16).bitcast(ty),
            (_, Passing::AsIntegers) => self.gather(integers_like(ty), crossing, next).bitcast(ty),
            (_, Passing::ByLanes) => self.vector(ty, (0..ty.lanes()).map(|_| self.gather(ty.lane(), crossing, next))),
            (_, Passing::AsBits(float)) if float.bits() == ty.total_bits() => next(float).bitcast(ty),
            (_, Passing::AsBits(float)) => next(float).to_int().unsigned(Type::int(ty.total_bits())).bitcast(ty),
            (_, Passing::Widened(lane)) => self.gather(ty.with_lane(lane), crossing, next).unsigned(ty),
            (TypeAction::Promote(part), _) if is_foreign => self.gather(part, crossing, next).unsigned(ty),
            (TypeAction::Mask, _) if is_foreign => {
                self.gather(self.types().standard_mask(ty), crossing, next).cast(Opcode::Trunc, ty)
            }
            _ => self.whole(ty, self.types().part_types(ty).map(|part| self.gather(part, crossing, next))),
        }
    }
}
