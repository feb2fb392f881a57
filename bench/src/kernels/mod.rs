//! Checks and measures the kernel targets. docs/kernels.md describes the subcommands.

mod piglit;
mod random;
mod samples;
mod simulator;
mod tools;

use anyhow::Result;

use crate::workspace::Workspace;
use tools::{Route, Tools};

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    task: Task,
    /// Where the kernels run
    #[arg(long, global = true, value_delimiter = ',', default_value = "avx2,simulated")]
    routes: Vec<Route>,
    /// Options for Heddle, such as `-O0` or `--set=avx2-widen.lanes=8`
    #[arg(long = "flag", global = true, allow_hyphen_values = true)]
    flags: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Task {
    /// The samples, piglit's programs and atomics, and a few random kernels
    Check,
    /// Compare the five sample kernels' results with those of scalar C
    Samples,
    /// Run piglit's OpenCL tests
    Piglit(piglit::Options),
    /// Run random kernels, and compare their results with those of scalar C
    Random(random::Options),
    /// Time the samples against ISPC on one core or, with `--routes gpu`, against clang's PTX
    Measure(samples::Options),
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let tools = &Tools::new(workspace, &options.routes, &options.flags)?;
    match &options.task {
        Task::Check => {
            samples::check(tools)?;
            piglit::run(tools, &piglit::Options::default())?;
            random::run(tools, &random::Options::QUICK)?;
            random::check_that_merges_matter(tools)
        }
        Task::Samples => samples::check(tools),
        Task::Piglit(options) => piglit::run(tools, options),
        Task::Random(options) => random::run(tools, options),
        Task::Measure(options) => samples::measure(tools, options),
    }
}
