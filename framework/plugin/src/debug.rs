//! The source's variables, types and fields, as far as the front end has described them with `-g`.
//!
//! The IR's memory has no types, so this is how a pass names what an address leads to:
//!
//! ```
//! use heddle_plugin::toolkit::alias::{MemoryLocation, Object};
//! use heddle_plugin::{Function, Value};
//!
//! /// Such as `player.position.x`.
//! fn name_of_access(function: &Function, access: Value) -> Option<String> {
//!     let location = MemoryLocation::of_access(function, access);
//!     let variable = match location.object {
//!         Object::Slot(slot) if slot == location.base => function.source_of_slot(slot)?,
//!         Object::Global(symbol) if location.base == Value::NONE => function.source_of_global(symbol)?,
//!         _ => return None,
//!     };
//!     Some(variable.name().to_owned() + &variable.ty()?.path_to(location.offset.try_into().ok()?))
//! }
//! ```
//!
//! A cache key does not cover types, so a function for which a pass has asked is compiled every time.

use std::fmt::Write;
use std::marker::PhantomData;

use crate::abi::{SourceRecord, SourceSubject};
use crate::calls::host_call;
use crate::{Function, Module, Symbol, Value};

/// Debug information may hold cycles that no program could, so no chain of types is followed further.
const MAX_CHAIN: usize = 64;

open_enum! {
    /// What a [`SourceItem`] is. The numbers are DWARF's tags, and others of those occur too.
    #[derive(Default)]
    SourceKind(u16) {
        /// Its members are its dimensions, outermost first.
        Array = 0x01 "array",
        Class = 0x02 "class",
        Enumeration = 0x04 "enum",
        Parameter = 0x05 "parameter",
        Field = 0x0d "field",
        Pointer = 0x0f "pointer",
        Reference = 0x10 "reference",
        Struct = 0x13 "struct",
        FunctionType = 0x15 "function type",
        Typedef = 0x16 "typedef",
        Union = 0x17 "union",
        /// A base class, among the members of a class.
        Base = 0x1c "base",
        Dimension = 0x21 "dimension",
        /// Such as `int` or `double`.
        Scalar = 0x24 "scalar",
        Const = 0x26 "const",
        Enumerator = 0x28 "enumerator",
        Function = 0x2e "function",
        Variable = 0x34 "variable",
        Volatile = 0x35 "volatile",
        Restrict = 0x37 "restrict",
        RvalueReference = 0x42 "rvalue reference",
        Atomic = 0x47 "atomic",
    }
}

/// A variable, a function, a type or a part of a type.
#[derive(Clone, Copy)]
pub struct SourceItem<'s> {
    record: SourceRecord,
    pass: PhantomData<&'s ()>,
}

fn stated(number: u64) -> Option<u64> {
    (number != u64::MAX).then_some(number)
}

impl<'s> SourceItem<'s> {
    fn new(record: SourceRecord) -> Self {
        Self { record, pass: PhantomData }
    }

    /// What it is.
    pub fn kind(self) -> SourceKind {
        self.record.kind
    }

