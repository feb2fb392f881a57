//! A translation unit on its way through the pipeline.

use std::sync::Arc;

use heddle_ir::{Diagnostic, Module};
use heddle_plugin::fragment::Fragment;
use heddle_plugin::{Linkage, Symbol, SymbolFlags};

use crate::artifact::{Artifact, FunctionResult, Snapshot};
use crate::source::{BodySource, History, Origin};

/// How the module names a symbol.
#[derive(Clone, Copy)]
pub struct Mentions {
    /// It stops at 4, so that one more call seldom outdates a cache.
    pub count: u32,
    /// The symbol whose definition holds the only one, or `NONE`.
    pub sole_user: Symbol,
}

impl Mentions {
    pub const NONE: Self = Self { count: 0, sole_user: Symbol::NONE };
}

/// How much the functions of one file were to be optimised, which they keep in a link with others.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Effort {
    pub level: u32,
    /// Passes to leave out.
    pub disabled: Vec<String>,
}

pub struct Unit<'t> {
    /// The workers share it during a phase, and it changes only in between.
    pub module: Arc<Module>,
    pub source: Box<dyn BodySource + 't>,
    pub history: History,
    /// Every symbol, in the order of the output. Numbers past the input's depend on timing, and this does not.
    pub order: Vec<Symbol>,
    /// By symbol.
    pub artifacts: Vec<Artifact>,
    /// By symbol. One that has none is compiled as the options say.
    pub efforts: Arc<[Option<Arc<Effort>>]>,
    /// The module as it came to the late stage, if the object is to carry that.
    pub saved_for_link: Option<Vec<u8>>,
    /// The function to take snapshots of.
    pub explained: Option<Symbol>,
    pub snapshots: Vec<Snapshot>,
    /// All that passes have remarked of that function.
    pub remarks: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// What a text target has written to stand before the functions, and after them.
    pub frame: [String; 2],
    /// The functions that have failed, phase by phase and callees first. A later failure may follow from an earlier.
    pub failures: Vec<Symbol>,
    /// What a target has made of the assembly in the module and in its functions.
    pub fragment: Option<Box<Fragment>>,
    /// Passes have disagreed on a new symbol. Any failure of a function may follow from that.
    dispute: Option<Diagnostic>,
}

impl<'t> Unit<'t> {
    pub fn new(module: Module, source: impl BodySource + 't, history: History) -> Self {
        let order: Vec<Symbol> = module.symbols().map(|(symbol, _)| symbol).collect();
        Self {
            module: Arc::new(module),
            source: Box::new(source),
            history,
            artifacts: vec![Artifact::Unread; order.len()],
            order,
            efforts: Arc::default(),
            saved_for_link: None,
            explained: None,
            snapshots: Vec::new(),
            remarks: Vec::new(),
            diagnostics: Vec::new(),
            frame: Default::default(),
            failures: Vec::new(),
            fragment: None,
            dispute: None,
        }
    }

    pub fn module_mut(&mut self) -> &mut Module {
        Arc::get_mut(&mut self.module).expect("no phase is running")
    }

    /// Takes in what a phase has made, in an order that does not depend on the threads.
    pub fn absorb(&mut self, mut results: Vec<(Symbol, FunctionResult)>) {
        let dispute = self.module_mut().dispute();
        self.dispute = self.dispute.take().or(dispute);
        let added = self.module_mut().adopt_shared();
        self.order.extend(added);
        self.artifacts.resize(self.order.len(), Artifact::Unread);

        let mut positions = vec![None; self.order.len()];
        for (position, (function, _)) in results.iter().enumerate() {
            positions[function.index()] = Some(position);
        }
        for index in 0..self.order.len() {
            let Some(position) = positions[self.order[index].index()] else { continue };
            let (function, result) = &mut results[position];
            if result.artifact.error().is_none() {
                self.module_mut()[*function].references = std::mem::take(&mut result.references);
            }
            self.artifacts[function.index()] = std::mem::take(&mut result.artifact);
            self.take_effects(result);
        }
    }

    /// Takes the part of a result that is for the module.
    pub fn take_effects(&mut self, result: &mut FunctionResult) {
        self.diagnostics.append(&mut result.diagnostics);
        self.snapshots.append(&mut result.snapshots);
        self.remarks.append(&mut result.remarks);
        for (symbol, item) in result.items.drain(..) {
            item.set_in(&mut self.module_mut()[symbol].items);
        }
        for (initializer, is_destructor) in result.initializers.drain(..) {
            self.module_mut().add_initializer(initializer, is_destructor);
        }
    }

    /// Has these symbols come first in the output, in this order.
    pub fn put_first(&mut self, first: &[Symbol]) {
        let mut ranks = vec![usize::MAX; self.order.len()];
        first.iter().enumerate().rev().for_each(|(rank, symbol)| ranks[symbol.index()] = rank);
        self.order.sort_by_key(|symbol| ranks[symbol.index()]);
    }

