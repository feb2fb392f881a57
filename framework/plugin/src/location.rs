//! Source locations.

use abi_stable::StableAbi;
use bytemuck::{Pod, Zeroable};

use crate::record::{Record, push_text, take_text};

newtype! {
    /// One of a function's [`Location`]s.
    #[derive(Debug, Default)]
    LocationId(u32)
}

impl LocationId {
    /// The place is not known.
    pub const NONE: Self = Self(0);
}

/// A place in the program's source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct Location {
    /// Counted from 1; 0 is "no particular line".
    pub line: u32,
    /// Counted from 1; 0 is "no particular column".
    pub column: u32,
    /// The source function and file.
    pub scope: Scope,
    /// The call that this code was inlined into.
    pub inlined_at: LocationId,
    /// For debuggers: the lexical block of that function, or the variable that an `Alloca` holds; 0 for neither.
    /// The two highest bits are the host's.
    pub local: u32,
}

newtype! {
    /// An interned [`ScopeInfo`].
    #[derive(Debug, Default)]
    Scope(u32)
}

/// A function as its source knows it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct ScopeInfo<'a> {
    /// Its name in the source.
    pub name: &'a str,
    /// Its mangled name, if that differs.
    pub linkage_name: &'a str,
    /// The file that lines in this scope count in.
    pub file: &'a str,
    /// What `file` is relative to.
    pub directory: &'a str,
    /// The line that declares it.
    pub line: u32,
}

impl Scope {
    /// There is no debug information.
    pub const NONE: Self = Self(0);

    /// Interns a scope, from the fields of its [`ScopeInfo`].
    #[doc(hidden)]
    pub fn new(name: &str, linkage_name: &str, file: &str, directory: &str, line: u32) -> Self {
        let mut words = vec![line];
        for text in [name, linkage_name, file, directory] {
            push_text(&mut words, text);
        }
        Self(Record::new(&[], &words).to_raw())
    }

    /// What was interned; all empty for [`Scope::NONE`].
    pub fn info(self) -> ScopeInfo<'static> {
        let Some((&line, mut rest)) = Record::from_raw(self.0).data().split_first() else {
            return ScopeInfo::default();
        };
        let [name, linkage_name, file, directory] = std::array::from_fn(|_| take_text(&mut rest));
        ScopeInfo { name, linkage_name, file, directory, line }
    }
}
