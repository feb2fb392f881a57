//! The host's side of the plugin boundary.
//!
//! [`Body::lend`] hands a pass the function. What the pass then asks about anything else goes to an [`Environment`].

mod code;
mod fragment;
mod lasting;
mod loan;
mod source;
mod symbols;
mod table;

use std::ptr::NonNull;

use heddle_plugin::abi::{ReportKind, View};
use heddle_plugin::fragment::Fragment;
use heddle_plugin::{Attributes, Findings, Inst, Symbol};
pub use lasting::declared_component;
use loan::Loan;
pub use loan::connect;
pub use table::TABLE;

use crate::lasting::{Spec, SymbolItem};
use crate::{Archive, Body, Compiled, Initializer, SymbolData};

/// What callers may know of a function that has been optimised.
#[derive(Clone, Copy)]
pub struct Callee<'a> {
    /// Its body, if that may be inlined.
    pub body: Option<&'a Archive>,
    pub is_recursive: bool,
    pub mentions: u32,
    /// The symbol whose definition holds its one mention, or `NONE`.
    pub sole_user: Symbol,
    pub inferred: Attributes,
}

/// What a survey of the module has found of a function.
#[derive(Clone, Default)]
pub struct Usage {
    /// As [`Host2::ignored`](heddle_plugin::abi::Host2::ignored) gives it.
    pub ignored: u64,
    /// The parameters for which every call passes one `Const` or `Address`, in order.
    pub constants: Vec<(u32, Inst)>,
    /// The integer parameters for which every call passes no more than so many low bits, in order.
    pub widths: Vec<(u32, u8)>,
    /// What callers may load for it.
    pub by_value: Vec<heddle_plugin::ParamPart>,
}

/// All that a pass can learn of, or do to, the compilation around its function.
///
/// What is returned must last as long as the pass runs. The defaults are those of a function that stands alone.
pub trait Environment {
    fn add_initializer(&mut self, initializer: Initializer, is_destructor: bool);
    fn callee(&self, _function: Symbol) -> Option<Callee<'_>> {
        None
    }
    /// The pass has copied a callee's body into its function.
    fn spliced(&mut self, _callee: Symbol) {}
    fn infer(&mut self, _attributes: Attributes) {}
    /// A symbol's item, if the pass can see a newer one than the module has.
    fn symbol_item(&self, _symbol: Symbol, _component: &Spec) -> Option<SymbolItem> {
        None
    }
    fn set_symbol_item(&mut self, _symbol: Symbol, _item: SymbolItem) {
        panic!("only a pass can set the item of a symbol")
    }
    fn findings(&self, _function: Symbol) -> Option<&Findings> {
        None
    }
    fn set_findings(&mut self, _findings: &Findings) {}
    fn usage(&self, _function: Symbol) -> Option<&Usage> {
        None
    }
    /// The pass has looked for a symbol by name, or has added one.
    fn looked_up(&mut self, _name: &str, _found: Symbol) {}
    /// The pass has found a symbol in the contents of a variable.
    fn loaded_address(&mut self, _symbol: Symbol) {}
    /// The component that the pass means. Panics if it has not declared that it reads it or, to write, provides it.
    fn resolve_component<'n>(&'n self, name: &'n [u8], _is_writing: bool) -> &'n [u8] {
        name
    }
    /// The pass's name, if it may rely on a symbol being as it has declared it while other threads declare theirs.
    fn claimant(&self) -> Option<&str> {
        None
    }
    fn option(&self, _name: &[u8]) -> Option<&str> {
        None
    }
    /// Whether anyone reads the counters of passes.
    fn is_counting(&self) -> bool {
        false
    }
    fn report(&mut self, _body: &Body, _kind: ReportKind, _id: u32, _text: &str) {}
    /// The pass has asked what the source calls something, or what its type is.
    fn read_source(&mut self) {}
    /// Whether the output can hold hooks.
    fn takes_hooks(&self) -> bool {
        true
    }
    fn emit_code(&mut self, _compiled: Compiled) {}
    /// The code that has just been emitted.
    fn emitted(&mut self) -> Option<&mut Compiled> {
        None
    }
    fn emit_fragment(&mut self, _fragment: Fragment) {}
    /// `None` unless the pass has the whole module.
    fn editor(&mut self) -> Option<&mut dyn Editor> {
        None
    }
}

/// What only a module pass can do. A request that makes no sense panics.
pub trait Editor {
    /// The symbols that there were when the pass began, in the order of the output.
    fn symbols(&self) -> &[Symbol];
    /// Lends a function to `visit`. False if that failed, in which case the editor knows why.
    fn edit(&mut self, function: Symbol, visit: &dyn Fn(NonNull<View>)) -> bool;
    /// Gives a function that is new, or only declared, a copy of another's body or else an empty one.
    fn define(&mut self, function: Symbol, data: SymbolData, original: Option<Symbol>);
    /// What a symbol is to be once the pass has ended.
    fn revise(&mut self, symbol: Symbol) -> &mut SymbolData;
    /// What a symbol names by now; for none, the constructors and destructors.
    fn mentions(&mut self, symbol: Option<Symbol>) -> &[Symbol];
    /// These are to come first in the output.
    fn set_order(&mut self, first: &[Symbol]);
}
