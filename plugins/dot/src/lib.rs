//! A back end that draws each function's control-flow graph, in the language of Graphviz.

#![forbid(unsafe_code)]

use std::fmt::Display;

use heddle_plugin::analysis::Loops;
use heddle_plugin::{Block, Function, Module, Opcode, Pass};

/// A block's colour, by its loop depth.
const SHADES: [&str; 4] = ["white", "lemonchiffon", "navajowhite", "lightsalmon"];

heddle_plugin::export!([Pass::text_target("dot", draw)
    .help("Draws each function for Graphviz")
    .flag_option("instructions", true, "Show each block's instructions, and not only its name")
    .requires(Loops::NAME)
    .prologue(begin_graph)
    .epilogue(|module: &mut Module| module.emit_text("}\n"))
    .cacheable()]);

fn begin_graph(module: &mut Module) {
    module.emit_text(&format!("digraph \"{}\" {{\n", escape(module.source_file())));
    module.emit_text("  node [shape=box, style=filled, fontname=monospace];\n");
}

fn draw(function: &mut Function) {
    let (name, loops) = (escape(function.name()), Loops::of(function));
    let shows_instructions = function.option("instructions");
    let node = |block: Block| format!("\"{name}:{}\"", block.index());
    function.emit_text(&format!("  subgraph \"cluster_{name}\" {{\n    label=\"{name}\";\n"));
    for block in function.blocks() {
        // `\l` ends a line that is aligned to the left.
        let mut label = format!("{}:\\l", escape(function.display_block(block)));
        for value in function.instructions(block).filter(|_| shows_instructions) {
            label += &format!("  {}\\l", escape(function.display(value)));
        }
        let shade = SHADES[(loops.depth(block) as usize).min(SHADES.len() - 1)];
        function.emit_text(&format!("    {} [label=\"{label}\", fillcolor={shade}];\n", node(block)));
        for (edge, &target) in function.successors(block).iter().enumerate() {
            let label = edge_label(function, block, edge);
            function.emit_text(&format!("    {} -> {} [label=\"{label}\"];\n", node(block), node(target)));
        }
    }
    function.emit_text("  }\n");
}

fn edge_label(function: &Function, block: Block, edge: usize) -> String {
    let terminator = function.terminator(block);
    match (function.opcode(terminator), edge) {
        (Opcode::Branch, _) => (edge == 0).to_string(),
        (Opcode::Invoke, 1) => "unwind".to_owned(),
        (Opcode::Switch, 0) => "default".to_owned(),
        (Opcode::Switch, _) => function.display(function.operand(terminator, edge)).to_string(),
        _ => String::new(),
    }
}

/// Text as it may stand between quotes.
fn escape(text: impl Display) -> String {
    text.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ")
}
