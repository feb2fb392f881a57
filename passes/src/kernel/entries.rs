//! Leaves a module's kernels as its only exports, with every other function to be inlined into them.
//!
//! So a kernel target sees each kernel whole, and needs no calling convention for a wave. Clang also calls every
//! function convergent, which holds the optimiser back; only those that can come to a barrier stay so.

use heddle_plugin::{
    Attributes, Convention, Error, Function, Linkage, Module, Pass, Result, Symbol, SymbolFlags, SymbolKind,
};

pub fn pass() -> Pass {
    Pass::module("kernel-entries", run).help("Has every function that is not a kernel inlined").cacheable()
}

fn run(module: &mut Module<'_>) -> Result {
    let (functions, waiting) = (module.functions(), find_waiting_functions(module));
    let is_kernel =
        |module: &Module<'_>, function| module.symbol_info(function).signature.convention() == Convention::SpirKernel;
    for &symbol in module.symbols() {
        let mut info = *module.symbol_info(symbol);
        if !info.is_defined() {
            continue;
        }
        if info.kind != SymbolKind::Function || !is_kernel(module, symbol) {
            (info.linkage, info.flags) = (Linkage::Internal, info.flags.without(SymbolFlags::USED));
        }
        if info.kind == SymbolKind::Function {
            let mut signature = info.signature.parts();
            let dropped = Attributes::NO_INLINE | Attributes::OPT_NONE | Attributes::CONVERGENT;
            signature.attributes = signature.attributes.without(dropped) | Attributes::ALWAYS_INLINE;
            signature.attributes |= if waiting.contains(&symbol) { Attributes::CONVERGENT } else { Attributes::NONE };
            info.signature = signature.intern();
        }
        module.set_symbol_info(symbol, info);
    }
    if !functions.iter().any(|&function| is_kernel(module, function)) {
        return Err(Error::new("the module has no kernel: no function is a `spir_kernel`"));
    }
    Ok(())
}

/// The barriers, and the functions that call them, directly or not.
fn find_waiting_functions(module: &mut Module<'_>) -> Vec<Symbol> {
    let symbols = module.symbols();
    let is_barrier =
        |&symbol: &Symbol| !module.symbol_info(symbol).is_defined() && module.symbol_name(symbol).contains("barrier");
    let mut waiting: Vec<Symbol> = symbols.iter().copied().filter(is_barrier).collect();
    let mut calls = Vec::new();
    for &caller in module.functions().iter().filter(|_| !waiting.is_empty()) {
        module.edit(caller, |function: &mut Function<'_>| {
            let values = function.blocks().flat_map(|block| function.instructions(block));
            let callees = values
                .filter(|&value| function.opcode(value).is_call())
                .filter_map(|call| function.direct_callee(call));
            calls.extend(callees.map(|callee| (caller, callee)));
        });
    }
    for index in 0.. {
        let Some(&callee) = waiting.get(index) else { break };
        for (caller, _) in calls.extract_if(.., |call| call.1 == callee) {
            waiting.extend(Some(caller).filter(|caller| !waiting.contains(caller)));
        }
    }
    waiting
}
