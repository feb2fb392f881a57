//! Restores SSA form after a block has been copied, without a dominator tree.
//!
//! The *region* is every block on a path from the original to a use of one of its values, and is found by searching
//! backwards from the uses. Each block there has an *origin*, where its definitions come from: the original, the copy,
//! or the nearest block in which two origins meet and which therefore needs phis.
//!
//! The SDK's `SsaRepair` would search once for each value, and only after the edit. This searches once for all of the
//! block's values and beforehand, so that threading can decline a copy that costs too much.

use heddle_plugin::{Block, List, Use, Value};

use super::Simplifier;

/// A larger region is not worth one branch.
const MAX_REGION: usize = 256;

/// What has to be put right, found before anything changes.
pub(super) struct Repair<'s> {
    /// The uses outside the block, grouped by value.
    uses: List<'s, (Value, Use)>,
    region: List<'s, Block>,
}

impl<'s> Simplifier<'_, 's> {
    /// `None` if the repair would cost more than is left of the allowance.
    pub(super) fn plan_repair(&mut self, original: Block, values: &[Value]) -> Option<Repair<'s>> {
        let work: usize = values.iter().map(|&value| 1 + self.use_count(value)).sum();
        self.threading.allowance = self.threading.allowance.checked_sub(work)?;
        let uses = values.iter().flat_map(|&value| self.uses(value).map(move |used| (value, used)));
        let mut uses = self.collect(uses.filter(|&(_, used)| self.block_of_use(used) != original));
        uses.sort_unstable_by_key(|&(value, used)| (value, used.user, used.index));

        let limit = self.threading.allowance.min(MAX_REGION);
        let mut region = self.list();
        let mut pending = self.collect(uses.iter().map(|&(_, used)| self.block_of_use(used)));
        while region.len() + pending.len() / 8 <= limit
            && let Some(block) = pending.pop()
        {
            if block != original && self.threading.origins[block] == Block::NONE {
                self.threading.origins[block] = block;
                region.push(block);
                pending.extend_from_slice_copy(self.predecessors(block));
            }
        }
        region.iter().for_each(|&block| self.threading.origins[block] = Block::NONE);
        self.threading.allowance = self.threading.allowance.saturating_sub(region.len() + pending.len() / 8);
        pending.is_empty().then_some(Repair { uses, region })
    }

    /// Points each use at the original value, at its copy, or at a phi of both.
    pub(super) fn repair(&mut self, Repair { uses, mut region }: Repair<'s>, original: Block, copy: Block) {
        region.sort_unstable_by_key(|&block| (self.info[block].rank, block));
        (self.threading.origins[original], self.threading.origins[copy]) = (original, copy);
        while region.iter().fold(false, |changed, &block| self.update_origin(block) | changed) {}

        let mut unfilled = self.list();
        for uses in uses.chunk_by(|first, second| first.0 == second.0) {
            let value = uses[0].0;
            (self.threading.reaching[original], self.threading.reaching[copy]) = (value, self.threading.copies[value]);
            unfilled.clear();
            for &(_, used) in uses {
                let reaching = self.reaching(value, self.block_of_use(used), &mut unfilled);
                if reaching != value {
                    self.set_operand(used.user, used.index, reaching);
                }
            }
            let mut filled = 0;
            while let Some(&block) = unfilled.get(filled) {
                filled += 1;
                for edge in 0..self.predecessors(block).len() {
                    let incoming = self.reaching(value, self.predecessors(block)[edge], &mut unfilled);
                    self.function.set_operand(self.threading.reaching[block], edge, incoming);
                }
            }
            unfilled.iter().chain(&[original, copy]).for_each(|&block| self.threading.reaching[block] = Value::NONE);
        }
        region.iter().chain(&[original, copy]).for_each(|&block| self.threading.origins[block] = Block::NONE);
    }

    /// Returns whether it changed. A block that has become its own origin stays so.
    fn update_origin(&mut self, block: Block) -> bool {
        let origins = &mut self.threading.origins;
        let mut arriving = self.function.predecessors(block).iter().filter_map(|&source| origins[source].some());
        let origin = match arriving.next() {
            Some(first) if origins[block] != block => {
                if arriving.all(|other| other == first) {
                    first
                } else {
                    block
                }
            }
            _ => return false,
        };
        std::mem::replace(&mut origins[block], origin) != origin
    }

    /// What stands for `value` at the end of a block. A phi that this adds is listed to have its operands filled in.
    fn reaching(&mut self, value: Value, block: Block, unfilled: &mut List<'s, Block>) -> Value {
        let ty = self.ty(value);
        // Only an unreachable block has no origin.
        let Some(origin) = self.threading.origins[block].some() else { return self.function.poison(ty) };
        if self.threading.reaching[origin] == Value::NONE {
            let phi = self.add_phi(origin, ty, &[]);
            self.function.copy_source(phi, value);
            self.threading.reaching[origin] = phi;
            unfilled.push(origin);
        }
        self.threading.reaching[origin]
    }
}
