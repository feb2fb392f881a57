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

/// One statement with random operands. Returns its call, which defines `%results`, and does the same to `values`.
fn random_statement(rng: &mut fastrand::Rng, values: &mut [u64; 12], cells: &mut [u64; 3]) -> (String, usize) {
    let mut named = vec!["{ax}", "{bx}", "{cx}", "{dx}", "{si}", "{di}", "{r8}", "{r12}"];
    rng.shuffle(&mut named);
    let mut register = |rng: &mut fastrand::Rng| if rng.u8(..4) == 0 { named.pop().unwrap_or("r") } else { "r" };
    let budget = rng.usize(1..=12);
    let outputs = rng.usize(1..=budget);
    let mut constraints: Vec<String> = (0..outputs).map(|_| format!("=&{}", register(rng))).collect();
    let (mut arguments, mut text, mut sum) = (Vec::new(), String::new(), values[0]);
    let mut clobbers = Vec::new();
    for _ in outputs..budget {
        let (index, number) = (rng.usize(..12), constraints.len());
        match (rng.u8(..3), register(rng)) {
            (0, _) => {
                // `"+m"`, which is two operands.
                let pointer = format!("ptr elementtype(i64) %cell{}", index % 3);
                constraints.extend(["*m".into(), "*m".into()]);
                arguments.extend([pointer.clone(), pointer]);
                text += &format!("xorq $0, ${number}; addq ${}, $0; ", number + 1);
                cells[index % 3] ^= sum;
                sum = sum.wrapping_add(cells[index % 3]);
            }
            (1, name) if name != "r" => {
                clobbers.push(format!("~{name}"));
                let name = name.trim_matches(['{', '}']);
                text += &format!("movq $$-1, %{}{name}; ", if name.starts_with('r') { "" } else { "r" });
            }
            (_, constraint) => {
                constraints.push(constraint.into());
                arguments.push(format!("i64 %v{index}"));
                text += &format!("addq ${number}, $0; rolq $$5, $0; ");
                sum = sum.wrapping_add(values[index]).rotate_left(5);
            }
        }
    }
    values[0] = sum;
    for (index, value) in values.iter_mut().enumerate().take(outputs) {
        constraints.push(index.to_string());
        arguments.push(format!("i64 %v{index}"));
        if index != 0 {
            text += &format!("xorq $0, ${index}; ");
            *value ^= sum;
        }
    }
    let (ty, constraints) = (vec!["i64"; outputs].join(", "), [constraints, clobbers].concat().join(","));
    (
        format!("%results = call {{{ty}}} asm sideeffect \"{text}\", \"{constraints}\"({})", arguments.join(", ")),
        outputs,
    )
}

/// Twelve values live across a statement that pins, matches, shares and overwrites registers.
#[test]
fn random_operands_get_registers_of_their_own() {
    let (mut rng, mut text, mut main) = (fastrand::Rng::with_seed(1), String::new(), String::new());
    let mut cells = [0; 3];
    for function in 0..60 {
        let mut values = std::array::from_fn(|index| 7 << index);
        let (statement, outputs) = random_statement(&mut rng, &mut values, &mut cells);
        text += &format!("define i64 @f{function}(ptr %cells, i64 %sum0) noinline {{\n");
        (0..3).for_each(|index| text += &format!("%cell{index} = getelementptr i64, ptr %cells, i64 {index}\n"));
        (0..12).for_each(|index| text += &format!("%v{index} = shl i64 %sum0, {index}\n"));
        text += &format!("{statement}\n");
        for index in 0..12 {
            let ty = vec!["i64"; outputs].join(", ");
            let value = if index < outputs {
                format!("extractvalue {{{ty}}} %results, {index}")
            } else {
                format!("freeze i64 %v{index}")
            };
            text += &format!("%w{index} = {value}\n%triple{index} = mul i64 %sum{index}, 3\n");
            text += &format!("%sum{} = xor i64 %triple{index}, %w{index}\n", index + 1);
        }
        text += "ret i64 %sum12\n}\n";
        let expected = values.iter().fold(7u64, |sum, value| sum.wrapping_mul(3) ^ value) as i64;
        main += &format!("%got{function} = call i64 @f{function}(ptr @cells, i64 7)\n");
        main += &format!("%is{function} = icmp eq i64 %got{function}, {expected}\n");
        main += &format!("br i1 %is{function}, label %after{function}, label %wrong\nafter{function}:\n");
    }
    text += &format!(
        "@cells = global [3 x i64] zeroinitializer\ndefine i32 @main() {{\n{main}ret i32 0\nwrong:\nret i32 1\n}}"
    );
    let scratch = Scratch::new();
    let module = scratch.write("module.ll", text);
    for level in ["-O0", "-O2"] {
        run(&module, &[level]);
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
        ("", r#"call void asm sideeffect "", "{ax},{eax}"(i64 %x, i32 1)"#, "two values in one register"),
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
