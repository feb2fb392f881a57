//! What a function pass sees of, and adds to, the rest of the module.
//!
//! All of it goes through the host, so the host knows what a function's result depends on, and the answers do not
//! depend on which other functions happen to be finished.

use crate::abi::{CalleeRecord, NewSymbol, Node, Slice, Str, TextKind, host};
use crate::edit::host_call;
use crate::{
    Attributes, Block, Function, Inst, Linkage, Signature, Symbol, SymbolFlags, SymbolInfo, Type, Value, Variable,
};

impl<'s> Function<'s> {
    fn module_text(&self, kind: TextKind, id: u32) -> &'s str {
        // SAFETY: text about the module lasts as long as the pass runs.
        unsafe { (host().text)(self.handle(), kind, id).as_str() }
    }

    /// The plain facts about a symbol.
    #[inline]
    pub fn symbol_info(&self, symbol: Symbol) -> &'s SymbolInfo {
        // SAFETY: the host answers null or a record that lasts as long as the pass runs.
        unsafe { (host().symbol)(self.handle(), symbol).as_ref() }.expect("no such symbol")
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

    /// The symbol of that name in the input. Those that passes add are not found.
    pub fn find_symbol(&self, name: &str) -> Option<Symbol> {
        // SAFETY: the host reads the name during the call only.
        unsafe { (host().find_symbol)(self.handle(), Str::new(name)) }.some()
    }

    /// The module's data layout string, which may be empty. [`Type`] gives sizes and alignments.
    pub fn data_layout(&self) -> &'s str {
        self.module_text(TextKind::DataLayout, 0)
    }

    /// The module's target triple, which may be empty.
    pub fn triple(&self) -> &'s str {
        self.module_text(TextKind::Triple, 0)
    }

    /// The name of the module's source file, which may be empty.
    pub fn source_file(&self) -> &'s str {
        self.module_text(TextKind::SourceFile, 0)
    }

    /// The function of that name, declared with this signature if the module does not have it.
    pub fn declare(&mut self, name: &str, signature: Signature) -> Symbol {
        let new = NewSymbol {
            name: Str::new(name),
            section: Str::default(),
            info: SymbolInfo::function(signature),
            bytes: Slice::default(),
            pointers: Slice::default(),
        };
        host_call!(self.add_symbol(&new))
    }

    /// Adds a global variable. Several functions may add the same one; two that differ under one name are an error.
    pub fn add_variable(&mut self, variable: &Variable<'_>) -> Symbol {
        let new = variable.to_abi();
        host_call!(self.add_symbol(&new))
    }

    /// The address of a constant copy of `text` that ends in a zero byte.
    pub fn string(&mut self, text: &str) -> Value {
        // FNV-1a: the name must depend on the text alone, so that every function agrees on it.
        let hash = text
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        let name = format!(".str.{hash:016x}");
        let flags = SymbolFlags::CONSTANT | SymbolFlags::UNNAMED_ADDRESS;
        let variable = Variable::new(&name, text.len() as u64 + 1, 1).bytes(text.as_bytes());
        let symbol = self.add_variable(&variable.linkage(Linkage::Private).flags(flags));
        self.address(symbol, 0)
    }

    /// Has a function called before `main`, once however often this is asked. Lower priorities run first; 65535 is usual.
    pub fn add_constructor(&mut self, function: Symbol, priority: u16) {
        host_call!(self.add_constructor(function, priority.into(), false))
    }

    /// Has a function called at exit, once however often this is asked. Lower priorities run last.
    pub fn add_destructor(&mut self, function: Symbol, priority: u16) {
        host_call!(self.add_constructor(function, priority.into(), true))
    }

    /// What a load at an offset in a variable gives, if the variable is constant and the result is a scalar constant.
    pub fn load_constant(&mut self, variable: Symbol, offset: u64, ty: Type) -> Option<Value> {
        host_call!(self.load_constant(variable, offset, ty)).some()
    }

    /// Copies bytes out of a constant variable. False if it is not one, is too short, or holds a pointer there.
    pub fn read_constant(&self, variable: Symbol, offset: u64, bytes: &mut [u8]) -> bool {
        // SAFETY: the host writes at most `bytes.len()` bytes.
        unsafe { (host().read_constant)(self.handle(), variable, offset, bytes.as_mut_ptr(), bytes.len()) }
    }

    /// The attributes that a function declares or was found to have; none for other symbols.
    #[inline]
    pub fn function_attributes(&self, function: Symbol) -> Attributes {
        // SAFETY: the host only reads, and checks the symbol.
        unsafe { (host().attributes)(self.handle(), function) }
    }

    /// A function that has been through the `scalar` stage before this one.
    ///
    /// That is every function that this one, or code inlined into it, names; except those that the linker may replace,
    /// and one edge of each cycle in the call graph.
    pub fn callee(&self, function: Symbol) -> Option<Callee<'s>> {
        let mut record = CalleeRecord {
            nodes: Slice::default(),
            operands: Slice::default(),
            block_count: 0,
            instruction_count: 0,
            mentions: 0,
            personality: Symbol::NONE,
            inferred: Attributes::NONE,
            recursive: 0,
            reserved: [0; 4],
        };
        // SAFETY: the host fills the record with slices that last as long as the pass runs.
        unsafe {
            (host().callee)(self.handle(), function, &mut record).then(|| Callee {
                nodes: record.nodes.as_slice(),
                operands: record.operands.as_slice(),
                record,
            })
        }
    }

    /// Copies the [body](Callee::has_body) of a callee into this function, with `arguments` for its own.
    ///
    /// The copy is every block from the returned one, its entry, up to [`Self::block_limit`]. Nothing leads there yet,
    /// and it still holds its `Ret`s and `Alloca`s. Its locations say that it was inlined at `call`.
    pub fn splice(&mut self, callee: Symbol, arguments: &[Value], call: Value) -> Block {
        let arguments = Slice::new(arguments);
        host_call!(self.splice(callee, arguments, call))
    }

    /// Tells this function's callers that it has these attributes too.
    pub fn infer(&mut self, attributes: Attributes) {
        host_call!(self.infer(attributes))
    }
}

