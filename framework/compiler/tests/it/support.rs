//! Running `heddle`, and the programs that it makes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LEVELS: [&str; 3] = ["-O0", "-O1", "-O2"];

/// A file or folder under `tests/cases`.
pub fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)
}

/// Declares a test for each of these files in a folder of `tests/cases`, and one that finds any file left out.
macro_rules! cases {
    ($check:ident in $folder:literal: $($name:ident)*) => {
        $(#[test]
        fn $name() {
            $check(&$crate::support::case($folder).join(stringify!($name).replace('_', "-")).with_extension("ll"));
        })*

        #[test]
        fn every_case_is_listed() {
            for path in std::fs::read_dir($crate::support::case($folder)).unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.file_stem().unwrap().to_string_lossy().replace('-', "_");
                assert!([$(stringify!($name)),*].contains(&&*name), "{path:?} has no test");
            }
        }
    };
}
pub(crate) use cases;

/// The `heddle` under test, with no cache and no flags from the environment.
pub fn heddle<A: AsRef<OsStr>>(arguments: impl IntoIterator<Item = A>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_heddle"));
    command.args(arguments).env_remove("HEDDLE_CACHE").env_remove("HEDDLE_FLAGS");
    command
}

/// For a test that needs a process to itself. In the usual one, this gives the command that runs the test in another.
pub fn own_process() -> Option<Command> {
    const MARK: &str = "HEDDLE_TEST_ALONE";
    std::env::var_os(MARK).is_none().then(|| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap()]).env(MARK, "1");
        command
    })
}

/// How a command ended.
#[derive(Debug)]
pub struct Ended {
    /// `None` if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Finish {
    fn finish(&mut self) -> Ended;

    /// Its standard output, if it exits with 0.
    #[track_caller]
    fn succeed(&mut self) -> String {
        self.exit_with(0).stdout
    }

    /// Its standard error, if it exits with 1.
    #[track_caller]
    fn fail(&mut self) -> String {
        self.exit_with(1).stderr
    }

    fn exit_with(&mut self, status: i32) -> Ended;
}

impl Finish for Command {
    #[track_caller]
    fn finish(&mut self) -> Ended {
        let output = self.output().unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ended { status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn exit_with(&mut self, status: i32) -> Ended {
        let ended = self.finish();
        assert_eq!(ended.status, Some(status), "{self:?}\n{}{}", ended.stdout, ended.stderr);
        ended
    }
}

/// A folder that is removed when the test ends.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Compiles a module, verifying each pass, and links it with gcc, which must not warn. Returns the program.
    #[track_caller]
    pub fn build(&self, module: &Path, flags: &[&str]) -> Command {
        let (object, program) = (self.path("module.o"), self.path("program"));
        heddle(["compile", "--verify-each", "-o"]).arg(&object).arg(module).args(flags).succeed();
        assert_eq!(
            Command::new("gcc").arg(object).args(["-lm", "-lstdc++", "-o"]).arg(&program).exit_with(0).stderr,
            ""
        );
        Command::new(program)
    }
}

/// Runs a module in memory, verifying each pass. It must exit with 0. Returns what it prints.
#[track_caller]
pub fn run(module: &Path, flags: &[&str]) -> String {
    heddle(["run", "--verify-each"]).arg(module).args(flags).succeed()
}

/// A module must exit with 0 at every level, as an object and in memory.
#[track_caller]
pub fn passes_everywhere(module: &Path) {
    for level in LEVELS {
        Scratch::new().build(module, &[level]).succeed();
        run(module, &[level]);
    }
}
