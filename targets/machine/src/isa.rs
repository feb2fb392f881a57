//! What the machine layer has to know of an instruction set.

use heddle_plugin::{Function, Inst, Value};

use crate::program::{Arg, Control};
use crate::reg::Reg;

/// An instruction set with 64-bit general registers and condition flags.
pub trait Isa: Sized + 'static {
    /// As refusals name the back end.
    const NAME: &str;
    /// The size of the smallest whole vector register.
    const VECTOR_BYTES: u8;
    /// A step that takes room and does nothing.
    const NOP: Self::Step;

    /// Where the unwinder leaves an exception and its selector.
    const EXCEPTION_REGISTERS: [Reg; 2];

    /// One of the [steps](crate::program) of a machine instruction.
    type Step: Copy + From<Control<Self::Cond>>;
    /// A condition on the flags.
    type Cond: Copy;

    fn as_control(step: &Self::Step) -> Option<&Control<Self::Cond>>;

    fn inverse(cond: Self::Cond) -> Self::Cond;

    /// Copies between two registers, or a register and memory, and leaves the flags alone.
    fn copy(bytes: u8, to: Arg, from: Arg) -> Self::Step;

    /// A register's number in debug information.
    fn dwarf_number(reg: Reg) -> u16;

    /// Whether a number can be written to a stack slot without a register.
    fn stores_immediate(number: u64) -> bool;

    /// What a [`Recipe::Number`](crate::program::Recipe::Number) holds for a float or a vector with these bytes, not all
    /// zero, if the target can make it without a load.
    #[inline]
    fn float_immediate(_bytes: &[u8]) -> Option<u64> {
        None
    }

    /// Whether an instruction leaves its register zero above the width of a narrow integer: a promise that the target's
    /// patterns keep. `operand` says the same of an operand. Phis are not asked about.
    fn is_zero_extended(inst: Inst, operand: impl Fn(usize) -> bool) -> bool;

    /// Whether the calling convention lets a call in tail position become a jump.
    fn can_tail_call(function: &Function<'_>, call: Value) -> bool;
}
