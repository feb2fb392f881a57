//! Loads, stores, copies and thread-local variables.

use heddle_machine::code::VReg;
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_plugin::code::RelocKind;
use heddle_plugin::{AtomicOrdering, Flags, Inst, Opcode, ThreadLocalModel, Type, Value};
use heddle_x86_isa::Prefix;
use smallvec::SmallVec;

use super::Selector;
use super::build::size_of;
use super::integer::alu_of;
use crate::encode::{Alu, Op, Size, op};
use crate::features::Feature;
use crate::isa::{Address, Arg, Base, Library, Step};
use crate::registers::{RAX, RCX, RDI, RSI};

/// Longer copies and fills call the library.
const MAX_INLINE_BYTES: u64 = 128;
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
    pub(super) fn select_load(&mut self, value: Value, inst: Inst) {
        let (from, to) = (self.memory_at(self.function.operand(value, 0)), self.write(value));
        if is_atomic_vector(inst, inst.ty) {
            return self.encode(op!("movaps x,x/m128"), [to, from]);
        }
        self.copy(size_of(inst.ty), to, from);
    }

    pub(super) fn select_store(&mut self, store: Value, inst: Inst) {
        let [pointer, value] = self.function.operand_array(store);
        if is_atomic_vector(inst, self.function.ty(value)) {
            return self.store_vector_atomically(pointer, value, inst.access().ordering);
        }
        if inst.access().ordering == AtomicOrdering::SeqCst {
            return self.store_in_order(pointer, value);
        }
        if !(inst.is_plain_access() && self.update_in_memory(pointer, value)) {
            let address = self.address_of(pointer);
            self.store(address, value);
        }
    }

    pub(super) fn store(&mut self, address: Address<VReg>, mut value: Value) {
        let size = size_of(self.function.ty(value));
        if self.is_sole(value, Opcode::Bitcast)
            && self.function.ty(value).is_scalar()
            && is_plain_scalar(self.operand_type(value, 0))
        {
            value = self.function.operand(value, 0);
        }
        let from = self.immediate(value).map_or_else(|| self.read(value), Arg::Imm);
        let to = self.memory(address);
        self.copy(size, to, from);
    }

    /// Selects `*pointer = *pointer op x` as one instruction.
    fn update_in_memory(&mut self, pointer: Value, value: Value) -> bool {
        let function = self.function;
        let inst = function.inst(value);
        let Some(alu) = alu_of(inst.opcode).filter(|_| inst.ty.is_int() && function.use_count(value) == 1) else {
            return self.advance_in_memory(pointer, value);
        };
        let [left, right] = function.operand_array(value);
        let other = match () {
            _ if self.is_old_value(left, pointer) => right,
            _ if alu != Alu::Sub && self.is_old_value(right, pointer) => left,
            _ => return false,
        };
        let from = self.immediate(other).map_or_else(|| self.read(other), Arg::Imm);
        let to = self.memory_at(pointer);
        self.update(alu, size_of(inst.ty), to, from);
        true
    }

    /// Likewise for a pointer that moves by a constant.
    fn advance_in_memory(&mut self, pointer: Value, value: Value) -> bool {
        if self.is_sole(value, Opcode::PtrAdd)
            && let Some(offset) = self.constant_offset(value)
            && self.is_old_value(self.function.operand(value, 0), pointer)
        {
            let to = self.memory_at(pointer);
            self.update(Alu::Add, Size::Qword, to, Arg::Imm(offset));
            return true;
        }
        false
    }

    fn is_old_value(&self, value: Value, pointer: Value) -> bool {
        self.foldable_load(value) == Some(value) && self.function.operand(value, 0) == pointer
    }

    pub(super) fn select_copy(&mut self, value: Value, inst: Inst) {
        let [to, from, length] = self.function.operand_array(value);
        let may_overlap = inst.opcode == Opcode::MemMove;
        let limit = if may_overlap { MAX_INLINE_MOVE_BYTES } else { MAX_INLINE_BYTES };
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
        match (self.function.const_bits(byte), self.function.const_bits(length)) {
            (_, Some(length @ 0..=MAX_INLINE_BYTES)) if self.widest_move < Size::Xmm => {
                self.fill_with_variable(to, byte, length);
            }
            (Some(byte), Some(length @ 0..=MAX_INLINE_BYTES)) => self.fill_with_constant(to, byte, length),
            _ if !inst.flags.contains(Flags::NO_CALL) => self.call_library(Library::Memset, [to, byte, length]),
            (_, Some(length @ 0..=MAX_INLINE_BYTES)) => self.fill_with_variable(to, byte, length),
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
        let mut held = None;
        for (offset, size) in chunks(length, Size::Xmm) {
            let from = if size <= Size::Dword || size == Size::Qword && matches!(byte, 0 | 0xff) {
                Arg::Imm(bits as i32)
            } else {
                let held = *held.get_or_insert_with(|| self.vector_constant(bits));
                self.read(held)
            };
            let to = self.memory(to.offset(offset));
            self.copy(size, to, from);
            self.finish();
        }
    }

    pub(super) fn select_prefetch(&mut self, value: Value, inst: Inst) {
        const BY_LOCALITY: [Op; 4] =
            [op!("prefetchnta m8"), op!("prefetcht2 m8"), op!("prefetcht1 m8"), op!("prefetcht0 m8")];
        if self.has(Feature::Sse) {
            let memory = self.memory_at(self.function.operand(value, 0));
            self.encode(BY_LOCALITY[inst.imm as usize & 3], [memory]);
        }
    }

    pub(super) fn load_thread_pointer(&mut self, to: Arg) {
        let start = self.memory_from(Address::new(Base::None, 0));
        self.prefix(Prefix::Fs);
        self.copy(Size::Qword, to, start);
    }

    pub(super) fn select_thread_local(&mut self, value: Value) {
        let address = self.function.inst(self.function.operand(value, 0));
        if address.opcode != Opcode::Address {
            return self.refuse("`llvm.threadlocal.address` of anything but a variable");
        }
        let (variable, offset) = address.address();
        let to = self.write_at(value, RAX);
        match self.function.symbol_info(variable).thread_local {
            ThreadLocalModel::LocalExec => {
                self.load_thread_pointer(to);
                self.step(Step::AddThreadOffset { to, variable });
            }
            ThreadLocalModel::InitialExec => {
                self.load_thread_pointer(to);
                let slot = self.memory_from(Address::new(Base::Symbol(variable, RelocKind::TlsInitialExec32), 0));
                self.update(Alu::Add, Size::Qword, to, slot);
            }
            // The linker turns this into one of the others where it can.
            _ => {
                let resolver = self.library_symbol(Library::TlsGetAddr);
                self.mark_as_call();
                self.step(Step::FindThreadLocal { variable, resolver });
            }
        }
        if offset != 0 {
            self.update(Alu::Add, Size::Qword, to, Arg::Imm(offset));
        }
    }
}

#[inline]
fn is_atomic_vector(access: Inst, ty: Type) -> bool {
    access.access().ordering != AtomicOrdering::NotAtomic && ty.is_vector()
}

/// Whether a store can take a value of this type from its register as it is.
fn is_plain_scalar(ty: Type) -> bool {
    ty.is_scalar() && (Class::of(ty) == Class::Int || ty.bits() <= 64)
}
