//! Saved IR of format version 1, as the first release wrote it.
//!
//! | File | Made by `heddle opt` from |
//! |---|---|
//! | `version-1.hdl` | `saved/sample.ll` |
//! | `version-1-optimized.hdl` | The same, with `-O2` |
//! | `version-1-profiled.hdl` | `plugins/calls.ll`, with `-O2` and the plugin `profile` |

use std::fs;
use std::process::Command;

use crate::{LEVELS, file, heddle, succeed};

const SAMPLES: [&str; 2] = ["saved/version-1.hdl", "saved/version-1-optimized.hdl"];

/// `saved/sample.out` is what the sample prints when clang compiles it.
#[test]
fn the_samples_run_in_memory_as_objects_and_as_text() {
    let (expected, folder) = (fs::read_to_string(file("saved/sample.out")).unwrap(), tempfile::tempdir().unwrap());
    let within = |command: &mut Command| succeed(command.current_dir(&folder)).0;
    for sample in SAMPLES.map(file) {
        for level in LEVELS {
            assert_eq!(within(heddle(&["run", level, "-lstdc++", "-lm"]).arg(&sample)), expected);
        }
        within(heddle(&["compile", "-o", "sample.o"]).arg(&sample));
        within(Command::new("gcc").args(["sample.o", "-lstdc++", "-lm"]));
        assert_eq!(within(&mut Command::new(folder.path().join("a.out"))), expected);
        within(heddle(&["opt", "-o", "text.ll"]).arg(&sample));
        assert_eq!(within(&mut heddle(&["run", "text.ll", "-lstdc++", "-lm"])), expected);
    }
}

#[test]
fn what_no_run_shows_is_there_too() {
    let (text, _) = succeed(heddle(&["opt"]).arg(file(SAMPLES[0])));
    for part in [
        "\"sample.c\"",
        "x86_64-pc-linux-gnu",
        "-i128:128-",
        "# module assembly",
        "\"PIC Level\"",
        "comdat any",
        "comdat nodeduplicate",
        "\".data.sparse\"",
        "linkonce_odr",
        "hidden",
        "extern_weak",
        "initialexec",
        "align 64",
        "addrspace(1)",
        "llvm.used",
        "an annotation",
        "\"frame-pointer\"=\"all\"",
        "noinline",
        "fastcc",
        "signext",
        "noalias",
        "%selector",
        "odd:",
        "nsw",
        "volatile",
        "acquire",
        "singlethread",
        "musttail",
        "sideeffect",
        "~{memory}",
        "!tbaa",
        "branch_weights",
        "line: 11, column: 3",
        "inlinedAt",
    ] {
        assert!(text.contains(part), "{part} is lost:\n{text}");
    }
    let (one, _) = succeed(heddle(&["opt", "--function", "pick"]).arg(file(SAMPLES[0])));
    assert!(one.contains("%selector") && !one.contains("@main"), "{one}");

    let (object, _) = succeed(heddle(&["compile", "-O0", "-o-"]).arg(file(SAMPLES[0])));
    for name in ["/source", "a_struct", "a_member", "an_enumerator", "a_global", "a_local", "an_inlined_function"] {
        assert!(object.contains(name), "the debug information has lost {name}");
    }
}
