//! Reading an archive's bytes where they lie, which may be in a mapped file that someone changes.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bytemuck::Pod;
use rkyv::vec::ArchivedVec;
use xxhash_rust::xxh3::xxh3_64;

use super::{Archive, ArchivedColumns, ArchivedRoot};

impl Archive {
    /// The counts. The vectors are read through [`Self::column`].
    #[inline]
    pub(super) fn columns(&self) -> &ArchivedColumns {
        root(self.bytes())
    }

    /// A stored column as the records that it holds. If a change has moved it out of the archive, it is empty.
    #[inline]
    pub(super) fn column<Word, Item: Pod>(&self, choose: impl Fn(&ArchivedColumns) -> &ArchivedVec<Word>) -> &[Item] {
        self.items(choose(self.columns()))
    }

    #[inline]
    pub(super) fn lasting_words(&self) -> &[u32] {
        self.later_words(|root| &root.lasting)
    }

    pub(super) fn variable_words(&self) -> &[u32] {
        self.later_words(|root| &root.variables)
    }

    /// Words that format 1 lacks.
    #[inline]
    fn later_words<Word>(&self, choose: impl Fn(&ArchivedRoot) -> &ArchivedVec<Word>) -> &[u32] {
        // SAFETY: as for `root`, since from format 2 on that is the root's type.
        let root = || unsafe { rkyv::access_unchecked::<ArchivedRoot>(self.bytes()) };
        if self.is_format_1 { &[] } else { self.items(choose(root())) }
    }

    #[inline]
    fn items<Word, Item: Pod>(&self, words: &ArchivedVec<Word>) -> &[Item] {
        let bytes = self.bytes();
        let start = words.as_ptr().addr().wrapping_sub(bytes.as_ptr().addr());
        let column = bytes.get(start..).and_then(|rest| rest.get(..words.len() * size_of::<Word>()));
        column.and_then(|column| bytemuck::try_cast_slice(column).ok()).unwrap_or_default()
    }

    /// Whether its bytes are still those that were opened.
    #[inline]
    pub fn is_intact(&self) -> bool {
        let padded = || &self.storage[self.range.start..][..self.range.len().next_multiple_of(Self::ALIGN)];
        self.checksum.is_none_or(|checksum| xxh3_64(padded()) == checksum)
    }

    /// Does work that reads the archive. `None` if its bytes have changed, which is then also why the work may panic.
    pub fn read<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outcome = self.is_intact().then(|| catch_unwind(AssertUnwindSafe(work)))?;
        self.is_intact().then(|| outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

#[inline]
fn root(bytes: &[u8]) -> &ArchivedColumns {
    // SAFETY: the bytes were serialised or validated by `open`, so the columns are there and are aligned. Their
    // fields are integers, and none is trusted as an offset.
    unsafe { rkyv::access_unchecked(bytes) }
}
