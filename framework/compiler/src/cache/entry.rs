//! What one phase made of one function, as the cache stores it. Only the build that wrote an entry reads it.

use std::sync::OnceLock;

use heddle_ir::debug::{absolute, relative};
use heddle_ir::{Compiled, Module};
use heddle_plugin::abi::Record;
use heddle_plugin::code::{
    LabelOffset, Line, Part, PartKind, PatchSite, Reloc, RelocKind, Unwind, UnwindOp, VariableSlot,
};
use heddle_plugin::variables::{CallValue, VariableRange};
use heddle_plugin::{Attributes, Findings, Linkage, Location, LocationId, MachineCode, Scope, Symbol};
use rkyv::{Archive, Deserialize, Serialize};

use crate::artifact::{Artifact, FunctionResult};
use crate::counters::Counters;
use crate::store::{Damage, Decoder, Encoder, Extent, StoredArchive, StoredInitializer, StoredItem};

#[derive(Archive, Serialize, Deserialize)]
pub struct Entry {
    /// The symbols that the key does not cover, which must be as they were.
    pub discovered: Vec<u32>,
    /// The names that no symbol had, and none may have now.
    pub sought: Vec<String>,
    artifact: StoredArtifact,
    references: Vec<u32>,
    initializers: Vec<StoredInitializer>,
    items: Vec<(u32, StoredItem)>,
    counters: Counters,
    inferred: u32,
    findings: Option<[u64; size_of::<Findings>() / 8]>,
    visible: Vec<u32>,
}

#[derive(Archive, Serialize, Deserialize)]
enum StoredArtifact {
    /// With its digest.
    Ir(StoredArchive, u128),
    Code(Box<StoredCode>),
}

/// Each record is its fields in order.
#[derive(Archive, Serialize, Deserialize)]
struct StoredCode {
    parts: [StoredPart; 3],
    labels: Vec<(u32, u32)>,
    unwind: Vec<(u32, i32, u16, u8)>,
    lines: Vec<(u32, u32)>,
    variables: Vec<(u32, i32, u16)>,
    ranges: Vec<[u32; size_of::<VariableRange>() / 4]>,
    calls: Vec<[u32; size_of::<CallValue>() / 4]>,
    expressions: Vec<u8>,
    locations: Vec<[u32; size_of::<Location>() / 4]>,
    personality: Option<u32>,
    assembly: String,
    prefix: Vec<u8>,
    patch_site: Option<(String, i32)>,
}

#[derive(Archive, Serialize, Deserialize)]
struct StoredPart {
    bytes: Vec<u8>,
    align: u32,
    relocs: Vec<(u32, Option<u32>, i32, u8, u8)>,
}

impl Entry {
    /// `None` for what is never cached, such as text.
    pub fn new(result: &FunctionResult, module: &Module, encoder: &mut Encoder) -> Option<Self> {
        let artifact = match &result.artifact {
            _ if result.has_read_source => return None,
            Artifact::Ir(archive, digest) => {
                let mut archive = archive.clone();
                archive.bindings.records.iter_mut().for_each(|record| *record = module.debug.unplaced(*record));
                StoredArtifact::Ir(encoder.archive(&archive, false), *digest.get()?)
            }
            Artifact::Code(compiled) if names_a_private_symbol(compiled, &result.references, module) => return None,
            Artifact::Code(compiled) => StoredArtifact::Code(Box::new(StoredCode::new(compiled, module, encoder))),
            _ => return None,
        };
        let initializers =
            result.initializers.iter().map(|&(initializer, is_last)| encoder.initializer(initializer, is_last));
        Some(Self {
            initializers: initializers.collect(),
            discovered: encoder.numbers(&result.discovered),
            sought: result.sought.clone(),
            artifact,
            references: encoder.numbers(&result.references),
            items: result.items.iter().map(|&(symbol, item)| (encoder.number(symbol), encoder.item(item))).collect(),
            counters: result.counters.clone(),
            inferred: result.inferred.to_raw(),
            findings: result.findings.as_deref().copied().map(bytemuck::cast),
            visible: encoder.numbers(&result.visible),
        })
    }

    /// The one chunk that it leads to.
    pub fn archive_bytes(&self) -> Option<Extent> {
        if let StoredArtifact::Ir(archive, _) = &self.artifact { Some(archive.bytes) } else { None }
    }

    pub fn decode(
        self,
        module: &Module,
        decoder: &Decoder<'_, impl Fn(u32) -> Option<Symbol>>,
    ) -> Result<FunctionResult, Damage> {
        let initializers = self.initializers.iter().map(|initializer| decoder.initializer(initializer));
        let items = self.items.iter().map(|(symbol, item)| Ok((decoder.symbol(*symbol)?, decoder.item(item)?)));
        Ok(FunctionResult {
            items: items.collect::<Result<_, Damage>>()?,
            artifact: match self.artifact {
                StoredArtifact::Ir(archive, digest) => {
                    let mut archive = decoder.archive(archive)?;
                    archive.bindings.records.iter_mut().for_each(|record| *record = module.debug.placed(*record));
                    Artifact::Ir(archive, OnceLock::from(digest))
                }
                StoredArtifact::Code(code) => Artifact::Code(Box::new(code.decode(module, decoder)?)),
            },
            references: decoder.symbols(&self.references)?,
            initializers: initializers.collect::<Result<_, _>>()?,
            inferred: Attributes::from_raw(self.inferred),
            findings: self.findings.map(|words| Box::new(bytemuck::cast(words))),
            visible: decoder.symbols(&self.visible)?,
            discovered: decoder.symbols(&self.discovered)?,
            sought: self.sought,
            counters: self.counters,
            ..FunctionResult::default()
        })
    }
}

