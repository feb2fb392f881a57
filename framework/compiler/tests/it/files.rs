//! Inputs that change, outputs with odd names, signals, and a lack of memory.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{FileExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use heddle::plugin::{Function, Pass, Stage};
use heddle::{Compiler, Imports, Module, Options};

use crate::support::{Finish, Scratch, case, heddle, own_process};

/// A shell in the folder, in which `$0` is `heddle`.
fn shell(scratch: &Scratch, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script, env!("CARGO_BIN_EXE_heddle")]).current_dir(scratch.path(""));
    shell.env_remove("HEDDLE_CACHE").env_remove("HEDDLE_FLAGS");
    shell
}

fn names_in(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

const FUNCTIONS: i32 = 60;

/// `@answer` returns `FUNCTIONS * addend`, through functions that fill several pages in any form.
fn program(addend: i32) -> String {
    let mut text = format!("define i32 @answer() {{ %r = call i32 @f{FUNCTIONS}(i32 0)  ret i32 %r }}\n");
    text += "define i32 @f0(i32 %x) { ret i32 %x }\n";
    for (callee, caller) in (0..FUNCTIONS).zip(1..) {
        text += &format!(
            "define i32 @f{caller}(i32 %x) {{ %y = call i32 @f{callee}(i32 %x)  %z = add i32 %y, {addend}  ret i32 %z }}\n"
        );
    }
    text
}

fn answer(compiler: &mut Compiler, module: Module) -> heddle::Result<i32> {
    let jit = compiler.jit(module, &Imports::new())?;
    // SAFETY: that is the function's type, and `jit` outlives the call.
    Ok(unsafe { jit.function::<extern "C" fn() -> i32>("answer") }.unwrap()())
}

#[test]
fn text_is_what_it_was_when_it_was_opened() {
    let scratch = Scratch::new();
    for replacement in [program(2), String::new()] {
        let module = Module::open(scratch.write("in.ll", program(1))).unwrap();
        scratch.write("in.ll", replacement);
        assert_eq!(answer(&mut Compiler::default(), module).unwrap(), FUNCTIONS);
    }
}

/// Ways to change a file where it lies.
const DAMAGE: [fn(&Path); 4] = [
    |path| fs::write(path, "").unwrap(),
    |path| fs::File::options().write(true).open(path).unwrap().set_len(5000).unwrap(),
    |path| overwrite(path, |_| 0x7f),
    // Every addend, among other things.
    |path| overwrite(path, |byte| if byte == 1 { 2 } else { byte }),
];

fn overwrite(path: &Path, change: fn(u8) -> u8) {
    let bytes: Vec<u8> = fs::read(path).unwrap().into_iter().map(change).collect();
    fs::File::options().write(true).open(path).unwrap().write_all_at(&bytes, 0).unwrap();
}

fn unoptimized_saved_ir(scratch: &Scratch) -> PathBuf {
    heddle(["opt", "-o"]).arg(scratch.path("in.hdl")).arg(scratch.write("in.ll", program(1))).succeed();
    scratch.path("in.hdl")
}

/// A compiler that does something the first time that it compiles a function in this stage.
fn interrupted(options: &Options, stage: Stage, deed: impl Fn() + Send + Sync + 'static) -> Compiler {
    let (mut compiler, once) = (Compiler::new(options.clone()), std::sync::Once::new());
    compiler.add_passes([Pass::new("interrupt", move |_| once.call_once(&deed)).stage(stage).cacheable()]).unwrap();
    compiler
}

#[test]
fn saved_ir_that_changes_is_an_error_and_leaves_no_bad_entry() {
    for (damage, is_early) in DAMAGE.into_iter().flat_map(|damage| [(damage, true), (damage, false)]) {
        let (scratch, mut options) = (Scratch::new(), Options::default());
        (options.cache, options.threads) = (Some(scratch.path("cache")), 2);
        let path = unoptimized_saved_ir(&scratch);
        let module = Module::open(&path).unwrap();
        if is_early {
            damage(&path);
        }
        let error = answer(&mut interrupted(&options, Stage::Start, move || damage(&path)), module).unwrap_err();
        assert!(error.to_string().contains("the saved IR is damaged"), "{error}");
        let module = Module::open(unoptimized_saved_ir(&scratch)).unwrap();
        assert_eq!(answer(&mut interrupted(&options, Stage::Start, || ()), module).unwrap(), FUNCTIONS);
    }
}

/// Only `@answer` misses. In the one stage it is about to inline from a pack, and in the other it has done so.
#[test]
fn a_pack_that_changes_is_an_error_or_a_miss_and_leaves_no_bad_entry() {
    let mut errors = 0;
    for (damage, stage) in DAMAGE.into_iter().flat_map(|damage| [(damage, Stage::Start), (damage, Stage::Late)]) {
        let (scratch, mut options) = (Scratch::new(), Options::default());
        (options.cache, options.threads) = (Some(scratch.path("cache")), 1);
        let module = |start: &str| Module::from_bytes("in.ll", program(1).replacen("i32 0", start, 1)).unwrap();
        assert_eq!(answer(&mut interrupted(&options, stage, || ()), module("i32 0")).unwrap(), FUNCTIONS);
        let packs: Vec<PathBuf> =
            names_in(&scratch, "cache").iter().map(|name| scratch.path("cache").join(name)).collect();
        let mut compiler = interrupted(&options, stage, move || packs.iter().for_each(|pack| damage(pack)));
        match answer(&mut compiler, module("i32 5")) {
            Ok(answer) => assert_eq!(answer, FUNCTIONS + 5),
            Err(error) => {
                assert!(error.to_string().contains("a file of the cache was changed"), "{error}");
                errors += 1;
            }
        }
        assert_eq!(answer(&mut interrupted(&options, stage, || ()), module("i32 5")).unwrap(), FUNCTIONS + 5);
    }
    assert!(errors >= DAMAGE.len(), "the damage was met only {errors} times");
}

#[test]
fn a_passs_input_file_that_changes_leaves_no_bad_entry() {
    let (scratch, mut options) = (Scratch::new(), Options::default());
    options.cache = Some(scratch.path("cache"));
    options.settings = vec![format!("read.file={}", scratch.path("number").display())];
    let read = |function: &mut Function| {
        let number = fs::read_to_string(function.option_text("file")).unwrap().parse().unwrap();
        let (ret, number) = (function.instruction_list()[0], function.int(heddle::plugin::Type::I32, number));
        function.set_operand(ret, 0, number);
    };
    for number in [2, 1] {
        let path = scratch.write("number", "1");
        let mut compiler = interrupted(&options, Stage::Start, move || fs::write(&path, number.to_string()).unwrap());
        compiler.add_passes([Pass::new("read", read).stage(Stage::Start).file_option("file", "").cacheable()]).unwrap();
        let module = Module::from_bytes("in.ll", "define i32 @answer() { ret i32 0 }").unwrap();
        assert_eq!(answer(&mut compiler, module).unwrap(), number);
    }
}

#[test]
fn a_program_keeps_its_own_handler_of_bus_errors() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count(_: i32) {
        CALLS.fetch_add(1, Ordering::SeqCst);
    }
    if let Some(mut alone) = own_process() {
        return assert!(alone.succeed().contains("1 passed"));
    }
    let (scratch, handler) = (Scratch::new(), count as *const () as usize);
    let path = unoptimized_saved_ir(&scratch);
    // SAFETY: the handler only counts, and no other test runs in this process.
    unsafe {
        libc::signal(libc::SIGBUS, handler);
        let module = Module::open(&path).unwrap();
        libc::raise(libc::SIGBUS);
        DAMAGE[0](&path);
        assert!(answer(&mut Compiler::default(), module).is_err());
        assert_eq!((CALLS.load(Ordering::SeqCst), libc::signal(libc::SIGBUS, libc::SIG_DFL)), (1, handler));
    }
}

