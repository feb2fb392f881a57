//! The commands, flags and names that have been added, and that scripts and plugins may hold.

use crate::{file, heddle, succeed};

const PASSES: &str = "instrument-functions,forward-copies,ranges,propagate-arguments,object-sizes,drop-assumptions,\
    unswitch,peel,loop-idioms,carry-stores,hoist-checks,unroll-partly,merge-tails,slp,instrument-late";
const INSTANCES: &str = "inline-again,sroa-again,gvn-again,simplify-again,sroa-simplified,sroa-arguments,\
    simplify-sizes,sroa-sizes,gvn-sizes,licm-versions,sroa-versions,simplify-unrolled,gvn-unrolled";

#[test]
fn names_stay() {
    let program = file("../plugins/calls.ll");
    assert_eq!(succeed(heddle(&["run", "--passes", PASSES]).arg(&program)).0, "55\n");
    assert_eq!(succeed(heddle(&["run", "--disable", INSTANCES]).arg(&program)).0, "55\n");
    succeed(heddle(&["opt", "--print", "frequencies,heddle.weights,heddle.loop-hints"]).arg(&program));
    succeed(&mut heddle(&["passes", "--target", "aarch64"]));
}

#[test]
fn commands_and_flags_stay() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(file("../plugins/calls.ll"), folder.path().join("in.ll")).unwrap();
    std::fs::write(folder.path().join("more.ll"), "@more = global i32 1").unwrap();
    for line in [
        "run in.ll more.ll -Oz -Rpass=inline -Rpass-missed=. -Rpass-analysis=.",
        "compile in.ll more.ll -o out.o -O3 --target aarch64 --trace traces",
        "opt in.ll more.ll -Os -o saved.hdl",
        "trace merge traces -o trace.json",
        "cargo --help",
    ] {
        succeed(heddle(&[]).args(line.split(' ')).current_dir(&folder));
    }
}
