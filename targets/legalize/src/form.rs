//! How each type is held: the parts that a value of it has, and the registers that they come to.

use heddle_plugin::{List, Opcode, Param, ParamFlags, Type, TypeKind, Value};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::{Passing, Target};

/// The size of a vector register.
pub const CHUNK_BITS: u32 = 128;

/// One step from a type toward registers. A part may have parts of its own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// Its only part is itself.
    Register,
    /// A struct or an array: a part per member, or none if it takes no space.
    Members,
    /// An integer of an odd width, in one of this type. The bits above it are always zero.
    Promoted(Type),
    /// An integer of several `i64`, lowest first.
    Limbs,
    /// A float that the target cannot compute with, as its bits in this type.
    Carried(Type),
    /// A vector in registers of this type. Lanes past its end hold anything, and pointers are held as `i64`.
    Chunks(Type),
    /// A vector of `i1`, as a vector of integers that are zero or all ones. Their width depends on the value.
    Mask,
    /// Any other vector: a part per lane.
    Lanes,
}

#[inline]
pub fn is_register(ty: Type) -> bool {
    matches!(ty, Type::VOID | Type::PTR | Type::I32 | Type::I64 | Type::I1 | Type::I8) || Form::of(ty) == Form::Register
}

/// The register type in which a vector is held, if it is held in vector registers.
pub fn chunk_type(ty: Type) -> Option<Type> {
    let lane = match ty.lane() {
        _ if ty.lanes() == 1 => return None,
        lane @ (Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64) => lane,
        lane if lane.is_ptr() => Type::I64,
        _ => return None,
    };
    Some(chunk_of(lane))
}

/// The vector register type with these lanes.
pub const fn chunk_of(lane: Type) -> Type {
    lane.vector(CHUNK_BITS / lane.bits())
}

/// The type of a mask's part where its width must be agreed on: in a phi or a call. It is the one that LLVM passes.
pub fn standard_mask(ty: Type) -> Type {
    ty.with_lane(Type::int((CHUNK_BITS / ty.lanes().next_power_of_two()).max(8)))
}

impl Form {
    pub fn of(ty: Type) -> Self {
        if ty.is_vector() {
            return match chunk_type(ty) {
                Some(chunk) if chunk == ty => Self::Register,
                Some(chunk) => Self::Chunks(chunk),
                None if ty.bits() == 1 && ty.lanes() > 1 => Self::Mask,
                None => Self::Lanes,
            };
        }
        match ty.kind() {
            TypeKind::Struct | TypeKind::Array => Self::Members,
            TypeKind::Half | TypeKind::BFloat => Self::Carried(Type::I16),
            TypeKind::Fp128 => Self::Carried(chunk_of(Type::I64)),
            TypeKind::Int => match ty.bits() {
                1 | 8 | 16 | 32 | 64 => Self::Register,
                ..32 => Self::Promoted(Type::I32),
                bits if bits % 64 == 0 => Self::Limbs,
                // The few widths that cannot be rounded up are refused before they get here.
                bits => Self::Promoted(Type::int(bits.next_multiple_of(64).min(Type::MAX_BITS))),
            },
            _ => Self::Register,
        }
    }
}

/// The types of a value's parts.
pub fn part_types(ty: Type) -> impl Iterator<Item = Type> {
    let form = Form::of(ty);
    let count = match form {
        Form::Members if ty.size() == 0 => 0,
        Form::Members | Form::Lanes => ty.member_count(),
        Form::Limbs => (ty.bits() / 64).into(),
        Form::Chunks(chunk) => ty.lanes().div_ceil(chunk.lanes()).into(),
        _ => 1,
    };
    (0..count).map(move |index| match form {
        Form::Register => ty,
        Form::Members | Form::Lanes => ty.member(index),
        Form::Promoted(part) | Form::Carried(part) | Form::Chunks(part) => part,
        Form::Limbs => Type::I64,
        Form::Mask => standard_mask(ty),
    })
}

/// Where a value goes as a flat list of registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crossing {
    /// Somewhere in this function.
    Local,
    /// To or from another function, which keeps the calling convention but not the invariants of a [`Form`].
    Call,
}

