//! Checks that each module of the corpus gives the same object from bitcode as from text.

use anyhow::{Result, ensure};

use crate::corpus::{self, Selection};
use crate::process::{Run, command};
use crate::workspace::{Workspace, same_bytes};

pub fn run(workspace: &Workspace, selection: &Selection) -> Result<()> {
    let (heddle, mut modules) = (workspace.heddle()?, Vec::new());
    for program in corpus::prepare(workspace, selection, &corpus::RECIPES[..corpus::MEASURED])? {
        for &form in program.forms {
            modules.push(program.subject(form)?);
        }
    }
    workspace.parallel(&modules, |subject| {
        let scratch = workspace.scratch()?;
        let [bitcode, from_text, from_bitcode] =
            ["module.bc", "text.o", "bitcode.o"].map(|name| scratch.path().join(name));
        command!("llvm-as-22", subject.module, "-o", bitcode).succeed()?;
        heddle.compile(&subject.module, 2, 1, &from_text).succeed()?;
        heddle.compile(&bitcode, 2, 1, &from_bitcode).succeed()?;
        ensure!(same_bytes(&from_text, &from_bitcode)?, "{}: bitcode and text give different objects", subject.name);
        Ok(())
    })?;
    println!("all {} modules give the same object from bitcode as from text", modules.len());
    Ok(())
}
