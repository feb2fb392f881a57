//! A function while it is worked on: values and blocks as rows of bevy tables, and flat pools for their lists.
//!
//! A worker keeps one [`Body`], and so one `World`, for all its functions. A function uses a prefix of each table, and
//! each row is written in full when it is taken, so nothing is cleared between functions.
//!
//! A list in a flat pool grows in place if the slot after it is free, which a `NONE` marks. Otherwise it moves to the
//! end of the pool, with as much room again.
//!
//! Edits keep use lists, edges and phis consistent with each other. They do not check types or dominance, which is the
//! [verifier](crate::Verifier)'s job. An id out of range, or an edit that makes no sense, panics.

#![allow(unsafe_code)]

#[forbid(unsafe_code)]
mod blocks;
#[forbid(unsafe_code)]
mod carry;
mod components;
mod lasting;
mod pool;
#[forbid(unsafe_code)]
mod values;
#[forbid(unsafe_code)]
pub mod variables;

use std::ops::Deref;
use std::ptr::NonNull;

use bevy_ecs::world::World;
use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use heddle_graph::dominators::{DepthFirst, Graph};
use heddle_plugin::abi::{BlockNode, Node, OPCODE_EFFECTS, Place, Slice, Source, Span, UseLink, UseList, View};
use heddle_plugin::{Block, Function, Location, LocationId, Opcode, Pointer, Signature, Symbol, Value};

use components::PluginComponent;
pub use components::{ComponentKind, ComponentSpec};
use lasting::LastingColumn;
use pool::{Column, Pool};

/// A larger table of constants is dropped after its function, because clearing it would tax every later one.
const LARGEST_KEPT_CONSTANT_TABLE: usize = 2048;

/// What edits have touched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Change {
    #[default]
    Nothing,
    /// Only the items of lasting components.
    Components,
    Instructions,
    /// Blocks or edges, and perhaps instructions.
    ControlFlow,
}

/// The cold component of blocks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BlockSource {
    pub origin: u32,
    pub name: u32,
    /// A phi that was last in the block when it was added. It makes adding many phis linear.
    pub recent_phi: Value,
}

type ValuePool = Pool<Node, (Column<Place>, Column<UseList>, Column<Source>)>;
type BlockPool = Pool<BlockNode, Column<BlockSource>>;

/// One function's IR.
#[repr(C)]
pub struct Body {
    /// First, so that the handle that passes hold is also the body's address.
    pub(crate) view: View,
    block_sources: Slice<BlockSource>,
    /// Owned. While a schedule runs, this is the borrow that the running system was given.
    world: NonNull<World>,
    value_pool: ValuePool,
    block_pool: BlockPool,
    components: Vec<PluginComponent>,
    /// In order of name.
    lasting: Vec<LastingColumn>,
    /// The values from this one on are the running pass's own.
    pub(crate) first_new_value: usize,
    /// How many instructions have each opcode.
    census: [u32; 256],
    search: DepthFirst,

    pub(crate) operands: Vec<Value>,
    pub(crate) use_links: Vec<UseLink>,
    pub(crate) edges: Vec<Block>,
    pub(crate) edge_twins: Vec<u32>,
    arguments: Vec<Value>,
    pub(crate) locations: Vec<Location>,
    pub(crate) bindings: variables::Bindings,
    constants: HashTable<Value>,
    names: Vec<Span>,
    name_text: String,
    keeps_names: bool,

    change: Change,
    /// Zero for each block between uses.
    pub(crate) block_marks: Vec<u32>,
    /// While a pass has the body, where the host keeps what else it has lent.
    pub(crate) loan: Option<NonNull<()>>,
    pub(crate) fault: Option<String>,
    /// The latest answer to a module pass that asked what a variable points to.
    pub(crate) listed_pointers: Vec<Pointer>,
    /// The same for a pass that asked where the source's variables are.
    pub(crate) resolved: variables::Resolved,
}

// SAFETY: the pointers lead into the body's own world and pools, and a loan ends within the call that makes it.
unsafe impl Send for Body {}

macro_rules! columns {
    ($($read:ident $write:ident: $item:ty = $($field:ident).+;)*) => {$(
        #[inline]
        pub(crate) fn $read(&self) -> &[$item] {
            // SAFETY: the slice is a prefix of a column, and is refreshed whenever the column moves.
            unsafe { self.$($field).+.as_slice() }
        }

        #[inline]
        pub(crate) fn $write(&mut self) -> &mut [$item] {
            let column = self.$($field).+;
            // SAFETY: as above; and the body is the only way to its world.
            unsafe { std::slice::from_raw_parts_mut(column.start.cast_mut(), column.len) }
        }
    )*};
}

