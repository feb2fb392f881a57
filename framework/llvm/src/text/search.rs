//! Scans text many bytes at a time. `memchr` stops at three needles; skipping text takes up to seven.

const CHUNK: usize = 16;

/// The offset of the first of `needles` at or after `at`, or the length of `text`.
#[inline(always)]
pub fn find_any<const N: usize>(text: &[u8], mut at: usize, needles: [u8; N]) -> usize {
    while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let found = matches(chunk, needles);
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += CHUNK;
    }
    (at..text.len()).find(|&at| needles.contains(&text[at])).unwrap_or(text.len())
}

/// Like [`find_any`], but also stops at a `%` that no digit follows.
#[inline(always)]
pub fn find_any_or_named_local<const N: usize>(text: &[u8], mut at: usize, needles: [u8; N]) -> usize {
    while let Some([chunk @ .., after]) = text.get(at..).and_then(<[u8]>::first_chunk::<{ CHUNK + 1 }>) {
        let before_digit = digits(chunk) >> 1 | u32::from(after.is_ascii_digit()) << (CHUNK - 1);
        let found = matches(chunk, needles) | matches(chunk, *b"%") & !before_digit;
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += CHUNK;
    }
    let is_named = |at: usize| text[at] == b'%' && !text.get(at + 1).is_some_and(u8::is_ascii_digit);
    (at..text.len()).find(|&at| needles.contains(&text[at]) || is_named(at)).unwrap_or(text.len())
}

/// Whether the byte may be part of a keyword, a number or an unquoted name. It has no branch, so it vectorises.
#[inline(always)]
pub const fn is_word_byte(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    is_letter | (byte.wrapping_sub(b'-') < 13) & (byte != b'/') | (byte == b'$') | (byte == b'_') | (byte >= 0x80)
}

/// How many of the first bytes are [word bytes](is_word_byte).
#[inline(always)]
pub fn word_length(text: &[u8]) -> usize {
    run_length(text, is_word_byte)
}

/// How many of the first bytes pass a test.
#[inline(always)]
pub fn run_length(text: &[u8], passes: impl Fn(u8) -> bool) -> usize {
    let mut at = 0;
    while let Some(chunk) = text[at..].first_chunk::<CHUNK>() {
        let failed = matches(&chunk.map(|byte| u8::from(passes(byte)).wrapping_neg()), [0]);
        if failed != 0 {
            return at + failed.trailing_zeros() as usize;
        }
        at += CHUNK;
    }
    at + text[at..].iter().take_while(|&&byte| passes(byte)).count()
}

/// The value and the length of one to seven leading digits, without a branch on that length. `None` near the end.
#[inline(always)]
pub fn leading_digits(text: &[u8]) -> Option<(u32, usize)> {
    const EACH: u64 = u64::MAX / 0xff;
    let values = u64::from_le_bytes(*text.first_chunk()?) ^ (EACH * 0x30);
    let others = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
    let length = others.trailing_zeros() as usize / 8;
    if !(1..8).contains(&length) {
        return None;
    }
    // Each step joins neighbours: digits, then pairs, then groups of four.
    let digits = values << (64 - 8 * length);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, length))
}

/// A bit for each digit of `chunk`.
#[inline(always)]
fn digits(chunk: &[u8; CHUNK]) -> u32 {
    matches(&chunk.map(|byte| byte.wrapping_sub(b'0').saturating_sub(9)), [0])
}

/// A bit for each byte of `chunk` that is one of `needles`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code)]
fn matches<const N: usize>(chunk: &[u8; CHUNK], needles: [u8; N]) -> u32 {
    use std::arch::x86_64::*;
    // SAFETY: every x86-64 processor has SSE2, and the load reads exactly the sixteen bytes of `chunk`.
    unsafe {
        let bytes = _mm_loadu_si128(chunk.as_ptr().cast());
        let mut found = _mm_setzero_si128();
        for needle in needles {
            found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(needle as i8)));
        }
        _mm_movemask_epi8(found) as u32
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn matches<const N: usize>(chunk: &[u8; CHUNK], needles: [u8; N]) -> u32 {
    chunk.iter().rev().fold(0, |found, byte| found << 1 | u32::from(needles.contains(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_up_to_seven_digits() {
        for (length, after) in (0..=8).flat_map(|length| (0..=u8::MAX).map(move |after| (length, after))) {
            let digits = &"90817263"[..length];
            let text = [digits.as_bytes(), &[after], b"-1234567"].concat();
            if !after.is_ascii_digit() {
                assert_eq!(leading_digits(&text), digits.parse().ok().zip(Some(length)).filter(|_| length < 8));
            }
        }
    }

    #[test]
    fn knows_the_bytes_of_words() {
        for byte in 0..=u8::MAX {
            let belongs = byte.is_ascii_alphanumeric() || b"-$._".contains(&byte) || !byte.is_ascii();
            assert_eq!(word_length(&[byte; 21]), if belongs { 21 } else { 0 });
        }
    }

    #[test]
    fn finds_a_needle_at_every_offset() {
        for position in 0..50 {
            let mut text = [b'.'; 50];
            text[position] = b'@';
            for start in 0..=52 {
                assert_eq!(find_any(&text, start, *b"{@"), if start <= position { position } else { 50 });
            }
        }
    }
}
