//! Replaces calls by the bodies of their callees.
//!
//! The host compiles callees first, so each body arrives optimised and with its own calls already inlined. A call is
//! therefore weighed once, by the [cost] of what is left of the callee, and the copy is not searched again, except for
//! calls through a pointer that has now become known. The host drops the functions that are no longer named.

mod attributes;
mod cost;
mod expand;
mod unoptimized;

use heddle_plugin::analysis::{Frequencies, LoopId, Loops};
use heddle_plugin::toolkit::Counts;
use heddle_plugin::{Attributes, Block, Callee, Function, List, Opcode, Pass, Symbol, Tail, Value};

/// A larger callee is offered only if it insists or has one caller, so that cached callers survive edits to it.
const LARGEST_CALLEE: u32 = 600;
/// How often calls that inlining has made direct are inlined in turn.
const MAX_GENERATIONS: u32 = 4;

pub fn pass() -> Pass {
    Pass::new("inline", run)
        .help("Inlines the calls that cost more than their callee's body")
        .requires(Loops::NAME)
        .requires(Frequencies::NAME)
        .reads_callees(LARGEST_CALLEE)
        .integer_option("threshold", 12, "The cost, about one an instruction, up to which a callee is inlined")
        .integer_option("sole-threshold", 80, "The same for a local function's only call, which adds no code")
        .integer_option("hot-threshold", 300, "The same for a call that a profile has found hot")
        .integer_option("loop-factor", 5, "What both thresholds are multiplied by for a call in a loop")
        .cacheable()
}

pub fn mandatory_pass() -> Pass {
    Pass::new("always-inline", run_mandatory).help("Inlines the callees that are marked `alwaysinline`").cacheable()
}

/// A call whose callee's body is at hand.
#[derive(Clone, Copy)]
struct Site<'s> {
    call: Value,
    symbol: Symbol,
    callee: Callee<'s>,
    /// Those of the call and of the callee.
    attributes: Attributes,
}

impl<'s> Site<'s> {
    fn at(function: &Function<'s>, call: Value) -> Option<Self> {
        let symbol = direct_callee(function, call)?;
        let callee = function.callee(symbol).filter(|callee| callee.has_body() && !callee.is_recursive())?;
        let attributes = function.call_attributes(call);
        let is_refused = attributes.intersects(Attributes::NO_INLINE | Attributes::NAKED | Attributes::RETURNS_TWICE);
        (!is_refused && function.inst(call).tail() != Tail::Must).then_some(Self { call, symbol, callee, attributes })
    }

    fn is_mandatory(&self) -> bool {
        self.attributes.contains(Attributes::ALWAYS_INLINE)
    }

    /// Whether the callee's code means the same in the caller.
    fn is_sound(&self, function: &Function<'_>) -> bool {
        let (caller, call) = (function.signature(), function.inst(self.call).signature());
        let callee = function.symbol_info(self.symbol).signature;
        let fixed_types = &call.param_types()[..call.variadic_after().unwrap_or(call.param_types().len())];

        fixed_types == callee.param_types()
            && call.result().ty == callee.result().ty
            && function.personality().zip(self.callee.personality()).is_none_or(|(ours, theirs)| ours == theirs)
            && attributes::are_compatible(caller, callee, self.is_mandatory())
            && (self.is_mandatory() || attributes::have_same_processor(caller, callee) || !self.passes_vectors())
    }

    /// Whether the callee makes a call that may pass a vector, whose registers depend on the processor's features.
    fn passes_vectors(&self) -> bool {
        let may_hold_vector: Vec<bool> =
            self.callee.values().map(|(inst, _)| inst.ty.is_vector() || inst.ty.is_aggregate()).collect();
        self.callee.values().zip(&may_hold_vector).any(|((inst, operands), &gives_one)| {
            inst.opcode.is_call() && (gives_one || operands.iter().any(|operand| may_hold_vector[operand.index()]))
        })
    }
}

fn direct_callee(function: &Function<'_>, value: Value) -> Option<Symbol> {
    matches!(function.opcode(value), Opcode::Call | Opcode::Invoke).then(|| function.direct_callee(value))?
}

