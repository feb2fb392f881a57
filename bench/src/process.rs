//! Runs a program under a time limit, and reports what it printed and what it cost.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// Builds a [`Command`] from a program and arguments of mixed types.
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        #[allow(unused_mut)]
        let mut command = std::process::Command::new(&$program);
        $(command.arg(&$argument);)*
        command
    }};
}
pub(crate) use command;

/// CPU seconds allowed to a program that is trusted to finish.
pub const GENEROUS: u32 = 1800;
/// A program that waits instead of computing is stopped after this many times its CPU limit.
const WALL_FACTOR: u32 = 15;
/// Stops a miscompiled program from filling the disk.
const LARGEST_FILE: u64 = 2 << 30;

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time, of the process and of the children that it waited for.
    pub cpu_seconds: f64,
    /// The same without the children.
    pub own_seconds: f64,
    pub wall_seconds: f64,
    pub peak_mib: f64,
}

impl Cost {
    pub const UNMEASURED: Cost = Cost {
        cpu_seconds: f64::INFINITY,
        own_seconds: f64::INFINITY,
        wall_seconds: f64::INFINITY,
        peak_mib: f64::INFINITY,
    };

    /// Keeps the minimum of each figure: noise only ever adds.
    pub fn keep_least(&mut self, other: Cost) {
        self.cpu_seconds = self.cpu_seconds.min(other.cpu_seconds);
        self.own_seconds = self.own_seconds.min(other.own_seconds);
        self.wall_seconds = self.wall_seconds.min(other.wall_seconds);
        self.peak_mib = self.peak_mib.min(other.peak_mib);
    }
}

/// The least that each subject costs, when they take turns for so many rounds.
pub fn least_costs<T: Copy, const N: usize>(
    rounds: u32,
    subjects: [T; N],
    mut measure: impl FnMut(T) -> Result<Cost>,
) -> Result<[Cost; N]> {
    let mut costs = [Cost::UNMEASURED; N];
    for _ in 0..rounds {
        for (cost, subject) in costs.iter_mut().zip(subjects) {
            cost.keep_least(measure(subject)?);
        }
    }
    Ok(costs)
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub cost: Cost,
}

impl Finished {
    /// How the program ended, and the start of its complaint.
    pub fn summary(&self) -> String {
        let ending = match self.status.signal() {
            Some(libc::SIGXCPU | libc::SIGALRM) => "timed out".to_owned(),
            _ => self.status.to_string(),
        };
        let complaint = self.stderr.lines().filter(|line| !line.is_empty()).take(4);
        complaint.fold(ending, |text, line| format!("{text}\n    {line:.200}"))
    }
}

pub trait Run {
    /// Runs to the end or to the limit. Only a program that cannot be started is an error.
    fn attempt(&mut self, cpu_seconds: u32) -> Result<Finished>;

    /// Runs a program that must succeed.
    fn succeed(&mut self) -> Result<Finished>;

    /// The command, as it would be typed.
    fn line(&self) -> String;
}

impl Run for Command {
    fn attempt(&mut self, cpu_seconds: u32) -> Result<Finished> {
        // Files, unlike pipes, need no reader while the program runs.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        // What a program leaves behind must not land in the checkout.
        if self.get_current_dir().is_none() {
            self.current_dir(std::env::temp_dir());
        }
        limit(self, cpu_seconds);
        let start = Instant::now();
        let child = self.spawn().with_context(|| format!("cannot start {}", self.get_program().display()))?;
        let own_seconds = own_seconds(child.id());
        let (status, usage) = wait(child.id())?;
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let cost = Cost {
            cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            own_seconds: own_seconds.unwrap_or(f64::INFINITY),
            wall_seconds: start.elapsed().as_secs_f64(),
            peak_mib: usage.ru_maxrss as f64 / 1024.0,
        };
        Ok(Finished { status, stdout: contents(stdout)?, stderr: contents(stderr)?, cost })
    }

    fn succeed(&mut self) -> Result<Finished> {
        let finished = self.attempt(GENEROUS)?;
        let Finished { status, stdout, stderr, .. } = &finished;
        ensure!(status.success(), "`{}` failed ({status})\n{}{}", self.line(), tail(stdout), tail(stderr));
        Ok(finished)
    }

    fn line(&self) -> String {
        let words = std::iter::once(self.get_program()).chain(self.get_args());
        words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
    }
}

fn limit(command: &mut Command, cpu_seconds: u32) {
    let set_limits = move || {
        let cpu = u64::from(cpu_seconds);
        let limits = [
            (libc::RLIMIT_CPU, cpu, cpu + 1),
            (libc::RLIMIT_FSIZE, LARGEST_FILE, LARGEST_FILE),
            (libc::RLIMIT_CORE, 0, 0),
        ];
        for (resource, rlim_cur, rlim_max) in limits {
            // SAFETY: the pointer is to a live `rlimit`. Failure means that a tighter limit is already in force.
            unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur, rlim_max }) };
        }
        // SAFETY: `alarm` has no preconditions. The timer survives `exec`.
        unsafe { libc::alarm(cpu_seconds * WALL_FACTOR) };
        Ok(())
    };
    // SAFETY: the closure only makes system calls, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(set_limits) };
}

/// Waits for a child to end, and reads its clock before it is reaped.
fn own_seconds(pid: u32) -> Option<f64> {
    // SAFETY: the records hold only integers, and each pointer is to a live local.
    let time = unsafe {
        let (mut info, mut clock, mut time) = (std::mem::zeroed(), 0, std::mem::zeroed::<libc::timespec>());
        let is_read = libc::waitid(libc::P_PID, pid, &mut info, libc::WEXITED | libc::WNOWAIT) == 0
            && libc::clock_getcpuclockid(pid as libc::pid_t, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0;
        is_read.then_some(time)?
    };
    Some(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

fn wait(pid: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` holds only integers.
    let mut usage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals.
    while unsafe { libc::wait4(pid as libc::pid_t, &mut status, 0, &mut usage) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok((ExitStatus::from_raw(status), usage))
}

fn contents(mut file: File) -> io::Result<String> {
    const LONGEST: u64 = 16 << 20;
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(LONGEST).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn tail(text: &str) -> &str {
    text.rmatch_indices('\n').nth(30).map_or(text, |(at, _)| &text[at + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_output_and_status() {
        let finished = command!("sh", "-c", "echo out; echo err >&2; exit 3").attempt(10).unwrap();
        assert_eq!((finished.status.code(), &*finished.stdout, &*finished.stderr), (Some(3), "out\n", "err\n"));
    }

    #[test]
    fn stops_an_endless_loop() {
        let finished = command!("sh", "-c", "while :; do :; done").attempt(1).unwrap();
        assert_eq!(finished.summary(), "timed out");
    }
}
