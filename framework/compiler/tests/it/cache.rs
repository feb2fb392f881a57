//! The cache: never stale, seldom missed, and safe on a real disk.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use heddle::plugin::{Function, Opcode, Pass, Stage};
use heddle::{Compiler, Imports, Module, Options};

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, Scratch, case, heddle};

const FUNCTIONS: usize = 6;

/// What can be edited in a module whose functions read a table, a struct and a string, and call the one before them.
#[derive(Clone, Default, Debug)]
struct Source {
    addends: [u8; FUNCTIONS],
    is_noinline: [bool; FUNCTIONS],
    /// The first function writes memory, which its callers can infer.
    has_effect: bool,
    table: [u8; FUNCTIONS],
    padding: u8,
    word: u8,
    /// Which function the last one calls through a constant pointer.
    pointee: usize,
    /// Changes nothing but numbering and order.
    shift: usize,
}

impl Source {
    fn text(&self) -> String {
        let Self { padding, word, pointee, shift, .. } = *self;
        let table = self.table.map(|entry| format!("i32 {entry}")).join(", ");
        let mut text = format!(
            "%record = type {{ [{padding} x i32], i32 }}
             @.str.{shift} = private unnamed_addr constant [4 x i8] c\"{word:03}\\00\"
             @table = internal constant [{FUNCTIONS} x i32] [{table}]
             @pointer = internal constant ptr @f{pointee}
             @counter = global i32 0
             declare i32 @puts(ptr)
             attributes #{shift} = {{ noinline }}
             !{shift} = !{{!\"branch_weights\", i32 1, i32 99}}\n"
        );
        for index in (0..FUNCTIONS).map(|index| (index + shift) % FUNCTIONS) {
            let (addend, attributes) =
                (self.addends[index], if self.is_noinline[index] { format!("#{shift}") } else { String::new() });
            let inner = match index {
                0 if self.has_effect => "store i32 1, ptr @counter\n %inner = load i32, ptr %p".to_owned(),
                0 => "%inner = load i32, ptr %p".to_owned(),
                3 => format!("%inner = call i32 @puts(ptr @.str.{shift})"),
                5 => "%callee = load ptr, ptr @pointer\n %inner = call i32 %callee(ptr %p)".to_owned(),
                _ => format!("call i32 @f{0}(ptr null)\n %inner = call i32 @f{0}(ptr %p)", index - 1),
            };
            _ = writeln!(
                text,
                "define i32 @f{index}(ptr %p) {attributes} {{
                   %is_null = icmp eq ptr %p, null
                   br i1 %is_null, label %none, label %some, !prof !{shift}
                 none:
                   ret i32 {addend}
                 some:
                   {inner}
                   %field = getelementptr %record, ptr %p, i64 0, i32 1
                   %factor = load i32, ptr %field
                   %entry = load i32, ptr getelementptr (i32, ptr @table, i64 {index})
                   %product = mul i32 %inner, %factor
                   %sum = add i32 %product, %entry
                   ret i32 %sum
                 }}"
            );
        }
        text
    }

    fn edit(&mut self, random: &mut fastrand::Rng) {
        let (index, number) = (random.usize(..FUNCTIONS), random.u8(..3));
        match random.u8(..8) {
            0 => self.addends[index] = number,
            1 => self.is_noinline[index] ^= true,
            2 => self.has_effect ^= true,
            3 => self.table[index] = number,
            4 => self.padding = number,
            5 => self.word = number,
            6 => self.pointee = index % 5,
            _ => self.shift = index,
        }
    }
}

/// A cacheable pass that adds a string from its input file, and a number from its option, to what is returned.
fn stamp() -> Pass {
    let run = |function: &mut Function| {
        let (text, amount) = (fs::read_to_string(function.option_text("file")).unwrap(), function.option("amount"));
        let (puts, text) = (function.find_symbol("puts").unwrap(), function.string(&text));
        for block in function.collect(function.blocks()) {
            let end = function.terminator(block);
            if function.opcode(end) == Opcode::Ret {
                let result = function.operand(end, 0);
                function.before(end).call(puts, &[text]);
                let stamped = function.before(end).binary_int(Opcode::Add, result, amount);
                function.set_operand(end, 0, stamped);
            }
        }
    };
    Pass::new("stamp", run).stage(Stage::Early).file_option("file", "").integer_option("amount", 0, "").cacheable()
}

