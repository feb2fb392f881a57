//! The cache's folder: finding packs, adding them and evicting them.
//!
//! There are no locks. A pack appears by a rename and never changes, and a reader that has mapped one is not disturbed
//! when it is removed.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use heddle_ir::Module;
use heddle_ir::archive::Storage;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::pack;
use crate::output::replace;
use crate::system::{map, user_id};
use crate::temporary::TEMPORARY_PREFIX;

const EXTENSION: &str = ".hpack";
/// A temporary file of this age belongs to a writer that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
/// In a folder with more packs, adding up their sizes costs more than a small compilation, so few writers do it.
const MOST_PACKS_ALWAYS_MEASURED: usize = 256;

/// A pack's name is all that is needed to tell whether it is worth opening.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PackName {
    configuration: u64,
    /// A min-hash sketch of the names of the module's functions: similar modules agree in most places.
    sketch: [u16; 8],
    /// A hash of the source file's name.
    source: u64,
    contents: u64,
}

impl PackName {
    pub fn of(module: &Module) -> Self {
        let mut least = [(u16::MAX, 0); 8];
        for (_, function) in module.symbols().filter(|(_, data)| data.has_body()) {
            let hashes: [u16; 8] = bytemuck::cast(xxh3_128(function.name.as_bytes()));
            // The least hash itself is small in every module, so another tells whose it is.
            (0..8).for_each(|index| least[index] = least[index].min((hashes[index], hashes[7 - index])));
        }
        Self {
            configuration: 0,
            sketch: least.map(|(_, owner)| owner),
            source: xxh3_64(module.source_file.as_bytes()),
            contents: 0,
        }
    }

    pub fn in_phase(self, configuration: u128) -> Self {
        Self { configuration: configuration as u64, ..self }
    }

    fn file_name(&self) -> String {
        let words: [u64; 5] = bytemuck::cast(*self);
        words.map(|word| format!("{word:016x}")).join("-") + EXTENSION
    }

    fn parse(file_name: &str) -> Option<Self> {
        let words = file_name.strip_suffix(EXTENSION)?.split('-');
        let words = words.map(|word| u64::from_str_radix(word, 16).ok().filter(|_| word.len() == 16));
        <[u64; 5]>::try_from(words.collect::<Option<Vec<u64>>>()?).ok().map(bytemuck::cast)
    }

    fn likeness(&self, other: &Self) -> usize {
        self.sketch.iter().zip(other.sketch).filter(|&(&ours, theirs)| ours == theirs).count()
    }
}

/// What a cache holds.
#[derive(Default, Debug)]
pub struct Usage {
    pub packs: usize,
    pub entries: usize,
    pub bytes: u64,
    /// The packs that cannot be read, each with why.
    pub damaged: Vec<(PathBuf, String)>,
}

pub struct CacheFolder {
    path: PathBuf,
    capacity: u64,
}

impl CacheFolder {
    pub fn new(path: PathBuf, capacity: u64) -> Self {
        Self { path, capacity }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn path_of(&self, name: &PackName) -> PathBuf {
        self.path.join(name.file_name())
    }

    fn file_names(&self) -> io::Result<Vec<String>> {
        match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => Ok(entries?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()),
        }
    }

    /// Heddle's own files: packs, and the temporary files that were to become packs.
    fn own_files(&self) -> io::Result<Vec<(PathBuf, fs::Metadata)>> {
        let own = self.file_names()?.into_iter().filter(|name| PackName::parse(name).is_some() || is_temporary(name));
        let measured =
            own.map(|name| self.path.join(name)).filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path)));
        Ok(measured.filter(|(metadata, _)| metadata.is_file()).map(|(metadata, path)| (path, metadata)).collect())
    }

    pub(super) fn packs(&self) -> Vec<PackName> {
        self.file_names().unwrap_or_default().iter().filter_map(|name| PackName::parse(name)).collect()
    }

    /// The packs that may hold a module's functions, likeliest first.
    pub(super) fn open_similar(
        &self,
        packs: &[PackName],
        wanted: &PackName,
    ) -> impl Iterator<Item = (PackName, Storage)> {
        let similar =
            packs.iter().filter(|pack| pack.configuration == wanted.configuration && pack.likeness(wanted) > 0);
        let mut similar: Vec<PackName> = similar.copied().collect();
        let last_use = |pack: &PackName| fs::metadata(self.path_of(pack)).and_then(|metadata| metadata.modified()).ok();
        similar
            .sort_by_cached_key(|pack| Reverse((pack.source == wanted.source, pack.likeness(wanted), last_use(pack))));
        similar.into_iter().filter_map(|pack| Some((pack, open_own(&self.path_of(&pack)).ok()?)))
    }

    /// Marks a pack as recently used.
    pub(super) fn touch(&self, name: &PackName) {
        _ = File::open(self.path_of(name)).and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub(super) fn remove(&self, name: &PackName) {
        _ = fs::remove_file(self.path_of(name));
    }

    pub(super) fn store(&self, name: PackName, bytes: &[u8], known_packs: usize) -> io::Result<()> {
        let name = PackName { contents: xxh3_64(bytes), ..name };
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
        replace(&self.path_of(&name), 0o600, bytes)?;
        let is_our_turn = name.contents.is_multiple_of(16) || bytes.len() as u64 > self.capacity / 256;
        if known_packs <= MOST_PACKS_ALWAYS_MEASURED || is_our_turn { self.evict() } else { Ok(()) }
    }

    /// Removes the packs that were used longest ago, until the rest fit.
    fn evict(&self) -> io::Result<()> {
        let mut files = self.own_files()?;
        files.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));
        let mut kept = 0;
        for (path, metadata) in files {
            let is_abandoned =
                || metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER));
            let goes = if is_pack(&path) { kept + metadata.len() > self.capacity } else { is_abandoned() };
            if goes { _ = fs::remove_file(path) } else { kept += metadata.len() }
        }
        Ok(())
    }

    /// With `verifies`, every byte is checked.
    pub fn usage(&self, verifies: bool) -> io::Result<Usage> {
        let mut usage = Usage::default();
        for (path, metadata) in self.own_files()?.into_iter().filter(|(path, _)| is_pack(path)) {
            match open_own(&path).map(|bytes| pack::count_entries(bytes, verifies)) {
                Ok(Ok(entries)) => usage.entries += entries,
                Ok(Err(damage)) => usage.damaged.push((path, damage.to_string())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => usage.damaged.push((path, format!("cannot be read: {error}"))),
            }
            (usage.packs, usage.bytes) = (usage.packs + 1, usage.bytes + metadata.len());
        }
        Ok(usage)
    }

    /// Removes Heddle's own files, and returns how many there were.
    pub fn clear(&self) -> io::Result<usize> {
        let files = self.own_files()?;
        let mut failures = files.iter().filter_map(|(path, _)| fs::remove_file(path).err());
        failures.find(|error| error.kind() != io::ErrorKind::NotFound).map_or(Ok(files.len()), Err)
    }
}

fn is_pack(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(EXTENSION.as_bytes())
}

fn is_temporary(file_name: &str) -> bool {
    file_name.strip_prefix(TEMPORARY_PREFIX).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// A pack holds code that will run, so one that another user could have written is not trusted.
fn open_own(path: &Path) -> io::Result<Storage> {
    let file = File::open(path)?;
    if ![0, user_id()].contains(&file.metadata()?.uid()) {
        return Err(io::Error::other("it belongs to another user"));
    }
    map(&file)
}
