//! An assembler for the text that GNU as and LLVM take, in AT&T's syntax and in Intel's.
//!
//! One pass over the statements writes all bytes of known size, and notes the rest: branches and padding, whose sizes
//! [`layout`] settles, and fields that depend on symbols, which [`relocate`] fills in or leaves to the linker.
//!
//! A statement of inline assembly is assembled twice. [`measure`] gives its function the bytes to set aside. If it has
//! anything to do with symbols or other sections, it is then [`enclosed`] and added to the module's text, where labels,
//! macros and sections mean what they would in one file. [`assemble`] makes the bytes that replace the first ones.

mod aliases;
mod att;
mod cursor;
mod data;
mod directives;
mod expression;
mod frames;
mod instruction;
mod intel;
mod layout;
mod macros;
mod relocate;
mod sections;
mod source;
mod symbols;

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use heddle_plugin::fragment::Fragment;
use rustc_hash::FxHashMap;

use self::cursor::Cursor;
pub use self::cursor::quoted;
use self::frames::Frames;
pub use self::frames::Rule;
use self::macros::{Conditional, Macro};
use self::sections::Sections;
use self::source::Input;
use self::symbols::Symbols;

/// The work that any text may cause, and that each of its bytes adds. A unit is about one byte read or written.
const BASE_BUDGET: u64 = 1 << 26;
const BUDGET_PER_BYTE: u64 = 256;

/// Reads the file that `.incbin` or `.include` names, or says why it cannot.
pub type Files<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>>;

type Result<T = (), E = String> = std::result::Result<T, E>;

/// What is wrong with a text, and where.
#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    /// From 1, in the statement of inline assembly if it is in one. For a macro, it is the line that uses it.
    pub line: u32,
    /// That line.
    pub text: String,
    /// The function of the [`enclosed`] statement that holds it.
    pub function: Option<String>,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, in line {} of ", self.message, self.line)?;
        match &self.function {
            Some(function) => write!(out, "the inline assembly in `{function}`")?,
            None => write!(out, "the assembly")?,
        }
        write!(out, ": `{}`", self.text)
    }
}

impl std::error::Error for Error {}

/// Assembles a module's text, which starts in `.text` and in AT&T's syntax.
pub fn assemble(text: &str, files: Files<'_>) -> Result<Fragment, Error> {
    let mut assembler = Assembler::new(text, Some(files), Definitions::default());
    let outcome = assembler.read().and_then(|()| assembler.lay_out()).and_then(|()| assembler.fragment());
    outcome.map_err(|message| assembler.error(message, text))
}

/// The macros and the named numbers that earlier text leaves for later text.
#[derive(Clone, Default)]
pub struct Definitions {
    macros: FxHashMap<String, Rc<Macro>>,
    numbers: FxHashMap<String, i64>,
}

impl Definitions {
    /// Those of a module's text, up to its first error, which [`assemble`] will report.
    pub fn of(text: &str) -> Self {
        let mut assembler = Assembler::new(text, None, Self::default());
        let _ = assembler.read();
        assembler.into_definitions()
    }
}

/// A statement of inline assembly, as its function sees it.
#[derive(Debug)]
pub struct Inline {
    pub bytes: Vec<u8>,
    /// The alignment that its start must have.
    pub align: u64,
    /// What it says of the function's frame, from each offset on.
    pub rules: Vec<(u32, Rule)>,
    /// Whether these bytes are all there is to it, so that it need not be [`enclosed`].
    pub is_complete: bool,
}

/// Assembles one statement of inline assembly as far as it can be by itself, and adds what it defines.
pub fn measure(text: &str, definitions: &mut Definitions) -> Result<Inline, Error> {
    let mut assembler = Assembler::new(text, None, std::mem::take(definitions));
    assembler.sections.begin_inline(String::new(), 0, 0);
    let inline = assembler.inline().map_err(|message| assembler.error(message, text));
    *definitions = assembler.into_definitions();
    inline
}

/// A [measured](measure) statement of `size` bytes, as the module's text must hold it.
pub fn enclosed(text: &str, function: &str, offset: u32, size: u32) -> String {
    format!("{BEGIN_INLINE} {}, {offset}, {size}\n{text}\n{END_INLINE}\n", quoted(function))
}

/// What [`enclosed`] was given.
pub struct Statement<'a> {
    pub text: &'a str,
    pub offset: u32,
    pub size: u32,
}

/// The text before the first [`enclosed`] statement, and those statements.
pub fn statements(text: &str) -> (&str, Vec<Statement<'_>>) {
    fn statement(enclosure: &str) -> Option<Statement<'_>> {
        let (head, rest) = enclosure.split_once('\n')?;
        let mut numbers = head.rsplit(", ").map(|number| number.parse().ok());
        Some(Statement {
            size: numbers.next()??,
            offset: numbers.next()??,
            text: rest.rsplit_once(END_INLINE)?.0.trim(),
        })
    }
    let mut pieces = text.split(BEGIN_INLINE);
    (pieces.next().unwrap_or_default(), pieces.filter_map(statement).collect())
}

