//! A module linked into the running process.

mod debugger;
mod imports;
mod memory;
mod thread_locals;

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::ptr;
use std::sync::Arc;

use heddle_ir::{Module, ModuleFlag};
use heddle_plugin::{Linkage, Symbol, SymbolFlags, ThreadLocalModel, Visibility};
use rustc_hash::FxHashMap;

pub use imports::{Imports, RETIRED_SYMBOLS, RUNTIME_LIBRARIES, library_file_names};
pub use memory::page_size;
use memory::{Access, Memory};
use thread_locals::Template;

use crate::build::{self, Destination};
use crate::image::{self, Fixup, Import, Linker, MemoryMap, Output, Value};
use crate::layout::{Binding, Definition, Layout, LinkSymbol, Place, Section, SectionKind, SymbolType};
use crate::machine::Runtime;
use crate::{Error, Machine, Options, Program};

/// The type of `main`. Constructors get the same arguments.
type Main = unsafe extern "C-unwind" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;

/// The type of [`Runtime::forward_call`].
type ForwardCall = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char, Main) -> c_int;

/// The type of an ifunc's resolver. On AArch64 it is told what the processor has.
type Resolver = unsafe extern "C" fn(libc::c_ulong) -> usize;

const STACK_BOTTOM: &str = "heddle.stack_bottom";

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
    /// What [`Image::initialize`] has yet to do. These GOT entries hold a resolver, which its result replaces.
    ifunc_entries: Vec<usize>,
    constructors: Vec<usize>,
    destructors: Vec<usize>,
    /// The address of `__dso_handle`.
    handle: usize,
    /// Whether the C library may hold exit handlers for this image.
    has_exit_handlers: bool,
    _debugger: Option<debugger::Registration>,
    _memory: Memory,
    thread_locals: Option<Arc<Template>>,
    _libraries: Imports,
}

impl Image {
    /// Readies a module, before it is compiled, for an image. That may lie anywhere, far from what it imports, and
    /// the system's loader sets no thread-local storage aside for it.
    pub fn adapt(module: &mut Module) {
        if let Some(key) = Machine::host().ok().and_then(|(_, runtime)| runtime.module_flag)
            && module.flag(key).is_none()
        {
            /// LLVM's number for a flag on which merged modules must agree.
            const MUST_AGREE: u32 = 1;
            module.flags.push(ModuleFlag {
                behaviour: MUST_AGREE,
                key: key.into(),
                value: "1".into(),
                is_number: true,
            });
        }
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
        Self::link(build::layout(program, Machine::host()?.0, options, Destination::Jit)?, imports, options)
    }

