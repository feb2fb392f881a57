//! Tells a compiler cache all that an object depends on besides the command line and the sources.

use std::io::Write as _;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_128;

use super::driver::Driver;
use super::failure::Failure;
use crate::Error;
use crate::cli::flags::program_identity;
use crate::output::write_output;

impl Driver {
    pub(super) fn print_identity(&self) -> Result<(), Failure> {
        Ok(write_output(Path::new("-"), self.identity()?.as_bytes())?)
    }

    /// Ends preprocessed source with line markers, which ccache hashes and a compiler ignores.
    ///
    /// In its direct mode ccache would not run the preprocessor again, and so would miss a change of `HEDDLE_FLAGS`. It
    /// gives that mode up for a file that includes a device. It may keep the mode if it asks for the identity itself.
    pub(super) fn append_identity(&self, output: &Path) -> Result<(), Failure> {
        let mut markers = format!("# 1 \"<heddle {:032x}>\"\n", xxh3_128(self.identity()?.as_bytes()));
        let is_asked = std::env::var("CCACHE_COMPILERCHECK").is_ok_and(|check| check.contains("--heddle-identity"));
        if !is_asked || self.has_flags_among_arguments {
            markers += "# 1 \"/dev/null\"\n";
        }
        if output == Path::new("-") {
            return Ok(write_output(output, markers.as_bytes())?);
        }
        let appended =
            std::fs::File::options().append(true).open(output).and_then(|mut file| file.write_all(markers.as_bytes()));
        Ok(appended.map_err(|error| Error::file("write", output, error))?)
    }

    fn identity(&self) -> Result<String, Failure> {
        Ok(self.settings.identity()? + &program_identity(self.clang.path())?)
    }
}
