//! Making instructions: each is folded away, inserted as it is, or handed to the rules for its kind.

use std::cell::{Cell, Ref};

use heddle_plugin::expression::{Cursor, Expression};
use heddle_plugin::{Block, Bump, Flags, Function, Inst, Opcode, Type, Value};

use crate::Target;
use crate::fold::fold;
use crate::numbering::Numbering;
use crate::term::Term;
use crate::types::{Crossing, LegalTypes, TypeAction};

/// The function being rewritten. Every [`Term`] shares it, so it changes through cells.
pub struct Legalizer<'l> {
    /// Where new instructions go.
    pub cursor: Cursor<'l>,
    types: LegalTypes,
    pub scratch: &'l Bump,
    pub target: &'l dyn Target,
    /// The first reason to give up. Rules go on with poison in place of what they could not make.
    pub refusal: Cell<Option<&'l str>>,
    temporary: Cell<Value>,
    /// `None` unless instructions are visited in their order.
    numbering: Option<Numbering<'l>>,
}

/// Whether the back end gives this operation's struct result a register per field.
pub fn has_several_results(opcode: Opcode) -> bool {
    opcode.is_overflowing() || matches!(opcode, Opcode::CmpXchg | Opcode::MachineAccess)
}

impl<'l> Legalizer<'l> {
    pub(crate) fn new(function: &'l mut Function<'_>, target: &'l dyn Target, goes_in_order: bool) -> &'l Self {
        let scratch = function.scratch();
        scratch.alloc(Self {
            cursor: Cursor::before(function, Value::NONE),
            types: LegalTypes::of(target),
            scratch,
            target,
            refusal: Cell::new(None),
            temporary: Cell::new(Value::NONE),
            numbering: goes_in_order.then(Numbering::default),
        })
    }

    pub fn function(&self) -> Ref<'_, Function<'l>> {
        self.cursor.function()
    }

    pub fn types(&self) -> LegalTypes {
        self.types
    }

    /// Edits the function. `edit` must not use the legaliser.
    pub fn edit<T>(&self, edit: impl FnOnce(&mut Function<'l>) -> T) -> T {
        self.cursor.build(|builder| edit(builder))
    }

    /// The value that an edit gives.
    pub fn make(&'l self, edit: impl FnOnce(&mut Function<'l>) -> Value) -> Term<'l> {
        self.term(self.edit(edit))
    }

    pub fn term(&'l self, value: Value) -> Term<'l> {
        Term { legalizer: self, ty: self.function().ty(value), value, held: &[] }
    }

    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> &'l [T] {
        heddle_plugin::List::from_iter_in(items, self.scratch).into_bump_slice()
    }

