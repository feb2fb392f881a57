//! Module flags, and the other named metadata that a back end must see.

use heddle_ir::support::{self, Support};
use heddle_ir::{Module, ModuleFlag, NamedMetadata};
use heddle_plugin::Subject;

use super::attributes::require_hint;
use super::metadata::{Graph, Metadata, Node, Operand};
use crate::error::{Result, lossy, refuse};

impl<'t, G: Graph<'t>> Metadata<'_, G> {
    /// Takes what matters from the list of that name.
    pub fn named(&self, name: &str, mut nodes: impl Iterator<Item = Node>, module: &mut Module, at: usize) -> Result {
        if name == "llvm.module.flags" {
            for node in nodes {
                module.flags.extend(self.module_flag(node)?);
                if let [_, Operand::Text(ref key), Operand::Node(summary)] = self.graph.tuple(node)?[..]
                    && **key == *b"ProfileSummary"
                {
                    self.take_profile_summary(summary, module)?;
                }
            }
        } else if name == "llvm.dbg.cu" {
            if let Some(unit) = nodes.next() {
                self.compile_unit(unit, module)?;
            }
        } else if support::of(Subject::Metadata, name, None) == Some(Support::ForBackEnd) {
            let mut rows = Vec::new();
            for node in nodes {
                let row: Option<Vec<_>> = self.graph.tuple(node)?.iter().map(text_of).collect();
                let Some(row) = row else { refuse!(at, "{}", support::refusal(Subject::Metadata, name, None)) };
                rows.push(row);
            }
            // Clang writes an empty `llvm.linker.options` into every C++ module.
            module.metadata.extend((!rows.is_empty()).then(|| NamedMetadata { name: name.to_owned(), rows }));
        }
        Ok(())
    }

    /// `None` for a hint that holds neither a number nor text.
    fn module_flag(&self, node: Node) -> Result<Option<ModuleFlag>> {
        let at = node.0 as usize;
        let [Operand::Integer(behaviour), key, value] = &self.graph.tuple(node)?[..] else {
            refuse!(at, "a module flag holds a behaviour, a key and a value");
        };
        let Some(key) = text_of(key).filter(|key| !key.is_empty()) else {
            refuse!(at, "a module flag's key must be text");
        };
        let behaviour = *behaviour as u32;
        Ok(match (value, text_of(value)) {
            (Operand::Integer(number), _) => Some(ModuleFlag::number(behaviour, key, *number as u64)),
            (_, Some(value)) => Some(ModuleFlag { behaviour, key, value, is_number: false }),
            _ => require_hint(Subject::ModuleFlag, &key, None, at).map(|()| None)?,
        })
    }
}

fn text_of(operand: &Operand<'_>) -> Option<String> {
    let Operand::Text(text) = operand else { return None };
    Some(lossy(text).into_owned())
}
