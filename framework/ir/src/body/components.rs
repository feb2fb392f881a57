//! The components that analyses declare.

use std::alloc::Layout;

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;
use heddle_plugin::abi::Slice;

use super::{BlockPool, Body, ValuePool};

/// What a component has an item for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ComponentKind {
    Value,
    Block,
    /// Nothing in particular: it is a flat pool.
    List,
}

/// A component as a plugin declares it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ComponentSpec {
    pub name: String,
    pub kind: ComponentKind,
    pub item_size: usize,
}

pub(super) struct PluginComponent {
    spec: ComponentSpec,
    outline: u32,
    /// `None` for a list.
    column: Option<ComponentId>,
    list: Vec<u64>,
    /// How many items are set.
    len: usize,
}

/// Enough of a name to tell it from nearly all others in one comparison.
#[inline]
fn outline(name: &[u8]) -> u32 {
    let [first, last] = [name.first(), name.last()].map(|byte| byte.copied().unwrap_or(0));
    u32::from_le_bytes([first, last, name.len() as u8, 0])
}

impl PluginComponent {
    pub fn register(spec: &ComponentSpec, world: &mut World, values: &mut ValuePool, blocks: &mut BlockPool) -> Self {
        // A type's alignment divides its size, so this is at least the item's own.
        let align = 1 << spec.item_size.trailing_zeros().min(3);
        let layout = Layout::from_size_align(spec.item_size, align).expect("an item of a sane size");
        let column = match spec.kind {
            ComponentKind::Value => Some(values.register(world, &spec.name, layout)),
            ComponentKind::Block => Some(blocks.register(world, &spec.name, layout)),
            ComponentKind::List => None,
        };
        Self { spec: spec.clone(), outline: outline(spec.name.as_bytes()), column, list: Vec::new(), len: 0 }
    }

    pub fn forget(&mut self) {
        self.len = 0;
    }
}

impl Body {
    #[inline]
    fn find_component(&self, name: &[u8], item_size: usize) -> usize {
        let wanted = outline(name);
        let is_named = |it: &PluginComponent| it.outline == wanted && it.spec.name.as_bytes() == name;
        let index = self.components.iter().position(is_named);
        let index = index.unwrap_or_else(|| panic!("no analysis provides the component `{}`", name.escape_ascii()));
        let ComponentSpec { name, item_size: declared, .. } = &self.components[index].spec;
        assert!(*declared == item_size, "the component `{name}` has items of {declared} bytes, not {item_size}");
        index
    }

    #[inline]
    fn component_bytes(&mut self, index: usize) -> Slice<u8> {
        let component = &mut self.components[index];
        // SAFETY: the body is the only way to its world.
        let world = unsafe { self.world.as_ref() };
        let start = match (component.spec.kind, component.column) {
            _ if component.len == 0 => return Slice::default(),
            (ComponentKind::Value, Some(column)) => self.value_pool.registered_column(world, column),
            (_, Some(column)) => self.block_pool.registered_column(world, column),
            (_, None) => component.list.as_mut_ptr().cast_const().cast(),
        };
        Slice { start, len: component.len * component.spec.item_size }
    }

    /// The items that an analysis last set.
    pub(crate) fn component(&mut self, name: &[u8], item_size: usize) -> Slice<u8> {
        self.component_bytes(self.find_component(name, item_size))
    }

    /// The same, as bytes of the caller's own.
    pub fn component_copy(&mut self, spec: &ComponentSpec) -> Vec<u8> {
        // SAFETY: the bytes are copied before anything can move them.
        unsafe { self.component(spec.name.as_bytes(), spec.item_size).as_slice() }.to_vec()
    }

    /// Makes a component all zero, with `len` items if it is a list, and returns its bytes for writing.
    pub(crate) fn reset_component(&mut self, name: &[u8], item_size: usize, len: usize) -> Slice<u8> {
        let index = self.find_component(name, item_size);
        let component = &mut self.components[index];
        component.len = match component.spec.kind {
            ComponentKind::Value => self.view.nodes.len,
            ComponentKind::Block => self.view.blocks.len,
            ComponentKind::List => {
                component.list.resize(component.list.len().max((len * item_size).div_ceil(size_of::<u64>())), 0);
                len
            }
        };
        assert!(len <= component.len, "the component `{}` was given too many items", component.spec.name);
        let bytes = self.component_bytes(index);
        // SAFETY: the bytes are a prefix of a column or of a list, and no reader is alive.
        unsafe { bytes.start.cast_mut().write_bytes(0, bytes.len) };
        bytes
    }
}
