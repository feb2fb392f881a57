//! Members of aggregates and lanes of vectors that are taken out of what they were just put into.

use heddle_plugin::{Inst, Opcode, Value};

use super::Simplifier;
use super::rules::language::{Graph, Term};
use crate::fold;

/// How many insertions are looked through.
const MAX_CHAIN: usize = 32;

impl Simplifier<'_, '_> {
    pub(super) fn simplify_members(&mut self, term: Term) -> Option<Value> {
        match term.opcode {
            Opcode::ExtractValue | Opcode::ExtractElement => {
                let (whole, index) = (self.operand(term, 0), self.member_index(term)?);
                self.find_member(whole, index).or_else(|| self.take_apart(term, whole, index))
            }
            Opcode::InsertValue | Opcode::InsertElement => self.reassembled(term),
            Opcode::Bitcast if self.operand(term, 0).opcode == Opcode::Bitcast => {
                Some(self.convert(Opcode::Bitcast, self.operand(self.operand(term, 0), 0).value, term.ty))
            }
            _ => None,
        }
    }

    /// Which member an extraction or insertion concerns.
    fn member_index(&self, term: Term) -> Option<u64> {
        match term.opcode {
            Opcode::ExtractValue | Opcode::InsertValue => Some(term.imm),
            _ => self.const_bits(*self.operands(term.value).last()?),
        }
    }

    fn find_member(&mut self, mut whole: Term, mut index: u64) -> Option<Value> {
        for _ in 0..MAX_CHAIN {
            whole = match whole.opcode {
                Opcode::InsertValue | Opcode::InsertElement if self.member_index(whole)? == index => {
                    return Some(self.operand(whole, 1).value);
                }
                Opcode::InsertValue | Opcode::InsertElement => self.operand(whole, 0),
                Opcode::Shuffle => {
                    let lane = self.function.const_member(self.operand(whole, 2).value, index)?;
                    let (lane, lanes) = (self.const_bits(lane)?, self.operand(whole, 0).ty.member_count());
                    index = lane % lanes;
                    self.operand(whole, usize::from(lane >= lanes))
                }
                _ => return self.function.const_member(whole.value, index),
            };
        }
        None
    }

    /// Computes one member alone, where nothing needs the others or each is at hand.
    fn take_apart(&mut self, extraction: Term, whole: Term, index: u64) -> Option<Value> {
        if whole.opcode.is_overflowing() && index == 0 && self.has_one_use(whole) {
            let plain = Inst::new(fold::without_overflow(whole.opcode).0, extraction.ty);
            return Some(self.insert(plain, &self.operand_array::<2>(whole.value)));
        }
        let is_only_taken_apart = || self.users(whole.value).all(|user| self.opcode(user) == Opcode::ExtractValue);
        if whole.opcode != Opcode::Phi
            || self.operands(whole.value).len().max(self.use_count(whole.value)) > MAX_CHAIN
            || !is_only_taken_apart()
        {
            return None;
        }
        let block = self.home(whole.value);
        let mut members = self.list();
        for edge in 0..self.predecessors(block).len() {
            members.push(self.find_member(self.operand(whole, edge), index)?);
        }
        self.revisit_block(block);
        Some(self.add_phi(block, extraction.ty, &members))
    }

    /// The value whose members a chain of insertions only puts back in their places.
    fn reassembled(&self, mut insertion: Term) -> Option<Value> {
        let (ty, mut original) = (insertion.ty, None);
        for index in (0..ty.member_count()).rev().take(MAX_CHAIN) {
            let is_insertion = matches!(insertion.opcode, Opcode::InsertValue | Opcode::InsertElement);
            let member = is_insertion.then(|| self.operand(insertion, 1))?;
            let is_extraction = matches!(member.opcode, Opcode::ExtractValue | Opcode::ExtractElement);
            let source = is_extraction.then(|| self.operand(member, 0)).filter(|source| source.ty == ty)?;
            if *original.get_or_insert(source) != source
                || [insertion, member].map(|it| self.member_index(it)) != [Some(index); 2]
            {
                return None;
            }
            insertion = self.operand(insertion, 0);
            if index == 0 || insertion == source {
                return Some(source.value);
            }
        }
        None
    }
}
