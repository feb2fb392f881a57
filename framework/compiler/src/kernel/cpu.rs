//! Divides a launch's groups among threads.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use heddle_link::Image;

use super::{Argument, LOCAL_ALIGN, Passed, Range};
use crate::{Error, Result};

/// What follows a kernel's name in that of its function.
pub const SUFFIX: &str = "_launch";
/// A group's local and private memory is on the stack. Only the pages that are used cost anything.
const STACK_BYTES: usize = 256 << 20;
/// Groups may differ much in cost, so each thread takes its share in about so many portions.
const PORTIONS: u64 = 16;

type Launcher = unsafe extern "C" fn(&Range, *const *const c_void);

pub fn check() -> Result {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        return Ok(());
    }
    Err(Error::system("kernels cannot run on this processor, which lacks AVX2 or FMA"))
}

/// An argument as all threads share it.
#[derive(Clone, Copy)]
enum Shared {
    Value { address: usize },
    Pointer { address: usize },
    Local { bytes: usize },
}

/// # Safety
/// The image has that kernel, which may be run with these arguments.
pub unsafe fn launch(
    image: &Image,
    threads: usize,
    name: &str,
    range: &Range,
    arguments: &mut [Argument<'_>],
) -> Result<Duration> {
    let address = image
        .address(&format!("{name}{SUFFIX}"))
        .ok_or_else(|| Error::request(format_args!("`{name}` is not exported")))?;
    // SAFETY: the back end gives every kernel this type.
    let launcher = unsafe { std::mem::transmute::<*const c_void, Launcher>(address) };
    let share = |argument: &mut Argument<'_>| match &mut argument.0 {
        Passed::Value(bytes) => Shared::Value { address: bytes.as_ptr().expose_provenance() },
        Passed::Input(bytes) => Shared::Pointer { address: bytes.as_ptr().expose_provenance() },
        Passed::Buffer(bytes) => Shared::Pointer { address: bytes.as_mut_ptr().expose_provenance() },
        Passed::Local(bytes) => Shared::Local { bytes: *bytes },
    };
    let shared: Vec<Shared> = arguments.iter_mut().map(share).collect();
    let threads = range.group_count.min(threads as u64);
    let (next_group, portion) = (AtomicU64::new(0), range.group_count.div_ceil(threads * PORTIONS));

    let work = || {
        let mut local_memory = Vec::new();
        let pointer = |&argument: &Shared| match argument {
            Shared::Value { address } | Shared::Pointer { address } => address,
            Shared::Local { bytes } => {
                let memory = local_memory.push_mut(vec![0u8; bytes + LOCAL_ALIGN]);
                memory.as_mut_ptr().expose_provenance().next_multiple_of(LOCAL_ALIGN)
            }
        };
        let pointers: Vec<usize> = shared.iter().map(pointer).collect();
        let place = |(argument, pointer): (&Shared, &usize)| match argument {
            Shared::Value { .. } => std::ptr::with_exposed_provenance(*pointer),
            _ => std::ptr::from_ref(pointer).cast(),
        };
        let places: Vec<*const c_void> = shared.iter().zip(&pointers).map(place).collect();
        while let first_group = next_group.fetch_add(portion, Ordering::Relaxed)
            && first_group < range.group_count
        {
            // SAFETY: the caller's promise. The function ignores groups past the launch's last.
            unsafe { launcher(&Range { first_group, group_count: portion, ..*range }, places.as_ptr()) };
        }
    };
    let start = Instant::now();
    std::thread::scope(|scope| {
        let spawn = || {
            std::thread::Builder::new()
                .name("heddle kernel".to_owned())
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)
        };
        spawn().map_err(|error| Error::system(format_args!("cannot start a thread: {error}")))?;
        // If the system has no more threads, those that there are do the work.
        (1..threads).for_each(|_| drop(spawn()));
        Result::Ok(())
    })?;
    Ok(start.elapsed())
}
