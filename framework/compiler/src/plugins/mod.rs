//! The plugins that a compiler has, and the passes that they declare.

mod library;
mod names;
mod pass;
mod registry;

use std::cell::Cell;
use std::path::PathBuf;

pub use pass::{Pass, Placement};

/// An index into [`Plugins::plugins`].
pub type PluginId = usize;
/// An index into [`Plugins::passes`].
pub type PassId = usize;

/// Where some passes came from.
#[derive(Clone, Debug)]
pub enum Plugin {
    /// Linked into Heddle.
    #[cfg_attr(not(feature = "builtin"), allow(dead_code, reason = "nothing is linked in"))]
    #[cfg_attr(not(feature = "builtin"), allow(dead_code))]
    BuiltIn,
    /// Part of the program that uses Heddle.
    Program,
    Library {
        /// As the user gave it.
        path: PathBuf,
        real_path: PathBuf,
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
    /// The new names of those of Heddle's components that have left their own to a plugin.
    yielded_components: Vec<String>,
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
    pub fn serve<T>(&self, pass: PassId, work: impl FnOnce() -> T) -> T {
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

    pub fn find(&self, name: &str) -> Option<PassId> {
        self.passes.binary_search_by(|pass| pass.name.as_str().cmp(name)).ok()
    }

    pub fn plugin_of(&self, pass: PassId) -> &Plugin {
        &self.plugins[self.passes[pass].plugin]
    }

    /// Panics unless the pass provides the component or, to read it, requires the analysis that does. What it would
    /// read otherwise may be stale, and what it would write, others trust.
    pub fn check_component(&self, pass: PassId, name: &[u8], is_writing: bool) {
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
