//! Holds the table, the assembler and the immediates to LLVM's disassembler.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use heddle_aarch64_isa::assembler::{Item, assemble, rows};
use heddle_aarch64_isa::{Word, immediate, op};

const FEATURES: &str = "-mattr=+v8.5a,+crypto,+sha3,+fullfp16,+rand";

/// The text of each word that is an instruction.
fn disassemble(words: impl IntoIterator<Item = u32>, options: &[&str]) -> BTreeMap<u32, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let line = |word: u32| word.to_le_bytes().map(|byte| format!("{byte:#x} ")).concat() + "\n";
    std::fs::write(&file, words.into_iter().collect::<BTreeSet<_>>().into_iter().map(line).collect::<String>())
        .unwrap();
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=aarch64", FEATURES, "--disassemble", "--show-encoding", "--no-warn"]).args(options);
    let output = command.arg(file.path()).output().expect("llvm-mc-22 is installed");
    let parse = |line: &str| {
        let (text, bytes) = line.split_once("// encoding: [")?;
        let bytes = bytes.split(']').next()?.rsplit(',').map(|byte| u32::from_str_radix(&byte[2..], 16).unwrap());
        Some((bytes.fold(0, |word, byte| word << 8 | byte), text.split("//").next()?.trim().replace('\t', " ")))
    };
    // A comment of LLVM's own pushes the encoding to the next line.
    let listing = String::from_utf8(output.stdout).unwrap();
    let mut previous = "";
    let joined = listing.lines().map(|line| {
        let is_continued = line.trim_start().starts_with("//");
        format!("{}{line}", Some(std::mem::replace(&mut previous, line)).filter(|_| is_continued).unwrap_or(""))
    });
    joined.filter_map(|line| parse(&line)).collect()
}

