//! Stops a program before it reads or writes outside a local, a global or an allocation that the function can see.
//!
//! In a counted loop, an address that moves by a constant step is checked for all trips at once. If that check is
//! decided here, the access needs none. If the loop is sure to make the access on every trip, the check is hoisted, and
//! a fault is reported before the first trip. Any other access is checked where it stands.

#![forbid(unsafe_code)]

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::lasting::NO_SANITIZE;
use heddle_plugin::toolkit::alias::{Object, object_of};
use heddle_plugin::toolkit::{CountedLoop, Evolution, Trip, fold, loop_form};
use heddle_plugin::{
    Block, Builder, Effects, Flags, Function, IntPredicate as P, Opcode, Pass, Signature, Stage, Type, Value, ValueMap,
};

heddle_plugin::export!([Pass::new("bounds", instrument)
    .help("Checks the accesses to objects whose size is known")
    .requires(Loops::NAME)
    .stage(Stage::Early)
    .after("sroa")
    .because("a counter must be a phi to be counted")
    .before("unroll")
    .because("later passes take every access to be in bounds")
    .cacheable()]);

/// An `i1` that is true if an access is out of bounds, and the instruction before which it is known.
#[derive(Clone, Copy)]
struct Check {
    is_outside: Value,
    before: Value,
}

/// The ways in which one access can be checked.
struct Choices {
    here: Check,
    /// For all trips of its loop, and whether the access is sure to be made on each.
    ahead: Option<(Check, bool)>,
}

fn instrument(function: &mut Function) {
    if function.signature().attribute("nosanitize_bounds").is_some() {
        return;
    }
    let first_new = function.value_limit();
    let all = plan(function);
    let outcomes = fold_from(function, first_new);
    let settle = |check: Check| Check { is_outside: outcomes[check.is_outside].unwrap_or(check.is_outside), ..check };
    let mut failure = None;
    for Choices { here, ahead } in all {
        let (here, ahead) = (settle(here), ahead.map(|(check, is_sure)| (settle(check), is_sure)));
        let passes = |check: Check| function.const_bits(check.is_outside) == Some(0);
        let (check, fate) = match ahead {
            _ if passes(here) => (None, "dropped"),
            Some((check, _)) if passes(check) => (None, "dropped"),
            Some((check, true)) => (Some(check), "hoisted"),
            _ => (Some(here), "kept"),
        };
        function.count(fate, 1);
        let Some(Check { is_outside, before }) = check else { continue };
        let failure = *failure.get_or_insert_with(|| add_failure(function));
        let (head, rest) = (function.block_of(before).expect("it stands in a block"), function.split_block(before));
        function.set_branch(head, is_outside, failure, rest);
    }
    for value in (0..function.value_limit()).rev().map(Value::new) {
        if value.index() >= first_new && function.use_count(value) == 0 && is_pure(function, value) {
            function.remove(value);
        } else if failure.is_some() && function.opcode(value) == Opcode::PtrAdd {
            // This flag would tell later passes that the checks cannot fail.
            function.set_flags(value, Flags::NONE);
        }
    }
}

