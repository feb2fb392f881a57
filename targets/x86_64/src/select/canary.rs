//! The stack protector: a secret word above the function's arrays, which is checked before the frame is left.

use heddle_machine::frame::{Exposure, Object};
use heddle_machine::reg::Class;
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Error, Result, Symbol, Variable};
use heddle_x86_isa::Prefix;

use super::Selector;
use crate::encode::{Alu, Cond, Size};
use crate::isa::{Address, Arg, Base, Control, Goal, Library, Step};

/// Where Linux's C libraries keep the secret in the thread's control block.
const THREAD_GUARD_OFFSET: i32 = 0x28;

/// Where the secret is.
#[derive(Clone, Copy)]
enum Guard {
    InSegment { prefix: Prefix, offset: i32 },
    Global(Symbol),
}

#[derive(Clone, Copy)]
pub(super) struct Canary {
    slot: Object,
    guard: Guard,
}

impl Selector<'_, '_> {
    pub(super) fn place_canary(&mut self) -> Result<Option<Canary>> {
        if !self.options.protector.needs_canary(self.function) {
            return Ok(None);
        }
        let guard = self.find_guard()?;
        self.program.on_smashed_stack = Some(self.library(Library::StackCheckFail));
        self.program.needs.calls = true;
        Ok(Some(Canary { slot: self.program.frame.add_exposed(8, 8, Exposure::Canary), guard }))
    }

    fn find_guard(&self) -> Result<Guard> {
        let (function, triple) = (self.function, self.function.triple());
        let text = |flag| function.flag_text(flag).filter(|text| !text.is_empty());
        let by_default = if triple.is_empty() || triple.contains("linux") { "tls" } else { "global" };
        let kind = text("stack-protector-guard").unwrap_or(by_default);
        let offset = text("stack-protector-guard-offset").map_or(Ok(THREAD_GUARD_OFFSET), str::parse);
        match (kind, text("stack-protector-guard-reg"), text("stack-protector-guard-symbol"), offset) {
            ("tls", None | Some("fs"), None, Ok(offset)) => Ok(Guard::InSegment { prefix: Prefix::Fs, offset }),
            ("tls", Some("gs"), None, Ok(offset)) => Ok(Guard::InSegment { prefix: Prefix::Gs, offset }),
            ("global", _, name, _) => {
                let name = name.unwrap_or("__stack_chk_guard");
                let declare = || function.add_variable(&Variable::new(name, 8, 8).declared());
                Ok(Guard::Global(function.find_symbol(name).unwrap_or_else(declare)))
            }
            _ => Err(Error::new("the x86-64 back end does not support these `stack-protector-guard` module flags")),
        }
    }

    /// Starts an instruction that has the secret in a register and the canary's place. The allocator never sees the
    /// secret as a value, so it cannot spill it to where an overflow could reach it.
    fn with_secret(&mut self, Canary { slot, guard }: Canary) -> (Arg, Arg) {
        self.finish();
        let secret = self.temporary(Class::Int);
        let from = match guard {
            Guard::InSegment { prefix, offset } => {
                self.prefix(prefix);
                self.memory_from(Address::new(Base::None, offset))
            }
            Guard::Global(symbol) if !self.options.is_pic || self.is_near(symbol) => {
                self.memory_from(Address::new(Base::Symbol(symbol, RelocKind::Relative32), 0))
            }
            Guard::Global(symbol) => {
                let entry = self.memory_from(Address::new(Base::Symbol(symbol, RelocKind::GotLoad32), 0));
                self.copy(Size::Qword, secret, entry);
                self.indexed(secret, None, 0)
            }
        };
        self.copy(Size::Qword, secret, from);
        (secret, self.memory_from(Address::new(Base::Object(slot), 0)))
    }

    pub(super) fn store_canary(&mut self) {
        let Some(canary) = self.canary else { return };
        let (secret, place) = self.with_secret(canary);
        self.copy(Size::Qword, place, secret);
        self.step(Step::Clear(secret));
        self.finish();
    }

    #[inline]
    pub(super) fn check_canary(&mut self) {
        let Some(canary) = self.canary else { return };
        let (secret, place) = self.with_secret(canary);
        // Unlike a comparison, this leaves no copy of the secret behind.
        self.update(Alu::Sub, Size::Qword, secret, place);
        self.step(Control::JumpIf(Cond::NOT_EQUAL, Goal::SmashedStack));
        self.finish();
    }
}
