//! Replaces calls by the bodies of their callees.
//!
//! The host compiles callees first, so each body arrives optimised and with its own calls already inlined. A call is
//! therefore weighed by what is left of the callee, and the copy is not searched again, except for calls through a
//! pointer that has now become known. The pipeline runs the pass a second time on a function that it has changed, for
//! the calls that simplifying has made direct or cheap. The host drops the functions that are no longer named.

mod cost;
mod policy;
mod unoptimized;

use heddle_plugin::analysis::{Frequencies, LoopId, Loops};
use heddle_plugin::toolkit::{CallSite, Counts, needs_own_frame};
use heddle_plugin::{Attributes, Block, Component, Function, List, Opcode, Pass, Remark, Symbol, Value};

use policy::{Place, Policy, Verdict};

/// A larger callee is offered only if it insists or has one caller, so that cached callers survive edits to it.
const LARGEST_CALLEE: u32 = 600;
const LARGEST_SOLE_CALLEE: u32 = 10_000;
/// How often calls that inlining has made direct are inlined in turn.
const MAX_GENERATIONS: u32 = 4;
/// The most instructions that one link of a [chain](is_link) takes in from the next.
const LARGEST_LINK: usize = 1_000;
/// What a first run leaves for the second: the function itself, and those that it then called directly, in order.
const WEIGHED: Component<Symbol> = Component::list("inline.weighed");
/// The calls, and all else that may [need a frame of its own](needs_own_frame).
const WATCHED: [Opcode; 5] = [Opcode::Call, Opcode::Invoke, Opcode::VaStart, Opcode::IndirectJump, Opcode::CallBranch];

pub fn pass() -> Pass {
    Pass::new("inline", run)
        .help("Inlines the calls that cost more than their callee's body")
        .looks_for(&WATCHED)
        .requires(Loops::NAME)
        .requires(Frequencies::NAME)
        .provides(&WEIGHED)
        .reads_callees(LARGEST_CALLEE)
        .reads_sole_callees(LARGEST_SOLE_CALLEE)
        .integer_option("threshold", 12, "The cost, about one an instruction, up to which a callee is inlined")
        .integer_option("sole-threshold", 400, "The same for a local function's only call, which adds no code")
        .integer_option("hot-threshold", 300, "The same for a call that a profile has found hot")
        .integer_option("loop-factor", 5, "What the threshold is multiplied by for a call in a loop")
        .integer_option("hint-factor", 6, "The same for a callee that is declared `inline` or `hot`")
        .integer_option("leaf-factor", 3, "The same for a callee that makes no calls")
        .cacheable()
}

pub fn mandatory_pass() -> Pass {
    Pass::new("always-inline", run_mandatory).help("Inlines the callees that are marked `alwaysinline`").cacheable()
}

/// `None` if the instruction is no direct call, or one that cannot be inlined, in which case a remark says why.
#[inline]
fn site_at<'s>(function: &Function<'s>, call: Value) -> Option<CallSite<'s>> {
    let is_call = matches!(function.opcode(call), Opcode::Call | Opcode::Invoke);
    let symbol = is_call.then(|| function.direct_callee(call))??;
    CallSite::of(function, call).inspect_err(|reason| explain(function, call, symbol, Verdict::Refused(reason))).ok()
}

#[inline]
fn explain(function: &Function<'_>, call: Value, callee: Symbol, verdict: Verdict) {
    let (kind, not) = if verdict.is_favourable() { (Remark::Passed, "") } else { (Remark::Missed, "not ") };
    if function.wants_remarks(kind) && !function.symbol_name(callee).starts_with("llvm.") {
        let (callee, caller) = (function.symbol_name(callee), function.name());
        function.remark(kind, call, format_args!("'{callee}' {not}inlined into '{caller}' {verdict}"));
    }
}

/// Returns the attributes of all the function's calls together. Also keeps callers, which go through the same passes
/// later, from inlining a function that means something else in another's frame, or in two copies.
fn scan_calls(function: &mut Function<'_>) -> Attributes {
    let (mut of_calls, mut must_stay) = (Attributes::NONE, false);
    let is_mandatory = function.signature().attributes().contains(Attributes::ALWAYS_INLINE);
    for value in (0..function.value_limit()).map(Value::new) {
        let attributes = match function.opcode(value) {
            Opcode::Call | Opcode::Invoke => function.call_attributes(value),
            opcode if WATCHED.contains(&opcode) => Attributes::NONE,
            _ => continue,
        };
        of_calls |= attributes;
        must_stay |= needs_own_frame(function.inst(value), attributes, is_mandatory);
    }
    if must_stay {
        function.infer(Attributes::NO_INLINE);
    }
    of_calls
}

#[inline]
fn is_marked(function: &Function<'_>, value: Value) -> bool {
    function.opcode(value).is_call() && function.call_attributes(value).contains(Attributes::ALWAYS_INLINE)
}

