//! The per-function cache: a wrapper round "compile this function". `docs/cache.md` says what a key covers.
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
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub use folder::CacheFolder;
use folder::PackName;
use heddle_ir::{Diagnostic, Module, Severity};
use heddle_plugin::Symbol;
use keys::{Identities, Key};
use pack::{Miss, Pack};

use crate::Statistics;
use crate::artifact::{Artifact, FunctionResult, Summary};
use crate::pipeline::{PhaseKind, Pipeline};
use crate::source::Fingerprint;
use crate::trace::{self, Plot};
use crate::unit::Unit;

/// Heddle never changes a pack, so another program has done this.
pub const PACK_CHANGED: &str = "a file of the cache was changed while it was being read; compile again";

/// How many packs a compilation looks into.
const PACKS_SEARCHED: usize = 6;
/// Once hits come from this many packs, they are gathered into one.
const PACKS_BEFORE_GATHERING: usize = 4;

/// The cache during one compilation.
pub struct Cache {
    folder: CacheFolder,
    /// These two are all that bears on every function.
    configuration: u128,
    input_files: u128,
    /// The name of this module's packs, but for their phase and contents.
    name: PackName,
    listing: Vec<PackName>,
    /// Why nothing more is written.
    trouble: OnceLock<String>,
}

impl Cache {
    /// `None` if there is no cache, or the user wants more than code.
    pub fn new(pipeline: &Pipeline, module: &Module) -> Option<Self> {
        let path = pipeline.options.cache.clone().filter(|_| !pipeline.keeps_names())?;
        let folder = CacheFolder::new(path, pipeline.options.cache_capacity);
        let (configuration, listing, trouble) = match keys::configuration(pipeline, module) {
            Ok(configuration) => (configuration, folder.packs(), OnceLock::new()),
            Err(error) => (0, Vec::new(), error.to_string().into()),
        };
        // Another's pass may put a line's number into the code.
        if pipeline.passes(0..pipeline.steps.len()).all(|pass| pipeline.pass(pass).is_first_party) {
            module.debug.ignore_placement();
        }
        let (input_files, name) = (keys::input_files(pipeline), PackName::of(module));
        Some(Self { folder, configuration, input_files, name, listing, trouble })
    }

    /// `summaries` are those that the phase will fill in or, if it is late, has been left.
    pub fn begin_phase<'a>(
        &'a self,
        pipeline: &'a Pipeline,
        phase: usize,
        unit: &'a Unit<'a>,
        summaries: &'a [OnceLock<Summary>],
    ) -> PhaseCache<'a> {
        let _zone = trace::zone("cache", "open");
        let configuration = self.configuration.wrapping_add(self.input_files).wrapping_add(phase as u128);
        let name = self.name.in_phase(configuration);
        let (mut packs, mut damaged) = (Vec::new(), Vec::new());
        for (candidate, bytes) in self.folder.open_similar(&self.listing, &name).take(PACKS_SEARCHED) {
            match Pack::open(candidate, bytes, configuration) {
                Some(pack) => packs.push(pack),
                None => damaged.push(candidate),
            }
        }
        let is_late = pipeline.phases[phase].kind == PhaseKind::Late;
        PhaseCache {
            cache: self,
            pipeline,
            unit,
            summaries,
            configuration,
            input: if phase == 0 { unit.source.digest() } else { None },
            identities: Identities::new(unit, if is_late { summaries } else { &[] }),
            packs,
            damaged,
            lookups: unit.order.iter().map(|_| OnceLock::new()).collect(),
            hits: AtomicUsize::new(0),
        }
    }

    /// A warning, if the cache could not be written.
    pub fn finish(self) -> Option<Diagnostic> {
        let message = format!("cannot write to the cache in {}: {}", self.folder.path().display(), self.trouble.get()?);
        Some(Diagnostic { severity: Severity::Warning, ..Diagnostic::new(message) })
    }
}

