//! The host's answers about the module's symbols and data.

use heddle_plugin::{
    Inst, Linkage, Opcode, Pointer, Signature, Symbol, SymbolFlags, SymbolInfo, SymbolKind, Type, scalar_constant,
};

use crate::limits::{MAX_INITIALIZED_SIZE, MAX_OBJECT_SIZE};
use crate::shapes::{has_known_properties, is_signature};
use crate::{Data, DataReloc, Definition, Module, SymbolData};

const POINTER_BYTES: u8 = 8;

/// A variable's contents, if they never change and hold `len` bytes at an offset.
fn constant_data(module: &Module, variable: Symbol, offset: u64, len: u64) -> Option<&Data> {
    let SymbolData { info, definition: Definition::Data(data), .. } = &module[variable] else { return None };
    let is_fixed = info.flags.contains(SymbolFlags::CONSTANT)
        && !info.flags.contains(SymbolFlags::EXTERNALLY_INITIALIZED)
        && !info.is_interposable();
    (is_fixed && offset.checked_add(len)? <= info.size).then_some(data)
}

pub fn read_constant(module: &Module, variable: Symbol, offset: u64, bytes: &mut [u8]) -> bool {
    let len = bytes.len() as u64;
    let data = constant_data(module, variable, offset, len).filter(|data| data.reloc_within(offset, len).is_none());
    data.inspect(|data| data.read(offset, bytes)).is_some()
}

/// The scalar constant that a load gives.
pub fn load_constant(module: &Module, variable: Symbol, offset: u64, ty: Type) -> Option<Inst> {
    let len = ty.store_size();
    let data = constant_data(module, variable, offset, len).filter(|_| ty.is_scalar())?;
    let Some(reloc) = data.reloc_within(offset, len) else {
        let mut words = smallvec::SmallVec::<[u64; 2]>::from_elem(0, len.div_ceil(8) as usize);
        data.read(offset, &mut bytemuck::cast_slice_mut(&mut words)[..len as usize]);
        return Some(scalar_constant(ty, &words));
    };
    // A block's address stays in the table, where it is safe from being copied into another function.
    let info = &module[reloc.target.symbol].info;
    let is_plain = reloc.minus.is_none() && reloc.target.label == 0 && !info.is_thread_local();
    let is_whole = reloc.offset == offset && reloc.width == POINTER_BYTES && ty == Type::ptr(info.address_space);
    let addend = i32::try_from(reloc.addend).ok().filter(|_| is_plain && is_whole)?;
    Some(
        Inst::new(Opcode::Address, ty)
            .with_imm(u64::from(reloc.target.symbol.to_raw()) | u64::from(addend as u32) << 32),
    )
}

/// Fills `bytes` from any variable that is defined here, as if it held no pointers.
pub fn read_variable(variable: &SymbolData, offset: u64, bytes: &mut [u8]) {
    let SymbolData { name, info, .. } = variable;
    let data = variable.data().unwrap_or_else(|| panic!("`{name}` is not a variable that this module defines"));
    assert!(offset.saturating_add(bytes.len() as u64) <= info.size, "`{name}` has only {} bytes", info.size);
    data.read(offset, bytes);
}

/// The pointers in a variable, or what an alias stands for. `None` if there is an address of any other form.
pub fn pointers(symbol: &SymbolData) -> Option<Vec<Pointer>> {
    let pointer = |offset, target, addend: i64| Some(Pointer { offset, target, addend: addend.try_into().ok()? });
    let of_reloc = |reloc: &DataReloc| {
        let is_plain = reloc.width == POINTER_BYTES && reloc.minus.is_none() && reloc.target.label == 0;
        pointer(reloc.offset, reloc.target.symbol, reloc.addend).filter(|_| is_plain)
    };
    match symbol.definition {
        Definition::Data(ref data) => data.relocs.iter().map(of_reloc).collect(),
        Definition::Alias { target, offset } => Some(vec![pointer(0, target, offset)?]),
        Definition::Declared | Definition::Body => Some(Vec::new()),
    }
}

