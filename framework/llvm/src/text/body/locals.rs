//! A function's `%` names, which values and blocks share.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use heddle_plugin::{Block, Value};
use rustc_hash::FxBuildHasher;

use crate::error::Result;
use crate::text::cursor::{Cursor, Name};

/// A larger table is dropped after its function, because clearing it would tax every later one.
const LARGEST_KEPT_TABLE: usize = 1024;

/// Set in a [`Local`] that indexes [`Locals::named`].
const NAMED: u32 = 1 << 31;

/// A name, defined or not.
#[derive(Clone, Copy)]
pub struct Local(u32);

#[derive(Clone, Copy)]
pub enum Meaning {
    Unknown,
    Value(Value),
    /// Used, but not yet defined. This reserved value stands in for it.
    Expected(Value),
    Block(Block),
}

struct Named {
    /// Its part of [`Locals::spellings`].
    start: u32,
    len: u32,
    /// Whether it is a number that is too large to index by.
    is_number: bool,
    meaning: Meaning,
}

#[derive(Default)]
pub struct Locals {
    numbered: Vec<Meaning>,
    /// Numbers from here up are looked up like names, so that memory stays in proportion to the text.
    number_limit: u32,
    /// The number that the next value or block without a name gets.
    next_number: u32,
    named: Vec<Named>,
    spellings: Vec<u8>,
    table: HashTable<u32>,
}

impl Locals {
    /// Starts on a function with this many bytes of text.
    pub fn reset(&mut self, length: usize) {
        self.numbered.clear();
        (self.number_limit, self.next_number) = (length as u32 / 4 + 1024, 0);
        self.named.clear();
        self.spellings.clear();
        if self.table.capacity() > LARGEST_KEPT_TABLE {
            self.table = HashTable::with_capacity(LARGEST_KEPT_TABLE / 4);
        }
        self.table.clear();
    }

    /// Consumes a name that starts at `at`, after any sigil.
    #[inline(always)]
    pub fn read(&mut self, input: &mut Cursor<'_>, at: usize) -> Result<Local> {
        match input.digits_at(at) {
            Some((number, end)) if number < self.number_limit.into() => {
                input.seek(end);
                Ok(Local(number as u32))
            }
            _ => self.read_text(input, at),
        }
    }

    fn read_text(&mut self, input: &mut Cursor<'_>, at: usize) -> Result<Local> {
        Ok(self.find(&input.name_at(at)?))
    }

    /// A number that is small enough to index by.
    #[inline(always)]
    pub fn numbered(&self, number: u32) -> Option<Local> {
        (number < self.number_limit).then_some(Local(number))
    }

    #[inline]
    pub fn find(&mut self, name: &Name<'_>) -> Local {
        match *name {
            Name::Number(number) if number < self.number_limit => Local(number),
            Name::Number(number) => self.intern(&number.to_le_bytes(), true),
            Name::Text(ref text) => self.intern(text, false),
        }
    }

    fn intern(&mut self, text: &[u8], is_number: bool) -> Local {
        let (named, spellings) = (&self.named, &self.spellings);
        let spelling = |index: &u32| named[*index as usize].spelling(spellings);
        let is_same = |index: &u32| spelling(index) == text && named[*index as usize].is_number == is_number;
        let entry =
            self.table.entry(FxBuildHasher.hash_one(text), is_same, |index| FxBuildHasher.hash_one(spelling(index)));
        let index = *entry.or_insert(named.len() as u32).get();
        if index as usize == named.len() {
            let (start, len) = (spellings.len() as u32, text.len() as u32);
            self.named.push(Named { start, len, is_number, meaning: Meaning::Unknown });
            self.spellings.extend_from_slice(text);
        }
        Local(index | NAMED)
    }

    /// The name of a value or block that is written without one.
    pub fn implicit(&mut self) -> Local {
        self.find(&Name::Number(self.next_number))
    }

    #[inline(always)]
    pub fn get(&self, Local(index): Local) -> Meaning {
        match self.numbered.get(index as usize) {
            Some(&meaning) => meaning,
            None => self.named.get((index ^ NAMED) as usize).map_or(Meaning::Unknown, |named| named.meaning),
        }
    }

    /// Gives a name a meaning, and returns the old one.
    #[inline(always)]
    pub fn set(&mut self, Local(index): Local, meaning: Meaning) -> Meaning {
        let is_definition = !matches!(meaning, Meaning::Expected(_));
        if index & NAMED != 0 {
            let named = &mut self.named[(index ^ NAMED) as usize];
            if named.is_number
                && is_definition
                && let Some(&bytes) = named.spelling(&self.spellings).first_chunk()
            {
                self.next_number = u32::from_le_bytes(bytes).saturating_add(1);
            }
            return std::mem::replace(&mut named.meaning, meaning);
        }
        if is_definition {
            self.next_number = index + 1;
        }
        if index as usize == self.numbered.len() {
            self.numbered.push(meaning);
            return Meaning::Unknown;
        }
        if index as usize > self.numbered.len() {
            self.numbered.resize(index as usize + 1, Meaning::Unknown);
        }
        std::mem::replace(&mut self.numbered[index as usize], meaning)
    }

    /// The text of a name that is not a number.
    pub fn text(&self, Local(index): Local) -> Option<&[u8]> {
        let named = self.named.get((index ^ NAMED) as usize).filter(|named| !named.is_number)?;
        Some(named.spelling(&self.spellings))
    }
}

impl Named {
    #[inline]
    fn spelling<'s>(&self, spellings: &'s [u8]) -> &'s [u8] {
        &spellings[self.start as usize..][..self.len as usize]
    }
}
