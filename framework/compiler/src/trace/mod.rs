//! Zones, plots and messages for a profiler. While nothing listens, each costs one load and a branch.

mod chrome;
mod merge;
mod tracy;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};
use std::time::Duration;

pub use self::merge::merge;
use crate::{Error, Result};

const TRACY: u8 = 1;
const CHROME: u8 = 2;

/// Which of those listen.
static LISTENERS: AtomicU8 = AtomicU8::new(0);
/// How many [`Lease`]s there are.
static LEASES: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OPEN_ZONES: RefCell<Vec<OpenZone>> = const { RefCell::new(Vec::new()) };
    /// The listeners that know this thread's name.
    static INTRODUCED_TO: Cell<u8> = const { Cell::new(0) };
}

/// Sends what every compiler in the process does to a profiler, until it is dropped.
///
/// Dropping it waits for the compilations that are under way, and then flushes.
#[must_use = "tracing stops when this is dropped"]
pub struct Tracing(Listener);

enum Listener {
    Tracy { _session: tracy::Session },
    Chrome(chrome::TraceFile),
}

impl Tracing {
    /// Listens for Tracy 0.13 on loopback, and waits until it connects. This works once in a process.
    pub fn tracy(timeout: Duration) -> Result<Self> {
        let _session = tracy::Session::start(timeout)?;
        LISTENERS.fetch_or(TRACY, Ordering::SeqCst);
        Ok(Self(Listener::Tracy { _session }))
    }

    /// Writes one new file of Chrome trace events into a folder.
    pub fn chrome(folder: impl Into<PathBuf>) -> Result<Self> {
        if LISTENERS.load(Ordering::SeqCst) & CHROME != 0 {
            return Err(Error::request("a trace is already being written"));
        }
        let file = chrome::TraceFile::new(folder.into())?;
        LISTENERS.fetch_or(CHROME, Ordering::SeqCst);
        Ok(Self(Listener::Chrome(file)))
    }
}

impl Drop for Tracing {
    fn drop(&mut self) {
        LISTENERS.fetch_and(!if matches!(self.0, Listener::Tracy { .. }) { TRACY } else { CHROME }, Ordering::SeqCst);
        // Tracy crashes if it is told anything after its end, even that a zone has closed.
        while LEASES.load(Ordering::SeqCst) != 0 {
            std::thread::sleep(Duration::from_millis(1));
        }
        if let Listener::Chrome(file) = &self.0 {
            file.write().unwrap_or_else(|error| eprintln!("{error}"));
        }
    }
}

/// Keeps the listeners that there are from being shut down.
struct Lease(u8);

impl Lease {
    fn take() -> Self {
        LEASES.fetch_add(1, Ordering::SeqCst);
        let lease = Self(LISTENERS.load(Ordering::SeqCst));
        let strangers = lease.0 & !INTRODUCED_TO.replace(lease.0);
        if strangers != 0 {
            let thread = std::thread::current();
            let name = thread.name().unwrap_or("compiler");
            (strangers & TRACY != 0).then(|| tracy::name_thread(name));
            (strangers & CHROME != 0).then(|| chrome::name_thread(name));
        }
        lease
    }

    fn tell<T, C>(&self, tracy: impl FnOnce() -> T, chrome: impl FnOnce() -> C) -> (Option<T>, Option<C>) {
        ((self.0 & TRACY != 0).then(tracy), (self.0 & CHROME != 0).then(chrome))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        LEASES.fetch_sub(1, Ordering::SeqCst);
    }
}

/// The lease is last, so that it outlives the spans.
struct OpenZone {
    _spans: (Option<tracy_client::Span>, Option<chrome::Span>),
    is_from_plugin: bool,
    _lease: Lease,
}

#[inline]
pub fn is_on() -> bool {
    LISTENERS.load(Ordering::Relaxed) != 0
}

/// Closes its zone, and any that a plugin has left open inside it, when it is dropped.
#[must_use]
pub struct Zone(Option<usize>);

impl Drop for Zone {
    #[inline]
    fn drop(&mut self) {
        if let Some(depth) = self.0 {
            close_down_to(depth);
        }
    }
}

/// Opens a zone. Tracy takes only so many names, so what varies, such as a function's name, belongs in `text`.
#[inline]
pub fn zone(name: &str, text: &str) -> Zone {
    Zone(is_on().then(|| open(name, text, false)))
}

#[cold]
fn open(name: &str, text: &str, is_from_plugin: bool) -> usize {
    let lease = Lease::take();
    let spans = lease.tell(|| tracy::span(name, text), || chrome::Span::new(name, text));
    OPEN_ZONES.with_borrow_mut(|zones| {
        zones.push(OpenZone { _spans: spans, is_from_plugin, _lease: lease });
        zones.len() - 1
    })
}

#[cold]
fn close_down_to(depth: usize) {
    OPEN_ZONES.with_borrow_mut(|zones| (depth..zones.len()).for_each(|_| _ = zones.pop()));
}

pub fn begin_plugin_zone(name: &str) {
    if is_on() && OPEN_ZONES.with_borrow(|zones| !zones.is_empty()) {
        open(name, "", true);
    }
}

pub fn end_plugin_zone() {
    OPEN_ZONES.with_borrow_mut(|zones| _ = zones.pop_if(|zone| zone.is_from_plugin));
}

#[derive(Clone, Copy)]
pub enum Plot {
    /// The functions that are ready for a worker.
    Queue,
    /// Those of the function that has just been through a phase.
    Instructions,
    CacheHits,
}

impl Plot {
    /// With a zero byte, for Tracy.
    const fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue length\0",
            Self::Instructions => "instructions\0",
            Self::CacheHits => "cache hits\0",
        }
    }
}

#[inline]
pub fn plot(plot: Plot, value: usize) {
    if is_on() {
        Lease::take()
            .tell(|| tracy::plot(plot.name(), value), || chrome::plot(plot.name().trim_end_matches('\0'), value));
    }
}

#[inline]
pub fn message(text: impl FnOnce() -> String) {
    if is_on() {
        let text = text();
        Lease::take().tell(|| tracy::message(&text), || chrome::message(&text));
    }
}
