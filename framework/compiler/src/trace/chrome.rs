//! Chrome's trace event format, which Perfetto and `chrome://tracing` show.

use std::fmt::{Arguments, Write};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use serde_json::Value;

use crate::output::write_output;
use crate::{Error, Result, system};

/// Each event with a comma and a newline after it.
static EVENTS: Mutex<String> = Mutex::new(String::new());

thread_local! {
    static THREAD: i32 = system::thread_id();
}

/// Nanoseconds since 1970, so that the traces of a whole build line up.
fn now() -> u128 {
    static EPOCH: LazyLock<(Instant, u128)> =
        LazyLock::new(|| (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()));
    EPOCH.1 + EPOCH.0.elapsed().as_nanos()
}

fn microseconds(nanoseconds: u128) -> String {
    format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000)
}

fn add(phase: char, name: &str, time: u128, rest: Arguments<'_>) {
    let (name, time, process, thread) =
        (Value::from(name), microseconds(time), std::process::id(), THREAD.with(|id| *id));
    let mut events = EVENTS.lock().unwrap_or_else(PoisonError::into_inner);
    _ = writeln!(events, r#"{{"ph":"{phase}","name":{name},"ts":{time},"pid":{process},"tid":{thread},{rest}}},"#);
}

pub struct Span {
    name: String,
    text: String,
    start: u128,
}

impl Span {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.to_owned(), start: now() }
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let length = microseconds(now() - self.start);
        match &*self.text {
            "" => add('X', &self.name, self.start, format_args!(r#""dur":{length}"#)),
            text => add(
                'X',
                &self.name,
                self.start,
                format_args!(r#""dur":{length},"args":{{"text":{}}}"#, Value::from(text)),
            ),
        }
    }
}

pub fn name_thread(name: &str) {
    add('M', "thread_name", now(), format_args!(r#""args":{{"name":{}}}"#, Value::from(name)));
}

pub fn plot(name: &str, value: usize) {
    add('C', name, now(), format_args!(r#""args":{{"value":{value}}}"#));
}

pub fn message(text: &str) {
    add('i', text, now(), format_args!(r#""s":"t""#));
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
        write_output(
            &self.0,
            format!("{{\"traceEvents\":[\n{}\n]}}\n", events.trim_end_matches([',', '\n'])).as_bytes(),
        )
    }
}
