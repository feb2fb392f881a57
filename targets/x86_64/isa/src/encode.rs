//! The layout of an instruction: prefixes, opcode, ModRM and SIB. Registers are plain numbers here.

/// All that a row fixes of an instruction's bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Encoding {
    /// The mandatory prefix, or 0.
    pub prefix: u8,
    /// 1, 2 or 3 for the escapes `0f`, `0f 38` and `0f 3a`, or 0.
    pub map: u8,
    pub opcode: u8,
    /// ModRM's `reg` field, in its place, when no operand is there. If no operand is in `rm` either: all of ModRM, or 0.
    pub modrm: u8,
    pub flags: u8,
}

/// The prefixes that no row has, and that may stand before one.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Prefix {
    Lock = 0xf0,
    Repeat = 0xf3,
    /// An indirect jump or call may land anywhere.
    NoTrack = 0x3e,
    Fs = 0x64,
    Gs = 0x65,
    OperandSize = 0x66,
    AddressSize = 0x67,
    /// `REX.W` alone.
    Wide = 0x48,
}

/// `[base + index << shift + displacement]`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Address {
    pub base: Option<u8>,
    pub index: Option<u8>,
    pub shift: u8,
    pub displacement: i32,
    /// Whether the displacement takes four bytes whatever it is, because it is filled in later.
    pub is_patched: bool,
}

/// The operand that ModRM's `rm` field names, or that the opcode does.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Rm {
    #[default]
    None,
    InOpcode(u8),
    Register(u8),
    Memory(Address),
    /// So far from the end of the instruction.
    Relative(i32),
}

/// The operands of an instruction, but for its immediates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fields {
    pub reg: Option<u8>,
    pub vex: u8,
    pub rm: Rm,
    /// Whether it names `spl`, `bpl`, `sil` or `dil`.
    pub needs_rex: bool,
}

/// More bytes than an instruction has.
const ROOM: usize = 16;

/// Where one instruction is written, without a check of the capacity for each byte.
struct Room<'b> {
    bytes: &'b mut [u8; ROOM],
    len: usize,
}

impl Room<'_> {
    #[inline(always)]
    fn push_if(&mut self, condition: bool, byte: u8) {
        self.bytes[self.len % ROOM] = byte;
        self.len += usize::from(condition);
    }

    #[inline(always)]
    fn push(&mut self, byte: u8) {
        self.push_if(true, byte);
    }

    #[inline(always)]
    fn extend<const N: usize>(&mut self, bytes: [u8; N]) {
        bytes.into_iter().for_each(|byte| self.push(byte));
    }
}

impl Encoding {
    pub const VEX: u8 = 1;
    /// `REX.W` or `VEX.W`.
    pub const WIDE: u8 = 2;
    /// `VEX.L`.
    pub const LONG: u8 = 4;
    /// The operand-size prefix, apart from a mandatory one.
    pub const WORD: u8 = 8;
    /// The instruction is known to leave the processor's flags alone.
    pub const KEEPS_FLAGS: u8 = 16;

    pub(crate) const EMPTY: Self = Self { prefix: 0, map: 0, opcode: 0, modrm: 0, flags: 0 };

    #[inline]
    pub const fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// The REX prefix that these operands call for, or 0.
    #[inline(always)]
    pub fn rex(self, fields: &Fields) -> u8 {
        let high = |number: Option<u8>| number.map_or(0, |number| number >> 3);
        let (index, base) = match fields.rm {
            Rm::InOpcode(number) | Rm::Register(number) => (None, Some(number)),
            Rm::Memory(address) => (address.index, address.base),
            Rm::None | Rm::Relative(_) => (None, None),
        };
        let bits = u8::from(self.has(Self::WIDE)) << 3 | high(fields.reg) << 2 | high(index) << 1 | high(base);
        if bits != 0 || fields.needs_rex { 0x40 | bits } else { 0 }
    }

