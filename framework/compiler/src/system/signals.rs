//! Cleaning up when a signal ends the command.
//!
//! Signals belong to the program, so nothing here touches one unless its `main` has called [`take_over`]. Even then the
//! handlers, and the thread that serves them, come only with the first [`Cleanup`](super::Cleanup).

use std::io;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::{Handle, Signals};

use super::cleanup::{self, lock};

const FATAL: [i32; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU];

static WATCH: Mutex<Option<Watch>> = Mutex::new(None);

struct Watch {
    handle: Handle,
    thread: JoinHandle<()>,
    signals: Vec<i32>,
}

/// From now on, a signal that ends the process first cleans up.
pub fn take_over() {
    // A process that may start no thread can still write its output.
    cleanup::on_first(Some(|| *lock(&WATCH) = start_watching().ok()));
}

/// Leaves the signals as the process found them, for a program that is to run in it.
pub fn hand_back() {
    cleanup::on_first(None);
    if let Some(Watch { handle, thread, signals }) = lock(&WATCH).take() {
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
            cleanup::run_before(|| _ = signal_hook::low_level::emulate_default_handler(signal));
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
    Ok(Watch { handle, thread, signals })
}
