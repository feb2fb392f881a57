//! A short cut for the commonest instructions, spelled exactly as LLVM prints them.
//!
//! Nine lines in ten have one of a dozen shapes. Matching whole runs of their bytes, such as `, align `, costs a third
//! of what reading them token by token does. At the first surprise the short cut gives up, having changed nothing that
//! matters, and the general parser reads the line from its start. So nothing here reports an error, and a line must
//! read the same both ways.

use heddle_plugin::{Access, Flags, Inst, IntPredicate, LocationId, Opcode, Type, Value};

use super::locals::{Local, Meaning};
use super::{BodyReader, Mention};
use crate::error::Result;
use crate::text::cursor::Name;
use crate::text::search::{leading_digits, word_length};

/// The rest of the text. Unlike a cursor, it skips no space.
#[derive(Clone, Copy)]
struct Exact<'t>(&'t [u8]);

impl<'t> Exact<'t> {
    #[inline(always)]
    fn eat(&mut self, expected: &str) -> bool {
        self.expect(expected).is_some()
    }

    #[inline(always)]
    fn expect(&mut self, expected: &str) -> Option<()> {
        self.0 = self.0.strip_prefix(expected.as_bytes())?;
        Some(())
    }

    #[inline(always)]
    fn number(&mut self) -> Option<u32> {
        let (number, length) = leading_digits(self.0)?;
        self.0 = &self.0[length..];
        Some(number)
    }

    /// An unquoted name that is not a number.
    #[inline(always)]
    fn name(&mut self) -> Option<Name<'t>> {
        let (name, rest) = self.0.split_at(word_length(self.0));
        self.0 = rest;
        name.first().filter(|first| !first.is_ascii_digit()).map(|_| Name::Text(name.into()))
    }

    #[inline(always)]
    fn scalar_type(&mut self) -> Option<Type> {
        Some(match self.0.first()? {
            b'p' if self.eat("ptr") => Type::PTR,
            b'i' if self.eat("i32") => Type::I32,
            b'i' if self.eat("i64") => Type::I64,
            b'i' if self.eat("i8") => Type::I8,
            b'i' if self.eat("i16") => Type::I16,
            b'i' if self.eat("i1") => Type::I1,
            b'f' if self.eat("float") => Type::F32,
            b'd' if self.eat("double") => Type::F64,
            _ => return None,
        })
    }

    #[inline(always)]
    fn alignment(&mut self) -> Option<u64> {
        self.expect(", align ")?;
        let (&digit, rest) = self.0.split_first()?;
        self.0 = rest;
        matches!(digit, b'1' | b'2' | b'4' | b'8').then(|| (digit - b'0').into())
    }

    /// Whether a new line is next, on which a token starts after the usual indent.
    #[inline(always)]
    fn ends_line(self) -> bool {
        self.0.first_chunk::<4>().is_some_and(|next| next[..3] == *b"\n  " && matches!(next[3], b'%' | b'a'..=b'z'))
    }

    /// Whether only metadata can follow.
    #[inline(always)]
    fn ends_operands(mut self) -> bool {
        self.eat(", !") || self.ends_line()
    }
}

/// An instruction that has been matched up to its metadata.
struct Matched {
    inst: Inst,
    operands: [Value; 2],
    count: usize,
}

impl Matched {
    #[inline(always)]
    fn new<const N: usize>(inst: Inst, given: [Value; N]) -> Self {
        Self { inst, operands: std::array::from_fn(|index| given.get(index).copied().unwrap_or(Value::NONE)), count: N }
    }
}

/// What came of trying the short cut.
pub enum Line {
    Unusual,
    Plain,
    Terminator(Value),
}

