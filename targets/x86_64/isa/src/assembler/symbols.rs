//! Symbols: labels, named values, and the directives that describe them.

use std::ops::{Index, IndexMut};

use heddle_plugin::fragment::Name;
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, is_in_name};
use super::expression::Expr;
use super::sections::{MAX_ALIGN, Mark};
use super::{Assembler, Result};

pub const STB_LOCAL: u8 = 0;
pub const STB_GLOBAL: u8 = 1;
pub const STB_WEAK: u8 = 2;
const STT_OBJECT: u8 = 1;
pub const STT_TLS: u8 = 6;
pub const STT_GNU_IFUNC: u8 = 10;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SymbolId(pub u32);

#[derive(Default)]
pub enum Meaning {
    #[default]
    Undefined,
    Label(Mark),
    Equated(Expr),
    Common {
        align: u64,
    },
    Version(SymbolId),
}

#[derive(Default)]
pub struct Symbol {
    /// All but its definition, which is known only at the end.
    pub name: Name,
    pub meaning: Meaning,
    pub size: Option<Expr>,
    /// Whether it stays out of the symbol table.
    pub is_temporary: bool,
    /// The last line that said something of it.
    pub line: u32,
}

impl Symbol {
    pub fn is_local(&self) -> bool {
        matches!(self.name.binding, None | Some(STB_LOCAL))
    }
}

/// What `1b` and `1f` mean at present.
#[derive(Default)]
struct NumericLabel {
    last: Option<SymbolId>,
    next: Option<SymbolId>,
}

#[derive(Default)]
pub struct Symbols {
    pub all: Vec<Symbol>,
    by_name: FxHashMap<String, SymbolId>,
    numeric: FxHashMap<u64, NumericLabel>,
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0 as usize]
    }
}

impl Symbols {
    fn add(&mut self, text: &str, is_temporary: bool, line: u32) -> SymbolId {
        let name = Name { text: text.into(), ..Name::default() };
        self.all.push(Symbol { name, is_temporary, line, ..Symbol::default() });
        SymbolId(self.all.len() as u32 - 1)
    }

    /// The symbols that stand for numbers.
    pub fn numbers(&self) -> impl Iterator<Item = (String, i64)> {
        self.by_name.iter().filter_map(|(name, &id)| match self[id].meaning {
            Meaning::Equated(Expr::Number(number)) => Some((name.clone(), number)),
            _ => None,
        })
    }
}

