//! The corpus, built file by file with `-flto`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::{Bench, require_merged, succeed_quietly};
use crate::corpus::{MEASURED, RECIPES, Recipe, Selection};
use crate::process::{Cost, Run, command, least_costs};
use crate::table::{Table, figure, geometric_mean};
use crate::trial::{Form, Subject};
use crate::workspace::{CLANG, read_text, same_bytes};

const HEDDLE: &str = "heddle-cc";

/// The programs whose link may take only this share of clang's.
const QUICK_LINKS: ([&str; 3], f64) = (["lua", "opus", "sqlite"], 0.1);
/// The run time over that of `clang -flto`'s build, by geometric mean.
const RUN_TIME_LIMIT: f64 = 1.03;

/// An edit, and the most that the link after it may cost of a cold one.
struct Edit {
    program: &'static str,
    file: &'static str,
    /// How the function starts, and what is put first in its body.
    function: &'static str,
    insertion: &'static str,
    /// Whether the limit is for the whole link, or for Heddle's part.
    counts_the_linker: bool,
    limit: f64,
}

const EDITS: [Edit; 2] = [
    Edit {
        program: "lua",
        file: "lstrlib.c",
        function: "static int str_reverse (",
        insertion: "for (int k = 9; k < lua_gettop(L); k++) lua_warning(L, \"edited\", k);",
        counts_the_linker: true,
        limit: 0.6,
    },
    Edit {
        program: "sqlite",
        file: "sqlite3.c",
        function: "static void juliandayFunc(",
        insertion: "for (int k = 0; k < argc; k++) if (!argv[k]) sqlite3_log(k, \"edited\");",
        counts_the_linker: false,
        limit: 0.2,
    },
];

#[derive(clap::Args)]
pub struct Timing {
    #[command(flatten)]
    selection: Selection,
    /// How often to measure each. Clang's links are measured once
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

struct Build<'a> {
    bench: &'a Bench<'a>,
    recipe: &'a Recipe,
    subject: Subject,
    root: PathBuf,
    sources: Vec<PathBuf>,
    scratch: TempDir,
}

