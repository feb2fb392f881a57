//! Keeps the register allocator's work linear in huge functions.
//!
//! The allocator spends time on each block that each value is live in, so a thousand values that cross a thousand
//! blocks would cost it a million steps, only to end in memory anyway. Each function therefore has a budget of blocks
//! crossed, far above what real programs use. Once that is spent, a value with a distant use is *demoted*: stored in
//! the frame where it is defined, and to every other block a constant that can be loaded from there.

use std::iter::successors;

use heddle_plugin::{Inst, Opcode, Type, Value};

use super::Selection;
use crate::code::VReg;
use crate::program::{Address, Base, Recipe};
use crate::reg::{Class, bytes_of};
use crate::{Isa, NONE};

/// A use that is fewer blocks than this from its definition is free.
pub(super) const FREE_DISTANCE: u32 = 256;
/// How many loops around a use are asked whether they keep the value alive.
const MAX_LOOPS: usize = 8;
/// How many blocks of a side road are followed back to where it leaves the main one.
const MAX_SIDE_ROAD: usize = 4;

pub(super) fn budget(blocks: usize) -> usize {
    64 * blocks + (1 << 15)
}

/// A whole general register is kept, since an alias may be wider than the value.
fn demoted_bytes(ty: Type) -> u8 {
    if Class::of(ty) == Class::Int { 8 } else { bytes_of(ty) }
}

impl<I: Isa> Selection<'_, '_, I> {
    /// What stands for a value in the current block, if it is demoted or has to be.
    #[cold]
    pub(super) fn demoted(&mut self, value: Value, inst: Inst) -> Option<VReg> {
        let home = self.function.block_of(value).map_or(Some(0), |block| self.flow.block_of(block.to_raw()))?;
        if home == self.block || matches!(inst.opcode, Opcode::Invoke | Opcode::CallBranch) {
            return None;
        }
        let size = demoted_bytes(inst.ty);
        let earlier = self.known[value.index()].object;
        let object = match earlier {
            Some(object) => object,
            None if self.can_afford(value, home) => return None,
            None => self.program.frame.add(size.into(), size.into()),
        };
        let known = &mut self.known[value.index()];
        (known.object, known.is_demoted) = (Some(object), true);
        Some(self.new_constant(
            Class::of(inst.ty),
            size,
            Recipe::Load(size, Address::new(Base::Object(object), 0)),
            NONE,
        ))
    }

    /// Charges the budget for a value that lives from `home` to the current block, if it can pay.
    fn can_afford(&mut self, value: Value, home: u32) -> bool {
        // Selection meets the last use first, so this is a bound, and nearly always settles it.
        if self.distance(home, self.block) < FREE_DISTANCE {
            return true;
        }
        let users =
            self.function.uses(value).filter_map(|it| self.flow.block_of(self.function.block_of_use(it).to_raw()));
        let distances = users.chain([self.block]).map(|user| self.distance(home, self.turning_to(home, user)));
        let distance = distances.max().unwrap_or(0);
        distance < FREE_DISTANCE
            || self.span_budget.checked_sub(distance as usize).map(|rest| self.span_budget = rest).is_some()
    }

    /// At most how many blocks a value is live in on its way from `home` to `user`.
    fn distance(&self, home: u32, user: u32) -> u32 {
        let regions = &self.flow.regions;
        let around = successors(Some(self.flow.region_of(user)), |it| Some(&regions[it.parent as usize]));
        let outermost = around.take(MAX_LOOPS).take_while(|region| !region.contains(home)).last();
        outermost.map_or(user, |region| region.blocks.end) - home
    }

    /// Where the only way to `user` begins. The exits of a long loop are numbered after it, but are near their branch.
    fn turning_to(&self, home: u32, user: u32) -> u32 {
        let before = |&block: &u32| match self.flow.incoming(block) {
            &[edge] if block != home => Some(self.flow.edges[edge as usize].from),
            _ => None,
        };
        successors(Some(user), before).take(1 + MAX_SIDE_ROAD).last().unwrap_or(user)
    }

    /// Stores a value if it is demoted. Selection goes upwards, so this comes before the definition is selected.
    #[inline]
    pub(super) fn store_if_demoted(&mut self, value: Value) {
        let known = &self.known[value.index()];
        if known.is_demoted
            && let Some(object) = known.object
        {
            let (from, to) = (self.read(value), self.memory_from(Address::new(Base::Object(object), 0)));
            self.step(I::copy(demoted_bytes(self.function.ty(value)), to, from));
            self.finish();
            self.code.end_group();
        }
    }
}
