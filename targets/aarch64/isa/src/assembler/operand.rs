//! The operands of an instruction, from their text.

use crate::{Extend, Shift, Writeback};

/// A general register. Number 31 is the zero register, unless it is the stack pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct General {
    pub number: u8,
    pub is_wide: bool,
    pub is_sp: bool,
}

/// The lanes of a vector. Here a size is the logarithm of the bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Arrangement {
    pub size: u32,
    pub is_whole: bool,
}

/// A label or a symbol, such as `:lo12:table+8`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Reference<'a> {
    pub specifier: &'a str,
    pub name: &'a str,
    pub addend: i32,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Offset<'a> {
    Number(i64),
    /// With the count of its shift, if one is written.
    Index(General, Extend, Option<u32>),
    Symbol(Reference<'a>),
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Operand<'a> {
    General(General),
    Scalar {
        number: u8,
        size: u32,
    },
    Vector(u8, Arrangement),
    Lane {
        number: u8,
        size: u32,
        index: u32,
    },
    /// Consecutive registers, or one lane of each.
    List {
        first: u8,
        count: u32,
        arrangement: Arrangement,
        index: Option<u32>,
    },
    Number(i64),
    Float(f64),
    Shift(Shift, u32),
    Extend(Extend, Option<u32>),
    Memory {
        base: u8,
        offset: Offset<'a>,
        writeback: Writeback,
    },
    Name(Reference<'a>),
}

impl General {
    pub fn from_name(name: &str) -> Option<Self> {
        let (number, is_wide) = match name {
            "sp" | "xzr" => (31, true),
            "wsp" | "wzr" => (31, false),
            "fp" => (29, true),
            "lr" => (30, true),
            _ => (register_number(name.strip_prefix(['w', 'x'])?).filter(|&it| it < 31)?, name.starts_with('x')),
        };
        Some(Self { number, is_wide, is_sp: name.ends_with("sp") })
    }
}

fn register_number(digits: &str) -> Option<u8> {
    digits.parse().ok().filter(|&number| number < 32 && !digits.starts_with('+'))
}

fn size_of(letter: &str) -> Option<u32> {
    ["b", "h", "s", "d", "q"].iter().position(|&known| known == letter).map(|size| size as u32)
}

/// `v3.4s`, or `v3.s`, which counts as whole.
fn vector(text: &str) -> Option<(u8, Arrangement)> {
    let (number, lanes) = text.trim().strip_prefix('v')?.split_once('.')?;
    let (count, letter) = lanes.split_at_checked(lanes.len().checked_sub(1)?)?;
    let size = size_of(letter)?;
    let bytes = if count.is_empty() { 16 } else { u32::from(count.parse::<u8>().ok()?) << size };
    matches!(bytes, 8 | 16).then_some((register_number(number)?, Arrangement { size, is_whole: bytes == 16 }))
}

/// Splits at the commas that are in no brackets.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |letter| {
        depth += i32::from(matches!(letter, '[' | '{' | '(')) - i32::from(matches!(letter, ']' | '}' | ')'));
        letter == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|part| !part.is_empty())
}

/// The value of an expression of integers, with the operators and the precedence of GNU as.
pub fn evaluate(text: &str) -> Option<i64> {
    const LEVELS: [&[&str]; 3] = [&["+", "-"], &["|", "&", "^"], &["*", "/", "%", "<<", ">>"]];
    const MAX_DEPTH: u32 = 64;

    fn operand(rest: &mut &str, depth: u32) -> Option<i64> {
        *rest = rest.trim_start();
        if let Some(after) = rest.strip_prefix(['-', '+', '~', '(']).filter(|_| depth < MAX_DEPTH) {
            return match std::mem::replace(rest, after).as_bytes()[0] {
                b'(' => {
                    let inner = chain(rest, 0, depth + 1)?;
                    *rest = rest.trim_start().strip_prefix(')')?;
                    Some(inner)
                }
                b'-' => Some(operand(rest, depth + 1)?.wrapping_neg()),
                b'~' => Some(!operand(rest, depth + 1)?),
                _ => operand(rest, depth + 1),
            };
        }
        let digits;
        (digits, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_alphanumeric).count());
        let (digits, radix) = match digits.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0b" | "0B", digits)) => (digits, 2),
            _ => (digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        u64::from_str_radix(digits, radix).ok().map(u64::cast_signed)
    }

    fn chain(rest: &mut &str, level: usize, depth: u32) -> Option<i64> {
        let Some(operators) = LEVELS.get(level) else { return operand(rest, depth) };
        let mut left = chain(rest, level + 1, depth)?;
        while let Some(operator) = operators.iter().find(|&operator| rest.trim_start().starts_with(operator)) {
            *rest = &rest.trim_start()[operator.len()..];
            let right = chain(rest, level + 1, depth)?;
            left = match *operator {
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "|" => left | right,
                "&" => left & right,
                "^" => left ^ right,
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right)?,
                "%" => left.checked_rem(right)?,
                "<<" => left.checked_shl(right.try_into().ok()?)?,
                _ => left.cast_unsigned().checked_shr(right.try_into().ok()?)?.cast_signed(),
            };
        }
        Some(left)
    }

    let mut rest = text.trim().trim_start_matches('#');
    chain(&mut rest, 0, 0).filter(|_| rest.trim().is_empty())
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

