//! A plugin that leaves a text in each object, so that a check can tell which compiler made it.

use heddle_plugin::{Function, Pass, Stage, SymbolFlags, Variable};

fn mark(function: &mut Function<'_>) {
    let text = function.option_text("text");
    let variable = Variable::new("marker", text.len() as u64, 1).bytes(text.as_bytes());
    function.add_variable(&variable.flags(SymbolFlags::CONSTANT | SymbolFlags::USED));
}

heddle_plugin::export!([Pass::new("marker", mark).stage(Stage::Late).text_option("text", "marked", "What to leave")]);
