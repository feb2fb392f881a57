//! The corpus built file by file under a distribution's hardening flags: right, protected, and as fast as clang's.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use crate::corpus::{self, MEASURED, RECIPES, Recipe};
use crate::process::{Cost, Run, command, least_costs};
use crate::table::{Table, figure, geometric_mean};
use crate::toolchain::Toolchain;
use crate::trial::{Form, Subject};
use crate::workspace::{CLANG, Workspace, read_text};

const FLAGS: &str = "-O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2 -fcf-protection -fstack-clash-protection \
                     -fno-omit-frame-pointer";
/// Heddle's run time over clang's, by geometric mean.
const LIMIT: f64 = 1.10;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: corpus::Selection,
    /// Also compare run times with clang's build, and allow 10%. The machine should be idle
    #[arg(long)]
    time: bool,
    /// How many times `--time` runs each program
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

struct Build<'a> {
    workspace: &'a Workspace,
    toolchain: &'a Toolchain,
    recipe: &'a Recipe,
    root: PathBuf,
    folder: &'a Path,
}

impl Build<'_> {
    fn compile(&self, compiler: &str, more: &[&str], source: &Path, output: &Path) -> Result<()> {
        let mut command = self.toolchain.command(compiler, &self.root);
        command.args(FLAGS.split(' ')).args(more);
        self.recipe.compile_with(command, &self.root, source, output)
    }

    /// Returns the executable and its objects.
    fn make(&self, compiler: &str, sources: &[PathBuf], subject: &Subject) -> Result<(PathBuf, Vec<PathBuf>)> {
        let objects =
            self.workspace.parallel(&sources.iter().enumerate().collect::<Vec<_>>(), |(number, source)| {
                let object = self.folder.join(format!("{compiler}-{number}.o"));
                self.compile(compiler, &[], source, &object).map(|()| object)
            })?;
        let executable = self.folder.join(compiler);
        let mut link = self.toolchain.command(compiler, self.folder);
        link.args(FLAGS.split(' ')).args(&objects).args(&subject.libs).arg("-o").arg(&executable).succeed()?;
        Ok((executable, objects))
    }

    /// Returns how many functions have a canary in both objects.
    ///
    /// The compilers inline differently, so one may lack it in Heddle's if it has no variable left in memory.
    fn compare_canaries(&self, source: &Path, heddle: &Path, clang: &Path) -> Result<usize> {
        let (ours, theirs) = (canaries(heddle)?, canaries(clang)?);
        let common = theirs.iter().filter(|&(name, &is_protected)| is_protected && ours.contains_key(name));
        let (protected, bare): (Vec<_>, Vec<_>) = common.map(|(name, _)| name).partition(|&name| ours[name]);
        if !bare.is_empty() {
            let ir = heddle.with_extension("ll");
            self.compile("heddle-cc", &["-S", "-emit-llvm"], source, &ir)?;
            let ir = read_text(&ir)?;
            for name in bare {
                let is_it =
                    |function: &&str| function.lines().next().is_some_and(|head| head.contains(&format!("@{name}(")));
                let function =
                    ir.split("\ndefine ").skip(1).find(is_it).with_context(|| format!("no IR for {name}"))?;
                ensure!(!function.contains(" = alloca "), "{}: {name} has lost its canary", source.display());
            }
        }
        Ok(protected.len())
    }
}

/// Whether each function calls `__stack_chk_fail`.
fn canaries(object: &Path) -> Result<BTreeMap<String, bool>> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(&*bytes)?;
    let fail = file.symbol_by_name("__stack_chk_fail").map(|symbol| RelocationTarget::Symbol(symbol.index()));
    let mut functions = BTreeMap::new();
    for section in file.sections() {
        let calls = section.relocations().filter(|(_, relocation)| Some(relocation.target()) == fail);
        let calls: Vec<u64> = calls.map(|(offset, _)| offset).collect();
        for symbol in file.symbols() {
            if symbol.kind() == SymbolKind::Text && symbol.section_index() == Some(section.index()) {
                let code = symbol.address()..symbol.address() + symbol.size();
                functions.insert(symbol.name()?.to_owned(), calls.iter().any(|call| code.contains(call)));
            }
        }
    }
    Ok(functions)
}

fn run_checked(executable: &Path, subject: &Subject) -> Result<Cost> {
    let run = command!(executable).attempt(subject.cpu_seconds)?;
    match subject.fault(&run) {
        Some(fault) => bail!("{}, built by {}: {fault}", subject.name, executable.display()),
        None => Ok(run.cost),
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let toolchain = &Toolchain::install(workspace)?;
    let (mut table, mut ratios) = (Table::new(["Program", "clang, s", "Heddle, s", "Ratio"]), Vec::new());
    for recipe in options.selection.recipes(&RECIPES[..MEASURED]) {
        let program = recipe.prepare(workspace, &options.selection.location)?;
        let (scratch, subject) = (workspace.scratch()?, program.subject(Form::Raw)?);
        let root = recipe.fetch(workspace)?;
        let sources = recipe.sources(&root)?;
        let build = Build { workspace, toolchain, recipe, root, folder: scratch.path() };
        let (heddle, ours) = build.make("heddle-cc", &sources, &subject)?;
        let (clang, theirs) = build.make(CLANG, &sources, &subject)?;
        run_checked(&heddle, &subject)?;
        let mut protected = 0;
        for ((source, ours), theirs) in sources.iter().zip(&ours).zip(&theirs) {
            protected += build.compare_canaries(source, ours, theirs)?;
        }
        ensure!(protected > 0, "{}: no function has a canary in both builds", program.name);
        println!("ok: {}; {protected} functions have a canary in both builds", program.name);

        if options.time {
            let costs = least_costs(options.runs, [&clang, &heddle], |executable| run_checked(executable, &subject))?;
            let [clang, heddle] = costs.map(|cost| cost.cpu_seconds);
            table.row(program.name, [clang, heddle, heddle / clang].map(figure));
            ratios.push(heddle / clang);
        }
    }
    if options.time {
        let mean = geometric_mean(&ratios);
        table.row("Geometric mean", [String::new(), String::new(), figure(mean)]);
        print!("{table}");
        ensure!(mean <= LIMIT, "the hardened programs take more than {LIMIT:.2} times as long as clang's");
    }
    Ok(())
}
