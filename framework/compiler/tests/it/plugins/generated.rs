//! Keeps what is derived from the SDK's source in step with it. `INSTA_UPDATE=always` rewrites `include/heddle.h`.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use abi_stable::StableAbi;
use abi_stable::type_layout::{ReprAttr, TLData, TLField, TLFields, TLPrimitive, TypeLayout};
use heddle_plugin::abi::{
    DefinitionKind, HomeKind, Host2, Loss, OptionKind, PassKind, PropertyKey, REVISION, Registry, ReportKind, Request,
    SourceSubject, TextKind,
};
use heddle_plugin::code::{PartKind, RelocKind, UnwindOp};
use heddle_plugin::debug::SourceKind;
use heddle_plugin::lasting::{Holder, Merge, Scalar};
use heddle_plugin::*;

use crate::support::case;

fn package() -> PathBuf {
    super::repository().join("framework/plugin")
}

#[test]
fn the_embedded_source_is_complete() {
    let (mut pending, mut files) = (vec![PathBuf::from("src"), PathBuf::from("include")], Vec::new());
    while let Some(path) = pending.pop() {
        match fs::read_dir(package().join(&path)) {
            Ok(entries) => pending.extend(entries.map(|entry| path.join(entry.unwrap().file_name()))),
            Err(_) => files.push(path),
        }
    }
    files.retain(|file| !SOURCE.iter().any(|(name, _)| Path::new(name) == file));
    assert!(files.is_empty(), "src/source.rs does not list {files:?}");
}

#[test]
fn the_c_header_is_current() {
    let mut header = Header::default();
    writeln!(header.text, "#define HEDDLE_REVISION {REVISION}\n").unwrap();
    macro_rules! enumerations {
        ($($name:ident)*) => {$(header.enumeration($name::LAYOUT, $name::MEMBERS);)*};
    }
    enumerations!(Opcode Effects Flags IntPredicate FloatPredicate Math Tail AtomicOrdering AtomicOp TypeKind);
    enumerations!(Attributes ParamFlags Convention SymbolKind Linkage Visibility ThreadLocalModel SymbolFlags);
    enumerations!(PartKind RelocKind UnwindOp TextKind ReportKind Stage PropertyKey OptionKind PassKind Request);
    enumerations!(Subject Remark HomeKind DefinitionKind);
    enumerations!(Holder Merge Scalar Loss Hook SourceSubject SourceKind);
    header.spell(Registry::LAYOUT);
    header.spell(Host2::LAYOUT);
    header.spell(TargetInfo::LAYOUT);

    let frame = fs::read_to_string(case("plugins/heddle.h.in")).unwrap();
    let text = frame.replace("@DECLARATIONS@\n", &header.text);
    // The snapshot's file is a link to the header.
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_binary_snapshot!("heddle.h", text.clone().into_bytes());
    });
    assert!(fs::read_to_string(package().join("include/heddle.h")).unwrap() == text, "the link is broken");
}

/// C declarations of the layouts that `abi_stable` records, each after those that it needs.
#[derive(Default)]
struct Header {
    text: String,
    declared: Vec<String>,
}

impl Header {
    fn enumeration(&mut self, layout: &'static TypeLayout, members: &[(&str, impl std::fmt::Display)]) {
        self.spell(layout);
        self.text.pop();
        self.text += "enum {\n";
        for (member, number) in members {
            writeln!(self.text, "    HEDDLE_{}_{} = {number},", shout(layout.name()), shout(member)).unwrap();
        }
        self.text += "};\n\n";
    }

    /// The C name of a type, which is declared first if it is new.
    fn spell(&mut self, layout: &'static TypeLayout) -> String {
        let fields = match layout.data() {
            TLData::Primitive(primitive) => return self.spell_primitive(layout, primitive),
            TLData::Struct { fields } => fields,
            other => panic!("C has nothing like {other}"),
        };
        let name = match layout.name() {
            "()" => return "void".to_owned(),
            "Slice" => format!("Heddle{}Slice", capitalize(inner(first(fields)).name())),
            name => format!("Heddle{name}"),
        };
        if self.declared.contains(&name) {
            return name;
        }
        self.declared.push(name.clone());
        let declaration = if layout.name() == "Str" {
            format!("typedef struct {name} {{\n    const char *start;\n    size_t len;\n}} {name};")
        } else if layout.repr_attr() == ReprAttr::Transparent {
            format!("typedef {} {name};", self.spell(first(fields)))
        } else {
            let members: String = fields.iter().map(|field| format!("    {};\n", self.member(&field))).collect();
            let check = format!("static_assert(sizeof({name}) == {}, \"a foreign layout\");", layout.size());
            let check = if layout.name() == "Slice" { String::new() } else { format!("\n{check}") };
            format!("typedef struct {name} {{\n{members}}} {name};{check}")
        };
        writeln!(self.text, "{declaration}\n").unwrap();
        name
    }

    fn spell_primitive(&mut self, layout: &'static TypeLayout, primitive: TLPrimitive) -> String {
        match (primitive, layout.name()) {
            (TLPrimitive::ConstPtr | TLPrimitive::SharedRef, _) => format!("const {} *", self.spell(inner(layout))),
            (TLPrimitive::MutPtr | TLPrimitive::MutRef, _) => format!("{} *", self.spell(inner(layout))),
            (_, "bool") => "bool".to_owned(),
            (_, "usize") => "size_t".to_owned(),
            (_, name) => match name.split_at(1) {
                ("u", bits) => format!("uint{bits}_t"),
                ("i", bits) => format!("int{bits}_t"),
                _ => panic!("C has nothing like {name}"),
            },
        }
    }

    fn member(&mut self, field: &TLField) -> String {
        let Some(function) = field.function_range().iter().next().filter(|_| field.is_function()) else {
            return self.variable(field.layout(), field.name());
        };
        let names = function.param_names.as_str().split(',');
        let layouts = function.param_type_layouts.iter();
        let parameters: Vec<String> = layouts.zip(names).map(|(layout, name)| self.variable(layout(), name)).collect();
        let result = function.return_type_layout().map_or(<()>::LAYOUT, |layout| layout());
        self.variable(result, &format!("(*{})({})", field.name(), parameters.join(", ")))
    }

    fn variable(&mut self, layout: &'static TypeLayout, name: &str) -> String {
        if matches!(layout.data(), TLData::Primitive(TLPrimitive::Array)) {
            return self.variable(inner(layout), &format!("{name}[{}]", layout.size() / inner(layout).size()));
        }
        let ty = self.spell(layout);
        // These are keywords in C.
        let name = match name {
            "register" => "reg",
            "thread_local" => "thread_local_model",
            _ => name,
        };
        if ty.ends_with('*') { format!("{ty}{name}") } else { format!("{ty} {name}") }
    }
}

fn first(fields: TLFields) -> &'static TypeLayout {
    fields.get(0).unwrap().layout()
}

/// What a pointer points to, or an array holds.
fn inner(layout: &'static TypeLayout) -> &'static TypeLayout {
    first(layout.phantom_fields())
}

fn capitalize(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..]
}

/// `MemSet` as `MEM_SET`, and `FAdd` as `FADD`.
fn shout(name: &str) -> String {
    let mut shouted = String::new();
    for (letter, previous) in name.chars().zip(std::iter::once('_').chain(name.chars())) {
        shouted.extend((letter.is_uppercase() && previous.is_lowercase()).then_some('_'));
        shouted.push(letter.to_ascii_uppercase());
    }
    shouted
}
