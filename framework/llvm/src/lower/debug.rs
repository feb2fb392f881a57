//! Restates the source's functions, variables and types, which `-g` writes as metadata, as DWARF entries.
//!
//! All that functions and global variables lead to is read once, before any body. A node of a kind that has no use
//! here is left out, and so is a field in a form that is not understood: neither bears on what the program means.

use std::collections::BTreeMap;

use gimli::{DwAt, DwTag, constants as dw};
use heddle_ir::debug::{Attribute, DebugInfo, Entry, EntryId, LOCATIONS_ONLY, SourceFunction};
use heddle_ir::{Module, ModuleFlag};
use heddle_plugin::Symbol;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::metadata::{Fields, Graph, Metadata, Node, Operand};
use crate::debug_words::{self as words, PLAIN_FLAGS};
use crate::error::Result;

/// The number of each lexical block and variable within its function, from 1.
pub type LocalNumbers = FxHashMap<Node, u32>;

fn tag(fields: &impl Fields) -> Option<DwTag> {
    let stated =
        || Some(DwTag(fields.named("tag").try_into().ok()?)).filter(|tag| tag.0 != 0 && tag.static_string().is_some());
    Some(match fields.kind() {
        b"DIBasicType" => stated().unwrap_or(dw::DW_TAG_base_type),
        b"DIDerivedType" | b"DICompositeType" => stated().filter(|&tag| is_part_of_types(tag))?,
        b"DISubroutineType" => dw::DW_TAG_subroutine_type,
        b"DISubrange" => dw::DW_TAG_subrange_type,
        b"DIEnumerator" => dw::DW_TAG_enumerator,
        b"DITemplateTypeParameter" => dw::DW_TAG_template_type_parameter,
        b"DITemplateValueParameter" => stated().unwrap_or(dw::DW_TAG_template_value_parameter),
        b"DINamespace" => dw::DW_TAG_namespace,
        b"DIImportedEntity" => stated().filter(|&tag| tag == dw::DW_TAG_imported_module)?,
        b"DISubprogram" => dw::DW_TAG_subprogram,
        b"DILexicalBlock" | b"DILexicalBlockFile" => dw::DW_TAG_lexical_block,
        b"DILocalVariable" if fields.is_given("arg") => dw::DW_TAG_formal_parameter,
        b"DILocalVariable" | b"DIGlobalVariable" if fields.is_given("name") => dw::DW_TAG_variable,
        _ => return None,
    })
}

fn is_part_of_types(tag: DwTag) -> bool {
    !matches!(tag, dw::DW_TAG_friend | dw::DW_TAG_compile_unit | dw::DW_TAG_subprogram | dw::DW_TAG_file_type)
}