#[test]
fn a_descriptor_is_written_where_it_stands() {
    let scratch = Scratch::new();
    let text = heddle(["opt"]).arg(scratch.write("a.ll", "define i32 @main() { ret i32 0 }")).succeed();
    symlink("/proc/self/fd/1", scratch.path("link")).unwrap();
    for name in ["link", "/dev/fd/1", "/dev/fd/3", "-"] {
        let script = format!(
            "(echo first; \"$0\" opt a.ll -o {name} 3>&1; echo last) > log; \"$0\" opt a.ll -o {name} >> log 3>&1; cat log"
        );
        assert_eq!(shell(&scratch, &script).succeed(), format!("first\n{text}last\n{text}"), "{name}");
    }
    assert_eq!(heddle(["opt", "-o"]).args(["link", "a.ll"].map(|name| scratch.path(name))).succeed(), text);
}

#[test]
fn links_are_followed_and_kept() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("inner")).unwrap();
    for (link, target) in [("first", "inner/second"), ("inner/second", "out.o"), ("loop", "loop"), ("lost", "no/out.o")]
    {
        symlink(target, scratch.path(link)).unwrap();
    }
    let compile = |name| heddle(["compile", "-o"]).arg(scratch.path(name)).arg(case("squares.ll")).finish();
    for _dangling_and_then_not in 0..2 {
        assert_eq!(compile("first").status, Some(0));
        assert!(fs::read(scratch.path("inner/out.o")).unwrap().starts_with(b"\x7fELF"));
    }
    assert!(["loop", "lost"].iter().all(|name| compile(name).stderr.contains("cannot write")));
    assert!(["first", "inner/second", "loop", "lost"].iter().all(|name| scratch.path(name).is_symlink()));
}

