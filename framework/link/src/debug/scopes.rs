//! The entries for functions, for the calls inlined into them, and for their lexical blocks.
//!
//! A function's inlined calls and lexical blocks form a tree. Each stretch of code belongs to one node, and so to all
//! the nodes above it. Lexical blocks only serve to tell variables apart, so one that declares none has no node.

use gimli::constants as dw;
use gimli::write::Result;
use heddle_ir::debug::{DebugInfo, EntryId};
use heddle_plugin::{Location, LocationId, Scope};
use rustc_hash::FxHashMap;

use super::Unit;
use super::split::{self, Name};
use super::tree::{Die, Value};
use super::variables::{Declared, Whereabouts};
use crate::layout::{Place, PlacedFunction};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// A function, inlined at that call unless it is the root.
    Function(Scope, LocationId),
    Block(EntryId),
}

struct Node<'a> {
    kind: Kind,
    parent: usize,
    ranges: Vec<(Place, u64)>,
    variables: Vec<(EntryId, Whereabouts<'a>)>,
}

struct Tree<'a> {
    debug: &'a DebugInfo,
    locations: &'a [Location],
    /// The root is the first, and each node follows its parent.
    nodes: Vec<Node<'a>>,
    children: FxHashMap<(usize, Kind), usize>,
    /// By all of a location but its line and column.
    known: FxHashMap<(Scope, LocationId, u32), usize>,
}

/// The location `id`, then the call that it was inlined into, and so on outwards.
fn call_stack(locations: &[Location], id: LocationId) -> impl Iterator<Item = &Location> {
    let get = |id: LocationId| locations.get(id.to_raw() as usize).filter(|_| id != LocationId::NONE);
    std::iter::successors(get(id), move |location| get(location.inlined_at)).take(locations.len())
}

/// The source function that a compiled one stands for.
pub fn own_scope(function: &PlacedFunction<'_>) -> Option<Scope> {
    let (code, locations) = (&function.compiled.code, &function.compiled.locations);
    let mut outermost = code.lines.iter().filter_map(|line| call_stack(locations, line.location).last());
    outermost.next().map(|location| location.scope).filter(|_| !code.code.bytes.is_empty())
}

impl<'a> Tree<'a> {
    fn new(debug: &'a DebugInfo, declared: &Declared, function: &PlacedFunction<'a>, scope: Scope) -> Self {
        let (code, locations) = (&function.compiled.code, &function.compiled.locations[..]);
        let size = code.code.bytes.len() as u32;
        let ranges = vec![(function.start, size.into())];
        let root = Node { kind: Kind::Function(scope, LocationId::NONE), parent: 0, ranges, variables: Vec::new() };
        let (children, known) = Default::default();
        let mut tree = Tree { debug, locations, nodes: vec![root], children, known };

        let lines = code.lines.iter().filter(|line| line.location != LocationId::NONE);
        let ends = lines.clone().skip(1).map(|next| next.offset).chain([size]);
        for (line, end) in lines.zip(ends).filter(|&(line, end)| line.offset < end) {
            let start = Place { offset: function.start.offset + u64::from(line.offset), ..function.start };
            let node = tree.node_for(declared, line.location);
            tree.cover(node, start, (end - line.offset).into());
        }
        let slots = code.variables.iter().map(|&slot| (slot.location, Whereabouts::Slot(slot)));
        let ranges = code.variable_records.ranges.chunk_by(|first, second| first.variable == second.variable);
        for (id, whereabouts) in slots.chain(ranges.map(|ranges| (ranges[0].variable, Whereabouts::Ranges(ranges)))) {
            if let Some(variable) = call_stack(locations, id).next().and_then(|location| debug.variable(location)) {
                let node = tree.node_for(declared, id);
                tree.nodes[node].variables.push((variable, whereabouts));
            }
        }
        for Node { variables, .. } in &mut tree.nodes {
            variables.sort_by_key(|found| found.0);
            variables.dedup_by_key(|found| found.0);
        }
        tree
    }

