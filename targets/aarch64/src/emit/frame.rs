//! The prologue and the epilogue, and the unwind records that describe them.

use heddle_aarch64_isa::{Cond, Extend, Word, Writeback, op};
use heddle_machine::attributes::Zeroing;
use heddle_machine::emit::Encoder;
use heddle_machine::reg::{Reg, RegSet};
use heddle_plugin::code::UnwindOp;

use super::{Allocated, Emitter};
use crate::abi::ARGUMENTS;
use crate::features::Features;
use crate::isa::access_row;
use crate::registers::{BASE, FP, GENERAL, SCRATCH, SP, VECTOR, VOLATILE, ZR, dwarf_number, is_vector, number};

/// The registers that `-fzero-call-used-regs` asks to be cleared.
pub fn cleared(zeroing: Zeroing, features: Features, input: Allocated<'_>) -> RegSet {
    let within = |is_limited, limit| if is_limited { limit } else { RegSet(u64::MAX) };
    let used = within(zeroing.only_used, input.used_registers());
    let absent = features.reserved | if features.has_floats { RegSet::EMPTY } else { VECTOR };
    let candidates = (VOLATILE & used) | RegSet::single(SCRATCH);
    let general = GENERAL | RegSet::single(SCRATCH);
    (candidates & within(zeroing.only_general, general) & within(zeroing.only_arguments, ARGUMENTS)) - absent
}

/// Saves or restores one register or two.
fn transfer([first, second]: [Reg; 2], is_load: bool, offset: i32, writeback: Writeback) -> Word {
    let row = access_row(is_vector(first), 8, is_load);
    let word = match writeback {
        _ if second.is_some() => {
            row.paired().and_then(|row| row.a(number(second)).with_pair_offset(offset.into(), writeback))
        }
        Writeback::Never => row.with_offset(offset.into()),
        _ => row.with_unscaled_offset(offset.into(), writeback),
    };
    word.expect("the shape keeps saves in reach").d(number(first)).n(SP.0)
}

impl Emitter<'_> {
    fn unwind(&mut self, op: UnwindOp, reg: Reg, value: i32) {
        self.output.buffer.unwind(op, dwarf_number(reg), value);
    }

    fn describe_saves(&mut self, are_saved: bool) {
        for (reg, offset) in self.shape.saves() {
            let (op, offset) = if are_saved { (UnwindOp::Saved, offset) } else { (UnwindOp::Restored, 0) };
            self.output.buffer.unwind(op, dwarf_number(reg), offset);
        }
    }

    /// Says that the frame is there, or is not, where the code before has left it otherwise.
    pub(super) fn describe(&mut self, is_framed: bool) {
        self.is_framed = is_framed;
        if self.shape.bytes() != 0 {
            let (reg, offset) = if is_framed { self.shape.incoming } else { (SP, 0) };
            self.unwind(UnwindOp::DefineFrame, reg, offset);
            self.describe_saves(is_framed);
        }
        if self.shape.signs_return_address {
            self.unwind(UnwindOp::ToggleSigning, SP, 0);
        }
    }

    fn toggle_signing(&mut self, word: Word) {
        if self.shape.signs_return_address {
            self.put(word);
            self.unwind(UnwindOp::ToggleSigning, SP, 0);
        }
    }

    pub(super) fn set_up_frame(&mut self) {
        let (pushed, reserved, has_frame_pointer) =
            (self.shape.pushed, self.shape.reserved, self.shape.has_frame_pointer);
        self.toggle_signing(op::PACIASP);
        if let Some(&first) = self.shape.saved.first() {
            self.put(transfer(first, false, -pushed, Writeback::Before));
            self.unwind(UnwindOp::FrameOffset, SP, pushed);
        }
        for index in 1..self.shape.saved.len() {
            self.put(transfer(self.shape.saved[index], false, 16 * index as i32, Writeback::Never));
        }
        self.describe_saves(true);
        if has_frame_pointer {
            self.add(FP, SP, 0);
            self.unwind(UnwindOp::DefineFrame, FP, pushed);
        }
        if self.shape.probes_prologue || self.shape.realignment.is_some() {
            self.add(SCRATCH, SP, (-reserved).into());
            self.lower_stack();
        } else if reserved != 0 {
            self.add(SP, SP, (-reserved).into());
            if !has_frame_pointer {
                self.unwind(UnwindOp::FrameOffset, SP, pushed + reserved);
            }
        }
        if self.shape.has_base_pointer {
            self.add(BASE, SP, 0);
        }
        self.is_framed = true;
        self.forget_flags();
    }

    /// Lowers the stack pointer to the address in the scratch register, realigned. With probes it touches every page on
    /// the way, and the last one too.
    fn lower_stack(&mut self) {
        if let Some(align) = self.shape.realignment {
            let mask = op::AND_IMM.with_mask(true, u64::from(align).wrapping_neg()).expect("it is one run of ones");
            self.put_result(mask.n(SCRATCH.0), SCRATCH);
        }
        let Some(interval) = self.shape.probe_interval else { return self.add(SP, SCRATCH, 0) };
        // The step must fit one instruction. A load touches the stack without harm to what is there.
        let step = if interval < 1 << 12 { interval } else { interval.min(1 << 23) & !0xfff };
        let (touch, again) = (op::LDR_X.scaled().d(ZR.0).n(SP.0), self.output.buffer.new_label());
        self.output.buffer.bind(again);
        self.put(touch);
        self.add(SP, SP, -i64::from(step));
        self.put(op::CMP.wide(true).n(SP.0).m(SCRATCH.0).extended(Extend::NONE, 0));
        self.jump_if(Cond::HI.into(), again);
        self.add(SP, SCRATCH, 0);
        self.put(touch);
        self.forget_flags();
    }

    /// See [`Step::GrowStack`](crate::isa::Step::GrowStack).
    pub(super) fn grow_stack(&mut self, bytes: Reg) {
        let lowered = op::SUB.wide(true).n(SP.0).m(bytes.0).extended(Extend::NONE, 0);
        if self.shape.probe_interval.is_none() && self.shape.realignment.is_none() {
            return self.put_result(lowered, SP);
        }
        self.put_result(lowered, SCRATCH);
        self.lower_stack();
    }

    pub(super) fn epilogue(&mut self) {
        let (pushed, reserved) = (self.shape.pushed, self.shape.reserved);
        if self.shape.has_base_pointer
            || self.shape.realignment.is_some()
            || self.shape.has_frame_pointer && reserved != 0
        {
            self.add(SP, FP, 0);
        } else if reserved != 0 {
            self.add(SP, SP, reserved.into());
            self.unwind(UnwindOp::FrameOffset, SP, pushed);
        }
        for index in (1..self.shape.saved.len()).rev() {
            self.put(transfer(self.shape.saved[index], true, 16 * index as i32, Writeback::Never));
        }
        if let Some(&first) = self.shape.saved.first() {
            self.put(transfer(first, true, pushed, Writeback::After));
            self.unwind(UnwindOp::DefineFrame, SP, 0);
            self.describe_saves(false);
        }
        self.toggle_signing(op::AUTIASP);
        self.is_framed = false;
    }

    /// What the return or the tail call reads is left alone.
    pub(super) fn clear_registers(&mut self) {
        let mut cleared = self.cleared;
        if cleared.is_empty() {
            return;
        }
        self.shape.saves().for_each(|(reg, _)| cleared.remove(reg));
        self.operands.iter().for_each(|operand| cleared.remove(operand.reg));
        cleared.iter().for_each(|reg| self.load_number(reg, 0));
    }
}