    /// Its name in the source; empty if it has none.
    pub fn name(self) -> &'s str {
        self.record.name()
    }

    /// The type of a variable, a field or a result; or what a type points to, holds, names or qualifies. `None` is `void`.
    pub fn ty(self) -> Option<Self> {
        self.record.other(self.record.ty).map(Self::new)
    }

    /// The parts of a type, or the parameters of a function, in order.
    pub fn members(self) -> impl Iterator<Item = Self> {
        self.record.members().iter().filter_map(move |&member| self.record.other(member)).map(Self::new)
    }

    /// A type without its typedefs and qualifiers.
    pub fn underlying(self) -> Option<Self> {
        use SourceKind as K;
        let mut chain = std::iter::successors(Some(self), |ty| ty.ty()).take(MAX_CHAIN);
        chain.find(|ty| !matches!(ty.kind(), K::Typedef | K::Const | K::Volatile | K::Restrict | K::Atomic))
    }

    /// The size of a type, a variable or a field, unless it is incomplete or varies.
    pub fn size_in_bits(self) -> Option<u64> {
        let mut elements = 1u64;
        for item in std::iter::successors(Some(self), |item| item.ty()).take(MAX_CHAIN) {
            match (item.kind(), stated(item.record.size_in_bits)) {
                (_, Some(bits)) => return bits.checked_mul(elements),
                (SourceKind::Array, _) => {
                    elements = item.members().try_fold(elements, |so_far, it| so_far.checked_mul(it.length()?))?;
                }
                (SourceKind::Pointer | SourceKind::Reference | SourceKind::RvalueReference, _) => {
                    return elements.checked_mul(64);
                }
                (SourceKind::Function | SourceKind::FunctionType, _) => break,
                _ => {}
            }
        }
        None
    }

    /// Where a field or a base class starts in its type. A static member has no such place.
    pub fn offset_in_bits(self) -> Option<u64> {
        stated(self.record.offset_in_bits)
    }

    /// The length of a dimension, if it is fixed.
    pub fn length(self) -> Option<u64> {
        stated(self.record.number).filter(|_| self.kind() == SourceKind::Dimension)
    }

    /// The value of an enumerator.
    pub fn value(self) -> Option<i64> {
        (self.kind() == SourceKind::Enumerator).then_some(self.record.number as i64)
    }

    /// How a scalar type is encoded, as DWARF's `DW_ATE` constant: 4 is a float, 5 signed and 7 unsigned. Otherwise 0.
    pub fn encoding(self) -> u16 {
        self.record.encoding
    }

    /// The first field or base class of a type that holds some of the byte at an offset.
    pub fn field_at(self, offset: u64) -> Option<Self> {
        self.underlying()?.members().find(|field| {
            let Some(start) = field.offset_in_bits().filter(|start| start / 8 <= offset) else { return false };
            field.size_in_bits().is_none_or(|bits| offset < start.saturating_add(bits).div_ceil(8))
        })
    }

    /// The fields and indices that lead from a type to the byte at an offset, such as `.rows[2].x`.
    pub fn path_to(self, mut offset: u64) -> String {
        let (mut path, mut upcoming) = (String::new(), self.underlying());
        for _ in 0..MAX_CHAIN {
            let Some(ty) = upcoming else { break };
            let part = match ty.kind() {
                SourceKind::Array => ty.enter_array(&mut offset, &mut path),
                _ => ty.enter_field(&mut offset, &mut path),
            };
            upcoming = part.and_then(Self::underlying);
        }
        path
    }

    fn enter_field(self, offset: &mut u64, path: &mut String) -> Option<Self> {
        let field = self.field_at(*offset)?;
        *offset -= field.offset_in_bits()? / 8;
        if !field.name().is_empty() {
            path.extend([".", field.name()]);
        }
        field.ty()
    }

    fn enter_array(self, offset: &mut u64, path: &mut String) -> Option<Self> {
        let element = self.ty()?;
        let element_size = element.size_in_bits()? / 8;
        for outer in 1..=self.members().count() {
            let stride =
                self.members().skip(outer).try_fold(element_size, |size, it| size.checked_mul(it.length()?))?;
            _ = write!(path, "[{}]", offset.checked_div(stride)?);
            *offset %= stride;
        }
        Some(element)
    }
}

/// The source.
impl<'s> Module<'s> {
    fn find_source(&self, subject: SourceSubject, id: u32) -> Option<SourceItem<'s>> {
        let mut record = SourceRecord::default();
        host_call!(host2: self.find_source(subject, id, &mut record)).then(|| SourceItem::new(record))
    }

    /// The variable of the source that a symbol holds.
    pub fn source_of_global(&self, variable: Symbol) -> Option<SourceItem<'s>> {
        self.find_source(SourceSubject::Global, variable.to_raw())
    }
}

/// The source.
impl<'s> Function<'s> {
    /// The variable or parameter of the source that an `Alloca` holds. Each has one until the `early` stage.
    pub fn source_of_slot(&self, slot: Value) -> Option<SourceItem<'s>> {
        self.find_source(SourceSubject::Slot, slot.to_raw())
    }

    /// The function of the source that an instruction was written in, with its result and its parameters.
    pub fn source_function(&self, instruction: Value) -> Option<SourceItem<'s>> {
        self.find_source(SourceSubject::Function, self.location(self.location_of(instruction))?.scope.to_raw())
    }

    /// Moves what a stack slot holds to another address, such as a part of a larger frame, where debuggers find it too.
    ///
    /// The slot and its lifetime markers go. The address is an instruction that comes before all the slot's other uses.
    pub fn move_slot(&mut self, slot: Value, address: Value) {
        host_call!(host2: self.move_slot(slot, address))
    }
}
