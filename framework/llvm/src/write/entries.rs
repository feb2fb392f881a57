//! The source's functions, variables and types, as metadata: the inverse of reading them.
//!
//! A node gets its number when it is first mentioned and its text at the end, since types refer to each other in cycles.

use std::collections::VecDeque;
use std::fmt::Display;

use gimli::{DwAt, DwAte, DwLang, DwTag, constants as dw};
use heddle_ir::Module;
use heddle_ir::debug::{Attribute, DebugInfo, Entry, EntryId, LOCATIONS_ONLY};
use heddle_plugin::Scope;
use rustc_hash::{FxHashMap, FxHashSet};

use super::debug::{blocks_with_variables, file};
use super::syntax::{list, put, quoted};
use super::template::{Nodes, Source};
use crate::debug_words::PLAIN_FLAGS;

/// LLVM wants each definition to have a subprogram of its own, so a function that a pass has cloned has numbered copies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Unit,
    Function(Scope, u32),
    Local(Scope, u32, EntryId),
    Entry(EntryId),
}

pub struct Entries<'a> {
    module: &'a Module,
    debug: &'a DebugInfo,
    numbers: FxHashMap<Key, usize>,
    blank: VecDeque<(Key, usize)>,
    /// How many definitions each function has had so far.
    definitions: FxHashMap<Scope, u32>,
    blocks: FxHashMap<Scope, FxHashSet<EntryId>>,
    /// The function that each variable belongs to. The length of an array may be one.
    owners: FxHashMap<EntryId, Scope>,
    globals: Vec<String>,
}

/// The text of a node.
struct Fields(String);

impl Fields {
    fn new(kind: &str) -> Self {
        Self(format!("{kind}("))
    }

    fn add(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        if let Some(value) = value {
            let separator = if self.0.ends_with('(') { "" } else { ", " };
            put!(self.0, "{separator}{key}: {value}");
        }
        self
    }

    fn text(&mut self, key: &str, entry: &Entry, name: DwAt) -> &mut Self {
        self.add(key, entry.text(name).map(quoted))
    }

    fn flags(&mut self, key: &str, words: &[&str]) -> &mut Self {
        self.add(key, (!words.is_empty()).then(|| words.join(" | ")))
    }

    fn end(&mut self) -> String {
        std::mem::take(&mut self.0) + ")"
    }
}

fn constant(entry: &Entry, name: DwAt) -> Option<i128> {
    match *entry.get(name)? {
        Attribute::Unsigned(number) => Some(number.into()),
        Attribute::Signed(number) => Some(number.into()),
        _ => None,
    }
}

/// A constant as an operand, in a type that keeps its sign.
fn typed_constant(entry: &Entry, name: DwAt) -> Option<String> {
    constant(entry, name).map(|number| format!("i{} {number}", if number > i128::from(i64::MAX) { 128 } else { 64 }))
}

fn flags(entry: &Entry) -> Vec<&'static str> {
    let is_set = |name| entry.get(name).is_some();
    let is_member = [dw::DW_TAG_member, dw::DW_TAG_variable, dw::DW_TAG_subprogram].contains(&DwTag(entry.tag));
    let access = ["DIFlagPublic", "DIFlagProtected", "DIFlagPrivate"];
    let mut words = Vec::from_iter(
        entry.number(dw::DW_AT_accessibility).and_then(|it| access.get(it.wrapping_sub(1) as usize).copied()),
    );
    let plain = PLAIN_FLAGS.iter().filter(|flag| is_set(flag.2) && !(is_member && flag.2 == dw::DW_AT_declaration));
    words.extend(plain.map(|flag| flag.0));
    let convention = entry.number(dw::DW_AT_calling_convention);
    let others = [
        ("DIFlagStaticMember", is_member && is_set(dw::DW_AT_declaration) && !entry.is(dw::DW_TAG_subprogram)),
        ("DIFlagVirtual", entry.is(dw::DW_TAG_inheritance) && is_set(dw::DW_AT_virtuality)),
        ("DIFlagBitField", is_set(dw::DW_AT_bit_size)),
        ("DIFlagTypePassByValue", convention == Some(dw::DW_CC_pass_by_value.0.into())),
        ("DIFlagTypePassByReference", convention == Some(dw::DW_CC_pass_by_reference.0.into())),
    ];
    words.extend(others.iter().filter(|flag| flag.1).map(|flag| flag.0));
    words
}

