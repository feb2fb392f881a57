//! What each attribute becomes.
//!
//! A parameter attribute that only promises something is dropped unless Heddle has a flag for it. Function attributes
//! without a flag are kept by name. [`support`] says which is which.

use std::borrow::Cow;

use heddle_ir::support::{self, Support};
use heddle_plugin::{Attributes, Param, ParamFlags, SignatureParts, Subject, Type};

use super::layout::DataLayout;
use crate::error::{Result, lossy, refuse};
use crate::spelling::FUNCTION_ATTRIBUTES;

/// The flags that come with the type of what a pointer points to.
pub const SIZED: ParamFlags = ParamFlags::BY_VALUE.with(ParamFlags::STRUCT_RETURN).with(ParamFlags::ELEMENT_TYPE);

/// Attributes of a function, a call or a variable.
#[derive(Default)]
pub struct Group<'t> {
    pub known: Attributes,
    pub named: Vec<(Cow<'t, str>, Option<Cow<'t, str>>)>,
    /// A function's alignment, or 0.
    pub align: u32,
    /// A hash of a group's text.
    pub hash: u128,
}

impl<'t> Group<'t> {
    /// Adds a keyword that has no flag, with its arguments.
    pub fn add_keyword(&mut self, spelling: Cow<'t, str>) {
        if spelling == "minsize" {
            self.known |= Attributes::OPT_SIZE;
        }
        self.named.push((spelling, None));
    }

    /// Whether it may change what a trap does, or where.
    pub fn concerns_traps(&self) -> bool {
        self.named.iter().any(|(key, _)| key == "trap-func-name" || key == "nomerge")
    }

    /// Whether it has a use for `noundef`, which would only make more signatures in any other module.
    pub fn needs_noundef(&self) -> bool {
        self.named.iter().any(|(key, _)| key == "sanitize_memory")
    }

    /// For attributes that the IR has no place for.
    pub fn require_hints(&self, subject: Subject, at: usize) -> Result {
        self.named.iter().try_for_each(|(key, value)| require_hint(subject, key, value.as_deref(), at))
    }

    pub fn add_to<'g>(&'g self, parts: &mut SignatureParts<'g>) {
        parts.attributes |= self.known;
        parts.named.extend(self.named.iter().map(|(key, value)| (&**key, value.as_deref())));
    }
}

/// The flags that stand for a function attribute, if some do.
#[inline]
pub fn function_flags(word: &[u8]) -> Option<Attributes> {
    Some(match word {
        b"readnone" => Attributes::NO_READ | Attributes::NO_WRITE,
        b"readonly" => Attributes::NO_WRITE,
        b"writeonly" => Attributes::NO_READ,
        b"argmemonly" => Attributes::ARGUMENT_MEMORY_ONLY,
        b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly" => Attributes::NONE,
        _ => FUNCTION_ATTRIBUTES.iter().find(|(name, _)| name.as_bytes() == word)?.1,
    })
}

/// How a function may access some memory. The bits are LLVM's.
pub const READS: u8 = 1;
pub const WRITES: u8 = 2;

/// What `memory(..)` promises. `hidden` is about `errno`, and memory that only the callee can reach.
pub fn memory_flags(arguments: u8, hidden: u8, other: u8) -> Attributes {
    let promise = |flag, holds| if holds { flag } else { Attributes::NONE };
    promise(Attributes::NO_READ, (arguments | hidden | other) & READS == 0)
        | promise(Attributes::NO_WRITE, (arguments | hidden | other) & WRITES == 0)
        | promise(Attributes::ARGUMENT_MEMORY_ONLY, hidden | other == 0)
        | promise(Attributes::ARGUMENT_OR_HIDDEN_MEMORY, hidden != 0 && other == 0)
}

/// The flags that stand for a parameter attribute other than `align`; `None` if there is no such attribute.
#[inline(always)]
pub fn param_flags(word: &[u8], at: usize) -> Result<Option<ParamFlags>> {
    Ok(Some(match word {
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
        b"noundef" => ParamFlags::NO_UNDEF,

        b"writable" => ParamFlags::WRITABLE,
        b"dead_on_unwind" => ParamFlags::DEAD_ON_UNWIND,
        b"dead_on_return" => ParamFlags::DEAD_ON_RETURN,
        // The commonest words, which would otherwise be looked up.
        b"captures" | b"dereferenceable" | b"range" => ParamFlags::NONE,
        [] | b"ptr" | b"null" | [b'i', b'0'..=b'9', ..] | [b'0'..=b'9', ..] => return Ok(None),
        _ => match support::of(Subject::ParameterAttribute, &lossy(word), None) {
            Some(Support::Hint) => ParamFlags::NONE,
            Some(_) => refuse!(at, "{}", support::refusal(Subject::ParameterAttribute, &lossy(word), None)),
            None => return Ok(None),
        },
    }))
}

/// Notes the type that comes with one of the [`SIZED`] flags. A stated alignment counts, whether before or after.
pub fn set_pointee(param: &mut Param, pointee: Type, layout: &DataLayout, at: usize) -> Result {
    let Ok(size) = layout.size(pointee).try_into() else {
        refuse!(at, "what a parameter points to is smaller than 4 GiB");
    };
    param.size = size;
    if param.align == 0 && param.flags.contains(ParamFlags::BY_VALUE) {
        param.align = layout.align(pointee) as u32;
    }
    Ok(())
}

/// Refuses what is about to be dropped, unless that is safe.
pub fn require_hint(subject: Subject, name: &str, value: Option<&str>, at: usize) -> Result {
    if support::of(subject, name, value) != Some(Support::Hint) {
        refuse!(at, "{}", support::refusal(subject, name, value));
    }
    Ok(())
}