/// The cache as the workers of one phase share it.
pub struct PhaseCache<'a> {
    cache: &'a Cache,
    pipeline: &'a Pipeline,
    unit: &'a Unit<'a>,
    summaries: &'a [OnceLock<Summary>],
    configuration: u128,
    /// The digest of the whole input, if the phase reads its functions from there.
    input: Option<u128>,
    identities: Identities,
    packs: Vec<Pack>,
    damaged: Vec<PackName>,
    /// By symbol.
    lookups: Vec<OnceLock<Lookup>>,
    hits: AtomicUsize,
}

/// How the search for one function went.
struct Lookup {
    /// `None` if its result must not be cached.
    key: Option<Key>,
    /// Why it was not there.
    miss: Option<String>,
    time: Duration,
}

impl PhaseCache<'_> {
    /// What these steps make of a function that has waited for these callees: from a pack, or else from `compile`.
    pub fn get_or_compile(
        &self,
        function: Symbol,
        callees: &[Symbol],
        steps: Range<usize>,
        compile: impl FnOnce() -> FunctionResult,
    ) -> FunctionResult {
        let (start, zone) = (Instant::now(), trace::zone("cache", ""));
        let key = self.key(function, callees, steps);
        let found = key.clone().and_then(|key| self.find(&key).map_err(str::to_owned));
        let lookup = Lookup { key: key.ok(), miss: found.as_ref().err().cloned(), time: start.elapsed() };
        self.lookups[function.index()].get_or_init(|| lookup);
        drop(zone);
        found.unwrap_or_else(|_| {
            let result = compile();
            // Here, since storing is left to one thread.
            archive_digest(&result.artifact, &self.unit.module);
            result
        })
    }

    /// Stands in a caller's key for all that it can learn from a summary.
    pub fn digest_summary(&self, summary: &Summary, result: &FunctionResult, mentions: u32) -> u128 {
        let symbols = summary.body.as_ref().map_or(&[][..], |body| &body.bindings.symbols);
        let body = summary.body.is_some().then(|| (archive_digest(&result.artifact, &self.unit.module), mentions));
        let items = Vec::from_iter(summary.items.iter().map(keys::item_digest));
        self.context(symbols, &summary.visible, (summary.inferred, &summary.findings, body, items))
    }

    /// Fails with why there can be none.
    fn key(&self, function: Symbol, callees: &[Symbol], steps: Range<usize>) -> Result<Key, String> {
        let Self { pipeline, unit, identities, .. } = self;
        let must_run = |&pass: &usize| !pipeline.pass(pass).is_cacheable && !pipeline.pass(pass).is_first_party;
        if let Some(pass) = pipeline.passes(steps.clone()).find(must_run) {
            return Err(format!("the pass `{}` is not cacheable", pipeline.name(pass)));
        }
        let label = identities.label(&unit.module, function);
        let Fingerprint { hash, symbols } = self.fingerprint(function, label).ok_or("the function cannot be read")?;
        let summary = self.summaries.get(function.index()).and_then(OnceLock::get);
        let usage = summary.map(|summary| identities.usage(&unit.module, &summary.usage));
        let (state, effort) = (identities.state(&unit.module, function), unit.efforts.get(function.index()));
        let context = self.context(&symbols, callees, (state, usage, effort.and_then(Option::as_ref), steps.end));
        Ok(Key { function: label, body: hash, context })
    }

    fn fingerprint(&self, function: Symbol, label: u128) -> Option<Fingerprint<'_>> {
        let (module, artifact) = (&self.unit.module, &self.unit.artifacts[function.index()]);
        if let Some(archive) = artifact.archive() {
            return Some(Fingerprint {
                hash: archive_digest(artifact, module)?,
                symbols: (&archive.bindings.symbols).into(),
            });
        }
        // A pack that was made from this very input knows the hash.
        let mut packs = self.packs.iter().filter(|pack| self.input.is_some() && pack.input == self.input);
        match packs.find_map(|pack| pack.body_of(label)) {
            Some(hash) => Some(Fingerprint { hash, symbols: (&module[function].references).into() }),
            None => self.unit.source.fingerprint(module, function),
        }
    }

    fn context(&self, symbols: &[Symbol], callees: &[Symbol], extra: impl std::hash::Hash) -> u128 {
        let summaries = callees.iter().map(|&callee| (callee, self.summaries[callee.index()].get()));
        self.identities.context(&self.unit.module, symbols, summaries, extra)
    }

    /// The result with that key, or why there is none.
    fn find(&self, key: &Key) -> Result<FunctionResult, &'static str> {
        let mut nearest = if self.damaged.is_empty() { Miss::Absent } else { Miss::Damaged };
        for pack in &self.packs {
            match pack.find(&self.unit.module, &self.identities, key) {
                Ok(result) => {
                    trace::plot(Plot::CacheHits, self.hits.fetch_add(1, Ordering::Relaxed) + 1);
                    return Ok(result);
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

    /// Stores what the phase has compiled, except where a pass has told the user something that a hit would not.
    pub fn finish(self, results: &[(Symbol, FunctionResult)], statistics: &mut Statistics) -> Result<(), Diagnostic> {
        let (_zone, Cache { folder, name, listing, trouble, .. }) = (trace::zone("cache", "store"), self.cache);
        if self.pipeline.options.statistics {
            self.record(statistics);
        }
        let damaged = self.packs.iter().filter(|pack| pack.is_damaged()).map(|pack| &pack.name);
        let removed = damaged.chain(&self.damaged).map(|name| folder.remove(name)).count();
        let used = self.packs.iter().filter(|pack| pack.is_used()).map(|pack| folder.touch(&pack.name)).count();
        let gathers = used >= PACKS_BEFORE_GATHERING || removed != 0;
        if !gathers && self.hits() == results.len() {
            return Ok(());
        }

        let mut entries = Vec::new();
        for (function, result) in results.iter().filter(|(_, result)| result.diagnostics.is_empty()) {
            if let Some(Lookup { key: Some(key), miss, .. }) = self.lookups[function.index()].get()
                && (gathers || miss.is_some())
            {
                entries.push((*key, result));
            }
        }
        entries.sort_unstable_by_key(|(key, _)| key.function);
        let bytes = pack::write(self.configuration, self.input, &self.unit.module, &self.identities, &entries);
        // The hits lie in their packs, where the new pack and the callers that missed have read them.
        if results.iter().filter_map(|(_, result)| result.artifact.archive()).any(|archive| !archive.is_intact()) {
            return Err(Diagnostic::new(PACK_CHANGED));
        }
        // Passes read their input files for themselves, and may have seen other contents than the key stands for.
        if !entries.is_empty()
            && trouble.get().is_none()
            && keys::input_files(self.pipeline) == self.cache.input_files
            && let Err(error) = folder.store(name.in_phase(self.configuration), &bytes, listing.len())
        {
            trouble.get_or_init(|| error.to_string());
        }
        Ok(())
    }

    fn hits(&self) -> usize {
        self.hits.load(Ordering::Relaxed)
    }

    fn record(&self, statistics: &mut Statistics) {
        for (index, lookup) in self.lookups.iter().enumerate() {
            let Some(Lookup { miss, time, .. }) = lookup.get() else { continue };
            statistics.record("[cache]", *time, 0, 0);
            let function = &self.unit.module[Symbol::new(index)].name;
            statistics.function(function).note_cache(Some(miss.clone().unwrap_or_default()));
        }
    }
}

fn archive_digest(artifact: &Artifact, module: &Module) -> Option<u128> {
    let Artifact::Ir(archive, digest) = artifact else { return None };
    Some(*digest.get_or_init(|| archive.digest(&module.debug)))
}
