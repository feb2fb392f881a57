//! Where System V and the other conventions put arguments and results. The front end has already taken C's structs apart.

use heddle_legalize::Passing;
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_machine::select::Passed;
use heddle_plugin::{Access, Builder, Convention, IntPredicate, Opcode, Param, ParamFlags, Signature, Type, Value};

use crate::registers::{PRESERVED, R8, R9, R10, R11, RAX, RBP, RCX, RDI, RDX, RSI, VECTOR, VOLATILE, xmm};

pub const INT_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const FLOAT_ARGUMENTS: u8 = 8;
const WINDOWS_ARGUMENTS: [Reg; 4] = [RCX, RDX, R8, R9];
/// LLVM goes on with `r11` and `rax`, which tail calls and stack probes need here.
const PRESERVE_NONE_ARGUMENTS: [Reg; 10] = [Reg(12), Reg(13), Reg(14), Reg(15), RDI, RSI, RDX, RCX, R8, R9];
/// C has two; LLVM returns a third integer of a struct in `rcx`.
const INT_RESULTS: [Reg; 3] = [RAX, RDX, RCX];
/// Vectors take up to four registers. Scalar floats take the first two, and then the x87 stack.
const VECTOR_RESULTS: u8 = 4;
const FLOAT_RESULTS: u8 = 2;
const X87_RESULTS: u8 = 2;
/// Every register that may hold an argument, with the count of vector arguments in `rax`.
pub const ARGUMENTS: RegSet = RegSet(RegSet::of(&INT_ARGUMENTS).0 | 1 << RAX.0 | 0xff << xmm(0).0);

/// The registers that a convention preserves and C's does not; `None` if the back end does not know it.
pub fn also_preserved(convention: Convention) -> Option<RegSet> {
    match convention {
        Convention::C | Convention::Fast | Convention::SystemV | Convention::PreserveNone => Some(RegSet::EMPTY),
        Convention::Win64 => Some(RegSet(RegSet::of(&[RSI, RDI]).0 | 0x3ff << xmm(6).0)),
        Convention::Cold => Some(VOLATILE - RegSet::single(RAX)),
        Convention::PreserveMost => Some(VOLATILE - VECTOR - RegSet::single(R11)),
        Convention::PreserveAll => Some(VOLATILE - RegSet::single(R11)),
        _ => None,
    }
}

/// The registers that C's convention preserves and this one does not.
#[inline]
pub fn also_clobbered(convention: Convention) -> RegSet {
    if convention == Convention::PreserveNone { PRESERVED - RegSet::single(RBP) } else { RegSet::EMPTY }
}

/// Whether [`Arguments`] places all of a signature's as LLVM does. C's convention takes any.
pub fn can_place(signature: Signature) -> bool {
    let is_int = |param: &Param| Class::of(param.ty) == Class::Int && !param.flags.contains(ParamFlags::BY_VALUE);
    let is_word =
        |param: Param| param.ty.size() <= 8 && !param.flags.intersects(ParamFlags::BY_VALUE | ParamFlags::PAIR);
    let is_fixed = signature.variadic_after().is_none();
    match signature.convention() {
        Convention::Win64 => is_fixed && signature.params().all(is_word),
        Convention::PreserveNone => {
            is_fixed && signature.params().filter(is_int).count() <= PRESERVE_NONE_ARGUMENTS.len()
        }
        _ => true,
    }
}

/// How LLVM passes a type that has no register, and so how clang does.
pub fn passing(ty: Type) -> Passing {
    let (lanes, is_short_float) = (ty.lanes(), matches!(ty.lane(), Type::F16 | Type::BF16));
    let padded_bits = lanes.next_power_of_two() * ty.bits();
    match ty {
        Type::I128 => Passing::Pair,
        _ if is_short_float && !ty.is_vector() => Passing::InFloat,
        _ if lanes == 1 => Passing::AsHeld,
        _ if is_short_float && (lanes.is_power_of_two() || padded_bits <= 128) => Passing::AsIntegers,
        _ if ty.bits() == 1 && (lanes > 16 || !lanes.is_power_of_two()) => Passing::ByLanes,
        _ if lanes.is_power_of_two() || padded_bits == 128 => Passing::AsHeld,
        _ => Passing::ByLanes,
    }
}

/// Whether a vector crosses a call in 512-bit registers, if there are any.
pub fn fills_zmm(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.total_bits(), 512 | 1024) && unplaced_vector_in(ty, &[512, 1024]).is_none()
}

/// The register that holds the high half of a `zmm` argument or result, up to the moment that it crosses the call.
pub fn high_half_of(zmm: Reg) -> Reg {
    Reg(zmm.0 + FLOAT_ARGUMENTS)
}

/// How many `zmm` registers a result is in.
#[inline]
pub fn zmm_results(result: Param) -> u8 {
    // The halves of an integer are a pair too.
    let is_paired = result.flags.contains(ParamFlags::PAIR) && result.ty.fields().iter().all(|half| half.is_vector());
    if is_paired { result.ty.fields().len() as u8 / 2 } else { 0 }
}

