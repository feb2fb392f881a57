//! Encodes one step.

use heddle_machine::buffer::Label;
use heddle_machine::reg::Reg;
use heddle_plugin::Symbol;
use heddle_plugin::code::RelocKind;

use super::flags::Flags;
use super::{CallSite, Emitter};
use crate::encode::{Alu, Cond, Imm, Loc, Memory, NOTRACK, Op, Shift, Size, Target};
use crate::registers::{RDI, is_xmm};
use crate::steps::{Callee, Goal, Step, VexTail};

impl Emitter<'_> {
    /// `is_final` says that it is the last of its sequence.
    #[inline]
    pub(super) fn step(&mut self, step: &Step, is_final: bool) {
        match *step {
            Step::Copy { size, to, from } => {
                let (to, from) = (self.loc(to), self.loc(from));
                self.out.assembler.copy(size, to, from);
            }
            Step::LoadNumber { to, number } => {
                let to = self.reg(to);
                self.out.assembler.load_number(to, number);
            }
            Step::Arithmetic { alu, size, to, left, right } => {
                if self.arithmetic(alu, size, self.reg(to), self.loc(left), self.loc(right)) {
                    self.note_result(size, to, is_final, (alu == Alu::Add).then_some([left, right]));
                }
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
            Step::Encode { op, reg, rm, imm } => {
                let (reg, rm) = (self.reg(reg), self.loc(rm));
                self.out.assembler.instruction(op, reg, rm, imm);
                self.flags = if op.keeps_flags() { self.flags } else { Flags::Unknown };
            }
            Step::Jump(Goal::Edge(edge)) if is_final => self.go_to(self.layout.target(edge)),
            Step::Jump(goal) => {
                let label = self.label(goal);
                self.out.assembler.jump(label);
            }
            Step::JumpIf(cond, goal) => {
                let label = self.label(goal);
                self.out.assembler.jump_if(cond, label);
            }
            Step::Branch { cond, if_true, if_false } => self.branch(cond, if_true, if_false, is_final),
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
                self.out.assembler.clear(reg);
            }
            Step::Binary { op, size, to, left, right, imm, .. } => {
                let to = self.reg(to);
                let other = self.start_binary(size, to, self.loc(left), self.loc(right));
                self.out.assembler.instruction(op, to, other, imm.map_or(Imm::None, Imm::Byte));
            }
            Step::Update { alu, size, to, from } => {
                let (to, from) = (self.loc(to), self.loc(from));
                self.out.assembler.alu(alu, size, to, from);
            }
            Step::Shift { shift, size, to, value, count } => {
                self.shift(shift, size, self.reg(to), self.reg(value), count)
            }
            Step::ByteSwap { size, reg } => {
                let reg = self.reg(reg);
                self.out.assembler.byte_swap(size, reg);
            }
            Step::Test { size, left, right } => {
                let (left, right) = (self.loc(left), self.loc(right));
                self.out.assembler.test(size, left, right);
            }
            Step::Vex { encoding, reg, second, rm, tail } => {
                let (second, rm) = if let Loc::Reg(_) = self.loc(second) { (second, rm) } else { (rm, second) };
                let imm = match tail {
                    VexTail::None => Imm::None,
                    VexTail::Byte(byte) => Imm::Byte(byte),
                    VexTail::Register(position) => Imm::Byte(self.operand(position).reg.0 << 4),
                };
                let (reg, second, rm) = (self.reg(reg), self.reg(second), self.loc(rm));
                self.out.assembler.vex(encoding, reg, second, rm, imm);
            }
            Step::Bytes(bytes) => self.out.assembler.bytes(bytes),
            Step::Byte(byte) => self.out.assembler.bytes(&[byte]),
            Step::Bind(local) => {
                let label = self.label(Goal::Local(local));
                self.out.assembler.buffer.bind(label);
            }
            Step::IndirectJump { address, spare } => self.indirect_jump(self.loc(address), self.reg(spare)),
            Step::Call { callee, unwind } => {
                let start = self.out.assembler.buffer.mark();
                self.transfer(callee, false);
                if let Some(edge) = unwind {
                    self.out.call_sites.push(CallSite { start, end: self.out.assembler.buffer.mark(), edge });
                }
            }
            Step::TailCall(callee) => {
                self.epilogue();
                self.clear_registers(false);
                self.transfer(callee, true);
            }
            Step::Return => {
                self.epilogue();
                self.clear_registers(true);
                self.out.assembler.leave_avx();
                self.out.assembler.bytes(&[0xc3]);
            }
            Step::FindThreadLocal { variable, resolver } => self.find_thread_local(variable, resolver),
            Step::AddThreadOffset { to, variable } => {
                let to = self.reg(to);
                self.out.assembler.add_field(to, Target::Symbol(variable, RelocKind::TlsLocalExec32));
            }
            Step::GrowStack(bytes) => self.grow_stack(self.reg(bytes)),
            _ => unreachable!("{step:?} keeps the flags"),
        }
    }

    #[inline]
    fn label(&mut self, goal: Goal) -> Label {
        match goal {
            Goal::Edge(edge) => Label(self.layout.target(edge).0),
            Goal::SmashedStack => self.smashed_stack,
            Goal::Local(local) => {
                while self.out.locals.len() <= local as usize {
                    self.out.locals.push(self.out.assembler.buffer.new_label());
                }
                self.out.locals[local as usize]
            }
        }
    }

    /// Brings one operand into `to`, and returns the other. That is `right`, unless `to` is needed to read it.
    #[inline]
    fn start_binary(&mut self, size: Size, to: Reg, left: Loc, right: Loc) -> Loc {
        let (first, second) = if left != Loc::Reg(to) && right.mentions(to) { (right, left) } else { (left, right) };
        self.out.assembler.copy(size, Loc::Reg(to), first);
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
            self.out.assembler.op(Op::LEA.sized(size), to, sum);
            return false;
        }
        match (alu, self.start_binary(size, to, left, right)) {
            (Alu::Add, Loc::Imm(1)) => self.out.assembler.op(Op::INC.sized(size), Reg::NONE, Loc::Reg(to)),
            (Alu::Add, Loc::Imm(-1)) => self.out.assembler.op(Op::DEC.sized(size), Reg::NONE, Loc::Reg(to)),
            (_, other) => self.out.assembler.alu(alu, size, Loc::Reg(to), other),
        }
        true
    }

    fn compare(&mut self, size: Size, left: Loc, right: Loc) {
        match (left, right) {
            (Loc::Reg(_), Loc::Imm(0)) => self.out.assembler.test(size, left, left),
            _ => self.out.assembler.alu(Alu::Cmp, size, left, right),
        }
    }

    fn shift(&mut self, shift: Shift, size: Size, to: Reg, value: Reg, count: Option<u8>) {
        if (shift, count) == (Shift::Left, Some(1)) {
            self.arithmetic(Alu::Add, size, to, Loc::Reg(value), Loc::Reg(value));
        } else {
            self.out.assembler.copy(size, Loc::Reg(to), Loc::Reg(value));
            self.out.assembler.shift(shift, size, Loc::Reg(to), count);
        }
    }

    fn select(&mut self, cond: Cond, size: Size, to: Reg, if_true: Loc, if_false: Loc) {
        let other = self.start_binary(size, to, if_false, if_true);
        let cond = if other == if_true { cond } else { cond.inverse() };
        let assembler = &mut self.out.assembler;
        if is_xmm(to) {
            let done = assembler.buffer.new_label();
            assembler.jump_if(cond.inverse(), done);
            assembler.copy(size, Loc::Reg(to), other);
            assembler.buffer.bind(done);
        } else {
            assembler.op(Op::move_if(cond).sized(size), to, other);
        }
    }

    fn branch(&mut self, cond: Cond, if_true: u32, if_false: u32, is_final: bool) {
        let (on_true, on_false) = (self.layout.target(if_true), self.layout.target(if_false));
        let frequency = |edge: u32| self.input.flow.edges[edge as usize].frequency;
        let jumps_if_true = match self.next.filter(|_| is_final) {
            Some(next) if next == on_true || next == on_false => next == on_false,
            _ => frequency(if_true) >= frequency(if_false),
        };
        let (cond, taken, other) =
            if jumps_if_true { (cond, on_true, on_false) } else { (cond.inverse(), on_false, on_true) };
        self.out.assembler.jump_if(cond, Label(taken.0));
        if is_final { self.go_to(other) } else { self.out.assembler.jump(Label(other.0)) }
    }

    /// A block's address is the start of one edge into it. Other jumps test for it, and take their own edges.
    fn indirect_jump(&mut self, address: Loc, spare: Reg) {
        let flow = self.input.flow;
        for edge in flow.blocks[self.block as usize].edges.range().filter(|_| spare.is_some()) {
            let own = Label(self.layout.target(edge as u32).0);
            let public = self.label_of(flow.edges[edge].to).map_or(own, |label| self.addressed(label));
            if public != own {
                self.out.assembler.op(Op::LEA.wide(), spare, Loc::Relative(Target::Label(public), 0));
                self.out.assembler.alu(Alu::Cmp, Size::Qword, address, Loc::Reg(spare));
                self.out.assembler.jump_if(Cond::EQUAL, own);
            }
        }
        self.out.assembler.op(Op::JUMP, Reg::NONE, address);
    }

    pub(super) fn transfer(&mut self, callee: Callee, is_jump: bool) {
        self.out.assembler.leave_avx();
        let address = match callee {
            Callee::Symbol(symbol) if is_jump => return self.out.assembler.jump_to_symbol(symbol),
            Callee::Symbol(symbol) => return self.out.assembler.call(symbol),
            Callee::ThroughGot(symbol) => Loc::Relative(Target::Symbol(symbol, RelocKind::GotCall32), 0),
            Callee::Indirect(address) => self.loc(address),
            Callee::Untracked(address) => {
                self.out.assembler.bytes(NOTRACK);
                self.loc(address)
            }
        };
        self.out.assembler.op(if is_jump { Op::JUMP } else { Op::CALL }, Reg::NONE, address);
    }

    /// The padding prefixes are the ABI's: they leave a linker room to write a faster sequence.
    fn find_thread_local(&mut self, variable: Symbol, resolver: Symbol) {
        let assembler = &mut self.out.assembler;
        assembler.bytes(&[0x66]);
        assembler.op(Op::LEA.wide(), RDI, Loc::Relative(Target::Symbol(variable, RelocKind::TlsGeneralDynamic32), 0));
        assembler.bytes(&[0x66, 0x66, 0x48]);
        assembler.call(resolver);
    }
}
