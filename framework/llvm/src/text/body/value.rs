//! Operands. A constant expression that does not fold becomes instructions, just before the one that uses it.

use heddle_plugin::{Inst, Opcode, Type, Value, scalar_constant};
use smallvec::SmallVec;

use super::locals::Meaning;
use super::{BodyReader, Mention};
use crate::error::{Error, Result, brief, refuse, wrong_type};
use crate::text::parser::Nesting;

impl BodyReader<'_, '_> {
    /// A type, and a value of it.
    pub(super) fn typed_value(&mut self) -> Result<(Type, Value)> {
        let ty = self.parser.value_type()?;
        Ok((ty, self.value(ty)?))
    }

    /// [`Self::typed_value`] without the type.
    pub(super) fn operand(&mut self) -> Result<Value> {
        Ok(self.typed_value()?.1)
    }

    /// A comma and an [operand](Self::operand).
    pub(super) fn next_operand(&mut self) -> Result<Value> {
        self.parser.input.expect(b',')?;
        self.operand()
    }

    #[inline(always)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.parser.input.peek() != b'%' {
            return self.constant(ty);
        }
        let mention = self.mention()?;
        match self.work.locals.get(mention.local) {
            Meaning::Value(value) if self.out.body.ty(value) == ty => Ok(value),
            _ => self.early_use(mention, ty),
        }
    }

    /// Consumes the `%` name that is next.
    #[inline(always)]
    pub(super) fn mention(&mut self) -> Result<Mention> {
        let at = self.parser.input.at;
        Ok(Mention { local: self.work.locals.read(&mut self.parser.input, at + 1)?, at: at as u32 })
    }

    fn early_use(&mut self, mention: Mention, ty: Type) -> Result<Value> {
        match self.work.locals.get(mention.local) {
            Meaning::Unknown => {
                let stand_in = self.out.body.reserve(ty);
                self.work.locals.set(mention.local, Meaning::Expected(stand_in));
                self.work.early_uses.push(mention);
                Ok(stand_in)
            }
            Meaning::Expected(stand_in) if self.out.body.ty(stand_in) == ty => Ok(stand_in),
            Meaning::Value(value) | Meaning::Expected(value) => Err(self.mistyped(mention.at as usize, value, ty)),
            Meaning::Block(_) => Err(self.about_name(mention.at as usize, "is a block, not a value")),
        }
    }

    #[cold]
    pub(super) fn mistyped(&self, at: usize, value: Value, wanted: Type) -> Error {
        self.about_name(at, format_args!("is of type `{}`, not `{}`", brief(self.out.body.ty(value)), brief(wanted)))
    }

    fn constant(&mut self, ty: Type) -> Result<Value> {
        if ty.is_int()
            && ty.bits() <= 64
            && let Some(number) = self.parser.input.small_integer()
        {
            return Ok(self.out.bits(ty, number as u64));
        }
        if ty.is_ptr() && self.parser.input.eat_word("null") {
            return Ok(self.out.bits(ty, 0));
        }
        let at = self.parser.input.at;
        let value = self.rarer_constant(ty)?;
        if self.out.body.ty(value) == ty { Ok(value) } else { Err(wrong_type(at, ty, self.out.body.ty(value))) }
    }

    fn rarer_constant(&mut self, ty: Type) -> Result<Value> {
        let (at, input) = (self.parser.input.at, &mut self.parser.input);
        match input.peek() {
            b'@' => return self.parser.symbol().map(|symbol| self.out.address(symbol)),
            b'[' | b'{' | b'<' => return self.nested(|reader| reader.members(ty)),
            _ if input.is_at_literal() => {
                let words = input.literal(ty)?;
                return Ok(self.out.body.constant(scalar_constant(ty, &words), &[]));
            }
            _ => {}
        }
        if let Some(bytes) = input.byte_string(ty)? {
            let bytes = bytes.into_owned();
            let members: Vec<Value> = bytes.into_iter().map(|byte| self.out.bits(Type::I8, byte.into())).collect();
            return Ok(self.out.assemble(ty, &members));
        }
        let before = *input;
        Ok(match input.word() {
            b"undef" => self.out.body.constant(Inst::new(Opcode::Undef, ty), &[]),
            b"poison" => self.out.body.poison(ty),
            b"zeroinitializer" => self.out.zero(ty),
            b"dso_local_equivalent" | b"no_cfi" => self.parser.symbol().map(|symbol| self.out.address(symbol))?,
            b"splat" if ty.is_vector() => {
                input.expect(b'(')?;
                self.parser.expect_type(ty.lane())?;
                let lane = self.nested(|reader| reader.value(ty.lane()))?;
                self.parser.input.expect(b')')?;
                self.out.splat(lane, ty.lanes())
            }
            b"blockaddress" => {
                let (function, block) = self.parser.block_address()?;
                let Some(&(label, _)) = self.labels.0.get(&function).and_then(|labels| labels.get(&block)) else {
                    refuse!(at, "a comment cannot stand inside `blockaddress(..)`");
                };
                self.out.block_address(function, label)
            }
            _ => {
                *input = before;
                self.nested(Self::constant_expression)?.ok_or_else(|| before.expected_value(ty))?
            }
        })
    }

    fn members(&mut self, ty: Type) -> Result<Value> {
        let close = self.parser.input.open_constant(ty)?;
        let mut members = SmallVec::<[Value; 16]>::new();
        for index in 0..ty.member_count() {
            let member = self.parser.before_member(ty, index)?;
            members.push(self.value(member)?);
        }
        self.parser.input.expect_all(close)?;
        Ok(self.out.assemble(ty, &members))
    }

    /// `None` if no expression is next. LLVM 19 and later have only the first three kinds.
    fn constant_expression(&mut self) -> Result<Option<Value>> {
        let input = &mut self.parser.input;
        let opcode = match input.operator() {
            Some(opcode) => opcode,
            None if input.eat_word("getelementptr") => Opcode::PtrAdd,
            None => {
                use Opcode as O;
                let is_old = |&opcode: &O| {
                    matches!(opcode, O::ICmp | O::FCmp | O::Select | O::ExtractElement | O::InsertElement | O::Shuffle)
                };
                let Some(opcode) = input.keyword(|word| O::from_name(word).filter(is_old)) else { return Ok(None) };
                opcode
            }
        };
        let flags = input.flags();
        input.skip_in_range()?;
        let predicate = input.predicate(opcode)?;
        input.expect(b'(')?;
        let value = match opcode {
            Opcode::PtrAdd => self.element_address(flags, true)?,
            _ if opcode.is_cast() => self.cast(opcode, flags, true)?,
            Opcode::Select | Opcode::ExtractElement | Opcode::InsertElement | Opcode::Shuffle => {
                self.mixed(opcode, flags)?
            }
            _ => {
                let operands = [self.operand()?, self.next_operand()?];
                self.out.binary(opcode, flags, predicate, operands)
            }
        };
        self.parser.input.expect(b')')?;
        Ok(Some(value))
    }
}
