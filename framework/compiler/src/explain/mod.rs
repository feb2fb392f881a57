//! `heddle explain`: one function's way through the pipeline, as a page that needs no other file.

mod disassembly;

use heddle_link::Machine;
use heddle_plugin::Symbol;
use serde_json::{Value, json};

use crate::artifact::{Artifact, Snapshot};
use crate::unit::Unit;

/// The analyses that the page can show without being asked for them, if they are loaded.
pub const USUAL_ANALYSES: [&str; 3] = ["liveness", "loops", "lattice"];

pub fn page(unit: &Unit<'_>, function: Symbol, machine: &Machine) -> String {
    let columns = unit.snapshots.iter().map(|Snapshot { pass, time, instruction_count, text, blocks, notes }| {
        let microseconds = time.as_secs_f64() * 1e6;
        json!({"pass": pass, "microseconds": microseconds, "instructions": instruction_count, "text": text, "blocks": blocks, "notes": notes})
    });
    let output = match &unit.artifacts[function.index()] {
        Artifact::Code(compiled) => {
            json!({"title": "machine code", "text": disassembly::list(&unit.module, &compiled.code, machine)})
        }
        Artifact::Text(text) => json!({"title": "output", "text": text}),
        _ => Value::Null,
    };
    let (name, columns) = (&unit.module[function].name, columns.collect::<Value>());
    let data = json!({"function": name, "columns": columns, "remarks": unit.remarks, "output": output});
    // The data is the only part that comes from the input, and the script puts it into the page as text alone.
    let data = data.to_string().replace('<', "\\u003c");
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data,
        graph = include_str!("graph.js"),
        script = include_str!("page.js"),
    )
}
