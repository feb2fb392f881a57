//! Clearing registers on the way out of a function, so that they leak nothing and serve no gadget.

use heddle_machine::attributes::Zeroing;
use heddle_machine::reg::{Reg, RegSet};
use heddle_plugin::{Function, Result};

use super::{Allocated, Emitter};
use crate::abi::{ARGUMENTS, Returned, results};
use crate::encode::{Loc, Size, op};
use crate::features::{Feature, Features};
use crate::frame::{Shape, unsupported};
use crate::isa::Step;
use crate::registers::{R11, RAX, RDX, VECTOR, VOLATILE};

const X87_REGISTERS: usize = 8;

/// What is cleared, unless it holds a result or an argument of a tail call.
#[derive(Clone, Copy)]
pub struct Cleared {
    registers: RegSet,
    x87: bool,
    /// How many results a return leaves on the x87 stack.
    x87_results: usize,
    upper_halves: bool,
}

impl Cleared {
    pub fn new(function: &Function<'_>, zeroing: Zeroing, input: Allocated<'_>, shape: &Shape) -> Result<Self> {
        let Zeroing { only_used, only_general, only_arguments } = zeroing;
        let (features, mut registers) = (Features::of(function), VOLATILE - shape.pointers.always_saved);
        if only_general || !features.has(Feature::Sse) {
            registers -= VECTOR;
        }
        if only_arguments {
            registers = registers & ARGUMENTS;
        }
        if only_used {
            let mut used = input.used_registers();
            if shape.probe_interval.is_some() {
                used.insert(R11);
            }
            if input.program.exception.is_some() {
                used |= RegSet::of(&[RAX, RDX]);
            }
            registers = registers & used;
        }
        let takes_all_vectors = !only_general && !only_used;
        if takes_all_vectors && !only_arguments && features.has_avx512() {
            return Err(unsupported("`zero-call-used-regs` for the registers of AVX-512"));
        }
        let x87 = features.has(Feature::X87)
            && !only_general
            && !only_arguments
            && (!only_used || input.program.steps.iter().any(is_x87));
        let x87_results = results(function.signature().result().ty).filter(|it| it.1 == Returned::X87).count();
        Ok(Self {
            registers,
            x87,
            x87_results,
            upper_halves: takes_all_vectors && features.has(Feature::Avx) && shape.pointers.vector_size != Size::Ymm,
        })
    }

    /// About how many instructions it takes.
    pub fn weight(self) -> usize {
        self.registers.size() as usize + if self.x87 { 2 * X87_REGISTERS } else { 0 }
    }
}

pub fn is_x87(step: &Step) -> bool {
    matches!(step, Step::Encode { op, .. } if op.row().feature == Feature::X87)
}

impl Emitter<'_> {
    /// Within the instruction that leaves the function, whose operands stay.
    #[inline]
    pub(super) fn clear_registers(&mut self, is_return: bool) {
        let Some(Cleared { mut registers, x87, x87_results, upper_halves }) = self.cleared else { return };
        self.operands.iter().filter(|it| it.fixed.is_some()).for_each(|operand| registers.remove(operand.reg));
        let upper_halves = upper_halves && !self.passes_ymm();
        let assembler = &mut *self.assembler;
        if x87 {
            let free = X87_REGISTERS - if is_return { x87_results } else { 0 };
            (0..free).for_each(|_| assembler.op(op!("fldz"), &[]));
            (0..free).for_each(|_| assembler.op(op!("fstp sti/"), &[Loc::Reg(Reg(0))]));
        }
        if upper_halves {
            assembler.op(op!("vzeroupper"), &[]);
        }
        registers.iter().for_each(|reg| assembler.clear(reg));
    }
}