impl Body {
    /// An empty body, in a new world whose entities also have these components.
    pub fn new(components: &[ComponentSpec]) -> Self {
        let mut world = Box::new(World::new());
        let (mut value_pool, mut block_pool) = (ValuePool::new(), BlockPool::new());
        let register = |spec| PluginComponent::register(spec, &mut world, &mut value_pool, &mut block_pool);
        let components = components.iter().map(register).collect();
        let mut body = Self {
            view: empty_view(),
            block_sources: Slice::default(),
            world: Box::leak(world).into(),
            value_pool,
            block_pool,
            components,
            lasting: Vec::new(),
            first_new_value: 0,
            census: [0; 256],
            search: DepthFirst::default(),
            operands: Vec::new(),
            use_links: Vec::new(),
            edges: Vec::new(),
            edge_twins: Vec::new(),
            arguments: Vec::new(),
            locations: Vec::new(),
            bindings: Default::default(),
            constants: HashTable::new(),
            names: Vec::new(),
            name_text: String::new(),
            keeps_names: false,
            change: Change::Nothing,
            block_marks: Vec::new(),
            loan: None,
            fault: None,
            listed_pointers: Vec::new(),
            resolved: Default::default(),
        };
        // Most modules come to need it.
        body.register_column(crate::lasting::Spec::loop_hints());
        body
    }

    /// Forgets the last function, and starts one that has its arguments and an empty entry block.
    pub fn begin(&mut self, symbol: Symbol, signature: Signature) {
        let view = &mut self.view;
        (view.symbol, view.personality, view.instruction_count, view.fault) = (symbol, Symbol::NONE, 0, 0);
        self.census.fill(0);
        self.set_value_count(0);
        self.set_block_count(0);
        self.operands.clear();
        self.use_links.clear();
        self.edges.clear();
        self.edge_twins.clear();
        self.locations.clear();
        self.locations.push(Location::default());
        self.bindings.clear();
        self.names.clear();
        self.name_text.clear();
        if self.constants.capacity() > LARGEST_KEPT_CONSTANT_TABLE {
            self.constants = HashTable::with_capacity(LARGEST_KEPT_CONSTANT_TABLE / 4);
        }
        self.constants.clear();
        self.components.iter_mut().for_each(PluginComponent::forget);
        self.forget_lasting();
        self.fault = None;
        self.publish_operands();
        self.publish_edges();
        self.publish_locations();
        self.set_signature(signature);
        self.add_block();
    }

    columns! {
        nodes nodes_mut: Node = view.nodes;
        places places_mut: Place = view.places;
        use_lists use_lists_mut: UseList = view.use_lists;
        sources sources_mut: Source = view.sources;
        blocks blocks_mut: BlockNode = view.blocks;
        block_sources block_sources_mut: BlockSource = block_sources;
    }

    /// Takes or gives back rows. New ones hold whatever the last function left there.
    #[inline]
    pub(crate) fn set_value_count(&mut self, count: usize) {
        if count > self.value_pool.rows() {
            self.grow_values(count);
        }
        let view = &mut self.view;
        (view.nodes.len, view.places.len, view.use_lists.len, view.sources.len) = (count, count, count, count);
    }

    #[cold]
    fn grow_values(&mut self, count: usize) {
        // SAFETY: the body is the only way to its world.
        self.value_pool.grow(unsafe { self.world.as_mut() }, count);
        self.publish_values();
    }

    fn publish_values(&mut self) {
        // SAFETY: the body is the only way to its world.
        let (world, pool) = (unsafe { self.world.as_ref() }, &self.value_pool);
        if pool.rows() != 0 {
            self.view.nodes.start = pool.column(world);
            self.view.places.start = pool.column(world);
            self.view.use_lists.start = pool.column(world);
            self.view.sources.start = pool.column(world);
        }
    }

    #[inline]
    pub(crate) fn set_block_count(&mut self, count: usize) {
        if count > self.block_pool.rows() {
            self.grow_blocks(count);
        }
        (self.view.blocks.len, self.block_sources.len) = (count, count);
    }

    #[cold]
    fn grow_blocks(&mut self, count: usize) {
        // SAFETY: the body is the only way to its world.
        self.block_pool.grow(unsafe { self.world.as_mut() }, count);
        self.publish_blocks();
    }

    fn publish_blocks(&mut self) {
        // SAFETY: the body is the only way to its world.
        let (world, pool) = (unsafe { self.world.as_ref() }, &self.block_pool);
        self.view.blocks.start = pool.column(world);
        self.block_sources.start = pool.column(world);
        self.block_marks.resize(pool.rows(), 0);
    }

    #[inline]
    pub(crate) fn publish_operands(&mut self) {
        (self.view.operands, self.view.use_links) = (Slice::new(&self.operands), Slice::new(&self.use_links));
    }

