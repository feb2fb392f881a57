//! Attributes of functions, calls and parameters, gathered into interned signatures.

use std::borrow::Cow;

use heddle_ir::limits::MAX_ALIGN;
use heddle_ir::support;
use heddle_plugin::{Attributes, Convention, Param, ParamFlags, Signature, SignatureParts, Subject, Type};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use super::cursor::{Cursor, utf8};
use super::parser::Parser;
use crate::error::{Result, lossy, refuse};
use crate::lower::attributes::{Group, READS, SIZED, WRITES, function_flags, memory_flags, param_flags, set_pointee};
use crate::lower::promises;

/// A signature that is being read.
pub struct Draft<'t> {
    pub result: Param,
    pub params: SmallVec<[Param; 8]>,
    pub variadic_after: Option<usize>,
    pub convention: Convention,
    /// Whether it is that of a [constrained](crate::spelling::is_constrained) intrinsic.
    pub takes_words: bool,
    groups: SmallVec<[u32; 2]>,
    pub in_place: Group<'t>,
}

impl Default for Draft<'_> {
    #[inline]
    fn default() -> Self {
        Self {
            result: Type::VOID.into(),
            params: SmallVec::new(),
            takes_words: false,
            variadic_after: None,
            convention: Convention::C,
            groups: SmallVec::new(),
            in_place: Group::default(),
        }
    }
}

impl<'t> Parser<'_, 't> {
    /// `[convention] [attributes] [addrspace(0)] type`, as in a function's header and in a call.
    pub fn result(&mut self, draft: &mut Draft<'t>) -> Result {
        let is_plain = self.input.is_at("void") || self.input.is_at("ptr") || self.input.is_at("i32");
        if !is_plain {
            draft.convention = self.input.convention()?;
            draft.result = self.param_attributes(Type::VOID)?;
            self.input.code_address_space()?;
        }
        draft.result.ty = self.result_type()?;
        Ok(())
    }

    /// A parameter's or an argument's type and attributes. The alignment is kept whatever it describes.
    #[inline(always)]
    pub fn param(&mut self) -> Result<Param> {
        let ty = self.value_type()?;
        if !self.tables.keeps_noundef {
            self.input.eat_word("noundef");
        }
        if self.input.peek().is_ascii_lowercase() || self.input.peek() == b'"' {
            self.param_attributes(ty)
        } else {
            Ok(ty.into())
        }
    }

    fn param_attributes(&mut self, ty: Type) -> Result<Param> {
        let mut param = Param::from(ty);
        self.input.usual_reference(&mut param);
        while self.input.peek() != b'%' {
            let (at, word) = (self.input.at, self.input.peek_word());
            if word == b"align" {
                self.input.pass(word);
                param.align = self.input.alignment()? as u32;
                continue;
            }
            if ty.is_aggregate() && word == b"alignstack" {
                self.input.pass(word);
                param.align = self.input.alignment()? as u32;
                continue;
            }
            if self.input.peek() == b'"' {
                let mut group = Group::default();
                self.input.string_attribute(&mut group)?;
                group.require_hints(Subject::ParameterAttribute, at)?;
                continue;
            }
            let Some(flag) = param_flags(word, at)? else { break };
            self.input.pass(word);
            param.flags |= flag;
            if flag.intersects(SIZED) {
                self.input.expect(b'(')?;
                let pointee = self.ty()?;
                self.input.expect(b')')?;
                set_pointee(&mut param, pointee, &self.tables.layout, at)?;
            } else if self.input.peek() == b'(' {
                self.input.promise_arguments(word, &mut param);
                self.input.skip_brackets()?;
            }
        }
        if !self.tables.keeps_noundef {
            param.flags = param.flags.without(ParamFlags::NO_UNDEF);
        }
        Ok(param)
    }

    /// Consumes one attribute or reference to a group, if one is next.
    #[inline(always)]
    pub fn function_attribute(&mut self, draft: &mut Draft<'t>) -> Result<bool> {
        let input = &mut self.input;
        match input.peek() {
            b'#' => {
                let Some((number, end)) = input.digits_at(input.at + 1) else { return Ok(false) };
                input.seek(end);
                draft.groups.push(number as u32);
                Ok(true)
            }
            b'%' | b',' => Ok(false),
            _ if input.is_at("br") || input.is_at("store") || input.is_at("call") || input.is_at("to") => Ok(false),
            _ => input.attribute(&mut draft.in_place, false),
        }
    }

    /// Consumes the attributes that end a variable's definition.
    pub fn variable_attributes(&mut self) -> Result {
        let (at, mut draft) = (self.input.at, Draft::default());
        while self.input.peek() != b'@' && self.function_attribute(&mut draft)? {}
        self.groups(&draft).try_for_each(|group| group.require_hints(Subject::VariableAttribute, at))
    }

    /// The alignment that a function's attributes ask for, or 0.
    pub fn function_alignment(&self, draft: &Draft<'t>) -> u32 {
        self.groups(draft).map(|group| group.align).max().unwrap_or(0)
    }

    /// Like LLVM, this takes a group that is not defined to be empty.
    fn groups<'d>(&'d self, draft: &'d Draft<'t>) -> impl Iterator<Item = &'d Group<'t>> {
        draft.groups.iter().filter_map(|number| self.tables.groups.get(number)).chain([&draft.in_place])
    }

    pub fn intern(&mut self, draft: &mut Draft<'t>) -> Signature {
        let key = &mut self.caches.signature_key;
        key.clear();
        key.extend([
            draft.params.len() as u32,
            draft.variadic_after.map_or(u32::MAX, |fixed| fixed as u32),
            draft.convention.to_raw(),
            draft.in_place.known.to_raw(),
        ]);
        for param in draft.params.iter_mut().chain([&mut draft.result]) {
            promises::settle(param);
            key.extend([param.ty.to_raw(), param.flags.to_raw(), param.size, param.align]);
        }
        key.extend_from_slice(&draft.groups);
        let is_described_by_key = draft.in_place.named.is_empty();
        if is_described_by_key && let Some(&known) = self.caches.signatures.get(&key[..]) {
            return known;
        }

        let mut parts = SignatureParts::new(Type::VOID, &[]);
        (parts.result, parts.params) = (draft.result, draft.params.to_vec());
        (parts.variadic_after, parts.convention) = (draft.variadic_after, draft.convention);
        self.groups(draft).for_each(|group| group.add_to(&mut parts));
        let signature = parts.intern();
        if is_described_by_key {
            self.caches.signatures.insert(self.caches.signature_key[..].into(), signature);
        }
        signature
    }
}

