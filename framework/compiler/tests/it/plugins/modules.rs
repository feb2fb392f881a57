//! What a module pass can learn of symbols and of the source, and what it can do to them.

use std::process::Command;
use std::sync::{Arc, Mutex};

use heddle::plugin::debug::SourceKind;
use heddle::plugin::toolkit::CallGraph;
use heddle::plugin::toolkit::alias::{MemoryLocation, Object};
use heddle::plugin::{Attributes, Function, Module, Opcode, Pass, Stage, Symbol, Variable};

use super::build_c;
use super::sdk::{ANSWER, answer, compiler, fails, on_functions, on_module, text};
use crate::support::{Finish, Scratch, case, heddle};

fn named(module: &Module, name: &str) -> Symbol {
    module.find_symbol(name).unwrap()
}

/// Compiles to an object, and returns what a tool prints of that.
fn inspect(input: heddle::Module, level: u32, pass: Pass, tool: &[&str]) -> String {
    let (scratch, object) = (Scratch::new(), compiler(level, [pass]).compile(input, "x86_64").unwrap());
    Command::new(tool[0]).args(&tool[1..]).arg(scratch.write("module.o", object)).succeed()
}

fn input(text: &str) -> heddle::Module {
    heddle::Module::from_bytes("input.ll", text).unwrap()
}

#[test]
fn symbols_exchange_names_and_keep_their_uses() {
    let exchange = |module: &mut Module| {
        module.rename(named(module, "sum"), "base");
        module.rename(named(module, "base"), "sum");
    };
    for &stage in Stage::ALL {
        assert_eq!(answer(2, [Pass::module("test", exchange).stage(stage)]), ANSWER);
    }
    assert!(text(0, "llvm", on_module(exchange)).contains("call i32 @base("));
    fails("llvm", on_module(|module| module.rename(named(module, "sum"), "answer")), &["`test`", "two symbols named"]);

    let grouped = input("$f = comdat any\ndefine weak_odr void @f() comdat { ret void }");
    let groups = inspect(grouped, 2, on_module(|module| module.rename(named(module, "f"), "g")), &["readelf", "-g"]);
    assert!(groups.contains("[g]"), "{groups}");
}

#[test]
fn a_deleted_symbol_is_gone_or_imported() {
    let program = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }]
        @unused = global i32 1
        define internal void @start() { ret void }
        define void @called() { ret void }
        define void @kept() { call void @called()  ret void }";
    for level in [0, 2] {
        let pass = on_module(|module| ["unused", "start", "called"].map(|name| module.delete(named(module, name)))[0]);
        let symbols = inspect(input(program), level, pass, &["nm"]);
        assert_eq!(symbols.lines().map(|line| &line[17..]).collect::<Vec<_>>(), ["U called", "T kept"]);
    }
    fails("llvm", on_module(|module| module.delete(named(module, "sum"))), &["`test`", "`sum`", "still in use"]);
}

#[test]
fn symbols_are_placed() {
    let program = "define void @a() { ret void }  define void @b() { ret void }  define void @c() { ret void }
        @d = global i32 0";
    let place = on_module(|module| {
        module.set_order(&[named(module, "c"), named(module, "b")]);
        module.set_section(named(module, "d"), "mine");
    });
    let table = inspect(input(program), 2, place, &["objdump", "-t"]);
    let line = |name: &str| table.lines().find(|line| line.ends_with(&format!(" {name}"))).unwrap();
    assert!(line("c") < line("b") && line("b") < line("a") && line("d").contains(" mine\t"), "{table}");
}