fn is_template_parameter(entry: &Entry) -> bool {
    matches!(
        DwTag(entry.tag),
        dw::DW_TAG_template_type_parameter
            | dw::DW_TAG_template_value_parameter
            | dw::DW_TAG_GNU_template_parameter_pack
            | dw::DW_TAG_GNU_template_template_param
    )
}

impl<'a> Entries<'a> {
    pub fn new(module: &'a Module) -> Self {
        let debug = &module.debug;
        let owners =
            debug.functions.iter().flat_map(|function| function.locals.iter().map(|&local| (local, function.scope)));
        let (numbers, blank, definitions, blocks, globals) = Default::default();
        Self { module, debug, numbers, blank, definitions, blocks, owners: owners.collect(), globals }
    }

    /// A function's template mentions the function itself first, and only once.
    pub fn mention(&mut self, source: Source, nodes: &mut Nodes) -> String {
        self.node(Key::Unit, nodes);
        let key = match source {
            Source::Function(scope, true) => Key::Function(scope, 0),
            Source::Local(scope, true, local) => Key::Local(scope, 0, local),
            Source::Function(scope, false) => {
                Key::Function(scope, *self.definitions.entry(scope).and_modify(|copy| *copy += 1).or_insert(0))
            }
            Source::Local(scope, false, local) => Key::Local(scope, self.definitions[&scope], local),
            Source::Global(variable) => return self.global(variable, "", nodes),
        };
        self.node(key, nodes)
    }

    fn global(&mut self, variable: EntryId, operations: &str, nodes: &mut Nodes) -> String {
        let variable = self.node(Key::Entry(variable), nodes);
        let node =
            nodes.shared(format!("!DIGlobalVariableExpression(var: {variable}, expr: !DIExpression({operations}))"));
        self.globals.push(node.clone());
        node
    }

    /// Writes all that has been mentioned, and returns the unit if there is any.
    pub fn finish(&mut self, nodes: &mut Nodes) -> Option<String> {
        while let Some((key, number)) = self.blank.pop_front() {
            nodes.texts[number] = match key {
                Key::Unit => self.unit(nodes),
                Key::Function(scope, copy) => self.function(scope, copy, nodes),
                Key::Local(scope, copy, local) => self.local(scope, copy, local, nodes),
                Key::Entry(id) => self.entry(id, nodes),
            };
        }
        self.numbers.get(&Key::Unit).map(|number| format!("!{number}"))
    }

    fn node(&mut self, key: Key, nodes: &mut Nodes) -> String {
        let number = self.numbers.entry(key).or_insert_with(|| {
            self.blank.push_back((key, nodes.reserve()));
            nodes.texts.len() - 1
        });
        format!("!{number}")
    }

    fn other(&mut self, entry: &Entry, name: DwAt, nodes: &mut Nodes) -> Option<String> {
        let id = entry.other(name)?;
        Some(self.node(self.owners.get(&id).map_or(Key::Entry(id), |&scope| Key::Local(scope, 0, id)), nodes))
    }

    fn tuple(&mut self, members: impl Iterator<Item = EntryId>, nodes: &mut Nodes) -> Option<String> {
        let members: Vec<String> = members.map(|id| self.node(Key::Entry(id), nodes)).collect();
        (!members.is_empty()).then(|| nodes.shared(format!("!{{{}}}", list(members.iter()))))
    }

    /// The namespace or the type that something is declared in. What a function declares goes where the function does.
    fn scope(&mut self, entry: &Entry, nodes: &mut Nodes) -> Option<String> {
        let is_code =
            |id: EntryId| [dw::DW_TAG_subprogram, dw::DW_TAG_lexical_block].contains(&DwTag(self.debug[id].tag));
        let parent = self.debug.ancestry(entry.parent).find(|&id| !is_code(id))?;
        Some(self.node(Key::Entry(parent), nodes))
    }

    fn place(&mut self, entry: &Entry, fields: &mut Fields, nodes: &mut Nodes) {
        let declared = entry.other(dw::DW_AT_decl_file).map(|id| &self.debug[id]);
        let names =
            declared.map(|file| [dw::DW_AT_name, dw::DW_AT_comp_dir].map(|name| file.text(name).unwrap_or_default()));
        fields.add("file", names.map(|[name, directory]| nodes.shared(file(name, directory))));
        fields.add("line", entry.number(dw::DW_AT_decl_line).filter(|_| declared.is_some()));
    }

