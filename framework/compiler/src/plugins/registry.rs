//! The calls between the host and a plugin's own code: it declares its passes, and the host runs them.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use heddle_plugin::abi::{PassRecord, Property, PropertyKey, Registry, Request, Str, View};

use super::{Pass, Plugin, PluginId, Plugins};

/// How to run a pass.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    run: unsafe extern "C" fn(*const (), Request, *mut View),
    data: *const (),
}

// SAFETY: the interface says that a pass is called on many threads at once.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    /// Calls into the plugin with a handle from [`Body::lend`](heddle_ir::Body::lend).
    #[inline]
    pub fn call(self, request: Request, view: NonNull<View>) {
        // SAFETY: plugins are trusted, and never unloaded.
        unsafe { (self.run)(self.data, request, view.as_ptr()) }
    }
}

/// What a plugin has declared so far.
struct Declarations {
    plugin: PluginId,
    is_first_party: bool,
    passes: Vec<Result<Pass, String>>,
}

unsafe extern "C" fn declare(state: *mut (), record: &PassRecord) {
    // SAFETY: `state` is what `register` put beside this function.
    let declarations = unsafe { &mut *state.cast::<Declarations>() };
    // SAFETY: the interface says that the record's slices are valid during this call.
    let properties = unsafe { record.properties.as_argument() };
    // SAFETY: as above.
    let own = |text: Str| String::from_utf8_lossy(unsafe { text.0.as_argument() }).into_owned();
    let entry = Entry { run: record.run, data: record.data };
    let pass = Pass::new(own(record.name), record.kind, declarations.plugin, declarations.is_first_party, entry)
        .and_then(|mut pass| {
            for &Property { key, text, number } in properties {
                let declared = match key {
                    // SAFETY: the number is that of such a property.
                    PropertyKey::Lasting => unsafe { heddle_ir::host::declared_component(number) }
                        .map(|component| pass.lasting.push(component))
                        .ok_or("has a lasting component with a bad name, a huge item, or a merge that its fields lack"),
                    _ => pass.declare(key, own(text), number),
                };
                declared.map_err(|problem| format!("the pass `{}` {problem}", pass.name))?;
            }
            Ok(pass)
        });
    declarations.passes.push(pass);
}

impl Plugins {
    /// Takes passes that are linked in, by the same way as those of a library.
    pub fn add<P: IntoIterator<Item = heddle_plugin::Pass>>(
        &mut self,
        plugin: Plugin,
        passes: impl FnOnce() -> P,
    ) -> Result<(), String> {
        // SAFETY: the registry is this host's.
        self.register(plugin, |registry| unsafe { heddle_plugin::register(registry, passes) })
    }

    pub(super) fn register(&mut self, plugin: Plugin, register: impl FnOnce(&Registry) -> bool) -> Result<(), String> {
        let mut declarations =
            Declarations { plugin: self.plugins.len(), is_first_party: plugin.is_first_party(), passes: Vec::new() };
        if !register(&Registry { host: &heddle_ir::host::TABLE, state: (&raw mut declarations).cast(), declare }) {
            return Err("it failed while declaring its passes".to_owned());
        }
        self.admit(plugin, declarations.passes.into_iter().collect::<Result<_, _>>()?)
    }
}
