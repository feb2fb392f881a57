//! Rewrites a function into the types and operations that a target has.
//!
//! # What a back end is left with
//!
//! Every value has a *register type*:
//!
//! - `i1`, `i8`, `i16`, `i32`, `i64`, a pointer, `float` or `double`;
//! - a vector of `i8` to `i64`, `float` or `double` that fills [a register](Target::vector_bits), or a
//!   [wide one](Target::has_wide_vectors);
//! - `x86_fp80`, which only a module for x86 has.
//!
//! `half`, `bfloat` and `fp128` are gone, and signatures list registers as the target's [`Passing`] says. There
//! are three exceptions to the rule:
//!
//! - A call, an overflow operation, a `CmpXchg`, a `MachineAccess` or a `LandingPad` may give a struct of register
//!   types. Only `ExtractValue` uses it, or the `Ret` after a `musttail` call. A call's struct fits the result
//!   registers.
//! - A `Ret` may take such a struct, from a chain of `InsertValue` that starts at poison and stands just before it.
//! - A vector comparison gives `<N x i1>`. The next instruction is its only user: a `SExt` to lanes as wide as those
//!   compared.
//!
//! Of the operations on those types, the target says which it selects. It must take control flow, `Phi`, `Freeze`,
//! calls, `Load` and `Store` at every register type; `Select`, bitwise operations, comparisons and casts on scalars;
//! plain arithmetic and shifts on `i32`, `i64`, `float` and `double`; `MulHiU` on `i64`; signed conversions between
//! those; `CmpXchg` on integers; the memory, stack and `va_list` intrinsics other than `VaArg`; and, on vectors,
//! `Bitcast` and lane access at a constant index. It may decline anything else. `Resume` becomes a call.
//!
//! # Method
//!
//! An instruction that may not stay is stated again in simpler operations, and each of those is legalised as it is
//! made, so a rule may use any type and any operation that does not lead back to itself. A value of another type than
//! a register's never reaches the IR: it is a `Term` that holds its parts, as its type's `TypeAction` says.
//!
//! A target may add rules of its own for vectors, on the same terms: see [`Target::lower_vector`].
//!
//! This crate is internal to Heddle, and may change in any release.

#![forbid(unsafe_code)]

mod atomics;
mod bitcasts;
mod calls;
mod contract;
mod conversions;
mod emit;
mod floats;
mod fold;
mod integers;
mod memory;
mod numbering;
mod strict;
mod term;
mod types;
mod vectors;
mod walk;
mod wide;

pub use contract::contract;
pub use emit::Legalizer;
use heddle_plugin::{Builder, Function, Inst, Opcode, Type, Value};
pub use strict::SIGNALING;
pub use term::Term;
pub use types::TypeAction;
pub use vectors::Pick;
pub use walk::legalize;

/// The registers in which a value crosses a call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passing {
    /// Those that hold it.
    AsHeld,
    /// Likewise, for registers that go two by two. The first of each pair is marked `PAIR`, and so is a result.
    Pair,
    /// A 16-bit float, in the low bits of a `float`.
    InFloat,
    /// A vector of floats, as one of integers with the same bits.
    AsIntegers,
    /// A vector, as so many scalars.
    ByLanes,
    /// A short vector, as the bits of this float, zero-extended.
    AsBits(Type),
    /// A vector of integers, with lanes of this wider type.
    Widened(Type),
    /// An array, as its elements. Each is one register, and is marked `CONSECUTIVE`.
    Consecutive,
}

/// What the legaliser asks of a back end.
pub trait Target {
    /// The size of a vector register: a power of two, and at least that of an `fp128`, which is held in one.
    fn vector_bits(&self) -> u32 {
        Type::F128.bits()
    }

    /// Whether there are also registers of twice that size. The selector need take no operation on lanes of theirs but
    /// the `Shuffle`s that take out either half, and the one that joins two.
    fn has_wide_vectors(&self) -> bool {
        false
    }

    /// The intrinsic that does to each vector register what this one does to several. Only the answer has its `llvm.`.
    fn narrower_intrinsic(&self, _name: &str) -> Option<&'static str> {
        None
    }

    /// Whether a call is one for [`Self::lower_intrinsic`], whatever its types.
    #[inline]
    fn lowers_call(&self, _function: &Function<'_>, _call: Value) -> bool {
        false
    }

    /// The target's own rule for an intrinsic, whose name lacks its `llvm.`.
    fn lower_intrinsic<'l>(&self, _name: &str, _ty: Type, _arguments: &[Term<'l>]) -> Option<Term<'l>> {
        None
    }

    /// The target's own rule for a conversion of a scalar that the selector does not take.
    fn lower_conversion<'l>(&self, _opcode: Opcode, _value: Term<'l>, _to: Type) -> Option<Term<'l>> {
        None
    }

    /// Whether an intrinsic is any bitwise function of three vectors, whose truth table is its last argument.
    fn is_ternary_logic(&self, _name: &str) -> bool {
        false
    }

    /// The intrinsics that convert the low lanes of a register from `half` to `float`, and back. The second also takes
    /// this number.
    fn half_conversions(&self) -> Option<(&'static str, &'static str, i64)> {
        None
    }

    /// Rewrites trees of vector operations that the target has a shorter way for, while they still have the input's
    /// types. It is given every instruction, definitions first, and says whether it changed any.
    fn find_idioms(&self, _function: &mut Function<'_>, _instructions: &[Value]) -> bool {
        false
    }

    /// The target's own rule for an operation on vectors of any type, which the selector does not take a register at a
    /// time. It comes before the general ones.
    fn lower_vector<'l>(&self, _inst: Inst, _operands: &[Term<'l>]) -> Option<Term<'l>> {
        None
    }

    /// Likewise for one register of lanes from any others, of which at least one is no constant.
    fn shuffle<'l>(&self, _ty: Type, _picks: &[Pick<'l>]) -> Option<Term<'l>> {
        None
    }

    /// Whether the selector takes this operation. The answer counts only if the types are those that it may be left.
    fn selects(&self, function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool;

    /// The same for an instruction of the input, whose uses may count too.
    fn keeps(&self, function: &Function<'_>, value: Value) -> bool {
        self.selects(function, function.inst(value), function.operands(value))
    }

    /// The immediate of a `MachineAccess` that compares and exchanges 16 aligned bytes, if the function may use one. It
    /// takes the address, then the expected and the new value as `i64` halves, and gives the old value's halves.
    fn exchange_pair(&self, _function: &Function<'_>) -> Option<u64> {
        None
    }

    /// How a call passes a type that is not a register's.
    fn passing(&self, _ty: Type) -> Passing {
        Passing::AsHeld
    }

    /// Why the function cannot pass or take a value of this type as its convention asks.
    fn cannot_pass(&self, _function: &Function<'_>, _ty: Type) -> Option<String> {
        None
    }

    /// Whether a function can return values of these register types all at once.
    fn returns_in_registers(&self, types: &[Type]) -> bool;

    /// Steps a `va_list` past an argument of type `ty`, with operations that the selector takes, and gives the
    /// argument's address. `None` refuses the type.
    fn next_variadic(&self, builder: &mut Builder<'_, '_>, list: Value, ty: Type) -> Option<Value>;
}
