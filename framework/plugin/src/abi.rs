//! The binary interface between the host and a plugin. Plugin authors never need it.
//!
//! A plugin reads columns straight from a [`View`], and edits through the [`Host`] table. Everything here is plain C
//! data. It grows only in ways that change no layout that `abi_stable` checks: new constants of the integer newtypes,
//! new [`Property`] keys, meanings for the `reserved` fields of what the host hands out, and new tables chained from
//! [`Host::next`]. A record that a plugin hands over is fixed: a longer one comes with a new function.
//! Each new table adds a field to [`Root`], by which its layout is checked.

#![allow(unsafe_code)]
#![allow(missing_docs)]

use abi_stable::StableAbi;
use bytemuck::{Pod, Zeroable};

pub use crate::abi_host::*;
pub use crate::abi_registry::*;
pub use crate::abi_view::*;
pub use crate::opcode::OPCODE_EFFECTS;
pub use crate::record::Record;

/// Counts additions to the interface. A host refuses a plugin built against a later revision than its own.
pub const REVISION: u32 = 2;

/// A borrowed slice whose lifetime the function that takes or returns it states.
#[derive(StableAbi)]
#[repr(C)]
pub struct Slice<T> {
    pub start: *const T,
    pub len: usize,
}

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<T> {}

impl<T> Default for Slice<T> {
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<T> Slice<T> {
    #[inline]
    pub const fn new(slice: &[T]) -> Self {
        Self { start: slice.as_ptr(), len: slice.len() }
    }

    /// # Safety
    /// `start` is not null, and the items are alive and unchanged for `'a`.
    #[inline]
    pub unsafe fn as_slice<'a>(self) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }

    /// For what a plugin passes: in C, an empty slice may be null.
    ///
    /// # Safety
    /// The items are alive and unchanged for `'a`.
    #[inline]
    pub unsafe fn as_argument<'a>(self) -> &'a [T] {
        // SAFETY: the caller's promise.
        if self.len == 0 { &[] } else { unsafe { self.as_slice() } }
    }
}

/// Borrowed UTF-8.
#[derive(Clone, Copy, Default, StableAbi)]
#[repr(transparent)]
pub struct Str(pub Slice<u8>);

impl Str {
    #[inline]
    pub const fn new(text: &str) -> Self {
        Self(Slice::new(text.as_bytes()))
    }

    /// # Safety
    /// As for [`Slice::as_slice`], and the bytes are UTF-8.
    #[inline]
    pub unsafe fn as_str<'a>(self) -> &'a str {
        // SAFETY: the caller's promise.
        unsafe { std::str::from_utf8_unchecked(self.0.as_slice()) }
    }
}

/// A run of items in one of the flat pools.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct Span {
    /// The index of the first.
    pub start: u32,
    /// How many there are.
    pub len: u32,
}

impl Span {
    /// Their indices.
    #[inline]
    pub const fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}
