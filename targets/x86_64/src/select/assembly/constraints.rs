//! Chooses a kind of place for each operand of inline assembly.

use heddle_machine::reg::{Class, Reg, RegSet};
pub use heddle_machine::select::constraint::{Constraint, Role};
use heddle_plugin::{Function, Opcode, Symbol, Type, Value};
use heddle_x86_isa::{Class as Named, Register};

use crate::encode::Cond;
use crate::registers::{GENERAL, RAX, RBX, RCX, RDI, RDX, RSI, VECTOR, xmm};

/// The registers that have a high byte, and those that need no REX prefix.
pub const WITH_HIGH_BYTE: RegSet = RegSet::of(&[RAX, RBX, RCX, RDX]);
pub const LEGACY: RegSet = RegSet(GENERAL.0 & 0xff);

/// What an operand is to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// Any of these.
    Register(RegSet),
    /// On the x87 stack, at that depth or anywhere.
    Stack(Option<u8>),
    Mmx,
    Flag(Cond),
    Memory,
    Constant(Constant),
    /// The place of the output of that number.
    Matching(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    Number(i64),
    Symbol(Symbol, i32),
    /// The block with that label.
    Block(u32),
}

/// `input` is the argument of a direct input. `None` means that nothing in the alternative suits.
pub fn choose(
    constraint: Constraint<'_>,
    function: &Function<'_>,
    alternative: usize,
    ty: Type,
    input: Option<Value>,
    prefers_memory: bool,
) -> Option<Choice> {
    let (mut constant, mut register, mut allows_memory) = (None, None, false);
    for code in constraint.codes(alternative) {
        if let (Ok(output), Role::Input) = (code.parse(), constraint.role) {
            return Some(Choice::Matching(output));
        }
        constant = constant.or_else(|| as_constant(function, input?, code));
        register = register.or_else(|| as_register(code, ty));
        allows_memory |= matches!(code, "m" | "o" | "V" | "g" | "X" | "<" | ">");
    }
    let memory =
        (allows_memory && (constraint.is_indirect || constraint.role == Role::Input)).then_some(Choice::Memory);
    // Where there is a choice, few instructions would take a wide number, and an address may need a load.
    let is_short = matches!(constant, Some(Constant::Number(number)) if i32::try_from(number).is_ok());
    let constant = constant.map(Choice::Constant);
    if is_short || constraint.alternatives == "X" && constant.is_some() {
        constant
    } else if constraint.is_indirect || prefers_memory {
        memory.or(register).or(constant)
    } else {
        register.or(constant).or(memory)
    }
}

fn as_constant(function: &Function<'_>, mut value: Value, code: &str) -> Option<Constant> {
    if function.opcode(value) == Opcode::PtrToInt {
        value = function.operand(value, 0);
    }
    let inst = function.inst(value);
    if matches!(code, "i" | "s" | "g" | "X" | "^Ws") {
        match inst.opcode {
            Opcode::Address => return Some(Constant::Symbol(inst.address().0, inst.address().1)),
            Opcode::BlockAddress if inst.block_address().0 == function.symbol() => {
                return Some(Constant::Block(inst.block_address().1));
            }
            _ => {}
        }
    }
    if inst.opcode != Opcode::Const || Class::of(inst.ty) != Class::Int {
        return None;
    }
    let unsigned = inst.imm as i64;
    let signed = if inst.ty.is_int() && inst.ty != Type::I1 { function.const_signed(value)? } else { unsigned };
    let (number, fits) = match code {
        "i" | "n" | "g" | "X" => (signed, true),
        "e" => (signed, i32::try_from(signed).is_ok()),
        "K" => (signed, i8::try_from(signed).is_ok()),
        "Z" => (unsigned, u32::try_from(unsigned).is_ok()),
        "L" => (unsigned, matches!(unsigned, 0xff | 0xffff | 0xffff_ffff)),
        "I" => (unsigned, (0..32).contains(&unsigned)),
        "J" => (unsigned, (0..64).contains(&unsigned)),
        "M" => (unsigned, (0..4).contains(&unsigned)),
        "N" => (unsigned, (0..256).contains(&unsigned)),
        "O" => (unsigned, (0..128).contains(&unsigned)),
        _ => return None,
    };
    fits.then_some(Constant::Number(number))
}

fn as_register(code: &str, ty: Type) -> Option<Choice> {
    let only = RegSet::single;
    let registers = match code {
        "g" | "X" if Class::of(ty) == Class::Float => VECTOR,
        "r" | "q" | "l" | "p" | "g" | "X" | "^jr" | "^jR" => GENERAL,
        "R" => LEGACY,
        "Q" => WITH_HIGH_BYTE,
        "a" | "A" => only(RAX),
        "b" => only(RBX),
        "c" => only(RCX),
        "d" => only(RDX),
        "S" => only(RSI),
        "D" => only(RDI),
        "x" | "v" | "^Yi" | "^Yt" | "^Y2" => VECTOR,
        "^Yz" => only(xmm(0)),
        "y" | "^Ym" => return Some(Choice::Mmx),
        "f" => return Some(Choice::Stack(None)),
        "t" => return Some(Choice::Stack(Some(0))),
        "u" => return Some(Choice::Stack(Some(1))),
        _ => {
            let name = code.strip_prefix('{')?.strip_suffix('}')?;
            if let Some(name) = name.strip_prefix("@cc") {
                return condition(name).map(Choice::Flag);
            }
            match register(name)? {
                Register { class: Named::Stack, number } => return Some(Choice::Stack(Some(number))),
                Register { class: Named::HighByte, .. } => return None,
                named => only(allocatable(named)?),
            }
        }
    };
    (ty.total_bits() <= 64 || registers.first().is_some_and(|reg| VECTOR.contains(reg)))
        .then_some(Choice::Register(registers))
}

/// A vector register is the same whatever width its name states.
pub fn register(name: &str) -> Option<Register> {
    Register::from_name(&name.to_ascii_lowercase().replace("zmm", "xmm"))
}

/// The register that the allocator knows a named one by, if it holds values there.
pub fn allocatable(Register { class, number }: Register) -> Option<Reg> {
    match class {
        Named::Xmm | Named::Ymm => Some(xmm(number)),
        Named::HighByte => Some(Reg(number - 4)),
        _ => (class.general_bytes() != 0).then_some(Reg(number)),
    }
}

fn condition(name: &str) -> Option<Cond> {
    let cond = match name.strip_prefix('n').unwrap_or(name) {
        "o" => Cond::OVERFLOW,
        "b" | "c" => Cond::BELOW,
        "ae" => Cond::ABOVE_EQUAL,
        "e" | "z" => Cond::EQUAL,
        "be" => Cond::BELOW_EQUAL,
        "a" => Cond::ABOVE,
        "s" => Cond::SIGN,
        "p" => Cond::PARITY,
        "l" => Cond::LESS,
        "ge" => Cond::GREATER_EQUAL,
        "le" => Cond::LESS_EQUAL,
        "g" => Cond::GREATER,
        _ => return None,
    };
    Some(if name.starts_with('n') { cond.inverse() } else { cond })
}