    /// Drops the bodies of the symbols that have been deleted, and the constructors and destructors that go with them.
    pub fn forget(&mut self, is_deleted: impl Fn(Symbol) -> bool) {
        for symbol in self.order.iter().filter(|&&symbol| is_deleted(symbol)) {
            self.artifacts[symbol.index()] = Artifact::Unread;
        }
        let module = self.module_mut();
        for list in [&mut module.constructors, &mut module.destructors] {
            list.retain(|initializer| {
                !is_deleted(initializer.function) && !initializer.associated.is_some_and(&is_deleted)
            });
        }
    }

    /// Those of these symbols that are functions, and still IR.
    pub fn unfinished(&self, symbols: &[Symbol]) -> Vec<Symbol> {
        let is_unfinished = |&symbol: &Symbol| {
            self.module[symbol].has_body()
                && matches!(self.artifacts[symbol.index()], Artifact::Unread | Artifact::Ir(..))
        };
        symbols.iter().copied().filter(is_unfinished).collect()
    }

    /// The symbols to work on, in order. What a link has left unused stays unread, unless a pass comes to name it.
    pub fn live(&self) -> Vec<Symbol> {
        if self.history.origin == Origin::Objects { self.reachable(&self.roots(), false) } else { self.order.clone() }
    }

    /// By symbol.
    pub fn mentions(&self) -> Vec<Mentions> {
        let mut all = vec![Mentions::NONE; self.order.len()];
        let named = self.live().into_iter().flat_map(|user| self.module[user].mentions().map(move |it| (it, user)));
        for (named, user) in named.chain(self.initializers().map(|named| (named, Symbol::NONE))) {
            let Mentions { count, sole_user } = &mut all[named.index()];
            *sole_user = if *count == 0 { user } else { Symbol::NONE };
            *count = (*count + 1).min(4);
        }
        all
    }

    pub fn initializers(&self) -> impl Iterator<Item = Symbol> {
        let initializers = self.module.constructors.iter().chain(&self.module.destructors);
        initializers.flat_map(|initializer| [Some(initializer.function), initializer.associated]).flatten()
    }

    /// The symbols that the output must have, whether anything names them or not.
    pub fn roots(&self) -> Vec<Symbol> {
        let is_root = |&symbol: &Symbol| {
            let info = &self.module[symbol].info;
            info.flags.contains(SymbolFlags::USED) || info.is_defined() && !info.linkage.is_discardable()
        };
        self.order.iter().copied().filter(is_root).chain(self.initializers()).collect()
    }

    /// The symbols that `roots` lead to, in order. For a back end, bodies that are only there to be inlined lead nowhere.
    pub fn reachable(&self, roots: &[Symbol], is_for_back_end: bool) -> Vec<Symbol> {
        let mut groups = vec![Vec::new(); self.module.comdats.len()];
        for (symbol, data) in self.module.symbols() {
            data.comdat.into_iter().for_each(|comdat| groups[comdat as usize].push(symbol));
        }
        let (mut is_reached, mut pending) = (vec![false; self.order.len()], roots.to_vec());
        while let Some(symbol) = pending.pop() {
            let data = &self.module[symbol];
            let is_elsewhere = is_for_back_end && data.info.linkage == Linkage::AvailableExternally;
            if !is_elsewhere && !std::mem::replace(&mut is_reached[symbol.index()], true) {
                pending.extend(data.mentions().filter(|named| !is_reached[named.index()]));
                data.comdat.into_iter().for_each(|comdat| pending.append(&mut groups[comdat as usize]));
            }
        }
        self.order.iter().copied().filter(|symbol| is_reached[symbol.index()]).collect()
    }

    /// Leaves every other function a declaration. Returns the symbols that then make a whole module.
    pub fn isolate(&mut self, function: Symbol) -> Vec<Symbol> {
        for other in self.order.clone().into_iter().filter(|&other| other != function) {
            self.artifacts[other.index()] = Artifact::Unread;
            self.module_mut()[other].references.clear();
        }
        self.module_mut().constructors.clear();
        self.module_mut().destructors.clear();
        self.reachable(&[function], false)
    }

    /// The first failure that is the input's fault, or that is in one of these symbols.
    pub fn check(&self, needed: &[Symbol]) -> Result<(), Diagnostic> {
        if let Some(dispute) = &self.dispute {
            return Err(dispute.clone());
        }
        if self.failures.is_empty() {
            return Ok(());
        }
        let mut is_needed = vec![false; self.order.len()];
        needed.iter().for_each(|symbol| is_needed[symbol.index()] = true);
        let artifact = |symbol: &Symbol| &self.artifacts[symbol.index()];
        let malformed = self.order.iter().map(artifact).filter(|artifact| matches!(artifact, Artifact::Malformed(_)));
        let failed = self.failures.iter().filter(|function| is_needed[function.index()]).map(artifact);
        malformed.chain(failed).find_map(Artifact::error).map_or(Ok(()), |error| Err(error.clone()))
    }

    /// About how long a function will take, in no particular unit.
    pub fn weight(&self, function: Symbol) -> u64 {
        match self.artifacts[function.index()].archive() {
            Some(archive) => archive.nodes().len() as u64,
            None => self.source.size(&self.module, function) as u64,
        }
    }
}
