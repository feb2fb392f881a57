//! Finds the next of a few bytes, sixteen at a time. `memchr` stops at three needles; skipping text takes up to seven.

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
    use super::find_any;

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
