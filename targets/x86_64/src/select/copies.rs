//! Copies and fills of memory.

use heddle_machine::code::VReg;
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_plugin::{Flags, Inst, Opcode, Type, Value};
use heddle_x86_isa::Prefix;
use smallvec::SmallVec;

use super::Selector;
use crate::encode::{Op, Size, op};
use crate::features::Feature;
use crate::isa::{Address, Arg, Library, Step};
use crate::registers::{RAX, RCX, RDI, RSI};

/// Longer copies and fills call the library. With AVX they may be twice as long.
const MAX_INLINE_BYTES: u64 = 128;
/// Where size matters more than speed, a call is shorter than more than this.
const MAX_COMPACT_BYTES: u64 = 48;
/// A `memmove` holds all its bytes in registers at once.
const MAX_INLINE_MOVE_BYTES: u64 = 64;

/// Accesses of one size that cover `length` bytes, as `(offset, size)`. The last may overlap the one before.
fn chunks(length: u64, limit: Size) -> impl Iterator<Item = (i32, Size)> {
    let widest = Size::of_register(8 << length.max(1).ilog2()).min(limit);
    (0..length).step_by(widest.bytes().into()).map(move |offset| {
        let size = Size::of_register(8 * (length - offset).min(widest.bytes().into()) as u32);
        (offset.min(length - u64::from(size.bytes())) as i32, size)
    })
}

impl Selector<'_, '_> {
    fn inline_limit(&self, inst: Inst) -> u64 {
        if self.prefers_size() && !inst.flags.contains(Flags::NO_CALL) {
            return MAX_COMPACT_BYTES;
        }
        if self.has(Feature::Avx) && self.widest_move >= Size::Xmm { 2 * MAX_INLINE_BYTES } else { MAX_INLINE_BYTES }
    }

    /// Whether so many bytes go by 256-bit registers in a function that has no other use for their upper halves. One
    /// machine instruction then does it all and clears them, so that the function's calls need not.
    fn takes_burst(&self, length: u64) -> bool {
        length >= Size::Ymm.bytes().into() && self.widest_move == Size::Xmm && self.has(Feature::Avx)
    }

    /// Without `from`, it stores zeros.
    fn burst(&mut self, to: Address<VReg>, from: Option<Address<VReg>>, length: u64) {
        let held = [self.temporary(Class::Float), self.temporary(Class::Float)];
        let whole = |(offset, size): (i32, Size)| (offset.min(length as i32 - 16), size.max(Size::Xmm));
        let chunks: SmallVec<[_; 8]> = chunks(length, Size::Ymm).map(whole).collect();
        if from.is_none() {
            self.step(Step::Clear(held[0]));
        }
        for pair in chunks.chunks(held.len()) {
            for (&(offset, size), held) in pair.iter().zip(held) {
                if let Some(from) = from {
                    let from = self.memory(from.offset(offset));
                    self.copy(size, held, from);
                }
            }
            for (&(offset, size), loaded) in pair.iter().zip(held) {
                let to = self.memory(to.offset(offset));
                self.copy(size, to, if from.is_some() { loaded } else { held[0] });
            }
        }
        self.encode(op!("vzeroupper"), []);
        self.finish();
    }

    pub(super) fn select_copy(&mut self, value: Value, inst: Inst) {
        let [to, from, length] = self.function.operand_array(value);
        let may_overlap = inst.opcode == Opcode::MemMove;
        let limit = self.inline_limit(inst).min(if may_overlap { MAX_INLINE_MOVE_BYTES } else { u64::MAX });
        match self.function.const_bits(length).filter(|&length| length <= limit) {
            Some(length) => {
                let (to, from) = (self.address_of(to), self.address_of(from));
                self.copy_in_chunks(to, from, length, if may_overlap { usize::MAX } else { 2 });
            }
            None if inst.flags.contains(Flags::NO_CALL) && !may_overlap => {
                let (to, from, length) = (self.vreg(to), self.vreg(from), self.vreg(length));
                self.repeat(op!("movsb"), to, (from, RSI), length);
            }
            None => self.call_library(if may_overlap { Library::Memmove } else { Library::Memcpy }, [to, from, length]),
        }
    }

