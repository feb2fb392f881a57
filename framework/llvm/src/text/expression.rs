//! The grammar that instructions, constants in code and constants in data have in common.

use heddle_plugin::{Flags, Opcode, Type, TypeKind};

use super::cursor::Cursor;
use super::parser::Parser;
use crate::error::{Error, Result, brief, wrong_type};
use crate::spelling::{is_binary_instruction, is_cast_instruction};

impl Parser<'_, '_> {
    /// Consumes a type, which must be `wanted`.
    #[inline]
    pub fn expect_type(&mut self, wanted: Type) -> Result {
        let at = self.input.at;
        match self.ty()? {
            ty if ty == wanted => Ok(()),
            ty => Err(wrong_type(at, wanted, ty)),
        }
    }

    /// Consumes what stands before member `index` of a constant of type `ty`: a bracket or a comma, and its type.
    pub fn before_member(&mut self, ty: Type, index: u64) -> Result<Type> {
        if index > 0 && !self.input.eat(b',') {
            return Err(self.input.expected(format_args!("`,` and the rest of {} members", ty.member_count())));
        }
        let member = ty.member(index);
        self.expect_type(member).map(|()| member)
    }
}

impl Cursor<'_> {
    /// Consumes the opening brackets of a constant of type `ty`, and returns the closing ones.
    pub fn open_constant(&mut self, ty: Type) -> Result<&'static [u8]> {
        let (open, close): (&[u8], &[u8]) = match ty.kind() {
            _ if ty.is_vector() => (b"<", b">"),
            TypeKind::Array => (b"[", b"]"),
            TypeKind::Struct if ty.is_packed() => (b"<{", b"}>"),
            TypeKind::Struct => (b"{", b"}"),
            _ => return Err(self.expected_value(ty)),
        };
        if self.peek() != open[0] {
            return Err(self.expected_value(ty));
        }
        self.expect_all(open).map(|()| close)
    }

    pub fn expect_all(&mut self, tokens: &[u8]) -> Result {
        tokens.iter().try_for_each(|&token| self.expect(token))
    }

    /// The bytes of a `c"..."` of type `ty`, if one is next.
    pub fn byte_string(&mut self, ty: Type) -> Result<Option<std::borrow::Cow<'_, [u8]>>> {
        let at = self.at;
        if !self.eat_word("c") {
            return Ok(None);
        }
        let bytes = self.string()?;
        if ty.kind() != TypeKind::Array || ty.member(0) != Type::I8 || ty.member_count() != bytes.len() as u64 {
            return Err(wrong_type(at, ty, Type::I8.array(bytes.len() as u64)));
        }
        Ok(Some(bytes))
    }

    /// Consumes the keyword of a cast or of a binary operation.
    pub fn operator(&mut self) -> Option<Opcode> {
        let is_operator = |&opcode: &Opcode| is_binary_instruction(opcode) || is_cast_instruction(opcode);
        self.keyword(|word| Opcode::from_name(if word == "ptrtoaddr" { "ptrtoint" } else { word }).filter(is_operator))
    }

    /// Consumes any flags. Promises that Heddle has no flag for are dropped.
    #[inline(always)]
    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        // Most often a type follows at once.
        while !matches!(
            (self.peek(), self.byte(self.at + 1)),
            (b'i', b'0'..=b'9') | (b'p' | b'v' | b'%' | b'[' | b'<', _)
        ) {
            flags |= if self.eat_word("nsw") {
                Flags::NSW
            } else if self.eat_word("inbounds") {
                Flags::IN_BOUNDS
            } else if self.eat_word("nuw") {
                Flags::NUW
            } else if let Some(flag) = self.rarer_flag() {
                flag
            } else {
                break;
            };
        }
        flags
    }

    fn rarer_flag(&mut self) -> Option<Flags> {
        let word = self.peek_word();
        let flag = match word {
            b"exact" => Flags::EXACT,
            b"disjoint" => Flags::DISJOINT,
            b"nneg" => Flags::NON_NEGATIVE,
            b"nusw" | b"samesign" => Flags::NONE,
            b"fast" => Flags::FAST_MATH,
            b"nnan" => Flags::NO_NANS,
            b"ninf" => Flags::NO_INFINITIES,
            b"nsz" => Flags::NO_SIGNED_ZEROS,
            b"arcp" => Flags::RECIPROCAL,
            b"contract" => Flags::CONTRACT,
            b"afn" => Flags::APPROXIMATE,
            b"reassoc" => Flags::REASSOCIATE,
            _ => return None,
        };
        self.pass(word);
        Some(flag)
    }

    /// Skips `inrange(-16, 8)`, or the bare `inrange` of LLVM 18 and older.
    pub fn skip_in_range(&mut self) -> Result {
        if self.eat_word("inrange") && self.peek() == b'(' { self.skip_brackets() } else { Ok(()) }
    }

    #[cold]
    pub fn expected_value(&self, ty: Type) -> Error {
        self.expected(format_args!("a value of type `{}`", brief(ty)))
    }
}
