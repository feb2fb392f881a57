//! Integer and floating-point literals, as bits.

use heddle_plugin::Type;
use smallvec::{SmallVec, smallvec};

use super::cursor::Cursor;
use crate::error::{Result, refuse};
use crate::float::Format;

/// A scalar's bits, lowest word first. Bits above its width may hold anything.
pub type Words = SmallVec<[u64; 2]>;

impl Cursor<'_> {
    /// Consumes a decimal integer that fits an `i64`, if one is next.
    #[inline(always)]
    pub fn small_integer(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let (magnitude, end) = self.digits_at(self.at + usize::from(negative))?;
        let number = if negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }?;
        self.seek(end);
        Some(number)
    }

    /// Consumes the integer type of that width, if it is next.
    #[inline(always)]
    pub fn eat_integer_type(&mut self, bits: u32) -> bool {
        let end = self.digits_at(self.at + 1).filter(|&(width, _)| self.peek() == b'i' && width == u64::from(bits));
        end.map(|(_, end)| self.seek(end)).is_some()
    }

    /// Whether a number or a truth value is next.
    pub fn is_at_literal(&self) -> bool {
        matches!(self.peek_word(), [b'0'..=b'9' | b'-', ..] | [b'u' | b's', b'0', b'x', ..] | b"true" | b"false")
            || self.peek() == b'+'
    }

    /// A number or a truth value of type `ty`.
    pub fn literal(&mut self, ty: Type) -> Result<Words> {
        match ty {
            _ if ty.is_int() => self.integer(ty),
            _ if ty.is_float() => self.float(ty),
            _ => Err(self.expected_value(ty)),
        }
    }

    /// Like LLVM, this keeps the low bits of a number that is too large for its type.
    fn integer(&mut self, ty: Type) -> Result<Words> {
        let word = self.peek_word();
        let (negative, radix, digits) = match word {
            b"true" if ty == Type::I1 => (false, 10, &b"1"[..]),
            b"false" if ty == Type::I1 => (false, 10, &b"0"[..]),
            [b'u' | b's', b'0', b'x', digits @ ..] => (false, 16, digits),
            [b'-', digits @ ..] => (true, 10, digits),
            digits => (false, 10, digits),
        };
        let digit = |&byte: &u8| char::from(byte).to_digit(radix);
        if digits.is_empty() || !digits.iter().all(|byte| digit(byte).is_some()) {
            return Err(self.expected(format_args!("an integer of type `{ty}`")));
        }
        let mut words: Words = smallvec![0; ty.bits().div_ceil(64) as usize];
        // Fifteen digits of either radix fit a word.
        for chunk in digits.chunks(15) {
            let value = chunk.iter().filter_map(digit).fold(0, |sum, digit| sum * u64::from(radix) + u64::from(digit));
            multiply_add(&mut words, u64::from(radix).pow(chunk.len() as u32), value);
        }
        if negative {
            words.iter_mut().for_each(|word| *word = !*word);
            multiply_add(&mut words, 1, 1);
        }
        if word[0] == b's' {
            extend_highest_bit(&mut words);
        }
        self.pass(word);
        Ok(words)
    }

    fn float(&mut self, ty: Type) -> Result<Words> {
        let (start, mut end) = (self.at, self.at);
        while self.byte(end).is_ascii_alphanumeric() || matches!(self.byte(end), b'.' | b'+' | b'-') {
            end += 1;
        }
        let text = str::from_utf8(&self.text[start..end]).unwrap_or_default();
        let hex = |prefix, longest| {
            let digits = text.strip_prefix(prefix).filter(|digits: &&str| digits.len() <= longest)?;
            u128::from_str_radix(digits, 16).ok()
        };
        let own_form = match ty {
            Type::F16 => hex("0xH", 4),
            Type::BF16 => hex("0xR", 4),
            Type::F80 => hex("0xK", 20),
            // The low half is written first.
            Type::F128 => hex("0xL", 32).map(|bits| bits.rotate_left(64)),
            _ => None,
        };
        let as_double = || hex("0x", 16).map(|bits| bits as u64).or_else(|| text.parse().ok().map(f64::to_bits));
        let bits = match (own_form, Format::of(ty)) {
            (Some(bits), _) => bits,
            (None, Some(format)) if let Some(double) = as_double() => match format.narrow(double) {
                Some(bits) => bits.into(),
                None => refuse!(start, "this number is not exactly a `{ty}`"),
            },
            _ => return Err(self.expected(format_args!("a constant of type `{ty}`"))),
        };
        self.seek(end);
        Ok(smallvec![bits as u64, (bits >> 64) as u64])
    }
}

fn multiply_add(words: &mut [u64], factor: u64, addend: u64) {
    let mut carry = u128::from(addend);
    for word in words {
        carry += u128::from(*word) * u128::from(factor);
        *word = carry as u64;
        carry >>= 64;
    }
}

/// LLVM reads `s0x...` with its highest set bit as the sign.
fn extend_highest_bit(words: &mut [u64]) {
    if let Some(top) = words.iter().rposition(|&word| word != 0) {
        words[top] |= u64::MAX << words[top].ilog2();
        words[top + 1..].fill(u64::MAX);
    }
}