#[test]
fn the_call_graph_finds_cycles_and_unknown_callers() {
    const PROGRAM: &str = "@table = global ptr @taken
        define void @main(ptr %p) { call void @even()  call void @even()  call void %p()  call void @own()  ret void }
        define internal void @even() { call void @odd()  call void @taken()  ret void }
        define internal void @odd() { call void @even()  call void @outside(ptr @passed)  ret void }
        define internal void @own() { call void @own()  ret void }
        define internal void @taken() { ret void }
        define internal void @passed() { ret void }
        declare void @outside(ptr)";
    let check = on_module(|module| {
        let graph = CallGraph::of(module);
        let names = |all: &[Symbol]| all.iter().map(|&it| module.symbol_name(it)).collect::<Vec<_>>().join("+");
        assert_eq!(graph.bottom_up().map(names).collect::<Vec<_>>(), ["taken", "even+odd", "own", "main", "passed"]);
        let those = |holds: fn(&CallGraph, Symbol) -> bool| {
            names(&graph.bottom_up().flatten().copied().filter(|&it| holds(&graph, it)).collect::<Vec<_>>())
        };
        assert_eq!(those(CallGraph::is_recursive), "even+odd+own");
        assert_eq!(those(CallGraph::has_unknown_callers), "taken+main+passed");
        assert_eq!(those(CallGraph::calls_indirectly), "main");
        assert_eq!(names(graph.callers(named(module, "even"))), "main+odd");
        assert_eq!(names(graph.callees(named(module, "odd"))), "even+outside");
    });
    compiler(0, [check]).compile(input(PROGRAM), "llvm").unwrap();
}

#[test]
fn a_module_pass_reads_bodies_and_summaries() {
    let check = |module: &mut Module| {
        let sum = named(module, "sum");
        let (summary, count) = (module.summary(sum).unwrap(), module.read(sum, |it| it.instruction_count()));
        assert!(summary.inferred().contains(Attributes::NO_WRITE) && summary.instruction_count() == count);
        module.edit(sum, |function| _ = function.add_slot(4, 4));
        let now = module.read(named(module, "answer"), |caller| {
            caller.callee(sum).map(|callee| (callee.instruction_count(), callee.inferred()))
        });
        assert_eq!(now, Some((count + 1, Attributes::NONE)));
    };
    assert_eq!(answer(2, [Pass::module("test", check).stage(Stage::Late)]), ANSWER);
}

fn player() -> heddle::Module {
    heddle::Module::open(case("plugins/player.ll")).unwrap()
}

#[test]
fn accesses_are_named_by_their_fields() {
    let check = on_functions(|function| {
        let is_access = |&value: &_| matches!(function.opcode(value), Opcode::Load | Opcode::Store);
        let name = |access| {
            let location = MemoryLocation::of_access(function, access);
            let variable = match location.object {
                Object::Slot(slot) => function.source_of_slot(slot).unwrap(),
                _ => function.source_of_global(named(function, "hero")).unwrap(),
            };
            variable.name().to_owned() + &variable.ty().unwrap().path_to(location.offset as u64)
        };
        let names: Vec<String> = function.instruction_list().into_iter().filter(is_access).map(name).collect();
        assert_eq!(names, ["bonus", "bonus", "at.y", "hero.path[1][2].y", "at.y"]);

        let ty = function.source_of_global(named(function, "hero")).unwrap().ty().unwrap();
        assert_eq!((ty.kind(), ty.name(), ty.size_in_bits()), (SourceKind::Typedef, "player", Some(512)));
        let level = ty.underlying().unwrap().members().last().unwrap();
        assert_eq!((level.name(), level.offset_in_bits(), level.size_in_bits()), ("level", Some(449), Some(7)));
        let own = function.source_function(super::sdk::find(function, Opcode::Ret)).unwrap();
        assert_eq!((own.name(), own.ty().unwrap().name()), ("score", "int"));
        assert_eq!(own.members().map(|parameter| parameter.name()).collect::<Vec<_>>(), ["bonus"]);

        let fresh = function.add_slot(4, 4);
        assert!(function.source_of_slot(fresh).is_none());
    });
    compiler(0, [check]).compile(player(), "llvm").unwrap();
}