/// A key does not cover the name of such a symbol, which is only a number and may be another's next time.
fn names_a_private_symbol(compiled: &Compiled, references: &[Symbol], module: &Module) -> bool {
    let (text, mut symbols) = (&compiled.code.assembly, references.iter().map(|&symbol| &module[symbol]));
    !text.is_empty()
        && symbols.any(|it| it.info.linkage == Linkage::Private && (text.contains(&*it.name) || text.contains('\\')))
}

impl StoredCode {
    fn new(Compiled { code, locations, personality }: &Compiled, module: &Module, encoder: &mut Encoder) -> Self {
        let parts = code.parts().map(|(_, part)| {
            let relocs = part.relocs.iter().map(|&Reloc { offset, symbol, addend, kind, part }| {
                (offset, symbol.some().map(|symbol| encoder.number(symbol)), addend, kind.to_raw(), part.to_raw())
            });
            StoredPart { bytes: part.bytes.clone(), align: part.align, relocs: relocs.collect() }
        });
        let locations = locations.iter().map(|location| {
            let scope = module.debug.unplaced(Record::from_raw(location.scope.to_raw()));
            bytemuck::cast(Location {
                scope: Scope::from_raw(encoder.record_number(scope.to_raw())),
                ..relative(*location)
            })
        });
        let locations = locations.collect();
        let calls = code.variable_records.calls.iter().map(|&call| {
            let callee = call.callee.some().map_or(Symbol::NONE, |callee| Symbol::from_raw(encoder.number(callee)));
            bytemuck::cast(CallValue { callee, ..call })
        });
        Self {
            calls: calls.collect(),
            ranges: bytemuck::cast_slice(&code.variable_records.ranges).to_vec(),
            expressions: code.variable_records.expressions.clone(),
            parts,
            assembly: code.assembly.clone(),
            prefix: code.prefix.clone(),
            patch_site: code.patch_site.clone().map(|PatchSite { table, offset }| (table, offset)),
            locations,
            labels: code.labels.iter().map(|&LabelOffset { label, offset }| (label, offset)).collect(),
            unwind: code
                .unwind
                .iter()
                .map(|&Unwind { offset, value, register, op }| (offset, value, register, op.to_raw()))
                .collect(),
            lines: code.lines.iter().map(|&Line { offset, location }| (offset, location.to_raw())).collect(),
            variables: code
                .variables
                .iter()
                .map(|&VariableSlot { location, offset, register }| (location.to_raw(), offset, register))
                .collect(),
            personality: personality.map(|symbol| encoder.number(symbol)),
        }
    }

    fn decode(
        self,
        module: &Module,
        decoder: &Decoder<'_, impl Fn(u32) -> Option<Symbol>>,
    ) -> Result<Compiled, Damage> {
        let reloc = |(offset, symbol, addend, kind, part): (_, Option<u32>, _, _, _)| {
            let symbol = symbol.map_or(Ok(Symbol::NONE), |number| decoder.symbol(number))?;
            Ok(Reloc { offset, symbol, addend, kind: RelocKind::from_raw(kind), part: PartKind::from_raw(part) })
        };
        let [text, read_only, exception_table] = self.parts.map(|StoredPart { bytes, align, relocs }| {
            let (mut part, relocs) = (Part::default(), relocs.into_iter().map(reloc).collect::<Result<_, Damage>>()?);
            (part.bytes, part.align, part.relocs) = (bytes, align, relocs);
            Ok(part)
        });
        let location = |words| {
            let location: Location = bytemuck::cast(words);
            let scope = module.debug.placed(Record::from_raw(decoder.records.get(location.scope.to_raw())?));
            Ok(absolute(Location { scope: Scope::from_raw(scope.to_raw()), ..location }))
        };
        let call = |words| {
            let call: CallValue = bytemuck::cast(words);
            Ok(CallValue {
                callee: call.callee.some().map_or(Ok(Symbol::NONE), |it| decoder.symbol(it.to_raw()))?,
                ..call
            })
        };
        let mut code = MachineCode::default();
        let records = &mut code.variable_records;
        records.calls = self.calls.into_iter().map(call).collect::<Result<_, Damage>>()?;
        (records.ranges, records.expressions) = (bytemuck::cast_slice(&self.ranges).to_vec(), self.expressions);
        (code.code, code.read_only, code.exception_table) = (text?, read_only?, exception_table?);
        (code.assembly, code.prefix) = (self.assembly, self.prefix);
        code.patch_site = self.patch_site.map(|(table, offset)| PatchSite { table, offset });
        code.labels = self.labels.into_iter().map(|(label, offset)| LabelOffset { label, offset }).collect();
        code.unwind = self
            .unwind
            .into_iter()
            .map(|(offset, value, register, op)| Unwind { offset, value, register, op: UnwindOp::from_raw(op) })
            .collect();
        code.lines =
            self.lines.into_iter().map(|(offset, id)| Line { offset, location: LocationId::from_raw(id) }).collect();
        code.variables = self
            .variables
            .into_iter()
            .map(|(id, offset, register)| VariableSlot { location: LocationId::from_raw(id), offset, register })
            .collect();
        Ok(Compiled {
            code,
            locations: self.locations.into_iter().map(location).collect::<Result<_, Damage>>()?,
            personality: self.personality.map(|number| decoder.symbol(number)).transpose()?,
        })
    }
}
