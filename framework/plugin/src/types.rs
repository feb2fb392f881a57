//! Types of values.
//!
//! Memory has no types: the reader turns `getelementptr` into byte arithmetic and globals into bytes. Structs and
//! arrays exist only as first-class values. Sizes and alignments are those of 64-bit System V.

use std::fmt;

use crate::record::{Record, join_u64, split_u64};

open_enum! {
    /// What a [`Type`], or each lane of a vector type, is.
    TypeKind(u8) {
        Void = 0 "void",
        Int = 1 "int",
        Ptr = 2 "ptr",
        Half = 3 "half",
        BFloat = 4 "bfloat",
        Float = 5 "float",
        Double = 6 "double",
        X86Fp80 = 7 "x86_fp80",
        Fp128 = 8 "fp128",
        Struct = 9 "struct",
        Array = 10 "array",
    }
}

newtype! {
    /// A type. Scalars and vectors describe themselves; structs and arrays are interned.
    Type(u32)
}

// Bits 0-3 hold the kind. Above them stand either a record id, or 16 bits of width (a pointer's address space) and
// 12 bits of lane count.
const KIND_MASK: u32 = 0xf;
const WIDTH_SHIFT: u32 = 4;
const LANES_SHIFT: u32 = 20;

// An aggregate's record data.
const LEN: usize = 0;
const SIZE: usize = 2;
const ALIGN: usize = 4;
const PACKED: usize = 5;
const OFFSETS: usize = 6;

#[allow(missing_docs)]
impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const PTR: Self = Self::ptr(0);
    pub const F16: Self = Self::scalar(TypeKind::Half, 16);
    pub const BF16: Self = Self::scalar(TypeKind::BFloat, 16);
    pub const F32: Self = Self::scalar(TypeKind::Float, 32);
    pub const F64: Self = Self::scalar(TypeKind::Double, 64);
    pub const F80: Self = Self::scalar(TypeKind::X86Fp80, 80);
    pub const F128: Self = Self::scalar(TypeKind::Fp128, 128);
}

impl Type {
    /// The widest integer.
    pub const MAX_BITS: u32 = 0xffff;
    /// The longest vector.
    pub const MAX_LANES: u32 = 0xfff;

    const fn scalar(kind: TypeKind, width: u32) -> Self {
        assert!(width <= Self::MAX_BITS);
        Self(kind.0 as u32 | width << WIDTH_SHIFT)
    }

    /// An integer of 1 to [`Self::MAX_BITS`] bits.
    #[inline]
    pub const fn int(bits: u32) -> Self {
        assert!(bits > 0);
        Self::scalar(TypeKind::Int, bits)
    }

    /// A pointer into an address space; ordinary memory is space 0.
    #[inline]
    pub const fn ptr(address_space: u16) -> Self {
        Self::scalar(TypeKind::Ptr, address_space as u32)
    }

