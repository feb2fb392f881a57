//! A file of checksummed chunks, so that only what is read has to be checked.
//!
//! A header leads to the last chunk, the *head*, which holds the extents of the others. Each chunk is padded with zeros
//! to the alignment of an archive, and its checksum covers the padding. So no byte of the file goes unchecked.
//!
//! The file is mapped, so its bytes can change at any time. What is decoded is therefore copied before it is checked,
//! and an archive, which is read in place, is [checked again](Archive::is_intact) after each use.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use heddle_ir::Archive;
use heddle_ir::archive::Storage;
use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::{BoxedError, Panic};
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use xxhash_rust::xxh3::xxh3_64;

/// What a file holds.
#[derive(Clone, Copy)]
pub struct Kind {
    pub magic: [u8; 8],
    pub version: u64,
}

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, Clone, Copy, Pod, Zeroable, Debug)]
#[repr(C)]
pub struct Extent {
    offset: u64,
    len: u64,
    pub checksum: u64,
}

impl Extent {
    /// Whether it starts where the other has ended, or later. Chunks that overlapped could make a small file a huge job.
    pub fn follows(self, other: Self) -> bool {
        self.offset >= other.offset.saturating_add(other.len)
    }

    /// How many bytes later it starts.
    pub fn distance_from(self, other: Self) -> u64 {
        self.offset.saturating_sub(other.offset)
    }
}

/// Every version starts with this, so that any release can tell a newer file from a damaged one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u64,
    head: Extent,
    /// Of the fields above.
    checksum: u64,
}

impl Header {
    fn right_checksum(&self) -> u64 {
        xxh3_64(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, checksum)])
    }
}

/// Why a file cannot be read.
#[derive(Clone, Debug)]
pub enum Damage {
    Truncated,
    Checksum,
    Malformed,
    /// It is whole, and of this later version.
    Newer(u64),
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => out.write_str("is damaged: it is truncated, or has the wrong length"),
            Self::Checksum => {
                out.write_str("is damaged, or has changed since it was opened: a checksum does not match")
            }
            Self::Malformed => out.write_str("is damaged: its contents are malformed"),
            Self::Newer(version) => write!(out, "has format version {version}, which needs a newer Heddle"),
        }
    }
}

pub struct Writer {
    bytes: Vec<u8>,
    staging: AlignedVec,
}

impl Default for Writer {
    fn default() -> Self {
        Self { bytes: vec![0; size_of::<Header>()], staging: AlignedVec::new() }
    }
}

impl Writer {
    pub fn chunk(&mut self, chunk: &[u8]) -> Extent {
        let offset = self.bytes.len();
        self.bytes.extend_from_slice(chunk);
        self.bytes.resize(self.bytes.len().next_multiple_of(Archive::ALIGN), 0);
        Extent { offset: offset as u64, len: chunk.len() as u64, checksum: xxh3_64(&self.bytes[offset..]) }
    }

    pub fn put(
        &mut self,
        value: &impl for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Panic>>,
    ) -> Extent {
        self.staging.clear();
        let Ok(staged) = rkyv::api::high::to_bytes_in::<_, Panic>(value, std::mem::take(&mut self.staging));
        let extent = self.chunk(&staged);
        self.staging = staged;
        extent
    }

    /// `head` is the last chunk that was added.
    pub fn finish(mut self, kind: Kind, head: Extent) -> Vec<u8> {
        let mut header = Header { magic: kind.magic, version: kind.version, head, checksum: 0 };
        header.checksum = header.right_checksum();
        self.bytes[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        self.bytes
    }
}

#[derive(Clone)]
pub struct Container {
    pub storage: Storage,
    pub version: u64,
    pub head: Extent,
}

impl Container {
    pub fn open(storage: Storage, kind: Kind) -> Result<Self, Damage> {
        let header: Header = bytemuck::pod_read_unaligned(storage.get(..size_of::<Header>()).ok_or(Damage::Truncated)?);
        let end = header
            .head
            .offset
            .checked_add(header.head.len)
            .and_then(|end| end.checked_next_multiple_of(Archive::ALIGN as u64));
        if header.checksum != header.right_checksum() {
            return Err(Damage::Checksum);
        } else if header.magic != kind.magic || header.version == 0 {
            return Err(Damage::Malformed);
        } else if header.version > kind.version {
            return Err(Damage::Newer(header.version));
        } else if end != Some(storage.len() as u64) {
            return Err(Damage::Truncated);
        }
        Ok(Self { storage, version: header.version, head: header.head })
    }

    /// A chunk with its padding.
    fn padded(&self, Extent { offset, len, .. }: Extent) -> Result<&[u8], Damage> {
        let rest = self.storage.get(offset as usize..).filter(|rest| len <= rest.len() as u64);
        rest.and_then(|rest| rest.get(..(len as usize).next_multiple_of(Archive::ALIGN))).ok_or(Damage::Malformed)
    }

    /// Where a chunk lies, if it is intact just now.
    pub fn locate(&self, extent: Extent) -> Result<Range<usize>, Damage> {
        if xxh3_64(self.padded(extent)?) != extent.checksum {
            return Err(Damage::Checksum);
        }
        Ok(extent.offset as usize..(extent.offset + extent.len) as usize)
    }

    /// The same, for reading in place. A member of a static library may lie anywhere, and then each chunk is copied.
    pub fn aligned(&self, extent: Extent) -> Result<(Storage, Range<usize>), Damage> {
        if self.storage.as_ptr().addr().is_multiple_of(Archive::ALIGN) {
            return Ok((self.storage.clone(), self.locate(extent)?));
        }
        Ok((Arc::new(self.padded_copy(extent)?), 0..extent.len as usize))
    }

    fn padded_copy(&self, extent: Extent) -> Result<AlignedVec<{ Archive::ALIGN }>, Damage> {
        let padded = self.padded(extent)?;
        let mut copy = AlignedVec::with_capacity(padded.len());
        copy.extend_from_slice(padded);
        if xxh3_64(&copy) == extent.checksum { Ok(copy) } else { Err(Damage::Checksum) }
    }

    fn copy(&self, extent: Extent) -> Result<AlignedVec<{ Archive::ALIGN }>, Damage> {
        let mut copy = self.padded_copy(extent)?;
        copy.resize(extent.len as usize, 0);
        Ok(copy)
    }

    /// A chunk of plain items.
    pub fn items<T: Pod>(&self, extent: Extent) -> Result<Vec<T>, Damage> {
        let bytes = self.copy(extent)?;
        let items = bytes.chunks_exact(size_of::<T>());
        if items.remainder().is_empty() {
            Ok(items.map(bytemuck::pod_read_unaligned).collect())
        } else {
            Err(Damage::Malformed)
        }
    }

    pub fn get<T>(&self, extent: Extent) -> Result<T, Damage>
    where
        T: rkyv::Archive,
        T::Archived:
            for<'a> CheckBytes<HighValidator<'a, BoxedError>> + rkyv::Deserialize<T, HighDeserializer<BoxedError>>,
    {
        rkyv::from_bytes(&self.copy(extent)?).map_err(|_| Damage::Malformed)
    }
}
