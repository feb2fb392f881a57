//! What has to wait until every name is defined: edges, the operands of phis, and labels.

use heddle_plugin::{Block, Bump, Opcode, Symbol, Value};

use super::locals::Meaning;
use super::{BodyReader, Incoming, Mention};
use crate::read::error::{Error, Result, refuse};
use crate::read::expression::brief;

impl BodyReader<'_, '_> {
    pub(super) fn finish(&mut self, symbol: Symbol) -> Result {
        for &mention in &self.work.early_uses {
            self.defined_value(mention)?;
        }
        for &(from, to) in &self.work.edges {
            match self.defined_block(to)? {
                Block::ENTRY => refuse!(to.at as usize, "nothing may branch to the entry block"),
                to => self.body.add_edge(from, to),
            }
        }
        self.fill_phis()?;
        if self.has_lost_start {
            self.remove_lifetime_markers();
        }
        self.set_labels(symbol)
    }

    fn remove_lifetime_markers(&mut self) {
        let limit = self.body.read(&Bump::new()).value_limit();
        for value in (0..limit).map(Value::new) {
            if matches!(self.body.inst(value).opcode, Opcode::LifetimeStart | Opcode::LifetimeEnd) {
                self.body.remove(value);
            }
        }
    }

    fn fill_phis(&mut self) -> Result {
        self.work.listed.clear();
        if !self.work.phis.is_empty() {
            self.work.listed.resize(self.block.index() + 1, (Value::NONE, Value::NONE));
        }
        let mut start = 0;
        for &(phi, block, end) in &self.work.phis {
            let (entries, ty) = (&self.work.incoming[std::mem::replace(&mut start, end)..end], self.body.ty(phi));
            for &(incoming, from) in entries {
                let value = match incoming {
                    Incoming::Constant(value) => value,
                    Incoming::Named(mention) => match self.defined_value(mention)? {
                        value if self.body.ty(value) == ty => value,
                        value => return Err(self.mistyped(mention.at as usize, value, ty)),
                    },
                };
                let source = self.defined_block(from)?;
                let listed = &mut self.work.listed[source.index()];
                // Each copy of a constant expression has become an instruction of its own.
                let is_comparable =
                    matches!(incoming, Incoming::Named(_)) || self.body.inst(value).opcode.is_constant();
                if listed.0 != phi {
                    *listed = (phi, value);
                } else if is_comparable && listed.1 != value {
                    refuse!(from.at as usize, "this phi has two different values for one predecessor");
                }
            }

            let (predecessors, at) = (self.body.predecessors(block), self.body.origin(phi) as usize);
            self.work.operands.clear();
            let listed = predecessors.iter().map(|from| self.work.listed[from.index()]);
            self.work.operands.extend(listed.filter(|listed| listed.0 == phi).map(|listed| listed.1));
            if self.work.operands.len() != predecessors.len() || entries.len() != predecessors.len() {
                refuse!(
                    at,
                    "a phi needs one entry for each edge into its block, and this block has {}",
                    predecessors.len()
                );
            }
            self.body.set_operands(phi, &self.work.operands);
        }
        Ok(())
    }

    fn set_labels(&mut self, symbol: Symbol) -> Result {
        let mut labels: Vec<_> = self.labels.0.get(&symbol).into_iter().flatten().collect();
        labels.sort_unstable_by_key(|&(_, label)| label);
        for (name, &(label, at)) in labels {
            let local = self.work.locals.find(name);
            match self.work.locals.get(local) {
                Meaning::Block(Block::ENTRY) => refuse!(at, "the address of an entry block cannot be taken"),
                Meaning::Block(block) => self.body.set_label(block, label),
                _ => refuse!(at, "`@{}` has no block `%{name}`", self.module[symbol].name),
            }
        }
        Ok(())
    }

    /// Ends the use of a stand-in, now that the current instruction has defined its name.
    pub(super) fn replace_stand_in(&mut self, stand_in: Value, value: Value) -> Result {
        let (used, defined) = (self.body.ty(stand_in), self.body.ty(value));
        if used != defined {
            refuse!(self.origin, "this value is of type `{}`, but was used as `{}`", brief(defined), brief(used));
        }
        self.body.replace_uses(stand_in, value);
        Ok(())
    }

    #[inline]
    fn defined_value(&self, mention: Mention) -> Result<Value> {
        match self.work.locals.get(mention.local) {
            Meaning::Value(value) => Ok(value),
            Meaning::Block(_) => Err(self.about_name(mention.at as usize, "is a block, not a value")),
            _ => Err(self.about_name(mention.at as usize, "is not defined")),
        }
    }

    #[inline]
    fn defined_block(&self, mention: Mention) -> Result<Block> {
        match self.work.locals.get(mention.local) {
            Meaning::Block(block) => Ok(block),
            _ => Err(self.about_name(mention.at as usize, "is not a block of this function")),
        }
    }

    /// An error about the name that stands at `at`.
    #[cold]
    pub(super) fn about_name(&self, at: usize, complaint: impl std::fmt::Display) -> Error {
        match { self.parser.input }.name_at(at + 1) {
            Ok(name) => Error::new(at, format_args!("`%{name}` {complaint}")),
            Err(error) => error,
        }
    }
}