/// The object, and how many functions were hits: those that a pass in each phase never saw.
fn compile(source: &Source, options: &Options, passes: Option<Pass>) -> (Vec<u8>, usize) {
    let (mut compiler, missed) = (Compiler::new(options.clone()), Arc::new(Mutex::new(HashSet::new())));
    let seen = missed.clone();
    let watch = Pass::new("watch", move |function| _ = seen.lock().unwrap().insert(function.name().to_owned()));
    compiler.add_passes(passes.into_iter().chain([watch.stage(Stage::Start).stage(Stage::Late).cacheable()])).unwrap();
    let object = compiler.compile(Module::from_bytes("edited.ll", source.text()).unwrap(), "x86_64").unwrap();
    assert_eq!(compiler.messages(), [""; 0]);
    (object, FUNCTIONS - missed.lock().unwrap().len())
}

#[test]
fn output_is_the_same_cold_warm_and_uncached_over_random_edits() {
    let mut partial_hits = 0;
    for seed in 0..6 {
        let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(seed));
        let (mut source, mut options, mut is_stamped, mut amount) = (Source::default(), Options::default(), false, 0);
        let stamp_file = format!("stamp.file={}", scratch.write("stamp", "0").display());
        let mut threshold = 30;
        for step in 0..30 {
            match random.u8(..14) {
                0 => options.level = [0, 1, 2, 2][random.usize(..4)],
                1 => threshold = random.u32(..2) * 30,
                2 => is_stamped ^= true,
                3 => amount = random.u8(..2),
                4 => _ = scratch.write("stamp", random.u8(..2).to_string()),
                _ => source.edit(&mut random),
            }
            options.settings = vec![format!("inline.threshold={threshold}")];
            options
                .settings
                .extend([stamp_file.clone(), format!("stamp.amount={amount}")].into_iter().filter(|_| is_stamped));
            options.cache = None;
            let (expected, _) = compile(&source, &options, is_stamped.then(stamp));
            (options.cache, options.threads) = (Some(scratch.path("cache")), random.usize(1..4));
            let [(first, hits), (second, warm_hits)] =
                [(); 2].map(|()| compile(&source, &options, is_stamped.then(stamp)));
            assert!(first == expected && second == expected, "seed {seed}, step {step}: {source:?}");
            assert_eq!(warm_hits, FUNCTIONS, "seed {seed}, step {step}: {source:?}");
            partial_hits += usize::from(0 < hits && hits < FUNCTIONS);
        }
    }
    assert!(partial_hits > 20, "only {partial_hits} edits left some functions cached");
}

#[test]
fn a_pass_that_is_not_cacheable_runs_every_time() {
    let (scratch, runs, mut options) = (Scratch::new(), Arc::new(AtomicUsize::new(0)), Options::default());
    options.cache = Some(scratch.path("cache"));
    for stage in [Stage::Start, Stage::Start, Stage::Late, Stage::Late] {
        let counter = runs.clone();
        let count = move |_: &mut Function| _ = counter.fetch_add(1, Ordering::Relaxed);
        compile(&Source::default(), &options, Some(Pass::new("count", count).stage(stage)));
        assert_eq!(runs.swap(0, Ordering::Relaxed), FUNCTIONS);
    }
}