impl<'a> Build<'a> {
    fn new(bench: &'a Bench<'a>, recipe: &'a Recipe, selection: &Selection) -> Result<Self> {
        let subject = recipe.prepare(bench.workspace, &selection.location)?.subject(Form::Raw)?;
        let (root, scratch) = (recipe.fetch(bench.workspace)?, bench.workspace.scratch()?);
        Ok(Self { bench, recipe, subject, sources: recipe.sources(&root)?, root, scratch })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn compile(&self, compiler: &str, source: &Path, object: &Path) -> Result<()> {
        let mut command = self.bench.toolchain.command(compiler, &self.root);
        command.args(["-O2", "-flto"]).args(self.bench.workspace.machine_options());
        self.recipe.compile_with(command, &self.root, source, object)
    }

    fn objects(&self, compiler: &str) -> Result<Vec<PathBuf>> {
        self.bench.workspace.parallel(&self.sources.iter().enumerate().collect::<Vec<_>>(), |(number, source)| {
            let object = self.file(&format!("{compiler}-{number}.o"));
            self.compile(compiler, source, &object).map(|()| object)
        })
    }

    /// Links `output` on one thread, as clang does.
    fn link(&self, compiler: &str, linker: &str, objects: &[PathBuf], more: &[&str], output: &str) -> Result<Cost> {
        let mut link = self.bench.link(compiler, linker, self.scratch.path());
        link.args((compiler == HEDDLE).then_some("-Xheddle=-j1")).args(more);
        Ok(succeed_quietly(link.args(objects).args(&self.subject.libs).args(["-o", output]))?.cost)
    }

    fn run(&self, executable: &str) -> Result<Cost> {
        let run = command!(self.file(executable)).attempt(self.subject.cpu_seconds)?;
        match self.subject.fault(&run) {
            Some(fault) => bail!("{}, linked as `{executable}`: {fault}", self.recipe.name),
            None => Ok(run.cost),
        }
    }
}

/// All but the driver comes from an archive, and some of that is never taken.
pub fn check(bench: &Bench<'_>, selection: &Selection) -> Result<()> {
    for recipe in selection.recipes(&RECIPES) {
        let build = Build::new(bench, recipe, selection)?;
        let (mut objects, archive) = (build.objects(HEDDLE)?, build.file("library.a"));
        let driver = objects.pop().context("there is no driver")?;
        command!("ar", "rcs", archive).args(objects).succeed()?;
        let inputs = [driver, archive];
        bench.workspace.parallel(bench.linkers, |linker| {
            build.link(HEDDLE, linker, &inputs, &[], linker)?;
            require_merged(&build.file(linker))?;
            build.run(linker)
        })?;
        println!("ok: {}, linked by {}", recipe.name, bench.linkers.join(", "));
    }
    Ok(())
}

fn judge(table: &Table, misses: &[String]) -> Result<()> {
    print!("{table}");
    ensure!(misses.is_empty(), "{}", misses.join("; "));
    Ok(())
}

pub fn measure(bench: &Bench<'_>, Timing { selection, rounds }: &Timing) -> Result<()> {
    let headings = ["Program", "Link, s", "clang's, s", "Ratio", "Run, s", "Of clang's", "Of that without -flto"];
    let (mut table, mut ratios, mut misses) = (Table::new(headings), [Vec::new(), Vec::new()], Vec::new());
    for recipe in selection.recipes(&RECIPES[..MEASURED]) {
        let (build, linker) = (Build::new(bench, recipe, selection)?, &bench.linkers[0]);
        let (ours, theirs) = (build.objects(HEDDLE)?, build.objects(CLANG)?);
        let clang_link = build.link(CLANG, linker, &theirs, &[], "clang")?.cpu_seconds;
        let [link] = least_costs(*rounds, ["merged"], |name| build.link(HEDDLE, linker, &ours, &[], name))?;
        // The ordinary code of these objects is what a build without -flto has.
        build.link(HEDDLE, linker, &ours, &["-fno-lto"], "ordinary")?;
        let runs = least_costs(*rounds, ["merged", "clang", "ordinary"], |name| build.run(name))?;

        let ([merged, clang, ordinary], share) = (runs.map(|cost| cost.cpu_seconds), link.cpu_seconds / clang_link);
        let figures = [link.cpu_seconds, clang_link, share, merged, merged / clang, merged / ordinary];
        table.row(recipe.name, figures.map(figure));
        ratios.iter_mut().zip([clang, ordinary]).for_each(|(ratios, other)| ratios.push(merged / other));
        if QUICK_LINKS.0.contains(&recipe.name) && share > QUICK_LINKS.1 {
            misses.push(format!("linking {} takes more than {} of clang's time", recipe.name, QUICK_LINKS.1));
        }
    }
    let [of_clang, of_ordinary] = ratios.map(|ratios| geometric_mean(&ratios));
    table.row("Geometric mean", vec![String::new(); 4].into_iter().chain([of_clang, of_ordinary].map(figure)));
    misses.extend((of_clang > RUN_TIME_LIMIT).then(|| format!("the run time is above {RUN_TIME_LIMIT} of clang's")));
    misses.extend((of_ordinary >= 1.0).then(|| "-flto does not make the programs faster".to_owned()));
    judge(&table, &misses)
}

pub fn relink(bench: &Bench<'_>, Timing { selection, rounds }: &Timing) -> Result<()> {
    let headings = ["Program", "Cold, ms", "Edited, ms", "Ratio", "Heddle's part: cold, ms", "Edited, ms", "Ratio"];
    let (mut table, mut misses) = (Table::new(headings), Vec::new());
    for recipe in selection.recipes(&RECIPES) {
        let Some(edit) = EDITS.iter().find(|edit| edit.program == recipe.name) else { continue };
        let (build, linker) = (Build::new(bench, recipe, selection)?, &bench.linkers[0]);
        let at = build.sources.iter().position(|source| source.ends_with(edit.file)).context("the file is gone")?;
        let (original, source) = (build.objects(HEDDLE)?, build.file(edit.file));
        fs::write(&source, crate::reload::insert(&read_text(&build.sources[at])?, edit.function, edit.insertion)?)?;
        let mut edited = original.clone();
        edited[at] = build.file("edited.o");
        build.compile(HEDDLE, &source, &edited[at])?;

        let [cold, warm] = least_costs(*rounds, [false, true], |is_cached| {
            const CACHE: &[&str] = &["-Xheddle=--cache=cache"];
            if !is_cached {
                return build.link(HEDDLE, linker, &edited, &[], "cold");
            }
            build.link(HEDDLE, linker, &original, CACHE, "warm")?;
            let cost = build.link(HEDDLE, linker, &edited, CACHE, "warm")?;
            ensure!(same_bytes(&build.file("cold"), &build.file("warm"))?, "the cache changes {}", recipe.name);
            fs::remove_dir_all(build.file("cache"))?;
            Ok(cost)
        })?;
        build.run("warm")?;
        let [whole, own] = [[cold.cpu_seconds, warm.cpu_seconds], [cold.own_seconds, warm.own_seconds]]
            .map(|[cold, warm]| [cold * 1e3, warm * 1e3, warm / cold]);
        table.row(recipe.name, whole.into_iter().chain(own).map(figure));
        if (if edit.counts_the_linker { whole[2] } else { own[2] }) > edit.limit {
            misses.push(format!("relinking {} takes more than {} of a cold link", recipe.name, edit.limit));
        }
    }
    judge(&table, &misses)
}
