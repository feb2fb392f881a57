//! Where AAPCS64 puts arguments and results. The front end has already made C's structs into integers and arrays.

use heddle_legalize::Passing;
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_machine::select::Passed;
use heddle_plugin::{
    Access, Builder, Convention, IntPredicate, Opcode, Param, ParamFlags, Signature, Type, TypeKind, Value,
};

use crate::registers::v;

/// Of each class, for arguments and for results.
pub const ARGUMENT_REGISTERS: u8 = 8;
/// Where the caller says that a large result is to go.
const RESULT_ADDRESS: Reg = Reg(8);
const STATIC_CHAIN: Reg = Reg(15);
pub const ARGUMENTS: RegSet = RegSet(0xff | 1 << RESULT_ADDRESS.0 | 0xff << v(0).0);

/// The fields of a `va_list`. Each class has the end of its save area, and a negative offset from there to the next.
pub mod va_list {
    pub const STACK: i32 = 0;
    pub const TOPS: [i32; 2] = [8, 16];
    pub const OFFSETS: [i32; 2] = [24, 28];
    pub const BYTES: u64 = 32;
}

/// The registers that a convention preserves and C's does not; `None` if the back end does not know it.
pub fn also_preserved(convention: Convention) -> Option<RegSet> {
    match convention {
        Convention::C | Convention::Fast | Convention::Cold => Some(RegSet::EMPTY),
        Convention::PreserveMost => Some(RegSet(0x7f << 9)),
        _ => None,
    }
}

/// How LLVM passes a type that has no register, and so how clang does.
pub fn passing(ty: Type) -> Passing {
    let (lanes, is_short_float) = (ty.lanes(), matches!(ty.lane(), Type::F16 | Type::BF16));
    let is_lane = matches!(ty.bits(), 8 | 16 | 32 | 64);
    match ty.kind() {
        TypeKind::Array if ty.member_count() != 0 && is_element(ty.member(0)) => Passing::Consecutive,
        _ if ty == Type::I128 => Passing::Pair,
        _ if !ty.is_vector() && is_short_float => Passing::InFloat,
        _ if !ty.is_vector() || lanes == 1 && (!is_lane || ty.lane().is_ptr()) => Passing::AsHeld,
        _ if is_lane && ty.total_bits() == 64 => Passing::AsBits(Type::F64),
        _ if lanes == 1 => Passing::AsBits(Type::F32),
        _ if is_short_float => Passing::AsIntegers,
        _ if ty.lane().is_int() && matches!(lanes, 2 | 4 | 8) && ty.total_bits() < 64 => {
            Passing::Widened(Type::int(64 / lanes))
        }
        _ if ty.bits() == 1 && lanes != 16 => Passing::ByLanes,
        _ if lanes.is_power_of_two() || lanes.next_power_of_two() * ty.bits() <= 128 => Passing::AsHeld,
        _ => Passing::ByLanes,
    }
}

/// Whether an array of these is a homogeneous aggregate, or a small struct as words.
fn is_element(ty: Type) -> bool {
    let is_short_vector = || {
        let fills = matches!(ty.lanes().next_power_of_two() * ty.bits(), 64 | 128);
        ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64) && fills
    };
    ty.is_float() || ty == Type::I64 || ty.is_ptr() || is_short_vector()
}

/// Hands out places to a signature's arguments, in order.
#[derive(Clone, Copy)]
pub struct Arguments {
    signature: Signature,
    next: usize,
    /// By class, how many registers are taken.
    pub taken: [u8; 2],
    pub stack_bytes: u64,
    pub stack_align: u32,
    /// Where the last argument on the stack ends, without its padding.
    end: u64,
}

