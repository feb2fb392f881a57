//! AVX instructions, as a target that builds on this one states them: see [`compile_with_avx`](crate::compile_with_avx).

use heddle_plugin::bytemuck::{self, Contiguous, NoUninit, Pod, Zeroable};
use heddle_plugin::{Inst, Opcode, Type};

/// The type of every 256-bit register, whatever its lanes are.
pub const YMM: Type = Type::I32.vector(8);

/// Where an instruction's operands go. The manuals call the three fields `reg`, `vvvv` and `r/m`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, NoUninit, Contiguous)]
#[bytemuck(crate = "bytemuck")]
#[repr(u8)]
pub enum Form {
    /// `reg = op(r/m)`.
    Unary,
    /// Likewise, but never from memory.
    FromRegister,
    /// `r/m = op(reg)`.
    Extract,
    /// `reg = vvvv op r/m`.
    Binary,
    Commutative,
    /// `vvvv = op(r/m)`, with a digit in `reg`.
    Shift,
    /// `[if clear, if set, mask]`.
    Blend,
    /// `[factor, factor, addend]`, by an instruction that overwrites the addend.
    Accumulate,
    /// `[scalar]`, from a register of either class or from memory.
    Broadcast,
    /// `[address, mask]`.
    MaskedLoad,
    /// `[address, mask, value]`.
    MaskedStore,
    /// `[base, indices, mask]`. The digit is the logarithm of the scale.
    Gather,
}

/// What a VEX prefix and the opcode after it say, apart from registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
pub struct Encoding {
    /// 1 for `0f`, 2 for `0f 38` and 3 for `0f 3a`.
    pub(crate) map: u8,
    /// The fields `W`, `L` and `pp`, where the prefix's last byte has them.
    pub(crate) fields: u8,
    pub(crate) opcode: u8,
}

impl Encoding {
    pub(crate) const WIDE: u8 = 0x80;
    pub(crate) const LONG: u8 = 4;

    /// A 256-bit instruction, by the prefix (or 0) and the opcode bytes of its SSE form.
    pub(crate) const fn new(prefix: u8, opcode: u32) -> Self {
        let map = match opcode >> 8 {
            0x0f => 1,
            0x0f38 => 2,
            _ => 3,
        };
        let implied = match prefix {
            0 => 0,
            0x66 => 1,
            0xf3 => 2,
            _ => 3,
        };
        Self { map, fields: Self::LONG | implied, opcode: opcode as u8 }
    }
}

/// An instruction: the immediate of an [`Opcode::Machine`] or an [`Opcode::MachineAccess`].
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
pub struct Vex {
    pub(crate) encoding: Encoding,
    pub(crate) digit: u8,
    form: u8,
    has_imm: u8,
    imm: u8,
    unused: u8,
}

impl Vex {
    /// The 256-bit instruction with this implied prefix (or 0) and these opcode bytes, such as `0x0f58`.
    pub const fn new(prefix: u8, opcode: u32, form: Form) -> Self {
        Self { encoding: Encoding::new(prefix, opcode), digit: 0, form: form as u8, has_imm: 0, imm: 0, unused: 0 }
    }

    /// With `VEX.W`.
    pub const fn wide(mut self) -> Self {
        self.encoding.fields |= Encoding::WIDE;
        self
    }

    /// The 128-bit instruction, which clears the upper half of its result.
    pub const fn short(mut self) -> Self {
        self.encoding.fields &= !Encoding::LONG;
        self
    }

    /// See [`Form::Shift`] and [`Form::Gather`].
    pub const fn digit(self, digit: u8) -> Self {
        Self { digit, ..self }
    }

    /// With a byte after its operands.
    pub const fn imm(self, imm: u8) -> Self {
        Self { has_imm: 1, imm, ..self }
    }

    /// The instruction in the IR, with a result of type `ty`.
    pub fn inst(self, ty: Type) -> Inst {
        let is_access = matches!(self.form(), Some(Form::MaskedLoad | Form::MaskedStore | Form::Gather));
        Inst::new(if is_access { Opcode::MachineAccess } else { Opcode::Machine }, ty).with_imm(bytemuck::cast(self))
    }

    pub(crate) fn form(self) -> Option<Form> {
        Form::from_integer(self.form)
    }

    pub(crate) fn immediate(self) -> Option<u8> {
        (self.has_imm != 0).then_some(self.imm)
    }
}
