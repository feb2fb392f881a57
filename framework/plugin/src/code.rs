//! What a back end returns for a function. The host makes an object file or JIT memory out of it.

use abi_stable::StableAbi;

use crate::abi::{self, Slice};
use crate::{LocationId, Symbol};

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
        /// `register` is saved at the frame address plus `value`.
        Saved = 2 "offset",
        /// `register` holds its caller's value again.
        Restored = 3 "restore",
        RememberState = 4 "remember_state",
        RestoreState = 5 "restore_state",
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
    /// Where the variables are. Only at level 0, since optimised code does not keep their slots up to date.
    pub variables: Vec<VariableSlot>,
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
