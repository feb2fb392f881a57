//! The walk over each block's instructions, which gives every operand its register.
//!
//! Invariants: a live value is in at most one register, and is in its web's slot (or is a constant) unless that
//! register is *dirty*. So a clean register can be taken at no cost but the reload, and a value that is in no register
//! needs no attention until it is used.

use super::joins::Joins;
use super::moves::{ParallelMove, Resources, ScratchValues};
use super::plan::{Plan, WORTH_SAVING};
use super::ranges::{DEAD, LIVE_OUT, Ranges, Value};
use super::spills::Spills;
use super::{Move, Place};
use crate::code::{Code, Inst, Remat, Role, VReg};
use crate::flow::Flow;
use crate::reg::{Reg, RegSet, RegisterFile};

/// How many heirs are asked for a hint.
const MAX_HEIRS: usize = 4;

#[derive(Default)]
pub(super) struct Scratch {
    pub parallel: ParallelMove,
    pub joins: Joins,
    /// By block: whether it is on a way through the function that meets no call and no loop.
    light: Vec<bool>,
}

pub(super) struct Walk<'a> {
    pub flow: &'a Flow,
    pub code: &'a mut Code,
    pub registers: &'a RegisterFile,
    pub ranges: &'a mut Ranges,
    pub plan: &'a Plan,
    pub spills: &'a mut Spills,
    pub scratch: &'a mut Scratch,
    scratch_values: ScratchValues,
    pub holder: [VReg; Reg::LIMIT],
    pub occupied: RegSet,
    pub dirty: RegSet,
    /// The preserved registers that the function uses so far.
    pub saved: RegSet,
    /// Registers to stay out of, though they are homes: on a light path, saving them may be put off.
    pub deferred: RegSet,
    pub block: u32,
    pub position: u32,
}

impl<'a> Walk<'a> {
    #[expect(clippy::too_many_arguments)]
    pub fn new(
        flow: &'a Flow,
        code: &'a mut Code,
        registers: &'a RegisterFile,
        ranges: &'a mut Ranges,
        plan: &'a Plan,
        spills: &'a mut Spills,
        scratch: &'a mut Scratch,
        scratch_values: ScratchValues,
    ) -> Self {
        Self {
            flow,
            code,
            registers,
            ranges,
            plan,
            spills,
            scratch,
            scratch_values,
            holder: [VReg::NONE; Reg::LIMIT],
            occupied: RegSet::EMPTY,
            dirty: RegSet::EMPTY,
            saved: plan.saved,
            deferred: RegSet::EMPTY,
            block: 0,
            position: 0,
        }
    }

    /// Returns the preserved registers that may have been used.
    pub fn run(mut self) -> RegSet {
        self.find_light_blocks();
        self.scratch.joins.start(self.flow);
        for block in 0..self.flow.blocks.len() as u32 {
            self.block = block;
            self.position = self.ranges.positions[block as usize].start;
            self.deferred = self.deferred_at(block);
            self.enter_block();
            let insts = self.code.bodies[block as usize].insts;
            for index in insts.start..insts.end {
                self.position += 1;
                self.spills.site = index;
                if index + 1 == insts.end && self.plan.is_active && self.flow.blocks[block as usize].edges.len() > 1 {
                    self.send_values_home();
                }
                let inst = self.code.insts[index as usize];
                if inst.constrained {
                    let (inputs, outputs) = self.meet_constraints(&inst);
                    self.assign_operands(&inst, inputs, outputs);
                } else if !inst.operands.is_empty() {
                    self.assign_operands(&inst, RegSet::EMPTY, RegSet::EMPTY);
                }
            }
            self.leave_block();
        }
        self.release(self.occupied);
        self.repair_edges();
        self.saved
    }

    pub fn deferred_at(&self, block: u32) -> RegSet {
        if self.scratch.light[block as usize] { self.registers.preserved } else { RegSet::EMPTY }
    }

