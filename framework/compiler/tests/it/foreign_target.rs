//! Back ends for a processor that Heddle does not know, loaded from the plugin in `tests/foreign`.

use std::process::Command;

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, Scratch, case, heddle};

fn with_plugin(arguments: &[&str]) -> Command {
    let mut command = heddle([arguments[0], &load(&built_libraries(), "heddle-foreign")]);
    command.args(&arguments[1..]);
    command
}

#[test]
fn an_object_has_the_machine_the_relocations_and_the_frames_of_its_back_end() {
    let object = Scratch::new();
    with_plugin(&["compile", "--target=riscv64", "-o"]).arg(object.path("a.o")).arg(case("foreign/calls.ll")).succeed();
    let ended = Command::new("readelf").args(["-hSrW", "--debug-dump=frames"]).arg(object.path("a.o")).exit_with(0);
    let listing = ended.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "Machine: RISC-V",
        "Flags: 0x4, double-float ABI",
        ".eh_frame PROGBITS",
        "R_RISCV_CALL_PLT 0000000000000000 elsewhere + 0",
        "R_RISCV_64 0000000000000000 answer + 0",
        "R_RISCV_32_PCREL",
        "Return address column: 1",
        "DW_CFA_def_cfa: r2 (sp) ofs 0",
        "DW_CFA_offset: r1 (ra) at cfa-8",
    ] {
        assert!(listing.contains(expected), "no `{expected}` in\n{}", ended.stdout);
    }
    assert_eq!(ended.stderr, "");
}

#[test]
fn a_relocation_that_the_back_end_has_no_type_for_is_named() {
    let scratch = Scratch::new();
    let module = scratch.write("a.ll", "@far = external global i8  @low = global i32 ptrtoint (ptr @far to i32)");
    let error = with_plugin(&["compile", "--target=riscv64", "-o", "-"]).arg(module).fail();
    assert!(error.contains("no ELF type") && error.contains("abs32"), "{error}");
}

#[test]
fn explain_shows_the_code_as_bytes() {
    let mut explain = with_plugin(&["explain", "--target=riscv64", "--function=answer", "-o", "-"]);
    let page = explain.arg(case("foreign/calls.ll")).succeed();
    assert!(page.contains(r"0x8  97 00 00 00  ; elsewhere\n   0xc  e7 80 00 00\n"), "{page}");
}

#[test]
fn a_capability_brings_the_kernel_passes() {
    let calls = |target| with_plugin(&["compile", target, "-o", "-"]).arg(case("foreign/kernel.ll")).succeed();
    assert_eq!(calls("--target=calls"), "clamp_below: _Z3maxii\nclamp: clamp_below\n");
    let lowered = calls("--target=kernel-calls");
    assert!(lowered.starts_with("clamp: heddle.kernel.argument") && !lowered.contains("max"), "{lowered}");
}
