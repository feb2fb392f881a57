//! The plugins that a compiler has, and the passes that they declare.

mod library;
mod names;
mod pass;
mod registry;

use std::cell::Cell;
use std::path::PathBuf;

use heddle_plugin::abi::PassKind;
pub use names::Name;
pub use pass::{Constraint, Instance, Pass, Side, Trigger};

use crate::error::OUT_OF_MEMORY;

/// The back end that makes code for the machine that Heddle runs on.
pub const HOST_TARGET: &str = if cfg!(target_arch = "aarch64") { "aarch64" } else { "x86_64" };

/// An index into [`Plugins::plugins`].
pub type PluginId = usize;
/// An index into [`Plugins::passes`].
pub type PassId = usize;

/// Where some passes came from.
#[derive(Clone, Debug)]
pub enum Plugin {
    /// Linked into Heddle.
    #[cfg_attr(not(feature = "builtin"), allow(dead_code, reason = "nothing is linked in"))]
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
}

thread_local! {
    static IS_SERVING_A_THIRD_PARTY: Cell<bool> = const { Cell::new(false) };
}

/// The host refuses a plugin's request by a panic, which it catches and reports as the plugin's fault. This keeps the
/// panic itself off the terminal. It sets the process's hook, so it is for a `main` to call.
pub fn silence_refusals() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_SERVING_A_THIRD_PARTY.get() && panic.payload_as_str() != Some(OUT_OF_MEMORY) {
            usual(panic);
        }
    }));
}

impl Plugins {
    /// Does work in which any panic of the host's is the fault of the pass.
    #[inline]
    pub fn serve<T>(&self, pass: PassId, work: impl FnOnce() -> T) -> T {
        let outer = IS_SERVING_A_THIRD_PARTY.replace(!self.passes[pass].is_first_party);
        let result = work();
        IS_SERVING_A_THIRD_PARTY.set(outer);
        result
    }

    /// The first-party plugins, if they are linked in.
    pub fn built_in() -> Self {
        #[allow(unused_mut)]
        let mut plugins = Self::default();
        #[cfg(feature = "builtin")]
        for passes in [
            heddle_passes::passes,
            heddle_x86_64::passes,
            heddle_aarch64::passes,
            heddle_avx2::passes,
            heddle_ptx::passes,
        ] {
            plugins.add(Plugin::BuiltIn, passes).expect("the built-in passes are well formed");
        }
        plugins
    }

    /// The back end that a triple names. Of several, Heddle's come first, so that loading a plugin changes no default;
    /// then those that make code, by name.
    pub fn target_for(&self, triple: &str) -> Option<PassId> {
        if triple.is_empty() {
            return self.find(HOST_TARGET);
        }
        let takers = self.passes.iter().enumerate().filter(|(_, pass)| pass.is_target() && pass.takes_triple(triple));
        takers.min_by_key(|(_, pass)| (!pass.is_first_party, pass.kind != PassKind::CodeTarget)).map(|(id, _)| id)
    }

    pub fn plugin_of(&self, pass: PassId) -> &Plugin {
        &self.plugins[self.passes[pass].plugin]
    }

    /// A pass's kind, name and plugin, for a message.
    pub fn describe(&self, pass: PassId) -> String {
        let (kind, name) = (self.passes[pass].kind, self.spell(self.passes[pass].full_name(None)));
        format!("the {kind:?} `{name}` ({})", self.plugin_of(pass))
    }
}
