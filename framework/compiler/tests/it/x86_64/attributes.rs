//! What attributes and module flags ask of the back end, where only a run or a diagnostic can show it.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::selection::disassemble;
use crate::support::{Ended, Finish, LEVELS, Scratch, heddle};

fn compile(scratch: &Scratch, module: &str, flags: &[&str]) -> Ended {
    let module = scratch.write("module.ll", module);
    heddle(["compile", "--verify-each", "-o"]).arg(scratch.path("module.o")).arg(module).args(flags).finish()
}

/// The instructions of a module's first function.
fn listing(module: &str, flags: &[&str]) -> String {
    let scratch = Scratch::new();
    let ended = compile(&scratch, module, flags);
    assert_eq!(ended.status, Some(0), "{}", ended.stderr);
    disassemble(&scratch.path("module.o")).swap_remove(0).1
}

/// At each level, links a module with another source file, and runs the program.
fn runs_with(module: &str, name: &str, source: &str) {
    for level in LEVELS {
        let scratch = Scratch::new();
        let ended = compile(&scratch, module, &[level]);
        assert_eq!(ended.status, Some(0), "{}", ended.stderr);
        let mut link = Command::new("gcc");
        link.arg(scratch.path("module.o")).arg(scratch.write(name, source));
        link.args(["-latomic", "-z", "noexecstack", "-o"]).arg(scratch.path("program")).succeed();
        Command::new(scratch.path("program")).succeed();
    }
}

fn flags(flags: &[(&str, &str)]) -> String {
    let numbers: Vec<String> = (0..flags.len()).map(|index| format!("!{index}")).collect();
    let nodes =
        flags.iter().zip(&numbers).map(|((key, value), node)| format!("{node} = !{{i32 1, !\"{key}\", {value}}}\n"));
    format!("!llvm.module.flags = !{{{}}}\n{}", numbers.join(", "), nodes.collect::<String>())
}

#[test]
fn each_level_protects_the_slots_that_llvm_does() {
    let escapes = "call void %callee(ptr %slot)";
    let levels = ["", "ssp \"stack-protector-buffer-size\"=\"32\"", "ssp", "sspstrong", "sspreq"];
    // With each slot and its use, the first level that protects it.
    for (slot, used, first) in [
        ("i8, i64 %size", escapes, 1),
        ("[32 x i8]", escapes, 1),
        ("{ i32, [8 x i8] }", escapes, 2),
        ("[7 x i8]", escapes, 3),
        ("[16 x i32]", escapes, 3),
        ("i64", escapes, 3),
        ("i64", "store volatile ptr %slot, ptr %callee", 3),
        ("i64", "%at = getelementptr i8, ptr %slot, i64 %size\n store volatile i8 0, ptr %at", 3),
        ("i64", "%at = getelementptr i8, ptr %slot, i64 6\n store volatile i32 0, ptr %at", 3),
        ("i64", "%at = getelementptr i8, ptr %slot, i64 4\n store volatile i32 0, ptr %at", 4),
    ] {
        let function = |(index, level)| {
            format!(
                "define void @f{index}(ptr %callee, i64 %size) {level} {{\n %slot = alloca {slot}\n {used}\n ret void\n}}\n"
            )
        };
        let (module, scratch) = (levels.iter().enumerate().map(function).collect::<String>(), Scratch::new());
        assert_eq!(compile(&scratch, &module, &["-O0"]).stderr, "");
        let protected = disassemble(&scratch.path("module.o")).into_iter().map(|(_, code)| code.contains("fs:[40]"));
        assert_eq!(protected.collect::<Vec<_>>(), [0, 1, 2, 3, 4].map(|level| level >= first), "{slot}: {used}");
    }
}

