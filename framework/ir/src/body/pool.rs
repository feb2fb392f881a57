//! Pooled entities, whose components are used as whole columns.
//!
//! All entities of a pool get the same components as they are spawned, and none is ever despawned. A component that
//! comes later is given to all of them, in order. So they share one table, rows are in spawn order, and an IR id is a row.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ptr::NonNull;

use bevy_ecs::bundle::{Bundle, NoBundleEffect};
use bevy_ecs::component::{Component, ComponentCloneBehavior, ComponentDescriptor, ComponentId, StorageType};
use bevy_ecs::entity::Entity;
use bevy_ecs::ptr::OwningPtr;
use bevy_ecs::storage::{TableId, TableRow};
use bevy_ecs::world::World;
use bytemuck::{Pod, Zeroable};

/// Spawning costs far more than using a row, so a pool grows by little more than it must. Its table still doubles.
const LEAST_GROWTH: usize = 64;

/// Makes a record of the plugin interface, which knows nothing of bevy, a component.
#[derive(Component, Zeroable)]
#[repr(transparent)]
pub struct Column<T>(T);

/// The `I`th registered component with the layout of `T`, in the pool of `K`s.
#[derive(Component, Zeroable)]
#[repr(transparent)]
struct Typed<K, T, const I: usize>(T, PhantomData<K>);

/// Entities that have a `K`, the components of `B`, and those that plugins have registered.
pub struct Pool<K, B> {
    /// Those that have no Rust type.
    registered: Vec<ComponentId>,
    /// As many zero bytes as the largest of those has.
    zeros: Vec<u64>,
    table: TableId,
    rows: usize,
    bundle: PhantomData<(K, B)>,
}

impl<K: Pod + Send + Sync, B: Bundle<Effect: NoBundleEffect> + Zeroable> Pool<K, B> {
    pub fn new() -> Self {
        Self { registered: Vec::new(), zeros: Vec::new(), table: TableId::empty(), rows: 0, bundle: PhantomData }
    }

    /// Gives the pool's entities one more component of plain data, all zero. That moves the columns.
    pub fn register(&mut self, world: &mut World, name: &str, layout: Layout) -> ComponentId {
        // Bevy spawns an entity with the components that have a type, but must move it to give it any other. That costs
        // four times as much, so the common layouts have types.
        let typed = [
            Self::require::<u32, 0>,
            Self::require::<u32, 1>,
            Self::require::<u64, 0>,
            Self::require::<u64, 1>,
            Self::require::<[u32; 5], 0>,
        ];
        if self.rows == 0
            && let Some(component) = typed.iter().find_map(|require| require(world, layout))
        {
            return component;
        }
        assert!(layout.align() <= align_of::<u64>());
        let (storage, clone) = (StorageType::Table, ComponentCloneBehavior::Ignore);
        // SAFETY: plain data needs no drop, and may be used from any thread.
        let descriptor = unsafe {
            ComponentDescriptor::new_with_layout(name.to_owned(), storage, layout, None, true, false, clone, None)
        };
        let component = world.register_component_with_descriptor(descriptor);
        self.registered.push(component);
        self.zeros.resize(self.zeros.len().max(layout.size().div_ceil(size_of::<u64>())), 0);
        if self.rows != 0 {
            // Each moves to the end of a new table, so they keep their rows.
            let entities = world.storages().tables[self.table].entities().to_vec();
            self.add_registered(world, &entities, self.registered.len() - 1);
        }
        component
    }

    /// Has each entity spawned with a `T` too, if that has the layout and is not taken.
    fn require<T: Pod + Send + Sync, const I: usize>(world: &mut World, layout: Layout) -> Option<ComponentId> {
        if layout != Layout::new::<T>() || world.component_id::<Typed<K, T, I>>().is_some() {
            return None;
        }
        world.register_required_components_with::<Column<K>, Typed<K, T, I>>(Zeroable::zeroed);
        world.component_id::<Typed<K, T, I>>()
    }

    /// Gives entities, in order, the registered components from that one on, and notes the table that they end in.
    fn add_registered(&mut self, world: &mut World, entities: &[Entity], first: usize) {
        let (zeros, components) = (NonNull::from(self.zeros.as_mut_slice()).cast::<u8>(), &self.registered[first..]);
        for &entity in entities.iter().filter(|_| !components.is_empty()) {
            // SAFETY: the components belong to this world, and the zeros are a valid and aligned value of each.
            unsafe {
                world.entity_mut(entity).insert_by_ids(components, components.iter().map(|_| OwningPtr::new(zeros)))
            };
        }
        self.table = world.entity(entities[0]).location().table_id;
    }

    /// How many entities there are.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Spawns entities, all zero, until there are at least `rows`. That moves the columns.
    pub fn grow(&mut self, world: &mut World, rows: usize) {
        let rows = rows + LEAST_GROWTH + rows / 16;
        let spawned: Vec<Entity> =
            world.spawn_batch((self.rows..rows).map(|_| (Column(K::zeroed()), B::zeroed()))).collect();
        self.add_registered(world, &spawned, 0);
        self.rows = rows;
    }

    /// The first item of a column, which may be written through. It stays put until the pool grows.
    pub fn column<T: Send + Sync + 'static>(&self, world: &World) -> *const T {
        self.registered_column(world, world.component_id::<Column<T>>().expect("the pool has that column")).cast()
    }

    /// The same for a plugin's component.
    pub fn registered_column(&self, world: &World, component: ComponentId) -> *const u8 {
        assert!(self.rows != 0);
        // SAFETY: the table has a first row.
        let first =
            unsafe { world.storages().tables[self.table].get_component(component, TableRow::new(Default::default())) };
        first.expect("the pool has that column").as_ptr()
    }
}