    fn unit(&mut self, nodes: &mut Nodes) -> String {
        let debug = self.debug;
        let kind = match self.module.flag(LOCATIONS_ONLY) {
            Some(_) => "NoDebug",
            None if debug.is_full() => "FullDebug",
            None => "LineTablesOnly",
        };
        let units = debug.entries.iter().filter(|entry| entry.is(dw::DW_TAG_compile_unit));
        let retained = || units.clone().flat_map(|unit| unit.members.iter().copied());
        let with_tag = |tag| retained().filter(move |&id| debug[id].is(tag));
        for variable in with_tag(dw::DW_TAG_variable) {
            let bits = constant(&debug[variable], dw::DW_AT_const_value).unwrap_or(0) as u64;
            self.global(variable, &format!("DW_OP_constu, {bits}, DW_OP_stack_value"), nodes);
        }
        let listed = [dw::DW_TAG_variable, dw::DW_TAG_enumeration_type, dw::DW_TAG_imported_module];
        let imports = with_tag(dw::DW_TAG_imported_module).filter(|&id| debug[id].get(dw::DW_AT_import).is_some());
        Fields::new("distinct !DICompileUnit")
            .add("language", DwLang(debug.language).static_string().or(Some("DW_LANG_C")))
            .add("file", Some(nodes.shared(file(&self.module.source_file, &debug.directory))))
            .add("producer", Some("\"Heddle\""))
            .add("splitDebugFilename", units.clone().find_map(|unit| unit.text(dw::DW_AT_dwo_name)).map(quoted))
            .add("emissionKind", Some(kind))
            .add("enums", self.tuple(with_tag(dw::DW_TAG_enumeration_type), nodes))
            .add("retainedTypes", self.tuple(retained().filter(|&id| !listed.contains(&DwTag(debug[id].tag))), nodes))
            .add(
                "globals",
                (!self.globals.is_empty()).then(|| nodes.shared(format!("!{{{}}}", list(self.globals.iter())))),
            )
            .add("imports", self.tuple(imports, nodes))
            .end()
    }

    /// The type of a function with the result of `entry` and these parameters.
    fn function_type(&mut self, entry: &Entry, parameters: &[EntryId], nodes: &mut Nodes) -> String {
        let debug = self.debug;
        let typed = [entry].into_iter().chain(parameters.iter().map(|&id| &debug[id]));
        let types: Vec<String> =
            typed.map(|it| self.other(it, dw::DW_AT_type, nodes).unwrap_or("null".into())).collect();
        format!("!DISubroutineType(types: {})", nodes.shared(format!("!{{{}}}", list(types.iter()))))
    }

