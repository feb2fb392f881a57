//! Arguments and results as registers, and calls to the run-time libraries.
//!
//! A value is passed in the registers that the target's [`Passing`](crate::Passing) says. A result with more of them
//! than the target returns goes through memory that the caller names in a new first argument.

use heddle_plugin::expression::Expression;
use heddle_plugin::{
    Access, Attributes, Inst, Opcode, Param, ParamFlags, Signature, SignatureParts, Tail, Type, Value,
};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::{Crossing, TypeAction};

/// A signature of register types.
pub struct Lowered {
    pub signature: Signature,
    /// Whether its first parameter is where the result goes.
    pub in_memory: bool,
}

/// A call whose arguments are in registers.
pub struct Prepared<'l> {
    pub inst: Inst,
    pub operands: &'l [Value],
    pub result_memory: Option<Term<'l>>,
}

/// How a result in memory is accessed. A caller need not align it further than the stack is.
fn result_access(ty: Type) -> Access {
    Access::aligned(ty.align().min(16))
}

/// The registers in which an argument or a result is passed.
fn passed<'l>(value: Term<'l>, flags: ParamFlags) -> impl Iterator<Item = Term<'l>> {
    let extended = match value.action() {
        TypeAction::Promote(container) if flags.contains(ParamFlags::SIGN_EXTEND) => value.signed(container),
        _ => value,
    };
    extended.registers(Crossing::Call).into_iter()
}

impl<'l> Legalizer<'l> {
    /// `None` if the signature may stay as it is. Assembly has as many result registers as it asks for.
    pub fn lower_signature(&self, signature: Signature, is_assembly: bool) -> Option<Lowered> {
        let result = signature.result();
        let fit = |types: &[Type]| is_assembly || self.target.returns_in_registers(types);
        let result_stays = self.types().is_flat(result.ty) && fit(result.ty.fields());
        if result_stays && signature.param_types().iter().all(|&ty| self.types().is_register(ty)) {
            return None;
        }
        let (mut parts, mut in_memory) = (signature.parts(), false);
        parts.params.clear();
        if !result_stays {
            let mut registers = Vec::new();
            self.push_params(result.ty, &mut registers);
            let types: Vec<Type> = registers.iter().map(|register| register.ty).collect();
            in_memory = !fit(&types);
            parts.result = Param::from(match types[..] {
                [only] => only,
                [_, _, ..] if !in_memory => Type::structure(&types, false),
                _ => Type::VOID,
            });
            // The extension still tells `prepare_result` how to fill an odd integer's register.
            parts.result.flags = if parts.result.ty == Type::I32 { result.flags } else { ParamFlags::NONE };
            if result.ty.is_vector() && !in_memory {
                parts.result.flags |= registers[0].flags;
            }
        }
        if in_memory {
            let (size, align) = (result.ty.size() as u32, result_access(result.ty).align() as u32);
            parts.params.push(Param { ty: Type::PTR, flags: ParamFlags::STRUCT_RETURN, size, align });
            parts.attributes = parts.attributes.without(Attributes::NO_WRITE);
        }
        let mut fixed = parts.params.len();
        for (index, param) in signature.params().enumerate() {
            if self.types().is_register(param.ty) {
                parts.params.push(param);
            } else {
                let first = parts.params.len();
                self.push_params(param.ty, &mut parts.params);
                if let Some(start) = parts.params.get_mut(first)
                    && start.flags.contains(ParamFlags::CONSECUTIVE)
                    && param.align != 0
                {
                    start.align = param.align;
                }
            }
            if Some(index) < signature.variadic_after() {
                fixed = parts.params.len();
            }
        }
        parts.variadic_after = signature.variadic_after().map(|_| fixed);
        Some(Lowered { signature: parts.intern(), in_memory })
    }

    /// Gives up on the function if the target cannot pass one of a signature's types.
    pub fn check_passing(&'l self, signature: Signature) {
        let mut types = signature.params().chain([signature.result()]).map(|param| param.ty);
        if let Some(reason) = types.find_map(|ty| self.target.cannot_pass(&self.function(), ty)) {
            self.refuse(Type::VOID, format_args!("{reason}"));
        }
    }