/// Computes every check that might serve. It changes no loop's shape, so one analysis lasts throughout.
fn plan(function: &mut Function) -> Vec<Choices> {
    let loops = Loops::of(function);
    let (mut evolution, mut all) = (Evolution::new(function, loops), Vec::new());
    for id in std::iter::once(LoopId::ROOT).chain(loops.ids()) {
        let preheader = if id == LoopId::ROOT { None } else { loop_form::preheader(function, loops, id) };
        let counted = preheader.and_then(|preheader| Some((preheader, counted(function, loops, id)?)));
        let mut sure = function.list();
        if let Some((_, counted)) = counted {
            evolution.analyse(function, id);
            if runs_to_its_end(function, loops, id, counted.test) {
                sure = loop_form::blocks_on_every_trip(function, loops, id);
            }
        }
        for &block in loops.blocks(id).iter().filter(|&&block| loops.innermost(block) == id) {
            for (access, address, length) in accesses(function, block) {
                let object = object_of(function, address);
                let Some(is_outside) = build_check(&mut function.before(access), object, address, length, None) else {
                    continue;
                };
                let ahead =
                    counted.filter(|_| loops.is_invariant(function, id, length)).and_then(|(preheader, counted)| {
                        let step = evolution.of(function, address)?.step()?;
                        let first = evolution.build(function, preheader, address, Trip::First);
                        let mut code = function.at_end(preheader);
                        // A test at the top runs once more than the rest of the loop.
                        let is_past_test = counted.test != counted.latch && block != counted.test;
                        let trips = counted.build_trips(&mut code);
                        let runs = code.binary_int(Opcode::Sub, trips, is_past_test.into());
                        let is_outside = build_check(&mut code, object, first, length, Some((step, runs)))?;
                        Some((Check { is_outside, before: function.terminator(preheader) }, sure.contains(&block)))
                    });
                all.push(Choices { here: Check { is_outside, before: access }, ahead });
            }
        }
    }
    all
}

/// A counter that might step over its bound is one of the faults to find, so it gives no count here.
fn counted(function: &Function, loops: Loops, id: LoopId) -> Option<CountedLoop> {
    let found = CountedLoop::of(function, loops, id)?;
    let comparison = function.inst(function.operand(function.terminator(found.test), 0));
    (found.counter.step.abs() == 1 || !comparison.int_predicate().is_equality()).then_some(found)
}

/// Whether nothing but its test can end the loop, or hold it up.
fn runs_to_its_end(function: &Function, loops: Loops, id: LoopId, test: Block) -> bool {
    let goes_on =
        |value| function.opcode(value).is_terminator() || !function.effects(value).contains(Effects::DIVERGES);
    let stays = |block| block == test || function.successors(block).iter().all(|&next| loops.contains(id, next));
    loops.get(id).size == 1 && loops.blocks(id).iter().all(|&it| stays(it) && function.instructions(it).all(goes_on))
}

/// Each with its address and its length.
fn accesses(function: &mut Function, block: Block) -> Vec<(Value, Value, Value)> {
    let mut found = Vec::new();
    for value in function.collect(function.instructions(block).filter(|&it| !function.item(&NO_SANITIZE, it).is_set()))
    {
        match (function.opcode(value), function.operands(value)) {
            (Opcode::MemSet, &[to, _, length]) => found.push((value, to, length)),
            (Opcode::MemCpy | Opcode::MemMove, &[to, from, length]) => {
                found.extend([to, from].map(|it| (value, it, length)))
            }
            (Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg, &[address, ref rest @ ..]) => {
                let bytes = function.ty(rest.first().copied().unwrap_or(value)).store_size();
                found.push((value, address, function.bits(Type::I64, bytes)));
            }
            _ => {}
        }
    }
    found
}

/// The start of an object and its size, if they can be known.
fn build_extent(code: &mut Builder, object: Object) -> Option<(Value, Value)> {
    let (start, unit, factors) = match object {
        Object::Global(symbol) | Object::Constant(symbol) => {
            let info = code.symbol_info(symbol);
            let is_final = info.is_defined() && !info.is_interposable() && !info.is_thread_local();
            (is_final.then(|| code.address(symbol, 0))?, info.size, Vec::new())
        }
        Object::Slot(slot) => (slot, code.inst(slot).slot().0, code.operands(slot).to_vec()),
        Object::Unique(call) if code.opcode(call).is_call() => {
            let arguments = &code.operands(call)[1..];
            let factors = code.find_call_attribute(call, |key, _| {
                let positions = key.strip_prefix("allocsize(")?.trim_end_matches(')').split(',');
                positions.map(|position| arguments.get(position.trim().parse::<usize>().ok()?).copied()).collect()
            });
            (call, 1, factors?)
        }
        _ => return None,
    };
    let mut size = code.bits(Type::I64, unit);
    for factor in factors {
        let factor = code.resize(Opcode::ZExt, factor, Type::I64);
        size = code.binary(Opcode::Mul, size, factor);
    }
    Some((start, size))
}

