//! The flags, and the names of passes and options, that scripts and plugins may hold.

use crate::{file, heddle, succeed};

const PASSES: &str = "always-inline,sroa,unroll,simplify,inline,gvn,tail-recursion,infer-attributes,sccp,rotate,licm,\
    vectorize,reduce-strength,simplify-late,tail-calls,gcm,scalarize-phis";

#[test]
fn names_stay() {
    let program = file("plugins/calls.ll");
    assert_eq!(succeed(heddle(&["run", "--passes", PASSES]).arg(&program)).0, "55\n");
    assert_eq!(succeed(heddle(&["run", "--disable", PASSES, "--set", "inline.threshold=0"]).arg(&program)).0, "55\n");
    succeed(heddle(&["opt", "--print", "dominators,post-dominators,loops,liveness,lattice"]).arg(&program));
    for target in ["x86_64", "llvm", "avx2", "ptx"] {
        succeed(&mut heddle(&["passes", "--target", target, "--print-after", "legalize,lane-masks"]));
    }
}

#[test]
fn commands_and_flags_stay() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(file("plugins/calls.ll"), folder.path().join("in.ll")).unwrap();
    for line in [
        "run in.ll -O1 -j 2 -l m --verify-each --plugin-dir . -- one two",
        "compile in.ll -o out.o --target x86_64 --cache cache --cache-size 1M --time-passes --stats stats.json",
        "compile in.ll -o out.ll --target llvm --bisect 3 --trace traces",
        "opt in.ll -O2 -o saved.hdl",
        "opt saved.hdl --function main",
        "explain in.ll --function main -o page.html",
        "passes --format json",
        "cache stats --cache cache",
        "cache verify --cache cache",
        "cache clear --cache cache",
        "plugin new hello",
        "completions bash",
    ] {
        succeed(heddle(&[]).args(line.split(' ')).current_dir(&folder));
    }
}