    /// Copies memory that does not overlap, without a call.
    pub(super) fn copy_bytes(&mut self, to: Address<VReg>, from: Address<VReg>, length: u64) {
        if length <= 2 * MAX_INLINE_BYTES {
            return self.copy_in_chunks(to, from, length, 2);
        }
        let [to, from] = [to, from]
            .map(|address| self.beforehand(Type::PTR, |this, it| this.define_address(it, address, Size::Qword)));
        let length = self.number(length);
        self.repeat(op!("movsb"), to, (from, RSI), length);
    }

    /// A string instruction, which takes `source` in the register that comes with it.
    fn repeat(&mut self, instruction: Op, to: VReg, source: (VReg, Reg), length: VReg) {
        for (vreg, reg) in [(to, RDI), source, (length, RCX)] {
            self.read_at(vreg, reg);
        }
        self.pending.clobbers = RegSet::of(&[RDI, source.1, RCX]);
        self.prefix(Prefix::Repeat);
        self.encode(instruction, []);
        self.finish();
    }

    /// Loads `batch` chunks at a time, and then stores them.
    fn copy_in_chunks(&mut self, to: Address<VReg>, from: Address<VReg>, length: u64, batch: usize) {
        if self.takes_burst(length) {
            return self.burst(to, Some(from), length);
        }
        let chunks: SmallVec<[_; 8]> = chunks(length, self.widest_move).collect();
        for batch in chunks.chunks(batch) {
            let load = |&(offset, size): &(i32, Size)| {
                let ty = if size >= Size::Xmm { Type::I64.vector(size.bits() / 64) } else { Type::I64 };
                self.beforehand(ty, |this, held| {
                    let (from, held) = (this.memory(from.offset(offset)), this.write(held));
                    this.copy(size, held, from);
                })
            };
            let loaded: SmallVec<[VReg; 4]> = batch.iter().map(load).collect();
            for (&(offset, size), held) in batch.iter().zip(loaded) {
                let (to, held) = (self.memory(to.offset(offset)), self.read(held));
                self.copy(size, to, held);
                self.finish();
            }
        }
    }

    pub(super) fn select_fill(&mut self, value: Value, inst: Inst) {
        let [to, byte, length] = self.function.operand_array(value);
        match (
            self.function.const_bits(byte),
            self.function.const_bits(length).filter(|&it| it <= self.inline_limit(inst)),
        ) {
            (_, Some(length)) if self.widest_move < Size::Xmm => {
                self.fill_with_variable(to, byte, length);
            }
            (Some(byte), Some(length)) => self.fill_with_constant(to, byte, length),
            _ if !inst.flags.contains(Flags::NO_CALL) => self.call_library(Library::Memset, [to, byte, length]),
            (_, Some(length)) => self.fill_with_variable(to, byte, length),
            _ => {
                let (to, byte, length) = (self.vreg(to), self.vreg(byte), self.vreg(length));
                self.repeat(op!("stosb"), to, (byte, RAX), length);
            }
        }
    }

    fn fill_with_variable(&mut self, to: Value, byte: Value, length: u64) {
        let (to, byte, ones) =
            (self.address_of(to), self.extended(byte, Size::Qword, false), self.number(u64::MAX / 0xff));
        let word = self.beforehand(Type::I64, |this, word| {
            let (byte, ones, word) = (this.read(byte), this.read(ones), this.write(word));
            this.binary(op!("imul r64,r64/m64"), Size::Qword, true, word, byte, ones);
        });
        for (offset, size) in chunks(length, Size::Qword) {
            let (to, word) = (self.memory(to.offset(offset)), self.read(word));
            self.copy(size, to, word);
            self.finish();
        }
    }

    fn fill_with_constant(&mut self, to: Value, byte: u64, length: u64) {
        let (to, bits) = (self.address_of(to), u128::from_le_bytes([byte as u8; 16]));
        if byte == 0 && self.takes_burst(length) {
            return self.burst(to, None, length);
        }
        let (mut held, bytes) = (None, &[byte as u8; 32][..self.widest_move.bytes().into()]);
        for (offset, size) in chunks(length, self.widest_move) {
            let from = if size <= Size::Dword || size == Size::Qword && matches!(byte, 0 | 0xff) {
                Arg::Imm(bits as i32)
            } else {
                let held = *held.get_or_insert_with(|| self.vector_of_bytes(bytes));
                self.read(held)
            };
            let to = self.memory(to.offset(offset));
            self.copy(size, to, from);
            self.finish();
        }
    }
}
