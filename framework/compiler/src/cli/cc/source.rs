//! Takes one source file to its output: by Heddle if it can, or else by the fallback.

use std::io::Write;
use std::process::Output;

use heddle_ir::Diagnostic;
use heddle_plugin::Hook;

use super::cc1::{Cc1, Product};
use super::cc1_options::LINK_TIME;
use super::driver::Driver;
use super::failure::Failure;
use super::instrumentation::Turn;
use super::job::Job;
use super::list::List;
use crate::output::write_output;
use crate::source::Origin;
use crate::temporary::Temporary;
use crate::{Error, HOST_TARGET, Module, Options};

/// Stands for the target that a module's triple names.
const BY_TRIPLE: &str = "";

pub struct Source {
    pub cc1: Cc1,
    /// What has clang do all of it.
    pub original: Job,
}

/// The front end's output. Its messages are held back, since a fallback may parse the file again.
pub struct Parsed {
    pub ir: Vec<u8>,
    messages: Vec<u8>,
}

/// What one run of Heddle made of a file.
pub struct Compiled {
    pub output: crate::Result<Vec<u8>>,
    /// What `-gsplit-dwarf` keeps out of the object.
    pub split: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Parsed {
    pub fn new(job: &Job, finished: Output) -> Result<Self, Failure> {
        let parsed = Parsed { ir: finished.stdout, messages: finished.stderr };
        job.judge(finished.status).inspect_err(|_| parsed.show_messages())?;
        Ok(parsed)
    }

    pub fn of(cc1: &Cc1) -> Result<Self, Failure> {
        let job = cc1.front_end("").with_colours();
        Self::new(&job, job.capture(&[])?)
    }

    pub fn show_messages(&self) {
        let _ = std::io::stderr().write_all(&self.messages);
    }
}

impl Driver {
    pub(super) fn compile(&self, source: &Source, parsed: Option<Parsed>) -> Result<(), Failure> {
        let cc1 = &source.cc1;
        if self.kernel_target.is_some() {
            return Err(Error::usage(format_args!("{} is not OpenCL C", cc1.input.display())).into());
        }
        let has_plugins = !self.settings.compiling.plugin_paths()?.is_empty();
        let obstacle = cc1.obstacle();
        if let Some(obstacle) = &obstacle
            && (obstacle.excludes_passes || !has_plugins || self.settings.no_fallback)
        {
            if has_plugins && obstacle.excludes_passes {
                return Err(would_skip(cc1, &obstacle.cause, "Heddle's plugins"));
            }
            self.announce_fallback(cc1, &obstacle.cause, "clang compiles this file")?;
            return source.original.run();
        }

        let parsed = parsed.map_or_else(|| Parsed::of(cc1), Ok)?;
        let cause = match obstacle.map(|obstacle| obstacle.cause).or_else(|| obstacle_in_ir(cc1, &parsed.ir)) {
            Some(cause) => cause,
            None => {
                let target = if cc1.makes_code() { BY_TRIPLE } else { "llvm" };
                let compiled = self.run_heddle(cc1, &parsed.ir, target);
                match &compiled.output {
                    Err(error) if error.is_refusal() && !self.settings.no_fallback => cause_of(error),
                    _ => return self.finish(cc1, &parsed, compiled, target),
                }
            }
        };
        if !has_plugins && cc1.can_reread() {
            self.announce_fallback(cc1, &cause, "clang compiles this file")?;
            return source.original.run();
        }

        parsed.show_messages();
        let (job, ir) = match has_plugins {
            true => (&cc1.without_turn(Turn::First), self.run_plugins(cc1, parsed.ir, &cause)?),
            false => (cc1, parsed.ir),
        };
        self.announce_fallback(cc1, &cause, "clang generates this file's code")?;
        hand_to_clang(job, &ir, "")
    }

