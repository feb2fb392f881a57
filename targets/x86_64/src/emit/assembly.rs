//! Inline assembly, once registers are allocated: its holes are filled, and it is assembled.
//!
//! What a statement cannot settle by itself, such as a symbol or another section, is left to the module's assembler.
//! For that the function returns the statement's text, with the place that has been set aside for it.

use std::fmt::Write;

use heddle_machine::buffer::{Label, Mark};
use heddle_machine::reg::Reg;
use heddle_plugin::code::UnwindOp;
use heddle_plugin::{Error, Function, MachineCode};
use heddle_x86_isa::assembler::{Definitions, Rule, enclosed, measure};
use heddle_x86_isa::{Class, Register};

use super::Emitter;
use crate::encode::{Loc, Memory};
use crate::isa::{Assembly, CodeLabel, Piece};
use crate::registers::{RSP, dwarf_number};

/// What the statements of one function need, and what they leave.
#[derive(Default)]
pub struct Inlined {
    /// Selection fills this.
    pub assemblies: Vec<Assembly>,
    /// Whether the function has any assembly, and so whether the rest is about it.
    is_used: bool,
    function: String,
    /// Whether every statement is returned as text, for `-S` to show.
    keeps_all: bool,
    /// The module's assembly and its definitions, which outlast the function.
    prelude: (String, Definitions),
    definitions: Definitions,
    /// Each with its start and its size.
    deferred: Vec<(String, Mark, u32)>,
    labels: Vec<(String, Label)>,
    align: u32,
    /// The frame address as call-frame directives have left it, and those that they have remembered.
    frames: Vec<(u16, i32)>,
    error: Option<Error>,
}

impl Inlined {
    pub fn start(&mut self, function: &Function<'_>, has_hooks: bool) {
        self.is_used = has_hooks || !self.assemblies.is_empty();
        if !self.is_used {
            return;
        }
        let text = function.module_assembly();
        if self.prelude.0 != text {
            self.prelude = (text.into(), Definitions::of(text));
        }
        let (assemblies, prelude) = (std::mem::take(&mut self.assemblies), std::mem::take(&mut self.prelude));
        let keeps_all = function.option("keep-assembly");
        let (function, definitions) = (function.name().into(), prelude.1.clone());
        *self = Self { assemblies, is_used: true, function, keeps_all, prelude, definitions, ..Self::default() };
    }
}

