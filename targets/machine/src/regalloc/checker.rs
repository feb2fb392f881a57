//! The symbolic checker: an independent proof that an allocation is right.
//!
//! It runs the allocated code on names instead of numbers. A state is a set of facts "this place holds that value";
//! moves copy facts, definitions and clobbers erase them, an edge gives each phi the places of its argument, and a join
//! keeps what all its edges agree on. Once nothing changes, every use must find its value where it looks for it.
//! Liveness serves only to forget facts, which can make the check stricter but never laxer.

use std::collections::{BTreeMap, BTreeSet};

use heddle_graph::liveness::Liveness;

use super::{Allocation, Move, Place};
use crate::code::{Code, Inst, Remat, Role, VReg};
use crate::flow::Flow;
use crate::reg::{RegSet, RegisterFile};

#[derive(Clone, Default, PartialEq)]
struct State(BTreeMap<Place, Vec<VReg>>);

impl State {
    fn values(&self, place: Place) -> Vec<VReg> {
        match place {
            Place::Constant(value) => vec![value],
            _ => self.0.get(&place).cloned().unwrap_or_default(),
        }
    }

    fn holds(&self, place: Place, value: VReg) -> bool {
        place == Place::Constant(value) || self.0.get(&place).is_some_and(|values| values.contains(&value))
    }

    fn apply(&mut self, moves: &[Move]) {
        for step in moves {
            self.0.insert(step.to, self.values(step.from));
        }
    }

    fn retain(&mut self, mut keep: impl FnMut(Place, VReg) -> bool) {
        self.0.retain(|&place, values| {
            values.retain(|&value| keep(place, value));
            !values.is_empty()
        });
    }
}

struct Checker<'a> {
    flow: &'a Flow,
    code: &'a Code,
    registers: &'a RegisterFile,
    allocation: &'a Allocation,
    liveness: &'a Liveness,
}

pub(super) fn check(
    flow: &Flow,
    code: &Code,
    registers: &RegisterFile,
    allocation: &Allocation,
    liveness: &Liveness,
) -> Result<(), String> {
    let checker = Checker { flow, code, registers, allocation, liveness };
    let mut entries: Vec<Option<State>> = vec![None; flow.blocks.len()];
    entries[0] = Some(State::default());
    let (mut pending, mut block) = (BTreeSet::from([0]), 0);
    // Sweeping in order lets a loop's changes gather before it is visited again.
    while let Some(&next) = pending.range(block..).next().or(pending.first()) {
        block = next;
        pending.remove(&block);
        let mut state = entries[block as usize].clone().unwrap_or_default();
        // Facts only ever disappear, so a fault that shows now would show in the end.
        for index in code.bodies[block as usize].insts.range() {
            state.apply(allocation.moves_before(index));
            checker
                .run(&mut state, &code.insts[index])
                .map_err(|fault| format!("block {block}, instruction {index}: {fault}"))?;
        }
        for edge in flow.blocks[block as usize].edges.range() {
            let (to, arriving) = (flow.edges[edge].to, checker.cross(state.clone(), edge as u32));
            let mut merged = entries[to as usize].clone().unwrap_or_else(|| arriving.clone());
            merged.retain(|place, value| arriving.holds(place, value));
            if entries[to as usize].as_ref() != Some(&merged) {
                entries[to as usize] = Some(merged);
                pending.insert(to);
            }
        }
    }
    allocation.moves.iter().try_for_each(|step| checker.check_move(step))
}