#[test]
fn bitcode_runs_and_hits_the_cache() {
    let (scratch, runs, mut options) = (Scratch::new(), Arc::new(AtomicUsize::new(0)), Options::default());
    options.cache = Some(scratch.path("cache"));
    let bitcode = fs::read(case("../../../llvm/tests/cases/bitcode/summary.bc")).unwrap();
    // Padding changes the file, so each function's own fingerprint must find it.
    for (input, misses) in [(bitcode.clone(), 3), (bitcode.clone(), 0), ([&bitcode[..], &[0; 4]].concat(), 0)] {
        let (mut compiler, counter) = (Compiler::new(options.clone()), runs.clone());
        let count = Pass::new("count", move |_| _ = counter.fetch_add(1, Ordering::Relaxed));
        compiler.add_passes([count.stage(Stage::Start).cacheable()]).unwrap();
        let jit = compiler.jit(Module::from_bytes("summary.bc", input).unwrap(), &Imports::new()).unwrap();
        // SAFETY: that is the functions' type, and `jit` outlives the calls.
        let call = |name| unsafe { jit.function::<extern "C" fn() -> i32>(name) }.unwrap()();
        assert_eq!((["first", "renamed", "changed"].map(call), runs.swap(0, Ordering::Relaxed)), ([1, 2, 1], misses));
    }
}

/// A cache, and a module to compile through it by the command line.
struct Disk {
    scratch: Scratch,
    expected: Vec<u8>,
}

impl Disk {
    fn new(source: &Source) -> Self {
        let scratch = Scratch::new();
        scratch.write("module.ll", source.text());
        Self { scratch, expected: compile(source, &Options::default(), None).0 }
    }

    fn command(&self, output: &str) -> Command {
        let mut command = heddle(["compile", "module.ll", "-o", output]);
        command.env("HEDDLE_CACHE", "cache").current_dir(self.scratch.path(""));
        command
    }

    fn manage(&self, action: &str) -> Command {
        let mut command = heddle(["cache", action, "--cache"]);
        command.arg(self.scratch.path("cache"));
        command
    }

    /// The functions that missed, each with the cause.
    fn misses(&self, flags: &[&str]) -> Vec<String> {
        let stats: serde_json::Value =
            self.command("out.o").args(["--stats", "-"]).args(flags).succeed().parse().unwrap();
        let functions = stats["cache"]["functions"].as_array().unwrap().iter();
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        functions
            .filter(|function| function["result"] == "miss")
            .map(|miss| text(&miss["name"]) + ": " + &text(&miss["cause"]))
            .collect()
    }

    #[track_caller]
    fn check(&self, output: &str) {
        assert!(fs::read(self.scratch.path(output)).unwrap() == self.expected, "{output} is wrong");
    }

    fn packs(&self) -> Vec<PathBuf> {
        let mut packs: Vec<PathBuf> =
            fs::read_dir(self.scratch.path("cache")).unwrap().map(|entry| entry.unwrap().path()).collect();
        packs.sort();
        packs
    }
}

#[test]
fn an_edit_misses_only_what_it_touches_and_says_why() {
    let mut source = Source { is_noinline: [false, true, false, false, false, false], ..Source::default() };
    let disk = Disk::new(&source);
    let misses = |source: &Source| {
        disk.scratch.write("module.ll", source.text());
        disk.misses(&[])
    };
    assert_eq!(misses(&source).len(), FUNCTIONS);
    source.shift = 4;
    assert_eq!(misses(&source), [""; 0]);
    source.addends[1] = 9;
    assert_eq!(misses(&source), ["f1: the function changed"]);
    source.word = 7;
    assert_eq!(misses(&source), ["f3", "f4"].map(|name| format!("{name}: a callee or a global that it uses changed")));
}

#[test]
fn a_changed_plugin_file_is_a_miss() {
    let disk = Disk::new(&Source::default());
    let mut library = fs::read(&load(&built_libraries(), "heddle-obfuscate")["--plugin=".len()..]).unwrap();
    disk.scratch.write("plugin.so", &library);
    assert_eq!([(); 2].map(|()| disk.misses(&["--plugin=plugin.so"]).len()), [FUNCTIONS, 0]);
    library.push(0);
    disk.scratch.write("plugin.so", &library);
    assert_eq!(disk.misses(&["--plugin=plugin.so"]).len(), FUNCTIONS);
}

