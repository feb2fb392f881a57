//! The variables that lie in stack slots, and their way out of them.

use heddle_plugin::variables::Piece;
use heddle_plugin::{Inst, LocationId, Opcode, Type, Value};
use smallvec::SmallVec;

use super::{Anchor, INDIRECT, Subject, TermId, UNKNOWN};
use crate::body::Body;

/// A piece of a variable that lies in a slot. If its location is [`INDIRECT`], only its address does.
#[derive(Clone, Copy, PartialEq)]
pub struct Home {
    pub piece: Piece,
    /// In bytes from the start of the slot. A whole variable takes all the rest.
    pub start: u32,
}

impl Body {
    pub(crate) fn is_indirect(&self, home: &Home) -> bool {
        self.locations[home.piece.variable.to_raw() as usize].local & INDIRECT != 0
    }

    /// The homes in a slot, apart from the one that its location stands for.
    pub(crate) fn listed_homes(&self, slot: Value) -> impl Iterator<Item = Home> {
        let home = |number: u32| self.bindings.homes.get((number as usize).wrapping_sub(1));
        std::iter::successors(home(self.bindings.value(slot).home), move |later| home(later.1)).map(|found| found.0)
    }

    pub(super) fn homes(&self, slot: Value) -> SmallVec<[Home; 2]> {
        let variable = self.sources()[slot.index()].location;
        let is_named = self.locations[variable.to_raw() as usize].local != 0;
        let named = is_named.then_some(Home { piece: Piece { variable, offset: 0, size: 0 }, start: 0 });
        named.into_iter().chain(self.listed_homes(slot)).collect()
    }

    pub fn add_home(&mut self, slot: Value, home: Home) {
        self.bindings.activate();
        self.bindings.homes.push((home, self.bindings.value(slot).home));
        self.bindings.value_mut(slot).home = self.bindings.homes.len() as u32;
    }

    fn slot_size(&self, slot: Value) -> u64 {
        assert!(self.inst(slot).opcode == Opcode::Alloca, "the value is not a stack slot");
        self.inst(slot).slot().0
    }

    /// The part of a home that lies in some bytes of its slot.
    fn narrowed(&self, home: Home, slot_size: u64, start: u64, end: u64) -> Option<Home> {
        let own_start = u64::from(home.start);
        let own_end = match home.piece.size {
            _ if self.is_indirect(&home) => own_start + 8,
            0 => slot_size,
            bits => own_start + u64::from(bits.div_ceil(8)),
        };
        let (start, end) = (start.max(own_start), end.min(own_end));
        if start >= end {
            return None;
        } else if (start, end) == (own_start, own_end) {
            return Some(home);
        }
        let skipped = u32::try_from(8 * (start - own_start)).ok().filter(|_| !self.is_indirect(&home))?;
        let size = u32::try_from(8 * (end - start)).ok()?;
        let size = if home.piece.size == 0 { size } else { size.min(home.piece.size - skipped) };
        let piece = Piece { offset: home.piece.offset.checked_add(skipped)?, size, ..home.piece };
        Some(Home { piece, start: start.try_into().ok()? })
    }

    /// What a home holds when its slot lies at `address`.
    fn home_term(&mut self, home: Home, address: Value) -> TermId {
        let mut term = self.term(address);
        if home.start != 0 {
            let offset = self.constant_term(Type::I64, home.start.into());
            term = self.operation_term(Inst::new(Opcode::PtrAdd, Type::PTR).with_imm(1), &[term, offset]);
        }
        if self.is_indirect(&home) {
            term = self.memory_term(term);
        }
        self.memory_term(term)
    }

    /// `value` is `NONE` if the bytes are unknown, and the slot itself if they are in it again.
    pub(crate) fn bind_slot(&mut self, slot: Value, start: u64, end: u64, value: Value, before: Value) {
        let (size, block) = (self.slot_size(slot), self.home(before));
        for home in self.homes(slot) {
            let Some(home) = self.narrowed(home, size, start, end) else { continue };
            let term = match value {
                _ if value == slot => self.home_term(home, slot),
                _ if value == Value::NONE || u64::from(home.start) != start => UNKNOWN,
                _ => {
                    let contents = self.term(value);
                    if self.is_indirect(&home) { self.memory_term(contents) } else { contents }
                }
            };
            if self.is_phi(before) {
                self.bindings.push_front(Anchor::Start(block), Subject::Piece(home.piece), term);
            } else {
                self.bindings.push_back(self.anchor_before(before), Subject::Piece(home.piece), term);
            }
        }
    }

    pub(crate) fn split_slot(&mut self, part: Value, whole: Value, offset: u64) {
        let (size, end) = (self.slot_size(whole), offset.saturating_add(self.slot_size(part)));
        self.set_location(part, LocationId::NONE);
        for home in self.homes(whole) {
            if let Some(home) = self.narrowed(home, size, offset, end) {
                self.add_home(part, Home { start: home.start - offset as u32, ..home });
            }
        }
    }

    /// Has the variables of a slot lie at an address, from the instruction that gives it on.
    pub(crate) fn rehouse(&mut self, slot: Value, address: Value) {
        for home in self.homes(slot) {
            let term = self.home_term(home, address);
            self.bindings.push_back(Anchor::After(address), Subject::Piece(home.piece), term);
        }
    }
}
