//! Counts the calls of each function, and prints the counts to standard error at exit.
//!
//! It runs before anything is inlined, so the counts are those of the source at every level. They are atomic, so they
//! are exact with threads too.

#![forbid(unsafe_code)]

use heddle_plugin::{
    Access, AtomicOp, AtomicOrdering, Attributes, Block, Function, IntPredicate, Linkage, Module, Pass, Pointer,
    Signature, Stage, Symbol, Type, Variable,
};

/// The table has a row for each function: its count, and a pointer to its name.
const ROW_BYTES: u64 = 16;
const NAME_OFFSET: u64 = 8;
const STANDARD_ERROR: i64 = 2;
/// After the program's own destructors, whose calls count too.
const DESTRUCTOR_PRIORITY: u16 = 1;

heddle_plugin::export!([Pass::module("profile", instrument)
    .help("Counts the calls of each function, and prints the counts at exit")
    .integer_option("least", 1, "Leave out functions with fewer calls than this")
    .stage(Stage::Start)]);

fn instrument(module: &mut Module) {
    let functions = module.functions().iter().copied();
    let is_naked = |function| module.symbol_info(function).signature.attributes().contains(Attributes::NAKED);
    let functions = module.collect(functions.filter(|&function| !is_naked(function)));
    if functions.is_empty() {
        return;
    }
    let rows = || (0..).step_by(ROW_BYTES as usize).zip(&functions);
    let names = module.collect(rows().map(|(row, &function)| Pointer {
        offset: row + NAME_OFFSET,
        target: module.add_string(module.symbol_name(function)),
        addend: 0,
    }));
    let size = functions.len() as u64 * ROW_BYTES;
    let table = module.add_variable(&Variable::new("profile.table", size, 8).pointers(&names));

    for (row, &function) in rows() {
        module.edit(function, |function| {
            let (count, one) = (function.address(table, row as i32), function.int(Type::I64, 1));
            function.at_start(Block::ENTRY).atomic(AtomicOp::Add, count, one, AtomicOrdering::Monotonic);
        });
    }
    let report = module.add_function("profile.report", Signature::new(Type::VOID, &[]), Linkage::Internal);
    module.edit(report, |function| print_rows(function, table, size));
    module.add_destructor(report, DESTRUCTOR_PRIORITY);
}

/// `for (row = table; row != end; row++) if (row->count >= least) dprintf(2, format, row->count, row->name);`
fn print_rows(function: &mut Function, table: Symbol, size: u64) {
    let [test, print, next, done] = std::array::from_fn(|_| function.add_block());
    let (start, end) = (function.address(table, 0), function.address(table, size as i32));
    let least = function.bits(Type::I64, function.option("least"));
    let (stream, format) = (function.int(Type::I32, STANDARD_ERROR), function.string("%12llu  %s\n"));
    let dprintf = function.declare("dprintf", Signature::variadic(Type::I32, &[Type::I32, Type::PTR]));
    function.set_jump(Block::ENTRY, test);

    let row = function.add_phi(test, Type::PTR, &[start]);
    let mut code = function.at_end(test);
    let count = code.load(Type::I64, row, Access::aligned(8));
    let is_shown = code.icmp(IntPredicate::Uge, count, least);
    function.set_branch(test, is_shown, print, next);

    let mut code = function.at_end(print);
    let name = code.offset(row, NAME_OFFSET as i64);
    let name = code.load(Type::PTR, name, Access::aligned(8));
    code.call(dprintf, &[stream, format, count, name]);
    function.set_jump(print, next);

    let mut code = function.at_end(next);
    let following = code.offset(row, ROW_BYTES as i64);
    let is_last = code.icmp(IntPredicate::Eq, following, end);
    function.set_branch(next, is_last, done, test);
    function.set_operand(row, function.predecessor_index(next, 1), following);
    function.set_return(done, None);
}
