//! The entries for functions, for the calls inlined into them, and for their variables.
//!
//! A function's inlined calls and lexical blocks form a tree. Each stretch of code belongs to one node, and so to all
//! the nodes above it. Lexical blocks only serve to tell variables apart, so a function without variables has none.

use gimli::write::{AttributeValue, Expression, UnitEntryId};
use gimli::{DwTag, Register};
use heddle_ir::debug::{DebugInfo, EntryId, INDIRECT};
use heddle_plugin::code::VariableSlot;
use heddle_plugin::{Location, LocationId, Scope};
use rustc_hash::FxHashMap;

use super::Unit;
use crate::layout::{Place, PlacedFunction};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// A function, inlined at that call unless it is the root.
    Function(Scope, LocationId),
    Block(EntryId),
}

struct Node {
    kind: Kind,
    parent: usize,
    ranges: Vec<(Place, u64)>,
    variables: Vec<(EntryId, VariableSlot)>,
}

struct Tree<'a> {
    debug: &'a DebugInfo,
    locations: &'a [Location],
    has_blocks: bool,
    /// The root is the first, and each node follows its parent.
    nodes: Vec<Node>,
    children: FxHashMap<(usize, Kind), usize>,
    /// By location.
    known: Vec<Option<usize>>,
}

/// The location `id`, then the call that it was inlined into, and so on outwards.
fn call_stack(locations: &[Location], id: LocationId) -> impl Iterator<Item = (usize, &Location)> {
    let get = |id: LocationId| {
        let index = id.to_raw() as usize;
        Some((index, locations.get(index).filter(|_| id != LocationId::NONE)?))
    };
    std::iter::successors(get(id), move |(_, location)| get(location.inlined_at)).take(locations.len())
}

/// The source function that a compiled one stands for.
pub fn own_scope(function: &PlacedFunction<'_>) -> Option<Scope> {
    let (code, locations) = (&function.compiled.code, &function.compiled.locations);
    let mut outermost = code.lines.iter().filter_map(|line| call_stack(locations, line.location).last());
    outermost.next().map(|(_, location)| location.scope).filter(|_| !code.code.bytes.is_empty())
}

impl<'a> Tree<'a> {
    fn new(debug: &'a DebugInfo, function: &PlacedFunction<'a>, scope: Scope) -> Self {
        let (code, locations) = (&function.compiled.code, &function.compiled.locations[..]);
        let size = code.code.bytes.len() as u32;
        let ranges = vec![(function.start, size.into())];
        let root = Node { kind: Kind::Function(scope, LocationId::NONE), parent: 0, ranges, variables: Vec::new() };
        let (children, known) = (FxHashMap::default(), vec![None; locations.len()]);
        let mut tree =
            Tree { debug, locations, has_blocks: !code.variables.is_empty(), nodes: vec![root], children, known };

        let lines = code.lines.iter().filter(|line| line.location != LocationId::NONE);
        let ends = lines.clone().skip(1).map(|next| next.offset).chain([size]);
        for (line, end) in lines.zip(ends).filter(|&(line, end)| line.offset < end) {
            let start = Place { offset: function.start.offset + u64::from(line.offset), ..function.start };
            let node = tree.node_for(line.location);
            tree.cover(node, start, (end - line.offset).into());
        }
        for &slot in &code.variables {
            let local = call_stack(locations, slot.location).next().and_then(|(_, location)| debug.local(location));
            if let Some(variable) = local.filter(|&local| !is_block(debug, local)) {
                let node = tree.node_for(slot.location);
                tree.nodes[node].variables.push((variable, slot));
            }
        }
        tree
    }

    fn node_for(&mut self, id: LocationId) -> usize {
        let (debug, mut node, mut missing) = (self.debug, 0, Vec::new());
        for (index, location) in call_stack(self.locations, id) {
            if let Some(known) = self.known[index] {
                node = known;
                break;
            }
            missing.push((index, location));
        }
        for (index, location) in missing.into_iter().rev() {
            if location.inlined_at != LocationId::NONE {
                let callee = debug.function(location.scope).map_or(location.scope, |function| function.scope);
                node = self.child(node, Kind::Function(callee, location.inlined_at));
            }
            if self.has_blocks {
                let within =
                    debug.ancestry(debug.local(location)).take_while(|&id| debug[id].tag != gimli::DW_TAG_subprogram.0);
                let blocks: Vec<EntryId> = within.filter(|&id| is_block(debug, id)).collect();
                node = blocks.into_iter().rfold(node, |node, block| self.child(node, Kind::Block(block)));
            }
            self.known[index] = Some(node);
        }
        node
    }

