//! Makes a candidate: reads a module, takes some of an edit's opportunities, and writes what is left.

use std::ops::Range;

use heddle_ir::{Body, Diagnostic, Module, Verifier};
use heddle_llvm::{Annotations, BodyState, Reader, write_function, write_module};
use heddle_plugin::{Symbol, SymbolFlags};

use super::edits::{Action, Edit};

/// Numbers an edit's opportunities as it meets them, and says which to take.
pub struct Chooser {
    met: usize,
    chosen: Range<usize>,
}

impl Chooser {
    pub fn takes(&mut self) -> bool {
        self.met += 1;
        self.chosen.contains(&(self.met - 1))
    }
}

/// A module while it is edited.
pub struct Draft {
    pub module: Module,
    /// By symbol: whether another symbol of the module, as it was read, names it.
    pub is_mentioned: Vec<bool>,
    pub removed: Vec<Symbol>,
}

pub struct Rewriter {
    body: Body,
    state: BodyState,
    verifier: Verifier,
}

impl Rewriter {
    pub fn new() -> Self {
        let mut body = Body::new(&[]);
        body.set_keeps_names(true);
        Self { body, state: BodyState::default(), verifier: Verifier::default() }
    }

    pub fn opportunities(&mut self, text: &[u8], edit: &Edit) -> usize {
        let mut chooser = Chooser { met: 0, chosen: 0..0 };
        self.rewrite(text, edit, &mut chooser).map_or(0, |_| chooser.met)
    }

    /// `None` if the result is not a valid module.
    pub fn apply(&mut self, text: &[u8], edit: &Edit, chosen: Range<usize>) -> Option<Vec<u8>> {
        let candidate = self.rewrite(text, edit, &mut Chooser { met: 0, chosen }).ok()?;
        Reader::new(candidate.as_bytes()).is_ok().then(|| candidate.into_bytes())
    }

    fn rewrite(&mut self, text: &[u8], edit: &Edit, chooser: &mut Chooser) -> Result<String, Diagnostic> {
        let (reader, module) = Reader::new(text)?;
        let mut is_mentioned = vec![false; module.symbol_count()];
        for (symbol, data) in module.symbols() {
            data.mentions().filter(|&other| other != symbol).for_each(|other| is_mentioned[other.index()] = true);
        }
        let mut symbols: Vec<Symbol> = module.symbols().map(|(symbol, _)| symbol).collect();
        let mut draft = Draft { module, is_mentioned, removed: Vec::new() };
        if let Action::OnModule(action) = edit.action {
            action(&mut draft, chooser);
        }
        // The writer puts back any declaration that is left out.
        draft.removed.iter().for_each(|&symbol| draft.module[symbol].info.flags |= SymbolFlags::DEFINED);
        let mut texts = vec![None; symbols.len()];
        symbols.retain(|symbol| draft.removed.binary_search(symbol).is_err());

        for &symbol in &symbols {
            if !draft.module[symbol].has_body() {
                continue;
            }
            self.body.begin(symbol, draft.module[symbol].info.signature);
            reader.read_body(&draft.module, symbol, &mut self.body, &mut self.state)?;
            if let Action::OnFunction(action) = edit.action {
                action(&mut self.body, &mut draft, chooser);
            }
            if !chooser.chosen.is_empty() {
                self.verifier.verify(&self.body, &draft.module)?;
                texts[symbol.index()] = Some(write_function(&self.body, &draft.module, &Annotations::default()));
            }
        }
        Ok(write_module(&draft.module, &symbols, &|symbol| texts[symbol.index()].as_ref()))
    }
}
