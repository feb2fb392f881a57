//! Text in; bytes, symbols, relocations or errors out.

use heddle_plugin::fragment::{Definition, Fragment, Home, Name};
use heddle_x86_isa::assembler::{Definitions, Rule, enclosed, measure};

use crate::{code, fragment};

pub fn statements() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("statements.txt").lines().skip(1).map(|line| line.rsplit_once(" => ").unwrap())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn symbol<'a>(fragment: &'a Fragment, name: &str) -> &'a Name {
    fragment.symbols.iter().find(|symbol| symbol.text == name).unwrap()
}

#[test]
fn statements_have_the_bytes_that_llvm_gives_them() {
    let found = |text| fragment(text).map_or_else(|error| error.to_string(), |it| hex(&it.sections[0].bytes));
    let wrong: Vec<_> =
        statements().map(|(text, bytes)| (text, bytes, found(text))).filter(|it| it.1 != it.2).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_branch_that_grows_makes_others_grow() {
    let text = "jmp 2f; 1: .fill 123, 1, 0x90; jz 3f; 2: .fill 128, 1, 0x90; 3:";
    let bytes = code(text);
    assert_eq!((&bytes[..5], &bytes[128..134]), (&[0xe9, 129, 0, 0, 0][..], &[0x0f, 0x84, 128, 0, 0, 0][..]));
}

#[test]
fn each_use_of_a_symbol_has_its_relocation() {
    for (text, offset, kind, addend) in [
        ("call x", 1, 4, -4),
        ("jne x@PLT", 2, 4, -4),
        (".globl x; x: jmp x", 1, 4, -4),
        ("cmpb $1, x+8(%rip)", 2, 2, 3),
        ("movl $x, %eax", 1, 10, 0),
        ("movq $x, %rax", 3, 11, 0),
        ("movl x(,%rax,4), %eax", 3, 11, 0),
        ("movabs $x-1, %rax", 2, 1, -1),
        ("movq x@GOTPCREL(%rip), %rax", 3, 42, -4),
        ("call *x@GOTPCREL(%rip)", 2, 41, -4),
        ("pushq x@GOTPCREL(%rip)", 2, 9, -4),
        ("movl %fs:x@tpoff, %eax", 4, 23, 0),
        ("addq x@gottpoff(%rip), %rax", 3, 22, -4),
        ("data16 leaq x@tlsgd(%rip), %rdi", 4, 19, -4),
        ("nop; call *x@tlscall(%rax)", 1, 35, 0),
        ("1: nop; .long x - 1b", 1, 2, 1),
        (".set y, x + 2; .quad y", 0, 1, 2),
        (".intel_syntax; lea rax, [rip + x + 4]", 3, 2, 0),
        (".intel_syntax; mov eax, offset x", 1, 10, 0),
    ] {
        let fragment = fragment(text).unwrap();
        let [found] = fragment.sections[0].relocations[..] else { panic!("{text}") };
        let name = &*fragment.symbols[found.symbol as usize].text;
        assert_eq!((found.offset, found.kind, name, found.addend), (offset, kind, "x", addend), "{text}");
    }
}

pub const MODULE: &str = r#"
    .section .text.f, "axG", @progbits, f, comdat
    .weak f; .hidden f; .type f, @function
f:  .cfi_startproc
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
.Lunused: ret
    .cfi_endproc
    .size f, . - f
    .globl g; .set g, f + 1
    .weak h; h = elsewhere
    .symver old, name@V1
    .comm shared, 24, 8
    .lcomm own, 1 << 32
    .section .rodata; .incbin "word.bin", 1, 2
"#;

#[test]
fn a_module_has_sections_symbols_and_frames() {
    let module = fragment(MODULE).unwrap();
    let [_, code, zeros, data, frames] = &module.sections[..] else { panic!("{module:#?}") };
    assert_eq!((&code.home, code.flags), (&Home::Group("f".into()), 6));
    assert_eq!((zeros.size, zeros.bytes.len(), &*data.bytes), (1 << 32, 0, &b"lu"[..]));
    let common = "1400000000000000017a5200017810011b0c070890010000";
    assert_eq!(hex(&frames.bytes), format!("{common}140000001c000000000000000200000000410e1086020000"));

    let (f, g) = (symbol(&module, "f"), symbol(&module, "g"));
    assert_eq!((f.definition, f.binding, f.kind, f.visibility, f.size), (Definition::At(1, 0), Some(2), 2, 2, 2));
    assert_eq!((g.definition, g.binding, g.kind), (Definition::At(1, 1), Some(1), 2));
    let name = |index: u32| &*module.symbols[index as usize].text;
    assert!(matches!(symbol(&module, "h").definition, Definition::Alias(it, 0) if name(it) == "elsewhere"));
    assert!(matches!(symbol(&module, "name@V1").definition, Definition::Version(it) if name(it) == "old"));
    assert_eq!(symbol(&module, "shared").definition, Definition::Common(8));
    assert!(module.symbols.iter().all(|symbol| !symbol.text.starts_with(".L")));
}

#[test]
fn inline_statements_meet_in_the_module() {
    let prelude = ".macro twice what; \\what; \\what; .endm; STEP = 3\n";
    let mut definitions = Definitions::of(prelude);
    let plain = measure("push %rax; .cfi_adjust_cfa_offset 8", &mut definitions).unwrap();
    assert_eq!((plain.is_complete, &plain.rules[..]), (true, &[(1, Rule::AdjustFrameOffset(8))][..]));

    let texts = ["1: twice nop; add $STEP, %eax", "jmp 1b; 2: .pushsection .data; .long 2b - 1b; .popsection"];
    let [first, second] = texts.map(|text| measure(text, &mut definitions).unwrap());
    assert_eq!((first.is_complete, first.bytes.len(), second.is_complete, second.bytes.len()), (false, 5, false, 5));
    let module =
        fragment(&[prelude, &enclosed(texts[0], "f", 4, 5), &enclosed(texts[1], "f", 20, 5)].concat()).unwrap();
    assert_eq!((&module.sections[1].home, &module.sections[1].bytes), (&Home::Inline("f".into(), 4), &first.bytes));
    assert_eq!(module.sections[3].bytes, [21, 0, 0, 0]);

    let error = fragment(&[prelude, &enclosed("nop\n jmp 7f", "f", 0, 6)].concat()).unwrap_err().to_string();
    assert_eq!(error, "the label `7f` is not defined, in line 2 of the inline assembly in `f`: `jmp 7f`");
}

#[test]
fn errors_name_their_line_and_cause() {
    let deep = format!(".byte {}1", "(".repeat(10_000));
    let long = format!(".quad x{}", "+1".repeat(10_000));
    for (text, cause) in [
        ("frobnicate %eax", "the instruction `frobnicate` is not supported"),
        ("addl %rax, %eax", "`addl` does not take these operands"),
        ("addq $0x80000000, %rax", "does not take"),
        ("inc (%rax)", "nothing tells the size"),
        ("mov %ah, %sil", "REX"),
        ("mov (%rax,%rsp), %eax", "do not make an address"),
        ("mov (%rax,%rbx,3), %eax", "a scale must be"),
        ("vaddps %zmm0, %zmm1, %zmm2", "AVX-512"),
        ("mov %foo, %eax", "unknown register `%foo`"),
        (".code32", "the directive `.code32` is not supported"),
        (".byte 256", "256 does not fit 8 bits"),
        ("loop 1f; .zero 200; 1:", "does not fit 8 bits"),
        (".long x * 2", "no relocation can express"),
        (".long x@nowhere", "`@nowhere`"),
        ("x: x:", "`x` is already defined"),
        (".set a, b; .set b, a", "circular"),
        (".bss; .byte 1", "can hold only zeros"),
        (".incbin \"none\"", "there is no file `none`"),
        (".include \"self.s\"", "nest more than"),
        (".macro m; m; .endm; m", "nest more than"),
        (".rept 1 << 40; nop; .endr", "expands to too much"),
        (".zero 1 << 32", "MiB of padding"),
        ("1: .skip 2f - 1b + 1; 2:", "depends on itself"),
        (".rept 2", "has no `.endr`"),
        (".cfi_offset 3, -16", "no `.cfi_startproc`"),
        (&deep, "nests too deeply"),
        (&long, "nests too deeply"),
    ] {
        let error = fragment(&format!("/* one\ntwo */ nop\n{text}")).expect_err(text);
        assert!(error.message.contains(cause) && error.line == 3, "{error}");
    }
}
