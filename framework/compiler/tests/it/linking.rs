//! Objects under a real linker, and the JIT's stand-ins for what a linker and a loader do.

use std::process::Command;

use heddle::{Compiler, Imports, Module};

use crate::support::{Finish, Scratch, case, cases, heddle, passes_everywhere, run};

cases! {
    passes_everywhere in "linking":
    aliases
    differences
    exceptions
    indirect_function
    runtime_symbols
    sections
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
fn what_cannot_be_linked_is_named() {
    let scratch = Scratch::new();
    for (text, complaint) in [
        ("declare void @absent()  define void @main() { call void @absent()  ret void }", "undefined symbol `absent`"),
        ("define void @other() { ret void }", "no `main`"),
        ("module asm \"nop\"", "module-level assembly"),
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
