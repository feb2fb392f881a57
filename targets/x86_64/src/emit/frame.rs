//! The frame's shape, its prologue and epilogue, and the unwind records that describe them.
//!
//! From the top: the return address, `rbp` if it is the frame pointer, the other saved registers, and the
//! [`Frame`](heddle_machine::frame::Frame) proper. The stack pointer stays put between prologue and epilogue unless
//! there is a frame pointer.

use heddle_machine::reg::{Reg, RegSet};
use heddle_machine::regalloc::Allocation;
use heddle_plugin::code::UnwindOp;
use heddle_plugin::{Attributes, Error, Function, Result};

use super::Emitter;
use crate::encode::{Alu, Cond, Loc, Op, Size};
use crate::registers::{R11, RAX, RBP, RSP, dwarf_number};
use crate::steps::Program;

/// A function that calls nothing may use so many bytes below the stack pointer.
const RED_ZONE: u64 = 128;
const PAGE: i32 = 4096;
/// Leaves room in a displacement for an offset within an object.
const MAX_FRAME_BYTES: u64 = 3 << 29;

/// A register and a displacement from it.
pub type Anchor = (Reg, i32);

#[derive(Clone, Copy)]
pub struct Shape {
    /// The registers to push, apart from a frame pointer.
    saved: RegSet,
    has_frame_pointer: bool,
    /// Whether the epilogue cannot know where the stack pointer is.
    is_dynamic: bool,
    /// Whether each new page must be touched in turn, so that no guard page is skipped.
    is_probed: bool,
    /// What the prologue subtracts from the stack pointer after its pushes.
    reserved: i32,
    /// The alignment of the stack pointer at a call, if it is stricter than the ABI's.
    realignment: Option<i32>,
    pub objects: Anchor,
    pub outgoing: Anchor,
    pub incoming: Anchor,
}

impl Shape {
    pub fn new(function: &Function<'_>, program: &Program, allocation: &Allocation) -> Result<Self> {
        let (frame, needs, saved) = (&program.frame, program.needs, allocation.saved);
        if frame.size > MAX_FRAME_BYTES {
            return Err(Error::new(format!("the x86-64 back end does not support a frame of {} bytes", frame.size)));
        }
        let signature = function.signature();
        let pushed = 8 * (1 + u64::from(saved.size()) + u64::from(needs.frame_pointer));
        let align = if needs.calls || needs.dynamic_stack { 16 } else { frame.align.max(8) };
        let size =
            if frame.size == 0 && align == 8 { 0 } else { (pushed + frame.size).next_multiple_of(align) - pushed };
        let fits_red_zone = size <= RED_ZONE
            && !(needs.calls || needs.frame_pointer || signature.attributes().contains(Attributes::NO_RED_ZONE));
        let (size, pushed, reserved) = (size as i32, pushed as i32, if fits_red_zone { 0 } else { size as i32 });
        let outgoing = (RSP, reserved - size);
        Ok(Self {
            saved,
            has_frame_pointer: needs.frame_pointer,
            is_dynamic: needs.dynamic_stack || needs.outgoing_align > 16,
            is_probed: (size >= PAGE || needs.dynamic_stack) && signature.attribute("probe-stack").is_some(),
            reserved,
            realignment: (needs.outgoing_align > 16).then_some(needs.outgoing_align as i32),
            objects: if needs.frame_pointer && (needs.dynamic_stack || !needs.avx) {
                (RBP, 16 - pushed - size)
            } else {
                outgoing
            },
            outgoing,
            incoming: if needs.frame_pointer { (RBP, 16) } else { (RSP, reserved + pushed) },
        })
    }

    /// About how many instructions the epilogue has.
    pub fn epilogue_weight(&self) -> usize {
        self.saved.size() as usize + usize::from(self.has_frame_pointer) + usize::from(self.reserved != 0)
    }

    /// Whether there is a prologue, and it can run later than at the entry.
    pub fn can_be_deferred(&self) -> bool {
        self.epilogue_weight() != 0 && !self.has_frame_pointer && !self.is_probed
    }

    /// Each pushed register with its offset from the frame address, in order.
    fn pushes(&self) -> impl Iterator<Item = (Reg, i32)> + use<> {
        self.has_frame_pointer.then_some(RBP).into_iter().chain(self.saved.iter()).zip((2..).map(|slot| -8 * slot))
    }
}

/// What the unwind records say at the end of the code so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Described {
    Bare,
    Framed,
    /// After an epilogue: the frame is gone, but the saved registers are still said to be in it.
    Left,
}

