//! Where calls go.

use heddle_plugin::{Symbol, Value};

use super::Selection;
use crate::Isa;
use crate::attributes::callee_signature;
use crate::program::{Arg, Callee, Library};

impl<I: Isa> Selection<'_, '_, I> {
    pub fn library_symbol(&mut self, library: Library) -> Symbol {
        if self.libraries[library as usize] == Symbol::NONE {
            self.libraries[library as usize] = library.declare(self.function);
        }
        self.libraries[library as usize]
    }

    pub fn library(&mut self, library: Library) -> Callee {
        let symbol = self.library_symbol(library);
        self.direct(symbol, false)
    }

    /// The legaliser's calls of libraries look like any others, so the module's wish holds for every declaration.
    pub fn direct(&self, symbol: Symbol, binds_eagerly: bool) -> Callee {
        if !binds_eagerly && !self.options.binds_libraries_eagerly {
            return Callee::Symbol(symbol);
        }
        let info = self.function.symbol_info(symbol);
        let is_elsewhere = !info.is_dso_local() && (binds_eagerly || !info.is_defined());
        if is_elsewhere { Callee::ThroughGot(symbol) } else { Callee::Symbol(symbol) }
    }

    /// Where a call goes, if it names its callee. This also notes what the attributes of both ask.
    pub fn named_callee(&mut self, call: Value) -> Option<Callee> {
        let (function, cache) = (self.function, &mut self.program.call_options);
        let own = cache.get(function, function.inst(call).signature());
        let declared =
            callee_signature(function, call).map(|signature| cache.get(function, signature)).unwrap_or_default();
        self.program.needs.unique_calls |= own.is_unique || declared.is_unique;
        if declared.is_diagnosed {
            self.diagnosed_calls.push(call);
        }
        Some(self.direct(function.direct_callee(call)?, declared.binds_eagerly))
    }

    /// Where any other call goes.
    pub fn indirect_callee(&mut self, call: Value, pointer: Arg) -> Callee {
        let signature = self.function.inst(call).signature();
        let is_untracked =
            self.options.tracks_branches && self.program.call_options.get(self.function, signature).is_untracked;
        if is_untracked { Callee::Untracked(pointer) } else { Callee::Indirect(pointer) }
    }
}
