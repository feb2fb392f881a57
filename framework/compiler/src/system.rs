//! What Heddle needs of the operating system that the standard library lacks.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use heddle_ir::archive::Storage;
use memmap2::MmapOptions;

/// Maps a regular file, and reads anything else, such as a pipe.
pub fn read_file(path: &Path) -> io::Result<Storage> {
    map_or_read(File::open(path)?)
}

pub fn map_or_read(mut file: File) -> io::Result<Storage> {
    let metadata = file.metadata()?;
    // SAFETY: files that Heddle writes are replaced, never changed; the user must not change an input during a compile.
    let map = (metadata.is_file() && metadata.len() > 0).then(|| unsafe { MmapOptions::new().map(&file) });
    if let Some(Ok(map)) = map {
        return Ok(Arc::new(map));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Arc::new(bytes))
}

/// The running executable, unless Heddle is part of a shared library.
pub fn own_file() -> PathBuf {
    let locate = |address: usize| {
        let mut info = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: `dladdr` only fills the record, which is also valid as all zeros.
        unsafe { (libc::dladdr(address as *const _, info.as_mut_ptr()), info.assume_init()).1 }
    };
    // SAFETY: `getauxval` takes any key.
    let (ours, program) =
        (locate(own_file as *const () as usize), locate(unsafe { libc::getauxval(libc::AT_PHDR) } as usize));
    if ours.dli_fbase == program.dli_fbase || ours.dli_fname.is_null() {
        return "/proc/self/exe".into();
    }
    // SAFETY: the loader keeps the name for as long as this code is loaded.
    unsafe { std::ffi::CStr::from_ptr(ours.dli_fname) }.to_string_lossy().into_owned().into()
}

pub fn user_id() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

pub fn thread_id() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}

/// The process group of the running child, or 0.
static CHILD_GROUP: AtomicI32 = AtomicI32::new(0);

pub fn set_child_group(leader: Option<u32>) {
    CHILD_GROUP.store(leader.unwrap_or(0) as i32, Ordering::SeqCst);
}

pub fn kill_child_group() {
    if let group @ 1.. = CHILD_GROUP.load(Ordering::SeqCst) {
        // SAFETY: this only sends a signal, to a group that this process made.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
}

/// The terminal's signals do not reach another process group, so from now on they end the child's too.
pub fn pass_on_signals() {
    extern "C" fn end_with_child(signal: i32) {
        kill_child_group();
        // SAFETY: both calls are allowed in a signal handler.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler makes only calls that a handler may.
        unsafe { libc::signal(signal, end_with_child as *const () as libc::sighandler_t) };
    }
}
