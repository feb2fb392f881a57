//! Makes one module of several.
//!
//! Each comes as saved IR. Only symbols and data are copied: a body stays in its file, and is read from there when a
//! worker asks for it, with the merged module's symbols in the place of its own.
//!
//! Which definition of a symbol prevails, and who else can see it, is settled first: by the system's linker or, for
//! modules that the user gives together, by [`resolve`]. Then [`binding`] decides what each symbol becomes,
//! [`symbols`] builds those, and [`flags`] joins what the modules say of themselves.

mod binding;
mod flags;
mod part;
mod resolve;
mod symbols;

use binding::Binding;
pub use flags::conflict;
use heddle_ir::{Body, Diagnostic, ErrorKind, Initializer, Module, Verifier};
use heddle_plugin::Symbol;
pub use part::{Part, Verdict, is_export};
pub use resolve::duplicate;
use rustc_hash::FxHashSet;

use crate::source::{BodySource, Fingerprint, History, Origin};
use crate::store::SavedBodies;
use crate::unit::Unit;

/// What diagnostics, and the output, call a merged module. A name from the command line would be part of the bytes.
pub const MERGED: &str = "<program>";

/// What the merged module is to become.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Output {
    /// An object, which a later link may join with anything.
    Object,
    Library,
    Executable,
}

/// Modules that are ready to be merged.
pub struct Link {
    pub parts: Vec<Part>,
    pub origin: Origin,
    pub output: Output,
    /// The names given to the linker's `--wrap`.
    pub wrapped: FxHashSet<String>,
}

/// A symbol of one of the parts.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Member {
    part: usize,
    symbol: Symbol,
}

/// An error that another compiler would report too.
fn fault(message: String) -> Diagnostic {
    Diagnostic::new(message).of_kind(ErrorKind::Program)
}

impl Link {
    /// For modules that no linker has seen.
    pub fn of_files(mut parts: Vec<Part>) -> Result<Self, Diagnostic> {
        resolve::resolve(&mut parts)?;
        Ok(Self { parts, origin: Origin::Files, output: Output::Object, wrapped: FxHashSet::default() })
    }

    pub fn merge(mut self) -> Result<Unit<'static>, Diagnostic> {
        let (history, mut module) = (self.history()?, Module::new());
        flags::merge(&self.parts, self.output, &mut module)?;
        let binding = Binding::new(&self)?;
        symbols::build(&mut self, &binding, &mut module)?;

        let efforts = binding.sources().map(|source| self.parts[source.part].effort.clone()).collect();
        let mut bodies = MergedBodies { parts: Vec::new(), sources: binding.sources().collect() };
        for (index, Part { name, mut saved, .. }) in self.parts.into_iter().enumerate() {
            let member = |symbol| Member { part: index, symbol };
            // One that goes with a definition runs only if that has prevailed.
            let bind = |initializer: &Initializer| {
                let associated = initializer.associated.map(member);
                associated.is_none_or(|it| !binding.is_displaced(it)).then(|| Initializer {
                    function: binding.meaning(member(initializer.function)),
                    associated: associated.map(|it| binding.meaning(it)),
                    ..*initializer
                })
            };
            module.constructors.extend(saved.module.constructors.iter().filter_map(bind));
            module.destructors.extend(saved.module.destructors.iter().filter_map(bind));
            let defined = |symbol| binding.own(member(symbol)).filter(|_| !binding.is_displaced(member(symbol)));
            saved.bodies.rescope(&saved.module.debug.set_apart_from(&module.debug));
            module.debug.append(saved.module.debug, &saved.module.source_file, defined);
            saved.bodies.bind(|symbol| binding.meaning(member(symbol)));
            bodies.parts.push((name, saved.bodies));
        }
        let mut unit = Unit::new(module, bodies, history);
        unit.efforts = efforts;
        Ok(unit)
    }

    /// Heddle's own passes may run again on a part that is ahead of the others, and a plugin's may not.
    fn history(&self) -> Result<History, Diagnostic> {
        let mut history = History { origin: self.origin, ..History::default() };
        for (index, Part { name, saved, .. }) in self.parts.iter().enumerate() {
            for component in &saved.history.lasting {
                component.join(&mut history.lasting).map_err(|other| {
                    let holds = |part: &&Part| part.saved.history.lasting.contains(&other);
                    let (first, key) = (self.parts.iter().find(holds).map_or("", |part| &part.name), component.name);
                    fault(format!("the component `{key}` is {other} in {first}, but {component} in {name}"))
                })?;
            }
            if self.origin == Origin::Objects {
                continue;
            }
            let History { stages, passes, .. } = &saved.history;
            if index == 0 {
                (history.stages, history.passes) = (*stages, passes.clone());
            }
            history.stages = history.stages.min(*stages);
            let is_shared = |pass: &&String| passes.contains(pass) && history.passes.contains(pass);
            if let Some(pass) = passes.iter().chain(&history.passes).find(|pass| !is_shared(pass)) {
                let first = &self.parts[0].name;
                return Err(fault(format!("only one of {first} and {name} has been through the pass `{pass}`")));
            }
        }
        history.lasting.sort_by_key(|component| component.name);
        Ok(history)
    }
}

struct MergedBodies {
    /// Each with its name.
    parts: Vec<(String, SavedBodies)>,
    /// By symbol.
    sources: Vec<Member>,
}

impl BodySource for MergedBodies {
    fn read(
        &self,
        module: &Module,
        function: Symbol,
        body: &mut Body,
        verifier: &mut Verifier,
    ) -> Result<(), Diagnostic> {
        let Member { part, symbol } = self.sources[function.index()];
        let (name, bodies) = &self.parts[part];
        let read = bodies.read_as(symbol, module, function, body, verifier);
        read.map_err(|error| Diagnostic { message: format!("in {name}, {}", error.message), ..error })
    }

    fn fingerprint<'a>(&'a self, module: &'a Module, function: Symbol) -> Option<Fingerprint<'a>> {
        let Member { part, symbol } = self.sources[function.index()];
        self.parts[part].1.fingerprint_of(symbol, module)
    }

    fn size(&self, _: &Module, function: Symbol) -> usize {
        self.sources.get(function.index()).map_or(0, |source| self.parts[source.part].1.size_of(source.symbol))
    }
}
