//! Runs PTX through NVIDIA's driver, which is loaded at run time so that Heddle builds and runs without it.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::time::{Duration, Instant};

use heddle_plugin::kernel::ptx_identifier;
use libloading::Library;

use super::{Argument, Passed, Range};
use crate::{Error, Result};

const DRIVER: &str = "libcuda.so.1";
/// The variable in which the PTX back end's code finds the global offsets and the number of dimensions.
const RANGE_VARIABLE: &CStr = c"heddle_range";

/// The options of `cuModuleLoadDataEx` that give it a buffer for its errors, and that buffer's size.
const ERROR_LOG_OPTIONS: [c_int; 2] = [5, 6];
const ERROR_LOG_BYTES: usize = 16 << 10;
/// The attribute of a function that lets a launch have more dynamic shared memory than 48 KiB.
const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;

type Handle = *mut c_void;
type DevicePointer = u64;

/// Calls a function of the driver, whose parameters have the types given.
macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr => $ty:ty),*)) => {
        $gpu.function::<unsafe extern "C" fn($($ty),*) -> c_int>(stringify!($name))
            .and_then(|function| $gpu.check(stringify!($name), function($($argument),*)))
    };
}

/// The first device, with its primary context.
pub struct Gpu {
    library: Library,
    device: c_int,
    context: Handle,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: this is the system's driver, and the calls have the types of its header.
        unsafe {
            let library = Library::new(DRIVER).map_err(|_| {
                Error::system(format_args!("there is no NVIDIA GPU to run on: its driver, {DRIVER}, is not installed"))
            })?;
            let mut gpu = Self { library, device: 0, context: null_mut() };
            let (mut device, mut context) = (0, null_mut());
            call!(gpu, cuInit(0 => c_uint))?;
            call!(gpu, cuDeviceGet(&raw mut device => *mut c_int, 0 => c_int))?;
            call!(gpu, cuDevicePrimaryCtxRetain(&raw mut context => *mut Handle, device => c_int))?;
            (gpu.device, gpu.context) = (device, context);
            Ok(gpu)
        }
    }

    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        let found = unsafe { self.library.get::<F>(name) };
        found.map(|function| *function).map_err(|_| Error::system(format_args!("the NVIDIA driver has no `{name}`")))
    }

    fn check(&self, name: &str, status: c_int) -> Result {
        if status == 0 {
            return Ok(());
        }
        let mut text = c"an unknown error".as_ptr();
        // SAFETY: the type is that of the driver's header, and its texts last for good.
        let cause = unsafe {
            let mut known = std::ptr::null();
            if self.function::<unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int>("cuGetErrorString")?(
                status,
                &raw mut known,
            ) == 0
            {
                text = known;
            }
            CStr::from_ptr(text).to_string_lossy()
        };
        Err(Error::system(format_args!("the GPU cannot be used: `{name}` fails with {status}, {cause}")))
    }

    fn enter(&self) -> Result<Entered<'_>> {
        // SAFETY: the context is retained.
        unsafe { call!(self, cuCtxPushCurrent_v2(self.context => Handle)) }.map(|()| Entered(self))
    }

    pub fn load(self, mut ptx: Vec<u8>) -> Result<Program> {
        ptx.push(0);
        let (mut module, mut log) = (null_mut(), vec![0u8; ERROR_LOG_BYTES]);
        let (mut options, mut values) = (ERROR_LOG_OPTIONS, [log.as_mut_ptr(), without_provenance_mut(log.len())]);
        let entered = self.enter()?;
        // SAFETY: the text is terminated, and each option has its value.
        let loaded = unsafe {
            call!(self, cuModuleLoadDataEx(
                &raw mut module => *mut Handle, ptx.as_ptr() => *const u8, options.len() as c_uint => c_uint,
                options.as_mut_ptr() => *mut c_int, values.as_mut_ptr() => *mut *mut u8
            ))
        };
        drop(entered);
        if let Err(error) = loaded {
            let log = String::from_utf8_lossy(log.split(|&byte| byte == 0).next().unwrap_or_default());
            return Err(Error::rendered(crate::ErrorKind::System, format!("{error}\n{log}").trim_end().to_owned()));
        }
        Ok(Program { gpu: self, module })
    }
}

/// The device's context is this thread's for as long as this lives. Then the caller has its own again.
struct Entered<'g>(&'g Gpu);

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        let mut popped = null_mut();
        // SAFETY: `enter` has pushed a context.
        _ = unsafe { call!(self.0, cuCtxPopCurrent_v2(&raw mut popped => *mut Handle)) };
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if !self.context.is_null() {
            // SAFETY: `open` has retained it.
            _ = unsafe { call!(self, cuDevicePrimaryCtxRelease_v2(self.device => c_int)) };
        }
    }
}

pub struct Program {
    gpu: Gpu,
    module: Handle,
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: no launch outlives its call.
        _ = self.gpu.enter().and_then(|_entered| unsafe { call!(self.gpu, cuModuleUnload(self.module => Handle)) });
    }
}

/// A copy of a buffer in the GPU's memory.
struct Copied<'g>(&'g Gpu, DevicePointer);

