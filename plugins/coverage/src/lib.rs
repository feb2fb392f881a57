//! Edge coverage, through the callbacks of clang's `-fsanitize-coverage=trace-pc-guard`.
//!
//! Once critical edges are split, an edge has run exactly when some block has. Each block gets a 32-bit guard, and
//! passes its address to `__sanitizer_cov_trace_pc_guard`. A constructor hands all the module's guards to
//! `__sanitizer_cov_trace_pc_guard_init`. A fuzzer's runtime defines both.
//!
//! With `-flto` it runs once, on the linked program. An executable's guards then start as their numbers, which count
//! through all its files.

#![forbid(unsafe_code)]

use heddle_plugin::{
    Access, Attributes, Block, Function, IntPredicate, Linkage, List, Module, Opcode, Pass, Signature, Stage, Symbol,
    Type, Variable,
};

const GUARD_BYTES: i32 = 4;
/// As in clang: before the program's own constructors, which have guards too.
const CONSTRUCTOR_PRIORITY: u16 = 2;

heddle_plugin::export!([Pass::module("coverage", instrument)
    .help("Reports each edge that runs to a fuzzer's trace-pc-guard callbacks")
    .integer_option("first", 1, "The number of a whole program's first edge; 0 leaves the numbers to the runtime")
    // After inlining, so that each inlined copy has edges of its own.
    .stage(Stage::Late)
    .stage(Stage::Late)
    .at_link_time()]);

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

    let first: u32 = if module.is_whole_program() { module.option("first") } else { 0 };
    let numbers = if first == 0 { 0..0 } else { first..first.saturating_add(count as u32) };
    let contents = module.collect(numbers.clone().flat_map(u32::to_le_bytes));
    let guards = Variable::new("coverage.guards", count as u64 * GUARD_BYTES as u64, 4).bytes(&contents);
    let guards = module.add_variable(&guards);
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
    add_constructor(module, guards, offset, numbers.last());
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

fn add_constructor(module: &mut Module, guards: Symbol, size: i32, last_number: Option<u32>) {
    let init = module.declare("__sanitizer_cov_trace_pc_guard_init", Signature::new(Type::VOID, &[Type::PTR; 2]));
    let constructor = module.add_function("coverage.init", Signature::new(Type::VOID, &[]), Linkage::Internal);
    module.edit(constructor, |function| {
        let range = [function.address(guards, 0), function.address(guards, size)];
        function.at_end(Block::ENTRY).call(init, &range);
        function.set_return(Block::ENTRY, None);
        if let Some(last) = last_number {
            size_map_of_afl(function, last);
        }
    });
    module.add_constructor(constructor, CONSTRUCTOR_PRIORITY);
}

/// AFL++ sizes its map by the last number that it has given out, and gives none to guards that have one.
fn size_map_of_afl(function: &mut Function, last: u32) {
    let variable = Variable::new("__afl_final_loc", 4, 4).declared().linkage(Linkage::ExternalWeak);
    let variable = function.add_variable(&variable);
    let [place, null] = [function.address(variable, 0), function.zero(Type::PTR)];
    let last = function.int(Type::I32, last.into());
    let (done, raise) = (function.split_block(function.terminator(Block::ENTRY)), function.add_block());
    let is_there = function.at_end(Block::ENTRY).icmp(IntPredicate::Ne, place, null);
    function.set_branch(Block::ENTRY, is_there, raise, done);
    let mut code = function.at_end(raise);
    let known = code.load(Type::I32, place, Access::aligned(4));
    let greater = code.binary(Opcode::UMax, known, last);
    code.store(place, greater, Access::aligned(4));
    function.set_jump(raise, done);
}
