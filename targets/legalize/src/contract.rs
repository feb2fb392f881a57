//! `-ffp-contract=fast`: a product and the sum that takes it become one fused operation, if both allow that.

use heddle_plugin::{Flags, Function, Inst, Opcode, Type, Value};

pub fn contract(function: &mut Function<'_>) {
    for sum in (0..function.value_limit()).map(Value::new) {
        let inst = function.inst(sum);
        if !matches!(inst.opcode, Opcode::FAdd | Opcode::FSub)
            || !inst.flags.contains(Flags::CONTRACT)
            || !matches!(inst.ty.lane(), Type::F32 | Type::F64)
        {
            continue;
        }
        // A product from another block may have been hoisted out of a loop.
        let is_product = |&value: &Value| {
            function.opcode(value) == Opcode::FMul
                && function.flags(value).contains(Flags::CONTRACT)
                && function.use_count(value) == 1
                && function.block_of(value) == function.block_of(sum)
        };
        let terms = function.operand_array::<2>(sum);
        let Some(side) = terms.iter().position(is_product) else { continue };
        let [left, right] = function.operand_array(terms[side]);
        let mut operands = [left, right, terms[1 - side]];
        if inst.opcode == Opcode::FSub {
            let negated = &mut operands[if side == 0 { 2 } else { 0 }];
            *negated = function.before(sum).unary(Opcode::FNeg, *negated);
        }
        function.rewrite(sum, Inst::new(Opcode::FMulAdd, inst.ty).with_flags(inst.flags), &operands);
        function.remove(terms[side]);
    }
}
