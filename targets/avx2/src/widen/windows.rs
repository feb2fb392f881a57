//! Accesses by the first few lanes of a row to a [local variable](locals), as at the end of a reduction.
//!
//! Each goes through the aligned register's worth of memory that holds its elements, its *window*. All accesses to those
//! elements then have one address and one type, so `gvn` keeps them in a register from barrier to barrier.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{Access, Opcode, Value};

use super::Widener;
use super::vectors::shuffle;
use crate::locals::{self, ALIGN};

impl<'s> Widener<'s> {
    /// Does a consecutive access, if the active lanes fill part of one window. Gives its vector, or `NONE` for a store.
    pub(super) fn access_in_window(&self, access: Value) -> Option<Value> {
        let (ty, operands) = (self.vector_type(self.accessed_type(access)).lane(), self.operands(access));
        let count = self.leading_active_lanes().filter(|&count| count < self.lane_count)?;
        let (size, skipped) = (ty.size(), self.offset_in_window(operands[0])?);
        let (width, first) = ((ALIGN / size) as u32, (skipped / size) as u32);
        let fits = size >= 4 && skipped.is_multiple_of(size) && count < width && first + count <= width;
        if !fits || !self.inst(access).is_plain_access() {
            return None;
        }
        self.cursor.function().count("windows", 1);
        let address = self.cursor.term(operands[0]).offset(-(skipped as i64));
        let window = address.load(ty.vector(width), Access::aligned(1));
        let Some(&stored) = operands.get(1) else { return Some(self.move_down(window, first, count).value) };
        let stored = self.vector(stored);
        let stored = shuffle(stored, stored, 0..width);
        let pick = |lane| if (first..first + count).contains(&lane) { width + lane - first } else { lane };
        address.store(shuffle(window, stored, (0..width).map(pick)), Access::aligned(1));
        Some(Value::NONE)
    }

    /// A wave's vector that starts with some lanes of a window.
    fn move_down(&self, window: Term<'s>, first: u32, count: u32) -> Term<'s> {
        // To swap neighbouring pieces of a register is quicker than to rotate it.
        let can_swap = first.is_multiple_of(count.next_power_of_two());
        let pick = |lane| if can_swap { lane ^ first } else { lane + first } % window.ty.lanes();
        shuffle(window, window, (0..self.lane_count).map(pick))
    }

    /// How far past the start of a window the first lane of a row points, if that is known.
    fn offset_in_window(&self, mut pointer: Value) -> Option<u64> {
        let mut offset = 0u64;
        while self.inst(pointer).opcode == Opcode::PtrAdd {
            let (scale, &[base, index]) = (self.inst(pointer).imm, self.operands(pointer)) else { return None };
            let index = self.known_bits_at_row_start(index);
            let always_zero = index.open().bits.trailing_zeros() + scale.trailing_zeros();
            if always_zero < ALIGN.ilog2() {
                return None;
            }
            (pointer, offset) = (base, offset.wrapping_add(index.sure.bits.wrapping_mul(scale)));
        }
        let (_, start) = locals::variable_at(&self.cursor.function(), pointer)?;
        Some(offset.wrapping_add(start as u64) % ALIGN)
    }
}