impl Arguments {
    #[inline]
    pub fn new(signature: Signature) -> Self {
        Self { signature, next: 0, taken: [0; 2], stack_bytes: 0, stack_align: 0, end: 0 }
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
        let (class, has) = (Class::of(param.ty), |flag| param.flags.contains(flag));
        let continues = |param: &Param| param.flags.contains(ParamFlags::CONSECUTIVE) && param.align == 0;
        self.next += 1;
        if has(ParamFlags::BY_VALUE) {
            return self.on_stack(param.size, param.align.max(8));
        } else if has(ParamFlags::STRUCT_RETURN) {
            return Passed::Reg(RESULT_ADDRESS);
        } else if has(ParamFlags::NEST) {
            return Passed::Reg(STATIC_CHAIN);
        }

        let taken = &mut self.taken[class as usize];
        if has(ParamFlags::PAIR) {
            *taken = taken.next_multiple_of(2);
        } else if has(ParamFlags::CONSECUTIVE) && !continues(&param) {
            // An array is never split, and no later argument takes the registers that it could not use.
            let rest = self.signature.params().skip(self.next).take_while(continues).count();
            if usize::from(*taken) + rest >= ARGUMENT_REGISTERS.into() {
                *taken = ARGUMENT_REGISTERS;
            }
        }
        if *taken < ARGUMENT_REGISTERS {
            *taken += 1;
            return Passed::Reg(if class == Class::Int { Reg(*taken - 1) } else { v(*taken - 1) });
        }
        match () {
            _ if continues(&param) => self.on_stack(param.size, 1),
            _ if has(ParamFlags::CONSECUTIVE) => self.on_stack(param.size, param.align.clamp(8, 16)),
            _ if has(ParamFlags::PAIR) => self.on_stack(8, 16),
            _ => self.on_stack(param.ty.size() as u32, (param.ty.size() as u32).max(8)),
        }
    }

    fn on_stack(&mut self, size: u32, align: u32) -> Passed {
        let offset = self.end.next_multiple_of(align.into());
        self.end = offset + u64::from(size);
        self.stack_bytes = self.end.next_multiple_of(8);
        self.stack_align = self.stack_align.max(align);
        Passed::Stack(offset)
    }
}

/// Whether a result with members of these types can be returned in registers.
pub fn fits_result_registers(types: &[Type]) -> bool {
    let ints = types.iter().filter(|&&ty| Class::of(ty) == Class::Int).count();
    ints.max(types.len() - ints) <= ARGUMENT_REGISTERS.into()
}

/// The type of each member of a result, with its register. The legaliser has made them fit.
pub fn results(ty: Type) -> impl Iterator<Item = (Type, Reg)> {
    let (single, mut next) = ((!ty.is_void() && !ty.is_aggregate()).then_some(ty), [Reg(0), v(0)]);
    single.into_iter().chain(ty.fields().iter().copied()).map(move |member| {
        let next = &mut next[Class::of(member) as usize];
        (member, std::mem::replace(next, Reg(next.0 + 1)))
    })
}

/// Steps a `va_list` past an argument of type `ty`, without a branch, and gives the argument's address.
pub fn next_variadic(builder: &mut Builder<'_, '_>, list: Value, ty: Type) -> Option<Value> {
    if ty.is_aggregate() || ty.size() > 16 || ty.is_vector() && (ty.total_bits() < 64 || ty.bits() < 8) {
        return None;
    }
    let (class, size, access) = (Class::of(ty), ty.size().next_multiple_of(8) as i64, Access::aligned(4));
    let fields = [va_list::OFFSETS[class as usize], va_list::TOPS[class as usize], va_list::STACK];
    let [offset_field, top_field, stack_field] = fields.map(|at| builder.offset(list, at.into()));
    let round_up = |builder: &mut Builder<'_, '_>, number| {
        let padded = builder.binary_int(Opcode::Add, number, size - 1);
        builder.binary_int(Opcode::And, padded, -size)
    };

    let (offset, top) = (builder.load(Type::I32, offset_field, access), builder.load(Type::PTR, top_field, access));
    let (offset, zero) = (round_up(builder, offset), builder.int(Type::I32, 0));
    let is_in_register = builder.icmp(IntPredicate::Slt, offset, zero);
    let next_offset = builder.binary_int(Opcode::Add, offset, if class == Class::Int { size } else { 16 });
    let wide_offset = builder.cast(Opcode::SExt, offset, Type::I64);
    let in_register = builder.index(top, wide_offset, 1);

    let stack = builder.load(Type::I64, stack_field, access);
    let on_stack = round_up(builder, stack);
    let next_stack = builder.binary_int(Opcode::Add, on_stack, size);
    for (field, if_in_register, otherwise) in [(offset_field, next_offset, offset), (stack_field, stack, next_stack)] {
        let updated = builder.select(is_in_register, if_in_register, otherwise);
        builder.store(field, updated, access);
    }
    let on_stack = builder.cast(Opcode::IntToPtr, on_stack, Type::PTR);
    Some(builder.select(is_in_register, in_register, on_stack))
}
