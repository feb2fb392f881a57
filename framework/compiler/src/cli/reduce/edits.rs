//! The ways to make a module smaller. None keeps its meaning: the command is the judge of what matters.

use bumpalo::Bump;
use heddle_ir::{Body, Data, Definition};
use heddle_plugin::{
    Attributes, Block, Flags, Function, Inst, Linkage, LocationId, Opcode, Signature, Symbol, SymbolFlags, SymbolKind,
    Type, Value, scalar_constant,
};

use super::candidate::{Chooser, Draft};

pub struct Edit {
    pub name: &'static str,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Action {
    OnModule(fn(&mut Draft, &mut Chooser)),
    OnFunction(fn(&mut Body, &mut Draft, &mut Chooser)),
}

/// Those that take most away at a time come first.
pub const ALL: [Edit; 13] = [
    Edit { name: "removing definitions", action: Action::OnModule(declare) },
    Edit { name: "removing unused symbols", action: Action::OnModule(remove_symbols) },
    Edit { name: "clearing variables", action: Action::OnModule(clear_variables) },
    Edit { name: "removing metadata and flags", action: Action::OnFunction(strip_instructions) },
    Edit { name: "returning early", action: Action::OnFunction(return_early) },
    Edit { name: "deciding branches", action: Action::OnFunction(decide_branches) },
    Edit { name: "removing instructions", action: Action::OnFunction(remove_instructions) },
    Edit { name: "making values arguments", action: Action::OnFunction(make_arguments) },
    Edit { name: "bypassing instructions", action: Action::OnFunction(bypass_instructions) },
    Edit { name: "joining blocks", action: Action::OnFunction(join_blocks) },
    Edit { name: "removing arguments", action: Action::OnFunction(remove_arguments) },
    Edit { name: "removing attributes", action: Action::OnModule(strip_signatures) },
    Edit { name: "removing the module's details", action: Action::OnModule(strip_module) },
];

fn symbols(draft: &Draft) -> Vec<Symbol> {
    draft.module.symbols().map(|(symbol, _)| symbol).collect()
}

fn declare(draft: &mut Draft, chooser: &mut Chooser) {
    for symbol in symbols(draft) {
        let function = &mut draft.module[symbol];
        if function.has_body() && chooser.takes() {
            (function.definition, function.info.linkage) = (Definition::Declared, Linkage::External);
            function.info.flags = function.info.flags.without(SymbolFlags::DEFINED);
        }
    }
}

fn remove_symbols(draft: &mut Draft, chooser: &mut Chooser) {
    draft.removed =
        symbols(draft).into_iter().filter(|symbol| !draft.is_mentioned[symbol.index()] && chooser.takes()).collect();
}

fn clear_variables(draft: &mut Draft, chooser: &mut Chooser) {
    for symbol in symbols(draft) {
        if draft.module[symbol].data().is_some_and(|data| !data.is_zero()) && chooser.takes() {
            draft.module[symbol].definition = Definition::Data(Data::default());
        }
    }
}

fn strip_signatures(draft: &mut Draft, chooser: &mut Chooser) {
    for symbol in symbols(draft) {
        let info = &mut draft.module[symbol].info;
        if info.kind == SymbolKind::Function {
            info.signature = stripped(info.signature, chooser);
        }
    }
}

fn stripped(signature: Signature, chooser: &mut Chooser) -> Signature {
    let mut parts = signature.parts();
    parts.named.retain(|_| !chooser.takes());
    for flag in (0..u32::BITS).map(|bit| Attributes::from_raw(1 << bit)) {
        if parts.attributes.contains(flag) && chooser.takes() {
            // LLVM refuses `optnone` without `noinline`.
            let dependent = if flag == Attributes::NO_INLINE { Attributes::OPT_NONE } else { Attributes::NONE };
            parts.attributes = parts.attributes.without(flag | dependent);
        }
    }
    parts.intern()
}

