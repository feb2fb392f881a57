//! The records of variables, aliases and functions.

use heddle_ir::limits::MAX_ALIGN;
use heddle_ir::{Definition, Module, SymbolData};
use heddle_plugin::{Linkage, Subject, Symbol, SymbolFlags, SymbolInfo, SymbolKind, ThreadLocalModel, Visibility};

use super::attributes::intern;
use super::constants::{Global, ValueId};
use super::data::DataReader;
use super::stream::{Record, too_short};
use super::{NOWHERE, Tables, damaged, text, unknown};
use crate::error::{Result, refuse};
use crate::lower::attributes::require_hint;
use crate::lower::intrinsics::Intrinsic;
use crate::lower::special::{Special, SpecialArray};
use crate::lower::symbols::{check_name, define_function, unnamed, unsupported_intrinsic};
use crate::spelling::{SANITIZER_FLAGS, is_constrained};

pub const VARIABLE: u64 = 7;
pub const FUNCTION: u64 = 8;
pub const ALIAS: u64 = 14;
pub const INDIRECT_FUNCTION: u64 = 18;

/// The record of a global. Its first two operands find its name in the table of strings, and its type is next.
pub struct GlobalRecord<'t>(pub Record<'t>);

impl<'t> GlobalRecord<'t> {
    pub fn has_body(&self) -> bool {
        self.0.code == FUNCTION && self.0.or_zero(4) == 0
    }

    pub fn personality(&self) -> Option<ValueId> {
        (self.0.or_zero(16) as ValueId).checked_sub(1)
    }

    pub fn ty(&self) -> u64 {
        self.0.or_zero(2)
    }

    /// The text lists globals by kind, and symbols are numbered alike from both.
    fn rank(&self) -> Option<usize> {
        [VARIABLE, ALIAS, INDIRECT_FUNCTION, FUNCTION].iter().position(|&code| code == self.0.code)
    }
}

