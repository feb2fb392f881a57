//! Damaged text is assembled or refused, and never panics.

use heddle_x86_isa::assembler::{Definitions, measure};

use crate::assembler::{MODULE, statements};
use crate::fragment;

#[test]
fn damaged_text_is_assembled_or_refused() {
    const ODD: [&str; 16] =
        ["\n", "é", "\"", "'", "\\", "0", "-1", "(1<<63)", "0x7fffffffffffffff", "1b", ".", "x", "@plt", "[", ",", " "];
    let seeds: Vec<&str> = statements().map(|(text, _)| text).chain([MODULE; 10]).collect();
    let is_boundary = |letter: char| !letter.is_alphanumeric();
    let tokens: Vec<&str> = seeds.iter().flat_map(|seed| seed.split_inclusive(is_boundary)).collect();
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    let rounds = std::env::var("HEDDLE_ROUNDS").map_or(5000, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let mut pieces: Vec<&str> = rng.choice(&seeds).unwrap().split_inclusive(is_boundary).collect();
        for _ in 0..rng.usize(1..4) {
            let (at, removed) = (rng.usize(..pieces.len()), rng.usize(..2));
            let piece = if rng.bool() { rng.choice(&tokens) } else { rng.choice(&ODD) };
            pieces.splice(at..at + removed, piece.copied());
        }
        let text = pieces.concat();
        let _ = measure(&text, &mut Definitions::default());
        match fragment(&text) {
            Err(error) => assert!((1..=text.lines().count()).contains(&(error.line as usize)), "{error}"),
            Ok(fragment) => {
                accepted += 1;
                for section in &fragment.sections {
                    assert!(section.bytes.is_empty() || section.bytes.len() as u64 == section.size, "{text}");
                    for relocation in &section.relocations {
                        assert!(
                            relocation.offset < section.size && (relocation.symbol as usize) < fragment.symbols.len()
                        );
                    }
                }
            }
        }
    }
    assert!(accepted > rounds / 50);
}
