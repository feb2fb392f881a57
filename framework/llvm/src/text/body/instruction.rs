//! Tells instructions apart, and reads those that only compute.

use heddle_plugin::{Flags, FloatPredicate, IntPredicate, Opcode, Tail, Type, Value};
use smallvec::SmallVec;

use super::BodyReader;
use crate::error::{Error, Result, excerpt};
use crate::lower::body::Lowering;
use crate::text::cursor::Cursor;

impl BodyReader<'_, '_> {
    /// An instruction after its name, up to or past its metadata. `NONE` if nothing comes of it.
    #[inline(always)]
    pub(super) fn instruction(&mut self) -> Result<Value> {
        let input = &mut self.parser.input;
        match input.peek() {
            b'l' if input.eat_word("load") => self.load(),
            b's' if input.eat_word("store") => self.store(),
            b'c' if input.eat_word("call") => self.call(Opcode::Call, Tail::None),
            b'b' if input.eat_word("br") => self.branch(),
            b'a' if input.eat_word("alloca") => self.alloca(),
            b'i' if input.eat_word("icmp") => self.binary(Opcode::ICmp),
            b'g' if input.eat_word("getelementptr") => {
                let flags = input.flags();
                self.element_address(flags, false)
            }
            _ => self.rarer_instruction(),
        }
    }

    fn rarer_instruction(&mut self) -> Result<Value> {
        use Opcode as O;
        let before = self.parser.input;
        let opcode = match self.parser.input.word() {
            b"add" => O::Add,
            b"sub" => O::Sub,
            b"mul" => O::Mul,
            b"and" => O::And,
            b"or" => O::Or,
            b"shl" => O::Shl,
            b"zext" => O::ZExt,
            b"sext" => O::SExt,
            b"trunc" => O::Trunc,
            b"fcmp" => O::FCmp,
            b"phi" => return self.phi(),
            b"ret" => return self.ret(),
            b"switch" => return self.switch(),
            b"indirectbr" => return self.indirect_jump(),
            b"unreachable" => return Ok(self.out.emit_plain(O::Unreachable, Type::VOID, &[])),
            b"landingpad" => return self.landing_pad(),
            b"invoke" => return self.call(O::Invoke, Tail::None),
            b"callbr" => return self.call(O::CallBranch, Tail::None),
            b"tail" => return self.tail_call(Tail::May),
            b"musttail" => return self.tail_call(Tail::Must),
            b"notail" => return self.tail_call(Tail::Never),
            b"atomicrmw" => return self.atomic_rmw(),
            b"cmpxchg" => return self.compare_exchange(),
            b"fence" => return self.fence(),
            b"extractvalue" => return self.extract_value(),
            b"insertvalue" => return self.insert_value(),
            b"select" => O::Select,
            b"freeze" => O::Freeze,
            b"fneg" => O::FNeg,
            b"resume" => O::Resume,
            b"va_arg" => O::VaArg,
            b"extractelement" => O::ExtractElement,
            b"insertelement" => O::InsertElement,
            b"shufflevector" => O::Shuffle,
            [] if before.text[before.at..].starts_with(b"#dbg_") => {
                self.parser.input.skip_token()?;
                self.describe_variable(&before.text[before.at + "#dbg_".len()..]);
                return self.parser.input.skip_brackets().map(|()| Value::NONE);
            }
            _ => {
                self.parser.input = before;
                self.parser.input.operator().ok_or_else(|| not_an_instruction(before))?
            }
        };
        if opcode.is_int_binary() || opcode.is_float_binary() || opcode == O::FCmp {
            return self.binary(opcode);
        }
        let flags = self.parser.input.flags();
        if opcode.is_cast() { self.cast(opcode, flags, false) } else { self.mixed(opcode, flags) }
    }

    fn tail_call(&mut self, tail: Tail) -> Result<Value> {
        self.parser.input.expect_word("call")?;
        self.call(Opcode::Call, tail)
    }

