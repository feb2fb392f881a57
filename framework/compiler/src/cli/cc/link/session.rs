//! Heddle's side of one run of the linker: it claims objects, and then compiles them as one.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use rustc_hash::FxHashSet;

use super::inputs::{Claim, Input, InputFiles};
use super::line::LinkerLine;
use super::stand_ins;
use super::wire::{Channel, LinkerSymbol, Question};
use crate::cli::cc::driver::Driver;
use crate::merge::{self, Link, Output, Part};
use crate::output::write_output;
use crate::pipeline::Pipeline;
use crate::source::Origin;
use crate::store::fat::{self, Notes, Payload, Unusable};
use crate::store::{self, Damage};
use crate::{Error, Module, Options, Result};

/// The linker's numbers for what it writes. The others are executables.
const RELOCATABLE: u64 = 0;
const SHARED_LIBRARY: u64 = 2;

pub struct Session<'a> {
    driver: &'a Driver,
    line: &'a LinkerLine<'a>,
    scratch: &'a Path,
    /// What the link's plugins would make up for, if objects [owe](Notes::owed) it.
    provided: Vec<String>,
    /// A pass that must see the whole program.
    whole_program_pass: Option<String>,
    files: InputFiles,
    /// In the order in which the linker was told of them.
    claims: Vec<Option<Claim>>,
    /// Those that it has yet to offer, by the numbers in their stand-ins.
    reserved: Vec<Option<Claim>>,
    /// Whether the link has bitcode, which has no ordinary code.
    pub has_bitcode: bool,
}

impl<'a> Session<'a> {
    /// `pipeline` is the link's, if there are plugins.
    pub fn new(driver: &'a Driver, line: &'a LinkerLine<'a>, scratch: &'a Path, pipeline: Option<&Pipeline>) -> Self {
        let (files, claims, reserved, has_bitcode) = Default::default();
        let provided = pipeline.map(Pipeline::owed_to_the_link).unwrap_or_default();
        let whole_program_pass = pipeline.and_then(super::pass_that_needs_a_link);
        Self { driver, line, scratch, provided, whole_program_pass, files, claims, reserved, has_bitcode }
    }

