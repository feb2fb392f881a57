//! What must be undone however the process ends.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

type Action = Box<dyn FnOnce() + Send>;

/// What is still to be cleaned up, oldest first.
static PENDING: Mutex<Vec<(u64, Action)>> = Mutex::new(Vec::new());
static ON_FIRST: Mutex<Option<fn()>> = Mutex::new(None);

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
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
        let mut on_first = lock(&ON_FIRST);
        on_first.take().inspect(|prepare| prepare());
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

/// Sets what is to be done before there is first something to clean up.
pub(super) fn on_first(prepare: Option<fn()>) {
    *lock(&ON_FIRST) = prepare;
}

/// Cleans up, and lets nothing new be made while `end` runs.
pub(super) fn run_before(end: impl FnOnce()) {
    let mut pending = lock(&PENDING);
    run(&mut pending);
    end();
}

/// For a thread that must end the process, and may itself hold the lock.
pub(super) fn run_if_possible() {
    if let Ok(mut pending) = PENDING.try_lock() {
        run(&mut pending);
    }
}

fn run(pending: &mut Vec<(u64, Action)>) {
    pending.drain(..).rev().for_each(|(_, undo)| undo());
}
