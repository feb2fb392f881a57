//! The native code that the user names, and so vouches for: plugins, libraries and the program itself.

#![allow(unsafe_code)]

use std::ffi::{CString, OsString, c_char, c_int};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use heddle_link::{Image, Runnable};

use crate::system::{anonymous_file, signals};
use crate::{Compiler, Error, Result};

pub fn load_plugin(compiler: &mut Compiler, path: &Path) -> Result {
    // SAFETY: the user asked for this plugin.
    unsafe { compiler.load_plugin(path) }
}

/// Becomes the program, unless it cannot start. The first argument is its name. `is_profiled` is for `--perf-map`.
pub fn run_program(program: Runnable, arguments: &[OsString], is_profiled: bool) -> Result {
    signals::hand_back();
    match program {
        Runnable::Image(mut image) => {
            let status = call_main(&mut image, arguments)?;
            // The code must stay in memory for the program's exit handlers.
            std::process::exit(status)
        }
        Runnable::Executable(contents) => execute(&contents, arguments, is_profiled || is_traced())
            .map_err(|error| Error::system(format_args!("cannot start the program: {error}"))),
    }
}

fn call_main(image: &mut Image, arguments: &[OsString]) -> Result<i32> {
    unsafe extern "C" {
        static mut program_invocation_name: *const c_char;
        static mut program_invocation_short_name: *const c_char;
    }
    let name = arguments[0].as_bytes();
    let folder_length = name.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
    let name = CString::new(name).map_err(Error::system)?.into_raw();
    restore_signals();
    // SAFETY: no other thread is left, the name is never freed, and the user asked for this program.
    unsafe {
        // The C library begins its messages with these.
        (program_invocation_name, program_invocation_short_name) = (name, name.add(folder_length));
        image.run_main(arguments).map_err(Error::system)
    }
}

/// Replaces this process. Debuggers and profilers read symbols by a file's name, so for them the file has one, and stays.
fn execute(contents: &[u8], arguments: &[OsString], is_observed: bool) -> io::Result<()> {
    let (path, _open) = if is_observed {
        let private = PermissionsExt::from_mode(0o700);
        let mut file = tempfile::Builder::new().prefix("heddle-run-").permissions(private).tempfile()?;
        file.write_all(contents)?;
        (file.into_temp_path().keep()?, None)
    } else {
        let mut file = anonymous_file()?;
        file.write_all(contents)?;
        (format!("/proc/self/fd/{}", file.as_raw_fd()).into(), Some(file))
    };
    let mut command = Command::new(path);
    command.arg0(&arguments[0]).args(&arguments[1..]);
    // SAFETY: plugins may have left output in the C library's buffers, and the closure only sets signals.
    unsafe {
        libc::fflush(ptr::null_mut());
        command.pre_exec(|| {
            restore_signals();
            Ok(())
        });
    }
    Err(command.exec())
}

fn is_traced() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().any(|line| line.strip_prefix("TracerPid:").is_some_and(|tracer| tracer.trim() != "0"))
}

/// The signals that Rust's runtime or a mapped file takes over, and whether each was ignored when the process began.
static INHERITED: [(c_int, AtomicBool); 3] = [
    (libc::SIGPIPE, AtomicBool::new(false)),
    (libc::SIGSEGV, AtomicBool::new(false)),
    (libc::SIGBUS, AtomicBool::new(false)),
];

/// A constructor, since the runtime starts before `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_INHERITED: extern "C" fn() = {
    extern "C" fn note() {
        for (signal, is_ignored) in &INHERITED {
            is_ignored.store(crate::system::disposition(*signal).sa_sigaction == libc::SIG_IGN, Ordering::Relaxed);
        }
    }
    note
};

fn restore_signals() {
    // SAFETY: this is how the process began, and no handler is running.
    unsafe {
        for (signal, is_ignored) in &INHERITED {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = if is_ignored.load(Ordering::Relaxed) { libc::SIG_IGN } else { libc::SIG_DFL };
            libc::sigaction(*signal, &action, ptr::null_mut());
        }
        let no_stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        libc::sigaltstack(&no_stack, ptr::null_mut());
    }
}
