//! What it costs each trip to compute a 64-bit value that follows one counter.

use heddle_plugin::toolkit::Induction;
use heddle_plugin::{Block, Function, Opcode, Value, ValueMap};

/// A longer computation is left alone.
const MAX_LENGTH: u8 = 16;

/// A value that a chain of instructions makes of a counter and invariants.
#[derive(Clone, Copy)]
pub struct Chain {
    pub counter: Induction,
    /// The instructions that each trip spends on it, beyond an addressing mode.
    pub cost: u8,
    length: u8,
}

/// The chains of one loop at a time.
pub struct Costs<'s> {
    header: Block,
    chains: ValueMap<'s, Option<(Block, Chain)>>,
}

impl<'s> Costs<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self { header: Block::NONE, chains: ValueMap::new(function.scratch(), 0, None) }
    }

    pub fn of(&self, value: Value) -> Option<Chain> {
        self.chains[value].filter(|&(header, _)| header == self.header).map(|(_, chain)| chain)
    }

    /// Turns to the loop with these blocks. `is_affine` and `is_invariant` say what its values are.
    pub fn analyse(
        &mut self,
        function: &Function<'s>,
        blocks: &[Block],
        counters: &[Induction],
        is_affine: impl Fn(Value) -> bool,
        is_invariant: impl Fn(Value) -> bool,
    ) {
        self.header = blocks[0];
        for &counter in counters {
            self.chains[counter.phi] = Some((self.header, Chain { counter, cost: 0, length: 0 }));
        }
        for value in blocks.iter().flat_map(|&block| function.instructions(block)) {
            if let Some(chain) = self.extend(function, value, &is_invariant).filter(|_| is_affine(value)) {
                self.chains[value] = Some((self.header, chain));
            }
        }
    }

    fn extend(&self, function: &Function<'s>, value: Value, is_invariant: impl Fn(Value) -> bool) -> Option<Chain> {
        let (inst, &[left, right]) = (function.inst(value), function.operands(value)) else { return None };
        let (chain, is_left) = match (self.of(left), self.of(right)) {
            (Some(chain), None) if is_invariant(right) => (chain, true),
            (None, Some(chain)) if is_invariant(left) => (chain, false),
            _ => return None,
        };
        let cost = match inst.opcode {
            Opcode::Add => 1,
            Opcode::Sub | Opcode::Shl if is_left => 1,
            Opcode::Sub | Opcode::Mul => 2,
            Opcode::PtrAdd if is_left => u8::from(!function.is_constant(right) && chain.length > 0),
            Opcode::PtrAdd if function.target().is_index_scale(inst.imm) => 0,
            Opcode::PtrAdd => 2,
            _ => return None,
        };
        (chain.length < MAX_LENGTH).then_some(Chain { cost: chain.cost + cost, length: chain.length + 1, ..chain })
    }
}
