//! What a pass can know of the module's symbols.

use abi_stable::StableAbi;

use crate::abi::{Slice, Str};
use crate::{Signature, Symbol};

open_enum! {
    /// What a symbol names.
    SymbolKind(u8) {
        Function = 0 "function",
        Variable = 1 "variable",
        Alias = 2 "alias",
        /// A function whose address a resolver picks at load time.
        IndirectFunction = 3 "ifunc",
    }
}

open_enum! {
    /// How a symbol links.
    Linkage(u8) {
        External = 0 "external",
        Internal = 1 "internal",
        Private = 2 "private",
        AvailableExternally = 3 "available_externally",
        LinkOnce = 4 "linkonce",
        LinkOnceOdr = 5 "linkonce_odr",
        Weak = 6 "weak",
        WeakOdr = 7 "weak_odr",
        Common = 8 "common",
        ExternalWeak = 9 "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the symbol.
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether the definition may be dropped once nothing in the module uses it.
    pub const fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::AvailableExternally | Self::LinkOnce | Self::LinkOnceOdr)
    }

    /// Whether the linker may put a definition that behaves differently in its place.
    pub const fn is_replaceable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternalWeak)
    }
}

open_enum! {
    /// Whether other shared objects see a symbol.
    Visibility(u8) {
        Default = 0 "default",
        Hidden = 1 "hidden",
        Protected = 2 "protected",
    }
}

open_enum! {
    /// How a thread-local variable may be reached.
    ThreadLocalModel(u8) {
        NotThreadLocal = 0 "",
        GeneralDynamic = 1 "generaldynamic",
        LocalDynamic = 2 "localdynamic",
        InitialExec = 3 "initialexec",
        LocalExec = 4 "localexec",
    }
}

bit_set! {
    /// A symbol's other properties.
    SymbolFlags(u32) {
        /// This module holds its body or its contents.
        DEFINED = 0,
        /// It resolves within the executable or library being built. Local and hidden symbols do, with or without this.
        DSO_LOCAL = 1,
        /// A variable that is never written.
        CONSTANT = 2,
        /// Its address is not significant.
        UNNAMED_ADDRESS = 3,
        /// It is kept even when nothing uses it.
        USED = 4,
        EXTERNALLY_INITIALIZED = 5,
        /// With `USED`: the linker keeps it too, even when it collects unused sections.
        RETAIN = 6,
        /// Whatever its linkage, the dynamic loader may put a definition that behaves differently in its place.
        INTERPOSABLE = 7,
        /// AddressSanitizer is to leave the variable alone.
        NO_SANITIZE_ADDRESS = 16,
        /// The same for its hardware-assisted form.
        NO_SANITIZE_HWADDRESS = 17,
        /// A constructor sets the variable, and AddressSanitizer is to check that nothing reads it earlier.
        SANITIZE_DYNAMIC_INIT = 18,
    }
}

/// The plain facts about a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, StableAbi)]
#[repr(C)]
#[non_exhaustive]
pub struct SymbolInfo {
    /// What it names.
    pub kind: SymbolKind,
    /// How it links.
    pub linkage: Linkage,
    /// Who sees it.
    pub visibility: Visibility,
    /// Whether, and how, each thread has its own.
    pub thread_local: ThreadLocalModel,
    /// Its other properties.
    pub flags: SymbolFlags,
    /// A function's signature and attributes. Meaningless for other kinds.
    pub signature: Signature,
    /// Its alignment in bytes, or 0 for a function that asks for none.
    pub align: u32,
    /// A variable's size in bytes.
    pub size: u64,
    /// The address space that it lives in.
    pub address_space: u16,
    reserved: [u16; 7],
}

impl SymbolInfo {
    /// An external declaration of that kind.
    pub const fn new(kind: SymbolKind) -> Self {
        Self {
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            thread_local: ThreadLocalModel::NotThreadLocal,
            flags: SymbolFlags::NONE,
            signature: Signature::from_raw(0),
            align: 0,
            size: 0,
            address_space: 0,
            reserved: [0; 7],
        }
    }

