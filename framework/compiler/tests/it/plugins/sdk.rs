//! What the SDK promises, shown by passes that are part of the test.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use heddle::plugin::analysis::{Dominators, Loops};
use heddle::plugin::code::{PartKind, Reloc, RelocKind};
use heddle::plugin::{
    Access, Attributes, Block, Cloner, Component, Error, Function, Inst, Linkage, MachineCode, Module, Opcode, Pass,
    Signature, Stage, Symbol, SymbolFlags, Type, Value, Variable,
};
use heddle::{Compiler, Imports, Options};

const PROGRAM: &str = r#"
@base = internal global i32 5
@table = constant { i32, ptr } { i32 7, ptr getelementptr (i8, ptr @base, i64 2) }

define internal i32 @sum(i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %total = phi i32 [ 0, %entry ], [ %more, %latch ]
  %bit = and i32 %i, 3
  switch i32 %bit, label %latch [ i32 1, label %odd  i32 3, label %odd ]
odd:
  %triple = mul i32 %i, 3
  br label %latch
latch:
  %term = phi i32 [ %i, %loop ], [ %triple, %odd ]
  %more = add i32 %total, %term
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %more
}

define i32 @answer() {
  %n = load i32, ptr @base
  %result = call i32 @sum(i32 %n)
  ret i32 %result
}
"#;
/// 0 + 3 + 2 + 9 + 4.
pub const ANSWER: i32 = 18;

pub fn compiler(level: u32, passes: impl IntoIterator<Item = Pass>) -> Compiler {
    let mut options = Options::default();
    (options.level, options.verify_each) = (level, true);
    let mut compiler = Compiler::new(options);
    compiler.add_passes(passes).unwrap();
    compiler
}

fn program() -> heddle::Module {
    heddle::Module::from_bytes("program.ll", PROGRAM).unwrap()
}

pub fn answer(level: u32, passes: impl IntoIterator<Item = Pass>) -> i32 {
    let mut jit = compiler(level, passes).jit(program(), &Imports::new()).unwrap();
    // SAFETY: the module is ours, that is the function's type, and `jit` outlives the call.
    unsafe {
        jit.initialize();
        jit.function::<extern "C" fn() -> i32>("answer").unwrap()()
    }
}

pub fn text(level: u32, target: &str, pass: Pass) -> String {
    String::from_utf8(compiler(level, [pass]).compile(program(), target).unwrap()).unwrap()
}

#[track_caller]
pub fn fails(target: &str, pass: Pass, words: &[&str]) {
    let message = compiler(0, [pass]).compile(program(), target).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)) && !message.contains("internal error"), "{message}");
}

pub fn on_functions(run: fn(&mut Function)) -> Pass {
    Pass::new("test", run).stage(Stage::Start)
}

pub fn on_module(run: fn(&mut Module)) -> Pass {
    Pass::module("test", run).stage(Stage::Start)
}

pub fn find(function: &Function, opcode: Opcode) -> Value {
    function.instruction_list().into_iter().find(|&value| function.opcode(value) == opcode).unwrap()
}

#[test]
fn a_module_pass_clones_and_calls_a_function_in_any_stage() {
    fn add_second_sum(module: &mut Module) {
        let copy = module.clone_function(module.find_symbol("sum").unwrap(), "sum.copy");
        module.edit(module.find_symbol("answer").unwrap(), |function| {
            let ret = find(function, Opcode::Ret);
            let (first, two) = (function.operand(ret, 0), function.int(Type::I32, 2));
            let mut code = function.before(ret);
            let second = code.call(copy, &[two]);
            let both = code.binary(Opcode::Add, first, second);
            function.set_operand(ret, 0, both);
        });
    }
    for &stage in Stage::ALL {
        for level in [0, 2] {
            assert_eq!(answer(level, [Pass::module("test", add_second_sum).stage(stage)]), ANSWER + 3, "{stage:?}");
        }
    }
}

