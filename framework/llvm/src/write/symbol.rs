//! Global variables, aliases and the headers of functions.

use heddle_ir::{Definition, Module, SymbolData};
use heddle_plugin::{
    Attributes, Linkage, Signature, SymbolFlags, SymbolInfo, SymbolKind, ThreadLocalModel, Type, Visibility,
};

use super::data;
use super::lasting::Attachments;
use super::syntax::{self, put, quoted, when};
use super::template::{Hole, Holes, Source};
use crate::spelling::{SANITIZER_FLAGS, is_constrained};

/// A `define` with arguments of these names, up to its personality; or, without them, a `declare`.
pub fn function_header(
    mut out: &mut String,
    module: &Module,
    symbol: &SymbolData,
    signature: Signature,
    arguments: Option<&[&str]>,
    holes: &mut Holes,
) {
    let info = &symbol.info;
    out.push_str(if arguments.is_some() { "define" } else { "declare" });
    if arguments.is_none() {
        Attachments::new(out, holes, " ").of_symbol(symbol, None);
    }
    linkage(out, info, arguments.is_some());
    put!(out, "{} @{}(", syntax::result(signature), syntax::name(&symbol.name));
    for (index, param) in signature.params().enumerate() {
        if index > 0 && param.ty == Type::I8 && is_constrained(&symbol.name) {
            put!(out, ", metadata");
            continue;
        }
        put!(out, "{}{}", when(index > 0, ", "), syntax::param(param));
        if let Some(arguments) = arguments {
            put!(out, " {}", arguments[index]);
        }
    }
    put!(
        out,
        "{}){}",
        syntax::ellipsis(signature),
        when(info.flags.contains(SymbolFlags::UNNAMED_ADDRESS), " unnamed_addr")
    );
    out.push_str(&holes.attributes(syntax::function_attributes(signature, Attributes::NONE)));
    placement(out, module, symbol, " ", arguments.is_some());
}

/// The line for a variable, an alias or an indirect function.
pub fn global(mut out: &mut String, module: &Module, symbol: &SymbolData, source: Option<Source>, holes: &mut Holes) {
    let info = &symbol.info;
    let is_declared = symbol.definition == Definition::Declared;
    put!(
        out,
        "@{} ={}",
        syntax::name(&symbol.name),
        when(is_declared && info.linkage != Linkage::ExternalWeak, " external")
    );
    linkage(out, info, !is_declared);
    match info.thread_local {
        ThreadLocalModel::NotThreadLocal => {}
        ThreadLocalModel::GeneralDynamic => out.push_str(" thread_local"),
        model => put!(out, " thread_local({})", model.name()),
    }
    out.push_str(when(info.flags.contains(SymbolFlags::UNNAMED_ADDRESS), " unnamed_addr"));

    if let Definition::Alias { target, offset } = symbol.definition {
        let (target, pointer) = (&module[target], Type::ptr(info.address_space));
        let is_code = info.kind == SymbolKind::IndirectFunction || target.info.kind == SymbolKind::Function;
        let ty = if is_code { "void ()".to_owned() } else { syntax::bytes_type(info.size, 1).to_string() };
        // An expression stands here without its type.
        let stated = if offset == 0 { format!("{pointer} ") } else { String::new() };
        put!(out, " {} {ty}, {stated}{}\n", info.kind.name(), syntax::address(&target.name, pointer, offset));
        return;
    }
    if info.address_space != 0 {
        put!(out, " addrspace({})", info.address_space);
    }
    out.push_str(when(info.flags.contains(SymbolFlags::EXTERNALLY_INITIALIZED), " externally_initialized"));
    out.push_str(if info.flags.contains(SymbolFlags::CONSTANT) { " constant " } else { " global " });
    match symbol.data() {
        Some(contents) => data::write(out, module, contents, info, holes),
        None => put!(out, "{}", syntax::bytes_type(info.size, info.align.into())),
    }
    placement(out, module, symbol, ", ", !is_declared);
    for (word, ..) in SANITIZER_FLAGS.into_iter().filter(|&(_, flag, _)| info.flags.contains(flag)) {
        put!(out, ", {word}");
    }
    if let Some(source) = source {
        put!(out, ", !dbg {}", holes.add(Hole::Source(source)));
    }
    Attachments::new(out, holes, ", ").of_symbol(symbol, None);
    out.push('\n');
}

/// The linkage, preemption and visibility, each after a space.
fn linkage(mut out: &mut String, info: &SymbolInfo, is_definition: bool) {
    if info.linkage == Linkage::ExternalWeak || is_definition && info.linkage != Linkage::External {
        put!(out, " {}", info.linkage.name());
    }
    out.push_str(when(info.flags.contains(SymbolFlags::DSO_LOCAL), " dso_local"));
    if info.visibility != Visibility::Default && !info.linkage.is_local() {
        put!(out, " {}", info.visibility.name());
    }
}

fn placement(mut out: &mut String, module: &Module, symbol: &SymbolData, separator: &str, is_definition: bool) {
    if !symbol.section.is_empty() {
        put!(out, "{separator}section {}", quoted(&symbol.section));
    }
    if let Some(comdat) = symbol.comdat.filter(|_| is_definition) {
        put!(out, "{separator}comdat(${})", syntax::name(&module.comdats[comdat as usize].name));
    }
    if symbol.info.align != 0 {
        put!(out, "{separator}align {}", symbol.info.align);
    }
}
