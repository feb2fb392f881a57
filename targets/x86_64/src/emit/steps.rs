//! Encodes one step.

use heddle_machine::reg::Reg;
use heddle_plugin::Symbol;
use heddle_plugin::code::RelocKind;
use heddle_x86_isa::{Encoding, Prefix};

use super::Emitter;
use super::flags::{Compared, Flags};
use crate::encode::{Alu, Cond, Loc, Memory, Shift, Size, Target, op};
use crate::features::Feature;
use crate::isa::{Step, VexTail};
use crate::registers::{RAX, RDI, is_xmm};

impl Emitter<'_> {
    /// `is_final` says that it is the last of its sequence.
    #[inline]
    pub(super) fn encode_step(&mut self, step: &Step, is_final: bool) {
        match *step {
            Step::Copy { size, to, from } => {
                let (to, from) = (self.loc(to), self.loc(from));
                self.assembler.copy(size, to, from);
            }
            Step::LoadNumber { to, number } => {
                let to = self.reg(to);
                self.assembler.load_number(to, number);
            }
            Step::Arithmetic { alu, size, to, left, right } => {
                if self.arithmetic(alu, size, self.reg(to), self.loc(left), self.loc(right)) {
                    self.note_result(size, to, is_final, (alu == Alu::Add).then_some([left, right]));
                    // A bitwise operation clears the other flags, as a comparison with zero does.
                    if let (Alu::And | Alu::Or | Alu::Xor, Flags::SignOf(size, result)) = (alu, self.flags) {
                        self.flags = Flags::Comparison(size, result, Compared::Number(0));
                    }
                }
            }
            Step::Shift {
                shift: shift @ (Shift::Right | Shift::RightSigned),
                size,
                to,
                value,
                count: Some(count @ 1..),
            } => {
                self.shift(shift, size, self.reg(to), self.reg(value), Some(count));
                self.note_result(size, to, is_final, None);
            }
            Step::Compare { size, left, right } | Step::TestBelow { size, left, right } if self.changes_flags(step) => {
                self.compare(size, self.loc(left), self.loc(right));
            }
            Step::TestSign { size, value } if self.changes_flags(step) => {
                self.compare(size, self.loc(value), Loc::Imm(0))
            }
            Step::Compare { .. } | Step::TestBelow { .. } | Step::TestSign { .. } => {}
            Step::Select { cond, size, to, if_true, if_false } => {
                self.select(cond, size, self.reg(to), self.loc(if_true), self.loc(if_false));
            }
            Step::Encode { op, args: [first, second, third], fourth } => {
                let fourth = match fourth {
                    VexTail::None => Loc::Reg(Reg::NONE),
                    VexTail::Byte(byte) => Loc::Imm(byte.into()),
                    VexTail::Register(position) => Loc::Reg(self.operand(position).reg),
                };
                self.assembler.op(op, &[self.loc(first), self.loc(second), self.loc(third), fourth]);
                self.flags = if op.row().encoding.has(Encoding::KEEPS_FLAGS) { self.flags } else { Flags::Unknown };
            }
            _ => {
                self.flags = Flags::Unknown;
                self.step_that_loses_flags(step);
            }
        }
    }

    fn step_that_loses_flags(&mut self, step: &Step) {
        match *step {
            Step::Clear(reg) => {
                let reg = self.reg(reg);
                self.assembler.clear(reg);
            }
            Step::Binary { op, size, to, left, right, imm } => {
                let (to, left, right) = (self.reg(to), self.loc(left), self.loc(right));
                let imm = Loc::Imm(imm.map_or(0, i32::from));
                if self.assembler.features.has(Feature::Avx) && op.vex() != op {
                    return self.assembler.op(op.vex(), &[Loc::Reg(to), left, right, imm]);
                }
                let other = self.start_binary(size, to, left, right);
                self.assembler.op(op, &[Loc::Reg(to), other, imm]);
            }
            Step::Update { alu, size, to, from } => {
                let (to, from) = (self.loc(to), self.loc(from));
                self.assembler.alu(alu, size, to, from);
            }
            Step::Shift { shift, size, to, value, count } => {
                self.shift(shift, size, self.reg(to), self.reg(value), count)
            }
            Step::Test { size, left, right } => {
                let (left, right) = (self.loc(left), self.loc(right));
                self.assembler.test(size, left, right);
            }
            Step::Evex(bytes) => self.assembler.bytes(&bytes),
            Step::Prefix(prefix) => self.assembler.prefix(prefix),
            Step::Nothing => {}
            Step::FailCheck(code) => {
                self.assembler.prefix(Prefix::AddressSize);
                self.assembler.op(op!("ud1 r32,r32/m32"), &[Loc::Reg(RAX), Loc::at(RAX, code.into())]);
            }
            Step::Assembly(index) => self.assembly(index),
            Step::FindThreadLocal { variable, resolver } => {
                self.leave_avx();
                self.find_thread_local(variable, resolver);
            }
            Step::AddThreadOffset { to, variable } => {
                let to = self.reg(to);
                self.assembler.add_field(to, Target::Symbol(variable, RelocKind::TlsLocalExec32));
            }
            Step::GrowStack(bytes) => self.grow_stack(self.reg(bytes)),
            _ => unreachable!("{step:?} keeps the flags, or is the walk's"),
        }
    }

    /// Brings one operand into `to`, and returns the other. That is `right`, unless `to` is needed to read it.
    #[inline]
    fn start_binary(&mut self, size: Size, to: Reg, left: Loc, right: Loc) -> Loc {
        let (first, second) = if left != Loc::Reg(to) && right.mentions(to) { (right, left) } else { (left, right) };
        self.assembler.copy(size, Loc::Reg(to), first);
        second
    }

    /// Returns whether it set the flags.
    fn arithmetic(&mut self, alu: Alu, size: Size, to: Reg, left: Loc, right: Loc) -> bool {
        let sum = match (alu, left, right) {
            (Alu::Add, Loc::Reg(base), Loc::Imm(addend)) if base != to => Some(Loc::at(base, addend)),
            (Alu::Add, Loc::Reg(base), Loc::Reg(index)) if base != to && index != to => {
                Some(Loc::Memory(Memory { base, index, shift: 0, displacement: 0 }))
            }
            _ => None,
        };
        if let Some(sum) = sum {
            self.assembler.lea(size, to, sum);
            return false;
        }
        match (alu, self.start_binary(size, to, left, right)) {
            (Alu::Add, Loc::Imm(1)) => self.assembler.op(op!("inc rV/mV", size), &[Loc::Reg(to)]),
            (Alu::Add, Loc::Imm(-1)) => self.assembler.op(op!("dec rV/mV", size), &[Loc::Reg(to)]),
            (_, other) => self.assembler.alu(alu, size, Loc::Reg(to), other),
        }
        true
    }

    fn compare(&mut self, size: Size, left: Loc, right: Loc) {
        match (left, right) {
            (Loc::Reg(_), Loc::Imm(0)) => self.assembler.test(size, left, left),
            _ => self.assembler.alu(Alu::Cmp, size, left, right),
        }
    }

    fn shift(&mut self, shift: Shift, size: Size, to: Reg, value: Reg, count: Option<u8>) {
        if (shift, count) == (Shift::Left, Some(1)) {
            self.arithmetic(Alu::Add, size, to, Loc::Reg(value), Loc::Reg(value));
        } else {
            self.assembler.copy(size, Loc::Reg(to), Loc::Reg(value));
            self.assembler.shift(shift, size, Loc::Reg(to), count);
        }
    }

    fn select(&mut self, cond: Cond, size: Size, to: Reg, if_true: Loc, if_false: Loc) {
        let other = self.start_binary(size, to, if_false, if_true);
        let cond = if other == if_true { cond } else { cond.inverse() };
        let assembler = &mut *self.assembler;
        if is_xmm(to) {
            let done = assembler.buffer.new_label();
            assembler.jump_if(cond.inverse(), done);
            assembler.copy(size, Loc::Reg(to), other);
            assembler.buffer.bind(done);
        } else {
            assembler.op(cond.conditional_move(size), &[Loc::Reg(to), other]);
        }
    }

    /// The padding prefixes are the ABI's: they leave a linker room to write a faster sequence.
    fn find_thread_local(&mut self, variable: Symbol, resolver: Symbol) {
        let assembler = &mut *self.assembler;
        assembler.prefix(Prefix::OperandSize);
        assembler.lea(Size::Qword, RDI, Loc::Relative(Target::Symbol(variable, RelocKind::TlsGeneralDynamic32), 0));
        for prefix in [Prefix::OperandSize, Prefix::OperandSize, Prefix::Wide] {
            assembler.prefix(prefix);
        }
        assembler.call(resolver);
    }
}
