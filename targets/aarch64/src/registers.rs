//! The registers. General ones have their hardware numbers, and `v0` to `v31` follow.

use heddle_machine::reg::{Reg, RegSet, RegisterFile};

pub const X0: Reg = Reg(0);
pub const X1: Reg = Reg(1);
/// Holds no value, so that emission can use it for an address or a number at any time.
pub const SCRATCH: Reg = Reg(16);
/// In a frame of varying size, where the stack pointer was after the prologue.
pub const BASE: Reg = Reg(28);
pub const FP: Reg = Reg(29);
pub const LR: Reg = Reg(30);
/// These two have one number, and each field of an instruction means one or the other by it.
pub const SP: Reg = Reg(31);
pub const ZR: Reg = Reg(31);

pub const fn v(number: u8) -> Reg {
    Reg(32 + number)
}

#[inline]
pub const fn is_vector(reg: Reg) -> bool {
    reg.0 >= 32
}

/// As an instruction names it.
#[inline]
pub const fn number(reg: Reg) -> u8 {
    reg.0 % 32
}

pub const GENERAL: RegSet = RegSet(((1 << FP.0) - 1) & !(1 << SCRATCH.0));
pub const VECTOR: RegSet = RegSet(!0 << 32);
/// `x19` to `x28`, and the low halves of `v8` to `v15`.
pub const PRESERVED: RegSet = RegSet(0x3ff << 19 | 0xff << v(8).0);
/// What a call overwrites.
pub const VOLATILE: RegSet = RegSet((GENERAL.0 | VECTOR.0) & !PRESERVED.0);

pub fn register_file(reserved: RegSet) -> RegisterFile {
    RegisterFile {
        allocatable: [GENERAL - reserved, VECTOR],
        preserved: PRESERVED - reserved,
        half_preserved: PRESERVED & VECTOR,
        bytes: [8, 16],
    }
}

/// A register's number in unwind and debug records.
pub fn dwarf_number(reg: Reg) -> u16 {
    u16::from(reg.0) + if is_vector(reg) { 32 } else { 0 }
}
