//! Sections, and the directives that choose one.
//!
//! A section is bytes of known size, and beside them a list of [`Item`]s, whose sizes are settled later. Until then a
//! place is a [`Mark`]: a number of bytes and a number of items.

use heddle_plugin::fragment::Home;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::layout::Item;
use super::relocate::Fixup;
use super::{Assembler, Result};

pub const MAX_ALIGN: u64 = 1 << 30;

const SHT_PROGBITS: u32 = 1;
const SHT_NOTE: u32 = 7;
pub const SHT_NOBITS: u32 = 8;
const SHT_INIT_ARRAY: u32 = 14;
const SHT_FINI_ARRAY: u32 = 15;
const SHT_PREINIT_ARRAY: u32 = 16;
const SHT_X86_64_UNWIND: u32 = 0x7000_0001;

const WRITE: u64 = 1;
const ALLOC: u64 = 2;
pub const EXECUTE: u64 = 4;
const MERGE: u64 = 0x10;
const STRINGS: u64 = 0x20;
pub const TLS: u64 = 0x400;
const RETAIN: u64 = 0x20_0000;
const EXCLUDE: u64 = 0x8000_0000;

/// What a section is if its name is one of these, alone or before a dot.
const USUAL: [(&str, u32, u64); 13] = [
    (".text", SHT_PROGBITS, ALLOC | EXECUTE),
    (".init", SHT_PROGBITS, ALLOC | EXECUTE),
    (".fini", SHT_PROGBITS, ALLOC | EXECUTE),
    (".rodata", SHT_PROGBITS, ALLOC),
    (".data", SHT_PROGBITS, ALLOC | WRITE),
    (".bss", SHT_NOBITS, ALLOC | WRITE),
    (".tdata", SHT_PROGBITS, ALLOC | WRITE | TLS),
    (".tbss", SHT_NOBITS, ALLOC | WRITE | TLS),
    (".init_array", SHT_INIT_ARRAY, ALLOC | WRITE),
    (".fini_array", SHT_FINI_ARRAY, ALLOC | WRITE),
    (".preinit_array", SHT_PREINIT_ARRAY, ALLOC | WRITE),
    (".eh_frame", SHT_X86_64_UNWIND, ALLOC),
    (".note", SHT_NOTE, 0),
];

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub section: usize,
    pub bytes: usize,
    pub items: usize,
}

/// What tells one section from another.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub struct Key {
    pub name: String,
    pub home: Home,
    pub subsection: u64,
}

#[derive(Default)]
pub struct Section {
    pub key: Key,
    pub kind: u32,
    pub flags: u64,
    pub entry_size: u64,
    pub align: u64,
    pub bytes: Vec<u8>,
    pub items: Vec<Item>,
    /// The total size of the first so many items, once the layout has begun.
    pub growth: Vec<u64>,
    pub fixups: Vec<Fixup>,
    /// For a statement of inline assembly: the bytes that its function has set aside.
    pub reserved: Option<u64>,
    /// A line that names it.
    pub line: u32,
}

impl Section {
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.growth[self.items.len()]
    }
}

pub struct Sections {
    pub all: Vec<Section>,
    by_key: FxHashMap<Key, usize>,
    current: usize,
    previous: usize,
    /// What `.pushsection` has saved of those two.
    stack: Vec<(usize, usize)>,
    /// The section of the statement of inline assembly that is being read.
    inline: Option<usize>,
}

fn usual(name: &str) -> (u32, u64) {
    let is_in = |family: &str| name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    USUAL.iter().find(|known| is_in(known.0)).map_or((SHT_PROGBITS, 0), |&(_, kind, flags)| (kind, flags))
}

impl Sections {
    pub fn new() -> Self {
        let (all, by_key, stack) = Default::default();
        let mut sections = Self { all, by_key, current: 0, previous: 0, stack, inline: None };
        sections.enter_usual(".text", 0);
        sections
    }

    pub fn current(&mut self) -> &mut Section {
        &mut self.all[self.current]
    }

    pub fn is_in_inline(&self) -> bool {
        self.inline == Some(self.current)
    }

    pub fn mark(&self) -> Mark {
        let section = &self.all[self.current];
        Mark { section: self.current, bytes: section.bytes.len(), items: section.items.len() }
    }

    /// Where a mark stands in the layout so far.
    pub fn offset(&self, mark: Mark) -> u64 {
        mark.bytes as u64 + self.all[mark.section].growth[mark.items]
    }

    /// `None` if it is not known, or not yet.
    pub fn distance(&self, start: Mark, end: Mark) -> Option<i64> {
        if start.section != end.section {
            return None;
        }
        if start.items == end.items {
            return Some(end.bytes as i64 - start.bytes as i64);
        }
        let is_laid_out = !self.all[start.section].growth.is_empty();
        is_laid_out.then(|| self.offset(end) as i64 - self.offset(start) as i64)
    }

    /// The same, or the distance between two statements of one function. It must not decide the size of anything.
    pub fn final_distance(&self, start: Mark, end: Mark) -> Option<i64> {
        match (&self.all[start.section].key.home, &self.all[end.section].key.home) {
            (Home::Inline(first, from), Home::Inline(second, to)) if first == second => {
                Some(i64::from(*to) + self.offset(end) as i64 - i64::from(*from) - self.offset(start) as i64)
            }
            _ => self.distance(start, end),
        }
    }

    fn switch(&mut self, section: usize) {
        self.previous = std::mem::replace(&mut self.current, section);
    }

