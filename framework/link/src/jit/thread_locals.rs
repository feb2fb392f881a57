//! Thread-local variables for JIT code.
//!
//! The system's loader knows nothing of an image, so the image's calls to `__tls_get_addr` come here instead. Each
//! thread gets its copy of an image's variables when it first asks for one of them.
//!
//! A thread's copies hang on a pthread key, not on a Rust thread-local, because they must outlive the destructors that
//! the JIT code itself registers: those of C++ and Rust thread-locals, of pthread keys, and of `atexit`.
//!
//! The destructors of thread-locals are registered here too, since the C library would call them after their image is
//! gone. Dropping an image runs those of the dropping thread, and cancels those of the others.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, Weak};

use super::Imports;

type Destructor = unsafe extern "C" fn(*mut c_void);

unsafe extern "C" {
    fn __cxa_thread_atexit_impl(destructor: Destructor, object: *mut c_void, within_library: *const c_void) -> c_int;
}

/// An image's thread-local variables, as a new thread finds them.
pub struct Template {
    /// The addresses, in the image, of what a block starts with. The rest is zeros.
    initial: Range<usize>,
    size: usize,
    align: usize,
    /// The variables that live in shared libraries.
    imported: Vec<String>,
    libraries: Imports,
    /// Whether the image's code may still be called. A thread holds the lock while it runs a destructor.
    is_alive: RwLock<bool>,
}

impl Template {
    pub fn new(initial: Range<usize>, size: usize, align: usize, imported: Vec<String>, libraries: Imports) -> Self {
        Template { initial, size, align, imported, libraries, is_alive: RwLock::new(true) }
    }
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
    /// Oldest first.
    destructors: Vec<(Destructor, *mut c_void)>,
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
    // SAFETY: the caller's promise, and the borrow ends here.
    let instance = unsafe { instance(descriptor.template) };
    match descriptor.variable {
        offset @ 0.. => instance.block.wrapping_offset(offset),
        imported => ptr::with_exposed_provenance_mut(instance.imported[!imported as usize]),
    }
}

/// Stands in for `__cxa_thread_atexit_impl`. The image's `__dso_handle` holds its template.
///
/// # Safety
///
/// That template must be alive.
pub unsafe extern "C" fn add_destructor(
    destructor: Destructor,
    object: *mut c_void,
    handle: &*const Template,
) -> c_int {
    // SAFETY: the caller's promise. The C library keeps the order among all of the thread's destructors.
    unsafe {
        let instance = instance(*handle);
        instance.destructors.push((destructor, object));
        let template = instance.template.clone().into_raw();
        __cxa_thread_atexit_impl(destructor_is_due, template.cast_mut().cast(), destructor_is_due as *const c_void)
    }
}

unsafe extern "C" fn destructor_is_due(template: *mut c_void) {
    // SAFETY: `add_destructor` has passed a weak pointer, and the lock keeps the image's code where it is.
    unsafe {
        let Some(template) = Weak::from_raw(template.cast::<Template>()).upgrade() else { return };
        let is_alive = template.is_alive.read().unwrap_or_else(PoisonError::into_inner);
        if *is_alive && let Some((destructor, object)) = take_destructor(&template) {
            destructor(object);
        }
    }
}

/// Runs this thread's destructors, waits for any that other threads are running, and cancels the rest.
///
/// # Safety
///
/// The image's code runs, and must still be in memory.
pub unsafe fn run_destructors(template: &Arc<Template>) {
    while let Some((destructor, object)) = take_destructor(template) {
        // SAFETY: the caller's promise.
        unsafe { destructor(object) };
    }
    *template.is_alive.write().unwrap_or_else(PoisonError::into_inner) = false;
}

/// The latest of this thread's destructors for that image.
fn take_destructor(template: &Arc<Template>) -> Option<(Destructor, *mut c_void)> {
    // SAFETY: only this thread reaches its record, and nothing here calls JIT code.
    let instances = unsafe { &mut (*current_thread()).instances };
    instances.iter_mut().find(|instance| instance.template.as_ptr() == Arc::as_ptr(template))?.destructors.pop()
}

/// This thread's copy of a template.
///
/// # Safety
///
/// The pointer is from a live `Arc`, and no JIT code is called while the borrow lasts.
unsafe fn instance<'a>(template: *const Template) -> &'a mut Instance {
    // SAFETY: only this thread reaches its record.
    let instances = unsafe { &mut (*current_thread()).instances };
    let known = instances.iter().position(|instance| instance.template.as_ptr() == template);
    let index = known.unwrap_or_else(|| {
        // SAFETY: the caller's promise; `ManuallyDrop` leaves the count as it was.
        let template = ManuallyDrop::new(unsafe { Arc::from_raw(template) });
        instances.retain(|instance| instance.template.strong_count() > 0);
        instances.push(Instance::new(&template));
        instances.len() - 1
    });
    &mut instances[index]
}

impl Instance {
    fn new(template: &Arc<Template>) -> Self {
        let mut storage = vec![0; template.size + template.align];
        let (start, initial) = (storage.as_ptr().align_offset(template.align), &template.initial);
        // SAFETY: only the image's own code comes here, so the image is in memory.
        let initial = unsafe { std::slice::from_raw_parts(ptr::with_exposed_provenance(initial.start), initial.len()) };
        storage[start..][..initial.len()].copy_from_slice(initial);
        let imported = template.imported.iter().map(|name| template.libraries.find(name).unwrap_or(0)).collect();
        let block = storage.as_mut_ptr().wrapping_add(start);
        Instance { template: Arc::downgrade(template), _storage: storage, block, imported, destructors: Vec::new() }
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
