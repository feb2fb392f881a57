//! Copies and fills of memory. Emission pairs the accesses that stand side by side.

use heddle_aarch64_isa::{Word, Writeback, op};
use heddle_machine::code::VReg;
use heddle_machine::reg::Class;
use heddle_plugin::{Flags, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::build::{SPARE, ZERO};
use crate::isa::{Address, Arg, Control, Goal, Library, Test, access_row};

/// Longer copies and fills call the library.
const MAX_INLINE_CHUNKS: u64 = 16;
/// Where size matters more than speed, a call is shorter than more than this.
const MAX_COMPACT_CHUNKS: u64 = 4;
/// A `memmove` holds all its bytes in registers at once.
const MAX_MOVE_CHUNKS: u64 = 6;

/// Accesses that cover `length` bytes, as `(offset, bytes)`. The last may overlap the one before.
fn chunks(length: u64, widest: u64) -> impl Iterator<Item = (i32, u8)> {
    let widest = widest.min(1 << length.max(1).ilog2());
    (0..length).step_by(widest as usize).map(move |offset| {
        let bytes = (length - offset).next_power_of_two().min(widest);
        (offset.min(length - bytes) as i32, bytes as u8)
    })
}

fn stepping(row: Word) -> Word {
    row.with_unscaled_offset(1 << row.scale(), Writeback::After).expect("the step is short")
}

impl Selector<'_, '_> {
    fn widest_move(&self) -> u64 {
        if self.features.allows_implicit_vectors { 16 } else { 8 }
    }

    /// A length that is short enough to be done in place.
    fn short_length(&self, length: Value, inst: Inst) -> Option<u64> {
        let limit = match inst.opcode {
            _ if self.prefers_size() && !inst.flags.contains(Flags::NO_CALL) => MAX_COMPACT_CHUNKS,
            Opcode::MemMove => MAX_MOVE_CHUNKS,
            _ => MAX_INLINE_CHUNKS,
        };
        self.function.const_bits(length).filter(|&length| length <= limit * self.widest_move())
    }

    pub(super) fn select_copy(&mut self, value: Value, inst: Inst) {
        let operands @ [to, from, length] = self.function.operand_array(value);
        let may_overlap = inst.opcode == Opcode::MemMove;
        if let Some(length) = self.short_length(length, inst) {
            let (to, from) = (self.address_of(to), self.address_of(from));
            self.copy_in_chunks(to, from, length, if may_overlap { usize::MAX } else { 2 });
        } else if inst.flags.contains(Flags::NO_CALL) && !may_overlap {
            let (to, from, length) = (self.address_of(to), self.address_of(from), self.vreg(length));
            self.for_each_byte(to, Ok(from), length);
        } else {
            let callee = self.library(if may_overlap { Library::Memmove } else { Library::Memcpy });
            self.call_plainly(callee, &operands);
        }
    }

    /// Copies memory that does not overlap, without a call.
    pub(super) fn copy_bytes(&mut self, to: Address<VReg>, from: Address<VReg>, length: u64) {
        if length <= 2 * MAX_INLINE_CHUNKS * self.widest_move() {
            return self.copy_in_chunks(to, from, length, 2);
        }
        let length = self.number(length);
        self.for_each_byte(to, Ok(from), length);
    }

    /// A loop that copies from an address, or else stores one byte again and again.
    fn for_each_byte(&mut self, to: Address<VReg>, from: Result<Address<VReg>, Value>, length: VReg) {
        let ([target, source, left], length) = ([(); 3].map(|()| self.temporary(Class::Int)), self.read(length));
        let [again, done] = [self.new_label(), self.new_label()];
        self.load_address(target, to);
        let byte = match from {
            Ok(from) => {
                self.load_address(source, from);
                SPARE
            }
            Err(byte) => self.source(byte),
        };
        self.copy(left, length);
        self.step(Control::JumpIf(Test { word: op::CBZ.wide(true), register: left.into() }, Goal::Local(done)));
        self.step(Control::Bind(again));
        if from.is_ok() {
            self.act(stepping(op::LDRB), [byte, source]);
        }
        self.act(stepping(op::STRB), [byte, target]);
        self.op(op::SUB_IMM.wide(true).at(10, 1), [left, left]);
        self.step(Control::JumpIf(Test { word: op::CBNZ.wide(true), register: left.into() }, Goal::Local(again)));
        self.step(Control::Bind(done));
        self.finish();
    }

    /// Loads `batch` chunks at a time, and then stores them.
    fn copy_in_chunks(&mut self, to: Address<VReg>, from: Address<VReg>, length: u64, batch: usize) {
        let chunks: SmallVec<[_; 16]> = chunks(length, self.widest_move()).collect();
        for batch in chunks.chunks(batch) {
            let class = |&(_, bytes): &(i32, u8)| if bytes == 16 { Class::Float } else { Class::Int };
            let held: SmallVec<[Arg; 6]> = batch.iter().map(|chunk| self.temporary(class(chunk))).collect();
            for (address, is_load) in [(from, true), (to, false)] {
                for (&(offset, bytes), &held) in batch.iter().zip(&held) {
                    self.access(access_row(bytes == 16, bytes, is_load), held, address.offset(offset));
                }
            }
            self.finish();
        }
    }

    pub(super) fn select_fill(&mut self, value: Value, inst: Inst) {
        let operands @ [to, byte, length] = self.function.operand_array(value);
        let Some(length) = self.short_length(length, inst) else {
            if inst.flags.contains(Flags::NO_CALL) {
                let (to, length) = (self.address_of(to), self.vreg(length));
                return self.for_each_byte(to, Err(byte), length);
            }
            let callee = self.library(Library::Memset);
            return self.call_plainly(callee, &operands);
        };
        let (to, constant) = (self.address_of(to), self.function.const_bits(byte));
        // Up to 16 bytes, one pair of general registers does it.
        let is_vector = self.features.allows_implicit_vectors && (length > 16 || constant.is_none() && length > 1);
        let from = match constant {
            Some(byte) if is_vector => Some(self.vector_of_bytes(&[byte as u8; 16])),
            Some(0) => None,
            Some(byte) => Some(self.number(byte * (u64::MAX / 0xff))),
            None if is_vector => Some(self.beforehand(Type::I8.vector(16), |this, filled| {
                let byte = this.read(byte);
                this.define(filled, op::VDUP.whole(true).lane(8, 0), [byte]);
            })),
            None => Some(self.beforehand(Type::I64, |this, filled| {
                let factors = [this.extended(byte, true, false), this.number(u64::MAX / 0xff)].map(|it| this.read(it));
                this.define(filled, op::MUL.wide(true), factors);
            })),
        };
        let from = from.map_or(ZERO, |from| self.read(from));
        for (offset, bytes) in chunks(length, if is_vector { 16 } else { 8 }) {
            self.access(access_row(is_vector, bytes, false), from, to.offset(offset));
        }
    }
}
