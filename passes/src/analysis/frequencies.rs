//! Estimates how often each block runs, by the model that the back ends use too.

use std::cell::RefCell;

use heddle_graph::frequency::{self, Branches};
use heddle_graph::loops::Forest;
use heddle_plugin::analysis::{Frequencies, Loops};
use heddle_plugin::bytemuck::cast_slice;
use heddle_plugin::toolkit::branches::{self, guessed_probability, stated_probability};
use heddle_plugin::{Attributes, Block, Function, Opcode, Pass};

pub fn pass() -> Pass {
    Pass::analysis(Frequencies::NAME, run)
        .help("Estimates how often each block runs")
        .requires(Loops::NAME)
        .provides(&Frequencies::BLOCKS)
        .printer(print)
        .cacheable()
}

thread_local! {
    /// Kept only for its memory.
    static MODEL: RefCell<frequency::Frequencies> = RefCell::default();
}

fn run(function: &mut Function<'_>) {
    if function.successors(Block::ENTRY).is_empty() {
        return function.set_component(&Frequencies::BLOCKS, &[1.0]);
    }
    MODEL.with_borrow_mut(|model| {
        let forest = Forest {
            nodes: cast_slice(function.component(&Loops::NODES)),
            loops: cast_slice(function.component(&Loops::LOOPS)),
            order: cast_slice(function.component(&Loops::BLOCKS)),
        };
        model.estimate(&Edges(function), forest);
        function.set_component(&Frequencies::BLOCKS, model.of_nodes());
    });
}

fn print(function: &mut Function<'_>) {
    let frequencies = Frequencies::of(function);
    for block in function.block_list() {
        function.annotate_block(block, &format!("runs {:.3} times", frequencies.get(block)));
    }
}

struct Edges<'f, 's>(&'f Function<'s>);

impl Branches for Edges<'_, '_> {
    #[inline]
    fn successors(&self, node: u32) -> &[u32] {
        cast_slice(self.0.successors(Block::from_raw(node)))
    }

    fn weigh(&self, node: u32, weights: &mut [f32]) -> bool {
        let (function, terminator) = (self.0, self.0.terminator(Block::from_raw(node)));
        if function.opcode(terminator) != Opcode::Branch {
            let Some(stated) = branches::weights(function, Block::from_raw(node)) else { return false };
            weights.iter_mut().zip(stated).for_each(|(weight, &stated)| *weight = stated.max(1) as f32);
            return true;
        }
        let stated = stated_probability(function, terminator);
        let first = stated.unwrap_or_else(|| guessed_probability(function, function.operand(terminator, 0)));
        weights.copy_from_slice(&[first, 1.0 - first]);
        stated.is_some()
    }

    /// Whether the block handles an exception, ends the program, or ends in a call that is declared rare.
    fn is_cold(&self, node: u32) -> bool {
        let (function, block) = (self.0, Block::from_raw(node));
        let terminator = function.terminator(block);
        let is_cold_call = |value| {
            function.opcode(value) == Opcode::Call && function.call_attributes(value).contains(Attributes::COLD)
        };
        let is_pad = |&source: &Block| {
            function.opcode(function.terminator(source)) == Opcode::Invoke && function.successors(source)[1] == block
        };
        matches!(function.opcode(terminator), Opcode::Unreachable | Opcode::Resume)
            || function.previous(terminator).is_some_and(is_cold_call)
            || function.personality().is_some() && function.predecessors(block).first().is_some_and(is_pad)
    }
}
