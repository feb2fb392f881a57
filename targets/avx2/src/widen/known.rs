//! What is known of the lanes of a wave, above all in a [regular](crate::versions) launch.
//!
//! The local id of a wave's first lane is a multiple of the number of lanes. So `local_id < 32` holds in all lanes of a
//! wave or in none, and `local_id < 4` in the first four or in none. No code runs under an empty mask, so behind such a
//! guard the mask is a constant.

use heddle_plugin::expression::Term;
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{KnownBits, has_known_bits};
use heddle_plugin::{Flags, Inst, IntPredicate as P, Opcode, Type, Value};

use super::Widener;
use crate::versions::{GLOBAL_ID_BITS, LOCAL_ID_BITS};

const MAX_DEPTH: u32 = 6;
/// No stack could hold the state of a wider group at a barrier.
const WAITING_ID_BITS: u32 = 30;

impl<'s> Widener<'s> {
    /// How many lanes are active, if they are known to be the first so many.
    pub(super) fn leading_active_lanes(&self) -> Option<u32> {
        self.leading_lanes(self.active, MAX_DEPTH).filter(|_| self.is_regular)
    }

    pub(super) fn active_mask(&self) -> Term<'s> {
        match self.leading_active_lanes() {
            Some(count) => self.constants(self.vector_type(Type::I1), |lane| (lane < count.into()).into()),
            None => self.vector(self.active),
        }
    }

    /// Whether all lanes are active but in the waves at the edges of a range of ids.
    pub(super) fn is_mostly_full(&self) -> bool {
        self.only_bounds_ids(self.active, MAX_DEPTH)
    }

    fn only_bounds_ids(&self, mask: Value, depth: u32) -> bool {
        let (inst, mut operands) = (self.inst(mask), self.operands(mask).iter());
        match inst.opcode {
            _ if self.is_uniform(mask) || self.intrinsic(mask) == Some(Intrinsic::Launched) => true,
            Opcode::And | Opcode::Freeze => depth != 0 && operands.all(|&term| self.only_bounds_ids(term, depth - 1)),
            Opcode::ICmp => inst.int_predicate() != P::Eq && operands.all(|&it| self.spread(it).stride().is_some()),
            _ => false,
        }
    }

    /// The number of the first lanes, if a mask has either just those or none.
    fn leading_lanes(&self, mask: Value, depth: u32) -> Option<u32> {
        if self.is_uniform(mask) || self.intrinsic(mask) == Some(Intrinsic::Launched) {
            return Some(self.lane_count);
        }
        let of = |operand| self.leading_lanes(operand, depth.checked_sub(1)?);
        match (self.inst(mask).opcode, self.operands(mask)) {
            (Opcode::Freeze, &[only]) => of(only),
            (Opcode::And, &[first, second]) => Some(of(first)?.min(of(second)?)),
            (Opcode::ICmp, &[id, bound]) if self.is_local_id(id) => {
                let (lanes, bound) = (i64::from(self.lane_count), self.cursor.function().const_signed(bound)?);
                match self.inst(mask).int_predicate() {
                    P::Eq if bound == 0 => Some(1),
                    P::Ult | P::Slt if (1..lanes).contains(&bound) => Some(bound as u32),
                    P::Ult | P::Slt if bound % lanes == 0 => Some(self.lane_count),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn local_id_bits(&self) -> u32 {
        match (self.is_regular, self.has_barriers) {
            (true, _) => LOCAL_ID_BITS,
            (false, true) => WAITING_ID_BITS,
            (false, false) => u64::BITS,
        }
    }

    /// Whether a value is the local id in dimension 0, in a type that is sure to hold it.
    pub(super) fn is_local_id(&self, value: Value) -> bool {
        let inst = self.inst(value);
        match inst.opcode {
            _ if inst.ty.bits() <= self.local_id_bits() => false,
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => self.is_local_id(self.operands(value)[0]),
            _ => self.intrinsic(value) == Some(Intrinsic::LocalId) && self.sure_stride(value) == Some(1),
        }
    }

    /// Whether an integer with a stride goes from the first lane to the last without wrapping round, signed or not.
    pub(super) fn never_wraps(&self, value: Value) -> bool {
        self.known_bits(value, self.local_id_bits(), MAX_DEPTH).is_non_negative()
    }

    /// An extension as the id that was truncated for it plus a constant, if nothing is lost on the way.
    pub(super) fn as_wide_id(&self, extension: Value) -> Option<Term<'s>> {
        let (inst, &[narrow]) = (self.inst(extension), self.operands(extension)) else { return None };
        if !matches!(inst.opcode, Opcode::SExt | Opcode::ZExt) || self.inst(narrow).ty != Type::I32 {
            return None;
        }
        let (truncated, added) = match (self.inst(narrow).opcode, self.operands(narrow)) {
            (Opcode::Add, &[truncated, added]) => (truncated, self.cursor.function().const_signed(added)?),
            _ => (narrow, 0),
        };
        let (Opcode::Trunc, &[id]) = (self.inst(truncated).opcode, self.operands(truncated)) else { return None };
        let is_id = matches!(self.intrinsic(id), Some(Intrinsic::LocalId | Intrinsic::GlobalId));
        (is_id && self.never_wraps(narrow)).then(|| self.cursor.term(id) + added)
    }

    /// What holds of an integer where the local id in dimension 0 is 0.
    pub(super) fn known_bits_at_row_start(&self, value: Value) -> KnownBits {
        self.known_bits(value, 0, MAX_DEPTH)
    }

    /// What holds in the lanes whose local id in dimension 0 fits so many bits. One that is not active has promised
    /// nothing, so flags do not count.
    fn known_bits(&self, value: Value, id_bits: u32, depth: u32) -> KnownBits {
        let inst = Inst { flags: Flags::NONE, ..self.inst(value) };
        let low = |count| KnownBits { sure: Int::new(inst.ty, 0), possible: Int::low_bits(inst.ty, count) };
        let constant = Int::of(&self.cursor.function(), value);
        match (constant, self.intrinsic(value)) {
            (Some(number), _) => KnownBits::exactly(number),
            (_, Some(Intrinsic::LocalId)) if self.is_local_id(value) => low(id_bits),
            (_, Some(Intrinsic::LocalId | Intrinsic::LocalSize)) => low(self.local_id_bits()),
            (_, Some(Intrinsic::GlobalId)) if self.is_regular => low(GLOBAL_ID_BITS),
            _ if depth == 0 || !has_known_bits(inst.ty) => KnownBits::unknown(inst.ty),
            _ => KnownBits::of(inst, |index| self.known_bits(self.operands(value)[index], id_bits, depth - 1)),
        }
    }
}
