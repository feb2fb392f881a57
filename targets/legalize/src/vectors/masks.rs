//! Vectors of `i1`: comparisons, which make them, and selects, which use them.
//!
//! A mask keeps the lane width of the comparison that it came from until a user needs another.

use heddle_plugin::expression::Expression;
use heddle_plugin::{FloatPredicate as F, Inst, IntPredicate as P, Opcode as O, Type};

use super::casts::Fill;
use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;

impl Term<'_> {
    /// A vector of `i1` as integers of this width, each zero or all ones.
    pub fn mask(self, width: u32) -> Self {
        let to = self.ty.with_lane(Type::int(width));
        if self.opcode().is_some() {
            return self.legalizer.vector(to, self.lanes().map(|lane| lane.signed(to)));
        }
        let lanes = self.parts()[0];
        let extended = if width > lanes.bits() { self.legalizer.convert_tiles(O::SExt, lanes, to) } else { None };
        extended.unwrap_or_else(|| self.legalizer.resize_lanes(lanes, width, Fill::Copy))
    }

    /// The width at which to combine two masks. A constant is as good at any.
    pub fn mask_width(self, other: Self) -> u32 {
        if self.opcode().is_some() { other } else { self }.parts()[0].bits()
    }
}

impl<'l> Legalizer<'l> {
    fn as_mask(&'l self, lanes: Term<'l>) -> Term<'l> {
        self.whole(lanes.ty.with_lane(Type::I1), [lanes])
    }

    pub fn combine_masks(&'l self, opcode: O, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let (O::And | O::Or | O::Xor, &[left, right]) = (opcode, operands) else { return None };
        let width = left.mask_width(right);
        Some(self.as_mask(left.mask(width).binary(opcode, right.mask(width))))
    }

    pub fn blend(&'l self, condition: Term<'l>, if_true: Term<'l>, if_false: Term<'l>) -> Option<Term<'l>> {
        let ty = if_true.ty;
        if self.types().action(ty) == TypeAction::Mask {
            return Some(condition & if_true | !condition & if_false);
        }
        self.types().chunk_type(ty)?;
        let mask = condition.signed(Type::int(ty.bits())).spread(ty.lanes());
        Some((mask & if_true.to_int() | !mask & if_false.to_int()).reinterpret(ty))
    }

    /// An integer of the top bit of each byte of a register.
    pub fn sign_bits(&'l self, bytes: Term<'l>) -> Term<'l> {
        let negative = self.insert(Inst::icmp(P::Sgt, bytes.ty), &[bytes.like(0), bytes]);
        self.insert(Inst::new(O::Bitcast, Type::int(bytes.ty.lanes())), &[negative])
    }

    /// Compares each register, if the target takes this comparison.
    fn compare_chunks(&'l self, inst: impl Fn(Type) -> Inst, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let lane = Type::int(left.bits());
        let tiles = left.tiles().zip(right.tiles());
        let tiles = tiles.filter(|(lefts, rights)| self.selects(inst(lefts[0].ty), &[lefts[0], rights[0]]));
        let (lefts, rights) = tiles.unwrap_or_else(|| (left.parts(), right.parts()));
        let (compare, extend) = (inst(lefts[0].ty), Inst::new(O::SExt, lefts[0].ty.with_lane(lane)));
        let each = |(&left, &right)| self.insert(extend, &[self.insert(compare, &[left, right])]);
        let (ty, masks) = (left.ty.with_lane(lane), lefts.iter().zip(rights).map(each));
        let is_selected = self.selects(compare, &[lefts[0], rights[0]]);
        is_selected.then(|| self.as_mask(if tiles.is_some() { self.tiled(ty, masks) } else { self.whole(ty, masks) }))
    }

    pub fn compare_integers(&'l self, predicate: P, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let either_way = |predicate: P| {
            self.compare_chunks(|ty| Inst::icmp(predicate, ty), left, right)
                .or_else(|| self.compare_chunks(|ty| Inst::icmp(predicate.swapped(), ty), right, left))
        };
        if let Some(mask) = either_way(predicate).or_else(|| Some(!either_way(predicate.inverse())?)) {
            return Some(mask);
        }
        Some(match predicate {
            P::Eq | P::Ne => return None,
            P::Slt if right.constant() == Some(0) => self.as_mask(left.sign()),
            P::Slt => {
                // The sign of the difference, corrected where the subtraction overflows.
                let difference = left - right;
                self.as_mask((difference ^ ((left ^ right) & (left ^ difference))).sign())
            }
            P::Sgt => right.icmp(P::Slt, left),
            P::Sge | P::Sle => !left.icmp(predicate.inverse(), right),
            _ => (left ^ left.signed_min()).icmp(predicate.to_signed(), right ^ left.signed_min()),
        })
    }

    pub fn compare_floats(&'l self, predicate: F, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let direct = self.compare_chunks(|ty| Inst::fcmp(predicate, ty), left, right);
        direct.or_else(|| self.compare_chunks(|ty| Inst::fcmp(predicate.swapped(), ty), right, left)).or_else(|| {
            match predicate {
                F::False | F::True => Some(self.int(left.ty.with_lane(Type::I1), (predicate == F::True).into())),
                F::One => Some(left.fcmp(F::Ord, right) & left.fcmp(F::Une, right)),
                F::Ueq => Some(left.fcmp(F::Uno, right) | left.fcmp(F::Oeq, right)),
                _ => None,
            }
        })
    }
}
