//! Shifts, rotations and byte swaps.

use heddle_plugin::{Inst, Opcode, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Shift, Size, op};
use crate::isa::{Arg, Step};
use crate::registers::RCX;

impl Selector<'_, '_> {
    pub(super) fn select_shift(&mut self, value: Value, inst: Inst) {
        let ([shifted, count], size) = (self.function.operand_array(value), size_of(inst.ty).full());
        let (shift, shifted) = match inst.opcode {
            Opcode::Shl => (Shift::Left, self.vreg(shifted)),
            Opcode::LShr => (Shift::Right, self.extended(shifted, size, false)),
            _ => (Shift::RightSigned, self.extended(shifted, size, true)),
        };
        let (count, shifted, to) = (self.shift_count(count, size), self.read_tied(shifted), self.write(value));
        self.step(Step::Shift { shift, size, to, value: shifted, count });
    }

    /// A constant count; or `None`, having put the count in `cl`.
    fn shift_count(&mut self, count: Value, size: Size) -> Option<u8> {
        if let Some(count) = self.function.const_bits(count) {
            return Some((count % u64::from(size.bits())) as u8);
        }
        let count = self.modulo_width(count, size);
        let count = self.read_at(count, RCX);
        self.late(count);
        None
    }

    /// Strips from a count what cannot change its remainder by the width, which is all that the processor reads.
    pub(super) fn modulo_width(&self, mut count: Value, size: Size) -> Value {
        let (function, mask) = (self.function, u64::from(size.bits() - 1));
        for _ in 0..3 {
            let is_idle = match function.opcode(count) {
                Opcode::And => function.const_bits(function.operand(count, 1)).is_some_and(|bits| bits & mask == mask),
                Opcode::ZExt | Opcode::SExt => self.operand_type(count, 0).bits() >= 8,
                _ => false,
            };
            if !is_idle || function.use_count(count) != 1 {
                break;
            }
            count = function.operand(count, 0);
        }
        count
    }

    pub(super) fn select_funnel_shift(&mut self, value: Value, inst: Inst) {
        let ([high, low, count], size) = (self.function.operand_array(value), size_of(inst.ty));
        let is_left = inst.opcode == Opcode::FunnelShl;
        let count = self.shift_count(count, size);
        if high == low {
            let shift = if is_left { Shift::RotateLeft } else { Shift::RotateRight };
            let (rotated, to) = (self.read_tied(high), self.write(value));
            return self.step(Step::Shift { shift, size, to, value: rotated, count });
        }
        if size < Size::Dword {
            return self.refuse_operation(inst);
        }
        let (kept, filling) = if is_left { (high, low) } else { (low, high) };
        let (kept, filling, to) = (self.read_tied(kept), self.read(filling), self.write(value));
        let op = match (is_left, count) {
            (true, Some(_)) => op!("shld rV/mV,rV,i8", size),
            (true, None) => op!("shld rV/mV,rV,cl", size),
            (false, Some(_)) => op!("shrd rV/mV,rV,i8", size),
            (false, None) => op!("shrd rV/mV,rV,cl", size),
        };
        self.late(filling);
        self.copy(size, to, kept);
        self.encode(op, [to, filling, count.map_or(Arg::NONE, |count| Arg::Imm(count.into()))]);
    }

    pub(super) fn select_byte_swap(&mut self, value: Value, size: Size) {
        let swapped = self.function.operand(value, 0);
        let (from, to) = (self.read_tied(swapped), self.write(value));
        if size == Size::Word {
            return self.step(Step::Shift { shift: Shift::RotateLeft, size, to, value: from, count: Some(8) });
        }
        self.copy(size, to, from);
        self.encode(op!("bswap +rV", size), [to]);
    }
}
