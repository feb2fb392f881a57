//! Function bodies, read in one pass straight into a [`Body`].
//!
//! A block is made where the text defines it, so block ids keep the text's order. Edges and the operands of phis name
//! blocks that may come later, so they are only noted, and [added](finish) at the end. Any other value that is used
//! before its definition has a reserved value as a stand-in until then.
//!
//! This checks only what the text states twice, such as an operand's type. The rest is the verifier's job.

mod call;
mod control;
mod finish;
mod instruction;
mod locals;
mod memory;
mod usual;
mod value;
mod variables;

use heddle_ir::{Body, Module};
use heddle_plugin::{AliasTag, Block, Inst, LocationId, Opcode, Symbol, Value};

use self::locals::{Local, Locals, Meaning};
use self::usual::Line;
use super::attributes::Draft;
use super::parser::{Labels, Nesting, Parser};
use super::{BodyState, FunctionSource, Reader};
use crate::error::{Result, refuse};
use crate::lower::body::Lowering;
use crate::lower::lasting::{Attached, of_kind};
use crate::lower::metadata::Node;
use crate::lower::promises::{Promise, Promises};

/// A name, with the place where it is used.
#[derive(Clone, Copy)]
struct Mention {
    local: Local,
    at: u32,
}

#[derive(Clone, Copy)]
enum Incoming {
    Constant(Value),
    Named(Mention),
}

/// The lists that reading one body needs.
#[derive(Default)]
pub struct Workspace {
    locals: Locals,
    /// Each edge's source and target.
    edges: Vec<(Block, Mention)>,
    /// Each phi with its block, and where its part of `incoming` ends.
    phis: Vec<(Value, Block, usize)>,
    incoming: Vec<(Incoming, Mention)>,
    /// The first use of each name that was not yet defined.
    early_uses: Vec<Mention>,
    attached: Vec<Attached>,
}

/// What an instruction's metadata says, apart from its location.
#[derive(Default)]
struct Attachments {
    alias: Option<AliasTag>,
    weights: Option<Node>,
    loop_hints: Option<Node>,
    promises: Promises,
}

struct BodyReader<'a, 't> {
    parser: Parser<'a, 't>,
    labels: &'a Labels<'t>,
    work: &'a mut Workspace,
    out: Lowering<'a>,
    /// That of the current instruction.
    location: LocationId,
}

impl<'a, 't> Nesting<'a, 't> for BodyReader<'a, 't> {
    fn parser(&mut self) -> &mut Parser<'a, 't> {
        &mut self.parser
    }
}

pub(super) fn read(
    reader: &Reader<'_>,
    module: &Module,
    symbol: Symbol,
    source: &FunctionSource,
    body: &mut Body,
    BodyState { caches, work, lowering, .. }: &mut BodyState,
) -> Result {
    work.locals.reset(source.body.end - source.params);
    work.edges.clear();
    work.phis.clear();
    work.incoming.clear();
    work.early_uses.clear();
    work.attached.clone_from(&source.attached);
    if let Some(personality) = source.personality {
        body.set_personality(personality);
    }
    let out = Lowering::new(module, &reader.tables.layout, body, lowering);
    let (parser, labels) = (source.parser(reader, caches), &reader.labels);
    let mut reader = BodyReader { parser, labels, work, out, location: LocationId::NONE };
    reader.arguments()?;
    reader.parser.input.seek(source.body.start + 1);
    reader.blocks(source.body.end)?;
    reader.finish(symbol)
}

impl BodyReader<'_, '_> {
    fn arguments(&mut self) -> Result {
        let (locals, body, mut position) = (&mut self.work.locals, &mut *self.out.body, 0);
        self.parser.params(&mut Draft::default(), |name, at| {
            let local = match &name {
                Some(name) => locals.find(name),
                None => locals.implicit(),
            };
            let Some(&argument) = body.arguments().get(position) else { refuse!(at, "the signature has changed") };
            position += 1;
            if let Some(text) = locals.text(local).filter(|_| body.keeps_names()) {
                body.set_value_name(argument, &String::from_utf8_lossy(text));
            }
            match locals.set(local, Meaning::Value(argument)) {
                Meaning::Unknown => Ok(()),
                _ => refuse!(at, "two parameters have this name"),
            }
        })
    }

    fn blocks(&mut self, end: usize) -> Result {
        loop {
            self.label()?;
            let terminator = loop {
                (self.out.origin, self.location) = (self.parser.input.at, LocationId::NONE);
                match self.usual_line()? {
                    Line::Plain => {}
                    Line::Terminator(terminator) => break terminator,
                    Line::Unusual if let Some(terminator) = self.line()? => break terminator,
                    Line::Unusual => {}
                }
            };
            self.out.entry_end.get_or_insert(terminator);
            if self.parser.input.at == end || self.parser.input.is_at("uselistorder") && self.only_orders_uses(end)? {
                return Ok(());
            }
            if self.parser.input.at > end {
                refuse!(self.out.origin, "this instruction runs past the end of its function");
            }
            self.out.block = self.out.body.add_block();
        }
    }

