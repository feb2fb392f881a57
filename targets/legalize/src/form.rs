//! How each type is held: the parts that a value of it has, and the registers that they come to.

use heddle_plugin::{List, Opcode, Param, ParamFlags, Type, TypeKind, Value};

use crate::emit::Legalizer;
use crate::floats::is_short;
use crate::term::Term;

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

/// The vector of `i16` that a call passes for one of 16-bit floats, which is how C's structs of those are passed.
fn passed_as_bits(ty: Type) -> Option<Type> {
    (ty.is_vector() && ty.lanes() > 1 && is_short(ty.lane())).then(|| ty.with_lane(Type::I16))
}

/// Appends the parameters in which a call passes a value of this type.
pub fn push_params(ty: Type, params: &mut Vec<Param>) {
    match Form::of(ty) {
        Form::Register => params.push(ty.into()),
        Form::Carried(Type::I16) => params.push(Type::F32.into()),
        Form::Lanes if let Some(bits) = passed_as_bits(ty) => push_params(bits, params),
        _ if ty == Type::I128 => {
            params.extend([Param { flags: ParamFlags::PAIR, ..Type::I64.into() }, Type::I64.into()])
        }
        _ => part_types(ty).for_each(|part| push_params(part, params)),
    }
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
        match Form::of(self.ty) {
            Form::Register => registers.push(self),
            Form::Carried(Type::I16) if crossing == Crossing::Call => {
                registers.push(self.to_int().unsigned(Type::I32).bitcast(Type::F32));
            }
            Form::Lanes if let Some(bits) = passed_as_bits(self.ty).filter(|_| crossing == Crossing::Call) => {
                self.bitcast(bits).push_registers(crossing, registers);
            }
            Form::Mask => self.mask(standard_mask(self.ty).bits()).push_registers(crossing, registers),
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

    /// The inverse of [`Term::registers`]. `next` is told the type of each register that it must give.
    pub fn gather(&'l self, ty: Type, crossing: Crossing, next: &mut dyn FnMut(Type) -> Term<'l>) -> Term<'l> {
        match (Form::of(ty), crossing) {
            (Form::Register, _) => next(ty),
            (Form::Carried(Type::I16), Crossing::Call) => next(Type::F32).to_int().unsigned(Type::I16).bitcast(ty),
            (Form::Promoted(part), Crossing::Call) => self.gather(part, crossing, next).unsigned(ty),
            (Form::Mask, Crossing::Call) => self.gather(standard_mask(ty), crossing, next).cast(Opcode::Trunc, ty),
            (Form::Lanes, Crossing::Call) if let Some(bits) = passed_as_bits(ty) => {
                self.gather(bits, crossing, next).bitcast(ty)
            }
            _ => self.whole(ty, part_types(ty).map(|part| self.gather(part, crossing, next))),
        }
    }
}
