//! The contents of global variables, which become bytes and relocations as they are read.

use heddle_ir::{Data, Target};
use heddle_plugin::{Opcode, Symbol, Type, TypeKind};

use super::literal::Words;
use super::parser::{Labels, Nesting, Parser};
use crate::error::{Error, Result, brief, refuse};
use crate::lower::data::{BEYOND_LINKER, Sum, append, pack_lane, put_sum, put_words};
use crate::lower::layout::Step;

pub struct DataReader<'p, 'a, 't> {
    parser: &'p mut Parser<'a, 't>,
    labels: &'p mut Labels<'t>,
    data: Data,
}

impl<'a, 't> Nesting<'a, 't> for DataReader<'_, 'a, 't> {
    fn parser(&mut self) -> &mut Parser<'a, 't> {
        self.parser
    }
}

impl<'p, 'a, 't> DataReader<'p, 'a, 't> {
    pub fn new(parser: &'p mut Parser<'a, 't>, labels: &'p mut Labels<'t>) -> Self {
        Self { parser, labels, data: Data::default() }
    }

    /// A constant of a type whose size has been checked.
    pub fn contents(mut self, ty: Type) -> Result<Data> {
        self.constant(ty, 0)?;
        Ok(self.data)
    }

    /// The symbol, offset and address space that an alias stands for.
    pub fn aliasee(mut self) -> Result<(Symbol, i64, u16)> {
        let at = self.parser.input.at;
        // An expression may stand here without its type.
        let ty = if self.parser.input.is_at("ptr") { self.parser.ty()? } else { Type::PTR };
        let (symbol, offset) = self.sum(ty)?.as_aliasee(at)?;
        Ok((symbol, offset, ty.address_space()))
    }

    fn constant(&mut self, ty: Type, offset: u64) -> Result {
        let at = self.parser.input.at;
        if ty.is_scalar() {
            return self.scalar(ty, offset);
        }
        if self.eat_blank() {
            return Ok(());
        }
        if let Some(bytes) = self.parser.input.byte_string(ty)? {
            return append(&mut self.data, offset, &bytes, at);
        }
        if ty.is_vector() && (!ty.bits().is_multiple_of(8) || self.parser.input.is_at("splat")) {
            return self.packed_vector(ty, offset);
        }
        let close = self.parser.input.open_constant(ty)?;
        let is_array = ty.kind() == TypeKind::Array;
        let mut index = if is_array { self.integer_elements(ty, offset)? } else { 0 };
        while index < ty.member_count() {
            let member = self.parser.before_member(ty, index)?;
            let start =
                if ty.is_vector() { index * member.store_size() } else { self.parser.tables.layout.offset(ty, index) };
            self.nested(|reader| reader.constant(member, offset + start))?;
            index += 1;
        }
        self.parser.input.expect_all(close)
    }

    /// Reads an array's elements for as long as they are plain integers, which is what large tables are made of.
    /// Returns how many there were.
    fn integer_elements(&mut self, array: Type, offset: u64) -> Result<u64> {
        let (element, count) = (array.member(0), array.member_count());
        if !matches!(element, Type::I8 | Type::I16 | Type::I32 | Type::I64) {
            return Ok(0);
        }
        let (bits, stride) = (element.bits(), self.parser.tables.layout.size(element));
        for index in 0..count {
            let mut input = self.parser.input;
            let is_typed = (index == 0 || input.eat(b',')) && input.eat_integer_type(bits);
            let Some(number) = is_typed.then(|| input.small_integer()).flatten() else { return Ok(index) };
            append(&mut self.data, offset + index * stride, &number.to_le_bytes()[..bits as usize / 8], input.at)?;
            self.parser.input = input;
        }
        Ok(count)
    }

    /// Consumes a constant that needs nothing written, if one is next.
    fn eat_blank(&mut self) -> bool {
        ["zeroinitializer", "undef", "poison"].into_iter().any(|word| self.parser.input.eat_word(word))
    }

    fn scalar(&mut self, ty: Type, offset: u64) -> Result {
        let at = self.parser.input.at;
        if ty.is_int()
            && ty.bits() <= 64
            && let Some(number) = self.parser.input.small_integer()
        {
            return put_words(&mut self.data, ty, &[number as u64], offset, at);
        }
        if self.parser.input.is_at_literal() {
            let words = self.parser.input.literal(ty)?;
            return put_words(&mut self.data, ty, &words, offset, at);
        }
        if self.eat_blank() {
            return Ok(());
        }
        let sum = self.sum(ty)?;
        put_sum(&mut self.data, ty, sum, offset, at)
    }