    fn child(&mut self, parent: usize, kind: Kind) -> usize {
        *self.children.entry((parent, kind)).or_insert_with(|| {
            self.nodes.push(Node { kind, parent, ranges: Vec::new(), variables: Vec::new() });
            self.nodes.len() - 1
        })
    }

    /// Adds a stretch of code to a node and to those above it. Stretches come in order.
    fn cover(&mut self, mut node: usize, start: Place, length: u64) {
        while node != 0 {
            let Node { parent, ranges, .. } = &mut self.nodes[node];
            match ranges.last_mut() {
                Some((last, last_length)) if last.offset + *last_length == start.offset => *last_length += length,
                _ => ranges.push((start, length)),
            }
            node = *parent;
        }
    }
}

fn is_block(debug: &DebugInfo, id: EntryId) -> bool {
    DwTag(debug[id].tag) == gimli::DW_TAG_lexical_block
}

impl Unit<'_> {
    pub(super) fn add_function(&mut self, function: &PlacedFunction<'_>, scope: Scope) {
        let tree = Tree::new(&self.module.debug, function, scope);
        let mut entries = vec![self.subprogram(scope); tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate().filter(|(_, node)| !node.ranges.is_empty()) {
            let parent = entries[node.parent];
            entries[index] = match node.kind {
                Kind::Function(_, LocationId::NONE) => parent,
                Kind::Function(callee, call) => {
                    self.inlined_call(parent, callee, &tree.locations[call.to_raw() as usize])
                }
                Kind::Block(_) if node.variables.is_empty() => {
                    entries[index] = parent;
                    continue;
                }
                Kind::Block(_) => self.dwarf.unit.add(parent, gimli::DW_TAG_lexical_block),
            };
            self.set_code(entries[index], &node.ranges);
            self.add_variables(entries[index], node, tree.locations);
        }
    }

    /// Parameters come first, in order. Those with no slot are listed too, since they make the function's type.
    fn add_variables(&mut self, container: UnitEntryId, node: &Node, locations: &[Location]) {
        let debug = &self.module.debug;
        let address = |slot: &VariableSlot| {
            let mut address = Expression::new();
            address.op_breg(Register(slot.register), slot.offset.into());
            if locations[slot.location.to_raw() as usize].local & INDIRECT != 0 {
                address.op_deref();
            }
            address
        };
        let parameters = match node.kind {
            Kind::Function(scope, _) => {
                debug.function(scope).map_or(&[][..], |function| &debug[function.entry].members)
            }
            Kind::Block(_) => &[],
        };
        for &parameter in parameters {
            let slot = node.variables.iter().find(|&&(variable, _)| variable == parameter);
            self.add_variable(container, parameter, slot.map(|(_, slot)| address(slot)));
        }
        for (variable, slot) in node.variables.iter().filter(|(variable, _)| !parameters.contains(variable)) {
            self.add_variable(container, *variable, Some(address(slot)));
        }
    }

    fn inlined_call(&mut self, parent: UnitEntryId, callee: Scope, call: &Location) -> UnitEntryId {
        let origin = self.origins.get(&callee).copied().unwrap_or_else(|| {
            let origin = self.subprogram(callee);
            self.set(origin, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            *self.origins.entry(callee).or_insert(origin)
        });
        let (entry, file) = (self.dwarf.unit.add(parent, gimli::DW_TAG_inlined_subroutine), self.file(call.scope));
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        self.set(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
        self.set_number(entry, gimli::DW_AT_call_line, call.line);
        self.set_number(entry, gimli::DW_AT_call_column, call.column);
        entry
    }

    fn subprogram(&mut self, scope: Scope) -> UnitEntryId {
        let debug = &self.module.debug;
        let (info, file, source) =
            (scope.info(), self.file(scope), debug.function(scope).map(|function| function.entry));
        let container = self.container(source.and_then(|source| debug[source].parent), false);
        let entry = self.dwarf.unit.add(container, gimli::DW_TAG_subprogram);
        self.set_text(entry, gimli::DW_AT_name, info.name);
        self.set_text(entry, gimli::DW_AT_linkage_name, info.linkage_name);
        self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        self.set_number(entry, gimli::DW_AT_decl_line, info.line);
        if let Some(source) = source {
            self.copy_attributes(source, entry);
        }
        entry
    }
}
