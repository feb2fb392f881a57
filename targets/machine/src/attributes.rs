//! What the attributes of a function, of its calls and of its module ask of the code.

use heddle_plugin::{Attributes, Error, Function, Hook, Result, Signature, SymbolKind, Value};
use rustc_hash::FxHashMap;

use crate::frame::Protector;

/// What the stack pointer is a multiple of at a call.
pub const STACK_ALIGN: u32 = 16;
const PAGE: u64 = 4096;

/// When the frame pointer's register holds the frame's address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FramePointer {
    IfNeeded,
    NonLeaf,
    Always,
}

/// Which of the registers that a call may overwrite are cleared on the way out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Zeroing {
    pub only_used: bool,
    pub only_general: bool,
    pub only_arguments: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct CodeOptions {
    pub optimize: bool,
    /// Whether size matters more than speed, so that nothing is aligned or written twice.
    pub is_small: bool,
    /// Whether the code may be loaded anywhere, far from the symbols that other modules define.
    pub is_pic: bool,
    pub frame_pointer: FramePointer,
    /// Whether its register is kept from other uses even where there is no frame pointer.
    pub reserves_frame_pointer: bool,
    /// The alignment that the prologue must establish, whatever the caller left.
    pub realignment: Option<u32>,
    pub has_red_zone: bool,
    /// How far the stack pointer may move without a touch of the stack.
    pub probe_interval: Option<u32>,
    pub protector: Protector,
    pub zeroing: Option<Zeroing>,
    /// Whether the processor checks where indirect jumps and calls land.
    pub tracks_branches: bool,
    /// Whether they may land on the function's entry.
    pub is_branch_target: bool,
    pub allows_jump_tables: bool,
    pub allows_tail_calls: bool,
    /// Whether the run-time libraries are called through the global offset table, without stubs.
    pub binds_libraries_eagerly: bool,
    /// A larger frame gets a warning.
    pub frame_limit: Option<u64>,
    pub reports_stack_usage: bool,
    /// Whether an attribute asks for bytes before the entry, at it, or at the exits.
    pub has_hooks: bool,
}

impl CodeOptions {
    pub fn of(function: &Function<'_>) -> Result<Self> {
        let (signature, is_set) = (function.signature(), |flag| function.flag(flag).is_some_and(|value| value != 0));
        let mut options = Self {
            optimize: function.opt_level() > 0,
            is_small: signature.attributes().intersects(Attributes::OPT_SIZE | Attributes::COLD),
            is_pic: true,
            frame_pointer: FramePointer::IfNeeded,
            reserves_frame_pointer: false,
            realignment: None,
            has_red_zone: !signature.attributes().contains(Attributes::NO_RED_ZONE),
            probe_interval: function
                .flag_text("probe-stack")
                .map(|_| probe_interval(function.flag("stack-probe-size"))),
            protector: Protector::NONE,
            zeroing: None,
            tracks_branches: is_set("cf-protection-branch"),
            is_branch_target: true,
            allows_jump_tables: true,
            allows_tail_calls: true,
            binds_libraries_eagerly: is_set("RtLibUseGOT"),
            frame_limit: None,
            reports_stack_usage: false,
            has_hooks: false,
        };
        for (key, value) in signature.named_attributes() {
            let value = value.unwrap_or_default();
            if options.apply(signature, key, value).is_none() {
                return Err(Error::new(format!("the back end does not support the attribute `{key}` = `{value}`")));
            }
        }
        let stated = function.flag("override-stack-alignment");
        if let Some(align) = stated.filter(|&align| align != 0 && align != STACK_ALIGN.into())
            && options.realign_to(align).is_none()
        {
            return Err(Error::new(format!("the back end does not support a stack aligned to {align} bytes")));
        }
        // Its assembly is all of it.
        if signature.attributes().contains(Attributes::NAKED) {
            (options.frame_pointer, options.realignment) = (FramePointer::IfNeeded, None);
            (options.protector, options.zeroing) = (Protector::NONE, None);
        }
        Ok(options)
    }

    /// Tells the user what they have asked to hear of a frame of so many bytes.
    pub fn report_frame(&self, function: &Function<'_>, bytes: u64, is_dynamic: bool) {
        if let Some(limit) = self.frame_limit.filter(|&limit| bytes > limit) {
            let name = function.name();
            function.warn(None, &format!("stack frame size ({bytes}) exceeds limit ({limit}) in '{name}'"));
        }
        if self.reports_stack_usage {
            function.note(None, &format!("stack usage: {bytes} {}", if is_dynamic { "dynamic" } else { "static" }));
        }
    }