    /// A vector of numbers, laid out bit by bit.
    fn packed_vector(&mut self, ty: Type, offset: u64) -> Result {
        let at = self.parser.input.at;
        let is_splat = self.parser.input.eat_word("splat");
        let close = if is_splat {
            self.parser.input.expect(b'(').map(|()| &b")"[..])
        } else {
            self.parser.input.open_constant(ty)
        }?;
        let (mut bytes, mut words) = (vec![0; ty.store_size() as usize], Words::new());
        for lane in 0..ty.lanes() as usize {
            if lane == 0 || !is_splat {
                let member = self.parser.before_member(ty, lane as u64)?;
                let is_blank = self.eat_blank() || self.parser.input.eat_word("null");
                words = if is_blank { Words::new() } else { self.parser.input.literal(member)? };
            }
            pack_lane(&mut bytes, ty, lane, &words);
        }
        self.parser.input.expect_all(close)?;
        append(&mut self.data, offset, &bytes, at)
    }

    /// An integer or a pointer of at most 64 bits. Bits above its width may hold anything.
    fn sum(&mut self, ty: Type) -> Result<Sum> {
        let (at, input) = (self.parser.input.at, &mut self.parser.input);
        if !ty.is_scalar() || ty.bits() > 64 {
            return Err(input.expected(format_args!("a literal of type `{}`", brief(ty))));
        }
        if input.is_at_literal() {
            return Ok((input.literal(ty)?[0] as i64).into());
        }
        if ty.is_ptr() {
            if input.peek() == b'@' || input.eat_word("dso_local_equivalent") || input.eat_word("no_cfi") {
                return Ok(Target::from(self.parser.symbol()?).into());
            } else if input.eat_word("null") {
                return Ok(0.into());
            } else if input.eat_word("getelementptr") {
                return self.nested(Self::element_address);
            } else if input.eat_word("blockaddress") {
                let (symbol, block) = self.parser.block_address()?;
                let label = self.labels.add(symbol, block, at);
                return Ok(Target { symbol, label }.into());
            }
        }
        match input.operator() {
            Some(opcode) => self.nested(|reader| reader.operation(opcode, ty))?,
            None => self.eat_blank().then(|| Some(0.into())).ok_or_else(|| self.parser.input.expected_value(ty))?,
        }
        .ok_or_else(|| Error::new(at, BEYOND_LINKER))
    }

    fn operation(&mut self, opcode: Opcode, ty: Type) -> Result<Option<Sum>> {
        self.parser.input.flags();
        self.parser.input.expect(b'(')?;
        let result = if opcode.is_cast() {
            let from = self.parser.ty()?;
            let operand = self.sum(from)?;
            self.parser.input.expect_word("to")?;
            self.parser.expect_type(ty)?;
            operand.cast(opcode, from)
        } else {
            self.parser.expect_type(ty)?;
            let left = self.sum(ty)?;
            self.parser.input.expect(b',')?;
            self.parser.expect_type(ty)?;
            let right = self.sum(ty)?;
            left.combine(opcode, right)
        };
        self.parser.input.expect(b')')?;
        Ok(result)
    }

    fn element_address(&mut self) -> Result<Sum> {
        self.parser.input.flags();
        self.parser.input.skip_in_range()?;
        self.parser.input.expect(b'(')?;
        let mut ty = self.parser.ty()?;
        self.parser.input.expect(b',')?;
        let pointer = self.parser.ty()?;
        let (mut address, mut is_first) = (self.sum(pointer)?, true);
        while self.parser.input.eat(b',') {
            self.parser.input.skip_in_range()?;
            let (at, index_type) = (self.parser.input.at, self.parser.ty()?);
            let index = self.sum(index_type)?.as_number().map(|index| index_type.sign_extend(index as u64));
            match self.parser.tables.layout.step(&mut ty, std::mem::take(&mut is_first), index, at)? {
                Step::Bytes(bytes) => address.number = address.number.wrapping_add(bytes),
                Step::Scaled(_) => refuse!(at, "{BEYOND_LINKER}"),
            }
        }
        self.parser.input.expect(b')').map(|()| address)
    }
}
