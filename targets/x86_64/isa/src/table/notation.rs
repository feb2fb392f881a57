//! Turns the text of the table into rows, while this crate is compiled.
//!
//! A *form* is four words: a mnemonic, operands in Intel's order, a code and a feature. A run of `name=code` words
//! starts a *family*. Each form after it with a `*` in its mnemonic stands for one row for each name, and the two codes
//! combine. `-` is an empty list or code.
//!
//! | Operand | Means |
//! |---|---|
//! | `r8` to `r64`, `x`, `y`, `mm`, `sti`, `sreg`, `cr`, `dr` | A register in ModRM's `reg` field |
//! | `~x`, `+r8`, `^x` | One in the VEX prefix, in the opcode, or in the last byte |
//! | `x/m32`, `x/`, `m32`, `m` | ModRM's `rm` field: either, only a register, only memory, memory of no fixed size |
//! | `[x]` | Memory with a vector for its index |
//! | `al`, `cl`, `dx`, `st`, `xmm0`, `1` and so on | Just that, and it takes no bits |
//! | `i8` to `i64`, `s8`, `s32` | An immediate, or one that is sign-extended |
//! | `rel8`, `rel32`, `addr8` | A branch's target; so many bits at a 64-bit address |
//!
//! A capital makes one row for each of several sizes: `V` 16, 32 and 64 bits; `Y` 32 and 64; `U` the same with one
//! encoding; `X` 128 and 256, of which `mH`, `mQ` and `mE` are a half, a quarter and an eighth. `aV` is the accumulator.
//! A feature `a|b` is `a` at 128 bits and `b` at 256.
//!
//! A code is parts that each end in a dot, an opcode, and then `/digit` or `:byte` for ModRM. A form's opcode is added
//! to that of the name, unless `!` precedes it.
//!
//! | Part | Means |
//! |---|---|
//! | `66`, `67`, `f2`, `f3`; `0f`, `0f38`, `0f3a` | A mandatory prefix; the opcode map |
//! | `vex`, `w1`, `l1` | A VEX prefix; `W` is set; `L` is set |
//! | `o8` to `o64`, `d64` | The operand size, with its prefix; 64 bits without one |
//! | `nf` | It writes no flags, and the compiler may count on that |

use super::{Operand, Row, Slot, Slots};
use crate::text::split;
use crate::{Class, Encoding, Feature, Register};

type Text<'a> = &'a [u8];

/// The most names in a family.
const MAX_NAMES: usize = 40;

/// Stores the rows that fit in `rows`, and counts them all.
pub const fn expand(mut text: Text<'_>, rows: &mut [Row]) -> usize {
    let mut names: [(Text<'_>, Code); MAX_NAMES] = [(b"", Code::EMPTY); MAX_NAMES];
    let (mut name_count, mut is_in_names, mut count) = (0, false, 0);
    loop {
        let first = word(&mut text);
        if first.is_empty() {
            return count;
        }
        if let (name, Some(code)) = split(first, b'=') {
            name_count = if is_in_names { name_count + 1 } else { 1 };
            names[name_count - 1] = (name, Code::parse(code));
            is_in_names = true;
            continue;
        }
        is_in_names = false;
        let (operands, code, features) = (word(&mut text), Code::parse(word(&mut text)), word(&mut text));
        let (before, after) = split(first, b'*');
        let (variants, mut variant) = (Variant::all_for(operands), 0);
        while variant < variants.len() {
            let form = variants[variant].form(operands, code, features);
            let mut name = 0;
            while name < if after.is_some() { name_count } else { 1 } {
                if count < rows.len() {
                    rows[count] = match after {
                        Some(after) => form.complete([before, names[name].0, after], names[name].1),
                        None => form.complete([before, b"", b""], Code::EMPTY),
                    };
                }
                (name, count) = (name + 1, count + 1);
            }
            variant += 1;
        }
    }
}

/// A list of operands in which `V` stands for so many bytes.
pub const fn operands(list: Text<'_>, bytes: u8) -> ([Operand; 4], u8) {
    Variant { general: bytes, ..Variant::PLAIN }.operands(list)
}

/// Takes the next word, past spaces and comments.
const fn word<'a>(text: &mut Text<'a>) -> Text<'a> {
    let mut is_comment = false;
    while let [first, rest @ ..] = *text {
        is_comment = *first == b'#' || is_comment && *first != b'\n';
        if !is_comment && *first > b' ' {
            break;
        }
        *text = rest;
    }
    let mut len = 0;
    while len < text.len() && text[len] > b' ' {
        len += 1;
    }
    let (word, rest) = text.split_at(len);
    *text = rest;
    word
}

