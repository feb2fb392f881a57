//! Operations on `x86_fp80`, which rests in the low ten bytes of a vector register.
//!
//! The x87 stack is empty between machine instructions, so the register allocator need not know of it. Values reach it
//! and leave it through memory. To make few such trips, one machine instruction evaluates a whole expression.

use heddle_plugin::{FloatPredicate, Inst, Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Op, Size, x87};
use crate::isa::Arg;

/// How deep an expression may be. The stack holds eight values, and each level adds one at most.
const MAX_DEPTH: u32 = 5;
/// An instruction with so many operands takes over no more work, which leaves registers for the leaves still to come.
const MAX_OPERANDS: usize = 6;

/// The instruction that replaces an operation's operands on the stack with its result.
fn on_stack(opcode: Opcode) -> Option<&'static [u8]> {
    Some(match opcode {
        Opcode::FAdd => x87::FADDP,
        Opcode::FSub => x87::FSUBP,
        Opcode::FMul => x87::FMULP,
        Opcode::FDiv => x87::FDIVP,
        Opcode::FNeg => x87::FCHS,
        Opcode::FAbs => x87::FABS,
        Opcode::Sqrt => x87::FSQRT,
        _ => return None,
    })
}

impl Selector<'_, '_> {
    pub(super) fn select_x87(&mut self, value: Value, inst: Inst) {
        let first = self.function.operand(value, 0);
        match inst.opcode {
            Opcode::Store => {
                self.push_operand(self.function.operand(value, 1), MAX_DEPTH);
                let memory = self.memory_at(first);
                self.encode(x87::fstp(Size::Xmm), Arg::NONE, memory);
            }
            Opcode::FCmp => match self.compare_floats(value, true) {
                Some(cond) => {
                    let to = self.write(value);
                    self.set_if_floats(cond, to);
                }
                None => self.define_number(value, (inst.float_predicate() == FloatPredicate::True).into()),
            },
            Opcode::FpTrunc => {
                self.push_operand(first, MAX_DEPTH);
                self.pop_into(value, x87::fstp(size_of(inst.ty)));
            }
            Opcode::FpToSi | Opcode::FpToUi => {
                /// The bits of the control word that round toward zero.
                const TRUNCATE: i32 = 0xc00;
                self.push_operand(first, MAX_DEPTH);
                let (rounding, truncating) = (self.scratch_memory(16), self.scratch_memory(20));
                self.encode(x87::FNSTCW, Arg::NONE, rounding);
                self.encode(x87::FNSTCW, Arg::NONE, truncating);
                self.update(Alu::Or, Size::Word, truncating, Arg::Imm(TRUNCATE));
                self.encode(x87::FLDCW, Arg::NONE, truncating);
                self.pop_into(value, x87::FISTP);
                self.encode(x87::FLDCW, Arg::NONE, rounding);
            }
            _ => {
                self.push_result(value, MAX_DEPTH);
                self.pop_into(value, x87::fstp(Size::Xmm));
            }
        }
    }

    fn pop_into(&mut self, value: Value, store: Op) {
        let (memory, to) = (self.scratch_memory(0), self.write(value));
        self.encode(store, Arg::NONE, memory);
        self.copy(size_of(self.function.ty(value)), to, memory);
    }

    /// Pushes a float of any width. Down to `depth`, it is computed here if nothing else needs it.
    fn push_operand(&mut self, value: Value, depth: u32) {
        let (function, opcode) = (self.function, self.function.opcode(value));
        let is_operation =
            on_stack(opcode).is_some() || matches!(opcode, Opcode::FpExt | Opcode::SiToFp | Opcode::UiToFp);
        let is_part = is_operation && function.ty(value) == Type::F80 && function.use_count(value) == 1;
        let has_room = depth > 0 && self.operands().len() < MAX_OPERANDS;
        if has_room && (is_part && self.nothing_writes_after(value) || self.foldable_load(value).is_some()) {
            return self.push_result(value, depth - 1);
        }
        let (size, from, memory) = (size_of(function.ty(value)), self.read(value), self.scratch_memory(0));
        self.copy(size, memory, from);
        self.encode(x87::fld(size), Arg::NONE, memory);
    }

    /// Computes an instruction's result onto the stack.
    fn push_result(&mut self, value: Value, depth: u32) {
        let (function, inst) = (self.function, self.function.inst(value));
        let first = function.operand(value, 0);
        match inst.opcode {
            Opcode::Load => {
                let memory = self.memory_at(first);
                self.encode(x87::fld(size_of(inst.ty)), Arg::NONE, memory);
            }
            Opcode::FpExt => self.push_operand(first, depth),
            Opcode::SiToFp | Opcode::UiToFp => {
                let integer = self.extended(first, Size::Qword, inst.opcode == Opcode::SiToFp);
                let (from, memory) = (self.read(integer), self.scratch_memory(0));
                self.copy(Size::Qword, memory, from);
                self.encode(x87::FILD, Arg::NONE, memory);
            }
            opcode => {
                let Some(instruction) = on_stack(opcode) else { return self.refuse_operation(inst) };
                function.operands(value).iter().for_each(|&operand| self.push_operand(operand, depth));
                self.bytes(instruction);
            }
        }
    }

    /// Sets the flags as `ucomisd` does. Only the sole user of a comparison may take over the work that feeds it.
    pub(super) fn compare_on_x87(&mut self, left: Value, right: Value, is_sole: bool) {
        let depth = if is_sole { MAX_DEPTH } else { 0 };
        self.push_operand(right, depth);
        self.push_operand(left, depth);
        self.bytes(x87::FUCOMIP);
        self.bytes(x87::DISCARD);
    }
}