    /// A plugin may be there to change the program, or to stop the build. If any of it cannot run, the build fails.
    fn run_plugins(&self, cc1: &Cc1, mut ir: Vec<u8>, cause: &str) -> Result<Vec<u8>, Failure> {
        if let Some(passes) = self.passes_only_for_code()? {
            return Err(would_skip(cc1, cause, &passes));
        }
        if cc1.has_turn(Turn::First) {
            ir = add_counters(cc1, &ir)?;
        }
        let ir = self.report(cc1, self.run_heddle(cc1, &ir, "llvm"), "llvm")?;
        let mut groups = ir.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"attributes #"));
        let has_hook = |group: &str| Hook::ALL.iter().any(|hook| group.contains(&format!(" \"{}\"=", hook.name())));
        if groups.any(|group| has_hook(&String::from_utf8_lossy(group))) {
            return Err(would_skip(cc1, cause, "the hooks of a plugin"));
        }
        Ok(ir)
    }

    fn finish(&self, cc1: &Cc1, parsed: &Parsed, mut compiled: Compiled, target: &str) -> Result<(), Failure> {
        parsed.show_messages();
        let split = compiled.split.take();
        let output = self.report(cc1, compiled, target)?;
        if let Some((path, bytes)) = cc1.split_file().zip(split) {
            write_output(path, &bytes)?;
        }
        if cc1.makes_code() {
            return Ok(write_output(&cc1.output, &output)?);
        }
        hand_to_clang(cc1, &output, "-disable-llvm-passes")
    }

    pub(super) fn run_heddle(&self, cc1: &Cc1, ir: &[u8], target: &str) -> Compiled {
        let (name, mut diagnostics) = (format!("<IR of {}>", cc1.input.display()), Vec::new());
        let output = self.settings.compiling.compile_with(
            self.options(cc1, ir, target),
            |compiler| compiler.compile_split(Module::from_bytes(&name, ir)?, target),
            |compiler| diagnostics = compiler.diagnostics().to_vec(),
        );
        let (output, split) = output.map_or_else(|error| (Err(error), None), |(object, split)| (Ok(object), split));
        Compiled { output, split, diagnostics }
    }

    /// The counterparts of the options that [`cc1_options`](super::cc1_options) lists as honoured.
    fn options(&self, cc1: &Cc1, ir: &[u8], target: &str) -> Options {
        let compiling = &self.settings.compiling;
        let mut options = compiling.options();
        options.level = compiling.level().unwrap_or(if cc1.has("-disable-llvm-passes") { 0 } else { cc1.level() });
        options.remarks.extend(cc1.names().filter_map(|option| option.strip_prefix("-R")).map(String::from));
        options.function_sections = cc1.has("-ffunction-sections");
        options.data_sections = cc1.has("-fdata-sections");
        options.object.no_unique_section_names = cc1.has("-fno-unique-section-names");
        options.object.no_bss = cc1.has("-fno-zero-initialized-in-bss");
        options.object.no_init_array = cc1.has("-fno-use-init-array");
        options.object.no_relaxation = cc1.has("-mrelax-relocations=no");
        options.object.no_ident = cc1.has("-Qn");
        options.object.compress_debug_sections = cc1.has("--compress-debug-sections=zlib");
        options.object.split_debug_info = cc1.split_file().is_some();
        // Clang asks for the vectoriser only from -O2, so below that its silence says nothing.
        if cc1.level() >= 2 && !cc1.has("-vectorize-loops") {
            options.disabled.push("heddle.vectorize".into());
        }
        if cc1.level() == 2 && !cc1.has("-vectorize-slp") {
            options.disabled.push("heddle.slp".into());
        }
        options.saves_for_link = cc1.is_for_link && target == BY_TRIPLE && cc1.product == Some(Product::Object);
        let back_end = cc1.architecture();
        if target == BY_TRIPLE && cc1.product == Some(Product::Assembly) {
            options.object.is_text = true;
            options.settings.push(format!("{back_end}.keep-assembly=true"));
        }
        if target == BY_TRIPLE && cc1.value("-mrelocation-model").is_some_and(|model| model == "static") {
            options.settings.push(format!("{back_end}.pic=false"));
        }
        if target == BY_TRIPLE && cc1.has("-stack-usage-file") {
            options.settings.push(format!("{back_end}.stack-usage=true"));
        }
        // Settings are part of the cache's keys, so the folders are given only where they can matter.
        if target == BY_TRIPLE && back_end == "x86_64" && has_module_assembly(ir) {
            let folders: Vec<_> = cc1.include_folders().map(|folder| folder.to_string_lossy()).collect();
            options.settings.push(format!("{back_end}.include={}", folders.join(":")));
        }
        options
    }

    /// The passes of plugins that run on the way to machine code, but not on the way to LLVM IR.
    fn passes_only_for_code(&self) -> Result<Option<String>, Failure> {
        let compiling = &self.settings.compiling;
        let compiler = compiling.compiler(compiling.options())?;
        let passes_for = |target| compiler.pipeline(target, Origin::File).map(|pipeline| pipeline.after.passes);
        let (mut passes, for_ir) = (passes_for(HOST_TARGET)?, passes_for("llvm")?);
        passes.retain(|pass| !for_ir.contains(pass));
        passes.extend(
            compiling.plugins()?.passes.iter().filter(|pass| pass.needs_a_link()).map(|pass| pass.name.clone()),
        );
        Ok((!passes.is_empty()).then(|| format!("`{}`", passes.join("`, `"))))
    }

    /// Warns that Heddle cannot do a job and what happens in its place, or fails if that is not wanted.
    fn announce_fallback(&self, cc1: &Cc1, cause: &str, remedy: &str) -> Result<(), Failure> {
        let file = cc1.input.display();
        if self.settings.no_fallback {
            return Err(format!("{file}: {cause}, and --no-fallback is given").into());
        }
        if !cc1.has("-w") {
            eprintln!("heddle: warning: {file}: {cause}; {remedy}");
        }
        Ok(())
    }
}