#[test]
fn an_output_that_outgrows_its_limit_leaves_nothing() {
    let scratch = Scratch::new();
    scratch.write("in.ll", program(1));
    scratch.write("out.o", "old");
    assert!(shell(&scratch, "ulimit -f 1; exec \"$0\" compile in.ll -o out.o").fail().contains("cannot write out.o"));
    assert_eq!(names_in(&scratch, ""), ["in.ll", "out.o"]);
    assert_eq!(fs::read(scratch.path("out.o")).unwrap(), b"old");
}

/// Sends signals to a `heddle reduce` whose command is running. Returns the one that ended it.
fn interrupt(preparation: &str, signals: &[i32]) -> Option<i32> {
    let scratch = Scratch::new();
    scratch.write("in.ll", program(1));
    let script = format!(
        "{preparation}; mkdir tmp; TMPDIR=tmp exec \"$0\" reduce in.ll -- sh -c 'echo started >&3; sleep 1000' 3>&1"
    );
    let mut child = shell(&scratch, &script).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "started");
    assert_eq!(names_in(&scratch, "tmp").len(), 1);
    for &signal in signals {
        // SAFETY: the process is this test's child, and has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
    }
    // The pipe ends only once the command's own children have ended too.
    assert!(lines.next().is_none());
    let ending = child.wait().unwrap().signal();
    assert_eq!(names_in(&scratch, "tmp"), [""; 0]);
    ending
}

#[test]
fn a_signal_leaves_no_temporary_file_and_no_child() {
    for signal in [libc::SIGTERM, libc::SIGUSR1] {
        assert_eq!(interrupt("true", &[signal]), Some(signal));
    }
    assert_eq!(interrupt("trap '' HUP", &[libc::SIGHUP, libc::SIGTERM]), Some(libc::SIGTERM));
}

#[test]
fn a_program_finds_no_trace_of_the_watch_for_signals() {
    let scratch = Scratch::new();
    scratch.write(
        "look.ll",
        r#"@command = constant [54 x i8] c"ls -l /proc/$PPID/fd/; grep SigCgt /proc/$PPID/status\00"
           declare i32 @system(ptr)
           define i32 @main() { %status = call i32 @system(ptr @command)  ret i32 %status }"#,
    );
    let look = |flags: &str| shell(&scratch, &format!("exec \"$0\" run -j1 look.ll {flags}")).succeed();
    let (usual, after_writing) = (look(""), look("--cache cache"));
    let standard_signals = |seen: &str| seen.trim_end().rsplit_once('\t').unwrap().1[8..].to_owned();
    assert_eq!(standard_signals(&usual), standard_signals(&after_writing));
    assert!(!after_writing.contains("socket:"), "{after_writing}");
}

#[test]
fn running_out_of_memory_says_so() {
    let scratch = Scratch::new();
    let message = shell(&scratch, "ulimit -v 300000; yes | \"$0\" compile - -o out.o").fail();
    assert_eq!(message.lines().next(), Some("error: out of memory"));
}

#[test]
fn an_arena_that_runs_out_of_memory_says_so_too() {
    let greedy = |function: &mut Function| {
        function.scratch().alloc_layout(std::alloc::Layout::from_size_align(1 << 60, 1).unwrap());
    };
    let mut compiler = Compiler::default();
    compiler.add_passes([Pass::new("greedy", greedy).stage(Stage::Start)]).unwrap();
    let message = compiler.compile(Module::open(case("squares.ll")).unwrap(), "llvm").unwrap_err().to_string();
    assert!(message.contains("error: out of memory; in @") && !message.contains("panicked"), "{message}");
}
