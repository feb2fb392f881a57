//! The table of types.

use std::sync::OnceLock;

use heddle_ir::limits::MAX_NESTING;
use heddle_plugin::Type;

use super::stream::{Block, Record};
use super::{NOWHERE, damaged, unknown};
use crate::error::{Result, refuse};
use crate::lower::types::{check_value_type, integer_type, vector_type};

/// An index into the table.
pub type TypeId = u64;

pub struct FunctionType {
    pub result: TypeId,
    pub params: Box<[TypeId]>,
    pub is_variadic: bool,
}

enum Entry {
    /// `void`, or what memory can hold.
    Data {
        ty: Type,
        depth: u32,
        fits_in_a_value: OnceLock<()>,
    },
    Function(FunctionType),
    Metadata,
    /// It is refused only where it is used, as the parameter of an unused declaration is not.
    Unsupported(&'static str),
}

#[derive(Default)]
pub struct Types(Vec<Entry>);

impl Types {
    pub fn read<'t>(&mut self, mut block: Block<'_, 't>, record: &mut Record<'t>) -> Result {
        const ENTRY_COUNT: u64 = 1;
        const STRUCT_NAME: u64 = 19;
        while block.next_record(record)? {
            if record.code != ENTRY_COUNT && record.code != STRUCT_NAME {
                self.0.push(self.entry(record)?);
            }
        }
        Ok(())
    }

    fn entry(&self, record: &Record<'_>) -> Result<Entry> {
        let data = |ty, depth| Ok(Entry::Data { ty, depth, fits_in_a_value: OnceLock::new() });
        let ty = match record.code {
            2 => Type::VOID,
            3 => Type::F32,
            4 => Type::F64,
            10 => Type::F16,
            13 => Type::F80,
            14 => Type::F128,
            23 => Type::BF16,
            7 => integer_type(record.get(0)?, NOWHERE)?,
            25 => Type::ptr(record.get(0)?.try_into().map_err(|_| damaged("an address space is too high"))?),
            8 => refuse!(NOWHERE, "typed pointers are not supported: use a front end of LLVM 15 or later"),
            // Only declared globals have an opaque type, and their size does not matter.
            6 => Type::structure(&[], false),
            12 if record.or_zero(2) != 0 => return Ok(Entry::Unsupported("<vscale x ..>")),
            12 => vector_type(self.data(record.get(1)?)?, record.get(0)?, NOWHERE)?,
            // An array, a struct and a named struct. The first operand is the length, or whether it is packed.
            11 | 18 | 20 => {
                let (first, mut members, mut deepest) = (record.get(0)?, Vec::new(), 0);
                for &member in record.rest(1) {
                    match *self.get(member)? {
                        Entry::Unsupported(name) => return Ok(Entry::Unsupported(name)),
                        Entry::Data { depth, .. } => deepest = deepest.max(depth),
                        _ => {}
                    }
                    members.push(self.data(member)?);
                }
                if deepest == MAX_NESTING {
                    refuse!(NOWHERE, "a type nests deeper than the limit of {MAX_NESTING}");
                }
                return match (record.code, &members[..]) {
                    (11, [element]) => data(element.array(first), deepest + 1),
                    (11, _) => Err(damaged("an array has no one type of element")),
                    _ => data(Type::structure(&members, first != 0), deepest + 1),
                };
            }
            21 => {
                let (is_variadic, result) = (record.get(0)? != 0, record.get(1)?);
                return Ok(Entry::Function(FunctionType { result, params: record.rest(2).into(), is_variadic }));
            }
            16 => return Ok(Entry::Metadata),
            5 => return Ok(Entry::Unsupported("label")),
            15 => return Ok(Entry::Unsupported("ppc_fp128")),
            17 => return Ok(Entry::Unsupported("x86_mmx")),
            22 => return Ok(Entry::Unsupported("token")),
            24 => return Ok(Entry::Unsupported("x86_amx")),
            26 => return Ok(Entry::Unsupported("target")),
            code => return Err(unknown("kind of type", code)),
        };
        data(ty, 0)
    }

    #[inline]
    fn get(&self, id: TypeId) -> Result<&Entry> {
        self.0.get(id as usize).ok_or_else(|| damaged("a type is not defined"))
    }

    /// The type of something in memory.
    #[inline]
    pub fn data(&self, id: TypeId) -> Result<Type> {
        match *self.get(id)? {
            Entry::Data { ty, .. } if !ty.is_void() => Ok(ty),
            Entry::Unsupported(name) => refuse!(NOWHERE, "values of type `{name}` are not supported"),
            Entry::Metadata => refuse!(NOWHERE, "values of type `metadata` are not supported"),
            _ => Err(damaged("a value has a type that no value can have")),
        }
    }

    /// The type of a value.
    #[inline]
    pub fn value(&self, id: TypeId) -> Result<Type> {
        if let Entry::Data { ty, fits_in_a_value, .. } = self.get(id)?
            && ty.is_aggregate()
            && fits_in_a_value.get().is_none()
        {
            check_value_type(*ty, NOWHERE)?;
            fits_in_a_value.get_or_init(|| ());
        }
        self.data(id)
    }

    /// A value's type, or `void`.
    #[inline]
    pub fn result(&self, id: TypeId) -> Result<Type> {
        if self.is_void(id) { Ok(Type::VOID) } else { self.value(id) }
    }

    #[inline]
    pub fn is_void(&self, id: TypeId) -> bool {
        matches!(self.0.get(id as usize), Some(Entry::Data { ty: Type::VOID, .. }))
    }

    #[inline]
    pub fn is_metadata(&self, id: TypeId) -> bool {
        matches!(self.0.get(id as usize), Some(Entry::Metadata))
    }

    pub fn is_token(&self, id: TypeId) -> bool {
        matches!(self.0.get(id as usize), Some(Entry::Unsupported("token")))
    }

    #[inline]
    pub fn function(&self, id: TypeId) -> Result<&FunctionType> {
        match self.get(id)? {
            Entry::Function(function) => Ok(function),
            _ => Err(damaged("a function has the type of something else")),
        }
    }
}
