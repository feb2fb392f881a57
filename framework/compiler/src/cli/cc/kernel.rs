//! Takes an OpenCL source file to an object with a launcher for each kernel or, with `--target=ptx`, to PTX.

use super::cc1::{Cc1, Product};
use super::driver::Driver;
use super::failure::Failure;
use super::list::List;
use super::source::Parsed;
use crate::output::write_output;
use crate::temporary::Temporary;
use crate::{Error, Module};

/// The user's options follow these, and so may override them. Floats round as they do in C.
const FRONT_END: &str = "-cl-std=CL1.2 --target=spir64 -O2 -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt";
const USAGE: &str = "a kernel compiles with `-c`, with `-S --target=ptx`, or with `-S -emit-llvm`";

impl Driver {
    /// `host` is the job that would compile the file for this machine. It knows the product and its name.
    pub(super) fn compile_kernels(&self, host: &Cc1) -> Result<(), Failure> {
        let scratch = Temporary::folder()?;
        let plan =
            self.clang.plan(&format!("{FRONT_END} -fsyntax-only -Qunused-arguments"), &self.words, scratch.path())?;
        let is_spir =
            |cc1: &Cc1| cc1.value("-triple").is_some_and(|triple| triple.as_encoded_bytes().starts_with(b"spir64"));
        let cc1 = plan.jobs.iter().filter_map(Cc1::of).find(|cc1| cc1.input == host.input && is_spir(cc1));
        let mut cc1 = cc1.ok_or_else(|| Error::usage(USAGE))?;
        cc1.remove(&List::new("-fsyntax-only -no-integrated-as"));
        cc1.finish_without_link_time(true);
        if let Some(obstacle) = cc1.obstacle() {
            return Err(format!("{}, which cannot compile a kernel", obstacle.cause).into());
        }
        let parsed = Parsed::of(&cc1)?;
        parsed.show_messages();

        let mut host = host.clone();
        host.finish_without_link_time(self.has("-emit-llvm"));
        let target = self.kernel_target.unwrap_or("avx2");
        let names_output = self
            .words
            .iter()
            .any(|word| [&b"-o"[..], b"--output"].iter().any(|o| word.as_encoded_bytes().starts_with(o)));
        let output = match (host.product, target) {
            (Some(Product::IrText), _) => return Ok(write_output(&host.output, &parsed.ir)?),
            (Some(Product::Object), "avx2") => host.output,
            (Some(Product::Object | Product::Assembly), "ptx") if self.has("-c") || self.has("-S") => {
                match names_output {
                    true => host.output,
                    false => host.output.with_extension("ptx"),
                }
            }
            _ => return Err(Error::usage(USAGE).into()),
        };
        let compiling = &self.settings.compiling;
        let mut options = compiling.options();
        options.level = compiling.level().unwrap_or(cc1.level());
        let module = Module::from_bytes(&format!("<IR of {}>", cc1.input.display()), parsed.ir)?;
        Ok(write_output(&output, &compiling.compile(options, |compiler| compiler.compile(module, target))?)?)
    }
}
