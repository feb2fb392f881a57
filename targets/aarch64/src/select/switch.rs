//! The tests and the jump that a `switch` is made of.

use heddle_aarch64_isa::{Cond, Extend, op};
use heddle_machine::reg::Class;
use heddle_machine::select::SwitchSteps;
use heddle_plugin::Value;

use super::Selector;
use super::build::{SPARE, is_wide};
use crate::isa::{Address, Arg, Arm, Base, Control, Test};

#[derive(Clone, Copy)]
pub struct Registers {
    selector: Arg,
    /// The selector itself, or else the temporary.
    index: Arg,
    temporary: Arg,
    is_wide: bool,
}

impl Selector<'_, '_> {
    /// `to = from - number`, or with no `to` only the flags of that.
    fn subtract(&mut self, wide: bool, to: Option<Arg>, from: Arg, number: i64) {
        let (immediate, row) = if to.is_some() { (op::SUB_IMM, op::SUB) } else { (op::CMP_IMM, op::CMP) };
        let (word, right) = immediate.with_addend(number).map(|word| (word, Arg::NONE)).unwrap_or_else(|| {
            self.load_number(SPARE, if wide { number as u64 } else { u64::from(number as u32) });
            (row, SPARE)
        });
        match to {
            Some(to) => self.op(word.wide(wide), [to, from, right]),
            None => self.set_flags(word.wide(wide), from, right),
        }
    }
}

impl SwitchSteps<Arm> for Selector<'_, '_> {
    type Registers = Registers;

    fn start_switch(&mut self, value: Value, is_plain: bool) -> Registers {
        let selector = self.extended(value, false, false);
        let selector = self.read(selector);
        let temporary = if is_plain { Arg::NONE } else { self.temporary(Class::Int) };
        Registers { selector, index: selector, temporary, is_wide: is_wide(self.function.ty(value)) }
    }

    fn test_at_least(&mut self, registers: Registers, number: i64) -> Test {
        self.subtract(registers.is_wide, None, registers.selector, number);
        Cond::GE.into()
    }

    fn test_range(&mut self, registers: Registers, low: i64, high: i64) -> Test {
        if (low, high) == (0, 0) {
            return Test { word: op::CBZ.wide(registers.is_wide), register: registers.selector.into() };
        }
        if low == high {
            self.subtract(registers.is_wide, None, registers.selector, low);
            return Cond::EQ.into();
        }
        let index = self.rebase(registers, low).index;
        self.subtract(registers.is_wide, None, index, high.wrapping_sub(low));
        Cond::LS.into()
    }

    fn rebase(&mut self, registers: Registers, low: i64) -> Registers {
        if low == 0 {
            return Registers { index: registers.selector, ..registers };
        }
        self.subtract(registers.is_wide, Some(registers.temporary), registers.selector, low);
        Registers { index: registers.temporary, ..registers }
    }

    fn test_index_above(&mut self, registers: Registers, limit: i32) -> Test {
        self.subtract(registers.is_wide, None, registers.index, limit.into());
        Cond::HI.into()
    }

    fn test_bit(&mut self, registers: Registers, mask: u64, _: i32) -> Test {
        self.load_number(SPARE, mask);
        self.op(op::LSRV.wide(true), [SPARE, SPARE, registers.index]);
        Test { word: op::TBNZ.testing(0), register: SPARE.into() }
    }

    fn jump_by_table(&mut self, Registers { index, temporary, .. }: Registers, table: u32) {
        self.load_address(SPARE, Address::new(Base::Pool, table as i32));
        self.op(op::LDRSW.indexed(Extend::UXTW, true), [temporary, SPARE, index]);
        self.op(op::ADD.wide(true), [temporary, SPARE, temporary]);
        self.step(Control::IndirectJump { address: temporary, spare: Arg::NONE });
    }
}
