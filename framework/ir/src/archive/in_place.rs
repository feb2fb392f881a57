//! Reading an archive's bytes where they lie, which may be in a mapped file that someone changes.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bytemuck::Pod;
use rkyv::vec::ArchivedVec;
use xxhash_rust::xxh3::xxh3_64;

use super::{Archive, ArchivedColumns};

impl Archive {
    /// The counts. The vectors are read through [`Self::column`].
    #[inline]
    pub(super) fn columns(&self) -> &ArchivedColumns {
        root(self.bytes())
    }

    /// A stored column as the records that it holds. If a change has moved it out of the archive, it is empty.
    #[inline]
    pub(super) fn column<Word, Item: Pod>(&self, choose: impl Fn(&ArchivedColumns) -> &ArchivedVec<Word>) -> &[Item] {
        let bytes = self.bytes();
        let words = choose(root(bytes));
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
    // SAFETY: the bytes were serialised from `Columns` or validated by `open`, so the root is there and is aligned. Its
    // fields are integers, and none is trusted as an offset.
    unsafe { rkyv::access_unchecked(bytes) }
}
