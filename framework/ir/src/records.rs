//! The process-wide table of interned records: see [`Record`].

use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex, PoisonError};

use hashbrown::HashTable;
use heddle_plugin::abi::Record;
use heddle_plugin::{Signature, Type};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

const EMPTY: &[u32] = &[0];

/// Record `n` is item `n - 1`. Reading takes no lock.
static RECORDS: boxcar::Vec<Box<[u32]>> = boxcar::Vec::new();
static BY_CONTENT: LazyLock<Mutex<HashTable<Record>>> = LazyLock::new(Mutex::default);

/// A record as `[n, n types.., data..]`. An unknown id gives the empty record.
#[inline]
pub fn words(record: Record) -> &'static [u32] {
    (record.to_raw() as usize).checked_sub(1).and_then(|index| RECORDS.get(index)).map_or(EMPTY, |words| words)
}

/// Whether the record has a result, and three words for itself and for each of its types.
pub fn is_signature(signature: Signature) -> bool {
    let (types, data) = Record::from_raw(signature.to_raw()).contents();
    !types.is_empty() && data.len() >= 3 * (1 + types.len())
}

pub fn intern(types: &[Type], data: &[u32]) -> Record {
    let mut joined = SmallVec::<[u32; 64]>::new();
    joined.push(types.len() as u32);
    joined.extend_from_slice(bytemuck::cast_slice(types));
    joined.extend_from_slice(data);
    intern_words(&joined)
}

pub fn intern_words(wanted: &[u32]) -> Record {
    if wanted == EMPTY {
        return Record::EMPTY;
    }
    let hash = FxBuildHasher.hash_one(wanted);
    let mut table = BY_CONTENT.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = table.entry(hash, |&known| words(known) == wanted, |&known| FxBuildHasher.hash_one(words(known)));
    *entry.or_insert_with(|| Record::from_raw(RECORDS.push(wanted.into()) as u32 + 1)).get()
}