    /// A vector of 1 to [`Self::MAX_LANES`] lanes of this scalar type.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Self {
        assert!(self.is_scalar() && lanes > 0 && lanes <= Self::MAX_LANES);
        Self(self.0 | lanes << LANES_SHIFT)
    }

    /// A struct with these fields.
    pub fn structure(fields: &[Type], packed: bool) -> Self {
        let mut data = vec![0; OFFSETS];
        let (mut size, mut align) = (0u64, 1);
        for field in fields {
            let field_align = if packed { 1 } else { field.align() };
            size = size.checked_next_multiple_of(field_align).unwrap_or(u64::MAX);
            data.extend(split_u64(size));
            size = size.saturating_add(field.size());
            align = align.max(field_align);
        }
        data[PACKED] = packed.into();
        let size = size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        Self::aggregate(TypeKind::Struct, fields, data, fields.len() as u64, size, align)
    }

    /// An array of `len` elements of this type.
    pub fn array(self, len: u64) -> Self {
        Self::aggregate(TypeKind::Array, &[self], vec![0; OFFSETS], len, self.size().saturating_mul(len), self.align())
    }

    fn aggregate(kind: TypeKind, members: &[Type], mut data: Vec<u32>, len: u64, size: u64, align: u64) -> Self {
        data[LEN..LEN + 2].copy_from_slice(&split_u64(len));
        data[SIZE..SIZE + 2].copy_from_slice(&split_u64(size));
        data[ALIGN] = align as u32;
        Self(kind.0.into()).with_record(Record::new(members, &data))
    }

    /// The record that describes an aggregate.
    #[doc(hidden)]
    #[inline]
    pub fn record(self) -> Record {
        debug_assert!(self.is_aggregate());
        Record::from_raw(self.0 >> WIDTH_SHIFT)
    }

    /// An aggregate of the same kind, described by `record`.
    #[doc(hidden)]
    pub fn with_record(self, record: Record) -> Self {
        Self(self.0 & KIND_MASK | record.to_raw() << WIDTH_SHIFT)
    }

    /// The kind of this type or, for a vector, of its lanes.
    #[inline]
    pub const fn kind(self) -> TypeKind {
        TypeKind((self.0 & KIND_MASK) as u8)
    }

    /// Whether this is `void`, the type of an instruction with no result.
    #[inline]
    pub const fn is_void(self) -> bool {
        self.0 == 0
    }

    /// Whether this is a struct or an array.
    #[inline]
    pub const fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Struct | TypeKind::Array)
    }

    /// Whether this is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0 && !self.is_aggregate()
    }

    /// Whether this is one integer, float or pointer.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 >> LANES_SHIFT == 0 && !self.is_aggregate() && !self.is_void()
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 & (KIND_MASK | u32::MAX << LANES_SHIFT) == TypeKind::Int.0 as u32
    }

    /// Whether this is a scalar pointer.
    #[inline]
    pub const fn is_ptr(self) -> bool {
        self.0 & (KIND_MASK | u32::MAX << LANES_SHIFT) == TypeKind::Ptr.0 as u32
    }

    /// Whether this is a scalar float of any width.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.kind().0 >= TypeKind::Half.0 && self.kind().0 <= TypeKind::Fp128.0 && self.0 >> LANES_SHIFT == 0
    }

    /// A vector's lane type; any other type itself.
    #[inline]
    pub const fn lane(self) -> Self {
        if self.is_aggregate() { self } else { Self(self.0 & !(u32::MAX << LANES_SHIFT)) }
    }

    /// A vector's number of lanes; 1 for any other type.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// `lane` in the shape of this type: a vector of as many lanes, or `lane` itself.
    #[inline]
    pub const fn with_lane(self, lane: Type) -> Self {
        if self.is_vector() { lane.vector(self.lanes()) } else { lane }
    }

    /// The width of a scalar, or of each lane of a vector; 0 for other types.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self.kind() {
            TypeKind::Ptr => 64,
            TypeKind::Struct | TypeKind::Array => 0,
            _ => self.0 >> WIDTH_SHIFT & Self::MAX_BITS,
        }
    }

    /// The width of a scalar or of a whole vector; 0 for other types.
    #[inline]
    pub const fn total_bits(self) -> u32 {
        self.bits() * self.lanes()
    }

    /// A mask of [`Self::bits`] low bits; all ones from 64 bits up.
    #[inline]
    pub const fn mask(self) -> u64 {
        // Folding asks this at every step, so the scalars of up to 64 bits have a table.
        const NARROW: usize = 65 << WIDTH_SHIFT;
        const MASKS: &[u64; NARROW] = &{
            let (mut masks, mut raw) = ([0; NARROW], 0);
            while raw < NARROW {
                (masks[raw], raw) = (Type(raw as u32).compute_mask(), raw + 1);
            }
            masks
        };
        if (self.0 as usize) < NARROW { MASKS[self.0 as usize] } else { self.compute_mask() }
    }

    #[cold]
    const fn compute_mask(self) -> u64 {
        if self.bits() >= 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// Reads the low [`Self::bits`] bits of `bits` as a signed number.
    #[inline]
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits()) & 63;
        (bits << unused) as i64 >> unused
    }

    /// A pointer's address space.
    pub const fn address_space(self) -> u16 {
        (self.0 >> WIDTH_SHIFT) as u16
    }

    /// The bytes that a store writes.
    #[inline]
    pub fn store_size(self) -> u64 {
        if self.is_aggregate() { self.size() } else { self.total_bits().div_ceil(8).into() }
    }

    /// The bytes between neighbours in an array. Saturates.
    pub fn size(self) -> u64 {
        if self.is_aggregate() {
            join_u64(&self.record().data()[SIZE..])
        } else {
            self.store_size().next_multiple_of(self.align())
        }
    }

    /// The natural alignment in bytes.
    pub fn align(self) -> u64 {
        if self.is_aggregate() {
            return self.record().data()[ALIGN].into();
        }
        let natural = self.store_size().next_power_of_two();
        if self.is_vector() { natural } else { natural.min(16) }
    }

    /// How many fields, elements or lanes there are; 0 for a scalar.
    pub fn member_count(self) -> u64 {
        match self {
            _ if self.is_aggregate() => join_u64(&self.record().data()[LEN..]),
            _ => (self.0 >> LANES_SHIFT).into(),
        }
    }

    /// The type of a field, element or lane.
    pub fn member(self, index: u64) -> Type {
        match self.kind() {
            TypeKind::Struct => self.fields()[index as usize],
            TypeKind::Array => self.record().contents().0[0],
            _ => self.lane(),
        }
    }

    /// Where a field or element starts, in bytes.
    pub fn member_offset(self, index: u64) -> u64 {
        match self.kind() {
            TypeKind::Struct => join_u64(&self.record().data()[OFFSETS + 2 * index as usize..]),
            _ => self.member(0).size() * index,
        }
    }

    /// A struct's fields; empty for other types.
    pub fn fields(self) -> &'static [Type] {
        if self.kind() == TypeKind::Struct { self.record().contents().0 } else { &[] }
    }

    /// Whether this is a struct without padding.
    pub fn is_packed(self) -> bool {
        self.kind() == TypeKind::Struct && self.record().data()[PACKED] != 0
    }
}

/// LLVM's spelling.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            _ if self.is_vector() => write!(out, "<{} x {}>", self.lanes(), self.lane()),
            TypeKind::Int => write!(out, "i{}", self.bits()),
            TypeKind::Ptr if self.address_space() != 0 => write!(out, "ptr addrspace({})", self.address_space()),
            TypeKind::Array => write!(out, "[{} x {}]", self.member_count(), self.member(0)),
            TypeKind::Struct => {
                out.write_str(if self.is_packed() { "<{" } else { "{" })?;
                for (index, field) in self.fields().iter().enumerate() {
                    write!(out, "{} {field}", if index == 0 { "" } else { "," })?;
                }
                out.write_str(if self.is_packed() { " }>" } else { " }" })
            }
            kind => out.write_str(kind.name()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
