//! The `taint` and `pgo` plugins, tested by the programs that they make.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, LEVELS, Scratch, case, heddle, run};

/// Three trips with the secret, the input, and a mix of both.
const LABELS: &str = "1 1 1 2 3 ";

#[test]
fn taint_labels_are_still_right_at_the_late_stage() {
    let (scratch, module, plugin) =
        (Scratch::new(), case("lasting/taint.ll"), load(&built_libraries(), "heddle-taint"));
    let warning = [&plugin, "--set=taint.sources=secret,input", "--set=taint-check.sinks=emit"];
    let flags = [&warning[..], &["--set=taint-check.handler=tainted"]].concat();

    let text = heddle(["opt", "-O2"]).args(&flags).arg(&module).succeed();
    let main = text.split("@main").nth(1).unwrap();
    assert!(!main.contains("@secret") && !main.contains("@mix") && !main.contains(" phi "), "{main}");
    assert_eq!(scratch.build(&module, &flags).succeed(), LABELS);
    assert_eq!(run(&module, &[&flags[..], &["-O1"]].concat()), LABELS);
    let warnings = heddle(["run"]).args(warning).arg(&module).exit_with(0).stderr;
    assert_eq!(warnings.matches("`emit` gets an untrusted value").count(), 5, "{warnings}");

    // The passes in between run without the plugin.
    let (labelled, optimized) = (scratch.path("labelled.hdl"), scratch.path("optimized.hdl"));
    heddle(["opt", "--passes=taint", "-o"]).arg(&labelled).args(&flags).arg(&module).succeed();
    heddle(["opt", "--passes=sroa,inline,unroll,simplify,sroa,gvn", "-o"]).arg(&optimized).arg(labelled).succeed();
    assert!(heddle(["opt", "--print=taint"]).arg(&optimized).succeed().contains("; taint: 1"));
    assert_eq!(run(&optimized, &flags), LABELS);

    // Only `main` changes, so it inlines, and asks the labels of, callees that come from the cache.
    let (cache, stats) = (format!("--cache={}", scratch.path("cache").display()), scratch.path("stats.json"));
    let edited = scratch.write("taint.ll", fs::read_to_string(&module).unwrap());
    let cached = |expected: &str| {
        assert_eq!(heddle(["run", &cache, "--stats"]).arg(&stats).args(&flags).arg(&edited).succeed(), expected);
        fs::read_to_string(&stats).unwrap().matches("\"miss\"").count()
    };
    assert!(cached(LABELS) > 1);
    assert_eq!(cached(LABELS), 0);
    scratch.write("taint.ll", fs::read_to_string(&module).unwrap().replace("%next, 3", "%next, 2"));
    assert_eq!(cached(&LABELS[2..]), 1);
    // Only the callee changes, and in nothing that its caller sees but its item.
    scratch.write("taint.ll", fs::read_to_string(&module).unwrap().replace("call i32 @input()", "call i32 @secret()"));
    cached("1 1 1 1 1 ");
}

const SUM: &str = "39805\n";

/// Runs the counting build of `branches.ll` twice, and returns the profile.
fn train(scratch: &Scratch, level: &str) -> PathBuf {
    let (plugin, profile) = (load(&built_libraries(), "heddle-pgo"), scratch.path("counts"));
    let flags = [level, &plugin, &format!("--set=pgo.output={}", profile.display())];
    assert_eq!(scratch.build(&case("lasting/branches.ll"), &flags).succeed(), SUM);
    assert_eq!(run(&case("lasting/branches.ll"), &flags), SUM);
    profile
}

fn guided(subcommand: &str, module: &Path, profile: &Path) -> Command {
    let flags = [load(&built_libraries(), "heddle-pgo"), format!("--set=pgo.use={}", profile.display())];
    let mut command = heddle([subcommand]);
    command.args(flags).arg(module);
    command
}