    pub(crate) fn link(mut layout: Layout, imports: &Imports, options: &Options) -> Result<Self, Error> {
        let host @ (_, runtime) = Machine::host()?;
        image::merge_sections(&mut layout)?;
        let (resolved, imported_thread_locals) = resolve(&layout, imports)?;
        let map = MemoryMap::new(&layout, runtime, page_size(), 0);
        let mut memory = Memory::new(map.image.size, map.image.align)?;
        let base = memory.address();
        let addresses = |output| base + map[output].start..base + map[output].end;

        let uses_handle = layout.symbols.iter().any(image::uses_handle);
        let has_thread_locals = layout.symbols.iter().any(|symbol| symbol.kind == SymbolType::ThreadLocal);
        let thread_locals = (has_thread_locals || uses_handle).then(|| {
            let (size, align) = (map.tls_block.size, map.tls_block.align);
            Arc::new(Template::new(
                addresses(Output::TlsData),
                size,
                align,
                imported_thread_locals,
                imports.libraries(),
            ))
        });
        let template = thread_locals.as_ref().map_or(0, |template| Arc::as_ptr(template).expose_provenance());
        let (linker, mut ifunc_entries) = (Linker::new(&layout, &map, host, &resolved, base), Vec::new());
        linker.link(memory.bytes(), &mut |address, fixup| match fixup {
            Fixup::Pointer(Value::Known(target), addend) => target.wrapping_add(addend as usize),
            // Each thread has its own, so no one address is right.
            Fixup::Pointer(Value::Dynamic(_), _) => 0,
            Fixup::Ifunc(resolver) => {
                ifunc_entries.push(address);
                resolver
            }
            Fixup::TlsModule(_) | Fixup::Handle => template,
            Fixup::TlsOffset(Value::Known(offset)) => offset,
            Fixup::TlsOffset(Value::Dynamic(index)) => !(index as usize),
        })?;
        let contents = &*memory.bytes();
        let [early, constructors, destructors] = [Output::PreinitArray, Output::InitArray, Output::FiniArray]
            .map(|output| function_list(contents, map[output].clone()));
        let description = options.debugger.then(|| image::file::description(&linker, contents)).transpose()?;
        memory.seal(map.executable.clone(), Access::Execute)?;
        memory.seal(map.read_only.clone(), Access::Read)?;
        if options.perf_map {
            image::write_perf_map(&linker)?;
        }

        let mut symbols = FxHashMap::default();
        for (index, symbol) in layout.symbols.iter().enumerate() {
            if symbol.is_defined()
                && symbol.binding != Binding::Private
                && !matches!(symbol.kind, SymbolType::ThreadLocal | SymbolType::Label)
                && let Value::Known(address) = linker.value(index)
            {
                symbols.insert(symbol.name.into(), address);
            }
        }
        let eh_frame = (!map[Output::EhFrame].is_empty()).then(|| addresses(Output::EhFrame).start);
        if let Some(eh_frame) = eh_frame {
            // SAFETY: the section is relocated and terminated, and `drop` withdraws it before it is unmapped.
            unsafe { __register_frame(pointer(eh_frame)) };
        }
        Ok(Image {
            symbols,
            eh_frame,
            ifunc_entries,
            constructors: [early, constructors].concat(),
            handle: base + map.handle(),
            has_exit_handlers: uses_handle || !destructors.is_empty(),
            destructors,
            _debugger: description.map(debugger::Registration::new),
            _memory: memory,
            thread_locals,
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
            *libc::__errno_location() = 0;
            self.start(arguments.len() as c_int, strings);
            Ok(self.call(main, arguments.len() as c_int, strings))
        }
    }

    unsafe fn start(&mut self, count: c_int, arguments: *mut *mut c_char) {
        // SAFETY: the lists hold what the module declared as such functions, and the GOT of an image with ifuncs is writable.
        unsafe {
            for entry in self.ifunc_entries.drain(..) {
                let entry = ptr::with_exposed_provenance_mut::<usize>(entry);
                *entry = entry.cast::<Resolver>().read()(libc::getauxval(libc::AT_HWCAP));
            }
            // Handlers run last to first. So destructors run in reverse, after the handlers that the program adds.
            for destructor in self.destructors.drain(..) {
                __cxa_atexit(pointer(destructor), ptr::null_mut(), pointer(self.handle));
            }
            for constructor in std::mem::take(&mut self.constructors) {
                self.call(pointer(constructor), count, arguments);
            }
        }
    }

    unsafe fn call(&self, function: *const c_void, count: c_int, arguments: *mut *mut c_char) -> c_int {
        // SAFETY: the function is `main` or a constructor, which the caller vouches for.
        unsafe {
            let function = transmute::<*const c_void, Main>(function);
            match self.address(STACK_BOTTOM) {
                Some(bottom) => transmute::<*const c_void, ForwardCall>(bottom)(count, arguments, environ, function),
                None => function(count, arguments, environ),
            }
        }
    }
}

/// Has `main` and the constructors called from a frame with no unwind table. So an exception that the program does not
/// catch, or `pthread_exit`, finds the end of the stack there, and not the handlers of Rust's runtime.
pub fn add_stack_bottom(layout: &mut Layout, runtime: &Runtime) {
    let (mut section, size) = (Section::new(".text", SectionKind::Code), runtime.forward_call.len() as u64);
    section.append(runtime.forward_call, size, 16);
    let definition = Definition::At(Place { section: layout.add_section(section), offset: 0 });
    let symbol = LinkSymbol::undefined(STACK_BOTTOM, SymbolType::Function);
    layout.add_symbol(LinkSymbol { binding: Binding::Local, definition, size, ..symbol });
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: the handlers were registered by code that a caller vouched for, and the memory is still mapped.
        unsafe {
            if let Some(template) = &self.thread_locals {
                thread_locals::run_destructors(template);
            }
            if self.has_exit_handlers {
                __cxa_finalize(pointer(self.handle));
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

/// By symbol, what is imported; and the names of the thread-locals among that, which [`Import::Dynamic`] numbers.
fn resolve(layout: &Layout, imports: &Imports) -> Result<(Vec<Option<Import>>, Vec<String>), Error> {
    let mut thread_locals = Vec::new();
    let resolved = image::resolve(layout, |id, name| {
        let is_weak = layout[id].binding == Binding::Weak;
        if layout[id].kind == SymbolType::ThreadLocal {
            thread_locals.push(name.into());
            let index = thread_locals.len() as u32 - 1;
            return (is_weak || imports.find(name).is_some()).then_some(Import::Dynamic(index));
        }
        let address = match name {
            "__tls_get_addr" => Some((thread_locals::address as *const ()).expose_provenance()),
            "__cxa_thread_atexit_impl" => Some((thread_locals::add_destructor as *const ()).expose_provenance()),
            // As with a linker, a weak reference brings in no library.
            _ if is_weak => imports.find_loaded(name),
            _ => imports.find(name),
        };
        address.map(Import::Address)
    })?;
    Ok((resolved, thread_locals))
}

fn function_list(image: &[u8], array: Range<usize>) -> Vec<usize> {
    let words = image[array].as_chunks().0.iter();
    words.map(|&word| usize::from_le_bytes(word)).filter(|&address| address != 0).collect()
}
