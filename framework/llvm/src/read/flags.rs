//! Module flags, and the other named metadata that a back end must see.

use heddle_ir::support::{self, Support};
use heddle_ir::{Module, ModuleFlag, NamedMetadata};
use heddle_plugin::{Subject, SymbolFlags};

use super::attributes::require_hint;
use super::cursor::unescape;
use super::error::{Result, refuse};
use super::metadata::{Node, Operand, lossy};
use super::parser::Parser;

impl<'t> Parser<'_, 't> {
    /// A whole `!name = !{..}` item. Of a hint this only checks that its nodes exist.
    pub fn named_metadata(&mut self, module: &mut Module) -> Result {
        let (at, name) = (self.input.at, lossy(self.attachment_kind()));
        self.input.expect(b'=')?;
        let list = self.node()?;
        let mut nodes = self.tuple(list)?.into_iter().filter_map(|operand| match operand {
            Operand::Node(node) => Some(node),
            _ => None,
        });
        if name == "llvm.module.flags" {
            for node in nodes {
                module.flags.extend(self.module_flag(node)?);
            }
        } else if name == "llvm.dbg.cu" {
            if let Some(unit) = nodes.next() {
                self.compile_unit(unit, module)?;
            }
        } else if support::of(Subject::Metadata, &name, None) == Some(Support::ForBackEnd) {
            let mut rows = Vec::new();
            for node in nodes {
                let row: Option<Vec<_>> = self.tuple(node)?.into_iter().map(text_of).collect();
                let Some(row) = row else { refuse!(at, "{}", support::refusal(Subject::Metadata, &name, None)) };
                rows.push(row);
            }
            // Clang writes an empty `llvm.linker.options` into every C++ module.
            module.metadata.extend((!rows.is_empty()).then(|| NamedMetadata { name: name.into_owned(), rows }));
        }
        Ok(())
    }

    /// `None` for a hint that holds neither a number nor text.
    fn module_flag(&self, node: Node) -> Result<Option<ModuleFlag>> {
        let at = node.0 as usize;
        let [Operand::Integer(behaviour), key, value] = self.tuple(node)?[..] else {
            refuse!(at, "a module flag holds a behaviour, a key and a value");
        };
        let Some(key) = text_of(key).filter(|key| !key.is_empty()) else {
            refuse!(at, "a module flag's key must be text");
        };
        let behaviour = behaviour as u32;
        Ok(match (value, text_of(value)) {
            (Operand::Integer(number), _) => Some(ModuleFlag::number(behaviour, key, number as u64)),
            (_, Some(value)) => Some(ModuleFlag { behaviour, key, value, is_number: false }),
            _ => require_hint(Subject::ModuleFlag, &key, None, at).map(|()| None)?,
        })
    }
}

/// Under `-fsemantic-interposition`, another shared object may define anew whatever is not known to be local.
pub fn mark_interposable(module: &mut Module) {
    if module.flag("SemanticInterposition").is_some_and(|value| value != 0) {
        let exported = module.symbols().filter(|(_, data)| data.info.is_defined() && !data.info.is_dso_local());
        for symbol in exported.map(|(symbol, _)| symbol).collect::<Vec<_>>() {
            module[symbol].info.flags |= SymbolFlags::INTERPOSABLE;
        }
    }
}

fn text_of(operand: Operand<'_>) -> Option<String> {
    let Operand::Text(escaped) = operand else { return None };
    Some(lossy(&unescape(escaped)).into_owned())
}
