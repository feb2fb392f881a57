//! Lasting components.

mod plugins;
mod random;

use std::fs;
use std::sync::{Arc, Mutex};

use heddle::plugin::lasting::{Edge, Flag, Lasting, Merge, NO_SANITIZE, Operand, PROFILE, Tag, WEIGHTS};
use heddle::plugin::{Block, Function, Inst, Opcode, Pass, Stage, Symbol, Type, Value};
use heddle::{Compiler, Module, Options};

use crate::support::{Finish, Scratch, case, heddle};

heddle::plugin::item! {
    struct Bounds {
        ends: [i16; 2],
        mask: u32,
    }
}

const BOUNDS: Lasting<Value, Bounds> = Lasting::on_values("bounds");
const NOTE: Lasting<Value, Tag> = Lasting::on_values("front-end.note").metadata("note");
const HEAT: Lasting<Block, f32> = Lasting::on_blocks("heat");
const COST: Lasting<Edge, u8> = Lasting::on_edges("cost");
const ORIGIN: Lasting<Symbol, Tag> = Lasting::on_symbols("origin");

fn compiler(passes: impl IntoIterator<Item = Pass>) -> Compiler {
    let passes: Vec<Pass> = passes.into_iter().collect();
    let mut options = Options::default();
    options.passes = Some(passes.iter().map(|pass| pass.name().to_owned()).collect());
    let mut compiler = Compiler::new(options);
    compiler.add_passes(passes).unwrap();
    compiler
}

fn module(bytes: impl Into<Vec<u8>>) -> Module {
    Module::from_bytes("module", bytes).unwrap()
}

/// A compiler that fails unless the function has all the items of `tags.ll`.
fn checker() -> Compiler {
    let check = |function: &mut Function| {
        let [load, sum] = [0, 1].map(|index| function.instruction_list()[index]);
        let (bounds, arguments) = (Bounds { ends: [-5, 200], mask: !0 }, function.arguments());
        assert_eq!([sum, arguments[1]].map(|value| function.item(&BOUNDS, value)), [bounds; 2]);
        assert_eq!(function.items(&BOUNDS).iter().filter(|&&item| item == bounds).count(), 2);
        assert_eq!([load, sum].map(|value| function.item(&NO_SANITIZE, value)), [Flag::SET, Flag::CLEAR]);
        let secret = Tag::new([Operand::Text("secret"), Operand::Number(-2), Operand::Text("key")]);
        assert_eq!([function.item(&NOTE, load), function.symbol_item(&ORIGIN, function.symbol())], [secret; 2]);
        for name in ["table", "notice"] {
            let origin = function.symbol_item(&ORIGIN, function.find_symbol(name).unwrap());
            assert!(origin.operands().eq([Operand::Text("table.c"), Operand::Number(3)]));
        }
        assert_eq!(function.item(&HEAT, Block::ENTRY), 0.25);
        assert_eq!(function.edge_items(&COST, Block::ENTRY), [0, 9, 9]);
        assert_eq!(function.edge_items(&WEIGHTS, Block::ENTRY), [1, 30, 12]);
        assert_eq!(function.symbol_item(&PROFILE, function.symbol()).calls, 40);
    };
    compiler([Pass::new("check", check).lasting(&BOUNDS).lasting(&NOTE).lasting(&HEAT).lasting(&COST).lasting(&ORIGIN)])
}