    fn find_light_blocks(&mut self) {
        let (flow, light) = (self.flow, &mut self.scratch.light);
        light.clear();
        for (index, block) in (0..).zip(&flow.blocks) {
            let is_plain = self.plan.is_active && block.region == 0 && !self.ranges.has_call[index as usize];
            let follows_light = |&edge: &u32| light[flow.edges[edge as usize].from as usize];
            light.push(is_plain && flow.incoming(index).iter().all(follows_light));
        }
        // A path that is still light where it joins another on the way out also counts.
        for index in (0..flow.blocks.len() as u32).rev() {
            let is_plain_exit = |to: u32| flow.outgoing(to).is_empty() && !self.ranges.has_call[to as usize];
            let edges = flow.outgoing(index);
            light[index as usize] &=
                edges.is_empty() || edges.iter().any(|edge| light[edge.to as usize] || is_plain_exit(edge.to));
        }
    }

    #[inline]
    pub fn value(&self, vreg: VReg) -> &Value {
        &self.ranges.values[vreg.index()]
    }

    #[inline]
    pub fn value_mut(&mut self, vreg: VReg) -> &mut Value {
        &mut self.ranges.values[vreg.index()]
    }

    /// Where the value is when it is in no register.
    #[inline]
    pub fn memory_of(&self, vreg: VReg) -> Place {
        let value = self.value(vreg);
        if value.is_constant { Place::Constant(vreg) } else { Place::Slot(value.web.0) }
    }

    #[inline]
    pub fn place_of(&self, vreg: VReg) -> Place {
        let reg = self.value(vreg).reg;
        if reg.is_some() { Place::Reg(reg) } else { self.memory_of(vreg) }
    }

    #[inline]
    pub fn occupy(&mut self, reg: Reg, vreg: VReg, dirty: bool) {
        let set = RegSet(1 << reg.index());
        self.holder[reg.index()] = vreg;
        self.occupied |= set;
        self.saved |= set & self.registers.preserved;
        if dirty {
            self.dirty |= set;
        }
        self.value_mut(vreg).reg = reg;
    }

    #[inline]
    pub fn release(&mut self, regs: RegSet) {
        for reg in (regs & self.occupied).iter() {
            self.value_mut(self.holder[reg.index()]).reg = Reg::NONE;
        }
        self.occupied -= regs;
        self.dirty -= regs;
    }

    /// Brings the slot of the value in `reg` up to date.
    fn clean(&mut self, reg: Reg) {
        if self.dirty.contains(reg) {
            self.dirty.remove(reg);
            let (frequency, region) = (self.flow.frequency(self.block), self.flow.region_of(self.block));
            self.spills.store(self.ranges, self.holder[reg.index()], reg, frequency, region);
        }
    }

    fn evict(&mut self, reg: Reg) {
        self.clean(reg);
        self.release(RegSet::single(reg));
    }

    /// Only notes the move.
    fn relocate(&mut self, from: Reg, to: Reg) {
        let (vreg, dirty) = (self.holder[from.index()], self.dirty.contains(from));
        self.release(RegSet::single(from));
        self.occupy(to, vreg, dirty);
    }

    fn move_now(&mut self, from: Reg, to: Reg) {
        self.spills.push(Move { to: Place::Reg(to), from: Place::Reg(from), value: self.holder[from.index()] });
        self.relocate(from, to);
    }

    /// Emits the pending parallel move, which must leave `kept` alone.
    pub fn flush_parallel_move(&mut self, kept: RegSet) {
        let free = (self.registers.all() - self.registers.preserved) - kept;
        let resources = Resources { code: self.code, registers: self.registers, scratch: self.scratch_values, free };
        self.scratch.parallel.resolve(resources, &mut |step| self.spills.push(step));
    }

    /// One move before a branch is better than one on each of the paths that follow.
    fn send_values_home(&mut self) {
        for reg in self.occupied.iter() {
            let value = self.value(self.holder[reg.index()]);
            let home = value.home;
            if home.is_some() && !(self.occupied | self.deferred).contains(home) && value.end > self.position {
                self.move_now(reg, home);
            }
        }
    }

    /// The homes and the wanted registers that `vreg` would be in the way of from here on.
    #[inline]
    pub fn reserved_against(&self, vreg: VReg, from: u32) -> (RegSet, RegSet) {
        self.plan.reserved(self.ranges, self.block, from, self.value(vreg).end)
    }

