//! Components: where an analysis keeps its result for other passes, in any plugin, to read.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::Function;
use crate::abi::PropertyKey;

/// A named column of plain data: one item per value, one per block, or a list of any length.
///
/// Two plugins share a component by declaring the same name. Only the size of an item is checked, so its layout is
/// for them to agree on.
#[derive(Debug)]
pub struct Component<T> {
    pub(crate) name: &'static str,
    pub(crate) kind: PropertyKey,
    item: PhantomData<fn() -> T>,
}

impl<T: Pod> Component<T> {
    const fn new(name: &'static str, kind: PropertyKey) -> Self {
        assert!(size_of::<T>() > 0 && align_of::<T>() <= 8, "an item has a size, and is aligned to at most 8 bytes");
        Self { name, kind, item: PhantomData }
    }

    /// A component of every value, indexed by [`Value::index`](crate::Value::index).
    pub const fn per_value(name: &'static str) -> Self {
        Self::new(name, PropertyKey::ValueComponent)
    }

    /// A component of every block, indexed by [`Block::index`](crate::Block::index).
    pub const fn per_block(name: &'static str) -> Self {
        Self::new(name, PropertyKey::BlockComponent)
    }

    /// A flat pool, for lists that the other components hold ranges into.
    pub const fn list(name: &'static str) -> Self {
        Self::new(name, PropertyKey::ListComponent)
    }
}

impl<'s> Function<'s> {
    /// A component of an analysis that this pass requires. Entities made since the analysis ran have no item.
    pub fn component<T: Pod>(&self, component: &Component<T>) -> &[T] {
        let bytes = self.component_bytes(component.name, size_of::<T>());
        if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
    }

    /// A copy of a [component](Self::component) in scratch memory, to be read while editing.
    pub fn snapshot<T: Pod>(&self, component: &Component<T>) -> &'s [T] {
        self.scratch().alloc_slice_copy(self.component(component))
    }

    /// Sets a component of the running analysis. One per value or per block is padded with zeros to the full length.
    pub fn set_component<T: Pod>(&mut self, component: &Component<T>, items: &[T]) {
        let target = self.reset_component(component.name, size_of::<T>(), items.len());
        let bytes: &[u8] = bytemuck::cast_slice(items);
        target[..bytes.len()].copy_from_slice(bytes);
    }
}
