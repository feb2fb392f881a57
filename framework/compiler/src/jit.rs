//! Code that is compiled into this process.

#![allow(unsafe_code)]

use std::ffi::{OsStr, c_void};

use crate::{Error, Result};

/// Where JIT code finds what its module only declares. Names that are not here are looked up in the process.
#[derive(Clone, Default)]
pub struct Imports(pub(crate) heddle_link::Imports);

impl Imports {
    /// Only what the process has.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `name` stand for an `extern "C"` function, or a variable, of the host.
    pub fn define(&mut self, name: &str, address: *const c_void) -> &mut Self {
        self.0.define(name, address);
        self
    }

    /// Makes a shared library's symbols available. `name` is a path, or what follows `-l`.
    ///
    /// # Safety
    /// The library's constructors run.
    pub unsafe fn open_library(&mut self, name: &str) -> Result {
        // SAFETY: the caller's promise.
        unsafe { self.0.open_library(name) }.map_err(Error::system)
    }
}

/// A module's code and data in memory. Dropping it frees them, so it must outlive every call.
///
/// The drop first runs the destructors of the dropping thread's thread-locals, and then the module's other destructors.
/// Those of other threads that are still alive never run.
pub struct Jit(pub(crate) heddle_link::Image);

impl Jit {
    /// The address of a function or variable that the module exports.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        self.0.address(name)
    }

    /// A function that the module exports, as a pointer of type `F`.
    ///
    /// # Safety
    /// `F` is an `extern "C" fn` type that matches the function, and is not called after `self` is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const c_void>(), "`F` must be a function pointer") };
        // SAFETY: the caller's promise.
        self.address(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    /// Runs the module's constructors, unless they have run. Its destructors then run when it is dropped.
    ///
    /// # Safety
    /// The module's code can do anything.
    pub unsafe fn initialize(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.0.initialize() }
    }

    /// Runs the constructors and then `main`, and returns its status. The first argument is the program's name.
    ///
    /// # Safety
    /// The module's code can do anything.
    pub unsafe fn run_main(&mut self, arguments: &[impl AsRef<OsStr>]) -> Result<i32> {
        // SAFETY: the caller's promise.
        unsafe { self.0.run_main(arguments) }.map_err(Error::system)
    }
}
