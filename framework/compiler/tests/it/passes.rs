//! What the passes make of the modules in `cases/passes`. Each module states its own test, in comments:
//!
//! ```text
//! ; opt: --passes gcm                   options for `heddle opt`, whose output the checks below look at
//! ; check @f: 2 "load"                  exactly two lines of @f contain the text
//! ; check @f exit: 0 "load"             the same within one block, its label included
//! ; check @f exit: "= add" "ret"        consecutive lines contain these
//! ```
//!
//! The output is then run, and so is the module at each level. Its `main` must return 0.

use std::fs;
use std::path::Path;

use crate::support::{Finish, LEVELS, Scratch, case, heddle, run};

#[test]
fn each_module_becomes_what_it_states_and_still_runs() {
    let mut modules: Vec<_> = fs::read_dir(case("passes")).unwrap().map(|entry| entry.unwrap().path()).collect();
    modules.sort();
    let failures: Vec<String> = modules.iter().flat_map(|module| failed_checks(module)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// No back end of ours takes `asm goto`, so this one is only verified.
#[test]
fn gcm_keeps_a_use_below_the_asm_goto_that_defines_it() {
    let scratch = Scratch::new();
    let module = scratch.write(
        "module.ll",
        r#"define i32 @f(i32 %n) {
entry:
  %r = callbr i32 asm "", "=r,!i"() to label %loop [label %out]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = mul i32 %r, %n
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %out
out:
  %result = phi i32 [ 0, %entry ], [ %next, %loop ]
  ret i32 %result
}"#,
    );
    let output = heddle(["opt", "--verify-each", "--passes", "gcm"]).arg(module).succeed();
    assert!(output.find("callbr").unwrap() < output.find("mul").unwrap(), "{output}");
}

fn failed_checks(module: &Path) -> Vec<String> {
    let (scratch, source) = (Scratch::new(), fs::read_to_string(module).unwrap());
    assert!(source.contains("\n; check "), "{} checks nothing", module.display());
    let (mut output, mut failures) = (String::new(), Vec::new());
    for line in source.lines() {
        if let Some(options) = line.strip_prefix("; opt: ") {
            output = heddle(["opt", "--verify-each"]).arg(module).args(options.split_whitespace()).succeed();
            run(&scratch.write(&module.file_name().unwrap().to_string_lossy(), &output), &["-O0"]);
        } else if let Some(check) = line.strip_prefix("; check ") {
            let (place, expected) = check.split_once(": ").expect("a check has a colon");
            let lines = lines_of(&output, place);
            if !meets(&lines, expected) {
                failures.push(format!("{}: {check}\n{}", module.display(), lines.join("\n")));
            }
        }
    }
    for level in LEVELS {
        run(module, &[level]);
    }
    failures
}

/// The lines of `@function` or of `@function block`; none if there is no such place.
fn lines_of<'a>(output: &'a str, place: &str) -> Vec<&'a str> {
    let (function, block) = place.split_once(' ').map_or((place, None), |(function, block)| (function, Some(block)));
    let is_start = |line: &str| line.starts_with("define ") && line.contains(&format!("{function}("));
    let body = output.lines().skip_while(|line| !is_start(line)).skip(1).take_while(|&line| line != "}");
    let Some(block) = block else { return body.collect() };
    let mut rest = body.skip_while(|line| !line.starts_with(&format!("{block}:")));
    rest.next().into_iter().chain(rest.take_while(|line| line.starts_with(' '))).collect()
}

fn meets(lines: &[&str], expected: &str) -> bool {
    let texts: Vec<&str> = expected.split('"').skip(1).step_by(2).collect();
    let is_match = |window: &&[&str]| window.iter().zip(&texts).all(|(line, text)| line.contains(text));
    let found = lines.windows(texts.len()).filter(is_match).count();
    let count = expected.split(' ').next().and_then(|count| count.parse().ok());
    !lines.is_empty() && count.map_or(found > 0, |count: usize| found == count)
}