#[test]
fn a_profile_has_exact_counts_at_every_level() {
    for level in LEVELS {
        let scratch = Scratch::new();
        let text = guided("opt", &case("lasting/branches.ll"), &train(&scratch, level)).arg("--passes=pgo").succeed();
        for expected in [
            "\"function_entry_count\", i64 2000}",
            "\"function_entry_count\", i64 0}",
            "\"branch_weights\", i32 1, i32 2001}",
            "\"branch_weights\", i32 11, i32 1, i32 1, i32 1, i32 1991, i32 1}",
            "\"branch_weights\", i32 1999, i32 3}",
        ] {
            assert!(text.contains(expected), "{level}: {expected}\n{text}");
        }
    }
}

/// What a profile of `branches.ll` does to its build, however it arrives.
fn check_guided(scratch: &Scratch, command: impl Fn(&str) -> Command) {
    assert_eq!(command("run").arg("--verify-each").succeed(), SUM);
    let (plain, text) =
        (heddle(["opt", "-O2"]).arg(case("lasting/branches.ll")).succeed(), command("opt").arg("-O2").succeed());
    assert!(plain.contains("call i32 @classify") && !text.contains("call i32 @classify"), "{text}");
    assert!(plain.contains(" select ") && !text.contains(" select "), "{text}");

    let object = scratch.path("guided.o");
    command("compile").arg("-o").arg(&object).succeed();
    let listing = Command::new("objdump").args(["-d", "--no-show-raw-insn"]).arg(&object).succeed();
    let section = |name: &str| listing.split("section ").find(|section| section.starts_with(name)).unwrap();
    assert!(
        section(".text.unlikely:").contains("<never>:") && section(".text.hot:").contains("<choose>:"),
        "{listing}"
    );
    // The favourite case is tried before the table, and what never runs comes after both.
    let classify = listing.split("<classify>:").nth(1).unwrap();
    let place = |text: &str| classify.find(text).unwrap_or_else(|| panic!("no `{text}` in {classify}"));
    assert!(place("cmp    $0x4,") < place("jmp    *") && place("jmp    *") < place("call"), "{classify}");
}

#[test]
fn a_profile_guides_inlining_selection_switches_layout_and_sections() {
    let scratch = Scratch::new();
    let (module, profile) = (case("lasting/branches.ll"), train(&scratch, "-O2"));
    check_guided(&scratch, |subcommand| guided(subcommand, &module, &profile));

    // The same counts in the form that clang gives them, with no plugin.
    let text = guided("opt", &module, &profile).arg("--passes=pgo").succeed().replace("!heddle.profile", "!other");
    let annotated = scratch.write("annotated.ll", text);
    check_guided(&scratch, |subcommand| {
        let mut command = heddle([subcommand]);
        command.arg(&annotated);
        command
    });
}

#[test]
fn a_stale_or_damaged_profile_is_named() {
    let scratch = Scratch::new();
    let (module, profile) = (case("lasting/branches.ll"), train(&scratch, "-O0"));
    let edited = scratch.write("edited.ll", fs::read_to_string(&module).unwrap().replace("i32 5, label %five", ""));
    let ended = guided("run", &edited, &profile).exit_with(0);
    assert!(
        ended.stdout == SUM && ended.stderr.contains("is stale for 1 of 4 functions, such as `classify`"),
        "{ended:?}"
    );
    let unrelated = scratch.write("unrelated.ll", "define void @other() { ret void }");
    assert!(
        guided("opt", &unrelated, &profile).arg("-O2").exit_with(0).stderr.contains("has no function of this file")
    );

    let whole = fs::read(&profile).unwrap();
    let refusal = |bytes: &[u8]| guided("run", &module, &scratch.write("bad", bytes)).fail();
    for place in (8..whole.len()).step_by(61) {
        let mut flipped = whole.clone();
        flipped[place] ^= 0x10;
        for message in [refusal(&flipped), refusal(&whole[..place | 1])] {
            assert!(message.contains("is damaged from byte"), "byte {place}: {message}");
        }
    }
    assert!(refusal(b"").contains("is not a profile") && refusal(b"define void @f()").contains("is not a profile"));
    assert!(guided("run", &module, &scratch.path("missing")).fail().contains("cannot be read"));

    let flags =
        [&load(&built_libraries(), "heddle-pgo"), &format!("--set=pgo.output={}", scratch.path("no/folder").display())];
    assert!(heddle(["run"]).args(flags).arg(&module).exit_with(0).stderr.contains("pgo: cannot write"));
}
