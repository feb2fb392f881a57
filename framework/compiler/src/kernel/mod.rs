//! Running OpenCL kernels, on every core or on an NVIDIA GPU. `examples/ray` renders a picture so.
//!
//! ```no_run
//! use heddle::kernel::{Argument, Device, Range};
//! use heddle::{Compiler, Module};
//!
//! // From `heddle cc -S -emit-llvm scale.cl`.
//! let kernels = Compiler::default().kernels(Module::open("scale.ll")?, Device::Cpu)?;
//! let mut numbers = [1.0f32; 1024];
//! let arguments = &mut [Argument::buffer(&mut numbers), Argument::value(&2.0f32)];
//! // SAFETY: the kernel touches one number for each work-item.
//! unsafe { kernels.launch("scale", &Range::new([1024], [64]), arguments)? };
//! # Ok::<(), heddle::Error>(())
//! ```

#![allow(unsafe_code)]

mod cpu;
mod cuda;

use std::time::Duration;

/// What may be passed to a kernel. The `bytemuck` crate, version 1, derives them for a struct.
#[doc(no_inline)]
pub use bytemuck::{NoUninit, Pod};
use heddle_link::Image;
use heddle_plugin::abi::Record;
use heddle_plugin::{Convention, Param, ParamFlags, Signature};

use crate::compiler::{join_text, with_program};
use crate::pipeline::Goal;
use crate::{Compiler, Error, Module, Result};

const LOCAL_ADDRESS_SPACE: u16 = 3;
/// The alignment of OpenCL's largest type.
const LOCAL_ALIGN: usize = 128;
/// The most work-items in a group, as on a GPU.
const MAX_GROUP_SIZE: u64 = 1024;

/// Where kernels run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Device {
    /// The vector lanes of this processor's cores, or of [so many](crate::Options::threads). It needs AVX2 and FMA.
    Cpu,
    /// The first NVIDIA GPU. Its driver is loaded when it is asked for.
    Gpu,
}

/// The work-items of a launch, in one, two or three dimensions. This is also the `heddle_range` of an object file.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Range {
    global: [u64; 3],
    local: [u64; 3],
    offset: [u64; 3],
    first_group: u64,
    group_count: u64,
    dimensions: u32,
}

impl Range {
    /// `global` work-items in groups of `local`. On a GPU, the one must be a multiple of the other.
    pub fn new<const N: usize>(global: [u64; N], local: [u64; N]) -> Self {
        let (global, local) = (pad(global, 1), pad(local, 1));
        Self { global, local, offset: [0; 3], first_group: 0, group_count: 0, dimensions: N as u32 }
    }

    /// The same, with global ids that start here.
    pub fn with_offset<const N: usize>(self, offset: [u64; N]) -> Self {
        let offset = pad(offset, 0);
        Self {
            offset: std::array::from_fn(|axis| if axis < self.dimensions as usize { offset[axis] } else { 0 }),
            ..self
        }
    }

    fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|dimension| self.global[dimension].div_ceil(self.local[dimension]))
    }

    /// How many groups there are.
    fn check(&self) -> Result<u64> {
        let product = |factors: [u64; 3]| factors.into_iter().try_fold(1, u64::checked_mul);
        if !product(self.local).is_some_and(|size| (1..=MAX_GROUP_SIZE).contains(&size)) {
            return Err(Error::usage(format_args!(
                "a group must have 1 to {MAX_GROUP_SIZE} work-items, not {:?}",
                self.local
            )));
        }
        let total = product(self.groups()).filter(|_| product(self.global).is_some_and(|items| items >> 63 == 0));
        total.ok_or_else(|| Error::usage(format_args!("{:?} are too many work-items", self.global)))
    }
}

fn pad<const N: usize>(numbers: [u64; N], rest: u64) -> [u64; 3] {
    const { assert!(N >= 1 && N <= 3, "a range has one, two or three dimensions") };
    std::array::from_fn(|dimension| numbers.get(dimension).copied().unwrap_or(rest))
}

/// An argument of a kernel.
#[derive(Debug)]
pub struct Argument<'a>(Passed<'a>);

