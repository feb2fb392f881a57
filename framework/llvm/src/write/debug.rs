//! Source locations, written as line-table debug information.

use heddle_plugin::{Function, Location, LocationId, Scope};
use rustc_hash::FxHashMap;

use super::syntax::quoted;
use super::template::{Hole, Holes, Mention};

/// The metadata nodes for one function's locations.
pub struct Locations {
    /// The function's own subprogram, which all code that was not inlined must belong to.
    pub subprogram: Mention,
    own_scope: Scope,
    nodes: FxHashMap<LocationId, Mention>,
    /// Keyed by the scope and by whether it was inlined.
    scopes: FxHashMap<(Scope, bool), Mention>,
}

impl Locations {
    /// `None` if no instruction has a location.
    pub fn new(function: &Function<'_>, holes: &mut Holes) -> Option<Self> {
        let mut instructions = function.blocks().flat_map(|block| function.instructions(block));
        let first = instructions.find_map(|value| function.location(function.location_of(value)))?;
        let own_scope = std::iter::successors(Some(first), |inner| function.location(inner.inlined_at)).last()?.scope;
        let subprogram = subprogram(own_scope, holes);
        let subprogram = holes.add(Hole::UniqueNode(subprogram));
        Some(Self { subprogram, own_scope, nodes: FxHashMap::default(), scopes: FxHashMap::default() })
    }

    /// The node for a location; line 0 of the function for none.
    pub fn node(&mut self, function: &Function<'_>, holes: &mut Holes, innermost: LocationId) -> Mention {
        let (mut missing, mut id) = (Vec::new(), innermost);
        while let Some(location) = function.location(id).filter(|_| !self.nodes.contains_key(&id)) {
            missing.push((id, location));
            id = location.inlined_at;
        }
        for (id, Location { line, column, scope, inlined_at, .. }) in missing.into_iter().rev() {
            let caller = self.nodes.get(&inlined_at).map(|caller| format!(", inlinedAt: {caller}"));
            let scope = self.scope(holes, scope, caller.is_some());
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

    fn scope(&mut self, holes: &mut Holes, scope: Scope, is_inlined: bool) -> Mention {
        *self.scopes.entry((scope, is_inlined)).or_insert_with(|| {
            if is_inlined {
                let text = subprogram(scope, holes);
                holes.node(text)
            } else if scope == self.own_scope {
                self.subprogram
            } else {
                let (file, outer) = (file(scope, holes), self.subprogram);
                holes.node(format_args!("!DILexicalBlockFile(scope: {outer}, file: {file}, discriminator: 0)"))
            }
        })
    }
}

fn file(scope: Scope, holes: &mut Holes) -> Mention {
    let info = scope.info();
    holes.node(format_args!("!DIFile(filename: {}, directory: {})", quoted(info.file), quoted(info.directory)))
}

fn subprogram(scope: Scope, holes: &mut Holes) -> String {
    let (info, file, unit) = (scope.info(), file(scope, holes), holes.add(Hole::Unit));
    let types = holes.node("!{}");
    let ty = holes.node(format_args!("!DISubroutineType(types: {types})"));
    let (name, line) = (quoted(info.name), info.line);
    let linkage_name = match info.linkage_name {
        "" => String::new(),
        mangled => format!(", linkageName: {}", quoted(mangled)),
    };
    format!(
        "distinct !DISubprogram(name: {name}{linkage_name}, scope: {file}, file: {file}, line: {line}, type: {ty}, \
         scopeLine: {line}, spFlags: DISPFlagDefinition, unit: {unit})"
    )
}
