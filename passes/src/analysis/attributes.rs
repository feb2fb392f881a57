//! Finds what a function leaves undone, so that its callers can keep values in registers across it, or drop the call.
//!
//! A function that calls itself is taken to have what is being proved: such a call adds no effect of its own.

use heddle_plugin::toolkit::alias::{Footprint, Object, object_of};
use heddle_plugin::{Attributes, Block, Effects, Flags, Function, Opcode, Pass, Value};

use super::findings;

const MEMORY: Attributes = Attributes::NO_READ.with(Attributes::NO_WRITE).with(Attributes::ARGUMENT_MEMORY_ONLY);
const CONTROL: Attributes = Attributes::NO_UNWIND.with(Attributes::NO_RETURN).with(Attributes::WILL_RETURN);

pub fn pass() -> Pass {
    Pass::new("infer-attributes", run)
        .help("Tells callers what memory a function touches, whether it returns or unwinds, and what it does with its arguments")
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let declared = function.signature().attributes();
    if declared.contains(Attributes::NAKED) {
        return;
    }
    findings::infer(function);
    let (mut found, mut resumes, mut may_land) = (MEMORY | CONTROL, false, false);
    for value in (0..function.value_limit()).map(Value::new).filter(|&value| function.block_of(value).is_some()) {
        let inst = function.inst(value);
        let is_pure = !inst.opcode.is_call() && !inst.opcode.is_terminator() && function.is_speculatable(value);
        let is_access = matches!(inst.opcode, Opcode::Load | Opcode::Store) && inst.is_plain_access();
        if is_pure || is_access && !found.intersects(MEMORY) {
            continue;
        }
        if inst.opcode.is_call() && calls_itself(function, value) {
            let through_arguments = refuted_by(function, Footprint::Arguments(value), Attributes::NONE);
            found = found.without(through_arguments | Attributes::WILL_RETURN);
            continue;
        }
        found = found.without(match inst.opcode {
            opcode if opcode.is_call() => {
                let missing =
                    (Attributes::NO_UNWIND | Attributes::WILL_RETURN).without(function.call_attributes(value));
                let lands = opcode == Opcode::Invoke && missing.contains(Attributes::NO_UNWIND);
                may_land |= lands;
                if lands && catches_all(function, value) { missing.without(Attributes::NO_UNWIND) } else { missing }
            }
            Opcode::Ret => Attributes::NO_RETURN,
            _ if inst.flags.contains(Flags::VOLATILE) => MEMORY | Attributes::WILL_RETURN,
            Opcode::Resume => {
                resumes = true;
                Attributes::NONE
            }
            _ if function.effects(value).contains(Effects::DIVERGES) => Attributes::WILL_RETURN,
            _ => Attributes::NONE,
        });
        if found.intersects(Attributes::NO_READ | Attributes::ARGUMENT_MEMORY_ONLY) {
            found = found.without(refuted_by(function, Footprint::read_by(function, value), Attributes::NO_READ));
        }
        if found.intersects(Attributes::NO_WRITE | Attributes::ARGUMENT_MEMORY_ONLY) {
            found = found.without(refuted_by(function, Footprint::written_by(function, value), Attributes::NO_WRITE));
        }
        if found == Attributes::NONE {
            return;
        }
    }
    // A function may also resume an exception that it was handed.
    if resumes && (may_land || !resumes_only_what_lands(function)) {
        found = found.without(Attributes::NO_UNWIND);
    }
    if found.contains(Attributes::WILL_RETURN) && has_cycle(function) {
        found = found.without(Attributes::WILL_RETURN);
    }
    // Running for ever without an effect is undefined where progress is promised. C++ allows `while (true);`, whose
    // function makes no such promise but may have been inlined into this one.
    let spins = |block| function.successors(block) == [block];
    if declared.contains(Attributes::MUST_PROGRESS)
        && found.contains(Attributes::NO_WRITE)
        && !function.blocks().any(spins)
    {
        found |= Attributes::WILL_RETURN;
    }
    function.infer(found);
}

pub fn calls_itself(function: &Function<'_>, call: Value) -> bool {
    function.direct_callee(call) == Some(function.symbol()) && function.matching_callee(call).is_some()
}

/// Whether an invoke's landing pad has a clause that stops every exception: a null type, or an empty filter.
fn catches_all(function: &Function<'_>, invoke: Value) -> bool {
    let pad = function.block_of(invoke).map(|block| function.first_insertion_point(function.successors(block)[1]));
    pad.and_then(|body| function.previous(body)).is_some_and(|pad| {
        let stops_all = |&clause: &Value| match function.ty(clause) {
            ty if ty.is_aggregate() => ty.member_count() == 0,
            _ => function.const_bits(clause) == Some(0),
        };
        function.operands(pad).iter().any(stops_all)
    })
}

/// Whether no `Resume` can be reached but through a landing pad.
fn resumes_only_what_lands(function: &Function<'_>) -> bool {
    let mut is_reached = function.block_map(false);
    let mut pending = function.collect([Block::ENTRY]);
    while let Some(block) = pending.pop() {
        let onward = match function.opcode(function.terminator(block)) {
            Opcode::Resume => return false,
            Opcode::Invoke => &function.successors(block)[..1],
            _ => function.successors(block),
        };
        pending.extend(onward.iter().filter(|&&next| !std::mem::replace(&mut is_reached[next], true)));
    }
    true
}

/// The attributes that a function cannot have if it reads, or writes, this. `absence` says that it does no such thing.
fn refuted_by(function: &Function<'_>, footprint: Footprint, absence: Attributes) -> Attributes {
    let of_object = |object| match object {
        Object::Slot(_) | Object::Constant(_) => Attributes::NONE,
        Object::Argument => absence,
        Object::Unique(root) if function.opcode(root) == Opcode::Argument => absence,
        _ => absence | Attributes::ARGUMENT_MEMORY_ONLY,
    };
    match footprint {
        Footprint::Nothing | Footprint::Lifetime(_) => Attributes::NONE,
        Footprint::At(location) => of_object(location.object),
        Footprint::Arguments(call) => {
            let pointers = function.operands(call)[1..].iter().filter(|&&operand| function.ty(operand).lane().is_ptr());
            pointers.fold(Attributes::NONE, |refuted, &pointer| refuted | of_object(object_of(function, pointer)))
        }
        _ => of_object(Object::Unknown),
    }
}

/// Peels off blocks whose predecessors are all gone; a cycle is what remains.
fn has_cycle(function: &Function<'_>) -> bool {
    let mut arrived = function.block_map(0);
    let mut ready = function.collect([Block::ENTRY]);
    let mut peeled = 0;
    while let Some(block) = ready.pop() {
        peeled += 1;
        for &successor in function.successors(block) {
            arrived[successor] += 1;
            if arrived[successor] == function.predecessors(successor).len() {
                ready.push(successor);
            }
        }
    }
    peeled < function.blocks().count()
}