#[test]
fn items_are_metadata_in_text_and_bitcode_and_open_without_their_plugin() {
    let (scratch, mut checker) = (Scratch::new(), checker());
    let text = checker.compile(Module::open(case("lasting/tags.ll")).unwrap(), "llvm").unwrap();
    assert_eq!(checker.compile(module(&*text), "llvm").unwrap(), text);
    checker.compile(Module::open(case("lasting/tags.bc")).unwrap(), "llvm").unwrap();

    let saved = scratch.write("saved.hdl", checker.save(module(&*text)).unwrap());
    assert_eq!(heddle(["opt"]).arg(&saved).succeed().as_bytes(), text);
    heddle(["opt", "-o"]).arg(scratch.path("again.hdl")).arg(&saved).succeed();
    checker.compile(Module::open(scratch.path("again.hdl")).unwrap(), "llvm").unwrap();

    let printed = heddle(["opt"])
        .args(["bounds", "heat", "cost", "origin", "nosanitize"].map(|it| format!("--print={it}")))
        .arg(&saved)
        .succeed();
    let page = heddle(["explain", "--function=answer", "-o-"]).arg(&saved).succeed();
    for note in
        ["bounds: ends -5 200, mask 4294967295", "heat: 0.25", "cost: 9 to %one", "origin: (", "nosanitize: set"]
    {
        assert!(printed.contains(note) && page.contains(note), "{note}\n{printed}");
    }

    // What no pass declares is a hint like any other.
    let plain = heddle(["opt"]).arg(case("lasting/tags.ll")).succeed();
    assert!(plain.contains("!nosanitize") && plain.contains("i32 30, i32 12") && !plain.contains("!bounds"), "{plain}");
    let wrong = fs::read_to_string(case("lasting/tags.ll")).unwrap().replace("i16 200", "i32 70000");
    let message = checker.compile(module(wrong), "llvm").unwrap_err().to_string();
    assert!(message.contains("is no item of `bounds`, which is {ends: [i16; 2], mask: u32}"), "{message}");
}

#[test]
fn sharing_checks_the_whole_layout() {
    heddle::plugin::item! {
        struct Swapped {
            mask: u32,
            ends: [i16; 2],
        }
    }
    const SWAPPED: Lasting<Value, Swapped> = Lasting::on_values("bounds");
    const MERGED: Lasting<Value, Bounds> = Lasting::on_values("bounds").merged_by(Merge::Max);
    const RESERVED: Lasting<Value, u8> = Lasting::on_values("heddle.mine");
    let idle = |name| Pass::new(name, |_: &mut Function| {});
    for other in [idle("other").lasting(&SWAPPED), idle("other").lasting(&MERGED)] {
        let message = checker().add_passes([other]).unwrap_err().to_string();
        assert!(message.contains("disagree on the component `bounds`") && message.contains("`check`"), "{message}");
    }
    assert!(checker().add_passes([idle("other").lasting(&RESERVED)]).unwrap_err().to_string().contains("reserved"));

    let saved = checker().save(Module::open(case("lasting/tags.ll")).unwrap()).unwrap();
    let message = compiler([idle("other").lasting(&SWAPPED)]).compile(module(saved), "llvm").unwrap_err().to_string();
    assert!(message.contains("there it is {ends: [i16; 2], mask: u32}"), "{message}");

    let refusal = |pass| {
        compiler([pass]).compile(Module::open(case("lasting/tags.ll")).unwrap(), "llvm").unwrap_err().to_string()
    };
    let write = |function: &mut Function| _ = function.items_mut(&SWAPPED);
    assert!(refusal(Pass::new("write", write)).contains("no pass declares the lasting component `bounds`"));
    assert!(refusal(Pass::new("write", write).lasting(&BOUNDS)).contains("; not {mask: u32, ends: [i16; 2]}"));
    let meddle =
        |function: &mut Function| function.set_symbol_item(&ORIGIN, function.find_symbol("table").unwrap(), Tag::NONE);
    assert!(
        refusal(Pass::new("meddle", meddle).lasting(&ORIGIN)).contains("only a module pass can set an item of `table`")
    );
}

