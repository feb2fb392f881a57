//! What the [`Graph`] simplifies as it makes a node: identities, and the selections that stand for something simpler.

use std::cmp::Ordering;

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::{Flags, Inst, IntPredicate as P, Opcode as O, Type};

use super::graph::{Graph, Node};

/// The flags under which a comparison and a selection of floats are a minimum or a maximum.
const ORDERED: Flags = Flags::NO_NANS.with(Flags::NO_SIGNED_ZEROS);

/// The operation that gives the greater or the lesser of two integers.
pub fn extremum(is_greater: bool, is_signed: bool) -> O {
    match (is_greater, is_signed) {
        (true, true) => O::SMax,
        (true, false) => O::UMax,
        (false, true) => O::SMin,
        (false, false) => O::UMin,
    }
}

/// The bits of the operand that leaves the other as it is, for the operations by which a loop can accumulate.
pub fn neutral(opcode: O, ty: Type) -> Option<i64> {
    let sign = 1i64 << (ty.bits() - 1);
    let float = |number: f64| if ty.bits() == 32 { (number as f32).to_bits().into() } else { number.to_bits() as i64 };
    let bits = match opcode {
        O::Add | O::Or | O::Xor | O::UMax => 0,
        O::Mul => 1,
        O::And | O::UMin => -1,
        O::SMax | O::FAdd => sign,
        O::SMin => sign.wrapping_sub(1),
        O::FMul => float(1.0),
        _ => return None,
    };
    Some(ty.sign_extend(bits as u64))
}

