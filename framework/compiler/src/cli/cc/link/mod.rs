//! A link with `-flto`. The linker chooses the objects and resolves their symbols, and Heddle compiles those that carry
//! IR as one program.
//!
//! A linker tells such things only to a plugin, and `cargo install` installs no library. So the command carries a small
//! one, built from [`hooks`], which asks this process over a socket. [`session`] answers.

#[cfg(clippy)]
#[allow(dead_code, reason = "it is part of `library.rs`, and here only to be checked")]
mod hooks;
mod inputs;
mod line;
mod session;
mod stand_ins;
mod wire;

use std::fs;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use line::LinkerLine;
use session::Session;
use wire::{Channel, SOCKET_VARIABLE};

use super::driver::Driver;
use super::failure::Failure;
use super::job::Job;
use crate::pipeline::Pipeline;
use crate::source::Origin;
use crate::system::{anonymous_file, inheritable};
use crate::temporary::Temporary;

const PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/linker-plugin.so"));

/// The name of a pass that can do nothing with ordinary code.
fn pass_that_needs_a_link(pipeline: &Pipeline) -> Option<String> {
    let pass = pipeline.passes_of_the_link().find(|&pass| pipeline.pass(pass).needs_a_link())?;
    Some(pipeline.name(pass).to_owned())
}

impl Driver {
    /// Clang gives every linker but lld a plugin, and lld the options for one. Only the linker has `-m`.
    pub(super) fn is_link_time_job(&self, job: &Job) -> bool {
        let has = |option: &str| job.arguments.iter().any(|word| word == option);
        has("-m") && (self.has_link_time_option() || job.arguments.iter().any(|word| line::is_llvm_plugin(word)))
    }

    pub(super) fn link(&self, job: &Job) -> Result<(), Failure> {
        let (line, compiling) = (LinkerLine::new(job), &self.settings.compiling);
        let pipeline = match compiling.plugin_paths()?.is_empty() {
            true => None,
            false => Some(compiling.compiler(compiling.options())?.pipeline("", Origin::Objects)?),
        };
        if !line.takes_plugins() {
            let linker = job.program.file_name().unwrap_or_default().display();
            return self.link_ordinary(&line, pipeline.as_ref(), &format!("{linker} cannot tell Heddle what it links"));
        }

        let scratch = Temporary::folder()?;
        let mut session = Session::new(self, &line, scratch.path(), pipeline.as_ref());
        let (mut library, (socket, far_end)) = (anonymous_file()?, UnixStream::pair()?);
        library.write_all(PLUGIN)?;
        let inherited = [inheritable(&library)?, inheritable(&far_end)?];
        drop(far_end);
        let mut linker = line.with_plugin(format!("/proc/self/fd/{}", inherited[0].as_raw_fd()).into());
        if line.needs_stand_ins() {
            stand_ins::substitute(&mut linker.arguments, scratch.path(), |input| session.reserve(input))?;
        }
        let (served, status) = linker.with_command(|command| {
            let mut child = command.env(SOCKET_VARIABLE, inherited[1].as_raw_fd().to_string()).spawn()?;
            drop(inherited);
            Ok((session.serve(Channel::new(socket)), child.wait()?))
        })?;
        let Err(error) = served else { return job.explain(job.judge(status)) };

        // The linker has had no chance to remove what it had begun.
        job.output().filter(|output| output.is_file()).map(fs::remove_file).transpose()?;
        match error.diagnostic() {
            Some(refusal) if error.is_refusal() && !self.settings.no_fallback => {
                let cause = refusal.message.lines().next().unwrap_or_default();
                let cause = if session.has_bitcode { &format!("{cause}, so LLVM takes the bitcode") } else { cause };
                self.link_ordinary(&line, pipeline.as_ref(), cause)
            }
            _ => Err(error.into()),
        }
    }

    /// For a link without `-flto`, whose objects may have been compiled with it. A plugin that is missing here may be on
    /// the machines that compile.
    pub(super) fn warn_of_idle_passes(&self) {
        let compiling = &self.settings.compiling;
        if compiling.plugin_paths().is_ok_and(|paths| !paths.is_empty())
            && let Ok(plugins) = compiling.plugins()
        {
            for pass in plugins.passes.iter().filter(|it| it.needs_a_link() && !compiling.disable.contains(&it.name)) {
                self.warn(&format!("the pass `{}` runs only in a link with -flto", pass.name));
            }
        }
    }

    fn link_ordinary(&self, line: &LinkerLine<'_>, pipeline: Option<&Pipeline>, cause: &str) -> Result<(), Failure> {
        if let Some(pass) = pipeline.and_then(pass_that_needs_a_link) {
            return Err(format!("{cause}, and the link would go without `{pass}`").into());
        }
        self.warn(&format!("{cause}; linking the ordinary code"));
        line.job.explain(line.ordinary().run())
    }

    fn warn(&self, message: &str) {
        if !self.has("-w") {
            eprintln!("heddle: warning: {message}");
        }
    }
}