impl<'t> Cursor<'t> {
    /// What follows `align`.
    #[inline(always)]
    pub fn alignment(&mut self) -> Result<u64> {
        let at = self.at;
        let bracketed = self.eat(b'(');
        let align = self.number()?;
        if bracketed {
            self.expect(b')')?;
        }
        if !align.is_power_of_two() || align > MAX_ALIGN {
            refuse!(at, "an alignment is a power of two, at most {MAX_ALIGN}");
        }
        Ok(align)
    }

    /// Consumes what C++ says of every reference and of `this`, if that is next and spelled as LLVM prints it.
    #[inline]
    fn usual_reference(&mut self, param: &mut Param) -> Option<()> {
        let [align @ (b'1' | b'2' | b'4' | b'8'), rest @ ..] =
            self.text.get(self.at..)?.strip_prefix(b"nonnull align ")?
        else {
            return None;
        };
        let (bytes, end) = self.digits_at(self.text.len() - rest.strip_prefix(b" dereferenceable(")?.len())?;
        (self.byte(end) == b')').then(|| {
            (param.flags, param.align) = (ParamFlags::NON_NULL, (align - b'0').into());
            promises::set_dereferenceable(param, bytes);
            self.seek(end + 1);
        })
    }

    /// Notes what a parameter attribute with brackets promises, if it is spelled as LLVM prints it.
    fn promise_arguments(mut self, attribute: &[u8], param: &mut Param) -> Option<()> {
        let rest = &self.text[self.at..];
        self.eat(b'(');
        match attribute {
            b"captures" if rest.starts_with(b"(none)") => param.flags |= ParamFlags::NO_CAPTURE,
            b"captures" if rest.starts_with(b"(address)") || rest.starts_with(b"(address_is_null)") => {
                param.flags |= ParamFlags::ADDRESS_ONLY;
            }
            // With a size, only some of the bytes are dead.
            b"dead_on_return" => param.flags = param.flags.without(ParamFlags::DEAD_ON_RETURN),
            b"dereferenceable" => promises::set_dereferenceable(param, self.digits_at(self.at)?.0),
            b"range" => {
                let bits = str::from_utf8(self.word().strip_prefix(b"i")?).ok()?.parse().ok();
                let ty = Type::int(bits.filter(|bits| (1..=64).contains(bits))?);
                let start = self.small_integer()?;
                self.eat(b',');
                param.set_range(promises::half_open(ty, start, self.small_integer()?)?);
            }
            _ => {}
        }
        Some(())
    }

