//! Objects under a real linker, and the JIT's stand-ins for what a linker and a loader do.

use std::path::Path;
use std::process::Command;

use heddle::{Compiler, Imports, Module};

use crate::jit::AS_EXECUTABLE;
use crate::support::{Finish, Scratch, case, cases, heddle, passes_everywhere, run};

fn passes_in_an_executable_too(module: &Path) {
    passes_everywhere(module);
    run(module, &[AS_EXECUTABLE]);
}

cases! {
    passes_in_an_executable_too in "linking":
    aliases
    differences
    exceptions
    indirect_function
    legacy_constructors
    replaced_malloc
    runtime_symbols
    sections
    split_section
    start_and_exit
    thread_locals
}

/// Runs gcc in the scratch folder. It must not warn.
fn gcc(scratch: &Scratch, source: Option<&str>, arguments: &str) {
    let mut gcc = Command::new("gcc");
    gcc.args(source.map(|source| case("linking-apart").join(source))).args(arguments.split(' '));
    assert_eq!(gcc.current_dir(scratch.path("")).exit_with(0).stderr, "");
}

fn compile(scratch: &Scratch, module: &str) {
    heddle(["compile", "-o"]).arg(scratch.path("part.o")).arg(case("linking-apart").join(module)).succeed();
}

#[test]
fn the_linker_keeps_one_copy_of_each_group() {
    let scratch = Scratch::new();
    compile(&scratch, "shared-part.ll");
    gcc(&scratch, Some("shared-part-user.c"), "part.o part.o");
    Command::new(scratch.path("a.out")).succeed();
}

#[test]
fn a_shared_library_serves_programs_and_jit_code() {
    let scratch = Scratch::new();
    compile(&scratch, "library.ll");
    gcc(&scratch, None, "-shared part.o -o libpart.so");
    gcc(&scratch, Some("library-user.c"), "-L. -lpart -Wl,-rpath,$ORIGIN");
    Command::new(scratch.path("a.out")).succeed();
    run(&case("linking-apart/library-user.ll"), &["-l", scratch.path("libpart.so").to_str().unwrap()]);
}

#[test]
fn separate_sections_let_the_linker_drop_what_is_unused() {
    // More sections than a symbol's 16-bit field can number.
    let unused = (0..66_000).map(|index| format!("@v{index} = global ptr @missing\n"));
    let text = unused.collect::<String>()
        + "declare void @missing()
           define void @unused() { call void @missing()  ret void }
           @status = global i32 0
           define i32 @main() { %status = load volatile i32, ptr @status  ret i32 %status }";
    let mut options = heddle::Options::default();
    (options.function_sections, options.data_sections) = (true, true);
    let object = Compiler::new(options).compile(Module::from_bytes("many", text).unwrap(), "x86_64").unwrap();
    let scratch = Scratch::new();
    scratch.write("part.o", object);
    gcc(&scratch, None, "part.o -Wl,--gc-sections");
    Command::new(scratch.path("a.out")).succeed();
}

#[test]
fn huge_zeros_take_no_room_in_the_object() {
    let text = "@fixed = constant [4000000000 x i8] zeroinitializer  @free = global [4000000000 x i8] zeroinitializer";
    let object = Compiler::default().compile(Module::from_bytes("zeros", text).unwrap(), "x86_64").unwrap();
    assert!(object.len() < 4096, "{} bytes", object.len());
}

#[test]
fn huge_constant_zeros_cannot_be_written() {
    let scratch = Scratch::new();
    let module = scratch.write(
        "a.ll",
        "@fixed = constant [2000000 x i8] zeroinitializer
         @address = global ptr @fixed
         define i32 @main() { %at = load volatile ptr, ptr @address  store volatile i8 1, ptr %at  ret i32 0 }",
    );
    assert_eq!(scratch.build(&module, &[]).current_dir(scratch.path("")).finish().status, None);
    assert_eq!(heddle(["run"]).arg(module).current_dir(scratch.path("")).finish().status, None);
}

