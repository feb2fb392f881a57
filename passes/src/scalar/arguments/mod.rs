//! Applies what is known across calls: constant arguments and results, narrow arguments, those that nothing reads, and
//! pointers that can be passed [by value](by_value).
//!
//! Only the last changes a signature. What is ignored becomes poison, which takes no instruction to pass or to return,
//! and `sccp` and `simplify-late` remove what computed it.

mod by_value;

use heddle_plugin::toolkit::Interval;
use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::{Function, Opcode, Pass, Symbol, Tail, Value};

pub fn pass() -> Pass {
    Pass::new("propagate-arguments", run)
        .help("Folds the arguments and results that are always one constant, drops those that nothing reads, and passes small values in place of pointers to them")
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let ignored = function.ignored_params(function.symbol());
    for index in 0..function.arguments().len() {
        let argument = function.arguments()[index];
        if ignored.unbounded_shr(index as u32) & 1 != 0 {
            function.forget_value(argument);
        }
        if function.use_count(argument) != 0
            && let Some(constant) = function.constant_argument(index)
        {
            function.replace_uses(argument, constant);
            function.count("constant arguments", 1);
        }
    }
    promise_widths(function);
    let is_result_ignored = function.is_result_ignored();
    for value in (0..function.value_limit()).map(Value::new) {
        match function.opcode(value) {
            Opcode::Call | Opcode::Invoke if function.inst(value).tail() != Tail::Must => improve_call(function, value),
            Opcode::Ret if is_result_ignored => drop_result(function, value),
            _ => {}
        }
    }
    by_value::receive(function);
}

/// Gives a range to each parameter whose high bits all callers leave zero, as with a character in an `int`.
fn promise_widths(function: &mut Function<'_>) {
    let mut parts = None;
    for (index, param) in function.signature().params().enumerate() {
        if let Some(width) = function.argument_width(index)
            && (param.size, param.align) == (0, 0)
        {
            let range = Interval { first: Int::new(param.ty, 0), last: Int::new(param.ty, (1 << width) - 1) };
            parts.get_or_insert_with(|| function.signature().parts()).params[index].set_range(range);
            function.count("narrow arguments", 1);
        }
    }
    if let Some(parts) = parts {
        function.set_attributes(parts.intern());
    }
}

fn improve_call(function: &mut Function<'_>, call: Value) {
    let Some(callee) = function.direct_callee(call).filter(|&it| function.symbol_info(it).is_defined()) else { return };
    // The callee may have been told that nothing reads its result.
    if function.has_locations()
        && function.symbol_info(callee).linkage.is_local()
        && function.users(call).all(|user| function.opcode(user) == Opcode::Ret)
    {
        function.forget_value(call);
    }
    drop_unneeded(function, call, callee);
    by_value::pass(function, call, callee);
}

fn drop_unneeded(function: &mut Function<'_>, call: Value, callee: Symbol) {
    let ignored = function.ignored_params(callee);
    let result = function.findings(callee).and_then(|found| found.constant_result());
    if ignored == 0 && result.is_none() || function.matching_callee(call).is_none() {
        return;
    }
    for index in (0..63).filter(|index| ignored >> index & 1 != 0) {
        let poison = function.poison(function.ty(function.operand(call, index + 1)));
        function.set_operand(call, index + 1, poison);
    }
    function.count("ignored arguments", ignored.count_ones() as usize);
    // Where the result is only returned, the call can be a jump.
    let is_used_here = function.users(call).any(|user| function.opcode(user) != Opcode::Ret);
    if let Some(bits) = result.filter(|_| is_used_here) {
        let constant = function.bits(function.ty(call), bits);
        function.replace_uses(call, constant);
        function.count("constant results", 1);
    }
}

fn drop_result(function: &mut Function<'_>, exit: Value) {
    let result = function.operand(exit, 0);
    // The result of a call stays, since the call may be a jump, or have to be one.
    let sources = if function.opcode(result) == Opcode::Phi { function.operands(result) } else { &[result] };
    if !sources.iter().any(|&source| function.opcode(source) == Opcode::Call) {
        let poison = function.poison(function.ty(result));
        function.set_operand(exit, 0, poison);
        function.count("ignored results", 1);
    }
}
