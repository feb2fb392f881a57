//! The intrinsics that reach the back end as calls, since the IR has no operation for them.

use heddle_machine::reg::Class;
use heddle_plugin::{Type, Value};

use super::Selector;
use super::assembly::encoding;
use super::build::size_of;
use crate::encode::{Alu, Cond, Op, Shift, Size};
use crate::registers::{RAX, RCX, RDX};
use crate::steps::{Arg, Step};

impl Selector<'_, '_> {
    /// `name` lacks its `llvm.`.
    pub(super) fn select_named_intrinsic(&mut self, call: Value, name: &str) {
        let (function, ty) = (self.function, self.function.ty(call));
        let is_sum = |left: Value, right: Value| {
            let sum = function.ty(left);
            matches!(sum, Type::I32 | Type::I64) && function.ty(right) == sum && ty.fields() == [Type::I8, sum]
        };
        match (name.trim_end_matches(|letter: char| letter.is_ascii_digit()), &function.operands(call)[1..]) {
            // Instructions and data are coherent.
            ("clear_cache", _) if ty.is_void() => {}
            ("x86.rdtsc" | "readcyclecounter", []) if ty == Type::I64 => self.read_in_halves(call, "rdtsc"),
            ("x86.xgetbv", &[number]) if ty == Type::I64 && function.ty(number) == Type::I32 => {
                self.read_at(number, RCX);
                self.read_in_halves(call, "xgetbv");
            }
            (stem @ ("x86.addcarry." | "x86.subborrow."), &[carry, left, right])
                if function.ty(carry) == Type::I8 && is_sum(left, right) =>
            {
                let alu = if stem == "x86.addcarry." { Alu::AddWithCarry } else { Alu::SubWithBorrow };
                self.carry_through(call, alu, carry, [left, right]);
            }
            // The fences, and the `pause` of Rust's spin loops.
            (_, [])
                if let Some(bytes) = name.strip_prefix("x86.sse").and_then(|it| encoding(it.rsplit('.').next()?)) =>
            {
                self.bytes(bytes);
            }
            _ => match super::sse_intrinsic(function, call) {
                Some(intrinsic) => self.select_intrinsic(call, intrinsic),
                None => self.refuse(format_args!("the intrinsic `llvm.{name}`")),
            },
        }
    }

    /// Runs an instruction that answers in `edx:eax`.
    fn read_in_halves(&mut self, call: Value, instruction: &str) {
        let (to, high) = (self.write_at(call, RAX), Arg::Reg(RDX));
        self.pending.clobbers.insert(RDX);
        self.bytes(encoding(instruction).expect("the instruction is known"));
        self.step(Step::Shift { shift: Shift::Left, size: Size::Qword, to: high, value: high, count: Some(32) });
        self.update(Alu::Or, Size::Qword, to, high);
    }

    fn carry_through(&mut self, call: Value, alu: Alu, carry: Value, [left, right]: [Value; 2]) {
        let (size, sum) = (size_of(self.function.ty(left)), self.member(call, 1));
        let (carry, left, right) = (self.read(carry), self.read_tied(left), self.read_any(right));
        let (right, to, spare) = (self.late(right), self.write(sum), self.temporary(Class::Int));
        // Negation sets the carry flag for anything but zero.
        self.copy(Size::Dword, spare, carry);
        self.encode(Op::NEG.sized(Size::Byte), Arg::NONE, spare);
        self.copy(size, to, left);
        self.update(alu, size, to, right);
        if let Some(carry) = self.demanded_member(call, 0) {
            let to = self.write(carry);
            self.encode(Op::set_if(Cond::BELOW), Arg::NONE, to);
        }
    }
}