    /// An external declaration of a function.
    pub const fn function(signature: Signature) -> Self {
        Self { signature, ..Self::new(SymbolKind::Function) }
    }

    /// Whether this module holds its body or its contents.
    pub const fn is_defined(&self) -> bool {
        self.flags.contains(SymbolFlags::DEFINED)
    }

    /// Whether the program may end up with another definition, so that nothing follows from this one's body or contents.
    pub const fn is_interposable(&self) -> bool {
        self.linkage.is_replaceable() || self.flags.contains(SymbolFlags::INTERPOSABLE)
    }

    /// Whether each thread has its own.
    pub const fn is_thread_local(&self) -> bool {
        !matches!(self.thread_local, ThreadLocalModel::NotThreadLocal)
    }

    /// Whether code may reach it relative to itself, without the global offset table.
    pub const fn is_dso_local(&self) -> bool {
        let stated = self.flags.contains(SymbolFlags::DSO_LOCAL) || !matches!(self.visibility, Visibility::Default);
        self.linkage.is_local() || stated && !matches!(self.linkage, Linkage::ExternalWeak)
    }
}

/// A pointer inside a [`Variable`]'s contents.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct Pointer {
    /// Where in the contents it stands.
    pub offset: u64,
    /// What it points into.
    pub target: Symbol,
    /// How far.
    pub addend: i32,
}

/// A global variable for a pass to [add](crate::Module::add_variable). It starts private, writable and all zero.
#[derive(Clone, Debug)]
pub struct Variable<'a> {
    name: &'a str,
    section: &'a str,
    info: SymbolInfo,
    bytes: &'a [u8],
    pointers: &'a [Pointer],
}

impl<'a> Variable<'a> {
    /// A variable of `size` bytes.
    pub fn new(name: &'a str, size: u64, align: u32) -> Self {
        let info = SymbolInfo {
            linkage: Linkage::Private,
            flags: SymbolFlags::DEFINED,
            size,
            align,
            ..SymbolInfo::new(SymbolKind::Variable)
        };
        Self { name, section: "", info, bytes: &[], pointers: &[] }
    }

    /// Starts with these bytes; the rest are zero.
    pub fn bytes(self, bytes: &'a [u8]) -> Self {
        Self { bytes, ..self }
    }

    /// Holds these pointers, in order of offset.
    pub fn pointers(self, pointers: &'a [Pointer]) -> Self {
        Self { pointers, ..self }
    }

    /// Lives in a section of that name.
    pub fn section(self, section: &'a str) -> Self {
        Self { section, ..self }
    }

    /// Links so.
    pub fn linkage(mut self, linkage: Linkage) -> Self {
        self.info.linkage = linkage;
        self
    }

    /// Is seen so.
    pub fn visibility(mut self, visibility: Visibility) -> Self {
        self.info.visibility = visibility;
        self
    }

    /// Has these flags as well, such as `CONSTANT` or `USED`.
    pub fn flags(mut self, flags: SymbolFlags) -> Self {
        self.info.flags |= flags;
        self
    }

    /// Has a copy per thread.
    pub fn thread_local(mut self) -> Self {
        self.info.thread_local = ThreadLocalModel::GeneralDynamic;
        self
    }

    /// Is only declared here, and defined elsewhere.
    pub fn declared(mut self) -> Self {
        self.info.flags = self.info.flags.without(SymbolFlags::DEFINED);
        self.linkage(Linkage::External)
    }

    pub(crate) fn to_abi(&self) -> crate::abi::NewSymbol {
        crate::abi::NewSymbol {
            name: Str::new(self.name),
            section: Str::new(self.section),
            info: self.info,
            bytes: Slice::new(self.bytes),
            pointers: Slice::new(self.pointers),
        }
    }
}
