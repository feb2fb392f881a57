//! Atomic operations that the target lacks.
//!
//! Such an access may not be split, so it becomes one of an integer, and an update becomes a loop round `CmpXchg`.
//! What is too wide for the processor, or less aligned than its size, calls libatomic as LLVM does: every access to one
//! object must agree on whether it takes that library's lock.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, AtomicOp, Inst, IntPredicate, Opcode, Type};

use crate::emit::Legalizer;
use crate::term::Term;

/// C's `memory_order_seq_cst`, which is strong enough for any call to libatomic.
const SEQUENTIALLY_CONSISTENT: i64 = 5;
/// A 128-bit integer in a vector register.
const HALVES: Type = Type::I64.vector(2);

/// What an `AtomicRmw` leaves in memory.
fn updated<'l>(op: AtomicOp, old: Term<'l>, value: Term<'l>) -> Term<'l> {
    let opcode = match op {
        AtomicOp::Add => Opcode::Add,
        AtomicOp::Sub => Opcode::Sub,
        AtomicOp::And => Opcode::And,
        AtomicOp::Or => Opcode::Or,
        AtomicOp::Xor => Opcode::Xor,
        AtomicOp::Max => Opcode::SMax,
        AtomicOp::Min => Opcode::SMin,
        AtomicOp::UMax => Opcode::UMax,
        AtomicOp::UMin => Opcode::UMin,
        AtomicOp::FAdd => Opcode::FAdd,
        AtomicOp::FSub => Opcode::FSub,
        AtomicOp::FMax => Opcode::MaxNum,
        AtomicOp::FMin => Opcode::MinNum,
        AtomicOp::Xchg => return value,
        AtomicOp::Nand => return !(old & value),
        AtomicOp::UIncWrap => return old.icmp(IntPredicate::Ult, value).select(old + 1, 0),
        AtomicOp::UDecWrap => return (old - 1).binary(Opcode::UMin, value),
        _ => return old.legalizer.refuse(old.ty, format_args!("`atomicrmw {}` is not supported", op.name())),
    };
    old.binary(opcode, value)
}

