//! Follows untrusted values to the calls that must not get them.
//!
//! `taint` labels values at `start`, while the IR is still the source's: the result of each source, and all that is
//! computed from one, through local variables too. `taint-check` looks at the sinks at `late`. By then a source may have
//! been inlined away, and its users copied, folded and merged. The labels have followed, since they are a lasting
//! component. A function tells its callers the labels of its result through another.
//!
//! A label is the set of the sources that a value may come from, a bit each. Memory other than local variables is not
//! followed, nor are branches, nor the arguments of a call that is not inlined.

#![forbid(unsafe_code)]

use heddle_plugin::lasting::{Lasting, Merge};
use heddle_plugin::{Function, Module, Opcode, Pass, Signature, Stage, Symbol, Type, Value, ValueMap};

const LABELS: Lasting<Value, u32> = Lasting::on_values("taint").merged_by(Merge::Union);
const RESULT: Lasting<Symbol, u32> = Lasting::on_symbols("taint.result");

heddle_plugin::export!([
    Pass::new("taint", label)
        .help("Labels the values that come from untrusted sources")
        .text_option("sources", "getchar,fgetc,getenv", "The functions whose results are untrusted, up to 32")
        .lasting(&LABELS)
        .lasting(&RESULT)
        .stage(Stage::Start)
        .cacheable(),
    Pass::new("taint-check", check)
        .help("Reports the sinks that get untrusted values")
        .text_option("sinks", "system,malloc,execv", "The functions that must not get them")
        .text_option("handler", "", "Instead of warning, call this `void (const char *sink, unsigned labels)` first")
        .lasting(&LABELS)
        .lasting(&RESULT)
        .stage(Stage::Late)
        .cacheable(),
]);

fn position(module: &Module, option: &str, function: Symbol) -> Option<usize> {
    module.option_text(option).split(',').position(|name| name == module.symbol_name(function))
}

fn callee(function: &Function, value: Value) -> Option<Symbol> {
    function.opcode(value).is_call().then(|| function.direct_callee(value))?
}

/// The local variable that an address points into.
fn slot_of(function: &Function, mut address: Value) -> Option<Value> {
    // Unreachable code may have a cycle.
    for _ in 0..function.value_limit() {
        match function.opcode(address) {
            Opcode::PtrAdd => address = function.operand(address, 0),
            Opcode::Alloca => return Some(address),
            _ => break,
        }
    }
    None
}

fn label(function: &mut Function) {
    let of_source =
        |function: &Function, symbol| position(function, "sources", symbol).map_or(0, |bit| 1 << (bit % 32));
    for call in function.instruction_list() {
        let Some(callee) = callee(function, call) else { continue };
        let labels = of_source(function, callee) | function.symbol_item(&RESULT, callee);
        if labels != 0 {
            function.items_mut(&LABELS)[call.index()] |= labels;
        }
    }
    spread(function);

    let ends = function.blocks().map(|block| function.terminator(block));
    let results = ends.filter(|&end| function.opcode(end) == Opcode::Ret).flat_map(|end| function.operands(end));
    let labels = results.fold(0, |all, &result| all | function.item(&LABELS, result));
    function.set_symbol_item(&RESULT, function.symbol(), labels);
}

/// Gives each label to all that is computed from its value. A value is visited again only when it gains a bit.
fn spread(function: &mut Function) {
    if function.items(&LABELS).is_empty() {
        return;
    }
    let mut labels = function.value_map(0);
    let mut held: ValueMap<u32> = function.value_map(0);
    let mut readers = function.value_map(&[][..]);
    let mut reads = function.list();
    for value in function.arguments().iter().copied().chain(function.instruction_list()) {
        labels[value] = function.item(&LABELS, value);
        let address = match function.opcode(value) {
            Opcode::Load => function.operand(value, 0),
            Opcode::MemCpy | Opcode::MemMove => function.operand(value, 1),
            _ => continue,
        };
        reads.extend(slot_of(function, address).map(|slot| (slot, value)));
    }
    reads.sort_unstable();
    for group in reads.into_bump_slice().chunk_by(|one, other| one.0 == other.0) {
        readers[group[0].0] = group;
    }

    let mut pending = function.collect((0..function.value_limit()).map(Value::new).filter(|&it| labels[it] != 0));
    while let Some(value) = pending.pop() {
        let (gained, mut reached) = (labels[value], function.list());
        // What a callee makes of its arguments is not known.
        reached.extend(function.users(value).filter(|&user| !function.opcode(user).is_call()));
        if matches!(function.opcode(value), Opcode::Store | Opcode::MemCpy | Opcode::MemMove)
            && let Some(slot) = slot_of(function, function.operand(value, 0))
            && gained & !held[slot] != 0
        {
            held[slot] |= gained;
            reached.extend(readers[slot].iter().map(|&(_, reader)| reader));
        }
        for user in reached {
            if gained & !labels[user] != 0 {
                labels[user] |= gained;
                pending.push(user);
            }
        }
    }
    for (index, item) in function.items_mut(&LABELS).iter_mut().enumerate() {
        *item = labels[Value::new(index)];
    }
}

fn check(function: &mut Function) {
    // Inlined code was labelled without its arguments.
    spread(function);
    for call in function.instruction_list() {
        let Some(sink) = callee(function, call).filter(|&it| position(function, "sinks", it).is_some()) else {
            continue;
        };
        let labels = function.operands(call).iter().fold(0, |all, &argument| all | function.item(&LABELS, argument));
        let name = function.symbol_name(sink);
        match function.option_text("handler") {
            _ if labels == 0 => {}
            "" => function.warn(Some(call), &format!("`{name}` gets an untrusted value, with the labels {labels:#b}")),
            handler => {
                let handler = function.declare(handler, Signature::new(Type::VOID, &[Type::PTR, Type::I32]));
                let arguments = [function.string(name), function.int(Type::I32, labels.into())];
                function.before(call).call(handler, &arguments);
            }
        }
    }
}