/// `@sum` has been found to have no effects by then, so a stale summary would let its new store be ignored.
#[test]
fn a_module_pass_outdates_what_was_inferred() {
    fn add_store(module: &mut Module) {
        let flag = module.add_variable(&Variable::new("flag", 4, 4).thread_local());
        module.edit(module.find_symbol("sum").unwrap(), |function| {
            let mut code = function.at_start(Block::ENTRY);
            let (address, hundred) = (code.thread_local(flag), code.int(Type::I32, 100));
            code.store(address, hundred, Access::aligned(4));
        });
        module.edit(module.find_symbol("answer").unwrap(), |function| {
            let ret = find(function, Opcode::Ret);
            let mut code = function.before(ret);
            let address = code.thread_local(flag);
            let flag = code.load(Type::I32, address, Access::aligned(4));
            function.set_operand(ret, 0, flag);
        });
    }
    assert_eq!(answer(2, [Pass::module("test", add_store).stage(Stage::Late)]), 100);
}

/// Wherever it stands, no later pass may take `@sum` for a function that leaves the counter alone.
#[test]
fn instrumentation_outdates_what_was_inferred() {
    fn count_calls(function: &mut Function) {
        let counter = function.add_variable(&Variable::new("calls", 4, 4));
        let (counter, access) = (function.address(counter, 0), Access::aligned(4));
        let mut code = function.at_start(Block::ENTRY);
        let old = code.load(Type::I32, counter, access);
        let new = code.binary_int(Opcode::Add, old, 1);
        code.store(counter, new, access);
        if function.name() == "answer" {
            let ret = find(function, Opcode::Ret);
            let (result, mut code) = (function.operand(ret, 0), function.before(ret));
            let calls = code.load(Type::I32, counter, access);
            let both = code.binary(Opcode::Add, result, calls);
            function.set_operand(ret, 0, both);
        }
    }
    for &stage in Stage::ALL {
        for name in ["a-first", "z-last"] {
            assert_eq!(answer(2, [Pass::new(name, count_calls).stage(stage)]), ANSWER + 2, "{name} in {stage:?}");
        }
    }
}

#[test]
fn a_pass_in_the_last_stage_need_not_know_what_is_legal() {
    let widen = |function: &mut Function| {
        let ret = find(function, Opcode::Ret);
        let (result, mut code) = (function.operand(ret, 0), function.before(ret));
        let wide = code.cast(Opcode::ZExt, result, Type::int(200));
        let doubled = code.binary(Opcode::Add, wide, wide);
        let result = code.cast(Opcode::Trunc, doubled, Type::I32);
        function.set_operand(ret, 0, result);
    };
    assert_eq!(answer(0, [Pass::new("widen", widen).stage(Stage::Codegen)]), 4 * ANSWER);
}

#[test]
fn a_module_pass_replaces_data_and_adds_a_constructor() {
    let pass = on_module(|module| {
        let base = module.find_symbol("base").unwrap();
        module.replace_variable(&Variable::new("base", 4, 4).bytes(&[1]));
        let double = module.add_function("double", Signature::new(Type::VOID, &[]), Linkage::Internal);
        module.edit(double, |function| {
            let address = function.address(base, 0);
            let mut code = function.at_end(Block::ENTRY);
            let old = code.load(Type::I32, address, Access::aligned(4));
            let new = code.binary(Opcode::Add, old, old);
            code.store(address, new, Access::aligned(4));
            function.set_return(Block::ENTRY, None);
        });
        module.add_constructor(double, 65535);
    });
    assert_eq!(answer(2, [pass]), 3);
}

#[test]
fn a_module_pass_changes_linkage_attributes_and_signatures() {
    let pass = on_module(|module| {
        let sum = module.find_symbol("sum").unwrap();
        let mut info = *module.symbol_info(sum);
        let mut parts = info.signature.parts();
        parts.attributes = Attributes::COLD;
        (info.linkage, info.signature) = (Linkage::WeakOdr, parts.intern());
        module.set_symbol_info(sum, info);
        let wider = Signature::new(Type::I32, &[Type::F64]);
        module.edit(module.find_symbol("answer").unwrap(), |function| function.set_signature(wider));
    });
    let text = text(0, "llvm", pass);
    assert!(text.contains("define weak_odr i32 @sum") && text.contains("@answer(double"), "{text}");
    assert!(text.contains("cold") && !text.contains("noinline"), "{text}");
}