impl Graph<'_> {
    /// Something simpler than an operation whose constant, if it has one, is on the right where it can be.
    pub(super) fn simplify(&mut self, inst: Inst, inputs: &[Node]) -> Option<Node> {
        match (inst.opcode, inputs) {
            (O::Select, &[condition, yes, no]) => self.simplify_select(inst, condition, yes, no),
            (O::ICmp, &[left, right]) => self.simplify_comparison(inst, left, right),
            (O::Freeze, &[operand]) => self.number(operand).map(|_| operand),
            (O::Trunc | O::ZExt | O::SExt, &[operand]) => self.simplify_resizing(inst, operand),
            (_, &[left, right]) => self.simplify_binary(inst, left, right),
            _ => None,
        }
    }

    fn simplify_resizing(&mut self, inst: Inst, operand: Node) -> Option<Node> {
        let (inner, source, to) = (self.opcode(operand), self[operand].operands[0], inst.ty.lane());
        match (inst.opcode, inner) {
            (O::Trunc, O::ZExt | O::SExt) | (O::ZExt | O::SExt, O::ZExt) | (O::SExt, O::SExt) => {
                Some(self.resize(inner, source, to))
            }
            (O::Trunc, O::Trunc) if inst.flags == Flags::NONE => Some(self.cast(O::Trunc, source, to)),
            _ => None,
        }
    }

    fn simplify_binary(&mut self, inst: Inst, left: Node, right: Node) -> Option<Node> {
        let Some(number) = self.number(right) else {
            let is_idempotent = matches!(inst.opcode, O::And | O::Or | O::SMin | O::SMax | O::UMin | O::UMax);
            return (is_idempotent && left == right).then_some(left);
        };
        let inner = self.pair(left, inst.opcode).and_then(|(first, second)| Some((first, self.number(second)?)));
        match (inst.opcode, number, inner) {
            (O::Sub | O::Shl | O::LShr | O::AShr | O::PtrAdd, 0, _) | (O::UDiv, 1, _) => Some(left),
            (O::And | O::Mul | O::UMin, 0, _) => Some(right),
            (opcode, ..) if neutral(opcode, inst.ty) == Some(number) => Some(left),
            (O::Sub, ..) if inst.flags == Flags::NONE => Some(self.binary_int(O::Add, left, number.wrapping_neg())),
            (O::Add, _, Some((first, earlier))) if inst.flags == Flags::NONE => {
                Some(self.binary_int(O::Add, first, earlier.wrapping_add(number)))
            }
            (O::Xor, _, Some((first, earlier))) => Some(self.binary_int(O::Xor, first, earlier ^ number)),
            (O::UDiv, 2.., _) if number.count_ones() == 1 => {
                Some(self.binary_int(O::LShr, left, number.ilog2().into()))
            }
            _ => None,
        }
    }

    /// A test of a three-way comparison is a comparison of its operands.
    fn simplify_comparison(&mut self, inst: Inst, left: Node, right: Node) -> Option<Node> {
        let (opcode @ (O::SCmp | O::UCmp), [first, second, _]) = (self.opcode(left), self[left].operands) else {
            return None;
        };
        let (ty, bound) = (self.ty(left), self.number(right)? as u64);
        let passes = |order: Ordering| inst.int_predicate().evaluate(ty, order as u64 & ty.mask(), bound & ty.mask());
        let agrees = |predicate: &P| {
            [Ordering::Less, Ordering::Equal, Ordering::Greater].iter().all(|&it| predicate.holds_for(it) == passes(it))
        };
        let predicate = [P::Eq, P::Ne, P::Ult, P::Ule, P::Ugt, P::Uge].into_iter().find(agrees)?;
        Some(self.icmp(if opcode == O::SCmp { predicate.to_signed() } else { predicate }, first, second))
    }

    fn simplify_select(&mut self, inst: Inst, condition: Node, yes: Node, no: Node) -> Option<Node> {
        if let Some(truth) = self.number(condition) {
            return Some(if truth != 0 { yes } else { no });
        }
        if yes == no {
            return Some(yes);
        }
        if inst.ty.bits() == 1 {
            return match (self.number(yes), self.number(no)) {
                (Some(-1), Some(0)) => Some(condition),
                (Some(0), Some(-1)) => Some(self.not(condition)),
                _ => None,
            };
        }
        if let Some((plain, ones)) = self.pair(condition, O::Xor)
            && self.is_true(ones)
        {
            return Some(self.operation(inst, &[plain, no, yes]));
        }
        if let Some(simpler) = self.as_extremum(inst, condition, yes, no).or_else(|| self.as_clamp(condition, yes, no))
        {
            return Some(simpler);
        }
        // Masks are combined more cheaply than values are blended.
        match ((self.opcode(yes), self[yes].operands), (self.opcode(no), self[no].operands)) {
            ((O::Select, [inner, chosen, other]), _) if other == no => {
                let both = self.both(condition, inner);
                Some(self.operation(inst, &[both, chosen, no]))
            }
            (_, (O::Select, [inner, chosen, other])) if chosen == yes => {
                let either = self.either(condition, inner);
                Some(self.operation(inst, &[either, yes, other]))
            }
            _ => None,
        }
    }

    /// A selection of a constant wherever a number is beyond a bound.
    fn as_clamp(&mut self, condition: Node, yes: Node, no: Node) -> Option<Node> {
        let ((number, bound), stated) = (self.pair(condition, O::ICmp)?, self[condition].inst.int_predicate());
        let (ty, to) = (self.ty(number), self.ty(yes));
        let (predicate, constant, other) =
            if self.number(yes).is_some() { (stated, yes, no) } else { (stated.inverse(), no, yes) };
        if !ty.is_int() || !to.is_int() || predicate.is_equality() {
            return None;
        }
        let (is_signed, is_above) = (predicate.is_signed(), predicate.holds_for(Ordering::Greater));
        let (bound, constant) = (Int::new(ty, self.number(bound)? as u64).exact(is_signed), self.number(constant)?);
        // Either of the two numbers between which the condition changes can be the clamp's bound.
        let neighbour = if is_above == predicate.holds_for(Ordering::Equal) { bound - 1 } else { bound + 1 };
        let mut edges = [bound, neighbour].into_iter().filter(|&edge| Int::from_exact(ty, edge, is_signed).is_some());

        if let Some((operand, added)) = self.pair(other, O::Add)
            && (operand, constant, is_signed, is_above) == (number, 0, false, false)
            && ty.bits() <= 16
        {
            let added = self.number(added)?;
            let edge = edges.find(|&edge| (edge as u64).wrapping_add_signed(added) & ty.mask() == 0)?;
            return Some(self.binary_int(O::USubSat, number, edge as i64));
        }
        let wide = if self.opcode(other) == O::Trunc { self[other].operands[0] } else { other };
        let edge = edges.find(|&edge| to.sign_extend(edge as u64) == constant)?;
        // The other side may have been clamped already.
        let is_clamped = self.pair(wide, extremum(is_above, is_signed)).is_some_and(|(operand, far)| {
            let far = self.number(far).map(|far| Int::new(ty, far as u64).exact(is_signed));
            operand == number
                && far
                    .is_some_and(|far| if is_above { far <= bound.min(neighbour) } else { far >= bound.max(neighbour) })
        });
        let clamped = (wide == number || is_clamped)
            .then(|| self.binary_int(extremum(!is_above, is_signed), wide, edge as i64))?;
        Some(self.cast(O::Trunc, clamped, to))
    }

    fn as_extremum(&mut self, inst: Inst, condition: Node, yes: Node, no: Node) -> Option<Node> {
        let (test, [left, right, _]) = (self[condition].inst, self[condition].operands);
        let is_swapped = (left, right) == (no, yes);
        if !is_swapped && (left, right) != (yes, no) {
            return None;
        }
        let flags = (inst.flags | test.flags) & ORDERED;
        let [if_less, if_greater] = [Ordering::Less, Ordering::Greater].map(|order| match test.opcode {
            O::ICmp if inst.ty.lane().is_int() => test.int_predicate().holds_for(order),
            O::FCmp if flags == ORDERED => test.float_predicate().holds_for(Some(order)),
            _ => false,
        });
        let is_greater = if_greater != is_swapped;
        let opcode = match test.opcode {
            _ if if_less == if_greater => return None,
            O::ICmp => extremum(is_greater, test.int_predicate().is_signed()),
            _ if is_greater => O::MaxNum,
            _ => O::MinNum,
        };
        Some(self.flagged(opcode, flags, left, right))
    }
}
