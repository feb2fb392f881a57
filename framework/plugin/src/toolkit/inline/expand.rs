//! Puts a copy of a callee's body in the place of one call.

use super::CallSite;
use crate::toolkit::splice_restricted;
use crate::{Access, Attributes, Block, Function, Inst, List, Opcode, ParamFlags, Tail, Type, Value};

pub fn copy_body(function: &mut Function<'_>, site: &CallSite<'_>) -> Block {
    let params = function.symbol_info(site.symbol).signature.params();
    let arguments = function.scratch().alloc_slice_copy(&function.operands(site.call)[1..=params.len()]);
    for (argument, param) in arguments.iter_mut().zip(params) {
        if param.flags.contains(ParamFlags::BY_VALUE) {
            let slot = function.add_slot(param.size.into(), param.align.max(8).into());
            let size = function.bits(Type::I64, param.size.into());
            let copy = Inst::new(Opcode::MemCpy, Type::VOID).with_access(Access::aligned(1));
            function.before(site.call).insert(copy, &[slot, *argument, size]);
            *argument = slot;
        }
    }
    if let Some(personality) = site.callee.personality() {
        function.set_personality(personality);
    }
    splice_restricted(function, site.symbol, arguments, site.call)
}

/// The instructions of a copied body that tie it to its caller, each kind in program order within a block.
struct Body<'s> {
    slots: List<'s, Value>,
    calls: List<'s, Value>,
    returns: List<'s, Value>,
    pads: List<'s, Value>,
    resumes: List<'s, Value>,
    grows_stack: bool,
}

impl<'s> Body<'s> {
    fn scan(function: &Function<'s>, entry: Block) -> Self {
        let [slots, calls, returns, pads, resumes] = std::array::from_fn(|_| function.list());
        let mut body = Self { slots, calls, returns, pads, resumes, grows_stack: false };
        for block in (entry.index()..function.block_limit()).map(Block::new) {
            for value in function.instructions(block) {
                match function.opcode(value) {
                    Opcode::Alloca if block == entry && function.operands(value).is_empty() => body.slots.push(value),
                    Opcode::Alloca => body.grows_stack = true,
                    Opcode::Call => body.calls.push(value),
                    Opcode::Ret => body.returns.push(value),
                    Opcode::LandingPad => body.pads.push(value),
                    Opcode::Resume => body.resumes.push(value),
                    _ => {}
                }
            }
        }
        body
    }
}

pub fn connect(function: &mut Function<'_>, site: &CallSite<'_>, entry: Block) {
    let (call, body) = (site.call, Body::scan(function, entry));
    let is_one_block = entry.index() + 1 == function.block_limit();
    adopt_frame(function, call, &body);
    for &inner in &body.calls {
        // The callee's arguments may now be the caller's slots.
        let inst = function.inst(inner);
        if inst.tail() == Tail::May {
            function.set_inst(inner, Inst::call(Opcode::Call, inst.signature(), Tail::None).with_flags(inst.flags));
        }
    }

    let block = home(function, call);
    let is_invoke = function.opcode(call) == Opcode::Invoke;
    if let [only_return] = body.returns[..]
        && is_one_block
        && !is_invoke
    {
        while let Some(value) = function.first(entry).filter(|&value| value != only_return) {
            // The code runs just when it did, so its loads keep their promises.
            let flags = function.flags(value);
            function.move_before(value, call);
            function.set_flags(value, flags);
        }
        if let Some(&result) = function.operands(only_return).first() {
            function.replace_uses(call, result);
        }
        function.remove(call);
        return function.remove_block(entry);
    }

    if is_invoke {
        forward_exceptions(function, block, &body);
    }
    let rest = if is_invoke { function.split_edge(block, 0) } else { function.split_block(call) };
    let mut results = function.list();
    results.extend(body.returns.iter().filter_map(|&exit| function.operands(exit).first().copied()));
    // An invoke is the terminator itself, and must have no uses left when it becomes a jump.
    let ty = function.ty(call);
    let result = match results[..] {
        _ if ty.is_void() => None,
        [] => Some(function.poison(ty)),
        [only] => Some(only),
        _ => Some(function.add_phi(rest, ty, &[])),
    };
    if let Some(result) = result {
        function.replace_uses(call, result);
    }
    function.remove(call);
    function.set_jump(block, entry);
    for &exit in &body.returns {
        function.set_jump(home(function, exit), rest);
    }
    if let Some(phi) = result.filter(|_| results.len() > 1) {
        function.set_operands(phi, &results);
    }
}

