//! The AVX2 instructions that are used. A pair has the one for 32-bit lanes, and then the one for 64-bit lanes.

use heddle_x86_64::vex::Form::{self, *};
use heddle_x86_64::vex::Vex;

pub type Pair = [Vex; 2];

const fn packed(opcode: u32, form: Form) -> Vex {
    Vex::new(0x66, opcode, form)
}

const fn float(opcode: u32, form: Form) -> Pair {
    [Vex::new(0, opcode, form), packed(opcode, form)]
}

const fn both_widths(opcode: u32, form: Form) -> Pair {
    [packed(opcode, form), packed(opcode, form).wide()]
}

const fn shift(digit: u8) -> Pair {
    [packed(0x0f72, Shift).digit(digit), packed(0x0f73, Shift).digit(digit)]
}

// Bits.
pub const AND: Vex = packed(0x0fdb, Commutative);
/// `!first & second`.
pub const AND_NOT: Vex = packed(0x0fdf, Binary);
pub const OR: Vex = packed(0x0feb, Commutative);
pub const XOR: Vex = packed(0x0fef, Commutative);
pub const BLEND: Vex = packed(0x0f_3a4a, Blend);
pub const SIGN_BITS: Vex = Vex::new(0, 0x0f50, FromRegister);

// Integers.
pub const ADD: Pair = [packed(0x0ffe, Commutative), packed(0x0fd4, Commutative)];
pub const SUB: Pair = [packed(0x0ffa, Binary), packed(0x0ffb, Binary)];
pub const MUL: Vex = packed(0x0f_3840, Commutative);
/// The 64-bit products of the even lanes, unsigned and signed.
pub const MUL_EVEN: [Vex; 2] = [packed(0x0ff4, Commutative), packed(0x0f_3828, Commutative)];
pub const SHIFT_LEFT: Pair = shift(6);
pub const SHIFT_RIGHT: Pair = shift(2);
pub const SHIFT_RIGHT_SIGNED: Vex = shift(4)[0];
pub const SHIFT_LEFT_BY: Pair = both_widths(0x0f_3847, Binary);
pub const SHIFT_RIGHT_BY: Pair = both_widths(0x0f_3845, Binary);
pub const SHIFT_RIGHT_SIGNED_BY: Vex = packed(0x0f_3846, Binary);
pub const EQUAL: Pair = [packed(0x0f76, Commutative), packed(0x0f_3829, Commutative)];
pub const GREATER: Pair = [packed(0x0f66, Binary), packed(0x0f_3837, Binary)];
pub const SIGNED_MIN: Vex = packed(0x0f_3839, Commutative);
pub const UNSIGNED_MIN: Vex = packed(0x0f_383b, Commutative);
pub const SIGNED_MAX: Vex = packed(0x0f_383d, Commutative);
pub const UNSIGNED_MAX: Vex = packed(0x0f_383f, Commutative);
pub const ABS: Vex = packed(0x0f_381e, Unary);

// Floats.
pub const FADD: Pair = float(0x0f58, Commutative);
pub const FMUL: Pair = float(0x0f59, Commutative);
pub const FSUB: Pair = float(0x0f5c, Binary);
pub const FMIN: Pair = float(0x0f5d, Binary);
pub const FDIV: Pair = float(0x0f5e, Binary);
pub const FMAX: Pair = float(0x0f5f, Binary);
pub const SQRT: Pair = float(0x0f51, Unary);
pub const FCOMPARE: Pair = float(0x0fc2, Binary);
pub const ROUND: Pair = [packed(0x0f_3a08, Unary), packed(0x0f_3a09, Unary)];
pub const FMA: Pair = both_widths(0x0f_38b8, Accumulate);

// Conversions. Those between widths take or give the low 128 bits.
pub const INT_TO_FLOAT: Pair = [Vex::new(0, 0x0f5b, Unary), Vex::new(0xf3, 0x0fe6, Unary)];
pub const FLOAT_TO_INT: Pair = [Vex::new(0xf3, 0x0f5b, Unary), packed(0x0fe6, Unary)];
pub const FLOAT_TO_DOUBLE: Vex = float(0x0f5a, Unary)[0];
pub const DOUBLE_TO_FLOAT: Vex = float(0x0f5a, Unary)[1];
pub const SIGN_EXTEND: Vex = packed(0x0f_3825, Unary);
pub const ZERO_EXTEND: Vex = packed(0x0f_3835, Unary);
pub const BYTES_TO_LANES: Vex = packed(0x0f_3831, FromRegister);
pub const WORDS_TO_LANES: Vex = packed(0x0f_3833, FromRegister);

// Moving lanes.
pub const COPY: Vex = Vex::new(0, 0x0f28, FromRegister);
pub const BROADCAST: Pair = [packed(0x0f_3858, Broadcast), packed(0x0f_3859, Broadcast)];
pub const HIGH_HALF: Vex = packed(0x0f_3a39, Extract).imm(1);
/// The low halves of both operands, and their high halves.
pub const JOIN_HALVES: [Vex; 2] = [packed(0x0f_3a38, Binary).imm(1), packed(0x0f_3a46, Binary).imm(0x31)];
/// In each half, two lanes of the first operand and then two of the second.
pub const SHUFFLE: Vex = Vex::new(0, 0x0fc6, Binary);
/// In each half, lanes from the two operands by turns: their lower two, and their upper two.
pub const INTERLEAVE: [Vex; 2] = [Vex::new(0, 0x0f14, Binary), Vex::new(0, 0x0f15, Binary)];
pub const SHUFFLE_BYTES: Vex = packed(0x0f_3800, Binary);
/// `[indices, lanes]`.
pub const PERMUTE: Vex = packed(0x0f_3836, Binary);
pub const PERMUTE_QUARTERS: Vex = packed(0x0f_3a00, Unary).wide();
pub const BLEND_FIXED: Vex = packed(0x0f_3a02, Binary);

// Memory.
pub const MASKED_LOAD: Vex = packed(0x0f_388c, MaskedLoad);
pub const MASKED_STORE: Vex = packed(0x0f_388e, MaskedStore);
/// By 32-bit indices, and by 64-bit ones.
pub const GATHER: [Pair; 2] = [both_widths(0x0f_3890, Gather), both_widths(0x0f_3891, Gather)];
