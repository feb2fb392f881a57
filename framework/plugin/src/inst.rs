//! What a value is, apart from its operands: opcode, flags, type and one immediate.

use abi_stable::StableAbi;
use bytemuck::{Pod, Zeroable};

use crate::record::{AliasTag, InlineAsm, Record};
use crate::{FloatPredicate, IntPredicate, Math, Opcode, Signature, Symbol, Type};

bit_set! {
    /// An instruction's flags. All but `VOLATILE` and `NO_CALL` are promises, which may be dropped at any time.
    /// Those of a `Jump` or a `Branch` are part of its loop's [hints](crate::toolkit::LoopHints).
    Flags(u16) {
        NSW = 0,
        NUW = 1,
        EXACT = 2,
        DISJOINT = 3,
        NON_NEGATIVE = 4,
        IN_BOUNDS = 5,
        /// `Ctlz` or `Cttz` of zero, or `Abs` of the minimum, is poison.
        EDGE_POISON = 6,
        VOLATILE = 7,
        NO_NANS = 8,
        NO_INFINITIES = 9,
        NO_SIGNED_ZEROS = 10,
        RECIPROCAL = 11,
        CONTRACT = 12,
        APPROXIMATE = 13,
        REASSOCIATE = 14,
        /// A `MemCpy` or `MemSet` must not call the C library, since it may be part of it.
        NO_CALL = 15,
    }
}

impl Flags {
    /// Every fast-math flag.
    pub const FAST_MATH: Self = Self(0x7f00);
    /// An `Alloca` holds no array, at any depth. The stack protector asks this and the next.
    pub const NO_ARRAY: Self = Self(1);
    /// An `Alloca` holds no array of bytes that is as long as the function's `stack-protector-buffer-size`.
    pub const NO_BUFFER: Self = Self(2);
    /// A `Load` gives a value in the [range](AliasTag::range) of its tag, or else behaviour is undefined. This and the
    /// next flag hold only where the program has the load, so moving it clears them.
    pub const IN_RANGE: Self = Self(4);
    /// A `Load` reads memory that never changes.
    pub const INVARIANT: Self = Self(8);
}

/// The head of a value: everything but its operands. [`Opcode`] says what the immediate means.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct Inst {
    /// The operation.
    pub opcode: Opcode,
    /// Its flags.
    pub flags: Flags,
    /// The type of its result.
    pub ty: Type,
    /// The immediate, which the methods of this type decode.
    pub imm: u64,
}

impl Inst {
    /// An operation with no flags and no immediate.
    #[inline]
    pub const fn new(opcode: Opcode, ty: Type) -> Self {
        Self { opcode, flags: Flags::NONE, ty, imm: 0 }
    }

    /// The same with these flags.
    #[inline]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The same with this immediate.
    #[inline]
    pub const fn with_imm(self, imm: u64) -> Self {
        Self { imm, ..self }
    }

    /// A comparison of two integers or pointers of type `operands`.
    #[inline]
    pub const fn icmp(predicate: IntPredicate, operands: Type) -> Self {
        Self::new(Opcode::ICmp, operands.with_lane(Type::I1)).with_imm(predicate.to_raw() as u64)
    }

    /// A comparison of two floats of type `operands`.
    #[inline]
    pub const fn fcmp(predicate: FloatPredicate, operands: Type) -> Self {
        Self::new(Opcode::FCmp, operands.with_lane(Type::I1)).with_imm(predicate.to_raw() as u64)
    }

    /// An `ICmp`'s predicate.
    #[inline]
    pub const fn int_predicate(self) -> IntPredicate {
        IntPredicate::from_raw(self.imm as u8)
    }

    /// An `FCmp`'s predicate.
    #[inline]
    pub const fn float_predicate(self) -> FloatPredicate {
        FloatPredicate::from_raw(self.imm as u8)
    }

    /// The same memory operation with this access.
    #[inline]
    pub fn with_access(self, access: Access) -> Self {
        self.with_imm(bytemuck::cast(access))
    }

    /// How a memory operation accesses memory.
    #[inline]
    pub fn access(self) -> Access {
        bytemuck::cast(self.imm)
    }

    /// Whether a memory operation is neither volatile nor atomic.
    #[inline]
    pub fn is_plain_access(self) -> bool {
        !self.flags.contains(Flags::VOLATILE) && self.access().ordering == AtomicOrdering::NotAtomic
    }

    /// A stack slot of less than 2<sup>56</sup> bytes, or of that many times its operand.
    pub const fn alloca(size: u64, align: u64) -> Self {
        assert!(size >> 56 == 0);
        Self::new(Opcode::Alloca, Type::PTR).with_imm(size | (align.trailing_zeros() as u64) << 56)
    }

    /// An `Alloca`'s size and alignment.
    #[inline]
    pub const fn slot(self) -> (u64, u64) {
        (self.imm & (u64::MAX >> 8), 1 << (self.imm >> 56))
    }

