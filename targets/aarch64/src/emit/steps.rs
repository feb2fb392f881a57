//! The selector's steps, and the allocator's moves.

use heddle_aarch64_isa::{Word, immediate, op};
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_machine::regalloc::{Move, Place};

use super::Emitter;
use crate::isa::{Arg, Effect, Recipe, Step, access_row};
use crate::registers::{ZR, is_vector, number};

impl Emitter<'_> {
    #[inline]
    pub(super) fn encode_step(&mut self, step: &Step) {
        let address = |memory: u32| self.input.program.addresses[memory as usize];
        match *step {
            Step::Op { word, fields: [d, n, m, a], effect } => {
                let (d, n, m) = (self.reg(d), self.reg(n), self.reg(m));
                let word = word.d(number(d)).n(number(n)).m(number(m)).a(number(self.reg(a)));
                match effect {
                    Effect::Result => self.overwrite(d),
                    Effect::Comparison if self.known.flags.is_some_and(|flags| flags.0 == word) => return,
                    Effect::Comparison => self.known.flags = Some((word, RegSet::single(n) | RegSet::single(m))),
                    Effect::Any => self.known = Default::default(),
                }
                self.put(word);
            }
            Step::Relocated { word, fields: [d, n], kind, symbol } => {
                self.known = Default::default();
                self.relocate(kind, (symbol, 0));
                self.put(word.d(self.reg(d).0).n(self.reg(n).0));
            }
            Step::Copy { bytes, to: Arg::Memory(memory), from } => {
                self.access(
                    access_row(is_vector(self.reg(from)), bytes, false),
                    self.reg(from),
                    address(memory),
                    false,
                );
            }
            Step::Copy { bytes, to, from: Arg::Memory(memory) } => {
                self.access(access_row(is_vector(self.reg(to)), bytes, true), self.reg(to), address(memory), false);
            }
            Step::Copy { to, from, .. } => self.copy(self.reg(to), self.reg(from)),
            Step::LoadNumber { to, number } => self.load_number(self.reg(to), number),
            Step::AddressOf { to, memory } => self.load_address(self.reg(to), address(memory)),
            Step::Access { word, register, memory, is_volatile } => {
                self.access(word, self.reg(register), address(memory), is_volatile);
            }
            Step::Pair { word, registers, memory } => {
                self.pair(word, registers.map(|it| self.reg(it)), address(memory))
            }
            Step::Advance { word, register, to, base, offset, writeback } => {
                self.advance(word, self.reg(register), [to, base].map(|it| self.reg(it)), offset.into(), writeback);
            }
            Step::BitSelect { to, mask, if_set, if_clear } => {
                let [to, mask, if_set, if_clear] = [to, mask, if_set, if_clear].map(|it| self.reg(it));
                let (row, first, second) = if to == if_clear {
                    (op::VBIT, if_set, mask)
                } else if to == if_set {
                    (op::VBIF, if_clear, mask)
                } else {
                    self.copy(to, mask);
                    (op::VBSL, if_set, if_clear)
                };
                self.put_result(row.whole(true).n(number(first)).m(number(second)), to);
            }
            Step::GrowStack(bytes) => self.grow_stack(self.reg(bytes)),
            Step::Assembly(index) => self.write_assembly(&self.assemblies[index as usize]),
            Step::Nothing => {}
            Step::Control(_) => unreachable!("the walk sees to control"),
        }
    }

    #[inline]
    fn copy(&mut self, to: Reg, from: Reg) {
        if to != from {
            let row = if is_vector(to) { op::VMOV.whole(true).n(number(from)) } else { op::MOV.wide(true) };
            self.put_result(row.m(number(from)), to);
        }
    }

    pub(super) fn load_number(&mut self, to: Reg, number: u64) {
        if is_vector(to) {
            let zero = || immediate::vector(0).expect("`movi` makes zero");
            return self.put_result(if number == 0 { zero() } else { Word(number as u32) }, to);
        }
        immediate::moves(number).for_each(|word| self.put_result(word, to));
    }

    pub(super) fn emit_move(&mut self, Move { to, from, value }: Move) {
        let info = self.input.code.info(value);
        let row = |is_load| access_row(info.class == Class::Float, info.bytes, is_load);
        match (to, from) {
            (Place::Reg(to), Place::Reg(from)) => self.copy(to, from),
            (Place::Reg(to), Place::Slot(slot)) => self.access_at(row(true), to, self.slot(slot), false),
            (Place::Slot(slot), Place::Reg(from)) => self.access_at(row(false), from, self.slot(slot), false),
            (Place::Reg(to), Place::Constant(constant)) => self.make(to, self.input.recipe(constant)),
            (Place::Slot(_), Place::Constant(constant)) if self.input.recipe(constant) == Recipe::Undefined => {}
            // The only other constant that goes straight to a slot is zero.
            (Place::Slot(slot), Place::Constant(_)) => self.access_at(op::STR_X, ZR, self.slot(slot), false),
            _ => unreachable!("no move goes from {from:?} to {to:?}"),
        }
    }

    fn make(&mut self, to: Reg, recipe: Recipe) {
        match recipe {
            Recipe::Undefined => {}
            Recipe::Number(number) => self.load_number(to, number),
            Recipe::AllOnes => self.put_result(immediate::vector(u64::MAX).expect("`movi` makes ones"), to),
            Recipe::AddressOf(address) => self.load_address(to, address),
            Recipe::Load(bytes, address) => self.access(access_row(is_vector(to), bytes, true), to, address, false),
            Recipe::Symbol { symbol, through_got, offset } => {
                if through_got {
                    self.load_from_got(to, symbol)
                } else {
                    self.load_target(to, (symbol, 0))
                }
                self.add(to, to, offset.into());
            }
        }
    }
}