    /// Makes a section current. The first mention of it says what it is.
    fn enter(&mut self, section: Section) {
        // Inline assembly takes its function to be in `.text`.
        let is_text = section.key == Key { name: ".text".into(), ..Key::default() };
        let index = self.inline.filter(|_| is_text).unwrap_or_else(|| {
            *self.by_key.entry(section.key.clone()).or_insert_with(|| {
                self.all.push(Section { align: 1, ..section });
                self.all.len() - 1
            })
        });
        self.switch(index);
    }

    pub fn enter_usual(&mut self, name: &str, subsection: u64) {
        let ((kind, flags), home) = (usual(name), Home::Plain);
        self.enter(Section { key: Key { name: name.into(), home, subsection }, kind, flags, ..Section::default() });
    }

    pub fn enter_subsection(&mut self, subsection: u64) {
        let (inline, Section { key, kind, flags, entry_size, .. }) = (self.inline, &self.all[self.current]);
        match inline {
            Some(own) if subsection == 0 && key.name == ".text" => self.switch(own),
            _ => {
                let key = Key { name: key.name.clone(), home: self.group(), subsection };
                self.enter(Section { key, kind: *kind, flags: *flags, entry_size: *entry_size, ..Section::default() });
            }
        }
    }

    /// The home of another section in the current one's group.
    fn group(&self) -> Home {
        match &self.all[self.current].key.home {
            Home::Inline(function, _) => Home::GroupOf(function.clone()),
            home => home.clone(),
        }
    }

    pub fn back(&mut self) {
        self.switch(self.previous);
    }

    pub fn push(&mut self) {
        self.stack.push((self.current, self.previous));
    }

    pub fn pop(&mut self) -> Result {
        (self.current, self.previous) = self.stack.pop().ok_or("`.popsection` has no `.pushsection`")?;
        Ok(())
    }

    pub fn begin_inline(&mut self, function: String, offset: u32, size: u64) {
        let key = Key { name: ".text".into(), home: Home::Inline(function, offset), subsection: 0 };
        let (kind, flags) = usual(&key.name);
        self.all.push(Section { key, kind, flags, align: 1, reserved: Some(size), ..Section::default() });
        (self.current, self.previous) = (self.all.len() - 1, self.all.len() - 1);
        self.inline = Some(self.current);
    }

    /// Returns the statement's own section.
    pub fn end_inline(&mut self) -> Result<usize> {
        let own = self.inline.take().filter(|&own| own == self.current);
        (self.current, self.previous) = (0, 0);
        own.ok_or_else(|| "inline assembly must end in the section that it began in".into())
    }
}

impl Assembler<'_> {
    /// `.section name, "flags", @type, entry size, group, comdat`.
    pub(super) fn section(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let name = section_name(cursor)?;
        let (kind, flags) = usual(&name);
        let key = Key { name, ..Key::default() };
        let mut section = Section { key, kind, flags, line: self.line, ..Section::default() };
        let mut has_more = cursor.eat(",");
        if has_more && !cursor.is_at("\"") {
            section.key.subsection = self.count(cursor)?;
            has_more = cursor.eat(",");
        }
        let letters = if has_more { cursor.text()? } else { String::new() };
        for letter in letters.chars() {
            section.flags |= match letter {
                'a' => ALLOC,
                'w' => WRITE,
                'x' => EXECUTE,
                'M' => MERGE,
                'S' => STRINGS,
                'T' => TLS,
                'R' => RETAIN,
                'e' => EXCLUDE,
                'G' | '?' => 0,
                _ => return Err(format!("the section flag `{letter}` is not supported")),
            };
        }
        if cursor.eat(",") {
            cursor.take_while(|letter| matches!(letter, '@' | '%'));
            section.kind = match &*cursor.name()? {
                "progbits" => SHT_PROGBITS,
                "nobits" => SHT_NOBITS,
                "note" => SHT_NOTE,
                "init_array" => SHT_INIT_ARRAY,
                "fini_array" => SHT_FINI_ARRAY,
                "preinit_array" => SHT_PREINIT_ARRAY,
                "unwind" => SHT_X86_64_UNWIND,
                other => return Err(format!("the section type `{other}` is not supported")),
            };
        }
        if letters.contains('M') {
            cursor.expect(",")?;
            section.entry_size = self.count(cursor)?;
        }
        if letters.contains('G') {
            cursor.expect(",")?;
            section.key.home = Home::Group(section_name(cursor)?);
            if !cursor.eat(",") || !cursor.eat_word("comdat") {
                return Err("a section group that is not `comdat` is not supported".into());
            }
        } else if letters.contains('?') {
            section.key.home = self.sections.group();
        }
        // To join what `unique` would keep apart only lets a linker discard less.
        if cursor.eat(",") {
            cursor.expect("unique").and_then(|()| cursor.expect(","))?;
            self.count(cursor)?;
        }
        let stated = (section.flags, section.key.name.clone());
        self.sections.enter(section);
        let known = &mut self.sections.current().flags;
        *known |= stated.0 & RETAIN;
        if !letters.is_empty() && (*known ^ stated.0) & !RETAIN != 0 {
            return Err(format!("the section `{}` had other flags before", stated.1));
        }
        Ok(())
    }
}

fn section_name(cursor: &mut Cursor<'_>) -> Result<String> {
    if cursor.is_at("\"") {
        return cursor.text();
    }
    match cursor.take_while(|letter| letter > ' ' && letter != ',') {
        "" => Err(cursor.expected("a name")),
        name => Ok(name.into()),
    }
}
