//! What the calls that have been seen pass for one parameter: a lattice.

use heddle_plugin::toolkit::has_known_bits;
use heddle_plugin::{Inst, Opcode, Type};

#[derive(Clone, Copy, PartialEq)]
enum Values {
    None,
    Constant(Inst),
    Various,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Passed {
    values: Values,
    /// How many low bits may be set. It is a power of two, so that it changes only a few times.
    width: u8,
}

impl Passed {
    pub const NOTHING: Self = Self { values: Values::None, width: 1 };
    pub const ANYTHING: Self = Self { values: Values::Various, width: 64 };
    /// The callee may take it for any constant, but what arrives in the register can have any bits.
    pub const UNDEFINED: Self = Self { values: Values::None, ..Self::ANYTHING };

    /// A `Const` or an `Address`.
    pub fn constant(inst: Inst) -> Self {
        let passed = if inst.opcode == Opcode::Const { Self::masked(inst) } else { Self::ANYTHING };
        Self { values: Values::Constant(inst), ..passed }
    }

    /// Some integer of so many bits.
    pub fn narrow(bits: u32) -> Self {
        Self { width: bits.min(64).next_power_of_two() as u8, ..Self::ANYTHING }
    }

    /// Some integer with no other bits than a `Const` has.
    pub fn masked(mask: Inst) -> Self {
        Self::narrow(u64::BITS - mask.imm.leading_zeros())
    }

    pub fn meet(self, other: Self) -> Self {
        let values = match (self.values, other.values) {
            (only, Values::None) | (Values::None, only) => only,
            (first, second) if first == second => first,
            _ => Values::Various,
        };
        Self { values, width: self.width.max(other.width) }
    }

    pub fn only_constant(self) -> Option<Inst> {
        if let Values::Constant(inst) = self.values { Some(inst) } else { None }
    }

    /// The width, if that is all that is known, and the type does not say it already.
    pub fn width_within(self, ty: Type) -> Option<u8> {
        let is_narrow = has_known_bits(ty) && u32::from(self.width) < ty.bits();
        (self.values == Values::Various && is_narrow).then_some(self.width)
    }
}
