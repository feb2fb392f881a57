//! The safe face of the host's table and of its columns. All the rest of the SDK is built on this.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use bumpalo::Bump;

use crate::abi::{
    CalleeGraph, CalleeRecord, Fragment, IGNORED_RESULT, LASTING_WORD, LastingRecord, Node, Record, ReportKind, Slice,
    SourceRecord, StoredBlock, Str, TARGET_WORD, TextKind, VariablesRecord, View, Visitor, host, host2,
};
use crate::entry::run_guarded;
use crate::variables::Variables;
use crate::{
    Attributes, Block, Findings, Function, Module, Pointer, Result, Symbol, SymbolInfo, TargetInfo, Type, Value,
};

/// Calls the host on the function, and stops the pass if the host refuses.
macro_rules! host_call {
    ($function:ident.$name:ident($($argument:expr),*)) => {
        host_call!(host: $function.$name($($argument),*))
    };
    ($table:ident: $function:ident.$name:ident($($argument:expr),*)) => {{
        // SAFETY: the handle is valid, the host checks every id, and only calls on `&mut self` move a column.
        #[allow(unsafe_code)]
        let result = unsafe { ($crate::abi::$table().$name)($function.handle(), $($argument),*) };
        $function.stop_on_fault();
        result
    }};
}
pub(crate) use host_call;

impl Record {
    /// Interns a record.
    pub fn new(types: &[Type], data: &[u32]) -> Self {
        // SAFETY: the host reads both slices during the call only.
        unsafe { (host().intern)(Slice::new(types), Slice::new(data)) }
    }

    /// The record's types and data.
    #[inline]
    pub fn contents(self) -> (&'static [Type], &'static [u32]) {
        // SAFETY: the host never frees or changes a record, and answers an unknown id with the empty one.
        let words = unsafe { (host().record)(self).as_slice() };
        let (types, data) = words[1..].split_at(words[0] as usize);
        (bytemuck::cast_slice(types), data)
    }
}

impl SourceRecord {
    /// Another entry of the table that this one is from.
    pub(crate) fn other(&self, entry: u32) -> Option<Self> {
        let mut record = Self::default();
        // SAFETY: this and the next two are called only on what the host has filled in, while the pass runs.
        unsafe { (host2().read_source)(self.table, entry, &mut record) }.then_some(record)
    }

    pub(crate) fn name<'s>(&self) -> &'s str {
        // SAFETY: as above.
        unsafe { self.name.as_str() }
    }

    pub(crate) fn members<'s>(&self) -> &'s [u32] {
        // SAFETY: as above.
        unsafe { self.members.as_slice() }
    }
}

