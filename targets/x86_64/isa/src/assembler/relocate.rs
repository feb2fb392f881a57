//! Fills in the fields that depend on symbols, or leaves them to the linker, and makes the fragment.

use heddle_plugin::fragment::{Definition, Fragment, Name, Relocation, Section};

use super::expression::{Aliases, Expr, Value};
use super::sections::{Mark, SHT_NOBITS, TLS};
use super::symbols::{Meaning, STT_GNU_IFUNC, STT_TLS, SymbolId};
use super::{Assembler, Result};

/// What follows a symbol's `@`, and the relocations that it asks for. 0 is none.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Specifier(u8);

/// A name; the relocation for 32 bits relative to the field, for 32 other bits and for 64; whether it is for TLS.
const SPECIFIERS: [(&str, [u32; 3], bool); 14] = [
    ("plt", [R_PLT32, R_PLT32, 0], false),
    ("gotpcrel", [R_GOTPCREL, R_GOTPCREL, 28], false),
    ("tlscall", [0, 0, 0], true),
    ("gotpcrel_norelax", [R_GOTPCREL, 0, 0], false),
    ("got", [0, 3, 27], false),
    ("gotoff", [0, 0, 25], false),
    ("pltoff", [0, 0, 31], false),
    ("size", [0, 32, 33], false),
    ("tlsgd", [19, 0, 0], true),
    ("tlsld", [20, 0, 0], true),
    ("dtpoff", [0, 21, 17], true),
    ("gottpoff", [22, 0, 0], true),
    ("tpoff", [0, 23, 18], true),
    ("tlsdesc", [34, 0, 0], true),
];

const R_PLT32: u32 = 4;
const R_GOTPCREL: u32 = 9;
const R_32S: u32 = 11;
const R_GOTPC32: u32 = 26;
const R_GOTPC64: u32 = 29;
const R_TLSDESC_CALL: u32 = 35;
const R_GOTPCRELX: u32 = 41;
const R_REX_GOTPCRELX: u32 = 42;
/// For fields of 1, 2, 4 and 8 bytes.
const R_ABSOLUTE: [u32; 4] = [14, 12, 10, 1];
const R_RELATIVE: [u32; 4] = [15, 13, 2, 24];

impl Specifier {
    const PLT: Self = Self(0);
    const GOTPCREL: Self = Self(1);
    pub const TLSCALL: Self = Self(2);

    pub fn from_name(name: &str) -> Result<Self> {
        let index = SPECIFIERS.iter().position(|known| known.0.eq_ignore_ascii_case(name));
        index.map(|index| Self(index as u8)).ok_or_else(|| format!("the specifier `@{name}` is not supported"))
    }
}

/// How an instruction, or whatever reads the data, takes a field.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Use {
    /// As it is, signed or not.
    Plain,
    SignExtended,
    /// Added to the address of its own end.
    Branch,
    /// Added to the address of the instruction's end, which is so many bytes after its own.
    Relative {
        trailing: u8,
        load: Load,
    },
}

/// Whether a linker may turn a load from the global offset table into a direct reference.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Load {
    Fixed,
    Relaxable,
    RelaxableWithRex,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// 0 for a mere mark on an instruction.
    pub bytes: u8,
    pub usage: Use,
}

impl Field {
    pub fn data(bytes: u8) -> Self {
        Self { bytes, usage: Use::Plain }
    }

    pub fn is_relative(self) -> bool {
        matches!(self.usage, Use::Branch | Use::Relative { .. })
    }

    /// How far from the field's start lies the address that it is added to.
    fn reach(self) -> i64 {
        i64::from(self.bytes) + if let Use::Relative { trailing, .. } = self.usage { trailing.into() } else { 0 }
    }

    pub fn holds(self, number: i64) -> bool {
        let half = (1i128 << (8 * self.bytes)) / 2;
        (-half..if self.usage == Use::Plain { 2 * half } else { half }).contains(&number.into())
    }

    pub fn checked(self, number: i64) -> Result<i64> {
        if self.holds(number) { Ok(number) } else { Err(format!("{number} does not fit {} bits", 8 * self.bytes)) }
    }
}

pub struct Fixup {
    pub at: Mark,
    pub value: Expr,
    pub field: Field,
    pub line: u32,
}

