//! Runs several trips of an innermost loop at once, one in each lane of a vector.
//!
//! A vector loop goes in front of the original, which is left the last few trips, each trip that might take a side exit,
//! and all of them if a check at run time fails. Until it is sure to pay, a loop is worked on only in a [`graph`].
//!
//! | Step | Finds |
//! |---|---|
//! | [`legality`] | Whether each instruction has a vector form |
//! | [`body`] | One trip as straight-line code |
//! | [`trips`], [`affine`] | How many trips may be covered, and how values move |
//! | [`recurrences`] | Inductions and reductions |
//! | [`accesses`], [`dependences`], [`checks`] | Which accesses become one, in what order, and what must be tested |
//! | [`narrow`], [`idioms`], [`ranges`] | The narrowest lanes that are exact |
//! | [`analysis`] | All of those together |
//! | [`widen`], [`cost`], [`plan`] | Vector loops for several numbers of lanes, and the cheapest |
//! | [`emit`] | The code |

mod accesses;
mod affine;
mod analysis;
mod body;
mod checks;
mod cost;
mod dependences;
mod emit;
mod graph;
mod idioms;
mod legality;
mod narrow;
mod plan;
mod ranges;
mod recurrences;
mod rules;
mod trips;
mod widen;

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::{LoopHints, SsaRepair, loop_form};
use heddle_plugin::{Attributes, Function, Pass, Remark};

use plan::Planner;
use widen::Shape;

/// The error says why a loop is not vectorised.
type Verdict<T = ()> = Result<T, &'static str>;

pub fn pass() -> Pass {
    Pass::new("vectorize", run)
        .help("Runs several trips of a loop at once, in vectors")
        .looks_for_loops()
        .requires(Loops::NAME)
        .flag_option("ignore-costs", false, "Vectorise each loop that can be, even if that is no faster")
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 || function.target().vector_bits == 0 {
        return;
    }
    let mut tools = None;
    for id in loops.ids().filter(|&id| loops.get(id).size == 1) {
        let hints = LoopHints::of(function, loops, id);
        if hints.is_vectorized {
            continue;
        }
        let place = function.terminator(loops.blocks(id)[loops.blocks(id).len() - 1]);
        let verdict = is_allowed(function, hints).and_then(|()| legality::check(function, loops, id)).and_then(|()| {
            let (planner, repair) =
                tools.get_or_insert_with(|| (Planner::new(function, loops), SsaRepair::new(function)));
            vectorize(function, planner, repair, loops, id, hints)
        });
        match verdict {
            Ok(Shape { lanes, parts }) => {
                function.count("vectorized", 1);
                let message =
                    format_args!("vectorized loop (vectorization width: {lanes}, interleaved count: {parts})");
                function.remark(Remark::Passed, place, message);
            }
            Err(why) => function.remark(Remark::Missed, place, format_args!("loop not vectorized: {why}")),
        }
    }
}

fn is_allowed(function: &Function<'_>, hints: LoopHints) -> Verdict {
    let signature = function.signature();
    if hints.vector_lanes == 1 {
        Err("a pragma forbids it")
    } else if signature.attributes().contains(Attributes::STRICT_FP) || signature.attribute("noimplicitfloat").is_some()
    {
        Err("the function's attributes forbid it")
    } else if signature.attributes().contains(Attributes::COLD) && !hints.must_vectorize {
        Err("the function is cold")
    } else {
        Ok(())
    }
}

fn vectorize<'s>(
    function: &mut Function<'s>,
    planner: &mut Planner<'s>,
    repair: &mut SsaRepair<'s>,
    loops: Loops<'s>,
    id: LoopId,
    hints: LoopHints,
) -> Verdict<Shape> {
    const NO_PREHEADER: &str = "its entry cannot take new code";
    let blocks = loops.blocks(id);
    if function.predecessors(blocks[0]).len() > 2 {
        loop_form::preheader(function, loops, id).ok_or(NO_PREHEADER)?;
    }
    let back = loop_form::back_operand(function, loops, id).ok_or(NO_PREHEADER)?;
    let mut plan = planner.plan(function, id, 1 - back, hints)?;

    let (preheader, latch) = (loop_form::preheader(function, loops, id).ok_or(NO_PREHEADER)?, blocks[blocks.len() - 1]);
    let leaves = plan.analysis.body.exits.iter().any(|exit| exit.is_latch);
    let exit_edge = function.successors(latch).iter().position(|&target| leaves && target != blocks[0]);
    if let Some(edge) = exit_edge {
        function.split_edge(latch, edge);
    }
    if !loop_form::form_lcssa(function, repair, blocks, |block| loops.contains(id, block)) {
        return Err("the results of too many loops are live at once");
    }
    emit::vector_loops(
        function,
        &mut planner.graph,
        &mut plan,
        emit::Original { blocks, preheader, latch, exit_edge },
        hints,
    );
    Ok(plan.shape)
}
