//! The passes that turn OpenCL kernels into what a kernel target takes. None of them knows how many lanes a wave has.

// Analyses.
mod post_dominators;
mod uniformity;

// Transformations.
mod arguments;
mod booleans;
mod builtins;
mod division;
mod entries;
mod exits;
mod lane_masks;
mod scalarize;
mod structurize;

// What they share.
mod ssa;

use heddle_plugin::analysis::Loops;
use heddle_plugin::target::{KERNELS, WAVES};
use heddle_plugin::{Block, Error, Function, Opcode, Pass, Result, Stage, Value};

use crate::scalar::{gcm, gvn, scalarize_phis};

/// Each stage's passes in order, with the lowest level at which they run there. Those of the default pipeline are
/// only named to say where the others go.
const PIPELINE: &[(Stage, &[(&str, u32)])] = &[
    (Stage::Start, &[("kernel-entries", 0), ("kernel-builtins", 0), ("kernel-division", 0)]),
    (Stage::Early, &[("sroa", 1), ("scalarize-phis", 1), ("scalarize", 1), ("narrow-booleans", 1), ("simplify", 1)]),
    (
        Stage::Codegen,
        &[
            ("kernel-arguments", 0),
            ("scalarize", 0),
            ("narrow-booleans", 1),
            ("unify-exits", 0),
            ("structurize", 0),
            ("lane-masks", 0),
            // The target's own passes come here, and these clean up after them.
            ("wave-gvn", 1),
            ("wave-gcm", 0),
        ],
    ),
];

pub fn passes() -> impl Iterator<Item = Pass> {
    let for_kernels = [
        entries::pass(),
        builtins::pass(),
        division::pass(),
        arguments::pass(),
        scalarize::pass(),
        booleans::pass(),
        scalarize_phis::pass(),
    ];
    let for_waves = [
        exits::pass(),
        structurize::pass(),
        lane_masks::pass(),
        gvn::pass().renamed("wave-gvn"),
        gcm::pass().renamed("wave-gcm"),
    ];
    let placed = for_kernels.map(|pass| place(pass, KERNELS)).into_iter();
    placed.chain(for_waves.map(|pass| place(pass, WAVES))).chain([post_dominators::pass(), uniformity::pass()])
}

fn place(pass: Pass, capability: &'static str) -> Pass {
    let mut pass = pass.for_capability(capability);
    for &(stage, steps) in PIPELINE {
        if let Some(position) = steps.iter().position(|&(name, _)| name == pass.name()) {
            pass = pass.stage(stage).from_level(steps[position].1);
            pass = steps[..position].iter().fold(pass, |pass, &(earlier, _)| pass.after(earlier));
            pass = steps[position + 1..].iter().fold(pass, |pass, &(later, _)| pass.before(later));
        }
    }
    pass
}

/// Whether a work-item that runs `from` goes on to its successor `to`.
fn takes_edge(function: &mut Function<'_>, from: Block, to: Block) -> Value {
    match (function.successors(from), function.operands(function.terminator(from))) {
        (&[first, _], &[condition]) if first == to => condition,
        (_, &[condition]) => function.at_end(from).binary_int(Opcode::Xor, condition, 1),
        _ => function.bool(true),
    }
}

fn require_reducible(function: &Function<'_>, loops: Loops<'_>) -> Result {
    match loops.ids().map(|id| loops.get(id)).find(|found| found.irreducible != 0) {
        Some(found) => Err(Error::at(
            function.terminator(found.header),
            "irreducible control flow, a loop that a `goto` enters in the middle, cannot run in lockstep",
        )),
        None => Ok(()),
    }
}