const BEGIN_INLINE: &str = ".heddle_inline";
const END_INLINE: &str = ".heddle_end";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Att,
    Intel,
}

struct Assembler<'a> {
    /// `None` while a statement is only measured: its size must not depend on a file, which the cache does not see.
    files: Option<Files<'a>>,
    /// The text, and above it the macros and files that are being expanded.
    inputs: Vec<Input<'a>>,
    conditionals: Vec<Conditional>,
    definitions: Definitions,
    /// How many macros have been expanded.
    expansions: u32,
    /// Whether the text has used or changed a macro.
    has_macros: bool,
    syntax: Syntax,
    sections: Sections,
    symbols: Symbols,
    frames: Frames,
    /// The line of the text that is to blame for an error.
    line: u32,
    /// The lines that enclose each statement of inline assembly, and its function.
    enclosures: Vec<(std::ops::Range<u32>, String)>,
    budget: Cell<u64>,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a str, files: Option<Files<'a>>, definitions: Definitions) -> Self {
        Self {
            files,
            inputs: vec![Input::new(text.into(), 0)],
            conditionals: Vec::new(),
            definitions,
            expansions: 0,
            has_macros: false,
            syntax: Syntax::Att,
            sections: Sections::new(),
            symbols: Symbols::default(),
            frames: Frames::default(),
            line: 1,
            enclosures: Vec::new(),
            budget: Cell::new(BASE_BUDGET + BUDGET_PER_BYTE * text.len() as u64),
        }
    }

    /// Accounts for work that the size of the text does not bound.
    fn spend(&self, work: u64) -> Result {
        let left = self.budget.get().checked_sub(work);
        self.budget.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| "the text expands to too much".into())
    }

    fn read(&mut self) -> Result {
        let mut statement = String::new();
        while self.next_statement(&mut statement)? {
            self.statement(&mut Cursor::new(&statement))?;
        }
        if self.frames.is_open() { Err("`.cfi_startproc` has no `.cfi_endproc`".into()) } else { Ok(()) }
    }

    fn statement(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let is_skipped = self.is_skipping();
        while let Some(label) = cursor.label() {
            if !is_skipped {
                self.define_label(&label)?;
            }
        }
        if cursor.is_done() {
            return Ok(());
        }
        let start = *cursor;
        let name = cursor.name().unwrap_or_default();
        let keyword = name.to_ascii_lowercase();
        if self.conditional(&keyword, cursor)? || is_skipped {
            return Ok(());
        }
        if !name.is_empty() && cursor.eat("=") {
            self.assign(&name, cursor)?;
        } else if let Some(found) = self.definitions.macros.get(&keyword) {
            self.expand_macro(&found.clone(), cursor)?;
        } else if keyword.starts_with('.') {
            self.directive(&keyword, cursor)?;
        } else {
            *cursor = start;
            self.instruction(cursor)?;
        }
        cursor.finish()
    }

    fn inline(&mut self) -> Result<Inline> {
        self.read()?;
        let own = self.sections.end_inline()?;
        self.lay_out()?;
        let mut bytes = self.contents(own)?;
        let is_linked = self.sections.all.len() > own + 1 || !self.symbols.all.is_empty();
        let is_complete = !is_linked && !self.has_macros && self.sections.all[own].fixups.is_empty();
        for fixup in &self.sections.all[own].fixups {
            // A field that is wrong, or is not yet known, is dealt with when the module is assembled.
            let _ = self.apply(fixup, &mut bytes);
        }
        let rules = self.frames.loose.iter().map(|(mark, rule)| (self.sections.offset(*mark) as u32, rule.clone()));
        Ok(Inline { bytes, align: self.sections.all[own].align, rules: rules.collect(), is_complete })
    }

    fn into_definitions(mut self) -> Definitions {
        self.definitions.numbers.extend(self.symbols.numbers());
        self.definitions
    }

    fn error(&self, message: String, text: &str) -> Error {
        const SHOWN: usize = 120;
        let enclosure = self.enclosures.iter().find(|(lines, _)| lines.start < self.line && self.line < lines.end);
        let line = text.lines().nth(self.line as usize - 1).unwrap_or_default().trim();
        Error {
            message,
            line: self.line - enclosure.map_or(0, |(lines, _)| lines.start),
            text: line.chars().take(SHOWN).map(|letter| if letter.is_control() { ' ' } else { letter }).collect(),
            function: enclosure.map(|(_, function)| function.clone()),
        }
    }
}
