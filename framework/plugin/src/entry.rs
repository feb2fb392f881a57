//! The plugin's side of the boundary: registration, and the call that runs a pass.

use std::any::Any;
use std::cell::RefCell;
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
            use $crate::abi::{REVISION, Registry, Root, RootRef};
            use $crate::abi_stable::library::{
                __call_root_module_loader, CheckTypeLayout, LibHeader, RootModuleResult,
            };
            use $crate::abi_stable::prefix_type::PrefixTypeTrait;

            extern "C" fn register(registry: &Registry) -> bool {
                $crate::register(registry, || $passes)
            }

            extern "C" fn load() -> RootModuleResult {
                __call_root_module_loader(|| Ok::<RootRef, _>(Root { revision: REVISION, register }.leak_into_prefix()))
            }

            // What `abi_stable::export_root_module` would write, had the plugin a dependency of that name.
            #[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
            // SAFETY: `load` returns a `RootRef`.
            static HEADER: LibHeader = unsafe { LibHeader::from_constructor::<RootRef>(load, CheckTypeLayout::Yes) };
        };
    };
}

/// Declares passes to a host. Returns false if making them panicked.
#[doc(hidden)]
pub fn register<P: IntoIterator<Item = Pass>>(registry: &Registry, passes: impl FnOnce() -> P) -> bool {
    connect(registry.host);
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

type Actions = Vec<(Request, Action)>;

thread_local! {
    static SCRATCH: RefCell<Bump> = RefCell::new(Bump::new());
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
        Err(panic) => function.report(ReportKind::Panic, Value::NONE.to_raw(), panic_message(&*panic)),
    }
}

/// The text of a caught panic.
#[doc(hidden)]
pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let literal = panic.downcast_ref::<&str>().copied();
    literal.or_else(|| panic.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message")
}
