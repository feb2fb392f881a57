//! A plugin that leaves a text in each object, so that a check can tell which compiler made it.

use heddle_plugin::{Function, Pass, Stage, SymbolFlags, Variable};

fn mark(function: &mut Function<'_>) {
    let file = std::fs::read_to_string(function.option_text("file"));
    let text = file.unwrap_or_else(|_| function.option_text("text").to_owned());
    let variable = Variable::new("marker", text.len() as u64, 1).bytes(text.as_bytes());
    function.add_variable(&variable.flags(SymbolFlags::CONSTANT | SymbolFlags::USED));
}

heddle_plugin::export!([Pass::new("marker", mark)
    .stage(Stage::Late)
    .text_option("text", "marked", "What to leave")
    .file_option("file", "A file that holds it instead")]);
