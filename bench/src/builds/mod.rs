//! Builds real projects with `heddle cc`, through the tools that people build with.

mod driver;
mod lua;
mod projects;
mod remote;
mod sanitizers;

use anyhow::Result;
use clap::ValueEnum;

pub use self::projects::ONIGURUMA_TESTS;
use crate::corpus;
use crate::toolchain::Toolchain;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// [default: all but `time`]
    #[arg(value_delimiter = ',')]
    checks: Vec<Check>,
    /// How many times `time` repeats each build
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    #[command(flatten)]
    location: corpus::Location,
}

#[derive(Clone, Copy, PartialEq, Debug, ValueEnum)]
enum Check {
    /// Each form of command line, and the fallback to clang
    Driver,
    /// Lua under make, then under gdb
    Make,
    /// Each sanitiser and kind of coverage beside a plugin; and Lua under make, with `coverage` and AddressSanitizer
    Sanitizers,
    /// Oniguruma, with its own tests
    Cmake,
    /// Expat, with its own tests
    Configure,
    /// Lua through ccache, which must notice a changed plugin
    Ccache,
    /// Lua through two distcc servers on the loopback interface
    Distcc,
    /// How long the Lua build takes, against clang
    Time,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let toolchain = &Toolchain::install(workspace)?;
    let lua = || lua::Lua::prepare(workspace, toolchain, &options.location);
    let usual: Vec<Check> = Check::value_variants().iter().copied().filter(|&check| check != Check::Time).collect();
    for &check in if options.checks.is_empty() { &usual } else { &options.checks } {
        let scratch = workspace.scratch()?;
        let folder = scratch.path();
        match check {
            Check::Driver => driver::check(toolchain, &remote::marker(workspace, toolchain)?, folder),
            Check::Make => lua()?.check_make(folder),
            Check::Sanitizers => sanitizers::check(workspace, &lua()?, folder),
            Check::Cmake => projects::check_cmake(workspace, toolchain, folder),
            Check::Configure => projects::check_configure(workspace, toolchain, folder),
            Check::Ccache => remote::check_ccache(workspace, &lua()?, folder),
            Check::Distcc => remote::check_distcc(workspace, &lua()?, folder),
            Check::Time => lua()?.time(folder, options.rounds),
        }?;
        println!("ok: {check:?}");
    }
    Ok(())
}
