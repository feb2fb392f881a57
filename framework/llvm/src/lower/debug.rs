//! Restates the source's functions, variables and types, which `-g` writes as metadata, as DWARF entries.
//!
//! All that functions and global variables lead to is read once, before any body. A node of a kind that has no use
//! here is left out, and so is a field in a form that is not understood: neither bears on what the program means.

use std::collections::BTreeMap;

use gimli::{DwAt, DwAte, DwLang, DwTag, constants as dw};
use heddle_ir::debug::{Attribute, DebugInfo, Entry, EntryId, LOCATIONS_ONLY, SourceFunction};
use heddle_ir::{Module, ModuleFlag};
use heddle_plugin::Symbol;
use rustc_hash::FxHashMap;

use super::metadata::{Fields, Graph, Metadata, Node, Operand};
use crate::error::Result;

/// The number of each lexical block and variable within its function, from 1.
pub type LocalNumbers = FxHashMap<Node, u32>;

fn tag(fields: &impl Fields) -> Option<DwTag> {
    let stated = fields.named("tag", |number| DwTag(number.into()).static_string()).map(|tag| DwTag(tag.into()));
    let stated = stated.filter(|&tag| tag != dw::DW_TAG_null);
    Some(match fields.kind() {
        b"DIBasicType" => stated.unwrap_or(dw::DW_TAG_base_type),
        // Where a virtual base lies is not a constant.
        b"DIDerivedType" if fields.has("flags", "DIFlagVirtual") => return None,
        b"DIDerivedType" | b"DICompositeType" => stated?,
        b"DISubroutineType" => dw::DW_TAG_subroutine_type,
        b"DISubrange" => dw::DW_TAG_subrange_type,
        b"DIEnumerator" => dw::DW_TAG_enumerator,
        b"DITemplateTypeParameter" => dw::DW_TAG_template_type_parameter,
        b"DITemplateValueParameter" => stated.unwrap_or(dw::DW_TAG_template_value_parameter),
        b"DINamespace" => dw::DW_TAG_namespace,
        b"DISubprogram" if fields.is_given("unit") => dw::DW_TAG_subprogram,
        b"DILexicalBlock" | b"DILexicalBlockFile" => dw::DW_TAG_lexical_block,
        b"DILocalVariable" if fields.is_given("arg") => dw::DW_TAG_formal_parameter,
        b"DILocalVariable" | b"DIGlobalVariable" if fields.is_given("name") => dw::DW_TAG_variable,
        _ => return None,
    })
}

impl<'t, G: Graph<'t>> Metadata<'_, G> {
    /// `globals` has the `!dbg` of each variable that has one.
    pub fn debug_info(&mut self, globals: &[(Symbol, Node)]) -> Result<(DebugInfo, LocalNumbers)> {
        let graph = self.graph;
        let (info, ids, blank) = Default::default();
        let mut describer = Describer { metadata: self, info, ids, blank };
        let mut roots = Vec::new();
        for (node, kind) in graph.nodes() {
            match kind {
                b"DICompileUnit" if describer.info.language == 0 => describer.unit(node)?,
                b"DISubprogram" | b"DILexicalBlock" | b"DILexicalBlockFile" | b"DILocalVariable" => {
                    roots.extend(describer.entry(Some(node))?.map(|id| (node, id)));
                }
                _ => {}
            }
        }
        for &(symbol, expression) in globals {
            let fields = describer.metadata.graph.fields(expression)?;
            let is_whole = fields.is_empty_expression("expr");
            let variable = describer.entry(fields.node("var").filter(|_| is_whole))?;
            describer.info.globals.extend(variable.map(|variable| (symbol, variable)));
        }
        while let Some((id, node)) = describer.blank.pop() {
            describer.fill(id, node)?;
        }
        let numbers = describer.number_locals(&roots)?;
        Ok((describer.info, numbers))
    }

    /// What the unit says of the module as a whole.
    pub fn compile_unit(&self, unit: Node, module: &mut Module) -> Result {
        let fields = self.graph.fields(unit)?;
        if fields.has("emissionKind", "NoDebug") {
            module.flags.push(ModuleFlag::number(1, LOCATIONS_ONLY.to_owned(), 1));
        }
        // Clang applies `-ffile-prefix-map` to this name, but not to `source_filename`.
        let file = fields.node("file").map(|file| self.graph.fields(file)).transpose()?;
        if let Some(name) = file.and_then(|file| file.text("filename")).filter(|name| !name.is_empty()) {
            module.source_file = name.into();
        }
        Ok(())
    }
}

struct Describer<'m, 'c, G> {
    metadata: &'m mut Metadata<'c, G>,
    info: DebugInfo,
    ids: FxHashMap<Node, Option<EntryId>>,
    /// The entries that have only their tag so far.
    blank: Vec<(EntryId, Node)>,
}

