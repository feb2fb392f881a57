//! The assembler for inline assembly: text becomes instructions, labels and references, which its caller places.

mod matcher;
mod names;
mod operand;

pub use matcher::{Encoded, encode};
pub use names::{system_field, system_register};
pub use operand::{Arrangement, General, Offset, Operand, Reference};

use crate::Word;

/// The most instructions that repetition may lead to.
const MAX_ITEMS: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Instruction(Encoded<'a>),
    /// A name or a number.
    Label(&'a str),
    /// To so many bytes, a power of two.
    Align(u8),
}

/// Each row's bits and pattern.
pub fn rows() -> impl Iterator<Item = (Word, &'static str)> {
    crate::table::rows().map(|(bits, pattern)| (Word(bits), pattern))
}

/// The statements of a text, without its comments.
fn statements(text: &str) -> Vec<&str> {
    let (mut statements, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let is_end = |&(at, letter): &(usize, char)| {
            matches!(letter, '\n' | ';') || rest[at..].starts_with("//") || rest[at..].starts_with("/*")
        };
        let (statement, after) = rest.split_at(rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at));
        let is_comment = statement.trim_start().starts_with('#');
        let closer = match after.get(..2) {
            _ if is_comment => "\n",
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => after.get(..1).unwrap_or_default(),
        };
        statements.extend((!is_comment).then_some(statement.trim()));
        rest = after.split_once(closer).map_or("", |(_, rest)| rest);
    }
    statements
}

/// An error says what is not supported.
pub fn assemble(text: &str) -> Result<Vec<Item<'_>>, String> {
    let (mut items, mut repetitions) = (Vec::new(), Vec::new());
    for mut statement in statements(text) {
        while let Some((label, rest)) = statement.split_once(':')
            && !label.is_empty()
            && label.chars().all(operand::is_in_name)
        {
            items.push(Item::Label(label));
            statement = rest.trim_start();
        }
        let (mnemonic, rest) =
            statement.split_at(statement.find(|it| !operand::is_in_name(it)).unwrap_or(statement.len()));
        let mnemonic = mnemonic.to_ascii_lowercase();
        let unsuitable = || format!("the operands of `{statement}`");
        let numbers = || operand::split(rest).map(operand::evaluate).collect::<Option<Vec<_>>>().ok_or_else(unsuitable);
        match &*mnemonic {
            "" if statement.is_empty() => {}
            // Every instruction of the table is always allowed.
            ".arch" | ".arch_extension" | ".cpu" => {}
            ".inst" | ".word" | ".long" | ".4byte" => {
                let data = |number| Encoded { word: Word(number as u32), reference: None, pattern: "" };
                items.extend(numbers()?.into_iter().map(data).map(Item::Instruction));
            }
            ".align" | ".p2align" | ".balign" => items.push(Item::Align(match (&*mnemonic, &numbers()?[..]) {
                (".balign", &[bytes @ (1 | 2 | 4 | 8 | 16 | 32 | 64 | 128)]) => bytes as u8,
                (".align" | ".p2align", &[power @ 0..=7]) => 1 << power,
                _ => return Err(unsuitable()),
            })),
            ".rept" => {
                let count = operand::evaluate(rest).and_then(|count| usize::try_from(count).ok());
                repetitions.push((items.len(), count.ok_or_else(unsuitable)?));
            }
            ".endr" => {
                let (start, count) = repetitions.pop().ok_or("`.endr` without `.rept`")?;
                let body = items.split_off(start);
                if body.len().saturating_mul(count) > MAX_ITEMS.saturating_sub(start) {
                    return Err(format!("more than {MAX_ITEMS} instructions"));
                }
                items.extend(body.repeat(count));
            }
            _ if mnemonic.starts_with('.') => return Err(format!("the directive `{mnemonic}`")),
            _ if !matcher::is_mnemonic(&mnemonic) => return Err(format!("the instruction `{statement}`")),
            _ => {
                let encoded = operand::parse(rest).and_then(|operands| encode(&mnemonic, &operands));
                items.push(Item::Instruction(encoded.ok_or_else(unsuitable)?));
            }
        }
    }
    if repetitions.is_empty() { Ok(items) } else { Err("`.rept` without `.endr`".into()) }
}
