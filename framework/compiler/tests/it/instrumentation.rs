//! Hooks, the calls and the patchable bytes that tracers ask for, and what sanitisers need of the optimiser.

use std::process::Command;

use heddle::plugin::{Function, Hook, MachineCode, Module, Pass, Stage};
use heddle::{Compiler, Imports};

use crate::support::{Finish, LEVELS, Scratch, case, heddle};

#[test]
fn tracers_find_their_calls_and_their_bytes() {
    let scratch = Scratch::new();
    let (source, object, program) =
        (case("instrumentation/traced.ll"), scratch.path("traced.o"), scratch.path("traced"));
    let check = |module: &std::path::Path, flag: &str| {
        let mut compile = heddle(["compile", "--verify-each", flag, "--cache"]);
        compile.arg(scratch.path("cache")).arg(module).arg("-o").arg(&object).succeed();
        let mut link = Command::new("gcc");
        link.arg(case("instrumentation/driver.c"))
            .arg(&object)
            .args(["-Wl,--gc-sections", "-o"])
            .arg(&program)
            .succeed();
        Command::new(&program).succeed();
    };
    // The last is a cache hit.
    for level in LEVELS.into_iter().chain(["-O2"]) {
        check(&source, level);
    }
    check(&source, "--passes=always-inline");
    for name in ["again.ll", "again.hdl"] {
        heddle(["opt", "-O2", "-o"]).arg(scratch.path(name)).arg(&source).succeed();
        check(&scratch.path(name), "-O2");
    }
    let sections = Command::new("readelf").arg("-SW").arg(&object).succeed();
    let linked = sections.lines().filter(|line| line.contains(" WAL"));
    assert_eq!(linked.count(), 3, "each list goes with the section of its code: {sections}");
    let refusal = heddle(["compile", "--disable=instrument-late", "-o-"]).arg(&source).fail();
    assert!(refusal.contains("instrument-function-entry-inlined"), "{refusal}");
}

/// `@run` leaves in three ways: without a frame, with one, and by a tail call.
const EXITS: &str = "
    @trail = global i64 0
    define i32 @leaf(i32 %x) noinline { ret i32 %x }
    define i32 @run(i32 %way) {
      switch i32 %way, label %bare [ i32 1, label %framed  i32 2, label %jump ]
    bare:
      ret i32 10
    framed:
      %one = call i32 @leaf(i32 %way)
      %sum = add i32 %one, 10
      ret i32 %sum
    jump:
      %result = musttail call i32 @leaf(i32 12)
      ret i32 %result
    }
    define i64 @take_trail() { %trail = load volatile i64, ptr @trail  store volatile i64 0, ptr @trail  ret i64 %trail }";

/// Each hook appends its digit to `@trail`. The bytes mask the return address, and so need the stack as the call left it.
fn add_hooks(function: &mut Function) {
    if function.name() != "run" {
        return;
    }
    for (hook, digit) in [(Hook::Entry, 1), (Hook::Exit, 2), (Hook::Entry, 3), (Hook::Exit, 4)] {
        function.add_hook(hook, &format!("shlq $4, trail(%rip)\njmp 1f\nud2\n1: orq ${digit}, trail(%rip)"));
    }
    for hook in [Hook::Entry, Hook::Exit] {
        function.add_hook_bytes(hook, &[0x48, 0xf7, 0x14, 0x24]);
    }
}

fn exits() -> heddle::Module {
    heddle::Module::from_bytes("exits.ll", EXITS).unwrap()
}

#[test]
fn hooks_nest_around_every_way_through_a_function() {
    // A later change of attributes must not lose them.
    let make_cold = |module: &mut Module| {
        let run = module.find_symbol("run").unwrap();
        let mut info = *module.symbol_info(run);
        let mut parts = info.signature.parts();
        parts.attributes |= heddle::plugin::Attributes::COLD;
        info.signature = parts.intern();
        module.set_symbol_info(run, info);
    };
    for (level, stage) in [(0, Stage::Start), (2, Stage::Start), (2, Stage::Codegen)] {
        let mut options = heddle::Options::default();
        options.level = level;
        let mut compiler = Compiler::new(options);
        let passes = [Pass::new("hooks", add_hooks).stage(stage), Pass::module("cold", make_cold).stage(Stage::Late)];
        compiler.add_passes(passes).unwrap();
        let jit = compiler.jit(exits(), &Imports::new()).unwrap();
        for way in 0..3 {
            // SAFETY: the module is ours, those are the functions' types, and `jit` outlives the calls.
            let outcome = unsafe {
                let result = jit.function::<extern "C" fn(i32) -> i32>("run").unwrap()(way);
                (result, jit.function::<extern "C" fn() -> u64>("take_trail").unwrap()())
            };
            assert_eq!(outcome, (10 + way, 0x3124), "at level {level}, in {stage:?}");
        }
    }
}

#[test]
fn a_hook_that_cannot_be_written_is_an_error() {
    let error = |target, pass: Pass| {
        let mut compiler = Compiler::default();
        let plain = Pass::target("plain", |function: &mut Function| function.emit_code(&MachineCode::default()));
        compiler.add_passes([pass.stage(Stage::Start), plain]).unwrap();
        compiler.compile(exits(), target).unwrap_err().to_string()
    };
    assert!(error("plain", Pass::new("hooks", add_hooks)).contains("the target takes no hooks"));
    let nonsense = Pass::new("hooks", |function: &mut Function| function.add_hook(Hook::Exit, "frobnicate"));
    assert!(error("x86_64", nonsense).contains("in a hook"));
}

#[test]
fn what_sanitisers_read_survives() {
    let module = "@a = global i32 0, no_sanitize_address, no_sanitize_hwaddress
        @b = global i32 0, sanitize_address_dyninit
        declare noundef i32 @g(ptr noundef nonnull)
        define i32 @f(ptr noundef %p) #0 {
          store ptr null, ptr %p, !tbaa !0
          %x = call noundef i32 @g(ptr noundef nonnull %p)
          ret i32 %x
        }
        attributes #0 = { nounwind sanitize_memory }
        !0 = !{!1, !1, i64 0}
        !1 = !{!\"vtable pointer\", !2, i64 0}
        !2 = !{!\"Simple C++ TBAA\"}";
    let scratch = Scratch::new();
    let optimized = |module: &str| heddle(["opt", "-O2"]).arg(scratch.write("module.ll", module)).succeed();
    let text = optimized(module);
    for kept in [", no_sanitize_address, no_sanitize_hwaddress", ", sanitize_address_dyninit", "\"vtable pointer\""] {
        assert!(text.contains(kept), "{kept} is not in {text}");
    }
    assert_eq!(text.matches("noundef").count(), 5, "{text}");
    assert!(!optimized(&module.replace("sanitize_memory", "")).contains("noundef"));
}