#[test]
fn what_a_pass_marks_as_used_the_linker_keeps() {
    let pass = on_module(|module| {
        module.add_variable(&Variable::new("added", 4, 4).flags(SymbolFlags::USED));
        let base = module.find_symbol("base").unwrap();
        let mut info = *module.symbol_info(base);
        info.flags |= SymbolFlags::USED;
        module.set_symbol_info(base, info);
    });
    let text = text(2, "llvm", pass);
    let kept = text.lines().find(|line| line.starts_with("@llvm.used")).unwrap_or_default();
    assert!(kept.contains("@added") && kept.contains("@base"), "{text}");
}

#[test]
fn a_module_pass_has_its_analyses_and_its_diagnostics() {
    let pass = on_module(|module| {
        for &function in module.functions() {
            module
                .edit(function, |function| function.note(None, &format!("{} loops", Loops::of(function).ids().len())));
        }
        module.warn(None, "done");
    });
    let mut compiler = compiler(0, [pass.requires(Loops::NAME)]);
    compiler.compile(program(), "llvm").unwrap();
    let messages = compiler.messages().iter().map(|message| message.lines().next().unwrap().split_once(' ').unwrap().1);
    assert_eq!(messages.collect::<Vec<_>>(), ["note: 1 loops [test]", "note: 0 loops [test]", "warning: done [test]"]);
}

#[test]
fn a_prologue_reads_the_data_that_the_output_needs() {
    fn describe_variables(module: &mut Module) {
        for &symbol in
            module.symbols().iter().filter(|&&symbol| module.symbol_info(symbol).size != 0).collect::<Vec<_>>()
        {
            let mut first = [0];
            module.read_variable(symbol, 0, &mut first);
            let pointers = module.pointers(symbol).unwrap().iter();
            let pointers = pointers.map(|found| (found.offset, module.symbol_name(found.target), found.addend));
            module.emit_text(&format!("{} {first:?} {:?}\n", module.symbol_name(symbol), pointers.collect::<Vec<_>>()));
        }
    }
    let target =
        Pass::text_target("list", |function: &mut Function| function.emit_text(&format!("{}\n", function.name())));
    let target = target.prologue(describe_variables).epilogue(|module: &mut Module| module.emit_text("end\n"));
    assert_eq!(text(0, "list", target), "base [5] []\ntable [7] [(8, \"base\", 2)]\nsum\nanswer\nend\n");
}

#[test]
fn cloning_any_blocks_leaves_the_program_as_it_was() {
    for seed in 0..40 {
        let clone_at_random = move |function: &mut Function| {
            let (mut random, mut cloner) = (fastrand::Rng::with_seed(seed), Cloner::new(function));
            for _ in 0..3 {
                let blocks =
                    function.collect(function.blocks().filter(|&block| block != Block::ENTRY && random.bool()));
                let edges = function
                    .blocks()
                    .flat_map(|from| (0..function.successors(from).len()).map(move |edge| (from, edge)));
                let enters = |&(from, edge): &(Block, usize)| blocks.contains(&function.successors(from)[edge]);
                let entering = function.collect(edges.filter(enters).filter(|_| random.bool()));
                cloner.clone_blocks(function, &blocks, &entering);
            }
        };
        assert_eq!(answer(seed as u32 % 3, [Pass::new("test", clone_at_random).stage(Stage::Start)]), ANSWER, "{seed}");
    }
}

#[test]
fn an_analysis_runs_again_only_after_an_edit() {
    const SIZE: Component<u32> = Component::list("size");
    let log = Arc::new(Mutex::new(Vec::new()));
    let runs = log.clone();
    let size = Pass::analysis("size", move |function: &mut Function| {
        runs.lock().unwrap().extend((function.name() == "answer").then_some(function.instruction_count()));
        function.set_component(&SIZE, &[function.instruction_count() as u32]);
    });
    let reader = |name| {
        let check =
            |function: &mut Function| assert_eq!(function.component(&SIZE), [function.instruction_count() as u32]);
        Pass::new(name, check).requires("size").stage(Stage::Start)
    };
    let editor = Pass::new("c", |function: &mut Function| _ = function.add_slot(4, 4)).stage(Stage::Start);
    assert_eq!(answer(0, [size.provides(&SIZE), reader("a"), reader("b"), editor, reader("d")]), ANSWER);
    assert_eq!(*log.lock().unwrap(), [3, 4]);
}