/// How far an address is from `start`, in a form that folds where it can.
fn build_offset(code: &mut Builder, mut address: Value, start: Value) -> Value {
    let mut offset = code.zero(Type::I64);
    while code.opcode(address) == Opcode::PtrAdd {
        let (scale, [base, index]) = (code.inst(address).imm as i64, code.operand_array(address));
        let bytes = code.binary_int(Opcode::Mul, index, scale);
        (address, offset) = (base, code.binary(Opcode::Add, offset, bytes));
    }
    if code.opcode(address) == Opcode::Address {
        let addend = code.inst(address).address().1;
        return code.binary_int(Opcode::Add, offset, addend.into());
    }
    if address == start {
        return offset;
    }
    let [address, start] = [address, start].map(|it| code.cast(Opcode::PtrToInt, it, Type::I64));
    let distance = code.binary(Opcode::Sub, address, start);
    code.binary(Opcode::Add, offset, distance)
}

/// The step of an address, and how often the access is made.
type Series = Option<(i64, Value)>;

/// Whether an access leaves its object, or any of a series that starts with it.
fn build_check(code: &mut Builder, object: Object, at: Value, length: Value, series: Series) -> Option<Value> {
    let (start, size) = build_extent(code, object)?;
    let (offset, last_offset) = (build_offset(code, at, start), code.binary(Opcode::Sub, size, length));
    let (is_too_long, is_astray) = (code.icmp(P::Ugt, length, size), code.icmp(P::Ugt, offset, last_offset));
    let mut is_outside = code.binary(Opcode::Or, is_too_long, is_astray);
    let Some((step, runs)) = series else { return Some(is_outside) };
    if step != 0 {
        // Dividing the room cannot overflow, as multiplying the step could.
        let room = if step > 0 { code.binary(Opcode::Sub, last_offset, offset) } else { offset };
        let (steps, most_steps) =
            (code.binary_int(Opcode::Sub, runs, 1), code.binary_int(Opcode::UDiv, room, step.wrapping_abs()));
        let runs_off = code.icmp(P::Ugt, steps, most_steps);
        is_outside = code.binary(Opcode::Or, is_outside, runs_off);
    }
    let zero = code.zero(Type::I64);
    let runs_at_all = code.icmp(P::Ne, runs, zero);
    Some(code.binary(Opcode::And, is_outside, runs_at_all))
}

fn is_pure(function: &Function, value: Value) -> bool {
    function.block_of(value).is_some() && function.opcode(value) != Opcode::Phi && function.is_speculatable(value)
}

/// Folds the new instructions. Returns what has replaced each.
fn fold_from<'s>(function: &mut Function<'s>, first_new: usize) -> ValueMap<'s, Option<Value>> {
    let mut outcomes = function.value_map(None);
    for value in (first_new..function.value_limit()).map(Value::new) {
        let operands = function.collect(function.operands(value).iter().copied());
        if is_pure(function, value)
            && let Some(outcome) = fold::value(function, function.inst(value), &operands)
        {
            function.replace(value, outcome);
            outcomes[value] = Some(outcome);
        }
    }
    outcomes
}

fn add_failure(function: &mut Function) -> Block {
    let print = function.declare("dprintf", Signature::variadic(Type::I32, &[Type::I32, Type::PTR]));
    let abort = function.declare("abort", Signature::new(Type::VOID, &[]));
    let (name, block) = (function.name(), function.add_block());
    let message =
        [function.int(Type::I32, 2), function.string("%s: an access is out of bounds\n"), function.string(name)];
    function.at_end(block).call(print, &message);
    function.at_end(block).call(abort, &[]);
    function.set_unreachable(block);
    block
}