impl Checker<'_> {
    fn usable(&self, value: VReg) -> RegSet {
        self.registers.class(self.code.info(value).class) - (self.registers.preserved - self.allocation.saved)
    }

    fn check_move(&self, step: &Move) -> Result<(), String> {
        let fits = |place| match place {
            Place::Reg(reg) => self.usable(step.value).contains(reg),
            Place::Slot(offset) => {
                offset.saturating_add(self.code.info(step.value).bytes.into()) <= self.allocation.spill_bytes
            }
            Place::Constant(value) => self.code.info(value).remat != Remat::Never,
        };
        let is_direct = match (step.to, step.from) {
            (Place::Reg(_), _) | (Place::Slot(_), Place::Reg(_)) => true,
            (Place::Slot(_), Place::Constant(value)) => self.code.info(value).remat == Remat::Immediate,
            _ => false,
        };
        if is_direct && fits(step.to) && fits(step.from) { Ok(()) } else { Err(format!("{step:?} cannot be made")) }
    }

    fn run(&self, state: &mut State, inst: &Inst) -> Result<(), String> {
        let operands = self.code.operands_of(inst);
        let (mut read, mut read_late, mut folded) = (RegSet::EMPTY, RegSet::EMPTY, 0);
        for operand in operands {
            let is_folded = operand.reg.is_none() && operand.is_use() && operand.is_foldable();
            folded += u32::from(is_folded);
            let is_allowed = if operand.fixed.is_some() {
                operand.reg == operand.fixed
            } else {
                self.usable(operand.vreg).contains(operand.reg) || is_folded && folded == 1
            };
            if !is_allowed {
                return Err(format!("{operand:?} is not where it may be"));
            }
            if operand.is_use() {
                let place = if is_folded { self.allocation.memory_of(operand.vreg) } else { Place::Reg(operand.reg) };
                let is_readable = !is_folded
                    || matches!(place, Place::Slot(_))
                    || self.code.info(operand.vreg).remat == Remat::Loaded;
                if !is_readable || !state.holds(place, operand.vreg) {
                    return Err(format!("{:?} is not in {place:?}", operand.vreg));
                }
                read.insert(operand.reg);
                read_late |= if operand.role == Role::LateUse { RegSet::single(operand.reg) } else { RegSet::EMPTY };
            }
        }
        if !(read_late & inst.clobbers).is_empty() {
            return Err("a late use is clobbered".to_owned());
        }
        for reg in inst.clobbers.iter() {
            state.0.remove(&Place::Reg(reg));
        }
        if inst.is_call && !self.registers.half_preserved.is_empty() {
            let is_lost = |reg, value| self.registers.too_narrow_for(self.code.info(value).bytes).contains(reg);
            state.retain(|place, value| !matches!(place, Place::Reg(reg) if is_lost(reg, value)));
        }
        let mut written = RegSet::EMPTY;
        for operand in operands.iter().filter(|operand| !operand.is_use()) {
            let clobbers = if operand.fixed.is_none() { inst.clobbers } else { RegSet::EMPTY };
            if (written | clobbers | if operand.role == Role::EarlyDef { read } else { read_late })
                .contains(operand.reg)
            {
                return Err(format!("{operand:?} overlaps another operand"));
            }
            written.insert(operand.reg);
            // No fact about an earlier run of this definition is left: the value was not live on entry to the block.
            state.0.insert(Place::Reg(operand.reg), vec![operand.vreg]);
        }
        Ok(())
    }

    fn cross(&self, mut state: State, edge: u32) -> State {
        let to = self.flow.edges[edge as usize].to;
        state.apply(self.allocation.moves_on(edge));
        let phis: BTreeSet<VReg> = self.code.phis(to).iter().copied().collect();
        let renamed: BTreeSet<(VReg, VReg)> =
            self.code.arguments(edge).iter().copied().zip(self.code.phis(to).iter().copied()).collect();
        for values in state.0.values_mut().filter(|_| !phis.is_empty()) {
            let fed = values
                .iter()
                .flat_map(|&value| renamed.range((value, VReg(0))..(value, VReg::NONE)))
                .map(|pair| pair.1);
            *values = values.iter().copied().filter(|value| !phis.contains(value)).chain(fed).collect();
            values.sort_unstable();
        }
        state.retain(|_, value| self.liveness.is_live_in(value.0, to));
        state
    }
}