fn strip_module(Draft { module, .. }: &mut Draft, chooser: &mut Chooser) {
    module.flags.retain(|_| !chooser.takes());
    for text in [&mut module.assembly, &mut module.source_file] {
        if !text.is_empty() && chooser.takes() {
            text.clear();
        }
    }
}

fn strip_instructions(body: &mut Body, _: &mut Draft, chooser: &mut Chooser) {
    for value in instructions(body) {
        let old = body.inst(value);
        let mut new = old.with_flags(old.flags & Flags::VOLATILE);
        if old.opcode.has_access() {
            new = new.with_access(old.access().at_offset(0));
        } else if old.opcode == Opcode::Branch {
            new = new.with_probability(None);
        } else if old.opcode.is_call() {
            let mut parts = old.signature().parts();
            (parts.attributes, parts.named) = (Attributes::NONE, Vec::new());
            new = Inst::call(old.opcode, parts.intern(), old.tail());
        }
        let has_location = look(body, |function| function.location_of(value) != LocationId::NONE);
        if (new != old || has_location) && chooser.takes() {
            body.set_inst(value, new);
            body.set_location(value, LocationId::NONE);
        }
    }
}

fn return_early(body: &mut Body, _: &mut Draft, chooser: &mut Chooser) {
    let result = look(body, |function| function.signature().result().ty);
    for block in blocks(body) {
        if !body.successors(block).is_empty() && chooser.takes() {
            let result = (!result.is_void()).then(|| zero(body, result));
            body.set_terminator(block, Inst::new(Opcode::Ret, Type::VOID), result.as_slice(), &[]);
        }
    }
    remove_unreachable(body);
}

/// A branch becomes a jump to one of its targets, or a switch loses some cases.
fn decide_branches(body: &mut Body, _: &mut Draft, chooser: &mut Chooser) {
    for block in blocks(body) {
        let terminator = look(body, |function| function.terminator(block));
        let (inst, mut targets) = (body.inst(terminator), body.successors(block).to_vec());
        if inst.opcode == Opcode::Switch && targets.len() > 2 {
            let entries = body.operands(terminator).iter().copied().zip(targets).enumerate();
            let kept = entries.filter(|&(index, _)| index == 0 || !chooser.takes()).map(|(_, entry)| entry);
            let (operands, targets): (Vec<Value>, Vec<Block>) = kept.unzip();
            body.set_terminator(block, inst, &operands, &targets);
        } else if inst.opcode != Opcode::Jump {
            targets.retain(|_| chooser.takes());
            if !targets.is_empty() {
                body.set_terminator(block, Inst::new(Opcode::Jump, Type::VOID), &[], &targets[..1]);
            }
        }
    }
    remove_unreachable(body);
}

fn remove_instructions(body: &mut Body, _: &mut Draft, chooser: &mut Chooser) {
    // Users go first, so that what they used can go in the same sweep.
    for value in removable(body).into_iter().rev().filter(|_| chooser.takes()) {
        if !body.ty(value).is_void() {
            let zero = zero(body, body.ty(value));
            body.replace_uses(value, zero);
        }
        body.remove(value);
    }
}

/// An instruction gives way to one of its operands.
fn bypass_instructions(body: &mut Body, _: &mut Draft, chooser: &mut Chooser) {
    for value in removable(body) {
        let suits = |&operand: &Value| operand != value && body.ty(operand) == body.ty(value);
        let chosen: Vec<Value> =
            body.operands(value).iter().copied().filter(suits).filter(|_| chooser.takes()).collect();
        if let Some(&operand) = chosen.first() {
            body.replace_uses(value, operand);
            body.remove(value);
        }
    }
}

