//! Inline and module assembly, from the IR to a program that runs. The assembler's own tests are in its crate.

use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::{Finish, Scratch, case, cases, heddle, passes_everywhere, run};

cases! {
    passes_everywhere in "assembly":
    control
    module
    operands
}

/// A library that is not the system's makes `heddle run` link an executable.
#[test]
fn assembly_runs_in_an_executable() {
    for name in ["control", "module"] {
        run(&case(&format!("assembly/{name}.ll")), &["-lresolv"]);
    }
}

fn object_of(text: &str) -> Vec<u8> {
    let scratch = Scratch::new();
    heddle(["compile", "-o"]).arg(scratch.path("module.o")).arg(scratch.write("module.ll", text)).succeed();
    std::fs::read(scratch.path("module.o")).unwrap()
}

#[test]
fn directives_describe_the_symbols_of_the_module() {
    let bytes = object_of(
        r#"module asm ".symver old, f@V1; .symver memcpy, memcpy@GLIBC_2.2.5; .symver unused, unused@V1"
           module asm ".weak optional; .hidden old; .globl inner, LIMIT; LIMIT = 64; .ifdef absent; .endif"
           declare void @memcpy()
           declare void @optional()
           @llvm.used = appending global [1 x ptr] [ptr @inner], section "llvm.metadata"
           define internal void @inner() {
             ret void
           }
           define void @old() {
             call void @memcpy()
             call void @optional()
             ret void
           }"#,
    );
    let file = object::File::parse(&*bytes).unwrap();
    let symbol = |name| file.symbol_by_name(name);
    let (old, version) = (symbol("old").unwrap(), symbol("f@V1").unwrap());
    assert_eq!((old.address(), old.scope()), (version.address(), object::SymbolScope::Linkage));
    assert!(symbol("memcpy@GLIBC_2.2.5").unwrap().is_undefined() && symbol("optional").unwrap().is_weak());
    assert!(symbol("inner").unwrap().is_global() && symbol("LIMIT").unwrap().address() == 64);
    assert!(["memcpy", "unused", "unused@V1", "absent"].into_iter().all(|name| symbol(name).is_none()));
}

/// This is the shape of SystemTap's probes.
#[test]
fn a_note_about_an_inline_function_is_dropped_with_it() {
    let probe = r#"call void asm sideeffect "990: nop; .pushsection .note.probes, \22?\22, \22note\22; .8byte 990b, base
        .asciz \22$0\22; .popsection; .ifndef base; .pushsection .probes.base, \22aG\22, \22progbits\22, base, comdat
        .weak base; .hidden base; base: .space 1; .popsection; .endif", "nor"(i64 5)"#;
    let text = |user: &str, call: &str| {
        format!(
            "$shared = comdat any
             define linkonce_odr void @shared() comdat noinline {{\n{probe}\nret void\n}}
             define i32 @{user}() {{\n{probe}\ncall void @shared()\n{call}\nret i32 0\n}}"
        )
    };
    let scratch = Scratch::new();
    let first = scratch.write("first.o", object_of(&text("other", "")));
    let second = scratch.write("second.o", object_of(&(text("main", "call i32 @other()") + "\ndeclare i32 @other()")));
    Command::new("gcc").args([first, second]).arg("-o").arg(scratch.path("program")).succeed();
    Command::new(scratch.path("program")).succeed();
    let bytes = std::fs::read(scratch.path("program")).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let size = |name| file.section_by_name(name).unwrap().size();
    assert_eq!((size(".note.probes"), size(".probes.base")), (3 * (16 + 3), 1));
}

#[test]
fn the_cache_sees_files_macros_and_renamed_constants() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("assets")).unwrap();
    let status = |file: u8, amount: u8, names: [&str; 2]| {
        scratch.write("assets/byte.bin", [file]);
        let [used, other] = names;
        let module = format!(
            r#"module asm ".macro bump to; addl ${amount}, \5Cto; .endm; .section .rodata; byte: .incbin \22byte.bin\22"
               @{used} = private constant i8 100
               @{other} = private constant i8 50
               @keep = global ptr @{other}
               define i32 @named() noinline {{
                 %constant = call i32 asm "movzbl $1, $0", "=r,*m"(ptr elementtype(i8) @{used})
                 ret i32 %constant
               }}
               define i32 @main() {{
                 %constant = call i32 @named()
                 %sum = call i32 asm "addb byte(%rip), ${{0:b}}; bump $0", "=r,0"(i32 %constant)
                 ret i32 %sum
               }}"#
        );
        let mut command = heddle(["run", "--set=x86_64.include=nowhere:assets", "--cache=cache"]);
        command.arg(scratch.write("module.ll", module)).current_dir(scratch.path("")).finish().status
    };
    let (names, swapped) = ([".str", ".str.1"], [".str.1", ".str"]);
    let found =
        [status(1, 2, names), status(1, 2, names), status(3, 2, names), status(3, 4, names), status(3, 4, swapped)];
    assert_eq!(found, [103, 103, 105, 107, 107].map(Some));
}

#[test]
fn what_is_wrong_or_unknown_is_refused_by_name() {
    let scratch = Scratch::new();
    let all = "~{ax},~{bx},~{cx},~{dx},~{si},~{di},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}";
    for (module, body, words) in [
        ("", r#"call void asm "nop\0Afrobnicate", ""()"#, "`frobnicate` is not supported, in line 2"),
        ("", r#"call void asm "vaddps %zmm0, %zmm0, %zmm0", ""()"#, "AVX-512"),
        (
            "",
            r#"call void asm sideeffect "jmp 3f", ""()"#,
            "`3f` is not defined, in line 1 of the inline assembly in `f`",
        ),
        ("", r#"call void asm sideeffect ".data", ""()"#, "must end in the section"),
        ("", r#"call void asm sideeffect ".incbin \22module.ll\22", ""()"#, "cannot be included"),
        ("", r#"call void asm "int $0", "i"(i64 %x)"#, "the constraints `i`"),
        ("", r#"call void asm "", "r,r"(i64 %x)"#, "the constraints `r,r`"),
        ("", r#"call void asm "inc ${0:y}", "r"(i64 %x)"#, "the operand `${0:y}`"),
        ("", r#"call void asm "inc $1", "r"(i64 %x)"#, "the operand `$1`"),
        ("", r#"call void asm sideeffect "", "~{bp}"()"#, "needs `rbp`"),
        ("", &format!(r#"call i64 asm sideeffect "", "=r,{all}"()"#), "so many registers"),
        ("f: ret", "", "`f` is defined both"),
        (".set g, absent; .globl g", "", "`g` is an alias of `absent`"),
        (r".section .mixed, \22awx\22", "", "the section `.mixed`"),
        (r".incbin \22/\22", "", "there is no file `/`"),
    ] {
        let text = format!(
            "module asm \"{module}\"\ndefine void @f(i64 %x) \"frame-pointer\"=\"all\" {{\n{body}\nret void\n}}"
        );
        let module = scratch.write("module.ll", text);
        let message = heddle(["compile", "-O0", "-o"]).arg(scratch.path("module.o")).arg(module).fail();
        assert!(message.contains(words), "{message}");
    }
}