/// Appends the parameters in which a call passes a value of this type.
pub fn push_params(target: &dyn Target, ty: Type, params: &mut Vec<Param>) {
    if is_register(ty) {
        return params.push(ty.into());
    }
    let first = params.len();
    match target.passing(ty) {
        Passing::InFloat => params.push(Type::F32.into()),
        Passing::AsIntegers => push_params(target, integers_like(ty), params),
        Passing::ByLanes => (0..ty.lanes()).for_each(|_| push_params(target, ty.lane(), params)),
        Passing::AsHeld => part_types(ty).for_each(|part| push_params(target, part, params)),
        Passing::Pair => {
            params.extend(part_types(ty).map(Param::from));
            params[first].flags = ParamFlags::PAIR;
        }
    }
}

fn integers_like(ty: Type) -> Type {
    ty.with_lane(Type::int(ty.bits()))
}

impl<'l> Term<'l> {
    pub fn parts(self) -> &'l [Self] {
        match self.value {
            Value::NONE => self.held,
            _ if is_register(self.ty) => self.legalizer.collect([self]),
            _ => self.constant_parts(),
        }
    }

    fn constant_parts(self) -> &'l [Self] {
        let (legalizer, form) = (self.legalizer, Form::of(self.ty));
        let member = |index| legalizer.make(|function| function.const_member(self.value, index).expect("a constant"));
        let members = || (0..self.ty.member_count()).map(member);
        if self.is_undefined() && !matches!(form, Form::Promoted(_) | Form::Mask) {
            return legalizer.collect(part_types(self.ty).map(|part| legalizer.poison(part)));
        }
        let words = legalizer.function().const_words(self.value).unwrap_or_default();
        let limbs = || words.iter().map(|&word| legalizer.int(Type::I64, word as i64));
        match form {
            Form::Members if self.ty.size() == 0 => &[],
            Form::Register | Form::Members | Form::Lanes => legalizer.collect(members()),
            Form::Chunks(_) | Form::Mask => legalizer.vector(self.ty, members()).parts(),
            Form::Limbs => legalizer.collect(limbs()),
            Form::Carried(part) if part.is_vector() => legalizer.collect([legalizer.vector(part, limbs())]),
            Form::Promoted(part) | Form::Carried(part) => {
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
        match (Form::of(self.ty), self.legalizer.passing(self.ty, crossing)) {
            (Form::Register, _) => registers.push(self),
            (_, Passing::InFloat) => registers.push(self.to_int().unsigned(Type::I32).bitcast(Type::F32)),
            (_, Passing::AsIntegers) => self.bitcast(integers_like(self.ty)).push_registers(crossing, registers),
            (_, Passing::ByLanes) => self.lanes().for_each(|lane| lane.push_registers(crossing, registers)),
            (Form::Mask, _) => self.mask(standard_mask(self.ty).bits()).push_registers(crossing, registers),
            _ => self.parts().iter().for_each(|part| part.push_registers(crossing, registers)),
        }
    }
}

impl<'l> Legalizer<'l> {
    /// The value of type `ty` that has these parts.
    pub fn whole(&'l self, ty: Type, parts: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        let held = self.collect(parts);
        if is_register(ty) { held[0] } else { Term { legalizer: self, ty, value: Value::NONE, held } }
    }

    fn passing(&self, ty: Type, crossing: Crossing) -> Passing {
        if crossing == Crossing::Call { self.target.passing(ty) } else { Passing::AsHeld }
    }

    /// The inverse of [`Term::registers`]. `next` is told the type of each register that it must give.
    pub fn gather(&'l self, ty: Type, crossing: Crossing, next: &mut dyn FnMut(Type) -> Term<'l>) -> Term<'l> {
        let is_foreign = crossing == Crossing::Call;
        match (Form::of(ty), self.passing(ty, crossing)) {
            (Form::Register, _) => next(ty),
            (_, Passing::InFloat) => next(Type::F32).to_int().unsigned(Type::I16).bitcast(ty),
            (_, Passing::AsIntegers) => self.gather(integers_like(ty), crossing, next).bitcast(ty),
            (_, Passing::ByLanes) => self.vector(ty, (0..ty.lanes()).map(|_| self.gather(ty.lane(), crossing, next))),
            (Form::Promoted(part), _) if is_foreign => self.gather(part, crossing, next).unsigned(ty),
            (Form::Mask, _) if is_foreign => self.gather(standard_mask(ty), crossing, next).cast(Opcode::Trunc, ty),
            _ => self.whole(ty, part_types(ty).map(|part| self.gather(part, crossing, next))),
        }
    }
}
