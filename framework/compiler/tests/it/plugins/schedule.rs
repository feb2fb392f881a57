//! Where passes stand, what their names mean, and when analyses run.

use std::sync::{Arc, Mutex};

use heddle::plugin::analysis::Dominators;
use heddle::plugin::{Block, Component, Function, Module, Opcode, Pass, Stage};
use heddle::{Compiler, Options};
use serde_json::Value;

use crate::support::{Finish, heddle};

/// What passes have noted, in order.
#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn note(&self, note: impl ToString) {
        self.0.lock().unwrap().push(note.to_string());
    }

    /// A pass that notes its name.
    fn pass(&self, name: &'static str) -> Pass {
        let log = self.clone();
        Pass::new(name, move |_| log.note(name))
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }
}

const SLOT: &str =
    "define i32 @f() { %slot = alloca i32  store i32 1, ptr %slot  %x = load i32, ptr %slot  ret i32 %x }";

fn compile(
    target: &str,
    set: impl FnOnce(&mut Options),
    passes: impl IntoIterator<Item = Pass>,
) -> heddle::Result<String> {
    let mut options = Options::default();
    set(&mut options);
    let mut compiler = Compiler::new(options);
    compiler.add_passes(passes)?;
    Ok(String::from_utf8_lossy(&compiler.compile(heddle::Module::from_bytes("f.ll", SLOT)?, target)?).into_owned())
}

fn names(list: &str) -> Vec<String> {
    list.split_whitespace().map(String::from).collect()
}

#[test]
fn a_pass_stands_in_a_stage_several_times() {
    let log = Log::default();
    let passes = || {
        let twice = log.pass("z").stage(Stage::Late).stage(Stage::Late).instance("z-again").after("m");
        [twice, log.pass("m").stage(Stage::Late).after("z"), log.pass("a").stage(Stage::Late).after("z-again")]
    };
    for (disabled, expected) in [("", "z m z a"), ("z-again", "z m a"), ("z", "m a")] {
        compile("llvm", |options| options.disabled = names(disabled), passes()).unwrap();
        assert_eq!(log.take(), expected);
    }
    compile("llvm", |options| options.passes = Some(names("z-again m")), passes()).unwrap();
    assert_eq!(log.take(), "z m");
    let clash = [log.pass("a").stage(Stage::Late).instance("b"), log.pass("b")];
    assert!(compile("llvm", |_| (), clash).unwrap_err().to_string().contains("two passes named `b`"));
}

#[test]
fn an_instance_may_be_for_some_targets_only() {
    let log = Log::default();
    let passes = || {
        let tidy = log.pass("tidy").stage(Stage::Late).stage(Stage::Codegen).instance("tidy-up").only_with("messy");
        [tidy, Pass::text_target("plain", |_| ()), Pass::text_target("mess", |_| ()).capability("messy")]
    };
    for (target, disabled, expected) in
        [("plain", "", "tidy"), ("mess", "", "tidy tidy"), ("mess", "tidy", "tidy"), ("mess", "tidy tidy-up", "")]
    {
        compile(target, |options| options.disabled = names(disabled), passes()).unwrap();
        assert_eq!(log.take(), expected, "{target} without {disabled}");
    }
}

#[test]
fn a_pass_cleans_up_after_a_module_pass() {
    let log = Log::default();
    let edit = |module: &mut Module| {
        let first = module.functions()[0];
        module.edit(first, |function| _ = function.add_slot(4, 4));
    };
    let passes = [
        Pass::module("edit", edit).stage(Stage::Start),
        log.pass("idle").stage(Stage::Start),
        log.pass("after-edit").stage(Stage::Start).cleans_up_after("edit"),
        log.pass("after-idle").stage(Stage::Start).cleans_up_after("idle"),
    ];
    compile("llvm", |_| (), passes).unwrap();
    assert_eq!(log.take(), "after-edit idle");
}