impl<'t, G: Graph<'t>> Describer<'_, '_, G> {
    fn unit(&mut self, unit: Node) -> Result {
        let fields = self.metadata.graph.fields(unit)?;
        self.info.language =
            fields.named("language", |number| DwLang(number.into()).static_string()).unwrap_or(0).into();
        if let Some(file) = fields.node("file") {
            self.info.directory = self.metadata.graph.fields(file)?.text("directory").unwrap_or_default().into();
        }
        Ok(())
    }

    fn add(&mut self, tag: DwTag) -> EntryId {
        self.info.entries.push(Entry { tag: tag.0, ..Entry::default() });
        self.info.entries.len() as EntryId - 1
    }

    fn entry(&mut self, node: Option<Node>) -> Result<Option<EntryId>> {
        let Some(node) = node else { return Ok(None) };
        if let Some(&known) = self.ids.get(&node) {
            return Ok(known);
        }
        let id = tag(&self.metadata.graph.fields(node)?).map(|tag| self.add(tag));
        self.blank.extend(id.map(|id| (id, node)));
        self.ids.insert(node, id);
        Ok(id)
    }

    fn set(&mut self, id: EntryId, name: DwAt, value: Option<Attribute>) {
        self.info.entries[id as usize].attributes.extend(value.map(|value| (name.0, value)));
    }

    fn set_flag(&mut self, id: EntryId, name: DwAt, is_set: bool) {
        self.set(id, name, is_set.then_some(Attribute::Flag));
    }

    fn set_reference(&mut self, id: EntryId, name: DwAt, node: Option<Node>) -> Result {
        let other = self.entry(node)?;
        self.set(id, name, other.map(Attribute::Entry));
        Ok(())
    }

    fn add_member(&mut self, id: EntryId, member: EntryId) {
        self.info.entries[id as usize].members.push(member);
    }

    /// A tuple's nodes, with `None` for each `null`.
    fn list(&self, tuple: Option<Node>) -> Result<Vec<Option<Node>>> {
        let operands = tuple.map(|tuple| self.metadata.graph.tuple(tuple)).transpose()?.unwrap_or_default();
        Ok(operands.iter().map(|operand| if let Operand::Node(node) = *operand { Some(node) } else { None }).collect())
    }

    fn fill(&mut self, id: EntryId, node: Node) -> Result {
        let (tag, fields) = (DwTag(self.info[id].tag), &self.metadata.graph.fields(node)?);
        self.info.entries[id as usize].parent = self.entry(fields.node("scope"))?;
        self.set_flag(id, dw::DW_AT_artificial, fields.has("flags", "DIFlagArtificial"));
        match tag {
            dw::DW_TAG_subprogram => return self.function(id, fields),
            dw::DW_TAG_subroutine_type => return self.function_type(id, fields),
            dw::DW_TAG_subrange_type => {
                self.set(id, dw::DW_AT_count, fields.unsigned("count").map(Attribute::Unsigned))
            }
            dw::DW_TAG_enumerator | dw::DW_TAG_template_value_parameter => {
                self.set(id, dw::DW_AT_const_value, fields.constant("value"))
            }
            dw::DW_TAG_namespace => self.set_flag(id, dw::DW_AT_export_symbols, fields.has("exportSymbols", "true")),
            _ if fields.has("flags", "DIFlagStaticMember") => self.set_flag(id, dw::DW_AT_declaration, true),
            dw::DW_TAG_member | dw::DW_TAG_inheritance => self.member_position(id, fields),
            dw::DW_TAG_variable => {
                self.set_flag(id, dw::DW_AT_external, fields.has("isLocal", "false"));
                self.set(id, dw::DW_AT_linkage_name, fields.text("linkageName").map(Attribute::Text));
            }
            dw::DW_TAG_formal_parameter | dw::DW_TAG_lexical_block => {}
            _ => self.data_type(id, fields)?,
        }
        self.set(id, dw::DW_AT_name, fields.text("name").map(Attribute::Text));
        self.set_reference(id, dw::DW_AT_type, fields.node("baseType").or_else(|| fields.node("type")))
    }

    /// Its name and place are those of its scope. Its parameters are found later.
    fn function(&mut self, id: EntryId, fields: &G::Fields) -> Result {
        self.set_flag(id, dw::DW_AT_external, !fields.has("spFlags", "DISPFlagLocalToUnit"));
        self.set_flag(id, dw::DW_AT_prototyped, fields.has("flags", "DIFlagPrototyped"));
        let ty = fields.node("type").map(|ty| self.metadata.graph.fields(ty)).transpose()?;
        let types = self.list(ty.and_then(|ty| ty.node("types")))?;
        self.set_reference(id, dw::DW_AT_type, types.first().copied().flatten())
    }

    fn function_type(&mut self, id: EntryId, fields: &G::Fields) -> Result {
        let mut types = self.list(fields.node("types"))?.into_iter();
        self.set_flag(id, dw::DW_AT_prototyped, true);
        self.set_reference(id, dw::DW_AT_type, types.next().flatten())?;
        for ty in types {
            let parameter = self.add(ty.map_or(dw::DW_TAG_unspecified_parameters, |_| dw::DW_TAG_formal_parameter));
            self.set_reference(parameter, dw::DW_AT_type, ty)?;
            self.add_member(id, parameter);
        }
        Ok(())
    }