fn home(function: &Function<'_>, instruction: Value) -> Block {
    function.block_of(instruction).expect("an instruction stands in a block")
}

/// Moves the callee's slots into the caller's frame, where they live only for the call, and frees what else it takes.
fn adopt_frame(function: &mut Function<'_>, call: Value, body: &Body<'_>) {
    for &slot in &body.slots {
        let first = function.first(Block::ENTRY).expect("a block has a terminator");
        function.move_before(slot, first);
        let is_marked = function.users(slot).any(|user| function.opcode(user) == Opcode::LifetimeStart);
        if !is_marked && function.opt_level() > 0 {
            function.before(call).insert(Inst::new(Opcode::LifetimeStart, Type::VOID), &[slot]);
            for &exit in &body.returns {
                function.before(exit).insert(Inst::new(Opcode::LifetimeEnd, Type::VOID), &[slot]);
            }
        }
    }
    if body.grows_stack {
        let saved = function.before(call).insert(Inst::new(Opcode::StackSave, Type::PTR), &[]);
        for &exit in &body.returns {
            function.before(exit).insert(Inst::new(Opcode::StackRestore, Type::VOID), &[saved]);
        }
    }
}

/// Sends the exceptions that would leave the body to the landing pad of the invoke that ends `block`.
fn forward_exceptions(function: &mut Function<'_>, block: Block, body: &Body<'_>) {
    let (handler, edge) = (function.successors(block)[1], function.predecessor_index(block, 1));
    let phis = function.collect(function.phis(handler));
    let handler_body = function.first_insertion_point(handler);
    let outer_pad = function.previous(handler_body).expect("an invoke unwinds to a landing pad");

    for &call in body.calls.iter().rev() {
        let is_assembly = function.opcode(function.operand(call, 0)) == Opcode::InlineAsm;
        if is_assembly || function.call_attributes(call).contains(Attributes::NO_UNWIND) {
            continue;
        }
        let (source, operands) = (home(function, call), function.scratch().alloc_slice_copy(function.operands(call)));
        let invoke = Inst::call(Opcode::Invoke, function.inst(call).signature(), Tail::None);
        let rest = function.split_block(function.next(call).expect("a call is not a terminator"));
        let invoke = function.set_terminator(source, invoke, operands, &[rest, handler]);
        function.copy_source(invoke, call);
        function.replace(call, invoke);
        for &phi in &phis {
            function.set_operand(phi, function.predecessor_index(source, 1), function.operand(phi, edge));
        }
    }

    // The unwinder stops at an inner pad only for what that pad lists, so it must list what the outer one catches.
    for &pad in &body.pads {
        let mut clauses = function.collect(function.operands(pad).iter().copied());
        let catches_all = clauses.iter().any(|&clause| function.const_bits(clause) == Some(0));
        if catches_all {
            continue;
        }
        clauses.extend(function.operands(outer_pad).iter().filter(|clause| !function.operands(pad).contains(clause)));
        let inst = function.inst(pad);
        function.rewrite(pad, inst.with_imm(inst.imm | function.inst(outer_pad).imm), &clauses);
    }

    if body.resumes.is_empty() {
        return;
    }
    let join = function.split_block(handler_body);
    let mut joined = function.list();
    for &on_pad in phis.iter().chain([&outer_pad]) {
        let phi = function.add_phi(join, function.ty(on_pad), &[]);
        function.replace_uses(on_pad, phi);
        function.set_operand(phi, 0, on_pad);
        joined.push(phi);
    }
    for &resume in &body.resumes {
        let (source, exception) = (home(function, resume), function.operand(resume, 0));
        function.set_jump(source, join);
        let resumed = function.collect(phis.iter().map(|&phi| function.operand(phi, edge)).chain([exception]));
        for (&phi, value) in joined.iter().zip(resumed) {
            function.set_operand(phi, function.predecessor_index(source, 0), value);
        }
    }
}
