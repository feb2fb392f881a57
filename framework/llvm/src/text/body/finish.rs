//! What has to wait until every name is defined: edges, the operands of phis, and labels.

use heddle_plugin::{Block, Symbol, Value};

use super::locals::Meaning;
use super::{BodyReader, Incoming, Mention};
use crate::error::{Error, Result, refuse};

impl BodyReader<'_, '_> {
    pub(super) fn finish(&mut self, symbol: Symbol) -> Result {
        for &mention in &self.work.early_uses {
            self.defined_value(mention)?;
        }
        for &(from, to) in &self.work.edges {
            self.out.add_edge(from, self.defined_block(to)?, to.at as usize)?;
        }
        self.fill_phis()?;
        self.out.finish();
        if !self.work.attached.is_empty() {
            self.parser.metadata().attach_to_body(self.out.body, self.out.module, &self.work.attached)?;
        }
        self.set_labels(symbol)
    }

    fn fill_phis(&mut self) -> Result {
        let mut start = 0;
        for &(phi, block, end) in &self.work.phis {
            let (entries, ty) = (&self.work.incoming[std::mem::replace(&mut start, end)..end], self.out.body.ty(phi));
            for &(incoming, from) in entries {
                let value = match incoming {
                    Incoming::Constant(value) => value,
                    Incoming::Named(mention) => match self.defined_value(mention)? {
                        value if self.out.body.ty(value) == ty => value,
                        value => return Err(self.mistyped(mention.at as usize, value, ty)),
                    },
                };
                let (source, was_constant) = (self.defined_block(from)?, matches!(incoming, Incoming::Constant(_)));
                self.out.list_incoming(phi, source, value, was_constant, from.at as usize)?;
            }
            self.out.fill_phi(phi, block, entries.len())?;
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
                Meaning::Block(block) => self.out.body.set_label(block, label),
                _ => refuse!(at, "`@{}` has no block `%{name}`", self.out.module[symbol].name),
            }
        }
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
