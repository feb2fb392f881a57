//! A module on its way through the pipeline.

use heddle_ir::{Archive, Compiled, Diagnostic, Initializer, Module};
use heddle_llvm::{FunctionText, Reader};
use heddle_plugin::{Attributes, Linkage, Symbol, SymbolFlags};

use super::Snapshot;
use crate::cache::Key;
use crate::pipeline::History;
use crate::plugins::PassId;
use crate::store::SavedBodies;

/// The form in which a function waits between phases.
#[derive(Clone, Default)]
pub enum Form {
    /// Still in the input, if it has a body at all.
    #[default]
    Unread,
    Archived(Archive),
    Code(Box<Compiled>),
    /// A text target's output.
    Text(String),
    Llvm(Box<FunctionText>),
    Failed(Box<Failure>),
}

#[derive(Clone)]
pub struct Failure {
    pub diagnostic: Diagnostic,
    /// The input itself is wrong, which matters even if the function is never needed.
    pub is_bad_input: bool,
}

/// What callers know of a function that has been through a phase before them.
#[derive(Clone, Default)]
pub struct Summary {
    /// Its body, if that may be inlined.
    pub body: Option<Archive>,
    pub inferred: Attributes,
    /// The functions that `body` names and whose summaries it could see.
    pub visible: Vec<Symbol>,
    /// Of all this and all that it leads to, if there is a cache.
    pub digest: u128,
}

/// What passes have done to a function's surroundings.
#[derive(Clone, Default)]
pub struct Effects {
    pub diagnostics: Vec<Diagnostic>,
    /// Each with whether it is a destructor.
    pub initializers: Vec<(Initializer, bool)>,
    pub snapshots: Vec<Snapshot>,
}

/// What a phase makes of a function.
#[derive(Clone, Default)]
pub struct Outcome {
    pub form: Form,
    /// Each mention of a symbol that is left, unless it failed.
    pub references: Vec<Symbol>,
    pub effects: Effects,
    /// Of its archive, if there is a cache.
    pub digest: Option<u128>,
}

/// An outcome, with what it takes to summarise it and to cache it.
#[derive(Default)]
pub struct Product {
    pub outcome: Outcome,
    pub inferred: Attributes,
    /// The functions that its archive names and whose summaries it could see.
    pub visible: Vec<Symbol>,
    /// The symbols that passes came by other than through the function's own text.
    pub discovered: Vec<Symbol>,
    /// The names that they looked for in vain.
    pub sought: Vec<String>,
    /// `None` if it must not be cached.
    pub key: Option<Key>,
    pub is_hit: bool,
}

/// Where the bodies that have not been read are.
pub enum Source<'t> {
    Text(Box<Reader<'t>>),
    Saved(Box<SavedBodies>),
    /// There are none.
    Built,
}

pub struct Unit<'t> {
    pub module: Module,
    pub source: Source<'t>,
    pub history: History,
    /// Every symbol, in the order of the output. Numbers past the input's depend on timing, and this does not.
    pub order: Vec<Symbol>,
    /// By symbol.
    pub forms: Vec<Form>,
    /// By symbol, the digests of the archives that the last phase made.
    pub digests: Vec<Option<u128>>,
    /// The back end that describes the machine.
    pub describer: Option<PassId>,
    /// The function to take snapshots of.
    pub explained: Option<Symbol>,
    pub snapshots: Vec<Snapshot>,
    /// Warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
    /// What a text target has written to stand before the functions, and after them.
    pub frame: [String; 2],
    /// Passes have disagreed on a new symbol. Any failure of a function may follow from that.
    dispute: Option<Diagnostic>,
}

impl<'t> Unit<'t> {
    pub fn new(module: Module, source: Source<'t>, history: History) -> Self {
        let order: Vec<Symbol> = module.symbols().map(|(symbol, _)| symbol).collect();
        let (diagnostics, frame) = Default::default();
        Self {
            forms: vec![Form::Unread; order.len()],
            module,
            source,
            history,
            order,
            digests: Vec::new(),
            describer: None,
            explained: None,
            snapshots: Vec::new(),
            diagnostics,
            frame,
            dispute: None,
        }
    }

    /// Takes in what a phase has made, in an order that does not depend on the threads.
    pub fn absorb(&mut self, mut outcomes: Vec<Option<Outcome>>) {
        self.dispute = self.dispute.take().or_else(|| self.module.dispute());
        self.order.extend(self.module.adopt_shared());
        self.forms.resize(self.order.len(), Form::Unread);
        self.digests = vec![None; self.order.len()];
        for index in 0..self.order.len() {
            let symbol = self.order[index];
            let Some(Outcome { form, references, effects, digest }) =
                outcomes.get_mut(symbol.index()).and_then(Option::take)
            else {
                continue;
            };
            if !matches!(form, Form::Failed(_)) {
                self.module[symbol].references = references;
            }
            (self.forms[symbol.index()], self.digests[symbol.index()]) = (form, digest);
            self.apply(effects);
        }
    }

    pub fn apply(&mut self, effects: Effects) {
        self.diagnostics.extend(effects.diagnostics);
        self.snapshots.extend(effects.snapshots);
        for (initializer, is_destructor) in effects.initializers {
            self.module.add_initializer(initializer, is_destructor);
        }
    }

    /// By symbol, how often the module names it. The count stops early, so that one more call seldom outdates a cache.
    pub fn mentions(&self) -> Vec<u32> {
        let mut mentions = vec![0; self.order.len()];
        let named = self.module.symbols().flat_map(|(_, data)| data.mentions());
        named.chain(self.initializers()).for_each(|symbol| mentions[symbol.index()] += 1);
        mentions.into_iter().map(|count: u32| count.min(4)).collect()
    }

    fn initializers(&self) -> impl Iterator<Item = Symbol> {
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
        for &other in self.order.iter().filter(|&&other| other != function) {
            self.forms[other.index()] = Form::Unread;
            self.module[other].references.clear();
        }
        self.module.constructors.clear();
        self.module.destructors.clear();
        self.reachable(&[function], false)
    }

    /// The first failure that is the input's fault, or that is in one of these symbols.
    pub fn check(&self, needed: &[Symbol]) -> Result<(), Diagnostic> {
        if let Some(dispute) = &self.dispute {
            return Err(dispute.clone());
        }
        let failure = |symbol: &Symbol| {
            if let Form::Failed(failure) = &self.forms[symbol.index()] { Some(failure) } else { None }
        };
        let bad_input = self.order.iter().filter_map(failure).find(|failure| failure.is_bad_input);
        bad_input.or_else(|| needed.iter().find_map(failure)).map_or(Ok(()), |failure| Err(failure.diagnostic.clone()))
    }

    /// About how long a function will take, in no particular unit.
    pub fn weight(&self, function: Symbol) -> u64 {
        match &self.forms[function.index()] {
            Form::Archived(archive) => archive.nodes().len() as u64,
            _ => 16 * (1 + self.module[function].references.len() as u64),
        }
    }
}
