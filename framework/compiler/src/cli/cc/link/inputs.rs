//! The objects that a linker offers, and what Heddle tells it of those that it claims.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heddle_ir::SymbolData;
use heddle_ir::archive::Storage;
use heddle_plugin::{Linkage, Symbol, Visibility};
use object::read::archive::ArchiveFile;
use rustc_hash::FxHashMap;

use super::wire::LinkerSymbol;
use crate::merge::{Part, Verdict, is_export};
use crate::store::fat::Notes;
use crate::system::{map, part_of};
use crate::unit::Effort;

/// The linker's numbers for a definition that prevails: where ordinary code names it, where nothing but the claimed
/// objects can, and where only the dynamic loader can.
const PREVAILS: u8 = 2;
const PREVAILS_UNSEEN: u8 = 3;
const PREVAILS_EXPORTED: u8 = 9;

/// An object, alone or in an archive.
#[derive(Clone)]
pub struct Input {
    /// As linkers write it: `libx.a(y.o)`.
    pub name: String,
    pub bytes: Storage,
}

/// A file of the link.
pub struct InputFile {
    pub bytes: Storage,
    /// If it is an archive, each member's name and place, in order.
    members: Vec<(String, Range<usize>)>,
}

impl InputFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = map(&File::open(path)?)?;
        let members = ArchiveFile::parse(&**bytes).into_iter().flat_map(|archive| archive.members()).flatten();
        let members = members.filter(|member| !member.is_thin()).map(|member| {
            let (start, size) = member.file_range();
            (String::from_utf8_lossy(member.name()).into_owned(), start as usize..start.saturating_add(size) as usize)
        });
        Ok(Self { members: members.collect(), bytes })
    }

    /// If it is an archive, each member with its own name. Those of a thin one lie in other files.
    pub fn unpack(&self, path: &Path) -> Option<Vec<(String, Input)>> {
        let archive = ArchiveFile::parse(&**self.bytes).ok()?;
        if !archive.is_thin() {
            return self.members.iter().map(|(name, at)| Some((name.clone(), self.input(path, at.clone())?))).collect();
        }
        let open = |name: &[u8]| {
            let file = path.with_file_name(OsStr::from_bytes(name));
            let input = Input { name: file.display().to_string(), bytes: map(&File::open(&file).ok()?).ok()? };
            Some((file.file_name()?.to_string_lossy().into_owned(), input))
        };
        archive.members().map(|member| open(member.ok()?.name())).collect()
    }

    pub fn input(&self, path: &Path, range: Range<usize>) -> Option<Input> {
        let name = match self.members.binary_search_by_key(&range.start, |(_, place)| place.start) {
            Ok(index) => format!("{}({})", path.display(), self.members[index].0),
            Err(_) => path.display().to_string(),
        };
        Some(Input { name, bytes: part_of(&self.bytes, range)? })
    }
}

/// Maps an archive once for all its members.
#[derive(Default)]
pub struct InputFiles(FxHashMap<PathBuf, InputFile>);

impl InputFiles {
    pub fn input(&mut self, path: &Path, range: Range<usize>) -> Option<Input> {
        if let Some(archive) = self.0.get(path) {
            return archive.input(path, range);
        }
        let file = InputFile::open(path).ok()?;
        let input = file.input(path, range);
        if !file.members.is_empty() {
            self.0.insert(path.to_owned(), file);
        }
        input
    }
}

/// An object whose code Heddle is to supply.
pub struct Claim {
    pub part: Part,
    pub notes: Notes,
}

impl Claim {
    /// The symbols of the IR that the linker is told of, in the order in which it is.
    fn listed(&self) -> impl Iterator<Item = (Symbol, &SymbolData)> {
        self.part
            .saved
            .module
            .symbols()
            .filter(|(_, data)| !data.info.linkage.is_local() && !data.name.starts_with("llvm."))
    }

    pub fn symbols(&self) -> Vec<LinkerSymbol> {
        let of_ir = self.listed().map(|(_, data)| LinkerSymbol {
            name: data.linker_name().into(),
            kind: match data.info.linkage {
                Linkage::ExternalWeak => LinkerSymbol::WEAKLY_UNDEFINED,
                _ if !is_export(data) => LinkerSymbol::UNDEFINED,
                Linkage::External => LinkerSymbol::DEFINED,
                Linkage::Common => LinkerSymbol::COMMON,
                _ => LinkerSymbol::WEAKLY_DEFINED,
            },
            visibility: match data.info.visibility {
                Visibility::Hidden => LinkerSymbol::HIDDEN,
                Visibility::Protected => LinkerSymbol::PROTECTED,
                _ => LinkerSymbol::DEFAULT,
            },
            size: if data.info.linkage == Linkage::Common { data.info.size.max(1) } else { 0 },
            comdat: self.part.group_name(data).filter(|_| is_export(data)).map(Into::into),
        });
        let module = &self.part.saved.module;
        let is_in_ir =
            |name: &str| module.find(name.as_bytes()).or_else(|| module.find(format!("\x01{name}").as_bytes()));
        let others = self.part.imports.iter().filter(|(name, _)| is_in_ir(name).is_none()).map(|(name, is_weak)| {
            let kind = if *is_weak { LinkerSymbol::WEAKLY_UNDEFINED } else { LinkerSymbol::UNDEFINED };
            LinkerSymbol { name: name.as_bytes().into(), kind, ..LinkerSymbol::default() }
        });
        of_ir.chain(others).collect()
    }

    /// The part, with what the linker has made of those symbols. `is_needed` knows of the uses that it has not seen.
    pub fn into_part(self, resolutions: &[u8], is_needed: impl Fn(&str) -> bool) -> Part {
        let mut verdicts = self.part.verdicts.clone();
        for ((symbol, data), &resolution) in self.listed().zip(resolutions).filter(|((_, data), _)| is_export(data)) {
            verdicts[symbol.index()] = match resolution {
                PREVAILS_UNSEEN | PREVAILS_EXPORTED if is_needed(data.linker_name()) => Verdict::Needed,
                PREVAILS_UNSEEN => Verdict::Internal,
                PREVAILS_EXPORTED => Verdict::Visible,
                PREVAILS => Verdict::Needed,
                _ => Verdict::Loses,
            };
        }
        let effort = Effort { level: self.notes.level, disabled: self.notes.disabled };
        Part { verdicts, effort: Some(Arc::new(effort)), ..self.part }
    }
}
