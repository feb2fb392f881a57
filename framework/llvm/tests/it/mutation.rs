//! Damaged input is refused with a place, or else read as something that can be written and read again.

use crate::support::{cases, convert, try_convert};

const MUTANTS_PER_CASE: usize = 600;

const ODD_WORDS: &str = "0 -1 4294967296 99999999999999999999999 i1 i65535 void ptr float label undef poison null \
    zeroinitializer {} <1 x i1> [ ] ( ) { } < > , = % @ ! # \" ... %0 @llvm.trap !0 #0";

fn check(text: &[u8]) {
    match try_convert(text) {
        Ok(written) => drop(convert(written)),
        Err(error) => assert!(error.offset.is_some_and(|offset| offset <= text.len()), "{error} has no place"),
    }
}

#[test]
fn mutants_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let odd: Vec<&str> = ODD_WORDS.split(' ').collect();
    for (_, text) in cases() {
        let is_boundary = |letter: char| letter.is_whitespace() || ",()[]<>".contains(letter);
        let words: Vec<&str> = text.split_inclusive(is_boundary).collect();
        for _ in 0..MUTANTS_PER_CASE {
            let mut mutant: Vec<String> = words.iter().map(|&word| word.to_owned()).collect();
            for _ in 0..random.usize(1..3) {
                let (here, there) = (random.usize(..words.len()), random.usize(..words.len()));
                let end = words[here].trim_start_matches(|letter| !is_boundary(letter));
                mutant[here] = match random.u8(..5) {
                    0 => String::new(),
                    1 => format!("{}{}", words[here], words[there]),
                    2 => format!("{}{end}", odd[random.usize(..odd.len())]),
                    3 => format!("{}{end}", words[there].trim_end_matches(is_boundary)),
                    _ => words[here].replacen(|letter: char| letter.is_ascii_digit(), &random.u8(..).to_string(), 1),
                };
            }
            check(mutant.concat().as_bytes());
        }
    }
}

#[test]
fn cut_and_corrupted_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(2);
    for (_, text) in cases() {
        for _ in 0..MUTANTS_PER_CASE / 4 {
            let (mut bytes, at) = (text.clone().into_bytes(), random.usize(..text.len()));
            check(&bytes[..at]);
            bytes[at] = random.u8(..);
            check(&bytes);
        }
    }
}
