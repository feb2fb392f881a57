//! The registers. General ones have their hardware numbers, and `xmm0` to `xmm15` follow.

use heddle_machine::reg::{Reg, RegSet, RegisterFile};

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RBX: Reg = Reg(3);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);
pub const R8: Reg = Reg(8);
pub const R9: Reg = Reg(9);
pub const R10: Reg = Reg(10);
pub const R11: Reg = Reg(11);

pub const fn xmm(number: u8) -> Reg {
    Reg(16 + number)
}

#[inline]
pub const fn is_xmm(reg: Reg) -> bool {
    reg.0 >= 16
}

pub const GENERAL: RegSet = RegSet(0xffff & !(1 << RSP.0));
pub const VECTOR: RegSet = RegSet(0xffff_0000);
pub const PRESERVED: RegSet = RegSet(0xf000 | 1 << RBX.0 | 1 << RBP.0);
/// What a call overwrites.
pub const VOLATILE: RegSet = RegSet((GENERAL.0 | VECTOR.0) & !PRESERVED.0);

pub fn register_file(reserved: RegSet, has_ymm: bool) -> RegisterFile {
    RegisterFile {
        allocatable: [GENERAL - reserved, VECTOR],
        preserved: PRESERVED - reserved,
        half_preserved: RegSet::EMPTY,
        bytes: [8, if has_ymm { 32 } else { 16 }],
    }
}

/// A register's number in unwind records and debug information. The return address has the one before `xmm0`.
pub fn dwarf_number(reg: Reg) -> u16 {
    [0, 2, 1, 3, 7, 6, 4, 5].get(reg.index()).copied().unwrap_or(u16::from(reg.0) + u16::from(is_xmm(reg)))
}
