//! Runs several trips of a simple loop at once, one in each lane of a vector.
//!
//! The loop must be one block with a known number of trips. Its phis are inductions or reductions, and it walks through
//! memory element by element. [`plan`] checks all that and weighs the gain. [`emit`] puts a vector loop in front of the
//! original, which is left the last few trips, or all of them if a check at run time finds that the arrays overlap.

mod cost;
mod emit;
mod plan;
mod stride;

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::{Attributes, Function, Pass};

use crate::duplicate;
use crate::edges::preheader;
use plan::Planner;

pub fn pass() -> Pass {
    Pass::new("vectorize", run)
        .help("Runs several trips of a simple loop at once, in 128-bit vectors")
        .requires(Dominators::NAME)
        .requires(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    let unwanted = Attributes::OPT_SIZE | Attributes::COLD | Attributes::STRICT_FP;
    // A kernel's lanes are for its work-items.
    if function.signature().attributes().intersects(unwanted) || function.triple().starts_with("spir") {
        return;
    }
    let mut planner = Planner::new(function, loops);
    let chosen = function.collect(loops.ids().filter(|&id| planner.plan(function, id).is_some()));
    if chosen.is_empty() {
        return;
    }
    let dominators = Dominators::of(function);
    for &id in &chosen {
        duplicate::close(function, dominators, loops.blocks(id), |block| loops.contains(id, block));
    }
    let mut emitted = emit::Emitted::new(function);
    for &id in &chosen {
        // Closing an earlier loop may have changed this one's operands, so it is planned afresh.
        if let Some(preheader) = preheader(function, loops, id)
            && let Some(plan) = planner.plan(function, id)
        {
            emit::vector_loop(function, &plan, &planner.facts, &mut emitted, preheader);
            function.count("vectorized", 1);
        }
    }
}
