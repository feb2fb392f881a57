//! Phis, which get their operands once every edge is known.

use heddle_plugin::{Block, Flags, Inst, Opcode, Type, Value};

use super::Lowering;
use crate::error::{Result, refuse};

impl Lowering<'_> {
    /// Until [`Self::end_phi`], the instructions that constants need go to the entry block.
    pub fn begin_phi(&mut self) -> Result {
        if self.entry_end.is_none() {
            refuse!(self.origin, "the entry block cannot have a phi");
        }
        self.hoist_before = self.entry_end;
        Ok(())
    }

    pub fn end_phi(&mut self, ty: Type, flags: Flags) -> Value {
        self.hoist_before = None;
        self.emit(Inst::new(Opcode::Phi, ty).with_flags(flags & Flags::FAST_MATH), &[])
    }

    pub fn add_edge(&mut self, from: Block, to: Block, at: usize) -> Result {
        if to == Block::ENTRY {
            refuse!(at, "nothing may branch to the entry block");
        }
        self.body.add_edge(from, to);
        Ok(())
    }

    /// Notes one entry of a phi. Each copy of a constant expression has become an instruction of its own, so those of
    /// one predecessor cannot be compared.
    #[inline]
    pub fn list_incoming(&mut self, phi: Value, from: Block, value: Value, was_constant: bool, at: usize) -> Result {
        if self.work.listed.is_empty() {
            self.work.listed.resize(self.block.index() + 1, (Value::NONE, Value::NONE));
        }
        let listed = &mut self.work.listed[from.index()];
        if listed.0 != phi {
            *listed = (phi, value);
        } else if listed.1 != value && (!was_constant || self.body.inst(value).opcode.is_constant()) {
            refuse!(at, "this phi has two different values for one predecessor");
        }
        Ok(())
    }

    /// Gives a phi the entries that have just been listed, of which there were `count`.
    pub fn fill_phi(&mut self, phi: Value, block: Block, count: usize) -> Result {
        let (predecessors, at) = (self.body.predecessors(block), self.body.origin(phi) as usize);
        self.work.operands.clear();
        let listed = predecessors.iter().filter_map(|from| self.work.listed.get(from.index()));
        self.work.operands.extend(listed.filter(|listed| listed.0 == phi).map(|listed| listed.1));
        if self.work.operands.len() != predecessors.len() || count != predecessors.len() {
            let edges = predecessors.len();
            refuse!(at, "a phi needs one entry for each edge into its block, and this block has {edges}");
        }
        self.body.set_operands(phi, &self.work.operands);
        Ok(())
    }
}
