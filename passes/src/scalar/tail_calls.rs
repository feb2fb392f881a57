//! Calls that are the last thing a function does.
//!
//! Such a call needs nothing more of its caller's frame, unless an address in that frame has got out. A call of the
//! function itself becomes a jump to its top; any other is marked, so that a back end can jump to the callee.

use heddle_plugin::toolkit::AliasScopes;
use heddle_plugin::toolkit::alias::{Aliases, Object, Reach};
use heddle_plugin::{Attributes, Block, Flags, Function, Inst, List, Opcode, ParamFlags, Pass, Tail, Type, Value};

pub fn pass() -> Pass {
    Pass::new("tail-calls", mark)
        .help("Marks the calls that can be jumps, and gives each its own return")
        .looks_for(&[Opcode::Call])
        .cacheable()
}

pub fn recursion_pass() -> Pass {
    Pass::new("tail-recursion", make_loop)
        .help("Turns a function that ends by calling itself into a loop")
        .looks_for(&[Opcode::Call])
        .cacheable()
}

/// A block that ends in a call, and returns its result.
#[derive(Clone, Copy)]
struct Ending {
    block: Block,
    call: Value,
    /// An associative operation that first combines the result with a value from before the call.
    combiner: Option<Value>,
}

fn is_lifetime_end(function: &Function<'_>, value: Value) -> bool {
    function.opcode(value) == Opcode::LifetimeEnd
}

/// The blocks that end in a call and then return, by themselves or through a block that does nothing else.
fn endings<'s>(function: &Function<'s>) -> List<'s, Ending> {
    let mut endings = function.list();
    for block in function.blocks().filter(|&block| function.opcode(function.terminator(block)) == Opcode::Ret) {
        let result = function.operands(function.terminator(block)).first().copied();
        let mut work = function.instructions_reversed(block).skip(1).filter(|&value| !is_lifetime_end(function, value));
        if work.next().is_some_and(|last| function.opcode(last) != Opcode::Phi) {
            endings.extend(ending(function, block, result));
            continue;
        }
        let phi = result.filter(|&phi| function.opcode(phi) == Opcode::Phi && function.block_of(phi) == Some(block));
        for (edge, &source) in function.predecessors(block).iter().enumerate() {
            if function.opcode(function.terminator(source)) == Opcode::Jump {
                endings.extend(ending(function, source, phi.map(|phi| function.operand(phi, edge)).or(result)));
            }
        }
    }
    endings
}

fn ending(function: &Function<'_>, block: Block, result: Option<Value>) -> Option<Ending> {
    let mut work = function.instructions_reversed(block).skip(1).filter(|&value| !is_lifetime_end(function, value));
    let last = work.next().filter(|&last| result.is_none_or(|result| result == last))?;
    let (call, combiner) = match function.opcode(last) {
        Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor if result.is_some() => {
            let is_combined = |&call: &Value| function.use_count(call) == 1 && function.operands(last).contains(&call);
            (work.next().filter(is_combined)?, Some(last))
        }
        _ => (last, None),
    };
    let is_plain_call = function.opcode(call) == Opcode::Call
        && matches!(function.inst(call).tail(), Tail::None | Tail::May)
        && function.opcode(function.operand(call, 0)) != Opcode::InlineAsm;
    is_plain_call.then_some(Ending { block, call, combiner })
}

/// Whether no callee can know an address in the frame, or come back to it.
fn has_private_frame(function: &Function<'_>) -> bool {
    let signature = function.signature();
    let mut aliases = Aliases::new(function);
    let is_harmless = |value| match function.opcode(value) {
        Opcode::Alloca => {
            function.is_static_slot(value) && aliases.reach(function, Object::Slot(value)) == Reach::Private
        }
        Opcode::FrameAddress | Opcode::ReturnAddress | Opcode::VaStart => false,
        Opcode::Call | Opcode::Invoke => !function.call_attributes(value).contains(Attributes::RETURNS_TWICE),
        _ => true,
    };
    function.blocks().flat_map(|block| function.instructions(block)).all(is_harmless)
        && !signature.params().any(|param| param.flags.contains(ParamFlags::BY_VALUE))
        && signature.attribute("disable-tail-calls") != Some("true")
}