    fn member_position(&mut self, id: EntryId, fields: &G::Fields) {
        let bits = fields.unsigned("offset").unwrap_or(0);
        if fields.has("flags", "DIFlagBitField") {
            self.set(id, dw::DW_AT_data_bit_offset, Some(Attribute::Unsigned(bits)));
            self.set(id, dw::DW_AT_bit_size, fields.constant("size"));
        } else {
            self.set(id, dw::DW_AT_data_member_location, Some(Attribute::Unsigned(bits / 8)));
        }
    }

    fn data_type(&mut self, id: EntryId, fields: &G::Fields) -> Result {
        let (tag, is_declared) = (DwTag(self.info[id].tag), fields.has("flags", "DIFlagFwdDecl"));
        let bits = fields.unsigned("size").or(fields.is_given("elements").then_some(0));
        let bits = bits.filter(|_| !is_declared && !matches!(tag, dw::DW_TAG_array_type | dw::DW_TAG_variant_part));
        let encoding = fields.named("encoding", |number| DwAte(number).static_string());
        self.set(id, dw::DW_AT_byte_size, bits.map(|bits| Attribute::Unsigned(bits.div_ceil(8))));
        self.set(id, dw::DW_AT_encoding, encoding.map(|encoding| Attribute::Unsigned(encoding.into())));
        self.set_flag(id, dw::DW_AT_declaration, is_declared);
        self.set_flag(id, dw::DW_AT_enum_class, fields.has("flags", "DIFlagEnumClass"));
        self.set_flag(id, dw::DW_AT_GNU_vector, fields.has("flags", "DIFlagVector"));
        if tag == dw::DW_TAG_ptr_to_member_type {
            self.set_reference(id, dw::DW_AT_containing_type, fields.node("extraData"))?;
        }
        if let Some(discriminator) = self.entry(fields.node("discriminator"))? {
            self.set(id, dw::DW_AT_discr, Some(Attribute::Entry(discriminator)));
            self.add_member(id, discriminator);
        }
        let elements = [self.list(fields.node("elements"))?, self.list(fields.node("templateParams"))?];
        for element in elements.into_iter().flatten().flatten() {
            let Some(mut member) = self.entry(Some(element))? else { continue };
            if tag == dw::DW_TAG_variant_part {
                let variant = self.add(dw::DW_TAG_variant);
                self.set(variant, dw::DW_AT_discr_value, self.metadata.graph.fields(element)?.constant("extraData"));
                self.add_member(variant, std::mem::replace(&mut member, variant));
            }
            self.add_member(id, member);
        }
        Ok(())
    }

    /// Lists the functions, and gives each its blocks, variables and parameters.
    ///
    /// Code knows a function by its scope alone, so the copies that rustc makes of one, for each place where it has
    /// inlined it, become one function with the locals of all and one list of parameters.
    fn number_locals(&mut self, roots: &[(Node, EntryId)]) -> Result<LocalNumbers> {
        let mut function_of: Vec<Option<u32>> = vec![None; self.info.entries.len()];
        for &(node, entry) in roots {
            if DwTag(self.info[entry].tag) == dw::DW_TAG_subprogram {
                let (scope, next) = (self.metadata.scope(node)?, self.info.functions.len() as u32);
                let index = *self.info.scopes.entry(scope).or_insert(next);
                self.info.functions.extend((index == next).then(|| SourceFunction {
                    scope,
                    entry,
                    locals: Vec::new(),
                }));
                function_of[entry as usize] = Some(index);
            }
        }
        let (mut numbers, mut parameters) = (LocalNumbers::default(), BTreeMap::new());
        let mut is_climbed = vec![false; function_of.len()];
        for &(node, id) in roots {
            // No entry is climbed through twice, even if it belongs to no function or to a cycle.
            let mut path = Vec::new();
            for id in self.info.ancestry(Some(id)) {
                path.push(id as usize);
                if function_of[id as usize].is_some() || std::mem::replace(&mut is_climbed[id as usize], true) {
                    break;
                }
            }
            let Some(index) = path.last().and_then(|&top| function_of[top]) else { continue };
            path.into_iter().for_each(|id| function_of[id] = Some(index));
            let (tag, function) = (DwTag(self.info[id].tag), &mut self.info.functions[index as usize]);
            let mut add = || {
                function.locals.push(id);
                function.locals.len() as u32
            };
            let number = match tag {
                dw::DW_TAG_subprogram => continue,
                dw::DW_TAG_variable => add(),
                dw::DW_TAG_formal_parameter => {
                    let position = self.metadata.graph.fields(node)?.unsigned("arg");
                    parameters.entry((index, position)).or_insert_with(|| (add(), id)).0
                }
                _ => {
                    self.info.scopes.entry(self.metadata.scope(node)?).or_insert(index);
                    add()
                }
            };
            numbers.insert(node, number);
        }
        for ((function, _), (_, parameter)) in parameters {
            self.add_member(self.info.functions[function as usize].entry, parameter);
        }
        Ok(numbers)
    }
}
