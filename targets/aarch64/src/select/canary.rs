//! The stack protector: a secret word above the function's arrays, which is checked before the frame is left.

use heddle_aarch64_isa::assembler::system_register;
use heddle_aarch64_isa::op;
use heddle_machine::frame::{Exposure, Object};
use heddle_machine::reg::Class;
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Result, Symbol, Variable};

use super::Selector;
use super::build::index_of;
use crate::frame::unsupported;
use crate::isa::{Address, Arg, Base, Control, Goal, Library, Step, Test};

/// Where the secret is.
#[derive(Clone, Copy)]
enum Guard {
    /// At an offset from what a system register holds.
    System {
        register: u32,
        offset: i32,
    },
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
        let guard = self.find_guard().ok_or_else(|| unsupported("these `stack-protector-guard` module flags"))?;
        self.program.on_smashed_stack = Some(self.library(Library::StackCheckFail));
        self.program.needs.calls = true;
        Ok(Some(Canary { slot: self.program.frame.add_exposed(8, 8, Exposure::Canary), guard }))
    }

    fn find_guard(&self) -> Option<Guard> {
        let function = self.function;
        let text = |flag| function.flag_text(flag).filter(|text| !text.is_empty());
        match text("stack-protector-guard").unwrap_or("global") {
            "sysreg" => Some(Guard::System {
                register: system_register(text("stack-protector-guard-reg")?)?,
                offset: text("stack-protector-guard-offset").map_or(Some(0), |offset| offset.parse().ok())?,
            }),
            "global" => {
                let name = text("stack-protector-guard-symbol").unwrap_or("__stack_chk_guard");
                let declare = || function.add_variable(&Variable::new(name, 8, 8).declared());
                Some(Guard::Global(function.find_symbol(name).unwrap_or_else(declare)))
            }
            _ => None,
        }
    }

    /// Starts an instruction that has the secret in a register. The allocator never sees the secret as a value, so it
    /// cannot spill it to where an overflow could reach it.
    fn load_secret(&mut self, guard: Guard) -> Arg {
        self.finish();
        let secret = self.temporary(Class::Int);
        let offset = match guard {
            Guard::System { register, offset } => {
                self.op(op::MRS.at(5, register), [secret]);
                offset
            }
            Guard::Global(symbol) => {
                let kind = if self.is_near(symbol) { RelocKind::Relative32 } else { RelocKind::Got32 };
                self.load_address(secret, Address::new(Base::Symbol(symbol, kind), 0));
                0
            }
        };
        let memory = index_of(self.indexed(secret, None, offset));
        self.step(Step::Access { word: op::LDR_X, register: secret.into(), memory, is_volatile: true });
        secret
    }

    pub(super) fn store_canary(&mut self) {
        let Some(Canary { slot, guard }) = self.canary else { return };
        let secret = self.load_secret(guard);
        self.access(op::STR_X, secret, Address::new(Base::Object(slot), 0));
        self.load_number(secret, 0);
        self.finish();
    }

    #[inline]
    pub(super) fn check_canary(&mut self) {
        let Some(Canary { slot, guard }) = self.canary else { return };
        let (secret, found) = (self.load_secret(guard), self.temporary(Class::Int));
        self.access(op::LDR_X, found, Address::new(Base::Object(slot), 0));
        // No copy of the secret is left behind.
        self.op(op::EOR.wide(true), [secret, secret, found]);
        self.load_number(found, 0);
        self.step(Control::JumpIf(Test { word: op::CBNZ.wide(true), register: secret.into() }, Goal::SmashedStack));
        self.finish();
    }
}
