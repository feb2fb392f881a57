//! Runs several trips of a simple loop at once, one in each lane of a vector.
//!
//! The loop must be one block with a known number of trips. Its phis are inductions or reductions, and it walks through
//! memory element by element. [`plan`] checks all that and weighs the gain. [`emit`] puts a vector loop in front of the
//! original, which is left the last few trips, or all of them if a check at run time finds that the arrays overlap.

mod emit;
mod plan;

use heddle_plugin::analysis::Loops;
use heddle_plugin::toolkit::{SsaRepair, loop_form};
use heddle_plugin::{Attributes, Function, Pass};

use plan::Planner;

pub fn pass() -> Pass {
    Pass::new("vectorize", run)
        .help("Runs several trips of a simple loop at once, in vectors")
        .requires(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let loops = Loops::of(function);
    if loops.ids().len() == 0 || !may_use_vectors(function) {
        return;
    }
    let (mut planner, mut repair) = (Planner::new(function, loops), SsaRepair::new(function));
    let mut emitted = emit::Emitted::new(function);
    for id in loops.ids() {
        let Some(plan) = planner.plan(function, id) else { continue };
        let Some(preheader) = loop_form::preheader(function, loops, id) else { continue };
        if !loop_form::form_lcssa(function, &mut repair, loops.blocks(id), |block| loops.contains(id, block)) {
            continue;
        }
        emit::vector_loop(function, &plan, &mut planner, &mut emitted, preheader);
        function.count("vectorized", 1);
    }
}

fn may_use_vectors(function: &Function<'_>) -> bool {
    let signature = function.signature();
    function.target().vector_bits != 0
        && !signature.attributes().intersects(Attributes::OPT_SIZE | Attributes::COLD | Attributes::STRICT_FP)
        && signature.attribute("noimplicitfloat").is_none()
}
