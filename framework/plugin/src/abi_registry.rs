//! What a plugin exports, and how it declares its passes.

#![allow(unsafe_code, missing_docs)]

use abi_stable::StableAbi;
use abi_stable::library::RootModule;
use abi_stable::sabi_types::VersionStrings;

use crate::abi::{Host, Host2, REVISION, Slice, Str, View};

open_enum! {
    /// One thing that a pass declares about itself.
    PropertyKey(u32) {
        Help = 0 "help",
        Requires = 1 "requires",
        Preserves = 2 "preserves",
        /// The number is the stage. The next three keys refine the latest `Stage`.
        Stage = 3 "stage",
        FromLevel = 4 "from level",
        /// For this and `Before`, the number is 1 if the other pass need not exist.
        After = 5 "after",
        Before = 6 "before",
        ForTarget = 7 "for target",
        /// The analysis outlives edits that leave the edges alone.
        ControlFlowOnly = 8 "control flow only",
        /// For the three kinds of component, the number is the item size.
        ValueComponent = 9 "value component",
        BlockComponent = 10 "block component",
        ListComponent = 11 "list component",
        /// The number is its `OptionKind`. The next two keys refine the latest `Option`.
        Option = 12 "option",
        OptionDefault = 13 "option default",
        OptionChoice = 14 "option choice",
        OptionHelp = 15 "option help",
        /// The result depends on nothing but the IR, the options and the input files.
        Cacheable = 16 "cacheable",
        /// The option of that name holds the path of a file that the pass reads.
        InputFile = 17 "input file",
        /// A prefix of the triples that a target takes.
        Triple = 18 "triple",
        /// Refines the latest `Stage`.
        CleansUpAfter = 19 "cleans up after",
        /// The target answers `Request::Describe`.
        Describes = 20 "describes",
        /// The number is the `e_machine` of the target's objects.
        Machine = 21 "machine",
        Capability = 22 "capability",
        ForCapability = 23 "for capability",
        /// The number is a `Subject`, and the text holds names, with commas between them.
        Accepts = 24 "accepts",
        /// The number is the `e_flags` of the target's objects.
        MachineFlags = 25 "machine flags",
        /// The number is a `RelocKind` in its high 32 bits, and the machine's ELF relocation type for it in the low 32.
        Relocation = 26 "relocation",
        /// The number holds, in 16 bits each from the lowest: the stack pointer, the return address's register, and the
        /// bytes that a call pushes.
        EntryFrame = 27 "entry frame",
        /// These two refine the latest `Stage`.
        Instance = 28 "instance",
        OnlyWith = 29 "only with",
        /// Refines the latest `After` or `Before`.
        Reason = 30 "reason",
        /// The number is the most instructions of a callee whose body the pass wants.
        ReadsCallees = 31 "reads callees",
        /// The number is an opcode.
        LooksFor = 32 "looks for",
        LooksForLoops = 33 "looks for loops",
        /// The number is the address of a `LastingRecord`.
        Lasting = 40 "lasting",
        /// The same, for a callee that goes with its one caller.
        ReadsSoleCallees = 48 "reads sole callees",
        /// Refines the latest `Stage`.
        AtLinkTime = 56 "at link time",
    }
}

open_enum! {
    OptionKind(u64) {
        Text = 0 "text",
        Flag = 1 "flag",
        Integer = 2 "integer",
        Choice = 3 "choice",
    }
}

#[derive(Clone, Copy, StableAbi)]
#[repr(C)]
pub struct Property {
    pub key: PropertyKey,
    pub text: Str,
    pub number: u64,
}

open_enum! {
    PassKind(u32) {
        Function = 0 "pass",
        Analysis = 1 "analysis",
        Module = 2 "module pass",
        CodeTarget = 3 "target",
        TextTarget = 4 "text target",
    }
}

open_enum! {
    /// What the host asks of a pass.
    Request(u32) {
        Run = 0 "run",
        /// An analysis annotates the IR with its result.
        Print = 1 "print",
        /// A text target writes what precedes the functions.
        Prologue = 2 "prologue",
        /// A text target writes what follows the functions.
        Epilogue = 3 "epilogue",
        /// A target fills in the view's `TARGET_WORD`.
        Describe = 4 "describe",
        /// A target with the capability `assembler` assembles the module's text.
        Assemble = 5 "assemble",
    }
}

#[derive(StableAbi)]
#[repr(C)]
pub struct PassRecord {
    pub name: Str,
    pub kind: PassKind,
    pub properties: Slice<Property>,
    /// Called on many threads at once, with `data`.
    pub run: unsafe extern "C" fn(data: *const (), request: Request, view: *mut View),
    pub data: *const (),
}

/// Where a plugin declares its passes. The host copies each record.
#[derive(StableAbi)]
#[repr(C)]
pub struct Registry {
    pub host: &'static Host,
    pub state: *mut (),
    pub declare: unsafe extern "C" fn(state: *mut (), pass: &PassRecord),
}

/// What a plugin's `.so` exports.
#[derive(StableAbi)]
#[repr(C)]
#[sabi(kind(Prefix(prefix_ref = RootRef)), missing_field(option))]
pub struct Root {
    pub revision: u32,
    /// Returns false if the plugin panicked.
    #[sabi(last_prefix_field)]
    pub register: extern "C" fn(&Registry) -> bool,
    pub revision_2: Revision2,
}

/// What revision 2 reaches through an untyped pointer. It is here to have its layout checked, and holds only a null.
///
/// [`TargetInfo`](crate::TargetInfo) is not here, since it gains fields. They take the place of its reserved words, which
/// an older back end leaves 0.
#[derive(Clone, Copy, StableAbi)]
#[repr(C)]
pub struct Revision2 {
    host: Option<&'static Host2>,
}

impl Root {
    pub const fn new(register: extern "C" fn(&Registry) -> bool) -> Self {
        Self { revision: REVISION, register, revision_2: Revision2 { host: None } }
    }
}

impl RootModule for RootRef {
    abi_stable::declare_root_module_statics! {RootRef}
    const BASE_NAME: &'static str = "heddle_plugin";
    const NAME: &'static str = "heddle_plugin";
    const VERSION_STRINGS: VersionStrings = VersionStrings::new("1.0.0");
}
