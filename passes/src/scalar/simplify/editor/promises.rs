//! What promises say of a value.

use heddle_plugin::toolkit::{KnownBits, fold, has_known_bits, promises};
use heddle_plugin::{Attributes, Flags, IntPredicate, Opcode, Value};
use smallvec::SmallVec;

use super::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// How many pointers that derive from each other are looked at together.
const MAX_WEB: usize = 10;
/// How many instructions back an assumption is looked for.
const MAX_DISTANCE: usize = 32;

impl Editor<'_, '_> {
    /// Notes the bits that follow from the range of a load, an argument or a call's result.
    #[inline]
    pub fn record_promise(&mut self, value: Value) {
        if has_known_bits(self.ty(value))
            && let Some(range) = promises::range_of(self, value)
        {
            self.record_bits(value, KnownBits::within(range));
        }
    }

    /// Whether all that a pointer derives from, by offsets within an object, phis and selects, is sure not to be null.
    fn is_non_null(&self, pointer: Term) -> bool {
        let (mut web, mut searched) = (SmallVec::<[Value; MAX_WEB]>::from_slice(&[pointer.value]), 0);
        while let Some(&member) = web.get(searched) {
            searched += 1;
            let (member, operands) = (self.term(member), self.operands(member));
            let sources = match member.opcode {
                Opcode::PtrAdd if member.has(Flags::IN_BOUNDS) && !self.has_attribute(Attributes::NULL_IS_VALID) => {
                    &operands[..1]
                }
                Opcode::Phi | Opcode::Restrict if operands.len() <= MAX_WEB => operands,
                Opcode::Select => &operands[1..],
                Opcode::Const if !member.is(0) => continue,
                Opcode::Undef | Opcode::Poison => continue,
                _ if fold::is_never_null(self, member.value) => continue,
                _ => return false,
            };
            for &source in sources {
                if !web.contains(&source) {
                    web.push(source);
                }
            }
            if web.len() > MAX_WEB {
                return false;
            }
        }
        true
    }

    /// Whether a pointer is sure not to be null when an instruction runs.
    pub fn is_non_null_at(&self, pointer: Term, place: Value) -> bool {
        let previous = |&value: &Value| {
            self.previous(value).or_else(|| Some(self.terminator(self.sole_predecessor(self.block_of(value)?)?)))
        };
        let is_offset = pointer.opcode == Opcode::PtrAdd
            && pointer.has(Flags::IN_BOUNDS)
            && !self.has_attribute(Attributes::NULL_IS_VALID);
        let base = if is_offset { self.operand(pointer, 0) } else { pointer };
        let assumes_it = |value: Value| {
            let condition = (self.opcode(value) == Opcode::Assume).then(|| self.operand(self.term(value), 0));
            condition.is_some_and(|it| {
                (it.opcode == Opcode::ICmp && it.int_predicate() == IntPredicate::Ne)
                    && ([pointer, base].contains(&self.operand(it, 0)) && self.operand(it, 1).is(0))
            })
        };
        self.is_non_null(pointer)
            || self.has_assumptions && std::iter::successors(Some(place), previous).take(MAX_DISTANCE).any(assumes_it)
    }
}
