//! What Heddle needs of the operating system that the standard library lacks.

#![allow(unsafe_code)]

mod cleanup;
pub mod crash;
mod mapping;
#[cfg(feature = "cli")]
mod memory;
#[cfg(feature = "cli")]
pub mod signals;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::path::PathBuf;
use std::sync::LazyLock;

pub use cleanup::Cleanup;
pub use mapping::{map, part_of};
#[cfg(feature = "cli")]
pub use memory::CommandAllocator;

/// The jobs that Cargo's or make's jobserver can spare now, if there is one. Dropping them gives them back. Programs
/// that are started afterwards no longer see the jobserver.
#[cfg(feature = "cli")]
pub fn spare_jobs() -> Option<Vec<jobserver::Acquired>> {
    // SAFETY: this process has closed none of the descriptors that it has inherited, and this is their one owner.
    static JOBSERVER: LazyLock<Option<jobserver::Client>> = LazyLock::new(|| unsafe { jobserver::Client::from_env() });
    let (jobserver, cores) = (JOBSERVER.as_ref()?, std::thread::available_parallelism().map_or(1, usize::from));
    Some((1..cores).map_while(|_| jobserver.try_acquire().ok()?).collect())
}

/// The rest of a file. It is an error if the file is written to meanwhile, since the bytes may then be of two versions.
pub fn read(mut file: &File) -> io::Result<Vec<u8>> {
    let (before, mut bytes) = (file.metadata()?, Vec::new());
    file.read_to_end(&mut bytes)?;
    let after = file.metadata()?;
    if before.is_file() && (before.len(), before.modified()?) != (after.len(), after.modified()?) {
        return Err(io::Error::other("it changed while it was being read"));
    }
    Ok(bytes)
}

/// A file that shares its position and its mode with one of this process's descriptors.
pub fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: the call fails on a descriptor that is not open, and otherwise makes a new one.
    unsafe { own(libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0)) }
}

/// A copy of a descriptor that the programs started from now on inherit, until it is dropped.
pub fn inheritable(descriptor: &impl AsRawFd) -> io::Result<File> {
    // SAFETY: as above. The copy is never one of the standard streams.
    unsafe { own(libc::fcntl(descriptor.as_raw_fd(), libc::F_DUPFD, 3)) }
}

/// An empty file in memory, which has no name and goes with the process.
pub fn anonymous_file() -> io::Result<File> {
    // SAFETY: the label ends in a zero byte, and the descriptor is new.
    unsafe { own(libc::memfd_create(c"heddle".as_ptr(), libc::MFD_CLOEXEC)) }
}

/// # Safety
/// The result of the system call is an error, or a descriptor that nothing else owns.
unsafe fn own(result: RawFd) -> io::Result<File> {
    // SAFETY: the caller's promise.
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(unsafe { File::from_raw_fd(result) }) }
}

/// How a signal is being handled.
pub fn disposition(signal: i32) -> libc::sigaction {
    let mut action = std::mem::MaybeUninit::zeroed();
    // SAFETY: the call only fills the record, which is also valid as all zeros.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init()
    }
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
