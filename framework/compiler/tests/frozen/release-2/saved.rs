//! Saved IR of format version 2, and objects that carry it, as the second release wrote them.
//!
//! Both sources in `saved` went through clang 22 with `-O2 -g -fstack-protector-strong -fcf-protection`.
//!
//! | File | Made by |
//! |---|---|
//! | `version-2.hdl` | `heddle opt`, from the IR of both |
//! | `version-2-optimized.hdl` | The same, with `-O2` |
//! | `library.o`, `program.o` | `heddle cc -flto -c`. The first has module assembly, and so no IR |
//! | `first-sample.hdl` | `heddle opt`, from the first release's `sample.ll` |
//! | `labelled.hdl` | `heddle opt --passes=taint`, from `plugins/taint.ll` |

use std::fs;
use std::process::Command;

use crate::{LEVELS, file, heddle, succeed};

const SAMPLES: [&str; 2] = ["saved/version-2.hdl", "saved/version-2-optimized.hdl"];
/// What the program prints when clang compiles it.
const PRINTED: &str = "178 31 49 5\n";

#[test]
fn the_samples_run_in_memory_as_objects_and_as_text() {
    let (first, folder) = (fs::read_to_string(file("../saved/sample.out")).unwrap(), tempfile::tempdir().unwrap());
    let within = |command: &mut Command| succeed(command.current_dir(&folder)).0;
    for (sample, expected) in [(SAMPLES[0], PRINTED), (SAMPLES[1], PRINTED), ("saved/first-sample.hdl", &first)] {
        for level in LEVELS {
            assert_eq!(within(heddle(&["run", level, "-lstdc++", "-lm"]).arg(file(sample))), expected);
        }
        within(heddle(&["compile", "-o", "sample.o"]).arg(file(sample)));
        within(Command::new("gcc").args(["sample.o", "-lstdc++", "-lm"]));
        assert_eq!(within(&mut Command::new(folder.path().join("a.out"))), expected);
        within(heddle(&["opt", "-o", "text.ll"]).arg(file(sample)));
        assert_eq!(within(&mut heddle(&["run", "text.ll", "-lstdc++", "-lm"])), expected);
    }
}

#[test]
fn what_no_run_shows_is_there_too() {
    let (text, _) = succeed(heddle(&["opt"]).arg(file(SAMPLES[0])));
    for part in [
        "\"cf-protection-branch\"",
        "@llvm.used",
        "sspstrong",
        "llvm.loop.unroll.disable",
        "dereferenceable(8)",
        "from_assembly: .long 7",
    ] {
        assert!(text.contains(part), "{part} is lost:\n{text}");
    }
    for sample in SAMPLES {
        let (object, _) = succeed(heddle(&["compile", "-o-"]).arg(file(sample)));
        for name in [
            "a_namespace",
            "a_base",
            "a_parameter",
            "an_optimized_local",
            "running_total",
            "add_into",
            ".debug_loclists",
            "__stack_chk_fail",
            "kept_by_the_linker",
        ] {
            assert!(object.contains(name), "the object of {sample} has lost {name}");
        }
    }
}

#[test]
fn lasting_components_open_without_their_plugin() {
    let (text, _) = succeed(heddle(&["opt", "--print=taint"]).arg(file("saved/labelled.hdl")));
    assert!(text.contains("taint: 1") && text.contains("taint: 2"), "{text}");
}

#[test]
fn objects_still_join_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (program, objects) = (folder.path().join("program"), ["saved/library.o", "saved/program.o"].map(file));
    // Only a link that has read the IR has a function to show.
    let mut link = heddle(&["c++", "-O2", "-flto", "-o"]);
    let (_, shown) = succeed(link.arg(&program).args(objects).env("HEDDLE_FLAGS", "--no-fallback --print-after=gcm"));
    assert!(shown.contains("@main"), "{shown}");
    assert_eq!(succeed(&mut Command::new(program)).0, PRINTED);
}
