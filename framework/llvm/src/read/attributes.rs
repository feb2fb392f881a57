//! Attributes of functions, calls and parameters, gathered into interned signatures.
//!
//! A parameter attribute that only promises something is dropped unless Heddle has a flag for it. Function attributes
//! without a flag are kept by name. [`support`] says which is which.

use std::borrow::Cow;

use heddle_ir::limits::MAX_ALIGN;
use heddle_ir::support::{self, Support};
use heddle_plugin::{Attributes, Convention, Param, ParamFlags, Signature, SignatureParts, Subject, Type};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use super::cursor::{Cursor, utf8};
use super::error::{Result, excerpt, refuse};
use super::parser::Parser;
use crate::spelling::FUNCTION_ATTRIBUTES;

/// The attributes of one `attributes #0 = { .. }`, or those written in place.
#[derive(Default)]
pub struct Group<'t> {
    known: Attributes,
    named: Vec<(Cow<'t, str>, Option<Cow<'t, str>>)>,
    /// A function's alignment, or 0.
    pub align: u32,
    /// A hash of a group's text.
    pub hash: u128,
}

impl Group<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.named.iter().any(|(key, _)| key == name)
    }

    /// For attributes that the IR has no place for.
    fn require_hints(&self, subject: Subject, at: usize) -> Result {
        self.named.iter().try_for_each(|(key, value)| require_hint(subject, key, value.as_deref(), at))
    }
}

/// Refuses what is about to be dropped, unless that is safe.
pub fn require_hint(subject: Subject, name: &str, value: Option<&str>, at: usize) -> Result {
    if support::of(subject, name, value) != Some(Support::Hint) {
        refuse!(at, "{}", support::refusal(subject, name, value));
    }
    Ok(())
}

/// A signature that is being read.
pub struct Draft<'t> {
    pub result: Param,
    pub params: SmallVec<[Param; 8]>,
    pub variadic_after: Option<usize>,
    pub convention: Convention,
    groups: SmallVec<[u32; 2]>,
    pub in_place: Group<'t>,
}

impl Default for Draft<'_> {
    #[inline]
    fn default() -> Self {
        Self {
            result: Type::VOID.into(),
            params: SmallVec::new(),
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
        self.input.eat_word("noundef");
        if self.input.peek().is_ascii_lowercase() || self.input.peek() == b'"' {
            self.param_attributes(ty)
        } else {
            Ok(ty.into())
        }
    }

    fn param_attributes(&mut self, ty: Type) -> Result<Param> {
        let mut param = Param::from(ty);
        let mut natural_align = 0;
        loop {
            let (at, word) = (self.input.at, self.input.peek_word());
            let flag = match word {
                b"zeroext" => ParamFlags::ZERO_EXTEND,
                b"signext" => ParamFlags::SIGN_EXTEND,
                b"inreg" => ParamFlags::IN_REGISTER,
                b"nest" => ParamFlags::NEST,
                b"noalias" => ParamFlags::NO_ALIAS,
                b"nocapture" => ParamFlags::NO_CAPTURE,
                b"nonnull" => ParamFlags::NON_NULL,
                b"readonly" | b"readnone" => ParamFlags::READ_ONLY,
                b"byval" => ParamFlags::BY_VALUE,
                b"sret" => ParamFlags::STRUCT_RETURN,
                b"elementtype" => ParamFlags::ELEMENT_TYPE,
                b"noundef" | b"captures" | b"dereferenceable" => ParamFlags::NONE,
                b"align" => {
                    self.input.pass(word);
                    param.align = self.input.alignment()? as u32;
                    continue;
                }
                [] if self.input.peek() == b'"' => {
                    let mut group = Group::default();
                    self.input.string_attribute(&mut group)?;
                    group.require_hints(Subject::ParameterAttribute, at)?;
                    continue;
                }
                [] | b"ptr" | b"null" | [b'i', b'0'..=b'9', ..] => break,
                _ => match support_of(Subject::ParameterAttribute, word) {
                    Some(Support::Hint) => ParamFlags::NONE,
                    Some(_) => refuse!(
                        at,
                        "{}",
                        support::refusal(Subject::ParameterAttribute, &excerpt(word).to_string(), None)
                    ),
                    None => break,
                },
            };
            self.input.pass(word);
            param.flags |= flag;
            if flag.intersects(SIZED) {
                self.input.expect(b'(')?;
                let pointee = self.ty()?;
                self.input.expect(b')')?;
                let Ok(size) = self.tables.layout.size(pointee).try_into() else {
                    refuse!(at, "a `{}` parameter is smaller than 4 GiB", excerpt(word));
                };
                (param.size, natural_align) = (size, self.tables.layout.align(pointee) as u32);
            } else if self.input.peek() == b'(' {
                if word == b"captures" && self.input.text[self.input.at..].starts_with(b"(none)") {
                    param.flags |= ParamFlags::NO_CAPTURE;
                }
                self.input.skip_brackets()?;
            }
        }
        if param.align == 0 && param.flags.contains(ParamFlags::BY_VALUE) {
            param.align = natural_align;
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
            key.extend([param.ty.to_raw(), param.flags.to_raw()]);
            if param.flags.intersects(SIZED) {
                key.extend([param.size, param.align]);
            } else {
                param.align = 0;
            }
        }
        key.extend_from_slice(&draft.groups);
        let is_described_by_key = draft.in_place.named.is_empty();
        if is_described_by_key && let Some(&known) = self.caches.signatures.get(&key[..]) {
            return known;
        }

        let mut parts = SignatureParts::new(Type::VOID, &[]);
        (parts.result, parts.params) = (draft.result, draft.params.to_vec());
        (parts.variadic_after, parts.convention) = (draft.variadic_after, draft.convention);
        for group in self.groups(draft) {
            parts.attributes |= group.known;
            parts.named.extend(group.named.iter().map(|(key, value)| (&**key, value.as_deref())));
        }
        let signature = parts.intern();
        if is_described_by_key {
            self.caches.signatures.insert(self.caches.signature_key[..].into(), signature);
        }
        signature
    }
}