impl<'g> Copied<'g> {
    fn of(gpu: &'g Gpu, bytes: &[u8]) -> Result<Self> {
        let mut pointer = 0;
        // SAFETY: the copy fits what has just been allocated.
        unsafe {
            call!(gpu, cuMemAlloc_v2(&raw mut pointer => *mut DevicePointer, bytes.len().max(1) => usize))?;
            let copied = Self(gpu, pointer);
            gpu.write(pointer, bytes).map(|()| copied)
        }
    }
}

impl Drop for Copied<'_> {
    fn drop(&mut self) {
        // SAFETY: it was allocated, and the kernel that used it has ended.
        _ = unsafe { call!(self.0, cuMemFree_v2(self.1 => DevicePointer)) };
    }
}

impl Gpu {
    /// # Safety
    /// There is room for the bytes.
    unsafe fn write(&self, to: DevicePointer, bytes: &[u8]) -> Result {
        // SAFETY: the caller's promise.
        unsafe { call!(self, cuMemcpyHtoD_v2(to => DevicePointer, bytes.as_ptr() => *const u8, bytes.len() => usize)) }
    }
}

impl Program {
    /// # Safety
    /// The arguments suit the kernel's parameters.
    pub unsafe fn launch(&self, name: &str, range: &Range, arguments: &mut [Argument<'_>]) -> Result<Duration> {
        let gpu = &self.gpu;
        if range.global.iter().zip(range.local).any(|(global, local)| !global.is_multiple_of(local)) {
            return Err(Error::usage("on a GPU, the global size must be a multiple of the group's"));
        }
        let _entered = gpu.enter()?;
        // For each argument that is a pointer, its value: an address, or an offset in the group's shared memory.
        let (mut copies, mut pointers, mut shared_bytes) = (Vec::new(), Vec::new(), 0);
        for argument in &*arguments {
            pointers.push(match &argument.0 {
                Passed::Value(_) => 0,
                Passed::Input(bytes) => copies.push_mut(Copied::of(gpu, bytes)?).1,
                Passed::Buffer(bytes) => copies.push_mut(Copied::of(gpu, bytes)?).1,
                Passed::Local(bytes) => {
                    shared_bytes += *bytes as u64;
                    shared_bytes - *bytes as u64
                }
            });
        }
        let place = |(argument, pointer): (&Argument<'_>, &u64)| match argument.0 {
            Passed::Value(bytes) => bytes.as_ptr().cast(),
            _ => std::ptr::from_ref(pointer).cast(),
        };
        let places: Vec<*const c_void> = arguments.iter().zip(&pointers).map(place).collect();
        // SAFETY: the caller's promise; and each copy back is as long as the one there was.
        unsafe {
            let elapsed = self.run(name, range, shared_bytes, &places)?;
            for (argument, &pointer) in arguments.iter_mut().zip(&pointers) {
                if let Passed::Buffer(bytes) = &mut argument.0 {
                    call!(gpu, cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, pointer => DevicePointer, bytes.len() => usize))?;
                }
            }
            Ok(elapsed)
        }
    }

    /// # Safety
    /// Each place holds the kernel's argument of that position.
    unsafe fn run(&self, name: &str, range: &Range, shared_bytes: u64, places: &[*const c_void]) -> Result<Duration> {
        let (gpu, name) = (&self.gpu, CString::new(ptx_identifier(name)).map_err(Error::usage)?);
        // The driver refuses what is too large.
        let narrow = |number: u64| c_uint::try_from(number).unwrap_or(c_uint::MAX);
        let ([gx, gy, gz], [lx, ly, lz]) = (range.groups().map(narrow), range.local.map(narrow));
        let settings = [range.offset[0], range.offset[1], range.offset[2], range.dimensions.into()];
        let (mut function, mut variable) = (null_mut(), 0);
        // SAFETY: the calls have the types of the driver's header, and the back end declares the variable so.
        unsafe {
            call!(gpu, cuModuleGetFunction(&raw mut function => *mut Handle, self.module => Handle, name.as_ptr() => *const c_char))?;
            call!(gpu, cuModuleGetGlobal_v2(
                &raw mut variable => *mut DevicePointer, null_mut() => *mut usize, self.module => Handle,
                RANGE_VARIABLE.as_ptr() => *const c_char
            ))?;
            gpu.write(variable, bytemuck::bytes_of(&settings))?;
            if shared_bytes != 0 {
                let bytes = c_int::try_from(shared_bytes).unwrap_or(c_int::MAX);
                call!(gpu, cuFuncSetAttribute(function => Handle, MAX_DYNAMIC_SHARED_BYTES => c_int, bytes => c_int))
                    .map_err(|error| {
                    Error::rendered(
                        crate::ErrorKind::System,
                        format!("{error}, given {shared_bytes} bytes of local memory"),
                    )
                })?;
            }
            let start = Instant::now();
            call!(gpu, cuLaunchKernel(
                function => Handle, gx => c_uint, gy => c_uint, gz => c_uint, lx => c_uint, ly => c_uint, lz => c_uint,
                narrow(shared_bytes) => c_uint, null_mut() => Handle, places.as_ptr() => *const *const c_void,
                null_mut() => *mut *mut c_void
            ))?;
            call!(gpu, cuCtxSynchronize())?;
            Ok(start.elapsed())
        }
    }
}
