//! Atomic operations: one instruction with LSE, and else a loop of an exclusive load and store.
//!
//! A loop is one machine instruction, so that no spill can come between the two and make the store fail for ever.

use heddle_aarch64_isa::{Cond, Extend, op};
use heddle_machine::reg::{Class, Reg, RegSet, bytes_of};
use heddle_plugin::{AtomicOp as A, AtomicOrdering as Order, Inst, Opcode, Value};

use super::Selector;
use super::build::{SPARE, is_wide};
use crate::isa::{Arg, Control, Goal, Test};

/// The operands of `dmb` for the inner shareable domain: after loads, and after all accesses.
const AFTER_LOADS: u32 = 9;
const AFTER_ALL: u32 = 11;

/// Whether an ordering acquires, and whether it releases, each as a bit.
fn bits_of(order: Order) -> (u32, u32) {
    let is_both = matches!(order, Order::AcqRel | Order::SeqCst);
    ((is_both || order == Order::Acquire).into(), (is_both || order == Order::Release).into())
}

impl Selector<'_, '_> {
    pub(super) fn load_acquiring(&mut self, load: Value, inst: Inst) {
        let row = if self.features.has_rcpc && inst.access().ordering == Order::Acquire { op::LDAPR } else { op::LDAR };
        let [pointer] = self.function.operand_array(load).map(|it| self.read(it));
        self.define(load, row.sized(bytes_of(inst.ty).into()), [pointer]);
    }

    pub(super) fn store_releasing(&mut self, store: Value) {
        let [pointer, value] = self.function.operand_array(store);
        let registers = [self.source(value), self.read(pointer)];
        self.act(op::STLR.sized(bytes_of(self.function.ty(value)).into()), registers);
    }

    pub(super) fn select_atomic(&mut self, value: Value, inst: Inst) {
        match inst.opcode {
            Opcode::Fence if inst.access().is_single_threaded() => {}
            Opcode::Fence => {
                self.act(
                    op::DMB.at(8, if inst.access().ordering == Order::Acquire { AFTER_LOADS } else { AFTER_ALL }),
                    [],
                );
            }
            Opcode::CmpXchg => self.compare_and_exchange(value, inst),
            _ if self.features.has_lse && inst.access().op != A::Nand => self.update_at_once(value, inst),
            _ => self.update_in_loop(value, inst),
        }
    }

    fn update_at_once(&mut self, value: Value, inst: Inst) {
        let (access, [pointer, operand]) = (inst.access(), self.function.operand_array(value));
        let (row, preparation) = match access.op {
            A::Xchg => (op::SWP, None),
            A::Add => (op::LDADD, None),
            A::Sub => (op::LDADD, Some(op::NEG)),
            A::And => (op::LDCLR, Some(op::MVN)),
            A::Or => (op::LDSET, None),
            A::Xor => (op::LDEOR, None),
            A::Max => (op::LDSMAX, None),
            A::Min => (op::LDSMIN, None),
            A::UMax => (op::LDUMAX, None),
            _ => (op::LDUMIN, None),
        };
        // The old value always goes to a real register: a load into the zero register would not acquire.
        let (pointer, mut operand, old) = (self.read(pointer), self.source(operand), self.write(value));
        if let Some(row) = preparation {
            self.op(row.wide(is_wide(inst.ty)), [SPARE, Arg::NONE, operand]);
            operand = SPARE;
        }
        let (acquires, releases) = bits_of(access.ordering);
        self.act(row.sized(bytes_of(inst.ty).into()).at(23, acquires).at(22, releases), [old, pointer, operand]);
    }

    /// Goes back to a label if the exclusive store has failed, which it says in the scratch register.
    fn retry(&mut self, label: u32) {
        self.step(Control::JumpIf(Test { word: op::CBNZ, register: SPARE.into() }, Goal::Local(label)));
    }