    /// Where the value, or one that takes over its register, wants to be.
    #[inline]
    fn wish_of(&self, mut vreg: VReg) -> Reg {
        for _ in 0..MAX_HEIRS {
            let value = self.value(vreg);
            if value.home.is_some() && !self.deferred.contains(value.home) {
                return value.home;
            }
            if value.hint.is_some() || value.heir == VReg::NONE {
                return value.hint;
            }
            vreg = value.heir;
        }
        Reg::NONE
    }

    /// Picks a register outside `forbidden` that `vreg` will hold from position `from`, and empties it. `tied` are
    /// the registers that save a move, and `locked` those whose values must not be moved.
    #[inline]
    fn take_register(&mut self, vreg: VReg, from: u32, forbidden: RegSet, locked: RegSet, tied: RegSet) -> Reg {
        let value = self.value(vreg);
        let allowed = self.registers.class(value.class) - forbidden;
        let free = allowed - self.occupied;
        let home = if self.deferred.contains(value.home) { Reg::NONE } else { value.home };
        if free.contains(home) {
            return home;
        }
        let is_lasting = || value.end == self.ranges.positions[self.block as usize].end;
        if home.is_some()
            && is_lasting()
            && (allowed - locked).contains(home)
            && self.clear_home(home, forbidden | locked)
        {
            return home;
        }
        let (taken, wanted) = self.reserved_against(vreg, from);
        let unclaimed = free - taken;
        let wish = self.wish_of(vreg);
        if (tied & unclaimed).contains(wish) {
            return wish;
        }
        if let Some(reg) = (tied & (unclaimed - wanted)).first() {
            return reg;
        }
        if unclaimed.contains(wish) {
            return wish;
        }
        if let Some(reg) = (tied & unclaimed).first() {
            return reg;
        }
        let volatile = unclaimed - self.registers.preserved;
        (volatile - wanted).first().unwrap_or_else(|| self.take_scarce_register(allowed, taken, wanted))
    }

    #[inline(never)]
    fn take_scarce_register(&mut self, allowed: RegSet, taken: RegSet, wanted: RegSet) -> Reg {
        let free = allowed - self.occupied;
        let unsaved = self.registers.preserved - self.saved;
        if let Some(reg) = (free - unsaved - taken).avoiding(self.deferred).avoiding(wanted).first() {
            return reg;
        }
        let victim = (allowed & self.occupied).iter().max_by_key(|&reg| self.eviction_merit(reg));
        // A copy that nothing in this block will read, and that the plan does not count on, is as good as a free one.
        let is_idle = |reg: Reg| {
            let value = self.value(self.holder[reg.index()]);
            value.next == LIVE_OUT && value.home.is_none() && !self.dirty.contains(reg)
        };
        let usable = if self.is_worth_saving_for() || victim.is_none() { free } else { free - unsaved };
        match (victim, usable.avoiding(taken).first()) {
            (Some(reg), None) => self.evict(reg),
            (Some(reg), _) if is_idle(reg) => self.evict(reg),
            (_, reg) => return reg.expect("an instruction needs no more registers than there are"),
        }
        victim.unwrap_or(Reg::NONE)
    }

    /// Whether this block runs often enough to justify saving one more preserved register.
    fn is_worth_saving_for(&self) -> bool {
        self.flow.frequency(self.block) >= WORTH_SAVING
    }

    /// Belady's rule, the furthest next use, with a bonus where no store is needed.
    fn eviction_merit(&self, reg: Reg) -> u32 {
        let value = self.value(self.holder[reg.index()]);
        let remaining = self.ranges.positions[self.block as usize].end - self.position;
        let distance = match value.next {
            LIVE_OUT if value.home.is_some() => remaining + 4,
            LIVE_OUT => 4 * remaining + 64,
            next => next.saturating_sub(self.position),
        };
        if self.dirty.contains(reg) { distance } else { distance.saturating_mul(3) }
    }

    /// Moves or evicts the value in `home` unless it is at home there itself.
    #[inline(never)]
    fn clear_home(&mut self, home: Reg, forbidden: RegSet) -> bool {
        let squatter = self.holder[home.index()];
        let value = self.value(squatter);
        if value.home == home {
            return false;
        }
        let free =
            self.registers.class(value.class) - self.occupied - forbidden - (self.registers.preserved - self.saved);
        let (taken, wanted) = self.reserved_against(squatter, self.position);
        let refuge = if free.contains(value.home) { Some(value.home) } else { (free - taken).avoiding(wanted).first() };
        let is_needed = value.next != LIVE_OUT || value.home.is_some() || self.dirty.contains(home);
        match refuge {
            Some(refuge) if is_needed => self.move_now(home, refuge),
            _ if value.next == LIVE_OUT => self.evict(home),
            _ => return false,
        }
        true
    }

