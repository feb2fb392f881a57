//! `heddle reduce`.

use std::process::Command;

use crate::support::{Finish, Scratch, heddle};

const PROGRAM: &str = r#"
@table = global [3 x i32] [i32 4, i32 5, i32 6]
@unused = global ptr @helper
declare i32 @puts(ptr)

define internal i32 @helper(i32 %x, i32 %y) noinline nounwind {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i32 %i, label %latch [ i32 1, label %rare  i32 2, label %exit  i32 3, label %exit ]
rare:
  %sum = add nsw i32 %x, %i
  %needle = urem i32 %sum, 77
  store i32 %needle, ptr @table
  br label %latch
latch:
  %next = add i32 %i, %y
  br label %loop
exit:
  ret i32 %i
}

define i32 @main() {
  %first = load i32, ptr @table
  %result = call i32 @helper(i32 %first, i32 1)
  ret i32 %result
}
"#;

fn reduce(scratch: &Scratch, flags: &[&str], command: &[&str]) -> Command {
    let mut reduce = heddle(["reduce", "-o"]);
    reduce.arg(scratch.path("small.ll")).arg(scratch.write("large.ll", PROGRAM)).args(flags).arg("--").args(command);
    reduce
}

/// The instructions that are left.
fn reduced(flags: &[&str], command: &[&str]) -> Vec<String> {
    let scratch = Scratch::new();
    reduce(&scratch, flags, command).succeed();
    let text = heddle(["opt"]).arg(scratch.path("small.ll")).succeed();
    assert!(!text.contains("attributes") && !text.contains("@unused") && !text.contains("@puts"), "{text}");
    text.lines().filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

#[test]
fn keeps_only_what_the_failure_needs() {
    assert_eq!(reduced(&[], &["sh", "-c", "! grep -q urem {}"]), ["%needle = urem i32 0, 77", "ret i32 0"]);
    assert_eq!(reduced(&[], &["sh", "-c", "! grep -q 'urem i32 %' $0"]).len(), 2);
}

#[test]
fn another_failure_does_not_count() {
    let by_status = "grep -q urem {} && exit 3; exit 4";
    let by_message = "grep -n urem {} | sed 's/:.*/: error: found/' >&2; exit 1";
    for script in [by_status, by_message] {
        assert!(reduced(&[], &["sh", "-c", script])[0].contains("urem"), "{script}");
    }
    assert!(reduced(&["--match", "urem"], &["sh", "-c", "cat {}; exit 1"])[0].contains("urem"));
}

#[test]
fn a_command_that_does_not_fail_is_refused() {
    let scratch = Scratch::new();
    assert!(reduce(&scratch, &[], &["true"]).fail().contains("nothing to reduce"));
    assert!(reduce(&scratch, &["--match", "needle"], &["false"]).fail().contains("does not print `needle`"));
    assert!(reduce(&scratch, &[], &["./no-such-command"]).fail().contains("cannot run ./no-such-command"));
    assert!(!scratch.path("small.ll").exists());
}