    fn subprogram_flags(entry: &Entry, is_definition: bool) -> Vec<&'static str> {
        let all = [
            ("DISPFlagVirtual", entry.number(dw::DW_AT_virtuality) == Some(1)),
            ("DISPFlagPureVirtual", entry.number(dw::DW_AT_virtuality) == Some(2)),
            ("DISPFlagLocalToUnit", entry.tag != 0 && entry.get(dw::DW_AT_external).is_none()),
            ("DISPFlagDefinition", is_definition),
            ("DISPFlagMainSubprogram", entry.get(dw::DW_AT_main_subprogram).is_some()),
        ];
        let words: Vec<_> = all.iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        // Without the field, LLVM takes it for a definition.
        if words.is_empty() { vec!["0"] } else { words }
    }

    fn function(&mut self, scope: Scope, copy: u32, nodes: &mut Nodes) -> String {
        let (debug, info, undescribed) = (self.debug, scope.info(), Entry::default());
        let source = debug.function(scope);
        let entry = source.map_or(&undescribed, |source| &debug[source.entry]);
        let (parameters, templates) =
            entry.members.split_at(source.map_or(0, |source| debug.parameters(source.entry).len()));
        let (file, ty) = (nodes.shared(file(info.file, info.directory)), self.function_type(entry, parameters, nodes));
        let locals = source.iter().flat_map(|source| &source.locals).filter(|&&local| debug[local].is_variable());
        let locals: Vec<String> = locals.map(|&local| self.node(Key::Local(scope, copy, local), nodes)).collect();
        Fields::new("distinct !DISubprogram")
            .add("name", Some(quoted(info.name)))
            .add("linkageName", (!info.linkage_name.is_empty()).then(|| quoted(info.linkage_name)))
            .add("scope", self.scope(entry, nodes).or(Some(file.clone())))
            .add("file", Some(file))
            .add("line", Some(info.line))
            .add("type", Some(nodes.shared(ty)))
            .add("scopeLine", Some(info.line))
            .flags("flags", &flags(entry))
            .flags("spFlags", &Self::subprogram_flags(entry, true))
            .add("unit", Some(self.node(Key::Unit, nodes)))
            .add("templateParams", self.tuple(templates.iter().copied(), nodes))
            .add("declaration", self.other(entry, dw::DW_AT_specification, nodes))
            .add("retainedNodes", (!locals.is_empty()).then(|| nodes.shared(format!("!{{{}}}", list(locals.iter())))))
            .end()
    }

    fn local(&mut self, function: Scope, copy: u32, id: EntryId, nodes: &mut Nodes) -> String {
        let (debug, entry) = (self.debug, &self.debug[id]);
        let blocks = self.blocks.entry(function).or_insert_with(|| blocks_with_variables(debug, function));
        let block = debug.ancestry(entry.parent).find(|block| blocks.contains(block));
        let scope =
            self.node(block.map_or(Key::Function(function, copy), |block| Key::Local(function, copy, block)), nodes);
        if !entry.is_variable() {
            let file = nodes.shared(file(function.info().file, function.info().directory));
            return format!("distinct !DILexicalBlock(scope: {scope}, file: {file})");
        }
        let parameters = debug.function(function).map_or(&[][..], |function| debug.parameters(function.entry));
        let mut fields = Fields::new("distinct !DILocalVariable");
        fields.text("name", entry, dw::DW_AT_name);
        fields.add("arg", parameters.iter().position(|&it| it == id).map(|index| index + 1)).add("scope", Some(scope));
        self.place(entry, &mut fields, nodes);
        fields.add("type", self.other(entry, dw::DW_AT_type, nodes)).flags("flags", &flags(entry)).end()
    }

    fn entry(&mut self, id: EntryId, nodes: &mut Nodes) -> String {
        let (debug, entry) = (self.debug, &self.debug[id]);
        let (tag, ty) = (DwTag(entry.tag), self.other(entry, dw::DW_AT_type, nodes));
        let named = |kind: &str| {
            let mut fields = Fields::new(kind);
            fields.text("name", entry, dw::DW_AT_name);
            fields
        };
        match tag {
            dw::DW_TAG_subroutine_type => self.function_type(entry, &entry.members, nodes),
            dw::DW_TAG_subrange_type => {
                let count = entry.number(dw::DW_AT_count).map(|count| count.to_string());
                Fields::new("!DISubrange")
                    .add("count", count.or(self.other(entry, dw::DW_AT_count, nodes)).or(Some("-1".into())))
                    .end()
            }
            dw::DW_TAG_enumerator => {
                let value = constant(entry, dw::DW_AT_const_value).unwrap_or(0);
                named("!DIEnumerator")
                    .add("value", Some(value))
                    .add("isUnsigned", (value > i128::from(i64::MAX)).then_some(true))
                    .end()
            }
            dw::DW_TAG_template_type_parameter => {
                named("!DITemplateTypeParameter").add("type", ty.or(Some("null".into()))).end()
            }
            _ if is_template_parameter(entry) => {
                let value = match tag {
                    dw::DW_TAG_GNU_template_parameter_pack => {
                        self.tuple(entry.members.iter().copied(), nodes).or(Some("!{}".into()))
                    }
                    _ if let Some(name) = entry.text(dw::DW_AT_GNU_template_name) => Some(format!("!{}", quoted(name))),
                    _ => typed_constant(entry, dw::DW_AT_const_value),
                };
                named("!DITemplateValueParameter")
                    .add("tag", Some(tag))
                    .add("type", ty)
                    .add("value", value.or(Some("null".into())))
                    .end()
            }
            dw::DW_TAG_namespace => named("!DINamespace")
                .add("scope", self.scope(entry, nodes).or(Some("null".into())))
                .add("exportSymbols", entry.get(dw::DW_AT_export_symbols).map(|_| true))
                .end(),
            dw::DW_TAG_imported_module => Fields::new("!DIImportedEntity")
                .add("tag", Some(tag))
                .add("scope", self.scope(entry, nodes).or_else(|| Some(self.node(Key::Unit, nodes))))
                .add("entity", self.other(entry, dw::DW_AT_import, nodes))
                .end(),
            dw::DW_TAG_subprogram => named("!DISubprogram")
                .text("linkageName", entry, dw::DW_AT_linkage_name)
                .add("scope", self.scope(entry, nodes))
                .add("type", self.other(entry, dw::DW_AT_signature, nodes))
                .add("containingType", self.other(entry, dw::DW_AT_containing_type, nodes))
                .add("virtualIndex", entry.number(dw::DW_AT_vtable_elem_location))
                .flags("flags", &flags(entry))
                .flags("spFlags", &Self::subprogram_flags(entry, false))
                .end(),
            dw::DW_TAG_variable if entry.get(dw::DW_AT_declaration).is_none() => {
                let mut fields = named("distinct !DIGlobalVariable");
                fields.text("linkageName", entry, dw::DW_AT_linkage_name);
                fields.add("scope", self.scope(entry, nodes).or_else(|| Some(self.node(Key::Unit, nodes))));
                self.place(entry, &mut fields, nodes);
                fields.add("type", ty).add("isLocal", Some(entry.get(dw::DW_AT_external).is_none()));
                fields
                    .add("isDefinition", Some(true))
                    .add("declaration", self.other(entry, dw::DW_AT_specification, nodes))
                    .end()
            }
            dw::DW_TAG_base_type | dw::DW_TAG_unspecified_type => named("!DIBasicType")
                .add("tag", (tag != dw::DW_TAG_base_type).then_some(tag))
                .add("size", debug.size_in_bits(id))
                .add("encoding", entry.number(dw::DW_AT_encoding).and_then(|it| DwAte(it as u8).static_string()))
                .end(),
            dw::DW_TAG_variant if let [member] = entry.members[..] => {
                self.derived(member, typed_constant(entry, dw::DW_AT_discr_value), nodes)
            }
            dw::DW_TAG_array_type
            | dw::DW_TAG_class_type
            | dw::DW_TAG_enumeration_type
            | dw::DW_TAG_structure_type
            | dw::DW_TAG_union_type
            | dw::DW_TAG_variant_part => self.composite(id, nodes),
            _ => self.derived(id, typed_constant(entry, dw::DW_AT_const_value), nodes),
        }
    }

    /// The fields that all types and members start with.
    fn type_fields(&mut self, kind: &str, entry: &Entry, nodes: &mut Nodes) -> Fields {
        let mut fields = Fields::new(kind);
        fields
            .add("tag", Some(DwTag(entry.tag)))
            .text("name", entry, dw::DW_AT_name)
            .add("scope", self.scope(entry, nodes));
        self.place(entry, &mut fields, nodes);
        fields.add(
            "baseType",
            self.other(entry, dw::DW_AT_type, nodes).or((kind == "!DIDerivedType").then(|| "null".into())),
        );
        fields
    }

    fn derived(&mut self, id: EntryId, extra: Option<String>, nodes: &mut Nodes) -> String {
        let entry = &self.debug[id];
        let bits = |name| entry.number(name).map(|bytes| bytes.saturating_mul(8));
        let size = entry.number(dw::DW_AT_bit_size).or(bits(dw::DW_AT_byte_size));
        let offset = entry.number(dw::DW_AT_data_bit_offset).or(entry.number(dw::DW_AT_vtable_elem_location));
        let is_field = entry.get(dw::DW_AT_data_member_location).is_some() && entry.is(dw::DW_TAG_member);
        let storage = entry.get(dw::DW_AT_bit_size).map(|_| "i64 0".to_owned());
        self.type_fields("!DIDerivedType", entry, nodes)
            .add("size", size.or(self.debug.size_in_bits(id).filter(|_| is_field)))
            .add("offset", offset.or(bits(dw::DW_AT_data_member_location)))
            .flags("flags", &flags(entry))
            .add("extraData", extra.or(storage).or_else(|| self.other(entry, dw::DW_AT_containing_type, nodes)))
            .end()
    }

    fn composite(&mut self, id: EntryId, nodes: &mut Nodes) -> String {
        let (debug, entry) = (self.debug, &self.debug[id]);
        let members = entry.members.iter().copied().filter(|&member| Some(member) != entry.other(dw::DW_AT_discr));
        let elements = self.tuple(members.clone().filter(|&member| !is_template_parameter(&debug[member])), nodes);
        self.type_fields("distinct !DICompositeType", entry, nodes)
            .add("size", debug.size_in_bits(id))
            .flags("flags", &flags(entry))
            .add("elements", elements.or(entry.get(dw::DW_AT_byte_size).map(|_| "!{}".into())))
            .add("vtableHolder", self.other(entry, dw::DW_AT_containing_type, nodes))
            .add("templateParams", self.tuple(members.filter(|&member| is_template_parameter(&debug[member])), nodes))
            .add("discriminator", self.other(entry, dw::DW_AT_discr, nodes))
            .end()
    }
}