impl Assembler<'_> {
    /// The value as the linker must see it.
    fn linked_value(&self, expr: &Expr) -> Result<Value> {
        match self.evaluate(expr)? {
            Value { plus: Some(_), minus: None, .. } => self.evaluate_at(expr, Aliases::Kept, 0),
            value => Ok(value),
        }
    }

    /// How far a target is, if it is a label in the same section that nothing can take the place of.
    pub(super) fn fixed_distance(&self, from: Mark, target: &Expr) -> Option<i64> {
        let value = self.linked_value(target).ok()?;
        self.distance_to(from, value).filter(|_| self.is_fixed(value))
    }

    fn is_fixed(&self, value: Value) -> bool {
        let is_own = |id| self.symbols[id].is_local() && self.symbols[id].name.kind != STT_GNU_IFUNC;
        value.plus.is_some_and(is_own) && matches!(value.specifier, None | Some(Specifier::PLT))
    }

    fn mark_of(&self, symbol: Option<SymbolId>) -> Option<Mark> {
        if let Meaning::Label(mark) = self.symbols[symbol?].meaning { Some(mark) } else { None }
    }

    /// Writes a field into the bytes of its section, or returns its relocation, which names a [`SymbolId`].
    pub(super) fn apply(
        &self,
        Fixup { at, value: expr, field, .. }: &Fixup,
        bytes: &mut [u8],
    ) -> Result<Option<Relocation>> {
        let (offset, value) = (self.sections.offset(*at), self.linked_value(expr)?);
        for symbol in [value.plus, value.minus].into_iter().flatten().map(|id| &self.symbols[id]) {
            if symbol.is_temporary && matches!(symbol.meaning, Meaning::Undefined) {
                return Err(format!("the label `{}` is not defined", symbol.name.text));
            }
        }
        let known = match (self.mark_of(value.minus), self.mark_of(value.plus)) {
            (None, Some(end)) if field.is_relative() && value.minus.is_none() && self.is_fixed(value) => {
                let distance = self.sections.final_distance(*at, end);
                distance.map(|distance| (distance - field.reach()).wrapping_add(value.number))
            }
            (Some(start), Some(end)) if value.specifier.is_none() && field.usage != Use::Branch => {
                self.sections.final_distance(start, end).map(|distance| distance.wrapping_add(value.number))
            }
            _ => value.constant().filter(|_| field.usage != Use::Branch),
        };
        if let Some(number) = known {
            let len = usize::from(field.bytes);
            bytes[offset as usize..][..len].copy_from_slice(&field.checked(number)?.to_le_bytes()[..len]);
            return Ok(None);
        }

        let symbol = value.plus.ok_or("expected the address of a symbol")?;
        // What the field's own address adds to the value, if the value is to be relative to it.
        let bias = match (value.minus, field.is_relative()) {
            (None, is_relative) => is_relative.then(|| -field.reach()),
            (minus, is_relative) => {
                let start = self.mark_of(minus).filter(|_| !is_relative);
                let bias = start.and_then(|start| self.sections.final_distance(start, *at));
                Some(bias.ok_or("no relocation can express this difference of symbols")?)
            }
        };
        let is_table = self.symbols[symbol].name.text == "_GLOBAL_OFFSET_TABLE_";
        let kind = relocation_kind(*field, value, bias.is_some(), is_table);
        let kind =
            kind.ok_or_else(|| format!("no relocation fits this use of `{}`", self.symbols[symbol].name.text))?;
        Ok(Some(Relocation { offset, kind, symbol: symbol.0, addend: value.number.wrapping_add(bias.unwrap_or(0)) }))
    }

    pub(super) fn fragment(&mut self) -> Result<Fragment> {
        self.write_frames()?;
        let mut order: Vec<usize> = (0..self.sections.all.len()).collect();
        order.sort_by_key(|&index| self.sections.all[index].key.subsection);
        let mut sections = order.iter().map(|&index| self.finish_section(index)).collect::<Result<Vec<_>>>()?;
        let mut section_numbers = vec![0; order.len()];
        for (number, &index) in (0..).zip(&order) {
            section_numbers[index] = number;
        }

        let mut names = Vec::with_capacity(self.symbols.all.len());
        for id in (0..self.symbols.all.len() as u32).map(SymbolId) {
            self.line = self.symbols[id].line;
            names.push(self.finish_symbol(id, &section_numbers)?);
        }
        // Of the temporary symbols, keep those that something refers to.
        let mut is_kept: Vec<bool> = names.iter().map(|name| !name.text.is_empty()).collect();
        each_reference(&mut sections, &mut names, |symbol| is_kept[*symbol as usize] = true);
        let mut count = 0;
        let numbers: Vec<u32> = is_kept.iter().map(|&is_kept| post_increment(&mut count, is_kept)).collect();
        each_reference(&mut sections, &mut names, |symbol| *symbol = numbers[*symbol as usize]);
        let symbols = names.into_iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(name, _)| name).collect();
        Ok(Fragment { sections, symbols })
    }

    fn finish_section(&mut self, index: usize) -> Result<Section> {
        let section = &self.sections.all[index];
        let (size, name) = (section.size(), section.key.name.clone());
        self.line = section.line.max(1);
        if section.reserved.is_some_and(|reserved| reserved != size) {
            return Err("the size of this statement depends on a file or on other assembly".into());
        }
        let mut bytes = match section.kind {
            SHT_NOBITS if self.is_blank(index) => Vec::new(),
            SHT_NOBITS => return Err(format!("the section `{name}` can hold only zeros")),
            _ => self.contents(index)?,
        };
        let mut relocations = Vec::new();
        for fixup in std::mem::take(&mut self.sections.all[index].fixups) {
            self.line = fixup.line;
            let Some(relocation) = self.apply(&fixup, &mut bytes)? else { continue };
            if self.evaluate(&fixup.value)?.specifier.is_some_and(|it| SPECIFIERS[usize::from(it.0)].2) {
                self.symbols[SymbolId(relocation.symbol)].name.kind = STT_TLS;
            }
            relocations.push(relocation);
        }
        relocations.sort_by_key(|relocation| relocation.offset);
        let super::sections::Section { ref key, kind, flags, entry_size, align, .. } = self.sections.all[index];
        Ok(Section { name, home: key.home.clone(), kind, flags, entry_size, align, size, bytes, relocations })
    }

    fn finish_symbol(&self, id: SymbolId, section_numbers: &[u32]) -> Result<Name> {
        let symbol = &self.symbols[id];
        let mut name = symbol.name.clone();
        if symbol.is_temporary && symbol.is_local() {
            name.text.clear();
            // Whatever refers to it has been given its value instead.
            if let Meaning::Equated(_) = symbol.meaning {
                return Ok(name);
            }
        }
        let value = self.evaluate(&Expr::Symbol(id, None))?;
        let Value { plus, minus: None, number, specifier: None } = value else {
            return Err(format!("`{}` is neither a number nor an address", name.text));
        };
        name.definition = match plus.map(|base| (base, &self.symbols[base].meaning)) {
            None => Definition::Absolute(number as u64),
            Some((base, Meaning::Label(mark))) => {
                let is_thread_local = self.sections.all[mark.section].flags & TLS != 0;
                let kind = if is_thread_local { STT_TLS } else { self.symbols[base].name.kind };
                name.kind = if name.kind == 0 || is_thread_local { kind } else { name.kind };
                Definition::At(section_numbers[mark.section], self.sections.offset(*mark).wrapping_add_signed(number))
            }
            Some((base, _)) if base != id => Definition::Alias(base.0, number),
            Some((_, Meaning::Common { align })) => Definition::Common(*align),
            Some((_, Meaning::Version(original))) => Definition::Version(original.0),
            Some(_) => Definition::Elsewhere,
        };
        if let Some(size) = symbol.size.as_ref().or_else(|| self.symbols[plus?].size.as_ref()) {
            name.size = self.constant(size)? as u64;
        }
        Ok(name)
    }
}

