//! A plugin's file is rebuilt, or damaged, while a process that has loaded it goes on.

use std::fs;
use std::path::{Path, PathBuf};

use heddle::{Compiler, Module, Options};

use super::build_c;
use crate::support::{Finish, Scratch, case, heddle};

/// A cacheable pass that adds a function's address to the destructors, with this priority.
fn build(scratch: &Scratch, priority: &str, flags: &[&str]) -> PathBuf {
    let deed = format!("-DDEED=host->add_constructor(view, view->symbol, {priority}, true)");
    let macros = ["-DNAME=\"marker\"", "-DPROPERTY=CACHEABLE", &deed];
    build_c(&case("plugins/bad.c"), &[&macros, flags].concat(), &scratch.path("new.so"));
    scratch.path("new.so")
}

fn load(compiler: &mut Compiler, library: &Path) -> heddle::Result {
    // SAFETY: the plugin is this test's own.
    unsafe { compiler.load_plugin(library) }
}

fn has_priority(compiler: &mut Compiler, priority: &str) -> bool {
    let module = Module::from_bytes("f.ll", "define void @f() { ret void }").unwrap();
    String::from_utf8_lossy(&compiler.compile(module, "x86_64").unwrap()).contains(priority)
}

#[test]
fn a_rebuilt_plugin_runs_its_new_code() {
    let (scratch, mut options) = (Scratch::new(), Options::default());
    options.cache = Some(scratch.path("cache"));
    let (library, mut kept) = (scratch.path("marker.so"), Compiler::new(options.clone()));
    for (priority, is_renamed) in [("11111", true), ("22222", true), ("33333", false), ("11111", false)] {
        let new = build(&scratch, priority, &[]);
        if is_renamed {
            fs::rename(new, &library).unwrap()
        } else {
            _ = fs::copy(new, &library).unwrap()
        }
        for compiler in [&mut Compiler::new(options.clone()), &mut kept] {
            load(compiler, &library).unwrap();
            load(compiler, &library).unwrap();
            assert!(has_priority(compiler, priority), "{priority}");
        }
    }
}

#[test]
fn a_plugin_outlives_its_file() {
    let (scratch, mut compiler) = (Scratch::new(), Compiler::default());
    let library = build(&scratch, "12345", &[]);
    load(&mut compiler, &library).unwrap();
    fs::write(&library, "").unwrap();
    assert!(load(&mut compiler, &library).is_err());
    assert!(has_priority(&mut compiler, "12345"));
}

#[test]
fn a_plugin_finds_the_libraries_beside_it() {
    let scratch = Scratch::new();
    build_c(&scratch.write("beside.c", "unsigned priority = 12345;"), &[], &scratch.path("libbeside.so"));
    let header = format!("-include{}", scratch.write("beside.h", "extern unsigned priority;").display());
    let folder = format!("-L{}", scratch.path("").display());
    let flags = [&*header, &folder, "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lbeside"];
    let library = build(&scratch, "priority", &flags);
    assert!(heddle(["opt", "-O0", "--plugin"]).arg(&library).arg(case("squares.ll")).succeed().contains("12345"));

    let kept = scratch.path("kept.so");
    fs::rename(library, &kept).unwrap();
    load(&mut Compiler::default(), &kept).unwrap();
    fs::rename(build(&scratch, "priority + 1", &flags), &kept).unwrap();
    assert!(load(&mut Compiler::default(), &kept).unwrap_err().to_string().contains("only once"));
}
