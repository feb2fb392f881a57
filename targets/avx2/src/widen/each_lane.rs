//! What cannot be done for all lanes at once is done in a loop over the active ones, in order. Vectors are taken apart,
//! and put together again, in stack slots.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Access, Flags, Inst, IntPredicate, Opcode, Type, Value};

use super::Widener;

impl<'s> Widener<'s> {
    /// Replaces an instruction by one copy for each active lane.
    pub(super) fn run_each_lane(&mut self, value: Value) {
        self.vectors[value] = self.each_lane(&[value])[0];
        self.replaced.push(value);
    }

    /// Runs instructions that do not use each other. Gives the vector of each one's result, or `NONE`.
    pub(super) fn each_lane(&mut self, instructions: &[Value]) -> Vec<Value> {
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
                this.cursor.build(|builder| {
                    let mut result = builder.insert(builder.inst(value), &operands);
                    if builder.ty(result).is_aggregate() {
                        result = builder.extract(result, 0);
                    } else if builder.ty(result) == Type::I1 {
                        result = builder.cast(Opcode::SExt, result, Type::I32);
                    }
                    if !builder.ty(result).is_void() {
                        let address = builder.index(output, lane, lane_bytes(builder.ty(result)));
                        builder.store(address, result, Access::aligned(1));
                    }
                });
            }
        });
        instructions.iter().zip(outputs).map(|(&value, output)| self.reload(self.inst(value).ty, output)).collect()
    }

    /// A pointer as another, and a constant that is added to it.
    pub(super) fn without_offset(&self, mut pointer: Value) -> (Value, i64) {
        let (function, mut offset) = (self.cursor.function(), 0i64);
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
            let size = 8 * u64::from(self.lane_count);
            self.buffers.push(self.cursor.build(|function| function.add_slot(size, 16)));
        }
        self.buffers[index]
    }

    fn spill(&self, value: Value, buffer: Value) {
        let vector = self.vector(value);
        self.cursor
            .term(buffer)
            .store(if vector.bits() == 1 { vector.signed(Type::I32) } else { vector }, Access::aligned(16));
    }

    fn reload(&self, ty: Type, buffer: Value) -> Value {
        let load = |lane| self.cursor.term(buffer).load(self.vector_type(lane), Access::aligned(16));
        match ty {
            Type::VOID => Value::NONE,
            Type::I1 => load(Type::I32).is_negative().value,
            _ => load(if ty.is_aggregate() { ty.member(0) } else { ty }).value,
        }
    }

    fn one_lane(&self, operand: Value, lane: Value, parted: &[(Value, Value)]) -> Value {
        let ((start, offset), ty) = (self.without_offset(operand), self.inst(operand).ty);
        let (stride, buffer) = (self.sure_stride(start), parted.iter().find(|&&(known, _)| known == start));
        self.cursor.build(|builder| {
            let scalar = match (buffer, stride.unwrap_or(0)) {
                (Some(&(_, buffer)), _) => {
                    let address = builder.index(buffer, lane, lane_bytes(ty));
                    let loaded = builder.load(if ty == Type::I1 { Type::I32 } else { ty }, address, Access::aligned(1));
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
        self.active_mask().bitcast(Type::int(self.lane_count)).unsigned(Type::I32).value
    }

    /// Builds a loop whose body is given the number of each active lane, as an `i64`. There always is one.
    fn for_active_lanes(&self, body: impl FnOnce(&Self, Value)) {
        self.cursor.repeat([self.cursor.term(self.active_bits())], |[left]| {
            let lowest = Inst::new(Opcode::Cttz, Type::I32).with_flags(Flags::EDGE_POISON);
            body(self, left.emit(lowest, &[left]).unsigned(Type::I64).value);
            let others = left & (left + -1);
            ([others], others.icmp(IntPredicate::Ne, 0))
        });
    }
}

fn lane_bytes(ty: Type) -> u64 {
    if ty == Type::I1 { 4 } else { ty.size() }
}