/// The library is the same in both runs, and the function's text too: only a field has a new name.
#[test]
fn a_cache_does_not_stand_in_for_a_pass_that_has_read_types() {
    let (scratch, seen) = (Scratch::new(), Arc::new(Mutex::new(Vec::new())));
    let original = std::fs::read_to_string(case("plugins/player.ll")).unwrap();
    for text in [original.clone(), original.replace("name: \"path\"", "name: \"road\"")] {
        let (mut options, seen) = (heddle::Options::default(), seen.clone());
        options.cache = Some(scratch.path("cache"));
        let look = move |function: &mut Function| {
            let hero = function.source_of_global(named(function, "hero")).unwrap();
            seen.lock().unwrap().push(hero.ty().unwrap().path_to(8));
        };
        let mut compiler = heddle::Compiler::new(options);
        compiler.add_passes([Pass::new("look", look).stage(Stage::Start).cacheable()]).unwrap();
        compiler.compile(input(&text), "x86_64").unwrap();
    }
    assert_eq!(*seen.lock().unwrap(), [".path[0][0].x", ".road[0][0].x"]);
}

fn move_everything(module: &mut Module, global: &str) {
    let variable = named(module, global);
    let mut bytes = vec![0; 32 + module.symbol_info(variable).size as usize];
    module.read_variable(variable, 0, &mut bytes[32..]);
    let home = module.add_variable(&Variable::new("home", bytes.len() as u64, 16).bytes(&bytes));
    module.move_variable(variable, home, 32);
    for &function in module.functions() {
        module.edit(function, |function| {
            let slots: Vec<_> =
                function.instruction_list().into_iter().filter(|&it| function.is_static_slot(it)).collect();
            let frame = function.add_slot(128, 16);
            for (slot, offset) in slots.into_iter().zip((16..).step_by(16)) {
                let address = function.after(frame).offset(frame, offset);
                function.move_slot(slot, address);
            }
        });
    }
}

#[test]
fn a_moved_variable_keeps_its_value_and_its_debug_information() {
    for level in [0, 2] {
        assert_eq!(answer(level, [on_module(|module| move_everything(module, "base"))]), ANSWER);
    }
    let pass = on_module(|module| move_everything(module, "hero"));
    let entries = inspect(player(), 0, pass, &["readelf", "--debug-dump=info"]);
    let location_of = |name: &str| {
        let rest = entries.lines().skip_while(|line| !line.ends_with(&format!(": {name}")));
        rest.take_while(|line| !line.contains("DW_TAG"))
            .find(|line| line.contains("DW_AT_location"))
            .unwrap_or_default()
    };
    assert!(location_of("hero").ends_with("(DW_OP_addr: 20)"), "{entries}");
    assert!(location_of("at").contains("(DW_OP_breg"), "{entries}");
    let too_small = on_module(|module| {
        let home = module.add_variable(&Variable::new("home", 4, 4));
        module.move_variable(named(module, "base"), home, 1);
    });
    fails("llvm", too_small, &["`base`", "does not fit"]);
}

#[test]
fn a_pass_in_c_has_the_second_table() {
    let scratch = Scratch::new();
    let deed = "-DDEED=heddle_host2(host)->rename_symbol(view, host->find_symbol(view, (HeddleStr)HEDDLE_STR(\"decide\")), \
        (HeddleStr)HEDDLE_STR(\"choose\"))";
    let macros = ["-DNAME=\"renamer\"", "-DKIND=HEDDLE_PASS_KIND_MODULE", deed];
    build_c(&case("plugins/bad.c"), &macros, &scratch.path("renamer.so"));
    let mut command = heddle(["opt", "-O0", "--plugin"]);
    let text = command.arg(scratch.path("renamer.so")).arg(case("plugins/edges.ll")).succeed();
    assert!(text.contains("@choose(") && !text.contains("@decide("), "{text}");
}
