//! Several modules as one, and where plugins' passes run when objects are linked. `bench/cases/link` has the rest.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use heddle::plugin::{Pass, Stage};
use heddle::{Compiler, Module};
use xxhash_rust::xxh3::xxh3_64;

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, LEVELS, Scratch, heddle};

const FIRST: &str = r#"
$shared = comdat any
@own = internal global i32 1
@pool = common global [1 x i32] zeroinitializer
@table = external global [0 x i32]
@trail = global i32 0
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @start, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @once, ptr @shared }]
@shared = linkonce_odr global i32 0, comdat
@original = alias i32 (), ptr @replaced
declare i32 @second()
declare extern_weak void @absent()
define weak i32 @replaced() { ret i32 1 }
define internal void @start() { store i32 1, ptr @trail  ret void }
define internal void @once() comdat($shared) { %n = atomicrmw add ptr @shared, i32 1 monotonic  ret void }
define i32 @main() {
  %own = load i32, ptr @own
  %second = call i32 @second()
  %replaced = call i32 @replaced()
  %original = call i32 @original()
  %shared = load i32, ptr @shared
  %trail = load i32, ptr @trail
  %entry = load i32, ptr getelementptr (i32, ptr @table, i64 1)
  %pool = load i32, ptr getelementptr (i32, ptr @pool, i64 99)
  %absent = ptrtoint ptr @absent to i32
  call i32 (ptr, ...) @printf(ptr @.str, i32 %own, i32 %second, i32 %replaced, i32 %original, i32 %shared, i32 %trail,
                              i32 %entry, i32 %pool, i32 %absent)
  ret i32 0
}
@.str = private constant [27 x i8] c"%d %d %d %d %d %d %d %d %d\00"
declare i32 @printf(ptr, ...)
"#;

const SECOND: &str = r#"
$shared = comdat any
@own = internal global i32 20
@pool = common global [100 x i32] zeroinitializer
@table = constant [2 x i32] [i32 6, i32 7]
@trail = external global i32
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @start, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @once, ptr @shared }]
@shared = linkonce_odr global i32 0, comdat
@.str = private constant [1 x i8] c"\00"
define i32 @replaced() { ret i32 2 }
define internal void @start() { %t = load i32, ptr @trail  %u = mul i32 %t, 5  store i32 %u, ptr @trail  ret void }
define internal void @once() comdat($shared) { %n = atomicrmw add ptr @shared, i32 1 monotonic  ret void }
define i32 @second() {
  store i32 8, ptr getelementptr (i32, ptr @pool, i64 99)
  %own = load i32, ptr @own
  ret i32 %own
}
"#;

#[test]
fn modules_join_as_their_objects_would() {
    const PRINTED: &str = "1 20 2 1 1 5 7 8 0";
    let scratch = Scratch::new();
    let (first, second) = (scratch.write("first.ll", FIRST), scratch.write("second.ll", SECOND));
    let [saved, merged] = ["second.hdl", "merged.ll"].map(|name| scratch.path(name));
    heddle(["opt", "-O2", "-o"]).args([&saved, &second]).succeed();
    for level in LEVELS {
        for second in [&second, &saved] {
            assert_eq!(heddle(["run", "--verify-each", level]).args([&first, second]).succeed(), PRINTED);
        }
        assert_eq!(scratch.build(&first, &[level, second.to_str().unwrap()]).succeed(), PRINTED);
    }
    heddle(["opt", "-o"]).args([&merged, &first, &second]).succeed();
    assert_eq!(heddle(["run"]).arg(&merged).succeed(), PRINTED);
}

#[test]
fn modules_that_disagree_are_both_named() {
    let scratch = Scratch::new();
    let guard = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"stack-protector-guard\", !\"global\"}";
    for (one, other, complaint) in [
        ("@x = global i32 1", "@x = global i32 1", "`x` is defined both"),
        ("@x = global i32 1", "declare void @x()", "`x` is a variable"),
        ("@x = external global i32", "@x = external thread_local global i32", "a thread-local variable"),
        ("target triple = \"x86_64-linux-gnu\"", "target triple = \"aarch64-linux-gnu\"", "the processor"),
        (guard, "", "`stack-protector-guard`"),
    ] {
        let error = heddle(["opt"]).args([scratch.write("one.ll", one), scratch.write("other.ll", other)]).fail();
        assert!([complaint, "one.ll", "other.ll"].iter().all(|part| error.contains(part)), "{error}");
    }
    let error = heddle(["opt"]).args([scratch.write("one.ll", ""), scratch.write("other.ll", "\nnonsense")]).fail();
    assert!(error.contains("other.ll:2:"), "{error}");
}

