//! The reader of bitcode.
//!
//! [`module`] reads the tables and the globals, and decodes each body once to find the symbols that it names.
//! [`function`] decodes a body again, on demand, and hands its instructions to the lowering that text shares. It makes
//! constants in the order in which the text would mention them, so that both encodings give the same code.
//!
//! The numbers of blocks, records and operators are those of LLVM's `LLVMBitCodes.h`.

mod attributes;
mod constants;
mod data;
mod function;
mod metadata;
mod module;
mod operators;
mod stream;
mod symbols;
mod types;

use heddle_ir::lasting::Spec;
use heddle_ir::{Body, Diagnostic, Module};
use heddle_plugin::{Symbol, Type};
use rustc_hash::FxHashMap;

use self::attributes::Attributes;
use self::constants::{Constant, Constants, Global, ValueId};
pub use self::function::Workspace;
use self::metadata::Nodes;
pub use self::module::is_bitcode;
use self::stream::{BlockInfo, bytes_of};
use self::types::Types;
use crate::error::{Error, Result};
use crate::lower::debug::LocalNumbers;
use crate::lower::layout::DataLayout;
use crate::lower::promises::Promise;

/// The releases of LLVM whose bitcode is read.
const OLDEST_LLVM: u32 = 15;
pub const NEWEST_LLVM: u32 = 22;

/// Bitcode has no lines to point at. An error names its symbol instead.
const NOWHERE: usize = 0;

/// The ids of blocks.
mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
}

/// A module's bitcode, with all that is needed to read any of its functions' bodies.
pub struct Reader<'t> {
    info: BlockInfo,
    tables: Tables<'t>,
    labels: Labels,
    /// By symbol.
    functions: Vec<Option<function::Source<'t>>>,
}

/// What records name by number.
#[derive(Default)]
pub struct Tables<'t> {
    strings: &'t [u8],
    layout: DataLayout,
    types: Types,
    attributes: Attributes,
    /// The first values.
    globals: Vec<Global>,
    intrinsic_names: Vec<&'t [u8]>,
    constants: Constants,
    /// How many of those are the module's own. They are the next values.
    module_constants: usize,
    nodes: Nodes<'t>,
    kinds: FxHashMap<u64, Kind>,
    /// The module's lasting components, each with the number of its kind.
    lasting: Vec<(u64, &'static Spec)>,
    bundle_tags: Vec<Vec<u8>>,
    local_numbers: LocalNumbers,
}

/// A kind of attachment.
enum Kind {
    Debug,
    AliasTag,
    Weights,
    Loop,
    Promise(Promise),
    Other(Vec<u8>),
}

impl Kind {
    fn named(name: Vec<u8>) -> Self {
        match &name[..] {
            b"dbg" => Self::Debug,
            b"tbaa" => Self::AliasTag,
            b"prof" => Self::Weights,
            b"llvm.loop" => Self::Loop,
            _ if let Some(promise) = Promise::named(&name) => Self::Promise(promise),
            _ => Self::Other(name),
        }
    }
}

/// For each function, the label of each block that a `blockaddress` names.
#[derive(Default)]
pub struct Labels(FxHashMap<Symbol, FxHashMap<u64, u32>>);

impl Labels {
    fn add(&mut self, function: Symbol, block: u64) -> u32 {
        let labels = self.0.entry(function).or_default();
        let next = labels.len() as u32 + 1;
        *labels.entry(block).or_insert(next)
    }
}

impl Tables<'_> {
    /// The components that go by a kind of attachment.
    #[inline]
    fn of_kind(&self, kind: u64) -> impl Iterator<Item = &'static Spec> {
        self.lasting.iter().filter(move |(own, _)| *own == kind).map(|&(_, spec)| spec)
    }

    /// The number of a function's first value.
    #[inline]
    fn first_local(&self) -> ValueId {
        (self.globals.len() + self.module_constants) as ValueId
    }

    /// One of the module's values, with its type; `None` if it is a global.
    fn module_constant(&self, id: ValueId) -> Result<Option<(Type, Constant<'_>)>> {
        let Some(index) = (id as usize).checked_sub(self.globals.len()) else { return Ok(None) };
        if index >= self.module_constants {
            return Err(damaged("a value is not defined"));
        }
        let ty = self.types.data(self.constants.type_of(index))?;
        Ok(Some((ty, self.constants.get(index, ty)?)))
    }
}

impl<'t> Reader<'t> {
    /// Reads everything but the bodies of functions.
    pub fn new(file: &'t [u8], module: Module) -> std::result::Result<(Self, Module), Diagnostic> {
        module::read(file, module).map_err(Error::without_place)
    }

    /// Reads a function's code into a body that has just been begun. The result has not been verified.
    pub fn read_body(
        &self,
        module: &Module,
        symbol: Symbol,
        body: &mut Body,
        work: &mut Workspace,
    ) -> std::result::Result<(), Diagnostic> {
        let source = self.functions.get(symbol.index()).and_then(Option::as_ref);
        let source = source.ok_or_else(|| Diagnostic::new("the bitcode has no body for this function"))?;
        function::read(self, module, source, body, work)
            .map_err(|error| error.within(&module[symbol].name).without_place())
    }
}

#[cold]
fn damaged(how: &str) -> Error {
    Error::new(NOWHERE, format_args!("the bitcode is damaged: {how}"))
}

#[cold]
fn unknown(what: &str, number: u64) -> Error {
    Error::new(
        NOWHERE,
        format_args!("the bitcode is damaged, or from an LLVM after {NEWEST_LLVM}: it has the {what} {number}"),
    )
}

fn text(bytes: &[u8]) -> Result<String> {
    str::from_utf8(bytes).map(str::to_owned).map_err(|_| Error::new(NOWHERE, "a name or a string is not UTF-8"))
}

/// Operands that each hold a byte of text.
fn string(operands: &[u64]) -> Result<String> {
    text(&bytes_of(operands))
}
