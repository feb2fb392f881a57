//! The functions that plugins call.
//!
//! Every one takes the handle that [`Body::lend`] gave out, and slices that are valid during the call. None unwinds: a
//! panic becomes the body's fault, at which the SDK stops the pass.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use heddle_plugin::abi::{
    CalleeGraph, CalleeRecord, Code, Fragment, Host, Host2, NewSymbol, Record, ReportKind, Slice, SourceRecord,
    SourceSubject, Str, TextKind, VariablesRecord, View, Visitor,
};
use heddle_plugin::code::PatchSite;
use heddle_plugin::variables::{CallValue, VariableRange};
use heddle_plugin::{
    Attributes, Block, Findings, Hook, Inst, Opcode, ParamPart, Pointer, Signature, Symbol, SymbolInfo, SymbolKind,
    Type, Value, panic_message,
};

use super::lasting::{lasting, set_symbol_item, symbol_item};
use super::{Callee, Editor, Environment, Loan, code, fragment, source, symbols};
use crate::body::Change;
use crate::body::variables::Resolved;
use crate::debug::{DebugInfo, LOCATIONS_ONLY};
use crate::{Body, Compiled, Initializer, Module, SymbolData, records, shapes};

/// What a function returns after a fault.
pub(super) trait Fallback {
    const FALLBACK: Self;
}

macro_rules! fallbacks {
    ($($ty:ty = $value:expr),*) => {$(impl Fallback for $ty { const FALLBACK: Self = $value; })*};
}
fallbacks!(() = (), bool = false, Value = Value::NONE, Block = Block::NONE, Symbol = Symbol::NONE);
fallbacks!(Attributes = Attributes::NONE, Str = Str::new(""), *const SymbolInfo = std::ptr::null());
fallbacks!(*const Findings = std::ptr::null(), u32 = 0, u64 = 0);

impl<T> Fallback for Slice<T> {
    const FALLBACK: Self = Slice::new(&[]);
}

#[inline]
pub(super) fn guarded<T: Fallback>(view: *mut View, work: impl FnOnce(&mut Body) -> T) -> T {
    // SAFETY: the handle is the address of the body that is on loan.
    let body = unsafe { &mut *view.cast::<Body>() };
    catch_unwind(AssertUnwindSafe(|| work(body))).unwrap_or_else(|panic| {
        body.fault.get_or_insert_with(|| panic_message(&*panic).to_owned());
        body.view.fault = 1;
        body.recover();
        T::FALLBACK
    })
}

impl Body {
    #[inline]
    fn current_loan(&self) -> Loan {
        // SAFETY: `lend` has stored the address of its loan, and clears that before the loan ends.
        unsafe { self.loan.expect("only a pass can ask about the module").cast().read() }
    }

    #[inline]
    pub(super) fn module<'pass>(&self) -> &'pass Module {
        // SAFETY: the module outlives the loan.
        unsafe { self.current_loan().module.as_ref() }
    }

    #[inline]
    pub(super) fn environment<'pass>(&self) -> &'pass mut dyn Environment {
        // SAFETY: the environment outlives the loan, and each host function borrows it for one call.
        unsafe { self.current_loan().environment.as_mut() }
    }

    fn editor<'pass>(&self) -> &'pass mut dyn Editor {
        self.environment().editor().expect("only a module pass can do that")
    }

    /// A symbol with its contents. A cache knows of no data that a function pass reads but that of constants.
    fn whole_symbol<'pass>(&self, symbol: Symbol) -> &'pass SymbolData {
        self.editor();
        &self.module()[symbol]
    }
}

/// Defines a table from some fields and from its other functions, each of which works on the body under [`guarded`].
macro_rules! host_functions {
    (
        $visibility:vis static $table:ident = $kind:ident { next: $next:expr, $($field:ident),* };
        $body:ident;
        $(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? $work:block)*
    ) => {
        $visibility static $table: $kind = $kind { next: $next, $($field,)* $($name),* };

        $(unsafe extern "C" fn $name(view: *mut View, $($argument: $ty),*) $(-> $result)? {
            guarded(view, |$body| $work)
        })*
    };
}

/// The items of a slice that a plugin has passed.
#[inline]
pub(super) fn items<'call, T>(slice: Slice<T>) -> &'call [T] {
    // SAFETY: only called on arguments, which the interface says are valid during the call.
    unsafe { slice.as_argument() }
}