    /// A `Call`, `Invoke` or `CallBranch`. The signature lists every argument, variadic ones too.
    pub fn call(opcode: Opcode, signature: Signature, tail: Tail) -> Self {
        Self::new(opcode, signature.result().ty).with_imm(u64::from(signature.to_raw()) | u64::from(tail.0) << 32)
    }

    /// A call's signature.
    #[inline]
    pub const fn signature(self) -> Signature {
        Signature::from_raw(self.imm as u32)
    }

    /// A call's tail marker.
    #[inline]
    pub const fn tail(self) -> Tail {
        Tail((self.imm >> 32) as u8)
    }

    /// The same `Branch`, taking its first successor with this probability.
    pub fn with_probability(self, probability: Option<f32>) -> Self {
        self.with_imm(probability.map_or(0, |probability| ((probability * 65536.0) as u64).clamp(1, 65535)))
    }

    /// How likely a `Branch` is to take its first successor, if the program says.
    pub fn probability(self) -> Option<f32> {
        (self.imm != 0).then(|| self.imm as f32 / 65536.0)
    }

    /// An `Address`'s symbol and byte offset.
    #[inline]
    pub const fn address(self) -> (Symbol, i32) {
        (Symbol::from_raw(self.imm as u32), (self.imm >> 32) as i32)
    }

    /// A `BlockAddress`'s function, and the [label](crate::Function::label) of its block there.
    #[inline]
    pub const fn block_address(self) -> (Symbol, u32) {
        (Symbol::from_raw(self.imm as u32), (self.imm >> 32) as u32)
    }

    /// An `InlineAsm`'s text.
    pub fn inline_asm(self) -> InlineAsm<'static> {
        InlineAsm::from_record(Record::from_raw(self.imm as u32))
    }

    /// A `Math`'s function.
    pub const fn math(self) -> Math {
        Math::from_raw(self.imm as u8)
    }

    /// The binary operation with which a `Reduce` combines lanes.
    pub const fn reduction(self) -> Opcode {
        Opcode::from_raw(self.imm as u16)
    }
}

open_enum! {
    /// A call's tail marker.
    Tail(u8) {
        None = 0 "",
        /// The callee does not use the caller's stack slots.
        May = 1 "tail",
        Must = 2 "musttail",
        Never = 3 "notail",
    }
}

open_enum! {
    /// How an access is ordered against other threads.
    AtomicOrdering(u8) {
        NotAtomic = 0 "",
        Unordered = 1 "unordered",
        Monotonic = 2 "monotonic",
        Acquire = 3 "acquire",
        Release = 4 "release",
        AcqRel = 5 "acq_rel",
        SeqCst = 6 "seq_cst",
    }
}

open_enum! {
    /// What an `AtomicRmw` does.
    AtomicOp(u8) {
        Xchg = 0 "xchg",
        Add = 1 "add",
        Sub = 2 "sub",
        And = 3 "and",
        Nand = 4 "nand",
        Or = 5 "or",
        Xor = 6 "xor",
        Max = 7 "max",
        Min = 8 "min",
        UMax = 9 "umax",
        UMin = 10 "umin",
        FAdd = 11 "fadd",
        FSub = 12 "fsub",
        FMax = 13 "fmax",
        FMin = 14 "fmin",
        UIncWrap = 15 "uinc_wrap",
        UDecWrap = 16 "udec_wrap",
    }
}

/// How a memory operation accesses memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Access {
    align_log2: u8,
    /// For `CmpXchg`, strong enough for both success and failure.
    pub ordering: AtomicOrdering,
    /// For `AtomicRmw`.
    pub op: AtomicOp,
    /// Whether the ordering is only against signal handlers on the same thread.
    single_thread: u8,
    /// The source-language type.
    pub alias: AliasTag,
}

impl Access {
    /// An ordinary access, aligned to a power of two. For a copy, both addresses are.
    #[inline]
    pub fn aligned(align: u64) -> Self {
        Self::zeroed().with_align(align)
    }

    /// The same with another alignment.
    #[inline]
    pub const fn with_align(self, align: u64) -> Self {
        Self { align_log2: align.trailing_zeros() as u8, ..self }
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn align(self) -> u64 {
        1 << (self.align_log2 & 63)
    }

    /// The access to a piece that starts `offset` bytes further on.
    pub const fn at_offset(self, offset: u64) -> Self {
        Self { alias: AliasTag::NONE, ..self.with_align(self.align() | offset) }
    }

    /// The same, ordered only against signal handlers on this thread.
    pub const fn single_threaded(self) -> Self {
        Self { single_thread: 1, ..self }
    }

    /// Whether it is ordered only against signal handlers on this thread.
    pub const fn is_single_threaded(self) -> bool {
        self.single_thread != 0
    }
}
