//! Atomic operations. Ordinary loads and stores already acquire and release; only sequential consistency costs more.

use heddle_machine::reg::Class;
use heddle_plugin::{AtomicOp, AtomicOrdering, Inst, Opcode, Value};
use heddle_x86_isa::Prefix;

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Cond, Size, op};
use crate::features::Feature;
use crate::isa::{Address, Arg, Base};
use crate::registers::{RAX, RBX, RCX, RDX};

/// The immediate of the `MachineAccess` that is `cmpxchg16b`. It is no [`Machine`](crate::vector::machine::Machine).
pub const EXCHANGE_PAIR: u64 = u64::MAX;

impl Selector<'_, '_> {
    pub(super) fn select_atomic(&mut self, value: Value, inst: Inst) {
        let access = inst.access();
        match *self.function.operands(value) {
            [] if access.ordering == AtomicOrdering::SeqCst && !access.is_single_threaded() => self.fence(),
            [] => {}
            [_, operand, ..] if Class::of(self.function.ty(operand)) != Class::Int => self.refuse_operation(inst),
            [pointer, expected, new] if inst.opcode == Opcode::CmpXchg => {
                let (size, old) = (size_of(self.function.ty(new)), self.member(value, 0));
                let (memory, new) = (self.memory_at(pointer), self.read(new));
                self.read_at(expected, RAX);
                self.write_at(old, RAX);
                self.prefix(Prefix::Lock);
                self.encode(op!("cmpxchg rV/mV,rV", size), [memory, new]);
                if let Some(succeeded) = self.demanded_member(value, 1) {
                    let to = self.write(succeeded);
                    self.set_if(Cond::EQUAL, to);
                }
            }
            [pointer, operand] => self.read_modify_write(value, inst, pointer, operand),
            _ => self.refuse_operation(inst),
        }
    }

    fn fence(&mut self) {
        if self.has(Feature::Sse2) {
            return self.encode(op!("mfence"), []);
        }
        let return_address = self.memory_from(Address::new(Base::Incoming, -8));
        self.prefix(Prefix::Lock);
        self.update(Alu::Or, Size::Dword, return_address, Arg::Imm(0));
    }

    fn read_modify_write(&mut self, value: Value, inst: Inst, pointer: Value, operand: Value) {
        let (op, size) = (inst.access().op, size_of(inst.ty));
        let memory = self.memory_at(pointer);
        let alu = match op {
            AtomicOp::Add => Some(Alu::Add),
            AtomicOp::Sub => Some(Alu::Sub),
            AtomicOp::And => Some(Alu::And),
            AtomicOp::Or => Some(Alu::Or),
            AtomicOp::Xor => Some(Alu::Xor),
            _ => None,
        };
        if let Some(alu) = alu.filter(|_| !self.is_demanded(value)) {
            let operand = self.immediate(operand).map_or_else(|| self.read(operand), Arg::Imm);
            self.prefix(Prefix::Lock);
            return self.update(alu, size, memory, operand);
        }
        let exchange = match op {
            AtomicOp::Xchg => op!("xchg rV/mV,rV", size),
            AtomicOp::Add | AtomicOp::Sub => op!("xadd rV/mV,rV", size),
            _ => return self.refuse(format_args!("`atomicrmw {}`", op.name())),
        };
        let (memory, operand, to) = (self.late(memory), self.read_tied(operand), self.write(value));
        self.copy(size, to, operand);
        if op == AtomicOp::Sub {
            self.encode(op!("neg rV/mV", size.full()), [to]);
        }
        if op != AtomicOp::Xchg {
            self.prefix(Prefix::Lock);
        }
        self.encode(exchange, [memory, to]);
    }

    /// See [`Target::exchange_pair`](heddle_legalize::Target::exchange_pair).
    pub(super) fn exchange_pair(&mut self, value: Value) {
        let [pointer, halves @ ..] = self.function.operand_array::<5>(value);
        let (memory, low, high) = (self.memory_at(pointer), self.member(value, 0), self.member(value, 1));
        for (half, reg) in halves.into_iter().zip([RAX, RDX, RBX, RCX]) {
            self.read_at(half, reg);
        }
        self.write_at(low, RAX);
        self.write_at(high, RDX);
        self.prefix(Prefix::Lock);
        self.encode(op!("cmpxchg16b m128"), [memory]);
    }

    pub(super) fn store_vector_atomically(&mut self, pointer: Value, value: Value, ordering: AtomicOrdering) {
        let (memory, value) = (self.memory_at(pointer), self.read(value));
        self.encode(op!("movaps x/m128,x"), [memory, value]);
        if ordering == AtomicOrdering::SeqCst {
            self.fence();
        }
    }

    /// A sequentially consistent store.
    pub(super) fn store_in_order(&mut self, pointer: Value, value: Value) {
        let size = size_of(self.function.ty(value));
        let (memory, value, old) = (self.memory_at(pointer), self.read(value), self.temporary(Class::Int));
        self.copy(size, old, value);
        self.encode(op!("xchg rV/mV,rV", size), [memory, old]);
    }
}