/// Checks what the rest of the host takes for granted of every symbol.
fn check(SymbolData { name, info, .. }: &SymbolData) {
    assert!(!name.is_empty() && !name.contains('\0'), "a symbol needs a name, without a zero byte");
    assert!(has_known_properties(info), "`{name}` has a property that this Heddle does not know");
    assert!(info.size <= MAX_OBJECT_SIZE, "`{name}` is larger than the limit of 2^{} bytes", MAX_OBJECT_SIZE.ilog2());
    let is_import = matches!(info.linkage, Linkage::External | Linkage::ExternalWeak);
    let suits = if info.is_defined() { info.linkage != Linkage::ExternalWeak } else { is_import };
    assert!(suits, "`{name}` cannot have {:?} linkage", info.linkage);
    let needs_alignment = info.kind == SymbolKind::Variable && info.is_defined();
    let is_aligned = info.align.is_power_of_two() || info.align == 0 && !needs_alignment;
    assert!(is_aligned, "the alignment of `{name}` is not a power of two");
    assert!(info.kind != SymbolKind::Function || is_signature(info.signature), "`{name}` has no valid signature");
}

/// What a pass marks as used the linker keeps too, as with `llvm.used`, and nothing else.
pub fn retained_if_used(mut info: SymbolInfo) -> SymbolInfo {
    info.flags = info.flags.without(SymbolFlags::RETAIN);
    if info.flags.contains(SymbolFlags::USED) {
        info.flags |= SymbolFlags::RETAIN;
    }
    info
}

/// Completes a function that a pass defines.
pub fn with_body(mut new: SymbolData) -> SymbolData {
    assert!(new.info.kind == SymbolKind::Function, "`{}` is not a function", new.name);
    (new.info.flags, new.definition) = (new.info.flags | SymbolFlags::DEFINED, Definition::Body);
    check(&new);
    new
}

/// Completes a declaration or a variable that a pass describes.
pub fn with_contents(module: &Module, mut new: SymbolData, bytes: &[u8], pointers: &[Pointer]) -> SymbolData {
    check(&new);
    let SymbolData { name, info, .. } = &new;
    if !info.is_defined() {
        return new;
    }
    assert!(info.kind == SymbolKind::Variable, "`{name}` is defined without contents");
    assert!(bytes.len() as u64 <= info.size, "the contents of `{name}` are larger than it is");
    let mut data = Data::default();
    let mut bytes = bytes.to_vec();
    let mut free_from = 0;
    for &Pointer { offset, target, addend } in pointers {
        let end = offset.saturating_add(POINTER_BYTES.into());
        assert!(free_from <= offset && end <= info.size, "a pointer in `{name}` is out of order or outside it");
        assert!(offset <= MAX_INITIALIZED_SIZE, "a pointer in `{name}` stands beyond the limit for what is not zero");
        assert!(module.get(target).is_some(), "a pointer in `{name}` has no target");
        bytes.iter_mut().take(end as usize).skip(offset as usize).for_each(|byte| *byte = 0);
        let (target, addend) = (target.into(), addend.into());
        data.relocs.push(DataReloc { offset, width: POINTER_BYTES, target, minus: None, addend });
        free_from = end;
    }
    data.append(0, &bytes);
    new.definition = Definition::Data(data);
    new
}

/// Adds a declaration or a variable, or finds the one that is already there.
pub fn add(module: &Module, new: SymbolData, claimant: Option<&str>) -> Symbol {
    if !new.info.is_defined() {
        return module.claim(new, claimant);
    }
    let symbol = module.claim(new.clone(), claimant);
    let found = &module[symbol];
    let is_same = (found.info, &found.section, &found.definition) == (new.info, &new.section, &new.definition);
    assert!(is_same, "the module already has a different `{}`", new.name);
    symbol
}