/// Whether the callee is one link of a long chain of `alwaysinline` functions. If each link took in the next, the work
/// would grow with the square of their number. So links are left to the function at the chain's end, which takes them all.
fn is_link(site: &CallSite<'_>) -> bool {
    site.is_mandatory() && site.callee.mentions() == 1 && site.callee.instruction_count() > LARGEST_LINK
}

fn run_mandatory(function: &mut Function<'_>) {
    if function.opt_level() == 0 && function.signature().attributes().contains(Attributes::ALWAYS_INLINE) {
        unoptimized::forward_variables(function);
    }
    if !scan_calls(function).contains(Attributes::ALWAYS_INLINE) {
        return;
    }
    let marked = function.blocks().flat_map(|block| function.instructions(block)).filter(|&it| is_marked(function, it));
    let sites = function.collect(marked.filter_map(|call| Some((site_at(function, call)?, ()))));
    inline_sites(function, sites, |_, _, ()| None);
}

fn run(function: &mut Function<'_>) {
    let weighed = function.snapshot(&WEIGHED);
    if weighed.is_empty() {
        scan_calls(function);
    }
    let (loops, frequencies, mut counts) = (Loops::of(function), Frequencies::of(function), None);
    let (mut sites, mut callees) = (function.list(), function.list());
    for &block in loops.blocks(LoopId::ROOT) {
        for call in function.instructions(block).filter(|&value| function.opcode(value).is_call()) {
            let Some(site) = site_at(function, call) else { continue };
            let counts = counts.get_or_insert_with(|| Counts::of(function, loops, frequencies));
            sites.push((site, Place::new(function, loops, frequencies, counts.as_ref(), block)));
        }
    }
    if !sites.is_empty() {
        let mut policy = Policy::new(function);
        inline_sites(function, sites, |function, site, place| {
            match weighed.binary_search_by_key(&site.symbol.index(), |callee| callee.index()) {
                Ok(_) => policy.judge_again(function, site, place),
                Err(_) => Some(policy.judge(function, site, place)),
            }
        });
    }
    if weighed.is_empty() {
        let calls = (0..function.value_limit()).map(Value::new).filter(|&value| function.opcode(value).is_call());
        callees.extend(calls.filter_map(|call| function.direct_callee(call)).chain([function.symbol()]));
        callees.sort_unstable_by_key(|callee| callee.index());
    }
    function.set_component(&WEIGHED, &callees);
}

/// Inlines the mandatory sites, and those that `judge` favours. They are in program order, and are taken from the last
/// so that each split of a block moves only the instructions up to the previous split.
fn inline_sites<'s, P: Copy>(
    function: &mut Function<'s>,
    mut sites: List<'s, (CallSite<'s>, P)>,
    mut judge: impl FnMut(&Function<'s>, &CallSite<'s>, P) -> Option<Verdict>,
) {
    let goes_away = function.signature().attributes().contains(Attributes::ALWAYS_INLINE)
        && function.symbol_info(function.symbol()).linkage.is_discardable();
    for _ in 0..MAX_GENERATIONS {
        let mut revealed = function.list();
        let mut inlined = 0;
        while let Some((site, place)) = sites.pop() {
            if goes_away && is_link(&site) {
                continue;
            }
            let verdict = if site.is_mandatory() { Some(Verdict::Mandatory) } else { judge(function, &site, place) };
            let Some(mut verdict) = verdict else { continue };
            if verdict.is_favourable() {
                verdict = site.conflict(function).map_or(verdict, Verdict::Refused);
            }
            explain(function, site.call, site.symbol, verdict);
            if !verdict.is_favourable() {
                continue;
            }
            let arguments = &function.operands(site.call)[1..];
            let addresses =
                function.collect(arguments.iter().copied().filter(|&a| function.opcode(a) == Opcode::Address));
            let may_fold = function.opt_level() == 0 && arguments.iter().any(|&it| function.is_constant(it));
            let first_new = function.value_limit();
            let entry = site.copy_body(function);
            if may_fold {
                unoptimized::fold_from(function, entry);
            }
            let copy = (entry.index()..function.block_limit()).map(Block::new);
            for value in copy.filter(|_| !addresses.is_empty()).flat_map(|block| function.instructions(block)) {
                if function.opcode(value).is_call() && addresses.contains(&function.operand(value, 0)) {
                    revealed.push((value, place));
                }
            }
            site.connect(function, entry);
            inlined += 1;
            if site.is_mandatory() && !goes_away {
                let calls = (first_new..function.value_limit()).map(Value::new);
                let links = calls.filter(|&call| is_marked(function, call)).filter_map(|call| site_at(function, call));
                sites.extend(links.filter(is_link).map(|link| (link, place)));
            }
        }
        function.count("inlined", inlined);
        sites.extend(revealed.iter().filter_map(|&(call, place)| Some((site_at(function, call)?, place))));
    }
}
