//! A pack: the entries that one phase of one compilation added to the cache, in one file that never changes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use heddle_ir::archive::Storage;
use heddle_ir::{Module, SymbolData};
use heddle_plugin::Symbol;
use rkyv::{Archive, Deserialize, Serialize};

use super::entry::Entry;
use super::folder::PackName;
use super::keys::{Identities, Key};
use crate::artifact::FunctionResult;
use crate::store::{Container, Damage, Decoder, Encoder, Extent, Kind, Records, StoredSymbol};

const PACK: Kind = Kind { magic: *b"\x89HCACHE\n", version: 2 };

/// A symbol that passes add may point to another, and so on. Past this depth the entry is simply a miss.
const DEEPEST_NEW_SYMBOL: u32 = 16;

#[derive(Archive, Serialize, Deserialize)]
struct Head {
    configuration: u128,
    /// The digest of the input in which the rows found their functions, if they did.
    input: Option<u128>,
    /// In order of function.
    rows: Vec<Row>,
    symbols: Vec<Identity>,
    records: Vec<Extent>,
}

#[derive(Archive, Serialize, Deserialize)]
struct Row {
    function: u128,
    body: u128,
    context: u128,
    entry: Extent,
}

#[derive(Archive, Serialize, Deserialize)]
enum Identity {
    Input {
        label: u128,
        state: u128,
    },
    /// A pass added it.
    New(Box<StoredSymbol>),
}

/// Why a pack has nothing for a key, from the least telling reason to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    Absent,
    OtherBody,
    OtherContext,
    Damaged,
}

pub struct Pack {
    pub name: PackName,
    pub input: Option<u128>,
    rows: Vec<Row>,
    /// Each with what it is in this module, once an entry has needed it.
    symbols: Vec<(Identity, OnceLock<Option<Symbol>>)>,
    records: Records,
    is_used: AtomicBool,
    is_damaged: AtomicBool,
}

impl Pack {
    /// `None` if it is damaged, or is not what its name says.
    pub fn open(name: PackName, bytes: Storage, configuration: u128) -> Option<Self> {
        let container = Container::open(bytes, PACK).ok()?;
        let head: Head =
            container.get(container.head).ok().filter(|head: &Head| head.configuration == configuration)?;
        let symbols = head.symbols.into_iter().map(|identity| (identity, OnceLock::new())).collect();
        let (records, (is_used, is_damaged)) = (Records::new(container, head.records), Default::default());
        Some(Self { name, input: head.input, rows: head.rows, symbols, records, is_used, is_damaged })
    }

    pub fn is_used(&self) -> bool {
        self.is_used.load(Ordering::Relaxed)
    }

    pub fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    fn row(&self, function: u128) -> Option<&Row> {
        self.rows.binary_search_by_key(&function, |row| row.function).ok().map(|index| &self.rows[index])
    }

    /// That part of the function's key, when this pack was written.
    pub fn body_of(&self, function: u128) -> Option<u128> {
        self.row(function).map(|row| row.body)
    }

    pub fn find(&self, module: &Module, identities: &Identities, key: &Key) -> Result<FunctionResult, Miss> {
        let row = self.row(key.function).ok_or(Miss::Absent)?;
        if row.body != key.body {
            return Err(Miss::OtherBody);
        } else if row.context != key.context {
            return Err(Miss::OtherContext);
        }
        let damaged = |_: Damage| {
            self.is_damaged.store(true, Ordering::Relaxed);
            Miss::Damaged
        };
        let entry: Entry = self.records.container.get(row.entry).map_err(damaged)?;
        // New symbols come last, so that a miss adds none to the module.
        let find_symbol = |number| self.symbol(module, identities, number, DEEPEST_NEW_SYMBOL);
        let is_new = |number: &&u32| matches!(self.symbols.get(**number as usize), Some((Identity::New(_), _)));
        let discovered = entry.discovered.iter();
        let mut discovered = discovered.clone().filter(|number| !is_new(number)).chain(discovered.filter(is_new));
        if entry.sought.iter().any(|name| module.find(name.as_bytes()).is_some())
            || discovered.any(|&number| find_symbol(number).is_none())
        {
            return Err(Miss::OtherContext);
        }
        let result =
            entry.decode(module, &Decoder { records: &self.records, find_symbol }).map_err(|damage| match damage {
                Damage::Malformed => Miss::OtherContext,
                _ => damaged(damage),
            })?;
        self.is_used.store(true, Ordering::Relaxed);
        Ok(result)
    }

    fn symbol(&self, module: &Module, identities: &Identities, number: u32, depth_left: u32) -> Option<Symbol> {
        let (identity, known) = self.symbols.get(number as usize)?;
        if let Some(&known) = known.get() {
            return known;
        }
        let found = match identity {
            &Identity::Input { label, state } => identities.find(label, state),
            Identity::New(stored) => {
                let find_symbol = |number| self.symbol(module, identities, number, depth_left.checked_sub(1)?);
                let decoded = Decoder { records: &self.records, find_symbol }.symbol_data((**stored).clone());
                self.is_damaged.fetch_or(matches!(decoded, Err(Damage::Checksum)), Ordering::Relaxed);
                let data: SymbolData = decoded.ok()?;
                Some(module.add_shared(data.clone()))
                    .filter(|&symbol| identities.is_new(symbol) && module[symbol] == data)
            }
        };
        *known.get_or_init(|| found)
    }
}

/// `results` are in order of function.
pub fn write(
    configuration: u128,
    input: Option<u128>,
    module: &Module,
    identities: &Identities,
    results: &[(Key, &FunctionResult)],
) -> Vec<u8> {
    let mut encoder = Encoder::default();
    let rows = results.iter().filter_map(|&(Key { function, body, context }, result)| {
        let entry = Entry::new(result, module, &mut encoder)?;
        Some(Row { function, body, context, entry: encoder.writer.put(&entry) })
    });
    let (rows, mut symbols) = (rows.collect(), Vec::new());
    while let Some(&symbol) = encoder.symbols.get(symbols.len()) {
        symbols.push(match identities.is_new(symbol) {
            true => Identity::New(Box::new(encoder.symbol_data(&module[symbol]))),
            false => {
                Identity::Input { label: identities.label(module, symbol), state: identities.state(module, symbol) }
            }
        });
    }
    let head = encoder.writer.put(&Head { configuration, input, rows, symbols, records: encoder.records });
    encoder.writer.finish(PACK, head)
}

/// How many entries a pack has. With `is_thorough`, every chunk is checked.
pub fn count_entries(bytes: Storage, is_thorough: bool) -> Result<usize, Damage> {
    let container = Container::open(bytes, PACK)?;
    let head: Head = container.get(container.head)?;
    if is_thorough {
        let archives = head
            .rows
            .iter()
            .filter_map(|row| container.get(row.entry).map(|entry: Entry| entry.archive_bytes()).transpose());
        archives
            .chain(head.records.iter().copied().map(Ok))
            .try_for_each(|extent| container.locate(extent?).map(drop))?;
    }
    Ok(head.rows.len())
}