type Work<'a> = &'a mut dyn FnMut(&mut Function<'_>) -> Result;

impl<'s> Module<'s> {
    #[inline]
    pub(crate) fn handle(&self) -> *mut View {
        self.view.as_ptr()
    }

    #[inline]
    pub(crate) fn view(&self) -> &View {
        // SAFETY: the view lasts as long as the pass runs, and no borrow of it is held across a call to the host.
        unsafe { self.view.as_ref() }
    }

    #[inline]
    pub(crate) fn stop_on_fault(&self) {
        if self.view().fault != 0 {
            // The host already has the message, so this skips the panic hook.
            std::panic::resume_unwind(Box::new(()));
        }
    }

    pub(crate) fn module_text(&self, kind: TextKind, id: u32) -> &'s str {
        // SAFETY: text about the module lasts as long as the pass runs.
        unsafe { (host().text)(self.handle(), kind, id).as_str() }
    }

    pub(crate) fn hand_over(&self, fragment: &Fragment) {
        host_call!(host2: self.emit_fragment(fragment))
    }

    pub(crate) fn report(&self, kind: ReportKind, id: u32, text: &str) {
        // SAFETY: the host reads the text during the call only.
        unsafe { (host().report)(self.handle(), kind, id, Str::new(text)) }
    }

    #[inline]
    pub(crate) fn symbol_record(&self, symbol: Symbol) -> Option<&'s SymbolInfo> {
        // SAFETY: the host answers null or a record that lasts as long as the pass runs.
        unsafe { (host().symbol)(self.handle(), symbol).as_ref() }
    }

    pub(crate) fn setting(&self, option: &str) -> &'s str {
        let text = host_call!(self.option(Str::new(option)));
        // SAFETY: options last as long as the pass runs.
        unsafe { text.as_str() }
    }

    pub(crate) fn symbol_list(&mut self) -> &'s [Symbol] {
        let symbols = host_call!(self.symbols());
        // SAFETY: the list lasts as long as the pass runs.
        unsafe { symbols.as_slice() }
    }

    pub(crate) fn mention_list(&mut self, symbol: Symbol) -> &[Symbol] {
        let mentions = host_call!(host2: self.mentions(symbol));
        // SAFETY: the host's list lasts until the next call.
        unsafe { mentions.as_slice() }
    }

    pub(crate) fn pointer_list(&mut self, symbol: Symbol) -> Option<&[Pointer]> {
        let mut pointers = Slice::default();
        // SAFETY: the host's list lasts until the next call.
        host_call!(self.pointers(symbol, &mut pointers)).then(|| unsafe { pointers.as_slice() })
    }

    pub(crate) fn visit(&mut self, function: Symbol, mut work: Work<'_>) {
        unsafe extern "C" fn visit(work: *mut (), view: *mut View) {
            // SAFETY: the host passes back what it was given, with a function that it lends for this call.
            unsafe { run_guarded(view, &Bump::new(), &mut **work.cast::<Work<'_>>()) }
        }
        let visitor = Visitor { visit, data: (&raw mut work).cast() };
        host_call!(self.edit_function(function, &visitor))
    }
}

impl<'s> Function<'s> {
    /// # Safety
    /// `view` is the host's current function, and nothing else touches it while the result lives.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn from_view(view: NonNull<View>, scratch: &'s Bump) -> Self {
        Self { module: Module { view, scratch } }
    }

    /// The machine that the function is compiled for. For IR that is saved or written as text, that is the triple's.
    #[inline]
    pub fn target(&self) -> &'static TargetInfo {
        let described = std::ptr::with_exposed_provenance::<TargetInfo>(self.view().reserved[TARGET_WORD]);
        // SAFETY: the word is 0 or what `set_target` has stored, and plugins are never unloaded.
        unsafe { described.as_ref() }.unwrap_or(&TargetInfo::GENERIC)
    }

    pub(crate) fn set_target(&mut self, target: &'static TargetInfo) {
        // SAFETY: the host lends the view, and this word is the target's to write.
        unsafe { (*self.handle()).reserved[TARGET_WORD] = std::ptr::from_ref(target).expose_provenance() }
    }

    #[inline]
    pub(crate) fn column<T>(&self, column: Slice<T>) -> &[T] {
        // SAFETY: only called with columns of the view, which move only during calls that take `&mut self`.
        unsafe { column.as_slice() }
    }

    pub(crate) fn text(&self, kind: TextKind, id: u32) -> &str {
        // SAFETY: the host's text lasts until the next edit.
        unsafe { (host().text)(self.handle(), kind, id).as_str() }
    }

    /// What each variable of the source holds at each point of the function as it now is. This takes a walk over it.
    pub fn variables(&self) -> Variables<'s> {
        let (mut record, scratch) = (VariablesRecord::default(), self.scratch());
        host_call!(host2: self.variables(&mut record));
        // SAFETY: the host's lists last until the next call.
        unsafe {
            Variables {
                pieces: scratch.alloc_slice_copy(record.pieces.as_slice()),
                terms: scratch.alloc_slice_copy(record.terms.as_slice()),
                bindings: scratch.alloc_slice_copy(record.bindings.as_slice()),
                blocks: scratch.alloc_slice_copy(record.blocks.as_slice()),
                fixed: scratch.alloc_slice_copy(record.fixed.as_slice()),
            }
        }
    }

    pub(crate) fn component_bytes(&self, name: &str, item_size: usize) -> &[u8] {
        let bytes = host_call!(self.component(Str::new(name), item_size));
        // SAFETY: the host's bytes last until the next edit.
        unsafe { bytes.as_slice() }
    }

    pub(crate) fn reset_component(&mut self, name: &str, item_size: usize, len: usize) -> &mut [u8] {
        let bytes = host_call!(self.reset_component(Str::new(name), item_size, len));
        // SAFETY: the host hands out the component's own bytes for writing, and `&mut self` excludes every reader.
        unsafe { std::slice::from_raw_parts_mut(bytes.start.cast_mut(), bytes.len) }
    }
}