fn post_increment(count: &mut u32, is_counted: bool) -> u32 {
    std::mem::replace(count, *count + u32::from(is_counted))
}

fn each_reference(sections: &mut [Section], names: &mut [Name], mut visit: impl FnMut(&mut u32)) {
    for relocation in sections.iter_mut().flat_map(|section| &mut section.relocations) {
        visit(&mut relocation.symbol);
    }
    for name in names {
        if let Definition::Alias(symbol, _) | Definition::Version(symbol) = &mut name.definition {
            visit(symbol);
        }
    }
}

fn relocation_kind(field: Field, value: Value, is_relative: bool, is_table: bool) -> Option<u32> {
    let kind = match (value.specifier, field.bytes, field.usage) {
        (Some(Specifier::TLSCALL), 0, _) => R_TLSDESC_CALL,
        (_, 0, _) => 0,
        (None, 4, _) if is_table && is_relative => R_GOTPC32,
        (None, 8, _) if is_table && is_relative => R_GOTPC64,
        (None, ..) if is_table => 0,
        (None, 4, Use::Branch) if value.number == 0 => R_PLT32,
        (None, bytes, _) if is_relative => R_RELATIVE[bytes.ilog2() as usize],
        (None, 4, Use::SignExtended) => R_32S,
        (None, bytes, _) => R_ABSOLUTE[bytes.ilog2() as usize],
        (Some(Specifier::GOTPCREL), 4, Use::Relative { load: Load::Relaxable, .. }) if value.number == 0 => R_GOTPCRELX,
        (Some(Specifier::GOTPCREL), 4, Use::Relative { load: Load::RelaxableWithRex, .. }) if value.number == 0 => {
            R_REX_GOTPCRELX
        }
        (Some(Specifier(index)), 4, _) => SPECIFIERS[usize::from(index)].1[usize::from(!is_relative)],
        (Some(Specifier(index)), 8, _) if !is_relative => SPECIFIERS[usize::from(index)].1[2],
        _ => 0,
    };
    (kind != 0).then_some(kind)
}
