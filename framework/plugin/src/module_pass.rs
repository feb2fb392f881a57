//! What only a pass over the whole module can do.

use crate::abi::{NewSymbol, Slice, Str};
use crate::calls::host_call;
use crate::{
    Function, Linkage, Module, Outcome, Pointer, Signature, Symbol, SymbolFlags, SymbolInfo, SymbolKind, Variable,
    Visibility,
};

/// For module passes.
impl<'s> Module<'s> {
    /// The symbols that there were when the pass began, in the order of the output. From the `late` stage on, only
    /// those that are still needed.
    pub fn symbols(&mut self) -> &'s [Symbol] {
        self.symbol_list()
    }

    /// Those of the [symbols](Self::symbols) that are functions with a body.
    pub fn functions(&mut self) -> &'s [Symbol] {
        let symbols = self.symbols().iter().copied();
        let has_body = |info: &SymbolInfo| info.kind == SymbolKind::Function && info.is_defined();
        self.collect(symbols.filter(|&symbol| has_body(self.symbol_info(symbol)))).into_bump_slice()
    }

    /// Reads or edits a function, as a function pass would: the analyses that this pass requires are current.
    ///
    /// If `work` fails, or leaves the function broken, the pass stops there.
    pub fn edit<O: Outcome>(&mut self, function: Symbol, work: impl FnOnce(&mut Function<'_>) -> O) {
        let mut work = Some(work);
        self.visit(function, &mut |function| work.take().map_or(Ok(()), |work| work(function).into_result()))
    }

    /// Reads a function as the pass has left it so far. The analyses that this pass requires are current.
    pub fn read<T>(&mut self, function: Symbol, work: impl FnOnce(&Function<'_>) -> T) -> T {
        let mut result = None;
        self.edit(function, |function| result = Some(work(function)));
        result.expect("a failure stops the pass")
    }

    /// Each mention of a symbol in another's code, contents or aliasee, with repeats. A
    /// [`CallGraph`](crate::toolkit::CallGraph) tells the calls from the rest.
    pub fn mentions(&mut self, symbol: Symbol) -> &'s [Symbol] {
        self.scratch().alloc_slice_copy(self.mention_list(symbol))
    }

    /// The functions that run before `main` or at exit.
    pub fn constructors_and_destructors(&mut self) -> &'s [Symbol] {
        self.mentions(Symbol::NONE)
    }

    /// Defines a function that is new, or that the module only declares. Its body is one block that ends in
    /// `Unreachable`, for [`Self::edit`] to fill. It goes through the passes that follow this one.
    pub fn add_function(&mut self, name: &str, signature: Signature, linkage: Linkage) -> Symbol {
        let mut info = SymbolInfo::function(signature);
        info.linkage = linkage;
        let new = NewSymbol::declaration(name, info);
        host_call!(self.add_function(&new, Symbol::NONE))
    }

    /// Adds an internal copy of a function, none of whose blocks may have a [label](Function::label).
    pub fn clone_function(&mut self, original: Symbol, name: &str) -> Symbol {
        let mut info = *self.symbol_info(original);
        (info.linkage, info.visibility) = (Linkage::Internal, Visibility::Default);
        info.flags = info.flags.without(SymbolFlags::USED);
        let new = NewSymbol::declaration(name, info);
        host_call!(self.add_function(&new, original))
    }

    /// Changes a symbol's linkage, visibility, flags, alignment or attributes, from when the pass ends.
    pub fn set_symbol_info(&mut self, symbol: Symbol, info: SymbolInfo) {
        host_call!(self.set_symbol_info(symbol, &info))
    }

    /// Gives a symbol another name, from when the pass ends. Code, data and a comdat of its name follow; assembly does not.
    ///
    /// Names must differ by then, so two symbols may exchange theirs. A [deleted](Self::delete) symbol keeps its own.
    pub fn rename(&mut self, symbol: Symbol, name: &str) {
        host_call!(host2: self.rename_symbol(symbol, Str::new(name)))
    }

    /// Drops a symbol's definition, and its place among the constructors and destructors, when the pass ends.
    ///
    /// What still names it then means another module's. For a local symbol, and for an alias of it, that is an error.
    pub fn delete(&mut self, symbol: Symbol) {
        host_call!(host2: self.delete_symbol(symbol))
    }

    /// Puts a function or a variable in the section of that name or, for an empty one, in the usual section.
    pub fn set_section(&mut self, symbol: Symbol, section: &str) {
        host_call!(host2: self.set_section(symbol, Str::new(section)))
    }

    /// Has these symbols come first in the output, and so in their sections, in this order.
    pub fn set_order(&mut self, first: &[Symbol]) {
        host_call!(host2: self.set_order(Slice::new(first)))
    }

    /// Makes a variable an alias of a place in another, from when the pass ends. It keeps its name, its linkage and its
    /// debug information. Its contents are dropped, so the pass must [copy](Self::read_variable) them to the new home.
    pub fn move_variable(&mut self, variable: Symbol, home: Symbol, offset: u64) {
        host_call!(host2: self.move_variable(variable, home, offset))
    }

    /// Replaces the variable of the same name, from when the pass ends.
    pub fn replace_variable(&mut self, variable: &Variable<'_>) {
        let new = variable.to_abi();
        host_call!(self.replace_variable(&new))
    }

    /// Copies initial bytes out of any variable that the module defines. Its [pointers](Self::pointers) read as zero.
    pub fn read_variable(&mut self, variable: Symbol, offset: u64, bytes: &mut [u8]) {
        host_call!(self.read_variable(variable, offset, bytes.as_mut_ptr(), bytes.len()))
    }

    /// The pointers that a variable starts with, in order; for an alias, the one that it stands for.
    ///
    /// `None` if the variable holds the address of a block, a difference of addresses, or part of an address.
    pub fn pointers(&mut self, symbol: Symbol) -> Option<&'s [Pointer]> {
        let scratch = self.scratch;
        self.pointer_list(symbol).map(|pointers| &*scratch.alloc_slice_copy(pointers))
    }
}