/// Words near each row are disassembled. What the assembler takes of that text must come back as the same word.
#[test]
fn every_row_agrees_with_llvm() {
    const FIELDS: [(u32, u32); 12] =
        [(0, 5), (5, 5), (10, 2), (10, 5), (10, 6), (12, 4), (16, 5), (16, 7), (21, 1), (22, 2), (23, 2), (30, 2)];
    let (mut rng, mut words) = (fastrand::Rng::with_seed(1), Vec::new());
    for (Word(bits), _) in rows() {
        words.push(bits);
        for _ in 0..120 {
            let random =
                FIELDS.map(|(position, width)| if rng.u8(..3) == 0 { rng.u32(..1 << width) << position } else { 0 });
            words.push(random.into_iter().fold(bits, |word, field| word | field));
        }
    }
    let mut unseen: BTreeSet<_> = rows().map(|row| row.1).collect();
    let mut different = Vec::new();
    for options in [&[][..], &["-M", "no-aliases"]] {
        for (word, text) in disassemble(words.iter().copied(), options) {
            if let Ok(&[Item::Instruction(encoded)]) = assemble(&text).as_deref() {
                unseen.remove(encoded.pattern);
                different.extend((encoded.word.0 != word).then_some((text.clone(), encoded.word.0)));
            }
        }
    }
    // Some instructions have bits that mean nothing. Constants that can be made in two ways have a test of their own.
    let ours = disassemble(different.iter().map(|it| it.1), &[]);
    let plain = disassemble(different.iter().map(|it| it.1), &["-M", "no-aliases"]);
    different.retain(|(text, word)| {
        let is_constant = ["movi ", "mvni "].iter().any(|start| text.starts_with(start));
        let as_wide = ours.get(word).filter(|_| text.starts_with("mov x")).map(|ours| ours.replace("mov w", "mov x"));
        let is_same = |ours: &String| ours == text || as_wide.is_some() && ours.starts_with("mov w");
        !is_constant && !ours.get(word).is_some_and(is_same) && plain.get(word) != Some(text)
    });
    assert!(different.is_empty(), "{} differ: {:x?}", different.len(), &different[..different.len().min(40)]);

    // The rest are spellings that LLVM reads but never prints, or have operands that chance does not hit.
    let examples = include_str!("examples.s");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, examples).unwrap();
    let mut command = Command::new("llvm-mc-22");
    let output = command.args(["-triple=aarch64", FEATURES, "--show-encoding"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();
    let expected: Vec<_> = listing.lines().filter_map(|line| Some(line.split_once("encoding: ")?.1)).collect();
    let items = assemble(examples).unwrap();
    assert_eq!(items.len(), expected.len());
    for (item, expected) in items.into_iter().zip(expected) {
        let Item::Instruction(encoded) = item else { panic!("{item:?} is no instruction") };
        let bytes = encoded.word.0.to_le_bytes().map(|byte| format!("{byte:#04x}"));
        // LLVM shows a letter for each byte that a relocation touches.
        assert!(
            encoded.reference.is_some() || format!("[{}]", bytes.join(",")) == expected,
            "{encoded:x?}: {expected}"
        );
        unseen.remove(encoded.pattern);
    }
    assert!(unseen.is_empty(), "no word tests {unseen:?}");
}

fn number(text: &str) -> u64 {
    let text = text.trim().trim_start_matches('#');
    text.strip_prefix("0x")
        .map_or_else(|| text.parse::<i64>().unwrap() as u64, |hex| u64::from_str_radix(hex, 16).unwrap())
}

/// Numbers made of runs of ones and of quarters that repeat, which are what has a short form.
fn patterned(rng: &mut fastrand::Rng) -> u64 {
    let run = (u64::MAX >> rng.u32(..64)).rotate_left(rng.u32(..64));
    let byte = u64::from(rng.u8(..)) << (8 * rng.u32(..4));
    let bits = [run, byte, !byte, rng.u64(..) & run, byte | byte.wrapping_sub(1)][rng.usize(..5)];
    let period = 2 << rng.u32(..6);
    if rng.bool() { bits } else { (bits & u64::MAX >> (64 - period)) * (u64::MAX / (u64::MAX >> (64 - period))) }
}

#[test]
fn moves_make_their_numbers() {
    let mut rng = fastrand::Rng::with_seed(2);
    let numbers: Vec<u64> = (0..4000).map(|_| patterned(&mut rng)).collect();
    let texts = disassemble(numbers.iter().flat_map(|&it| immediate::moves(it)).map(|word| word.0), &[]);
    for wanted in numbers {
        let made = immediate::moves(wanted).fold(0, |register, word| {
            let parts: Vec<_> = texts[&word.0].split(", ").collect();
            let made = match parts[..] {
                ["mov x0" | "mov w0", value] | ["orr x0" | "orr w0", _, value] => number(value),
                ["movk x0" | "movk w0", value, ref shift @ ..] => {
                    let shift = shift.first().map_or(0, |shift| number(&shift[4..]));
                    register & !(0xffff << shift) | number(value) << shift
                }
                _ => panic!("{parts:?}"),
            };
            if parts[0].ends_with("w0") { made & 0xffff_ffff } else { made }
        });
        assert_eq!(made, wanted);
    }
}

#[test]
fn masks_and_vectors_hold_their_numbers() {
    let mut rng = fastrand::Rng::with_seed(3);
    let floats = (0..256u32)
        .map(|it| f64::from(16 + it % 16) / 128.0 * f64::from(1 << (it / 16 % 8)) * [1.0, -1.0][it as usize / 128]);
    let floats: Vec<_> =
        floats.flat_map(|it| [it.to_bits(), u64::from((it as f32).to_bits()) * (1 << 32 | 1)]).collect();
    assert!(floats.iter().all(|&bits| immediate::vector(bits).is_some()));
    let numbers: Vec<u64> = (0..6000).map(|_| patterned(&mut rng)).chain(floats).collect();
    let masks = numbers.iter().filter_map(|&it| Some((it, op::AND_IMM.with_mask(true, it)?.0)));
    let both: Vec<_> = masks.chain(numbers.iter().filter_map(|&it| Some((it, immediate::vector(it)?.0)))).collect();
    let texts = disassemble(both.iter().map(|it| it.1), &[]);
    for (wanted, word) in both {
        let parts: Vec<_> = texts[&word].split(", ").collect();
        let (mnemonic, lanes) = parts[0].split_once(" v0.").unwrap_or(("and", "2d"));
        let ones = u64::MAX >> (64 - 128 / lanes[..lanes.len() - 1].parse::<u32>().unwrap());
        let lane = match (mnemonic, &parts[1..]) {
            ("fmov", [value]) if lanes == "2d" => value[1..].parse::<f64>().unwrap().to_bits(),
            ("fmov", [value]) => value[1..].parse::<f32>().unwrap().to_bits().into(),
            ("and", [_, value]) | (_, [value]) => number(value),
            (_, [value, shift]) if shift.starts_with("msl") => ((number(value) + 1) << number(&shift[4..])) - 1,
            (_, [value, shift]) => number(value) << number(&shift[4..]),
            _ => panic!("{parts:?}"),
        };
        assert_eq!(if mnemonic == "mvni" { !lane & ones } else { lane } * (u64::MAX / ones), wanted, "{parts:?}");
    }
}
