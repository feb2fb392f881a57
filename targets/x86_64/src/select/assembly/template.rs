//! Expands the template of inline assembly: `$0`, `${0:k}`, `$$`, `${:uid}` and `$(AT&T$|Intel$)`.

use std::hash::{DefaultHasher, Hash, Hasher};

use heddle_machine::reg::Class;
use heddle_plugin::{InlineAsm, Symbol, Value};
use heddle_x86_isa::Class as Named;
use heddle_x86_isa::Register;
use heddle_x86_isa::assembler::quoted;

use super::constraints::{Choice, Constant};
use super::{Operand, Outcome};
use crate::isa::{Arg, Assembly, CodeLabel, Piece, Step};
use crate::select::Selector;
use crate::select::build::size_of;

/// Where an operand is while the text runs.
#[derive(Clone, Copy)]
pub enum Place {
    /// The text cannot mention it.
    Unnamed,
    Register(Arg),
    /// One that the allocator knows nothing of.
    Named(Register),
    Memory(Arg),
    AtSymbol(Symbol, i32),
    Constant(Constant),
    /// A label of `asm goto`.
    Edge(u32),
}

impl Assembly {
    fn push(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    /// Text that only AT&T's syntax has.
    fn mark(&mut self, att: &str) {
        self.push(if self.is_intel { "" } else { att });
    }
}

impl Selector<'_, '_> {
    /// Adds the step that runs the text, unless that is empty.
    pub(super) fn add_text(
        &mut self,
        call: Value,
        asm: InlineAsm<'_>,
        operands: &[Operand],
        places: &[Place],
    ) -> Outcome {
        if asm.template.trim().is_empty() {
            return Ok(());
        }
        // Functions are compiled apart, so a number that is unique in the module has to come from the name.
        let mut hasher = DefaultHasher::new();
        (self.function.name(), self.assemblies.len()).hash(&mut hasher);
        let is_intel = asm.keywords.contains("inteldialect");
        let mut assembly = Assembly { call, is_intel, id: hasher.finish() >> 1, pieces: Vec::new() };
        assembly.push(if is_intel { ".intel_syntax noprefix; " } else { "" });

        let (mut rest, mut dialect) = (asm.template, None);
        while !rest.is_empty() {
            let is_shown = dialect.is_none_or(|dialect| dialect == usize::from(is_intel));
            let (text, after) = rest.split_once('$').unwrap_or((rest, ""));
            let len = match after.bytes().next() {
                Some(b'{') => after.find('}').map_or(after.len(), |end| end + 1),
                Some(b'$' | b'(' | b'|' | b')') => 1,
                _ => after.bytes().take_while(u8::is_ascii_digit).count(),
            };
            let reference = &after[..len];
            let is_last = text.len() == rest.len();
            rest = &after[len..];
            assembly.push(if is_shown { text } else { "" });
            match (reference, dialect) {
                ("(", _) => dialect = Some(0),
                ("|", Some(previous)) => dialect = Some(previous + 1),
                (")", Some(_)) => dialect = None,
                _ if is_last || !is_shown => {}
                ("$" | "|", _) => assembly.push(reference),
                (")", _) => assembly.push("}"),
                ("{:uid}", _) => assembly.push(&assembly.id.to_string()),
                ("{:comment}", _) => assembly.push("#"),
                ("{:private}", _) => assembly.push(".L"),
                _ => {
                    let inner = reference.trim_matches(['{', '}']);
                    let (index, modifier) = inner.split_once(':').unwrap_or((inner, ""));
                    let index = index.parse().ok().filter(|&index: &usize| index < places.len());
                    let written = index.and_then(|index| {
                        // A matching input has the class of its output, and its own width.
                        let owner = if let Choice::Matching(output) = operands[index].choice { output } else { index };
                        let bytes = size_of(operands[index].ty).bytes();
                        self.write_operand(&mut assembly, places[index], operands[owner].class(), bytes, modifier)
                    });
                    written.ok_or_else(|| format!("the operand `${reference}` of this inline assembly"))?;
                }
            }
        }
        let index = self.assemblies.len() as u32;
        self.assemblies.push(assembly);
        self.step(Step::Assembly(index));
        Ok(())
    }