    /// Appends the instruction up to its immediate. A displacement, if there is one, is the last thing written.
    #[inline(always)]
    pub fn write(self, fields: &Fields, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend([0; ROOM]);
        let mut room = Room { bytes: out.last_chunk_mut().expect("they have just been added"), len: 0 };
        self.write_into(fields, &mut room);
        let end = start + room.len;
        out.truncate(end);
    }

    #[inline(always)]
    fn write_into(self, fields: &Fields, out: &mut Room<'_>) {
        let rex = self.rex(fields);
        if self.has(Self::VEX) {
            self.write_vex(rex, fields.vex, out);
        } else {
            out.push_if(self.has(Self::WORD), 0x66);
            out.push_if(self.prefix != 0, self.prefix);
            out.push_if(rex != 0, rex);
            out.push_if(self.map != 0, 0x0f);
            out.push_if(self.map > 1, if self.map == 2 { 0x38 } else { 0x3a });
        }
        let reg = fields.reg.map_or(self.modrm, |number| (number & 7) << 3);
        match fields.rm {
            Rm::None if self.modrm == 0 => out.push(self.opcode),
            Rm::None => out.extend([self.opcode, self.modrm]),
            Rm::InOpcode(number) => out.push(self.opcode | number & 7),
            Rm::Register(number) => out.extend([self.opcode, 0xc0 | reg | number & 7]),
            Rm::Memory(address) => {
                out.push(self.opcode);
                address.write(reg, out);
            }
            Rm::Relative(distance) => {
                out.extend([self.opcode, reg | 5]);
                out.extend(distance.to_le_bytes());
            }
        }
    }

    /// The prefix holds REX's bits and the extra register inverted.
    #[inline]
    fn write_vex(self, rex: u8, register: u8, out: &mut Room<'_>) {
        let prefix = match self.prefix {
            0x66 => 1,
            0xf3 => 2,
            0xf2 => 3,
            _ => 0,
        };
        let (high_bits, last) = (!rex << 5, (!register & 15) << 3 | u8::from(self.has(Self::LONG)) << 2 | prefix);
        if self.map == 1 && rex & 0b1011 == 0 {
            out.extend([0xc5, high_bits & 0x80 | last]);
        } else {
            out.extend([0xc4, high_bits | self.map, (rex & 8) << 4 | last]);
        }
    }
}

impl Address {
    /// In `rm` it means that a SIB byte follows, and as an index that there is none. It is also `rsp`.
    const ESCAPE: u8 = 4;
    /// As a base with no displacement it means that there is no base. It is also `rbp`.
    const NO_BASE: u8 = 5;

    #[inline(always)]
    fn write(self, reg: u8, out: &mut Room<'_>) {
        let scaled = self.shift << 6 | self.index.map_or(Self::ESCAPE, |index| index & 7) << 3;
        let Some(base) = self.base.map(|base| base & 7) else {
            out.extend([reg | Self::ESCAPE, scaled | Self::NO_BASE]);
            return out.extend(self.displacement.to_le_bytes());
        };
        let mode = match i8::try_from(self.displacement) {
            Ok(0) if !self.is_patched && base != Self::NO_BASE => 0x00,
            Ok(_) if !self.is_patched => 0x40,
            _ => 0x80,
        };
        if self.index.is_some() || base == Self::ESCAPE {
            out.extend([mode | reg | Self::ESCAPE, scaled | base]);
        } else {
            out.push(mode | reg | base);
        }
        match mode {
            0x00 => {}
            0x40 => out.push(self.displacement as u8),
            _ => out.extend(self.displacement.to_le_bytes()),
        }
    }
}

/// Appends so many bytes of instructions that do nothing, in the forms that Intel's manual recommends.
pub fn write_nops(mut bytes: usize, out: &mut Vec<u8>) {
    const NOPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while bytes != 0 {
        // Up to three more prefixes cost no processor anything.
        let len = bytes.min(11);
        out.extend(std::iter::repeat_n(0x66, len.saturating_sub(NOPS.len())));
        out.extend(NOPS[len.min(NOPS.len()) - 1]);
        bytes -= len;
    }
}
