//! Finds, just before a loop, what is about to be hoisted out of it.
//!
//! `rotate` leaves the header's instructions both in the guard and in the latch, and joins each pair with a phi. Taking
//! the guard's copy for an invariant one dissolves that phi, and lets later passes see that the guard tests the same bound.

use heddle_plugin::{Block, Effects, Function, List, Opcode, Value};

use super::LOOK_BACK;

pub struct Twins<'s> {
    /// The instructions that are sure to have run just before the loop, the latest first.
    earlier: List<'s, Value>,
    /// How many of those follow the last write.
    undisturbed: usize,
}

impl<'s> Twins<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self { earlier: function.list(), undisturbed: 0 }
    }

    pub fn look_back_from(&mut self, function: &Function<'s>, preheader: Block) {
        self.earlier.clear();
        self.earlier.extend(before(function, preheader));
        let writes = |&value: &Value| {
            !matches!(function.opcode(value), Opcode::Jump | Opcode::Branch | Opcode::Switch)
                && function.effects(value).contains(Effects::WRITES)
        };
        self.undisturbed = self.earlier.iter().position(writes).unwrap_or(self.earlier.len());
    }

    /// An earlier instruction that gives what this one would in the preheader.
    pub fn find(&self, function: &Function<'s>, value: Value, effects: Effects) -> Option<Value> {
        let known = if effects.contains(Effects::READS) { &self.earlier[..self.undisturbed] } else { &self.earlier };
        let (inst, operands) = (function.inst(value), function.operands(value));
        known.iter().copied().find(|&other| function.inst(other) == inst && function.operands(other) == operands)
    }
}

/// The last instructions on the only way to the end of a block, the latest first.
pub fn before<'f>(function: &'f Function<'_>, block: Block) -> impl Iterator<Item = Value> + 'f {
    let only_predecessor = |&block: &Block| match *function.predecessors(block) {
        [only] => Some(only),
        _ => None,
    };
    let chain = std::iter::successors(Some(block), only_predecessor);
    chain.flat_map(|block| function.instructions_reversed(block)).take(LOOK_BACK)
}

/// Replaces the phis that have one value on both edges. Says whether there were any.
pub fn dissolve_phis(function: &mut Function<'_>, header: Block) -> bool {
    let (mut walk, mut found) = (function.walk(header), false);
    while let Some(phi) = walk.next(function).filter(|&value| function.opcode(value) == Opcode::Phi) {
        if let &[one, other] = function.operands(phi)
            && one == other
            && one != phi
        {
            function.replace(phi, one);
            found = true;
        }
    }
    found
}
