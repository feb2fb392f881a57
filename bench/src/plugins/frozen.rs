//! Checks that the plugin interface can grow without breaking the plugins of the frozen SDK.
//!
//! A copy of the checkout is given what a later release might add: an opcode, and a table with one more host function.
//! A new plugin uses that function to put the opcode into a program, which the old plugins must then handle.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{library_of, load};
use crate::process::{Run, command};
use crate::workspace::{Heddle, Workspace, read_text, repository, target_folder};

const ARCHIVE: &str = "framework/compiler/tests/frozen/plugins/sdk-1.tar.gz";
const PROGRAM: &str = "framework/compiler/tests/cases/plugins/calls.ll";

/// A file, some text in it, and what is to follow that text.
const GROWTH: [(&str, &str, &str); 5] = [
    ("framework/plugin/src/abi.rs", "pub const REVISION: u32 = ", "1 + "),
    (
        "framework/plugin/src/abi_host.rs",
        "unsafe impl Sync for Host {}",
        r#"
        #[repr(C)]
        pub struct LaterHost {
            pub next: *const (),
            pub make_double: unsafe extern "C" fn(*mut View, Value),
        }
        unsafe impl Sync for LaterHost {}

        impl crate::Function<'_> {
            pub fn make_double(&mut self, sum: Value) {
                unsafe { ((*(*host().next.cast::<Host2>()).next.cast::<LaterHost>()).make_double)(self.handle(), sum) }
            }
        }"#,
    ),
    ("framework/plugin/src/opcode.rs", "\nopcodes! {", r#"Double = 191 "double","#),
    ("framework/ir/src/verify/types.rs", "        Opcode::Freeze ", "| Opcode::Double "),
    (
        "framework/ir/src/host/table.rs",
        "use std::ptr::NonNull;",
        r#"
        use heddle_plugin::abi::LaterHost;
        static LATER: LaterHost = LaterHost { next: std::ptr::null(), make_double };

        unsafe extern "C" fn make_double(view: *mut View, sum: Value) {
            guarded(view, |body| {
                body.set_inst(sum, Inst::new(Opcode::Double, body.ty(sum)));
                body.set_operands(sum, &[body.operands(sum)[0]]);
            })
        }"#,
    ),
];

const LATER_PLUGIN: &str = r#"
    use heddle_plugin::{Function, Inst, Opcode, Pass, Stage};

    fn introduce(function: &mut Function) {
        for value in function.instruction_list() {
            if function.opcode(value) == Opcode::Add && function.operand(value, 0) == function.operand(value, 1) {
                function.make_double(value);
            }
        }
    }

    fn lower(function: &mut Function) {
        for value in function.instruction_list() {
            if function.opcode(value) == Opcode::Double {
                function.rewrite(value, Inst::new(Opcode::Add, function.ty(value)), &[function.operand(value, 0); 2]);
            }
        }
    }

    heddle_plugin::export!([
        Pass::new("introduce", introduce).stage(Stage::Start).before("profile"),
        Pass::new("lower", lower).for_target("x86_64").stage(Stage::Codegen).before("legalize"),
    ]);
"#;

pub fn run(workspace: &Workspace) -> Result<()> {
    let scratch = workspace.scratch()?;
    let (old, later) = (build_frozen(&scratch.path().join("frozen"))?, build_later(workspace, scratch.path())?);
    let (heddle, new) = (Heddle(later.join("heddle")), load(&library_of(&later, "heddle-later")));
    let old = |package| load(&library_of(&old, package));
    let program = repository().join(PROGRAM);

    let plugins = ["heddle-profile", "heddle-obfuscate", "heddle-pressure", "heddle-pressure-report"].map(old);
    for level in ["-O0", "-O2"] {
        let ended =
            heddle.command("run").arg(&program).args([level, "--verify-each", &new]).args(&plugins).succeed()?;
        ensure!(ended.stdout == "55\n" && ended.stderr.contains(" 3  twice\n"), "{}{}", ended.stdout, ended.stderr);
    }
    let mut draw = heddle.compile(&program, 0, 1, Path::new("-"));
    let graph = draw.args(["--target=dot", &new, &old("heddle-dot")]).succeed()?.stdout;
    ensure!(graph.contains("= unknown i32"), "the old plugins never met the new opcode");
    println!("ok: the frozen plugins work in a host with another function and another opcode");

    let refusal = workspace.heddle()?.command("run").arg(&program).arg(&new).attempt(60)?;
    ensure!(refusal.stderr.contains("needs a newer Heddle"), "today's host took a later plugin: {}", refusal.summary());
    println!("ok: today's host refuses a plugin of that later SDK");
    Ok(())
}

/// Copies the files that git tracks.
fn copy_checkout(folder: &Path) -> Result<()> {
    for file in command!("git", "ls-files").current_dir(repository()).succeed()?.stdout.lines() {
        let copy = folder.join(file);
        fs::create_dir_all(copy.parent().unwrap_or(folder))?;
        fs::copy(repository().join(file), copy).with_context(|| format!("cannot copy {file}"))?;
    }
    Ok(())
}

fn replace(file: &Path, old: &str, new: &str) -> Result<()> {
    let text = read_text(file)?;
    ensure!(text.contains(old), "{} no longer holds {old:?}", file.display());
    Ok(fs::write(file, text.replace(old, new))?)
}

/// Returns the folder of the libraries. The dependencies are shared with `cargo test`, which builds the same crates.
fn build_frozen(folder: &Path) -> Result<PathBuf> {
    fs::create_dir(folder)?;
    command!("tar", "-xmzf", repository().join(ARCHIVE), "-C", folder).succeed()?;
    fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let target = target_folder().join("tmp/plugins/target");
    command!("cargo", "build", "--offline", "--workspace", "--target-dir", target).current_dir(folder).succeed()?;
    Ok(target.join("debug"))
}

/// Returns the folder of the later host and its plugin.
fn build_later(workspace: &Workspace, scratch: &Path) -> Result<PathBuf> {
    let (root, target) = (scratch.join("later"), scratch.join("target"));
    copy_checkout(&root)?;
    for (file, old, addition) in GROWTH {
        replace(&root.join(file), old, &format!("{old}{addition}"))?;
    }
    replace(
        &root.join("framework/ir/src/host/table.rs"),
        "Host2 { next: std::ptr::null()",
        "Host2 { next: (&raw const LATER).cast()",
    )?;
    // With a version of its own, the copy shares the checkout's built dependencies and overwrites nothing else.
    replace(&root.join("Cargo.toml"), concat!("\"", env!("CARGO_PKG_VERSION"), "\""), "\"999.0.0\"")?;
    let plugin = root.join("plugins/later");
    fs::create_dir_all(plugin.join("src"))?;
    fs::write(plugin.join("Cargo.toml"), read_text(&root.join("plugins/dot/Cargo.toml"))?.replace("-dot", "-later"))?;
    fs::write(plugin.join("src/lib.rs"), LATER_PLUGIN)?;

    let mut cargo = command!("cargo", "build", "--offline", "--profile", workspace.profile(), "--target-dir", target);
    cargo.args(["-p", "heddle-compiler", "-p", "heddle-later"]).env("CARGO_BUILD_BUILD_DIR", target_folder());
    cargo.env("CARGO_INCREMENTAL", "0").current_dir(root).succeed()?;
    Ok(target.join(if workspace.profile() == "dev" { "debug" } else { workspace.profile() }))
}
