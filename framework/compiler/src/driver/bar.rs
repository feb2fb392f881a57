//! The progress bar. It appears only once a compilation has taken long enough for someone to wonder.

use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const FIRST_DRAWN_AFTER: Duration = Duration::from_millis(500);
const REDRAWN_AFTER: Duration = Duration::from_millis(100);
const WIDTH: u64 = 30;

pub struct Bar(Mutex<State>);

struct State {
    label: &'static str,
    done: u64,
    total: u64,
    next_drawing: Instant,
    is_drawn: bool,
}

impl Bar {
    pub fn new() -> Self {
        Self(Mutex::new(State {
            label: "",
            done: 0,
            total: 1,
            next_drawing: Instant::now() + FIRST_DRAWN_AFTER,
            is_drawn: false,
        }))
    }

    pub fn begin(&mut self, label: &'static str, total: u64) {
        let state = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        (state.label, state.done, state.total) = (label, 0, total.max(1));
    }

    pub fn advance(&self, amount: u64) {
        let (mut state, now) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        state.done += amount;
        if now >= state.next_drawing {
            (state.next_drawing, state.is_drawn) = (now + REDRAWN_AFTER, true);
            let (filled, percent) =
                ("=".repeat((WIDTH * state.done / state.total) as usize), 100 * state.done / state.total);
            let line = format!("\r{:<16}[{filled:<width$}] {percent:3}%", state.label, width = WIDTH as usize);
            _ = std::io::stderr().write_all(line.as_bytes());
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if self.0.get_mut().is_ok_and(|state| state.is_drawn) {
            _ = std::io::stderr().write_all(b"\r\x1b[2K");
        }
    }
}
