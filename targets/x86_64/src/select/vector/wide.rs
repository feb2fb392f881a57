//! Shuffles into, out of and within 256-bit registers. The legaliser does any other by halves.

use heddle_machine::code::VReg;
use heddle_plugin::{Function, Inst, Opcode, Value};
use smallvec::SmallVec;

use super::order;
use super::shuffle::Picks;
use crate::encode::Size;
use crate::features::{Feature, Features};
use crate::select::Selector;
use crate::select::build::size_of;
use crate::select::forms::is_wide;
use crate::select::known::{numbers, uniform_scalar};
use crate::select::table::Input;
use crate::vex::YMM;

type Numbers = SmallVec<[Option<u8>; 32]>;

pub enum WideShuffle {
    /// Two 128-bit registers, side by side.
    Join,
    /// One half of the first operand.
    Half(u8),
    /// Two halves of the operands, numbered through both.
    Halves([u8; 2]),
    /// This shuffle of 128-bit registers, in either half.
    WithinHalves(Numbers),
    /// Any dwords of the first operand.
    Permutation([u8; 8]),
}

/// The half of a register whose lanes these are, in order. Any will do for undefined ones.
fn whole_half(picks: &[Option<u8>]) -> Option<u8> {
    let count = picks.len() as u8;
    let half = picks.iter().flatten().next().map_or(0, |first| first / count);
    picks.iter().zip(0..).all(|(pick, at)| pick.is_none_or(|pick| pick == half * count + at)).then_some(half)
}

impl WideShuffle {
    pub fn of(features: Features, function: &Function<'_>, inst: Inst, operands: &[Value]) -> Option<Self> {
        let (from, to) = (function.ty(operands[0]), inst.ty);
        if to.bits() < 8 || ![from, to].iter().all(|ty| matches!(ty.total_bits(), 128 | 256)) {
            return None;
        }
        let in_range = |number: Option<u64>| number.filter(|&it| it < 2 * u64::from(from.lanes())).map(|it| it as u8);
        let picks: Numbers = numbers(function, operands[2]).map(in_range).collect();
        match (is_wide(from), is_wide(to)) {
            (false, _) => return (whole_half(&picks)? == 0).then_some(Self::Join),
            (_, false) => return whole_half(&picks).filter(|&half| half < 2).map(Self::Half),
            _ => {}
        }
        let (low, high) = picks.split_at(picks.len() / 2);
        if let (Some(low), Some(high)) = (whole_half(low), whole_half(high)) {
            return Some(Self::Halves([low, high]));
        }
        if !features.has(Feature::Avx2) {
            return None;
        }
        Self::within_halves(low, high).or_else(|| Self::permutation(&picks))
    }

    fn within_halves(low: &[Option<u8>], high: &[Option<u8>]) -> Option<Self> {
        let count = low.len() as u8;
        // The number that a pick has in a shuffle of the halves alone, if it stays in its half.
        let narrowed = |pick: Option<u8>, half| match pick {
            Some(pick) => (pick / count % 2 == half).then_some(Some(pick / (2 * count) * count + pick % count)),
            None => Some(None),
        };
        let merged = low.iter().zip(high).map(|(&low, &high)| match (narrowed(low, 0)?, narrowed(high, 1)?) {
            (Some(low), Some(high)) if low != high => None,
            (low, high) => Some(low.or(high)),
        });
        merged.collect::<Option<_>>().map(Self::WithinHalves)
    }

    fn permutation(picks: &[Option<u8>]) -> Option<Self> {
        let dwords = 8 / picks.len();
        let fits = dwords != 0 && picks.iter().flatten().all(|&pick| usize::from(pick) < picks.len());
        let source = |at: usize| picks[at / dwords].unwrap_or(0) * dwords as u8 + (at % dwords) as u8;
        fits.then(|| Self::Permutation(std::array::from_fn(source)))
    }
}

impl Selector<'_, '_> {
    pub(super) fn select_wide_shuffle(&mut self, value: Value, inst: Inst) {
        let (function, ty) = (self.function, inst.ty);
        let [first, second, _] = function.operand_array(value);
        let kind = WideShuffle::of(self.features, function, inst, function.operands(value));
        let inputs = [first, second].map(|operand| (Input::Value(operand), function.ty(operand)));
        let result = match kind.expect("a legal shuffle") {
            WideShuffle::Join
                if self.has(Feature::Avx2)
                    && let Some(scalar) = uniform_scalar(function, value) =>
            {
                const BROADCASTS: [&str; 4] = ["vpbroadcastb", "vpbroadcastw", "vpbroadcastd", "vpbroadcastq"];
                let lane = (Input::Register(self.scalar_as_vector(scalar)), inputs[0].1);
                self.by_mnemonic(BROADCASTS[size_of(ty.lane()) as usize], ty, &[lane], None)
            }
            WideShuffle::Join if !matches!(function.opcode(second), Opcode::Undef | Opcode::Poison) => {
                // The low half is the low half of a wide register as it stands.
                self.by_mnemonic("vinsertf128", ty, &[(inputs[0].0, ty), inputs[1]], Some(1))
            }
            WideShuffle::Join | WideShuffle::Half(0) => {
                let (from, to) = (self.read_any(first), self.write(value));
                self.tie(from);
                return self.copy(Size::Xmm, to, from);
            }
            WideShuffle::Half(_) => self.by_mnemonic("vextractf128", ty, &inputs[..1], Some(1)),
            WideShuffle::Halves([low, high]) => self.by_mnemonic("vperm2f128", ty, &inputs, Some(high << 4 | low)),
            WideShuffle::WithinHalves(picks) => self.within_halves(&picks, [first, second]),
            WideShuffle::Permutation(dwords) => {
                let indices = self.vector_of_bytes(dwords.map(|dword| [dword, 0, 0, 0]).as_flattened());
                self.by_mnemonic("vpermd", ty, &[(Input::Register(indices), YMM), inputs[0]], None)
            }
        };
        self.define_copy(value, result);
    }

    /// Gathers the low half of each lane at the bottom of either half of the register, and then those together.
    pub(super) fn select_truncation(&mut self, value: Value, wide: Value) {
        let (ty, wide) = (self.function.ty(value), self.vreg(wide));
        self.vector_size = Size::Ymm;
        let lows = (0..ty.lanes() as u8).step_by(2).map(|at| Some((wide, at)));
        let gathered = Input::Register(self.shuffle(&Picks::new(size_of(ty.lane()), lows)));
        let joined = self.by_mnemonic("vpermq", YMM, &[(gathered, YMM)], Some(order([0, 2, 0, 2])));
        let (from, to) = (self.read_tied(joined), self.write(value));
        self.copy(Size::Xmm, to, from);
    }

    fn within_halves(&mut self, picks: &[Option<u8>], sources: [Value; 2]) -> VReg {
        let (count, size) = (picks.len() as u8, size_of(self.function.ty(sources[0]).lane()));
        let picks = picks.iter().map(|&pick| Some((self.defined(sources[usize::from(pick? / count)])?, pick? % count)));
        let picks = Picks::new(size, picks);
        self.shuffle(&picks)
    }
}
