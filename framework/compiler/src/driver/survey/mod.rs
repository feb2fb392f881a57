//! How the whole module uses its local symbols, found from the archives just before the late phase.
//!
//! Callees are compiled before their callers, so until now no function could learn anything of those. The survey finds
//! the parameters that every call gives one constant or a narrow integer, the parameters and results that nothing reads,
//! the pointers that are only loaded from, and the variables that nothing writes, which become constants.
//! Passes decide what to make of that, and the cache's keys cover it.

mod parts;
mod passed;

use std::sync::{Arc, OnceLock};

use heddle_ir::host::Usage;
use heddle_ir::{Archive, Module, SymbolData};
use heddle_plugin::abi::{IGNORED_RESULT, Node};
use heddle_plugin::target::OWN_SIGNATURES;
use heddle_plugin::{Attributes, Hook, Inst, Linkage, Opcode, ParamFlags, Signature, Symbol, SymbolFlags, Tail, Value};

use crate::artifact::{FunctionResult, Summary};
use crate::pipeline::Pipeline;
use crate::unit::{Effort, Unit};
use passed::Passed;

/// A larger variable of zeros stays where it takes no room in the file.
const LARGEST_CONSTANT_OF_ZEROS: u64 = 4096;
/// A parameter with one of these is more than its value.
const SPECIAL: ParamFlags = ParamFlags::BY_VALUE.with(ParamFlags::STRUCT_RETURN).with(ParamFlags::NEST);

pub struct Survey {
    /// By symbol, whether the survey would be wrong if a pass came by it by name.
    is_taken_for_granted: Vec<bool>,
    constants: Vec<Symbol>,
}

impl Survey {
    /// Fills in each summary's usage. Only a back end is told of what is ignored: to LLVM, a `dereferenceable` argument
    /// must be so even if nothing reads it.
    pub fn take(
        unit: &mut Unit<'_>,
        needed: &[Symbol],
        summaries: &mut [OnceLock<Summary>],
        pipeline: &Pipeline,
    ) -> Option<Self> {
        let is_for_back_end = pipeline.target.is_some();
        // A bisection may stop between a callee and its caller.
        let may_pass_values = pipeline.options.bisect.is_none()
            && pipeline.target.is_some_and(|it| pipeline.pass(it).capabilities.iter().any(|it| it == OWN_SIGNATURES));
        let module = &*unit.module;
        let mut uses = Uses::new(unit, needed);
        let functions: Vec<Symbol> = needed.iter().copied().filter(|&symbol| module[symbol].has_body()).collect();
        for &symbol in &functions {
            let archive = unit.artifacts[symbol.index()].archive()?;
            archive.read(|| uses.scan(symbol, archive))?;
        }
        uses.propagate(&functions);

        let is_left_out =
            |(_, data): (_, &SymbolData)| data.has_body() && data.info.linkage != Linkage::AvailableExternally;
        let mut survey =
            Self { is_taken_for_granted: module.symbols().map(is_left_out).collect(), constants: Vec::new() };
        for &symbol in needed {
            let is_closed = uses.symbols[symbol.index()].is_closed;
            survey.is_taken_for_granted[symbol.index()] = is_closed;
            if let Some(summary) = summaries.get_mut(symbol.index()).and_then(OnceLock::get_mut) {
                summary.usage = uses.usage(symbol, is_for_back_end);
                if may_pass_values
                    && is_closed
                    && !uses.symbols[symbol.index()].keeps_signature
                    && let Some(archive) = unit.artifacts[symbol.index()].archive()
                {
                    let signature = module[symbol].info.signature;
                    let only_reads = (signature.attributes() | summary.inferred).contains(Attributes::NO_WRITE);
                    let usage = &mut summary.usage;
                    usage.by_value = archive.read(|| parts::find(archive, signature, only_reads))?;
                    usage.by_value.retain(|part| usage.constants.iter().all(|&(param, _)| param != part.param));
                }
            } else if is_closed && module[symbol].data().is_some() {
                survey.constants.push(symbol);
            }
        }
        for &variable in &survey.constants {
            unit.module_mut()[variable].info.flags |= SymbolFlags::CONSTANT;
        }
        Some(survey)
    }

