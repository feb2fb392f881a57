//! What every pass sees of, and adds to, the module.
//!
//! All of it goes through the host, so the host knows what a function's result depends on, and the answers do not
//! depend on which other functions happen to be finished.

use std::ptr::NonNull;

use bumpalo::Bump;

use crate::abi::{NewSymbol, Str, TextKind, View};
use crate::calls::host_call;
use crate::{List, Signature, Symbol, SymbolFlags, SymbolInfo, Variable};

/// The translation unit, and the compilation that it is in.
///
/// Every pass may use the methods that take `&self`, since a [`Function`](crate::Function) stands for its module.
/// Those that take `&mut self` are for [module passes](crate::Pass::module), and for a text target's
/// [prologue](crate::Pass::prologue).
pub struct Module<'s> {
    pub(crate) view: NonNull<View>,
    pub(crate) scratch: &'s Bump,
}

impl<'s> Module<'s> {
    /// Memory that is freed at once when the pass returns.
    #[inline]
    pub fn scratch(&self) -> &'s Bump {
        self.scratch
    }

    /// An empty list in scratch memory.
    #[inline]
    pub fn list<T>(&self) -> List<'s, T> {
        // Growing a list from nothing, an item at a time, costs far more than this room.
        List::with_capacity_in((128 / size_of::<T>().max(8)).max(2), self.scratch)
    }

    /// Copies items into scratch memory, to be walked while editing.
    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> List<'s, T> {
        let mut list = self.list();
        list.extend(items);
        list
    }
}

/// Symbols.
impl<'s> Module<'s> {
    /// The plain facts about a symbol.
    #[inline]
    pub fn symbol_info(&self, symbol: Symbol) -> &'s SymbolInfo {
        self.symbol_record(symbol).expect("no such symbol")
    }

    /// A symbol's name.
    pub fn symbol_name(&self, symbol: Symbol) -> &'s str {
        self.module_text(TextKind::SymbolName, symbol.to_raw())
    }

    /// The section that a symbol asks for.
    pub fn symbol_section(&self, symbol: Symbol) -> Option<&'s str> {
        Some(self.module_text(TextKind::SymbolSection, symbol.to_raw())).filter(|section| !section.is_empty())
    }

    /// The strings of a symbol's `__attribute__((annotate(..)))`.
    pub fn symbol_annotations(&self, symbol: Symbol) -> impl Iterator<Item = &'s str> + use<'s> {
        self.module_text(TextKind::SymbolAnnotations, symbol.to_raw()).lines()
    }

    /// The symbol of that name. One that a pass has added may not be found yet.
    pub fn find_symbol(&self, name: &str) -> Option<Symbol> {
        let name = Str::new(name);
        host_call!(self.find_symbol(name)).some()
    }

    /// The module's data layout string, which may be empty. [`Type`](crate::Type) gives sizes and alignments.
    pub fn data_layout(&self) -> &'s str {
        self.module_text(TextKind::DataLayout, 0)
    }

    /// The module's target triple, which may be empty.
    pub fn triple(&self) -> &'s str {
        self.module_text(TextKind::Triple, 0)
    }

    /// The number that a module flag holds, such as `PIC Level`.
    pub fn flag(&self, key: &str) -> Option<u64> {
        self.flag_text(key)?.parse().ok()
    }

    /// What a module flag holds, as text.
    pub fn flag_text(&self, key: &str) -> Option<&'s str> {
        let keys = (0..).map(|index| self.module_text(TextKind::FlagKey, index));
        let index = keys.take_while(|known| !known.is_empty()).position(|known| known == key)?;
        Some(self.module_text(TextKind::FlagValue, index as u32))
    }

    /// Whether the module has been merged from others: by a link with `-flto`, or because several were given.
    pub fn is_linked(&self) -> bool {
        self.flag(Self::LINKED).is_some()
    }

    /// Whether it is all the IR of an executable. Libraries and objects that carry no IR are still outside it.
    pub fn is_whole_program(&self) -> bool {
        self.flag(Self::LINKED) == Some(1)
    }

    /// The module flag that says both.
    #[doc(hidden)]
    pub const LINKED: &'static str = "heddle.linked";

    /// The name of the module's source file, which may be empty.
    pub fn source_file(&self) -> &'s str {
        self.module_text(TextKind::SourceFile, 0)
    }

    /// The function of that name, declared with this signature if the module does not have it. It is an error for
    /// function passes to give one new name two signatures, since which won would depend on the threads.
    pub fn declare(&self, name: &str, signature: Signature) -> Symbol {
        let new = NewSymbol::declaration(name, SymbolInfo::function(signature));
        host_call!(self.add_symbol(&new))
    }

    /// Adds a global variable. Several functions may add the same one; two that differ under one name are an error.
    pub fn add_variable(&self, variable: &Variable<'_>) -> Symbol {
        let new = variable.to_abi();
        host_call!(self.add_symbol(&new))
    }

    /// Adds a constant copy of `text` that ends in a zero byte.
    pub fn add_string(&self, text: &str) -> Symbol {
        // FNV-1a: the name must depend on the text alone, so that every function agrees on it.
        let hash = text
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        let name = format!(".str.{hash:016x}");
        let flags = SymbolFlags::CONSTANT | SymbolFlags::UNNAMED_ADDRESS;
        let variable = Variable::new(&name, text.len() as u64 + 1, 1).bytes(text.as_bytes());
        self.add_variable(&variable.flags(flags))
    }

    /// Has a function called before `main`, once however often this is asked. Lower priorities run first, and 65535
    /// is usual.
    pub fn add_constructor(&self, function: Symbol, priority: u16) {
        host_call!(self.add_constructor(function, priority.into(), false))
    }

    /// Has a function called at exit, once however often this is asked. Lower priorities run last.
    pub fn add_destructor(&self, function: Symbol, priority: u16) {
        host_call!(self.add_constructor(function, priority.into(), true))
    }

    /// Copies bytes out of a constant variable. False if it is not one, is too short, or holds a pointer there.
    pub fn read_constant(&self, variable: Symbol, offset: u64, bytes: &mut [u8]) -> bool {
        host_call!(self.read_constant(variable, offset, bytes.as_mut_ptr(), bytes.len()))
    }
}
