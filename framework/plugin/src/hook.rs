//! Machine code of a pass's own, at a function's entry and exits.

use crate::Function;
use crate::abi::Str;
use crate::calls::host_call;

open_enum! {
    /// A place in a function's machine code, outside its frame: the stack pointer is as the call left it.
    ///
    /// Its name is that of the attribute which holds the assembly.
    Hook(u32) {
        /// Before the prologue. Only a landing mark, patchable bytes and `-mfentry`'s call come earlier.
        Entry = 0 "heddle-entry",
        /// After each epilogue: just before the return, or the jump of a tail call. Unwinding passes no hook.
        Exit = 1 "heddle-exit",
    }
}

/// Hooks.
impl Function<'_> {
    /// Has the back end write this assembly at that place. Hooks nest: a later one is further from the body.
    ///
    /// The text has the syntax of module assembly. It must leave every register but the flags as it found them. It
    /// may be written several times, so its labels should be numbers. A symbol that it names must be external or
    /// [used](crate::SymbolFlags::USED). Hooks belong to the function's own code: a copy that is inlined has none.
    ///
    /// The pass fails if the target lacks the capability [`HOOKS`](crate::target::HOOKS).
    ///
    /// ```
    /// use heddle_plugin::{Function, Hook};
    ///
    /// /// Keeps the return address masked while the function runs.
    /// fn mask(function: &mut Function) {
    ///     for hook in [Hook::Entry, Hook::Exit] {
    ///         function.add_hook(hook, "xorq $0x5a5a5a5a, (%rsp)");
    ///     }
    /// }
    /// ```
    pub fn add_hook(&mut self, hook: Hook, assembly: &str) {
        host_call!(host2: self.add_hook(hook, Str::new(assembly)))
    }

    /// The same for instructions that are already encoded.
    pub fn add_hook_bytes(&mut self, hook: Hook, bytes: &[u8]) {
        let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        if !bytes.is_empty() {
            self.add_hook(hook, &format!(".byte {}", bytes.join(", ")));
        }
    }
}
