//! Gives integer division the meaning that it has in OpenCL C.
//!
//! Clang writes LLVM's division, for which dividing by zero, or the least number by -1, is undefined behaviour: the
//! optimiser may assume that it never happens, and a processor may trap. In a kernel it only gives some value. So such
//! a divisor is replaced by 1 before anything reasons about it.

use heddle_plugin::expression::{Cursor, Expression};
use heddle_plugin::{Function, IntPredicate, Opcode, Pass, Value};

pub fn pass() -> Pass {
    Pass::new("kernel-division", run).help("Guards integer division, which in a kernel never traps").cacheable()
}

fn run(function: &mut Function<'_>) {
    for value in function.instruction_list() {
        let is_division = matches!(function.opcode(value), Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem);
        if is_division && !function.is_speculatable(value) {
            guard(function, value);
        }
    }
}

fn guard(function: &mut Function<'_>, division: Value) {
    let opcode = function.opcode(division);
    let cursor = Cursor::before(function, division);
    let [dividend, divisor] = cursor.operands(division);
    // An uninitialised divisor must be the same in the test and in the division.
    let divisor = divisor.unary(Opcode::Freeze);
    let safe = match opcode {
        Opcode::UDiv | Opcode::URem => divisor.binary(Opcode::UMax, 1),
        _ => divisor.unless((divisor + 1).icmp(IntPredicate::Ult, 2), 1),
    };
    let mut result = dividend.binary(opcode, safe);
    if opcode == Opcode::SDiv {
        result = result.unless(divisor.icmp(IntPredicate::Eq, -1), -dividend);
    }
    let result = result.value;
    function.copy_source(result, division);
    function.replace(division, result);
}
