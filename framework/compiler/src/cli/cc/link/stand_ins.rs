//! Has mold offer fat objects to the plugin, which it does only for files that look like LLVM's or GCC's.
//!
//! Each claimed object is replaced on the command line by a few bytes that start like bitcode, and each archive that
//! holds one by a copy with such members. An object that this misses, as in a linker script, is linked by its ordinary
//! code.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::inputs::{Input, InputFile};

const MAGIC: &[u8] = b"BC\xc0\xde stands in for Heddle's object ";

/// The number of the object that these bytes stand in for.
pub fn number(bytes: &[u8]) -> Option<usize> {
    str::from_utf8(bytes.strip_prefix(MAGIC)?).ok()?.parse().ok()
}

/// Rewrites a linker's arguments. `reserve` gives a number to each object that Heddle will claim.
pub fn substitute(
    words: &mut Vec<OsString>,
    scratch: &Path,
    mut reserve: impl FnMut(Input) -> Option<usize>,
) -> io::Result<()> {
    // Each file keeps its own name, by which messages and options such as `--exclude-libs` know it.
    let mut replace = |path: &Path, folder: &Path| {
        let (Some(name), Some(bytes)) = (path.file_name(), stand_in(path, &mut reserve)?) else { return Ok(None) };
        fs::create_dir_all(folder)?;
        fs::write(folder.join(name), bytes).map(|()| Some(folder.join(name)))
    };
    let (folders, libraries) = (values(words, b'L'), scratch.join("libraries"));
    let mut names = values(words, b'l');
    names.sort();
    names.dedup();
    for name in names {
        let files = match name.as_bytes().strip_prefix(b":") {
            Some(exact) => [exact; 2].map(|file| OsStr::from_bytes(file).to_owned()),
            None => [".a", ".so"].map(|end| OsString::from_iter(["lib".as_ref(), &*name, end.as_ref()])),
        };
        let found = folders.iter().map(Path::new).find(|folder| files.iter().any(|file| folder.join(file).is_file()));
        let Some([archive, shared]) = found.map(|folder| files.clone().map(|file| folder.join(file))) else { continue };
        // The linker must still be able to prefer the shared library.
        if replace(&archive, &libraries)?.is_some() && shared != archive && shared.is_file() {
            std::os::unix::fs::symlink(std::path::absolute(shared)?, libraries.join(&files[1]))?;
        }
    }
    for at in 0..words.len() {
        let is_input = !words[at].as_bytes().starts_with(b"-") && (at == 0 || words[at - 1] != "-o");
        if is_input && let Some(path) = replace(Path::new(&words[at]), &scratch.join(at.to_string()))? {
            words[at] = path.into();
        }
    }
    words.splice(..0, ["-L".into(), PathBuf::into_os_string(libraries)]);
    Ok(())
}

/// The values of an option of one letter, joined to it or in the next word.
fn values(words: &[OsString], letter: u8) -> Vec<OsString> {
    let value = |at: usize| match words[at].as_bytes().strip_prefix(&[b'-', letter])? {
        b"" => words.get(at + 1).cloned(),
        joined => Some(OsStr::from_bytes(joined).to_owned()),
    };
    (0..words.len()).filter_map(value).collect()
}

/// What takes the place of a file, if Heddle claims any of it.
fn stand_in(path: &Path, reserve: &mut impl FnMut(Input) -> Option<usize>) -> io::Result<Option<Vec<u8>>> {
    let Some(file) = path.is_file().then(|| InputFile::open(path).ok()).flatten() else { return Ok(None) };
    let mut of = |input: Input| Some([MAGIC, reserve(input)?.to_string().as_bytes()].concat());
    let Some(members) = file.unpack(path) else { return Ok(file.input(path, 0..file.bytes.len()).and_then(of)) };
    let stand_ins: Vec<_> = members.iter().map(|(_, input)| of(input.clone())).collect();
    if stand_ins.iter().all(Option::is_none) {
        return Ok(None);
    }
    // In BSD's form a name of any length precedes the contents. mold needs no index.
    let mut archive = object::archive::MAGIC.to_vec();
    for ((name, input), stand_in) in members.iter().zip(&stand_ins) {
        let contents = stand_in.as_deref().unwrap_or(&input.bytes);
        let start = archive.len() + size_of::<object::archive::Header>();
        let name_size = (start + name.len() + 1).next_multiple_of(8) - start;
        let size = name_size + contents.len();
        write!(archive, "#1/{name_size:<13}{0:<12}{0:<6}{0:<6}{1:<8}{size:<10}`\n{name}", 0, 644)?;
        archive.resize(start + name_size, 0);
        archive.extend_from_slice(contents);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    Ok(Some(archive))
}
