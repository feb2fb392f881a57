//! What AVX2 cannot do for all lanes at once is done in a loop over the active ones, in order. Vectors are taken apart,
//! and put together again, in stack slots.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, Flags, Inst, IntPredicate, Opcode, Type, Value};
use heddle_x86_64::vex::YMM;

use super::Widener;
use crate::select::instructions::SIGN_BITS;
use crate::select::{Part, is_wide};

const REGISTER_BYTES: i64 = 32;

impl<'s> Widener<'s> {
    /// Replaces an instruction by one copy for each active lane.
    pub(super) fn run_each_lane(&mut self, value: Value) {
        let results = self.each_lane(&[value]);
        self.define(value, results[0]);
        self.replaced.push(value);
    }

    /// Runs instructions that do not use each other. Gives the parts of each one's result.
    pub(super) fn each_lane(&mut self, instructions: &[Value]) -> Vec<&'s [Part]> {
        // Each operand that has to be taken apart, with its slot.
        let mut parted: Vec<(Value, Value)> = Vec::new();
        for operand in instructions.iter().flat_map(|&value| self.operands(value)).copied().collect::<Vec<_>>() {
            let (start, _) = self.without_offset(operand);
            if self.sure_stride(start).is_none() && parted.iter().all(|&(known, _)| known != start) {
                let buffer = self.buffer(parted.len());
                self.spill(start, buffer);
                parted.push((start, buffer));
            }
        }
        let outputs: Vec<Value> = (0..instructions.len()).map(|index| self.buffer(parted.len() + index)).collect();
        self.for_active_lanes(|this, lane| {
            for (&value, &output) in instructions.iter().zip(&outputs) {
                let operands: Vec<Value> =
                    this.operands(value).iter().map(|&it| this.one_lane(it, lane, &parted)).collect();
                this.select.build(|builder| {
                    let mut result = builder.insert(builder.inst(value), &operands);
                    if builder.ty(result).is_aggregate() {
                        result = builder.extract(result, 0);
                    } else if builder.ty(result) == Type::I1 {
                        result = builder.cast(Opcode::SExt, result, Type::I32);
                    }
                    if !builder.ty(result).is_void() {
                        let address = builder.index(output, lane, lane_bytes(builder.ty(result)));
                        builder.store(address, result, Access::aligned(4));
                    }
                });
            }
        });
        instructions.iter().zip(outputs).map(|(&value, output)| self.reload(self.inst(value).ty, output)).collect()
    }

    /// A pointer as another, and a constant that is added to it.
    pub(super) fn without_offset(&self, mut pointer: Value) -> (Value, i64) {
        let (function, mut offset) = (self.select.function(), 0i64);
        while function.opcode(pointer) == Opcode::PtrAdd
            && let Some(index) = function.const_signed(function.operand(pointer, 1))
        {
            offset = offset.wrapping_add(index.wrapping_mul(function.inst(pointer).imm as i64));
            pointer = function.operand(pointer, 0);
        }
        (pointer, offset)
    }

    fn buffer(&mut self, index: usize) -> Value {
        while self.buffers.len() <= index {
            let size = 8 * self.lane_count() as u64;
            self.buffers.push(self.select.build(|function| function.add_slot(size, 16)));
        }
        self.buffers[index]
    }

    fn spill(&self, value: Value, buffer: Value) {
        let parts = self.each_part(|index| self.lanes(value, index).part);
        for (index, &register) in (0..).zip(parts.iter().flat_map(Part::registers)) {
            self.select.build(|builder| {
                let address = builder.offset(buffer, index * REGISTER_BYTES);
                builder.store(address, register, Access::aligned(16));
            });
        }
    }

    fn reload(&self, ty: Type, buffer: Value) -> &'s [Part] {
        let ty = if ty.is_aggregate() { ty.member(0) } else { ty };
        let mut offsets = (0..).step_by(REGISTER_BYTES as usize);
        let mut load = |_| {
            self.select.build(|builder| {
                let address = builder.offset(buffer, offsets.next().unwrap_or_default());
                builder.load(YMM, address, Access::aligned(16))
            })
        };
        if ty.is_void() { &[] } else { self.each_part(|_| Part::from_fn(ty, &mut load)) }
    }

    fn one_lane(&self, operand: Value, lane: Value, parted: &[(Value, Value)]) -> Value {
        let ((start, offset), ty) = (self.without_offset(operand), self.inst(operand).ty);
        let (stride, buffer) = (self.sure_stride(start), parted.iter().find(|&&(known, _)| known == start));
        self.select.build(|builder| {
            let scalar = match (buffer, stride.unwrap_or(0)) {
                (Some(&(_, buffer)), _) => {
                    let address = builder.index(buffer, lane, lane_bytes(ty));
                    let loaded = builder.load(if ty == Type::I1 { Type::I32 } else { ty }, address, Access::aligned(4));
                    builder.cast(Opcode::Trunc, loaded, ty)
                }
                (None, 0) => start,
                (None, stride) if ty.is_ptr() => builder.index(start, lane, stride as u64),
                (None, stride) => {
                    let lane = builder.cast(Opcode::Trunc, lane, ty);
                    let step = builder.binary_int(Opcode::Mul, lane, stride);
                    builder.binary(Opcode::Add, start, step)
                }
            };
            builder.offset(scalar, offset)
        })
    }

    /// An `i32` with a bit for each active lane.
    pub(super) fn active_bits(&self) -> Value {
        let bits = self.each_part(|index| self.select.typed(SIGN_BITS, Type::I32, &[self.mask(self.active, index)]));
        let bits = bits.iter().rev().map(|&bits| self.select.term(bits));
        bits.reduce(|high, low| high << 8 | low).expect("there is a part").value
    }

    /// Builds a loop whose body is given the number of each active lane, as an `i64`. There always is one.
    fn for_active_lanes(&self, body: impl FnOnce(&Self, Value)) {
        self.select.repeat([self.select.term(self.active_bits())], |[left]| {
            let lowest = Inst::new(Opcode::Cttz, Type::I32).with_flags(Flags::EDGE_POISON);
            body(self, left.emit(lowest, &[left]).unsigned(Type::I64).value);
            let others = left & (left + -1);
            ([others], others.icmp(IntPredicate::Ne, 0))
        });
    }
}

fn lane_bytes(ty: Type) -> u64 {
    if is_wide(ty) { 8 } else { 4 }
}