impl Assembler<'_> {
    pub(super) fn symbol(&mut self, name: &str) -> SymbolId {
        if let Some(&id) = self.symbols.by_name.get(name) {
            return id;
        }
        let id = self.symbols.add(name, name.starts_with(".L"), self.line);
        if let Some(&number) = self.definitions.numbers.get(name) {
            self.symbols[id].meaning = Meaning::Equated(Expr::Number(number));
        }
        self.symbols.by_name.insert(name.into(), id);
        id
    }

    pub(super) fn is_defined(&mut self, name: &str) -> bool {
        let id = self.symbol(name);
        !matches!(self.symbols[id].meaning, Meaning::Undefined)
    }

    /// A new label without a name.
    pub(super) fn label_at(&mut self, mark: Mark) -> SymbolId {
        let id = self.symbols.add("", true, self.line);
        self.symbols[id].meaning = Meaning::Label(mark);
        id
    }

    pub(super) fn here(&mut self) -> SymbolId {
        self.label_at(self.sections.mark())
    }

    /// The label that a word such as `1b` or `1f` refers to.
    pub(super) fn numeric_reference(&mut self, word: &str) -> Option<SymbolId> {
        let number = word.strip_suffix(['b', 'f'])?.parse().ok()?;
        let mut label = self.symbols.numeric.remove(&number).unwrap_or_default();
        let side = if word.ends_with('b') { &mut label.last } else { &mut label.next };
        let id = *side.get_or_insert_with(|| self.symbols.add(word, true, self.line));
        self.symbols.numeric.insert(number, label);
        Some(id)
    }

    pub(super) fn define_label(&mut self, name: &str) -> Result {
        let Ok(number) = name.parse() else {
            let id = self.symbol(name);
            return self.define(id, Meaning::Label(self.sections.mark()));
        };
        let awaited = self.symbols.numeric.remove(&number).and_then(|label| label.next);
        let id = awaited.unwrap_or_else(|| self.symbols.add(name, true, self.line));
        self.symbols.numeric.insert(number, NumericLabel { last: Some(id), next: None });
        self.define(id, Meaning::Label(self.sections.mark()))
    }

    fn define(&mut self, id: SymbolId, meaning: Meaning) -> Result {
        let symbol = &mut self.symbols[id];
        if !matches!(symbol.meaning, Meaning::Undefined) {
            return Err(format!("`{}` is already defined", symbol.name.text));
        }
        (symbol.meaning, symbol.line) = (meaning, self.line);
        Ok(())
    }

    /// `name = value`. What has referred to an earlier value of the name keeps that one.
    pub(super) fn assign(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Result {
        if name == "." {
            return self.origin(cursor);
        }
        let (value, mut id) = (self.expression(cursor)?, self.symbol(name));
        if let Meaning::Equated(_) = self.symbols[id].meaning {
            let earlier = std::mem::replace(&mut id, self.symbols.add(name, name.starts_with(".L"), self.line));
            self.symbols[id].name = std::mem::take(&mut self.symbols[earlier].name);
            self.symbols[earlier].is_temporary = true;
            self.symbols.by_name.insert(name.into(), id);
        }
        self.define(id, Meaning::Equated(value))
    }

    /// Applies a directive such as `.globl` to each name of a list.
    pub(super) fn describe(&mut self, cursor: &mut Cursor<'_>, change: impl Fn(&mut Name)) -> Result {
        self.list(cursor, |this, cursor| {
            let id = this.symbol(&cursor.name()?);
            change(&mut this.symbols[id].name);
            Ok(())
        })
    }

    fn subject(&mut self, cursor: &mut Cursor<'_>) -> Result<SymbolId> {
        let id = self.symbol(&cursor.name()?);
        self.symbols[id].line = self.line;
        cursor.eat(",");
        Ok(id)
    }

    pub(super) fn set_type(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let id = self.subject(cursor)?;
        cursor.take_while(|letter| matches!(letter, '@' | '%'));
        self.symbols[id].name.kind = match &*cursor.name()? {
            "notype" | "STT_NOTYPE" => 0,
            "object" | "STT_OBJECT" | "common" | "STT_COMMON" => STT_OBJECT,
            "function" | "STT_FUNC" => 2,
            "tls_object" | "STT_TLS" => STT_TLS,
            "gnu_indirect_function" | "STT_GNU_IFUNC" => STT_GNU_IFUNC,
            other => return Err(format!("the symbol type `{other}` is not supported")),
        };
        Ok(())
    }

    pub(super) fn set_size(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let id = self.subject(cursor)?;
        self.symbols[id].size = Some(self.expression(cursor)?);
        Ok(())
    }

    /// `.comm`, or `.lcomm`, whose zeros go in `.bss`.
    pub(super) fn common(&mut self, cursor: &mut Cursor<'_>, is_local: bool) -> Result {
        let (id, size) = (self.subject(cursor)?, self.count(cursor)?);
        let align = if cursor.eat(",") { self.count(cursor)?.max(1) } else { 1 << size.clamp(1, 16).ilog2() };
        if !align.is_power_of_two() || align > MAX_ALIGN {
            return Err(format!("{align} cannot be an alignment"));
        }
        let name = &mut self.symbols[id].name;
        (name.kind, name.size) = (STT_OBJECT, size);
        if !is_local && name.binding != Some(STB_LOCAL) {
            name.binding = Some(STB_GLOBAL);
            return self.define(id, Meaning::Common { align });
        }
        self.sections.push();
        self.sections.enter_usual(".bss", 0);
        self.align(align, None, u64::MAX);
        self.define(id, Meaning::Label(self.sections.mark()))?;
        self.fill(Expr::Number(size as i64), &[0])?;
        self.sections.pop()
    }

    /// `.symver name, name@VERSION`.
    pub(super) fn version(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let original = self.subject(cursor)?;
        let name = if cursor.is_at("\"") {
            cursor.text()?
        } else {
            cursor.take_while(|it| is_in_name(it) || it == '@').into()
        };
        if !name.contains('@') {
            return Err(format!("`{name}` names no version"));
        }
        if name.contains("@@@") {
            return Err("a version with `@@@` is not supported".into());
        }
        // To keep the original name changes nothing that a version script exports.
        if cursor.eat(",") && !cursor.eat_word("remove") {
            return Err(cursor.expected("`remove`"));
        }
        let id = self.symbol(&name);
        match self.symbols[id].meaning {
            Meaning::Version(known) if known == original => Ok(()),
            _ => self.define(id, Meaning::Version(original)),
        }
    }

    /// `.weakref alias, target`: a local name for a symbol that need not exist.
    pub(super) fn weak_reference(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let (alias, target) = (self.subject(cursor)?, self.symbol(&cursor.name()?));
        self.symbols[target].name.binding.get_or_insert(STB_WEAK);
        self.symbols[alias].is_temporary = true;
        self.define(alias, Meaning::Equated(Expr::Symbol(target, None)))
    }
}