    pub fn values(&self, terms: &[Term<'l>]) -> &'l [Value] {
        self.scratch.alloc_slice_fill_iter(terms.iter().map(|term| term.value))
    }

    pub fn int(&'l self, ty: Type, number: i64) -> Term<'l> {
        self.make(|function| function.int(ty, number))
    }

    pub fn poison(&'l self, ty: Type) -> Term<'l> {
        self.make(|function| function.poison(ty))
    }

    /// Gives up on the function, and stands in for a result of type `ty`.
    pub fn refuse(&'l self, ty: Type, reason: std::fmt::Arguments<'_>) -> Term<'l> {
        if self.refusal.get().is_none() {
            self.refusal.set(Some(self.scratch.alloc_str(&reason.to_string())));
        }
        if ty.is_void() { self.nothing() } else { self.poison(ty) }
    }

    /// The result of an operation that has none.
    pub fn nothing(&'l self) -> Term<'l> {
        Term { legalizer: self, ty: Type::VOID, value: Value::NONE, held: &[] }
    }

    /// Inserts an instruction that is known to be legal.
    pub fn insert(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        let operands = self.values(operands);
        self.make(|function| match &self.numbering {
            Some(numbering) if Numbering::takes(inst) => {
                numbering.insert(function, self.cursor.point(), inst, operands)
            }
            _ => function.before(self.cursor.point()).insert(inst, operands),
        })
    }

    /// Whether the target takes this operation on operands that are all in registers.
    pub fn selects(&self, inst: Inst, operands: &[Term<'l>]) -> bool {
        self.target.selects(&self.function(), inst, self.values(operands))
    }

    /// Computes any operation but a phi, a call or a terminator, with legal instructions.
    pub fn emit(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        if let Some(simpler) = fold(inst, operands) {
            return simpler;
        }
        let fits = self.types.is_register(inst.ty) || has_several_results(inst.opcode) && self.types.is_flat(inst.ty);
        if fits && operands.iter().all(|operand| self.types.is_register(operand.ty)) && self.selects(inst, operands) {
            return self.unpack(self.insert(inst, operands));
        }
        self.lower(inst, operands)
    }

    /// Takes the fields out of an instruction's struct result.
    pub fn unpack(&'l self, result: Term<'l>) -> Term<'l> {
        if !result.ty.is_aggregate() {
            return result;
        }
        let field = |(&ty, index)| self.insert(Inst::new(Opcode::ExtractValue, ty).with_imm(index), &[result]);
        self.whole(result.ty, result.ty.fields().iter().zip(0..).map(field))
    }

    fn lower(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        use Opcode as O;
        let ty = inst.ty;
        match (inst.opcode, operands) {
            (O::Expect, &[value, _]) => value,
            (O::IsConstant, _) => self.int(ty, 0),
            (O::ObjectSize, _) => self.int(ty, if inst.imm == 0 { -1 } else { 0 }),
            (O::ExtractValue, _) if ty.size() == 0 => self.poison(ty),
            (O::ExtractValue, &[from]) => from.parts()[inst.imm as usize],
            (O::InsertValue, &[into, member]) => {
                let parts = into.parts().iter().zip(0..);
                self.whole(ty, parts.map(|(&old, index)| if index == inst.imm { member } else { old }))
            }
            // A lane that was poison need not be all zeros or all ones.
            (O::Freeze, &[mask]) if self.types.action(ty) == TypeAction::Mask => {
                mask.parts()[0].unary(O::Freeze).is_negative()
            }
            (O::Freeze, &[value]) => self.whole(ty, value.parts().iter().map(|part| part.unary(O::Freeze))),
            (O::Select, &[condition, if_true, if_false]) if condition.ty == Type::I1 && !self.types.is_register(ty) => {
                let mut pairs = if_true.registers(Crossing::Local).into_iter().zip(if_false.registers(Crossing::Local));
                self.gather(ty, Crossing::Local, &mut |_| {
                    let (if_true, if_false) = pairs.next().expect("a pair for each register");
                    condition.select(if_true, if_false)
                })
            }
            (O::Load | O::Store | O::AtomicRmw | O::CmpXchg | O::VaArg, _) => self.lower_memory(inst, operands),
            (O::Bitcast | O::Machine | O::MachineAccess, _)
                if let Some(own) = self.target.lower_vector(inst, operands) =>
            {
                own
            }
            (O::Bitcast, &[value]) => self.lower_bitcast(value, ty),
            _ if operands.iter().any(|operand| operand.ty.is_vector()) => self.lower_vector(inst, operands),
            (opcode, &[value]) if opcode.is_cast() => self.lower_conversion(opcode, value, ty),
            (_, [first, ..]) if first.ty.is_float() => self.lower_float(inst, operands),
            (_, [first, ..]) if first.ty.is_int() => self.lower_integer(inst, operands),
            _ => self.unsupported(inst, operands),
        }
    }

    pub fn unsupported(&'l self, inst: Inst, operands: &[Term<'l>]) -> Term<'l> {
        let ty = operands.first().map_or(inst.ty, |first| first.ty);
        self.refuse(inst.ty, format_args!("`{}` on `{ty}` is not supported for this target", inst.opcode.name()))
    }

    /// Stack memory for a value of this type. Every rule shares it, so none may keep a value there.
    pub fn temporary(&'l self, ty: Type) -> Term<'l> {
        self.make(|function| {
            let slot = self.temporary.get().some().unwrap_or_else(|| function.add_slot(0, 1));
            let (size, align) = function.inst(slot).slot();
            let larger = Inst::alloca(size.max(ty.size()), align.max(ty.align().min(16)));
            function.set_inst(slot, larger.with_flags(Flags::NO_ARRAY | Flags::NO_BUFFER));
            self.temporary.set(slot);
            slot
        })
    }

    /// A value of any type made of new phis, which are poison until [`Self::set_incoming`].
    pub fn add_phi(&'l self, block: Block, ty: Type) -> Term<'l> {
        self.gather(ty, Crossing::Local, &mut |ty| self.make(|function| function.add_phi(block, ty, &[])))
    }

    pub fn set_incoming(&self, phi: Term<'l>, predecessor: usize, registers: &[Term<'l>]) {
        for (phi, incoming) in phi.registers(Crossing::Local).iter().zip(registers) {
            self.edit(|function| function.set_operand(phi.value, predecessor, incoming.value));
        }
    }

    /// Makes a loop. `step` gives the next state and whether to go round again; the result is the last state.
    pub fn repeat<const N: usize>(
        &'l self,
        start: [Term<'l>; N],
        step: impl FnOnce([Term<'l>; N]) -> ([Term<'l>; N], Term<'l>),
    ) -> [Term<'l>; N] {
        let (point, entering) = (self.cursor.point(), start.map(|term| term.registers(Crossing::Local)));
        let (preheader, exit) = self.cursor.split();
        let body = self.edit(|function| function.split_edge(preheader, 0));
        let latch = self.function().terminator(body);
        self.cursor.set_point(latch);
        let state = start.map(|term| self.add_phi(body, term.ty));
        let (next, again) = step(state);
        let returning = next.map(|term| term.registers(Crossing::Local));
        self.edit(|function| function.set_branch(block_of(function, latch), again.value, body, exit));
        for ((&phi, entering), returning) in state.iter().zip(&entering).zip(&returning) {
            self.set_incoming(phi, 0, entering);
            self.set_incoming(phi, 1, returning);
        }
        self.cursor.set_point(point);
        next
    }
}

pub fn block_of(function: &Function<'_>, instruction: Value) -> Block {
    function.block_of(instruction).expect("an instruction stands in a block")
}
