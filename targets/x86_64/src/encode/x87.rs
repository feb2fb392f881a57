//! The x87 instructions. Those with an operand take memory; the others work on the top of the stack.

use super::{Op, Size};

pub const FILD: Op = Op::plain(0xdf).digit(5);
pub const FISTP: Op = Op::plain(0xdf).digit(7);
pub const FLDCW: Op = Op::plain(0xd9).digit(5);
pub const FNSTCW: Op = Op::plain(0xd9).digit(7);

pub const FADDP: &[u8] = &[0xde, 0xc1];
pub const FMULP: &[u8] = &[0xde, 0xc9];
pub const FSUBP: &[u8] = &[0xde, 0xe9];
pub const FDIVP: &[u8] = &[0xde, 0xf9];
pub const FCHS: &[u8] = &[0xd9, 0xe0];
pub const FABS: &[u8] = &[0xd9, 0xe1];
pub const FSQRT: &[u8] = &[0xd9, 0xfa];
pub const FUCOMIP: &[u8] = &[0xdf, 0xe9];
pub const FLDZ: &[u8] = &[0xd9, 0xee];
/// `fstp st0`.
pub const DISCARD: &[u8] = &[0xdd, 0xd8];

/// Pushes a `float`, a `double` or, at a larger size, an `x86_fp80`.
pub const fn fld(size: Size) -> Op {
    match size {
        Size::Dword => Op::plain(0xd9),
        Size::Qword => Op::plain(0xdd),
        _ => Op::plain(0xdb).digit(5),
    }
}

/// Pops what [`fld`] pushes.
pub const fn fstp(size: Size) -> Op {
    match size {
        Size::Dword | Size::Qword => fld(size).digit(3),
        _ => fld(size).digit(7),
    }
}

/// Whether an instruction that starts with this byte is one of the x87's.
pub const fn is_escape(byte: u8) -> bool {
    matches!(byte, 0xd8..=0xdf)
}
