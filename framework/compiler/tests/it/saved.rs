//! Saved IR. `cases/saved` keeps a file of each format version, which every release must open.

use std::fs;
use std::path::{Path, PathBuf};

use heddle::{Compiler, Module};

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, LEVELS, Scratch, case, heddle, run};

const SAMPLE_OUTPUT: &str = "start\n42 7 3 1\n";

fn save(module: &Path, flags: &[&str], saved: PathBuf) -> PathBuf {
    heddle(["opt", "-o"]).arg(&saved).arg(module).args(flags).succeed();
    saved
}

#[test]
fn every_format_version_opens_whole() {
    let sample = case("saved/version-1.hdl");
    for level in LEVELS {
        assert_eq!(run(&sample, &[level]), SAMPLE_OUTPUT);
    }
    assert_eq!(heddle(["opt"]).arg(sample).succeed(), heddle(["opt"]).arg(case("saved/sample.ll")).succeed());
}

#[test]
fn saving_loses_nothing() {
    let scratch = Scratch::new();
    let faults = fs::read_dir(case("faults")).unwrap().map(|entry| entry.unwrap().path());
    let modules: Vec<PathBuf> = faults.filter(|path| path.extension().unwrap() == "ll").collect();
    assert!(modules.len() > 5);
    for module in modules.iter().chain([&case("saved/sample.ll")]) {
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