/// What `readelf` says of a module's object, with single spaces.
fn readelf(text: &str, flag: &str) -> String {
    let scratch = Scratch::new();
    heddle(["compile", "-o"]).arg(scratch.path("a.o")).arg(scratch.write("a.ll", text)).succeed();
    let ended = Command::new("readelf").args(["-W", flag]).arg(scratch.path("a.o")).exit_with(0);
    assert_eq!(ended.stderr, "");
    ended.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

const TRIPLE: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n";

fn with_flag(key: &str, value: u32, text: &str) -> String {
    format!("{text}\n!llvm.module.flags = !{{!90}}\n!90 = !{{i32 8, !\"{key}\", i32 {value}}}\n")
}

#[test]
fn only_what_is_retained_survives_the_linker() {
    let scratch = Scratch::new();
    let module = scratch.write(
        "a.ll",
        r#"@kept_data = internal constant i32 1
           @kept_row = internal global i32 2, section "rows"
           @lost_row = internal global i32 3, section "rows"
           @lost_data = internal constant i32 4
           define internal void @kept_code() { ret void }
           define internal void @lost_code() { ret void }
           @llvm.used = appending global [3 x ptr] [ptr @kept_data, ptr @kept_row, ptr @kept_code]
           @llvm.compiler.used = appending global [3 x ptr] [ptr @lost_data, ptr @lost_row, ptr @lost_code]"#,
    );
    heddle(["compile", "-o"]).arg(scratch.path("part.o")).arg(module).succeed();
    scratch.write("main.c", "int main(void) { return 0; }");
    gcc(&scratch, None, "main.c part.o -Wl,--gc-sections");
    let symbols = Command::new("nm").arg(scratch.path("a.out")).succeed();
    assert_eq!([symbols.matches(" kept_").count(), symbols.matches(" lost_").count()], [3, 0], "{symbols}");
}

#[test]
fn the_note_says_which_control_flow_is_protected() {
    let notes = |key, value| readelf(&with_flag(key, value, "@x = global i8 0"), "-n");
    assert!(notes("cf-protection-branch", 1).ends_with("x86 feature: IBT"));
    assert!(notes("cf-protection-return", 1).ends_with("x86 feature: SHSTK"));
    assert_eq!(notes("cf-protection-return", 0), "");
}

#[test]
fn a_front_end_can_do_without_unwind_tables() {
    for (triple, attributes, has_table) in [
        (TRIPLE, "nounwind", false),
        (TRIPLE, "nounwind uwtable(sync)", true),
        (TRIPLE, "", true),
        ("", "nounwind", true),
    ] {
        let text = format!("{triple}declare void @g()  define void @f() {attributes} {{ call void @g()  ret void }}");
        assert_eq!(readelf(&text, "-S").contains(".eh_frame"), has_table, "{text}");
    }
}

#[test]
fn kernels_have_unwind_tables() {
    let scratch = Scratch::new();
    heddle(["compile", "--target=avx2", "-o"]).arg(scratch.path("a.o")).arg(case("foreign/kernel.ll")).succeed();
    assert!(Command::new("readelf").arg("-S").arg(scratch.path("a.o")).succeed().contains(".eh_frame"));
}

#[test]
fn a_library_calls_through_the_plt_only_what_may_be_replaced() {
    let text = "define dso_local void @own() noinline { fence seq_cst  ret void }
                define void @open() noinline { fence seq_cst  ret void }
                define void @caller() { call void @own()  call void @open()  ret void }";
    let relocations = readelf(&with_flag("PIC Level", 2, text), "-r");
    assert!(relocations.contains(" open - 4") && !relocations.contains(" own"), "{relocations}");
}

#[test]
fn sections_have_their_names_and_alignments() {
    let text = "@page = global i8 0, align 1048576
                define void @rare() cold { ret void }
                define void @often() hot align 256 { ret void }";
    let sections = readelf(text, "-S");
    for expected in [".text.unlikely PROGBITS", ".text.hot PROGBITS", "AX 0 0 256 ", "WA 0 0 1048576 "] {
        assert!(sections.contains(expected), "{sections}");
    }
}

#[test]
fn what_cannot_be_linked_is_named() {
    let scratch = Scratch::new();
    for (text, complaint) in [
        ("declare void @absent()  define void @main() { call void @absent()  ret void }", "undefined symbol `absent`"),
        ("define void @other() { ret void }", "no `main`"),
        ("define void @main() section \".init\" { ret void }", "the section `.init`"),
        ("module asm \".code16\"", "`.code16`"),
        (
            "@a = external global i8  @b = external global i8
             @c = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64))",
            "`c` holds a difference of addresses",
        ),
    ] {
        let error = heddle(["run"]).arg(scratch.write("bad.ll", text)).fail();
        assert!(error.contains(complaint), "{error}");
    }
}

/// The permissions of the mapping that holds an address, as `/proc` spells them.
fn permissions(address: usize) -> Option<String> {
    std::fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
        let mut fields = line.split(['-', ' ']).map(|field| usize::from_str_radix(field, 16).unwrap());
        (fields.next()?..fields.next()?).contains(&address).then(|| line.split(' ').nth(1).unwrap().to_owned())
    })
}

#[test]
fn jit_memory_is_protected_and_then_freed() {
    // The array is larger than any mapping that another test could make in its place.
    let text = "@data = global [1000000000 x i8] zeroinitializer
                @constant = constant [5000 x i8] zeroinitializer
                @llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @end, ptr null }]
                @ended = external global i32
                define void @end() { store i32 1, ptr @ended  ret void }";
    let ended = std::sync::atomic::AtomicU32::new(0);
    let mut imports = Imports::new();
    imports.define("ended", ended.as_ptr().cast());
    let mut jit = Compiler::default().jit(Module::from_bytes("memory", text).unwrap(), &imports).unwrap();
    let [code, constant, data] = ["end", "constant", "data"].map(|name| jit.address(name).unwrap().addr());
    assert_eq!([code, constant, data].map(|address| permissions(address).unwrap()), ["r-xp", "r--p", "rw-p"]);

    // SAFETY: the module only stores to `ended`, which outlives it.
    unsafe { jit.initialize() };
    drop(jit);
    assert_eq!((ended.into_inner(), permissions(code)), (1, None));
}
