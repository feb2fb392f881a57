//! Each kind of loop that the vectoriser knows, in C, against its unoptimised twin.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Finish, Scratch, case, heddle};

fn module_for(scratch: &Scratch, march: &str) -> PathBuf {
    let module = scratch.path("loops.ll");
    let flags = ["-O2", "-fno-strict-aliasing", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o"];
    Command::new("clang-22").arg(case("vectorize/main.c")).arg(march).args(flags).arg(&module).succeed();
    module
}

#[test]
fn loops_agree_with_their_twins() {
    assert!(is_x86_feature_detected!("avx2"), "THIS TEST NEEDS A PROCESSOR WITH `avx2`");
    for march in ["-march=x86-64", "-march=x86-64-v3"] {
        let scratch = Scratch::new();
        scratch.build(&module_for(&scratch, march), &["--set", "vectorize.ignore-costs=true"]).succeed();
    }
}

#[test]
fn a_loop_that_only_runs_backwards_reverses_no_vector() {
    let scratch = Scratch::new();
    let optimized = heddle(["opt", "-O2"]).arg(module_for(&scratch, "-march=x86-64")).succeed();
    let (_, function) = optimized.split_once("@slide_down(").unwrap();
    let (body, _) = function.split_once("\n}").unwrap();
    assert!(body.contains("store <8 x i16>") && !body.contains("i32 1, i32 0>"), "{body}");
}

#[test]
fn the_expected_loops_are_vectorized() {
    let scratch = Scratch::new();
    let module = module_for(&scratch, "-march=x86-64-v3");
    let optimized = heddle(["opt", "-O2", "--disable", "slp"]).arg(module).succeed();
    let mut wrong = Vec::new();
    for line in fs::read_to_string(case("vectorize/loops.h")).unwrap().lines() {
        let Some((kind @ ("VECTOR" | "SCALAR"), rest)) = line.split_once('(') else { continue };
        let name = rest.split(',').next().unwrap();
        let (_, function) = optimized.split_once(&format!("@{name}(")).unwrap();
        let (body, _) = function.split_once("\n}").unwrap();
        if body.contains(" <") != (kind == "VECTOR") {
            wrong.push(name.to_owned());
        }
    }
    assert!(wrong.is_empty(), "these are not as loops.h says: {wrong:?}");
}
