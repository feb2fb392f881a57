//! `call`, `invoke` and `callbr`.

use heddle_plugin::{Flags, InlineAsm, Inst, Opcode, Tail, Type, Value};

use super::BodyReader;
use crate::read::attributes::Draft;
use crate::read::error::{Result, excerpt, refuse};
use crate::read::expression::wrong_type;
use crate::read::parser::Global;

impl<'t> BodyReader<'_, 't> {
    pub(super) fn call(&mut self, opcode: Opcode, tail: Tail) -> Result<Value> {
        let flags = self.parser.input.flags() & Flags::FAST_MATH;
        let mut draft = Draft::default();
        self.parser.result(&mut draft)?;
        let mut stated = None;
        if self.parser.input.peek() == b'(' {
            let mut function_type = Draft::default();
            self.parser.params(&mut function_type, |_, _| Ok(()))?;
            stated = Some(function_type);
        }

        let at = self.parser.input.at;
        let callee = match self.parser.input.peek() {
            b'@' => match self.parser.global()? {
                Global::Symbol(symbol) => self.address(symbol),
                Global::Intrinsic(_) if opcode != Opcode::Call => {
                    refuse!(at, "this intrinsic can only be used by `call`")
                }
                Global::Intrinsic(intrinsic) => return self.intrinsic_call(intrinsic, at, flags, &mut draft),
            },
            b'a' if self.parser.input.eat_word("asm") => self.inline_asm()?,
            _ => self.value(Type::PTR)?,
        };
        self.work.operands.clear();
        self.work.operands.push(callee);
        self.call_arguments(&mut draft)?;
        if let Some(stated) = stated {
            self.apply_function_type(&stated, &mut draft)?;
        }
        while self.parser.function_attribute(&mut draft)? {}
        if self.parser.input.peek() == b'[' {
            self.operand_bundles()?;
        }

        if opcode != Opcode::Call {
            self.parser.input.expect_word("to")?;
            self.successor()?;
            if opcode == Opcode::Invoke {
                self.parser.input.expect_word("unwind")?;
                self.successor()?;
            } else {
                self.successors()?;
            }
        }
        let inst = Inst::call(opcode, self.parser.intern(&mut draft), tail);
        Ok(self.emit_gathered(inst.with_flags(flags)))
    }

    /// Adds the bracketed arguments to the workspace's operands, and their types and attributes to `draft`.
    #[inline(always)]
    pub(super) fn call_arguments(&mut self, draft: &mut Draft<'t>) -> Result {
        self.parser.input.expect(b'(')?;
        while !self.parser.input.ends_list(b')', draft.params.is_empty())? {
            if self.parser.input.peek() == b'.' {
                refuse!(self.parser.input.at, "forwarding variadic arguments to a `musttail` call is not supported");
            }
            let param = self.parser.param()?;
            let argument = self.value(param.ty)?;
            draft.params.push(param);
            self.work.operands.push(argument);
        }
        Ok(())
    }

    fn apply_function_type(&self, stated: &Draft<'t>, draft: &mut Draft<'t>) -> Result {
        let (fixed, given) = (stated.params.len(), draft.params.len());
        if given < fixed || given > fixed && stated.variadic_after.is_none() {
            refuse!(self.origin, "this call has {given} arguments, but its type has {fixed} parameters");
        }
        if let Some((wanted, found)) =
            stated.params.iter().zip(&draft.params).find(|(wanted, found)| wanted.ty != found.ty)
        {
            return Err(wrong_type(self.origin, wanted.ty, found.ty));
        }
        draft.variadic_after = stated.variadic_after;
        Ok(())
    }

    /// Every bundle that is allowed on an ordinary call affects what it does.
    #[cold]
    fn operand_bundles(&mut self) -> Result {
        self.parser.input.expect(b'[')?;
        let (at, tag) = (self.parser.input.at, self.parser.input.raw_string()?);
        refuse!(at, "the operand bundle `{}` is not supported", excerpt(tag))
    }

    fn inline_asm(&mut self) -> Result<Value> {
        let input = &mut self.parser.input;
        let keywords =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].into_iter().filter(|word| input.eat_word(word));
        let keywords = keywords.collect::<Vec<_>>().join(" ");
        let template = input.utf8_string()?;
        input.expect(b',')?;
        let asm = InlineAsm { template: &template, constraints: &input.utf8_string()?, keywords: &keywords };
        Ok(self.body.constant(Inst::new(Opcode::InlineAsm, Type::PTR).with_imm(asm.intern().to_raw().into()), &[]))
    }
}