    fn update_in_loop(&mut self, value: Value, inst: Inst) {
        let (access, [pointer, operand]) = (inst.access(), self.function.operand_array(value));
        let (bytes, wide, (acquires, releases)) =
            (bytes_of(inst.ty).into(), is_wide(inst.ty), bits_of(access.ordering));
        let (is_ordered, is_signed) =
            (matches!(access.op, A::Max | A::Min | A::UMax | A::UMin), matches!(access.op, A::Max | A::Min));
        let operand = if is_ordered { self.extended(operand, false, is_signed) } else { self.vreg(operand) };
        let (pointer, operand, old) = (self.read(pointer), self.read(operand), self.write_early(value));
        let (new, again) = (if access.op == A::Xchg { operand } else { self.temporary(Class::Int) }, self.new_label());
        self.step(Control::Bind(again));
        self.act(op::LDXR.sized(bytes).at(15, acquires), [old, pointer]);
        if is_ordered {
            self.act(op::CMP.wide(wide).extended(Extend::new(8 * bytes, is_signed), 0), [Arg::NONE, operand, old]);
        }
        let row = match access.op {
            A::Add => Some(op::ADD),
            A::Sub => Some(op::SUB),
            A::And | A::Nand => Some(op::AND),
            A::Or => Some(op::ORR),
            A::Xor => Some(op::EOR),
            A::Max => Some(op::CSEL.cond(Cond::LT)),
            A::Min => Some(op::CSEL.cond(Cond::GT)),
            A::UMax => Some(op::CSEL.cond(Cond::LO)),
            A::UMin => Some(op::CSEL.cond(Cond::HI)),
            _ => None,
        };
        if let Some(row) = row {
            self.op(row.wide(wide), [new, old, operand]);
        }
        if access.op == A::Nand {
            self.op(op::MVN.wide(wide), [new, Arg::NONE, new]);
        }
        self.act(op::STXR.sized(bytes).at(15, releases), [new, pointer, SPARE]);
        self.retry(again);
    }

    fn compare_and_exchange(&mut self, value: Value, inst: Inst) {
        let [pointer, expected, new] = self.function.operand_array(value);
        let (ty, (acquires, releases)) = (self.function.ty(new), bits_of(inst.access().ordering));
        let (bytes, old) = (u32::from(bytes_of(ty)), self.member(value, 0));
        let (pointer, expected, new, old) =
            (self.read(pointer), self.source(expected), self.source(new), self.write_early(old));
        let comparison = op::CMP.wide(is_wide(ty)).extended(Extend::new(8 * bytes, false), 0);
        if self.features.has_lse {
            self.copy(old, expected);
            self.act(op::CAS.sized(bytes).at(22, acquires).at(15, releases), [new, pointer, old]);
            self.act(comparison, [Arg::NONE, old, expected]);
        } else {
            let [again, differs, done] = [(); 3].map(|()| self.new_label());
            self.step(Control::Bind(again));
            self.act(op::LDXR.sized(bytes).at(15, acquires), [old, pointer]);
            self.act(comparison, [Arg::NONE, old, expected]);
            self.step(Control::JumpIf(Cond::NE.into(), Goal::Local(differs)));
            self.act(op::STXR.sized(bytes).at(15, releases), [new, pointer, SPARE]);
            self.step(Control::JumpIf(Test { word: op::CBZ, register: SPARE.into() }, Goal::Local(done)));
            self.step(Control::Jump(Goal::Local(again)));
            self.step(Control::Bind(differs));
            self.act(op::CLREX, []);
            self.step(Control::Bind(done));
        }
        if let Some(replaced) = self.demanded_member(value, 1) {
            self.define_truth(replaced, Cond::EQ);
        }
    }

    /// See [`Target::exchange_pair`](heddle_legalize::Target::exchange_pair). It both acquires and releases.
    pub(super) fn exchange_pair(&mut self, value: Value) {
        let [pointer, halves @ ..] = self.function.operand_array::<5>(value);
        let (old, pointer) = ([self.member(value, 0), self.member(value, 1)], self.read(pointer));
        if self.features.has_lse {
            // The instruction takes two even pairs of registers.
            let [expected, _, new, _] = [0, 1, 2, 3].map(|at| self.read_at(halves[at], Reg(at as u8)));
            _ = [0, 1].map(|at| self.write_at(old[at], Reg(at as u8)));
            self.pending.clobbers |= RegSet::of(&[Reg(0), Reg(1)]);
            self.late(pointer);
            return self.act(op::CASP.at(22, 1).at(15, 1), [new, pointer, expected]);
        }
        let ([low, high, new_low, new_high], old) =
            (halves.map(|half| self.source(half)), old.map(|half| self.write_early(half)));
        let (stored, again) = ([(); 2].map(|()| self.temporary(Class::Int)), self.new_label());
        self.step(Control::Bind(again));
        self.act(op::LDAXP.sized(8), [old[0], pointer, Arg::NONE, old[1]]);
        self.act(op::CMP.wide(true), [Arg::NONE, old[0], low]);
        self.act(op::CCMP.wide(true).cond(Cond::EQ), [Arg::NONE, old[1], high]);
        // Only a store that succeeds shows that the halves were read together, so the old value is written back.
        for (stored, (new, old)) in stored.into_iter().zip([(new_low, old[0]), (new_high, old[1])]) {
            self.op(op::CSEL.wide(true).cond(Cond::EQ), [stored, new, old]);
        }
        self.act(op::STLXP.sized(8), [stored[0], pointer, SPARE, stored[1]]);
        self.retry(again);
    }
}
