//! Loads and stores: alone, in pairs, and with the step of their pointer. Thread-local variables.

use heddle_aarch64_isa::{Word, Writeback, op, relocation};
use heddle_machine::code::VReg;
use heddle_machine::reg::{Class, Reg, RegSet, bytes_of};
use heddle_plugin::code::RelocKind;
use heddle_plugin::{AtomicOrdering, Effects, Inst, Opcode, Symbol, ThreadLocalModel, Type, Value};

use super::Selector;
use super::build::{SPARE, Virtual, ZERO, index_of};
use super::intrinsic::THREAD_POINTER;
use crate::isa::{Address, Arg, Base, Control, Library, Step, access_row};
use crate::registers::{X0, X1};

/// How many instructions may stand between two accesses that become one, or between an access and its pointer's step.
const MAX_DISTANCE: usize = 12;

#[inline]
pub fn row_for(ty: Type, is_load: bool) -> Word {
    access_row(Class::of(ty) == Class::Float, bytes_of(ty), is_load)
}

impl Selector<'_, '_> {
    pub(super) fn select_load(&mut self, load: Value, inst: Inst) {
        let (pointer, row) = (self.function.operand(load, 0), row_for(inst.ty, true));
        if !inst.is_plain_access() {
            return match inst.access().ordering {
                AtomicOrdering::Acquire | AtomicOrdering::SeqCst => self.load_acquiring(load, inst),
                _ => {
                    let to = self.write(load);
                    self.access_through(row, to, pointer, true);
                }
            };
        }
        match self.take_companion(load) {
            Some(second) if self.function.opcode(second) == Opcode::Load => {
                let registers = [self.write(load), self.write(second)];
                self.access_pair(row, [load, second], registers);
            }
            None if let Some(first) = self.neighbour_of(load, row) => {
                self.vreg(first);
                self.companions.push((first, load));
            }
            step => self.access_stepping(load, row, step, |this| this.write(load)),
        }
    }

    /// Defines a value by a load that its instruction has taken over.
    pub(super) fn define_by_load(&mut self, result: impl Virtual, row: Word, load: Value) {
        let to = self.write(result);
        self.access_through(row, to, self.function.operand(load, 0), false);
    }

    pub(super) fn select_store(&mut self, store: Value, inst: Inst) {
        if matches!(inst.access().ordering, AtomicOrdering::Release | AtomicOrdering::SeqCst) {
            return self.store_releasing(store);
        }
        let [pointer, value] = self.function.operand_array(store);
        let (row, value) = self.stored(value);
        let step = self.take_companion(store);
        if !inst.is_plain_access() {
            let from = self.read_stored(value);
            self.access_through(row, from, pointer, true);
        } else if step.is_none()
            && let Some(first) = self.neighbour_of(store, row)
        {
            self.known[first.index()].is_absorbed = true;
            let registers = [self.stored(self.function.operand(first, 1)).1, value].map(|it| self.read_stored(it));
            self.access_pair(row, [first, store], registers);
        } else {
            self.access_stepping(store, row, step, |this| this.read_stored(value));
        }
    }

    /// The row that stores a value, and what it is best stored from. `None` is the zero register.
    fn stored(&self, value: Value) -> (Word, Option<Value>) {
        let (function, inst) = (self.function, self.function.inst(value));
        let (bytes, source) = (bytes_of(inst.ty), || function.operand(value, 0));
        let origin = match inst.opcode {
            Opcode::Const if inst.imm == 0 => return (access_row(false, bytes, false), None),
            Opcode::Bitcast if function.use_count(value) == 1 => source(),
            Opcode::ExtractElement
                if function.use_count(value) == 1 && function.const_bits(function.operand(value, 1)) == Some(0) =>
            {
                source()
            }
            _ => value,
        };
        (access_row(Class::of(function.ty(origin)) == Class::Float, bytes, false), Some(origin))
    }

    fn read_stored(&mut self, value: Option<Value>) -> Arg {
        value.map_or(ZERO, |value| self.read(value))
    }

    /// The low `bytes` of a value, to an address that has no index.
    pub(super) fn store_bytes(&mut self, address: Address<VReg>, value: Value, bytes: u8) {
        let from = self.source(value);
        self.access(access_row(Class::of(self.function.ty(value)) == Class::Float, bytes, false), from, address);
    }

    fn take_companion(&mut self, access: Value) -> Option<Value> {
        let at = self.companions.iter().position(|pair| pair.0 == access)?;
        Some(self.companions.swap_remove(at).1)
    }

    /// Whether an earlier access is still free to take on more work.
    fn is_single(&self, access: Value) -> bool {
        let (function, inst) = (self.function, self.function.inst(access));
        // Such a user does the load itself.
        let folds = |user| matches!(function.opcode(user), Opcode::SExt | Opcode::Bitcast | Opcode::Machine);
        let is_needed =
            || self.is_demanded(access) || !function.users(access).take(2).all(folds) || function.use_count(access) > 2;
        inst.is_plain_access()
            && !self.known[access.index()].is_absorbed
            && self.companions.iter().all(|pair| pair.0 != access)
            && (inst.opcode == Opcode::Store || is_needed())
    }

