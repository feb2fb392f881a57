//! Assembles a module's own text, with what the inline assembly of its functions has left for it.

use std::fs;
use std::path::{Path, PathBuf};

use heddle_plugin::{Error, Module};
use heddle_x86_isa::assembler;

const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn assemble(module: &mut Module<'_>) -> Result<(), Error> {
    let folders: String = module.option("include");
    let fragment = assembler::assemble(module.module_assembly(), &|name| read(name, &folders));
    module.emit_fragment(&fragment.map_err(|error| Error::new(error.to_string()))?);
    Ok(())
}

/// As with any assembler, the current folder comes first.
fn read(name: &str, folders: &str) -> Result<Vec<u8>, String> {
    let mut paths = [PathBuf::new()].into_iter().chain(std::env::split_paths(folders)).map(|folder| folder.join(name));
    // A device or a pipe might never end.
    let path = paths.find(|path| Path::is_file(path)).ok_or_else(|| format!("there is no file `{name}`"))?;
    if fs::metadata(&path).is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(format!("`{name}` is larger than 1 GiB"));
    }
    fs::read(&path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))
}
