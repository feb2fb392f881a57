//! Finding the instructions that may not stay, and putting what replaces them into the function.
//!
//! One scan of the value column settles most functions. If it finds only operations that the target declines, they
//! are replaced one by one. If it finds a type without a register, every instruction is visited, definitions before
//! uses, so that each finds the parts of its operands. Phis get their operands last.

use heddle_plugin::expression::Expression;
use heddle_plugin::{
    AtomicOrdering, Block, Error, Function, Inst, IntPredicate, List, Opcode, Result, Tail, Type, TypeKind, Value,
    ValueMap,
};

use crate::Target;
use crate::calls::Lowered;
use crate::emit::{Legalizer, block_of, has_several_results};
use crate::term::Term;
use crate::types::{Crossing, LegalTypes, TypeAction};
use crate::vectors::width_of_phi;

/// The largest struct or array that may be a value, in bytes.
const MAX_AGGREGATE: u64 = 1 << 20;
/// The widest integer. Twice this is still a type, which products need.
const MAX_BITS: u32 = 1 << 14;

/// Rewrites the function into what the [crate] promises a back end.
pub fn legalize(function: &mut Function<'_>, target: &impl Target) -> Result {
    let is_strict = function.signature().attributes().contains(heddle_plugin::Attributes::STRICT_FP);
    if is_strict {
        crate::strict::relax(function);
    }
    let first_new = function.value_limit();
    let (pending, goes_in_order) = match declined_operations(function, target) {
        Some(declined) if declined.is_empty() => return Ok(()),
        Some(declined) => (declined, false),
        None => {
            let all = reachable_instructions(function);
            let has_vectors = all.iter().any(|&value| function.ty(value).is_vector());
            let has_changed = has_vectors && target.find_idioms(function, &all);
            (if has_changed { reachable_instructions(function) } else { all }, true)
        }
    };
    let legalizer = Legalizer::new(function, target, goes_in_order);
    let (terms, phis, replaced) =
        legalizer.edit(|function| (function.value_map(None), function.list(), function.list()));
    Walk { legalizer, terms, phis, replaced, result_memory: None }.run(&pending)?;

    // Rules compute every part of a result, wanted or not. Strict floating point wants it for its exceptions.
    for value in (first_new..function.value_limit()).rev().map(Value::new).filter(|_| !is_strict) {
        if function.block_of(value).is_some() && function.use_count(value) == 0 && !function.has_side_effects(value) {
            function.remove(value);
        }
    }
    Ok(())
}

/// The instructions that the target declines; `None` if any type must change as well.
fn declined_operations<'s>(function: &Function<'s>, target: &impl Target) -> Option<List<'s, Value>> {
    let (mut declined, types) = (function.list(), LegalTypes::of(target));
    for value in (0..function.value_limit()).map(Value::new) {
        let inst = function.inst(value);
        if is_everyday(inst) && !(inst.opcode == Opcode::Call && target.lowers_call(function, value)) {
            continue;
        }
        let fits = types.is_register(inst.ty);
        if !fits && !keeps_struct(function, target, value) {
            return None;
        }
        if !inst.opcode.is_constant() && !target.keeps(function, value) {
            // What the target takes of a vector may depend on how it is made, so its users are asked afterwards.
            if !fits || inst.ty.is_vector() {
                return None;
            }
            declined.push(value);
        }
    }
    types.is_register(function.signature().result().ty).then_some(declined)
}

/// Whether a value is of the commonest kinds, which every target takes if it takes their operands.
#[inline]
fn is_everyday(inst: Inst) -> bool {
    use Opcode as O;
    let is_word = (inst.ty == Type::I32) | (inst.ty == Type::I64) | (inst.ty == Type::PTR);
    match inst.opcode {
        O::Load | O::Store if inst.access().ordering != AtomicOrdering::NotAtomic => false,
        O::Removed | O::Store | O::Jump | O::Branch | O::Ret | O::LifetimeStart | O::LifetimeEnd => true,
        O::Const | O::Address | O::Argument | O::Alloca | O::Phi | O::Load | O::PtrAdd | O::ZExt | O::SExt => is_word,
        O::Add | O::Sub | O::Mul | O::And | O::Or | O::Xor | O::Shl | O::LShr | O::AShr => is_word,
        O::Call => is_word | inst.ty.is_void(),
        O::ICmp => inst.ty == Type::I1,
        _ => false,
    }
}

