//! Register pressure: how many values are live at once in each block. Other plugins require it as `pressure`.

#![forbid(unsafe_code)]

use heddle_plugin::analysis::{Liveness, Loops};
use heddle_plugin::{Component, Function, Opcode, Pass, Pod, Value, Zeroable};

/// A block's result. Other plugins declare the same fields, so they never change.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pressure {
    /// The most that are live at one point: of integers and pointers, and of floats and vectors.
    peaks: [u32; 2],
    loop_depth: u32,
}

const PRESSURE: Component<Pressure> = Component::per_block("pressure");

heddle_plugin::export!([Pass::analysis("pressure", analyse)
    .help("Finds how many values are live at once in each block")
    .requires(Liveness::NAME)
    .requires(Loops::NAME)
    .provides(&PRESSURE)
    .printer(print)
    .cacheable()]);

fn analyse(function: &mut Function) {
    let (liveness, loops) = (Liveness::of(function), Loops::of(function));
    let mut results = vec![Pressure::zeroed(); function.block_limit()];
    // The latest block in which each value was found live.
    let mut live_in = function.value_map(None);
    for block in function.blocks() {
        let (mut live, mut peaks) = ([0; 2], [0; 2]);
        let mut set_live = |value: Value, is_live: bool| {
            let Some(class) = register_class(function, value) else { return };
            let was_live = std::mem::replace(&mut live_in[value], is_live.then_some(block)) == Some(block);
            live[class] = live[class] + u32::from(is_live) - u32::from(was_live);
            peaks[class] = peaks[class].max(live[class]);
        };
        liveness.live_out(block).iter().for_each(|&value| set_live(value, true));
        for value in function.instructions_reversed(block).take_while(|&value| function.opcode(value) != Opcode::Phi) {
            set_live(value, false);
            function.operands(value).iter().for_each(|&operand| set_live(operand, true));
        }
        results[block.index()] = Pressure { peaks, loop_depth: loops.depth(block) };
    }
    function.set_component(&PRESSURE, &results);
}

/// `None` for what needs no register: constants, and addresses in the frame.
fn register_class(function: &Function, value: Value) -> Option<usize> {
    let ty = function.ty(value);
    let is_free = ty.is_void() || function.is_constant(value) || function.is_static_slot(value);
    (!is_free).then_some(usize::from(ty.is_float() || ty.is_vector()))
}

fn print(function: &mut Function) {
    let results = function.snapshot(&PRESSURE);
    for block in function.block_list() {
        let [integers, floats] = results[block.index()].peaks;
        function.annotate_block(block, &format!("pressure: {integers} integer, {floats} float"));
    }
}
