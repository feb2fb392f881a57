//! The command's allocator.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::atomic::{AtomicI32, Ordering};

use mimalloc::MiMalloc;

/// mimalloc, whose huge pages save most of the page faults of a short run. When it fails, the command says so and exits
/// with 1, where Rust would abort.
pub struct CommandAllocator;

// SAFETY: every request goes to mimalloc as it is.
unsafe impl GlobalAlloc for CommandAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() { out_of_memory() } else { block }
}

#[cold]
fn out_of_memory() -> ! {
    static REPORTER: AtomicI32 = AtomicI32::new(0);
    let thread = super::thread_id();
    match REPORTER.compare_exchange(0, thread, Ordering::SeqCst, Ordering::SeqCst) {
        Ok(_) => {
            // The standard handle has a lock, which a thread that waits below may hold.
            _ = super::duplicate(libc::STDERR_FILENO).and_then(|mut out| out.write_all(b"error: out of memory\n"));
            super::cleanup::run_if_possible();
        }
        // Cleaning up has run out too.
        Err(reporter) if reporter == thread => {}
        Err(_) => loop {
            std::thread::sleep(std::time::Duration::MAX);
        },
    }
    // SAFETY: `_exit` has no preconditions. Exit handlers might allocate.
    unsafe { libc::_exit(1) }
}
