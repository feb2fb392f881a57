//! Finds the values that are live into and out of each block, by the algorithm that the register allocator uses too.

use heddle_graph::liveness::{self, Definition, Program, UseSite};
use heddle_plugin::analysis::{Dominators, LiveSets, Liveness};
use heddle_plugin::{Block, Function, Opcode, Pass, Value, Zeroable};

pub fn pass() -> Pass {
    Pass::analysis(Liveness::NAME, run)
        .help("Finds where each value is still needed")
        .requires(Dominators::NAME)
        .provides(&Liveness::SETS)
        .provides(&Liveness::VALUES)
        .provides(&Liveness::POSITIONS)
        .printer(print)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let dominators = Dominators::of(function);
    let found = liveness::Liveness::new(&Reachable { function, dominators });
    let sets = function.scratch().alloc_slice_fill_copy(function.block_limit(), LiveSets::zeroed());
    let positions = function.scratch().alloc_slice_fill_copy(function.value_limit(), 0);
    let mut values = function.list();
    let mut position = 1;
    for argument in function.arguments() {
        positions[argument.index()] = position;
    }
    for &block in dominators.preorder() {
        let start = values.len() as u32;
        values.extend(found.live_in(block.to_raw()).map(Value::from_raw));
        let middle = values.len() as u32;
        values.extend(found.live_out(block.to_raw()).map(Value::from_raw));
        sets[block.index()] = LiveSets { start, middle, end: values.len() as u32 };
        position += 1;
        for value in function.instructions(block) {
            position += u32::from(function.opcode(value) != Opcode::Phi);
            positions[value.index()] = position;
        }
    }
    function.set_component(&Liveness::SETS, sets);
    function.set_component(&Liveness::VALUES, &values);
    function.set_component(&Liveness::POSITIONS, positions);
}

fn print(function: &mut Function<'_>) {
    let liveness = Liveness::of(function);
    for block in function.collect(function.blocks()) {
        let name = |&value: &Value| function.value_name(value);
        let [live_in, live_out] = [liveness.live_in(block), liveness.live_out(block)]
            .map(|set| set.iter().map(name).collect::<Vec<_>>().join(" "));
        function.annotate_block(block, &format!("in {{{live_in}}}, out {{{live_out}}}"));
    }
}

/// The reachable part of a function.
struct Reachable<'f, 's> {
    function: &'f Function<'s>,
    dominators: Dominators<'s>,
}

impl Program for Reachable<'_, '_> {
    fn block_count(&self) -> usize {
        self.function.block_limit()
    }

    fn value_count(&self) -> usize {
        self.function.value_limit()
    }

    fn predecessors(&self, block: u32) -> impl Iterator<Item = u32> {
        let all = self.function.predecessors(Block::from_raw(block)).iter();
        all.filter(|&&source| self.dominators.is_reachable(source)).map(|source| source.to_raw())
    }

    fn definition(&self, value: u32) -> Option<Definition> {
        let value = Value::from_raw(value);
        let (block, on_entry) = match self.function.opcode(value) {
            Opcode::Argument => (Block::ENTRY, true),
            opcode => (self.function.block_of(value)?, opcode == Opcode::Phi),
        };
        Some(Definition { block: block.to_raw(), on_entry })
    }

    fn for_each_use(&self, mut visit: impl FnMut(u32, u32, UseSite)) {
        let function = self.function;
        for &block in self.dominators.preorder() {
            for user in function.instructions(block) {
                let operands = function.operands(user).iter();
                if function.opcode(user) != Opcode::Phi {
                    operands.for_each(|operand| visit(operand.to_raw(), block.to_raw(), UseSite::Inside));
                    continue;
                }
                for (operand, &source) in operands.zip(function.predecessors(block)) {
                    if self.dominators.is_reachable(source) {
                        visit(operand.to_raw(), source.to_raw(), UseSite::OnExit);
                    }
                }
            }
        }
    }
}
