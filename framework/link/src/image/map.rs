//! Decides where in an image everything goes.
//!
//! ```text
//! headers | code, PLT | read-only data, unwind tables, constructors, TLS template, GOT | data, bss
//! ```
//!
//! A symbol that is not reached directly has an entry in both the GOT and the PLT. Thread-local sections lie in a block
//! of their own, and their offsets count from its start.

use std::ops::{Index, Range};

use heddle_plugin::code::RelocKind;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::layout::{DEFAULT_PRIORITY, Definition, Layout, Section, SectionKind, SymbolType, Target, is_in_family};
use crate::machine::{Referent, Runtime};

/// Two words: enough for the argument of `__tls_get_addr`.
const GOT_ENTRY_SIZE: usize = 16;

/// The output sections, in order of address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Output {
    Headers,
    Text,
    ReadOnly,
    EhFrame,
    PreinitArray,
    InitArray,
    FiniArray,
    TlsData,
    Got,
    Data,
    Bss,
    /// These two take no room in the image.
    TlsBss,
    NotLoaded,
}

impl Output {
    pub fn of(kind: SectionKind) -> Self {
        use SectionKind::*;
        match kind {
            Code => Self::Text,
            ReadOnly | ReadOnlyZeros | Strings | RelRo | Note => Self::ReadOnly,
            EhFrame => Self::EhFrame,
            PreinitArray => Self::PreinitArray,
            InitArray => Self::InitArray,
            FiniArray => Self::FiniArray,
            TlsData => Self::TlsData,
            Data => Self::Data,
            Bss => Self::Bss,
            TlsBss => Self::TlsBss,
            Debug | DebugStrings | DebugNote => Self::NotLoaded,
        }
    }
}

/// Does what a linker does to sections by their names: those of one name get the same permissions, and `.ctors` and
/// `.dtors`, which run backwards, become parts of `.init_array` and `.fini_array`.
pub fn merge_sections(layout: &mut Layout) -> Result<(), Error> {
    let mut kinds: FxHashMap<String, SectionKind> = FxHashMap::default();
    for section in &mut layout.sections {
        let (name, is_constructors) = (&*section.name, is_in_family(&section.name, ".ctors"));
        if is_constructors || is_in_family(name, ".dtors") {
            section.kind = if is_constructors { SectionKind::InitArray } else { SectionKind::FiniArray };
            for relocation in &mut section.relocations {
                relocation.offset = section.size.saturating_sub(relocation.offset + 8);
            }
        } else if section.kind == SectionKind::ReadOnly && is_in_family(name, ".text") {
            // Constants there are instructions. Their zeros must not be taken for padding.
            section.pieces.insert(0, (0, vec![0; section.size as usize].into()));
            section.kind = SectionKind::Code;
        } else if name == ".init" || name == ".fini" {
            return Err(Error::new(format!("code in the section `{name}` cannot be run in memory")));
        } else if has_bounds(section) {
            let kind = kinds.entry(name.to_owned()).or_insert(section.kind);
            let mixed = || Error::new(format!("the section `{name}` holds things that cannot lie together in memory"));
            *kind = kind.merge(section.kind).ok_or_else(mixed)?;
        }
    }
    for section in layout.sections.iter_mut().filter(|section| has_bounds(section)) {
        section.kind = kinds[&*section.name];
    }
    Ok(())
}

/// Whether a program could name its start and its end.
fn has_bounds(section: &Section) -> bool {
    !section.name.starts_with('.')
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: usize,
    pub align: usize,
}

impl Extent {
    const EMPTY: Self = Extent { size: 0, align: 1 };

    fn take(&mut self, size: usize, align: usize) -> usize {
        let offset = self.size.next_multiple_of(align);
        *self = Extent { size: offset + size, align: self.align.max(align) };
        offset
    }
}

/// Offsets in an image. Indexing gives those of an output section.
pub struct MemoryMap {
    pub image: Extent,
    /// The pages that are sealed once the image is linked.
    pub executable: Range<usize>,
    pub read_only: Range<usize>,
    /// Each thread's block, which starts as a copy of [`Output::TlsData`].
    pub tls_block: Extent,
    pub section_offsets: Vec<usize>,
    /// By symbol; meaningful for common symbols only.
    pub common_offsets: Vec<usize>,
    outputs: [Range<usize>; Output::NotLoaded as usize + 1],
    /// By symbol, its number in the PLT and the GOT.
    entries: Vec<Option<u32>>,
    plt: usize,
    plt_entry_size: usize,
}