fn mark(function: &mut Function<'_>) {
    let mut endings = endings(function);
    endings.retain(|ending| ending.combiner.is_none());
    if endings.is_empty() || !has_private_frame(function) {
        return;
    }
    let returns_value = !function.signature().result().ty.is_void();
    for &Ending { block, call, .. } in &endings {
        while let Some(marker) = function.next(call).filter(|&next| is_lifetime_end(function, next)) {
            function.remove(marker);
        }
        let inst = function.inst(call);
        function.set_inst(call, Inst::call(Opcode::Call, inst.signature(), Tail::May).with_flags(inst.flags));
        let shared_return = function.successors(block).first().copied();
        function.set_terminator(
            block,
            Inst::new(Opcode::Ret, Type::VOID),
            returns_value.then_some(call).as_slice(),
            &[],
        );
        if let Some(orphan) = shared_return.filter(|&shared| function.predecessors(shared).is_empty()) {
            function.remove_block(orphan);
        }
    }
    function.count("marked", endings.len());
}

fn make_loop(function: &mut Function<'_>) {
    let signature = function.signature();
    let mut endings = endings(function);
    let mut operation = None;
    endings.retain(|ending| {
        let called = function.inst(ending.call).signature();
        function.direct_callee(ending.call) == Some(function.symbol())
            && (called.param_types(), called.result().ty) == (signature.param_types(), signature.result().ty)
            && ending
                .combiner
                .is_none_or(|last| function.opcode(last) == *operation.get_or_insert(function.opcode(last)))
    });
    // `noalias` holds within one call, and would not across the trips of a loop.
    let is_restricted = signature.params().any(|param| param.flags.contains(ParamFlags::NO_ALIAS));
    let is_replaceable = function.symbol_info(function.symbol()).is_interposable();
    if endings.is_empty() || is_restricted || is_replaceable || !has_private_frame(function) {
        return;
    }

    // Nor would its scopes.
    for value in function.instruction_list() {
        if AliasScopes::clear(function.inst(value)) != function.inst(value) {
            function.set_inst(value, AliasScopes::clear(function.inst(value)));
        }
    }
    let top = open_entry(function);
    let arguments = function.collect(function.arguments().iter().copied());
    let mut carried = function.list();
    for &argument in &arguments {
        let phi = function.add_phi(top, function.ty(argument), &[]);
        function.replace_uses(argument, phi);
        function.set_operand(phi, 0, argument);
        carried.push(phi);
    }
    // What the calls that are still open would combine with the final result.
    let total = operation.map(|operation| {
        let neutral = match operation {
            Opcode::Mul => 1,
            Opcode::And => -1,
            _ => 0,
        };
        let neutral = function.int(signature.result().ty, neutral);
        function.add_phi(top, signature.result().ty, &[neutral])
    });

    for &Ending { call, combiner, .. } in &endings {
        let block = function.block_of(call).expect("an instruction stands in a block");
        function.set_jump(block, top);
        let edge = function.predecessor_index(block, 0);
        for (index, &phi) in carried.iter().enumerate() {
            function.set_operand(phi, edge, function.operand(call, index + 1));
        }
        if let Some(total) = total {
            function.set_operand(total, edge, combiner.unwrap_or(total));
            if combiner.is_some() {
                function.replace_uses(call, total);
            }
        }
        if let Some(combiner) = combiner {
            function.set_flags(combiner, Flags::NONE);
        }
        function.remove(call);
    }
    if let Some((operation, total)) = operation.zip(total) {
        let exits = function.blocks().map(|block| function.terminator(block));
        for exit in function.collect(exits.filter(|&exit| function.opcode(exit) == Opcode::Ret)) {
            let result = function.operand(exit, 0);
            let result = function.before(exit).binary(operation, total, result);
            function.set_operand(exit, 0, result);
        }
    }
    function.count("loops", endings.len());
}

/// Leaves only the slots in the entry block, and returns the block that holds the rest.
fn open_entry(function: &mut Function<'_>) -> Block {
    let is_slot = |&value: &Value| function.is_static_slot(value);
    let mut rest = function.instructions(Block::ENTRY).skip_while(is_slot);
    let (first, late_slots) = (rest.next().expect("a block has a terminator"), function.collect(rest.filter(is_slot)));
    for slot in late_slots {
        function.move_before(slot, first);
    }
    function.split_block(first)
}
