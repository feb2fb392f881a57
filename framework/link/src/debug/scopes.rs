//! The entries for functions, and for the calls inlined into them.
//!
//! A function's inlined calls form a tree. Each stretch of code belongs to one node, and so to all the nodes above it.

use gimli::write::{AttributeValue, UnitEntryId};
use heddle_plugin::{Location, LocationId, Scope};
use rustc_hash::FxHashMap;

use super::Unit;
use crate::build::PlacedFunction;
use crate::layout::Place;

/// The entry that describes each source function, wherever it is inlined.
pub type Origins = FxHashMap<Scope, UnitEntryId>;

struct Node {
    entry: UnitEntryId,
    parent: Option<usize>,
    ranges: Vec<(Place, u64)>,
}

/// The function's own node is the first.
struct Tree<'a> {
    locations: &'a [Location],
    nodes: Vec<Node>,
    /// By the location of the call: the node for the code inlined there.
    calls: Vec<Option<usize>>,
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

impl Unit<'_> {
    pub(super) fn add_function(&mut self, function: &PlacedFunction<'_>, scope: Scope) {
        let (code, locations) = (&function.compiled.code, &function.compiled.locations[..]);
        let size = code.code.bytes.len() as u32;
        let entry = self.subprogram(scope);
        if !self.module[function.symbol].info.linkage.is_local() {
            self.set(entry, gimli::DW_AT_external, AttributeValue::FlagPresent);
        }
        let own = Node { entry, parent: None, ranges: vec![(function.start, size.into())] };
        let mut tree = Tree { locations, nodes: vec![own], calls: vec![None; locations.len()] };

        let lines = code.lines.iter().filter(|line| line.location != LocationId::NONE);
        let ends = lines.clone().skip(1).map(|next| next.offset).chain([size]);
        for (line, end) in lines.zip(ends).filter(|&(line, end)| line.offset < end) {
            let node = self.node_for(&mut tree, line.location);
            let start = Place { offset: function.start.offset + u64::from(line.offset), ..function.start };
            tree.cover(node, start, (end - line.offset).into());
        }
        for node in &tree.nodes {
            self.set_code(node.entry, &node.ranges);
        }
    }

    fn node_for(&mut self, tree: &mut Tree<'_>, id: LocationId) -> usize {
        let (mut node, mut missing) = (0, Vec::new());
        for location in call_stack(tree.locations, id).filter(|location| location.inlined_at != LocationId::NONE) {
            match tree.calls.get(location.inlined_at.to_raw() as usize) {
                Some(None) => missing.push(location),
                Some(&Some(known)) => {
                    node = known;
                    break;
                }
                None => break,
            }
        }
        for location in missing.into_iter().rev() {
            let call = location.inlined_at.to_raw() as usize;
            let entry = self.inlined_call(tree.nodes[node].entry, location.scope, &tree.locations[call]);
            tree.nodes.push(Node { entry, parent: Some(node), ranges: Vec::new() });
            node = *tree.calls[call].insert(tree.nodes.len() - 1);
        }
        node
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
        let (info, file) = (scope.info(), self.file(scope));
        let entry = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
        self.set_text(entry, gimli::DW_AT_name, info.name);
        self.set_text(entry, gimli::DW_AT_linkage_name, info.linkage_name);
        self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
        self.set_number(entry, gimli::DW_AT_decl_line, info.line);
        entry
    }
}

impl Tree<'_> {
    /// Adds a stretch of code to a node and to those above it. Stretches come in order.
    fn cover(&mut self, mut node: usize, start: Place, length: u64) {
        while let Node { parent: Some(parent), ranges, .. } = &mut self.nodes[node] {
            match ranges.last_mut() {
                Some((last, last_length)) if last.offset + *last_length == start.offset => *last_length += length,
                _ => ranges.push((start, length)),
            }
            node = *parent;
        }
    }
}