    /// Arithmetic, or a comparison.
    fn binary(&mut self, opcode: Opcode) -> Result<Value> {
        let input = &mut self.parser.input;
        let flags =
            if opcode == Opcode::ICmp && input.byte(input.at + 1) != b'a' { Flags::NONE } else { input.flags() };
        let predicate = input.predicate(opcode)?;
        let (ty, left) = self.typed_value()?;
        self.parser.input.expect(b',')?;
        let right = self.value(ty)?;
        Ok(self.out.binary(opcode, flags, predicate, [left, right]))
    }

    /// `type value to type`.
    pub(super) fn cast(&mut self, opcode: Opcode, flags: Flags, is_constant: bool) -> Result<Value> {
        let operand = self.operand()?;
        self.parser.input.expect_word("to")?;
        let to = self.parser.value_type()?;
        Ok(self.out.cast(opcode, flags, operand, to, is_constant))
    }

    /// An operation whose operands each state their type.
    pub(super) fn mixed(&mut self, opcode: Opcode, flags: Flags) -> Result<Value> {
        use Opcode as O;
        let mut operands = [self.operand()?; 3];
        let count = match opcode {
            O::Select | O::InsertElement | O::Shuffle => 3,
            O::ExtractElement => 2,
            _ => 1,
        };
        for operand in &mut operands[1..count] {
            *operand = self.next_operand()?;
        }
        if opcode == O::VaArg {
            self.parser.input.expect(b',')?;
            let ty = self.parser.value_type()?;
            return Ok(self.out.emit_plain(opcode, ty, &operands[..count]));
        }
        Ok(self.out.operation(opcode, flags, &operands[..count]))
    }

    fn extract_value(&mut self) -> Result<Value> {
        let whole = self.operand()?;
        let path = self.member_path(whole)?;
        Ok(self.out.extract_value(whole, &path))
    }

    fn insert_value(&mut self) -> Result<Value> {
        let (whole, member) = (self.operand()?, self.next_operand()?);
        let path = self.member_path(whole)?;
        Ok(self.out.insert_value(whole, member, &path))
    }

    /// One or more indices into an aggregate, each after a comma.
    fn member_path(&mut self, whole: Value) -> Result<SmallVec<[u64; 4]>> {
        let (mut ty, mut path, input) = (self.out.body.ty(whole), SmallVec::new(), &mut self.parser.input);
        input.expect(b',')?;
        while path.is_empty() || input.eat_operand_comma() {
            let (at, index) = (input.at, input.number()?);
            ty = Lowering::member_type(ty, index, at)?;
            path.push(index);
        }
        Ok(path)
    }
}

impl Cursor<'_> {
    /// Consumes a comma, unless metadata follows it.
    #[inline(always)]
    pub fn eat_operand_comma(&mut self) -> bool {
        let before = self.at;
        let found = self.eat(b',') && self.peek() != b'!';
        if !found {
            self.at = before;
        }
        found
    }

    /// The predicate that follows the keyword of a comparison; `None` for other opcodes.
    #[inline]
    pub fn predicate(&mut self, opcode: Opcode) -> Result<Option<u8>> {
        let found = match opcode {
            Opcode::ICmp if self.eat_word("eq") => Some(IntPredicate::Eq.to_raw()),
            Opcode::ICmp if self.eat_word("ne") => Some(IntPredicate::Ne.to_raw()),
            Opcode::ICmp => self.keyword(IntPredicate::from_name).map(IntPredicate::to_raw),
            Opcode::FCmp => self.keyword(FloatPredicate::from_name).map(FloatPredicate::to_raw),
            _ => return Ok(None),
        };
        found.map(Some).ok_or_else(|| self.expected("a comparison's predicate"))
    }
}

#[cold]
fn not_an_instruction(input: Cursor<'_>) -> Error {
    let (mut after, word) = (input, input.peek_word());
    if input.peek() == b'}' || after.name_at(input.at).is_ok() && after.peek() == b':' {
        Error::new(input.at, "the block before this point does not end with a terminator, such as `br` or `ret`")
    } else if word.starts_with(b"catch") || word.starts_with(b"cleanup") {
        Error::new(input.at, format_args!("`{}` is for Windows exceptions, which are not supported", excerpt(word)))
    } else {
        input.expected("an instruction")
    }
}