/// Whether an instruction's struct result is one that the back end takes, and is used only as it allows.
fn keeps_struct(function: &Function<'_>, target: &dyn Target, value: Value) -> bool {
    let inst = function.inst(value);
    let is_call = inst.opcode.is_call();
    let may_use = |user| function.opcode(user) == Opcode::ExtractValue || is_call && inst.tail() == Tail::Must;
    (is_call || has_several_results(inst.opcode) || inst.opcode == Opcode::LandingPad)
        && LegalTypes::of(target).is_flat(inst.ty)
        && (!is_call || is_assembly(function, value) || target.returns_in_registers(inst.ty.fields()))
        && function.users(value).all(may_use)
}

fn is_assembly(function: &Function<'_>, call: Value) -> bool {
    function.opcode(function.operand(call, 0)) == Opcode::InlineAsm
}

/// Removes the blocks that cannot run, and lists the instructions of the others. A block comes after one of its
/// predecessors, and so after all its dominators.
fn reachable_instructions<'s>(function: &mut Function<'s>) -> List<'s, Value> {
    let (mut reached, mut waiting) = (function.block_map(false), function.collect([Block::ENTRY]));
    let mut instructions = List::with_capacity_in(function.instruction_count(), function.scratch());
    reached[Block::ENTRY] = true;
    while let Some(block) = waiting.pop() {
        instructions.extend(function.instructions(block));
        waiting.extend(function.successors(block).iter().filter(|&&next| !std::mem::replace(&mut reached[next], true)));
    }
    for block in function.collect(function.blocks().filter(|&block| !reached[block])) {
        function.remove_block(block);
    }
    instructions
}

/// Whether a value of this type is within the legaliser's limits.
fn is_manageable(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Struct => ty.size() <= MAX_AGGREGATE && ty.fields().iter().all(|&field| is_manageable(field)),
        TypeKind::Array => ty.size() <= MAX_AGGREGATE && is_manageable(ty.member(0)),
        _ => ty.bits() <= MAX_BITS,
    }
}

fn check_limits(at: Value, ty: Type) -> Result {
    if is_manageable(ty) {
        return Ok(());
    }
    let limits = format!("{MAX_BITS} bits for an integer and {MAX_AGGREGATE} bytes for a struct or an array");
    Err(Error::at(at, format!("a value of type `{ty}` is too large: the limits are {limits}")))
}

struct Walk<'l> {
    legalizer: &'l Legalizer<'l>,
    /// What stands for each value that had no register type.
    terms: ValueMap<'l, Option<&'l Term<'l>>>,
    /// The old phis, whose replacements have no operands yet.
    phis: List<'l, Value>,
    replaced: List<'l, Value>,
    /// Where the caller wants a result that does not fit the registers.
    result_memory: Option<Term<'l>>,
}

impl<'l> Walk<'l> {
    fn run(mut self, pending: &[Value]) -> Result {
        self.enter()?;
        for &value in pending {
            if !self.may_stay(value) {
                self.visit(value)?;
            }
        }
        self.finish_phis();
        self.legalizer.edit(|function| self.replaced.iter().rev().for_each(|&value| function.remove(value)));
        self.drop_idle_phis();
        Ok(())
    }

    fn types(&self) -> LegalTypes {
        self.legalizer.types()
    }