    fn node_for(&mut self, declared: &Declared, id: LocationId) -> usize {
        let key = |location: &Location| (location.scope, location.inlined_at, location.local);
        let (debug, mut node, mut missing) = (self.debug, 0, Vec::new());
        for location in call_stack(self.locations, id) {
            if let Some(&known) = self.known.get(&key(location)) {
                node = known;
                break;
            }
            missing.push(location);
        }
        for location in missing.into_iter().rev() {
            if location.inlined_at != LocationId::NONE {
                let callee = debug.function(location.scope).map_or(location.scope, |function| function.scope);
                node = self.child(node, Kind::Function(callee, location.inlined_at));
            }
            let within = debug.ancestry(debug.local(location)).take_while(|&id| !debug[id].is(dw::DW_TAG_subprogram));
            let blocks: Vec<EntryId> = within.filter(|&id| !declared.within(id).is_empty()).collect();
            node = blocks.into_iter().rfold(node, |node, block| self.child(node, Kind::Block(block)));
            self.known.insert(key(location), node);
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

impl Unit<'_, '_> {
    /// The function has its own entry already.
    pub(super) fn add_function(&mut self, function: &PlacedFunction<'_>, scope: Scope) -> Result<()> {
        let (tree, own) = (Tree::new(self.debug, self.declared, function, scope), self.callees[&function.symbol]);
        let mut dies = vec![own; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate().filter(|(_, node)| !node.ranges.is_empty()) {
            let (parent, entry_of) =
                (dies[node.parent], |scope| self.debug.function(scope).map(|function| function.entry));
            let (entry, die) = match node.kind {
                Kind::Function(scope, LocationId::NONE) => (entry_of(scope), parent),
                Kind::Function(callee, call) => {
                    (entry_of(callee), self.inlined_call(parent, callee, &tree.locations[call.to_raw() as usize]))
                }
                Kind::Block(block) => (Some(block), self.tree.add(parent, dw::DW_TAG_lexical_block)),
            };
            dies[index] = die;
            self.set_code(die, &node.ranges)?;
            if let Some(entry) = entry {
                self.add_variables(die, entry, &node.variables, function, &node.ranges)?;
            }
        }
        if self.is_full {
            self.tree.set_expression(own, dw::DW_AT_frame_base, &[&[dw::DW_OP_call_frame_cfa.0]]);
            self.add_calls(own, function);
        }
        Ok(())
    }

    fn inlined_call(&mut self, parent: Die, callee: Scope, call: &Location) -> Die {
        let origin = self.origins.get(&callee).copied().unwrap_or_else(|| {
            let origin = self.subprogram(callee);
            self.tree.set_number(origin, dw::DW_AT_inline, dw::DW_INL_inlined.0);
            *self.origins.entry(callee).or_insert(origin)
        });
        let die = self.tree.add(parent, dw::DW_TAG_inlined_subroutine);
        self.tree.set(die, dw::DW_AT_abstract_origin, Value::Die(origin));
        self.tree.set_number(die, dw::DW_AT_call_file, self.lines.file_number(call.scope));
        self.tree.set_number(die, dw::DW_AT_call_line, call.line);
        self.tree.set_number(die, dw::DW_AT_call_column, call.column);
        die
    }

    pub(super) fn subprogram(&mut self, scope: Scope) -> Die {
        let (debug, info) = (self.debug, scope.info());
        let source = debug.function(scope).map(|function| function.entry);
        let parent = source.and_then(|source| debug[source].parent);
        // A declaration says where a member function belongs, and most often what it is called.
        let declaration = source.and_then(|source| debug[source].other(dw::DW_AT_specification));
        let container = self.container(parent.filter(|_| declaration.is_none()), false);
        let die = self.tree.add(container, dw::DW_TAG_subprogram);
        for (name, text) in [(dw::DW_AT_name, info.name), (dw::DW_AT_linkage_name, info.linkage_name)] {
            if declaration.is_none_or(|declaration| debug[declaration].text(name) != Some(text)) {
                self.tree.set_text(die, name, text);
            }
        }
        self.tree.set_number(die, dw::DW_AT_decl_file, self.lines.file_number(scope));
        self.tree.set_number(die, dw::DW_AT_decl_line, info.line);
        if let Some(source) = source {
            self.copy_attributes(source, die);
            self.copy_members(&debug[source].members[debug.parameters(source).len()..], die);
        }
        if self.out.addresses.is_some() {
            let is_static = source.is_some_and(|source| debug[source].get(dw::DW_AT_external).is_none());
            self.names.push(Name { die, kind: split::Kind::Function, text: info.name, parent, is_static });
        }
        die
    }
}
