//! What JIT code and `heddle run` find in their process, and what they leave in it.

use std::process::Command;
use std::sync::{Barrier, Mutex};

use heddle::{Compiler, Imports, Module};

use crate::support::{Finish, Scratch, case, heddle};

/// Any library but the system's own makes `heddle run` link an executable.
pub const AS_EXECUTABLE: &str = "-lresolv";

#[test]
fn thread_local_destructors_do_not_outlive_their_code() {
    static REPORTS: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    extern "C" fn report(value: i32) {
        REPORTS.lock().unwrap().push(value);
    }
    let module = Module::open(case("jit/thread-destructors.ll")).unwrap();
    let mut jit = Compiler::default().jit(module, Imports::new().define("report", report as *const _)).unwrap();
    // SAFETY: the module only reports, that is the function's type, and each call comes before the drop.
    let touch = unsafe {
        jit.initialize();
        jit.function::<extern "C" fn(i32)>("touch").unwrap()
    };
    // One thread ends before the drop, one after it, and one does the dropping.
    std::thread::spawn(move || touch(1)).join().unwrap();
    let meeting = Barrier::new(2);
    std::thread::scope(|scope| {
        let survivor = scope.spawn(|| {
            touch(2);
            meeting.wait();
            meeting.wait();
        });
        let dropper = scope.spawn(|| {
            meeting.wait();
            touch(3);
            drop(jit);
            meeting.wait();
        });
        // Unlike the end of the scope, joining waits for a thread's destructors.
        survivor.join().unwrap();
        dropper.join().unwrap();
    });
    assert_eq!(*REPORTS.lock().unwrap(), [1, 3, 0]);
}

#[test]
fn a_program_inherits_the_signals_that_it_would_if_it_were_linked() {
    let (scratch, module) = (Scratch::new(), case("jit/signals.ll"));
    let linked = scratch.build(&module, &[]);
    let mut outputs = Vec::new();
    for preparation in ["", "trap '' PIPE BUS HUP;"] {
        let after_preparation = |command: &Command| {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("{preparation} exec \"$@\""), "sh"]);
            shell.arg(command.get_program()).args(command.get_args()).succeed()
        };
        let expected = after_preparation(&linked);
        // Writing a file makes Heddle watch for signals.
        for flag in ["-lm", AS_EXECUTABLE, &format!("--stats={}", scratch.path("stats").display())] {
            assert_eq!(after_preparation(heddle(["run", flag]).arg(&module)), expected, "{preparation} {flag}");
        }
        outputs.push(expected);
    }
    assert_ne!(outputs[0], outputs[1]);
}

#[test]
fn the_c_library_knows_the_program_by_its_name() {
    let scratch = Scratch::new();
    let module = scratch.write(
        "named.ll",
        r#"@text = constant [3 x i8] c"hi\00"
           declare void @errx(i32, ptr, ...)
           define i32 @main() { call void (i32, ptr, ...) @errx(i32 3, ptr @text)  unreachable }"#,
    );
    for flag in ["-lm", AS_EXECUTABLE] {
        assert_eq!(heddle(["run", flag]).arg(&module).exit_with(3).stderr, "named.ll: hi\n");
    }
}

#[test]
fn unwinding_out_of_main_finds_the_end_of_the_stack() {
    let scratch = Scratch::new();
    let leaves = "declare void @pthread_exit(ptr)  define i32 @main() { call void @pthread_exit(ptr null)  ret i32 1 }";
    let throws = "@_ZTIi = external constant ptr
                  declare ptr @__cxa_allocate_exception(i64)
                  declare void @__cxa_throw(ptr, ptr, ptr)
                  define i32 @main() {
                    %thrown = call ptr @__cxa_allocate_exception(i64 4)
                    call void @__cxa_throw(ptr %thrown, ptr @_ZTIi, ptr null)
                    unreachable
                  }";
    for flag in ["-lm", AS_EXECUTABLE] {
        heddle(["run", flag]).arg(scratch.write("a.ll", leaves)).succeed();
        let ended = heddle(["run", flag]).arg(scratch.write("a.ll", throws)).current_dir(scratch.path("")).finish();
        assert_eq!(ended.stderr, "terminate called after throwing an instance of 'int'\n");
    }
}

#[test]
fn a_library_is_started_once_and_calls_back_into_the_program() {
    let scratch = Scratch::new();
    let source = "#include <stdio.h>
                  extern int base; int twice(int); extern char _end[];
                  __attribute__((constructor)) static void start(void) { puts(\"started\"); }
                  int compute(void) { return (char *)&base < _end ? twice(base) : 0; }";
    let library = scratch.path("lib: back.so");
    Command::new("gcc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(scratch.write("back.c", source)).succeed();
    let module = scratch.write(
        "a.ll",
        "@base = global i32 21
         declare i32 @compute()
         define i32 @twice(i32 %x) { %y = add i32 %x, %x  ret i32 %y }
         define i32 @main() { %status = call i32 @compute()  ret i32 %status }",
    );
    assert_eq!(heddle(["run", "-l"]).arg(&library).arg(&module).exit_with(42).stdout, "started\n");
    for (flag, complaint) in [(AS_EXECUTABLE, "undefined symbol `compute`"), ("-labsent", "library `absent`")] {
        let error = heddle(["run", flag]).arg(&module).fail();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn the_perf_map_of_an_executable_has_its_true_addresses() {
    let scratch = Scratch::new();
    let module = scratch.write(
        "a.ll",
        r#"@format = constant [7 x i8] c"%d %lx\00"
           declare i32 @printf(ptr, ...)
           declare i32 @getpid()
           define i32 @main() {
             %id = call i32 @getpid()
             call i32 (ptr, ...) @printf(ptr @format, i32 %id, ptr @main)
             ret i32 0
           }"#,
    );
    let printed = heddle(["run", "--perf-map", AS_EXECUTABLE]).arg(module).env("TMPDIR", scratch.path("")).succeed();
    let (process, address) = printed.split_once(' ').unwrap();
    let path = format!("/tmp/perf-{process}.map");
    let map = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.starts_with(&format!("{address} ")) && line.ends_with(" main")), "{map}");
}
