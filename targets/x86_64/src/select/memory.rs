//! Loads, stores and thread-local variables.

use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::code::RelocKind;
use heddle_plugin::{AtomicOrdering, Inst, Opcode, ThreadLocalModel, Type, Value};
use heddle_x86_isa::Prefix;

use super::Selector;
use super::build::size_of;
use super::integer::alu_of;
use crate::encode::{Alu, Op, Size, op};
use crate::features::Feature;
use crate::isa::{Address, Arg, Base, Library, Step};
use crate::registers::RAX;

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
        if self.has(Feature::Movbe) && self.is_sole(value, Opcode::ByteSwap) && size <= Size::Qword {
            let word = self.function.operand(value, 0);
            let (from, to) = (self.read(word), self.memory(address));
            return self.encode(op!("movbe mV,rV", size), [to, from]);
        }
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
