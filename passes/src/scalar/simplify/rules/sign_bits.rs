//! How far the sign of an integer reaches.

use heddle_plugin::Opcode;
use heddle_plugin::toolkit::fold::Int;

use super::language::{Graph, Term};

/// How many of the highest bits are sure to be the same; at least 1.
pub(super) fn sign_bits(graph: &impl Graph, term: Term) -> u64 {
    sign_bits_within(graph, term, 3)
}

fn sign_bits_within(graph: &impl Graph, term: Term, depth: u32) -> u64 {
    let (known, width) = (graph.known(term), term.width());
    let leading = |bits: Int| u64::from((bits.bits << (64 - width)).leading_ones());
    let operand = |index| sign_bits_within(graph, graph.operand(term, index), depth - 1);
    let by_shape = match term.opcode {
        _ if depth == 0 => 1,
        Opcode::SExt => operand(0) + width - graph.operand(term, 0).width(),
        Opcode::AShr => operand(0).saturating_add(graph.known(graph.operand(term, 1)).sure.bits),
        Opcode::And | Opcode::Or | Opcode::Xor | Opcode::SMin | Opcode::SMax => operand(0).min(operand(1)),
        Opcode::Select => operand(1).min(operand(2)),
        Opcode::Add | Opcode::Sub => operand(0).min(operand(1)) - 1,
        Opcode::Mul => (operand(0) + operand(1)).saturating_sub(width + 1),
        _ => 1,
    };
    by_shape.max(leading(known.sure)).max(leading(!known.possible)).clamp(1, width)
}