fn would_skip(cc1: &Cc1, cause: &str, skipped: &str) -> Failure {
    format!("{}: {cause}, and clang would compile it without {skipped}", cc1.input.display()).into()
}

fn has_module_assembly(ir: &[u8]) -> bool {
    let mut head = ir.split(|&byte| byte == b'\n').take_while(|line| !line.starts_with(b"define "));
    head.any(|line| line.starts_with(b"module asm "))
}

/// Distributions ask for TLS descriptors in every file, and few files have a thread-local.
fn obstacle_in_ir(cc1: &Cc1, ir: &[u8]) -> Option<String> {
    let has_thread_local = || ir.split(|&byte| byte == b' ').any(|word| word.starts_with(b"thread_local"));
    // AArch64 has no other way.
    let asks = cc1.has("-enable-tlsdesc") && cc1.architecture() != "aarch64";
    (asks && has_thread_local()).then(|| "`-mtls-dialect=gnu2` needs LLVM".to_owned())
}

/// The job, to start from this IR in place of its source. The folder holds the IR.
fn from_ir(cc1: &Cc1, ir: &[u8]) -> Result<(Cc1, Temporary), Failure> {
    let (folder, mut cc1) = (Temporary::folder()?, cc1.clone());
    (cc1.language, cc1.input) = ("ir".into(), folder.path().join("module.ll"));
    // The front end has written these files already.
    cc1.remove(&List::new("-ftime-trace -ftime-trace=* -serialize-diagnostic-file"));
    std::fs::write(&cc1.input, ir)?;
    Ok((cc1, folder))
}

fn hand_to_clang(cc1: &Cc1, ir: &[u8], more: &str) -> Result<(), Failure> {
    let (cc1, _folder) = from_ir(cc1, ir)?;
    cc1.job(more).run()
}

/// Has LLVM run the passes whose turn is [first](Turn::First), and optimise nothing.
fn add_counters(cc1: &Cc1, ir: &[u8]) -> Result<Vec<u8>, Failure> {
    let (mut cc1, _folder) = from_ir(&cc1.without_turn(Turn::Last), ir)?;
    cc1.remove(&LINK_TIME);
    (cc1.product, cc1.output) = (Some(Product::IrText), "-".into());
    let job = cc1.job("-O0");
    Ok(Parsed::new(&job, job.capture(&[])?)?.ir)
}

/// An error's message alone. Its place may be in IR that the user never sees.
fn cause_of(error: &Error) -> String {
    let error = error.to_string();
    let first_line = error.lines().next().unwrap_or_default();
    first_line.split_once("error: ").map_or(first_line, |(_, cause)| cause).to_owned()
}