/// The flags that come with the type of what a pointer points to.
const SIZED: ParamFlags = ParamFlags::BY_VALUE.with(ParamFlags::STRUCT_RETURN).with(ParamFlags::ELEMENT_TYPE);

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
            b"readnone" => Attributes::NO_READ | Attributes::NO_WRITE,
            b"readonly" => Attributes::NO_WRITE,
            b"writeonly" => Attributes::NO_READ,
            b"argmemonly" => Attributes::ARGUMENT_MEMORY_ONLY,
            b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly" => Attributes::NONE,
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
            _ if let Some(&(_, flag)) = FUNCTION_ATTRIBUTES.iter().find(|(name, _)| name.as_bytes() == word) => flag,
            _ if in_group || support_of(Subject::FunctionAttribute, word).is_some() => {
                self.pass(word);
                let mut spelling = Cow::Borrowed(word);
                if self.eat(b'(') {
                    self.attribute_arguments(spelling.to_mut())?;
                }
                if word == b"minsize" {
                    group.known |= Attributes::OPT_SIZE;
                }
                group.named.push((utf8(spelling, at)?, None));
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

    /// `(read, argmem: readwrite)`. Memory that only the callee can reach counts like any other.
    fn memory_effects(&mut self) -> Result<Attributes> {
        let mut holds = Attributes::NO_READ | Attributes::NO_WRITE | Attributes::ARGUMENT_MEMORY_ONLY;
        self.expect(b'(')?;
        loop {
            let mut access = *self;
            let location = access.word();
            let is_arguments = access.eat(b':') && {
                *self = access;
                location == b"argmem"
            };
            let broken = self.keyword(|access| match access {
                "none" => Some(Attributes::NONE),
                "read" => Some(Attributes::NO_READ),
                "write" => Some(Attributes::NO_WRITE),
                "readwrite" => Some(Attributes::NO_READ | Attributes::NO_WRITE),
                _ => None,
            });
            let broken = broken.ok_or_else(|| self.expected("`none`, `read`, `write` or `readwrite`"))?;
            holds = holds.without(broken);
            if broken != Attributes::NONE && !is_arguments {
                holds = holds.without(Attributes::ARGUMENT_MEMORY_ONLY);
            }
            if self.ends_list(b')', false)? {
                return Ok(holds);
            }
        }
    }
}

fn support_of(subject: Subject, word: &[u8]) -> Option<Support> {
    support::of(subject, str::from_utf8(word).ok()?, None)
}
