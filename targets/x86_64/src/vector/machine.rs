//! Instructions of the table as operations of the IR.

use heddle_plugin::{Inst, Opcode, Type};
use heddle_x86_isa::Class;
use heddle_x86_isa::table::{Op, Operand, Row, rows_of};

use crate::features::{Feature, Features};

/// The 128-bit instruction with a mnemonic, or an array of several in which `_` is a gap.
macro_rules! packed {
    (_) => {
        heddle_x86_isa::table::Op::NONE
    };
    ($mnemonic:ident) => {
        const { $crate::vector::machine::named(stringify!($mnemonic)) }
    };
    ($($mnemonic:tt)+) => {
        [$($crate::vector::machine::packed!($mnemonic)),+]
    };
}
pub(crate) use packed;

/// The first row of a mnemonic that works on vector registers, and needs no memory.
pub const fn named(mnemonic: &str) -> Op {
    let mut rows = rows_of(mnemonic);
    while let [row, rest @ ..] = rows {
        let (mut operands, mut has_vectors, mut fits) = (row.operands(), false, true);
        while let [operand, others @ ..] = operands {
            match operand {
                Operand::Register(Class::Xmm | Class::Ymm, _) | Operand::Either(Class::Xmm, _) => has_vectors = true,
                Operand::Register(Class::Mmx, _) | Operand::Either(Class::Mmx, _) | Operand::Memory(_) => fits = false,
                _ => {}
            }
            operands = others;
        }
        if has_vectors && fits {
            return Op::of(row);
        }
        rows = rest;
    }
    panic!("the table has no such row")
}

/// The form of a 128-bit instruction that a function uses for registers of either size, if it has one.
#[inline]
pub fn row_for(features: Features, op: Op, is_wide: bool) -> Option<&'static Row> {
    let op = match op {
        Op::NONE => return None,
        _ if is_wide => op.long(),
        _ if features.has(Feature::Avx) => op.vex(),
        _ => op,
    };
    // A function without SSE2 is refused once it is known to need a vector register.
    let is_allowed = |feature| features.has(feature) || matches!(feature, Feature::Sse | Feature::Sse2);
    (op != Op::NONE).then(|| op.row()).filter(|row| is_allowed(row.feature))
}

/// Of the instructions for lanes of 8 to 64 bits, the one for `ty`.
#[inline]
pub fn by_width(ty: Type, ops: [Op; 4]) -> Op {
    ops[ty.bits().ilog2() as usize - 3]
}

/// Of the instructions for `float` and for `double`, the one for lanes as wide as those of `ty`.
#[inline]
pub fn by_precision(ty: Type, ops: [Op; 2]) -> Op {
    ops[usize::from(ty.bits() == 64)]
}

/// Whether a vector fills a 256-bit register.
#[inline]
pub fn is_wide(ty: Type) -> bool {
    ty.is_vector() && ty.total_bits() == 256
}

/// The immediate of a shuffle that takes these four lanes.
pub const fn order([a, b, c, d]: [u8; 4]) -> u8 {
    a | b << 2 | c << 4 | d << 6
}

/// What an [`Opcode::Machine`] or an [`Opcode::MachineAccess`] does. Its operands may have lanes of any type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Machine {
    pub kind: Kind,
    pub op: Op,
    /// Unused if the instruction has no immediate. For a gather, the logarithm of the scale.
    pub imm: u8,
}

/// The selector takes the first two kinds. The others are [idioms](super::idioms), on vectors of any length.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Just that instruction, with its inputs in Intel's order. A gather takes `[base, indices, mask, kept]`.
    Narrow,
    /// Its 256-bit form.
    Wide,
    /// The instruction for each register.
    Lanewise,
    /// `[vector, count]`, for a scalar count.
    Shift,
    /// Truncates signed lanes, and saturates to the signed range.
    PackSigned,
    /// Likewise, to the unsigned range.
    PackUnsigned,
    /// The vector of `i1` for lanes that are already zero or all ones.
    AsMask,
    /// `[pointer, mask, kept]`.
    MaskedLoad,
    /// `[pointer, mask, stored]`.
    MaskedStore,
    /// `[base, indices, mask, kept]`.
    Gather,
}

impl Machine {
    const KINDS: [Kind; 10] = {
        use Kind::*;
        [Narrow, Wide, Lanewise, Shift, PackSigned, PackUnsigned, AsMask, MaskedLoad, MaskedStore, Gather]
    };

    pub fn exact(op: Op, is_wide: bool, imm: u8) -> Self {
        Self { kind: if is_wide { Kind::Wide } else { Kind::Narrow }, op, imm }
    }

    pub fn idiom(kind: Kind, op: Op) -> Self {
        Self { kind, op, imm: 0 }
    }

    pub fn of(inst: Inst) -> Option<Self> {
        let [kind, imm, low, high, 0, 0, 0, 0] = inst.imm.to_le_bytes() else { return None };
        Some(Self {
            kind: *Self::KINDS.get(usize::from(kind))?,
            op: Op::from_raw(u16::from_le_bytes([low, high]))?,
            imm,
        })
    }

    /// As an operation that only computes.
    pub fn inst(self, ty: Type) -> Inst {
        let imm = self.kind as u64 | u64::from(self.imm) << 8 | u64::from(self.op.to_raw()) << 16;
        Inst::new(Opcode::Machine, ty).with_imm(imm)
    }

    /// As one that touches memory.
    pub fn access(self, ty: Type) -> Inst {
        Inst { opcode: Opcode::MachineAccess, ..self.inst(ty) }
    }

    pub fn is_exact(self) -> bool {
        matches!(self.kind, Kind::Narrow | Kind::Wide)
    }
}
