//! Where the bodies of functions come from: LLVM IR, as text or bitcode, and the builder here, and saved IR in `store`.

use std::borrow::Cow;
use std::cell::RefCell;

use heddle_ir::lasting::Spec;
use heddle_ir::{Archive, Body, Diagnostic, Module, Verifier};
use heddle_llvm::{BodyState, Reader};
use heddle_plugin::Symbol;
use xxhash_rust::xxh3::xxh3_128;

/// The bodies of a module whose symbols have been read. Workers ask for them in any order, and at once.
pub trait BodySource: Sync {
    /// Makes a function the body. What comes from outside the process is verified.
    fn read(
        &self,
        module: &Module,
        function: Symbol,
        body: &mut Body,
        verifier: &mut Verifier,
    ) -> Result<(), Diagnostic>;

    /// What the cache knows a body by, found more cheaply than by reading it. `None` if it cannot be read.
    fn fingerprint<'a>(&'a self, module: &'a Module, function: Symbol) -> Option<Fingerprint<'a>>;

    /// A hash of the whole input, if that is far cheaper than all the fingerprints. While it stays the same, the cache
    /// reuses their hashes, and takes each function's `references` for their symbols.
    fn digest(&self) -> Option<u128> {
        None
    }

    /// About how many values a body has.
    fn size(&self, module: &Module, function: Symbol) -> usize {
        16 * (1 + module[function].references.len())
    }
}

/// Two bodies are the same if their hashes are, and their symbols are one by one.
pub struct Fingerprint<'a> {
    pub hash: u128,
    pub symbols: Cow<'a, [Symbol]>,
}

/// What a module has already been through.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct History {
    /// How many stages, from the first.
    pub stages: u32,
    /// The names of the passes that are not Heddle's own.
    pub passes: Vec<String>,
    /// The lasting components that it may hold.
    pub lasting: Vec<&'static Spec>,
    pub origin: Origin,
}

/// What a module has been made of.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Origin {
    #[default]
    File,
    /// Modules that the user has given together.
    Files,
    /// The objects of a link. Each has been through the stages before `late`, and the plugins' passes there.
    Objects,
}

thread_local! {
    /// The LLVM reader's tables, which a thread reuses from body to body.
    static READING: RefCell<BodyState> = RefCell::default();
}

impl BodySource for Reader<'_> {
    fn read(
        &self,
        module: &Module,
        function: Symbol,
        body: &mut Body,
        verifier: &mut Verifier,
    ) -> Result<(), Diagnostic> {
        body.begin(function, module[function].info.signature);
        READING.with_borrow_mut(|state| self.read_body(module, function, body, state))?;
        verifier.verify(body, module)
    }

    fn fingerprint<'a>(&'a self, module: &'a Module, function: Symbol) -> Option<Fingerprint<'a>> {
        let hash = READING.with_borrow_mut(|state| self.fingerprint(module, function, state)).ok()?;
        Some(Fingerprint { hash, symbols: Cow::Borrowed(&module[function].references) })
    }

    fn digest(&self) -> Option<u128> {
        Some(xxh3_128(self.text()))
    }
}

/// By symbol, what the builder has made and verified.
pub struct BuiltBodies(pub Vec<Option<Archive>>);

impl BuiltBodies {
    fn archive(&self, function: Symbol) -> &Archive {
        self.0[function.index()].as_ref().expect("a function that is defined has an archive")
    }
}

impl BodySource for BuiltBodies {
    fn read(&self, _: &Module, function: Symbol, body: &mut Body, _: &mut Verifier) -> Result<(), Diagnostic> {
        body.load(function, self.archive(function));
        Ok(())
    }

    fn fingerprint<'a>(&'a self, module: &'a Module, function: Symbol) -> Option<Fingerprint<'a>> {
        let archive = self.archive(function);
        Some(Fingerprint { hash: archive.digest(&module.debug), symbols: Cow::Borrowed(&archive.bindings.symbols) })
    }

    fn size(&self, _: &Module, function: Symbol) -> usize {
        self.archive(function).nodes().len()
    }
}
