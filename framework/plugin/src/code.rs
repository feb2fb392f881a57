//! What a back end returns for a function. The host makes an object file or JIT memory out of it.
//!
//! Objects are 64-bit, little-endian ELF. A back end for a [machine](Pass::machine) that the host does not know states
//! the [ELF type](Pass::relocation) of each kind of relocation that its objects need, and how a
//! [frame starts](Pass::entry_frame):
//!
//! ```
//! # use heddle_plugin::code::{EntryFrame, RelocKind};
//! # use heddle_plugin::{Function, Pass};
//! # fn compile(_: &mut Function<'_>) {}
//! const CALL: RelocKind = RelocKind::own(0);
//!
//! Pass::target("riscv64", compile)
//!     .machine(243)
//!     .machine_flags(4) // Floats are passed in registers.
//!     .relocation(RelocKind::Absolute64, 2) // For pointers in variables.
//!     .relocation(RelocKind::Absolute32, 1) // For debug information.
//!     .relocation(RelocKind::Relative32, 57) // For unwind tables.
//!     .relocation(CALL, 19)
//!     .entry_frame(EntryFrame::new(2, 1, 0));
//! ```

use abi_stable::StableAbi;

use crate::abi::{self, PropertyKey, Slice};
use crate::variables::VariableRecords;
use crate::{LocationId, Pass, Symbol};

open_enum! {
    /// One of the pieces of a compiled function.
    PartKind(u8) {
        Code = 0 "code",
        /// Constants and jump tables.
        ReadOnly = 1 "rodata",
        /// The language-specific data area that the function's personality routine reads.
        ExceptionTable = 2 "exceptions",
    }
}

open_enum! {
    /// How a relocation is computed from its target `S`, its addend `A` and its own address `P`.
    ///
    /// Each of these fills whole bytes with a plain number, and the host may compute it itself. For anything else, such
    /// as some bits of an instruction, a back end has [kinds of its own](Self::own).
    RelocKind(u8) {
        /// 64 bits: `S + A`.
        Absolute64 = 0 "abs64",
        /// 32 bits: `S + A - P`.
        Relative32 = 1 "rel32",
        /// 32 bits: like `Relative32`, through a stub if the function is far away.
        Call32 = 2 "call32",
        /// 32 bits: `G + A - P`, where `G` is a slot that holds `S`.
        Got32 = 3 "got32",
        /// `Got32` in `mov r64, [rip + ..]`, which a linker may turn into `lea`.
        GotLoad32 = 4 "gotload32",
        /// 32 bits: `G + A - P`, where `G` is the argument of `__tls_get_addr`, in the ABI's general-dynamic sequence.
        TlsGeneralDynamic32 = 5 "tlsgd32",
        /// 32 bits: `G + A - P`, where `G` holds the variable's offset from the thread pointer.
        TlsInitialExec32 = 6 "tlsie32",
        /// 32 bits: the variable's offset from the thread pointer, plus `A`.
        TlsLocalExec32 = 7 "tlsle32",
        /// `Got32` in a call or a jump, which a linker may make direct.
        GotCall32 = 8 "gotcall32",
        /// 32 bits: `S + A`.
        Absolute32 = 9 "abs32",
        /// 64 bits: `S + A - P`.
        Relative64 = 10 "rel64",
        /// 64 bits: the variable's offset among the thread-locals of its executable or library, plus `A`.
        TlsOffset64 = 11 "tlsoff64",
    }
}

impl RelocKind {
    const FIRST_OWN: u8 = 128;

    /// One of 128 kinds that mean nothing to the host. It writes them as the type that [`Pass::relocation`] gives.
    pub const fn own(number: u8) -> Self {
        assert!(number < Self::FIRST_OWN, "a back end has 128 kinds of relocation");
        Self(Self::FIRST_OWN + number)
    }

    /// How many bytes it covers at least, unless it is from a later release.
    #[doc(hidden)]
    pub fn width(self) -> Option<usize> {
        match self {
            Self::Absolute64 | Self::Relative64 | Self::TlsOffset64 => Some(8),
            Self(Self::FIRST_OWN..) => Some(1),
            Self(number) => (usize::from(number) < Self::ALL.len()).then_some(4),
        }
    }

    /// Whether it is `Got32` in an instruction that a linker may rewrite.
    #[doc(hidden)]
    pub fn is_relaxable(self) -> bool {
        matches!(self, Self::GotLoad32 | Self::GotCall32)
    }
}

/// The frame just after a call, which a function's [`Unwind`] rules start from. Registers have their DWARF numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct EntryFrame {
    /// The frame address is this register plus `pushed`.
    pub stack_pointer: u16,
    /// The register that holds the return address, or that stands for it.
    pub return_address: u16,
    /// How many bytes a call pushes. Unless that is 0, the stack pointer points at the return address.
    pub pushed: u16,
}

impl EntryFrame {
    /// From its fields, in their order.
    pub const fn new(stack_pointer: u16, return_address: u16, pushed: u16) -> Self {
        Self { stack_pointer, return_address, pushed }
    }

    #[doc(hidden)]
    pub fn from_property(number: u64) -> Self {
        Self::new(number as u16, (number >> 16) as u16, (number >> 32) as u16)
    }

    fn to_property(self) -> u64 {
        u64::from(self.stack_pointer) | u64::from(self.return_address) << 16 | u64::from(self.pushed) << 32
    }
}

impl Pass {
    /// The `e_flags` of a target's objects.
    pub fn machine_flags(self, elf_flags: u32) -> Self {
        self.with(PropertyKey::MachineFlags, "", elf_flags.into())
    }