    /// Answers the plugin until the linker has its object, or has ended.
    pub fn serve(&mut self, mut channel: Channel) -> Result {
        // If the linker has gone, its status tells why.
        while let Ok(question) = channel.receive() {
            match question {
                Question::Claim { path, offset, size } => {
                    let (path, start) = (Path::new(OsStr::from_bytes(&path)), offset as usize);
                    let input = self.files.input(path, start..start.saturating_add(size as usize));
                    _ = channel.send(&input.map_or(Ok(None), |input| self.claim(input))?);
                }
                Question::Compile { output, resolutions } => {
                    _ = channel.send(&self.compile(output, resolutions)?);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Claims a fat object before the linker offers it, and returns the number for its stand-in.
    pub fn reserve(&mut self, input: Input) -> Option<usize> {
        let claim = self.open_fat(input)?;
        self.reserved.push(Some(claim));
        Some(self.reserved.len() - 1)
    }

    fn claim(&mut self, input: Input) -> Result<Option<Vec<LinkerSymbol>>> {
        let claim = match stand_ins::number(&input.bytes) {
            Some(number) => {
                // If an archive is named twice, the first offer of a member serves, and the second has no symbols.
                let claim = self.reserved.get_mut(number).and_then(Option::take);
                return Ok(Some(self.claims.push_mut(claim).as_ref().map(Claim::symbols).unwrap_or_default()));
            }
            None if heddle_llvm::is_bitcode(&input.bytes) => Some(self.open_bitcode(input)?),
            None => self.open_fat(input),
        };
        let symbols = claim.as_ref().map(Claim::symbols);
        self.claims.extend(claim.map(Some));
        Ok(symbols)
    }

    /// `None` if it is to be linked by its ordinary code.
    fn open_fat(&self, Input { name, bytes }: Input) -> Option<Claim> {
        let claim = match fat::open(&bytes)? {
            Ok(payload) => self.claim_of(&name, payload),
            Err(Unusable::Damaged(damage)) => Err(Some(damaged(&name, &damage))),
            Err(Unusable::Outdated) => Err(Some(format!("{name} has been changed since it was compiled"))),
        };
        if let Err(Some(cause)) = &claim {
            self.driver.warn(&format!("{cause}; linking its ordinary code"));
        }
        claim.ok()
    }

    /// Fails with what to tell the user, if anything.
    fn claim_of(
        &self,
        name: &str,
        Payload { notes, ir, imports }: Payload,
    ) -> std::result::Result<Claim, Option<String>> {
        let Some(ir) = ir else {
            return Err(self.whole_program_pass.as_ref().map(|pass| format!("{name} has no IR for `{pass}` to see")));
        };
        if let Some(owed) = notes.owed.iter().find(|owed| !self.provided.contains(owed)) {
            return Err(Some(format!("{name} was compiled with `{owed}`, which the link's HEDDLE_FLAGS lack")));
        }
        let part = Part::new(name.to_owned(), store::open(ir, None).map_err(|damage| damaged(name, &damage))?);
        match self.conflict(&part) {
            None => Ok(Claim { part: Part { imports, ..part }, notes }),
            conflict => Err(conflict),
        }
    }

    fn conflict(&self, part: &Part) -> Option<String> {
        merge::conflict(&self.claims.iter().chain(&self.reserved).flatten().next()?.part, part)
    }

    fn open_bitcode(&mut self, Input { name, bytes }: Input) -> Result<Claim> {
        self.has_bitcode = true;
        let refuse = |cause: String| Err(Error::diagnosed(heddle_ir::Diagnostic::new(cause)));
        if let Some(option) = self.line.option_for_llvm() {
            return refuse(format!("`-plugin-opt={option}` needs LLVM, for {name}"));
        }
        let compiling = &self.driver.settings.compiling;
        let part = compiling.compiler(compiling.options())?.convert(Module::from_bytes(&name, &**bytes)?)?;
        // The linker would have to be told what that defines.
        if part.saved.module.has_opaque_assembly() {
            return refuse(format!("{name} is bitcode with module assembly"));
        } else if let Some(conflict) = self.conflict(&part) {
            return refuse(conflict);
        }
        let level = self.line.plugin_options().filter_map(|option| option.strip_prefix('O')?.parse().ok()).last();
        let mut notes = Notes::new(&Options { level: level.unwrap_or(2), ..Options::default() }, Vec::new());
        notes.kept = part.assembly_words.iter().cloned().collect();
        Ok(Claim { part, notes })
    }

    /// Returns the path of the object, unless the link takes nothing that has been claimed.
    fn compile(&mut self, output: u64, resolutions: Vec<Option<Vec<u8>>>) -> Result<Option<Vec<u8>>> {
        let claims = std::mem::take(&mut self.claims).into_iter().zip(resolutions);
        let taken: Vec<(Claim, Vec<u8>)> = claims.filter_map(|(claim, resolved)| claim.zip(resolved)).collect();
        if taken.is_empty() {
            return Ok(None);
        }
        let output = match output {
            _ if output == RELOCATABLE || self.line.is_relocatable() => Output::Object,
            SHARED_LIBRARY => Output::Library,
            _ => Output::Executable,
        };
        let options = self.options(&taken);
        let mut needed: FxHashSet<String> = self.line.needed();
        needed.extend(taken.iter().flat_map(|(claim, _)| claim.notes.kept.iter().cloned()));
        let is_needed = |name: &str| output == Output::Object || needed.contains(name);
        let parts = Vec::from_iter(taken.into_iter().map(|(claim, resolved)| claim.into_part(&resolved, is_needed)));
        if self.line.leaves_duplicates_to_the_plugin()
            && let Some(duplicate) = merge::duplicate(&parts)
        {
            return Err(Error::diagnosed(duplicate));
        }
        let module = Module::linked(Link { parts, origin: Origin::Objects, output, wrapped: self.line.wrapped() });

        let object = self.driver.settings.compiling.compile(options, |compiler| compiler.compile(module, ""))?;
        let path = self.scratch.join("program.o");
        write_output(&path, &object)?;
        Ok(Some(path.into_os_string().into_vec()))
    }

    /// Those that serve all the objects. The level only bounds that of each function.
    fn options(&self, taken: &[(Claim, Vec<u8>)]) -> Options {
        let (compiling, notes) = (&self.driver.settings.compiling, || taken.iter().map(|(claim, _)| &claim.notes));
        let mut options = Options { leaks: true, ..compiling.options() };
        options.level = compiling.level().or(notes().map(|notes| notes.level).max()).unwrap_or(0).min(3);
        notes().for_each(|notes| notes.lay_out(&mut options));
        options.function_sections |= self.line.plugin_options().any(|option| option == "-function-sections=1");
        options.data_sections |= self.line.plugin_options().any(|option| option == "-data-sections=1");
        let remarks = self.driver.words.iter().filter_map(|word| word.to_str()?.strip_prefix("-R"));
        options.remarks.extend(remarks.filter(|kind| kind.starts_with("pass")).map(String::from));
        if notes().all(|notes| notes.is_position_dependent) {
            let back_end = taken[0].0.part.saved.module.triple.split('-').next().unwrap_or_default();
            options.settings.push(format!("{back_end}.pic=false"));
        }
        options
    }
}

fn damaged(name: &str, damage: &Damage) -> String {
    format!("the IR in {name} {damage}")
}
