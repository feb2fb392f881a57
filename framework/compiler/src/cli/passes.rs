//! `heddle passes`: the resolved schedule, and why it has that order.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::pipeline::{Pipeline, Step};
use crate::plugins::PassId;

#[derive(clap::ValueEnum, Clone, Copy, Default)]
pub enum Format {
    #[default]
    Text,
    Dot,
    Json,
}

pub fn describe(pipeline: &Pipeline, format: Format) -> String {
    match format {
        Format::Text => text(pipeline),
        Format::Dot => dot(pipeline),
        Format::Json => format!("{:#}\n", json(pipeline)),
    }
}

fn scheduled(pipeline: &Pipeline) -> impl Iterator<Item = (PassId, &Step)> {
    pipeline.steps.iter().filter_map(|step| Some((step.pass()?, step)))
}

fn stage_name(step: &Step) -> &'static str {
    step.stage.map_or("listed", |stage| stage.name())
}

/// The analyses, other targets, and passes that this level or target leaves out.
fn unscheduled(pipeline: &Pipeline) -> impl Iterator<Item = PassId> {
    (0..pipeline.plugins.passes.len()).filter(|&pass| scheduled(pipeline).all(|(other, _)| other != pass))
}

fn text(pipeline: &Pipeline) -> String {
    let (mut out, mut stage, mut described) = (String::new(), "", Vec::new());
    for (number, (pass, step)) in (1..).zip(scheduled(pipeline)) {
        if std::mem::replace(&mut stage, stage_name(step)) != stage {
            _ = writeln!(out, "{stage}");
        }
        let (name, origin) = (&step.name, pipeline.plugins.plugin_of(pass));
        let of = if name == pipeline.name(pass) { String::new() } else { format!("{}, ", pipeline.name(pass)) };
        _ = writeln!(out, "{number:>4}  {name:<20} {of}{origin}; from -O{}", step.from_level);
        step.reasons.iter().for_each(|reason| _ = writeln!(out, "{:27}{reason}", ""));
        if !described.contains(&pass) {
            described.push(pass);
            details(&mut out, pipeline, pass);
        }
    }
    _ = writeln!(out, "\non demand, or not in this pipeline");
    for pass in unscheduled(pipeline) {
        let (name, kind) = (pipeline.name(pass), pipeline.pass(pass).kind);
        _ = writeln!(out, "      {name:<20} {}; {kind:?}", pipeline.plugins.plugin_of(pass));
        details(&mut out, pipeline, pass);
    }
    out
}

fn details(out: &mut String, pipeline: &Pipeline, id: PassId) {
    let pass = pipeline.pass(id);
    let lists = [
        ("requires", &pass.requires),
        ("preserves", &pass.preserves),
        ("only for", &pass.targets),
        ("only for targets with", &pass.for_capabilities),
    ];
    let lists = lists
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(verb, names)| format!("{verb} {}", names.join(", ")));
    let options = pass.options.iter().zip(&pipeline.configured[id].settings).map(|(option, value)| {
        let choices =
            if option.choices.is_empty() { String::new() } else { format!(" ({})", option.choices.join("|")) };
        format!("--set {}.{}={value}{choices}: {}", pipeline.name(id), option.name, option.help)
    });
    let lines = [pass.help.clone(), lists.collect::<Vec<_>>().join("; ")].into_iter().chain(options);
    lines.filter(|line| !line.is_empty()).for_each(|line| _ = writeln!(out, "{:27}{line}", ""));
}

fn json(pipeline: &Pipeline) -> Value {
    let describe = |id: PassId| {
        let pass = pipeline.pass(id);
        let options = pass.options.iter().zip(&pipeline.configured[id].settings).map(|(option, value)| {
            let (name, kind) = (&option.name, option.kind.name());
            json!({"name": name, "kind": kind, "value": value, "default": option.default, "choices": option.choices, "help": option.help})
        });
        json!({
            "name": pipeline.name(id),
            "kind": pass.kind.name(),
            "origin": pipeline.plugins.plugin_of(id).to_string(),
            "help": pass.help,
            "requires": pass.requires,
            "preserves": pass.preserves,
            "options": options.collect::<Value>(),
        })
    };
    let steps = scheduled(pipeline).map(|(pass, step)| {
        let mut entry = describe(pass);
        (entry["stage"], entry["from_level"]) = (stage_name(step).into(), step.from_level.into());
        (entry["instance"], entry["reason"]) = (step.name.as_str().into(), step.reasons.join("; ").into());
        entry
    });
    json!({"schedule": steps.collect::<Value>(), "others": unscheduled(pipeline).map(describe).collect::<Value>()})
}

/// Solid edges give the order, and dashed ones lead from an analysis to what requires it.
fn dot(pipeline: &Pipeline) -> String {
    let steps: Vec<(PassId, &Step)> = scheduled(pipeline).collect();
    let mut out = "digraph passes {\n  node [shape=box]\n".to_owned();
    for (index, &(pass, step)) in steps.iter().enumerate() {
        let (name, requires, stage) = (&step.name, &pipeline.pass(pass).requires, stage_name(step));
        _ = writeln!(out, "  subgraph cluster_{stage} {{ label={stage:?}; step{index} [label={name:?}] }}");
        if let Some(previous) = index.checked_sub(1) {
            _ = writeln!(out, "  step{previous} -> step{index} [label={:?}, weight=10]", step.reasons.join("\n"));
        }
        for analysis in requires {
            _ = writeln!(out, "  {analysis:?} [shape=ellipse]; {analysis:?} -> step{index} [style=dashed]");
        }
    }
    out + "}\n"
}
