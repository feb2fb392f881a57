//! Replaces one call by its callee's body. Which calls are worth it is for the pass to say.

mod attributes;
mod expand;

use crate::{Attributes, Block, Callee, Function, Inst, Opcode, Symbol, Tail, Type, Value};

/// Inlines a call, whatever that costs, or leaves it and says why it cannot be inlined.
///
/// A function pass has the bodies that [`Function::callee`] gives, and a module pass has all of them.
pub fn inline_call(function: &mut Function<'_>, call: Value) -> Result<(), &'static str> {
    let site = CallSite::of(function, call)?;
    site.conflict(function).map_or(Ok(()), Err)?;
    // Only a callee that has been through an inliner says so itself, and only the copy tells what it calls.
    let entry = site.copy_body(function);
    let copy = (entry.index()..function.block_limit()).map(Block::new);
    let must_stay = copy.clone().flat_map(|block| function.instructions(block)).any(|value| {
        let inst = function.inst(value);
        let attributes = if inst.opcode.is_call() { function.call_attributes(value) } else { Attributes::NONE };
        needs_own_frame(inst, attributes, site.is_mandatory())
    });
    if must_stay {
        copy.rev().for_each(|block| function.remove_block(block));
        return Err("it needs a frame of its own");
    }
    site.connect(function, entry);
    Ok(())
}

/// Whether an instruction would mean something else in another function's frame, or in two copies.
///
/// `attributes` are [those of a call](Function::call_attributes), and `is_mandatory` says whether the function that
/// holds it is `alwaysinline`.
#[inline]
pub fn needs_own_frame(inst: Inst, attributes: Attributes, is_mandatory: bool) -> bool {
    match inst.opcode {
        Opcode::Call | Opcode::Invoke => {
            inst.tail() == Tail::Must
                || attributes.contains(Attributes::RETURNS_TWICE)
                || attributes.contains(Attributes::NO_DUPLICATE) && !is_mandatory
        }
        opcode => matches!(opcode, Opcode::VaStart | Opcode::IndirectJump | Opcode::CallBranch),
    }
}

/// A call whose callee's body is at hand: the steps of [`inline_call`], for a pass that looks before it inlines.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct CallSite<'s> {
    /// The `Call` or `Invoke`.
    pub call: Value,
    /// What it calls.
    pub symbol: Symbol,
    /// That function's body.
    pub callee: Callee<'s>,
    /// Those of the call and of the callee.
    pub attributes: Attributes,
}

impl<'s> CallSite<'s> {
    /// Fails, with the reason, if the instruction is no direct call or its callee cannot be inlined anywhere.
    pub fn of(function: &Function<'s>, call: Value) -> Result<Self, &'static str> {
        let is_call = matches!(function.opcode(call), Opcode::Call | Opcode::Invoke);
        let symbol = is_call.then(|| function.direct_callee(call)).flatten().ok_or("it is no direct call")?;
        let info = function.symbol_info(symbol);
        if !info.is_defined() {
            return Err("its definition is unavailable");
        }
        let attributes = function.call_attributes(call);
        if attributes.intersects(Attributes::NO_INLINE | Attributes::NAKED | Attributes::RETURNS_TWICE) {
            return Err("it is noinline, or needs a frame of its own");
        }
        match function.callee(symbol) {
            _ if function.inst(call).tail() == Tail::Must => Err("the call must be a tail call"),
            None if info.is_interposable() => Err("the linker may replace it"),
            Some(callee) if !callee.has_body() => Err("it is too large, or takes the address of a label"),
            Some(callee) if !callee.is_recursive() => Ok(Self { call, symbol, callee, attributes }),
            _ => Err("it is recursive"),
        }
    }

    /// Whether the call or the callee is `alwaysinline`.
    pub fn is_mandatory(&self) -> bool {
        self.attributes.contains(Attributes::ALWAYS_INLINE)
    }

    /// Why the callee's code would mean something else in the caller, if it would.
    pub fn conflict(&self, function: &Function<'_>) -> Option<&'static str> {
        let (caller, callee) = (function.signature(), function.symbol_info(self.symbol).signature);
        if function.matching_callee(self.call).is_none() {
            Some("the call passes other types than it takes")
        } else if function.personality().zip(self.callee.personality()).is_some_and(|(ours, theirs)| ours != theirs) {
            Some("it has another personality routine")
        } else if !attributes::are_compatible(caller, callee, self.is_mandatory()) {
            Some("its attributes conflict with the caller's")
        } else if attributes::have_same_processor(caller, callee) {
            None
        } else {
            let shared_bits = (function.target().shared_vector_bits)(caller, callee);
            if shared_bits == 0 && !attributes::names_features_of(caller, callee) {
                Some("it needs processor features that the caller lacks")
            } else if !self.is_mandatory() && self.passes_vector_wider_than(shared_bits) {
                Some("it passes a vector under other processor features")
            } else {
                None
            }
        }
    }

    /// Copies the callee into the function, and returns the copy's entry. The copy is every block from there up to
    /// [`Function::block_limit`], and nothing leads to it yet.
    pub fn copy_body(&self, function: &mut Function<'_>) -> Block {
        expand::copy_body(function, self)
    }

    /// Replaces the call by the copy that starts at `entry`. The copy must hold nothing that [`needs_own_frame`].
    pub fn connect(&self, function: &mut Function<'_>, entry: Block) {
        expand::connect(function, self, entry);
        if self.is_mandatory() {
            attributes::inherit(function, function.symbol_info(self.symbol).signature);
        }
    }

    /// Whether the callee makes a call that may pass such a vector, whose registers depend on the processor's features.
    fn passes_vector_wider_than(&self, bits: u32) -> bool {
        let may_hold_one = |ty: Type| ty.is_vector() && ty.total_bits() > bits || ty.is_aggregate() && bits != u32::MAX;
        self.callee.values().any(|(inst, operands)| {
            inst.opcode.is_call()
                && (may_hold_one(inst.ty) || operands.iter().any(|&it| may_hold_one(self.callee.value(it).0.ty)))
        })
    }
}
