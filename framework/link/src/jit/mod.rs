//! A module linked into the running process.

mod debugger;
mod imports;
mod memory;
mod plan;
mod relocate;
mod thread_locals;

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr;
use std::sync::Arc;

use heddle_ir::Module;
use heddle_plugin::{Linkage, Symbol, SymbolFlags, ThreadLocalModel, Visibility};
use rustc_hash::FxHashMap;

pub use imports::Imports;
use memory::{Access, Memory};
use plan::Plan;
use relocate::Linker;

use crate::layout::{Binding, Definition, Layout, NameKind, SectionKind};
use crate::{Error, Options, Program};

/// The type of `main`. Constructors get the same arguments.
type Main = unsafe extern "C-unwind" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

unsafe extern "C" {
    static environ: *mut *mut c_char;
    fn __register_frame(eh_frame: *const c_void);
    fn __deregister_frame(eh_frame: *const c_void);
    fn __cxa_atexit(function: *const c_void, argument: *mut c_void, handle: *const c_void) -> c_int;
    fn __cxa_finalize(handle: *const c_void);
}

/// Compiled code and its data, ready to call.
///
/// Dropping it runs the destructors that are due and frees its memory, so every address that it gave out then dangles.
pub struct Image {
    symbols: FxHashMap<Box<str>, usize>,
    eh_frame: Option<usize>,
    /// What [`Image::initialize`] has yet to do. Slots hold a resolver, which its result replaces.
    resolver_slots: Vec<usize>,
    constructors: Vec<usize>,
    destructors: Vec<usize>,
    /// Whether the C library may hold exit handlers for this image.
    has_exit_handlers: bool,
    _debugger: Option<debugger::Registration>,
    memory: Memory,
    _thread_locals: Option<Arc<thread_locals::Template>>,
    _libraries: Imports,
}

impl Image {
    /// Readies a module, before it is compiled, for an image. That may lie anywhere, far from what it imports, and
    /// the system's loader sets no thread-local storage aside for it.
    pub fn adapt(module: &mut Module) {
        for symbol in (0..module.symbol_count()).map(Symbol::new) {
            let info = &mut module[symbol].info;
            if info.is_thread_local() {
                info.thread_local = ThreadLocalModel::GeneralDynamic;
            }
            if !info.is_defined() || info.linkage == Linkage::AvailableExternally {
                (info.flags, info.visibility) = (info.flags.without(SymbolFlags::DSO_LOCAL), Visibility::Default);
            }
        }
    }

    /// Links a program that was [adapted](Self::adapt). None of its code runs yet.
    pub fn new(program: &Program<'_>, imports: &Imports, options: &Options) -> Result<Self, Error> {
        let layout = &crate::build::layout(program, options, options.debugger)?;
        let plan = Plan::new(layout);
        let mut memory = Memory::new(plan.image.size, plan.image.align)?;
        let base = memory.address();
        let (linker, thread_locals) = Linker::link(layout, &plan, imports, base, memory.bytes())?;
        let [early, constructors, destructors] =
            [SectionKind::EarlyConstructors, SectionKind::Constructors, SectionKind::Destructors]
                .map(|kind| function_list(layout, &plan, memory.bytes(), kind));
        memory.seal(plan.executable.clone(), Access::Execute)?;
        memory.seal(plan.read_only.clone(), Access::Read)?;

        if options.perf_map {
            debugger::write_perf_map(layout, &linker.addresses)?;
        }
        let debugger = if options.debugger {
            let addresses: Vec<u64> =
                (0..layout.sections.len()).map(|index| linker.section_address(index) as u64).collect();
            Some(debugger::Registration::new(crate::elf::write(layout, &addresses)?))
        } else {
            None
        };
        let eh_frame = layout.sections.iter().position(|section| section.kind == SectionKind::Unwind);
        let eh_frame = eh_frame.map(|section| linker.section_address(section));
        if let Some(eh_frame) = eh_frame {
            // SAFETY: the section is relocated and terminated, and `drop` withdraws it before it is unmapped.
            unsafe { __register_frame(pointer(eh_frame)) };
        }

        let names = || layout.names.iter().zip(&linker.addresses);
        let symbols = names().filter(|(name, _)| {
            name.definition != Definition::Elsewhere
                && name.binding != Binding::Private
                && !matches!(name.kind, NameKind::ThreadLocal | NameKind::Label)
        });
        let resolved = (0..layout.names.len()).filter(|&index| layout.names[index].kind == NameKind::Indirect);
        let registers_handlers =
            names().any(|(name, _)| name.definition == Definition::Elsewhere && relocate::uses_handle(name.text));
        Ok(Image {
            symbols: symbols.map(|(name, &address)| (name.text.into(), address)).collect(),
            eh_frame,
            resolver_slots: resolved.filter_map(|index| Some(base + plan.cell(index)?.1)).collect(),
            constructors: [early, constructors].concat(),
            has_exit_handlers: registers_handlers || !destructors.is_empty(),
            destructors,
            _debugger: debugger,
            memory,
            _thread_locals: thread_locals,
            _libraries: imports.libraries(),
        })
    }

