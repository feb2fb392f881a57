//! Cleaning up when a signal ends the command.
//!
//! Signals belong to the program, so nothing here touches one unless its `main` has called [`take_over`]. Even then the
//! handlers, and the thread that serves them, come only with the first [`Cleanup`].

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::{Handle, Signals};

const FATAL: [i32; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];

type Action = Box<dyn FnOnce() + Send>;

/// What is still to be cleaned up, oldest first.
static PENDING: Mutex<Vec<(u64, Action)>> = Mutex::new(Vec::new());
static WATCH: Mutex<Watch> = Mutex::new(Watch::Off);

enum Watch {
    Off,
    Wanted,
    On { handle: Handle, thread: JoinHandle<()>, signals: Vec<i32> },
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Undoes something when it is dropped, or else before a signal ends the command.
pub struct Cleanup(u64);

impl Cleanup {
    /// `create` makes a thing, and says how to undo it. No signal comes between the two.
    pub fn register<T, U: FnOnce() + Send + 'static>(
        create: impl FnOnce() -> io::Result<(T, U)>,
    ) -> io::Result<(T, Self)> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let mut watch = lock(&WATCH);
        if matches!(*watch, Watch::Wanted) {
            // A process that may start no thread can still write its output.
            *watch = start_watching().unwrap_or(Watch::Off);
        }
        let (mut pending, id) = (lock(&PENDING), NEXT.fetch_add(1, Ordering::Relaxed));
        let (thing, undo) = create()?;
        pending.push((id, Box::new(undo)));
        Ok((thing, Self(id)))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        lock(&PENDING).extract_if(.., |(id, _)| *id == self.0).for_each(|(_, undo)| undo());
    }
}

/// From now on, a signal that ends the process first runs every [`Cleanup`].
pub fn take_over() {
    *lock(&WATCH) = Watch::Wanted;
}

/// Leaves the signals as the process found them, for a program that is to run in it.
pub fn hand_back() {
    if let Watch::On { handle, thread, signals } = std::mem::replace(&mut *lock(&WATCH), Watch::Off) {
        for signal in signals {
            // SAFETY: that is how the signal was handled before.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        handle.close();
        _ = thread.join();
    }
}

fn start_watching() -> io::Result<Watch> {
    let mut arrivals = Signals::new([0; 0])?;
    let handle = arrivals.handle();
    let thread = std::thread::Builder::new().spawn(move || {
        if let Some(signal) = arrivals.forever().next() {
            // The lock is kept, so that nothing new is made.
            let mut pending = lock(&PENDING);
            clean_up(&mut pending);
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    // What is ignored, as under `nohup`, stays so.
    let has_default = |&signal: &i32| super::disposition(signal).sa_sigaction == libc::SIG_DFL;
    let mut signals: Vec<i32> = FATAL.into_iter().filter(has_default).collect();
    signals.iter().try_for_each(|&signal| handle.add_signal(signal))?;
    // Once this is handled, a file that outgrows its limit is an ordinary error.
    if has_default(&SIGXFSZ) {
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        signals.push(SIGXFSZ);
    }
    Ok(Watch::On { handle, thread, signals })
}

fn clean_up(pending: &mut Vec<(u64, Action)>) {
    pending.drain(..).rev().for_each(|(_, undo)| undo());
}

/// For a thread that must end the process, and may itself hold the lock.
pub(super) fn clean_up_if_possible() {
    if let Ok(mut pending) = PENDING.try_lock() {
        clean_up(&mut pending);
    }
}
