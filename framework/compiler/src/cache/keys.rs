//! Digests of all that can change a function's code, and of nothing that cannot.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io;
use std::sync::OnceLock;

use heddle_ir::host::Usage;
use heddle_ir::lasting::SymbolItem;
use heddle_ir::{Definition, Module, SymbolData, Target, records};
use heddle_plugin::abi::{IGNORED_RESULT, Record};
use heddle_plugin::{Linkage, Opcode, Symbol, SymbolFlags};
use object::{Object, read::elf::ElfFile64};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_128;

use crate::artifact::Summary;
use crate::pipeline::Pipeline;
use crate::plugins::Plugin;
use crate::system::{map, own_file};
use crate::unit::Unit;

/// What a function's result depends on. The parts are apart so that a miss can be explained.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    /// Its [label](Identities::label).
    pub function: u128,
    /// Its own code.
    pub body: u128,
    /// The symbols that it names, and what it may know of its callees.
    pub context: u128,
}

/// Gathers what is hashed, because one call of the hash function costs far less than many.
#[derive(Default)]
struct Digest(SmallVec<[u8; 512]>);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        if bytes.len() > 256 { self.write_u128(xxh3_128(bytes)) } else { self.0.extend_from_slice(bytes) }
    }

    fn finish(&self) -> u64 {
        self.end() as u64
    }
}

impl Digest {
    fn of(value: impl Hash) -> u128 {
        Self::default().add(value).end()
    }

    fn add(&mut self, value: impl Hash) -> &mut Self {
        value.hash(self);
        self
    }

    fn add_all(&mut self, values: impl Iterator<Item: Hash>) -> &mut Self {
        let count = values.map(|value| value.hash(self)).count();
        self.add(count)
    }

    fn end(&self) -> u128 {
        xxh3_128(&self.0)
    }
}

/// The digest of Heddle's build, the pipeline, its options, and the module's own facts.
pub fn configuration(pipeline: &Pipeline, module: &Module) -> io::Result<u128> {
    let Pipeline { options, plugins, steps, .. } = pipeline;
    let mut digest = Digest::default();
    digest.add(build()?).add((options.level, options.size_level, options.passes.is_some(), options.verify_each));
    digest.add((pipeline.largest_callee, pipeline.largest_sole_callee));
    digest.add((&module.triple, &module.data_layout, &module.flags));
    digest.add_all(module.lasting.iter().map(|component| records::digest(component.record)));
    // Inline assembly may use its macros.
    digest.add(&module.assembly);
    digest.add_all(steps.iter().map(|step| (step.stage, step.from_level, step.cleans_up_after, step.analyses.len())));
    // A hit does not pass the gate again.
    digest.add_all(plugins.passes.iter().filter(|pass| !pass.is_target()).flat_map(|pass| &pass.accepts));
    for id in pipeline.passes(0..steps.len()) {
        let pass = pipeline.pass(id);
        digest.add((&pass.name, pass.is_first_party, &pipeline.configured[id].settings));
        // A result with remarks is not stored, so a hit must be one that had none of those that are wanted.
        digest.add(pipeline.configured[id].remarks);
        if let Plugin::Library { digest: contents, .. } = plugins.plugin_of(id) {
            digest.add(contents);
        }
        // Heddle's own passes never ask for the file's name.
        digest.add((!pass.is_first_party).then_some(&module.source_file));
    }
    Ok(digest.end())
}

/// The digest of what the files that passes read hold just now.
pub fn input_files(pipeline: &Pipeline) -> u128 {
    let contents = pipeline.input_files().map(|path| fs::read(path).ok().map(|contents| xxh3_128(&contents)));
    Digest::default().add_all(contents).end()
}

/// The build id of the file that holds this code or, if it has none, that file's digest.
fn build() -> io::Result<u128> {
    static BUILD: OnceLock<Option<u128>> = OnceLock::new();
    let identify = || {
        let file = map(&File::open(own_file()).ok()?).ok()?;
        let id = ElfFile64::<object::Endianness>::parse(&**file).ok().and_then(|elf| elf.build_id().ok().flatten());
        Some(xxh3_128(id.unwrap_or(&file)))
    };
    BUILD.get_or_init(identify).ok_or_else(|| io::Error::other("Heddle cannot read its own file, to tell builds apart"))
}

pub fn item_digest(item: &SymbolItem) -> [u128; 2] {
    [item.spec.record, item.record].map(records::digest)
}

/// How the symbols that a phase starts with are known from one run to the next.
pub struct Identities {
    labels: Vec<u128>,
    states: Vec<u128>,
    by_label: FxHashMap<u128, Symbol>,
}

