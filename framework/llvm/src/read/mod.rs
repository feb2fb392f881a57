//! The reader: a recursive-descent parser over bytes, whose recursion only types and constants can deepen.
//!
//! [`outline`] finds the top-level items, [`module`] reads them, and [`body`] reads one function's code on demand.

mod attributes;
mod body;
mod cursor;
mod data;
mod debug;
mod encoding;
mod error;
mod expression;
mod fingerprint;
mod flags;
mod intrinsics;
mod layout;
mod literal;
mod metadata;
mod module;
mod outline;
mod parser;
mod search;
mod special;
mod symbols;
mod types;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use heddle_ir::{Body, Diagnostic, Module};
use heddle_plugin::Symbol;

use self::cursor::Cursor;
pub use self::encoding::is_bitcode;
use self::parser::{Caches, GlobalMention, Labels, Parser, Tables};

/// A module's text, with all that is needed to read any of its functions' bodies.
pub struct Reader<'t> {
    text: &'t [u8],
    tables: Tables<'t>,
    labels: Labels<'t>,
    /// By symbol.
    definitions: Vec<Option<FunctionSource>>,
    /// Tells a [`BodyState`] that its caches are about another text.
    id: u64,
}

/// Where a function is defined.
struct FunctionSource {
    /// From `define` to the `@`.
    before_name: Range<usize>,
    /// The `(` of its parameters.
    params: usize,
    personality: Option<Symbol>,
    /// From the `{` to the `}`.
    body: Range<usize>,
    mentions: Vec<GlobalMention>,
}

impl FunctionSource {
    fn parser<'a, 't>(&'a self, reader: &'a Reader<'t>, caches: &'a mut Caches) -> Parser<'a, 't> {
        Parser {
            mentions: &self.mentions,
            ..Parser::new(Cursor::new(reader.text, self.params), &reader.tables, caches)
        }
    }
}

/// The tables that one thread reuses from body to body.
#[derive(Default)]
pub struct BodyState {
    reader: u64,
    caches: Caches,
    work: body::Workspace,
    hashing: fingerprint::Workspace,
}

impl<'t> Reader<'t> {
    /// Reads everything but the bodies of functions.
    pub fn new(text: &'t [u8]) -> Result<(Self, Module), Diagnostic> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (tables, labels, definitions) = Default::default();
        let mut reader = Self { text, tables, labels, definitions, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) };
        let module = reader.read_module()?;
        Ok((reader, module))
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
        Ok(body::read(self, module, symbol, self.source(symbol)?, body, state)?)
    }

    /// The text that is being read.
    pub fn text(&self) -> &'t [u8] {
        self.text
    }

    /// A hash of a function's definition and of all that it uses from the text, apart from symbols.
    ///
    /// Two functions read alike if their fingerprints are equal, and their `references` are, one by one. The function's
    /// own name, its place in the file, and the numbers of metadata and of attribute groups do not count.
    pub fn fingerprint(&self, symbol: Symbol, state: &mut BodyState) -> Result<u128, Diagnostic> {
        self.adopt(state);
        Ok(fingerprint::hash(self, symbol, self.source(symbol)?, &mut state.caches, &mut state.hashing)?)
    }

    fn source(&self, symbol: Symbol) -> Result<&FunctionSource, Diagnostic> {
        let source = self.definitions.get(symbol.index()).and_then(Option::as_ref);
        source.ok_or_else(|| Diagnostic::new("the text has no body for this function"))
    }

    fn adopt(&self, state: &mut BodyState) {
        if state.reader != self.id {
            *state = BodyState { reader: self.id, ..BodyState::default() };
        }
    }
}
