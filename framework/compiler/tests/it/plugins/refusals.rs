//! Bad plugins are named and refused, with status 1 and no output.

use std::fs;
use std::path::{Path, PathBuf};

use super::{build_c, built_libraries};
use crate::support::{Finish, Scratch, case, heddle};

/// The message must hold each of `words`, and nothing may suggest that Heddle is at fault.
#[track_caller]
pub fn refuses(plugins: &[&Path], flags: &[&str], words: &[&str]) {
    let scratch = Scratch::new();
    let mut command = heddle(["compile", "-o"]);
    command.arg(scratch.path("out.o")).arg(case("plugins/edges.ll")).args(flags).env_remove("RUST_BACKTRACE");
    let names = plugins.iter().map(|plugin| plugin.file_name().unwrap().to_str().unwrap());
    let message = command.args(plugins.iter().map(|plugin| format!("--plugin={}", plugin.display()))).fail();
    assert!(names.chain(words.iter().copied()).all(|word| message.contains(word)), "{message}");
    assert!(!message.contains("internal error") && !message.contains("thread '"), "{message}");
    assert!(!scratch.path("out.o").exists());
}

fn bad(scratch: &Scratch, name: &str, macros: &[&str]) -> PathBuf {
    let (library, name) = (scratch.path(&format!("{name}.so")), format!("-DNAME=\"{name}\""));
    build_c(&case("plugins/bad.c"), &[&[name.as_str()], macros].concat(), &library);
    library
}

#[test]
fn a_file_that_is_no_plugin() {
    let scratch = Scratch::new();
    refuses(&[&scratch.path("absent.so")], &[], &["No such file"]);
    refuses(&[&scratch.write("empty.so", "")], &[], &["not a shared library"]);
    refuses(&[&scratch.write("text.so", "int main() {}")], &[], &["not a shared library"]);
    build_c(&scratch.write("other.c", "int other;"), &[], &scratch.path("other.so"));
    refuses(&[&scratch.path("other.so")], &[], &["not a Heddle plugin"]);
}

#[test]
fn a_truncated_library() {
    let scratch = Scratch::new();
    let whole = fs::read(built_libraries().join("libheddle_profile.so")).unwrap();
    for len in [20, 64, 4096, whole.len() / 2, whole.len() - 1] {
        refuses(&[&scratch.write("cut.so", &whole[..len])], &[], &["truncated"]);
    }
}

#[test]
fn a_newer_interface() {
    let scratch = Scratch::new();
    refuses(&[&bad(&scratch, "newer", &["-DREVISION=HEDDLE_REVISION+1"])], &[], &["needs a newer Heddle"]);
    refuses(&[&bad(&scratch, "novel", &["-DKIND=99"])], &[], &["does not know"]);
}

#[test]
fn a_duplicate_name() {
    let scratch = Scratch::new();
    let first = bad(&scratch, "twin", &[]);
    refuses(&[&first, &scratch.write("copy.so", fs::read(&first).unwrap())], &[], &["duplicate", "`twin`"]);
}

#[test]
fn a_cycle() {
    let scratch = Scratch::new();
    for (kind, key) in [("FUNCTION", "AFTER"), ("ANALYSIS", "REQUIRES")] {
        let [kind, key] = [format!("-DKIND=HEDDLE_PASS_KIND_{kind}"), format!("-DPROPERTY={key}")];
        let hen = bad(&scratch, "hen", &[&kind, &key, "-DTEXT=\"egg\""]);
        let egg = bad(&scratch, "egg", &[&kind, &key, "-DTEXT=\"hen\""]);
        refuses(&[&hen, &egg], &[], &["cycle", "`hen`", "`egg`"]);
    }
}

#[test]
fn a_missing_provider() {
    let scratch = Scratch::new();
    let needy = bad(&scratch, "needy", &["-DPROPERTY=REQUIRES", "-DTEXT=\"oracle\""]);
    refuses(&[&needy], &[], &["`needy`", "`oracle`"]);
}

#[test]
fn an_unknown_option_or_a_bad_value() {
    let plugin = built_libraries().join("libheddle_obfuscate.so");
    refuses(&[&plugin], &["--set=obfuscate.sead=1"], &["unknown option", "obfuscate.sead", "seed"]);
    let plugin = format!("--plugin={}", plugin.display());
    refuses(&[], &[&plugin, "--set=obfuscate.seed=many"], &["obfuscate.seed", "`many`"]);
}

#[test]
fn a_pass_that_breaks_the_ir_or_asks_the_impossible() {
    let scratch = Scratch::new();
    let breaker = bad(&scratch, "breaker", &["-DDEED=host->remove(view, view->blocks.start[0].last)"]);
    refuses(&[&breaker], &[], &["`breaker`", "@decide", "left the IR broken"]);
    let dreamer = bad(&scratch, "dreamer", &["-DDEED=host->remove_block(view, 0)"]);
    refuses(&[&dreamer], &[], &["`dreamer`", "@decide", "the entry block cannot be removed"]);
}

/// The plugin poses as one of Heddle's own, which have no known fault to show.
#[test]
fn a_fault_of_heddle_names_the_pass_and_the_function_and_says_how_to_reduce() {
    let (scratch, release) = (Scratch::new(), env!("CARGO_PKG_VERSION"));
    let mark =
        format!("struct {{ char *text; long len; }} heddle_first_party_release = {{{release:?}, {}}};", release.len());
    let mark = format!("-include{}", scratch.write("mark.h", mark).display());
    let plugin = bad(&scratch, "dreamer", &[&mark, "-DDEED=host->remove_block(view, 0)"]);
    let message = heddle(["compile", "-o", "-", "--plugin"]).arg(plugin).arg(case("plugins/edges.ll")).fail();
    let words = ["internal error", "`dreamer`", "@decide", "heddle reduce"];
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_pass_that_overflows_the_stack() {
    let scratch = Scratch::new();
    let endless = bad(&scratch, "endless", &["-DDEED=if (view) run(data, request, view)"]);
    refuses(&[&endless], &[], &["`endless`", "@decide", "overflowed the stack"]);
    let wild = bad(&scratch, "wild", &["-DDEED=*(volatile int *)data = 1"]);
    let ended = heddle(["compile", "-o", "-", "--plugin"]).arg(wild).arg(case("plugins/edges.ll")).finish();
    assert!(ended.status.is_none() && ended.stderr.contains("`wild`") && ended.stderr.contains("crashed"), "{ended:?}");
}
