//! `call`, `invoke` and `callbr`.

use heddle_plugin::{Flags, InlineAsm, Inst, Opcode, Tail, Type, Value};
use smallvec::SmallVec;

use super::BodyReader;
use crate::error::{Error, Result, excerpt, refuse, wrong_type};
use crate::lower::intrinsics::Intrinsic;
use crate::spelling::strict_number;
use crate::text::attributes::Draft;
use crate::text::parser::Global;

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
                Global::Symbol(symbol) => {
                    draft.takes_words = self.parser.input.text[at..].starts_with(b"@llvm.experimental.constrained.");
                    self.out.address(symbol)
                }
                Global::Intrinsic(_) if opcode != Opcode::Call => {
                    refuse!(at, "this intrinsic can only be used by `call`")
                }
                Global::Intrinsic(intrinsic) => return self.intrinsic_call(intrinsic, at, flags, &mut draft),
            },
            b'a' if self.parser.input.eat_word("asm") => self.inline_asm()?,
            _ => self.value(Type::PTR)?,
        };
        self.out.work.operands.clear();
        self.out.work.operands.push(callee);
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
        Ok(self.out.emit_gathered(inst.with_flags(flags)))
    }

    /// Reads on from the name, which stands at `at`.
    fn intrinsic_call(
        &mut self,
        intrinsic: Intrinsic,
        at: usize,
        flags: Flags,
        draft: &mut Draft<'t>,
    ) -> Result<Value> {
        if intrinsic == Intrinsic::Dropped
            && let Some(kind) = self.parser.input.text[at..].strip_prefix(b"@llvm.dbg.")
        {
            self.describe_variable(kind);
        }
        self.out.work.operands.clear();
        if intrinsic.ignores_arguments() { self.parser.input.skip_brackets() } else { self.call_arguments(draft) }?;
        while self.parser.function_attribute(draft)? {}
        if intrinsic == Intrinsic::ASSUME && self.parser.input.peek() == b'[' {
            self.assumed_bundles()?;
        } else if intrinsic == Intrinsic::Dropped && self.parser.input.peek() == b'[' {
            self.parser.input.skip_brackets()?;
        }
        let arguments = SmallVec::<[Value; 4]>::from_slice(&self.out.work.operands);
        let result = self.out.intrinsic(intrinsic, flags, draft.result.ty, &draft.params, &arguments)?;
        result.map_err(|complaint| self.about_intrinsic(at, complaint))
    }

    #[cold]
    fn about_intrinsic(&self, at: usize, complaint: &str) -> Error {
        match { self.parser.input }.name_at(at + 1) {
            Ok(name) => Error::new(at, format_args!("`{name}` {complaint}")),
            Err(error) => error,
        }
    }

    /// Adds the bracketed arguments to the workspace's operands, and their types and attributes to `draft`.
    #[inline(always)]
    pub(super) fn call_arguments(&mut self, draft: &mut Draft<'t>) -> Result {
        self.parser.input.expect(b'(')?;
        while !self.parser.input.ends_list(b')', draft.params.is_empty())? {
            if self.parser.input.peek() == b'.' {
                refuse!(self.parser.input.at, "forwarding variadic arguments to a `musttail` call is not supported");
            }
            let (param, argument) = if self.parser.eat_word_type(draft) {
                (Type::I8.into(), self.strict_word()?)
            } else {
                let param = self.parser.param()?;
                (param, self.value(param.ty)?)
            };
            draft.params.push(param);
            self.out.work.operands.push(argument);
        }
        Ok(())
    }

    #[cold]
    fn strict_word(&mut self) -> Result<Value> {
        self.parser.input.expect(b'!')?;
        let (at, word) = (self.parser.input.at, self.parser.input.raw_string()?);
        let Some(number) = strict_number(word) else { refuse!(at, "`{}` is not known here", excerpt(word)) };
        Ok(self.out.bits(Type::I8, number))
    }

    fn apply_function_type(&self, stated: &Draft<'t>, draft: &mut Draft<'t>) -> Result {
        let (fixed, given) = (stated.params.len(), draft.params.len());
        if given < fixed || given > fixed && stated.variadic_after.is_none() {
            refuse!(self.out.origin, "this call has {given} arguments, but its type has {fixed} parameters");
        }
        if let Some((wanted, found)) =
            stated.params.iter().zip(&draft.params).find(|(wanted, found)| wanted.ty != found.ty)
        {
            return Err(wrong_type(self.out.origin, wanted.ty, found.ty));
        }
        draft.variadic_after = stated.variadic_after;
        Ok(())
    }

    /// Of the bundles of an `llvm.assume`, only a leading `"nonnull"` is used.
    #[cold]
    fn assumed_bundles(&mut self) -> Result {
        let start = self.parser.input;
        self.parser.input.expect(b'[')?;
        if self.parser.input.peek() == b'"' && self.parser.input.raw_string()? == b"nonnull" {
            self.parser.input.expect(b'(')?;
            let pointer = self.operand()?;
            self.out.assume_non_null(pointer);
        }
        self.parser.input = start;
        self.parser.input.skip_brackets()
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
        Ok(self.out.inline_asm(asm))
    }
}
