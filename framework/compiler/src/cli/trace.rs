//! `heddle trace`.

use std::path::PathBuf;

use crate::Result;
use crate::output::write_output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join the traces of a build into one, for Perfetto or Tracy's importer
    Merge {
        /// The folder that was given to --trace
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The file to write, or - for standard output
        #[arg(short, value_name = "FILE")]
        output: PathBuf,
    },
}

impl Command {
    pub fn execute(self) -> Result {
        let Self::Merge { folder, output } = self;
        write_output(&output, crate::trace::merge(&folder)?.as_bytes())
    }
}
