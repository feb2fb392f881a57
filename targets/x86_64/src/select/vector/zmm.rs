//! A 512-bit vector is held in two `ymm` registers, but crosses a call in one `zmm`. The two instructions that join and
//! part the halves are the only ones with an EVEX prefix that the back end writes, so the table does not have them.

use heddle_machine::reg::Reg;
use heddle_plugin::Param;

use crate::abi::{FLOAT_ARGUMENTS, high_half_of, zmm_results};
use crate::isa::Step;
use crate::registers::xmm;
use crate::select::Selector;

/// The register for a member of a result, which would be in `reg` if it were no half of a `zmm`.
#[inline]
pub fn result_register(result: Param, reg: Reg) -> Reg {
    if zmm_results(result) == 0 {
        return reg;
    }
    let index = reg.0 - xmm(0).0;
    if index.is_multiple_of(2) { xmm(index / 2) } else { high_half_of(xmm(index / 2)) }
}

/// A bit for each `zmm` register that a result is in.
#[inline]
pub fn result_set(result: Param) -> u8 {
    (1 << zmm_results(result)) - 1
}

impl Selector<'_, '_> {
    /// `vinsertf64x4 zmmN, zmmN, ymm(N + 8), 1`, for each register of a set.
    #[inline]
    pub(in crate::select) fn join_zmm(&mut self, set: u8) {
        if set != 0 {
            self.with_high_halves(set, 0x1a, |number| number);
        }
    }

    /// `vextractf64x4 ymm(N + 8), zmmN, 1`.
    #[inline]
    pub(in crate::select) fn part_zmm(&mut self, set: u8) {
        if set != 0 {
            self.with_high_halves(set, 0x1b, |_| 0);
        }
    }

    #[cold]
    fn with_high_halves(&mut self, set: u8, opcode: u8, second_source: fn(u8) -> u8) {
        /// The map `0f 3a`, and the high bit of the register in `rm`.
        const MAP: u8 = 0xd3;
        const WIDE_WITH_66: u8 = 0x85;
        const UNMASKED_512: u8 = 0x48;
        for number in (0..FLOAT_ARGUMENTS).filter(|number| set >> number & 1 != 0) {
            let (fields, modrm) = (WIDE_WITH_66 | (!second_source(number) & 15) << 3, 0xc0 | number << 3 | number);
            self.step(Step::Evex([0x62, MAP, fields, UNMASKED_512, opcode, modrm, 1]));
        }
    }
}
