//! How likely each way out of a block is.
//!
//! A `Branch` has a [probability](crate::Inst::probability). Any other terminator has [`WEIGHTS`] on its edges, and so
//! does a `Branch` that a profile has counted.

use crate::lasting::WEIGHTS;
use crate::{Block, FloatPredicate, Function, IntPredicate, Opcode, Value};

const SELDOM: f32 = 0.375;
const LEAST: f32 = 1.0 / 65536.0;
const UNEXPECTED: f32 = 1.0 / 2000.0;

/// The weight of each edge out of a block, if the program gives any.
#[inline]
pub fn weights<'f>(function: &'f Function<'_>, block: Block) -> Option<&'f [u64]> {
    Some(function.edge_items(&WEIGHTS, block)).filter(|weights| weights.iter().any(|&weight| weight != 0))
}

/// Says how often each edge out of a block is taken, relative to the others.
pub fn set_weights(function: &mut Function<'_>, block: Block, weights: &[u64]) {
    function.edge_items_mut(&WEIGHTS, block).copy_from_slice(weights);
    let terminator = function.terminator(block);
    if let (Opcode::Branch, &[first, second]) = (function.opcode(terminator), weights) {
        let probability = (first | second != 0).then(|| first as f32 / (first as f32 + second as f32));
        function.set_inst(terminator, function.inst(terminator).with_probability(probability));
    }
}

/// What the program says of a `Branch`, by its weights or by an `Expect`.
#[inline]
pub fn stated_probability(function: &Function<'_>, branch: Value) -> Option<f32> {
    if let Some(probability) = function.inst(branch).probability() {
        return Some(probability);
    }
    // The counts of a profile stay on the edges when a pass makes the branch anew.
    if let &[first @ (1..), second @ (1..)] =
        function.block_of(branch).map_or(&[][..], |it| function.edge_items(&WEIGHTS, it))
    {
        return Some((first as f32 / (first as f32 + second as f32)).clamp(LEAST, 1.0 - LEAST));
    }
    let condition = function.operand(branch, 0);
    let (tested, bound, predicate) = match function.opcode(condition) {
        Opcode::ICmp => {
            let [left, right] = function.operand_array(condition);
            (left, function.const_bits(right)?, function.inst(condition).int_predicate())
        }
        _ => (condition, 0, IntPredicate::Ne),
    };
    if function.opcode(tested) != Opcode::Expect {
        return None;
    }
    let likely = function.const_bits(function.operand(tested, 1))?;
    Some(if predicate.evaluate(function.ty(tested), likely, bound) { 1.0 - UNEXPECTED } else { UNEXPECTED })
}

/// A guess from a branch's condition: things are seldom equal, and seldom negative.
#[inline]
pub fn guessed_probability(function: &Function<'_>, condition: Value) -> f32 {
    use IntPredicate as P;
    let inst = function.inst(condition);
    match inst.opcode {
        Opcode::ICmp => {
            let [left, right] = function.operand_array(condition);
            let is_flag_test = function.opcode(left) == Opcode::And;
            match (inst.int_predicate(), function.const_signed(right)) {
                (P::Eq | P::Ne, Some(0)) if is_flag_test => 0.5,
                (P::Eq, _) | (P::Slt, Some(0 | 1)) | (P::Sle, Some(0)) => SELDOM,
                (P::Ne, _) | (P::Sgt, Some(-1 | 0)) | (P::Sge, Some(0)) => 1.0 - SELDOM,
                _ => 0.5,
            }
        }
        Opcode::FCmp => match inst.float_predicate() {
            FloatPredicate::Oeq | FloatPredicate::Uno => SELDOM,
            FloatPredicate::Une | FloatPredicate::Ord => 1.0 - SELDOM,
            _ => 0.5,
        },
        _ => 0.5,
    }
}
