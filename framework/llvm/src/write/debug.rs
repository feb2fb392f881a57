//! Source locations.

use gimli::constants as dw;
use heddle_ir::debug::{DebugInfo, EntryId};
use heddle_plugin::{Function, Location, LocationId, Scope};
use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::quoted;
use super::template::{Hole, Holes, Mention, Source};

/// The metadata nodes for one function's locations.
pub struct Locations<'a> {
    debug: &'a DebugInfo,
    /// The function's own subprogram, which all code that was not inlined must belong to.
    pub subprogram: Mention,
    own_scope: Scope,
    nodes: FxHashMap<LocationId, Mention>,
    /// By function, the lexical blocks that declare a variable. No other is written.
    blocks: FxHashMap<Scope, FxHashSet<EntryId>>,
}

impl<'a> Locations<'a> {
    /// `None` if no instruction has a location.
    pub fn new(function: &Function<'_>, debug: &'a DebugInfo, holes: &mut Holes) -> Option<Self> {
        let mut instructions = function.blocks().flat_map(|block| function.instructions(block));
        let first = instructions.find_map(|value| function.location(function.location_of(value)))?;
        let own_scope = std::iter::successors(Some(first), |inner| function.location(inner.inlined_at)).last()?.scope;
        let own_scope = function_of(debug, own_scope);
        let subprogram = holes.add(Hole::Source(Source::Function(own_scope, false)));
        Some(Self { debug, subprogram, own_scope, nodes: FxHashMap::default(), blocks: FxHashMap::default() })
    }

    /// The node for a location; line 0 of the function for none.
    pub fn node(&mut self, function: &Function<'_>, holes: &mut Holes, innermost: LocationId) -> Mention {
        let (mut missing, mut id) = (Vec::new(), innermost);
        while let Some(location) = function.location(id).filter(|_| !self.nodes.contains_key(&id)) {
            missing.push((id, location));
            id = location.inlined_at;
        }
        for (id, location @ Location { line, column, inlined_at, .. }) in missing.into_iter().rev() {
            let caller = self.nodes.get(&inlined_at).map(|caller| format!(", inlinedAt: {caller}"));
            let scope = self.scope(holes, &location);
            // LLVM has sixteen bits for a column.
            let (column, caller) = (u16::try_from(column).unwrap_or(0), caller.unwrap_or_default());
            let node = holes.node(format_args!("!DILocation(line: {line}, column: {column}, scope: {scope}{caller})"));
            self.nodes.insert(id, node);
        }
        match self.nodes.get(&innermost) {
            Some(&node) => node,
            None => holes.node(format_args!("!DILocation(line: 0, column: 0, scope: {})", self.subprogram)),
        }
    }

    /// The node of the variable that a location names, with its entry.
    pub fn variable(&self, holes: &mut Holes, location: &Location) -> Option<(Mention, EntryId)> {
        let (function, is_inlined) = (function_of(self.debug, location.scope), location.inlined_at != LocationId::NONE);
        let variable = self.debug.variable(location).filter(|_| is_inlined || function == self.own_scope)?;
        Some((holes.add(Hole::Source(Source::Local(function, is_inlined, variable))), variable))
    }

    fn scope(&mut self, holes: &mut Holes, location: &Location) -> Mention {
        let (debug, is_inlined) = (self.debug, location.inlined_at != LocationId::NONE);
        let function = if is_inlined { function_of(debug, location.scope) } else { self.own_scope };
        let blocks = self.blocks.entry(function).or_insert_with(|| blocks_with_variables(debug, function));
        let block = debug.ancestry(debug.local(location)).find(|block| blocks.contains(block));
        let source =
            block.map_or(Source::Function(function, is_inlined), |block| Source::Local(function, is_inlined, block));
        let outer = holes.add(Hole::Source(source));
        if location.scope == function {
            return outer;
        }
        let info = location.scope.info();
        let file = holes.node(file(info.file, info.directory));
        holes.node(format_args!("!DILexicalBlockFile(scope: {outer}, file: {file}, discriminator: 0)"))
    }
}

/// A function has a scope for each file that its lines count in. This is the first.
fn function_of(debug: &DebugInfo, scope: Scope) -> Scope {
    debug.function(scope).map_or(scope, |function| function.scope)
}

pub fn blocks_with_variables(debug: &DebugInfo, function: Scope) -> FxHashSet<EntryId> {
    let locals = debug.function(function).map_or(&[][..], |function| &function.locals);
    let parents = locals.iter().filter(|&&local| debug[local].is_variable()).filter_map(|&local| debug[local].parent);
    parents.filter(|&parent| debug[parent].is(dw::DW_TAG_lexical_block)).collect()
}

pub fn file(name: &str, directory: &str) -> String {
    format!("!DIFile(filename: {}, directory: {})", quoted(name), quoted(directory))
}
