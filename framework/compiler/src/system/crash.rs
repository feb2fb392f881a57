//! Says who was running when the stack overflowed, or memory that does not exist was touched.
//!
//! The handler runs on the spare stack that Rust's runtime gives each thread, and must neither allocate nor lock.

use std::cell::Cell;
use std::ffi::c_void;
use std::fmt::{self, Display, Write};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// A fault this near the stack pointer is taken for an overflow.
const NEAR_THE_STACK: usize = 1 << 16;

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

thread_local! {
    static SUSPECT: Cell<Option<NonNull<dyn Display>>> = const { Cell::new(None) };
}

/// Signals belong to the program, so this is for a `main` to call.
pub fn take_over() {
    let previous = *PREVIOUS.get_or_init(|| super::disposition(libc::SIGSEGV));
    // Otherwise the runtime has left the signal alone, and threads have no spare stack.
    if previous.sa_flags & libc::SA_ONSTACK != 0 {
        let sa_sigaction = on_fault as *const () as usize;
        let ours = libc::sigaction { sa_sigaction, sa_flags: libc::SA_SIGINFO | libc::SA_ONSTACK, ..previous };
        // SAFETY: the handler makes only calls that one may.
        unsafe { libc::sigaction(libc::SIGSEGV, &ours, std::ptr::null_mut()) };
    }
}

/// Does work in which a crash is the suspect's doing. Showing the suspect must not allocate.
#[inline]
pub fn blame<T>(suspect: &dyn Display, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<NonNull<dyn Display>>);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            SUSPECT.set(self.0);
        }
    }

    // SAFETY: this only erases the lifetime, and the pointer is taken back before the borrow ends.
    let suspect = unsafe { std::mem::transmute::<NonNull<dyn Display + '_>, NonNull<dyn Display>>(suspect.into()) };
    let _restore = Restore(SUSPECT.replace(Some(suspect)));
    work()
}

/// Standard error, without its lock.
struct Unlocked;

impl Write for Unlocked {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the bytes are valid during the call.
        unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        Ok(())
    }
}

fn stack_pointer(context: &libc::ucontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    return context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    return context.uc_mcontext.sp as usize;
}

/// An overflow ends the command as a failed pass does. Any other fault goes on to end it by the signal, for a debugger.
unsafe extern "C" fn on_fault(signal: i32, info: *mut libc::siginfo_t, context: *mut c_void) {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    // SAFETY: the system passes valid records, and a suspect outlives its place in the cell.
    unsafe {
        if let Some(suspect) = SUSPECT.get().map(|suspect| suspect.as_ref()) {
            // The pass may be failing on every thread.
            while IS_REPORTED.swap(true, Ordering::SeqCst) {
                libc::pause();
            }
            if (*info).si_addr().addr().abs_diff(stack_pointer(&*context.cast())) < NEAR_THE_STACK {
                _ = writeln!(Unlocked, "error: {suspect} overflowed the stack");
                libc::_exit(1);
            }
            _ = writeln!(Unlocked, "error: {suspect} crashed");
        }
        libc::sigaction(signal, PREVIOUS.get().map_or(std::ptr::null(), std::ptr::from_ref), std::ptr::null_mut());
    }
}