const fn number(text: Text<'_>, radix: u32) -> u32 {
    let (mut rest, mut value) = (text, 0);
    while let [digit, after @ ..] = rest {
        value = value * radix + (*digit as char).to_digit(radix).expect("a number in the table is wrong");
        rest = after;
    }
    value
}

/// What a name or a form says of the encoding.
#[derive(Clone, Copy)]
struct Code {
    encoding: Encoding,
    size: u8,
    replaces_opcode: bool,
}

impl Code {
    const EMPTY: Self = Self { encoding: Encoding::EMPTY, size: 0, replaces_opcode: false };

    const fn parse(mut text: Text<'_>) -> Self {
        let mut code = Self::EMPTY;
        while let (part, Some(rest)) = split(text, b'.') {
            match part {
                b"66" | b"67" | b"f2" | b"f3" => code.encoding.prefix = number(part, 16) as u8,
                b"0f" => code.encoding.map = 1,
                b"0f38" => code.encoding.map = 2,
                b"0f3a" => code.encoding.map = 3,
                b"vex" => code.encoding.flags |= Encoding::VEX,
                b"w1" => code.encoding.flags |= Encoding::WIDE,
                b"l1" => code.encoding.flags |= Encoding::LONG,
                b"nf" => code.encoding.flags |= Encoding::KEEPS_FLAGS,
                b"d64" => code.size = 8,
                [b'o', bits @ ..] => code.set_size((number(bits, 10) / 8) as u8),
                _ => panic!("a code in the table has an unknown part"),
            }
            text = rest;
        }
        if let [mark @ (b'!' | b'-'), rest @ ..] = text {
            (code.replaces_opcode, text) = (*mark == b'!', rest);
        }
        if let (opcode, Some(digit)) = split(text, b'/') {
            (text, code.encoding.modrm) = (opcode, (number(digit, 8) << 3) as u8);
        } else if let (opcode, Some(byte)) = split(text, b':') {
            (text, code.encoding.modrm) = (opcode, number(byte, 16) as u8);
        }
        code.encoding.opcode = number(text, 16) as u8;
        code
    }

    const fn set_size(&mut self, bytes: u8) {
        self.size = bytes;
        self.encoding.flags |= match bytes {
            2 => Encoding::WORD,
            8 => Encoding::WIDE,
            _ => 0,
        };
    }
}

/// What the capitals of a form stand for in one of its rows.
#[derive(Clone, Copy)]
struct Variant {
    /// The bytes of `V`, `Y` or `U`, or 0.
    general: u8,
    /// Whether that size shows in the encoding.
    is_encoded: bool,
    is_long: bool,
}

impl Variant {
    const PLAIN: Self = Self { general: 0, is_encoded: false, is_long: false };

