//! Reading an archive's bytes where they lie.

#![allow(unsafe_code)]

use bytemuck::Pod;
use rkyv::vec::ArchivedVec;

use super::{Archive, ArchivedColumns};

impl Archive {
    #[inline]
    pub(super) fn columns(&self) -> &ArchivedColumns {
        // SAFETY: the bytes were either serialised from `Columns` or validated by `open`.
        unsafe { rkyv::access_unchecked(self.bytes()) }
    }
}

/// A stored column as the records that it holds.
pub fn items<Word, Item: Pod>(words: &ArchivedVec<Word>) -> &[Item] {
    // SAFETY: `Word` is an integer, which has no padding.
    bytemuck::cast_slice(unsafe {
        std::slice::from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(words.as_slice()))
    })
}
