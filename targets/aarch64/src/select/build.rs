//! Shorthands for the steps and operands that many patterns use.

use heddle_aarch64_isa::{Cond, Word, op};
use heddle_machine::code::VReg;
pub use heddle_machine::select::Virtual;
use heddle_plugin::{Opcode, Type, Value};

use super::Selector;
use crate::isa::{Address, Arg, Effect, Step};
use crate::registers::{SCRATCH, ZR};

pub const ZERO: Arg = Arg::Reg(ZR);
pub const SPARE: Arg = Arg::Reg(SCRATCH);

/// Whether a value of this type takes all of a general register.
#[inline]
pub fn is_wide(ty: Type) -> bool {
    ty.bits() == 64
}

/// The index of memory in the program's addresses.
#[inline]
pub fn index_of(memory: Arg) -> u32 {
    if let Arg::Memory(index) = memory { index } else { unreachable!("{memory:?} is no memory") }
}

impl Selector<'_, '_> {
    /// The registers go to the fields `d`, `n`, `m` and `a`.
    #[inline]
    fn encode<const N: usize>(&mut self, word: Word, registers: [Arg; N], effect: Effect) {
        let fields = std::array::from_fn(|at| registers.get(at).copied().unwrap_or(Arg::NONE).into());
        self.step(Step::Op { word, fields, effect });
    }

    /// An instruction that changes no register but its first, and leaves the flags alone.
    #[inline]
    pub(super) fn op<const N: usize>(&mut self, word: Word, registers: [Arg; N]) {
        self.encode(word, registers, Effect::Result);
    }

    /// Any other.
    #[inline]
    pub(super) fn act<const N: usize>(&mut self, word: Word, registers: [Arg; N]) {
        self.encode(word, registers, Effect::Any);
    }

    #[inline]
    pub(super) fn set_flags(&mut self, word: Word, left: Arg, right: Arg) {
        self.encode(word, [Arg::NONE, left, right], Effect::Comparison);
    }

    /// `result = word(sources)`.
    #[inline]
    pub(super) fn define<const N: usize>(&mut self, result: impl Virtual, word: Word, sources: [Arg; N]) {
        let to = self.write(result);
        let source = |at: usize| sources.get(at).copied().unwrap_or(Arg::NONE);
        self.op(word, [to, source(0), source(1), source(2)]);
    }

    /// The same for an instruction that also reads its result's register, which starts as `initial`.
    pub(super) fn accumulate(&mut self, result: impl Virtual, word: Word, initial: impl Virtual, sources: &[Arg]) {
        let sources = [0, 1, 2].map(|at| sources.get(at).map_or(Arg::NONE, |&source| self.late(source)));
        let (from, to) = (self.read_tied(initial), self.write(result));
        self.copy(to, from);
        self.op(word, [to, sources[0], sources[1], sources[2]]);
    }

    /// Between registers of one class.
    #[inline]
    pub(super) fn copy(&mut self, to: Arg, from: Arg) {
        self.step(Step::Copy { bytes: 8, to, from });
    }

    /// A value in a register, for a field in which 31 is the zero register.
    #[inline]
    pub(super) fn source(&mut self, value: Value) -> Arg {
        let inst = self.function.inst(value);
        if inst.opcode == Opcode::Const && inst.imm == 0 && !inst.ty.is_float() { ZERO } else { self.read(value) }
    }

    /// A new value, made by instructions that run before the one being built.
    #[inline]
    pub(super) fn beforehand(&mut self, ty: Type, define: impl FnOnce(&mut Self, VReg)) -> VReg {
        let (result, unfinished) = (self.fresh(ty), self.suspend());
        define(self, result);
        self.resume(unfinished);
        result
    }

    /// Likewise, as an operand.
    #[inline]
    pub(super) fn read_new(&mut self, ty: Type, define: impl FnOnce(&mut Self, VReg)) -> Arg {
        let new = self.beforehand(ty, define);
        self.read(new)
    }

    pub(super) fn load_number(&mut self, to: Arg, number: u64) {
        self.step(Step::LoadNumber { to: to.into(), number });
    }

    pub(super) fn define_number(&mut self, result: impl Virtual, number: u64) {
        let to = self.write(result);
        self.load_number(to, number);
    }

    pub(super) fn load_address(&mut self, to: Arg, address: Address<VReg>) {
        let memory = index_of(self.memory(address));
        self.step(Step::AddressOf { to: to.into(), memory });
    }

    /// A load or a store that is neither volatile nor atomic.
    #[inline]
    pub(super) fn access(&mut self, word: Word, register: Arg, address: Address<VReg>) {
        let memory = index_of(self.memory(address));
        self.step(Step::Access { word, register: register.into(), memory, is_volatile: false });
    }

    /// `result = cond`, as 0 or 1.
    pub(super) fn define_truth(&mut self, result: impl Virtual, cond: Cond) {
        self.define(result, op::CSET.cond(cond.inverse()), []);
    }
}