impl<'t, G: Graph<'t>> Metadata<'_, G> {
    /// `globals` has the `!dbg` of each variable that has one.
    pub fn debug_info(&mut self, globals: &[(Symbol, Node)]) -> Result<(DebugInfo, LocalNumbers)> {
        let graph = self.graph;
        let (info, ids, files, blank) = Default::default();
        let mut describer = Describer { metadata: self, info, ids, files, blank };
        let mut roots = Vec::new();
        for (node, kind) in graph.nodes() {
            match kind {
                b"DICompileUnit" => describer.unit(node)?,
                b"DISubprogram" if !graph.fields(node)?.is_given("unit") => {}
                b"DISubprogram" | b"DILexicalBlock" | b"DILexicalBlockFile" | b"DILocalVariable" => {
                    roots.extend(describer.entry(Some(node))?.map(|id| (node, id)));
                    describer.fill_all()?;
                }
                _ => {}
            }
        }
        for &(symbol, expression) in globals {
            let fields = graph.fields(expression)?;
            let is_whole = fields.node("expr").and_then(|node| graph.expression(node)).is_some_and(|it| it.is_empty());
            let variable = describer.entry(fields.node("var").filter(|_| is_whole))?;
            describer.info.globals.extend(variable.map(|variable| (symbol, variable)));
            describer.fill_all()?;
        }
        describer.fill_all()?;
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

struct Describer<'m, 'c, 't, G: Graph<'t>> {
    metadata: &'m mut Metadata<'c, G>,
    info: DebugInfo,
    ids: FxHashMap<Node, Option<EntryId>>,
    files: FxHashMap<Node, EntryId>,
    /// The entries that have only their tag so far.
    blank: Vec<(EntryId, G::Fields)>,
}

impl<'t, G: Graph<'t>> Describer<'_, '_, 't, G> {
    fn unit(&mut self, unit: Node) -> Result {
        let (graph, id) = (self.metadata.graph, self.add(dw::DW_TAG_compile_unit));
        let fields = graph.fields(unit)?;
        if let Some(file) = fields.node("file").filter(|_| self.info.language == 0) {
            self.info.language = fields.named("language").try_into().unwrap_or(0);
            self.info.directory = graph.fields(file)?.text("directory").unwrap_or_default().into();
        }
        self.set_text(id, dw::DW_AT_dwo_name, &fields, "splitDebugFilename");
        for key in ["enums", "retainedTypes", "imports"] {
            self.add_members(id, fields.node(key))?;
        }
        // A constant that the front end has folded everywhere has no symbol.
        for global in self.list(fields.node("globals"))?.into_iter().flatten() {
            let fields = graph.fields(global)?;
            if let Some(&[push, bits, _]) = fields.node("expr").and_then(|node| graph.expression(node)).as_deref()
                && push == u64::from(dw::DW_OP_constu.0)
                && let Some(constant) = self.entry(fields.node("var"))?
                && self.info[constant].get(dw::DW_AT_const_value).is_none()
            {
                self.set(constant, dw::DW_AT_const_value, Some(Attribute::Signed(bits as i64)));
                self.add_member(id, constant);
            }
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
        let fields = self.metadata.graph.fields(node)?;
        let id = tag(&fields).map(|tag| self.add(tag));
        self.blank.extend(id.map(|id| (id, fields)));
        self.ids.insert(node, id);
        Ok(id)
    }

    fn fill_all(&mut self) -> Result {
        while let Some((id, fields)) = self.blank.pop() {
            self.fill(id, &fields)?;
        }
        Ok(())
    }

    fn set(&mut self, id: EntryId, name: DwAt, value: Option<Attribute>) {
        self.info.entries[id as usize].attributes.extend(value.map(|value| (name.0, value)));
    }

    fn set_flag(&mut self, id: EntryId, name: DwAt, is_set: bool) {
        self.set(id, name, is_set.then_some(Attribute::Flag));
    }

    /// Sets nothing for 0.
    fn set_number(&mut self, id: EntryId, name: DwAt, number: u64) {
        self.set(id, name, (number != 0).then_some(Attribute::Unsigned(number)));
    }

    fn set_text(&mut self, id: EntryId, name: DwAt, fields: &G::Fields, key: &str) {
        self.set(id, name, fields.text(key).map(Attribute::Text));
    }

    fn set_reference(&mut self, id: EntryId, name: DwAt, node: Option<Node>) -> Result {
        let other = self.entry(node)?;
        self.set(id, name, other.map(Attribute::Entry));
        Ok(())
    }

    fn set_place(&mut self, id: EntryId, fields: &G::Fields) -> Result {
        let (Some(node), Some(line)) = (fields.node("file"), fields.unsigned("line")) else { return Ok(()) };
        if !self.files.contains_key(&node) {
            let (fields, file) = (self.metadata.graph.fields(node)?, self.add(dw::DW_TAG_file_type));
            self.set_text(file, dw::DW_AT_name, &fields, "filename");
            self.set_text(file, dw::DW_AT_comp_dir, &fields, "directory");
            self.files.insert(node, file);
        }
        self.set(id, dw::DW_AT_decl_file, Some(Attribute::Entry(self.files[&node])));
        self.set_number(id, dw::DW_AT_decl_line, line);
        Ok(())
    }

    fn add_member(&mut self, id: EntryId, member: EntryId) {
        self.info.entries[id as usize].members.push(member);
    }

    fn add_members(&mut self, id: EntryId, tuple: Option<Node>) -> Result {
        for node in self.list(tuple)? {
            let member = self.entry(node)?;
            self.info.entries[id as usize].members.extend(member);
        }
        Ok(())
    }

    /// A tuple's nodes, with `None` for each `null`.
    fn list(&self, tuple: Option<Node>) -> Result<SmallVec<[Option<Node>; 8]>> {
        let operands = tuple.map(|tuple| self.metadata.graph.tuple(tuple)).transpose()?.unwrap_or_default();
        Ok(operands.iter().map(|operand| if let Operand::Node(node) = *operand { Some(node) } else { None }).collect())
    }

    fn fill(&mut self, id: EntryId, fields: &G::Fields) -> Result {
        let (tag, flags) = (DwTag(self.info[id].tag), fields.named("flags"));
        self.info.entries[id as usize].parent = self.entry(fields.node("scope"))?;
        for (_, bit, name) in PLAIN_FLAGS.into_iter().filter(|_| flags != 0) {
            self.set_flag(id, name, flags & bit != 0);
        }
        self.set_number(id, dw::DW_AT_accessibility, (4 - (flags & words::ACCESS)) % 4);
        match tag {
            dw::DW_TAG_lexical_block => return Ok(()),
            dw::DW_TAG_subprogram => return self.function(id, fields),
            dw::DW_TAG_subroutine_type => return self.function_type(id, fields),
            dw::DW_TAG_imported_module => return self.set_reference(id, dw::DW_AT_import, fields.node("entity")),
            dw::DW_TAG_subrange_type => {
                self.set(id, dw::DW_AT_count, fields.unsigned("count").map(Attribute::Unsigned));
                self.set_reference(id, dw::DW_AT_count, fields.node("count"))?;
            }
            dw::DW_TAG_enumerator | dw::DW_TAG_template_value_parameter => {
                self.set(id, dw::DW_AT_const_value, fields.constant("value"))
            }
            dw::DW_TAG_GNU_template_parameter_pack => self.add_members(id, fields.node("value"))?,
            dw::DW_TAG_GNU_template_template_param => self.set_text(id, dw::DW_AT_GNU_template_name, fields, "value"),
            dw::DW_TAG_namespace => self.set_flag(id, dw::DW_AT_export_symbols, fields.has("exportSymbols", "true")),
            _ if flags & words::STATIC_MEMBER != 0 => {
                self.set_flag(id, dw::DW_AT_declaration, true);
                self.set_flag(id, dw::DW_AT_external, true);
                self.set(id, dw::DW_AT_const_value, fields.constant("extraData"));
            }
            dw::DW_TAG_member | dw::DW_TAG_inheritance => self.member_position(id, fields, flags),
            dw::DW_TAG_variable | dw::DW_TAG_formal_parameter => {
                self.set_flag(id, dw::DW_AT_external, fields.has("isLocal", "false"));
                self.set_text(id, dw::DW_AT_linkage_name, fields, "linkageName");
                self.set_reference(id, dw::DW_AT_specification, fields.node("declaration"))?;
                self.set_place(id, fields)?;
            }
            _ => self.data_type(id, fields, flags)?,
        }
        self.set_text(id, dw::DW_AT_name, fields, "name");
        self.set_reference(id, dw::DW_AT_type, fields.node("baseType").or_else(|| fields.node("type")))
    }

    /// The name and place of a definition are those of its scope. Its parameters are found later.
    fn function(&mut self, id: EntryId, fields: &G::Fields) -> Result {
        let flags = fields.named("spFlags");
        self.set_flag(id, dw::DW_AT_external, flags & words::LOCAL_TO_UNIT == 0);
        self.set_flag(id, dw::DW_AT_main_subprogram, flags & words::MAIN != 0);
        if fields.is_given("unit") {
            let ty = fields.node("type").map(|ty| self.metadata.graph.fields(ty)).transpose()?;
            let types = self.list(ty.and_then(|ty| ty.node("types")))?;
            self.set_reference(id, dw::DW_AT_type, types.first().copied().flatten())?;
            self.set_reference(id, dw::DW_AT_specification, fields.node("declaration"))?;
            return self.add_members(id, fields.node("templateParams"));
        }
        self.set_flag(id, dw::DW_AT_declaration, true);
        self.set_text(id, dw::DW_AT_name, fields, "name");
        self.set_text(id, dw::DW_AT_linkage_name, fields, "linkageName");
        if flags & words::VIRTUALITY != 0 {
            self.set_number(id, dw::DW_AT_virtuality, flags & words::VIRTUALITY);
            let index = Some(fields.unsigned("virtualIndex").unwrap_or(0)).filter(|&index| index < u64::from(u32::MAX));
            self.set(id, dw::DW_AT_vtable_elem_location, index.map(Attribute::Unsigned));
            self.set_reference(id, dw::DW_AT_containing_type, fields.node("containingType"))?;
        }
        self.set_reference(id, dw::DW_AT_signature, fields.node("type"))
    }

    fn function_type(&mut self, id: EntryId, fields: &G::Fields) -> Result {
        let mut types = self.list(fields.node("types"))?.into_iter();
        self.set_flag(id, dw::DW_AT_prototyped, self.info[id].get(dw::DW_AT_prototyped).is_none());
        self.set_reference(id, dw::DW_AT_type, types.next().flatten())?;
        for ty in types {
            let parameter = self.add(ty.map_or(dw::DW_TAG_unspecified_parameters, |_| dw::DW_TAG_formal_parameter));
            self.set_reference(parameter, dw::DW_AT_type, ty)?;
            self.add_member(id, parameter);
        }
        Ok(())
    }

    fn member_position(&mut self, id: EntryId, fields: &G::Fields, flags: u64) {
        let offset = fields.unsigned("offset").unwrap_or(0);
        if flags & words::VIRTUAL != 0 {
            self.set_number(id, dw::DW_AT_virtuality, 1);
            self.set(id, dw::DW_AT_vtable_elem_location, Some(Attribute::Unsigned(offset)));
        } else if flags & words::BIT_FIELD != 0 {
            self.set(id, dw::DW_AT_data_bit_offset, Some(Attribute::Unsigned(offset)));
            self.set(id, dw::DW_AT_bit_size, fields.constant("size"));
        } else {
            self.set(id, dw::DW_AT_data_member_location, Some(Attribute::Unsigned(offset / 8)));
        }
    }

    fn data_type(&mut self, id: EntryId, fields: &G::Fields, flags: u64) -> Result {
        let (tag, is_declared) = (DwTag(self.info[id].tag), self.info[id].get(dw::DW_AT_declaration).is_some());
        let bits = fields.unsigned("size").or(fields.is_given("elements").then_some(0));
        let bits = bits.filter(|_| !is_declared && !matches!(tag, dw::DW_TAG_array_type | dw::DW_TAG_variant_part));
        self.set(id, dw::DW_AT_byte_size, bits.map(|bits| Attribute::Unsigned(bits.div_ceil(8))));
        self.set_number(id, dw::DW_AT_encoding, fields.named("encoding"));
        self.set_place(id, fields)?;
        if tag == dw::DW_TAG_ptr_to_member_type {
            self.set_reference(id, dw::DW_AT_containing_type, fields.node("extraData"))?;
        }
        if fields.kind() != b"DICompositeType" {
            return Ok(());
        }
        let passing = [(words::BY_VALUE, dw::DW_CC_pass_by_value), (words::BY_REFERENCE, dw::DW_CC_pass_by_reference)];
        let convention = passing.iter().find(|way| flags & way.0 != 0);
        self.set_number(id, dw::DW_AT_calling_convention, convention.map_or(0, |way| way.1.0.into()));
        self.set_reference(id, dw::DW_AT_containing_type, fields.node("vtableHolder"))?;
        if tag != dw::DW_TAG_variant_part {
            self.add_members(id, fields.node("elements"))?;
            return self.add_members(id, fields.node("templateParams"));
        }
        if let Some(discriminator) = self.entry(fields.node("discriminator"))? {
            self.set(id, dw::DW_AT_discr, Some(Attribute::Entry(discriminator)));
            self.add_member(id, discriminator);
        }
        for element in self.list(fields.node("elements"))?.into_iter().flatten() {
            let Some(member) = self.entry(Some(element))? else { continue };
            let variant = self.add(dw::DW_TAG_variant);
            self.set(variant, dw::DW_AT_discr_value, self.metadata.graph.fields(element)?.constant("extraData"));
            self.add_member(variant, member);
            self.add_member(id, variant);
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
            let function = self.info.functions[function as usize].entry;
            let position = self.info.parameters(function).len();
            self.info.entries[function as usize].members.insert(position, parameter);
        }
        Ok(numbers)
    }
}
