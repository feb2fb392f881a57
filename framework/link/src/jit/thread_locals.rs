//! Thread-local variables for JIT code.
//!
//! The system's loader knows nothing of an image, so the image's calls to `__tls_get_addr` come here instead. Each
//! thread gets its copy of an image's variables when it first asks for one of them.
//!
//! A thread's copies hang on a pthread key, not on a Rust thread-local, because they must outlive the destructors that
//! the JIT code itself registers: those of C++ and Rust thread-locals, of pthread keys, and of `atexit`.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, OnceLock, Weak};

use super::Imports;

/// An image's thread-local variables, as a new thread finds them.
pub struct Template {
    /// The start of the block; the rest is zeros.
    pub initial: Vec<u8>,
    pub size: usize,
    pub align: usize,
    /// The variables that live in shared libraries.
    pub imported: Vec<Box<str>>,
    pub libraries: Imports,
}

/// The argument of `__tls_get_addr`.
#[repr(C)]
pub struct Descriptor {
    /// From [`Arc::as_ptr`].
    pub template: *const Template,
    /// An offset in the block, or the complement of an index into [`Template::imported`].
    pub variable: isize,
}

/// One thread's copy of one template.
struct Instance {
    /// Being weak, it keeps the address from being reused for as long as it may be compared.
    template: Weak<Template>,
    _storage: Vec<u8>,
    block: *mut u8,
    imported: Vec<usize>,
}

#[derive(Default)]
struct Thread {
    instances: Vec<Instance>,
    destructor_rounds: u32,
}

/// Stands in for `__tls_get_addr`.
///
/// # Safety
///
/// The descriptor's template must be alive.
pub unsafe extern "C" fn address(descriptor: &Descriptor) -> *mut u8 {
    // SAFETY: only this thread reaches its record, and nothing here calls JIT code while the borrow lasts.
    let instances = unsafe { &mut (*current_thread()).instances };
    let known = instances.iter().position(|instance| instance.template.as_ptr() == descriptor.template);
    let index = known.unwrap_or_else(|| {
        // SAFETY: the pointer is from a live `Arc`, whose count `ManuallyDrop` leaves as it was.
        let template = std::mem::ManuallyDrop::new(unsafe { Arc::from_raw(descriptor.template) });
        instances.retain(|instance| instance.template.strong_count() > 0);
        instances.push(Instance::new(&template));
        instances.len() - 1
    });
    match descriptor.variable {
        offset @ 0.. => instances[index].block.wrapping_offset(offset),
        imported => ptr::with_exposed_provenance_mut(instances[index].imported[!imported as usize]),
    }
}

impl Instance {
    fn new(template: &Arc<Template>) -> Self {
        let mut storage = vec![0; template.size + template.align];
        let start = storage.as_ptr().align_offset(template.align);
        storage[start..][..template.initial.len()].copy_from_slice(&template.initial);
        let imported = template.imported.iter().map(|name| template.libraries.find(name).unwrap_or(0)).collect();
        let block = storage.as_mut_ptr().wrapping_add(start);
        Instance { template: Arc::downgrade(template), _storage: storage, block, imported }
    }
}

fn key() -> libc::pthread_key_t {
    static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();
    *KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is a live local.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(thread_ends)) };
        assert_eq!(status, 0, "the process has used up its pthread keys");
        key
    })
}

fn current_thread() -> *mut Thread {
    // SAFETY: the key exists, and only ever holds null or a boxed `Thread`.
    unsafe {
        let mut thread = libc::pthread_getspecific(key());
        if thread.is_null() {
            thread = Box::into_raw(Box::<Thread>::default()).cast();
            libc::pthread_setspecific(key(), thread);
        }
        thread.cast()
    }
}

/// Puts itself off until the last round of key destructors, since the others may still use thread-locals.
unsafe extern "C" fn thread_ends(record: *mut c_void) {
    const ROUNDS: u32 = 4;
    let thread = record.cast::<Thread>();
    // SAFETY: the record is the boxed `Thread` that the key held, and the key no longer holds it.
    unsafe {
        (*thread).destructor_rounds += 1;
        if (*thread).destructor_rounds < ROUNDS {
            libc::pthread_setspecific(key(), record);
        } else {
            drop(Box::from_raw(thread));
        }
    }
}