#[test]
fn a_link_time_instance_replaces_its_stand_in() {
    let runs = |texts: &[&str]| {
        let log = Arc::new(Mutex::new(Vec::new()));
        let pass = |name: &'static str| {
            let log = log.clone();
            Pass::module(name, move |module| log.lock().unwrap().push((name, module.functions().len())))
        };
        let mut compiler = Compiler::default();
        let either = pass("either").stage(Stage::Late).stage(Stage::Early).at_link_time();
        compiler.add_passes([either, pass("only").stage(Stage::Late).at_link_time()]).unwrap();
        let modules = texts.iter().map(|&text| Module::from_bytes("test.ll", text).unwrap());
        compiler.compile(Module::merge(modules), "").unwrap();
        (log.lock().unwrap().clone(), compiler.messages().concat())
    };
    let texts = ["define void @f() { ret void }", "define void @g() { ret void }"];
    assert_eq!(runs(&texts), (vec![("either", 2), ("only", 2)], String::new()));
    let (alone, warning) = runs(&texts[..1]);
    assert!(alone == [("either", 1)] && warning.contains("`only`") && warning.contains("-flto"), "{warning}");
}

/// `heddle cc -O2 -flto` in the folder, with these `HEDDLE_FLAGS`.
fn cc(scratch: &Scratch, flags: &str, arguments: &str) -> Command {
    let mut command = heddle(["cc", "-O2", "-flto"].into_iter().chain(arguments.split(' ')));
    command.current_dir(scratch.path("")).env("HEDDLE_FLAGS", format!("--no-fallback {flags}"));
    command
}

/// Compiles `main.o` and `sign.o`, and gives the path that their program will have.
fn two_objects(scratch: &Scratch, flags: &str) -> PathBuf {
    scratch.write("main.c", "int sign(int); int main(int count, char **words) { return sign(count) + sign(-count); }");
    scratch.write("sign.c", "volatile int v; __attribute__((noinline)) int sign(int x) { return x < 0 ? v - 1 : 1; }");
    cc(scratch, flags, "-c main.c sign.c").succeed();
    scratch.path("a.out")
}

#[test]
fn coverage_numbers_the_edges_of_a_whole_program_once() {
    let (scratch, plugin) = (Scratch::new(), load(&built_libraries(), "heddle-coverage"));
    let program = two_objects(&scratch, &plugin);
    let runtime = r#"
        #include <stdio.h>
        unsigned __afl_final_loc;
        void __sanitizer_cov_trace_pc_guard_init(unsigned *at, unsigned *end) { printf("[%d]", (int)(end - at)); }
        void __sanitizer_cov_trace_pc_guard(unsigned *guard) { printf(" %u/%u", *guard, __afl_final_loc); }"#;
    Command::new("gcc").arg("-c").arg(scratch.write("runtime.c", runtime)).current_dir(scratch.path("")).succeed();
    let link = |flags: &str| cc(&scratch, flags, "main.o sign.o runtime.o").exit_with(0).stderr;

    assert_eq!(link(&plugin), "");
    let printed = Command::new(&program).succeed();
    let (count, edges) = printed.strip_prefix('[').and_then(|rest| rest.split_once("] ")).expect(&printed);
    let numbers = edges.split(' ').map(|edge| edge.strip_suffix(&format!("/{count}")).expect(&printed));
    let mut numbers: Vec<u32> = numbers.map(|number| number.parse().unwrap()).collect();
    numbers.sort();
    numbers.dedup();
    assert_eq!(numbers, Vec::from_iter(1..=count.parse().unwrap()), "{printed}");

    // Without the plugin, the link must not lose its work, which only the ordinary code has.
    assert!(link("").contains("sign.o was compiled with `coverage`"));
    assert_eq!(Command::new(&program).succeed().matches('[').count(), 2);
}

#[test]
fn a_pass_for_each_file_does_not_run_again_in_the_link() {
    let (scratch, plugin) = (Scratch::new(), load(&built_libraries(), "heddle-bounds"));
    let program = two_objects(&scratch, &plugin);
    assert_eq!(cc(&scratch, &format!("{plugin} --stats link.json"), "main.o sign.o").exit_with(0).stderr, "");
    let passes = std::fs::read_to_string(scratch.path("link.json")).unwrap();
    assert!(passes.contains("\"inline\"") && !passes.contains("\"bounds\""), "{passes}");
    Command::new(program).succeed();
}

#[test]
fn an_object_from_a_newer_release_links_by_its_ordinary_code() {
    for magic in [b"\x89HEDDL\r\n", b"\x89HLINK\r\n"] {
        let scratch = Scratch::new();
        let (program, mut object) = (two_objects(&scratch, ""), std::fs::read(scratch.path("sign.o")).unwrap());
        let start = object.windows(8).position(|bytes| bytes == magic).unwrap();
        let header = &mut object[start..];
        header[8] = 99;
        let checksum = xxh3_64(&header[..40]);
        header[40..48].copy_from_slice(&checksum.to_le_bytes());
        scratch.write("sign.o", object);
        let warning = cc(&scratch, "", "main.o sign.o").exit_with(0).stderr;
        assert!(warning.contains("sign.o has format version 99, which needs a newer Heddle"), "{warning}");
        Command::new(program).succeed();
    }
}
