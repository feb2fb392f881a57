//! Registers, by the names that assembly gives them.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Byte,
    /// `ah`, `ch`, `dh` and `bh`, numbered from 4. An instruction with a REX prefix cannot name them.
    HighByte,
    Word,
    Dword,
    Qword,
    Mmx,
    Xmm,
    Ymm,
    /// Of the x87 unit, counted from its top.
    Stack,
    Segment,
    Control,
    Debug,
    InstructionPointer,
}

impl Class {
    /// The general registers of that size.
    pub const fn general(bytes: u8) -> Self {
        match bytes {
            1 => Self::Byte,
            2 => Self::Word,
            3 | 4 => Self::Dword,
            _ => Self::Qword,
        }
    }

    /// The size of a general register, and 0 for any other.
    pub const fn general_bytes(self) -> u8 {
        match self {
            Self::Byte | Self::HighByte => 1,
            Self::Word => 2,
            Self::Dword => 4,
            Self::Qword => 8,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Register {
    pub class: Class,
    /// As instructions encode it.
    pub number: u8,
}

/// The registers with names of their own, from number 0.
const NAMED: [(Class, &[&str]); 7] = [
    (Class::Qword, &["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"]),
    (Class::Dword, &["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"]),
    (Class::Word, &["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"]),
    (Class::Byte, &["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"]),
    (Class::HighByte, &["", "", "", "", "ah", "ch", "dh", "bh"]),
    (Class::Segment, &["es", "cs", "ss", "ds", "fs", "gs"]),
    (Class::InstructionPointer, &["rip"]),
];

/// The others: what stands before and after the number, and its range.
const NUMBERED: [(Class, &str, &str, std::ops::Range<u8>); 10] = [
    (Class::Qword, "r", "", 8..16),
    (Class::Dword, "r", "d", 8..16),
    (Class::Word, "r", "w", 8..16),
    (Class::Byte, "r", "b", 8..16),
    (Class::Xmm, "xmm", "", 0..16),
    (Class::Ymm, "ymm", "", 0..16),
    (Class::Mmx, "mm", "", 0..8),
    (Class::Stack, "st(", ")", 0..8),
    (Class::Control, "cr", "", 0..16),
    (Class::Debug, "dr", "", 0..8),
];

impl Register {
    pub const fn new(class: Class, number: u8) -> Self {
        Self { class, number }
    }

    /// The name is in lower case, without a `%`.
    pub fn from_name(name: &str) -> Option<Self> {
        let Some(start) = name.find(|letter: char| letter.is_ascii_digit()) else {
            let number_in = |names: &[&str]| names.iter().position(|known| *known == name && !name.is_empty());
            let named = NAMED.iter().find_map(|&(class, names)| Some(Self::new(class, number_in(names)? as u8)));
            return if name == "st" { Some(Self::new(Class::Stack, 0)) } else { named };
        };
        let (before, rest) = name.split_at(start);
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let (class, .., range) = NUMBERED.iter().find(|known| (known.1, known.2) == (before, after))?;
        let number = digits.parse().ok().filter(|number| range.contains(number))?;
        Some(Self::new(*class, number))
    }

    /// Its number in call-frame records.
    pub fn dwarf_number(self) -> Option<u16> {
        let number = u16::from(self.number);
        Some(match self.class {
            Class::Qword => [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(number)).copied().unwrap_or(number),
            Class::InstructionPointer => 16,
            Class::Xmm | Class::Ymm => 17 + number,
            Class::Stack => 33 + number,
            Class::Mmx => 41 + number,
            Class::Segment => 50 + number,
            _ => return None,
        })
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = NAMED.iter().find(|known| known.0 == self.class).map_or(&[][..], |known| known.1);
        if let Some(name) = names.get(usize::from(self.number)) {
            return out.write_str(name);
        }
        let (_, before, after, _) = NUMBERED.iter().find(|known| known.0 == self.class).ok_or(fmt::Error)?;
        write!(out, "{before}{}{after}", self.number)
    }
}
