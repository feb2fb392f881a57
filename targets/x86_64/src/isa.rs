//! The instruction set, as the machine layer sees it.
//!
//! Most [steps](heddle_machine::program) are one x86 instruction; some pick their form once the registers are known.

use heddle_machine::Isa;
pub use heddle_machine::program::{Address, Arg, Base, Callee, Control, Goal, Library, Position, Recipe};
use heddle_machine::reg::Reg;
use heddle_plugin::{Function, Inst, Opcode, ParamFlags, Symbol, Type, Value};
use heddle_x86_isa::Prefix;

use crate::abi::{Arguments, Returned, also_clobbered, results};
use crate::encode::{Alu, Cond, Op, Shift, Size, op};
use crate::registers::{RAX, RDX};

pub type Program = heddle_machine::program::Program<X86>;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// See [`Assembler::copy`](crate::encode::Assembler::copy).
    Copy {
        size: Size,
        to: Arg,
        from: Arg,
    },
    LoadNumber {
        to: Arg,
        number: u64,
    },
    /// Zeroes a register, and overwrites the flags.
    Clear(Arg),
    /// Exactly this row of the table, or with AVX its VEX form. The operands are in Intel's order.
    Encode {
        op: Op,
        args: [Arg; 3],
        fourth: VexTail,
    },
    /// `to = left op right`, by an instruction that overwrites its first operand. `size` is that of a copy. Unless the
    /// operation commutes, `right` must be read late.
    Binary {
        op: Op,
        size: Size,
        to: Arg,
        left: Arg,
        right: Arg,
        imm: Option<u8>,
    },
    /// Likewise; but it may become a `lea`, and so says nothing of the flags.
    Arithmetic {
        alu: Alu,
        size: Size,
        to: Arg,
        left: Arg,
        right: Arg,
    },
    /// `to = to op from`.
    Update {
        alu: Alu,
        size: Size,
        to: Arg,
        from: Arg,
    },
    /// `to = value shifted by count`, or by `cl`.
    Shift {
        shift: Shift,
        size: Size,
        to: Arg,
        value: Arg,
        count: Option<u8>,
    },
    Compare {
        size: Size,
        left: Arg,
        right: Arg,
    },
    Test {
        size: Size,
        left: Arg,
        right: Arg,
    },
    /// Sets the carry flag if `left < right`, unsigned, and promises nothing of the others.
    TestBelow {
        size: Size,
        left: Arg,
        right: Arg,
    },
    /// Sets the zero and sign flags from a value, and promises nothing of the others.
    TestSign {
        size: Size,
        value: Arg,
    },
    /// `to = if cond { if_true } else { if_false }`, in either class of register.
    Select {
        cond: Cond,
        size: Size,
        to: Arg,
        if_true: Arg,
        if_false: Arg,
    },
    Prefix(Prefix),
    /// An instruction with an EVEX prefix, which no row has.
    Evex([u8; 7]),
    /// Takes no code, but makes an instruction of an empty sequence.
    Nothing,
    /// A trap that tells a debugger or a kernel what kind of check has failed.
    FailCheck(u8),
    /// The function's [`Assembly`] of that number.
    Assembly(u32),
    Control(Control<Cond>),
    /// The general-dynamic sequence, which leaves the address of a thread-local variable in `rax`.
    FindThreadLocal {
        variable: Symbol,
        resolver: Symbol,
    },
    /// Adds a thread-local variable's fixed offset to a register.
    AddThreadOffset {
        to: Arg,
        variable: Symbol,
    },
    /// Lowers the stack pointer by a multiple of 16 bytes, and overwrites the register that says how many.
    GrowStack(Arg),
}

impl Step {
    /// An instruction without operands.
    pub const fn plain(op: Op) -> Self {
        Self::Encode { op, args: [Arg::NONE; 3], fourth: VexTail::None }
    }
}

/// The byte that ends an instruction with a VEX prefix.
#[derive(Clone, Copy, Debug)]
pub enum VexTail {
    None,
    Byte(u8),
    Register(Position),
}

/// The text of inline assembly, with holes for what is known only after allocation.
pub struct Assembly {
    pub call: Value,
    pub is_intel: bool,
    /// No other in the module has the same.
    pub id: u64,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Text(String),
    /// By its name in that class.
    Register(Arg, heddle_x86_isa::Class),
    /// So many bytes further on.
    Memory(Arg, i32),
    Label(CodeLabel),
}

#[derive(Clone, Copy)]
pub enum CodeLabel {
    Edge(u32),
    /// The block with that [label](Function::label).
    Block(u32),
}

impl From<Control<Cond>> for Step {
    #[inline]
    fn from(control: Control<Cond>) -> Self {
        Self::Control(control)
    }
}

#[derive(Default)]
pub struct X86;

impl Isa for X86 {
    const NAME: &str = "x86-64";
    const VECTOR_BYTES: u8 = 16;
    const EXCEPTION_REGISTERS: [Reg; 2] = [RAX, RDX];
    const NOP: Step = Step::plain(op!("nop"));

    type Step = Step;
    type Cond = Cond;

    #[inline]
    fn as_control(step: &Step) -> Option<&Control<Cond>> {
        if let Step::Control(control) = step { Some(control) } else { None }
    }

    #[inline]
    fn inverse(cond: Cond) -> Cond {
        cond.inverse()
    }

    #[inline]
    fn copy(bytes: u8, to: Arg, from: Arg) -> Step {
        Step::Copy { size: Size::of_bytes(bytes), to, from }
    }

    fn dwarf_number(reg: Reg) -> u16 {
        crate::registers::dwarf_number(reg)
    }

    #[inline]
    fn stores_immediate(number: u64) -> bool {
        i32::try_from(number as i64).is_ok()
    }

    #[inline]
    fn is_zero_extended(inst: Inst, operand: impl Fn(usize) -> bool) -> bool {
        match inst.opcode {
            Opcode::Const | Opcode::Load | Opcode::ZExt | Opcode::LShr | Opcode::UDiv | Opcode::URem => true,
            Opcode::Freeze | Opcode::Expect => operand(0),
            // Any 32-bit instruction clears the upper half.
            Opcode::SExt | Opcode::Select | Opcode::Abs | Opcode::ByteSwap | Opcode::FunnelShl | Opcode::FunnelShr
                if inst.ty == Type::I32 =>
            {
                true
            }
            Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop => true,
            opcode if opcode.is_int_binary() && inst.ty == Type::I32 => true,
            Opcode::And => operand(1) || operand(0),
            Opcode::Select => inst.ty != Type::I1 && operand(1) && operand(2),
            _ => false,
        }
    }

    fn can_tail_call(function: &Function<'_>, call: Value) -> bool {
        let inst = function.inst(call);
        !function.signature().params().any(|param| param.flags.contains(ParamFlags::STRUCT_RETURN))
            && results(inst.ty).all(|(_, place)| place != Returned::X87)
            && Arguments::of(inst.signature()).stack_bytes == 0
            && (also_clobbered(inst.signature().convention()) - also_clobbered(function.signature().convention()))
                .is_empty()
    }
}
