//! Removes computations, loads and stores that repeat earlier ones.
//!
//! One walk visits the blocks in the dominator tree's preorder. That order also puts a block after all its
//! predecessors, except along the back edges of loops, so at each instruction everything that can come before it on a
//! first trip is already known. A pure instruction is looked up in a [table](table), a comparison is checked against
//! the [branches](conditions) that lead to it, and a load or store looks back through the earlier [accesses](memory).

mod conditions;
mod memory;
mod table;

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::{Effects, Flags, Function, Opcode, Pass, Value};

use conditions::Conditions;
use memory::Memory;
use table::Table;

pub fn pass() -> Pass {
    Pass::new("gvn", run)
        .help("Reuses values that are already computed, loaded or tested, and removes dead stores")
        .requires(Dominators::NAME)
        .requires(Loops::NAME)
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let dominators = Dominators::of(function);
    let mut table = Table::new(function, dominators);
    let mut conditions = Conditions::new(function, dominators);
    let mut memory = Memory::new(function, dominators);
    let mut reused = 0;
    for &block in dominators.preorder() {
        conditions.enter(function, block);
        memory.enter(block);
        let mut walk = function.walk(block);
        while let Some(value) = walk.next(function) {
            let earlier = match function.opcode(value) {
                Opcode::Phi => only_operand(function, value).or_else(|| table.find_or_add(function, value, block)),
                Opcode::ICmp => match conditions.decide(function, value, block) {
                    Some(truth) => Some(function.bool(truth)),
                    None => table.find_or_add(function, value, block),
                },
                Opcode::Jump | Opcode::Alloca | Opcode::Restrict => None,
                Opcode::Assume => {
                    conditions.assume(function, value, block);
                    None
                }
                Opcode::Branch | Opcode::Switch => {
                    conditions.fold_first_operand(function, value, block);
                    None
                }
                Opcode::Select => {
                    conditions.fold_first_operand(function, value, block);
                    table.find_or_add(function, value, block)
                }
                Opcode::Cttz | Opcode::Ctlz => {
                    if conditions.is_not_zero(function, function.operand(value, 0), block) {
                        function.set_flags(value, Flags::EDGE_POISON);
                    }
                    table.find_or_add(function, value, block)
                }
                Opcode::Load => memory.load(function, value, block),
                Opcode::Freeze => table.find_or_add(function, value, block),
                _ if function.effects(value).without(Effects::TRAPS) == Effects::NONE => {
                    table.find_or_add(function, value, block)
                }
                _ => {
                    memory.other(function, value, block);
                    None
                }
            };
            if let Some(earlier) = earlier {
                function.replace(value, earlier);
                reused += 1;
            }
        }
        memory.leave(block);
    }
    memory.remove_unread_slots(function);
    function.count("reused", reused);
    function.count("dead stores", memory.dead_stores);
}

/// The value that a phi has on every edge, apart from itself.
fn only_operand(function: &Function<'_>, phi: Value) -> Option<Value> {
    let mut others = function.operands(phi).iter().copied().filter(|&operand| operand != phi);
    others.next().filter(|&first| others.all(|other| other == first))
}