#[test]
fn each_event_has_its_rule() {
    const KEPT: Lasting<Value, u8> = Lasting::on_values("kept");
    const NO_COPY: Lasting<Value, u8> = Lasting::on_values("no-copy").dropped_by_copies();
    const NO_HEIR: Lasting<Value, u8> = Lasting::on_values("no-heir").dropped_by_replacement();
    const NO_MOVE: Lasting<Value, u8> = Lasting::on_values("no-move").dropped_by_moves();
    const ALL: [&Lasting<Value, u8>; 4] = [&KEPT, &NO_COPY, &NO_HEIR, &NO_MOVE];
    let edit = |function: &mut Function| {
        let items = |function: &Function, value| ALL.map(|component| function.item(component, value));
        let (sum, end) = (function.instruction_list()[1], *function.instruction_list().last().unwrap());
        ALL.iter().for_each(|component| function.set_item(component, sum, 1));
        // The pool grows, and with it the columns.
        (0..500).for_each(|number| _ = function.int(Type::I64, number));

        let [copy, rewritten, moved] = [(); 3].map(|()| function.before(sum).copy(sum));
        assert_eq!([items(function, sum), items(function, copy)], [[1, 1, 1, 1], [1, 0, 1, 1]]);
        function.set_inst(rewritten, Inst::new(Opcode::Xor, Type::I32));
        function.move_before(moved, end);
        assert_eq!([items(function, rewritten), items(function, moved)], [[1, 0, 0, 1], [1, 0, 1, 0]]);
        let heir = function.before(sum).binary(Opcode::Or, copy, rewritten);
        function.replace(sum, heir);
        assert_eq!(items(function, heir), [1, 1, 0, 1]);

        // Weights follow their targets, and those of a dropped case go to the default.
        let (selector, &[done, one, _]) = (function.arguments()[1], function.successors(Block::ENTRY)) else {
            panic!()
        };
        let case = function.int(Type::I32, 1);
        function.set_switch(Block::ENTRY, selector, one, &[(case, done)]);
        assert_eq!(function.edge_items(&WEIGHTS, Block::ENTRY), [30, 13]);
    };
    let pass = ALL.into_iter().fold(Pass::new("edit", edit), Pass::lasting);
    compiler([pass]).compile(Module::open(case("lasting/tags.ll")).unwrap(), "llvm").unwrap();
}

#[test]
fn cache_keys_cover_metadata_and_the_items_of_symbols() {
    const SEEN: Lasting<Symbol, u32> = Lasting::on_symbols("seen");
    const MARK: Lasting<Value, u32> = Lasting::on_values("mark");
    let (scratch, runs) = (Scratch::new(), Arc::new(Mutex::new(Vec::new())));
    let log = runs.clone();
    let sum = move |function: &mut Function| {
        let mut total = function.symbol_item(&SEEN, function.symbol());
        for value in function.instruction_list() {
            let callee = (function.opcode(value) == Opcode::Call).then(|| function.direct_callee(value)).flatten();
            total += function.item(&MARK, value) + callee.map_or(0, |callee| function.symbol_item(&SEEN, callee));
        }
        function.set_symbol_item(&SEEN, function.symbol(), total);
        log.lock().unwrap().push(format!("{} {total}", function.name()));
    };
    let mut options = Options::default();
    (options.cache, options.threads) = (Some(scratch.path("cache")), 1);
    let mut compiler = Compiler::new(options);
    compiler.add_passes([Pass::new("sum", sum).lasting(&SEEN).lasting(&MARK).stage(Stage::Start).cacheable()]).unwrap();
    let mut compile = |numbers: [u32; 3]| {
        let [of_import, of_leaf, of_top] = numbers;
        let text = format!(
            "declare !seen !0 void @import()
             define void @leaf() noinline {{ call void @import(), !mark !1\n ret void }}
             define void @top() {{ call void @leaf(), !mark !2\n ret void }}
             !0 = !{{i32 {of_import}}}\n!1 = !{{i32 {of_leaf}}}\n!2 = !{{i32 {of_top}}}"
        );
        compiler.compile(module(text), "x86_64").unwrap();
        std::mem::take(&mut *runs.lock().unwrap()).join(", ")
    };
    assert_eq!(compile([1, 10, 100]), "leaf 11, top 111");
    assert_eq!(compile([1, 10, 100]), "");
    assert_eq!(compile([1, 10, 200]), "top 211");
    assert_eq!(compile([1, 20, 100]), "leaf 21, top 121");
    assert_eq!(compile([2, 10, 100]), "leaf 12, top 112");
    // The caller sees only the sum.
    assert_eq!(compile([3, 8, 100]), "leaf 11");
}
