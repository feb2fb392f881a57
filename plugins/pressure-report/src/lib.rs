//! Points at the place in each function where registers are scarcest.
//!
//! The figures come from the `pressure` plugin. The two share no code, only a component's name and layout.

#![forbid(unsafe_code)]

use std::cmp::Reverse;

use heddle_plugin::{Block, Component, Function, Pass, Pod, Stage, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pressure {
    integers: u32,
    floats: u32,
    loop_depth: u32,
}

const PRESSURE: Component<Pressure> = Component::per_block("pressure");

heddle_plugin::export!([Pass::new("pressure-report", report)
    .help("Points at the deepest loop of each function that is short of registers")
    .integer_option("registers", 15, "Report only where more values of one class than this are live")
    .requires("pressure")
    // Once code has stopped moving.
    .stage(Stage::Late)
    .after("gcm")
    .cacheable()]);

fn report(function: &mut Function) {
    let (registers, results) = (function.option::<u64>("registers"), function.component(&PRESSURE));
    let peak = |block: Block| results[block.index()].integers.max(results[block.index()].floats);
    let crowded = function.blocks().filter(|&block| u64::from(peak(block)) > registers);
    let Some(worst) = crowded.min_by_key(|&block| Reverse((results[block.index()].loop_depth, peak(block)))) else {
        return;
    };
    let (name, Pressure { integers, floats, loop_depth }) = (function.name(), results[worst.index()]);
    let message = format!("@{name} has {integers} integer and {floats} float values live at loop depth {loop_depth}");
    function.note(Some(function.first_insertion_point(worst)), &message);
}
