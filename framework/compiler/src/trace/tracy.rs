//! The Tracy client. It is built so that it has no thread and no socket until a [`Session`] starts.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tracy_client::{Client, Span, sys};

use crate::{Error, Result};

/// Tracy keeps the length of a text in 16 bits.
const LONGEST_TEXT: usize = 4096;

/// Tracy must stop on the thread that started it. So a thread of its own does both, and any thread may end the session.
pub struct Session {
    end: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Session {
    /// Waits for a profiler to connect.
    pub fn start(timeout: Duration) -> Result<Self> {
        static HAS_STARTED: AtomicBool = AtomicBool::new(false);
        if HAS_STARTED.swap(true, Ordering::SeqCst) {
            return Err(Error::request("Tracy can be started only once in a process"));
        }
        let ((end, ended), (connect, connected)) = (mpsc::channel(), mpsc::channel());
        let serve = move || {
            let (_client, start) = (Client::start(), Instant::now());
            while !Client::is_connected() && start.elapsed() <= timeout {
                std::thread::sleep(Duration::from_millis(10));
            }
            _ = connect.send(Client::is_connected());
            _ = ended.recv();
            // SAFETY: this thread has started the client, and no zone is open or will be.
            unsafe { sys::___tracy_shutdown_profiler() }
        };
        let thread = std::thread::Builder::new().name("heddle tracy".to_owned()).spawn(serve);
        let thread = thread.map_err(|error| Error::system(format_args!("cannot start Tracy: {error}")))?;
        let session = Self { end, thread: Some(thread) };
        match connected.recv() {
            Ok(true) => Ok(session),
            _ => Err(Error::system(format_args!("no Tracy profiler connected within {timeout:?}"))),
        }
    }
}

/// Sends all that is queued.
impl Drop for Session {
    fn drop(&mut self) {
        _ = self.end.send(());
        _ = self.thread.take().map(JoinHandle::join);
    }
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
