//! What compiling a function yields. The driver makes these, the cache stores them, and the outputs are built of them.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use heddle_ir::host::Usage;
use heddle_ir::lasting::SymbolItem;
use heddle_ir::{Archive, Compiled, Diagnostic, Initializer};
use heddle_llvm::FunctionText;
use heddle_plugin::{Attributes, Findings, Symbol};

use crate::counters::Counters;

/// What there is of a function between phases.
#[derive(Clone, Default)]
pub enum Artifact {
    /// It is still in the input, if it has a body at all.
    #[default]
    Unread,
    /// IR at rest, with its [digest](Archive::digest) once the cache has needed that.
    Ir(Archive, OnceLock<u128>),
    Code(Box<Compiled>),
    /// A text target's output.
    Text(String),
    Llvm(Box<FunctionText>),
    /// The input itself is wrong, which matters even if the function is never needed.
    Malformed(Box<Diagnostic>),
    Failed(Box<Diagnostic>),
}

impl Artifact {
    pub fn ir(archive: Archive) -> Self {
        Self::Ir(archive, OnceLock::new())
    }

    pub fn archive(&self) -> Option<&Archive> {
        if let Self::Ir(archive, _) = self { Some(archive) } else { None }
    }

    pub fn error(&self) -> Option<&Diagnostic> {
        if let Self::Malformed(error) | Self::Failed(error) = self { Some(error) } else { None }
    }
}

/// All that one phase makes of one function.
#[derive(Clone, Default)]
pub struct FunctionResult {
    pub artifact: Artifact,
    /// Each mention of a symbol that is left, unless it failed.
    pub references: Vec<Symbol>,

    /// These four are for the module. Each initializer has whether it is a destructor.
    pub diagnostics: Vec<Diagnostic>,
    pub initializers: Vec<(Initializer, bool)>,
    pub snapshots: Vec<Snapshot>,
    pub remarks: Vec<String>,

    /// The lasting components that passes have set on symbols, in order. They are for the module and the summary.
    pub items: Vec<(Symbol, SymbolItem)>,

    /// Kept only for the cache.
    pub counters: Counters,

    /// These three are for its [`Summary`].
    pub inferred: Attributes,
    pub findings: Option<Box<Findings>>,
    pub visible: Vec<Symbol>,

    /// These two are what else it depends on: the symbols that passes came by other than through the function's own
    /// code, and the names that they looked for in vain.
    pub discovered: Vec<Symbol>,
    pub sought: Vec<String>,
    /// Whether it depends on the source's types too, which no key covers.
    pub has_read_source: bool,
}

impl From<Artifact> for FunctionResult {
    fn from(artifact: Artifact) -> Self {
        Self { artifact, ..Self::default() }
    }
}

/// What callers know of a function that has been through a phase before them.
#[derive(Clone, Default)]
pub struct Summary {
    /// Its body, if that may be inlined.
    pub body: Option<Archive>,
    /// Whether `body` calls itself.
    pub is_recursive: bool,
    pub inferred: Attributes,
    /// What the phase has set of its lasting components, in order.
    pub items: Vec<SymbolItem>,
    pub findings: Option<Box<Findings>>,
    /// Empty until the late phase.
    pub usage: Usage,
    /// The functions that `body` names, itself or through a table, and whose summaries it could see.
    pub visible: Vec<Symbol>,
    /// Of all this and all that it leads to, if there is a cache.
    pub digest: u128,
}

impl Summary {
    /// Offers the function's body to callers, unless the address of one of its blocks is taken.
    pub fn with_body(self, function: Symbol, body: Option<&Archive>) -> Self {
        let body = body.filter(|body| !body.has_labels());
        // Reading an archive from the cache checks all its bytes, and few functions name themselves.
        let names_itself = body.filter(|body| body.bindings.symbols.contains(&function));
        let is_recursive = names_itself.is_some_and(|body| body.read(|| body.calls(function)) == Some(true));
        Self { body: body.cloned(), is_recursive, ..self }
    }
}

/// A function at one point of the pipeline, for `heddle explain`.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The pass that has just changed it.
    pub pass: String,
    pub time: Duration,
    pub instruction_count: usize,
    pub text: String,
    /// Each block's name, with the indices of its successors. The entry is first.
    pub blocks: Vec<(String, Vec<usize>)>,
    /// By analysis, what it says of each value or block, by name.
    pub notes: BTreeMap<String, Vec<(String, String)>>,
}
