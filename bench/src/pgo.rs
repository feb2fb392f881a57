//! Lua and SQLite with the `pgo` plugin: profiled on the workloads in `training`, and timed on the corpus's drivers.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::corpus::{self, Recipe};
use crate::plugins::Plugin;
use crate::process::{Cost, Run, command, least_costs};
use crate::table::{Table, figure};
use crate::trial::{Form, Subject};
use crate::workspace::{Heddle, Workspace, repository};

const TRAINED: [&str; 2] = ["lua", "sqlite"];
/// The run time without a profile, over that with one.
const LEAST_GAIN: f64 = 1.08;

#[derive(clap::Args)]
pub struct Options {
    /// Only these programs
    #[arg(short, long, value_delimiter = ',', value_parser = TRAINED, default_values = TRAINED)]
    programs: Vec<String>,
    #[command(flatten)]
    location: corpus::Location,
    /// Also compare run times, and require a gain of 8%. The machine should be idle
    #[arg(long)]
    time: bool,
    /// How many times `--time` runs each program
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

struct Builds<'a> {
    heddle: &'a Heddle,
    subject: &'a Subject,
    folder: &'a Path,
}

impl Builds<'_> {
    fn make(&self, name: &str, flags: &[String], link_flags: &[String]) -> Result<PathBuf> {
        let (executable, object) = (self.folder.join(name), self.folder.join(name).with_extension("o"));
        let compiled = self.heddle.compile(&self.subject.module, 2, 1, &object).args(flags).succeed()?;
        ensure!(compiled.stderr.is_empty(), "{}: {}", self.subject.name, compiled.stderr);
        command!("gcc", "-o", executable, object).args(link_flags).args(&self.subject.libs).succeed()?;
        Ok(executable)
    }

    /// Runs the module's library under the training workload, whose `main` takes the place of the driver's.
    fn train(&self, workspace: &Workspace, recipe: &Recipe, plugin: &[String]) -> Result<PathBuf> {
        let (workload, profile) = (self.folder.join("workload.o"), self.folder.join("profile"));
        let source = repository().join(format!("bench/training/{}.c", recipe.name));
        let gcc = command!("gcc", "-O2", "-Dmain=__wrap_main");
        recipe.compile_with(gcc, &recipe.fetch(workspace)?, &source, &workload)?;
        let flags = [plugin, &[format!("--set=pgo.output={}", profile.display())]].concat();
        let counting =
            self.make("counting", &flags, &[workload.display().to_string(), "-Wl,--wrap=main".to_owned()])?;
        command!(counting).succeed()?;
        Ok(profile)
    }

    fn run(&self, executable: &Path) -> Result<Cost> {
        let run = command!(executable).attempt(self.subject.cpu_seconds)?;
        match self.subject.fault(&run) {
            Some(fault) => bail!("{}, as {}: {fault}", self.subject.name, executable.display()),
            None => Ok(run.cost),
        }
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, plugin) = (&workspace.heddle()?, Plugin::Pgo.build(workspace)?);
    let (mut table, mut misses) = (Table::new(["Program", "Without, s", "With, s", "Faster by"]), Vec::new());
    for recipe in corpus::RECIPES.iter().filter(|recipe| options.programs.iter().any(|name| name == recipe.name)) {
        let (program, scratch) = (recipe.prepare(workspace, &options.location)?, workspace.scratch()?);
        let builds = Builds { heddle, subject: &program.subject(Form::Raw)?, folder: scratch.path() };
        let profile = builds.train(workspace, recipe, &plugin)?;
        let flags = [&plugin[..], &[format!("--set=pgo.use={}", profile.display())]].concat();
        let guided = builds.make("guided", &flags, &[])?;
        builds.run(&guided)?;
        println!("ok: {}", program.name);

        if options.time {
            let plain = builds.make("plain", &[], &[])?;
            let costs = least_costs(options.runs, [&plain, &guided], |executable| builds.run(executable))?;
            let [without, with] = costs.map(|cost| cost.cpu_seconds);
            table.row(program.name, [without, with, without / with].map(figure));
            misses.extend((without / with < LEAST_GAIN).then_some(program.name));
        }
    }
    if options.time {
        print!("{table}");
    }
    ensure!(misses.is_empty(), "a profile makes {} less than {LEAST_GAIN} times as fast", misses.join(" and "));
    Ok(())
}
