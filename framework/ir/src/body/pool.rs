//! Pooled entities, whose components are used as whole columns.
//!
//! All entities of a pool have the same components from the moment that they are spawned, and none is ever moved or
//! despawned. So they share one table, rows are in spawn order, and an IR id is a row.

use std::alloc::Layout;
use std::ptr::NonNull;

use bevy_ecs::component::{ComponentCloneBehavior, ComponentDescriptor, ComponentId, StorageType};
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::storage::{TableId, TableRow};
use bevy_ecs::world::World;

/// Spawning costs far more than using a row, so a pool grows by little more than it must. Its table still doubles.
const LEAST_GROWTH: usize = 64;

#[derive(Default)]
pub struct Pool {
    components: Vec<ComponentId>,
    /// As many zero bytes as the largest component has.
    zeros: Vec<u64>,
    table: Option<TableId>,
    rows: usize,
}

impl Pool {
    /// Gives the pool's entities one more component of plain data, and returns the number of its column.
    pub fn register(&mut self, world: &mut World, name: &str, layout: Layout) -> usize {
        assert!(self.rows == 0 && layout.align() <= align_of::<u64>());
        let (storage, clone) = (StorageType::Table, ComponentCloneBehavior::Ignore);
        // SAFETY: plain data needs no drop, and may be used from any thread.
        let descriptor = unsafe {
            ComponentDescriptor::new_with_layout(name.to_owned(), storage, layout, None, true, false, clone, None)
        };
        self.components.push(world.register_component_with_descriptor(descriptor));
        self.zeros.resize(self.zeros.len().max(layout.size().div_ceil(size_of::<u64>())), 0);
        self.components.len() - 1
    }

    /// How many entities there are.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Spawns entities, all zero, until there are at least `rows`. That moves the columns.
    pub fn grow(&mut self, world: &mut World, rows: usize) {
        let rows = rows + LEAST_GROWTH + rows / 16;
        let zeros = NonNull::from(self.zeros.as_mut_slice()).cast::<u8>();
        for _ in self.rows..rows {
            let mut entity = world.spawn_empty();
            // SAFETY: the components belong to this world, and the zeros are a valid and aligned value of each.
            unsafe { entity.insert_by_ids(&self.components, self.components.iter().map(|_| OwningPtr::new(zeros))) };
            self.table = Some(entity.location().table_id);
        }
        self.rows = rows;
    }

    /// The first item of a column, which may be written through. It stays put until the pool grows.
    pub fn column<T>(&self, world: &World, column: usize) -> *const T {
        let table = &world.storages().tables[self.table.expect("the pool is empty")];
        // SAFETY: the table has a first row.
        let first = unsafe { table.get_component(self.components[column], TableRow::new(Default::default())) };
        first.expect("the pool has that column").as_ptr().cast()
    }
}
