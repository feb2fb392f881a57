//! The stored form of a module's debug information. It is part of the saved format.

use heddle_ir::debug::{Attribute, DebugInfo, Entry, SourceFunction};
use heddle_plugin::{Scope, Symbol};
use rkyv::{Archive, Deserialize, Serialize};

use super::{Damage, Decoder, Encoder};

#[derive(Archive, Serialize, Deserialize)]
pub struct StoredDebugInfo {
    language: u16,
    directory: String,
    entries: Vec<StoredEntry>,
    /// A scope, an entry and the entries of its locals.
    functions: Vec<(u32, u32, Vec<u32>)>,
    /// A scope and a function.
    scopes: Vec<(u32, u32)>,
    /// A symbol and an entry.
    globals: Vec<(u32, u32)>,
}

#[derive(Archive, Serialize, Deserialize)]
struct StoredEntry {
    tag: u16,
    attributes: Vec<(u16, StoredAttribute)>,
    parent: Option<u32>,
    members: Vec<u32>,
}

#[derive(Archive, Serialize, Deserialize)]
enum StoredAttribute {
    Flag,
    Unsigned(u64),
    Signed(i64),
    Text(Box<str>),
    Entry(u32),
}

/// Converts between the two forms of an entry, which have the same shape.
macro_rules! convert_entry {
    ($entry:expr, $from:ident => $to:ident in $container:ident) => {{
        let convert = |(name, value)| match value {
            $from::Flag => (name, $to::Flag),
            $from::Unsigned(number) => (name, $to::Unsigned(number)),
            $from::Signed(number) => (name, $to::Signed(number)),
            $from::Text(text) => (name, $to::Text(text)),
            $from::Entry(entry) => (name, $to::Entry(entry)),
        };
        let entry = $entry;
        let attributes = entry.attributes.into_iter().map(convert).collect();
        $container { tag: entry.tag, attributes, parent: entry.parent, members: entry.members }
    }};
}

impl StoredDebugInfo {
    /// The symbols that are to be saved must have their numbers already.
    pub fn new(debug: &DebugInfo, encoder: &mut Encoder) -> Self {
        let mut scopes: Vec<(Scope, u32)> = debug.scopes.iter().map(|(&scope, &function)| (scope, function)).collect();
        scopes.sort_by_key(|&(scope, function)| (function, scope.info().file, scope.info().directory));
        let function = |source: &SourceFunction| {
            (encoder.record_number(source.scope.to_raw()), source.entry, source.locals.clone())
        };
        Self {
            language: debug.language,
            directory: debug.directory.clone(),
            entries: debug
                .entries
                .iter()
                .map(|entry| convert_entry!(entry.clone(), Attribute => StoredAttribute in StoredEntry))
                .collect(),
            functions: debug.functions.iter().map(function).collect(),
            scopes: scopes
                .into_iter()
                .map(|(scope, function)| (encoder.record_number(scope.to_raw()), function))
                .collect(),
            globals: debug
                .globals
                .iter()
                .filter_map(|&(symbol, entry)| Some((encoder.known_number(symbol)?, entry)))
                .collect(),
        }
    }

    pub fn decode(self, decoder: &Decoder<'_, impl Fn(u32) -> Option<Symbol>>) -> Result<DebugInfo, Damage> {
        let scope = |number| decoder.records.get(number).map(Scope::from_raw);
        let function = |(number, entry, locals)| Ok(SourceFunction { scope: scope(number)?, entry, locals });
        let debug = DebugInfo {
            language: self.language,
            directory: self.directory,
            entries: self
                .entries
                .into_iter()
                .map(|entry| convert_entry!(entry, StoredAttribute => Attribute in Entry))
                .collect(),
            functions: self.functions.into_iter().map(function).collect::<Result<_, _>>()?,
            scopes: self
                .scopes
                .into_iter()
                .map(|(number, function)| Ok((scope(number)?, function)))
                .collect::<Result<_, _>>()?,
            globals: self
                .globals
                .into_iter()
                .filter_map(|(symbol, entry)| Some((decoder.symbol(symbol).ok()?, entry)))
                .collect(),
            ..DebugInfo::default()
        };
        if debug.is_sound() { Ok(debug) } else { Err(Damage::Malformed) }
    }
}
