//! Tells a compiler cache all that an object depends on besides the command line and the sources.

use std::fmt::Write as _;
use std::io::Write as _;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_128;

use super::driver::Driver;
use super::failure::Failure;
use crate::Error;
use crate::output::write_output;

pub const VERSION: &str = concat!("heddle ", env!("CARGO_PKG_VERSION"));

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
        let mut identity = format!("{VERSION}\n{:?}\n", self.flags);
        for program in [&*std::env::current_exe()?, self.clang.path()] {
            let file = std::fs::metadata(program).map_err(|error| Error::file("find", program, error))?;
            let _ =
                writeln!(identity, "{} {} {}.{:09}", program.display(), file.size(), file.mtime(), file.mtime_nsec());
        }
        let compiling = &self.settings.compiling;
        let values = compiling.set.iter().filter_map(|setting| Some(Path::new(setting.split_once('=')?.1)));
        let plugins = compiling.plugin_paths()?;
        // A plugin that is missing fails the compile, which may be on another machine.
        for path in plugins.iter().map(|plugin| &**plugin).chain(values).filter(|path| path.is_file()) {
            let contents = std::fs::read(path).map_err(|error| Error::file("read", path, error))?;
            let _ = writeln!(identity, "{} {:032x}", path.display(), xxh3_128(&contents));
        }
        Ok(identity)
    }
}