    /// Whether a late pass has made a use that was not there to be seen, such as a call of the module's own `memcpy`.
    pub fn is_refuted_by(&self, results: &[(Symbol, FunctionResult)]) -> bool {
        let mut discovered = results.iter().flat_map(|(_, result)| &result.discovered);
        discovered.any(|symbol| self.is_taken_for_granted.get(symbol.index()) == Some(&true))
    }

    pub fn retract(self, unit: &mut Unit<'_>, summaries: &mut [OnceLock<Summary>]) {
        summaries.iter_mut().filter_map(OnceLock::get_mut).for_each(|summary| summary.usage = Usage::default());
        for variable in self.constants {
            let flags = &mut unit.module_mut()[variable].info.flags;
            *flags = flags.without(SymbolFlags::CONSTANT);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct SymbolUse {
    /// Whether all its uses are in sight, and each calls it or, if it is a variable, reads it.
    is_closed: bool,
    is_result_used: bool,
    /// Whether a caller goes through other passes than it does, or could not load anything for it.
    keeps_signature: bool,
    ignored_params: u64,
    /// Where its parameters start in `passed`.
    first_param: usize,
}

struct Uses<'m> {
    module: &'m Module,
    efforts: &'m [Option<Arc<Effort>>],
    symbols: Vec<SymbolUse>,
    passed: Vec<Passed>,
    /// A caller's parameter, and the callee's that it is passed on to.
    passed_on: Vec<(usize, usize)>,
    /// By value of the function in hand: the symbol that it points into, and whether anything reads it.
    values: Vec<(Symbol, bool)>,
}

/// Whether what a function's body shows is all that there is to know of it.
fn is_transparent(function: &SymbolData) -> bool {
    let info = &function.info;
    (info.linkage.is_local() || info.linkage == Linkage::External && info.is_dso_local() && !info.is_interposable())
        && info.signature.variadic_after().is_none()
        && !info.signature.attributes().intersects(Attributes::NAKED | Attributes::OPT_NONE)
}

fn may_be_closed(symbol: &SymbolData) -> bool {
    let info = &symbol.info;
    let is_hidden = info.linkage.is_local() && symbol.section.is_empty() && !info.flags.contains(SymbolFlags::USED);
    let Some(data) = symbol.data() else { return is_hidden && symbol.has_body() && is_transparent(symbol) };
    is_hidden
        && !info.flags.intersects(SymbolFlags::CONSTANT | SymbolFlags::EXTERNALLY_INITIALIZED)
        && !info.is_thread_local()
        && info.address_space == 0
        && (info.size <= LARGEST_CONSTANT_OF_ZEROS || !data.is_zero())
}

impl<'m> Uses<'m> {
    fn new(unit: &'m Unit<'_>, needed: &[Symbol]) -> Self {
        let module = &*unit.module;
        let (mut symbols, mut param_count) = (vec![SymbolUse::default(); unit.order.len()], 0);
        let is_all_in_sight = !module.has_opaque_assembly();
        for &symbol in needed {
            let is_closed = is_all_in_sight && may_be_closed(&module[symbol]);
            symbols[symbol.index()] = SymbolUse { is_closed, first_param: param_count, ..SymbolUse::default() };
            if module[symbol].has_body() {
                param_count += module[symbol].info.signature.param_types().len();
            }
        }
        let data = needed.iter().map(|&symbol| &module[symbol]).filter(|symbol| !symbol.has_body());
        for named in data.flat_map(SymbolData::mentions).chain(unit.initializers()) {
            symbols[named.index()].is_closed = false;
        }
        let (efforts, passed) = (&unit.efforts, vec![Passed::NOTHING; param_count]);
        Self { module, efforts, symbols, passed, passed_on: Vec::new(), values: Vec::new() }
    }

    fn open(&mut self, symbol: Symbol) {
        if symbol != Symbol::NONE {
            self.symbols[symbol.index()].is_closed = false;
        }
    }

    fn scan(&mut self, function: Symbol, archive: &Archive) {
        let (nodes, operands) = (archive.nodes(), archive.operands());
        let named = |inst: Inst| archive.bindings.symbols[inst.address().0.index()];
        self.open(archive.personality());
        self.values.clear();
        for node in nodes {
            let base = || self.values.get(operands[node.operands.start as usize].index());
            let symbol = match node.inst.opcode {
                Opcode::Address => named(node.inst),
                Opcode::PtrAdd => base().map_or(Symbol::NONE, |&(symbol, _)| symbol),
                _ => Symbol::NONE,
            };
            self.values.push((symbol, false));
        }
        let mut calls = Vec::new();
        for (user, node) in nodes.iter().enumerate() {
            let (inst, own_operands) = (node.inst, &operands[node.operands.range()]);
            let callee = node.inst.opcode.is_call().then(|| self.callee(archive, nodes, node, own_operands)).flatten();
            calls.extend(callee.map(|callee| (user, callee)));
            if inst.opcode == Opcode::BlockAddress {
                self.open(named(inst));
            }
            for (index, operand) in own_operands.iter().enumerate() {
                let (symbol, is_read) = &mut self.values[operand.index()];
                // The parameters are the first values.
                *is_read |= callee != Some(function)
                    || operand.index() + 1 != index
                    || nodes[operand.index()].inst.opcode != Opcode::Argument;
                let Some(symbol) = symbol.some() else { continue };
                let is_harmless = match (inst.opcode, index) {
                    (Opcode::Call | Opcode::Invoke, 0) => callee.is_some(),
                    (Opcode::Load, _) | (Opcode::MemCpy | Opcode::MemMove, 1) => inst.is_plain_access(),
                    (Opcode::PtrAdd, 0) | (Opcode::ICmp, _) => true,
                    _ => false,
                };
                if !is_harmless {
                    self.open(symbol);
                }
            }
        }
        let efforts = self.efforts;
        let effort = |symbol: Symbol| efforts.get(symbol.index()).and_then(Option::as_deref);
        let is_exempt = archive.signature().attributes().intersects(Attributes::OPT_NONE | Attributes::NAKED);
        for (call, callee) in calls {
            self.symbols[callee.index()].keeps_signature |=
                is_exempt || nodes[call].inst.tail() == Tail::Must || effort(function) != effort(callee);
            self.symbols[callee.index()].is_result_used |= self.values[call].1;
            self.note_arguments(function, nodes, operands, call, callee);
        }
        // A hook finds the arguments and the result in their registers.
        if Hook::ALL.iter().any(|hook| archive.signature().attribute(hook.name()).is_some()) {
            self.open(function);
        } else if is_transparent(&self.module[function]) {
            let params = self.module[function].info.signature.params().zip(&self.values).take(63).enumerate();
            let ignored = params.filter(|(_, (param, (_, is_read)))| !is_read && !param.flags.intersects(SPECIAL));
            self.symbols[function.index()].ignored_params = ignored.fold(0, |bits, (index, _)| bits | 1 << index);
        }
    }

    /// The function of this module that an instruction calls directly, and with the right types.
    fn callee(&self, archive: &Archive, nodes: &[Node], node: &Node, operands: &[Value]) -> Option<Symbol> {
        let target = nodes[operands[0].index()].inst;
        if !matches!(node.inst.opcode, Opcode::Call | Opcode::Invoke)
            || target.opcode != Opcode::Address
            || target.address().1 != 0
        {
            return None;
        }
        let callee = archive.bindings.symbols[target.address().0.index()];
        let own = Signature::from_raw(archive.bindings.records[node.inst.signature().to_raw() as usize].to_raw());
        let theirs = Some(&self.module[callee]).filter(|callee| callee.has_body())?.info.signature;
        (own == theirs || own.param_types() == theirs.param_types() && own.result().ty == theirs.result().ty)
            .then_some(callee)
    }

    fn note_arguments(&mut self, caller: Symbol, nodes: &[Node], operands: &[Value], call: usize, callee: Symbol) {
        let SymbolUse { is_closed: true, first_param, .. } = self.symbols[callee.index()] else { return };
        let arguments = &operands[nodes[call].operands.range()][1..];
        for ((param, argument), at) in self.module[callee].info.signature.params().zip(arguments).zip(first_param..) {
            let Node { inst, operands: own, .. } = nodes[argument.index()];
            let operand = |index: usize| nodes[operands[own.range()][index].index()].inst;
            let passed = match inst.opcode {
                _ if param.flags.intersects(SPECIAL) => Passed::ANYTHING,
                Opcode::Undef | Opcode::Poison => Passed::UNDEFINED,
                Opcode::Const => Passed::constant(inst),
                Opcode::ZExt => Passed::narrow(operand(0).ty.bits()),
                Opcode::And if operand(1).opcode == Opcode::Const => Passed::masked(operand(1)),
                Opcode::Address => {
                    let symbol = self.values[argument.index()].0;
                    // Only its own group may name a local member of a comdat.
                    let is_in_reach =
                        self.module[symbol].comdat.is_none() || !self.module[symbol].info.linkage.is_local();
                    let inst = inst.with_imm(inst.imm >> 32 << 32 | u64::from(symbol.to_raw()));
                    if is_in_reach { Passed::constant(inst) } else { Passed::ANYTHING }
                }
                Opcode::Argument => {
                    self.passed_on.push((self.symbols[caller.index()].first_param + argument.index(), at));
                    Passed::NOTHING
                }
                _ => Passed::ANYTHING,
            };
            self.meet(at, passed);
        }
    }

    /// Returns whether that was news.
    fn meet(&mut self, param: usize, passed: Passed) -> bool {
        let met = self.passed[param].meet(passed);
        std::mem::replace(&mut self.passed[param], met) != met
    }

    /// Carries what is passed down the chains of calls. A parameter changes only a few times.
    fn propagate(&mut self, functions: &[Symbol]) {
        for &function in functions {
            if let SymbolUse { is_closed: false, first_param, .. } = self.symbols[function.index()] {
                let count = self.module[function].info.signature.param_types().len();
                self.passed[first_param..][..count].fill(Passed::ANYTHING);
            }
        }
        let mut passed_on = std::mem::take(&mut self.passed_on);
        passed_on.sort_unstable();
        let mut pending: Vec<usize> = passed_on.chunk_by(|a, b| a.0 == b.0).map(|edges| edges[0].0).collect();
        while let Some(param) = pending.pop() {
            let edges = &passed_on[passed_on.partition_point(|&(from, _)| from < param)..];
            for &(_, to) in edges.iter().take_while(|&&(from, _)| from == param) {
                if self.meet(to, self.passed[param]) {
                    pending.push(to);
                }
            }
        }
    }

    fn usage(&self, function: Symbol, tells_ignored: bool) -> Usage {
        let SymbolUse { is_closed, is_result_used, ignored_params, first_param, .. } = self.symbols[function.index()];
        let signature = self.module[function].info.signature;
        let is_result_ignored = is_closed && !is_result_used && !signature.result().ty.is_void();
        let ignored = ignored_params | if is_result_ignored { IGNORED_RESULT } else { 0 };
        let passed = (0..).zip(&self.passed[first_param..][..signature.param_types().len()]);
        let constants = passed.clone().filter_map(|(index, passed)| Some((index, passed.only_constant()?))).collect();
        let typed = passed.zip(signature.param_types());
        let widths = typed.filter_map(|((index, passed), &ty)| Some((index, passed.width_within(ty)?))).collect();
        Usage { ignored: if tells_ignored { ignored } else { 0 }, constants, widths, by_value: Vec::new() }
    }
}
