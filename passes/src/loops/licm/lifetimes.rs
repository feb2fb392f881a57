//! Whether a stack slot is alive. Where it is not, its bytes may be another slot's.

use heddle_plugin::{Block, Function, Opcode, Value};

/// How many blocks are searched for the start of a lifetime.
const MAX_BLOCKS: usize = 64;

#[derive(Default)]
pub struct Lifetimes {
    /// Whether some marker reaches its slot through other instructions; `None` until someone asks.
    has_indirect_marker: Option<bool>,
}

impl Lifetimes {
    /// Whether the slot is sure to be alive at the end of a block.
    pub fn is_alive_after(&mut self, function: &Function<'_>, slot: Value, block: Block) -> bool {
        let is_marker = |&value: &Value| matches!(function.opcode(value), Opcode::LifetimeStart | Opcode::LifetimeEnd);
        let has_indirect_marker = *self.has_indirect_marker.get_or_insert_with(|| {
            let mut markers = (0..function.value_limit()).map(Value::new).filter(is_marker);
            markers.any(|marker| function.opcode(function.operand(marker, 0)) != Opcode::Alloca)
        });
        if has_indirect_marker || !function.is_static_slot(slot) {
            return false;
        }
        let markers = function.collect(function.users(slot).filter(is_marker));
        if markers.is_empty() {
            return true;
        }
        let (mut blocks, mut searched) = (function.collect([block]), 0);
        while let Some(&block) = blocks.get(searched) {
            searched += 1;
            if markers.iter().any(|&marker| function.block_of(marker) == Some(block)) {
                let last = function.instructions_reversed(block).filter(is_marker).find(|it| markers.contains(it));
                if last.is_some_and(|last| function.opcode(last) == Opcode::LifetimeStart) {
                    continue;
                }
                return false;
            }
            if block == Block::ENTRY || blocks.len() + function.predecessors(block).len() > MAX_BLOCKS {
                return false;
            }
            for source in function.predecessors(block) {
                if !blocks.contains(source) {
                    blocks.push(*source);
                }
            }
        }
        true
    }
}