/// A plugin in C may pass any bytes as text.
#[inline]
pub(super) fn text_of<'call>(text: Str) -> &'call str {
    std::str::from_utf8(items(text.0)).expect("text that is not UTF-8")
}

unsafe extern "C" fn intern(types: Slice<Type>, data: Slice<u32>) -> Record {
    records::intern(items(types), items(data))
}

unsafe extern "C" fn record(record: Record) -> Slice<u32> {
    Slice::new(records::words(record))
}

/// The one function that is also called on a body that is only being [read](Body::read).
unsafe extern "C" fn text(view: *mut View, kind: TextKind, id: u32) -> Str {
    // SAFETY: the handle is a body's address.
    let body = unsafe { &*view.cast::<Body>() };
    let module = body.loan.map(|_| body.module());
    let symbol = || module?.get(Symbol::from_raw(id));
    let flag = || module?.flags.get(id as usize);
    let text = match kind {
        TextKind::ValueName => Some(body.value_name(Value::from_raw(id))),
        TextKind::BlockName => Some(body.block_name(Block::from_raw(id))),
        TextKind::SymbolName => symbol().map(|symbol| &*symbol.name),
        TextKind::SymbolSection => symbol().map(|symbol| &*symbol.section),
        TextKind::SymbolAnnotations => symbol().map(|symbol| &*symbol.annotations),
        TextKind::DataLayout => module.map(|module| &*module.data_layout),
        TextKind::Triple => module.map(|module| &*module.triple),
        TextKind::SourceFile => module.map(|module| &*module.source_file),
        TextKind::Assembly => module.map(|module| &*module.assembly),
        TextKind::FlagKey => flag().map(|flag| &*flag.key),
        TextKind::FlagValue => flag().map(|flag| &*flag.value),
        _ => None,
    };
    Str::new(text.unwrap_or_default())
}

