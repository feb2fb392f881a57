//! The instruction set, as the machine layer sees it.
//!
//! Most [steps](heddle_machine::program) are one instruction whose register fields are filled after allocation. An `i1`
//! is 0 or 1 in the whole of its register.

use heddle_aarch64_isa::{Cond, Word, Writeback, immediate, op};
use heddle_machine::Isa;
pub use heddle_machine::program::{Address, Arg, Base, Callee, Control, Goal, Library, Position, Recipe};
use heddle_machine::reg::Reg;
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Function, Inst, Opcode, Symbol, Type, Value};

use crate::abi::Arguments;
use crate::registers::{X0, X1, dwarf_number};

pub type Program = heddle_machine::program::Program<Arm>;

/// The register in a field of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Field {
    Operand(Position),
    Reg(Reg),
}

impl From<Arg> for Field {
    /// A field that is not used stays 0.
    #[inline]
    fn from(arg: Arg) -> Self {
        match arg {
            Arg::Operand(position) => Self::Operand(position),
            Arg::NONE => Self::Reg(X0),
            Arg::Reg(reg) => Self::Reg(reg),
            Arg::Imm(_) | Arg::Memory(_) => unreachable!("{arg:?} is no register"),
        }
    }
}

/// What an instruction changes, for the sake of leaving out a comparison that has just been made.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    /// At most the register in its first field.
    Result,
    /// Only the flags, which depend on its sources alone.
    Comparison,
    Any,
}

/// A conditional branch without its target: on the flags, or on a register.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub word: Word,
    pub register: Field,
}

impl From<Cond> for Test {
    #[inline]
    fn from(cond: Cond) -> Self {
        Self { word: op::B_COND.at(0, cond.0.into()), register: Arg::NONE.into() }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// The fields are `d`, `n`, `m` and `a`.
    Op {
        word: Word,
        fields: [Field; 4],
        effect: Effect,
    },
    /// An instruction with a relocation. The fields are `d` and `n`.
    Relocated {
        word: Word,
        fields: [Field; 2],
        kind: RelocKind,
        symbol: Symbol,
    },
    /// Between registers of one class, or a register and memory. It takes no code if both are the same.
    Copy {
        bytes: u8,
        to: Arg,
        from: Arg,
    },
    LoadNumber {
        to: Field,
        number: u64,
    },
    /// `memory` is an index into the program's addresses here and below. No address has an index register.
    AddressOf {
        to: Field,
        memory: u32,
    },
    /// A load or a store, by its row. Unless it is volatile, it may be paired with its neighbour.
    Access {
        word: Word,
        register: Field,
        memory: u32,
        is_volatile: bool,
    },
    /// Two of them, the second at the next address.
    Pair {
        word: Word,
        registers: [Field; 2],
        memory: u32,
    },
    /// One that also gives `to = base + offset`, by writing its base back if those two are in one register.
    Advance {
        word: Word,
        register: Field,
        to: Field,
        base: Field,
        offset: i16,
        writeback: Writeback,
    },
    /// `to = mask & if_set | !mask & if_clear`, in whichever form overwrites the right register.
    BitSelect {
        to: Field,
        mask: Field,
        if_set: Field,
        if_clear: Field,
    },
    /// Lowers the stack pointer by a multiple of 16 bytes.
    GrowStack(Field),
    /// The function's [`Assembly`] of that number.
    Assembly(u32),
    /// Takes no code, but makes an instruction of an empty sequence.
    Nothing,
    Control(Control<Test>),
}

impl From<Control<Test>> for Step {
    #[inline]
    fn from(control: Control<Test>) -> Self {
        Self::Control(control)
    }
}

/// The text of inline assembly, with holes for what is known only after allocation.
#[derive(Default)]
pub struct Assembly {
    pub pieces: Vec<Piece>,
    /// The names in it that are not its own labels.
    pub symbols: Vec<(String, Symbol)>,
}

pub enum Piece {
    Text(String),
    /// By its name with that letter.
    Register(Field, char),
    /// A label of `asm goto`.
    Edge(u32),
}

/// The row that loads or stores a register of either class.
#[inline]
pub const fn access_row(is_vector: bool, bytes: u8, is_load: bool) -> Word {
    const STORES: [[Word; 5]; 2] = [
        [op::STRB, op::STRH, op::STR_W, op::STR_X, op::STR_X],
        [op::STR_B, op::STR_H, op::STR_S, op::STR_D, op::STR_Q],
    ];
    STORES[is_vector as usize][bytes.ilog2() as usize].at(22, is_load as u32)
}

#[derive(Default)]
pub struct Arm;

impl Isa for Arm {
    const NAME: &str = "AArch64";
    const VECTOR_BYTES: u8 = 16;
    const EXCEPTION_REGISTERS: [Reg; 2] = [X0, X1];
    const NOP: Step = Step::Op { word: op::NOP, fields: [Field::Reg(X0); 4], effect: Effect::Result };

    type Step = Step;
    type Cond = Test;

    #[inline]
    fn as_control(step: &Step) -> Option<&Control<Test>> {
        if let Step::Control(control) = step { Some(control) } else { None }
    }

    #[inline]
    fn inverse(test: Test) -> Test {
        Test { word: test.word.opposite(), ..test }
    }

    #[inline]
    fn copy(bytes: u8, to: Arg, from: Arg) -> Step {
        Step::Copy { bytes, to, from }
    }

    fn dwarf_number(reg: Reg) -> u16 {
        dwarf_number(reg)
    }

    #[inline]
    fn stores_immediate(number: u64) -> bool {
        number == 0
    }

    /// The number is the instruction itself.
    fn float_immediate(bytes: &[u8]) -> Option<u64> {
        let bits = u64::from_le_bytes(std::array::from_fn(|at| bytes[at % bytes.len()]));
        let word = match bytes.len() {
            16 if bytes[..8] != bytes[8..] => return None,
            size @ (4 | 8) if let Some(byte) = immediate::float(bits >> (64 - 8 * size), size == 8) => {
                op::FMOV_IMM.double(size == 8).at(13, byte)
            }
            _ => immediate::vector(bits)?,
        };
        Some(word.0.into())
    }

    #[inline]
    fn is_zero_extended(inst: Inst, operand: impl Fn(usize) -> bool) -> bool {
        use Opcode as O;
        match inst.opcode {
            _ if inst.ty == Type::I1 => true,
            O::Const | O::Load | O::ZExt | O::LShr | O::UDiv | O::URem | O::UMin | O::UMax | O::ExtractElement => true,
            O::Ctlz | O::Cttz | O::Ctpop => true,
            O::Freeze | O::Expect => operand(0),
            // Any instruction on a `w` register clears the upper half.
            O::SExt | O::Select | O::Abs | O::ByteSwap | O::FunnelShl | O::FunnelShr | O::FpToSi | O::FpToUi
                if inst.ty == Type::I32 =>
            {
                true
            }
            opcode if opcode.is_int_binary() && inst.ty == Type::I32 => true,
            O::And => operand(1) || operand(0),
            O::Or | O::Xor => operand(1) && operand(0),
            O::Select => operand(1) && operand(2),
            _ => false,
        }
    }

    fn can_tail_call(function: &Function<'_>, call: Value) -> bool {
        Arguments::of(function.inst(call).signature()).stack_bytes == 0
    }
}
