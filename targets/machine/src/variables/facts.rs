//! Which places hold which virtual registers.
//!
//! This runs the allocated code on names instead of numbers, and keeps at a join what all its edges agree on. It asks
//! nothing of liveness, so a dead value is found for as long as nothing overwrites it. A fact about a name implies that
//! its definition dominates, and so is always about the latest run of that.

use super::Finished;
use crate::code::{Code, Inst, VReg};
use crate::program::Held;
use crate::reg::RegSet;
use crate::regalloc::{Move, Place};
use crate::{Isa, Run, refill};

/// Past so many facts the oldest are forgotten, which keeps a function with a huge frame linear.
const MAX_FACTS: usize = 96;

type Fact = (Place, VReg);

/// Stands for a name in a set of those that something depends on, which may err on the large side.
#[inline]
pub fn bit(name: VReg) -> u64 {
    1 << (name.0 % 64)
}

#[derive(Default)]
pub struct Facts {
    /// The oldest first.
    list: Vec<Fact>,
    /// The [`bit`]s of the names whose places have changed, for whoever clears it.
    pub changed: u64,
}

impl Facts {
    /// The place that has held a name the longest.
    #[inline]
    pub fn find(&self, name: VReg) -> Option<Place> {
        self.list.iter().find(|fact| fact.1 == name).map(|fact| fact.0)
    }

    pub fn all(&self) -> &[Fact] {
        &self.list
    }

    pub fn set(&mut self, facts: &[Fact]) {
        let same = self.list.iter().zip(facts).take_while(|(old, new)| old == new).count();
        self.changed |= self.list[same..].iter().chain(&facts[same..]).fold(0, |bits, fact| bits | bit(fact.1));
        self.list.truncate(same);
        self.list.extend_from_slice(&facts[same..]);
    }

    #[inline]
    fn forget(&mut self, is_lost: impl Fn(Fact) -> bool) {
        let mut from = 0;
        while let Some(distance) = self.list[from..].iter().position(|&fact| is_lost(fact)) {
            from += distance;
            self.changed |= bit(self.list.remove(from).1);
        }
    }

    #[inline]
    fn add(&mut self, place: Place, name: VReg) {
        self.list.push((place, name));
        self.changed |= bit(name);
    }

    /// Forgets what some moves are about to overwrite.
    pub fn forget_targets(&mut self, moves: &[Move]) {
        moves.iter().for_each(|step| self.forget(|(place, _)| place == step.to));
    }

    #[inline]
    pub fn apply(&mut self, moves: &[Move]) {
        for step in moves {
            self.forget(|(place, _)| place == step.to);
            if let Place::Constant(constant) = step.from {
                self.add(step.to, constant);
                continue;
            }
            for index in 0..self.list.len() {
                if self.list[index].0 == step.from {
                    self.add(step.to, self.list[index].1);
                }
            }
            self.trim();
        }
    }

    fn trim(&mut self) {
        if self.list.len() > MAX_FACTS {
            self.list.drain(..self.list.len() - MAX_FACTS).for_each(|fact| self.changed |= bit(fact.1));
        }
    }

    /// Forgets what an instruction overwrites.
    #[inline]
    pub fn clobber(&mut self, code: &Code, inst: &Inst) {
        let mut written = inst.clobbers;
        code.operands_of(inst).iter().filter(|operand| !operand.is_use()).for_each(|result| written.insert(result.reg));
        if written != RegSet::EMPTY {
            self.forget(|(place, _)| matches!(place, Place::Reg(reg) if written.contains(reg)));
        }
    }

    #[inline]
    pub fn define(&mut self, code: &Code, inst: &Inst) {
        code.operands_of(inst).iter().filter(|it| !it.is_use()).for_each(|it| self.add(Place::Reg(it.reg), it.vreg));
    }

    /// Gives each phi the places of its argument, once the edge's moves are made.
    fn rename(&mut self, phis: &[VReg], arguments: &[VReg]) {
        if phis.is_empty() {
            return self.trim();
        }
        let old = self.list.len();
        for (&phi, &argument) in phis.iter().zip(arguments) {
            for index in 0..old {
                if self.list[index].1 == argument {
                    self.list.push((self.list[index].0, phi));
                }
            }
        }
        let mut index = 0;
        self.list.retain(|fact| {
            index += 1;
            index > old || !phis.contains(&fact.1)
        });
        self.trim();
    }
}

/// The facts at the start of each block.
#[derive(Default)]
pub struct Entries {
    pool: Vec<Fact>,
    /// By block; `None` until it is reached.
    runs: Vec<Option<Run>>,
    is_stale: Vec<bool>,
    current: Facts,
    arriving: Facts,
}

impl Entries {
    /// None are known after [`Self::clear`].
    pub fn of(&self, block: u32) -> &[Fact] {
        self.runs.get(block as usize).copied().flatten().map_or(&[], |run| &self.pool[run.range()])
    }

    pub fn clear(&mut self) {
        self.pool.clear();
        self.runs.clear();
    }

    pub fn compute(&mut self, finished: &Finished<'_, '_, impl Isa>) {
        let Finished { function, flow, program, .. } = finished;
        self.clear();
        for argument in function.arguments() {
            if let Held::Argument(reg, name) = program.held[argument.index()] {
                self.pool.push((Place::Reg(reg), name));
            }
        }
        refill(&mut self.runs, flow.blocks.len(), None);
        refill(&mut self.is_stale, flow.blocks.len(), false);
        (self.runs[0], self.is_stale[0]) = (Some(Run::new(0, self.pool.len())), true);
        // Facts only ever disappear, and only an edge to a loop's header goes backwards.
        let mut first = 0;
        while first < flow.blocks.len() {
            for block in std::mem::replace(&mut first, usize::MAX)..flow.blocks.len() {
                if std::mem::take(&mut self.is_stale[block]) {
                    self.visit(finished, block, &mut first);
                }
            }
        }
    }

    /// Lowers `again` to any block that has been passed, and now must be visited again.
    fn visit(&mut self, finished: &Finished<'_, '_, impl Isa>, block: usize, again: &mut usize) {
        let (Finished { flow, code, allocation, .. }, Self { pool, runs, is_stale, current, arriving }) =
            (finished, self);
        if flow.blocks[block].edges.is_empty() {
            return;
        }
        current.list.clear();
        current.list.extend_from_slice(&pool[runs[block].unwrap_or_default().range()]);
        for index in code.bodies[block].insts.range() {
            current.apply(allocation.moves_before(index));
            current.clobber(code, &code.insts[index]);
            current.define(code, &code.insts[index]);
        }
        for edge in flow.blocks[block].edges.range() {
            let to = flow.edges[edge].to as usize;
            arriving.list.clone_from(&current.list);
            arriving.apply(allocation.moves_on(edge as u32));
            arriving.rename(code.phis(to as u32), code.arguments(edge as u32));
            let run = match runs[to] {
                None => {
                    pool.extend_from_slice(&arriving.list);
                    Run::new(pool.len() - arriving.list.len(), pool.len())
                }
                Some(run) => {
                    // Both lists have most of their facts in the same order.
                    let (mut end, mut upcoming) = (run.start as usize, arriving.list.iter().peekable());
                    for index in run.range() {
                        let fact = pool[index];
                        pool[end] = fact;
                        end += usize::from(upcoming.next_if_eq(&&fact).is_some() || arriving.list.contains(&fact));
                    }
                    Run::new(run.start as usize, end)
                }
            };
            if runs[to].replace(run) != Some(run) {
                is_stale[to] = true;
                *again = if to <= block { to.min(*again) } else { *again };
            }
        }
    }
}
