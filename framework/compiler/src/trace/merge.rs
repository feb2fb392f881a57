//! Joins the traces that the processes of a build have written into one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::chrome::{document, start_in_name};
use crate::{Error, Result};

/// One trace of all those in `folder`, with times that count from the first one's start.
pub fn merge(folder: &Path) -> Result<String> {
    let traces = traces_in(folder)?;
    let &(origin, _) = traces
        .first()
        .ok_or_else(|| Error::input(format_args!("{} holds no trace: write some with `--trace`", folder.display())))?;
    let mut lines = Vec::new();
    // A long build uses a process id more than once, so the processes are numbered anew.
    for (process, (_, path)) in (1u32..).zip(&traces) {
        let mut events = read(path)?;
        let module = events.iter().find(|event| event["name"] == "module").map(|zone| zone["args"]["text"].clone());
        let name = json!({"name": module.unwrap_or("heddle".into())});
        lines.push(json!({"ph": "M", "name": "process_name", "pid": process, "tid": 0, "args": name}).to_string());

        // Tracy's importer nests zones that begin together in the order of the file.
        let span = |event: &Value| (event["ts"].as_f64().unwrap_or(0.0), -event["dur"].as_f64().unwrap_or(0.0));
        events.sort_by(|a, b| span(a).0.total_cmp(&span(b).0).then(span(a).1.total_cmp(&span(b).1)));
        for mut event in events {
            (event["ts"], event["pid"]) = ((span(&event).0 - origin as f64).into(), process.into());
            lines.push(event.to_string());
        }
    }
    Ok(document(&lines))
}

/// Each with the microsecond at which it starts, the earliest first.
fn traces_in(folder: &Path) -> Result<Vec<(u64, PathBuf)>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let paths: Vec<PathBuf> = paths.map_err(|error| Error::file("read", folder, error))?;
    let mut traces: Vec<_> = paths.into_iter().filter_map(|path| Some((start_in_name(&path)?, path))).collect();
    traces.sort();
    Ok(traces)
}

fn read(path: &Path) -> Result<Vec<Value>> {
    let damaged = |why: &dyn std::fmt::Display| Error::input(format_args!("{} is damaged: {why}", path.display()));
    let bytes = fs::read(path).map_err(|error| Error::file("read", path, error))?;
    let mut trace: Value = serde_json::from_slice(&bytes).map_err(|error| damaged(&error))?;
    match trace.get_mut("traceEvents").map(Value::take) {
        Some(Value::Array(events)) if events.iter().all(|event| event["ts"].is_number()) => Ok(events),
        _ => Err(damaged(&"it is not a list of events with times")),
    }
}
