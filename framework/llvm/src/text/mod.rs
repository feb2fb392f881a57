//! The reader of text: a recursive-descent parser over bytes, whose recursion only types and constants can deepen.
//!
//! [`outline`] finds the top-level items, [`module`] reads them, and [`body`] reads one function's code on demand.

mod attributes;
mod body;
mod cursor;
mod data;
mod encoding;
mod expression;
mod fingerprint;
mod literal;
mod metadata;
mod module;
mod outline;
mod parser;
mod search;
mod symbols;
mod types;

use std::ops::Range;

use heddle_ir::{Body, Diagnostic, Module};
use heddle_plugin::Symbol;

use self::cursor::Cursor;
use self::parser::{Caches, GlobalMention, Labels, Parser, Tables};
use crate::lower::lasting::Attached;

/// A module's text, with all that is needed to read any of its functions' bodies.
pub struct Reader<'t> {
    text: &'t [u8],
    tables: Tables<'t>,
    labels: Labels<'t>,
    /// By symbol.
    definitions: Vec<Option<FunctionSource>>,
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
    /// The lasting components of its arguments.
    attached: Vec<Attached>,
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
    caches: Caches,
    work: body::Workspace,
    lowering: crate::lower::body::Workspace,
    hashing: fingerprint::Workspace,
}

impl<'t> Reader<'t> {
    /// Reads everything but the bodies of functions.
    pub fn new(text: &'t [u8], module: Module) -> Result<(Self, Module), Diagnostic> {
        let (tables, labels, definitions) = Default::default();
        let mut reader = Self { text, tables, labels, definitions };
        let module = reader.read_module(module)?;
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
        Ok(body::read(self, module, symbol, self.source(symbol)?, body, state)?)
    }

    pub fn fingerprint(&self, module: &Module, symbol: Symbol, state: &mut BodyState) -> Result<u128, Diagnostic> {
        Ok(fingerprint::hash(self, module, symbol, self.source(symbol)?, &mut state.caches, &mut state.hashing)?)
    }

    fn source(&self, symbol: Symbol) -> Result<&FunctionSource, Diagnostic> {
        let source = self.definitions.get(symbol.index()).and_then(Option::as_ref);
        source.ok_or_else(|| Diagnostic::new("the text has no body for this function"))
    }
}
