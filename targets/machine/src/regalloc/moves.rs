//! Puts a parallel move in order.
//!
//! A move is ready once no other still reads its destination. When none is ready, what remains are disjoint cycles,
//! each opened by setting one value aside. Constants come last, since nothing overwrites them.

use super::{Move, Place};
use crate::NONE;
use crate::code::{Code, Remat, VReg};
use crate::reg::{Class, Reg, RegSet, RegisterFile};

/// Register-sized values whose slots serve when no register is free. Indexed by class.
#[derive(Clone, Copy)]
pub(super) struct ScratchValues {
    /// Holds the value that opens a cycle.
    set_aside: [VReg; 2],
    /// Holds a register that is borrowed for one move between slots.
    borrowed: [VReg; 2],
}

impl ScratchValues {
    pub fn new(code: &mut Code, registers: &RegisterFile) -> Self {
        let mut pair =
            || [Class::Int, Class::Float].map(|class| code.new_vreg(class, registers.bytes[class as usize], false));
        Self { set_aside: pair(), borrowed: pair() }
    }
}

/// What a parallel move may use.
pub(super) struct Resources<'a> {
    pub code: &'a Code,
    pub registers: &'a RegisterFile,
    pub scratch: ScratchValues,
    /// Registers whose contents do not matter afterwards, unless a move writes them.
    pub free: RegSet,
}

#[derive(Clone, Copy)]
struct Location {
    readers: u32,
    /// The pending move that writes it.
    writer: u32,
}

#[derive(Default)]
pub(super) struct ParallelMove {
    moves: Vec<Move>,
    /// Registers, then slots. Unread and unwritten between uses.
    locations: Vec<Location>,
}

impl ParallelMove {
    #[inline]
    pub fn add(&mut self, to: Place, from: Place, value: VReg) {
        if to != from {
            self.moves.push(Move { to, from, value });
        }
    }

    /// Emits and forgets the moves that were added.
    #[inline]
    pub fn resolve(&mut self, resources: Resources<'_>, emit: &mut impl FnMut(Move)) {
        match self.moves[..] {
            [] => return,
            [only @ Move { to: Place::Reg(_), .. }] => emit(only),
            _ => self.sequence(resources, emit),
        }
        self.moves.clear();
    }

    fn sequence(&mut self, mut resources: Resources<'_>, emit: &mut impl FnMut(Move)) {
        let needed = Reg::LIMIT + resources.code.vregs.len();
        if self.locations.len() < needed {
            self.locations.resize(needed, Location { readers: 0, writer: NONE });
        }
        for (index, step) in (0..).zip(&self.moves) {
            if let Some(from) = location(step.from) {
                self.locations[from].readers += 1;
                self.locations[destination(step)].writer = index;
            }
            for place in [step.to, step.from] {
                if let Place::Reg(reg) = place {
                    resources.free.remove(reg);
                }
            }
        }
        for first in 0..self.moves.len() as u32 {
            // Each move may make ready the one that overwrites its source.
            let mut index = first;
            while let Some(&step) = self.moves.get(index as usize)
                && let Location { readers: 0, writer } = self.locations[destination(&step)]
                && writer == index
            {
                resources.copy(step, emit);
                index = self.retire(step);
            }
        }
        for first in 0..self.moves.len() {
            if self.locations[destination(&self.moves[first])].writer != NONE {
                self.rotate_cycle(self.moves[first], &mut resources, emit);
            }
        }
        for &step in self.moves.iter().filter(|step| matches!(step.from, Place::Constant(_))) {
            resources.copy(step, emit);
        }
    }

    /// Notes that `step` is done, and returns the move that overwrites its source.
    fn retire(&mut self, step: Move) -> u32 {
        self.locations[destination(&step)].writer = NONE;
        let Some(from) = location(step.from) else { return NONE };
        self.locations[from].readers -= 1;
        self.locations[from].writer
    }

    fn rotate_cycle(&mut self, first: Move, resources: &mut Resources<'_>, emit: &mut impl FnMut(Move)) {
        let class = resources.code.info(first.value).class;
        let scratch = resources.scratch.set_aside[class as usize];
        let spare = (resources.free & resources.registers.class(class)).first();
        let aside = spare.map_or(Place::Slot(scratch.0), Place::Reg);
        let free = resources.free;
        resources.free.remove(spare.unwrap_or(Reg::NONE));
        resources.copy(Move { to: aside, ..first }, emit);
        let mut index = self.retire(first);
        while let Some(&step) = self.moves.get(index as usize) {
            resources.copy(step, emit);
            index = self.retire(step);
        }
        resources.copy(Move { from: aside, ..first }, emit);
        resources.free = free;
    }
}

impl Resources<'_> {
    /// Emits one move, through a register if it cannot be made directly.
    fn copy(&self, step: Move, emit: &mut impl FnMut(Move)) {
        let is_direct = match (step.to, step.from) {
            (Place::Reg(_), _) | (_, Place::Reg(_)) => true,
            (_, Place::Constant(constant)) => self.code.info(constant).remat == Remat::Immediate,
            (_, Place::Slot(_)) => false,
        };
        if is_direct {
            return emit(step);
        }
        let class = self.code.info(step.value).class;
        let volatile = self.registers.class(class) - self.registers.preserved;
        let spare = (self.free & self.registers.class(class)).first();
        let through = Place::Reg(spare.or(volatile.first()).expect("every class has a caller-saved register"));
        let value = self.scratch.borrowed[class as usize];
        if spare.is_none() {
            emit(Move { to: Place::Slot(value.0), from: through, value });
        }
        emit(Move { to: through, ..step });
        emit(Move { from: through, ..step });
        if spare.is_none() {
            emit(Move { to: through, from: Place::Slot(value.0), value });
        }
    }
}

#[inline]
fn location(place: Place) -> Option<usize> {
    match place {
        Place::Reg(reg) => Some(reg.index()),
        Place::Slot(web) => Some(Reg::LIMIT + web as usize),
        Place::Constant(_) => None,
    }
}

#[inline]
fn destination(step: &Move) -> usize {
    location(step.to).expect("a constant is no destination")
}
