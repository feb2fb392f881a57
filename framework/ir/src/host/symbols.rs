//! The host's answers about the module's symbols and data.

use heddle_plugin::{Inst, Opcode, Pointer, Symbol, SymbolFlags, SymbolInfo, SymbolKind, Type, scalar_constant};

use crate::{Data, DataReloc, Definition, Module, SymbolData};

const POINTER_BYTES: u8 = 8;

/// A variable's contents, if they never change and hold `len` bytes at an offset.
fn constant_data(module: &Module, variable: Symbol, offset: u64, len: u64) -> Option<&Data> {
    let SymbolData { info, definition: Definition::Data(data), .. } = &module[variable] else { return None };
    let is_fixed = info.flags.contains(SymbolFlags::CONSTANT)
        && !info.flags.contains(SymbolFlags::EXTERNALLY_INITIALIZED)
        && !info.linkage.is_replaceable();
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

/// Adds a declaration or a variable, or finds the one that is already there.
pub fn add(module: &Module, name: &str, section: &str, info: SymbolInfo, bytes: &[u8], pointers: &[Pointer]) -> Symbol {
    assert!(!name.is_empty(), "a symbol needs a name");
    let mut new = SymbolData { section: section.to_owned(), ..SymbolData::new(name, info) };
    if !info.is_defined() {
        return module.add_shared(new);
    }
    assert!(info.kind == SymbolKind::Variable, "`{name}` is defined without contents");
    assert!(info.align.is_power_of_two(), "the alignment of `{name}` is not a power of two");
    assert!(bytes.len() as u64 <= info.size, "the contents of `{name}` are larger than it is");
    let mut data = Data::default();
    let mut bytes = bytes.to_vec();
    let mut free_from = 0;
    for &Pointer { offset, target, addend } in pointers {
        let end = offset.saturating_add(POINTER_BYTES.into());
        assert!(free_from <= offset && end <= info.size, "a pointer in `{name}` is out of order or outside it");
        assert!(module.get(target).is_some(), "a pointer in `{name}` has no target");
        bytes.iter_mut().take(end as usize).skip(offset as usize).for_each(|byte| *byte = 0);
        let (target, addend) = (target.into(), addend.into());
        data.relocs.push(DataReloc { offset, width: POINTER_BYTES, target, minus: None, addend });
        free_from = end;
    }
    data.append(0, &bytes);
    new.definition = Definition::Data(data);
    let symbol = module.add_shared(new.clone());
    let found = &module[symbol];
    let is_same = (found.info, &found.section, &found.definition) == (new.info, &new.section, &new.definition);
    assert!(is_same, "the module already has a different `{name}`");
    symbol
}
