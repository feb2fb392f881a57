//! Takes an OpenCL source file to an object with a launcher for each kernel or, with `--target=ptx`, to PTX.

use std::ffi::OsString;
use std::path::Path;

use super::invocation::{Goal, Input};
use super::{Driver, Failure};
use crate::output::write_output;
use crate::{Error, Module};

const TARGET_OPTION: &str = "--target=";
/// The user's options follow these, and so may override them. Floats round as they do in C.
const FRONT_END: &str = "-cl-std=CL1.2 --target=spir64 -O2 -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt";

impl Driver {
    /// `output` is where an object would go.
    pub(super) fn compile_kernels(&self, input: &Input, output: &Path) -> Result<(), Failure> {
        let (invocation, compiling) = (&self.invocation, &self.settings.compiling);
        let mut arguments: Vec<OsString> = FRONT_END.split(' ').map(OsString::from).collect();
        arguments.extend(
            self.front_end_arguments(input)
                .into_iter()
                .filter(|word| !word.to_string_lossy().starts_with(TARGET_OPTION)),
        );
        let ir = self.clang.capture(&arguments)?;

        let target = invocation.options().rev().find_map(|option| option.strip_prefix(TARGET_OPTION)).unwrap_or("avx2");
        let output = match (invocation.goal, invocation.has("-emit-llvm"), target) {
            (Goal::Assembly, true, _) => return Ok(write_output(output, &ir)?),
            (Goal::Object | Goal::Link, false, "avx2") => output.to_owned(),
            (Goal::Object | Goal::Assembly, false, "ptx") => {
                invocation.output.clone().unwrap_or(input.default_output("ptx"))
            }
            _ => {
                return Err(Error::usage(
                    "a kernel compiles with `-c`, with `-S --target=ptx`, or with `-S -emit-llvm`",
                )
                .into());
            }
        };
        let mut options = compiling.options();
        options.level = compiling.level.unwrap_or(if invocation.has_prefix("-O") { invocation.opt_level() } else { 2 });
        let module = Module::from_bytes(&format!("<IR of {}>", input.path.display()), ir)?;
        Ok(write_output(&output, &compiling.compile(options, |compiler| compiler.compile(module, target))?)?)
    }
}
