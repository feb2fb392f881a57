//! Rewrites integer operations by identities that mix arithmetic with bit operations.

use fastrand::Rng;
use heddle_plugin::{Builder, Function, Opcode, Value};

use crate::by_chance;

/// `a OP b` is `(a LEFT b) OUTER (a RIGHT b)`, given here as `(OP, [LEFT, OUTER, RIGHT])`.
const IDENTITIES: [(Opcode, [Opcode; 3]); 7] = [
    (Opcode::Add, [Opcode::Or, Opcode::Add, Opcode::And]),
    (Opcode::And, [Opcode::Or, Opcode::Sub, Opcode::Xor]),
    (Opcode::And, [Opcode::Add, Opcode::Sub, Opcode::Or]),
    (Opcode::Or, [Opcode::Xor, Opcode::Add, Opcode::And]),
    (Opcode::Or, [Opcode::Add, Opcode::Sub, Opcode::And]),
    (Opcode::Xor, [Opcode::Or, Opcode::Sub, Opcode::And]),
    (Opcode::Xor, [Opcode::Or, Opcode::Xor, Opcode::And]),
];

pub fn run(function: &mut Function, random: &mut Rng, percent: u64) {
    for value in function.instruction_list() {
        let opcode = function.opcode(value);
        let is_known = opcode == Opcode::Sub || IDENTITIES.iter().any(|&(known, _)| known == opcode);
        if !is_known || function.ty(value).bits() < 8 || !by_chance(random, percent) {
            continue;
        }
        let operands = function.operand_array(value);
        let code = &mut function.before(value);
        // Each operand is about to be read twice, and two reads of an undefined value need not agree.
        let [a, b] = operands.map(|operand| match code.opcode(operand) {
            Opcode::Const => operand,
            _ => code.unary(Opcode::Freeze, operand),
        });
        let disguised = match opcode {
            // a - b = !(!a + b)
            Opcode::Sub => {
                let inverse = code.binary_int(Opcode::Xor, a, -1);
                let sum = expand(code, random, Opcode::Add, inverse, b);
                code.binary_int(Opcode::Xor, sum, -1)
            }
            _ => expand(code, random, opcode, a, b),
        };
        function.copy_source(disguised, value);
        function.replace(value, disguised);
        function.count("operations disguised", 1);
    }
}

fn expand(code: &mut Builder, random: &mut Rng, opcode: Opcode, a: Value, b: Value) -> Value {
    let choices = code.collect(IDENTITIES.iter().filter(|&&(known, _)| known == opcode));
    let [left, outer, right] = choices[random.u32(..choices.len() as u32) as usize].1;
    let (left, right) = (code.binary(left, a, b), code.binary(right, a, b));
    code.binary(outer, left, right)
}
