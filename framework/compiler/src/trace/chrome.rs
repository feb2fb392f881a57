//! Chrome's trace event format, which Perfetto and `chrome://tracing` show.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use serde_json::{Value, json};

use crate::output::write_output;
use crate::{Error, Result, system};

/// In nanoseconds. Times are multiples of it, which a double holds exactly as microseconds, so that zones nest.
const TICK: u64 = 250;

static EVENTS: Mutex<Vec<Event>> = Mutex::new(Vec::new());

thread_local! {
    static THREAD: i32 = system::thread_id();
}

/// Times are in nanoseconds. JSON is made only at the end, so that it is not what the zones measure.
struct Event {
    name: String,
    time: u64,
    thread: i32,
    kind: Kind,
}

enum Kind {
    Zone { duration: u64, text: String },
    ThreadName,
    Counter(usize),
    Message,
}

impl Event {
    fn to_json(&self) -> Value {
        let (name, microseconds) = (&self.name, |time: u64| (time / TICK) as f64 / (1000 / TICK) as f64);
        let mut event = match &self.kind {
            Kind::Zone { duration, text } => {
                let mut zone = json!({"ph": "X", "name": name, "dur": microseconds(*duration)});
                if !text.is_empty() {
                    zone["args"] = json!({"text": text});
                }
                zone
            }
            Kind::ThreadName => json!({"ph": "M", "name": "thread_name", "args": {"name": name}}),
            // Tracy's importer names a plot after the key.
            Kind::Counter(value) => json!({"ph": "C", "name": name, "args": {name: value}}),
            Kind::Message => json!({"ph": "i", "name": name, "s": "t"}),
        };
        event["ts"] = microseconds(self.time).into();
        event["pid"] = std::process::id().into();
        event["tid"] = self.thread.into();
        event
    }
}

/// Nanoseconds since 1970, so that the traces of a whole build line up.
fn now() -> u64 {
    static EPOCH: LazyLock<(Instant, u128)> =
        LazyLock::new(|| (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()));
    (EPOCH.1 + EPOCH.0.elapsed().as_nanos()) as u64 / TICK * TICK
}

fn add(name: String, time: u64, kind: Kind) {
    let event = Event { name, time, thread: THREAD.with(|id| *id), kind };
    EVENTS.lock().unwrap_or_else(PoisonError::into_inner).push(event);
}

pub struct Span {
    name: String,
    text: String,
    start: u64,
}

impl Span {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.to_owned(), start: now() }
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let zone = Kind::Zone { duration: now() - self.start, text: std::mem::take(&mut self.text) };
        add(std::mem::take(&mut self.name), self.start, zone);
    }
}

pub fn name_thread(name: &str) {
    add(name.to_owned(), now(), Kind::ThreadName);
}

pub fn plot(name: &str, value: usize) {
    add(name.to_owned(), now(), Kind::Counter(value));
}

pub fn message(text: &str) {
    add(text.to_owned(), now(), Kind::Message);
}

pub struct TraceFile(PathBuf);

impl TraceFile {
    pub fn new(folder: PathBuf) -> Result<Self> {
        std::fs::create_dir_all(&folder).map_err(|error| Error::file("create", &folder, error))?;
        // A long build uses a process id more than once.
        Ok(Self(folder.join(format!("heddle-{}-{}.json", now() / 1000, std::process::id()))))
    }

    pub fn write(&self) -> Result {
        let events = std::mem::take(&mut *EVENTS.lock().unwrap_or_else(PoisonError::into_inner));
        // One event at a time, since a tree of them all would take ten times the memory.
        let events: Vec<String> = events.iter().map(|event| event.to_json().to_string()).collect();
        write_output(&self.0, document(&events).as_bytes())
    }
}

/// The microsecond at which a [`TraceFile`] of this name was begun, if it is one's name.
pub fn start_in_name(path: &Path) -> Option<u64> {
    let (start, _process) =
        path.file_name()?.to_str()?.strip_prefix("heddle-")?.strip_suffix(".json")?.split_once('-')?;
    start.parse().ok()
}

pub fn document(events: &[String]) -> String {
    [r#"{"traceEvents":["#, &events.join(",\n"), "]}\n"].concat()
}