impl<'t> Tables<'t> {
    /// The name whose place in the table of strings is a record's first two operands.
    pub(super) fn name(&self, record: &Record<'_>) -> Result<&'t [u8]> {
        let (start, length) = (record.get(0)? as usize, record.get(1)? as usize);
        self.strings.get(start..).and_then(|rest| rest.get(..length)).ok_or_else(too_short)
    }

    /// Gives each global its meaning, and adds the symbols to the module.
    pub(super) fn introduce(&mut self, records: &[GlobalRecord<'t>], module: &mut Module) -> Result {
        let mut order: Vec<usize> = (0..records.len()).collect();
        order.sort_by_key(|&index| records[index].rank());
        let (has_trap_attributes, mut numbers) = (self.attributes.concern_traps(), 0..);
        self.globals = vec![Global::Special; records.len()];
        for index in order {
            let (record, name) = (&records[index], self.name(&records[index].0)?);
            match Intrinsic::of(name) {
                Some(_) if record.0.code == VARIABLE && Special::named(name).is_some() => continue,
                Some(_) if record.has_body() => refuse!(NOWHERE, "an intrinsic cannot be defined"),
                Some(intrinsic) if record.0.code == FUNCTION && !intrinsic.stays_call(has_trap_attributes) => {
                    self.globals[index] = Global::Intrinsic(intrinsic, self.intrinsic_names.len() as u32);
                    self.intrinsic_names.push(name);
                    continue;
                }
                _ => {}
            }
            let name = if name.is_empty() { unnamed(numbers.next().unwrap_or(0)) } else { text(name)? };
            check_name(name.as_bytes(), NOWHERE)?;
            if module.find(name.as_bytes()).is_some() {
                refuse!(NOWHERE, "two globals would be called `{name}`: rename one");
            }
            let (origin, info) = (module.symbol_count() as u32 + 1, SymbolInfo::new(SymbolKind::Variable));
            self.globals[index] = Global::Symbol(module.add(SymbolData { origin, ..SymbolData::new(name, info) }));
        }
        Ok(())
    }

    pub(super) fn symbol(&self, id: ValueId) -> Result<Symbol> {
        match self.globals.get(id as usize) {
            Some(&Global::Symbol(symbol)) => Ok(symbol),
            Some(_) => refuse!(NOWHERE, "an intrinsic has no address: it can only be called"),
            None => Err(damaged("a constant stands where a symbol must")),
        }
    }
}

/// What the records of globals name by number, from 1.
pub struct Placements {
    pub sections: Vec<String>,
    pub comdats: usize,
}

impl Placements {
    fn apply(&self, symbol: &mut SymbolData, align: u64, section: u64, comdat: u64) -> Result {
        symbol.info.align = alignment(align)?.map_or(symbol.info.align, |align| align as u32);
        if let Some(index) = section.checked_sub(1) {
            symbol.section =
                self.sections.get(index as usize).ok_or_else(|| damaged("a section is not defined"))?.clone();
        }
        if comdat > self.comdats as u64 {
            return Err(damaged("a comdat is not defined"));
        }
        symbol.comdat = (comdat as u32).checked_sub(1);
        Ok(())
    }
}

impl DataReader<'_, '_> {
    pub fn special(&mut self, GlobalRecord(record): &GlobalRecord<'_>) -> Result<Option<SpecialArray>> {
        let (ty, special) = (self.tables.types.data(record.get(2)?)?, Special::named(self.tables.name(record)?));
        let (Some(special), Some(contents)) = (special, record.get(4)?.checked_sub(1)) else { return Ok(None) };
        special.check_type(ty, &self.tables.layout, NOWHERE)?;
        Ok(Some(SpecialArray { special, data: self.contents(contents as ValueId, ty)?, at: NOWHERE }))
    }

    pub fn define(&mut self, global: &GlobalRecord<'_>, symbol: &mut SymbolData, placements: &Placements) -> Result {
        match global.0.code {
            VARIABLE => self.variable(&global.0, symbol, placements),
            FUNCTION => self.function(global, symbol, placements),
            _ => self.alias(&global.0, symbol),
        }
    }

    fn variable(&mut self, record: &Record<'_>, symbol: &mut SymbolData, placements: &Placements) -> Result {
        const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];
        const MEMORY_TAGS: u64 = 4;
        let (ty, bits, info) = (self.tables.types.data(record.get(2)?)?, record.get(3)?, &mut symbol.info);
        let layout = &self.tables.layout;
        set_linkage(info, [5, 8, 10, 15].map(|index| record.or_zero(index)))?;
        info.thread_local = thread_local(record.or_zero(9))?;
        info.address_space = address_space(bits >> 2)?;
        info.flags |=
            flag(SymbolFlags::CONSTANT, bits & 1) | flag(SymbolFlags::EXTERNALLY_INITIALIZED, record.or_zero(11));
        (info.size, info.align) = (layout.object_size(ty, NOWHERE)?, layout.align(ty) as u32);
        if let Some(contents) = record.get(4)?.checked_sub(1) {
            info.flags |= SymbolFlags::DEFINED;
            symbol.definition = Definition::Data(self.contents(contents as ValueId, ty)?);
        }
        let require = |name, value| require_hint(Subject::VariableAttribute, name, value, NOWHERE);
        if let Some(attributes) = self.tables.attributes.own(record.or_zero(14))? {
            attributes.require_hints(Subject::VariableAttribute, NOWHERE)?;
        }
        if record.or_zero(17) != 0 {
            require("partition", None)?;
        }
        if record.or_zero(18) & MEMORY_TAGS != 0 {
            require("sanitize_memtag", None)?;
        }
        for (_, meaning, bit) in SANITIZER_FLAGS {
            symbol.info.flags |= flag(meaning, record.or_zero(18) & bit);
        }
        if let Some(model) = record.or_zero(19).checked_sub(1) {
            require("code_model", CODE_MODELS.get(model as usize).copied())?;
        }
        placements.apply(symbol, record.get(6)?, record.get(7)?, record.or_zero(13))
    }

    fn function(&self, global: &GlobalRecord<'_>, symbol: &mut SymbolData, placements: &Placements) -> Result {
        let (record, types) = (&global.0, &self.tables.types);
        let (ty, attributes) = (types.function(global.ty())?, record.get(6)?);
        let is_abstract = |&id: &u64| types.is_metadata(id) || types.is_token(id);
        if !is_constrained(&symbol.name) && ty.params.iter().chain([&ty.result]).any(is_abstract) {
            return Err(unsupported_intrinsic(&symbol.name, NOWHERE));
        }
        for (index, what) in [
            (10, "garbage collection strategies"),
            (12, "prefix and prologue data"),
            (15, "prefix and prologue data"),
            (18, "functions outside address space 0"),
            (20, "partitions"),
        ] {
            if record.or_zero(index) != 0 {
                refuse!(NOWHERE, "{what} are not supported");
            }
        }
        set_linkage(&mut symbol.info, [5, 9, 11, 17].map(|index| record.or_zero(index)))?;
        symbol.info.kind = SymbolKind::Function;
        symbol.info.signature = intern(self.tables.signature_parts(attributes, ty, &[])?, record.get(3)?);
        placements.apply(symbol, record.get(7)?, record.get(8)?, record.or_zero(14))?;
        symbol.info.align = symbol.info.align.max(self.tables.attributes.own(attributes)?.map_or(0, |own| own.align));
        define_function(symbol, global.has_body(), NOWHERE)
    }

    fn alias(&mut self, record: &Record<'_>, symbol: &mut SymbolData) -> Result {
        let (info, types) = (&mut symbol.info, &self.tables.types);
        if record.code == ALIAS {
            set_linkage(info, [5, 6, 9, 10].map(|index| record.or_zero(index)))?;
            (info.kind, info.thread_local) = (SymbolKind::Alias, thread_local(record.or_zero(8))?);
        } else {
            set_linkage(info, [record.get(5)?, record.or_zero(6), 0, record.or_zero(7)])?;
            info.kind = SymbolKind::IndirectFunction;
        }
        if types.function(record.get(2)?).is_err() {
            info.size = self.tables.layout.object_size(types.data(record.get(2)?)?, NOWHERE)?;
        }
        (info.address_space, info.align) = (address_space(record.get(3)?)?, 1);
        info.flags |= SymbolFlags::DEFINED;
        let (target, offset) = self.sum(record.get(4)? as ValueId)?.as_aliasee(NOWHERE)?;
        symbol.definition = Definition::Alias { target, offset };
        Ok(())
    }
}

fn set_linkage(info: &mut SymbolInfo, [linkage, visibility, unnamed_address, is_local]: [u64; 4]) -> Result {
    info.linkage = match linkage {
        0 => Linkage::External,
        3 => Linkage::Internal,
        7 => Linkage::ExternalWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        2 => refuse!(NOWHERE, "`appending` linkage is only for LLVM's own arrays"),
        _ => return Err(unknown("linkage", linkage)),
    };
    info.visibility = *Visibility::ALL.get(visibility as usize).ok_or_else(|| unknown("visibility", visibility))?;
    // The text leaves the word out where it goes without saying.
    info.flags |= flag(SymbolFlags::DSO_LOCAL, is_local & u64::from(!info.is_dso_local()));
    // 2 is `local_unnamed_addr`, which promises nothing of use.
    info.flags |= flag(SymbolFlags::UNNAMED_ADDRESS, (unnamed_address == 1).into());
    Ok(())
}

fn flag(flag: SymbolFlags, bit: u64) -> SymbolFlags {
    if bit != 0 { flag } else { SymbolFlags::NONE }
}

fn thread_local(number: u64) -> Result<ThreadLocalModel> {
    ThreadLocalModel::ALL.get(number as usize).copied().ok_or_else(|| unknown("thread-local model", number))
}

fn address_space(number: u64) -> Result<u16> {
    number.try_into().map_err(|_| damaged("an address space is too high"))
}

/// An operand that is one more than the logarithm of an alignment, or 0 if none is stated.
#[inline]
pub fn alignment(operand: u64) -> Result<Option<u64>> {
    if operand > u64::from(MAX_ALIGN.ilog2()) + 1 {
        refuse!(NOWHERE, "an alignment is a power of two, at most {MAX_ALIGN}");
    }
    Ok(operand.checked_sub(1).map(|logarithm| 1 << logarithm))
}