/// Another function, already optimised, read in place from its archive.
#[derive(Clone, Copy)]
pub struct Callee<'s> {
    record: CalleeRecord,
    nodes: &'s [Node],
    operands: &'s [Value],
}

impl<'s> Callee<'s> {
    /// Whether its body can be read and [spliced](Function::splice). The host keeps none that is `noinline`, that takes
    /// a block's address, or that is large, has several callers and is not `alwaysinline`; and none from
    /// the `late` stage on. Without a body, nothing else is told here: counts are 0.
    pub fn has_body(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// How many instructions it has.
    pub fn instruction_count(&self) -> usize {
        self.record.instruction_count as usize
    }

    /// How many blocks it has.
    pub fn block_count(&self) -> usize {
        self.record.block_count as usize
    }

    /// How often the input names it, in code and in data, not counting its definition.
    pub fn mentions(&self) -> usize {
        self.record.mentions as usize
    }

    /// Whether it names itself.
    pub fn is_recursive(&self) -> bool {
        self.record.recursive != 0
    }

    /// Its personality routine.
    pub fn personality(&self) -> Option<Symbol> {
        self.record.personality.some()
    }

    /// Its values with their operands, which index this same sequence: the arguments, the constants, then the
    /// instructions block by block, definitions before uses except in phis.
    ///
    /// Opcodes, flags, scalar and vector types and numeric immediates read as usual. Symbols, signatures and
    /// aggregate types have numbers of the archive's own, which mean nothing here.
    pub fn values(&self) -> impl ExactSizeIterator<Item = (Inst, &'s [Value])> + Clone + use<'s> {
        let operands = self.operands;
        self.nodes.iter().map(move |node| (node.inst, &operands[node.operands.range()]))
    }
}
