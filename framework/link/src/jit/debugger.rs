//! Tells gdb about JIT code.

use std::ptr;
use std::sync::Mutex;

/// One image in gdb's list. The layouts and the two exported names are gdb's JIT interface.
#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    subject: *mut Entry,
    first: *mut Entry,
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

// The two names are weak, so that Heddle can share a process with another JIT, and then shares its list too.
std::arch::global_asm!(
    ".pushsection .text.__jit_debug_register_code, \"ax\", @progbits",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, @function",
    "__jit_debug_register_code: ret",
    ".size __jit_debug_register_code, . - __jit_debug_register_code",
    ".popsection",
    ".pushsection .data.__jit_debug_descriptor, \"aw\", @progbits",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, @object",
    ".balign 8",
    "__jit_debug_descriptor: .long 1, 0, 0, 0, 0, 0",
    ".size __jit_debug_descriptor, 24",
    ".popsection",
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    /// gdb keeps a breakpoint here.
    fn __jit_debug_register_code();
}

static LIST: Mutex<()> = Mutex::new(());

/// An ELF description of an image, which gdb can find for as long as this lives.
pub struct Registration {
    entry: *mut Entry,
    _object: Vec<u8>,
}

// SAFETY: the entry is only touched with `LIST` held.
unsafe impl Send for Registration {}
// SAFETY: a shared reference gives no access to the entry.
unsafe impl Sync for Registration {}

impl Registration {
    pub fn new(object: Vec<u8>) -> Self {
        let _held = LIST.lock();
        let list = &raw mut __jit_debug_descriptor;
        // SAFETY: the lock is held, and every entry stays allocated until it has left the list.
        unsafe {
            let (next, previous) = ((*list).first, ptr::null_mut());
            let entry =
                Box::into_raw(Box::new(Entry { next, previous, object: object.as_ptr(), size: object.len() as u64 }));
            if !next.is_null() {
                (*next).previous = entry;
            }
            ((*list).first, (*list).subject, (*list).action) = (entry, entry, REGISTER);
            __jit_debug_register_code();
            Registration { entry, _object: object }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _held = LIST.lock();
        let list = &raw mut __jit_debug_descriptor;
        // SAFETY: as in `new`; this entry is in the list, and is freed only after it has left.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            *if previous.is_null() { &raw mut (*list).first } else { &raw mut (*previous).next } = next;
            if !next.is_null() {
                (*next).previous = previous;
            }
            ((*list).subject, (*list).action) = (self.entry, UNREGISTER);
            __jit_debug_register_code();
            drop(Box::from_raw(self.entry));
        }
    }
}
