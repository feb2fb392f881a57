//! What each `llvm.*` function becomes.

use heddle_ir::support::{self, Support};
use heddle_plugin::{Math, Opcode, Subject};

use crate::spelling::REDUCTIONS;

/// How calls of an intrinsic are read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    /// An opcode whose operands are the call's arguments, of which there are this many.
    Plain(Opcode, u8),
    /// An opcode that takes some arguments as flags or as its immediate.
    Special(Opcode),
    /// A copy or a fill that must make no call.
    Inline(Opcode),
    Math(Math),
    Reduce(Opcode),
    /// Only informs an optimiser or a debugger. A result is null.
    Dropped,
    /// Begins a scope of `!noalias`.
    DeclareScope,
    /// `fake.use`, by which `-Og` has a variable outlast its last real use.
    KeepAlive,
    /// Gives its first argument.
    Identity,
    /// Gives true.
    True,
    Canonicalize,
    CountTrailingLanes,
    LoadRelative,
    PointerMask,
    /// `minimumnum` or `maximumnum`: the opcode with the same order of zeros, and that with the same rule for NaN.
    NumberExtreme(Opcode, Opcode),
    /// Stays a call of a declared function, for a target to deal with.
    Opaque,
    Unknown,
}

impl Intrinsic {
    pub const ASSUME: Self = Self::Plain(Opcode::Assume, 1);

    /// What a function's name means, if it starts with `llvm.`.
    pub fn of(name: &[u8]) -> Option<Self> {
        Some(str::from_utf8(name.strip_prefix(b"llvm.")?).map_or(Self::Unknown, Self::named))
    }

    /// Whether calls of a declared one stay calls. An operation has no place for attributes, so traps do if the module
    /// `has_trap_attributes`; and `ubsantrap` does, since a debugger reads its code from the instruction.
    pub fn stays_call(self, has_trap_attributes: bool) -> bool {
        match self {
            Self::Opaque | Self::Special(Opcode::Trap) => true,
            Self::Plain(Opcode::Trap | Opcode::DebugTrap, _) => has_trap_attributes,
            _ => false,
        }
    }

    /// Whether its arguments need not be read. They may be metadata.
    pub fn ignores_arguments(self) -> bool {
        matches!(self, Self::Dropped | Self::DeclareScope | Self::True | Self::Unknown)
    }

    /// `name` is what follows `llvm.`.
    fn named(name: &str) -> Self {
        use Opcode as O;
        let name = without_types(name);
        if let Some(math) = Math::from_name(name) {
            return Self::Math(math);
        }
        let reduction = name.strip_prefix("vector.reduce.");
        if let Some(&(_, opcode)) = REDUCTIONS.iter().find(|(suffix, _)| reduction == Some(suffix)) {
            return Self::Reduce(opcode);
        }
        match name {
            // Reading a thread-local's name has already asked for this thread's copy.
            "threadlocal.address" => Self::Identity,
            "annotation" | "launder.invariant.group" | "ptr.annotation" | "ssa.copy" | "strip.invariant.group" => {
                Self::Identity
            }
            "allow.runtime.check" | "allow.ubsan.check" => Self::True,
            "arithmetic.fence" => Self::Plain(O::Freeze, 1),
            "canonicalize" => Self::Canonicalize,
            "experimental.cttz.elts" => Self::CountTrailingLanes,
            "experimental.noalias.scope.decl" => Self::DeclareScope,
            "fake.use" => Self::KeepAlive,
            "load.relative" => Self::LoadRelative,
            "ptrmask" => Self::PointerMask,
            "minimumnum" => Self::NumberExtreme(O::Minimum, O::MinNum),
            "maximumnum" => Self::NumberExtreme(O::Maximum, O::MaxNum),
            "expect.with.probability" => Self::Special(O::Expect),
            "ubsantrap" => Self::Special(O::Trap),
            "memcpy.inline" => Self::Inline(O::MemCpy),
            "memset.inline" => Self::Inline(O::MemSet),
            _ if let Some(operation) = Opcode::from_name(name).and_then(Self::for_opcode) => operation,
            _ => match support::of(Subject::Intrinsic, name, None) {
                Some(Support::Hint) => Self::Dropped,
                Some(_) => Self::Opaque,
                None => Self::Unknown,
            },
        }
    }

    /// The intrinsic that has an opcode's name, if LLVM has one.
    fn for_opcode(opcode: Opcode) -> Option<Self> {
        use Opcode as O;
        let arguments = match opcode {
            O::Abs
            | O::Ctlz
            | O::Cttz
            | O::IsFpClass
            | O::MemCpy
            | O::MemMove
            | O::MemSet
            | O::LifetimeStart
            | O::LifetimeEnd
            | O::Prefetch
            | O::FrameAddress
            | O::ReturnAddress
            | O::ObjectSize => {
                return Some(Self::Special(opcode));
            }
            O::StackSave | O::Trap | O::DebugTrap => 0,
            O::Ctpop
            | O::ByteSwap
            | O::BitReverse
            | O::FAbs
            | O::Sqrt
            | O::FpToUiSat
            | O::FpToSiSat
            | O::StackRestore
            | O::VaStart
            | O::VaEnd
            | O::EhTypeId
            | O::Assume
            | O::IsConstant => 1,
            O::SMin
            | O::SMax
            | O::UMin
            | O::UMax
            | O::SAddSat
            | O::UAddSat
            | O::SSubSat
            | O::USubSat
            | O::SShlSat
            | O::UShlSat
            | O::SCmp
            | O::UCmp
            | O::CopySign
            | O::MinNum
            | O::MaxNum
            | O::Minimum
            | O::Maximum
            | O::VaCopy
            | O::Expect => 2,
            _ if opcode.is_overflowing() => 2,
            O::FunnelShl | O::FunnelShr | O::Fma | O::FMulAdd => 3,
            _ => return None,
        };
        Some(Self::Plain(opcode, arguments))
    }
}

/// The name up to its first mangled type, such as `.i32`, `.p0` or `.v4f32`.
fn without_types(name: &str) -> &str {
    let is_type = |rest: &str| {
        let numbered = |prefix| rest.strip_prefix(prefix).is_some_and(|n: &str| n.starts_with(char::is_numeric));
        ["i", "f", "p", "v", "a", "bf"].into_iter().any(numbered) || rest.starts_with("s_") || rest.starts_with("sl_")
    };
    name.match_indices('.').find(|&(dot, _)| is_type(&name[dot + 1..])).map_or(name, |(dot, _)| &name[..dot])
}
