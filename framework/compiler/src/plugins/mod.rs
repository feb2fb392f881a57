//! The plugins that a compiler has, and the passes that they declare.

mod library;
mod pass;

use std::cell::Cell;
use std::path::{Path, PathBuf};

use heddle_plugin::abi::{PassRecord, Registry};
pub use pass::{Pass, PassOption, Placement};

use crate::{Error, Result};

/// An index into [`Plugins::plugins`].
pub type PluginId = usize;
/// An index into [`Plugins::passes`].
pub type PassId = usize;

/// Where some passes came from.
#[derive(Clone, Debug)]
pub enum Plugin {
    /// Linked into Heddle.
    BuiltIn,
    /// Part of the program that uses Heddle.
    Program,
    Library {
        path: PathBuf,
        /// It is one of Heddle's own, from this release.
        is_first_party: bool,
        /// Of the file's contents.
        digest: u128,
    },
}

impl Plugin {
    /// Whether Heddle's own tests cover it, so that its work need not be verified.
    pub fn is_first_party(&self) -> bool {
        matches!(self, Self::BuiltIn | Self::Library { is_first_party: true, .. })
    }
}

impl std::fmt::Display for Plugin {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::BuiltIn => out.write_str("built in"),
            Self::Program => out.write_str("added by the program"),
            Self::Library { path, .. } => write!(out, "from {}", path.display()),
        }
    }
}

#[derive(Clone, Default)]
pub struct Plugins {
    pub plugins: Vec<Plugin>,
    /// In order of name, so that nothing depends on the order of loading.
    pub passes: Vec<Pass>,
}

/// What a plugin has declared so far.
struct Declarations {
    plugin: PluginId,
    passes: Vec<std::result::Result<Pass, String>>,
}

unsafe extern "C" fn declare(state: *mut (), record: &PassRecord) {
    // SAFETY: `state` is what `register` put beside this function.
    let declarations = unsafe { &mut *state.cast::<Declarations>() };
    // SAFETY: the interface says that the record is valid during this call.
    declarations.passes.push(unsafe { Pass::from_record(record, declarations.plugin) });
}

thread_local! {
    static IS_SERVING_A_THIRD_PARTY: Cell<bool> = const { Cell::new(false) };
}

/// The host refuses a plugin's request by a panic, which it catches and reports as the plugin's fault. This keeps the
/// panic itself off the terminal. It sets the process's hook, so it is for a `main` to call.
pub fn silence_refusals() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_SERVING_A_THIRD_PARTY.get() {
            usual(panic);
        }
    }));
}

impl Plugins {
    /// Does work in which any panic of the host's is the fault of the pass.
    #[inline]
    pub(crate) fn serve<T>(&self, pass: PassId, work: impl FnOnce() -> T) -> T {
        let outer = IS_SERVING_A_THIRD_PARTY.replace(!self.plugin_of(pass).is_first_party());
        let result = work();
        IS_SERVING_A_THIRD_PARTY.set(outer);
        result
    }

    /// The first-party plugins, if they are linked in.
    pub fn built_in() -> Self {
        #[allow(unused_mut)]
        let mut plugins = Self::default();
        #[cfg(feature = "builtin")]
        for passes in [heddle_passes::passes, heddle_x86_64::passes, heddle_avx2::passes, heddle_ptx::passes] {
            plugins.add(Plugin::BuiltIn, passes).expect("the built-in passes are well formed");
        }
        plugins
    }

    /// # Safety
    /// The library's code runs.
    pub unsafe fn load(&mut self, path: &Path) -> Result {
        let refuse = |cause| Error::file("load the plugin", path, cause);
        let same_file = |known: &Path| known.canonicalize().is_ok_and(|known| path.canonicalize().ok() == Some(known));
        if self.plugins.iter().any(|plugin| matches!(plugin, Plugin::Library { path, .. } if same_file(path))) {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let library = unsafe { library::open(path) }.map_err(refuse)?;
        let plugin =
            Plugin::Library { path: path.to_owned(), is_first_party: library.is_first_party, digest: library.digest };
        self.register(plugin, |registry| (library.register)(registry)).map_err(refuse)
    }

    /// Takes passes that are linked in, by the same way as those of a library.
    pub fn add<P: IntoIterator<Item = heddle_plugin::Pass>>(
        &mut self,
        plugin: Plugin,
        passes: impl FnOnce() -> P,
    ) -> std::result::Result<(), String> {
        // SAFETY: the registry is this host's.
        self.register(plugin, |registry| unsafe { heddle_plugin::register(registry, passes) })
    }

    /// Takes all the passes that `register` declares or, on an error, none.
    fn register(
        &mut self,
        plugin: Plugin,
        register: impl FnOnce(&Registry) -> bool,
    ) -> std::result::Result<(), String> {
        let mut declarations = Declarations { plugin: self.plugins.len(), passes: Vec::new() };
        if !register(&Registry { host: &heddle_ir::host::TABLE, state: (&raw mut declarations).cast(), declare }) {
            return Err("it failed while declaring its passes".to_owned());
        }
        let passes = declarations.passes.into_iter().collect::<std::result::Result<Vec<Pass>, String>>()?;
        for (index, Pass { name, .. }) in passes.iter().enumerate() {
            if passes[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("it declares two passes named `{name}`"));
            } else if let Some(known) = self.find(name) {
                return Err(format!("duplicate pass name: there already is {}", self.describe(known)));
            }
        }
        self.plugins.push(plugin);
        self.passes.extend(passes);
        self.passes.sort_by(|first, second| first.name.cmp(&second.name));
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<PassId> {
        self.passes.binary_search_by(|pass| pass.name.as_str().cmp(name)).ok()
    }

    pub fn plugin_of(&self, pass: PassId) -> &Plugin {
        &self.plugins[self.passes[pass].plugin]
    }

    /// Panics unless the pass provides the component or, to read it, requires the analysis that does. What it would
    /// read otherwise may be stale, and what it would write, others trust.
    pub(crate) fn check_component(&self, pass: PassId, name: &[u8], is_writing: bool) {
        let provides = |pass: &Pass| pass.components.iter().any(|component| component.name.as_bytes() == name);
        let name = name.escape_ascii();
        let provider = self.passes.iter().position(provides);
        let provider = provider.unwrap_or_else(|| panic!("no analysis provides the component `{name}`"));
        let owner = &self.passes[provider].name;
        assert!(!is_writing || provider == pass, "only `{owner}` may set the component `{name}`");
        assert!(self.leads_to(pass, provider), "to read the component `{name}`, it must require `{owner}`");
    }

    /// Whether a pass is an analysis, or requires it, directly or not.
    fn leads_to(&self, pass: PassId, analysis: PassId) -> bool {
        let mut required = self.passes[pass].requires.iter().filter_map(|name| self.find(name));
        pass == analysis || required.any(|required| self.leads_to(required, analysis))
    }

    /// A pass's kind, name and plugin, for a message.
    pub fn describe(&self, pass: PassId) -> String {
        format!("the {:?} `{}` ({})", self.passes[pass].kind, self.passes[pass].name, self.plugin_of(pass))
    }
}
