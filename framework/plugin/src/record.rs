//! Immutable records that the host interns: aggregate types, signatures, wide constants, scopes and alias tags.
//!
//! Equal content has an equal id, so comparing two is comparing integers. The number itself may differ between runs.
//! A record is `[n, n types.., data..]`; the types stand first so that an archive can restate them by content without
//! knowing what the record means.

newtype! {
    /// The id of an interned record. Zero is the empty record.
    #[derive(Debug)]
    Record(u32)
}

impl Record {
    /// The record with no types and no data.
    pub const EMPTY: Self = Self(0);

    /// The record's data.
    #[inline]
    pub fn data(self) -> &'static [u32] {
        self.contents().1
    }
}

/// Appends a length and then the bytes, padded to a whole word.
pub(crate) fn push_text(words: &mut Vec<u32>, text: &str) {
    words.push(text.len() as u32);
    let start = words.len();
    words.resize(start + text.len().div_ceil(4), 0);
    bytemuck::cast_slice_mut(&mut words[start..])[..text.len()].copy_from_slice(text.as_bytes());
}

/// Takes what [`push_text`] wrote off the front of `words`.
pub(crate) fn take_text(words: &mut &'static [u32]) -> &'static str {
    as_text(take_bytes(words))
}

pub(crate) fn as_text(bytes: &'static [u8]) -> &'static str {
    std::str::from_utf8(bytes).unwrap_or_default()
}

/// [`take_text`], without checking that it is text.
pub(crate) fn take_bytes(words: &mut &'static [u32]) -> &'static [u8] {
    let len = words[0] as usize;
    let (text, rest) = words[1..].split_at(len.div_ceil(4));
    *words = rest;
    &bytemuck::cast_slice(text)[..len]
}

pub(crate) fn split_u64(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

pub(crate) fn join_u64(words: &[u32]) -> u64 {
    u64::from(words[0]) | u64::from(words[1]) << 32
}

/// The callee of a call to inline assembly.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct InlineAsm<'a> {
    /// The assembly text, with LLVM's `$0` placeholders.
    pub template: &'a str,
    /// LLVM's constraint string.
    pub constraints: &'a str,
    /// The keywords before the text, as written: `sideeffect`, `alignstack`, `inteldialect`, `unwind`.
    pub keywords: &'a str,
}

impl InlineAsm<'_> {
    #[doc(hidden)]
    pub fn intern(self) -> Record {
        let mut words = Vec::new();
        for text in [self.template, self.constraints, self.keywords] {
            push_text(&mut words, text);
        }
        Record::new(&[], &words)
    }

    pub(crate) fn from_record(record: Record) -> InlineAsm<'static> {
        let words = &mut record.data();
        InlineAsm { template: take_text(words), constraints: take_text(words), keywords: take_text(words) }
    }
}

newtype! {
    /// What the source language says of a memory access: its type, for type-based alias analysis, and for a load the
    /// range of its result.
    #[derive(Debug, Default)]
    AliasTag(u32)
}

impl AliasTag {
    /// May alias anything.
    pub const NONE: Self = Self(0);

    /// Interns an access path: `(type, offset in it)` from the outermost object, through the accessed scalar and its
    /// ancestors, to the root. A type is a hash of its description.
    pub fn new(path: &[(u64, u64)]) -> Self {
        let words: Vec<u32> =
            path.iter().flat_map(|&(ty, offset)| [split_u64(ty), split_u64(offset)]).flatten().collect();
        Self(Record::new(&[], &words).0)
    }

    /// The same type, for a load with [`Flags::IN_RANGE`](crate::Flags::IN_RANGE) whose result lies from `first`,
    /// sign-extended, up to `last`, wrapping round if need be.
    pub fn with_range(self, first: i32, last: u64) -> Self {
        // The range follows the steps, and is shorter than one. A root of its own stands for a missing type.
        let steps = if self == Self::NONE { &[[0; 4]] } else { Record(self.0).data().as_chunks::<4>().0 };
        Self(Record::new(&[], &[steps.as_flattened(), &[first as u32], &split_u64(last)].concat()).0)
    }

    /// The range that it was [given](Self::with_range).
    #[inline]
    pub fn range(self) -> Option<(i32, u64)> {
        let (&first, last) = Record(self.0).data().as_chunks::<4>().1.split_first()?;
        Some((first as i32, join_u64(last)))
    }

    /// Whether the two stand for one type, whatever their ranges.
    #[inline]
    pub fn has_type_of(self, other: Self) -> bool {
        let path = |tag: Self| Some(Record(tag.0).data().as_chunks::<4>().0).filter(|steps| steps.len() > 1);
        self == other || path(self) == path(other)
    }

    /// Whether accesses with these tags may touch the same memory.
    pub fn may_alias(self, other: Self) -> bool {
        if self == other || self == Self::NONE || other == Self::NONE {
            return true;
        }
        let (ours, theirs) = (Record(self.0).data().as_chunks::<4>().0, Record(other.0).data().as_chunks::<4>().0);
        // If one access lies within the other's outermost type, they overlap exactly when the offsets there agree.
        let within = |path: &[[u32; 4]], outer: &[u32; 4]| {
            path.iter().find(|step| step[..2] == outer[..2]).map(|step| step == outer)
        };
        within(ours, &theirs[0]).or_else(|| within(theirs, &ours[0])).unwrap_or_else(|| ours.last() != theirs.last())
    }
}
