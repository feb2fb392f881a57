//! One function's text.

use std::collections::BTreeSet;

use bumpalo::Bump;
use heddle_ir::lasting::Spec;
use heddle_ir::{Body, Module};
use heddle_plugin::abi::Record;
use heddle_plugin::bytemuck::{Zeroable, pod_read_unaligned};
use heddle_plugin::toolkit::{LoopHints, promises};
use heddle_plugin::{AliasTag, Block, Flags, Function, Inst, Opcode, Signature, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::debug::Locations;
use super::lasting::Attachments;
use super::names::Names;
use super::syntax::{self, list, printable, put, quoted, when};
use super::template::{Hole, Holes, Mention, Template};
use super::{loop_hints, symbol};
use crate::spelling::FUNCTION_TYPE_CHECK;

/// Comments to write beside values and blocks. Each may have several.
#[derive(Clone, Default, Debug)]
pub struct Annotations {
    pub values: Vec<(Value, String)>,
    pub blocks: Vec<(Block, String)>,
}

/// A function's definition, ready for [`write_module`](super::write_module). It names no symbol by its id.
#[derive(Clone, Default, Debug)]
pub struct FunctionText {
    pub(super) template: Template,
    /// The declarations of the intrinsics that stand for its operations.
    pub(super) intrinsics: BTreeSet<String>,
    /// The name of each block whose address is taken.
    pub(super) labels: FxHashMap<u32, String>,
}

pub(super) struct Writer<'a> {
    pub function: &'a Function<'a>,
    pub module: &'a Module,
    pub body: &'a Body,
    pub out: String,
    pub names: Names<'a>,
    pub holes: Holes,
    pub intrinsics: BTreeSet<String>,
    pub call_attributes: FxHashMap<Signature, String>,
    alias_tags: FxHashMap<AliasTag, Option<Mention>>,
    pub locations: Option<Locations<'a>>,
    arena: &'a Bump,
}

/// Writes the definition of a verified function.
pub fn write_function(body: &Body, module: &Module, annotations: &Annotations) -> FunctionText {
    let arena = Bump::new();
    let function = &*body.read(&arena);
    let (order, mut holes) = (block_order(function, body), Holes::default());
    let mut writer = Writer {
        function,
        module,
        body,
        out: String::new(),
        names: Names::new(function, body, &order, &arena),
        locations: Locations::new(function, &module.debug, &mut holes),
        holes,
        intrinsics: BTreeSet::new(),
        call_attributes: FxHashMap::default(),
        alias_tags: FxHashMap::default(),
        arena: &arena,
    };
    writer.spell_constants();
    writer.definition(&order, annotations);
    let label = |&block: &Block| Some((function.label(block)?, writer.names.blocks[block].to_owned()));
    let labels = order.iter().filter_map(label).collect();
    FunctionText { template: writer.holes.around(writer.out), intrinsics: writer.intrinsics, labels }
}

/// The order of the input. A block that a pass made from nothing follows a predecessor.
fn block_order(function: &Function<'_>, body: &Body) -> Vec<Block> {
    let mut places = function.block_map(u32::MAX);
    let mut order: Vec<Block> = function.blocks().collect();
    for &block in &order {
        places[block] = match body.block_origin(block) {
            _ if block == Block::ENTRY => 0,
            0 => function.predecessors(block).iter().map(|&from| places[from]).min().unwrap_or(u32::MAX),
            origin => origin,
        };
    }
    order.sort_by_key(|&block| places[block]);
    order
}

impl<'a> Writer<'a> {
    fn definition(&mut self, order: &[Block], annotations: &Annotations) {
        let function = self.function;
        let (value_comments, block_comments) = (comments(&annotations.values), comments(&annotations.blocks));
        let arguments: Vec<&str> = function.arguments().iter().map(|&argument| self.names.values[argument]).collect();
        let symbol = &self.module[function.symbol()];
        symbol::function_header(
            &mut self.out,
            self.module,
            symbol,
            self.function.signature(),
            Some(&arguments),
            &mut self.holes,
        );
        if let Some(personality) = function.personality() {
            put!(self.out, " personality ptr @{}", syntax::name(&self.module[personality].name));
        }
        if let Some(words) = function.signature().attribute(FUNCTION_TYPE_CHECK) {
            let words = printable(words).replace(',', ", i32 ");
            let node = self.holes.node(format_args!("!{{i32 {words}}}"));
            put!(self.out, " !{FUNCTION_TYPE_CHECK} {node}");
        }
        if let Some(locations) = &self.locations {
            put!(self.out, " !dbg {}", locations.subprogram);
        }
        Attachments::new(&mut self.out, &mut self.holes, " ").of_symbol(symbol, Some(self.body));
        put!(self.out, " {{\n");
        for (argument, name) in function.arguments().iter().zip(arguments) {
            if let Some(comment) = value_comments.get(argument) {
                put!(self.out, "  ; {name}{comment}\n");
            }
        }
        let mut records = self.variable_records();
        for &block in order {
            let (label, comment) = (&self.names.blocks[block][1..], block_comments.get(&block));
            put!(self.out, "{}{label}:{}\n", when(block != Block::ENTRY, "\n"), comment.map_or("", String::as_str));
            for value in function.instructions(block) {
                self.out.push_str(&records.remove(&value).unwrap_or_default());
                if self.instruction(block, value) {
                    self.attachments(block, value);
                    put!(self.out, "{}\n", value_comments.get(&value).map_or("", String::as_str));
                }
            }
        }
        put!(self.out, "}}\n");
    }

