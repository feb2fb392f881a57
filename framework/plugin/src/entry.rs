//! The plugin's side of the boundary: registration, and the call that runs a pass.

#![allow(unsafe_code)]

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use bumpalo::Bump;

use crate::abi::{PassRecord, Registry, ReportKind, Request, Slice, Str, View, connect};
use crate::pass::Action;
use crate::{Function, Pass, Result, Value};

/// Makes a `cdylib` crate a Heddle plugin with these passes: anything that iterates over [`Pass`].
///
/// ```
/// use heddle_plugin::{Function, Pass, Stage};
///
/// fn hello(function: &mut Function) {
///     eprintln!("hello: {}", function.name());
/// }
///
/// heddle_plugin::export!([Pass::new("hello", hello).stage(Stage::Start)]);
/// ```
#[macro_export]
macro_rules! export {
    ($passes:expr) => {
        const _: () = {
            use $crate::abi::{Registry, Root, RootRef};
            use $crate::abi_stable::library::{
                __call_root_module_loader, CheckTypeLayout, LibHeader, RootModuleResult,
            };
            use $crate::abi_stable::prefix_type::PrefixTypeTrait;

            #[cfg(panic = "abort")]
            compile_error!("a Heddle plugin needs `panic = \"unwind\"`, or a failed pass would abort the compiler");

            extern "C" fn register(registry: &Registry) -> bool {
                let passes = || $passes;
                // SAFETY: only a host calls this.
                unsafe { $crate::register_library(registry, passes) }
            }

            extern "C" fn load() -> RootModuleResult {
                __call_root_module_loader(|| Ok::<RootRef, _>(Root::new(register).leak_into_prefix()))
            }

            // What `abi_stable::export_root_module` would write, had the plugin a dependency of that name.
            #[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
            // SAFETY: `load` returns a `RootRef`.
            static HEADER: LibHeader = unsafe { LibHeader::from_constructor::<RootRef>(load, CheckTypeLayout::Yes) };
        };
    };
}

/// Declares passes to a host. Returns false if making them panicked.
///
/// # Safety
/// The registry is a real host's.
#[doc(hidden)]
pub unsafe fn register<P: IntoIterator<Item = Pass>>(registry: &Registry, passes: impl FnOnce() -> P) -> bool {
    // SAFETY: the caller's promise.
    unsafe { connect(registry.host) };
    let declare_all = || {
        for pass in passes() {
            // Plugins are never unloaded, so their passes live for good.
            let actions: &'static Actions = Box::leak(Box::new(pass.actions));
            let record = PassRecord {
                name: Str::new(pass.name),
                kind: pass.kind,
                properties: Slice::new(&pass.properties),
                run,
                data: std::ptr::from_ref(actions).cast(),
            };
            // SAFETY: `state` belongs to `declare`, which copies the record.
            unsafe { (registry.declare)(registry.state, &record) };
        }
    };
    catch_unwind(AssertUnwindSafe(declare_all)).is_ok()
}

/// [`register`], for a plugin that has its own copy of the standard library, and so its own panic hook.
///
/// A pass that panics on every function would flood the terminal, so the host alone reports the panic, with its place.
///
/// # Safety
/// As for `register`.
#[doc(hidden)]
pub unsafe fn register_library<P: IntoIterator<Item = Pass>>(registry: &Registry, passes: impl FnOnce() -> P) -> bool {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let is_in_pass = SCRATCH.try_with(|scratch| scratch.try_borrow_mut().is_err()) == Ok(true);
        if is_in_pass {
            PANIC_PLACE.set(panic.location().map(|place| format!(" (at {place})")).unwrap_or_default());
        }
        if !is_in_pass || std::env::var_os("RUST_BACKTRACE").is_some_and(|setting| setting != "0") {
            usual(panic);
        }
    }));
    // SAFETY: the caller's promise.
    unsafe { register(registry, passes) }
}

type Actions = Vec<(Request, Action)>;

thread_local! {
    static SCRATCH: RefCell<Bump> = RefCell::new(Bump::new());
    static PANIC_PLACE: Cell<String> = Cell::default();
}

unsafe extern "C" fn run(data: *const (), request: Request, view: *mut View) {
    // SAFETY: the host passes back the `data` of this pass's record.
    let actions = unsafe { &*data.cast::<Actions>() };
    let Some((_, action)) = actions.iter().find(|(known, _)| *known == request) else { return };
    // SAFETY: the host lends its current function for the length of this call.
    let run_with = |scratch: &Bump| unsafe { run_guarded(view, scratch, action) };
    SCRATCH.with(|scratch| match scratch.try_borrow_mut() {
        Ok(mut scratch) => {
            scratch.reset();
            run_with(&scratch);
        }
        // A pass is running a compiler of its own.
        Err(_) => run_with(&Bump::new()),
    });
}

/// Panics must stop here: one that left an `extern "C"` function would abort the host.
///
/// # Safety
/// As for [`Function::from_view`].
pub(crate) unsafe fn run_guarded(view: *mut View, scratch: &Bump, work: impl FnOnce(&mut Function<'_>) -> Result) {
    // SAFETY: the caller's promise.
    let mut function = unsafe { Function::from_view(NonNull::new_unchecked(view), scratch) };
    match catch_unwind(AssertUnwindSafe(|| work(&mut function))) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => function.report(ReportKind::Error, error.at.to_raw(), &error.message),
        Err(panic) => {
            let message = format!("{}{}", panic_message(&*panic), PANIC_PLACE.take());
            function.report(ReportKind::Panic, Value::NONE.to_raw(), &message);
        }
    }
}

/// The text of a caught panic.
#[doc(hidden)]
pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let literal = panic.downcast_ref::<&str>().copied();
    literal.or_else(|| panic.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message")
}