    /// Skips the directives that may end a body, unless `uselistorder` is a block's name.
    #[cold]
    fn only_orders_uses(&mut self, end: usize) -> Result<bool> {
        let mut input = self.parser.input;
        while input.eat_word("uselistorder") && input.peek() != b':' {
            while input.peek() != b'{' {
                input.skip_token()?;
            }
            input.skip_brackets()?;
        }
        Ok(input.at == end)
    }

    /// Names the current block, by its label if it has one.
    fn label(&mut self) -> Result {
        let (mut after, at) = (self.parser.input, self.parser.input.at);
        let written = if matches!(after.peek(), b'%' | b'#' | b'}') { None } else { after.name_at(at).ok() };
        let local = match written {
            Some(name) if after.eat(b':') => {
                self.parser.input = after;
                self.work.locals.find(&name)
            }
            _ => self.work.locals.implicit(),
        };
        match self.work.locals.set(local, Meaning::Block(self.out.block)) {
            Meaning::Unknown => {}
            Meaning::Expected(_) => refuse!(at, "this block's name is used as a value"),
            _ => refuse!(at, "this name is defined twice"),
        }
        self.out.body.set_block_origin(self.out.block, at as u32);
        if self.out.body.keeps_names()
            && let Some(text) = self.work.locals.text(local)
        {
            self.out.body.set_block_name(self.out.block, &String::from_utf8_lossy(text));
        }
        Ok(())
    }

    /// Reads an instruction, and returns it if it is a terminator.
    #[inline(never)]
    fn line(&mut self) -> Result<Option<Value>> {
        let input = &mut self.parser.input;
        self.out.work.emitted.clear();
        let mut name = None;
        if input.peek() == b'%' {
            name = Some(self.work.locals.read(input, input.at + 1)?);
            input.expect(b'=')?;
        }
        let result = self.instruction()?;
        if self.parser.input.peek() == b',' {
            self.attachments()?;
        }
        let inst = result.some().map(|value| self.out.body.inst(value));
        match (name, inst.is_some_and(|inst| !inst.ty.is_void())) {
            (Some(name), true) => self.bind(name, result)?,
            (Some(_), false) => refuse!(self.out.origin, "this instruction has no result to name"),
            (None, true) => {
                let name = self.work.locals.implicit();
                self.bind(name, result)?;
            }
            (None, false) => {}
        }
        self.out.locate(self.location);
        Ok(self.out.is_terminator(result).then_some(result))
    }

    /// Gives the current instruction's result its name.
    fn bind(&mut self, name: Local, value: Value) -> Result {
        let (value, is_new) = self.out.result(value);
        self.define(name, value, is_new)
    }

    #[inline(always)]
    fn define(&mut self, name: Local, value: Value, is_new: bool) -> Result {
        if self.out.body.keeps_names()
            && is_new
            && let Some(text) = self.work.locals.text(name)
        {
            self.out.body.set_value_name(value, &String::from_utf8_lossy(text));
        }
        match self.work.locals.set(name, Meaning::Value(value)) {
            Meaning::Unknown => Ok(()),
            Meaning::Expected(stand_in) => self.out.replace_stand_in(stand_in, value),
            _ => refuse!(self.out.origin, "this name is defined twice"),
        }
    }

    /// Consumes each `, !kind !7` that ends an instruction.
    fn attachments(&mut self) -> Result<Attachments> {
        let mut found = Attachments::default();
        while self.parser.input.eat(b',') {
            if self.parser.input.eat_word("!tbaa") {
                found.alias = Some(self.parser.attached_tag()?);
            } else if self.parser.input.eat_word("!dbg") {
                let node = self.parser.node()?;
                self.location = self.source_location(node)?;
            } else {
                self.other_attachment(&mut found)?;
            }
        }
        Ok(found)
    }

    /// A jump or a branch, with what its attachments say.
    fn with_weights(&mut self, mut inst: Inst, found: &Attachments) -> Result<Inst> {
        if let Some(node) = found.loop_hints {
            inst = self.out.as_latch(inst, self.parser.metadata().loop_hints(node)?);
        }
        Ok(match found.weights {
            Some(weights) if inst.opcode == Opcode::Branch => {
                inst.with_probability(self.parser.metadata().probability(weights)?)
            }
            _ => inst,
        })
    }

    fn other_attachment(&mut self, found: &mut Attachments) -> Result {
        if self.parser.input.peek() != b'!' {
            return Err(self.parser.input.expected("metadata"));
        }
        let (kind, node) = (self.parser.attachment_kind(), self.parser.node()?);
        match kind {
            b"llvm.loop" => found.loop_hints = Some(node),
            b"prof" => found.weights = Some(node),
            _ if let Some(promise) = Promise::named(kind) => found.promises.add(promise, node),
            _ => {}
        }
        let origin = self.out.origin as u32;
        self.work.attached.extend(of_kind(&self.out.module.lasting, kind).map(|spec| Attached { origin, spec, node }));
        Ok(())
    }

    fn source_location(&mut self, innermost: Node) -> Result<LocationId> {
        let locals = &self.parser.tables.local_numbers;
        self.out.location(&mut self.parser.metadata(), locals, innermost)
    }
}
