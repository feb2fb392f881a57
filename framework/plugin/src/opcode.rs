//! Opcodes: their operands, their immediates and their properties.
//!
//! Semantics are LLVM's, and the intrinsics that real programs use are opcodes here. Unless a note says otherwise an
//! operation applies lane by lane to vectors, and its operands have the type of its result.

bit_set! {
    /// What running an instruction may do besides computing its result.
    Effects(u16) {
        READS = 0,
        /// Writes memory, or has another effect that the program can observe.
        WRITES = 1,
        /// May be undefined behaviour if run where the program would not have run it.
        TRAPS = 2,
        /// May unwind, exit or loop for ever, so the next instruction might not run.
        DIVERGES = 3,
        /// Means something different in another place, or in two copies.
        PINNED = 4,
    }
}

impl Effects {
    /// What must be assumed of an unknown operation.
    pub const ALL: Self = Self(0x1f);
}

macro_rules! opcodes {
    ($($(#[$meta:meta])* $member:ident = $number:literal $text:literal $($effect:ident)*,)*) => {
        open_enum! {
            /// What a value is. A later host may send opcodes that are not listed here:
            /// [`Function::effects`](crate::Function::effects) knows them all.
            Opcode(u16) { $($(#[$meta])* $member = $number $text,)* }
        }

        /// Each opcode's effects. Passes read the host's copy of this table, which may be longer than their own.
        pub const OPCODE_EFFECTS: [Effects; 192] = {
            let mut table = [Effects::ALL; 192];
            $(table[$number] = Effects::NONE$(.with(Effects::$effect))*;)*
            table
        };
    };
}

opcodes! {
    /// What is left of a removed instruction.
    Removed = 0 "removed",
    /// The immediate is its position.
    Argument = 1 "argument",

    /// An integer, float or pointer of at most 64 bits. The immediate is its bits, zero-extended.
    Const = 2 "const",
    /// A wider scalar: see [`Function::const_words`](crate::Function::const_words).
    WideConst = 3 "wideconst",
    /// A vector or aggregate that is all zero.
    Zero = 4 "zeroinitializer",
    /// Any other constant vector or aggregate. Its operands are its members.
    Composite = 5 "composite",
    Undef = 6 "undef",
    Poison = 7 "poison",
    /// A symbol's address plus an offset: see [`Inst::address`](crate::Inst::address).
    Address = 8 "address",
    /// The address of a labelled block: see [`Inst::block_address`](crate::Inst::block_address).
    BlockAddress = 9 "blockaddress",
    /// The callee of a call to assembly: see [`Inst::inline_asm`](crate::Inst::inline_asm).
    InlineAsm = 10 "asm",

    /// `[]` or `[value]`.
    Ret = 16 "ret" PINNED WRITES,
    /// One successor.
    Jump = 17 "jump" PINNED WRITES,
    /// `[condition]`, successors `[true, false]`. See [`Inst::probability`](crate::Inst::probability).
    Branch = 18 "br" PINNED WRITES,
    /// `[selector, case..]`, successors `[default, case..]`.
    Switch = 19 "switch" PINNED WRITES,
    /// `[address]`; the successors are the blocks that it may be.
    IndirectJump = 20 "indirectbr" PINNED WRITES,
    /// Like `Call`, with successors `[normal, unwind]`. The result exists only on the normal edge.
    Invoke = 21 "invoke" PINNED READS WRITES TRAPS DIVERGES,
    /// `[exception]`.
    Resume = 22 "resume" PINNED READS WRITES DIVERGES,
    Unreachable = 23 "unreachable" PINNED WRITES,
    /// Like `Call` of inline assembly, with successors `[fallthrough, label..]`.
    CallBranch = 24 "callbr" PINNED READS WRITES TRAPS DIVERGES,

    /// Operand `i` is the value on the edge from the block's predecessor `i`.
    Phi = 32 "phi" PINNED,
    /// `[condition, true, false]`.
    Select = 33 "select",
    Freeze = 34 "freeze" PINNED,
    /// `[callee, argument..]`. See [`Inst::signature`](crate::Inst::signature) and [`Inst::tail`](crate::Inst::tail).
    Call = 35 "call" READS WRITES TRAPS DIVERGES PINNED,
    /// The operands are its clauses: a pointer catches, an array filters. The immediate is 1 for `cleanup`.
    LandingPad = 36 "landingpad" PINNED WRITES,
    /// `[]` or `[i64 count]`. See [`Inst::slot`](crate::Inst::slot).
    Alloca = 37 "alloca" PINNED,
    /// `[address]`. See [`Inst::access`](crate::Inst::access), as for every memory operation.
    Load = 38 "load" READS TRAPS,
    /// `[address, value]`.
    Store = 39 "store" WRITES TRAPS,
    /// `[base, i64 index]`: the base plus the index times the immediate, also where the index is a constant.
    PtrAdd = 40 "ptradd",
    /// `[address, value]`.
    AtomicRmw = 41 "atomicrmw" READS WRITES TRAPS,
    /// `[address, expected, new]`, giving `{ old, i1 }`. It never fails spuriously.
    CmpXchg = 42 "cmpxchg" READS WRITES TRAPS,
    Fence = 43 "fence" READS WRITES,
    /// `[list]`.
    VaArg = 44 "va_arg" READS WRITES TRAPS,
    /// `[aggregate]`; the immediate is the member.
    ExtractValue = 45 "extractvalue",
    /// `[aggregate, value]`; the immediate is the member.
    InsertValue = 46 "insertvalue",
    /// `[vector, index]`.
    ExtractElement = 47 "extractelement",
    /// `[vector, value, index]`.
    InsertElement = 48 "insertelement",
    /// `[first, second, constant mask]`.
    Shuffle = 49 "shufflevector",
    /// See [`Inst::int_predicate`](crate::Inst::int_predicate).
    ICmp = 50 "icmp",
    /// See [`Inst::float_predicate`](crate::Inst::float_predicate).
    FCmp = 51 "fcmp",

    Add = 56 "add",
    Sub = 57 "sub",
    Mul = 58 "mul",
    UDiv = 59 "udiv" TRAPS,
    SDiv = 60 "sdiv" TRAPS,
    URem = 61 "urem" TRAPS,
    SRem = 62 "srem" TRAPS,
    Shl = 63 "shl",
    LShr = 64 "lshr",
    AShr = 65 "ashr",
    And = 66 "and",
    Or = 67 "or",
    Xor = 68 "xor",
    SMin = 69 "smin",
    SMax = 70 "smax",
    UMin = 71 "umin",
    UMax = 72 "umax",
    SAddSat = 73 "sadd.sat",
    UAddSat = 74 "uadd.sat",
    SSubSat = 75 "ssub.sat",
    USubSat = 76 "usub.sat",
    SShlSat = 77 "sshl.sat",
    UShlSat = 78 "ushl.sat",
    /// The high half of the signed product.
    MulHiS = 79 "mulhi.s",
    /// The high half of the unsigned product.
    MulHiU = 80 "mulhi.u",

    /// Like the five that follow, gives `{ result, i1 }`.
    SAddOverflow = 84 "sadd.with.overflow",
    UAddOverflow = 85 "uadd.with.overflow",
    SSubOverflow = 86 "ssub.with.overflow",
    USubOverflow = 87 "usub.with.overflow",
    SMulOverflow = 88 "smul.with.overflow",
    UMulOverflow = 89 "umul.with.overflow",
    /// `[high, low, amount]`.
    FunnelShl = 90 "fshl",
    /// `[high, low, amount]`.
    FunnelShr = 91 "fshr",
    /// -1, 0 or 1, in an integer type of its own.
    SCmp = 92 "scmp",
    /// -1, 0 or 1, in an integer type of its own.
    UCmp = 93 "ucmp",
    /// One operand; see [`Flags::EDGE_POISON`](crate::Flags::EDGE_POISON), as for `Ctlz` and `Cttz`.
    Abs = 94 "abs",
    Ctlz = 95 "ctlz",
    Cttz = 96 "cttz",
    Ctpop = 97 "ctpop",
    ByteSwap = 98 "bswap",
    BitReverse = 99 "bitreverse",

    FAdd = 104 "fadd",
    FSub = 105 "fsub",
    FMul = 106 "fmul",
    FDiv = 107 "fdiv",
    FRem = 108 "frem",
    CopySign = 109 "copysign",
    MinNum = 110 "minnum",
    MaxNum = 111 "maxnum",
    Minimum = 112 "minimum",
    Maximum = 113 "maximum",
    FNeg = 114 "fneg",
    FAbs = 115 "fabs",
    Sqrt = 116 "sqrt",
    /// `a * b + c` with one rounding.
    Fma = 117 "fma",
    /// `a * b + c` with one rounding or two.
    FMulAdd = 118 "fmuladd",
    /// A libm function that leaves `errno` alone: see [`Inst::math`](crate::Inst::math).
    Math = 119 "math",
    /// One operand; the immediate is LLVM's mask of classes.
    IsFpClass = 120 "is.fpclass",
    /// `[vector]`, or `[start, vector]` for `FAdd` and `FMul`. See [`Inst::reduction`](crate::Inst::reduction).
    Reduce = 121 "vector.reduce",

    Trunc = 128 "trunc",
    ZExt = 129 "zext",
    SExt = 130 "sext",
    FpTrunc = 131 "fptrunc",
    FpExt = 132 "fpext",
    FpToUi = 133 "fptoui",
    FpToSi = 134 "fptosi",
    UiToFp = 135 "uitofp",
    SiToFp = 136 "sitofp",
    PtrToInt = 137 "ptrtoint",
    IntToPtr = 138 "inttoptr",
    Bitcast = 139 "bitcast",
    AddrSpaceCast = 140 "addrspacecast",
    FpToUiSat = 141 "fptoui.sat",
    FpToSiSat = 142 "fptosi.sat",

    /// `[destination, source, i64 length]`.
    MemCpy = 148 "memcpy" READS WRITES TRAPS,
    /// `[destination, source, i64 length]`.
    MemMove = 149 "memmove" READS WRITES TRAPS,
    /// `[destination, i8 byte, i64 length]`.
    MemSet = 150 "memset" WRITES TRAPS,
    /// `[slot]`.
    LifetimeStart = 151 "lifetime.start" WRITES,
    /// `[slot]`.
    LifetimeEnd = 152 "lifetime.end" WRITES,
    StackSave = 153 "stacksave" READS WRITES,
    /// `[saved]`.
    StackRestore = 154 "stackrestore" READS WRITES,
    /// `[list]`.
    VaStart = 155 "va_start" READS WRITES,
    /// `[list]`.
    VaEnd = 156 "va_end" READS WRITES,
    /// `[destination, source]`.
    VaCopy = 157 "va_copy" READS WRITES,
    /// `[address]`; the immediate is the locality, 0 to 3, plus 4 for a write.
    Prefetch = 158 "prefetch" WRITES,
    Trap = 159 "trap" READS WRITES DIVERGES,
    DebugTrap = 160 "debugtrap" READS WRITES DIVERGES,
    /// The immediate is how many frames up.
    FrameAddress = 161 "frameaddress" PINNED,
    /// The immediate is how many frames up.
    ReturnAddress = 162 "returnaddress" PINNED,
    /// `[address]`: this thread's copy. Nothing else may use a thread-local symbol's address.
    ThreadLocal = 163 "threadlocal.address",
    /// `[type information]`, giving the `i32` selector that a landing pad reports for it.
    EhTypeId = 164 "eh.typeid.for",
    /// `[value, likely value]`, giving the first.
    Expect = 165 "expect",
    /// One operand of any type, giving `i1`. False is always a correct answer.
    IsConstant = 166 "is.constant",
    /// `[pointer]`; the immediate is 1 for a lower bound (0 is always correct) and 0 for an upper (all ones is). With
    /// `EXACT` it may be computed at run time, and with `IN_BOUNDS` null has no bytes.
    ObjectSize = 167 "objectsize",
    /// `[condition]`, which is true here, or else behaviour is undefined. Any pass may drop it, and no target sees it.
    Assume = 168 "assume" TRAPS,
    /// `[pointer]`, giving the same: the `noalias` argument of a call that was inlined. See
    /// [`Aliases::enter_loop`](crate::toolkit::alias::Aliases::enter_loop). No target sees it.
    Restrict = 169 "restrict" PINNED,

    /// An instruction of the target, which a pass of its own has chosen. The immediate says which.
    Machine = 176 "machine",
    /// Like `Machine`, for one that accesses memory.
    MachineAccess = 177 "machine.access" READS WRITES TRAPS,
}

impl Opcode {
    /// Whether values with this opcode are constants, which are interned and stand in no block.
    #[inline]
    pub const fn is_constant(self) -> bool {
        matches!(self.0, 2..16)
    }

    /// Whether this ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        matches!(self.0, 16..32)
    }

    /// Whether this is `Call`, `Invoke` or `CallBranch`.
    #[inline]
    pub const fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBranch)
    }

    /// Whether this takes two integers and gives one of the same type.
    #[inline]
    pub const fn is_int_binary(self) -> bool {
        matches!(self.0, 56..84)
    }

    /// Whether this gives `{ result, overflowed }`.
    #[inline]
    pub const fn is_overflowing(self) -> bool {
        matches!(self.0, 84..90)
    }

    /// Whether this takes two floats and gives one of the same type.
    #[inline]
    pub const fn is_float_binary(self) -> bool {
        matches!(self.0, 104..114)
    }

    /// Whether this converts its one operand to another type.
    #[inline]
    pub const fn is_cast(self) -> bool {
        matches!(self.0, 128..148)
    }

    /// Whether the immediate is an [`Access`](crate::Access).
    #[inline]
    pub const fn has_access(self) -> bool {
        matches!(self.0, 38 | 39 | 41..=43 | 148..=150)
    }

    /// Whether the two operands may be swapped.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        use Opcode as O;
        matches!(
            self,
            O::Add
                | O::Mul
                | O::And
                | O::Or
                | O::Xor
                | O::SMin
                | O::SMax
                | O::UMin
                | O::UMax
                | O::SAddSat
                | O::UAddSat
                | O::MulHiS
                | O::MulHiU
                | O::SAddOverflow
                | O::UAddOverflow
                | O::SMulOverflow
                | O::UMulOverflow
                | O::FAdd
                | O::FMul
        )
    }
}

open_enum! {
    /// Which function an [`Opcode::Math`] is. Operands and result are those of LLVM's intrinsic of that name.
    Math(u8) {
        Floor = 0 "floor",
        Ceil = 1 "ceil",
        Trunc = 2 "trunc",
        Round = 3 "round",
        RoundEven = 4 "roundeven",
        Rint = 5 "rint",
        NearbyInt = 6 "nearbyint",
        LRound = 7 "lround",
        LLRound = 8 "llround",
        LRint = 9 "lrint",
        LLRint = 10 "llrint",
        Sin = 11 "sin",
        Cos = 12 "cos",
        Tan = 13 "tan",
        Asin = 14 "asin",
        Acos = 15 "acos",
        Atan = 16 "atan",
        Atan2 = 17 "atan2",
        Sinh = 18 "sinh",
        Cosh = 19 "cosh",
        Tanh = 20 "tanh",
        Exp = 21 "exp",
        Exp2 = 22 "exp2",
        Exp10 = 23 "exp10",
        Log = 24 "log",
        Log2 = 25 "log2",
        Log10 = 26 "log10",
        Pow = 27 "pow",
        PowI = 28 "powi",
        Ldexp = 29 "ldexp",
        Frexp = 30 "frexp",
        Modf = 31 "modf",
        SinCos = 32 "sincos",
    }
}
