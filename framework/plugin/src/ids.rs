//! The ids of IR entities, and dense side tables keyed by them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use bumpalo::Bump;

/// An id that is a row number, and so can index a table.
pub trait Id: Copy {
    /// The row.
    fn row(self) -> usize;
}

macro_rules! id {
    ($(#[$meta:meta])* $name:ident $prefix:literal) => {
        newtype!($(#[$meta])* #[derive(PartialOrd, Ord)] $name(u32));

        impl $name {
            /// Stands for "no such entity" in columns, where an `Option` would double the size.
            pub const NONE: Self = Self(u32::MAX);

            /// The id of row `index`.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The row.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// This id, unless it is [`Self::NONE`].
            #[inline]
            pub const fn some(self) -> Option<Self> {
                if self.0 == u32::MAX { None } else { Some(self) }
            }
        }

        impl Id for $name {
            #[inline]
            fn row(self) -> usize {
                self.index()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.some() {
                    Some(id) => write!(out, concat!($prefix, "{}"), id.0),
                    None => out.write_str("none"),
                }
            }
        }
    };
}

id! {
    /// An SSA definition: an instruction, an argument or a constant. Ids are never reused within a function.
    Value "v"
}
id! {
    /// A basic block. Ids are never reused within a function.
    Block "b"
}
id! {
    /// A function, global variable or alias of the module. Its number may differ between runs: never order by it.
    Symbol "s"
}

impl Block {
    /// Where every function starts. It has no predecessors.
    pub const ENTRY: Self = Self(0);
}

/// One operand of one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Use {
    /// The instruction that reads the value.
    pub user: Value,
    /// Which of its operands does.
    pub index: usize,
}

/// A pass's private table with an entry per id, in scratch memory.
///
/// Entities made after the table read as its default, and writing to one grows the table.
pub struct SideTable<'s, K, T> {
    entries: &'s mut [T],
    default: T,
    scratch: &'s Bump,
    key: PhantomData<K>,
}

/// A [`SideTable`] with an entry per value.
pub type ValueMap<'s, T> = SideTable<'s, Value, T>;
/// A [`SideTable`] with an entry per block.
pub type BlockMap<'s, T> = SideTable<'s, Block, T>;

impl<'s, K: Id, T: Copy> SideTable<'s, K, T> {
    /// A table of `len` entries, all `default`.
    pub fn new(scratch: &'s Bump, len: usize, default: T) -> Self {
        Self { entries: scratch.alloc_slice_fill_copy(len, default), default, scratch, key: PhantomData }
    }

    #[cold]
    fn grow_to_hold(&mut self, row: usize) {
        assert!(row < u32::MAX as usize, "NONE is not a key");
        let grown = self.scratch.alloc_slice_fill_copy(row + row / 2 + 16, self.default);
        grown[..self.entries.len()].copy_from_slice(self.entries);
        self.entries = grown;
    }
}

impl<K: Id, T: Copy> Index<K> for SideTable<'_, K, T> {
    type Output = T;

    #[inline]
    fn index(&self, key: K) -> &T {
        self.entries.get(key.row()).unwrap_or(&self.default)
    }
}

impl<K: Id, T: Copy> IndexMut<K> for SideTable<'_, K, T> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut T {
        if key.row() >= self.entries.len() {
            self.grow_to_hold(key.row());
        }
        &mut self.entries[key.row()]
    }
}
