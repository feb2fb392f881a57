//! One face for the readers of text and of bitcode.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering};

use heddle_ir::archive::Packer;
use heddle_ir::{Body, Diagnostic, Module};
use heddle_plugin::Symbol;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use crate::{bitcode, text};

/// A module's text or bitcode, with all that is needed to read any of its functions' bodies.
pub struct Reader<'t> {
    encoding: Encoding<'t>,
    input: &'t [u8],
    /// Tells a [`BodyState`] that its caches are about another input.
    id: u64,
}

enum Encoding<'t> {
    Text(Box<text::Reader<'t>>),
    Bitcode(Box<bitcode::Reader<'t>>),
}

/// The tables that one thread reuses from body to body.
#[derive(Default)]
pub struct BodyState {
    reader: u64,
    text: text::BodyState,
    bitcode: bitcode::Workspace,
    /// Where a body of bitcode is read for its fingerprint.
    scratch: Option<Box<(Body, Packer)>>,
}

impl<'t> Reader<'t> {
    /// Reads everything but the bodies of functions.
    pub fn new(input: &'t [u8]) -> Result<(Self, Module), Diagnostic> {
        Self::read_into(input, Module::new())
    }

    /// The same, into a module that is empty but for the lasting components whose metadata is wanted.
    pub fn read_into(input: &'t [u8], module: Module) -> Result<(Self, Module), Diagnostic> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (encoding, module) = if bitcode::is_bitcode(input) {
            bitcode::Reader::new(input, module).map(|(reader, module)| (Encoding::Bitcode(Box::new(reader)), module))?
        } else {
            text::Reader::new(input, module).map(|(reader, module)| (Encoding::Text(Box::new(reader)), module))?
        };
        Ok((Self { encoding, input, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) }, module))
    }

    /// Reads a function's code into a body that has just been begun. The result has not been verified.
    pub fn read_body(
        &self,
        module: &Module,
        symbol: Symbol,
        body: &mut Body,
        state: &mut BodyState,
    ) -> Result<(), Diagnostic> {
        self.adopt(state);
        match &self.encoding {
            Encoding::Text(reader) => reader.read_body(module, symbol, body, &mut state.text),
            Encoding::Bitcode(reader) => reader.read_body(module, symbol, body, &mut state.bitcode),
        }
    }

    /// The bytes that are being read.
    pub fn text(&self) -> &'t [u8] {
        self.input
    }

    /// A hash of a function's definition and of all that it uses from the input, apart from symbols.
    ///
    /// Two functions read alike if their fingerprints are equal, and their `references` are, one by one. The function's
    /// own name, its place in the file, and the numbers of metadata and of attribute groups do not count.
    pub fn fingerprint(&self, module: &Module, symbol: Symbol, state: &mut BodyState) -> Result<u128, Diagnostic> {
        self.adopt(state);
        let reader = match &self.encoding {
            Encoding::Text(reader) => return reader.fingerprint(module, symbol, &mut state.text),
            Encoding::Bitcode(reader) => reader,
        };
        // Bitcode numbers everything across the module, so only what a body becomes can be compared.
        let (body, packer) = &mut **state.scratch.get_or_insert_with(|| Box::new((Body::new(&[]), Packer::default())));
        body.set_keeps_names(true);
        body.begin(symbol, module[symbol].info.signature);
        reader.read_body(module, symbol, body, &mut state.bitcode)?;
        heddle_ir::Verifier::default().verify(body, module)?;
        let (archive, mut hasher) = (packer.pack(body), Xxh3::new());
        let positions: FxHashMap<Symbol, usize> = module[symbol].references.iter().copied().zip(0..).collect();
        archive.digest(&module.debug).hash(&mut hasher);
        archive.bindings.symbols.iter().for_each(|symbol| positions.get(symbol).hash(&mut hasher));
        Ok(hasher.digest128())
    }

    fn adopt(&self, state: &mut BodyState) {
        if state.reader != self.id {
            *state = BodyState { reader: self.id, scratch: state.scratch.take(), ..BodyState::default() };
        }
    }
}