    /// Fills the fixed inputs, and takes the values that outlive the instruction out of its way. Returns the registers
    /// that it reads and those that it overwrites.
    fn meet_constraints(&mut self, inst: &Inst) -> (RegSet, RegSet) {
        let (mut inputs, mut outputs) = (RegSet::EMPTY, inst.clobbers & self.registers.all());
        // The registers that already hold their input, that hold a value used freely, and one used late.
        let (mut in_place, mut flexible, mut late, mut dying) =
            (RegSet::EMPTY, RegSet::EMPTY, RegSet::EMPTY, RegSet::EMPTY);
        for index in inst.operands.range() {
            let operand = self.code.operands[index];
            if !operand.is_use() {
                outputs.insert(operand.fixed);
                continue;
            }
            let reg = self.value(operand.vreg).reg;
            self.value_mut(operand.vreg).next = operand.next;
            if operand.next == DEAD {
                dying.insert(reg);
            }
            if operand.fixed.is_none() {
                flexible.insert(reg);
                late.insert(if operand.role == Role::LateUse { reg } else { Reg::NONE });
                continue;
            }
            inputs.insert(operand.fixed);
            self.code.operands[index].reg = operand.fixed;
            if reg == operand.fixed {
                in_place.insert(reg);
            } else {
                self.scratch.parallel.add(Place::Reg(operand.fixed), self.place_of(operand.vreg), operand.vreg);
            }
        }
        self.saved |= (inputs | outputs) & self.registers.preserved;
        self.release(dying - flexible);
        if inst.is_call {
            for reg in (self.occupied & self.registers.half_preserved).iter() {
                outputs |= RegSet::single(reg) & self.too_narrow_for(self.holder[reg.index()]);
            }
        }

        let overwritten = inputs - in_place;
        for reg in (self.occupied & (overwritten | (outputs - (dying - late)))).iter() {
            let vreg = self.holder[reg.index()];
            let survives = !(dying - late).contains(reg);
            let closed = if survives { inputs | outputs } else { inputs };
            if let Some(refuge) = self.find_refuge(reg, closed, flexible, inst.is_call && survives) {
                self.scratch.parallel.add(Place::Reg(refuge), Place::Reg(reg), vreg);
                self.relocate(reg, refuge);
                flexible.insert(refuge);
            } else if (overwritten | late).contains(reg) {
                self.evict(reg);
            } else {
                self.clean(reg);
            }
        }
        self.flush_parallel_move(self.occupied | inputs);
        (inputs, outputs)
    }

    fn too_narrow_for(&self, vreg: VReg) -> RegSet {
        self.registers.too_narrow_for(self.code.info(vreg).bytes)
    }

    /// An empty register outside `closed` that is worth moving the value in `reg` to.
    fn find_refuge(&mut self, reg: Reg, closed: RegSet, locked: RegSet, across_call: bool) -> Option<Reg> {
        let vreg = self.holder[reg.index()];
        let value = *self.value(vreg);
        let mut open = self.registers.class(value.class) - closed;
        if across_call && !self.registers.half_preserved.is_empty() {
            open -= self.too_narrow_for(vreg);
        }
        if (open - locked).contains(value.home)
            && across_call
            && self.occupied.contains(value.home)
            && self.value(self.holder[value.home.index()]).home != value.home
        {
            self.evict(value.home);
        }
        let free = open - self.occupied;
        if free.contains(value.home) {
            return Some(value.home);
        }
        let is_dirty = self.dirty.contains(reg);
        if !is_dirty && (across_call || value.is_constant || value.next == LIVE_OUT && value.home.is_none()) {
            return None;
        }
        let unsaved = self.registers.preserved - self.saved;
        // Saving a register costs what this one spill would, and it then serves again.
        let may_save = is_dirty && !across_call && self.plan.is_active && self.is_worth_saving_for();
        let free = if may_save { free } else { free - unsaved };
        if free.is_empty() {
            return None;
        }
        let (taken, wanted) = self.reserved_against(vreg, self.position);
        if across_call && value.end == self.ranges.positions[self.block as usize].end && value.next == LIVE_OUT {
            return None;
        }
        (free - taken).avoiding(unsaved).avoiding(wanted).first()
    }