/// `seen` is what the pass still reads. If it hands that signature back, one that it has set since stays.
pub fn set_info(symbol: &mut SymbolData, seen: SymbolInfo, mut info: SymbolInfo) {
    if info.signature == seen.signature {
        info.signature = symbol.info.signature;
    }
    let fixed = |info: SymbolInfo| {
        let signature = Some(info.signature).filter(|&signature| is_signature(signature));
        let types = signature.map(|signature| (signature.result().ty, signature.param_types()));
        (info.kind, info.is_defined(), info.size, info.address_space, info.is_thread_local(), types)
    };
    assert!(fixed(symbol.info) == fixed(info), "the kind, the size and the types of `{}` must stay", symbol.name);
    let stays_used = (symbol.info.flags & info.flags).contains(SymbolFlags::USED);
    symbol.info = if stays_used { info } else { retained_if_used(info) };
    check(symbol);
}

pub fn replace_variable(old: &mut SymbolData, new: SymbolData) {
    let place = |info: SymbolInfo| (info.kind, info.address_space, info.is_thread_local());
    assert!(place(old.info) == place(new.info), "`{}` is not a variable of that kind", new.name);
    old.comdat = old.comdat.filter(|_| new.info.is_defined());
    (old.info, old.section, old.definition) = (new.info, new.section, new.definition);
}

pub fn rename(symbol: &mut SymbolData, name: &str) {
    assert!(!symbol.name.starts_with("llvm.") && !name.starts_with("llvm."), "names that start with `llvm.` are fixed");
    symbol.name = name.to_owned();
    check(symbol);
}

/// Leaves only a declaration.
pub fn delete(module: &Module, symbol: &mut SymbolData) {
    let info = &mut symbol.info;
    if let Definition::Alias { target, .. } = symbol.definition {
        let mut chain = std::iter::successors(Some(&module[target]), |alias| match alias.definition {
            Definition::Alias { target, .. } => Some(&module[target]),
            _ => None,
        });
        let is_data = chain.any(|named| named.info.kind == SymbolKind::Variable);
        info.kind = if is_data { SymbolKind::Variable } else { SymbolKind::Function };
        if !is_data {
            info.signature = Signature::new(Type::VOID, &[]);
        }
    }
    let of_a_definition = SymbolFlags::DEFINED | SymbolFlags::DSO_LOCAL | SymbolFlags::USED | SymbolFlags::RETAIN;
    if info.is_defined() {
        (info.linkage, info.flags) = (Linkage::External, info.flags.without(of_a_definition));
    }
    (symbol.definition, symbol.section, symbol.comdat) = Default::default();
}

pub fn set_section(symbol: &mut SymbolData, section: &str) {
    let SymbolData { name, info, definition, .. } = &*symbol;
    assert!(matches!(definition, Definition::Body | Definition::Data(_)), "`{name}` has no code or data to place");
    assert!(!section.contains('\0'), "the name of a section cannot hold a zero byte");
    if info.linkage == Linkage::Common && !section.is_empty() {
        symbol.info.linkage = Linkage::Weak;
    }
    symbol.section = section.to_owned();
}

/// Makes a variable an alias of a place in `home`, which is described by `room`.
pub fn move_variable(variable: &mut SymbolData, home: Symbol, room: SymbolInfo, offset: u64) {
    let SymbolData { name, info, .. } = variable;
    let is_here = |info: &SymbolInfo| {
        info.kind == SymbolKind::Variable && info.is_defined() && info.linkage != Linkage::AvailableExternally
    };
    assert!(is_here(info), "`{name}` is not a variable that this module defines");
    assert!(is_here(&room) && room.linkage != Linkage::Common, "the new home of `{name}` has no place in this module");
    let is_alike = (info.address_space, info.is_thread_local()) == (room.address_space, room.is_thread_local());
    assert!(is_alike && offset.saturating_add(info.size) <= room.size, "`{name}` does not fit its new home");
    (info.kind, info.align) = (SymbolKind::Alias, 1);
    info.flags = info.flags.without(SymbolFlags::CONSTANT | SymbolFlags::EXTERNALLY_INITIALIZED);
    if info.linkage == Linkage::Common {
        info.linkage = Linkage::Weak;
    }
    (variable.section, variable.comdat) = Default::default();
    variable.definition = Definition::Alias { target: home, offset: offset as i64 };
}