fn reference(text: &str) -> Option<Reference<'_>> {
    let text = text.trim_start_matches('#');
    let (specifier, text) = text.strip_prefix(':').and_then(|rest| rest.split_once(':')).unwrap_or(("", text));
    let (name, rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => text.split_at(text.find(|letter| !is_in_name(letter)).unwrap_or(text.len())),
    };
    let rest = rest.trim();
    let addend = if rest.is_empty() { 0 } else { evaluate(rest).filter(|_| rest.starts_with(['+', '-']))? };
    (!name.is_empty()).then_some(Reference { specifier, name, addend: addend.try_into().ok()? })
}

fn register(text: &str) -> Option<Operand<'static>> {
    if let Some(general) = General::from_name(text) {
        return Some(Operand::General(general));
    }
    let (text, index) = match text.strip_suffix(']').and_then(|text| text.rsplit_once('[')) {
        Some((before, index)) => (before.trim(), Some(u32::try_from(evaluate(index)?).ok()?)),
        None => (text, None),
    };
    if let Some(list) = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')) {
        let members: Vec<_> = list.split([',', '-']).map(vector).collect::<Option<_>>()?;
        let (first, arrangement) = members[0];
        let count = u32::from(members[members.len() - 1].0.wrapping_sub(first) % 32) + 1;
        let is_consecutive = list.contains('-') || members.iter().zip(first..).all(|(member, at)| member.0 == at % 32);
        let is_regular = is_consecutive && members.iter().all(|member| member.1 == arrangement);
        return is_regular.then_some(Operand::List { first, count, arrangement, index });
    }
    Some(match (vector(text), index) {
        (Some((number, Arrangement { size, .. })), Some(index)) => Operand::Lane { number, size, index },
        (Some((number, arrangement)), None) => Operand::Vector(number, arrangement),
        (None, Some(_)) => return None,
        (None, None) => {
            let (letter, digits) = text.split_at_checked(1)?;
            Operand::Scalar { number: register_number(digits)?, size: size_of(letter)? }
        }
    })
}

fn modifier(text: &str) -> Option<Operand<'static>> {
    const SHIFTS: [(&str, Shift); 4] =
        [("lsl", Shift::Left), ("lsr", Shift::Right), ("asr", Shift::RightSigned), ("ror", Shift::Rotate)];
    let (word, count) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let count = if count.is_empty() { None } else { Some(u32::try_from(evaluate(count)?).ok()?) };
    match SHIFTS.iter().find(|shift| shift.0 == word) {
        Some(&(_, shift)) => Some(Operand::Shift(shift, count?)),
        None => {
            let extend = "uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx".split(' ').position(|known| known == word)?;
            Some(Operand::Extend(Extend(extend as u8), count))
        }
    }
}

fn memory(text: &str) -> Option<Operand<'_>> {
    let (inner, after) = text.strip_prefix('[')?.rsplit_once(']')?;
    let parts: Vec<_> = split(inner).map(simple).collect::<Option<_>>()?;
    let [Operand::General(base), rest @ ..] = &parts[..] else { return None };
    let offset = match *rest {
        [] => Offset::Number(0),
        [Operand::Number(number)] => Offset::Number(number),
        [Operand::Name(symbol)] => Offset::Symbol(symbol),
        [Operand::General(index)] => Offset::Index(index, Extend::NONE, None),
        [Operand::General(index), Operand::Shift(Shift::Left, count)] => {
            Offset::Index(index, Extend::NONE, Some(count))
        }
        [Operand::General(index), Operand::Extend(extend, count)] => Offset::Index(index, extend, count),
        _ => return None,
    };
    let writeback = match after.trim() {
        "" => Writeback::Never,
        "!" => Writeback::Before,
        _ => return None,
    };
    (base.is_wide && base.is_sp == (base.number == 31)).then_some(Operand::Memory {
        base: base.number,
        offset,
        writeback,
    })
}

fn simple(text: &str) -> Option<Operand<'_>> {
    let (lower, number) = (text.to_ascii_lowercase(), text.trim_start_matches('#'));
    (register(&lower).or_else(|| modifier(&lower)))
        .or_else(|| evaluate(text).map(Operand::Number))
        .or_else(|| number.parse().ok().filter(|_| number.contains('.')).map(Operand::Float))
        .or_else(|| reference(text).map(Operand::Name))
}

/// What follows a plain address is added to its base afterwards, and becomes part of it.
pub fn parse(text: &str) -> Option<Vec<Operand<'_>>> {
    let mut operands = Vec::new();
    for part in split(text) {
        let next = if part.starts_with('[') { memory(part) } else { simple(part) }?;
        let Some(Operand::Memory { offset, writeback, .. }) = operands.last_mut() else {
            operands.push(next);
            continue;
        };
        *offset = match next {
            _ if *offset != Offset::Number(0) || *writeback != Writeback::Never => return None,
            Operand::Number(number) => Offset::Number(number),
            Operand::General(index) => Offset::Index(index, Extend::NONE, None),
            _ => return None,
        };
        *writeback = Writeback::After;
    }
    Some(operands)
}
