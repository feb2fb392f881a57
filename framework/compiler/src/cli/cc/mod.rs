//! `heddle cc` and `heddle c++`: clang parses, Heddle optimises and generates code, and clang's linker job links.
//!
//! Only clang knows what a command line means, so Heddle works from the jobs that clang's driver makes of it. For an
//! [everyday](everyday) command it reads the one job from the log of the run that parses the file. For any other it
//! [asks first](jobs), and then runs the jobs itself. Either way, [`source`] takes over each job that generates code,
//! and [`link`] joins in a link with `-flto`.

mod cc1;
mod cc1_options;
mod clang;
mod diagnostics;
mod driver;
mod everyday;
mod failure;
mod identity;
mod instrumentation;
mod job;
mod jobs;
mod kernel;
mod link;
mod list;
mod remote;
mod source;
mod warnings;

use std::ffi::OsString;
use std::path::Path;

use self::cc1::{Cc1, Product};
pub use self::clang::Language;
use self::driver::Driver;
use self::everyday::{Everyday, Goal};
use self::failure::Failure;
use self::source::{Parsed, Source};
use super::flags::VERSION;

/// Clang logs a longer job in another form.
const LONGEST_EVERYDAY_COMMAND: usize = 30_000;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub fn main(language: Language, arguments: Arguments) -> ! {
    let outcome = Driver::new(language, arguments.words).and_then(|driver| driver.run());
    std::process::exit(outcome.err().map_or(0, Failure::report).into())
}

impl Driver {
    fn run(&self) -> Result<(), Failure> {
        if self.has("--heddle-identity") {
            return self.print_identity();
        }
        if self.has("--version") {
            println!("{VERSION}, with this front end:");
            return self.leave_to_clang();
        }
        let is_short = self.words.iter().map(|word| word.len()).sum::<usize>() <= LONGEST_EVERYDAY_COMMAND;
        let Ok(line) = Everyday::parse(&self.words) else { return self.run_jobs() };
        match (line.goal, line.only_source()) {
            _ if line.has_no_source() && !self.has_link_time_option() => {
                if line.goal == Goal::Link && !line.inputs.is_empty() {
                    self.warn_of_idle_passes();
                }
                self.leave_to_clang()
            }
            (Goal::Preprocess, Some(_)) => {
                self.leave_to_clang()?;
                self.append_identity(line.output.unwrap_or(Path::new("-")))
            }
            (Goal::Object, Some(input)) if is_short && !line.has_rare_option && input.is_file() => {
                match self.parse_at_once(&line, input)? {
                    Some((source, parsed)) => self.compile(&source, Some(parsed)),
                    None => self.run_jobs(),
                }
            }
            _ => self.run_jobs(),
        }
    }

    /// Starts clang once. Gives nothing if its job is not the expected one, as when a configuration file adds options.
    fn parse_at_once(&self, line: &Everyday<'_>, input: &Path) -> Result<Option<(Source, Parsed)>, Failure> {
        let front_end = "-Xclang -emit-llvm -Xclang -disable-llvm-passes";
        let driver = self.clang.job(front_end, &line.compile(input, Path::new("-")));
        let Some((job, finished)) = self.clang.observe(driver)? else { return Ok(None) };
        let Some(mut cc1) = Cc1::of(&job).filter(|_| job.arguments.iter().any(|word| word == "-emit-obj")) else {
            return Ok(None);
        };
        cc1.remove(&list::List::new("-disable-llvm-passes"));
        if cc1.output != Path::new("-") || cc1.obstacle().is_some() {
            return Ok(None);
        }
        (cc1.product, cc1.output) = (Some(Product::Object), line.object_of(input));
        cc1.is_for_link = self.has_link_time_option();
        let original = self.clang.job("", &line.compile(input, &cc1.output));
        Ok(Some((Source { cc1, original }, Parsed::new(&job, finished)?)))
    }
}
