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
mod structs;
mod structurize;

use heddle_plugin::analysis::Loops;
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, Builder, Error, Function, Opcode, Pass, Result, Type, Value};

use crate::pipeline;
use crate::scalar::scalarize_phis;

pub fn passes() -> impl Iterator<Item = Pass> {
    let all = [
        post_dominators::pass(),
        uniformity::pass(),
        arguments::pass(),
        booleans::pass(),
        builtins::pass(),
        division::pass(),
        entries::pass(),
        exits::pass(),
        lane_masks::pass(),
        scalarize::pass(),
        scalarize_phis::pass(),
        structurize::pass(),
    ];
    all.into_iter().map(pipeline::place)
}

/// A scalar in one of the kernel's arguments.
fn read_argument(builder: &mut Builder<'_, '_>, ty: Type, position: usize, offset: u32) -> Value {
    let operands = [builder.bits(Type::I32, position as u64), builder.bits(Type::I32, offset.into())];
    Intrinsic::Argument.call(builder, ty, &operands)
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
