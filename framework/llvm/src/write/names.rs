//! Unique names for a function's values and blocks.

use bumpalo::Bump;
use heddle_ir::Body;
use heddle_plugin::{Block, BlockMap, Function, SideTable, Value, ValueMap};
use rustc_hash::FxHashMap;

use super::syntax;

pub struct Names<'a> {
    /// With the `%`. The function's writer adds the text of constants.
    pub values: ValueMap<'a, &'a str>,
    /// With the `%`.
    pub blocks: BlockMap<'a, &'a str>,
    /// Each name that is in use, with the last suffix that was tried on it.
    taken: FxHashMap<&'a str, u32>,
    arena: &'a Bump,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Local {
    Block(Block),
    Value(Value),
}

impl<'a> Names<'a> {
    /// Of two with one name the older keeps it. The nameless are numbered in `order`, as LLVM requires.
    pub fn new(function: &Function<'_>, body: &'a Body, order: &[Block], arena: &'a Bump) -> Self {
        let mut locals: Vec<Local> = function.arguments().iter().map(|&argument| Local::Value(argument)).collect();
        for &block in order {
            locals.push(Local::Block(block));
            locals
                .extend(function.instructions(block).filter(|&value| !function.ty(value).is_void()).map(Local::Value));
        }
        let wanted = |local| match local {
            Local::Value(value) => body.value_name(value),
            // A `blockaddress` that follows the function cannot name a block by number.
            Local::Block(block) if body.block_name(block).is_empty() && function.label(block).is_some() => "label",
            Local::Block(block) => body.block_name(block),
        };
        let mut names = Self {
            values: SideTable::new(arena, function.value_limit(), ""),
            blocks: SideTable::new(arena, function.block_limit(), ""),
            taken: FxHashMap::default(),
            arena,
        };

        let (mut named, nameless): (Vec<_>, Vec<_>) = locals.into_iter().partition(|&local| !wanted(local).is_empty());
        for (number, local) in nameless.into_iter().enumerate() {
            names.set(local, names.spell(number));
        }
        named.sort_unstable();
        let (first, repeated): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|&local| names.taken.insert(wanted(local), 0).is_none());
        for local in first {
            names.set(local, names.spell(syntax::name(wanted(local))));
        }
        for local in repeated {
            let name = names.fresh(wanted(local));
            names.set(local, name);
        }
        names
    }

    /// `stem` with a suffix that makes it new.
    pub fn fresh(&mut self, stem: &'a str) -> &'a str {
        loop {
            let suffix = self.taken.entry(stem).or_default();
            *suffix += 1;
            let name = bumpalo::format!(in self.arena, "{}.{}", stem, suffix).into_bump_str();
            if !self.taken.contains_key(name) {
                self.taken.insert(name, 0);
                return self.spell(syntax::name(name));
            }
        }
    }

    fn spell(&self, name: impl std::fmt::Display) -> &'a str {
        bumpalo::format!(in self.arena, "%{}", name).into_bump_str()
    }

    fn set(&mut self, local: Local, name: &'a str) {
        match local {
            Local::Block(block) => self.blocks[block] = name,
            Local::Value(value) => self.values[value] = name,
        }
    }
}