    /// An optional `addrspace(0)`.
    pub fn code_address_space(&mut self) -> Result {
        let at = self.at;
        if self.address_space()? != 0 {
            refuse!(at, "functions and stack slots outside address space 0 are not supported");
        }
        Ok(())
    }

    fn convention(&mut self) -> Result<Convention> {
        if self.eat_word("cc") {
            return Ok(Convention::from_raw(self.number()?.min(u32::MAX.into()) as u32));
        }
        let by_number = |name: &str| Some(Convention::from_raw(name.strip_prefix("cc")?.parse().ok()?));
        Ok(self.keyword(|name| Convention::from_name(name).or_else(|| by_number(name))).unwrap_or(Convention::C))
    }

    /// `{ attribute.. }`.
    pub fn attribute_group(&mut self) -> Result<Group<'t>> {
        let (start, mut group) = (self.at, Group::default());
        self.expect(b'{')?;
        while self.attribute(&mut group, true)? {}
        group.hash = xxh3_128(&self.text[start..self.at]);
        self.expect(b'}')?;
        Ok(group)
    }

    /// Consumes a function attribute if one is next. In a group any word is one; elsewhere it might be an instruction.
    fn attribute(&mut self, group: &mut Group<'t>, in_group: bool) -> Result<bool> {
        if self.peek() == b'"' {
            return self.string_attribute(group).map(|()| true);
        }
        let (at, word) = (self.at, self.peek_word());
        let known = match word {
            [] => return Ok(false),
            b"memory" => {
                self.pass(word);
                group.known |= self.memory_effects()?;
                return Ok(true);
            }
            b"align" => {
                self.pass(word);
                self.eat(b'=');
                group.align = self.alignment()? as u32;
                return Ok(true);
            }
            b"alignstack" => {
                self.pass(word);
                self.eat(b'=');
                group.named.push((format!("alignstack({})", self.alignment()?).into(), None));
                return Ok(true);
            }
            _ if let Some(flags) = function_flags(word) => flags,
            _ if in_group || support::of(Subject::FunctionAttribute, &lossy(word), None).is_some() => {
                self.pass(word);
                let mut spelling = Cow::Borrowed(word);
                if self.eat(b'(') {
                    self.attribute_arguments(spelling.to_mut())?;
                }
                group.add_keyword(utf8(spelling, at)?);
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.pass(word);
        group.known |= known;
        Ok(true)
    }

    /// Appends `(argument, ..)` once its `(` is consumed. The writer repeats this text, so comments are left out.
    fn attribute_arguments(&mut self, spelling: &mut Vec<u8>) -> Result {
        spelling.push(b'(');
        loop {
            match self.word() {
                [] if self.peek() == b'"' => spelling.extend([b"\"", self.raw_string()?, b"\""].concat()),
                [] => return Err(self.expected("an attribute's argument")),
                word => spelling.extend_from_slice(word),
            }
            let Some(separator) = b",:|)".iter().copied().find(|&separator| self.eat(separator)) else {
                return Err(self.expected("`,` or `)`"));
            };
            spelling.push(separator);
            if separator == b')' {
                return Ok(());
            }
        }
    }

    fn string_attribute(&mut self, group: &mut Group<'t>) -> Result {
        let key = self.utf8_string()?;
        let value = if self.eat(b'=') { self.utf8_string()? } else { "".into() };
        group.named.push((key, Some(value)));
        Ok(())
    }

    /// `(read, argmem: readwrite)`.
    fn memory_effects(&mut self) -> Result<Attributes> {
        let (mut arguments, mut hidden, mut other) = (0, 0, 0);
        self.expect(b'(')?;
        loop {
            let mut access = *self;
            let location = access.word();
            if access.eat(b':') {
                *self = access;
            }
            let access = self.keyword(|access| match access {
                "none" => Some(0),
                "read" => Some(READS),
                "write" => Some(WRITES),
                "readwrite" => Some(READS | WRITES),
                _ => None,
            });
            let access = access.ok_or_else(|| self.expected("`none`, `read`, `write` or `readwrite`"))?;
            match location {
                b"argmem" => arguments |= access,
                b"inaccessiblemem" | b"errnomem" => hidden |= access,
                _ => other |= access,
            }
            if self.ends_list(b')', false)? {
                return Ok(memory_flags(arguments, hidden, other));
            }
        }
    }
}
