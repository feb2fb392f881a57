//! Mapped files that cannot end the process.
//!
//! Reading a page past the end of a file that has been truncated raises `SIGBUS`. While any file is mapped here, a
//! handler puts zeros in the place of such a page, which then fail their checksum. It passes every other `SIGBUS` on to
//! the handler that was there before, and puts that one back when the last mapping goes.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::ops::{Deref, Range};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, PoisonError};

use heddle_ir::archive::Storage;
use memmap2::Mmap;

use super::disposition;

/// The start and the length of each mapping. A free slot has no length. A handler can take no lock, and so no `Vec`.
/// A link maps each of its objects.
static RANGES: [[AtomicUsize; 2]; 4096] = [const { [const { AtomicUsize::new(0) }; 2] }; _];
static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);
/// Written only under the lock, and while the handler is not installed.
static mut PREVIOUS: MaybeUninit<libc::sigaction> = MaybeUninit::zeroed();
/// Its lock also orders all changes to the above.
static IS_INSTALLED: Mutex<bool> = Mutex::new(false);

/// A file's bytes. They change if the file does, so whoever reads them checks them afterwards.
pub fn map(file: &File) -> io::Result<Storage> {
    Ok(match Mapping::new(file) {
        Some(mapping) => Arc::new(mapping),
        None => Arc::new(super::read(file)?),
    })
}

/// Some of the bytes, which keep all of them mapped. `None` if the range lies outside.
pub fn part_of(whole: &Storage, range: Range<usize>) -> Option<Storage> {
    struct Part(Storage, Range<usize>);

    impl Deref for Part {
        type Target = [u8];

        fn deref(&self) -> &[u8] {
            &self.0[self.1.clone()]
        }
    }

    whole.get(range.clone()).map(|_| Arc::new(Part(whole.clone(), range)) as Storage)
}

struct Mapping {
    bytes: Mmap,
    slot: usize,
}

impl Mapping {
    /// `None` if the file cannot be mapped, or cannot be guarded.
    fn new(file: &File) -> Option<Self> {
        // SAFETY: the handler covers truncation, and readers trust no offset in the bytes and check what they have read.
        let bytes = unsafe { Mmap::map(file) }.ok().filter(|bytes| !bytes.is_empty())?;
        let mut is_installed = IS_INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = RANGES.iter().position(|[_, len]| len.load(SeqCst) == 0)?;
        if !*is_installed {
            install();
            *is_installed = true;
        } else if !has_the_signal() {
            return None;
        }
        let [start, len] = &RANGES[slot];
        start.store(bytes.as_ptr().addr(), SeqCst);
        len.store(bytes.len(), SeqCst);
        Some(Self { bytes, slot })
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let mut is_installed = IS_INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
        RANGES[self.slot][1].store(0, SeqCst);
        if RANGES.iter().all(|[_, len]| len.load(SeqCst) == 0) && has_the_signal() {
            restore_previous();
            *is_installed = false;
        }
    }
}

/// False once the program has put a handler of its own in the place of ours.
fn has_the_signal() -> bool {
    disposition(libc::SIGBUS).sa_sigaction == on_bus_error as *const () as usize
}

fn install() {
    let previous = disposition(libc::SIGBUS);
    let sa_sigaction = on_bus_error as *const () as usize;
    let ours = libc::sigaction { sa_sigaction, sa_flags: libc::SA_SIGINFO | libc::SA_ONSTACK, ..previous };
    // SAFETY: the caller holds the lock, and the handler, which makes only calls that one may, is installed last.
    unsafe {
        PAGE_SIZE.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, SeqCst);
        PREVIOUS = MaybeUninit::new(previous);
        libc::sigaction(libc::SIGBUS, &ours, std::ptr::null_mut());
    }
}

fn restore_previous() {
    // SAFETY: it is what the system gave.
    unsafe { libc::sigaction(libc::SIGBUS, (&raw const PREVIOUS).cast(), std::ptr::null_mut()) };
}

type Handler = unsafe extern "C" fn(i32, *mut libc::siginfo_t, *mut c_void);

unsafe extern "C" fn on_bus_error(signal: i32, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes a valid record, and nothing writes the previous action while this handler is installed.
    let (code, address, previous) = unsafe { ((*info).si_code, (*info).si_addr(), PREVIOUS.assume_init()) };
    let holds_address = |[start, len]: &[AtomicUsize; 2]| {
        let (first, size) = (start.load(SeqCst), len.load(SeqCst));
        // If the start has moved, the slot has been reused in between.
        address.addr().wrapping_sub(first) < size && first == start.load(SeqCst)
    };
    if code == libc::BUS_ADRERR && RANGES.iter().any(holds_address) {
        let size = PAGE_SIZE.load(SeqCst);
        let page = address.map_addr(|address| address & !(size - 1));
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the page is part of a mapping that the faulting thread is reading, and so keeps alive.
        if unsafe { libc::mmap(page, size, libc::PROT_READ, flags, -1, 0) } != libc::MAP_FAILED {
            return;
        }
    }
    // SAFETY: the previous handler is called as its flags say.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                restore_previous();
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, Handler>(handler)(signal, info, context);
            }
            handler => std::mem::transmute::<usize, unsafe extern "C" fn(i32)>(handler)(signal),
        }
    }
}