    /// `None` refuses the value.
    fn apply(&mut self, signature: Signature, key: &str, value: &str) -> Option<()> {
        match key {
            "frame-pointer" => {
                (self.frame_pointer, self.reserves_frame_pointer) = match value {
                    "none" => (FramePointer::IfNeeded, false),
                    "reserved" => (FramePointer::IfNeeded, true),
                    "non-leaf-no-reserve" => (FramePointer::NonLeaf, false),
                    "non-leaf" => (FramePointer::NonLeaf, true),
                    "all" => (FramePointer::Always, true),
                    _ => return None,
                }
            }
            "stackrealign" => self.realign_to(STACK_ALIGN.into())?,
            // Rust's probing function does what the inline loop does.
            "probe-stack" => {
                let stated = signature.attribute("stack-probe-size").map(str::parse).transpose().ok()?;
                self.probe_interval = Some(probe_interval(stated));
            }
            "ssp" | "sspstrong" | "sspreq" => self.protector.raise_to(key),
            "stack-protector-buffer-size" => self.protector.buffer_size = value.parse().ok()?,
            "zero-call-used-regs" if value != "skip" => {
                let (only_used, rest) = match value.strip_prefix("used") {
                    Some(rest) => (true, rest),
                    None => (false, value.strip_prefix("all")?),
                };
                let (only_general, only_arguments) = match rest {
                    "" => (false, false),
                    "-gpr" => (true, false),
                    "-arg" => (false, true),
                    "-gpr-arg" => (true, true),
                    _ => return None,
                };
                self.zeroing = Some(Zeroing { only_used, only_general, only_arguments });
            }
            "nocf_check" => self.is_branch_target = false,
            "no-jump-tables" => self.allows_jump_tables = value != "true",
            "disable-tail-calls" => self.allows_tail_calls = value != "true",
            "warn-stack-size" => self.frame_limit = Some(value.parse().ok()?),
            "patchable-function-entry" | "patchable-function-prefix" | "fentry-call" | "func_sanitize" => {
                self.has_hooks = true;
            }
            _ if Hook::from_name(key).is_some() => self.has_hooks = true,
            // The pass that adds these calls has not run.
            _ if key.starts_with("instrument-function") => return None,
            _ if let Some(align) = key.strip_prefix("alignstack(") => {
                self.realign_to(align.trim_end_matches(')').parse().ok()?)?;
            }
            _ => {}
        }
        Some(())
    }

    fn realign_to(&mut self, align: u64) -> Option<()> {
        let align = u32::try_from(align).ok().filter(|&align| align.is_power_of_two() && align <= 1 << 28)?;
        self.realignment = self.realignment.max(Some(align.max(STACK_ALIGN)));
        Some(())
    }
}

fn probe_interval(stated: Option<u64>) -> u32 {
    stated.unwrap_or(PAGE).clamp(STACK_ALIGN.into(), 1 << 30) as u32 & !(STACK_ALIGN - 1)
}

/// What the named attributes of a call, or of its callee, ask.
#[derive(Clone, Copy, Default)]
pub struct CallOptions {
    /// `nonlazybind`: the callee is reached through the global offset table, without a stub.
    pub binds_eagerly: bool,
    /// `nomerge`: the call has one return address.
    pub is_unique: bool,
    /// `nocf_check`: the processor is not to check where the call lands.
    pub is_untracked: bool,
    /// `dontcall-error` or `dontcall-warn`.
    pub is_diagnosed: bool,
}

/// Reads each signature's attributes once, since calls are many and their signatures few.
#[derive(Default)]
pub struct CallOptionsCache {
    compilation: u64,
    known: FxHashMap<Signature, CallOptions>,
}

impl CallOptionsCache {
    #[inline]
    pub fn get(&mut self, function: &Function<'_>, signature: Signature) -> CallOptions {
        if std::mem::replace(&mut self.compilation, function.compilation()) != function.compilation() {
            self.known.clear();
        }
        *self.known.entry(signature).or_insert_with(|| {
            let has = |key| signature.attribute(key).is_some();
            CallOptions {
                binds_eagerly: has("nonlazybind"),
                is_unique: has("nomerge") || signature.attributes().contains(Attributes::NO_DUPLICATE),
                is_untracked: has("nocf_check"),
                is_diagnosed: has("dontcall-error") || has("dontcall-warn"),
            }
        })
    }
}

/// The signature with which a call's direct callee is declared.
#[inline]
pub fn callee_signature(function: &Function<'_>, call: Value) -> Option<Signature> {
    let info = function.symbol_info(function.direct_callee(call)?);
    (info.kind == SymbolKind::Function).then_some(info.signature)
}

/// The attributes written on a call and on its callee.
pub fn declared_attributes(function: &Function<'_>, call: Value) -> Attributes {
    let own = function.inst(call).signature().attributes();
    callee_signature(function, call).map_or(own, |callee| own | callee.attributes())
}

/// Reports a surviving call of a function that has C's `error` or `warning` attribute, in clang's words.
pub fn diagnose_call(function: &Function<'_>, call: Value) {
    let Some(callee) = function.direct_callee(call) else { return };
    let (name, signature) = (function.symbol_name(callee), function.symbol_info(callee).signature);
    let message = |kind, text| format!("call to '{name}' declared with '{kind}' attribute: {text}");
    if let Some(text) = signature.attribute("dontcall-warn") {
        function.warn(Some(call), &message("warning", text));
    }
    if let Some(text) = signature.attribute("dontcall-error") {
        function.reject(Some(call), &message("error", text));
    }
}
