//! The tests and jumps that the machine layer makes a `switch` of.

use heddle_machine::reg::Class;
use heddle_machine::select::SwitchSteps;
use heddle_plugin::Value;
use heddle_x86_isa::Prefix;

use super::Selector;
use super::build::size_of;
use crate::encode::{Alu, Cond, Size, op};
use crate::isa::{Address, Arg, Base, Step, X86};

#[derive(Clone, Copy)]
pub struct Registers {
    size: Size,
    selector: Arg,
    /// Whether the selector's register is zero above `size`, so that it can be the index itself.
    is_extended: bool,
    index: Arg,
    /// Two temporaries, unless the switch needs none.
    work: Arg,
    spare: Arg,
}

impl SwitchSteps<X86> for Selector<'_, '_> {
    type Registers = Registers;

    fn start_switch(&mut self, selector: Value, is_plain: bool) -> Registers {
        let [work, spare] = [(); 2].map(|()| if is_plain { Arg::NONE } else { self.temporary(Class::Int) });
        let size = size_of(self.function.ty(selector)).full();
        let is_extended = self.function.ty(selector).bits() < 32 || self.is_zero_extended(selector);
        let selector = self.extended(selector, size, false);
        Registers { size, selector: self.read(selector), is_extended, index: work, work, spare }
    }

    fn test_at_least(&mut self, registers: Registers, number: i64) -> Cond {
        self.compare_selector(registers, number);
        Cond::GREATER_EQUAL
    }

    fn test_range(&mut self, registers: Registers, low: i64, high: i64) -> Cond {
        if low == high {
            self.compare_selector(registers, low);
            return Cond::EQUAL;
        }
        let registers = self.rebase(registers, low);
        self.step(Step::Compare { size: registers.size, left: registers.index, right: Arg::Imm((high - low) as i32) });
        Cond::BELOW_EQUAL
    }

    /// The upper half of the index is left clear.
    fn rebase(&mut self, registers: Registers, low: i64) -> Registers {
        let Registers { size, selector, work, .. } = registers;
        let addend = if size == Size::Dword { i64::from((low as i32).wrapping_neg()) } else { low.wrapping_neg() };
        match i32::try_from(addend) {
            Ok(0) if registers.is_extended => return Registers { index: selector, ..registers },
            Ok(0) => self.copy(size, work, selector),
            Ok(addend) => {
                let sum = self.indexed(selector, None, addend);
                self.lea(size, work, sum);
            }
            Err(_) => {
                self.step(Step::LoadNumber { to: work, number: addend as u64 });
                self.update(Alu::Add, size, work, selector);
            }
        }
        Registers { index: work, ..registers }
    }

    fn test_index_above(&mut self, Registers { size, index, .. }: Registers, limit: i32) -> Cond {
        self.step(Step::Compare { size, left: index, right: Arg::Imm(limit) });
        Cond::ABOVE
    }

    fn test_bit(&mut self, Registers { index, spare, .. }: Registers, mask: u64, limit: i32) -> Cond {
        self.step(Step::LoadNumber { to: spare, number: mask });
        self.encode(op!("bt rV/mV,rV", if limit < 32 { Size::Dword } else { Size::Qword }), [spare, index]);
        Cond::BELOW
    }

    fn jump_by_table(&mut self, Registers { index, work, spare, .. }: Registers, table: u32) {
        let table = self.memory_from(Address::new(Base::Pool, table as i32));
        let entry = self.indexed(spare, Some((index, 2)), 0);
        self.lea(Size::Qword, spare, table);
        self.encode(op!("movsxd r64,r32/m32"), [work, entry]);
        self.update(Alu::Add, Size::Qword, work, spare);
        if self.options.tracks_branches {
            // The table is read-only, so its targets need no marks.
            self.prefix(Prefix::NoTrack);
        }
        self.encode(op!("jmp r64/m64"), [work]);
    }
}

impl Selector<'_, '_> {
    /// A number as an immediate, or else in the spare register.
    fn case_number(&mut self, registers: Registers, number: i64) -> Arg {
        i32::try_from(number).map(Arg::Imm).unwrap_or_else(|_| {
            self.step(Step::LoadNumber { to: registers.spare, number: number as u64 });
            registers.spare
        })
    }

    fn compare_selector(&mut self, registers: Registers, number: i64) {
        let right = self.case_number(registers, number);
        self.step(Step::Compare { size: registers.size, left: registers.selector, right });
    }
}
