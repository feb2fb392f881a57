//! Shapes of input whose cost would grow with the square of their size. `heddle-bench scaling` measures them.

use std::path::Path;

use crate::support::{Finish, Scratch, heddle, run};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// How many instructions a pass has left, over all its runs.
fn instructions_after(pass: &str, module: &Path, scratch: &Scratch) -> u64 {
    let statistics = scratch.path("statistics.json");
    heddle(["compile", "-O1", "--stats"]).arg(&statistics).arg(module).arg("-o").arg(scratch.path("a.o")).succeed();
    let statistics: serde_json::Value = serde_json::from_slice(&std::fs::read(statistics).unwrap()).unwrap();
    let row = statistics["passes"].as_array().unwrap().iter().find(|row| row["name"] == pass).unwrap();
    row["instructions_after"].as_u64().unwrap()
}

/// Sets variables one by one until the 21st, and then adds them up. `exit` names the block that each test leads to.
fn early_exits(count: usize, exit: impl Fn(usize) -> usize) -> String {
    let slots = lines(count, |i| format!("%v{i} = alloca i32  store i32 0, ptr %v{i}"));
    let tests = lines(count, |i| {
        format!(
            "t{i}: %g{i} = call i32 @get(i32 {i})  store i32 %g{i}, ptr %v{i}  %z{i} = icmp eq i32 %g{i}, 20
             br i1 %z{i}, label %e{}, label %t{}",
            exit(i),
            i + 1
        )
    });
    let sums = lines(count, |i| {
        format!("e{i}: %l{i} = load i32, ptr %v{}  call void @put(i32 %l{i})  br label %e{}", count - 1 - i, i + 1)
    });
    format!(
        "@sum = global i32 -210
         define weak i32 @get(i32 %x) {{ ret i32 %x }}
         define weak void @put(i32 %x) {{ %old = atomicrmw add ptr @sum, i32 %x monotonic  ret void }}
         define i32 @main() {{ {slots} br label %t0 {tests} t{count}: br label %e0
         {sums} e{count}: %sum = load i32, ptr @sum  ret i32 %sum }}"
    )
}

#[test]
fn many_variables_at_one_wide_join_give_little_code() {
    let (scratch, direct) = (Scratch::new(), early_exits(100, |_| 0));
    let handler = "handler: call void @put(i32 0)  br label %e0  e0:";
    let through_a_handler = direct.replace("label %e0, ", "label %handler, ").replace("e0:", handler);
    for text in [direct, through_a_handler] {
        scratch.build(&scratch.write("a.ll", text), &["-O2"]).succeed();
        assert!(std::fs::metadata(scratch.path("module.o")).unwrap().len() < 16 << 10);
    }
}

#[test]
fn a_ladder_of_exits_gets_phis_in_proportion() {
    let scratch = Scratch::new();
    let [small, large] = [200, 800].map(|count| {
        let module = scratch.write("a.ll", early_exits(count, |test| count - 1 - test));
        run(&module, &["-O1"]);
        instructions_after("sroa", &module, &scratch)
    });
    assert!(large < 6 * small, "{small}, {large}");
}

#[test]
fn a_chain_of_mandatory_inlining_is_copied_in_proportion() {
    let scratch = Scratch::new();
    let [small, large] = [100, 400].map(|count| {
        let steps = lines(20, |_| "atomicrmw add ptr @count, i32 1 monotonic".to_owned());
        let links = lines(count, |i| {
            format!("define internal void @f{}() alwaysinline {{ {steps} call void @f{i}() ret void }}", i + 1)
        });
        let text = format!(
            "@count = global i32 -{}
             define internal void @f0() alwaysinline {{ ret void }} {links}
             define i32 @main() {{ call void @f{count}()  %left = load i32, ptr @count  ret i32 %left }}",
            20 * count
        );
        let module = scratch.write("a.ll", text);
        run(&module, &["-O0"]);
        assert!(!heddle(["opt", "-O0"]).arg(&module).succeed().contains("call "));
        instructions_after("always-inline", &module, &scratch)
    });
    assert!(large < 6 * small, "{small}, {large}");
}

#[test]
fn a_long_chain_of_insertions_takes_little_memory() {
    let (scratch, ty) = (Scratch::new(), "[6500 x i32]");
    let chain = lines(6500, |i| format!("%a{} = insertvalue {ty} %a{i}, i32 %argc, {}", i + 1, i % 6400));
    let module = scratch.write(
        "a.ll",
        format!(
            "define i32 @main(i32 %argc) {{ %a0 = insertvalue {ty} zeroinitializer, i32 5, 6450  {chain}
             %set = extractvalue {ty} %a6500, 200  %kept = extractvalue {ty} %a6500, 6450
             %sum = add i32 %set, %kept  ret i32 %sum }}"
        ),
    );
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -d 1200000; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_heddle"), "run", "-O0", "-j1"]);
    limited.arg(module).exit_with(6);
}
