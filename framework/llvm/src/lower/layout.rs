//! Sizes, alignments and field offsets under the module's data layout.
//!
//! [`Type`] knows today's x86-64 layout, which is the answer for nearly every module. The others, such as those from
//! before LLVM 18 where `i128` is aligned to 8 bytes, take a slower path that remembers each aggregate.

use std::sync::{Arc, Mutex};

use heddle_ir::limits::MAX_OBJECT_SIZE;
use heddle_plugin::{Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::error::{Result, excerpt, refuse};

/// A type's size and alignment, and a struct's field offsets.
#[derive(Default)]
struct Shape {
    size: u64,
    align: u64,
    offsets: Vec<u64>,
}

/// What one index of a `getelementptr` adds to the address.
pub enum Step {
    Bytes(i64),
    /// The index is not constant, and counts in units of this size.
    Scaled(u64),
}

#[derive(Default)]
pub struct DataLayout {
    pub description: String,
    /// Alignments by kind (`i`, `f` or `v`) and width in bits. Empty if all are the ones that [`Type`] gives.
    alignments: Vec<(u8, u32, u64)>,
    shapes: Mutex<FxHashMap<Type, Arc<Shape>>>,
}

impl DataLayout {
    /// Parses a layout string that stands at `at`. An empty one means the target's own.
    pub fn new(description: &str, at: usize) -> Result<Self> {
        if description.is_empty() {
            return Ok(Self::default());
        }
        // What LLVM assumes unless it is told otherwise.
        let mut alignments = vec![(b'i', 8, 1), (b'i', 16, 2), (b'i', 32, 4), (b'i', 64, 4)];
        for entry in description.split('-') {
            let Some((&kind, rest)) = entry.as_bytes().split_first() else { continue };
            let mut numbers = rest.split(|&byte| byte == b':').map(|digits| str::from_utf8(digits).ok()?.parse().ok());
            let (first, second): (Option<u32>, Option<u32>) = (numbers.next().flatten(), numbers.next().flatten());
            match (kind, first, second) {
                (b'E', ..) => refuse!(at, "big-endian targets are not supported: compile for x86-64"),
                (b'p', None | Some(0..=4), Some(bits)) if bits != 64 => {
                    refuse!(at, "{bits}-bit pointers are not supported: compile for a 64-bit target such as x86-64")
                }
                (b'i' | b'f' | b'v', Some(bits), Some(align)) if align >= 8 && align.is_power_of_two() => {
                    alignments.retain(|&(other_kind, other_bits, _)| (other_kind, other_bits) != (kind, bits));
                    alignments.push((kind, bits, u64::from(align / 8)));
                }
                (b'i' | b'f' | b'v', ..) => refuse!(at, "malformed data layout `{}`", excerpt(entry.as_bytes())),
                _ => {}
            }
            if alignments.len() > 64 {
                refuse!(at, "this data layout has too many entries");
            }
        }
        alignments.sort_unstable();
        let is_natural = |&(kind, bits, align): &(u8, u32, u64)| {
            let natural = u64::from(bits.div_ceil(8)).next_power_of_two();
            align == if kind == b'v' { natural } else { natural.min(16) }
        };
        if alignments.iter().all(is_natural) && alignments.contains(&(b'i', 128, 16)) {
            alignments.clear();
        }
        Ok(Self { description: description.to_owned(), alignments, shapes: Mutex::default() })
    }

    #[inline]
    fn is_usual(&self) -> bool {
        self.alignments.is_empty()
    }

    /// The bytes between neighbours in an array. Saturates.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        match ty {
            _ if self.is_usual() => ty.size(),
            _ if ty.is_aggregate() => self.shape(ty).size,
            _ => ty.store_size().next_multiple_of(self.align(ty)),
        }
    }

    pub fn align(&self, ty: Type) -> u64 {
        let of_kind = |kind| self.alignments.iter().filter(move |entry| entry.0 == kind);
        let entry = match ty {
            _ if self.is_usual() => None,
            _ if ty.is_aggregate() => return self.shape(ty).align,
            _ if ty.is_int() => of_kind(b'i').find(|entry| entry.1 >= ty.bits()).or(of_kind(b'i').next_back()),
            _ if ty.is_float() => of_kind(b'f').find(|entry| entry.1 == ty.bits()),
            _ if ty.is_vector() => of_kind(b'v').find(|entry| entry.1 == ty.total_bits()),
            _ => None,
        };
        entry.map_or_else(|| ty.align(), |entry| entry.2)
    }

    /// Where a field or element starts.
    #[inline]
    pub fn offset(&self, ty: Type, index: u64) -> u64 {
        match ty.kind() {
            TypeKind::Struct if self.is_usual() => ty.member_offset(index),
            TypeKind::Struct => self.shape(ty).offsets[index as usize],
            _ => self.size(ty.member(0)).wrapping_mul(index),
        }
    }

    /// The size of an object in memory whose type stands at `at`.
    #[inline]
    pub fn object_size(&self, ty: Type, at: usize) -> Result<u64> {
        match self.size(ty) {
            size @ 0..=MAX_OBJECT_SIZE => Ok(size),
            _ => refuse!(at, "this type is larger than the limit of 2^{} bytes", MAX_OBJECT_SIZE.ilog2()),
        }
    }

    /// Takes one index into `ty`, which becomes the type indexed. The first index steps over whole values instead.
    #[inline]
    pub fn step(&self, ty: &mut Type, is_first: bool, index: Option<i64>, at: usize) -> Result<Step> {
        if !is_first {
            if ty.kind() == TypeKind::Struct {
                let field = index.and_then(|index| usize::try_from(index).ok());
                let Some((field, &member)) = field.and_then(|field| Some((field, ty.fields().get(field)?))) else {
                    refuse!(at, "an index into this struct must be a constant below {}", ty.member_count());
                };
                return Ok(Step::Bytes(self.offset(std::mem::replace(ty, member), field as u64) as i64));
            }
            if ty.is_scalar() {
                refuse!(at, "there is nothing to index in `{ty}`");
            }
            *ty = ty.member(0);
        }
        Ok(match index {
            Some(0) => Step::Bytes(0),
            Some(index) => Step::Bytes(index.wrapping_mul(self.size(*ty) as i64)),
            None => Step::Scaled(self.size(*ty)),
        })
    }

    /// Whether a value of this type has each of its scalars where [`Type`] says.
    pub fn agrees_on(&self, ty: Type) -> bool {
        let agrees = |index| self.offset(ty, index) == ty.member_offset(index) && self.agrees_on(ty.member(index));
        let members = if ty.kind() == TypeKind::Array { ty.member_count().min(2) } else { ty.fields().len() as u64 };
        self.is_usual() || (0..members).all(agrees)
    }

    fn shape(&self, ty: Type) -> Arc<Shape> {
        let shapes = || self.shapes.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(shape) = shapes().get(&ty) {
            return shape.clone();
        }
        let mut shape = Shape { align: 1, ..Shape::default() };
        if ty.kind() == TypeKind::Array {
            shape.size = self.size(ty.member(0)).saturating_mul(ty.member_count());
            shape.align = self.align(ty.member(0));
        }
        for &field in ty.fields() {
            let align = if ty.is_packed() { 1 } else { self.align(field) };
            let offset = shape.size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
            shape.offsets.push(offset);
            shape.size = offset.saturating_add(self.size(field));
            shape.align = shape.align.max(align);
        }
        shape.size = shape.size.checked_next_multiple_of(shape.align).unwrap_or(u64::MAX);
        shapes().entry(ty).or_insert(Arc::new(shape)).clone()
    }
}
