//! Bitcode reads as its text does, and damaged bitcode is refused.

use std::path::Path;

use heddle_llvm::{BodyState, Reader};

use crate::support::{convert, try_convert};

const SAMPLES: [&str; 5] = ["llvm15", "llvm19", "llvm22", "promises", "summary"];

fn file(name: &str, extension: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/bitcode").join(name).with_extension(extension),
    )
    .unwrap()
}

/// The encodings list comdats in different orders.
fn sorted_lines(text: String) -> (Vec<String>, Vec<String>) {
    let (mut comdats, rest): (Vec<_>, _) = text.lines().map(String::from).partition(|line| line.starts_with('$'));
    comdats.sort();
    (comdats, rest)
}

#[test]
fn bitcode_reads_as_its_text_does() {
    for name in SAMPLES {
        let [text, bitcode] = ["ll", "bc"].map(|extension| sorted_lines(convert(file(name, extension))));
        assert!(text.1.len() > 5);
        assert_eq!(bitcode, text, "{name}");
    }
}

#[test]
fn a_wrapper_and_padding_change_nothing() {
    let bare = file("llvm22", "bc");
    let header = [0x0b17_c0de, 0, 20, bare.len() as u32, 0].map(u32::to_le_bytes);
    assert_eq!(convert([header.as_flattened(), &bare, &[7; 9]].concat()), convert(&bare));
    assert_eq!(convert([&bare[..], &[0; 12]].concat()), convert(&bare));
}

#[test]
fn functions_have_one_fingerprint_if_they_differ_only_in_the_symbols_they_name() {
    let bitcode = file("summary", "bc");
    let (reader, module) = Reader::new(&bitcode).unwrap();
    let [first, renamed, changed] = ["first", "renamed", "changed"].map(|name| {
        reader.fingerprint(&module, module.find(name.as_bytes()).unwrap(), &mut BodyState::default()).unwrap()
    });
    assert!(first == renamed && first != changed);
}

#[test]
fn other_releases_are_named() {
    let message = try_convert(file("llvm14", "bc")).unwrap_err().message;
    assert!(message.contains("from LLVM 14"), "{message}");

    // An identification block, with one unabbreviated record of 3 bits for each entry.
    let mut bits: Vec<(u64, u32)> = vec![(1, 2), (13, 8), (3, 4), (0, 18), (4, 32), (3, 3), (1, 6), (8, 6)];
    bits.extend(b"LLVM23.1".iter().flat_map(|&byte| [(u64::from(byte) & 31 | 32, 6), (u64::from(byte) >> 5, 6)]));
    bits.push((0, 17));
    let bits: Vec<u8> =
        bits.iter().flat_map(|&(value, width)| (0..width).map(move |bit| (value >> bit & 1) as u8)).collect();
    let bytes = bits.chunks(8).map(|byte| byte.iter().rev().fold(0, |byte, bit| byte << 1 | bit));
    let message = try_convert(b"BC\xc0\xde".iter().copied().chain(bytes).collect::<Vec<_>>()).unwrap_err().message;
    assert!(message.contains("from LLVM 23, and needs a newer Heddle"), "{message}");
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let whole = file("llvm22", "bc");
    for length in (4..whole.len() - 4).step_by(37) {
        let message = try_convert(&whole[..length]).unwrap_err().message;
        assert!(message.contains("cut short") || message.contains("damaged"), "{length}: {message}");
    }
}

#[test]
fn mutants_never_panic() {
    let mut random = fastrand::Rng::with_seed(3);
    for name in SAMPLES {
        let whole = file(name, "bc");
        for _ in 0..150 {
            let mut mutant = whole.clone();
            mutant[random.usize(4..whole.len())] ^= 1 << random.u8(..8);
            if let Ok(written) = try_convert(mutant) {
                convert(written);
            }
        }
    }
}
