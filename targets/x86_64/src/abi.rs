//! Where the System V ABI puts arguments and results. The front end has already taken C's structs apart.

use heddle_machine::reg::{Class, Reg};
use heddle_plugin::{Param, ParamFlags, Signature, Type};

use crate::registers::{R8, R9, R10, RAX, RCX, RDI, RDX, RSI, xmm};

pub const INT_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const FLOAT_ARGUMENTS: u8 = 8;
/// C has two; LLVM returns a third integer of a struct in `rcx`.
const INT_RESULTS: [Reg; 3] = [RAX, RDX, RCX];
const FLOAT_RESULTS: u8 = 4;

#[inline]
pub fn class_of(ty: Type) -> Class {
    if ty.is_int() || ty.is_ptr() { Class::Int } else { Class::Float }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passed {
    Reg(Reg),
    /// At this offset from the first argument on the stack.
    Stack(u64),
}

/// Hands out places to arguments, in order.
#[derive(Clone, Copy, Default)]
pub struct Arguments {
    pub ints: u8,
    pub floats: u8,
    pub stack_bytes: u64,
    pub stack_align: u32,
    /// The low half of a pair has gone to the stack, so the high half follows it.
    is_pair_spilled: bool,
}

impl Arguments {
    /// What all of a signature's arguments take.
    pub fn of(signature: Signature) -> Self {
        let mut arguments = Self::default();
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
        } else if std::mem::take(&mut self.is_pair_spilled) {
            self.on_stack(8, 8)
        } else if class_of(param.ty) == Class::Float {
            if self.floats < FLOAT_ARGUMENTS && param.ty != Type::F80 {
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

    fn on_stack(&mut self, size: u32, align: u32) -> Passed {
        let offset = self.stack_bytes.next_multiple_of(align.into());
        self.stack_bytes = offset + u64::from(size).next_multiple_of(8);
        self.stack_align = self.stack_align.max(align);
        Passed::Stack(offset)
    }
}

/// Whether a result with members of these types can be returned in registers.
pub fn fits_result_registers(types: &[Type]) -> bool {
    let ints = types.iter().filter(|&&ty| class_of(ty) == Class::Int).count();
    let on_x87 = types.iter().filter(|&&ty| ty == Type::F80).count();
    ints <= INT_RESULTS.len() && on_x87 <= 2 && types.len() - ints - on_x87 <= FLOAT_RESULTS.into()
}

/// The type of each member of a result, with its register; `None` is the x87 stack. The legaliser has made them fit.
pub fn results(ty: Type) -> impl Iterator<Item = (Type, Option<Reg>)> {
    let single = (!ty.is_void() && !ty.is_aggregate()).then_some(ty);
    let (mut ints, mut floats) = (INT_RESULTS.into_iter(), (0..FLOAT_RESULTS).map(xmm));
    single.into_iter().chain(ty.fields().iter().copied()).map(move |member| {
        let reg = match class_of(member) {
            _ if member == Type::F80 => return (member, None),
            Class::Int => ints.next(),
            Class::Float => floats.next(),
        };
        (member, Some(reg.expect("a legal result fits the registers")))
    })
}