#[test]
fn an_overflow_is_caught_on_every_way_out() {
    for (slot, exit) in [
        ("[16 x i8]", "ret i32 0"),
        ("[16 x i8], align 64", "ret i32 0"),
        ("[16 x i8]", "%status = musttail call i32 @quit()\n ret i32 %status"),
        ("[16 x i8]", "call void @leave(i32 0)\n unreachable"),
    ] {
        let module = format!(
            "@length = global i64 96
             declare void @_exit(i32)
             declare ptr @memset(ptr, i32, i64) nobuiltin
             define void @leave(i32 %status) noinline noreturn {{\n call void @_exit(i32 %status)\n unreachable\n}}
             define i32 @quit() noinline {{\n call void @_exit(i32 0)\n ret i32 0\n}}
             define i32 @main() ssp {{
               %slot = alloca {slot}
               %length = load volatile i64, ptr @length
               call ptr @memset(ptr %slot, i32 65, i64 %length) nobuiltin
               {exit}
             }}"
        );
        for level in LEVELS {
            let scratch = Scratch::new();
            let output = scratch.build(&scratch.write("module.ll", &module), &[level]).output().unwrap();
            assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{slot}: {exit} at {level}");
            assert!(String::from_utf8_lossy(&output.stderr).contains("stack smashing"));
        }
    }
}

#[test]
fn module_flags_say_where_the_secret_is() {
    let code =
        |stated: &[(&str, &str)]| listing(&format!("define void @f() sspreq {{ ret void }}\n{}", flags(stated)), &[]);
    let global = ("stack-protector-guard", "!\"global\"");
    assert!(code(&[global]).contains("[__stack_chk_guard]"));
    assert!(code(&[global, ("stack-protector-guard-symbol", "!\"secret\"")]).contains("[secret]"));
    assert!(
        code(&[("stack-protector-guard-reg", "!\"gs\""), ("stack-protector-guard-offset", "i32 24")])
            .contains("gs:[24]")
    );
}

#[test]
fn a_realigned_function_may_be_called_on_any_stack() {
    let caller = ".globl main\nmain: call entry\n ret\n";
    let overridden = flags(&[("override-stack-alignment", "i32 8")]);
    for (attribute, flags, size) in [
        ("\"stackrealign\"", "", "16"),
        ("\"stackrealign\"", "", "%size"),
        ("alignstack(16)", "", "16"),
        ("", &overridden, "%size"),
    ] {
        let module = format!(
            "@size = global i64 24
             define i64 @address(ptr %pointer) noinline optnone {{
               %own = alloca i8, align 16
               %bits = ptrtoint ptr %pointer to i64
               %more = ptrtoint ptr %own to i64
               %both = or i64 %bits, %more
               ret i64 %both
             }}
             define i64 @entry() {attribute} {{
               %fixed = alloca i8, align 16
               %size = load volatile i64, ptr @size
               %other = alloca i8, i64 {size}, align 16
               %first = call i64 @address(ptr %fixed)
               %second = call i64 @address(ptr %other)
               %both = or i64 %first, %second
               %low = and i64 %both, 15
               ret i64 %low
             }}
             {flags}"
        );
        runs_with(&module, "caller.s", caller);
    }
}

#[test]
fn conventions_that_preserve_more_do_so() {
    let general = ["rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10"];
    for (convention, others) in
        [("preserve_mostcc", &["rax"][..]), ("preserve_allcc", &["rax", "xmm3"]), ("coldcc", &["r11", "xmm15"])]
    {
        let registers = || general.iter().chain(others);
        let before: String = registers().map(|reg| format!(" movq %rbx, %{reg}\n")).collect();
        let after: String = registers().map(|reg| format!(" movq %{reg}, %rax\n cmp %rax, %rbx\n jne 1f\n")).collect();
        let after = if others[0] == "rax" { format!(" cmp %rax, %rbx\n jne 1f\n{after}") } else { after };
        let caller = format!(
            ".globl main, scramble
             main: push %rbx\n mov $77, %ebx\n{before} call *hook(%rip)\n{after} pop %rbx\n xor %eax, %eax\n ret
             1: ud2
             scramble: xor %eax, %eax\n{} ret\n",
            registers().map(|reg| format!(" movq %rax, %{reg}\n")).collect::<String>()
        );
        let module = format!(
            "@hook = global ptr @local
             declare void @scramble()
             define internal {convention} void @local() {{\n tail call void @scramble()\n ret void\n}}"
        );
        runs_with(&module, "caller.s", &caller);
    }
}

