//! Operands. A constant expression that does not fold becomes instructions, just before the one that uses it.

use heddle_plugin::{Inst, Opcode, Symbol, Type, Value, scalar_constant};
use smallvec::SmallVec;

use super::locals::Meaning;
use super::{BodyReader, Mention};
use crate::read::error::{Error, Result, refuse};
use crate::read::expression::{brief, wrong_type};
use crate::read::parser::Nesting;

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
            Meaning::Value(value) if self.body.ty(value) == ty => Ok(value),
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
                let stand_in = self.body.reserve(ty);
                self.work.locals.set(mention.local, Meaning::Expected(stand_in));
                self.work.early_uses.push(mention);
                Ok(stand_in)
            }
            Meaning::Expected(stand_in) if self.body.ty(stand_in) == ty => Ok(stand_in),
            Meaning::Value(value) | Meaning::Expected(value) => Err(self.mistyped(mention.at as usize, value, ty)),
            Meaning::Block(_) => Err(self.about_name(mention.at as usize, "is a block, not a value")),
        }
    }

    #[cold]
    pub(super) fn mistyped(&self, at: usize, value: Value, wanted: Type) -> Error {
        self.about_name(at, format_args!("is of type `{}`, not `{}`", brief(self.body.ty(value)), brief(wanted)))
    }

    fn constant(&mut self, ty: Type) -> Result<Value> {
        if ty.is_int()
            && ty.bits() <= 64
            && let Some(number) = self.parser.input.small_integer()
        {
            return Ok(self.bits(ty, number as u64));
        }
        if ty.is_ptr() && self.parser.input.eat_word("null") {
            return Ok(self.bits(ty, 0));
        }
        let at = self.parser.input.at;
        let value = self.rarer_constant(ty)?;
        if self.body.ty(value) == ty { Ok(value) } else { Err(wrong_type(at, ty, self.body.ty(value))) }
    }

    fn rarer_constant(&mut self, ty: Type) -> Result<Value> {
        let (at, input) = (self.parser.input.at, &mut self.parser.input);
        match input.peek() {
            b'@' => return self.parser.symbol().map(|symbol| self.address(symbol)),
            b'[' | b'{' | b'<' => return self.nested(|reader| reader.members(ty)),
            _ if input.is_at_literal() => {
                let words = input.literal(ty)?;
                return Ok(self.body.constant(scalar_constant(ty, &words), &[]));
            }
            _ => {}
        }
        if let Some(bytes) = input.byte_string(ty)? {
            let bytes = bytes.into_owned();
            let members: Vec<Value> = bytes.into_iter().map(|byte| self.bits(Type::I8, byte.into())).collect();
            return Ok(self.assemble(ty, &members));
        }
        let before = *input;
        Ok(match input.word() {
            b"undef" => self.body.constant(Inst::new(Opcode::Undef, ty), &[]),
            b"poison" => self.body.poison(ty),
            b"zeroinitializer" => self.zero(ty),
            b"dso_local_equivalent" | b"no_cfi" => self.parser.symbol().map(|symbol| self.address(symbol))?,
            b"splat" if ty.is_vector() => {
                input.expect(b'(')?;
                self.parser.expect_type(ty.lane())?;
                let lane = self.nested(|reader| reader.value(ty.lane()))?;
                self.parser.input.expect(b')')?;
                self.splat(lane, ty.lanes())
            }
            b"blockaddress" => {
                let (function, block) = self.parser.block_address()?;
                let Some(&(label, _)) = self.labels.0.get(&function).and_then(|labels| labels.get(&block)) else {
                    refuse!(at, "a comment cannot stand inside `blockaddress(..)`");
                };
                let imm = u64::from(function.to_raw()) | u64::from(label) << 32;
                self.body.constant(Inst::new(Opcode::BlockAddress, Type::PTR).with_imm(imm), &[])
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
        Ok(self.assemble(ty, &members))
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
                self.emit_binary(opcode, flags, predicate, operands)
            }
        };
        self.parser.input.expect(b')')?;
        Ok(Some(value))
    }

    /// A symbol's address; for a thread-local, that of this thread's copy.
    pub(super) fn address(&mut self, symbol: Symbol) -> Value {
        let info = &self.module[symbol].info;
        let ty = Type::ptr(info.address_space);
        let address = self.body.constant(Inst::new(Opcode::Address, ty).with_imm(symbol.to_raw().into()), &[]);
        if info.is_thread_local() { self.emit_plain(Opcode::ThreadLocal, ty, &[address]) } else { address }
    }

    /// A constant scalar of at most 64 bits.
    #[inline]
    pub(super) fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.body.constant(Inst::new(Opcode::Const, ty).with_imm(bits & ty.mask()), &[])
    }

    /// The bits of a constant scalar of at most 64 bits.
    #[inline]
    pub(super) fn known_bits(&self, value: Value) -> Option<u64> {
        let inst = self.body.inst(value);
        (inst.opcode == Opcode::Const).then_some(inst.imm)
    }

    pub(super) fn zero(&mut self, ty: Type) -> Value {
        self.body.constant(if ty.is_scalar() { scalar_constant(ty, &[]) } else { Inst::new(Opcode::Zero, ty) }, &[])
    }

    /// A scalar in the shape of `like`: itself, or in every lane.
    pub(super) fn spread(&mut self, value: Value, like: Type) -> Value {
        if like.is_vector() && self.body.ty(value).is_scalar() { self.splat(value, like.lanes()) } else { value }
    }

    fn splat(&mut self, lane: Value, lanes: u32) -> Value {
        let ty = self.body.ty(lane).vector(lanes);
        if self.body.inst(lane).opcode.is_constant() {
            return self.assemble(ty, &vec![lane; lanes as usize]);
        }
        let (poison, first, mask) = (self.body.poison(ty), self.bits(Type::I32, 0), self.zero(Type::I32.vector(lanes)));
        let single = self.emit_plain(Opcode::InsertElement, ty, &[poison, lane, first]);
        self.emit_plain(Opcode::Shuffle, ty, &[single, poison, mask])
    }

    /// A vector or aggregate of these members. Those that are not constants are inserted one by one.
    fn assemble(&mut self, ty: Type, members: &[Value]) -> Value {
        let mut constants = SmallVec::<[Value; 16]>::from_slice(members);
        for member in &mut constants {
            if !self.body.inst(*member).opcode.is_constant() {
                *member = self.body.poison(self.body.ty(*member));
            }
        }
        let mut whole = self.body.constant(Inst::new(Opcode::Composite, ty), &constants);
        for ((&member, _), index) in
            members.iter().zip(constants).zip(0..).filter(|&((&member, constant), _)| member != constant)
        {
            whole = if ty.is_vector() {
                let index = self.bits(Type::I32, index);
                self.emit_plain(Opcode::InsertElement, ty, &[whole, member, index])
            } else {
                self.emit(Inst::new(Opcode::InsertValue, ty).with_imm(index), &[whole, member])
            };
        }
        whole
    }

    /// Brings an integer, or each lane of a vector of them, to the width of `lane`.
    #[inline]
    pub(super) fn resize(&mut self, extension: Opcode, value: Value, lane: Type) -> Result<Value> {
        let from = self.body.ty(value);
        if from == lane {
            return Ok(value);
        }
        if !from.lane().is_int() || !lane.is_int() {
            refuse!(self.origin, "this instruction needs an integer where it has `{}`", brief(from));
        }
        Ok(match self.known_bits(value).filter(|_| lane.bits() <= 64) {
            _ if from.lane() == lane => value,
            Some(bits) => self.bits(lane, if extension == Opcode::SExt { from.sign_extend(bits) as u64 } else { bits }),
            None if from.bits() > lane.bits() => self.emit_plain(Opcode::Trunc, from.with_lane(lane), &[value]),
            None => self.emit_plain(extension, from.with_lane(lane), &[value]),
        })
    }
}