    fn is_intrinsic(&self, callee: Term<'l>) -> bool {
        let (function, inst) = (self.function(), self.function().inst(callee.value));
        inst.opcode == Opcode::Address && function.symbol_name(inst.address().0).starts_with("llvm.")
    }

    /// Puts a call's arguments in registers. A result that needs memory goes to `memory`, or else to a temporary.
    pub fn prepare_call(&'l self, inst: Inst, operands: &[Term<'l>], memory: Option<Term<'l>>) -> Prepared<'l> {
        let (callee, arguments, old) = (operands[0], &operands[1..], inst.signature());
        let is_assembly = callee.opcode() == Some(Opcode::InlineAsm);
        let Some(Lowered { signature, in_memory }) = self.lower_signature(old, is_assembly) else {
            return Prepared { inst, operands: self.values(operands), result_memory: None };
        };
        if !is_assembly && !self.is_intrinsic(callee) {
            self.check_passing(old);
        }
        let count = |signature: Signature| (signature.params().len(), signature.result().ty.fields().len().max(1));
        if is_assembly && count(signature) != count(old) {
            self.refuse(Type::VOID, format_args!("an operand of this inline assembly does not fit one register"));
        }
        let result_memory = in_memory.then(|| memory.unwrap_or_else(|| self.temporary(inst.ty)));
        let tail = if in_memory && memory.is_none() { Tail::None } else { inst.tail() };
        let registers = arguments.iter().zip(old.params()).flat_map(|(&argument, param)| passed(argument, param.flags));
        let operands = self.collect([callee].into_iter().chain(result_memory).chain(registers).map(|term| term.value));
        Prepared { inst: Inst::call(inst.opcode, signature, tail), operands, result_memory }
    }

    /// The result of type `ty` that a prepared call gives.
    pub fn receive(&'l self, ty: Type, call: Term<'l>, memory: Option<Term<'l>>) -> Term<'l> {
        match memory {
            Some(memory) => memory.load(ty, result_access(ty)),
            None if call.ty == ty => self.unpack(call),
            None => {
                let fields = if call.ty.is_aggregate() { self.unpack(call).parts() } else { self.collect([call]) };
                let mut fields = fields.iter();
                self.gather(ty, Crossing::Call, &mut |_| *fields.next().expect("a field for each register"))
            }
        }
    }

    /// What a `Ret` takes in place of `result`.
    pub fn prepare_result(&'l self, result: Term<'l>, memory: Option<Term<'l>>) -> Option<Value> {
        if let Some(memory) = memory {
            memory.store(result, result_access(result.ty));
            return None;
        }
        let returned = self.function().signature().result();
        let registers = self.collect(passed(result, returned.flags).map(|register| register.value));
        if !returned.ty.is_aggregate() {
            return registers.first().copied();
        }
        Some(self.edit(|function| function.before(self.cursor.point()).assemble(returned.ty, registers)))
    }

    /// Calls a function of libm, libgcc or libatomic.
    pub fn call_library(&'l self, name: &str, result: Type, arguments: &[Term<'l>]) -> Term<'l> {
        self.call(name, result, arguments, Attributes::NO_UNWIND | Attributes::WILL_RETURN)
    }

    /// Calls a function that only ever unwinds.
    pub fn call_unwinding(&'l self, name: &str, arguments: &[Term<'l>]) {
        self.call(name, Type::VOID, arguments, Attributes::NO_RETURN);
    }

    fn call(&'l self, name: &str, result: Type, arguments: &[Term<'l>], attributes: Attributes) -> Term<'l> {
        let mut parts = SignatureParts::new(result, self.collect(arguments.iter().map(|argument| argument.ty)));
        parts.attributes = attributes;
        let signature = parts.intern();
        let callee = self.make(|function| {
            let symbol = function.declare(name, signature);
            function.address(symbol, 0)
        });
        let operands = self.collect([callee].into_iter().chain(arguments.iter().copied()));
        let prepared = self.prepare_call(Inst::call(Opcode::Call, signature, Tail::None), operands, None);
        let call = self.make(|function| function.before(self.cursor.point()).insert(prepared.inst, prepared.operands));
        self.receive(result, call, prepared.result_memory)
    }
}