host_functions! {
    pub static TABLE = Host { next: (&raw const SECOND_TABLE).cast(), intern, record, text };
    body;

    fn constant(inst: Inst, members: Slice<Value>) -> Value { body.constant(inst, items(members)) }
    fn insert(inst: Inst, operands: Slice<Value>, block: Block, before: Value) -> Value {
        body.insert(inst, items(operands), block, before)
    }
    fn set_inst(value: Value, inst: Inst) { body.set_inst(value, inst) }
    fn set_operands(value: Value, operands: Slice<Value>) { body.set_operands(value, items(operands)) }
    fn set_operand(value: Value, index: u32, operand: Value) { body.set_operand(value, index as usize, operand) }
    fn replace_uses(old: Value, new: Value) { body.replace_uses(old, new) }
    fn remove(value: Value) { body.remove(value) }
    fn move_to(value: Value, block: Block, before: Value) { body.move_to(value, block, before) }
    fn copy_source(value: Value, from: Value) { body.copy_source(value, from) }

    fn add_block() -> Block { body.add_block() }
    fn remove_block(block: Block) { body.remove_block(block) }
    fn set_terminator(block: Block, inst: Inst, operands: Slice<Value>, successors: Slice<Block>) -> Value {
        body.set_terminator(block, inst, items(operands), items(successors))
    }
    fn set_successor(block: Block, index: u32, target: Block) { body.set_successor(block, index as usize, target) }
    fn split_block(at: Value) -> Block { body.split_block(at) }
    fn split_edge(block: Block, index: u32) -> Block { body.split_edge(block, index as usize) }
    fn merge_into_predecessor(block: Block) { body.merge_into_predecessor(block) }
    fn set_signature(signature: Signature) {
        assert!(shapes::is_signature(signature), "no such signature");
        body.set_signature(signature);
    }
    fn set_personality(personality: Symbol) {
        assert!(personality == Symbol::NONE || body.module().get(personality).is_some(), "no such symbol");
        body.set_personality(personality);
        body.note(Change::Instructions);
    }

    fn component(name: Str, item_size: usize) -> Slice<u8> {
        body.component(body.environment().resolve_component(items(name.0), false), item_size)
    }
    fn reset_component(name: Str, item_size: usize, len: usize) -> Slice<u8> {
        body.reset_component(body.environment().resolve_component(items(name.0), true), item_size, len)
    }

    fn symbol(symbol: Symbol) -> *const SymbolInfo {
        body.module().get(symbol).map_or(std::ptr::null(), |symbol| &raw const symbol.info)
    }
    fn find_symbol(name: Str) -> Symbol {
        let found = body.module().find(items(name.0)).unwrap_or(Symbol::NONE);
        body.environment().looked_up(text_of(name), found);
        found
    }
    fn add_symbol(new: &NewSymbol) -> Symbol {
        let symbol = symbols::add(body.module(), own_data(new, body.module()), body.environment().claimant());
        body.environment().looked_up(text_of(new.name), symbol);
        symbol
    }
    fn add_constructor(function: Symbol, priority: u32, is_destructor: bool) {
        let is_function = body.module().get(function).is_some_and(|symbol| symbol.info.kind != SymbolKind::Variable);
        assert!(is_function, "a constructor or destructor must be a function");
        body.environment().add_initializer(Initializer { function, priority, associated: None }, is_destructor);
    }
    fn load_constant(variable: Symbol, offset: u64, ty: Type) -> Value {
        let Some(inst) = symbols::load_constant(body.module(), variable, offset, ty) else { return Value::NONE };
        if inst.opcode == Opcode::Address {
            body.environment().loaded_address(inst.address().0);
        }
        body.constant(inst, &[])
    }
    fn read_constant(variable: Symbol, offset: u64, start: *mut u8, len: usize) -> bool {
        // SAFETY: the interface says that the buffer is writable during the call.
        symbols::read_constant(body.module(), variable, offset, unsafe { std::slice::from_raw_parts_mut(start, len) })
    }
    fn attributes(function: Symbol) -> Attributes {
        let info = body.module().get(function).map(|symbol| &symbol.info);
        let Some(info) = info.filter(|info| info.kind == SymbolKind::Function) else { return Attributes::NONE };
        let inferred = info.is_defined().then(|| body.environment().callee(function)).flatten();
        info.signature.attributes() | inferred.map_or(Attributes::NONE, |callee| callee.inferred)
    }
    fn callee(function: Symbol, record: &mut CalleeRecord) -> bool {
        let Some(callee) = body.environment().callee(function) else { return false };
        record.inferred = callee.inferred;
        if let Some(archive) = callee.body {
            if !archive.is_intact() {
                archive_changed();
            }
            (record.nodes, record.operands) = (Slice::new(archive.nodes()), Slice::new(archive.operands()));
            (record.block_count, record.instruction_count) = (archive.block_count(), archive.instruction_count());
            (record.mentions, record.personality) = (callee.mentions, archive.personality());
            record.recursive = callee.is_recursive.into();
        }
        true
    }
    fn splice(function: Symbol, arguments: Slice<Value>, call: Value) -> Block {
        let archive = body.environment().callee(function).and_then(|callee| callee.body);
        let archive = archive.expect("the callee's body is not available");
        let entry = archive.read(|| body.splice(archive, items(arguments), call)).unwrap_or_else(|| archive_changed());
        body.environment().spliced(function);
        entry
    }
    fn infer(attributes: Attributes) { body.environment().infer(attributes) }

    fn option(name: Str) -> Str {
        let setting = body.environment().option(items(name.0));
        Str::new(setting.unwrap_or_else(|| panic!("the pass declares no option `{}`", text_of(name))))
    }
    fn report(kind: ReportKind, id: u32, text: Str) {
        match kind {
            ReportKind::Count if !body.environment().is_counting() => {}
            ReportKind::ValueName => body.set_value_name(Value::from_raw(id), text_of(text)),
            ReportKind::BlockName => body.set_block_name(Block::from_raw(id), text_of(text)),
            _ => body.environment().report(body, kind, id, text_of(text)),
        }
    }
    fn emit_code(code: &Code) {
        let code = code::own(code, body);
        let has_lines = !code.lines.is_empty() && body.locations.len() > 1 && body.module().flag(LOCATIONS_ONLY).is_none();
        let locations = if has_lines { body.locations.clone() } else { Vec::new() };
        body.environment().emit_code(Compiled { code, locations, personality: body.view.personality.some() });
    }

    fn symbols() -> Slice<Symbol> { Slice::new(body.editor().symbols()) }
    fn edit_function(function: Symbol, visitor: &Visitor) {
        // SAFETY: the interface says that the visitor takes its own data and a handle.
        let visit = |view: NonNull<View>| unsafe { (visitor.visit)(visitor.data, view.as_ptr()) };
        if !body.editor().edit(function, &visit) {
            body.view.fault = 1;
        }
    }
    fn add_function(new: &NewSymbol, original: Symbol) -> Symbol {
        let (editor, data) = (body.editor(), symbols::with_body(own_symbol(new)));
        let function = body.module().add_shared(data.clone());
        editor.define(function, data, original.some());
        function
    }
    fn set_symbol_info(symbol: Symbol, info: &SymbolInfo) {
        symbols::set_info(body.editor().revise(symbol), body.module()[symbol].info, *info)
    }
    fn replace_variable(new: &NewSymbol) {
        let new = own_data(new, body.module());
        let old = body.module().find(new.name.as_bytes()).unwrap_or_else(|| panic!("there is no `{}`", new.name));
        symbols::replace_variable(body.editor().revise(old), new);
    }
    fn read_variable(variable: Symbol, offset: u64, start: *mut u8, len: usize) {
        // SAFETY: the interface says that the buffer is writable during the call.
        let buffer = unsafe { std::slice::from_raw_parts_mut(start, len) };
        symbols::read_variable(body.whole_symbol(variable), offset, buffer)
    }
    fn pointers(symbol: Symbol, pointers: &mut Slice<Pointer>) -> bool {
        let Some(found) = symbols::pointers(body.whole_symbol(symbol)) else { return false };
        body.listed_pointers = found;
        *pointers = Slice::new(&body.listed_pointers);
        true
    }
}