    /// `None` if the modifier does not suit the operand.
    fn write_operand(&self, out: &mut Assembly, place: Place, class: Class, bytes: u8, modifier: &str) -> Option<()> {
        const WIDTHS: [&str; 9] = ["", "b", "h", "w", "k", "q", "x", "t", "V"];
        let is_plain = WIDTHS.contains(&modifier);
        let (open, close) = if out.is_intel { ("[", "]") } else { ("(", ")") };
        match (place, modifier) {
            (Place::Register(_) | Place::Memory(_) | Place::AtSymbol(..), "z") => {
                out.mark(["b", "w", "l", "q"].get(bytes.ilog2() as usize)?)
            }
            (_, "A") => {
                out.mark("*");
                self.write_operand(out, place, class, bytes, "")?;
            }
            (Place::Register(_), "a") => {
                out.push(open);
                self.write_operand(out, place, class, 8, "")?;
                out.push(close);
            }
            (Place::Register(arg), _) => {
                let named = match (class, modifier) {
                    (Class::Int, "" | "V" | "c" | "P") => Named::general(bytes),
                    (Class::Int, "b") => Named::Byte,
                    (Class::Int, "h") => Named::HighByte,
                    (Class::Int, "w") => Named::Word,
                    (Class::Int, "k") => Named::Dword,
                    (Class::Int, "q") => Named::Qword,
                    (Class::Float, "" | "V") if bytes == 32 => Named::Ymm,
                    (Class::Float, "" | "V" | "x") => Named::Xmm,
                    (Class::Float, "t") => Named::Ymm,
                    _ => return None,
                };
                out.mark(if modifier == "V" { "" } else { "%" });
                out.pieces.push(Piece::Register(arg, named));
            }
            (Place::Named(register), "") => {
                out.mark("%");
                out.push(&register.to_string());
            }
            (Place::Memory(arg), _) if is_plain || matches!(modifier, "H" | "P" | "a") => {
                out.pieces.push(Piece::Memory(arg, if modifier == "H" { 8 } else { 0 }))
            }
            (Place::AtSymbol(symbol, offset), "P" | "p") => out.push(&self.spell(symbol, offset, out.is_intel)),
            (Place::AtSymbol(symbol, offset), _) | (Place::Constant(Constant::Symbol(symbol, offset)), "a")
                if is_plain || matches!(modifier, "H" | "a") =>
            {
                let name = self.spell(symbol, offset + if modifier == "H" { 8 } else { 0 }, out.is_intel);
                out.push(&if out.is_intel { format!("[rip + {name}]") } else { format!("{name}(%rip)") });
            }
            (Place::Constant(Constant::Number(number)), "n") => out.push(&number.wrapping_neg().to_string()),
            (Place::Constant(constant), _) if is_plain || matches!(modifier, "c" | "P" | "p" | "l" | "a") => {
                if is_plain {
                    let is_number = matches!(constant, Constant::Number(_));
                    out.push(if !out.is_intel {
                        "$"
                    } else if is_number {
                        ""
                    } else {
                        "offset "
                    });
                }
                match constant {
                    Constant::Number(number) => out.push(&number.to_string()),
                    Constant::Symbol(symbol, offset) => out.push(&self.spell(symbol, offset, out.is_intel)),
                    Constant::Block(label) => out.pieces.push(Piece::Label(CodeLabel::Block(label))),
                }
            }
            (Place::Edge(edge), "" | "l" | "c" | "P") => out.pieces.push(Piece::Label(CodeLabel::Edge(edge))),
            _ => return None,
        }
        Some(())
    }

    /// A name is left bare where that is safe, since the text may put it in a string or join it to another.
    fn spell(&self, symbol: Symbol, offset: i32, is_intel: bool) -> String {
        let name = self.function.symbol_name(symbol).trim_start_matches('\x01');
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'));
        let is_bare = is_word && !is_intel && !matches!(name.as_bytes(), [] | [b'.'] | [b'0'..=b'9', ..]);
        let name = if is_bare { name.into() } else { quoted(name) };
        if offset == 0 { name } else { format!("{name}{offset:+}") }
    }
}