    fn attachments(&mut self, block: Block, value: Value) {
        let (function, inst) = (self.function, self.function.inst(value));
        let location = function.location_of(value);
        // LLVM wants a location on every call in a function that has any.
        if let Some(locations) = &mut self.locations
            && (function.location(location).is_some() || inst.opcode.is_call())
            && !function.is_static_slot(value)
        {
            put!(self.out, ", !dbg {}", locations.node(function, &mut self.holes, location));
        }
        if matches!(inst.opcode, Opcode::Load | Opcode::Store)
            && let Some(tag) = self.alias_tag(inst.access().alias)
        {
            put!(self.out, ", !tbaa {tag}");
        }
        if inst.opcode == Opcode::Load {
            self.load_promises(inst);
        }
        if inst.opcode == Opcode::Branch || self.body.has_lasting() {
            Attachments::new(&mut self.out, &mut self.holes, ", ").of_instruction(self.body, block, value);
        }
        let directives =
            || self.body.item(Spec::loop_hints(), value.index()).map_or(Zeroable::zeroed(), pod_read_unaligned);
        if inst.opcode.is_terminator()
            && let Some(hints) = loop_hints::node(&mut self.holes, LoopHints::from_terminator(inst, directives))
        {
            put!(self.out, ", !llvm.loop {hints}");
        }
    }

    fn load_promises(&mut self, load: Inst) {
        if let Some(range) = promises::range_of_load(load).filter(|range| !range.is_full()) {
            let (ty, empty) = (load.ty, self.holes.node(format_args!("!{{}}")));
            if ty.is_int() {
                let [start, end] =
                    [range.first, range.last + 1].map(|bound| syntax::scalar(ty, &[bound.bits]).to_string());
                let bounds = self.holes.node(format_args!("!{{{ty} {start}, {ty} {end}}}"));
                put!(self.out, ", !range {bounds}");
            } else if !range.contains(range.first.with(0)) {
                put!(self.out, ", !nonnull {empty}");
            }
            put!(self.out, ", !noundef {empty}");
        }
        if load.flags.contains(Flags::INVARIANT) {
            let empty = self.holes.node(format_args!("!{{}}"));
            put!(self.out, ", !invariant.load {empty}");
        }
    }

    fn alias_tag(&mut self, tag: AliasTag) -> Option<Mention> {
        *self.alias_tags.entry(tag).or_insert_with(|| {
            let join = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
            let steps = Record::from_raw(tag.to_raw()).data().as_chunks().0;
            let path: Vec<_> = steps.iter().map(|&[a, b, c, d]| (join(a, b), join(c, d))).collect();
            (path.len() >= 2).then(|| self.holes.add(Hole::AliasTag(path)))
        })
    }

    fn spell_constants(&mut self) {
        let function = self.function;
        for value in function.blocks().flat_map(|block| function.instructions(block)) {
            function.operands(value).iter().for_each(|&operand| self.spell_constant(operand));
        }
    }

    /// Gives a constant its text, unless it has it already. This recurses only as deep as its type nests.
    fn spell_constant(&mut self, value: Value) {
        let (function, inst) = (self.function, self.function.inst(value));
        if !inst.opcode.is_constant() || !self.names.values[value].is_empty() {
            return;
        }
        let text = match inst.opcode {
            Opcode::Const | Opcode::WideConst => {
                syntax::scalar(inst.ty, &function.const_words(value).unwrap_or_default()).to_string()
            }
            Opcode::Address => {
                let (symbol, offset) = inst.address();
                syntax::address(&self.module[symbol].name, inst.ty, offset.into()).to_string()
            }
            Opcode::BlockAddress => {
                let (symbol, label) = inst.block_address();
                self.holes.add(Hole::BlockAddress(self.module[symbol].name.clone(), label)).to_string()
            }
            Opcode::InlineAsm => {
                let asm = inst.inline_asm();
                let (keywords, gap) = (printable(asm.keywords), when(!asm.keywords.is_empty(), " "));
                format!("asm {keywords}{gap}{}, {}", quoted(asm.template), quoted(asm.constraints))
            }
            Opcode::Composite => self.composite(value),
            opcode => opcode.name().to_owned(),
        };
        self.names.values[value] = self.arena.alloc_str(&text);
    }

    fn composite(&mut self, value: Value) -> String {
        let (function, ty, members) = (self.function, self.function.ty(value), self.function.operands(value));
        members.iter().for_each(|&member| self.spell_constant(member));
        let (open, close, members) = match ty.kind() {
            _ if ty.is_vector() && members.iter().all(|&lane| lane == members[0]) => ("splat (", ")", &members[..1]),
            _ if ty.is_vector() => ("<", ">", members),
            TypeKind::Array => ("[", "]", members),
            _ if ty.is_packed() => ("<{ ", " }>", members),
            _ => ("{ ", " }", members),
        };
        let typed = |&member: &Value| format!("{} {}", function.ty(member), self.names.values[member]);
        format!("{open}{}{close}", list(members.iter().map(typed)))
    }
}

/// What to append to each one's line.
fn comments<K: Copy + Eq + std::hash::Hash>(annotations: &[(K, String)]) -> FxHashMap<K, String> {
    let mut joined = FxHashMap::<K, String>::default();
    for (key, text) in annotations {
        joined.entry(*key).or_default().extend(["  ; ", &printable(text)]);
    }
    joined
}

/// The function without a module around it, for people to read.
impl std::fmt::Display for FunctionText {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.template.fmt(out)
    }
}