    fn term(&self, value: Value) -> Term<'l> {
        self.terms[value].map_or_else(|| self.legalizer.term(value), |&term| term)
    }

    fn define(&mut self, old: Value, new: Term<'l>) {
        if !self.types().is_register(new.ty) {
            self.terms[old] = Some(&self.legalizer.collect([new])[0]);
        } else if !new.ty.is_void() && new.value != old {
            self.legalizer.edit(|function| function.replace_uses(old, new.value));
        }
    }

    /// Gives the function a signature of register types, and rebuilds the old arguments from the new.
    fn enter(&mut self) -> Result {
        let legalizer = self.legalizer;
        let signature = legalizer.function().signature();
        signature.params().chain([signature.result()]).try_for_each(|param| check_limits(Value::NONE, param.ty))?;
        let Some(Lowered { signature, in_memory }) = legalizer.lower_signature(signature, false) else { return Ok(()) };
        let own = legalizer.function().signature();
        legalizer.check_passing(own);
        if let Some(reason) = legalizer.refusal.get() {
            return Err(Error::new(reason));
        }
        let old = legalizer.collect(legalizer.function().arguments().iter().map(|&value| legalizer.term(value)));
        legalizer.edit(|function| function.set_signature(signature));
        legalizer.cursor.set_point(legalizer.function().first_insertion_point(Block::ENTRY));
        let mut new = legalizer.collect(legalizer.function().arguments().iter().copied()).iter();
        let mut next = |_| legalizer.term(*new.next().expect("an argument for each register"));
        self.result_memory = in_memory.then(|| next(Type::PTR));
        for argument in old {
            self.define(argument.value, legalizer.gather(argument.ty, Crossing::Call, &mut next));
        }
        Ok(())
    }

    fn may_stay(&self, value: Value) -> bool {
        let (function, target) = (&*self.legalizer.function(), self.legalizer.target);
        let (inst, operands) = (function.inst(value), function.operands(value));
        let is_kept = |value| self.terms[value].is_none() && !function.is_constant(value);
        let are_registers = |values: &[Value]| {
            values.iter().all(|&value| self.types().is_register(function.ty(value)) && self.terms[value].is_none())
        };
        let operands_fit = match (inst.opcode, operands) {
            (Opcode::ExtractValue | Opcode::Ret, &[from]) if is_kept(from) => true,
            (Opcode::LandingPad, _) => true,
            (Opcode::Shuffle, _) => are_registers(&operands[..2]),
            _ => are_registers(operands),
        };
        operands_fit
            && (self.types().is_register(inst.ty) || keeps_struct(function, target, value))
            && target.keeps(function, value)
    }

    fn visit(&mut self, value: Value) -> Result {
        let legalizer = self.legalizer;
        let (inst, block) = (legalizer.function().inst(value), block_of(&legalizer.function(), value));
        if inst.opcode == Opcode::InsertValue {
            check_limits(value, inst.ty)?;
            self.insert_members(value);
            self.replaced.push(value);
            return Ok(());
        }
        let operands = legalizer.collect(legalizer.function().operands(value).iter().map(|&value| self.term(value)));
        operands.iter().map(|operand| operand.ty).chain([inst.ty]).try_for_each(|ty| check_limits(value, ty))?;

        legalizer.cursor.set_point(value);
        match inst.opcode {
            Opcode::Phi => {
                let is_mask = self.types().action(inst.ty) == TypeAction::Mask;
                let phi = match is_mask.then(|| width_of_phi(&legalizer.function(), value)).flatten() {
                    Some(width) => legalizer.add_phi(block, inst.ty.with_lane(Type::int(width))).into_mask(),
                    None => legalizer.add_phi(block, inst.ty),
                };
                self.define(value, phi);
                self.phis.push(value);
                self.replaced.push(value);
            }
            Opcode::LandingPad => {
                self.move_past(value);
                self.define(value, legalizer.unpack(legalizer.term(value)));
            }
            Opcode::Ret => self.lower_return(value, operands[0]),
            Opcode::Switch => self.lower_switch(value, operands[0], &operands[1..]),
            Opcode::Resume => {
                legalizer.call_unwinding("_Unwind_Resume", &operands[0].parts()[..1]);
                legalizer.edit(|function| function.set_unreachable(block));
            }
            Opcode::Call if let Some(result) = legalizer.lower_intrinsic(inst, operands) => {
                self.define(value, result);
                self.replaced.push(value);
            }
            opcode if opcode.is_call() => self.lower_call(value, inst, operands),
            _ => {
                self.define(value, legalizer.emit(inst, operands));
                self.replaced.push(value);
            }
        }
        legalizer.refusal.get().map_or(Ok(()), |reason| Err(Error::at(value, reason)))
    }

    /// A chain of insertions makes one list of parts, at its end. One for each link would be quadratic.
    fn insert_members(&mut self, last: Value) {
        let legalizer = self.legalizer;
        let (mut members, mut whole) = (legalizer.function().list(), last);
        {
            let function = legalizer.function();
            let is_link = |value| function.opcode(value) == Opcode::InsertValue && self.terms[value].is_none();
            if function.use_count(last) == 1 && function.uses(last).all(|it| it.index == 0 && is_link(it.user)) {
                return;
            }
            while is_link(whole) {
                members.push((function.inst(whole).imm as usize, function.operand(whole, 1)));
                whole = function.operand(whole, 0);
            }
        }
        legalizer.cursor.set_point(last);
        let whole = self.term(whole);
        let mut parts = whole.parts().to_vec();
        members.iter().rev().for_each(|&(index, member)| parts[index] = self.term(member));
        self.define(last, legalizer.whole(whole.ty, parts));
    }

    /// Builds where the result of an instruction first exists.
    fn move_past(&self, value: Value) {
        self.legalizer.cursor.set_point(self.legalizer.edit(|function| {
            function.next(value).unwrap_or_else(|| {
                let normal = function.split_edge(block_of(function, value), 0);
                function.terminator(normal)
            })
        }));
    }

    /// Rewrites a call in place, since it may be a terminator.
    fn lower_call(&mut self, call: Value, inst: Inst, operands: &[Term<'l>]) {
        let (legalizer, is_last_act) = (self.legalizer, inst.tail() == Tail::Must);
        let prepared = legalizer.prepare_call(inst, operands, self.result_memory.filter(|_| is_last_act));
        legalizer.edit(|function| function.rewrite(call, prepared.inst, prepared.operands));
        if is_last_act {
            // The result passes straight through, in the registers or the memory that it came in.
            let result: &[Value] = if prepared.inst.ty.is_void() { &[] } else { &[call] };
            legalizer.edit(|function| function.set_operands(function.terminator(block_of(function, call)), result));
        } else if !self.types().is_register(inst.ty) {
            self.move_past(call);
            // To its users the call stands for the whole result, so a part of that needs another name.
            let raw = legalizer.term(call);
            let raw = if raw.ty.is_void() || raw.ty.is_aggregate() { raw } else { raw.unary(Opcode::Freeze) };
            self.define(call, legalizer.receive(inst.ty, raw, prepared.result_memory));
        }
    }

    fn lower_return(&self, ret: Value, result: Term<'l>) {
        let legalizer = self.legalizer;
        let returned = legalizer.prepare_result(result, self.result_memory);
        legalizer.edit(|function| function.set_operands(ret, returned.as_slice()));
    }

    /// Switches on a register: the selector extended or, if it is too wide, the number of the case that it equals.
    fn lower_switch(&self, switch: Value, selector: Term<'l>, cases: &[Term<'l>]) {
        let legalizer = self.legalizer;
        let operands = match selector.action() {
            TypeAction::Promote(register) if self.types().is_register(register) => {
                legalizer.collect([selector].iter().chain(cases).map(|operand| operand.unsigned(register).value))
            }
            _ => {
                let numbers =
                    legalizer.collect((1..=cases.len()).map(|number| legalizer.int(Type::I32, number as i64)));
                let chosen = cases.iter().zip(numbers).fold(legalizer.int(Type::I32, 0), |chosen, (&case, &number)| {
                    selector.icmp(IntPredicate::Eq, case).select(number, chosen)
                });
                legalizer.collect([chosen].iter().chain(numbers).map(|operand| operand.value))
            }
        };
        legalizer.edit(|function| function.set_operands(switch, operands));
    }

    /// What the new phis for an old one hold: for a mask, its lanes.
    fn held_by(&self, phi: Value) -> Term<'l> {
        let term = self.term(phi);
        if term.action() == TypeAction::Mask { term.parts()[0] } else { term }
    }

    /// Removes the phis of those registers of a vector that never change, as when an idiom needs fewer accumulators.
    fn drop_idle_phis(&self) {
        let split = self.phis.iter().filter_map(|phi| self.terms[*phi]);
        for part in split.filter(|term| matches!(term.action(), TypeAction::Split(_))).flat_map(|term| term.parts()) {
            self.legalizer.edit(|function| {
                let mut others = function.operands(part.value).iter().filter(|&&operand| operand != part.value);
                if let Some(&only) = others.next()
                    && others.all(|&other| other == only)
                {
                    function.replace(part.value, only);
                }
            });
        }
    }

    fn finish_phis(&self) {
        let legalizer = self.legalizer;
        // Edges from one block must carry the very same values, so each block converts a phi's operand once.
        let mut carried = legalizer.function().block_map((Value::NONE, &[][..]));
        for &phi in &self.phis {
            let (block, held) = (block_of(&legalizer.function(), phi), self.held_by(phi));
            let predecessors = legalizer.collect(legalizer.function().predecessors(block).iter().copied());
            for (index, &predecessor) in predecessors.iter().enumerate() {
                if carried[predecessor].0 != phi {
                    legalizer.cursor.set_point(legalizer.function().terminator(predecessor));
                    let incoming = self.term(legalizer.function().operand(phi, index));
                    let incoming =
                        if incoming.action() == TypeAction::Mask { incoming.mask(held.bits()) } else { incoming };
                    carried[predecessor] = (phi, incoming.registers(Crossing::Local).into_bump_slice());
                }
                legalizer.set_incoming(held, index, carried[predecessor].1);
            }
        }
    }
}
