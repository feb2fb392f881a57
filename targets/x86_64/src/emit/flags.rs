//! Leaves out a comparison whose answer is in the flags already.
//!
//! The flags are described in terms of SSA values, which never change, so moves cannot make a description wrong.

use heddle_machine::code::VReg;

use super::Emitter;
use crate::encode::{Loc, Size};
use crate::isa::{Arg, Step};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compared {
    Value(VReg),
    Number(i32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flags {
    Unknown,
    /// The zero and sign flags are those of this value.
    SignOf(Size, VReg),
    /// Also, the carry is that of adding two values, which gave the first.
    Sum(Size, VReg, [VReg; 2]),
    Comparison(Size, VReg, Compared),
}

impl Emitter<'_> {
    /// The value that an argument reads. Results and temporaries change from step to step, and are none.
    #[inline]
    fn value_read_by(&self, arg: Arg) -> Option<VReg> {
        let Arg::Operand(position) = arg else { return None };
        Some(self.operand(position)).filter(|operand| operand.is_use()).map(|operand| operand.vreg)
    }

    #[inline]
    fn variable_read_by(&self, arg: Arg) -> Option<VReg> {
        self.value_read_by(arg).filter(|_| !matches!(self.loc(arg), Loc::Imm(_)))
    }

    /// Notes what a `Compare`, `TestBelow` or `TestSign` leaves in the flags, and returns whether that is news.
    #[inline]
    pub(super) fn changes_flags(&mut self, step: &Step) -> bool {
        let after = match *step {
            Step::TestSign { size, value } => self.value_read_by(value).map(|value| Flags::SignOf(size, value)),
            Step::Compare { size, left, right } | Step::TestBelow { size, left, right } => {
                let right = if let Arg::Imm(number) = right {
                    Some(Compared::Number(number))
                } else {
                    self.value_read_by(right).map(Compared::Value)
                };
                self.value_read_by(left).zip(right).map(|(left, right)| Flags::Comparison(size, left, right))
            }
            _ => None,
        };
        match (self.flags, after) {
            (before, Some(after)) if before == after => false,
            // A sum is below either addend exactly when it has carried.
            (Flags::Sum(size, sum, addends), Some(Flags::Comparison(wanted, left, Compared::Value(right))))
                if matches!(step, Step::TestBelow { .. })
                    && (size, sum) == (wanted, left)
                    && addends.contains(&right) =>
            {
                false
            }
            (Flags::Comparison(size, value, Compared::Number(0)) | Flags::Sum(size, value, _), Some(after))
                if after == Flags::SignOf(size, value) =>
            {
                false
            }
            _ => {
                self.flags = after.unwrap_or(Flags::Unknown);
                true
            }
        }
    }

    /// Notes that an arithmetic instruction has just written `result`, which for an addition has `addends`.
    #[inline]
    pub(super) fn note_result(&mut self, size: Size, result: Arg, is_final: bool, addends: Option<[Arg; 2]>) {
        self.flags = match result {
            Arg::Operand(position) if is_final => {
                let result = self.operand(position).vreg;
                // A constant addend may have been added by `inc`, which leaves the carry alone.
                let addends = addends
                    .and_then(|[left, right]| Some([self.variable_read_by(left)?, self.variable_read_by(right)?]));
                addends.map_or(Flags::SignOf(size, result), |addends| Flags::Sum(size, result, addends))
            }
            _ => Flags::Unknown,
        };
    }
}