    /// The address of a function or variable that the module defines. Thread-local and private ones have none.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        self.symbols.get(name).map(|&address| pointer(address))
    }

    /// Runs the module's ifunc resolvers and constructors, and arranges for its destructors to run when the image is
    /// dropped or the process exits. Only the first call does anything.
    ///
    /// # Safety
    ///
    /// The module's code runs, and can do anything.
    pub unsafe fn initialize(&mut self) {
        // SAFETY: the caller vouches for the code; the argument list is empty and terminated.
        unsafe { self.start(0, [ptr::null_mut()].as_mut_ptr()) }
    }

    /// Initializes the image, calls its `main`, and returns the result. `arguments` begins with the program's name.
    ///
    /// To end as a C program does, pass the result to [`std::process::exit`] while the image is still alive.
    ///
    /// # Safety
    ///
    /// The module's code runs, and can do anything.
    pub unsafe fn run_main(&mut self, arguments: &[impl AsRef<OsStr>]) -> Result<i32, Error> {
        let main = self.address("main").ok_or_else(|| Error::new("the module defines no `main`"))?;
        // A program may keep its arguments for as long as the process lives, so they are never freed.
        let strings =
            arguments.iter().map(|argument| CString::new(argument.as_ref().as_bytes()).map(CString::into_raw));
        let strings: Result<Vec<_>, _> = strings.chain([Ok(ptr::null_mut())]).collect();
        let strings = strings.map_err(|_| Error::new("an argument holds a zero byte"))?.leak().as_mut_ptr();
        // SAFETY: the caller vouches for the code; the argument list is as C requires.
        unsafe {
            self.start(arguments.len() as c_int, strings);
            Ok(std::mem::transmute::<*const c_void, Main>(main)(arguments.len() as c_int, strings, environ))
        }
    }

    unsafe fn start(&mut self, count: c_int, arguments: *mut *mut c_char) {
        // SAFETY: the lists hold what the module declared as such functions, and resolvers' slots are writable.
        unsafe {
            for slot in self.resolver_slots.drain(..) {
                let slot = ptr::with_exposed_provenance_mut::<usize>(slot);
                *slot = slot.cast::<unsafe extern "C" fn() -> usize>().read()();
            }
            // Handlers run last to first. So destructors run in reverse, after the handlers that the program adds.
            for destructor in self.destructors.drain(..) {
                __cxa_atexit(pointer(destructor), ptr::null_mut(), pointer(self.memory.address()));
            }
            for constructor in self.constructors.drain(..) {
                std::mem::transmute::<*const c_void, Main>(pointer(constructor))(count, arguments, environ);
            }
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: the handlers were registered by code that a caller vouched for, and the memory is still mapped.
        unsafe {
            if self.has_exit_handlers {
                __cxa_finalize(pointer(self.memory.address()));
            }
            if let Some(eh_frame) = self.eh_frame {
                __deregister_frame(pointer(eh_frame));
            }
        }
    }
}

fn pointer(address: usize) -> *const c_void {
    ptr::with_exposed_provenance(address)
}

/// The pointers in every section of one kind, ordered as a linker would: by the priority that ends a section's name.
fn function_list(layout: &Layout, plan: &Plan, image: &[u8], kind: SectionKind) -> Vec<usize> {
    let mut sections: Vec<_> =
        layout.sections.iter().zip(&plan.section_offsets).filter(|(s, _)| s.kind == kind).collect();
    sections.sort_by_key(|(section, _)| {
        section.name.rsplit('.').next().and_then(|end| end.parse().ok()).unwrap_or(u32::MAX)
    });
    let words =
        sections.into_iter().flat_map(|(section, &offset)| image[offset..][..section.size as usize].as_chunks().0);
    words.map(|&word| usize::from_le_bytes(word)).filter(|&address| address != 0).collect()
}