impl Identities {
    /// In a late phase, what has been inferred of a function is as much part of it as its signature.
    pub fn new(unit: &Unit<'_>, late_summaries: &[OnceLock<Summary>]) -> Self {
        let (module, count) = (&unit.module, unit.order.len());
        let by_label = FxHashMap::with_capacity_and_hasher(count, Default::default());
        let mut identities = Self { labels: vec![0; count], states: Vec::new(), by_label };
        let mut copies = FxHashMap::<u128, u128>::default();
        for &symbol in &unit.order {
            let SymbolData { name, info, definition, .. } = &module[symbol];
            let is_anonymous = info.linkage == Linkage::Private && info.flags.contains(SymbolFlags::CONSTANT);
            let label = match definition {
                Definition::Data(data) if is_anonymous && data.relocs.is_empty() => {
                    let contents = Digest::of((info, &data.runs));
                    contents.wrapping_add(*copies.entry(contents).and_modify(|earlier| *earlier += 1).or_default())
                }
                _ => xxh3_128(name.as_bytes()),
            };
            identities.labels[symbol.index()] = label;
            identities.by_label.insert(label, symbol);
        }
        let state = |(symbol, _): (Symbol, _)| {
            let summary = late_summaries.get(symbol.index()).and_then(OnceLock::get);
            identities
                .describe(module, symbol)
                .add(summary.map(|summary| (summary.inferred, &summary.findings)))
                .add(summary.map(|summary| (summary.usage.ignored & !IGNORED_RESULT, &summary.usage.by_value)))
                .end()
        };
        identities.states = module.symbols().map(state).collect();
        identities
    }

    /// Whether a pass has added the symbol during this phase.
    pub fn is_new(&self, symbol: Symbol) -> bool {
        symbol.index() >= self.labels.len()
    }

    /// Which symbol it is: the digest of its name or, for a private constant, whose name is only a number, its contents.
    pub fn label(&self, module: &Module, symbol: Symbol) -> u128 {
        self.labels.get(symbol.index()).copied().unwrap_or_else(|| xxh3_128(module[symbol].name.as_bytes()))
    }

    /// The digest of all that a pass can learn of it.
    pub fn state(&self, module: &Module, symbol: Symbol) -> u128 {
        self.states.get(symbol.index()).copied().unwrap_or_else(|| self.describe(module, symbol).end())
    }

    /// The symbol with that label, if it is still in that state.
    pub fn find(&self, label: u128, state: u128) -> Option<Symbol> {
        self.by_label.get(&label).copied().filter(|symbol| self.states[symbol.index()] == state)
    }

    fn describe(&self, module: &Module, symbol: Symbol) -> Digest {
        let SymbolData { info, definition, section, annotations, items, .. } = &module[symbol];
        let (mut digest, mut plain) = (Digest::default(), *info);
        plain.signature = bytemuck::Zeroable::zeroed();
        let signature = records::digest(Record::from_raw(info.signature.to_raw()));
        digest.add((self.label(module, symbol), plain, signature, section, annotations));
        digest.add_all(items.iter().map(item_digest));
        let place = |target: Target| (self.label(module, target.symbol), target.label);
        match definition {
            Definition::Declared | Definition::Body => &mut digest,
            Definition::Alias { target, offset } => digest.add((self.label(module, *target), offset)),
            Definition::Data(data) => {
                digest.add(&data.runs).add_all(data.relocs.iter().map(|reloc| {
                    (reloc.offset, reloc.width, reloc.addend, place(reloc.target), reloc.minus.map(place))
                }))
            }
        };
        digest
    }

    /// The digest of what a function has been told of its callers.
    pub fn usage(&self, module: &Module, usage: &Usage) -> u128 {
        let constants = usage.constants.iter().map(|&(parameter, inst)| match inst.opcode {
            Opcode::Address => (parameter, Some(self.state(module, inst.address().0)), inst.imm >> 32),
            _ => (parameter, None, inst.imm),
        });
        Digest::default().add((usage.ignored, &usage.widths, &usage.by_value)).add_all(constants).end()
    }

    /// The digest of some symbols, and of the summaries that a function can see.
    pub fn context<'s>(
        &self,
        module: &Module,
        symbols: &[Symbol],
        visible: impl Iterator<Item = (Symbol, Option<&'s Summary>)>,
        extra: impl Hash,
    ) -> u128 {
        let summaries =
            visible.map(|(callee, summary)| (self.label(module, callee), summary.map(|summary| summary.digest)));
        Digest::default()
            .add_all(symbols.iter().map(|&symbol| self.state(module, symbol)))
            .add_all(summaries)
            .add(extra)
            .end()
    }
}
