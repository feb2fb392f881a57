//! The prologue and the epilogue, and the unwind records that describe them.

use heddle_machine::reg::{Reg, RegSet};
use heddle_plugin::code::UnwindOp;

use super::Emitter;
use crate::encode::{Alu, Assembler, Cond, Loc, Size, op};
use crate::isa::{Address, Base};
use crate::registers::{R11, RAX, RBP, RBX, RSP, VECTOR, dwarf_number};

/// What the unwind records say at the end of the code so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Described {
    Frameless,
    Framed,
    /// After an epilogue: the frame is gone, but the saved registers are still said to be in it.
    Left,
}

impl Emitter<'_> {
    fn unwind(&mut self, op: UnwindOp, reg: Reg, value: i32) {
        self.assembler.buffer.unwind(op, dwarf_number(reg), value);
    }

    pub(super) fn describe(&mut self, wanted: Described) {
        let before = std::mem::replace(&mut self.described, wanted);
        if self.shape.epilogue_weight() == 0 {
            return;
        }
        let (reg, offset) = if wanted == Described::Framed { self.shape.incoming } else { (RSP, 8) };
        self.unwind(UnwindOp::DefineFrame, reg, offset);
        for (reg, offset) in self.shape.pushes() {
            match (before, wanted) {
                (_, Described::Frameless) => self.unwind(UnwindOp::Restored, reg, 0),
                (Described::Frameless, _) => self.unwind(UnwindOp::Saved, reg, offset),
                _ => {}
            }
        }
    }

    pub(super) fn set_up_frame(&mut self) {
        let (shape, mut depth) = (self.shape, 8);
        for (reg, offset) in shape.pushes() {
            self.assembler.push(reg);
            depth = -offset;
            if !shape.pointers.has_frame_pointer || reg == RBP {
                self.unwind(UnwindOp::FrameOffset, RSP, depth);
            }
            self.unwind(UnwindOp::Saved, reg, offset);
            if shape.pointers.has_frame_pointer && reg == RBP {
                self.assembler.copy(Size::Qword, Loc::Reg(RBP), Loc::Reg(RSP));
                self.unwind(UnwindOp::DefineFrame, RBP, depth);
            }
        }
        let probed = shape.probe_interval.map_or(0, |interval| shape.reserved / interval * interval);
        if probed != 0 {
            self.assembler.lea(Size::Qword, R11, Loc::at(RSP, -probed));
            if !shape.pointers.has_frame_pointer {
                self.unwind(UnwindOp::DefineFrame, R11, depth + probed);
            }
            self.probe_down_to(R11);
        }
        match shape.reserved - probed {
            0 => {}
            8 => self.assembler.push(RAX),
            rest => self.assembler.alu(Alu::Sub, Size::Qword, Loc::Reg(RSP), Loc::Imm(rest)),
        }
        if shape.reserved != 0 && !shape.pointers.has_frame_pointer {
            self.unwind(
                if probed == 0 { UnwindOp::FrameOffset } else { UnwindOp::DefineFrame },
                RSP,
                depth + shape.reserved,
            );
        }
        if shape.probe_interval.is_some() && shape.pointers.realignment.is_some() {
            self.assembler.copy(Size::Qword, Loc::Reg(R11), Loc::Reg(RSP));
            self.realign(R11);
            self.probe_down_to(R11);
        } else {
            self.realign(RSP);
        }
        if shape.pointers.has_base_pointer {
            self.assembler.copy(Size::Qword, Loc::Reg(RBX), Loc::Reg(RSP));
        }
        (self.is_framed, self.described) = (true, Described::Framed);
        self.for_saved_vectors(|assembler, size, reg, memory| assembler.copy(size, memory, reg));
    }

    #[inline]
    fn for_saved_vectors(&mut self, copy: impl Fn(&mut Assembler, Size, Loc, Loc)) {
        let Some(area) = self.shape.pointers.vector_area else { return };
        let size = self.shape.pointers.vector_size;
        for (reg, offset) in (self.shape.pointers.always_saved & VECTOR).iter().zip((0..).step_by(size.bytes().into()))
        {
            let memory = self.address(&Address::new(Base::Object(area), offset));
            copy(self.assembler, size, Loc::Reg(reg), memory);
        }
    }

    fn realign(&mut self, pointer: Reg) {
        if let Some(align) = self.shape.pointers.realignment {
            self.assembler.alu(Alu::And, Size::Qword, Loc::Reg(pointer), Loc::Imm(-align));
        }
    }

    /// Lowers the stack pointer to the address in `limit`, touching every page on the way and the last one too.
    fn probe_down_to(&mut self, limit: Reg) {
        let interval = self.shape.probe_interval.expect("the frame is probed");
        let assembler = &mut *self.assembler;
        let touch = |assembler: &mut Assembler| assembler.alu(Alu::Or, Size::Dword, Loc::at(RSP, 0), Loc::Imm(0));
        let again = assembler.buffer.new_label();
        assembler.buffer.bind(again);
        touch(assembler);
        assembler.alu(Alu::Sub, Size::Qword, Loc::Reg(RSP), Loc::Imm(interval));
        assembler.alu(Alu::Cmp, Size::Qword, Loc::Reg(RSP), Loc::Reg(limit));
        assembler.jump_if(Cond::ABOVE, again);
        assembler.copy(Size::Qword, Loc::Reg(RSP), Loc::Reg(limit));
        touch(assembler);
    }

    /// See [`Step::GrowStack`](crate::isa::Step::GrowStack).
    pub(super) fn grow_stack(&mut self, bytes: Reg) {
        if self.shape.probe_interval.is_some() {
            self.assembler.op(op!("neg r64/m64"), &[Loc::Reg(bytes)]);
            self.assembler.alu(Alu::Add, Size::Qword, Loc::Reg(bytes), Loc::Reg(RSP));
            self.realign(bytes);
            self.probe_down_to(bytes);
        } else {
            self.assembler.alu(Alu::Sub, Size::Qword, Loc::Reg(RSP), Loc::Reg(bytes));
            self.realign(RSP);
        }
    }

    /// Undoes the prologue, if it has run.
    pub(super) fn epilogue(&mut self) {
        if !self.is_framed {
            return;
        }
        self.for_saved_vectors(|assembler, size, reg, memory| assembler.copy(size, reg, memory));
        let (shape, mut saved) = (self.shape, self.shape.saved);
        let note_depth = |this: &mut Self, saved: RegSet| {
            if !shape.pointers.has_frame_pointer {
                this.unwind(UnwindOp::FrameOffset, RSP, 8 + 8 * saved.size() as i32);
            }
        };
        if shape.is_dynamic {
            self.assembler.lea(Size::Qword, RSP, Loc::at(RBP, -8 * saved.size() as i32));
        } else if shape.reserved != 0 {
            self.assembler.alu(Alu::Add, Size::Qword, Loc::Reg(RSP), Loc::Imm(shape.reserved));
            note_depth(self, saved);
        }
        while let Some(reg) = saved.highest() {
            saved.remove(reg);
            self.assembler.pop(reg);
            note_depth(self, saved);
        }
        if shape.pointers.has_frame_pointer {
            self.assembler.pop(RBP);
            self.unwind(UnwindOp::DefineFrame, RSP, 8);
        }
        self.described = Described::Left;
    }
}
