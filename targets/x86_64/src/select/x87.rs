//! Operations on `x86_fp80`, which rests in the low ten bytes of a vector register.
//!
//! The x87 stack is empty between machine instructions, so the register allocator need not know of it. Values reach it
//! and leave it through memory. To make few such trips, one machine instruction evaluates a whole expression.

use heddle_machine::reg::Reg;
use heddle_plugin::{FloatPredicate, Inst, Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Op, Size, op};
use crate::isa::Arg;

/// How deep an expression may be. The stack holds eight values, and each level adds one at most.
const MAX_DEPTH: u32 = 5;
/// An instruction with so many operands takes over no more work, which leaves registers for the leaves still to come.
const MAX_OPERANDS: usize = 6;

const TOP: Arg = Arg::Reg(Reg(0));
const SECOND: Arg = Arg::Reg(Reg(1));

/// Pushes a `float`, a `double` or, at a larger size, an `x86_fp80`.
pub(super) const fn fld(size: Size) -> Op {
    if matches!(size, Size::Dword | Size::Qword) { op!("fld mV", size) } else { op!("fld m80") }
}

/// Pops what [`fld`] pushes.
pub(super) const fn fstp(size: Size) -> Op {
    if matches!(size, Size::Dword | Size::Qword) { op!("fstp mV", size) } else { op!("fstp m80") }
}

/// The instruction that replaces an operation's operands on the stack with its result.
fn on_stack(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        Opcode::FAdd => op!("faddp sti/,st"),
        Opcode::FSub => op!("fsubp sti/,st"),
        Opcode::FMul => op!("fmulp sti/,st"),
        Opcode::FDiv => op!("fdivp sti/,st"),
        Opcode::FNeg => op!("fchs"),
        Opcode::FAbs => op!("fabs"),
        Opcode::Sqrt => op!("fsqrt"),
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
                self.encode(fstp(Size::Xmm), [memory]);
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
                self.pop_into(value, fstp(size_of(inst.ty)));
            }
            Opcode::FpToSi | Opcode::FpToUi => {
                /// The bits of the control word that round toward zero.
                const TRUNCATE: i32 = 0xc00;
                self.push_operand(first, MAX_DEPTH);
                let (rounding, truncating) = (self.scratch_memory(16), self.scratch_memory(20));
                self.encode(op!("fnstcw m16"), [rounding]);
                self.encode(op!("fnstcw m16"), [truncating]);
                self.update(Alu::Or, Size::Word, truncating, Arg::Imm(TRUNCATE));
                self.encode(op!("fldcw m16"), [truncating]);
                self.pop_into(value, op!("fistp m64"));
                self.encode(op!("fldcw m16"), [rounding]);
            }
            _ => {
                self.push_result(value, MAX_DEPTH);
                self.pop_into(value, fstp(Size::Xmm));
            }
        }
    }

    fn pop_into(&mut self, value: Value, store: Op) {
        let (memory, to) = (self.scratch_memory(0), self.write(value));
        self.encode(store, [memory]);
        self.copy(size_of(self.function.ty(value)), to, memory);
    }

    /// Pushes a float of any width. Down to `depth`, it is computed here if nothing else needs it.
    fn push_operand(&mut self, value: Value, depth: u32) {
        let (function, opcode) = (self.function, self.function.opcode(value));
        let is_operation =
            on_stack(opcode).is_some() || matches!(opcode, Opcode::FpExt | Opcode::SiToFp | Opcode::UiToFp);
        let is_part =
            is_operation && function.ty(value) == Type::F80 && function.use_count(value) == 1 && !self.is_strict;
        let has_room = depth > 0 && self.operands().len() < MAX_OPERANDS;
        if has_room && (is_part && self.nothing_writes_after(value) || self.foldable_load(value).is_some()) {
            return self.push_result(value, depth - 1);
        }
        let (size, from, memory) = (size_of(function.ty(value)), self.read(value), self.scratch_memory(0));
        self.copy(size, memory, from);
        self.encode(fld(size), [memory]);
    }

    /// Computes an instruction's result onto the stack.
    fn push_result(&mut self, value: Value, depth: u32) {
        let (function, inst) = (self.function, self.function.inst(value));
        let first = function.operand(value, 0);
        match inst.opcode {
            Opcode::Load => {
                let memory = self.memory_at(first);
                self.encode(fld(size_of(inst.ty)), [memory]);
            }
            Opcode::FpExt => self.push_operand(first, depth),
            Opcode::SiToFp | Opcode::UiToFp => {
                let integer = self.extended(first, Size::Qword, inst.opcode == Opcode::SiToFp);
                let (from, memory) = (self.read(integer), self.scratch_memory(0));
                self.copy(Size::Qword, memory, from);
                self.encode(op!("fild m64"), [memory]);
            }
            opcode => {
                let Some(instruction) = on_stack(opcode) else { return self.refuse_operation(inst) };
                function.operands(value).iter().for_each(|&operand| self.push_operand(operand, depth));
                self.encode(instruction, [SECOND, TOP]);
            }
        }
    }

    /// Sets the flags as `ucomisd` does. Only the sole user of a comparison may take over the work that feeds it.
    pub(super) fn compare_on_x87(&mut self, left: Value, right: Value, is_sole: bool, is_signaling: bool) {
        let depth = if is_sole { MAX_DEPTH } else { 0 };
        self.push_operand(right, depth);
        self.push_operand(left, depth);
        self.encode(if is_signaling { op!("fcomip st,sti/") } else { op!("fucomip st,sti/") }, [TOP, SECOND]);
        self.discard_top();
    }

    pub(super) fn discard_top(&mut self) {
        self.encode(op!("fstp sti/"), [TOP]);
    }
}