impl Emitter<'_> {
    #[cold]
    pub(super) fn assembly(&mut self, index: u32) {
        let text = self.fill(index as usize);
        if let Err(message) = self.assemble(text) {
            let call = self.inlined.assemblies[index as usize].call;
            self.inlined.error.get_or_insert(Error::at(call, message));
        }
    }

    #[cold]
    pub(super) fn hook_assembly(&mut self, text: &str) {
        if !text.is_empty()
            && let Err(message) = self.assemble(text.to_owned())
        {
            self.inlined.error.get_or_insert(Error::new(format!("in a hook, {message}")));
        }
    }

    fn assemble(&mut self, text: String) -> Result<(), String> {
        let inline = measure(&text, &mut self.inlined.definitions).map_err(|error| error.to_string())?;
        if inline.align > 1 {
            // The padding within it is right only if it starts on the largest boundary.
            let align = u8::try_from(inline.align).map_err(|_| "inline assembly cannot align to over 128 bytes")?;
            self.assembler.buffer.align(align, align - 1);
            self.inlined.align = self.inlined.align.max(align.into());
        }
        let (start, mut written) = (self.assembler.buffer.mark(), 0);
        for (offset, rule) in inline.rules {
            self.assembler.bytes(&inline.bytes[written..offset as usize]);
            written = offset as usize;
            self.frame_rule(rule)?;
        }
        self.assembler.bytes(&inline.bytes[written..]);
        if !inline.is_complete || self.inlined.keeps_all {
            self.inlined.deferred.push((text, start, inline.bytes.len() as u32));
        }
        Ok(())
    }

    fn fill(&mut self, index: usize) -> String {
        let (Assembly { is_intel, id, pieces, .. }, mut text) = (&self.inlined.assemblies[index], String::new());
        let mut labels = Vec::new();
        for (position, piece) in pieces.iter().enumerate() {
            match *piece {
                Piece::Text(ref piece) => text.push_str(piece),
                Piece::Register(arg, class) => {
                    let number = (self.reg(arg).0 & 15) + if class == Class::HighByte { 4 } else { 0 };
                    let _ = write!(text, "{}", Register::new(class, number));
                }
                Piece::Memory(arg, offset) => {
                    let Loc::Memory(memory) = self.loc(arg) else { unreachable!("selection spells other addresses") };
                    text += &spell(Memory { displacement: memory.displacement + offset, ..memory }, *is_intel);
                }
                Piece::Label(label) => {
                    let name = format!(".Lheddle.{id}.{position}");
                    text += &name;
                    labels.push(match label {
                        CodeLabel::Edge(edge) => (name, Label(self.layout.target(edge).0)),
                        CodeLabel::Block(label) => (name, self.labels.address_of(label)),
                    });
                }
            }
        }
        self.inlined.labels.append(&mut labels);
        text
    }

    fn frame_rule(&mut self, rule: Rule) -> Result<(), String> {
        let frames = &mut self.inlined.frames;
        let (anchor, distance) = if self.is_framed { self.shape.incoming } else { (RSP, 8) };
        let (mut base, mut offset) = frames.pop().unwrap_or((dwarf_number(anchor), distance));
        match rule {
            Rule::Frame(register, value) => (base, offset) = (register, value),
            Rule::FrameRegister(register) => base = register,
            Rule::FrameOffset(value) => offset = value,
            Rule::AdjustFrameOffset(change) => offset = offset.wrapping_add(change),
            Rule::RememberState => frames.push((base, offset)),
            Rule::RestoreState => (base, offset) = frames.pop().ok_or("no state of the frame is remembered")?,
            _ => {}
        }
        // Once the frame is as the function has it, the next statement starts from the function's own state.
        if !frames.is_empty() || (base, offset) != (dwarf_number(anchor), distance) {
            frames.push((base, offset));
        }
        let (op, register, value) = match rule {
            Rule::Frame(..) | Rule::FrameRegister(_) | Rule::FrameOffset(_) | Rule::AdjustFrameOffset(_) => {
                (UnwindOp::DefineFrame, base, offset)
            }
            Rule::Saved(register, at) => (UnwindOp::Saved, register, at),
            Rule::SavedAtRegister(register, at) => (UnwindOp::Saved, register, at.wrapping_sub(offset)),
            Rule::InRegister(register, holder) => (UnwindOp::InRegister, register, holder.into()),
            Rule::Restored(register) => (UnwindOp::Restored, register, 0),
            Rule::Undefined(register) => (UnwindOp::Undefined, register, 0),
            Rule::SameValue(register) => (UnwindOp::SameValue, register, 0),
            Rule::RememberState => (UnwindOp::RememberState, 0, 0),
            Rule::RestoreState => (UnwindOp::RestoreState, 0, 0),
            Rule::Escape(_) => return Err("`.cfi_escape` is not supported in the code of a function".into()),
        };
        self.assembler.buffer.unwind(op, register, value);
        Ok(())
    }

    /// Once the buffer is finished.
    pub(super) fn finish_assembly(&mut self, result: &mut MachineCode) -> Result<(), Error> {
        let (inlined, buffer) = (&mut *self.inlined, &self.assembler.buffer);
        if !inlined.is_used {
            return Ok(());
        }
        result.code.align = result.code.align.max(inlined.align);
        for (text, start, size) in &inlined.deferred {
            result.assembly += &enclosed(text, &inlined.function, buffer.offset(*start), *size);
        }
        for (name, label) in &inlined.labels {
            result.assembly += &enclosed(&format!("{name}:"), &inlined.function, buffer.label_offset(*label), 0);
        }
        inlined.error.take().map_or(Ok(()), Err)
    }
}

fn spell(Memory { base, index, shift, displacement }: Memory, is_intel: bool) -> String {
    let (name, scale) = (|reg: Reg| Register::new(Class::Qword, reg.0), 1 << shift);
    let indexed = match (index.is_some(), is_intel) {
        (false, _) => String::new(),
        (true, false) => format!(",%{},{scale}", name(index)),
        (true, true) => format!(" + {scale}*{}", name(index)),
    };
    // Text such as `8+%0` needs a displacement to be there, and `8%0` needs it not to be. LLVM leaves a zero out.
    match (displacement, is_intel) {
        (_, true) => format!("[{}{indexed} + {displacement}]", name(base)),
        (0, false) => format!("(%{}{indexed})", name(base)),
        (_, false) => format!("{displacement}(%{}{indexed})", name(base)),
    }
}
