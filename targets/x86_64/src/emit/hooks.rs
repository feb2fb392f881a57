//! What stands around a function's own code, for tracers, profilers, sanitisers and plugins. In order:
//!
//! ```text
//!     patchable bytes, then the type for -fsanitize=function
//! f:  endbr64, patchable bytes, the call for -mfentry, the entry hook
//!     the prologue, the body and the epilogue
//!     the exit hook, then the return
//! ```

use heddle_plugin::MachineCode;

use super::Emitter;

const NOP: u8 = 0x90;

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
        if let Some(hooks) = &self.hooks {
            hooks.finish(&self.assembler.buffer, &[NOP], result);
        }
    }
}
