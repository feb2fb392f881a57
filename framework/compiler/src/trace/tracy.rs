//! The Tracy client. It is built so that it has no thread and no socket until [`start`].

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tracy_client::{Client, Span, sys};

use crate::{Error, Result};

/// Tracy keeps the length of a text in 16 bits.
const LONGEST_TEXT: usize = 4096;

pub fn start(timeout: Duration) -> Result {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if HAS_STARTED.swap(true, Ordering::SeqCst) {
        return Err(Error::new("Tracy can be started only once in a process"));
    }
    let _client = Client::start();
    let start = Instant::now();
    while !Client::is_connected() {
        if start.elapsed() > timeout {
            stop();
            return Err(Error::new(format_args!("no Tracy profiler connected within {timeout:?}")));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Sends all that is queued.
pub fn stop() {
    // SAFETY: the client has been started, and no zone is open or will be.
    unsafe { sys::___tracy_shutdown_profiler() }
}

fn client() -> Client {
    Client::running().expect("Tracy listens only once it has started")
}

fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_TEXT)]
}

pub fn span(name: &str, text: &str) -> Span {
    let span = client().span_alloc(Some(clip(name)), "", "heddle", 0, 0);
    if !text.is_empty() {
        span.emit_text(clip(text));
    }
    span
}

pub fn name_thread(name: &str) {
    client().set_thread_name(name);
}

/// `name` ends in a zero byte.
pub fn plot(name: &'static str, value: usize) {
    // SAFETY: the client is running, and the name lasts as long as the process.
    unsafe { sys::___tracy_emit_plot_int(name.as_ptr().cast(), value as i64) }
}

pub fn message(text: &str) {
    client().message(clip(text), 0);
}