#[test]
fn damage_is_a_miss_and_is_repaired() {
    let (disk, mut random) = (Disk::new(&Source::default()), fastrand::Rng::with_seed(1));
    disk.misses(&[]);
    for round in 0..40 {
        let packs = disk.packs();
        let [victim, other] = [round, round + 1].map(|index| &packs[index % packs.len()]);
        let mut bytes = fs::read(victim).unwrap();
        let place = random.usize(..bytes.len());
        match round % 5 {
            0 => bytes.truncate(place),
            1 => bytes = fs::read(other).unwrap(),
            _ => bytes[place] ^= 1 << random.u8(..8),
        }
        fs::write(victim, bytes).unwrap();
        disk.manage("verify").exit_with(i32::from(round % 5 != 1));
        assert!(!disk.misses(&[]).is_empty(), "round {round}");
        disk.check("out.o");
        assert_eq!(disk.misses(&[]), [""; 0], "round {round}");
        disk.manage("verify").succeed();
    }
}

#[test]
fn eight_writers_share_a_cache() {
    let disk = Disk::new(&Source::default());
    let outputs: Vec<String> = (0..8).map(|number| format!("{number}.o")).collect();
    let writers: Vec<_> = outputs.iter().map(|output| disk.command(output).spawn().unwrap()).collect();
    for (mut writer, output) in writers.into_iter().zip(&outputs) {
        assert!(writer.wait().unwrap().success());
        disk.check(output);
    }
    disk.manage("verify").succeed();
    assert_eq!(disk.misses(&[]), [""; 0]);
}

#[test]
fn a_killed_writer_leaves_nothing_that_is_trusted() {
    let disk = Disk::new(&Source::default());
    disk.misses(&[]);
    for (number, pack) in disk.packs().iter().enumerate() {
        fs::rename(pack, pack.with_file_name(format!(".heddle-killed{number}"))).unwrap();
    }
    assert_eq!(disk.misses(&[]).len(), FUNCTIONS);
    disk.check("out.o");
    disk.manage("clear").succeed();
    assert_eq!(disk.packs().len(), 0);
}

/// A limit on the size of files acts as a full disk.
#[test]
fn a_full_or_unwritable_disk_is_a_warning() {
    let (disk, mut shell) = (Disk::new(&Source::default()), Command::new("sh"));
    shell.args(["-c", "ulimit -f 2; exec \"$0\" compile module.ll --cache cache -o /dev/null"]);
    shell.arg(env!("CARGO_BIN_EXE_heddle")).current_dir(disk.scratch.path("")).stdin(Stdio::null());
    assert!(shell.exit_with(0).stderr.contains("warning: cannot write to the cache"));
    assert_eq!(disk.packs().len(), 0);
    let warning = disk.command("out.o").args(["--cache", "module.ll/cache"]).exit_with(0).stderr;
    assert!(warning.contains("warning: cannot write to the cache"), "{warning}");
    disk.check("out.o");
}

#[test]
fn the_folder_is_private_bounded_and_shared_with_other_files() {
    let disk = Disk::new(&Source::default());
    disk.misses(&[]);
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&disk.scratch.path("cache")), mode(&disk.packs()[0])), (0o700, 0o600));
    let size = || disk.packs().iter().map(|pack| fs::metadata(pack).unwrap().len()).sum::<u64>();
    let (limit, notes) = (size() * 5 / 2, disk.scratch.write("cache/notes.hpack", ""));
    for threshold in 0..5 {
        disk.misses(&["--cache-size", &limit.to_string(), "--set", &format!("inline.threshold={threshold}")]);
        assert!(size() <= limit);
    }
    assert_eq!(disk.misses(&["--set", "inline.threshold=4"]), [""; 0]);
    assert_eq!(disk.misses(&[]).len(), FUNCTIONS);
    assert!(disk.manage("stats").succeed().contains("entries"));
    disk.manage("clear").succeed();
    assert_eq!(disk.packs(), [notes]);
}