/// The first vector within a type that LLVM would pass in the registers of AVX, other than as the legaliser holds it.
/// `in_ymm` are the sizes in bits that both put in 256-bit registers.
pub fn unplaced_vector_in(ty: Type, in_ymm: &[u32]) -> Option<Type> {
    if ty.is_aggregate() {
        let members = if ty.fields().is_empty() { ty.member_count().min(1) } else { ty.member_count() };
        return (0..members).find_map(|index| unplaced_vector_in(ty.member(index), in_ymm));
    }
    let is_lane = matches!(ty.lane(), Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64);
    let is_placed = is_lane && in_ymm.contains(&ty.total_bits());
    (ty.is_vector() && !is_placed && ty.lanes().next_power_of_two() * ty.bits().max(8) > 128).then_some(ty)
}

/// Hands out places to arguments, in order.
#[derive(Clone, Copy)]
pub struct Arguments {
    convention: Convention,
    /// Then vectors of more than 128 bits go on the stack, even the named ones.
    is_variadic: bool,
    pub ints: u8,
    pub floats: u8,
    pub stack_bytes: u64,
    pub stack_align: u32,
    /// The low half of a pair has gone to the stack, so the high half follows it.
    is_pair_spilled: bool,
    /// Where the high half of a 512-bit vector goes, whose low half has just been placed.
    high_half: Option<Passed>,
    /// A bit for each `zmm` register that holds an argument.
    pub in_zmm: u8,
}

impl Arguments {
    #[inline]
    pub fn new(signature: Signature) -> Self {
        let (convention, is_variadic) = (signature.convention(), signature.variadic_after().is_some());
        // On Windows the caller leaves room for those in registers too.
        let stack_bytes = if convention == Convention::Win64 { 8 * WINDOWS_ARGUMENTS.len() as u64 } else { 0 };
        Self {
            convention,
            is_variadic,
            ints: 0,
            floats: 0,
            stack_bytes,
            stack_align: 0,
            is_pair_spilled: false,
            high_half: None,
            in_zmm: 0,
        }
    }

    /// What all of a signature's arguments take.
    pub fn of(signature: Signature) -> Self {
        let mut arguments = Self::new(signature);
        for param in signature.params() {
            arguments.place(param);
        }
        arguments
    }

    #[inline]
    pub fn place(&mut self, param: Param) -> Passed {
        let is_pair = param.flags.contains(ParamFlags::PAIR);
        if param.flags.contains(ParamFlags::BY_VALUE) {
            self.on_stack(param.size, param.align.max(8))
        } else if param.flags.contains(ParamFlags::NEST) {
            Passed::Reg(R10)
        } else if let Some(passed) = self.place_unlike_c(param) {
            passed
        } else if std::mem::take(&mut self.is_pair_spilled) {
            self.on_stack(8, 8)
        } else if Class::of(param.ty) == Class::Float {
            if is_pair || self.high_half.is_some() {
                return self.high_half.take().unwrap_or_else(|| self.place_zmm());
            }
            if self.floats < FLOAT_ARGUMENTS && param.ty != Type::F80 && !(self.is_variadic && param.ty.size() > 16) {
                self.floats += 1;
                return Passed::Reg(xmm(self.floats - 1));
            }
            let size = (param.ty.size() as u32).max(8);
            self.on_stack(size, size)
        } else if usize::from(self.ints + u8::from(is_pair)) < INT_ARGUMENTS.len() {
            self.ints += 1;
            Passed::Reg(INT_ARGUMENTS[usize::from(self.ints - 1)])
        } else {
            self.is_pair_spilled = is_pair;
            self.on_stack(8, if is_pair { 16 } else { 8 })
        }
    }

    /// Places both halves of a 512-bit vector, and gives the place of the low one.
    #[cold]
    fn place_zmm(&mut self) -> Passed {
        let [low, high] = if self.floats < FLOAT_ARGUMENTS && !self.is_variadic {
            let reg = xmm(self.floats);
            self.in_zmm |= 1 << self.floats;
            self.floats += 1;
            [reg, high_half_of(reg)].map(Passed::Reg)
        } else {
            [self.on_stack(32, 64), self.on_stack(32, 32)]
        };
        self.high_half = Some(high);
        low
    }

    #[inline]
    fn place_unlike_c(&mut self, param: Param) -> Option<Passed> {
        let (position, is_float) = (self.ints, Class::of(param.ty) == Class::Float);
        let reg = match self.convention {
            // Both classes count positions together.
            Convention::Win64 => match WINDOWS_ARGUMENTS.get(usize::from(position)) {
                None => return Some(self.on_stack(8, 8)),
                Some(_) if is_float => xmm(position),
                Some(&reg) => reg,
            },
            Convention::PreserveNone if !is_float => *PRESERVE_NONE_ARGUMENTS.get(usize::from(position))?,
            _ => return None,
        };
        self.ints += 1;
        Some(Passed::Reg(reg))
    }