/// Unlike zero, an argument cannot be folded away. Only a function that nothing calls may gain one.
fn make_arguments(body: &mut Body, draft: &mut Draft, chooser: &mut Chooser) {
    let is_used = |&value: &Value| look(body, |function| function.use_count(value) > 0);
    if !draft.is_mentioned[body.symbol().index()] {
        let chosen: Vec<Value> = removable(body).into_iter().filter(is_used).filter(|_| chooser.takes()).collect();
        set_arguments(body, draft, &[body.arguments(), &chosen].concat());
        chosen.into_iter().for_each(|value| body.remove(value));
    }
}

fn remove_arguments(body: &mut Body, draft: &mut Draft, chooser: &mut Chooser) {
    if !draft.is_mentioned[body.symbol().index()] {
        let mut kept = body.arguments().to_vec();
        kept.retain(|&argument| look(body, |function| function.use_count(argument) > 0) || !chooser.takes());
        set_arguments(body, draft, &kept);
    }
}

/// Gives the function one argument in place of each of these arguments and instructions.
fn set_arguments(body: &mut Body, draft: &mut Draft, values: &[Value]) {
    let signature = &mut draft.module[body.symbol()].info.signature;
    let param = |&value: &Value| match body.inst(value) {
        Inst { opcode: Opcode::Argument, imm, .. } => signature.param(imm as usize),
        inst => inst.ty.into(),
    };
    let mut parts = signature.parts();
    parts.params = values.iter().map(param).collect();
    parts.variadic_after = parts.variadic_after.and(Some(values.len()));
    *signature = parts.intern();
    body.set_signature(*signature);
    for (position, &old) in values.iter().enumerate() {
        let new = body.arguments()[position];
        body.replace_uses(old, new);
        body.copy_source(new, old);
    }
}

/// A block joins its only predecessor; or, if it only jumps, its predecessors go straight to its target.
fn join_blocks(body: &mut Body, _: &mut Draft, chooser: &mut Chooser) {
    for block in blocks(body).into_iter().skip(1) {
        let ends_in_jump = |block| look(body, |function| function.opcode(function.terminator(block)) == Opcode::Jump);
        let (is_labelled, is_bare) =
            look(body, |function| (function.label(block).is_some(), function.first(block) == function.last(block)));
        match (body.predecessors(block), body.successors(block)) {
            _ if is_labelled => {}
            (&[from], _) if from != block && ends_in_jump(from) && chooser.takes() => {
                body.merge_into_predecessor(block)
            }
            (_, &[to]) if to != block && is_bare && ends_in_jump(block) && chooser.takes() => {
                while let Some(&from) = body.predecessors(block).first() {
                    body.set_successor(from, look(body, |function| function.successor_index(block, 0)), to);
                }
                body.remove_block(block);
            }
            _ => {}
        }
    }
}

fn remove_unreachable(body: &mut Body) {
    let mut is_reached = vec![false; look(body, |function| function.block_limit())];
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block.index()], true) {
            pending.extend(body.successors(block));
        }
    }
    blocks(body).into_iter().filter(|block| !is_reached[block.index()]).for_each(|block| body.remove_block(block));
}

fn look<T>(body: &Body, query: impl FnOnce(&Function<'_>) -> T) -> T {
    query(&body.read(&Bump::new()))
}

fn blocks(body: &Body) -> Vec<Block> {
    look(body, |function| function.blocks().collect())
}

fn instructions(body: &Body) -> Vec<Value> {
    look(body, |function| function.blocks().flat_map(|block| function.instructions(block)).collect())
}

/// The instructions that no edge depends on.
fn removable(body: &Body) -> Vec<Value> {
    let stays = |opcode: Opcode| opcode.is_terminator() || opcode == Opcode::LandingPad;
    instructions(body).into_iter().filter(|&value| !stays(body.inst(value).opcode)).collect()
}

fn zero(body: &mut Body, ty: Type) -> Value {
    body.constant(if ty.is_scalar() { scalar_constant(ty, &[]) } else { Inst::new(Opcode::Zero, ty) }, &[])
}