/// Returns the attributes of all the function's calls together. Also keeps callers, which go through the same passes
/// later, from inlining a function that means something else in another's frame, or in two copies.
fn scan_calls(function: &mut Function<'_>) -> Attributes {
    let (mut of_calls, mut needs_own_frame) = (Attributes::NONE, false);
    for value in (0..function.value_limit()).map(Value::new) {
        match function.opcode(value) {
            Opcode::Call | Opcode::Invoke => {
                of_calls |= function.call_attributes(value);
                needs_own_frame |= function.inst(value).tail() == Tail::Must;
            }
            Opcode::VaStart | Opcode::IndirectJump | Opcode::CallBranch => needs_own_frame = true,
            _ => {}
        }
    }
    let must_stay_unique = of_calls.contains(Attributes::NO_DUPLICATE)
        && !function.signature().attributes().contains(Attributes::ALWAYS_INLINE);
    if needs_own_frame || must_stay_unique || of_calls.contains(Attributes::RETURNS_TWICE) {
        function.infer(Attributes::NO_INLINE);
    }
    of_calls
}

fn run_mandatory(function: &mut Function<'_>) {
    // A debugger finds variables only in their slots.
    if function.opt_level() == 0
        && function.signature().attributes().contains(Attributes::ALWAYS_INLINE)
        && !function.has_locations()
    {
        unoptimized::forward_variables(function);
    }
    if !scan_calls(function).contains(Attributes::ALWAYS_INLINE) {
        return;
    }
    let is_marked = |&value: &Value| {
        function.opcode(value).is_call() && function.call_attributes(value).contains(Attributes::ALWAYS_INLINE)
    };
    let marked = function.blocks().flat_map(|block| function.instructions(block)).filter(is_marked);
    let sites = function.collect(marked.filter_map(|call| Some((Site::at(function, call)?, ()))));
    inline_sites(function, sites, |_, site, ()| site.is_mandatory());
}

fn run(function: &mut Function<'_>) {
    scan_calls(function);
    let loops = Loops::of(function);
    let frequencies = Frequencies::of(function);
    let counts = Counts::of(function, loops, frequencies);
    let mut sites = function.list();
    for &block in loops.blocks(LoopId::ROOT) {
        for site in function.instructions(block).filter_map(|value| Site::at(function, value)) {
            sites.push((site, cost::Place::new(function, loops, counts.as_ref(), block, frequencies.get(block))));
        }
    }
    if !sites.is_empty() {
        let mut policy = cost::Policy::new(function);
        inline_sites(function, sites, |function, site, place| {
            site.is_mandatory() || policy.wants(function, site, place)
        });
    }
}

/// Inlines the wanted sites. They are in program order, and are taken from the last so that each split of a block
/// moves only the instructions up to the previous split.
fn inline_sites<'s, P: Copy>(
    function: &mut Function<'s>,
    mut sites: List<'s, (Site<'s>, P)>,
    mut is_wanted: impl FnMut(&Function<'s>, &Site<'s>, P) -> bool,
) {
    for _ in 0..MAX_GENERATIONS {
        let mut revealed = function.list();
        let mut inlined = 0;
        while let Some((site, place)) = sites.pop() {
            if !is_wanted(function, &site, place) || !site.is_sound(function) {
                continue;
            }
            let arguments = &function.operands(site.call)[1..];
            let addresses =
                function.collect(arguments.iter().copied().filter(|&a| function.opcode(a) == Opcode::Address));
            let may_fold = function.opt_level() == 0 && arguments.iter().any(|&it| function.is_constant(it));
            let entry = expand::copy_body(function, &site);
            if may_fold {
                unoptimized::fold_from(function, entry);
            }
            let copy = (entry.index()..function.block_limit()).map(Block::new);
            for value in copy.filter(|_| !addresses.is_empty()).flat_map(|block| function.instructions(block)) {
                if function.opcode(value).is_call() && addresses.contains(&function.operand(value, 0)) {
                    revealed.push((value, place));
                }
            }
            expand::connect(function, &site, entry);
            if site.is_mandatory() {
                attributes::inherit(function, function.symbol_info(site.symbol).signature);
            }
            inlined += 1;
        }
        function.count("inlined", inlined);
        sites.extend(revealed.iter().filter_map(|&(call, place)| Some((Site::at(function, call)?, place))));
    }
}
