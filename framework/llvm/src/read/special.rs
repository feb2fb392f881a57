//! The `@llvm.*` arrays through which a module lists constructors, symbols to keep and annotations.
//!
//! Each is read like any variable's contents, and then taken apart.

use heddle_ir::{Data, Initializer, Module};
use heddle_plugin::{Symbol, SymbolFlags, SymbolKind};

use super::cursor::Name;
use super::data::DataReader;
use super::error::{Result, refuse};
use super::parser::{Labels, Parser};

/// An annotation is cut off at this length.
const LONGEST_ANNOTATION: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Special {
    /// Entries of `{ i32 priority, ptr function, ptr associated }`, as for `Destructors`.
    Constructors,
    Destructors,
    /// Entries of `ptr`.
    Used,
    /// The same, for symbols that the linker may still drop.
    CompilerUsed,
    /// Entries of `{ ptr symbol, ptr text, ptr file, i32 line, ptr arguments }`.
    Annotations,
}

impl Special {
    pub fn named(name: &Name<'_>) -> Option<Self> {
        let Name::Text(name) = name else { return None };
        Some(match &**name {
            b"llvm.global_ctors" => Self::Constructors,
            b"llvm.global_dtors" => Self::Destructors,
            b"llvm.used" => Self::Used,
            b"llvm.compiler.used" => Self::CompilerUsed,
            b"llvm.global.annotations" => Self::Annotations,
            _ => return None,
        })
    }

    /// The size of an entry, and where in it the symbol that it is about stands.
    fn shape(self) -> (u64, u64) {
        match self {
            Self::Constructors | Self::Destructors => (24, 8),
            Self::Used | Self::CompilerUsed => (8, 0),
            Self::Annotations => (40, 0),
        }
    }
}

pub struct SpecialArray {
    special: Special,
    data: Data,
    at: usize,
}

impl<'t> Parser<'_, 't> {
    pub fn special(&mut self, special: Special, labels: &mut Labels<'t>) -> Result<SpecialArray> {
        let (at, name) = (self.input.at, self.input.name(b'@')?);
        self.input.expect(b'=')?;
        self.input.expect_word("appending")?;
        self.input.address_space()?;
        if !self.input.eat_word("constant") {
            self.input.expect_word("global")?;
        }
        let ty = self.ty()?;
        if ty.member_count().checked_mul(special.shape().0) != Some(self.object_size(ty, at)?) {
            refuse!(at, "`@{name}` has the wrong type");
        }
        let data = DataReader::new(self, labels).contents(ty)?;
        while self.input.eat(b',') {
            self.input.word();
            self.input.skip_token()?;
        }
        Ok(SpecialArray { special, data, at })
    }
}

impl SpecialArray {
    pub fn apply(&self, module: &mut Module) -> Result {
        let (size, subject) = self.special.shape();
        for reloc in self.data.relocs.iter().filter(|reloc| reloc.offset % size == subject) {
            let (symbol, entry) = (reloc.target.symbol, reloc.offset - subject);
            match self.special {
                Special::Used => module[symbol].info.flags |= SymbolFlags::USED | SymbolFlags::RETAIN,
                Special::CompilerUsed => module[symbol].info.flags |= SymbolFlags::USED,
                Special::Annotations => self.annotate(module, symbol, entry),
                Special::Constructors | Special::Destructors => {
                    if module[symbol].info.kind == SymbolKind::Variable {
                        refuse!(self.at, "`@{}` is not a function, so it cannot be run", module[symbol].name);
                    }
                    let mut priority = [0; 4];
                    self.data.read(entry, &mut priority);
                    let (priority, associated) = (u32::from_le_bytes(priority), self.symbol_at(entry + 16));
                    let is_first = self.special == Special::Constructors;
                    let list = if is_first { &mut module.constructors } else { &mut module.destructors };
                    list.push(Initializer { function: symbol, priority, associated });
                }
            }
        }
        Ok(())
    }

    fn annotate(&self, module: &mut Module, symbol: Symbol, entry: u64) {
        let Some(string) = self.symbol_at(entry + 8).map(|string| &module[string]) else { return };
        let Some(data) = string.data() else { return };
        let mut text = vec![0; string.info.size.saturating_sub(1).min(LONGEST_ANNOTATION) as usize];
        data.read(0, &mut text);
        let annotations = &mut module[symbol].annotations;
        annotations.extend([if annotations.is_empty() { "" } else { "\n" }, &String::from_utf8_lossy(&text)]);
    }

    fn symbol_at(&self, offset: u64) -> Option<Symbol> {
        self.data.reloc_within(offset, 8).map(|reloc| reloc.target.symbol)
    }
}