    /// A target's objects have this `r_type` for that kind of relocation. Using a kind that has none is an error.
    pub fn relocation(self, kind: RelocKind, elf_type: u32) -> Self {
        self.with(PropertyKey::Relocation, "", u64::from(kind.0) << 32 | u64::from(elf_type))
    }

    /// How a target's frames start. Objects for a machine that the host does not know have no unwind tables without it.
    pub fn entry_frame(self, frame: EntryFrame) -> Self {
        self.with(PropertyKey::EntryFrame, "", frame.to_property())
    }
}

/// A place in a [`Part`] that depends on an address.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct Reloc {
    /// Where it stands in its part.
    pub offset: u32,
    /// The target, or `Symbol::NONE` for the start of this function's `part`.
    pub symbol: Symbol,
    /// Added to the target.
    pub addend: i32,
    /// How it is computed.
    pub kind: RelocKind,
    /// See `symbol`.
    pub part: PartKind,
}

/// Bytes that hold code or data, with their relocations.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct Part {
    /// The contents, with zeros under the relocations.
    pub bytes: Vec<u8>,
    /// The alignment in bytes; 0 means 1.
    pub align: u32,
    /// The relocations.
    pub relocs: Vec<Reloc>,
}

open_enum! {
    /// A DWARF call-frame rule. Registers have their DWARF numbers.
    UnwindOp(u8) {
        /// The frame address is now `register + value`.
        DefineFrame = 0 "def_cfa",
        /// The frame address is now the same register plus `value`.
        FrameOffset = 1 "def_cfa_offset",
        /// `register` is saved at the frame address plus `value`, which is a multiple of 8.
        Saved = 2 "offset",
        /// `register` holds its caller's value again.
        Restored = 3 "restore",
        RememberState = 4 "remember_state",
        RestoreState = 5 "restore_state",
        /// The caller's value of `register` is lost.
        Undefined = 6 "undefined",
        /// `register` has its caller's value, whatever the entry frame says.
        SameValue = 7 "same_value",
        /// `register` is saved in the register whose number is `value`.
        InRegister = 8 "register",
        /// AArch64: the return address is now signed if it was not, and the other way round.
        ToggleSigning = 9 "negate_ra_state",
    }
}

/// A change in how to unwind the frame, from its state just after the call.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct Unwind {
    /// The offset in the code from which it holds.
    pub offset: u32,
    /// See [`UnwindOp`].
    pub value: i32,
    /// See [`UnwindOp`].
    pub register: u16,
    /// The rule.
    pub op: UnwindOp,
}

/// Where a [labelled](crate::Function::label) block starts.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct LabelOffset {
    /// The label.
    pub label: u32,
    /// The offset in the code.
    pub offset: u32,
}

/// The code from `offset` up to the next record comes from `location`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct Line {
    /// The offset in the code.
    pub offset: u32,
    /// The place in the source.
    pub location: LocationId,
}

/// Where an `Alloca` that has a location lies, from the end of the prologue on. It is a variable of the source.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct VariableSlot {
    /// The `Alloca`'s location.
    pub location: LocationId,
    /// Added to `register`.
    pub offset: i32,
    /// The DWARF number of a register.
    pub register: u16,
}

/// A place that a tracer or a live patch may overwrite. The object lists its address, for as long as it has the code.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PatchSite {
    /// The section that holds the list.
    pub table: String,
    /// The offset in the code, or a negative one in the [prefix](MachineCode::prefix).
    pub offset: i32,
}

/// A compiled function. Records are in order of offset.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct MachineCode {
    /// The instructions. The function's symbol is the first byte.
    pub code: Part,
    /// Constants and jump tables.
    pub read_only: Part,
    /// Empty unless the function has landing pads.
    pub exception_table: Part,
    /// The blocks whose address is taken. A label that is missing stands for a block that cannot be reached.
    pub labels: Vec<LabelOffset>,
    /// How to unwind from each instruction.
    pub unwind: Vec<Unwind>,
    /// Where each instruction came from.
    pub lines: Vec<Line>,
    /// The short way to say where variables are. Only at level 0, since optimised code does not keep slots up to date.
    pub variables: Vec<VariableSlot>,
    /// Where variables are at each point, at any level.
    pub variable_records: VariableRecords,
    /// Bytes that stand just before the function's symbol.
    pub prefix: Vec<u8>,
    /// Where the function may be patched.
    pub patch_site: Option<PatchSite>,
    /// Text that joins the module's assembly. It may name any symbol that the function mentions.
    #[doc(hidden)]
    pub assembly: String,
}

impl MachineCode {
    /// Each part with its kind. A later release may have more.
    #[doc(hidden)]
    pub fn parts(&self) -> [(PartKind, &Part); 3] {
        [
            (PartKind::Code, &self.code),
            (PartKind::ReadOnly, &self.read_only),
            (PartKind::ExceptionTable, &self.exception_table),
        ]
    }

    /// Empties it, and keeps its buffers for the next function.
    pub fn clear(&mut self) {
        for part in [&mut self.code, &mut self.read_only, &mut self.exception_table] {
            part.bytes.clear();
            part.relocs.clear();
            part.align = 0;
        }
        self.labels.clear();
        self.unwind.clear();
        self.lines.clear();
        self.variables.clear();
        self.variable_records.clear();
        self.prefix.clear();
        self.patch_site = None;
        self.assembly.clear();
    }

    pub(crate) fn to_abi(&self) -> abi::Code {
        abi::Code {
            parts: self.parts().map(|(_, part)| abi::CodePart {
                bytes: Slice::new(&part.bytes),
                relocs: Slice::new(&part.relocs),
                align: part.align,
            }),
            labels: Slice::new(&self.labels),
            unwind: Slice::new(&self.unwind),
            lines: Slice::new(&self.lines),
            variables: Slice::new(&self.variables),
        }
    }
}
