//! What stands around a function's own code, for tracers, profilers, sanitisers and plugins. In order:
//!
//! ```text
//!     patchable bytes, then the type for -fsanitize=function
//! f:  endbr64, patchable bytes, the call for -mfentry, the entry hook
//!     the prologue, the body and the epilogue
//!     the exit hook, then the return
//! ```

use heddle_machine::buffer::Mark;
use heddle_plugin::code::PatchSite;
use heddle_plugin::{Error, Function, Hook, MachineCode, Result};

use super::Emitter;

const NOP: u8 = 0x90;
const PATCH_TABLE: &str = "__patchable_function_entries";

pub struct Hooks {
    patchable_before: u16,
    patchable_after: u16,
    patch_table: &'static str,
    /// The words that a checked call compares with those that it expects.
    type_words: Vec<u32>,
    calls_fentry: bool,
    entry: &'static str,
    exit: &'static str,
    /// Where the patchable bytes after the symbol start.
    patch_mark: Mark,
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
}

impl Emitter<'_> {
    pub(super) fn write_entry_hooks(&mut self) {
        let (Some(hooks), buffer) = (&mut self.hooks, &mut self.assembler.buffer) else { return };
        hooks.patch_mark = buffer.mark();
        heddle_x86_isa::write_nops(hooks.patchable_after.into(), &mut buffer.bytes);
        for text in [if hooks.calls_fentry { "call __fentry__" } else { "" }, hooks.entry] {
            self.hook_assembly(text);
        }
    }

    #[inline]
    pub(super) fn write_exit_hook(&mut self) {
        if let Some(hooks) = &self.hooks {
            self.hook_assembly(hooks.exit);
        }
    }

    /// Once the buffer is finished.
    #[inline]
    pub(super) fn finish_hooks(&self, result: &mut MachineCode) {
        let Some(hooks) = &self.hooks else { return };
        result.prefix.resize(hooks.patchable_before.into(), NOP);
        result.prefix.extend(hooks.type_words.iter().flat_map(|word| word.to_le_bytes()));
        let offset = match (hooks.patchable_before, hooks.patchable_after) {
            (0, 0) => return,
            (0, _) => self.assembler.buffer.offset(hooks.patch_mark) as i32,
            _ => -(result.prefix.len() as i32),
        };
        result.patch_site = Some(PatchSite { table: hooks.patch_table.to_owned(), offset });
    }
}
