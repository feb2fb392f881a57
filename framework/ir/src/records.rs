//! The process-wide table of interned records: see [`Record`].
//!
//! The SDK hands out a record's words as `&'static`, so one that a program or a third party's pass has interned stays for
//! good. Heddle's own code can intern under a [`Lease`] instead. It must then use such a record only while the lease
//! lasts, or [`keep`] or [`Hold`] it: afterwards the record is freed, and its id may stand for another.

use std::cell::{Cell, UnsafeCell};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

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

impl Interned {
    fn new(words: &[u32]) -> Self {
        Self { words: words.into(), digest: OnceLock::new(), shapes: AtomicU8::new(0) }
    }
}

struct Slot(UnsafeCell<Interned>);

// SAFETY: a slot is written only under the table's lock, and only while nothing has its id.
#[allow(unsafe_code)]
unsafe impl Sync for Slot {}

/// Who may still be using a record.
#[derive(Clone, Copy)]
struct Claims {
    /// The latest lease under which it was interned, or [`FOR_GOOD`].
    lease: u64,
    holds: u32,
}

#[derive(Default)]
struct Table {
    by_content: HashTable<Record>,
    /// As `RECORDS` is.
    claims: Vec<Claims>,
    free: Vec<Record>,
    /// In order.
    leases: Vec<u64>,
    latest_lease: u64,
    /// How many records the last sweep has left.
    survivors: usize,
}

const FOR_GOOD: u64 = u64::MAX;
/// So many records are not worth a sweep.
const SLACK: usize = 1 << 10;

/// Record `n` is item `n - 1`. Reading takes no lock.
static RECORDS: boxcar::Vec<Slot> = boxcar::Vec::new();

thread_local! {
    static LEASE: Cell<u64> = const { Cell::new(FOR_GOOD) };
}

fn table() -> MutexGuard<'static, Table> {
    static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A record as `[n, n types.., data..]`. An unknown id gives the empty record.
#[inline]
pub fn words(record: Record) -> &'static [u32] {
    find(record).map_or(EMPTY, |interned| &interned.words)
}

pub fn exists(record: Record) -> bool {
    record == Record::EMPTY || find(record).is_some()
}

#[inline]
#[allow(unsafe_code)]
fn find(record: Record) -> Option<&'static Interned> {
    // SAFETY: whoever has the id has a claim on the record.
    RECORDS.get(index(record)?).map(|slot| unsafe { &*slot.0.get() })
}

#[inline]
fn index(record: Record) -> Option<usize> {
    (record.to_raw() as usize).checked_sub(1)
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
    let table = &mut *table();
    let known = table.by_content.find(hash, |&known| words(known) == wanted).copied();
    let record = known.unwrap_or_else(|| table.add(hash, wanted));
    table.claim(record, |claims| claims.lease = claims.lease.max(LEASE.get()));
    record
}

impl Table {
    fn add(&mut self, hash: u64, wanted: &[u32]) -> Record {
        let record = self.free.pop().unwrap_or_else(|| {
            self.claims.push(Claims { lease: 0, holds: 0 });
            Record::from_raw(RECORDS.push(Slot(Interned::new(&[]).into())) as u32 + 1)
        });
        Self::replace(record, wanted);
        *self.by_content.insert_unique(hash, record, |&known| FxBuildHasher.hash_one(words(known))).get()
    }

    #[allow(unsafe_code)]
    fn replace(unclaimed: Record, words: &[u32]) {
        // SAFETY: the table is locked, and nothing has a claim on the record.
        unsafe { *RECORDS[unclaimed.to_raw() as usize - 1].0.get() = Interned::new(words) }
    }

    fn claim(&mut self, record: Record, change: impl FnOnce(&mut Claims)) {
        index(record).and_then(|index| self.claims.get_mut(index)).map(change);
    }

    /// Frees what is older than every lease, once the table has doubled.
    fn sweep(&mut self) {
        if self.by_content.len() > 2 * self.survivors + SLACK {
            let (oldest, first) = (self.leases.first().copied().unwrap_or(FOR_GOOD), self.free.len());
            self.free.extend(self.by_content.extract_if(|record| {
                let claims = self.claims[record.to_raw() as usize - 1];
                claims.lease < oldest && claims.holds == 0
            }));
            self.free[first..].iter().for_each(|&record| Self::replace(record, EMPTY));
            self.survivors = self.by_content.len();
        }
    }
}

/// A span of work, such as one compilation, after which the records that it has interned can go.
pub struct Lease(u64);

impl Lease {
    pub fn take() -> Self {
        let mut table = table();
        table.sweep();
        table.latest_lease += 1;
        let number = table.latest_lease;
        table.leases.push(number);
        Self(number)
    }

    /// No other lease has the same.
    pub fn number(&self) -> u64 {
        self.0
    }

    pub fn cover<T>(&self, work: impl FnOnce() -> T) -> T {
        Cover(self.0).extend_to(work)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        table().leases.retain(|&number| number != self.0);
    }
}

/// The lease, if any, under which a thread interns. The threads that help it must do so under the same.
#[derive(Clone, Copy)]
pub struct Cover(u64);

impl Cover {
    pub const NONE: Self = Self(FOR_GOOD);

    pub fn current() -> Self {
        Self(LEASE.get())
    }

    pub fn extend_to<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(u64);
        impl Drop for Restore {
            fn drop(&mut self) {
                LEASE.set(self.0);
            }
        }
        let _outer = Restore(LEASE.replace(self.0));
        work()
    }
}

/// Has a record stay for good, with the types in it.
pub fn keep(record: Record) {
    let mut was_leased = false;
    table().claim(record, |claims| was_leased = std::mem::replace(&mut claims.lease, FOR_GOOD) != FOR_GOOD);
    if was_leased {
        record.contents().0.iter().filter(|ty| ty.is_aggregate()).for_each(|ty| keep(ty.record()));
    }
}

/// Has a record without types outlast its lease, until this is dropped.
#[derive(Debug)]
pub struct Hold(Record);

impl Hold {
    pub fn new(record: Record) -> Self {
        table().claim(record, |claims| claims.holds += 1);
        Self(record)
    }
}

impl Clone for Hold {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        table().claim(self.0, |claims| claims.holds -= 1);
    }
}
