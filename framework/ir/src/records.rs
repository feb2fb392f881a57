//! The process-wide table of interned records: see [`Record`].

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use hashbrown::HashTable;
use heddle_plugin::Type;
use heddle_plugin::abi::Record;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use xxhash_rust::xxh3::Xxh3Default;

const EMPTY: &[u32] = &[0];

struct Interned {
    words: Box<[u32]>,
    digest: OnceLock<u128>,
    /// A bit for each [`Shape`] that it is known to have.
    shapes: AtomicU8,
}

/// Record `n` is item `n - 1`. Reading takes no lock.
static RECORDS: boxcar::Vec<Interned> = boxcar::Vec::new();
static BY_CONTENT: LazyLock<Mutex<HashTable<Record>>> = LazyLock::new(Mutex::default);

/// A record as `[n, n types.., data..]`. An unknown id gives the empty record.
#[inline]
pub fn words(record: Record) -> &'static [u32] {
    find(record).map_or(EMPTY, |interned| &interned.words)
}

pub fn exists(record: Record) -> bool {
    record == Record::EMPTY || find(record).is_some()
}

#[inline]
fn find(record: Record) -> Option<&'static Interned> {
    RECORDS.get((record.to_raw() as usize).checked_sub(1)?)
}

/// A hash of a record's content, which unlike its id is the same in every process.
pub fn digest(record: Record) -> u128 {
    let describe = || {
        let ((types, data), mut hasher) = (record.contents(), Xxh3Default::new());
        hasher.update(&types.len().to_le_bytes());
        for ty in types {
            let members = ty.is_aggregate().then(|| digest(ty.record()));
            hasher.update(
                &members.map_or(ty.to_raw().into(), |members| members ^ u128::from(ty.kind().to_raw())).to_le_bytes(),
            );
        }
        hasher.update(bytemuck::cast_slice(data));
        hasher.digest128()
    };
    find(record).map_or(0, |interned| *interned.digest.get_or_init(describe))
}

/// What a record may be found to be.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Struct,
    Array,
    Signature,
    Scope,
}

/// Whether a record passes the check for a shape. Once it has, it is not checked again.
#[inline]
pub(crate) fn has_shape(record: Record, shape: Shape, check: impl FnOnce(&[Type], &[u32]) -> bool) -> bool {
    let (Some(Interned { shapes, .. }), bit) = (find(record), 1 << shape as u8) else { return false };
    if shapes.load(Ordering::Relaxed) & bit == 0 {
        let (types, data) = record.contents();
        if !check(types, data) {
            return false;
        }
        shapes.fetch_or(bit, Ordering::Relaxed);
    }
    true
}

pub fn intern(types: &[Type], data: &[u32]) -> Record {
    let mut joined = SmallVec::<[u32; 64]>::new();
    joined.push(types.len() as u32);
    joined.extend_from_slice(bytemuck::cast_slice(types));
    joined.extend_from_slice(data);
    intern_words(&joined)
}

fn intern_words(wanted: &[u32]) -> Record {
    if wanted == EMPTY {
        return Record::EMPTY;
    }
    let hash = FxBuildHasher.hash_one(wanted);
    let mut table = BY_CONTENT.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = table.entry(hash, |&known| words(known) == wanted, |&known| FxBuildHasher.hash_one(words(known)));
    *entry
        .or_insert_with(|| {
            let interned = Interned { words: wanted.into(), digest: OnceLock::new(), shapes: AtomicU8::new(0) };
            Record::from_raw(RECORDS.push(interned) as u32 + 1)
        })
        .get()
}