#[test]
fn a_failure_within_a_module_pass_names_the_function() {
    let broken = on_module(|module| {
        let sum = module.functions()[0];
        module.edit(sum, |function| _ = function.add_block());
        unreachable!("the pass has stopped");
    });
    fails("llvm", broken, &["in @sum", "`test`", "left the IR broken"]);
    let refusing = on_module(|module| {
        let sum = module.functions()[0];
        module.edit(sum, |function| Err(Error::at(find(function, Opcode::Mul), "no products")));
    });
    fails("llvm", refusing, &["program.ll:14:3", "no products", "@sum"]);
}

#[test]
fn a_callees_failure_is_reported_before_its_callers() {
    let text = "define void @caller() { call void @callee()  ret void }  define void @callee() { ret void }";
    for stage in [Stage::Start, Stage::Late] {
        let refuse = |name: &'static str| {
            Pass::new(name, move |function| if function.name() == name { Err(Error::new("no")) } else { Ok(()) })
        };
        let mut compiler = compiler(2, [refuse("caller").stage(stage), refuse("callee").stage(Stage::Start)]);
        let error = compiler.compile(heddle::Module::from_bytes("f.ll", text).unwrap(), "llvm").unwrap_err();
        assert!(error.to_string().contains("in @callee"), "{error}");
    }
}

#[test]
fn the_host_refuses_what_would_mislead_it() {
    let refused = |pass, why| fails("llvm", pass, &["`test`", why]);
    refused(on_functions(|function| _ = Dominators::of(function)), "must require `dominators`");
    let overwrite = on_functions(|function| function.set_component(&Dominators::PREORDER, &[]));
    refused(overwrite.requires(Dominators::NAME), "only `dominators` may set");
    refused(on_functions(|function| function.set_personality(Symbol::new(999))), "no such symbol");
    refused(on_functions(|function| _ = function.declare("f", Signature::from_raw(0))), "no valid signature");
    refused(on_functions(|function| _ = function.add_variable(&Variable::new("base", 8, 8))), "a different `base`");
    refused(on_functions(|function| _ = function.option_text("absent")), "no option `absent`");
    let stale_immediate = on_functions(|function| {
        let slot = function.add_slot(4, 4);
        function.after(slot).insert(Inst::new(Opcode::Load, Type::I32).with_imm(u64::MAX << 40), &[slot]);
    });
    refused(stale_immediate, "stands for nothing");
    refused(
        on_module(|module| _ = module.clone_function(module.find_symbol("sum").unwrap(), "answer")),
        "already defines",
    );
    refused(on_module(|module| module.edit(module.find_symbol("base").unwrap(), |_| ())), "not a function with a body");
    refused(
        on_module(|module| module.read_variable(module.find_symbol("base").unwrap(), 1, &mut [0; 4])),
        "only 4 bytes",
    );

    let wild = Pass::target("wild", |function: &mut Function| {
        let mut code = MachineCode::default();
        let (symbol, kind) = (function.symbol(), RelocKind::Absolute64);
        code.code.relocs.push(Reloc { offset: 1 << 20, symbol, addend: 0, kind, part: PartKind::Code });
        function.emit_code(&code);
    });
    fails("wild", wild, &["`wild`", "outside its part"]);
}

/// The refused edit has already moved the operand pool.
#[test]
fn a_function_can_be_read_after_a_refusal_is_caught() {
    let stubborn = on_functions(|function| {
        let before = function.to_string();
        let mut operands = vec![function.int(Type::I32, 1); 100_000];
        operands.push(Value::NONE);
        let insert = || function.at_end(Block::ENTRY).insert(Inst::new(Opcode::Add, Type::I32), &operands);
        assert!(catch_unwind(AssertUnwindSafe(insert)).is_err());
        assert_eq!(function.to_string(), before);
    });
    fails("llvm", stubborn, &["`test`", "the host refuses"]);
}

#[test]
fn two_forms_of_a_new_symbol_are_an_error_whichever_comes_first() {
    let fickle = on_functions(|function| {
        let params = function.signature().param_types();
        let (hook, arguments) =
            (function.declare("hook", Signature::new(Type::VOID, params)), function.arguments().to_vec());
        function.at_start(Block::ENTRY).call(hook, &arguments);
    });
    fails("llvm", fickle, &["`test`", "`hook`", "another form"]);
}