    const fn all_for(operands: Text<'_>) -> &'static [Self] {
        const fn sized(general: u8) -> Variant {
            Variant { general, is_encoded: true, is_long: false }
        }
        const fn unmarked(general: u8, is_long: bool) -> Variant {
            Variant { general, is_encoded: false, is_long }
        }
        let (mut general, mut has_vector, mut rest) = (0, false, operands);
        while let [letter, after @ ..] = rest {
            match *letter {
                b'V' | b'Y' | b'U' => general = *letter,
                b'X' => has_vector = true,
                _ => {}
            }
            rest = after;
        }
        match (general, has_vector) {
            (b'V', _) => &const { [sized(2), sized(4), sized(8)] },
            (b'Y', _) => &const { [sized(4), sized(8)] },
            (b'U', false) => &const { [unmarked(4, false), unmarked(8, false)] },
            (b'U', true) => &const { [unmarked(4, false), unmarked(8, false), unmarked(4, true), unmarked(8, true)] },
            (_, true) => &const { [unmarked(0, false), unmarked(0, true)] },
            _ => &[Self::PLAIN],
        }
    }

    const fn form(self, operands: Text<'_>, mut code: Code, features: Text<'_>) -> Form {
        if self.is_encoded {
            code.set_size(self.general);
        }
        if self.is_long {
            code.encoding.flags |= Encoding::LONG;
        }
        let feature = match split(features, b'|') {
            (_, Some(long)) if self.is_long => long,
            (short, _) => short,
        };
        let feature = Feature::from_name(feature).expect("the table names an unknown feature");
        let (operands, operand_count) = self.operands(operands);
        // Unless the code says otherwise, the first general register gives the size.
        let (mut index, mut has_rm) = (0, false);
        while index < operand_count as usize {
            let operand = operands[index];
            if let (Operand::Register(class, _) | Operand::Either(class, _), 0) = (operand, code.size) {
                code.size = class.general_bytes();
            }
            has_rm |= matches!(operand, Operand::Register(_, Slot::Rm) | Operand::Either(..) | Operand::Memory(_));
            index += 1;
        }
        let slots = Slots::of(operands.split_at(operand_count as usize).0);
        Form { row: Row { operands, operand_count, slots, feature, ..Row::EMPTY }, code, has_rm }
    }

    const fn operands(self, list: Text<'_>) -> ([Operand; 4], u8) {
        let (mut operands, mut count) = (Row::EMPTY.operands, 0);
        let mut rest = if matches!(list, b"-" | b"") { None } else { Some(list) };
        while let Some(list) = rest {
            let (first, after) = split(list, b',');
            operands[count] = self.operand(first);
            (count, rest) = (count + 1, after);
        }
        (operands, count as u8)
    }

    const fn operand(self, text: Text<'_>) -> Operand {
        const fn fixed(class: Class, number: u8) -> Operand {
            Operand::Fixed(Register { class, number })
        }
        match text {
            b"1" => Operand::One,
            b"al" => fixed(Class::Byte, 0),
            b"cl" => fixed(Class::Byte, 1),
            b"ax" => fixed(Class::Word, 0),
            b"dx" => fixed(Class::Word, 2),
            b"eax" => fixed(Class::Dword, 0),
            b"aV" => fixed(Class::general(self.general), 0),
            b"fs" => fixed(Class::Segment, 4),
            b"gs" => fixed(Class::Segment, 5),
            b"st" => fixed(Class::Stack, 0),
            b"xmm0" => fixed(Class::Xmm, 0),
            b"iV" if self.general == 8 => Operand::SignExtended(4),
            [b'i', bits @ ..] => Operand::Immediate(self.bytes(bits)),
            b"s8" => Operand::SignExtended(1),
            b"s32" => Operand::SignExtended(4),
            [b'r', b'e', b'l', bits @ ..] => Operand::Relative(self.bytes(bits)),
            [b'a', b'd', b'd', b'r', bits @ ..] => Operand::Absolute(self.bytes(bits)),
            [b'[', index @ .., b']'] => Operand::Gather(self.class(index)),
            [b'~', class @ ..] => Operand::Register(self.class(class), Slot::Vex),
            [b'+', class @ ..] => Operand::Register(self.class(class), Slot::Opcode),
            [b'^', class @ ..] => Operand::Register(self.class(class), Slot::LastByte),
            _ => match split(text, b'/') {
                (class, Some([])) => Operand::Register(self.class(class), Slot::Rm),
                (class, Some([_, bits @ ..])) => Operand::Either(self.class(class), self.bytes(bits)),
                ([b'm', bits @ ..], None) if !matches!(bits, b"m") => Operand::Memory(self.bytes(bits)),
                (class, None) => Operand::Register(self.class(class), Slot::Reg),
            },
        }
    }

    const fn class(self, text: Text<'_>) -> Class {
        match text {
            b"X" if self.is_long => Class::Ymm,
            b"x" | b"X" => Class::Xmm,
            b"y" => Class::Ymm,
            b"mm" => Class::Mmx,
            b"sti" => Class::Stack,
            b"sreg" => Class::Segment,
            b"cr" => Class::Control,
            b"dr" => Class::Debug,
            [b'r', bits @ ..] => Class::general(self.bytes(bits)),
            _ => panic!("the table has an unknown operand"),
        }
    }

    const fn bytes(self, bits: Text<'_>) -> u8 {
        let vector = if self.is_long { 32 } else { 16 };
        match bits {
            b"V" | b"Y" | b"U" => self.general,
            b"X" => vector,
            b"H" => vector / 2,
            b"Q" => vector / 4,
            b"E" => vector / 8,
            _ => (number(bits, 10) / 8) as u8,
        }
    }
}

/// A row that still lacks what its name adds.
struct Form {
    row: Row,
    code: Code,
    has_rm: bool,
}

impl Form {
    const fn complete(&self, pieces: [Text<'_>; 3], name: Code) -> Row {
        let (mut row, own, other) = (self.row, self.code.encoding, name.encoding);
        row.name.push(pieces[0]);
        row.name.push(pieces[1]);
        row.name.push(pieces[2]);
        row.encoding = Encoding {
            prefix: own.prefix | other.prefix,
            map: own.map | other.map,
            opcode: own.opcode + if self.code.replaces_opcode { 0 } else { other.opcode },
            // A name's digit is only for those of its forms that have a ModRM byte.
            modrm: own.modrm | if self.has_rm || other.modrm >= 0xc0 { other.modrm } else { 0 },
            flags: own.flags | other.flags,
        };
        row.size = if name.size == 0 { self.code.size } else { name.size };
        row
    }
}
