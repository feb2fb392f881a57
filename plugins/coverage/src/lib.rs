//! Edge coverage, through the callbacks of clang's `-fsanitize-coverage=trace-pc-guard`.
//!
//! Once critical edges are split, an edge has run exactly when some block has. Each block gets a 32-bit guard, and
//! passes its address to `__sanitizer_cov_trace_pc_guard`. A constructor hands all the module's guards to
//! `__sanitizer_cov_trace_pc_guard_init`. A fuzzer's runtime defines both.

#![forbid(unsafe_code)]

use heddle_plugin::{
    Attributes, Block, Function, Linkage, List, Module, Opcode, Pass, Signature, Stage, Symbol, Type, Variable,
};

const GUARD_BYTES: i32 = 4;
/// As in clang: before the program's own constructors, which have guards too.
const CONSTRUCTOR_PRIORITY: u16 = 2;

heddle_plugin::export!([Pass::module("coverage", instrument)
    .help("Reports each edge that runs to a fuzzer's trace-pc-guard callbacks")
    // After inlining, so that each inlined copy has edges of its own.
    .stage(Stage::Late)]);

fn instrument(module: &mut Module) {
    let functions = module.functions().iter().copied();
    let functions = module.collect(functions.filter(|&function| is_wanted(module, function)));
    let mut count = 0;
    for &function in &functions {
        module.edit(function, |function| {
            split_critical_edges(function);
            count += guarded_blocks(function).len();
        });
    }
    if count == 0 {
        return;
    }
    module.count("guards", count);

    let guards = module.add_variable(&Variable::new("coverage.guards", count as u64 * GUARD_BYTES as u64, 4));
    let trace = module.declare("__sanitizer_cov_trace_pc_guard", Signature::new(Type::VOID, &[Type::PTR]));
    let mut offset = 0;
    for &function in &functions {
        module.edit(function, |function| {
            for block in guarded_blocks(function) {
                let guard = function.address(guards, offset);
                function.at_start(block).call(trace, &[guard]);
                offset += GUARD_BYTES;
            }
        });
    }
    add_constructor(module, guards, offset);
}

fn is_wanted(module: &Module, function: Symbol) -> bool {
    let signature = module.symbol_info(function).signature;
    !module.symbol_name(function).starts_with("__sanitizer_")
        && !signature.attributes().contains(Attributes::NAKED)
        && signature.attribute("nosanitize_coverage").is_none()
}

fn split_critical_edges(function: &mut Function) {
    for block in function.block_list() {
        // Other edges must lead straight to a landing pad, or to a block whose address is known.
        let splittable = match function.opcode(function.terminator(block)) {
            Opcode::Branch | Opcode::Switch => function.successors(block).len(),
            Opcode::Invoke => 1,
            _ => 0,
        };
        for edge in 0..splittable {
            if function.predecessors(function.successors(block)[edge]).len() > 1 {
                function.split_edge(block, edge);
            }
        }
    }
}

fn guarded_blocks<'s>(function: &Function<'s>) -> List<'s, Block> {
    let can_run = |&block: &Block| function.opcode(function.first_insertion_point(block)) != Opcode::Unreachable;
    function.collect(function.blocks().filter(can_run))
}

fn add_constructor(module: &mut Module, guards: Symbol, size: i32) {
    let init = module.declare("__sanitizer_cov_trace_pc_guard_init", Signature::new(Type::VOID, &[Type::PTR; 2]));
    let constructor = module.add_function("coverage.init", Signature::new(Type::VOID, &[]), Linkage::Internal);
    module.edit(constructor, |function| {
        let range = [function.address(guards, 0), function.address(guards, size)];
        function.at_end(Block::ENTRY).call(init, &range);
        function.set_return(Block::ENTRY, None);
    });
    module.add_constructor(constructor, CONSTRUCTOR_PRIORITY);
}
