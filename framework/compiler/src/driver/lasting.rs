//! Shows lasting components beside the IR.

use heddle_ir::lasting::Spec;
use heddle_ir::{Body, Module};
use heddle_llvm::Annotations;
use heddle_plugin::lasting::Holder;
use heddle_plugin::{Block, Bump};

use super::environment::Notes;

/// Notes each item of a component. Those of edges stand at their source, and the function's own at its entry.
pub fn annotate(body: &Body, module: &Module, notes: &Notes, spec: &'static Spec) -> Annotations {
    let (scratch, mut found) = (Bump::new(), Annotations::default());
    let function = body.read(&scratch);
    let show = |row: usize| body.item(spec, row).map(|item| format!("{}: {}", spec.name, spec.show(item)));
    match spec.holder {
        Holder::Value => {
            let values = function.arguments().iter().copied().chain(function.instruction_list());
            found.values.extend(values.filter_map(|value| Some((value, show(value.index())?))));
        }
        Holder::Block => found.blocks.extend(function.blocks().filter_map(|block| Some((block, show(block.index())?)))),
        Holder::Edge => {
            for block in function.blocks() {
                for (edge, &target) in body.successors(block).iter().enumerate() {
                    let note =
                        show(body.edge_row(block, edge)).map(|it| format!("{it} to %{}", body.block_name(target)));
                    found.blocks.extend(note.map(|note| (block, note)));
                }
            }
        }
        _ => {
            let stored = || module[body.symbol()].items.iter().copied().find(|item| item.spec == spec);
            let item = notes.symbol_item(body.symbol(), spec).or_else(stored).map(|item| item.bytes());
            let item = item.filter(|item| !heddle_ir::lasting::is_absent(item));
            found.blocks.extend(item.map(|item| (Block::ENTRY, format!("{}: {}", spec.name, spec.show(&item)))));
        }
    }
    found
}
