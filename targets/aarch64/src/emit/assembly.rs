//! Inline assembly: its text gets its registers, and is assembled into the function's own code.
//!
//! A label belongs to its statement, so a statement can be written any number of times.

use std::fmt::Write;

use heddle_aarch64_isa::assembler::{Encoded, Item, Reference, assemble};
use heddle_aarch64_isa::{op, relocation};
use heddle_machine::buffer::Label;
use heddle_machine::emit::Encoder;
use heddle_machine::reg::Reg;
use heddle_plugin::{Function, Signature, Type};

use super::Emitter;
use crate::frame::unsupported;
use crate::isa::{Assembly, Field, Piece};
use crate::registers::number;

/// With its number, this names an edge.
const EDGE: &str = ".Ledge.";

/// Which of the items is the label that the one at `from` means. `1f` is the next `1`, and `1b` the latest.
fn find_label(items: &[Item<'_>], from: usize, name: &str) -> Option<usize> {
    let is = |wanted: &str, at: &usize| matches!(items[*at], Item::Label(label) if label == wanted);
    match name.split_at_checked(name.len() - 1).filter(|(digits, _)| digits.parse::<u64>().is_ok()) {
        Some((digits, "f")) => (from..items.len()).find(|at| is(digits, at)),
        Some((digits, "b")) => (0..from).rfind(|at| is(digits, at)),
        _ => (0..items.len()).find(|at| is(name, at)),
    }
}

impl Assembly {
    pub fn of_text(function: &Function<'_>, text: &str) -> Result<Self, String> {
        Self::new(function, vec![Piece::Text(text.into())], |_| Reg(0))
    }

    /// Checks the text with registers that stand in for the final ones, and finds its symbols.
    pub fn new(function: &Function<'_>, pieces: Vec<Piece>, reg: impl Fn(Field) -> Reg) -> Result<Self, String> {
        let mut assembly = Self { pieces, symbols: Vec::new() };
        let text = assembly.text(reg);
        let items = assemble(&text).map_err(|what| format!("{what} in inline assembly"))?;
        for (at, item) in items.iter().enumerate() {
            let &Item::Instruction(Encoded { word, reference: Some((Reference { name, addend, .. }, kind)), .. }) =
                item
            else {
                continue;
            };
            let is_local = name == "." || name.starts_with(EDGE) || find_label(&items, at, name).is_some();
            let is_symbol = !name.starts_with(".L") && !name.starts_with(|letter: char| letter.is_ascii_digit());
            if is_local && kind.is_none() && (name == "." || addend == 0) {
                continue;
            } else if is_local || !is_symbol || kind.is_none() && word != op::B && word != op::BL {
                return Err(format!("this reference to `{name}` in inline assembly"));
            }
            let symbol =
                function.find_symbol(name).unwrap_or_else(|| function.declare(name, Signature::new(Type::VOID, &[])));
            assembly.symbols.push((name.into(), symbol));
        }
        Ok(assembly)
    }

    fn text(&self, reg: impl Fn(Field) -> Reg) -> String {
        let mut text = String::new();
        for piece in &self.pieces {
            _ = match *piece {
                Piece::Text(ref piece) => write!(text, "{piece}"),
                Piece::Register(field, letter) => write!(text, "{letter}{}", number(reg(field))),
                Piece::Edge(edge) => write!(text, "{EDGE}{edge}"),
            };
        }
        text
    }
}

impl Emitter<'_> {
    pub(super) fn write_assembly(&mut self, assembly: &Assembly) {
        if let Err(what) = self.place_assembly(assembly) {
            self.failure.get_or_insert(unsupported(format_args!("{what} in inline assembly")));
        }
        self.forget_flags();
    }

    fn place_assembly(&mut self, assembly: &Assembly) -> Result<(), String> {
        let text = assembly.text(|field| self.reg(field));
        let items = assemble(&text)?;
        let new_label = |item: &Item| matches!(item, Item::Label(_)).then(|| self.output.buffer.new_label());
        let labels: Vec<Option<Label>> = items.iter().map(new_label).collect();
        for (at, &item) in items.iter().enumerate() {
            match item {
                Item::Label(_) => labels[at].into_iter().for_each(|label| self.output.buffer.bind(label)),
                Item::Align(bytes) => {
                    self.output.buffer.align(bytes, bytes - 1);
                    self.align = self.align.max(bytes);
                }
                Item::Instruction(Encoded { word, reference: None, .. }) => self.put(word),
                Item::Instruction(Encoded {
                    word, reference: Some((Reference { name, addend, .. }, kind)), ..
                }) => {
                    let edge = name.strip_prefix(EDGE).and_then(|edge| edge.parse::<u32>().ok());
                    let edge = edge.filter(|&edge| {
                        assembly.pieces.iter().any(|it| matches!(*it, Piece::Edge(own) if own == edge))
                    });
                    let label = edge.map(|edge| Label(self.layout.target(edge).0));
                    if let Some(label) = label.or_else(|| labels[find_label(&items, at, name)?]) {
                        self.output.buffer.branch(word.0, label);
                    } else if let Some(&(_, symbol)) = assembly.symbols.iter().find(|symbol| symbol.0 == name) {
                        let of_branch = if word == op::BL { relocation::CALL } else { relocation::JUMP };
                        self.relocate(kind.unwrap_or(of_branch), (symbol, addend));
                        self.put(word);
                    } else {
                        let aimed = word.with_distance(addend.into()).filter(|_| name == ".");
                        self.put(aimed.ok_or_else(|| format!("this reference to `{name}`"))?);
                    }
                }
            }
        }
        Ok(())
    }
}
