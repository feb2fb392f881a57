//! Types. A named struct is simply its fields: the name is forgotten.

use std::sync::OnceLock;

use crate::lower::types::{check_value_type, integer_type, vector_type};
use heddle_ir::limits::MAX_NESTING;
use heddle_plugin::Type;
use smallvec::SmallVec;

use super::cursor::Cursor;
use super::parser::{Nesting, Parser};
use crate::error::{Result, excerpt, refuse};
use crate::lower::layout::DataLayout;

/// A `%name = type ...` item.
pub struct NamedType {
    /// Where its definition starts, after `type`.
    at: usize,
    /// The type and how deep it nests, once it has been parsed.
    resolved: OnceLock<(Type, u32)>,
    measures: OnceLock<(u64, Box<[u64]>)>,
}

impl NamedType {
    pub fn new(at: usize) -> Self {
        Self { at, resolved: OnceLock::new(), measures: OnceLock::new() }
    }

    /// Its size, and the offsets of its fields.
    #[inline]
    pub fn measures(&self, layout: &DataLayout) -> (u64, &[u64]) {
        let (size, offsets) = self.measures.get_or_init(|| {
            let (_, ty) = self.definition();
            (layout.size(ty), (0..ty.fields().len() as u64).map(|field| layout.offset(ty, field)).collect())
        });
        (*size, offsets)
    }

    /// Where it is defined, and as what. Reading the module has parsed them all.
    pub fn definition(&self) -> (usize, Type) {
        (self.at, self.resolved.get().map_or(Type::VOID, |&(ty, _)| ty))
    }
}

impl Parser<'_, '_> {
    /// Any type but `void`.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Type> {
        let input = &mut self.input;
        match input.peek() {
            b'i' => {
                if let Some((bits @ 1..=128, end)) = input.digits_at(input.at + 1) {
                    input.seek(end);
                    return Ok(Type::int(bits as u32));
                }
            }
            b'p' if input.eat_word("ptr") => {
                return if input.peek() == b'a' { input.address_space().map(Type::ptr) } else { Ok(Type::PTR) };
            }
            _ => {}
        }
        self.rarer_type()
    }

    /// The type of a value: an aggregate must be small enough to take apart.
    #[inline(always)]
    pub fn value_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        let ty = self.ty()?;
        if ty.is_aggregate() {
            self.check_aggregate_value(ty, at)?;
        }
        Ok(ty)
    }

    /// A value's type, or `void`.
    #[inline]
    pub fn result_type(&mut self) -> Result<Type> {
        if self.input.eat_word("void") { Ok(Type::VOID) } else { self.value_type() }
    }

    fn check_aggregate_value(&mut self, ty: Type, at: usize) -> Result {
        if !self.caches.value_types.contains(&ty) {
            check_value_type(ty, at)?;
            self.caches.value_types.insert(ty);
        }
        Ok(())
    }

    fn rarer_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        match self.input.peek() {
            b'%' => return self.named_type(),
            b'[' => return self.nested(Self::array_type),
            b'{' => return self.nested(|parser| parser.struct_type(false)),
            b'<' => return self.nested(Self::angled_type),
            _ => {}
        }
        let word = self.input.peek_word();
        let ty = match word {
            b"double" => Type::F64,
            b"float" => Type::F32,
            b"half" => Type::F16,
            b"bfloat" => Type::BF16,
            b"x86_fp80" => Type::F80,
            b"fp128" => Type::F128,
            [b'i', ..] if let Some((bits, _)) = self.input.digits_at(at + 1) => integer_type(bits, at)?,
            b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"token" | b"target" | b"metadata" | b"label" => {
                refuse!(at, "values of type `{}` are not supported", excerpt(word))
            }
            _ => return Err(self.input.expected("a type")),
        };
        self.input.pass(word);
        Ok(ty)
    }

    fn named_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        let name = self.input.name(b'%')?;
        let Some(named) = self.tables.types.get(&name) else { refuse!(at, "the type `%{name}` is not defined") };
        if named.resolved.get().is_none() {
            if self.open_types.contains(&named.at) {
                refuse!(at, "the type `%{name}` is recursive: it contains itself");
            }
            self.define_type(named)?;
        }
        let (ty, depth) = named.resolved.get().copied().unwrap_or((Type::VOID, 0));
        self.deepest = self.deepest.max(self.depth + depth);
        if self.deepest > MAX_NESTING {
            refuse!(at, "this type nests deeper than the limit of {MAX_NESTING}");
        }
        Ok(ty)
    }

    /// Parses a named type's definition, and returns where it ends.
    pub fn define_type(&mut self, named: &NamedType) -> Result<usize> {
        let definition = Cursor::new(self.input.text, named.at);
        let resume = std::mem::replace(&mut self.input, definition);
        let deepest = std::mem::replace(&mut self.deepest, self.depth);
        self.open_types.push(named.at);
        let ty = match self.input.peek() {
            b'%' => self.nested(Self::ty)?,
            // Only declared globals have an opaque type, and their size does not matter.
            _ if self.input.eat_word("opaque") => Type::structure(&[], false),
            _ => self.ty()?,
        };
        self.open_types.pop();
        named.resolved.get_or_init(|| (ty, self.deepest - self.depth));
        self.deepest = deepest;
        Ok(std::mem::replace(&mut self.input, resume).at)
    }

    fn array_type(&mut self) -> Result<Type> {
        self.input.expect(b'[')?;
        let length = self.input.number()?;
        self.input.expect_word("x")?;
        let element = self.ty()?;
        self.input.expect(b']')?;
        Ok(*self.caches.arrays.entry((element, length)).or_insert_with(|| element.array(length)))
    }

    fn struct_type(&mut self, packed: bool) -> Result<Type> {
        self.input.expect(b'{')?;
        let mut fields = SmallVec::<[Type; 8]>::new();
        while !self.input.ends_list(b'}', fields.is_empty())? {
            fields.push(self.ty()?);
        }
        let known = &mut self.caches.structs[usize::from(packed)];
        Ok(match known.get(&fields[..]) {
            Some(&ty) => ty,
            None => *known.entry(fields[..].into()).or_insert(Type::structure(&fields, packed)),
        })
    }

    /// A vector or a packed struct.
    fn angled_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        self.input.expect(b'<')?;
        let ty = if self.input.peek() == b'{' {
            self.struct_type(true)?
        } else if self.input.is_at("vscale") {
            refuse!(at, "scalable vectors are not supported");
        } else {
            let lanes = self.input.number()?;
            self.input.expect_word("x")?;
            vector_type(self.ty()?, lanes, at)?
        };
        self.input.expect(b'>')?;
        Ok(ty)
    }
}

impl Cursor<'_> {
    /// An optional `addrspace(N)`.
    pub fn address_space(&mut self) -> Result<u16> {
        let at = self.at;
        if !self.eat_word("addrspace") {
            return Ok(0);
        }
        self.expect(b'(')?;
        let Ok(space) = self.number()?.try_into() else { refuse!(at, "an address space is at most {}", u16::MAX) };
        self.expect(b')')?;
        Ok(space)
    }
}