    #[inline]
    pub(crate) fn publish_edges(&mut self) {
        (self.view.edges, self.view.edge_twins) = (Slice::new(&self.edges), Slice::new(&self.edge_twins));
    }

    #[inline]
    pub(crate) fn publish_locations(&mut self) {
        self.view.locations = Slice::new(&self.locations);
    }

    /// After an edit has panicked halfway, makes the view safe to read again. The function itself is lost.
    #[cold]
    pub(crate) fn recover(&mut self) {
        self.block_marks.fill(0);
        self.view.arguments = Slice::new(&self.arguments);
        self.publish_operands();
        self.publish_edges();
        self.publish_locations();
    }

    #[inline]
    pub(crate) fn note(&mut self, change: Change) {
        self.change = self.change.max(change);
    }

    /// What has been edited since this was last called.
    pub fn take_change(&mut self) -> Change {
        std::mem::take(&mut self.change)
    }

    /// The function as the SDK reads it. Only a pass can ask about the rest of the module.
    pub fn read<'s>(&'s self, scratch: &'s Bump) -> Reading<'s> {
        // SAFETY: `Reading` hands out no `&mut Function`, and the borrow excludes other edits.
        Reading(unsafe { Function::from_view(NonNull::from(self).cast(), scratch) })
    }

    pub fn symbol(&self) -> Symbol {
        self.view.symbol
    }

    pub fn instruction_count(&self) -> usize {
        self.view.instruction_count as usize
    }

    /// Whether some instruction has this opcode.
    #[inline]
    pub fn holds(&self, opcode: Opcode) -> bool {
        self.census[usize::from(opcode.to_raw() as u8)] != 0
    }

    /// Whether control can go round in it.
    pub fn has_cycle(&mut self) -> bool {
        let mut search = std::mem::take(&mut self.search);
        let found = search.finds_cycle(self, Block::ENTRY.to_raw());
        self.search = search;
        found
    }

    /// Adds to the count of instructions.
    #[inline]
    pub(crate) fn tally(&mut self, opcode: Opcode, change: i32) {
        for count in [&mut self.census[usize::from(opcode.to_raw() as u8)], &mut self.view.instruction_count] {
            *count = count.wrapping_add_signed(change);
        }
    }

    /// Each mention of a symbol by an instruction, and the personality.
    pub fn mentions(&self) -> Vec<Symbol> {
        let mut mentions = Vec::from_iter(self.view.personality.some());
        let mut composites = Vec::new();
        let instructions = self.nodes().iter().zip(self.places()).filter(|(_, place)| place.block != Block::NONE);
        let mut operand_lists = instructions.map(|(node, _)| node.operands);
        while let Some(span) = composites.pop().or_else(|| operand_lists.next()) {
            for Node { inst, operands } in
                self.operands[span.range()].iter().map(|operand| &self.nodes()[operand.index()])
            {
                match inst.opcode {
                    Opcode::Address | Opcode::BlockAddress => mentions.push(inst.address().0),
                    Opcode::Composite => composites.push(*operands),
                    _ => {}
                }
            }
        }
        mentions
    }

    pub fn signature(&self) -> Signature {
        self.view.signature
    }

    /// Gives the function a signature with the types of its old one, and keeps its arguments.
    pub fn set_attributes(&mut self, signature: Signature) {
        debug_assert!(signature.param_types() == self.view.signature.param_types());
        self.view.signature = signature;
    }

    pub fn set_personality(&mut self, personality: Symbol) {
        self.view.personality = personality;
    }

    /// Sets what passes are told about how to treat the function.
    pub fn set_mode(&mut self, opt_level: u32, verifying: bool, compilation: u64) {
        self.view.reserved[heddle_plugin::abi::COMPILATION_WORD] = compilation as usize;
        (self.view.opt_level, self.view.verifying) = (opt_level.min(2), verifying.into());
        self.view.reserved[heddle_plugin::abi::LEVEL_WORD] = opt_level as usize;
    }

    /// Gives the function the attributes of `-Os`, or of `-Oz`.
    pub fn optimize_for_size(&mut self, at_any_cost: bool) {
        let mut parts = self.signature().parts();
        parts.attributes |= heddle_plugin::Attributes::OPT_SIZE;
        if at_any_cost && self.signature().attribute("minsize").is_none() {
            parts.named.push(("minsize", None));
        }
        self.view.signature = parts.intern();
    }
}

/// The world.
impl Body {
    /// The world that holds the tables, for running systems. The pools' entities must be left alone.
    pub fn world(&self) -> NonNull<World> {
        self.world
    }