    /// The instructions just before this one, nearest first, if the function is optimised.
    fn preceding(&self, value: Value) -> impl Iterator<Item = Value> + use<'_> {
        let before = std::iter::successors(self.function.previous(value), |&at| self.function.previous(at));
        before.take(if self.options.optimize { MAX_DISTANCE } else { 0 })
    }

    /// An earlier access by the same row to the memory next door. A load moves up to it, and it moves down to a store.
    fn neighbour_of(&mut self, access: Value, row: Word) -> Option<Value> {
        let (function, pair, bytes) = (self.function, row.paired()?, 1 << row.scale());
        let (base, offset) = self.split_offset(function.operand(access, 0), bytes);
        // The accesses that are passed on the way, which an earlier store would pass as well.
        let (mut at, mut passed) = (access, smallvec::SmallVec::<[(i32, i32); 4]>::new());
        for _ in 0..if self.options.optimize { MAX_DISTANCE } else { 0 } {
            at = function.previous(at)?;
            let inst = function.inst(at);
            let (other_row, is_load) = match inst.opcode {
                Opcode::Load | Opcode::Store if !inst.is_plain_access() => return None,
                Opcode::Load => (row_for(inst.ty, true), true),
                Opcode::Store => (self.stored(function.operand(at, 1)).0, false),
                Opcode::PtrAdd | Opcode::Add | Opcode::ICmp => continue,
                _ if function.effects(at).intersects(Effects::READS | Effects::WRITES | Effects::DIVERGES) => {
                    return None;
                }
                _ => continue,
            };
            let size = 1 << other_row.scale();
            let (other_base, start) = self.split_offset(function.operand(at, 0), size);
            let overlaps = |&(other, length): &(i32, i32)| other < start + size && start < other + length;
            if other_base == base && other_row == row && start.abs_diff(offset) == bytes as u32 {
                let is_in_reach = pair.with_pair_offset(start.min(offset).into(), Writeback::Never).is_some();
                return (is_in_reach && self.is_single(at) && (is_load || !passed.iter().any(overlaps))).then_some(at);
            }
            if is_load && row.is_load() {
                continue;
            }
            if other_base != base || row.is_load() && overlaps(&(offset, bytes)) {
                return None;
            }
            passed.push((start, size));
        }
        None
    }

    fn access_pair(&mut self, row: Word, accesses: [Value; 2], mut registers: [Arg; 2]) {
        let [(base, first), (_, second)] =
            accesses.map(|it| self.split_offset(self.function.operand(it, 0), 1 << row.scale()));
        if second < first {
            registers.reverse();
        }
        let address = self.address_from(base, first.min(second));
        let memory = index_of(self.memory(address));
        self.step(Step::Pair { word: row, registers: registers.map(Into::into), memory });
    }

    /// Leaves a pointer's step to the access just before it, if that is the last to use the old pointer.
    pub(super) fn join_earlier_access(&mut self, step: Value, base: Value, offset: i32) -> bool {
        let function = self.function;
        if !(-256..256).contains(&offset) || function.is_constant(base) || function.opcode(base) == Opcode::Alloca {
            return false;
        }
        let is_near = |&operand: &Value| {
            operand == base || function.opcode(operand) == Opcode::PtrAdd && function.operand(operand, 0) == base
        };
        let Some(access) = self.preceding(step).find(|&at| function.operands(at).iter().take(4).any(is_near)) else {
            return false;
        };
        let joins = matches!(function.opcode(access), Opcode::Load | Opcode::Store)
            && function.operand(access, 0) == base
            && function.use_count(base) <= 3
            && self.is_single(access)
            && self.split_offset(base, 1).0 == base;
        if joins {
            if function.opcode(access) == Opcode::Load {
                self.vreg(access);
            }
            self.companions.push((access, step));
        }
        joins
    }

    /// The step that gives an access its pointer, if the access is the first to use that and so can take the step.
    fn step_before(&mut self, access: Value) -> Option<Value> {
        let (function, step) = (self.function, self.function.operand(access, 0));
        let is_candidate = function.opcode(step) == Opcode::PtrAdd
            && self.is_demanded(step)
            && self.constant_offset(step).is_some_and(|offset| (-256..256).contains(&offset))
            && !self.known[step.index()].is_demoted
            && self.known[step.index()].scope == heddle_machine::NONE
            && function.operands(access).get(1) != Some(&step)
            && self.split_offset(step, 1).0 == step;
        let stop = |&at: &Value| at == step || function.operands(at).len() > 4 || function.operands(at).contains(&step);
        is_candidate.then(|| self.preceding(access).find(stop)).flatten().filter(|&at| at == step)
    }

    /// An access that is followed by the step `after`, or else perhaps takes the step before it.
    fn access_stepping(
        &mut self,
        access: Value,
        row: Word,
        after: Option<Value>,
        register: impl FnOnce(&mut Self) -> Arg,
    ) {
        let Some(step) = after.or_else(|| self.step_before(access)) else {
            let register = register(self);
            return self.access_through(row, register, self.function.operand(access, 0), false);
        };
        self.known[step.index()].is_absorbed = true;
        let offset = self.constant_offset(step).expect("a step is constant") as i16;
        let base = self.function.operand(step, 0);
        let (base, to) = (self.read_tied(base), self.write(step));
        // Only the first result is tied, and what is stored must not be in its register.
        let register = register(self);
        self.late(register);
        let writeback = if after.is_some() { Writeback::After } else { Writeback::Before };
        self.step(Step::Advance {
            word: row,
            register: register.into(),
            to: to.into(),
            base: base.into(),
            offset,
            writeback,
        });
    }

    pub(super) fn select_prefetch(&mut self, value: Value, inst: Inst) {
        let (locality, is_write) = (inst.imm as u8 & 3, inst.imm & 4 != 0);
        // The level of cache, or with no locality the lowest bit, which asks for streaming.
        let operation = u8::from(is_write) << 4 | if locality == 0 { 1 } else { (3 - locality) << 1 };
        let address = self.address_of(self.function.operand(value, 0));
        self.access(op::PRFM, Arg::Reg(Reg(operation)), address);
    }

    fn relocated(&mut self, word: Word, registers: [Arg; 2], kind: RelocKind, symbol: Symbol) {
        self.step(Step::Relocated { word, fields: registers.map(Into::into), kind, symbol });
    }

    /// The most direct model that is right for a variable. An executable knows more than the IR states.
    fn thread_local_model(&self, variable: Symbol) -> ThreadLocalModel {
        let info = self.function.symbol_info(variable);
        let is_executable = !self.options.is_pic || self.function.flag("PIE Level").is_some_and(|level| level != 0);
        match info.thread_local {
            _ if is_executable && info.is_dso_local() && info.is_defined() => ThreadLocalModel::LocalExec,
            ThreadLocalModel::GeneralDynamic | ThreadLocalModel::LocalDynamic if is_executable => {
                ThreadLocalModel::InitialExec
            }
            stated => stated,
        }
    }

    pub(super) fn select_thread_local(&mut self, value: Value) {
        let address = self.function.inst(self.function.operand(value, 0));
        if address.opcode != Opcode::Address {
            return self.refuse("`llvm.threadlocal.address` of anything but a variable");
        }
        let ((variable, offset), add, load) = (address.address(), op::ADD_IMM.wide(true), op::LDR_X.scaled());
        let model = self.thread_local_model(variable);
        // Code that is linked in memory has neither a place in the threads' static blocks nor descriptors.
        let calls = self.function.flag("heddle.tls-get-addr").is_some();
        let is_dynamic = calls || !matches!(model, ThreadLocalModel::LocalExec | ThreadLocalModel::InitialExec);
        let to = if is_dynamic { self.write_at(value, X0) } else { self.write(value) };
        if calls {
            self.relocated(op::ADRP, [to, Arg::NONE], relocation::TLS_ARGUMENT_PAGE, variable);
            self.relocated(add, [to, to], relocation::TLS_ARGUMENT_LOW, variable);
            let callee = self.library(Library::TlsGetAddr);
            self.mark_as_call();
            self.step(Control::Call { callee, unwind: None });
        } else if model == ThreadLocalModel::LocalExec {
            self.op(op::MRS.at(5, THREAD_POINTER), [to]);
            self.relocated(add.at(22, 1), [to, to], relocation::TLS_OFFSET_HIGH, variable);
            self.relocated(add, [to, to], relocation::TLS_OFFSET_LOW, variable);
        } else {
            if is_dynamic {
                // The descriptor's function changes no register but `x0`.
                self.pending.clobbers |= RegSet::single(X1);
                self.use_link_register();
                self.relocated(op::ADRP, [to, Arg::NONE], relocation::TLS_DESCRIPTOR_PAGE, variable);
                self.relocated(load, [Arg::Reg(X1), to], relocation::TLS_DESCRIPTOR_LOAD, variable);
                self.relocated(add, [to, to], relocation::TLS_DESCRIPTOR_ADD, variable);
                self.relocated(op::BLR, [Arg::NONE, Arg::Reg(X1)], relocation::TLS_DESCRIPTOR_CALL, variable);
            } else {
                self.relocated(op::ADRP, [to, Arg::NONE], relocation::TLS_GOT_PAGE, variable);
                self.relocated(load, [to, to], relocation::TLS_GOT_LOW, variable);
            }
            self.op(op::MRS.at(5, THREAD_POINTER), [SPARE]);
            self.op(op::ADD.wide(true), [to, SPARE, to]);
        }
        if offset != 0 {
            let memory = index_of(self.indexed(to, None, offset));
            self.step(Step::AddressOf { to: to.into(), memory });
        }
    }

    /// Says that the instruction overwrites `x30`, which the prologue must therefore have saved.
    pub(super) fn use_link_register(&mut self) {
        self.program.needs.calls = true;
        self.memory_from(Address::new(Base::Outgoing, 0));
    }
}
