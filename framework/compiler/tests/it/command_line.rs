//! Statuses, messages and output files.

use std::fs::{self, File};

use crate::support::{Finish, LEVELS, Scratch, case, heddle, run};

const UNDOMINATED: &str = "define i32 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = add i32 1, 2
  br label %b
b:
  ret i32 %x
}
";

#[test]
fn runs_a_program_at_every_level_in_memory_and_as_an_object() {
    for level in LEVELS {
        assert_eq!(run(&case("squares.ll"), &[level]), "285\n");
        assert_eq!(Scratch::new().build(&case("squares.ll"), &[level]).succeed(), "285\n");
    }
}

#[test]
fn run_passes_arguments_and_the_status_through() {
    let scratch = Scratch::new();
    let module = scratch.write("count.ll", "define i32 @main(i32 %count, ptr %arguments) { ret i32 %count }");
    heddle(["run"]).arg(module).args(["--", "a", "-O1", "c"]).exit_with(4);
}

#[test]
fn bad_input_names_its_place_and_keeps_the_old_output() {
    let scratch = Scratch::new();
    let (module, output) = (scratch.write("bad.ll", UNDOMINATED), scratch.write("out.o", "old"));
    let message = heddle(["compile", "-o"]).arg(&output).arg(module).fail();
    assert!(message.contains("bad.ll:7:3: error:") && message.contains("does not dominate"), "{message}");
    assert!(message.contains("\n  ret i32 %x\n  ^"), "{message}");
    assert_eq!(fs::read_to_string(output).unwrap(), "old");
}

#[test]
fn a_bad_function_is_refused_even_if_it_is_unused() {
    let scratch = Scratch::new();
    let module = scratch.write("bad.ll", UNDOMINATED.replace("define", "define internal"));
    assert!(heddle(["compile", "-o", "-"]).arg(module).fail().contains("does not dominate"));
}

#[test]
fn bad_usage_exits_with_2() {
    for flags in
        [&["-O4"][..], &["--passes", "no-such-pass"], &["--print", "sroa"], &["--set", "nonsense"], &["-j", "0"]]
    {
        heddle(["opt"]).arg(case("squares.ll")).args(flags).exit_with(2);
    }
}

#[test]
fn opt_only_converts_unless_asked_and_reads_standard_input() {
    let converted = heddle(["opt", "-"]).stdin(File::open(case("squares.ll")).unwrap()).succeed();
    assert!(converted.contains("%total = alloca") && converted.contains("@square("), "{converted}");
    let optimized = heddle(["opt", "-O2"]).arg(case("squares.ll")).succeed();
    assert!(!optimized.contains("alloca") && !optimized.contains("@square("), "{optimized}");
}

#[test]
fn one_function_makes_a_whole_module() {
    let scratch = Scratch::new();
    let text = heddle(["opt", "--function", "main"]).arg(case("squares.ll")).succeed();
    assert_eq!(text.matches("define ").count(), 1, "{text}");
    heddle(["opt"]).arg(scratch.write("main.ll", text)).succeed();
    assert!(heddle(["opt", "--function", "absent"]).arg(case("squares.ll")).fail().contains("`absent`"));
}

#[test]
fn a_foreign_triple_is_refused_by_name() {
    let scratch = Scratch::new();
    let module = scratch.write("power.ll", "target triple = \"powerpc64le-unknown-linux-gnu\"\n");
    assert!(heddle(["compile", "-o", "-"]).arg(module).fail().contains("powerpc64le-unknown-linux-gnu"));
}

#[test]
fn the_example_of_the_readme_runs() {
    assert_eq!(run(&case("../../examples/queens.ll"), &["--", "8"]), "8 queens: 92 solutions\n");
}