#[test]
fn misaligned_atomics_go_to_libatomic() {
    for ty in ["i16", "i32", "i64", "i128"] {
        let module = format!(
            "define i1 @update(ptr %place) \"target-features\"=\"+cx16\" {{
               store atomic {ty} 5, ptr %place seq_cst, align 1
               %five = atomicrmw add ptr %place, {ty} 2 seq_cst, align 1
               %unused = atomicrmw or ptr %place, {ty} 8 seq_cst, align 1
               %pair = cmpxchg ptr %place, {ty} 15, {ty} %five seq_cst seq_cst, align 1
               %last = load atomic {ty}, ptr %place seq_cst, align 1
               %is_right = icmp eq {ty} %last, 5
               ret i1 %is_right
             }}"
        );
        let code = listing(&module, &["-O2"]);
        assert!(!code.contains("lock") && !code.contains("xchg"), "{code}");
        assert!(["store", "compare_exchange", "load"].iter().all(|name| code.contains(&format!("__atomic_{name}\n"))));
        runs_with(
            &module,
            "main.c",
            "_Alignas(64) char bytes[128]; char update(void *); int main() { return ~update(bytes + 63) & 1; }",
        );
    }
}

#[test]
fn code_for_a_fixed_address_needs_no_offset_table() {
    let module = "@x = external dso_local global i32\ndefine i32 @f() {\n %x = load i32, ptr @x\n ret i32 %x\n}";
    assert!(listing(module, &["--set", "x86_64.pic=false"]).contains("mov eax, [x]"));
    assert!(listing(module, &[]).contains("mov rax, [x]"));
}

#[test]
fn calls_and_frames_are_diagnosed() {
    let scratch = Scratch::new();
    let calling = |attribute: &str, own: &str| {
        format!(
            "declare void @g(ptr) {attribute}
             define void @f() {own} {{\n %slot = alloca [1000 x i8]\n call void @g(ptr %slot)\n ret void\n}}"
        )
    };
    for (module, flags, status, text) in [
        (calling("\"dontcall-error\"=\"no\"", ""), &[][..], 1, "call to 'g' declared with 'error' attribute: no"),
        (calling("\"dontcall-warn\"=\"slow\"", ""), &[], 0, "call to 'g' declared with 'warning' attribute: slow"),
        (calling("", "\"warn-stack-size\"=\"999\""), &[], 0, "stack frame size (1000) exceeds limit (999) in 'f'"),
        (calling("", ""), &["--set", "x86_64.stack-usage=true"], 0, "stack usage: 1000 static"),
        (calling("", "\"frame-pointer\"=\"some\""), &[], 1, "`frame-pointer`"),
    ] {
        let ended = compile(&scratch, &module, flags);
        assert!(ended.status == Some(status) && ended.stderr.contains(text), "{text}: {ended:?}");
    }
    assert_eq!(compile(&scratch, &calling("", "\"warn-stack-size\"=\"1000\""), &[]).stderr, "");
}

#[test]
fn wide_vectors_are_refused_where_their_registers_are_not_known() {
    let scratch = Scratch::new();
    for function in [
        "void @f(<32 x i1> %a) FEATURES {\n ret void\n}",
        "{ i32, <3 x double> } @f() FEATURES {\n ret { i32, <3 x double> } zeroinitializer\n}",
        "void @f(ptr %g) FEATURES {\n call void %g({ <16 x i32> } zeroinitializer)\n ret void\n}",
    ] {
        let with = |features| compile(&scratch, &format!("define {}", function.replace("FEATURES", features)), &[]);
        assert_eq!(with("\"target-cpu\"=\"x86-64-v2\"").status, Some(0));
        for features in ["\"target-features\"=\"+avx512f\"", "\"target-cpu\"=\"x86-64-v4\""] {
            assert!(with(features).stderr.contains("in the registers of AVX"), "{function} with {features}");
        }
    }
}
