//! Who calls whom in a module.

use crate::{Function, Module, Symbol, SymbolFlags, SymbolKind};

#[derive(Clone, Default)]
struct Node {
    callees: Vec<Symbol>,
    callers: Vec<Symbol>,
    calls_indirectly: bool,
    has_unknown_callers: bool,
    is_recursive: bool,
}

/// The direct calls between a module's functions, as they were when a module pass asked.
///
/// ```
/// use heddle_plugin::Module;
/// use heddle_plugin::toolkit::CallGraph;
///
/// fn forbid_recursion(module: &mut Module) {
///     let graph = CallGraph::of(module);
///     for group in graph.bottom_up().filter(|group| graph.is_recursive(group[0])) {
///         let names: Vec<&str> = group.iter().map(|&function| module.symbol_name(function)).collect();
///         module.reject(None, &format!("recursion through {}", names.join(", ")));
///     }
/// }
/// ```
pub struct CallGraph {
    /// By symbol.
    nodes: Vec<Node>,
    groups: Vec<Vec<Symbol>>,
}

impl CallGraph {
    /// Reads every function once.
    pub fn of(module: &mut Module<'_>) -> Self {
        let mut graph = Self { nodes: Vec::new(), groups: Vec::new() };
        let functions = module.functions();
        // By symbol: how many of its mentions no call accounts for.
        let mut other_mentions = Vec::new();
        let mut count = |symbol: Symbol, change: i64| {
            other_mentions.resize(other_mentions.len().max(symbol.index() + 1), 0);
            other_mentions[symbol.index()] += change;
        };
        module.constructors_and_destructors().iter().for_each(|&function| count(function, 1));
        for &symbol in module.symbols() {
            module.mentions(symbol).iter().for_each(|&named| count(named, 1));
            let info = module.symbol_info(symbol);
            graph.node(symbol).has_unknown_callers = !info.linkage.is_local() || info.flags.contains(SymbolFlags::USED);
        }
        for &caller in functions {
            for callee in module.read(caller, calls) {
                match callee {
                    Some(callee) => {
                        count(callee, -1);
                        graph.add_call(caller, callee);
                    }
                    None => graph.node(caller).calls_indirectly = true,
                }
            }
        }
        for (index, _) in other_mentions.iter().enumerate().filter(|&(_, &left)| left > 0) {
            graph.node(Symbol::new(index)).has_unknown_callers = true;
        }
        graph.find_groups(functions);
        graph
    }

    fn node(&mut self, symbol: Symbol) -> &mut Node {
        self.nodes.resize(self.nodes.len().max(symbol.index() + 1), Node::default());
        &mut self.nodes[symbol.index()]
    }

    /// The calls of one caller come together.
    fn add_call(&mut self, caller: Symbol, callee: Symbol) {
        if self.node(callee).callers.last() != Some(&caller) {
            self.node(callee).callers.push(caller);
            self.node(caller).callees.push(callee);
            self.node(caller).is_recursive |= caller == callee;
        }
    }

    /// Tarjan's search for strongly connected components, with a stack of its own.
    fn find_groups(&mut self, functions: &[Symbol]) {
        const UNSEEN: usize = usize::MAX - 1;
        const DONE: usize = usize::MAX;
        // By symbol: the lowest position in `open` that it is known to reach.
        let mut lowest = vec![DONE; self.nodes.len()];
        functions.iter().for_each(|function| lowest[function.index()] = UNSEEN);
        let mut open = Vec::new();
        for &root in functions {
            // Each function with its position in `open`, and its next callee.
            let mut path = Vec::from_iter((lowest[root.index()] == UNSEEN).then_some((root, 0, 0)));
            while let Some(&mut (function, position, ref mut next)) = path.last_mut() {
                if lowest[function.index()] == UNSEEN {
                    lowest[function.index()] = position;
                    open.push(function);
                }
                match self.nodes[function.index()].callees.get(*next) {
                    Some(&callee) if lowest[callee.index()] == UNSEEN => path.push((callee, open.len(), 0)),
                    Some(&callee) => {
                        lowest[function.index()] = lowest[function.index()].min(lowest[callee.index()]);
                        *next += 1;
                    }
                    None => {
                        path.pop();
                        if lowest[function.index()] == position {
                            let group = open.split_off(position);
                            for member in &group {
                                lowest[member.index()] = DONE;
                                self.nodes[member.index()].is_recursive |= group.len() > 1;
                            }
                            self.groups.push(group);
                        }
                    }
                }
            }
        }
    }

    /// The functions that one calls by name, declarations included, each once.
    pub fn callees(&self, function: Symbol) -> &[Symbol] {
        self.nodes.get(function.index()).map_or(&[], |node| &node.callees)
    }

    /// The functions that call one by name, each once, in the module's order.
    pub fn callers(&self, function: Symbol) -> &[Symbol] {
        self.nodes.get(function.index()).map_or(&[], |node| &node.callers)
    }

    /// Whether a function calls through a pointer or an alias, or holds inline assembly.
    pub fn calls_indirectly(&self, function: Symbol) -> bool {
        self.nodes.get(function.index()).is_some_and(|node| node.calls_indirectly)
    }

    /// Whether it may have other callers than those listed: it is exported or a constructor, or its address is taken.
    pub fn has_unknown_callers(&self, function: Symbol) -> bool {
        self.nodes.get(function.index()).is_none_or(|node| node.has_unknown_callers)
    }

    /// Whether direct calls lead from a function back to itself.
    pub fn is_recursive(&self, function: Symbol) -> bool {
        self.nodes.get(function.index()).is_some_and(|node| node.is_recursive)
    }

    /// The functions that have a body, callees first. Those that lead to each other make one group.
    pub fn bottom_up(&self) -> impl DoubleEndedIterator<Item = &[Symbol]> {
        self.groups.iter().map(Vec::as_slice)
    }
}

/// For each call, the function that it names.
fn calls(function: &Function<'_>) -> Vec<Option<Symbol>> {
    let is_function = |&symbol: &Symbol| function.symbol_info(symbol).kind == SymbolKind::Function;
    let calls = function.instruction_list().into_iter().filter(|&value| function.opcode(value).is_call());
    calls.map(|call| function.direct_callee(call).filter(is_function)).collect()
}
