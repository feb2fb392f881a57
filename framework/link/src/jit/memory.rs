//! The pages of an image. They are writable while it is linked and executable afterwards, never both at once.

use std::io;
use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};

use crate::Error;

pub struct Memory {
    map: MmapMut,
    /// Where the aligned part begins.
    start: usize,
}

#[derive(Clone, Copy)]
pub enum Access {
    Execute,
    Read,
}

/// The size of this system's pages. On AArch64 that depends on how the kernel was built.
pub fn page_size() -> usize {
    // SAFETY: the call only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Memory {
    /// Writable zeros. Pages that are never touched cost nothing.
    pub fn new(size: usize, align: usize) -> Result<Self, Error> {
        let map = MmapOptions::new().len(size.max(1) + align.saturating_sub(page_size())).no_reserve_swap().map_anon();
        let map = map.map_err(|error| Error::new(format!("cannot map {size} bytes for the program: {error}")))?;
        let start = map.as_ptr().align_offset(align);
        Ok(Memory { map, start })
    }

    pub fn address(&self) -> usize {
        self.map.as_ptr().expose_provenance() + self.start
    }

    /// The contents. A write to pages that have been sealed stops the process.
    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.map[self.start..]
    }

    /// Makes the pages of `range` unwritable. The range starts on a page.
    pub fn seal(&mut self, range: Range<usize>, access: Access) -> Result<(), Error> {
        let protection = match access {
            Access::Execute => libc::PROT_READ | libc::PROT_EXEC,
            Access::Read => libc::PROT_READ,
        };
        if range.is_empty() {
            return Ok(());
        }
        let start = self.bytes()[range.start..].as_mut_ptr();
        // This processor fetches instructions through a cache that does not see what was stored.
        #[cfg(target_arch = "aarch64")]
        if let Access::Execute = access {
            unsafe extern "C" {
                fn __clear_cache(start: *mut u8, end: *mut u8);
            }
            // SAFETY: the range lies in this mapping, which is readable.
            unsafe { __clear_cache(start, start.wrapping_add(range.len())) };
        }
        // SAFETY: the pages belong to this mapping, and `&mut self` shows that nothing borrows them.
        match unsafe { libc::mprotect(start.cast(), range.len(), protection) } {
            0 => Ok(()),
            _ => Err(Error::new(format!("cannot protect the program's memory: {}", io::Error::last_os_error()))),
        }
    }
}