    /// Has `owner`'s body reach its world through `world`, the borrow that a running system holds, until `work` ends.
    #[inline]
    pub fn within<O: AsMut<Self>, T>(owner: &mut O, world: &mut World, work: impl FnOnce(&mut O) -> T) -> T {
        assert!(std::ptr::eq(world, owner.as_mut().world.as_ptr()), "another body's world");
        let outer = std::mem::replace(&mut owner.as_mut().world, world.into());
        let result = work(owner);
        owner.as_mut().world = outer;
        result
    }
}

/// Names and source locations.
impl Body {
    /// Whether values and blocks keep their names, which only matter when IR is shown.
    #[inline]
    pub fn keeps_names(&self) -> bool {
        self.keeps_names
    }

    pub fn set_keeps_names(&mut self, keep: bool) {
        self.keeps_names = keep;
    }

    pub(crate) fn add_name(&mut self, name: &str) -> u32 {
        if !self.keeps_names || name.is_empty() {
            return 0;
        }
        self.names.push(Span { start: self.name_text.len() as u32, len: name.len() as u32 });
        self.name_text.push_str(name);
        self.names.len() as u32
    }

    fn name(&self, name: u32) -> &str {
        (name as usize).checked_sub(1).map_or("", |index| &self.name_text[self.names[index].range()])
    }

    pub fn set_value_name(&mut self, value: Value, name: &str) {
        self.sources_mut()[value.index()].name = self.add_name(name);
    }

    pub fn set_block_name(&mut self, block: Block, name: &str) {
        self.block_sources_mut()[block.index()].name = self.add_name(name);
    }

    pub fn value_name(&self, value: Value) -> &str {
        self.sources().get(value.index()).map_or("", |source| self.name(source.name))
    }

    pub fn block_name(&self, block: Block) -> &str {
        self.block_sources().get(block.index()).map_or("", |source| self.name(source.name))
    }

    /// Adds a source location. Only a repeat of the latest one is shared.
    pub fn add_location(&mut self, location: Location) -> LocationId {
        if self.locations.last() != Some(&location) {
            self.locations.push(location);
            self.publish_locations();
        }
        LocationId::from_raw(self.locations.len() as u32 - 1)
    }

    /// What location ids index.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    #[inline]
    pub fn set_location(&mut self, value: Value, location: LocationId) {
        self.sources_mut()[value.index()].location = location;
    }

    /// Sets the byte of the input at which an instruction stands.
    #[inline]
    pub fn set_origin(&mut self, value: Value, origin: u32) {
        self.sources_mut()[value.index()].origin = origin;
    }

    /// The byte of the input that an instruction comes from; 0 if there is none.
    pub fn origin(&self, value: Value) -> u32 {
        self.sources().get(value.index()).map_or(0, |source| source.origin)
    }

    pub fn set_block_origin(&mut self, block: Block, origin: u32) {
        self.block_sources_mut()[block.index()].origin = origin;
    }

    /// Where in the input a block stands, or the place that it was split from or inlined at; 0 if a pass added it.
    pub fn block_origin(&self, block: Block) -> u32 {
        self.block_sources()[block.index()].origin
    }
}

impl Graph for Body {
    fn node_count(&self) -> usize {
        self.view.blocks.len
    }

    #[inline]
    fn successors(&self, node: u32) -> &[u32] {
        bytemuck::cast_slice(self.successors(Block::from_raw(node)))
    }

    #[inline]
    fn predecessors(&self, node: u32) -> &[u32] {
        bytemuck::cast_slice(self.predecessors(Block::from_raw(node)))
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box.
        drop(unsafe { Box::from_raw(self.world.as_ptr()) });
    }
}

/// A [`Function`] that cannot be edited.
pub struct Reading<'s>(Function<'s>);

impl<'s> Deref for Reading<'s> {
    type Target = Function<'s>;

    #[inline]
    fn deref(&self) -> &Function<'s> {
        &self.0
    }
}

fn empty_view() -> View {
    static EFFECTS: &[heddle_plugin::Effects] = &OPCODE_EFFECTS;
    View {
        nodes: Slice::default(),
        places: Slice::default(),
        use_lists: Slice::default(),
        sources: Slice::default(),
        blocks: Slice::default(),
        operands: Slice::default(),
        use_links: Slice::default(),
        edges: Slice::default(),
        edge_twins: Slice::default(),
        arguments: Slice::default(),
        locations: Slice::default(),
        effects: Slice::new(EFFECTS),
        symbol: Symbol::NONE,
        signature: Signature::zeroed(),
        personality: Symbol::NONE,
        instruction_count: 0,
        opt_level: 0,
        verifying: 0,
        fault: 0,
        spare: 0,
        reserved: [0; 8],
    }
}
