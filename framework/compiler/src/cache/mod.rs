//! The per-function cache. `docs/cache.md` says what a key covers.
//!
//! Each phase of a compilation is cached on its own: the first maps text to optimised IR, and the last maps that to
//! machine code. So an edit that leaves a caller's optimised IR as it was costs that caller no code generation.
//!
//! What a function is known to depend on before it is compiled goes into its [`Key`]. What passes come by on the way,
//! such as a symbol that they look up by name, is listed in its entry and checked on a hit.

mod entry;
mod folder;
mod keys;
mod pack;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use folder::PackName;
pub use folder::{CacheFolder, DEFAULT_CAPACITY};
use heddle_ir::{Diagnostic, Module, Severity};
pub use keys::{Identities, Key};
use pack::{Miss, Pack};
use xxhash_rust::xxh3::xxh3_128;

use crate::driver::{Product, Unit};
use crate::pipeline::Pipeline;
use crate::trace::{self, Plot};

/// How many packs a compilation looks into.
const PACKS_SEARCHED: usize = 6;
/// Once hits come from this many packs, they are gathered into one.
const PACKS_BEFORE_GATHERING: usize = 4;

/// The cache during one compilation.
pub struct Cache {
    folder: CacheFolder,
    /// All that bears on every function.
    configuration: u128,
    /// The name of this module's packs, but for their phase and contents.
    name: PackName,
    listing: Vec<PackName>,
    /// Why nothing more is written.
    trouble: Option<String>,
}

impl Cache {
    /// `None` if there is no cache, or the user wants more than code.
    pub fn new(pipeline: &Pipeline, unit: &Unit<'_>) -> Option<Self> {
        let options = &pipeline.options;
        let folder =
            CacheFolder::new(options.cache.clone().filter(|_| !pipeline.keeps_names())?, options.cache_capacity);
        let (configuration, trouble) = match keys::configuration(pipeline, &unit.module) {
            Ok(configuration) => (configuration, None),
            Err(error) => (0, Some(error.to_string())),
        };
        let listing = if trouble.is_none() { folder.packs() } else { Vec::new() };
        Some(Self { folder, configuration, name: PackName::of(&unit.module), listing, trouble })
    }

    /// `text` is the input, if the phase reads its functions from there.
    pub fn begin_phase(&self, first_step: usize, text: Option<&[u8]>, identities: Identities) -> PhaseCache {
        let _zone = trace::zone("cache", "open");
        let configuration = self.configuration.wrapping_add(first_step as u128);
        let name = self.name.in_phase(configuration);
        let (mut packs, mut damaged) = (Vec::new(), Vec::new());
        for (candidate, bytes) in self.folder.open_similar(&self.listing, &name).take(PACKS_SEARCHED) {
            match Pack::open(candidate, bytes, configuration) {
                Some(pack) => packs.push(pack),
                None => damaged.push(candidate),
            }
        }
        PhaseCache { configuration, text: text.map(xxh3_128), identities, packs, damaged, hits: AtomicUsize::new(0) }
    }

    /// Stores what the phase has compiled, except where a pass has told the user something that a hit would not.
    pub fn end_phase<'p>(&mut self, module: &Module, phase: PhaseCache, products: impl Iterator<Item = &'p Product>) {
        let _zone = trace::zone("cache", "store");
        let PhaseCache { configuration, text, identities, packs, mut damaged, .. } = phase;
        damaged.extend(packs.iter().filter(|pack| pack.is_damaged()).map(|pack| pack.name));
        damaged.iter().for_each(|name| self.folder.remove(name));
        let used: Vec<&Pack> = packs.iter().filter(|pack| pack.is_used()).collect();
        used.iter().for_each(|pack| self.folder.touch(&pack.name));

        let gathers = used.len() >= PACKS_BEFORE_GATHERING || !damaged.is_empty();
        let wanted =
            products.filter(|product| (gathers || !product.is_hit) && product.outcome.effects.diagnostics.is_empty());
        let mut wanted: Vec<(Key, &Product)> = wanted.filter_map(|product| Some((product.key?, product))).collect();
        wanted.sort_unstable_by_key(|(key, _)| key.function);
        if !wanted.is_empty() && self.trouble.is_none() {
            let bytes = pack::write(configuration, text, module, &identities, &wanted);
            let stored = self.folder.store(self.name.in_phase(configuration), &bytes, self.listing.len());
            self.trouble = stored.err().map(|error| error.to_string());
        }
    }

    /// A warning, if the cache could not be written.
    pub fn finish(self) -> Option<Diagnostic> {
        let message = format!("cannot write to the cache in {}: {}", self.folder.path().display(), self.trouble?);
        Some(Diagnostic { severity: Severity::Warning, ..Diagnostic::new(message) })
    }
}

/// The cache as the workers of one phase share it.
pub struct PhaseCache {
    configuration: u128,
    text: Option<u128>,
    pub identities: Identities,
    packs: Vec<Pack>,
    damaged: Vec<PackName>,
    hits: AtomicUsize,
}

impl PhaseCache {
    /// A function's fingerprint, if a pack was made from this very text, which is far quicker to hash as a whole.
    pub fn known_fingerprint(&self, function: u128) -> Option<u128> {
        self.packs
            .iter()
            .filter(|pack| self.text.is_some() && pack.text == self.text)
            .find_map(|pack| pack.body_of(function))
    }

    /// The product with that key, or why there is none.
    pub fn find(&self, module: &Module, key: Key) -> Result<Product, &'static str> {
        let mut nearest = if self.damaged.is_empty() { Miss::Absent } else { Miss::Damaged };
        for pack in &self.packs {
            match pack.find(module, &self.identities, &key) {
                Ok(product) => {
                    trace::plot(Plot::CacheHits, self.hits.fetch_add(1, Ordering::Relaxed) + 1);
                    return Ok(Product { key: Some(key), is_hit: true, ..product });
                }
                Err(miss) => nearest = nearest.max(miss),
            }
        }
        Err(match nearest {
            Miss::Absent if self.packs.is_empty() => "nothing is cached for this module, options, plugins and build",
            Miss::Absent => "the function is new",
            Miss::OtherBody => "the function changed",
            Miss::OtherContext => "a callee or a global that it uses changed",
            Miss::Damaged => "the entry was damaged",
        })
    }
}

/// A pass among these steps that must run every time.
pub fn uncacheable_pass(pipeline: &Pipeline, steps: Range<usize>) -> Option<&str> {
    let analyses = pipeline.steps[steps.clone()].iter().flat_map(|step| step.analyses.iter().copied());
    let is_cacheable = |pass| pipeline.pass(pass).is_cacheable || pipeline.plugins.plugin_of(pass).is_first_party();
    pipeline.passes(steps).chain(analyses).find(|&pass| !is_cacheable(pass)).map(|pass| &*pipeline.pass(pass).name)
}
