//! Builds the merged module's symbols, with all that is now known of each.

use std::mem::take;

use heddle_ir::{Comdat, Definition, Diagnostic, Module, SymbolData, Target};
use heddle_plugin::{Linkage, Signature, SymbolFlags, SymbolInfo, SymbolKind, ThreadLocalModel, Type, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::{Binding, Role, Slot};
use super::{Link, Member, Output, Verdict, fault};

const KEPT: SymbolFlags = SymbolFlags::USED.with(SymbolFlags::RETAIN);

/// Takes the definitions out of the parts.
pub fn build(link: &mut Link, binding: &Binding, module: &mut Module) -> Result<(), Diagnostic> {
    let infos: Vec<SymbolInfo> = binding.slots.iter().map(|slot| info(link, binding, slot)).collect();
    let comdats = comdats(link, binding, module);
    for ((slot, info), comdat) in binding.slots.iter().zip(infos).zip(comdats) {
        let own = &mut link.parts[slot.source.part].saved.module[slot.source.symbol];
        let mut data = SymbolData::new(slot.name.clone(), info);
        if slot.role != Role::Displaced {
            (data.annotations, data.items) = (take(&mut own.annotations), take(&mut own.items));
        }
        if info.is_defined() {
            (data.definition, data.references) = (take(&mut own.definition), take(&mut own.references));
            (data.section, data.comdat) = (take(&mut own.section), comdat);
            rebind(&mut data, slot.source, binding);
        }
        if module.find(data.name.as_bytes()).is_some() {
            return Err(fault(format!("two symbols would have the name `{}`", data.name)));
        }
        module.add(data);
    }
    Ok(())
}

fn rebind(data: &mut SymbolData, source: Member, binding: &Binding) {
    let member = |symbol| Member { symbol, ..source };
    // An alias and the address of a block stand for a place in their own file's definition.
    let place = |symbol| binding.own(member(symbol)).unwrap_or(binding.meaning(member(symbol)));
    data.references.iter_mut().for_each(|symbol| *symbol = binding.meaning(member(*symbol)));
    match &mut data.definition {
        Definition::Alias { target, .. } => *target = place(*target),
        Definition::Data(data) => {
            let targets =
                data.relocs.iter_mut().flat_map(|reloc| [&mut reloc.target].into_iter().chain(&mut reloc.minus));
            for Target { symbol, label } in targets {
                *symbol = if *label == 0 { binding.meaning(member(*symbol)) } else { place(*symbol) };
            }
        }
        Definition::Declared | Definition::Body => {}
    }
}

fn info(link: &Link, binding: &Binding, slot: &Slot) -> SymbolInfo {
    let source = link.data(slot.source);
    let mut info = match slot.role {
        Role::Declared | Role::Displaced => declaration(link, slot.source),
        _ => source.info,
    };
    if slot.role == Role::Copy {
        (info.linkage, info.flags) = (Linkage::AvailableExternally, info.flags.without(KEPT));
    }
    let members = || slot.members.iter().map(|&member| &link.data(member).info);
    members().for_each(|other| agree(&mut info, other));
    match slot.role {
        Role::Local if binding.is_displaced(slot.source) => {
            info.flags = info.flags.without(KEPT);
            internalize(&mut info);
        }
        Role::Local | Role::Common | Role::Copy => {}
        Role::Declared | Role::Displaced => {
            let is_optional = members().all(|other| other.linkage == Linkage::ExternalWeak);
            info.linkage = if is_optional { Linkage::ExternalWeak } else { Linkage::External };
        }
        Role::Prevailing => {
            // A linker script, or the linker's `__start_` symbols, may lead to what stands in a section of its own.
            let must_stay = info.flags.contains(SymbolFlags::USED)
                || info.kind == SymbolKind::IndirectFunction
                || !source.section.is_empty() && !info.linkage.is_discardable();
            match link.parts[slot.source.part].verdicts[slot.source.symbol.index()] {
                Verdict::Internal if !must_stay => internalize(&mut info),
                Verdict::Visible if members().all(|other| other.linkage.is_discardable() || !other.is_defined()) => {}
                _ => info.linkage = undiscardable(info.linkage),
            }
        }
    }
    if link.output == Output::Executable {
        bind_in_executable(&mut info, slot.role);
    }
    info
}

/// How a part would declare one of its symbols.
fn declaration(link: &Link, member: Member) -> SymbolInfo {
    let own = link.data(member).info;
    let mut info = match own.kind {
        SymbolKind::Alias => link.parts[member.part].aliasee(member.symbol).info,
        _ => own,
    };
    if own.is_defined() && info.kind != SymbolKind::Variable {
        // What a definition says of itself need not hold for the one that replaces it.
        info = SymbolInfo::function(Signature::new(Type::VOID, &[]));
    } else if own.is_defined() {
        (info.size, info.flags) = (0, SymbolFlags::NONE);
    }
    info.visibility = own.visibility;
    info
}

/// Keeps only what another symbol of the same name lets stand.
fn agree(info: &mut SymbolInfo, other: &SymbolInfo) {
    if info.visibility != Visibility::Hidden && other.visibility != Visibility::Default {
        info.visibility = other.visibility;
    }
    // Each file's code relies on its own model, so the narrowest holds for all.
    if other.thread_local.to_raw() > info.thread_local.to_raw() {
        info.thread_local = other.thread_local;
    }
    let mut doubtful = SymbolFlags::UNNAMED_ADDRESS;
    if !info.is_defined() || info.linkage == Linkage::AvailableExternally {
        doubtful |= SymbolFlags::DSO_LOCAL;
    }
    if !info.is_defined() && info.kind == SymbolKind::Variable {
        doubtful |= SymbolFlags::CONSTANT;
        (info.size, info.align) = (if info.size == other.size { info.size } else { 0 }, info.align.min(other.align));
    }
    info.flags = info.flags.without(doubtful.without(other.flags));
    if info.linkage == Linkage::Common && other.linkage == Linkage::Common {
        (info.size, info.align) = (info.size.max(other.size), info.align.max(other.align));
    }
}

fn internalize(info: &mut SymbolInfo) {
    if !info.linkage.is_local() {
        (info.linkage, info.visibility) = (Linkage::Internal, Visibility::Default);
        info.flags = info.flags.without(SymbolFlags::INTERPOSABLE);
    }
}

fn undiscardable(linkage: Linkage) -> Linkage {
    match linkage {
        Linkage::LinkOnce => Linkage::Weak,
        Linkage::LinkOnceOdr => Linkage::WeakOdr,
        other => other,
    }
}

/// Nothing can take the place of what an executable defines, and its libraries' thread-locals are there from the start.
fn bind_in_executable(info: &mut SymbolInfo, role: Role) {
    let is_ours = matches!(role, Role::Prevailing | Role::Local);
    if is_ours && info.kind != SymbolKind::IndirectFunction {
        info.flags = info.flags.without(SymbolFlags::INTERPOSABLE) | SymbolFlags::DSO_LOCAL;
    }
    match info.thread_local {
        ThreadLocalModel::NotThreadLocal | ThreadLocalModel::LocalExec => {}
        _ if is_ours => info.thread_local = ThreadLocalModel::LocalExec,
        _ if info.linkage != Linkage::ExternalWeak => info.thread_local = ThreadLocalModel::InitialExec,
        _ => {}
    }
}

/// By slot. Only an object keeps comdats: a linker has already chosen among them otherwise.
fn comdats(link: &Link, binding: &Binding, module: &mut Module) -> Vec<Option<u32>> {
    if link.output != Output::Object {
        return vec![None; binding.slots.len()];
    }
    let group = |slot: &Slot| {
        let is_kept = matches!(slot.role, Role::Prevailing | Role::Local) && !binding.is_displaced(slot.source);
        Some((slot.source.part, link.data(slot.source).comdat.filter(|_| is_kept)?))
    };
    let shared: FxHashSet<_> =
        binding.slots.iter().filter(|it| it.role == Role::Prevailing).filter_map(group).collect();
    let (mut by_group, mut by_name) = (FxHashMap::default(), FxHashMap::default());
    let find = |slot: &Slot| {
        let (part, index) = group(slot)?;
        Some(*by_group.entry((part, index)).or_insert_with(|| {
            let Comdat { name, kind } = &link.parts[part].saved.module.comdats[index as usize];
            // A group of local symbols is its file's own.
            let name = if shared.contains(&(part, index)) { name } else { &slot.name };
            *by_name.entry(name.clone()).or_insert_with(|| {
                module.comdats.push(Comdat { name: name.clone(), kind: *kind });
                module.comdats.len() as u32 - 1
            })
        }))
    };
    binding.slots.iter().map(find).collect()
}