#[derive(Debug)]
enum Passed<'a> {
    Value(&'a [u8]),
    Input(&'a [u8]),
    Buffer(&'a mut [u8]),
    Local(usize),
}

impl<'a> Argument<'a> {
    /// A number, a vector or a struct.
    pub fn value<T: NoUninit>(value: &'a T) -> Self {
        Self(Passed::Value(bytemuck::bytes_of(value)))
    }

    /// `global` or `constant` memory that the kernel only reads.
    pub fn input<T: NoUninit>(items: &'a [T]) -> Self {
        Self(Passed::Input(bytemuck::cast_slice(items)))
    }

    /// `global` memory that the kernel may read and write.
    pub fn buffer<T: Pod>(items: &'a mut [T]) -> Self {
        Self(Passed::Buffer(bytemuck::cast_slice_mut(items)))
    }

    /// So many bytes of `local` memory for each group.
    pub fn local(bytes: u32) -> Self {
        Self(Passed::Local((bytes as usize).next_multiple_of(LOCAL_ALIGN)))
    }

    /// What a parameter needs, if this is not it.
    fn mismatch(&self, param: Param) -> Option<String> {
        let is_by_value = param.flags.contains(ParamFlags::BY_VALUE);
        let size = if is_by_value { param.size.into() } else { param.ty.size() };
        match (param.ty.is_ptr() && !is_by_value, param.ty.address_space() == LOCAL_ADDRESS_SPACE, &self.0) {
            (true, true, Passed::Local(_)) | (true, false, Passed::Input(_) | Passed::Buffer(_)) => None,
            (false, _, Passed::Value(bytes)) if bytes.len() as u64 == size => None,
            (true, true, _) => Some("local memory".to_owned()),
            (true, false, _) => Some("a buffer".to_owned()),
            (false, ..) => Some(format!("a value of {size} bytes")),
        }
    }
}

/// A module's kernels, compiled for one device.
pub struct Kernels {
    signatures: Vec<(String, Signature)>,
    code: Code,
}

enum Code {
    Cpu { image: Box<Image>, threads: usize },
    Gpu(cuda::Program),
}

impl Compiler {
    /// Compiles the kernels of a `spir64` module. It is an error if the machine lacks the device.
    pub fn kernels(&mut self, module: Module, device: Device) -> Result<Kernels> {
        let gpu = match device {
            Device::Cpu => cpu::check().map(|()| None)?,
            Device::Gpu => Some(cuda::Gpu::open()?),
        };
        let (target, suffix) = if gpu.is_some() { ("ptx", "") } else { ("avx2", cpu::SUFFIX) };
        self.run(module, Goal::Target(target.to_owned()), gpu.is_none(), |driver, unit, symbols| {
            let kernels = symbols.iter().map(|&symbol| &unit.module[symbol]);
            let kernels =
                kernels.filter(|data| data.has_body() && data.info.signature.convention() == Convention::SpirKernel);
            let signatures = kernels
                .filter_map(|data| Some((data.name.strip_suffix(suffix)?.to_owned(), data.info.signature)))
                .inspect(|(_, signature)| heddle_ir::records::keep(Record::from_raw(signature.to_raw())))
                .collect();
            let options = &driver.pipeline.options;
            let code = match gpu {
                Some(gpu) => Code::Gpu(gpu.load(join_text(unit, symbols))?),
                None => {
                    let image = with_program(unit, symbols, |program| {
                        Image::new(program, &Default::default(), &options.link())
                    })?;
                    Code::Cpu { image: Box::new(image), threads: options.thread_count() }
                }
            };
            Ok(Kernels { signatures, code })
        })
    }
}

impl Kernels {
    /// Runs a kernel to its end. Returns how long that took, not counting copies to and from a GPU.
    ///
    /// # Safety
    /// Nothing checks that the kernel stays within its buffers, or that it leaves its inputs alone.
    pub unsafe fn launch(&self, name: &str, range: &Range, arguments: &mut [Argument<'_>]) -> Result<Duration> {
        let Some((_, signature)) = self.signatures.iter().find(|(known, _)| known == name) else {
            let names: Vec<&str> = self.signatures.iter().map(|(name, _)| name.as_str()).collect();
            return Err(Error::usage(format_args!("there is no kernel `{name}`, only {}", names.join(", "))));
        };
        let (wanted, given) = (signature.params().len(), arguments.len());
        if wanted != given {
            return Err(Error::usage(format_args!("the kernel `{name}` takes {wanted} arguments, not {given}")));
        }
        for (position, (argument, param)) in arguments.iter().zip(signature.params()).enumerate() {
            if let Some(needed) = argument.mismatch(param) {
                return Err(Error::usage(format_args!("argument {position} of the kernel `{name}` must be {needed}")));
            }
        }
        let range = Range { group_count: range.check()?, ..*range };
        // SAFETY: the arguments suit the kernel, and the caller vouches for what it does with them.
        unsafe {
            match &self.code {
                _ if range.group_count == 0 => Ok(Duration::ZERO),
                Code::Cpu { image, threads } => cpu::launch(image, *threads, name, &range, arguments),
                Code::Gpu(program) => program.launch(name, &range, arguments),
            }
        }
    }
}
