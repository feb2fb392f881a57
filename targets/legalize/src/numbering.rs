//! Keeps rules from computing a vector twice in a block, or on every trip of a loop that does not change it. No pass
//! that would mend either runs after the legaliser.

use std::cell::{Cell, OnceCell};

use heddle_plugin::{Block, Function, Inst, Opcode, Value};

/// A collision only costs a repeated instruction.
const SLOTS: usize = 512;

/// The vector instructions made lately. It relies on those of one block being made in their order.
#[derive(Default)]
pub struct Numbering<'l> {
    slots: OnceCell<&'l [Cell<Value>]>,
}

impl<'l> Numbering<'l> {
    /// Whether an instruction may be shared or moved. A comparison has to stand next to its user.
    #[inline]
    pub fn takes(inst: Inst) -> bool {
        use Opcode as O;
        let is_pure = || match inst.opcode {
            O::UDiv | O::SDiv | O::URem | O::SRem => false,
            O::Machine | O::Shuffle | O::InsertElement | O::FNeg | O::FAbs | O::Abs => true,
            opcode => opcode.is_int_binary() || opcode.is_float_binary() || opcode.is_cast(),
        };
        inst.ty.is_vector() && is_pure()
    }

    /// An instruction that does this by the time that `point` runs.
    pub fn insert(&self, function: &mut Function<'l>, point: Value, inst: Inst, operands: &[Value]) -> Value {
        let slots =
            self.slots.get_or_init(|| function.scratch().alloc_slice_fill_clone(SLOTS, &Cell::new(Value::NONE)));
        let words =
            operands.iter().map(|operand| operand.index() as u64).chain([inst.imm, inst.opcode.to_raw().into()]);
        let hash = words.fold(0, |hash: u64, word| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let slot = &slots[(hash >> 40) as usize % SLOTS];

        let block = function.block_of(point).expect("the cursor stands in a block");
        let is_invariant = operands.iter().all(|&operand| function.block_of(operand) != Some(block));
        let point = preheader_end(function, block).filter(|_| is_invariant).unwrap_or(point);
        let is_same = |&known: &Value| {
            function.inst(known) == inst
                && function.operands(known) == operands
                && function.block_of(known) == function.block_of(point)
        };
        let value = slot.get().some().filter(is_same).unwrap_or_else(|| function.before(point).insert(inst, operands));
        slot.set(value);
        value
    }
}

/// The jump into a loop of one block.
fn preheader_end(function: &Function<'_>, block: Block) -> Option<Value> {
    let outside = match *function.predecessors(block) {
        [first, second] if (first == block) != (second == block) => {
            if first == block {
                second
            } else {
                first
            }
        }
        _ => return None,
    };
    Some(function.terminator(outside)).filter(|&end| matches!(function.opcode(end), Opcode::Jump | Opcode::Branch))
}
