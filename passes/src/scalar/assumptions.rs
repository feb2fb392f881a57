//! Removes assumptions once they have been used, so that the loop passes see only code that does something.

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::{Function, Opcode, Pass, Value};

pub fn pass() -> Pass {
    Pass::new("drop-assumptions", run)
        .help("Removes assumptions, and the conditions that only they use")
        .looks_for(&[Opcode::Assume])
        .preserves(Dominators::NAME)
        .preserves(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let all = (0..function.value_limit()).map(Value::new);
    let mut unused = function.collect(all.filter(|&value| function.opcode(value) == Opcode::Assume));
    while let Some(value) = unused.pop() {
        if function.block_of(value).is_some() && function.use_count(value) == 0 && !function.has_side_effects(value) {
            unused.extend_from_slice(function.operands(value));
            function.remove(value);
        }
    }
}
