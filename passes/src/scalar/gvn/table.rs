//! The pure instructions seen so far, by what they compute.
//!
//! The table has no scopes. In the dominator tree's preorder, an entry that does not dominate the current block will
//! never dominate another, so the newcomer simply takes its place.

use heddle_plugin::analysis::Dominators;
use heddle_plugin::{Block, Flags, Function, Opcode, Value};

pub struct Table<'s> {
    /// Open addressing, at most two thirds full. The hash spares most looks at an instruction that does not match.
    slots: &'s mut [(u32, Value)],
    dominators: Dominators<'s>,
}

impl<'s> Table<'s> {
    pub fn new(function: &Function<'s>, dominators: Dominators<'s>) -> Self {
        let capacity = (function.instruction_count() * 3 / 2 + 1).next_power_of_two();
        Self { slots: function.scratch().alloc_slice_fill_copy(capacity, (0, Value::NONE)), dominators }
    }

    /// An equal value that dominates this one, which stands in `block`. If there is none, this one is remembered.
    pub fn find_or_add(&mut self, function: &mut Function<'s>, value: Value, block: Block) -> Option<Value> {
        let hash = hash(function, value, block);
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        while let (found_hash, found) = self.slots[index]
            && found != Value::NONE
        {
            if found_hash == hash && compute_alike(function, found, value) {
                if function.block_of(found).is_none_or(|home| !self.dominators.dominates(home, block)) {
                    break;
                }
                // The survivor may promise only what both did.
                let shared = function.flags(found) & function.flags(value);
                if shared != function.flags(found) {
                    function.set_flags(found, shared);
                }
                return Some(found);
            }
            index = (index + 1) & mask;
        }
        self.slots[index] = (hash, value);
        None
    }
}

fn hash(function: &Function<'_>, value: Value, block: Block) -> u32 {
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let inst = function.inst(value);
    let detail = if inst.opcode == Opcode::Phi { block.to_raw().into() } else { inst.imm };
    let head = mix(u64::from(inst.opcode.to_raw()) << 32 | u64::from(inst.ty.to_raw()), detail);
    let whole = match *function.operands(value) {
        [left, right] => mix(head, u64::from(left.min(right).to_raw()) << 32 | u64::from(left.max(right).to_raw())),
        ref operands => operands.iter().fold(head, |hash, operand| mix(hash, operand.to_raw().into())),
    };
    (whole >> 32) as u32
}

fn compute_alike(function: &Function<'_>, first: Value, second: Value) -> bool {
    let inst = function.inst(first).with_flags(Flags::NONE);
    let (ours, theirs) = (function.operands(first), function.operands(second));
    let may_swap = inst.opcode.is_commutative() || (inst.opcode == Opcode::ICmp && inst.int_predicate().is_equality());
    inst == function.inst(second).with_flags(Flags::NONE)
        && (ours == theirs || (may_swap && ours.iter().eq(theirs.iter().rev())))
        && match inst.opcode {
            Opcode::Phi => function.block_of(first) == function.block_of(second),
            // Its flags ask for a better answer, which dropping them would lose.
            Opcode::ObjectSize => function.flags(first) == function.flags(second),
            Opcode::Call => !function.must_not_merge(first),
            _ => true,
        }
}