    fn on_stack(&mut self, size: u32, align: u32) -> Passed {
        let offset = self.stack_bytes.next_multiple_of(align.into());
        self.stack_bytes = offset + u64::from(size).next_multiple_of(8);
        self.stack_align = self.stack_align.max(align);
        Passed::Stack(offset)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Returned {
    Reg(Reg),
    X87,
}

/// Hands out places to the members of a result, in order.
#[derive(Default)]
struct Results {
    ints: usize,
    vectors: u8,
    on_x87: u8,
}

impl Results {
    fn place(&mut self, ty: Type) -> Option<Returned> {
        if Class::of(ty) == Class::Int {
            self.ints += 1;
            INT_RESULTS.get(self.ints - 1).map(|&reg| Returned::Reg(reg))
        } else if ty.is_vector() || ty != Type::F80 && self.vectors < FLOAT_RESULTS {
            self.vectors += 1;
            (self.vectors <= VECTOR_RESULTS).then(|| Returned::Reg(xmm(self.vectors - 1)))
        } else {
            self.on_x87 += 1;
            (self.on_x87 <= X87_RESULTS).then_some(Returned::X87)
        }
    }
}

/// Whether a result with members of these types can be returned in registers.
pub fn fits_result_registers(types: &[Type]) -> bool {
    let mut places = Results::default();
    types.iter().all(|&ty| places.place(ty).is_some())
}

/// The type of each member of a result, with its place. The legaliser has made them fit.
pub fn results(ty: Type) -> impl Iterator<Item = (Type, Returned)> {
    let (single, mut places) = ((!ty.is_void() && !ty.is_aggregate()).then_some(ty), Results::default());
    let members = single.into_iter().chain(ty.fields().iter().copied());
    members.map(move |member| (member, places.place(member).expect("a legal result fits the registers")))
}

/// The registers that hold something for the caller when a function returns.
pub fn result_registers(signature: Signature) -> RegSet {
    let returns_address = signature.params().any(|param| param.flags.contains(ParamFlags::STRUCT_RETURN));
    let mut registers = RegSet::single(if returns_address { RAX } else { Reg::NONE });
    for (_, place) in results(signature.result().ty) {
        if let Returned::Reg(reg) = place {
            registers.insert(reg);
        }
    }
    registers
}

/// Steps a `va_list` past an argument of type `ty`, without a branch, and gives the argument's address.
pub fn next_variadic(builder: &mut Builder<'_, '_>, list: Value, ty: Type) -> Option<Value> {
    // The fields of a `va_list`. The first two are offsets into the save area, where integers come first.
    const INT_OFFSET: i64 = 0;
    const FLOAT_OFFSET: i64 = 4;
    const STACK_AREA: i64 = 8;
    const SAVE_AREA: i64 = 16;
    let ints_end = 8 * INT_ARGUMENTS.len() as i64;
    let size = if ty.is_vector() { 16 } else { ty.size().next_multiple_of(8) as i64 };
    let (field, step, end) = match ty {
        _ if ty.is_aggregate() || ty.size() > 16 || ty.is_vector() && (ty.lanes() == 1 || ty.bits() < 8) => {
            return None;
        }
        Type::F80 => (FLOAT_OFFSET, 16, 0),
        _ if ty.is_int() || ty.is_ptr() => (INT_OFFSET, size, ints_end),
        _ => (FLOAT_OFFSET, 16, ints_end + 16 * i64::from(FLOAT_ARGUMENTS)),
    };
    let access = Access::aligned(4);
    let [offset_field, stack_field, save_field] = [field, STACK_AREA, SAVE_AREA].map(|at| builder.offset(list, at));
    let (offset, saved) = (builder.load(Type::I32, offset_field, access), builder.load(Type::PTR, save_field, access));
    let (next_offset, end) = (builder.binary_int(Opcode::Add, offset, step), builder.int(Type::I32, end));
    let is_in_register = builder.icmp(IntPredicate::Ule, next_offset, end);
    let wide_offset = builder.cast(Opcode::ZExt, offset, Type::I64);
    let in_register = builder.index(saved, wide_offset, 1);

    let stack = builder.load(Type::I64, stack_field, access);
    let padded = builder.binary_int(Opcode::Add, stack, size - 1);
    let on_stack = builder.binary_int(Opcode::And, padded, -size);
    let next_stack = builder.binary_int(Opcode::Add, on_stack, size);
    for (field, if_in_register, otherwise) in [(offset_field, next_offset, offset), (stack_field, stack, next_stack)] {
        let updated = builder.select(is_in_register, if_in_register, otherwise);
        builder.store(field, updated, access);
    }
    let on_stack = builder.cast(Opcode::IntToPtr, on_stack, Type::PTR);
    Some(builder.select(is_in_register, in_register, on_stack))
}
