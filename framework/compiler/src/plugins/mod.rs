//! The plugins that a compiler has, and the passes that they declare.

mod library;
mod pass;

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

impl Plugins {
    /// The first-party plugins, if they are linked in.
    pub fn built_in() -> Self {
        #[allow(unused_mut)]
        let mut plugins = Self::default();
        #[cfg(feature = "builtin")]
        for passes in [heddle_passes::passes, heddle_x86_64::passes] {
            let registered = plugins.register(Plugin::BuiltIn, |registry| heddle_plugin::register(registry, passes));
            registered.expect("the built-in passes are well formed");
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

    /// Takes all the passes that `register` declares or, on an error, none.
    pub fn register(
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

    /// A pass's kind, name and plugin, for a message.
    pub fn describe(&self, pass: PassId) -> String {
        format!("the {:?} `{}` ({})", self.passes[pass].kind, self.passes[pass].name, self.plugin_of(pass))
    }
}
