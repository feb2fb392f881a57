//! Peephole rules: the table, the language that it is written in, and what its guards and results call.

mod conditions;
mod demanded;
mod divide;
pub(super) mod language;
mod sign_bits;
mod table;
#[cfg(test)]
mod tests;

pub(super) use conditions::{Test, decide, membership};

use heddle_plugin::{Inst, Opcode};

use language::{Graph, Loaded, Match, Term};

/// Rewrites an instruction whose operands are words and whose constant, if it has one, is on the right where it can be.
#[inline]
pub(super) fn apply(graph: &mut impl Graph, root: Term, operands: &[Term; 3]) -> Option<Match> {
    if let Some(found) = table::first_match(graph, root, Loaded(operands)) {
        return Some(found);
    }
    // A pattern keeps its deeper side on the left, so the other order matters only if the right side has a shape.
    let right = operands[1].opcode;
    if right.is_constant() || matches!(right, Opcode::Argument | Opcode::Load | Opcode::Phi | Opcode::Call) {
        return None;
    }
    let mirror = Term { inst: mirrored(root.inst)?, ..root };
    table::first_match(graph, mirror, Loaded(&[operands[1], operands[0], operands[2]]))
}

/// The operation that gives the same result from swapped operands.
#[inline]
pub(super) fn mirrored(inst: Inst) -> Option<Inst> {
    match inst.opcode {
        Opcode::ICmp => Some(inst.with_imm(inst.int_predicate().swapped().to_raw().into())),
        Opcode::FCmp => Some(inst.with_imm(inst.float_predicate().swapped().to_raw().into())),
        opcode => opcode.is_commutative().then_some(inst),
    }
}