/// Across calls.
impl<'s> Function<'s> {
    /// What a function [that has been optimised](Self::callee) was found to promise, unless that is nothing.
    #[inline]
    pub fn findings(&self, function: Symbol) -> Option<&'s Findings> {
        // SAFETY: the host answers null or what lasts as long as the pass.
        unsafe { (host2().findings)(self.handle(), function).as_ref() }
    }

    /// Tells this function's callers what its body shows, in place of any earlier findings. The host keeps them to
    /// itself if the linker may take another copy of the function.
    pub fn set_findings(&mut self, findings: &Findings) {
        host_call!(host2: self.set_findings(findings))
    }

    /// A bit for each of a function's first 63 parameters that it never reads, so that a caller may pass anything.
    ///
    /// This and the next three come from a survey of the whole module. They know nothing before the `late` stage, or if
    /// a plugin's pass runs from there on.
    #[inline]
    pub fn ignored_params(&self, function: Symbol) -> u64 {
        host_call!(host2: self.ignored(function)) & !IGNORED_RESULT
    }

    /// Whether no caller of this function uses its result.
    pub fn is_result_ignored(&self) -> bool {
        host_call!(host2: self.ignored(self.symbol())) & IGNORED_RESULT != 0
    }

    /// The constant that every caller of this function passes for a parameter.
    pub fn constant_argument(&mut self, index: usize) -> Option<Value> {
        host_call!(host2: self.constant_argument(index as u32)).some()
    }

    /// If every caller of this function leaves the high bits of an integer parameter zero, how many low ones may be set.
    pub fn argument_width(&self, index: usize) -> Option<u32> {
        Some(host_call!(host2: self.argument_width(index as u32))).filter(|&width| width != 0)
    }

    /// All that a local function reads through some of its pointer parameters, which it has no other use for, in order.
    /// Its callers go through the same passes as it does, so one pass can make both sides pass the values instead.
    #[inline]
    pub fn parts_by_value(&self, function: Symbol) -> &'s [crate::ParamPart] {
        // SAFETY: the host answers what lasts as long as the pass.
        unsafe { (host2().parts_by_value)(self.handle(), function).as_slice() }
    }
}

impl<'s> Module<'s> {
    /// A callee's blocks, its edges, and whether only this function names it.
    pub(crate) fn callee_graph(&self, function: Symbol) -> (&'s [StoredBlock], &'s [Block], bool) {
        let mut graph = CalleeGraph::default();
        // SAFETY: the host's slices last as long as the pass runs.
        unsafe {
            (host2().callee_graph)(self.handle(), function, &mut graph);
            (graph.blocks.as_slice(), graph.edges.as_slice(), graph.is_named_only_here != 0)
        }
    }

    /// With its values and its operands.
    pub(crate) fn callee_record(&self, function: Symbol) -> Option<(CalleeRecord, &'s [Node], &'s [Value])> {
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
        let is_known = host_call!(self.callee(function, &mut record));
        // SAFETY: the host fills the record with slices that last as long as the pass runs.
        is_known.then(|| unsafe { (record, record.nodes.as_slice(), record.operands.as_slice()) })
    }
}

/// Lasting components. The host checks each against its declaration, and so knows the size of an item.
impl Module<'_> {
    #[inline]
    pub(crate) fn lasting_bytes(&self, component: &LastingRecord) -> &[u8] {
        if self.view().reserved[LASTING_WORD] == 0 {
            return &[];
        }
        // SAFETY: the handle is valid.
        let bytes = unsafe { (host2().lasting)(self.handle(), component, false) };
        self.stop_on_fault();
        // SAFETY: the host's bytes last until the next edit.
        unsafe { bytes.as_slice() }
    }

    pub(crate) fn read_symbol_item(&self, component: &LastingRecord, symbol: Symbol, item: &mut [u8]) {
        // SAFETY: the handle is valid, and `item` has the size that the component's fields give.
        unsafe { (host2().symbol_item)(self.handle(), component, symbol, item.as_mut_ptr()) };
        self.stop_on_fault();
    }

    pub(crate) fn write_symbol_item(&self, component: &LastingRecord, symbol: Symbol, item: &[u8]) {
        // SAFETY: as above.
        unsafe { (host2().set_symbol_item)(self.handle(), component, symbol, item.as_ptr()) };
        self.stop_on_fault();
    }
}

impl Function<'_> {
    pub(crate) fn lasting_bytes_mut(&mut self, component: &LastingRecord) -> &mut [u8] {
        // SAFETY: the handle is valid.
        let bytes = unsafe { (host2().lasting)(self.handle(), component, true) };
        self.stop_on_fault();
        // SAFETY: the host hands out the component's own bytes for writing, and `&mut self` excludes every reader.
        unsafe { std::slice::from_raw_parts_mut(bytes.start.cast_mut(), bytes.len) }
    }
}
