//! Takes one source file to its output.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use super::invocation::{Goal, Input, starts_with_any};
use super::{Driver, Failure};
use crate::output::write_output;
use crate::{HOST_TARGET, Module};

/// Prefixes of the options that make clang write a file of dependencies as it compiles.
const WRITE_DEPENDENCIES: &str = "-MD -MMD -Wp,-MD, -Wp,-MMD,";

impl Driver {
    pub(super) fn compile(&self, input: &Input, output: &Path) -> Result<(), Failure> {
        if input.is_kernel() {
            return self.compile_kernels(input, output);
        }
        let (name, ir) = (input.path.display().to_string(), self.clang.capture(&self.front_end_arguments(input))?);
        let run = |target| self.run_heddle(&name, &ir, target);
        if self.invocation.has("-emit-llvm") {
            return self.hand_to_clang(&run("llvm")?, &["-Xclang", "-disable-llvm-passes"], output);
        }
        let cause = match self.invocation.goal {
            Goal::Assembly => format!("{name}: Heddle does not write assembly text"),
            _ => match run(HOST_TARGET) {
                Ok(object) => return Ok(write_output(output, &object)?),
                Err(error) if self.settings.no_fallback || error.exit_status() != 1 => return Err(error.into()),
                Err(error) => format!("{name}: {}", cause_of(&error.to_string())),
            },
        };
        // A plugin may be there to change the program, or to stop the build, so it is never skipped.
        let (ir, remedy) = match run("llvm") {
            Ok(optimised) => (optimised, "clang generates this file's code"),
            Err(_) if self.settings.compiling.plugin_paths()?.is_empty() => {
                (ir, "clang optimises this file, and generates its code")
            }
            Err(error) => return Err(error.into()),
        };
        self.fall_back(&cause, remedy)?;
        self.hand_to_clang(&ir, &[], output)
    }

    fn run_heddle(&self, name: &str, ir: &[u8], target: &str) -> crate::Result<Vec<u8>> {
        let compiling = &self.settings.compiling;
        let mut options = compiling.options();
        options.level = compiling.level.unwrap_or(self.invocation.opt_level());
        options.function_sections = self.invocation.feature("function-sections");
        options.data_sections = self.invocation.feature("data-sections");
        compiling
            .compile(options, |compiler| compiler.compile(Module::from_bytes(&format!("<IR of {name}>"), ir)?, target))
    }

    /// Clang keeps the user's `-O`, so that it predefines the same macros and writes the same hints.
    pub(super) fn front_end_arguments(&self, input: &Input) -> Vec<OsString> {
        let invocation = &self.invocation;
        let mut arguments: Vec<OsString> =
            invocation.option_words(|name| !starts_with_any(name, "-Wa, -Xassembler")).collect();
        if invocation.goal == Goal::Link {
            arguments.push("-Qunused-arguments".into());
        }
        // Left alone, clang would name the rule and its file after the pipe that it writes to.
        if invocation.has_prefix(WRITE_DEPENDENCIES) {
            let output = invocation.output_of(input);
            if !invocation.has_prefix("-MF -Wp,-MD, -Wp,-MMD,") {
                arguments.extend(["-MF".into(), output.with_extension("d").into()]);
            }
            if !invocation.has_prefix("-MT -MQ") {
                arguments.extend(["-MQ".into(), output.into()]);
            }
        }
        arguments.extend(["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"].map(OsString::from));
        arguments.extend(input.words());
        arguments
    }

    fn hand_to_clang(&self, ir: &[u8], options: &[&str], output: &Path) -> Result<(), Failure> {
        let mut file = tempfile::Builder::new().suffix(".ll").tempfile()?;
        file.write_all(ir)?;
        let goal = if self.invocation.goal == Goal::Assembly { "-S" } else { "-c" };
        let mut arguments: Vec<OsString> =
            self.invocation.option_words(|name| !starts_with_any(name, "-M -Wp,")).collect();
        arguments.extend(options.iter().chain(&["-Qunused-arguments", goal, "-o"]).map(OsString::from));
        arguments.extend([output.into(), file.path().into()]);
        self.clang.run(&arguments)
    }
}

/// An error's message alone. Its place is in IR that the user never sees.
fn cause_of(error: &str) -> &str {
    let first_line = error.lines().next().unwrap_or_default();
    first_line.split_once("error: ").map_or(first_line, |(_, cause)| cause)
}
