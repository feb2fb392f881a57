//! Saved IR.

mod checksums;

use std::fs;
use std::path::{Path, PathBuf};

use heddle::{Compiler, Module, Options};

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, Scratch, case, heddle};

fn save(module: &Path, flags: &[&str], saved: PathBuf) -> PathBuf {
    heddle(["opt", "-o"]).arg(&saved).arg(module).args(flags).succeed();
    saved
}

#[test]
fn saving_loses_nothing() {
    let scratch = Scratch::new();
    let faults = fs::read_dir(case("faults")).unwrap().map(|entry| entry.unwrap().path());
    let modules: Vec<PathBuf> = faults.filter(|path| path.extension().unwrap() == "ll").collect();
    assert!(modules.len() > 5);
    for module in modules.iter().chain([&case("saved/sample.ll"), &case("../frozen/saved/sample.ll")]) {
        let saved = save(module, &[], scratch.path("saved.hdl"));
        assert_eq!(heddle(["opt"]).arg(saved).succeed(), heddle(["opt"]).arg(module).succeed(), "{module:?}");
    }
}

#[test]
fn one_function_is_read_without_the_others() {
    let scratch = Scratch::new();
    let mut bytes = fs::read(save(&case("saved/sample.ll"), &[], scratch.path("saved.hdl"))).unwrap();
    let name = bytes.windows(8).position(|window| window == b"selector").unwrap();
    bytes[name] ^= 1;
    let damaged = scratch.write("damaged.hdl", bytes);
    let text = heddle(["opt", "--function", "main"]).arg(&damaged).succeed();
    assert_eq!(text.matches("define ").count(), 1);
    heddle(["opt"]).arg(scratch.write("main.ll", text)).succeed();
    assert!(heddle(["opt", "--function", "pick"]).arg(damaged).fail().contains("damaged"));
}

#[test]
fn a_compile_resumes_after_the_stages_that_have_run() {
    let (scratch, profile) = (Scratch::new(), load(&built_libraries(), "heddle-profile"));
    let report = |module: &Path, flags: &[&str]| heddle(["run"]).arg(module).args(flags).exit_with(0).stderr;
    let expected = report(&case("squares.ll"), &[&profile]);
    assert!(expected.contains("10"), "{expected}");
    for flags in [&["-O2", &profile][..], &["--passes=profile", &profile], &[]] {
        assert_eq!(
            report(&save(&case("squares.ll"), flags, scratch.path("saved.hdl")), &[&profile]),
            expected,
            "{flags:?}"
        );
    }
    let message = heddle(["run", &profile]).arg(save(&case("squares.ll"), &["-O2"], scratch.path("late.hdl"))).fail();
    assert!(message.contains("`profile`") && message.contains("already passed"), "{message}");
}

#[test]
fn any_damage_is_a_clear_error() {
    let mut compiler = Compiler::default();
    let whole = compiler.save(Module::open(case("saved/sample.ll")).unwrap()).unwrap();
    let mut compile = |bytes: &[u8]| compiler.compile(Module::from_bytes("saved.hdl", bytes).unwrap(), "llvm");
    compile(&whole).unwrap();
    for place in (0..64).chain((64..whole.len()).step_by(13)) {
        let mut flipped = whole.clone();
        flipped[place] ^= 1 << (place % 8);
        for damaged in [&flipped[..], &whole[..place.max(1)]] {
            let message = compile(damaged).expect_err(&format!("byte {place}")).to_string();
            assert!(message.starts_with("saved.hdl: error: the saved IR is damaged"), "byte {place}: {message}");
        }
    }
}

/// Changes a few words of a saved module, and gives it the checksums that it then needs.
fn forge(whole: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut file = whole.to_vec();
    let words = file.as_chunks_mut::<4>().0;
    for _ in 0..random.usize(1..3) {
        let (here, there) = (random.usize(..words.len()), random.usize(..words.len()));
        let old = u32::from_le_bytes(words[here]);
        words[here] = u32::to_le_bytes(match random.u8(..6) {
            0 => old ^ 1 << random.u8(..32),
            1 => old.wrapping_add_signed(random.i32(-3..4)),
            2 => old & !0xff | random.u32(..192),
            3 => random.u32(..8),
            4 => u32::MAX,
            _ => u32::from_le_bytes(words[there]),
        });
    }
    checksums::repair(&mut file);
    file
}

#[test]
fn forged_files_are_refused_or_compiled() {
    let mut options = Options::default();
    (options.passes, options.threads) = (Some(Vec::new()), 1);
    let (mut converter, mut optimizer) = (Compiler::new(options), Compiler::default());
    let mut random = fastrand::Rng::with_seed(1);
    for sample in ["saved/sample.ll", "linking/exceptions.ll", "legalize/atomics.ll", "lasting/tags.ll"] {
        let whole = converter.save(Module::open(case(sample)).unwrap()).unwrap();
        let (mut compiled, mut malformed) = (0, 0);
        for mutant in 0..1500 {
            let file = forge(&whole, &mut random);
            let module = || Module::from_bytes("forged.hdl", &*file).unwrap();
            let converted = converter.compile(module(), "llvm");
            // Optimising takes the most time by far.
            let is_due = converted.is_ok() && mutant % 10 == 0;
            let outcome = if is_due { optimizer.compile(module(), "x86_64") } else { converted };
            let message = outcome.as_ref().err().map(ToString::to_string).unwrap_or_default();
            assert!(!message.contains("internal error"), "mutant {mutant} of {sample}: {message}");
            compiled += usize::from(is_due && outcome.is_ok());
            malformed += usize::from(message.contains("damaged") && !message.contains("checksum"));
        }
        assert!(compiled > 10 && malformed > 300, "{sample}: {compiled} compiled and {malformed} malformed");
    }
}

#[test]
fn what_a_target_has_lowered_is_not_saved() {
    let scratch = Scratch::new();
    let module = scratch.write("wide.ll", "define i128 @same(i128 %x) { ret i128 %x }");
    let message = heddle(["opt", "--passes=legalize", "-o"]).arg(scratch.path("wide.hdl")).arg(module).fail();
    assert!(message.contains("`same`") && message.contains("cannot be saved"), "{message}");
}