impl Emitter<'_> {
    fn unwind(&mut self, op: UnwindOp, reg: Reg, value: i32) {
        self.out.unwind.push((self.out.assembler.buffer.mark(), op, dwarf_number(reg), value));
    }

    /// Makes the code that follows run with or without the frame, whatever came before it.
    #[inline]
    pub(super) fn assume_frame(&mut self, is_framed: bool) {
        self.is_framed = is_framed;
        let wanted = if is_framed { Described::Framed } else { Described::Bare };
        if self.described != wanted {
            self.describe(wanted);
        }
    }

    fn describe(&mut self, wanted: Described) {
        let before = std::mem::replace(&mut self.described, wanted);
        if self.shape.epilogue_weight() == 0 {
            return;
        }
        let (reg, offset) = if wanted == Described::Framed { self.shape.incoming } else { (RSP, 8) };
        self.unwind(UnwindOp::DefineFrame, reg, offset);
        for (reg, offset) in self.shape.pushes() {
            match (before, wanted) {
                (_, Described::Bare) => self.unwind(UnwindOp::Restored, reg, 0),
                (Described::Bare, _) => self.unwind(UnwindOp::Saved, reg, offset),
                _ => {}
            }
        }
    }

    pub(super) fn prologue(&mut self) {
        let (shape, mut depth) = (self.shape, 8);
        for (reg, offset) in shape.pushes() {
            self.out.assembler.push(reg);
            depth = -offset;
            if !shape.has_frame_pointer || reg == RBP {
                self.unwind(UnwindOp::FrameOffset, RSP, depth);
            }
            self.unwind(UnwindOp::Saved, reg, offset);
            if shape.has_frame_pointer && reg == RBP {
                self.out.assembler.copy(Size::Qword, Loc::Reg(RBP), Loc::Reg(RSP));
                self.unwind(UnwindOp::DefineFrame, RBP, depth);
            }
        }
        let probed = if shape.is_probed { shape.reserved / PAGE * PAGE } else { 0 };
        if probed != 0 {
            self.out.assembler.op(Op::LEA.wide(), R11, Loc::at(RSP, -probed));
            if !shape.has_frame_pointer {
                self.unwind(UnwindOp::DefineFrame, R11, depth + probed);
            }
            self.probe_down_to(R11);
        }
        match shape.reserved - probed {
            0 => {}
            8 => self.out.assembler.push(RAX),
            rest => self.out.assembler.alu(Alu::Sub, Size::Qword, Loc::Reg(RSP), Loc::Imm(rest)),
        }
        if shape.reserved != 0 && !shape.has_frame_pointer {
            self.unwind(
                if probed == 0 { UnwindOp::FrameOffset } else { UnwindOp::DefineFrame },
                RSP,
                depth + shape.reserved,
            );
        }
        self.realign();
        (self.is_framed, self.described) = (true, Described::Framed);
    }

    fn realign(&mut self) {
        if let Some(align) = self.shape.realignment {
            self.out.assembler.alu(Alu::And, Size::Qword, Loc::Reg(RSP), Loc::Imm(-align));
        }
    }

    /// Lowers the stack pointer to the address in `limit`, touching every page on the way and the last one too.
    fn probe_down_to(&mut self, limit: Reg) {
        let assembler = &mut self.out.assembler;
        let touch = |assembler: &mut crate::encode::Assembler| {
            assembler.alu(Alu::Or, Size::Dword, Loc::at(RSP, 0), Loc::Imm(0))
        };
        let again = assembler.buffer.new_label();
        assembler.buffer.bind(again);
        touch(assembler);
        assembler.alu(Alu::Sub, Size::Qword, Loc::Reg(RSP), Loc::Imm(PAGE));
        assembler.alu(Alu::Cmp, Size::Qword, Loc::Reg(RSP), Loc::Reg(limit));
        assembler.jump_if(Cond::ABOVE, again);
        assembler.copy(Size::Qword, Loc::Reg(RSP), Loc::Reg(limit));
        touch(assembler);
    }

    /// See [`Step::GrowStack`](crate::steps::Step::GrowStack).
    pub(super) fn grow_stack(&mut self, bytes: Reg) {
        if self.shape.is_probed {
            self.out.assembler.op(Op::NEG.wide(), Reg::NONE, Loc::Reg(bytes));
            self.out.assembler.alu(Alu::Add, Size::Qword, Loc::Reg(bytes), Loc::Reg(RSP));
            self.probe_down_to(bytes);
        } else {
            self.out.assembler.alu(Alu::Sub, Size::Qword, Loc::Reg(RSP), Loc::Reg(bytes));
        }
        self.realign();
    }

    /// Undoes the prologue, if it has run.
    pub(super) fn epilogue(&mut self) {
        if !self.is_framed {
            return;
        }
        let (shape, mut saved) = (self.shape, self.shape.saved);
        let note_depth = |this: &mut Self, saved: RegSet| {
            if !shape.has_frame_pointer {
                this.unwind(UnwindOp::FrameOffset, RSP, 8 + 8 * saved.size() as i32);
            }
        };
        if shape.is_dynamic {
            self.out.assembler.op(Op::LEA.wide(), RSP, Loc::at(RBP, -8 * saved.size() as i32));
        } else if shape.reserved != 0 {
            self.out.assembler.alu(Alu::Add, Size::Qword, Loc::Reg(RSP), Loc::Imm(shape.reserved));
            note_depth(self, saved);
        }
        while let Some(reg) = saved.highest() {
            saved.remove(reg);
            self.out.assembler.pop(reg);
            note_depth(self, saved);
        }
        if shape.has_frame_pointer {
            self.out.assembler.pop(RBP);
            self.unwind(UnwindOp::DefineFrame, RSP, 8);
        }
        self.described = Described::Left;
    }
}
