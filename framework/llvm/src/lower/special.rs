//! The `@llvm.*` arrays through which a module lists constructors, symbols to keep and annotations.
//!
//! Each is read like any variable's contents, and then taken apart.

use heddle_ir::{Data, Initializer, Module};
use heddle_plugin::{Symbol, SymbolFlags, SymbolKind, Type};

use super::layout::DataLayout;
use crate::error::{Result, refuse};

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
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"llvm.global_ctors" => Self::Constructors,
            b"llvm.global_dtors" => Self::Destructors,
            b"llvm.used" => Self::Used,
            b"llvm.compiler.used" => Self::CompilerUsed,
            b"llvm.global.annotations" => Self::Annotations,
            _ => return None,
        })
    }

    pub fn check_type(self, ty: Type, layout: &DataLayout, at: usize) -> Result {
        if ty.member_count().checked_mul(self.shape().0) != Some(layout.object_size(ty, at)?) {
            refuse!(at, "this array of LLVM's has the wrong type");
        }
        Ok(())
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
    pub special: Special,
    pub data: Data,
    pub at: usize,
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