    /// Gives registers to the operands that are not fixed, and notes what the instruction does to all of them.
    #[inline]
    fn assign_operands(&mut self, inst: &Inst, inputs: RegSet, outputs: RegSet) {
        let (mut locked, mut late, mut dying, mut tied) = (inputs, RegSet::EMPTY, RegSet::EMPTY, RegSet::EMPTY);
        let (mut is_missing, mut first_result) = (false, inst.operands.end);
        for (index, operand) in (inst.operands.start..).zip(&self.code.operands[inst.operands.range()]) {
            if !operand.is_use() {
                first_result = first_result.min(index);
            } else if operand.fixed.is_none() {
                let reg = self.ranges.values[operand.vreg.index()].reg;
                is_missing |= reg.is_none();
                locked.insert(reg);
            }
        }
        if is_missing {
            locked = self.reload_operands(inst, locked, outputs);
        }
        for operand in self.code.operands[inst.operands.range()].iter_mut().filter(|operand| operand.is_use()) {
            let value = &mut self.ranges.values[operand.vreg.index()];
            value.next = operand.next;
            if operand.fixed.is_none() {
                operand.reg = value.reg;
            }
            if operand.role == Role::LateUse {
                late.insert(operand.reg);
            }
            if operand.next == DEAD {
                let held_in = RegSet::single(value.reg);
                dying |= held_in;
                if operand.is_tied() {
                    tied |= held_in;
                }
            }
        }
        self.release(dying | outputs);

        let (mut written, mut unused) = (outputs, RegSet::EMPTY);
        for index in first_result as usize..inst.operands.end as usize {
            let operand = self.code.operands[index];
            if operand.is_use() {
                continue;
            }
            let reg = if operand.fixed.is_some() {
                operand.fixed
            } else {
                let forbidden = written | if operand.role == Role::EarlyDef { locked } else { late };
                self.take_register(operand.vreg, self.position, forbidden, locked, tied)
            };
            self.code.operands[index].reg = reg;
            self.occupy(reg, operand.vreg, true);
            let value = self.value_mut(operand.vreg);
            (value.next, value.defined_in) = (operand.next, reg);
            written.insert(reg);
            unused.insert(if operand.next == DEAD { reg } else { Reg::NONE });
        }
        self.release(unused);
    }

    /// Loads the operands that are in no register, except one that the instruction had better read from memory.
    fn reload_operands(&mut self, inst: &Inst, mut locked: RegSet, outputs: RegSet) -> RegSet {
        let mut has_folded = false;
        for index in inst.operands.range().rev() {
            let operand = self.code.operands[index];
            if !operand.is_use() || operand.fixed.is_some() || self.value(operand.vreg).reg.is_some() {
                continue;
            }
            let mentions = || self.code.operands_of(inst).iter().filter(|other| other.vreg == operand.vreg);
            if operand.is_foldable()
                && !has_folded
                && self.should_fold(operand.vreg, operand.next)
                && mentions().count() == 1
            {
                has_folded = true;
                continue;
            }
            let is_late = mentions().any(|other| other.role == Role::LateUse);
            let forbidden = if is_late { locked | outputs } else { locked };
            let reg = self.take_register(operand.vreg, self.position - 1, forbidden, locked | outputs, RegSet::EMPTY);
            self.spills.push(Move { to: Place::Reg(reg), from: self.memory_of(operand.vreg), value: operand.vreg });
            self.occupy(reg, operand.vreg, false);
            locked.insert(reg);
        }
        locked
    }

    fn should_fold(&self, vreg: VReg, next: u32) -> bool {
        let value = self.value(vreg);
        let is_crowded = || (self.registers.class(value.class) - self.occupied - self.registers.preserved).is_empty();
        matches!(self.code.info(vreg).remat, Remat::Never | Remat::Loaded)
            && (next == DEAD || value.home.is_none() && (next == LIVE_OUT || is_crowded()))
    }
}