impl<'l> Legalizer<'l> {
    pub fn lower_atomic(&'l self, inst: Inst, address: Term<'l>, values: &[Term<'l>]) -> Term<'l> {
        let ty = values.first().map_or(inst.ty, |value| value.ty);
        if !matches!(ty.total_bits(), 8 | 16 | 32 | 64 | 128) {
            return self.refuse(inst.ty, format_args!("an atomic `{}` of `{ty}` is not supported", inst.opcode.name()));
        }
        let (integer, access) = (Type::int(ty.total_bits()), inst.access());
        let pack = |value: Term<'l>| value.to_int().bitcast(integer);
        let unpack = |bits: Term<'l>| bits.bitcast(ty.with_lane(Type::int(ty.bits()))).reinterpret(ty);
        match (inst.opcode, values) {
            (Opcode::AtomicRmw, &[value]) if ty.is_int() || access.op != AtomicOp::Xchg => {
                unpack(self.update_in_loop(inst, address, integer, |old| pack(updated(access.op, unpack(old), value))))
            }
            (Opcode::CmpXchg, &[expected, new]) if !ty.is_int() => {
                let (old, replaced) = self.compare_exchange(inst, address, pack(expected), pack(new));
                self.whole(inst.ty, [unpack(old), replaced])
            }
            (Opcode::Store, &[value]) if !ty.is_int() => self.emit(inst, &[address, pack(value)]),
            _ if !ty.is_int() => {
                let operands = self.collect([address].into_iter().chain(values.iter().copied().map(pack)));
                unpack(self.emit(Inst { ty: integer, ..inst }, operands))
            }
            _ if access.align() < ty.size() => self.call_libatomic_for_any_size(inst, ty, address, values),
            _ if ty != Type::I128 => self.unsupported(inst, values),
            _ => {
                let exchange = self.target.exchange_pair(&self.function());
                match exchange {
                    Some(exchange) => self.access_pair(inst, exchange, address, values),
                    None => self.call_libatomic_for_pair(inst, address, values),
                }
            }
        }
    }

    /// The old value, and whether it was `expected` and so has been replaced. `like` says how memory is accessed.
    fn compare_exchange(
        &'l self,
        like: Inst,
        address: Term<'l>,
        expected: Term<'l>,
        new: Term<'l>,
    ) -> (Term<'l>, Term<'l>) {
        let inst = Inst { opcode: Opcode::CmpXchg, ty: Type::structure(&[new.ty, Type::I1], false), ..like };
        let result = self.emit(inst.with_access(like.access().at_offset(0)), &[address, expected, new]).parts();
        (result[0], result[1])
    }

    /// Gives the old value.
    fn update_in_loop(
        &'l self,
        like: Inst,
        address: Term<'l>,
        ty: Type,
        update: impl FnOnce(Term<'l>) -> Term<'l>,
    ) -> Term<'l> {
        // The first guess may be torn: the exchange checks it.
        let [old] = self.repeat([address.load(ty, Access::aligned(like.access().align()))], |[guess]| {
            let (old, replaced) = self.compare_exchange(like, address, guess, update(guess));
            ([old], !replaced)
        });
        old
    }

    /// An aligned `i128`, by the target's own instructions.
    fn access_pair(&'l self, inst: Inst, exchange: u64, address: Term<'l>, values: &[Term<'l>]) -> Term<'l> {
        let moves_whole =
            |inst, operands: &[Term<'l>]| self.types().is_register(HALVES) && self.selects(inst, operands);
        match *values {
            [expected, new] => {
                let exchange =
                    Inst::new(Opcode::MachineAccess, Type::structure(&[Type::I64; 2], false)).with_imm(exchange);
                let operands = self.collect([address].iter().chain(expected.parts()).chain(new.parts()).copied());
                let old = self.whole(Type::I128, self.unpack(self.insert(exchange, operands)).parts().iter().copied());
                self.whole(inst.ty, [old, old.icmp(IntPredicate::Eq, expected)])
            }
            [value] if moves_whole(inst, &[address, self.poison(HALVES)]) => {
                self.insert(inst, &[address, value.bitcast(HALVES)])
            }
            [value] => {
                self.update_in_loop(inst, address, Type::I128, |_| value);
                self.nothing()
            }
            _ if moves_whole(Inst { ty: HALVES, ..inst }, &[address]) => {
                self.insert(Inst { ty: HALVES, ..inst }, &[address]).bitcast(Type::I128)
            }
            _ => {
                let zero = self.int(Type::I128, 0);
                self.compare_exchange(inst, address, zero, zero).0
            }
        }
    }

    fn call_libatomic_for_pair(&'l self, inst: Inst, address: Term<'l>, values: &[Term<'l>]) -> Term<'l> {
        let (ty, order) = (Type::I128, self.int(Type::I32, SEQUENTIALLY_CONSISTENT));
        match *values {
            [expected, new] => {
                let (old, access) = (self.temporary(ty), Access::aligned(ty.align()));
                old.store(expected, access);
                let arguments = [address, old, new, order, order];
                let replaced = self.call_library("__atomic_compare_exchange_16", Type::I1, &arguments);
                self.whole(inst.ty, [old.load(ty, access), replaced])
            }
            [value] => self.call_library("__atomic_store_16", Type::VOID, &[address, value, order]),
            _ => self.call_library("__atomic_load_16", ty, &[address, order]),
        }
    }

    /// These functions take any alignment, and pass values through memory.
    fn call_libatomic_for_any_size(&'l self, inst: Inst, ty: Type, address: Term<'l>, values: &[Term<'l>]) -> Term<'l> {
        let (size, order) = (self.int(Type::I64, ty.size() as i64), self.int(Type::I32, SEQUENTIALLY_CONSISTENT));
        let (first, access) = (self.temporary(ty.array(2)), Access::aligned(ty.align()));
        values.iter().zip(0..).for_each(|(&value, index)| first.offset(index * ty.size()).store(value, access));
        match values.len() {
            0 => {
                self.call_library("__atomic_load", Type::VOID, &[size, address, first, order]);
                first.load(ty, access)
            }
            1 => self.call_library("__atomic_store", Type::VOID, &[size, address, first, order]),
            _ => {
                let arguments = [size, address, first, first.offset(ty.size()), order, order];
                let replaced = self.call_library("__atomic_compare_exchange", Type::I1, &arguments);
                self.whole(inst.ty, [first.load(ty, access), replaced])
            }
        }
    }
}
