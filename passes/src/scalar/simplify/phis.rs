//! Phis that choose nothing, and phis that are better made of something else.

use heddle_plugin::{Block, Flags, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Simplifier;
use super::editing::has_known_bits;
use super::rules::known_bits::KnownBits;
use super::rules::language::{Graph, Term};
use crate::fold::{Int, is_undefined};

/// A phi with more operands than this is only checked for having a single value.
const MAX_OPERANDS: usize = 32;
/// How many phis that feed each other are looked at together.
const MAX_WEB: usize = 8;

impl Simplifier<'_, '_> {
    pub(super) fn simplify_phi(&mut self, phi: Term) -> Option<Value> {
        let block = self.home(phi.value);
        if !self.has_forward_edge(block) {
            return None;
        }
        if let Some(only) = self.only_value(phi.value).or_else(|| self.only_value_in_loop(block, phi.value)) {
            return Some(only);
        }
        if !has_known_bits(phi.ty) || self.operands(phi.value).len() > MAX_OPERANDS {
            return None;
        }
        let known = self.bits_of_phi(phi);
        self.record_bits(phi.value, known);
        let is_truth_value = known.possible == 1 && !phi.is_bool() && !self.info[block].is_header;
        if is_truth_value { self.narrow_to_bool(block, phi) } else { None }
    }

    /// The one value that a phi can have. Unless it is a constant, it comes in on every edge and so dominates it.
    fn only_value(&self, phi: Value) -> Option<Value> {
        let mut others = self.operands(phi).iter().copied().filter(|&operand| operand != phi);
        let is_gap = |value| is_undefined(self, value);
        let Some(first) = others.clone().find(|&operand| !is_gap(operand)) else {
            return others.min_by_key(|&gap| self.opcode(gap) == Opcode::Poison);
        };
        let fills_gaps = matches!(self.opcode(first), Opcode::Const | Opcode::Address | Opcode::Zero);
        others.all(|operand| operand == first || fills_gaps && is_gap(operand)).then_some(first)
    }

    /// The same for a header's phi that a few more phis in its loop only pass around.
    fn only_value_in_loop(&self, header: Block, phi: Value) -> Option<Value> {
        if !self.info[header].is_header {
            return None;
        }
        let (mut web, mut searched, mut only) = (SmallVec::<[Value; MAX_WEB]>::from_slice(&[phi]), 0, None);
        while let Some(&member) = web.get(searched) {
            searched += 1;
            for &incoming in Some(self.operands(member)).filter(|operands| operands.len() <= MAX_OPERANDS)? {
                if self.opcode(incoming) != Opcode::Phi || self.is_forward_edge(self.home(incoming), header) {
                    (*only.get_or_insert(incoming) == incoming).then_some(())?;
                } else if !web.contains(&incoming) {
                    (web.len() < MAX_WEB).then(|| web.push(incoming))?;
                }
            }
        }
        only
    }

    pub(super) fn bits_of_phi(&self, phi: Term) -> KnownBits {
        let mut counts_up = false;
        let mut known = None;
        for incoming in self.operands(phi.value).iter().map(|&incoming| self.term(incoming)) {
            if matches!(incoming.opcode, Opcode::Add | Opcode::Mul)
                && incoming.has(Flags::NSW)
                && self.operand(incoming, 0) == phi
                && self.is_non_negative(self.operand(incoming, 1))
            {
                counts_up = true;
            } else {
                known = Some(known.map_or(self.known(incoming), |so_far| self.known(incoming).either(so_far)));
            }
        }
        match known {
            Some(known) if !counts_up => known,
            Some(start) if !start.possible.is_negative() => {
                KnownBits { sure: Int::new(phi.ty, 0), possible: Int::signed_max(phi.ty) }
            }
            _ => KnownBits::unknown(phi.ty),
        }
    }

    /// C's truth values are `int`s. If comparisons make them, the phi can choose among those instead.
    fn narrow_to_bool(&mut self, block: Block, phi: Term) -> Option<Value> {
        let is_widened = |term: Term| term.opcode == Opcode::ZExt && self.operand(term, 0).is_bool();
        let incoming = self.collect(self.operands(phi.value).iter().map(|&incoming| self.term(incoming)));
        let only_tested = self.users(phi.value).all(|user| self.ty(user) == Type::I1);
        if !only_tested || !incoming.iter().all(|&term| term.int().is_some() || is_widened(term)) {
            return None;
        }
        let mut truths = self.list();
        truths.extend(incoming.iter().map(|&term| match term.int() {
            Some(number) => self.function.bool(number == 1),
            None => self.operand(term, 0).value,
        }));
        let narrow = self.add_phi(block, Type::I1, &truths);
        self.cursor = self.first_insertion_point(block);
        self.did("phi of truth values");
        Some(self.convert(Opcode::ZExt, narrow, phi.ty))
    }
}
