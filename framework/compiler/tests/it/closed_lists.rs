//! What the input asks for is honoured, or refused by name; and IR that goes on to LLVM still asks for it.

use heddle::plugin::{Function, Pass, Stage, Subject};
use heddle::{Compiler, Module};

use crate::support::{Finish, Scratch, heddle};

const FLAGS: &str = "!llvm.module.flags = !{!0}\n!0 = ";

/// The module is refused, from text and from saved IR, and both still hold `kept` when they are written as text.
#[track_caller]
fn refused_but_kept(text: &str, refusal: &str, kept: &str) {
    let scratch = Scratch::new();
    let (module, saved) = (scratch.write("module.ll", text), scratch.path("module.hdl"));
    heddle(["opt", "-o"]).arg(&saved).arg(&module).succeed();
    for input in [module, saved] {
        for level in ["-O0", "-O2"] {
            let error = heddle(["compile", level, "-o-"]).arg(&input).fail();
            assert!(error.contains(&format!("the {refusal} is not supported")), "{error}");
        }
        let written = heddle(["compile", "--target=llvm", "-o-"]).arg(&input).succeed();
        assert!(written.contains(kept), "{kept} is not in {written}");
    }
}

#[test]
fn attributes_of_functions_and_calls() {
    for (attribute, name) in [
        ("speculative_load_hardening", "speculative_load_hardening"),
        ("sanitize_address", "sanitize_address"),
        ("from_a_later_llvm(3)", "from_a_later_llvm"),
        ("\"split-stack\"", "split-stack"),
        ("\"use-soft-float\"=\"true\"", "use-soft-float=true"),
    ] {
        for code in ["define void @f() #0 { ret void }", "define void @f(ptr %p) {\ncall void %p() #0\nret void\n}"] {
            let text = format!("{code}\nattributes #0 = {{ {attribute} }}");
            refused_but_kept(&text, &format!("function attribute `{name}`"), attribute);
        }
    }
}

#[test]
fn features_conventions_and_flags() {
    for feature in ["+retpoline-indirect-calls", "+soft-float", "+frobnicate", "+reserve-r12"] {
        let text = format!("define void @f() \"target-features\"=\"+sse2,-avx,{feature}\" {{ ret void }}");
        refused_but_kept(&text, &format!("target feature `{feature}`"), feature);
    }
    for convention in ["x86_regcallcc", "swiftcc", "cc 777"] {
        let text = format!("define {convention} void @f() {{ ret void }}");
        refused_but_kept(&text, &format!("calling convention `{convention}`"), convention);
    }
    for (flag, name) in [("!\"Code Model\", i32 4", "Code Model=4"), ("!\"new\", !\"text\"", "new=text")] {
        refused_but_kept(&format!("{FLAGS}!{{i32 1, {flag}}}"), &format!("module flag `{name}`"), flag);
    }
    let libraries = "!llvm.dependent-libraries = !{!0}\n!0 = !{!\"m\"}";
    refused_but_kept(libraries, "metadata `llvm.dependent-libraries`", libraries);
}

#[test]
fn inlining_hides_nothing_and_unused_code_asks_for_nothing() {
    let callee = "define internal void @callee() alwaysinline safestack { ret void }\n";
    let scratch = Scratch::new();
    heddle(["compile", "-o-"]).arg(scratch.write("unused.ll", callee)).succeed();
    let used = scratch.write("used.ll", format!("{callee}define void @f() {{\ncall void @callee()\nret void\n}}"));
    assert!(heddle(["compile", "-o-"]).arg(used).fail().contains("`safestack` is not supported; in @callee"));
}

#[test]
fn a_pass_accepts_its_own_names() {
    let module = || Module::from_bytes("marked", "define void @f() \"my-mark\"=\"3\" { ret void }").unwrap();
    let mut compiler = Compiler::default();
    assert!(compiler.compile(module(), "x86_64").unwrap_err().to_string().contains("`my-mark=3`"));
    let pass = Pass::new("mine", |function: &mut Function<'_>| {
        function.warn(None, function.signature().attribute("my-mark").unwrap());
    });
    compiler.add_passes([pass.stage(Stage::Start).accepts(Subject::FunctionAttribute, "other, my-*")]).unwrap();
    compiler.compile(module(), "x86_64").unwrap();
    assert!(compiler.messages()[0].contains("warning: 3"), "{:?}", compiler.messages());
}

#[test]
fn a_pass_reads_flags_and_rejects_at_the_source_line() {
    let scratch = Scratch::new();
    let source = scratch.write("a.c", "void f(void) {\n    return;\n}\n");
    let text = format!(
        "define void @f() !dbg !1 {{\nret void, !dbg !2\n}}\n{FLAGS}!{{i32 1, !\"wchar_size\", i32 4}}
        !1 = distinct !DISubprogram(name: \"f\", file: !3, line: 1)
        !2 = !DILocation(line: 2, column: 5, scope: !1)
        !3 = !DIFile(filename: \"a.c\", directory: \"{}\")",
        source.parent().unwrap().display()
    );
    let pass = Pass::new("mine", |function: &mut Function<'_>| {
        let (size, absent) = (function.flag("wchar_size"), function.flag("absent"));
        function.reject(None, &format!("{size:?} {absent:?} {}", function.target().vector_bits));
        function.reject(Some(function.terminator(heddle::plugin::Block::ENTRY)), "no");
    });
    let mut compiler = Compiler::default();
    compiler.add_passes([pass.stage(Stage::Start)]).unwrap();
    let error = compiler.compile(Module::from_bytes("a.ll", text).unwrap(), "llvm").unwrap_err().to_string();
    assert!(error.starts_with("a.c:2:5: error: no [mine]\n    return;\n    ^\na.ll:2:1: note"), "{error}");
    assert!(compiler.messages()[0].starts_with("a.c:1: error: Some(4) None 128"), "{:?}", compiler.messages());
}
