//! What attributes put around a function's own code, for tracers, profilers, sanitisers and plugins.

use heddle_plugin::code::PatchSite;
use heddle_plugin::{Error, Function, Hook, MachineCode, Result};

use crate::Buffer;
use crate::buffer::Mark;

const PATCH_TABLE: &str = "__patchable_function_entries";

pub struct Hooks {
    patchable_before: u16,
    pub patchable_after: u16,
    patch_table: &'static str,
    /// The words that a checked call compares with those that it expects.
    type_words: Vec<u32>,
    pub calls_fentry: bool,
    pub entry: &'static str,
    pub exit: &'static str,
    /// Where the patchable bytes after the symbol start.
    pub patch_mark: Mark,
}

impl Hooks {
    pub fn of(function: &Function<'_>) -> Result<Self> {
        let text = |key| function.signature().attribute(key).unwrap_or_default();
        let refusal =
            |key| Error::new(format!("the back end does not support the attribute `{key}` = `{}`", text(key)));
        let count = |key| if text(key).is_empty() { Ok(0) } else { text(key).parse().map_err(|_| refusal(key)) };
        let words = text("func_sanitize").split_terminator(',').map(|word| word.parse::<i32>().map(i32::cast_unsigned));
        Ok(Self {
            patchable_before: count("patchable-function-prefix")?,
            patchable_after: count("patchable-function-entry")?,
            patch_table: function.signature().attribute("patchable-function-entry-section").unwrap_or(PATCH_TABLE),
            type_words: words.collect::<std::result::Result<_, _>>().map_err(|_| refusal("func_sanitize"))?,
            calls_fentry: text("fentry-call") == "true",
            entry: text(Hook::Entry.name()),
            exit: text(Hook::Exit.name()),
            patch_mark: Mark::default(),
        })
    }

    /// Once the buffer is finished. `nop` is the shortest instruction that does nothing.
    pub fn finish(&self, buffer: &Buffer, nop: &[u8], result: &mut MachineCode) {
        result.prefix.extend(nop.repeat(self.patchable_before.into()));
        result.prefix.extend(self.type_words.iter().flat_map(|word| word.to_le_bytes()));
        let offset = match (self.patchable_before, self.patchable_after) {
            (0, 0) => return,
            (0, _) => buffer.offset(self.patch_mark) as i32,
            _ => -(result.prefix.len() as i32),
        };
        result.patch_site = Some(PatchSite { table: self.patch_table.to_owned(), offset });
    }
}