#[test]
fn a_pass_is_skipped_where_it_has_nothing_to_look_for() {
    let log = Log::default();
    let spin = |function: &mut Function| {
        let block = function.add_block();
        function.set_jump(Block::ENTRY, block);
        function.set_jump(block, block);
    };
    let passes = [
        log.pass("slots").stage(Stage::Start).looks_for(&[Opcode::Call, Opcode::Alloca]),
        log.pass("calls").stage(Stage::Start).looks_for(&[Opcode::Call]),
        log.pass("loops").stage(Stage::Start).looks_for_loops(),
        log.pass("late-slots").stage(Stage::Late).looks_for(&[Opcode::Alloca]),
        log.pass("a-loop").stage(Stage::Late).looks_for_loops().before("spin"),
        Pass::new("spin", spin).stage(Stage::Late),
        log.pass("new-loop").stage(Stage::Late).looks_for_loops().after("spin"),
    ];
    compile("llvm", |_| (), passes).unwrap();
    assert_eq!(log.take(), "slots new-loop");
}

#[test]
fn a_cycle_through_heddles_passes_is_an_error_with_its_reasons() {
    let torn =
        Pass::new("torn", |_| ()).stage(Stage::Early).after("unroll").because("it wants no loops").before("sroa");
    let message = compile("llvm", |_| (), [torn]).unwrap_err().to_string();
    let words = ["cycle", "`torn`", "after `unroll`: it wants no loops", "after `sroa`: a counter"];
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_bare_name_is_a_plugins_and_a_qualified_one_heddles() {
    const OWN: Component<u32> = Component::list("dominators.preorder");
    const HEDDLES: Component<u32> = Component::list("heddle.dominators.preorder");
    let log = Log::default();
    let passes = || {
        let log = log.clone();
        let read = move |function: &mut Function| {
            let has_slot = function.instruction_list().iter().any(|&it| function.opcode(it) == Opcode::Alloca);
            log.note(format!("{:?}{:?}{has_slot}", function.component(&OWN), function.component(&HEDDLES)));
        };
        let sroa = Pass::new("sroa", read).requires("dominators").requires("heddle.dominators");
        [
            Pass::analysis("dominators", |function| function.set_component(&OWN, &[7])).provides(&OWN),
            sroa.stage(Stage::Early).after("heddle.sroa").before("simplify"),
        ]
    };
    for (listed, expected, has_slot) in
        [(None, "[7][0]false", false), (Some("sroa"), "[7][0]true", true), (Some("heddle.sroa"), "", false)]
    {
        let text = compile("llvm", |options| options.passes = listed.map(names), passes()).unwrap();
        assert_eq!((&*log.take(), text.contains("alloca")), (expected, has_slot), "{listed:?}");
    }
    assert!(compile("llvm", |_| (), [Pass::new("heddle.x", |_| ())]).unwrap_err().to_string().contains("reserved"));
    assert!(compile("llvm", |options| options.disabled = names("heddle.x"), [Pass::new("x", |_| ())]).is_err());
}

#[test]
fn a_true_claim_saves_a_run_and_a_false_one_is_caught() {
    const SIZE: Component<u32> = Component::list("size");
    let log = Log::default();
    let passes = |edit: fn(&mut Function)| {
        let noted = log.clone();
        let measure = move |function: &mut Function| {
            noted.note("size");
            function.set_component(&SIZE, &[function.instruction_count() as u32]);
        };
        [
            Pass::analysis("size", measure).provides(&SIZE),
            Pass::new("edit", edit).requires("size").preserves("size").stage(Stage::Start),
            log.pass("read").requires("size").stage(Stage::Start),
        ]
    };
    let keep_size = |function: &mut Function| {
        let (ret, zero) = (function.terminator(Block::ENTRY), function.int(heddle::plugin::Type::I32, 0));
        function.set_operand(ret, 0, zero);
    };
    for (verifies, expected) in [(false, "size read"), (true, "size size read")] {
        compile("llvm", |options| options.verify_each = verifies, passes(keep_size)).unwrap();
        assert_eq!(log.take(), expected);
    }
    let grow = passes(|function| _ = function.add_slot(4, 4));
    let message = compile("llvm", |options| options.verify_each = true, grow).unwrap_err().to_string();
    assert!(message.contains("in @f, the pass `edit`") && message.contains("claims to preserve `size`"), "{message}");

    let split = Pass::new("split", |function| _ = function.split_block(function.terminator(Block::ENTRY)));
    let split = split.requires(Dominators::NAME).preserves(Dominators::NAME).stage(Stage::Start);
    let message = compile("llvm", |options| options.verify_each = true, [split]).unwrap_err().to_string();
    assert!(message.contains("claims to preserve `dominators`"), "{message}");
}

/// Plugins name their neighbours, and rely on these.
const RELEASED: [(&str, &str); 4] = [
    ("early", "always-inline sroa unroll simplify"),
    ("inline", "inline sroa gvn simplify"),
    ("scalar", "tail-recursion unroll simplify sroa gvn infer-attributes"),
    ("late", "sccp rotate licm sroa vectorize unroll reduce-strength simplify-late tail-calls gcm"),
];

#[test]
fn the_released_passes_keep_their_order_and_say_why() {
    let schedule: Value = heddle(["passes", "--format=json"]).succeed().parse().unwrap();
    for (stage, released) in RELEASED.map(|(stage, released)| (stage, names(released))) {
        let steps = schedule["schedule"].as_array().unwrap().iter().filter(|step| step["stage"] == stage);
        let steps: Vec<&Value> = steps.filter(|step| released.iter().any(|name| step["instance"] == *name)).collect();
        assert_eq!(steps.iter().map(|step| step["instance"].as_str().unwrap()).collect::<Vec<_>>(), released);
        // A constraint holds each to the one before, so that no plugin's can part them.
        for (step, previous) in steps[1..].iter().zip(&released) {
            assert!(step["reason"].as_str().unwrap().contains(&format!("it runs after {previous}: ")), "{step}");
        }
    }
    assert!(heddle(["passes"]).succeed().contains("it runs after sroa: a counter must be a phi"));
}

#[test]
fn a_triple_chooses_the_target() {
    let mut compiler = Compiler::default();
    let target = |name| Pass::text_target(name, move |function| function.emit_text(name));
    compiler.add_passes([target("toy").triple("toy-"), target("a-rival").triple("x86_64")]).unwrap();
    let mut compile = |triple: &str| {
        let text = format!("target triple = \"{triple}\"\ndefine void @f() {{ ret void }}");
        compiler.compile(heddle::Module::from_bytes("f.ll", text).unwrap(), "")
    };
    assert_eq!(compile("toy-unknown-none").unwrap(), b"toy");
    assert!(["", "x86_64-pc-linux-gnu"].into_iter().all(|triple| compile(triple).unwrap().starts_with(b"\x7fELF")));
    assert!(compile("m68k-none").unwrap_err().to_string().contains("no target takes the triple `m68k-none`"));

    let kernels = crate::support::case("kernels/groups.ll");
    let object = |flags: &[&str]| heddle(["compile", "-o-"]).arg(&kernels).args(flags).succeed();
    assert!(object(&[]) == object(&["--target=avx2"]));
}

#[test]
fn a_constraint_that_can_never_bind_is_a_warning() {
    let warnings = |constrain: fn(Pass) -> Pass| {
        let mut compiler = super::sdk::compiler(0, [constrain(Pass::new("mine", |_| ()).stage(Stage::Early))]);
        compiler.compile(heddle::Module::from_bytes("slot.ll", SLOT).unwrap(), "llvm").unwrap();
        compiler.messages().concat()
    };
    assert!(warnings(|pass| pass.after("no-such-pass")).contains("after `no-such-pass`, but no pass has that name"));
    assert!(warnings(|pass| pass.before("gcm")).contains("`gcm`, which does not run in the early stage"));
    assert_eq!(warnings(|pass| pass.after("sroa").before("scalarize").after("theirs").if_loaded()), "");
}