impl MemoryMap {
    /// The layout's sections have been [merged](merge_sections). `headers` is 0 unless the image is to be a file.
    pub fn new(layout: &Layout, runtime: &Runtime, page: usize, headers: usize) -> Self {
        let (entries, entry_count) = number_entries(layout, runtime);
        let plt_entry_size = runtime.plt_entry_size;
        // The last is for `__dso_handle`.
        let got_size = (entry_count + 1) * GOT_ENTRY_SIZE;
        let (order, mut section_offsets) = (link_order(layout), vec![0; layout.sections.len()]);
        let mut place = |extent: &mut Extent, output: Output| {
            let mut start = None;
            for &(_, _, index) in order.iter().filter(|row| row.0 == output) {
                let section = &layout.sections[index];
                // The unwinder reads up to a zero length.
                let terminator = if output == Output::EhFrame { 4 } else { 0 };
                section_offsets[index] = extent.take(section.size as usize + terminator, section.align as usize);
                start.get_or_insert(section_offsets[index]);
            }
            start.unwrap_or(extent.size)..extent.size
        };
        let mut outputs: [Range<usize>; _] = Default::default();
        let mut tls_block = Extent::EMPTY;
        let tls_data_size = place(&mut tls_block, Output::TlsData).end;
        place(&mut tls_block, Output::TlsBss);

        let mut image = Extent { size: headers, align: page };
        outputs[Output::Headers as usize] = 0..headers;
        let text = place(&mut image, Output::Text).start;
        let plt = image.take(entry_count * plt_entry_size, plt_entry_size);
        outputs[Output::Text as usize] = text..image.size;

        let mut place_read_only = |image: &mut Extent| {
            use Output::*;
            for output in [ReadOnly, EhFrame, PreinitArray, InitArray, FiniArray] {
                outputs[output as usize] = place(image, output);
            }
            outputs[TlsData as usize] = image.take(tls_data_size, tls_block.align)..image.size;
            outputs[Got as usize] = image.take(got_size, GOT_ENTRY_SIZE)..image.size;
        };
        // Tiny JIT code shares one page with its constants, and so saves a page and a system call.
        let (executable, mut code_end) = (headers..image.size.next_multiple_of(page), image);
        place_read_only(&mut image);
        if image.size > page {
            code_end.take(0, page);
            image = code_end;
            place_read_only(&mut image);
        }
        // Resolvers run once the pages are sealed, and their results have yet to be stored in the GOT.
        let read_only = executable.end..image.take(0, page);
        if layout.symbols.iter().any(|symbol| symbol.kind == SymbolType::Ifunc) {
            outputs[Output::Got as usize] = image.take(got_size, GOT_ENTRY_SIZE)..image.size;
        }

        outputs[Output::Data as usize] = place(&mut image, Output::Data);
        let bss = place(&mut image, Output::Bss).start;
        let common_offsets = (layout.symbols.iter())
            .map(|symbol| match symbol.definition {
                Definition::Common { align } => image.take(symbol.size as usize, align as usize),
                _ => 0,
            })
            .collect();
        outputs[Output::Bss as usize] = bss..image.size;
        MemoryMap {
            image,
            executable,
            read_only,
            tls_block,
            section_offsets,
            common_offsets,
            outputs,
            entries,
            plt,
            plt_entry_size,
        }
    }

    /// The offsets of a symbol's entries in the PLT and in the GOT.
    pub fn entries(&self, symbol: usize) -> Option<(usize, usize)> {
        let number = self.entries[symbol]? as usize;
        Some((self.plt + number * self.plt_entry_size, self[Output::Got].start + number * GOT_ENTRY_SIZE))
    }

    /// The offset of `__dso_handle`.
    pub fn handle(&self) -> usize {
        self[Output::Got].end - GOT_ENTRY_SIZE
    }
}

impl Index<Output> for MemoryMap {
    type Output = Range<usize>;

    fn index(&self, output: Output) -> &Range<usize> {
        &self.outputs[output as usize]
    }
}

/// Each section's output, its rank there and its index, sorted. Constructors and destructors rank by the priority that
/// ends their section's name, and any other lies with the first section of its name.
fn link_order(layout: &Layout) -> Vec<(Output, usize, usize)> {
    let (mut order, mut first_of_name) = (Vec::with_capacity(layout.sections.len()), FxHashMap::default());
    for (index, section) in layout.sections.iter().enumerate() {
        let output = Output::of(section.kind);
        let rank = if matches!(output, Output::InitArray | Output::FiniArray) {
            let counts_down = section.name.starts_with(".ctors") || section.name.starts_with(".dtors");
            match section.name.rsplit('.').next().and_then(|end| end.parse::<usize>().ok()) {
                Some(number) if counts_down => (DEFAULT_PRIORITY as usize).saturating_sub(number),
                Some(number) => number,
                None => usize::MAX,
            }
        } else if has_bounds(section) {
            *first_of_name.entry(&*section.name).or_insert(index)
        } else {
            index
        };
        order.push((output, rank, index));
    }
    order.sort_unstable();
    order
}

/// By section, how many others come before it.
pub fn positions(layout: &Layout) -> Vec<usize> {
    let mut positions = vec![0; layout.sections.len()];
    for (position, (_, _, section)) in link_order(layout).into_iter().enumerate() {
        positions[section] = position;
    }
    positions
}

fn number_entries(layout: &Layout, runtime: &Runtime) -> (Vec<Option<u32>>, usize) {
    let mut needed: Vec<bool> =
        layout.symbols.iter().map(|symbol| !symbol.is_defined() || symbol.kind == SymbolType::Ifunc).collect();
    for relocation in layout.sections.iter().flat_map(|section| &section.relocations) {
        if let (Target::Symbol(symbol), true) = (relocation.target, goes_through_got(relocation.kind, runtime)) {
            needed[symbol.index()] = true;
        }
    }
    let mut count = 0..;
    let entries = needed.into_iter().map(|needed| if needed { count.next() } else { None }).collect();
    (entries, count.start as usize)
}

pub(super) fn goes_through_got(kind: RelocKind, runtime: &Runtime) -> bool {
    kind.is_relaxable()
        || matches!(kind, RelocKind::Got32 | RelocKind::TlsGeneralDynamic32)
        || (runtime.referent)(kind) == Some(Referent::GotEntry)
}