host_functions! {
    static SECOND_TABLE = Host2 { next: std::ptr::null(), lasting, symbol_item, set_symbol_item, read_source };
    body;

    fn inherit_items(heir: Value, originals: Slice<Value>) { body.inherit_items(heir, items(originals)) }
    fn emit_fragment(assembled: &Fragment) { body.environment().emit_fragment(fragment::own(assembled)) }
    fn emit_prefix(bytes: Slice<u8>) {
        body.environment().emitted().expect("no code has been emitted").code.prefix = items(bytes).to_vec();
    }
    fn emit_patch_site(table: Str, offset: i32) {
        let code = &mut body.environment().emitted().expect("no code has been emitted").code;
        let bytes = -(code.prefix.len() as i64)..=code.code.bytes.len() as i64;
        assert!(bytes.contains(&offset.into()) && table.0.len != 0, "a patch site needs a table, and a place in the code");
        code.patch_site = Some(PatchSite { table: text_of(table).to_owned(), offset });
    }

    fn callee_graph(function: Symbol, graph: &mut CalleeGraph) {
        if let Some(Callee { body: Some(archive), sole_user, .. }) = body.environment().callee(function) {
            (graph.blocks, graph.edges) = (Slice::new(archive.blocks()), Slice::new(archive.edges()));
            graph.is_named_only_here = (sole_user != Symbol::NONE && sole_user == body.symbol()).into();
        }
    }
    fn findings(function: Symbol) -> *const Findings {
        body.environment().findings(function).map_or(std::ptr::null(), std::ptr::from_ref)
    }
    fn set_findings(findings: &Findings) { body.environment().set_findings(findings) }
    fn ignored(function: Symbol) -> u64 { body.environment().usage(function).map_or(0, |usage| usage.ignored) }
    fn constant_argument(index: u32) -> Value {
        let constants = body.environment().usage(body.symbol()).map_or(&[][..], |usage| &usage.constants);
        let found = constants.binary_search_by_key(&index, |&(parameter, _)| parameter);
        found.map_or(Value::NONE, |at| body.constant(constants[at].1, &[]))
    }
    fn argument_width(index: u32) -> u32 {
        let widths = body.environment().usage(body.symbol()).map_or(&[][..], |usage| &usage.widths);
        widths.binary_search_by_key(&index, |&(parameter, _)| parameter).map_or(0, |at| widths[at].1.into())
    }
    fn parts_by_value(function: Symbol) -> Slice<ParamPart> {
        Slice::new(body.environment().usage(function).map_or(&[][..], |usage| &usage.by_value))
    }

    fn set_attributes(signature: Signature) {
        let types = |signature: Signature| (signature.result().ty, signature.param_types());
        assert!(shapes::is_signature(signature), "no such signature");
        assert!(types(signature) == types(body.signature()), "the types of the function must stay");
        body.set_attributes(signature);
        body.note(Change::Instructions);
    }
    fn add_hook(hook: Hook, assembly: Str) {
        assert!(Hook::ALL.contains(&hook), "a hook is of no known kind");
        assert!(body.environment().takes_hooks(), "the target takes no hooks");
        let (signature, new) = (body.signature(), text_of(assembly));
        let text = match signature.attribute(hook.name()) {
            None => new.to_owned(),
            Some(old) if hook == Hook::Entry => format!("{new}\n{old}"),
            Some(old) => format!("{old}\n{new}"),
        };
        let mut parts = signature.parts();
        parts.named.retain(|&(key, _)| key != hook.name());
        parts.named.push((hook.name(), Some(&text)));
        body.set_attributes(parts.intern());
        body.note(Change::Instructions);
    }
    fn move_slot(slot: Value, address: Value) {
        source::move_slot(body, slot, address)
    }
    fn bind_slot(slot: Value, start: u64, end: u64, value: Value, before: Value) {
        body.bind_slot(slot, start, end, value, before)
    }
    fn split_slot(part: Value, whole: Value, offset: u64) { body.split_slot(part, whole, offset) }
    fn forget_value(value: Value) { body.forget_value(value) }
    fn forget_assignments(blocks: Slice<Block>, from: Block) { body.forget_assignments(items(blocks), from) }
    fn stand_in_for(phi: Value, value: Value) { body.stand_in_for(phi, value) }
    fn variables(record: &mut VariablesRecord) {
        body.resolved = body.resolve_variables();
        let Resolved { pieces, terms, bindings, blocks, fixed } = &body.resolved;
        (record.pieces, record.terms, record.bindings) = (Slice::new(pieces), Slice::new(terms), Slice::new(bindings));
        (record.blocks, record.fixed) = (Slice::new(blocks), Slice::new(fixed));
    }
    fn emit_variables(ranges: Slice<VariableRange>, calls: Slice<CallValue>, expressions: Slice<u8>) {
        let code = &mut body.environment().emitted().expect("no code has been emitted").code;
        code.variable_records = code::own_variables(items(ranges), items(calls), items(expressions), code, body);
    }
    fn find_source(subject: SourceSubject, id: u32, record: &mut SourceRecord) -> bool {
        body.environment().read_source();
        source::find(&body.module().debug, body, subject, id).map(|found| *record = found).is_some()
    }

    fn mentions(symbol: Symbol) -> Slice<Symbol> { Slice::new(body.editor().mentions(symbol.some())) }
    fn rename_symbol(symbol: Symbol, name: Str) { symbols::rename(body.editor().revise(symbol), text_of(name)) }
    fn delete_symbol(symbol: Symbol) { symbols::delete(body.module(), body.editor().revise(symbol)) }
    fn set_section(symbol: Symbol, section: Str) {
        symbols::set_section(body.editor().revise(symbol), text_of(section))
    }
    fn set_order(first: Slice<Symbol>) {
        assert!(items(first).iter().all(|&symbol| body.module().get(symbol).is_some()), "no such symbol");
        body.editor().set_order(items(first))
    }
    fn move_variable(variable: Symbol, home: Symbol, offset: u64) {
        assert!(variable != home, "a variable cannot be moved into itself");
        let room = body.editor().revise(home).info;
        symbols::move_variable(body.editor().revise(variable), home, room, offset)
    }
}

unsafe extern "C" fn read_source(table: usize, entry: u32, record: &mut SourceRecord) -> bool {
    // SAFETY: the interface says that the table is from a record of the running pass, which the module outlives.
    let debug = unsafe { &*std::ptr::with_exposed_provenance::<DebugInfo>(table) };
    source::record(debug, entry).map(|found| *record = found).is_some()
}

/// Stops the pass. It is nobody's bug, so this skips the panic hook.
#[cold]
fn archive_changed() -> ! {
    std::panic::resume_unwind(Box::new("the file that holds a callee has changed"))
}

fn own_symbol(new: &NewSymbol) -> SymbolData {
    let info = symbols::retained_if_used(new.info);
    SymbolData { section: text_of(new.section).to_owned(), ..SymbolData::new(text_of(new.name), info) }
}

fn own_data(new: &NewSymbol, module: &Module) -> SymbolData {
    symbols::with_contents(module, own_symbol(new), items(new.bytes), items(new.pointers))
}
