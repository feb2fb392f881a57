//! The columns of lasting components.
//!
//! One of values or of blocks joins its pool's table when a function first needs it. One of edges runs beside the pool
//! of edges, and has an edge's item at its source's end. A function sets a prefix of each, and has no items beyond it,
//! so making an entity costs nothing here.

use std::alloc::Layout;

use bevy_ecs::component::ComponentId;
use heddle_plugin::Block;
use heddle_plugin::abi::LASTING_WORD;
use heddle_plugin::lasting::Holder;

use super::Body;
use crate::lasting::{Spec, is_absent};

pub(super) struct LastingColumn {
    spec: &'static Spec,
    /// `None` for edges.
    column: Option<ComponentId>,
    of_edges: Vec<u64>,
    /// How many rows are set.
    len: usize,
}

impl Body {
    /// Whether any lasting component has been set in this function.
    #[inline]
    pub fn has_lasting(&self) -> bool {
        self.view.reserved[LASTING_WORD] != 0
    }

    pub(super) fn forget_lasting(&mut self) {
        if std::mem::take(&mut self.view.reserved[LASTING_WORD]) != 0 {
            self.lasting.iter_mut().for_each(|column| column.len = 0);
        }
    }

    /// The components that have been set in this function, in order of name.
    pub fn lasting(&self) -> impl Iterator<Item = &'static Spec> {
        self.lasting.iter().filter(|column| column.len != 0).map(|column| column.spec)
    }

    /// The row of the block's edge to a successor.
    pub fn edge_row(&self, block: Block, successor: usize) -> usize {
        self.blocks()[block.index()].successors.start as usize + successor
    }

    /// An entity's item, if it has one.
    pub fn item(&self, spec: &Spec, row: usize) -> Option<&[u8]> {
        let column = self.lasting.iter().find(|column| column.spec == spec).filter(|column| row < column.len)?;
        // SAFETY: the row is one of those that are set, and only a mutable borrow of the body can move or change it.
        let item = unsafe { std::slice::from_raw_parts(self.first_item(column).add(row * spec.size), spec.size) };
        (!is_absent(item)).then_some(item)
    }

    pub fn item_mut(&mut self, spec: &'static Spec, row: usize) -> &mut [u8] {
        &mut self.items_mut(spec)[row * spec.size..][..spec.size]
    }

    /// An item for each row that the function has. The first use of a component moves the other columns.
    pub fn items_mut(&mut self, spec: &'static Spec) -> &mut [u8] {
        let index = self.lasting.iter().position(|column| column.spec == spec).unwrap_or_else(|| self.add_column(spec));
        let rows = match spec.holder {
            Holder::Value => self.view.nodes.len,
            Holder::Block => self.view.blocks.len,
            _ => self.edges.len(),
        };
        if rows == 0 {
            return &mut [];
        }
        self.view.reserved[LASTING_WORD] = 1;
        let column = &mut self.lasting[index];
        let set = std::mem::replace(&mut column.len, rows).min(rows);
        let start = if column.column.is_some() {
            self.first_item(&self.lasting[index]).cast_mut()
        } else {
            let words = (rows * spec.size).div_ceil(size_of::<u64>());
            column.of_edges.resize(words.max(column.of_edges.len()), 0);
            column.of_edges.as_mut_ptr().cast()
        };
        // SAFETY: the column has at least so many rows, and the body is the only way to it.
        let items = unsafe { std::slice::from_raw_parts_mut(start, rows * spec.size) };
        items[set * spec.size..].fill(0);
        items
    }

    fn first_item(&self, column: &LastingColumn) -> *const u8 {
        // SAFETY: the body is the only way to its world.
        let world = unsafe { self.world.as_ref() };
        match column.column {
            Some(id) if column.spec.holder == Holder::Value => self.value_pool.registered_column(world, id),
            Some(id) => self.block_pool.registered_column(world, id),
            None => column.of_edges.as_ptr().cast(),
        }
    }

    #[cold]
    fn add_column(&mut self, spec: &'static Spec) -> usize {
        let index = self.register_column(spec);
        self.publish_values();
        self.publish_blocks();
        index
    }

    /// Before the pools have any entity this is nearly free. Afterwards it moves every one of them.
    pub(super) fn register_column(&mut self, spec: &'static Spec) -> usize {
        // A type's alignment divides its size, so this is at least the item's own.
        let layout = Layout::from_size_align(spec.size, 1 << spec.size.trailing_zeros().min(3)).expect("a small item");
        // SAFETY: the body is the only way to its world.
        let world = unsafe { self.world.as_mut() };
        let column = match spec.holder {
            Holder::Value => Some(self.value_pool.register(world, spec.name, layout)),
            Holder::Block => Some(self.block_pool.register(world, spec.name, layout)),
            Holder::Edge => None,
            _ => panic!("the component `{}` is not one of values, blocks or edges", spec.name),
        };
        let index = self.lasting.partition_point(|column| column.spec.name < spec.name);
        self.lasting.insert(index, LastingColumn { spec, column, of_edges: Vec::new(), len: 0 });
        index
    }
}
