//! The SSE2 instructions on whole vector registers. A memory operand must be aligned to 16 bytes.

use super::Op;

const fn packed(byte: u8) -> Op {
    Op::sse(0x66, byte)
}

/// Declares each instruction, and a list of them by name for the tests.
macro_rules! instructions {
    ($($name:ident = $op:expr,)*) => {
        $(pub const $name: Op = $op;)*

        #[cfg(test)]
        pub const ALL: &[(&str, Op)] = &[$((stringify!($name), $name)),*];
    };
}

instructions! {
    PADDB = packed(0xfc),
    PADDW = packed(0xfd),
    PADDD = packed(0xfe),
    PADDQ = packed(0xd4),
    PSUBB = packed(0xf8),
    PSUBW = packed(0xf9),
    PSUBD = packed(0xfa),
    PSUBQ = packed(0xfb),
    PADDSB = packed(0xec),
    PADDSW = packed(0xed),
    PADDUSB = packed(0xdc),
    PADDUSW = packed(0xdd),
    PSUBSB = packed(0xe8),
    PSUBSW = packed(0xe9),
    PSUBUSB = packed(0xd8),
    PSUBUSW = packed(0xd9),
    PMINUB = packed(0xda),
    PMAXUB = packed(0xde),
    PMINSW = packed(0xea),
    PMAXSW = packed(0xee),
    PMULLW = packed(0xd5),
    PMULHW = packed(0xe5),
    PMULHUW = packed(0xe4),
    PAVGB = packed(0xe0),
    PAVGW = packed(0xe3),
    PSADBW = packed(0xf6),
    PMADDWD = packed(0xf5),
    PMULUDQ = packed(0xf4),

    PAND = packed(0xdb),
    PANDN = packed(0xdf),
    POR = packed(0xeb),
    PXOR = packed(0xef),
    PCMPEQB = packed(0x74),
    PCMPEQW = packed(0x75),
    PCMPGTB = packed(0x64),
    PCMPGTW = packed(0x65),
    PCMPGTD = packed(0x66),
    PMOVMSKB = packed(0xd7),
    MOVMSKPS = Op::escaped(0x50),
    MOVMSKPD = packed(0x50),
    MASKMOVDQU = packed(0xf7),

    // By the low 64 bits of a register.
    PSLLW = packed(0xf1),
    PSLLD = packed(0xf2),
    PSLLQ = packed(0xf3),
    PSRLW = packed(0xd1),
    PSRLD = packed(0xd2),
    PSRLQ = packed(0xd3),
    PSRAW = packed(0xe1),
    PSRAD = packed(0xe2),
    // By an immediate.
    PSLLW_IMM = packed(0x71).digit(6),
    PSLLD_IMM = packed(0x72).digit(6),
    PSLLQ_IMM = packed(0x73).digit(6),
    PSLLDQ_IMM = packed(0x73).digit(7),
    PSRLW_IMM = packed(0x71).digit(2),
    PSRLD_IMM = packed(0x72).digit(2),
    PSRLQ_IMM = packed(0x73).digit(2),
    PSRLDQ_IMM = packed(0x73).digit(3),
    PSRAW_IMM = packed(0x71).digit(4),
    PSRAD_IMM = packed(0x72).digit(4),

    PUNPCKLBW = packed(0x60),
    PUNPCKLWD = packed(0x61),
    UNPCKLPS = Op::escaped(0x14),
    UNPCKLPD = packed(0x14),
    PUNPCKHBW = packed(0x68),
    PUNPCKHWD = packed(0x69),
    UNPCKHPS = Op::escaped(0x15),
    UNPCKHPD = packed(0x15),
    PACKUSWB = packed(0x67),
    PACKSSWB = packed(0x63),
    PACKSSDW = packed(0x6b),
    PSHUFD = packed(0x70),
    PSHUFLW = Op::sse(0xf2, 0x70),
    PSHUFHW = Op::sse(0xf3, 0x70),
    SHUFPS = Op::escaped(0xc6),
    PINSRW = packed(0xc4),
    PEXTRW = packed(0xc5),

    CVTDQ2PS = Op::escaped(0x5b),
    CVTTPS2DQ = Op::sse(0xf3, 0x5b),
    CVTPS2PD = Op::escaped(0x5a),
    CVTPD2PS = packed(0x5a),
    CVTDQ2PD = Op::sse(0xf3, 0xe6),
    CVTTPD2DQ = packed(0xe6),
    CVTPS2DQ = packed(0x5b),
    CVTPD2DQ = Op::sse(0xf2, 0xe6),
    RCPPS = Op::escaped(0x53),
    RSQRTPS = Op::escaped(0x52),

    // On the lowest lane.
    RCPSS = Op::sse(0xf3, 0x53),
    RSQRTSS = Op::sse(0xf3, 0x52),
    CVTSD2SS = Op::sse(0xf2, 0x5a),
    CVTSS2SI = Op::sse(0xf3, 0x2d),
    CVTSD2SI = Op::sse(0xf2, 0x2d),
    CVTTSS2SI = Op::sse(0xf3, 0x2c),
    CVTTSD2SI = Op::sse(0xf2, 0x2c),
}