impl<'t> BodyReader<'_, 't> {
    #[inline(always)]
    pub(super) fn usual_line(&mut self) -> Result<Line> {
        let mut text = Exact(self.parser.input.text.get(self.out.origin..).unwrap_or_default());
        let Some((name, Matched { mut inst, operands, count })) = self.match_line(&mut text) else {
            return Ok(Line::Unusual);
        };
        let (mut alias, mut promises) = (Default::default(), None);
        let mut after_tag = text;
        if after_tag.eat(", !tbaa !")
            && let Some(number) = after_tag.number()
            && let Some(&Some(tag)) = self.parser.caches.numbered_tags.get(number as usize)
            && matches!(after_tag.0, [b'\n' | b',', ..])
        {
            (alias, text) = (tag, after_tag);
        }
        if text.ends_line() {
            self.parser.input.at = self.offset(text) + 3;
        } else {
            self.parser.input.seek(self.offset(text));
            if self.parser.input.peek() == b',' {
                let found = self.attachments()?;
                (alias, promises) = (found.alias.unwrap_or(alias), Some(found.promises));
                inst = self.with_weights(inst, &found)?;
            }
        }
        if matches!(inst.opcode, Opcode::Load | Opcode::Store) {
            let mut access = inst.access();
            access.alias = alias;
            inst = inst.with_access(access);
            if let Some(promises) = promises {
                inst = self.out.promise(&mut self.parser.metadata(), inst, promises)?;
            }
        }

        let is_base_itself = inst.opcode == Opcode::PtrAdd && count == 1;
        let value =
            if is_base_itself { operands[0] } else { self.out.body.append(self.out.block, inst, &operands[..count]) };
        if !is_base_itself {
            self.out.body.set_origin(value, self.out.origin as u32);
            if self.location != LocationId::NONE {
                self.out.body.set_location(value, self.location);
            }
        }
        if let Some(name) = name {
            self.define(name, value, !is_base_itself)?;
        }
        Ok(if inst.opcode.is_terminator() { Line::Terminator(value) } else { Line::Plain })
    }

    #[inline(always)]
    fn offset(&self, text: Exact<'_>) -> usize {
        self.parser.input.text.len() - text.0.len()
    }

    #[inline(always)]
    fn match_line(&mut self, text: &mut Exact<'t>) -> Option<(Option<Local>, Matched)> {
        let (name, matched) = match text.0.first()? {
            b'%' => {
                let name = self.match_local(text)?;
                text.expect(" = ")?;
                (Some(name), self.match_definition(text)?)
            }
            b's' => (None, self.match_store(text)?),
            b'c' => (None, self.match_lifetime(text)?),
            b'b' => return Some((None, self.match_branch(text)?)),
            _ => return None,
        };
        text.ends_operands().then_some((name, matched))
    }

    #[inline(always)]
    fn match_definition(&mut self, text: &mut Exact<'t>) -> Option<Matched> {
        if text.eat("load ") {
            let ty = text.scalar_type()?;
            text.expect(", ptr ")?;
            let address = self.match_value(text, Type::PTR)?;
            Some(Matched::new(Inst::new(Opcode::Load, ty).with_access(Access::aligned(text.alignment()?)), [address]))
        } else if text.eat("getelementptr ") {
            self.match_element_address(text)
        } else if text.eat("alloca ") {
            let ty = text.scalar_type()?;
            let slot = Inst::alloca(self.parser.tables.layout.size(ty), text.alignment()?);
            Some(Matched::new(slot.with_flags(Flags::NO_ARRAY | Flags::NO_BUFFER), []))
        } else {
            self.match_arithmetic(text)
        }
    }

    #[inline(always)]
    fn match_store(&mut self, text: &mut Exact<'t>) -> Option<Matched> {
        text.expect("store ")?;
        let (_, value) = self.match_typed_value(text)?;
        text.expect(", ptr ")?;
        let address = self.match_value(text, Type::PTR)?;
        let inst = Inst::new(Opcode::Store, Type::VOID).with_access(Access::aligned(text.alignment()?));
        Some(Matched::new(inst, [address, value]))
    }

    /// One index, or a field of a named struct. An offset of zero gives a `PtrAdd` with only its base.
    #[inline(always)]
    fn match_element_address(&mut self, text: &mut Exact<'t>) -> Option<Matched> {
        let flags = if text.eat("inbounds ") { Flags::IN_BOUNDS } else { Flags::NONE };
        text.eat("nuw ");
        let (tables, mut scale) = (self.parser.tables, 1);
        let (size, fields) = match text.eat("%") {
            true => tables.types.get(&text.name()?)?.measures(&tables.layout),
            false => (tables.layout.size(text.scalar_type()?), &[][..]),
        };
        text.expect(", ptr ")?;
        let base = self.match_value(text, Type::PTR)?;
        let inst = Inst::new(Opcode::PtrAdd, Type::PTR).with_flags(flags);
        let index = if text.0.starts_with(b", i64 %") {
            text.expect(", i64 ")?;
            let index = self.match_value(text, Type::I64)?;
            scale = Some(size).filter(|&size| size != 0 && self.out.known_bits(index).is_none())?;
            index
        } else {
            let offset = if text.eat(", i32 0, i32 ") {
                *fields.get(text.number()? as usize)?
            } else {
                (text.eat(", i64 ") || text.eat(", i32 ")).then_some(())?;
                size.wrapping_mul(text.number()?.into())
            };
            match offset {
                _ if !text.ends_operands() => return None,
                0 => return Some(Matched::new(inst, [base])),
                _ => self.out.bits(Type::I64, offset),
            }
        };
        Some(Matched::new(inst.with_imm(scale), [base, index]))
    }

    #[inline(always)]
    fn match_arithmetic(&mut self, text: &mut Exact<'t>) -> Option<Matched> {
        use {IntPredicate as P, Opcode as O};
        let compare = |predicate: P| (O::ICmp, u64::from(predicate.to_raw()), 8);
        let (opcode, imm, length) = match text.0.first_chunk::<8>()? {
            b"icmp eq " => compare(P::Eq),
            b"icmp ne " => compare(P::Ne),
            b"icmp slt" => compare(P::Slt),
            b"icmp sle" => compare(P::Sle),
            b"icmp sgt" => compare(P::Sgt),
            b"icmp sge" => compare(P::Sge),
            b"icmp ult" => compare(P::Ult),
            b"icmp ule" => compare(P::Ule),
            b"icmp ugt" => compare(P::Ugt),
            b"icmp uge" => compare(P::Uge),
            [b'a', b'd', b'd', b' ', ..] => (O::Add, 0, 4),
            [b's', b'u', b'b', b' ', ..] => (O::Sub, 0, 4),
            [b'm', b'u', b'l', b' ', ..] => (O::Mul, 0, 4),
            [b's', b'h', b'l', b' ', ..] => (O::Shl, 0, 4),
            [b'a', b'n', b'd', b' ', ..] => (O::And, 0, 4),
            [b'z', b'e', b'x', b't', b' ', ..] => (O::ZExt, 0, 5),
            [b's', b'e', b'x', b't', b' ', ..] => (O::SExt, 0, 5),
            [b't', b'r', b'u', b'n', b'c', b' ', ..] => (O::Trunc, 0, 6),
            _ => return None,
        };
        let ends_in_space = text.0[length - 1] == b' ';
        text.0 = &text.0[length..];
        (ends_in_space || text.eat(" ")).then_some(())?;
        let mut flags = Flags::NONE;
        if text.0.starts_with(b"n") {
            for (word, flag) in [("nuw ", Flags::NUW), ("nsw ", Flags::NSW), ("nneg ", Flags::NON_NEGATIVE)] {
                if crate::spelling::flags_of(opcode).contains(flag) && text.eat(word) {
                    flags |= flag;
                }
            }
        }
        let (ty, left) = self.match_typed_value(text)?;
        if opcode.is_cast() {
            text.expect(" to ")?;
            return Some(Matched::new(Inst { opcode, flags, ty: text.scalar_type()?, imm }, [left]));
        }
        text.expect(", ")?;
        let right = self.match_value(text, ty)?;
        Some(Matched::new(
            Inst { opcode, flags, ty: if opcode == O::ICmp { Type::I1 } else { ty }, imm },
            [left, right],
        ))
    }

    #[inline(always)]
    fn match_lifetime(&mut self, text: &mut Exact<'t>) -> Option<Matched> {
        text.expect("call void @llvm.lifetime.")?;
        let opcode =
            if text.eat("start") { Opcode::LifetimeStart } else { text.expect("end").map(|()| Opcode::LifetimeEnd)? };
        text.expect(".p0(ptr ")?;
        text.eat("nonnull ");
        let slot = self.match_value(text, Type::PTR)?;
        text.expect(")")?;
        if text.eat(" #") {
            text.number()?;
        }
        // A word on the next line might be one more attribute.
        let mut next = *text;
        let is_over = next.eat(", !")
            || next.eat("\n  ") && (next.eat("call ") || next.eat("%") || next.eat("store ") || next.eat("br "));
        (is_over && self.out.body.inst(slot).opcode == Opcode::Alloca)
            .then(|| Matched::new(Inst::new(opcode, Type::VOID), [slot]))
    }

    /// This notes the edges, so nothing may give up after it.
    #[inline(always)]
    fn match_branch(&mut self, text: &mut Exact<'t>) -> Option<Matched> {
        let ends = |text: &Exact<'_>| matches!(text.0, [b'\n' | b',', ..]).then_some(());
        if text.eat("br label ") {
            let target = self.match_mention(text)?;
            ends(text)?;
            self.work.edges.push((self.out.block, target));
            return Some(Matched::new(Inst::new(Opcode::Jump, Type::VOID), []));
        }
        text.expect("br i1 ")?;
        let condition = self.match_value(text, Type::I1)?;
        text.expect(", label ")?;
        let if_true = self.match_mention(text)?;
        text.expect(", label ")?;
        let if_false = self.match_mention(text)?;
        ends(text)?;
        self.work.edges.extend([(self.out.block, if_true), (self.out.block, if_false)]);
        Some(Matched::new(Inst::new(Opcode::Branch, Type::VOID), [condition]))
    }

    #[inline(always)]
    fn match_typed_value(&mut self, text: &mut Exact<'t>) -> Option<(Type, Value)> {
        let ty = text.scalar_type()?;
        text.expect(" ")?;
        Some((ty, self.match_value(text, ty)?))
    }

    /// A value that is already defined, a small integer, or `null`.
    #[inline(always)]
    fn match_value(&mut self, text: &mut Exact<'t>, ty: Type) -> Option<Value> {
        if text.0.starts_with(b"%") {
            let local = self.match_local(text)?;
            return match self.work.locals.get(local) {
                Meaning::Value(value) if self.out.body.ty(value) == ty => Some(value),
                _ => None,
            };
        }
        let bits = match ty {
            Type::PTR => text.expect("null").map(|()| 0)?,
            _ if !ty.is_int() => return None,
            _ if text.eat("-") => u64::from(text.number()?).wrapping_neg(),
            _ => text.number()?.into(),
        };
        Some(self.out.bits(ty, bits))
    }

    #[inline(always)]
    fn match_mention(&mut self, text: &mut Exact<'t>) -> Option<Mention> {
        let at = self.offset(*text) as u32;
        Some(Mention { local: self.match_local(text)?, at })
    }

    #[inline(always)]
    fn match_local(&mut self, text: &mut Exact<'t>) -> Option<Local> {
        text.expect("%")?;
        match text.number() {
            Some(number) => self.work.locals.numbered(number),
            None => {
                let (local, rest) = self.match_name(*text)?;
                *text = rest;
                Some(local)
            }
        }
    }

    #[inline(never)]
    fn match_name(&mut self, mut text: Exact<'t>) -> Option<(Local, Exact<'t>)> {
        Some((self.work.locals.find(&text.name()?), text))
    }
}
