//! A stack per value or block, all in one pool.

use crate::{Bump, Id, List, SideTable};

const END: u32 = u32::MAX;

/// Many small stacks, keyed by id, that cost one word each while empty.
pub struct Chains<'s, K, T> {
    tops: SideTable<'s, K, u32>,
    links: List<'s, (T, u32)>,
}

impl<'s, K: Id, T: Copy> Chains<'s, K, T> {
    /// Empty stacks, with room for the keys below `key_limit`. Later keys are taken too.
    pub fn new(scratch: &'s Bump, key_limit: usize) -> Self {
        Self { tops: SideTable::new(scratch, key_limit, END), links: List::with_capacity_in(16, scratch) }
    }

    /// Adds an item to a stack.
    #[inline]
    pub fn push(&mut self, key: K, item: T) {
        let below = std::mem::replace(&mut self.tops[key], self.links.len() as u32);
        self.links.push((item, below));
    }

    /// The latest item of a stack.
    #[inline]
    pub fn top(&self, key: K) -> Option<T> {
        self.iter(key).next()
    }

    /// Removes the latest item of a stack.
    #[inline]
    pub fn pop(&mut self, key: K) -> Option<T> {
        let &(item, below) = self.links.get(self.tops[key] as usize)?;
        self.tops[key] = below;
        Some(item)
    }

    /// The items of one stack, latest first.
    #[inline]
    pub fn iter(&self, key: K) -> impl Iterator<Item = T> + Clone {
        let link = |index: u32| self.links.get(index as usize);
        std::iter::successors(link(self.tops[key]), move |&&(_, below)| link(below)).map(|&(item, _)| item)
    }
}
