//! Moving scalars into and out of the lanes of a 128-bit register. A run of insertions is selected as one.

use heddle_machine::code::VReg;
use heddle_plugin::{Opcode, Type, Value};

use super::VECTOR;
use crate::encode::{Alu, Shift, Size, op};
use crate::features::Feature;
use crate::isa::Step;
use crate::select::Selector;
use crate::select::build::size_of;
use crate::select::table::Input;
use crate::vector::machine::{by_width, order, packed};
use crate::vector::operations::uniform_constant;

impl Selector<'_, '_> {
    fn lane_number(&self, index: Value) -> u8 {
        self.function.const_bits(index).expect("a legal index is constant") as u8
    }

    pub(super) fn select_extract(&mut self, value: Value, vector: Value, index: Value) {
        let (ty, index) = (self.function.ty(value), self.lane_number(index));
        let (size, vector) = (size_of(ty), self.low_half(vector));
        let mut vector = self.vreg(vector);
        if index != 0 && ty.is_int() && self.has(Feature::Sse41) {
            let (from, to) = (self.read(vector), self.write(value));
            return self.encode_row(by_width(ty, packed!(pextrb pextrw pextrd pextrq)).row(), &[to, from], Some(index));
        }
        if index != 0 && size < Size::Dword {
            let lane = self.small_lane(vector, size, index);
            return self.define_copy(value, lane);
        }
        if index != 0 {
            let (first, input) = (index * size.bytes() / 4, Input::Register(vector));
            let imm = Some(order([first, first | 1, first, first]));
            if ty.is_float() {
                let (op, count) = if self.has(Feature::Avx) { (packed!(shufps), 2) } else { (packed!(pshufd), 1) };
                return self.define_vector(value, op, &[input; 2][..count], imm);
            }
            vector = self.intermediate(packed!(pshufd), &[input], imm);
        }
        let (from, to) = (self.read_any(vector), self.write(value));
        if ty.is_float() {
            self.tie(from);
        }
        self.copy(size.full(), to, from);
    }

    /// A byte or a word of a vector, in a general register.
    fn small_lane(&mut self, vector: VReg, size: Size, index: u8) -> VReg {
        let byte = index * size.bytes();
        self.beforehand(Type::I32, |this, result| {
            let (from, to) = (this.read(vector), this.write(result));
            this.encode_row(packed!(pextrw).row(), &[to, from], Some(byte / 2));
            if byte % 2 == 1 {
                this.step(Step::Shift { shift: Shift::Right, size: Size::Dword, to, value: to, count: Some(8) });
            }
        })
    }

    pub(super) fn select_insertions(&mut self, last: Value) {
        let (function, ty) = (self.function, self.function.ty(last));
        let (mut scalars, mut base) = ([None; 16], last);
        for _ in 0..ty.lanes() {
            let [before, scalar, index] = function.operand_array(base);
            scalars[usize::from(self.lane_number(index))].get_or_insert(scalar);
            base = before;
            if !self.is_sole(base, Opcode::InsertElement) {
                break;
            }
        }
        let (scalars, size) = (&scalars[..ty.lanes() as usize], size_of(ty.lane()));
        // A move from a general register clears the other lanes.
        let stays_clear = self.has(Feature::Sse41) || scalars[1..].iter().all(Option::is_none);
        let is_cleared = scalars[0].is_some() && ty.lane().is_int() && size >= Size::Dword && stays_clear;
        let is_needed = scalars.contains(&None)
            && !matches!(function.opcode(base), Opcode::Undef | Opcode::Poison)
            && !(is_cleared && uniform_constant(function, base) == Some(0));
        let base = is_needed.then(|| self.vreg(base));
        let result = match (base, self.has(Feature::Sse41)) {
            (_, false) if size < Size::Dword => self.insert_words(base, scalars, size),
            (None, false) => self.interleave_scalars(scalars, ty.lane()).expect("something is inserted"),
            _ => {
                let lanes = scalars.iter().zip(0..).filter_map(|(scalar, at)| scalar.map(|scalar| (scalar, at)));
                lanes
                    .fold(base, |vector, (scalar, at)| Some(self.insert(vector, scalar, at)))
                    .expect("something is inserted")
            }
        };
        self.define_copy(last, result);
    }

    fn insert(&mut self, vector: Option<VReg>, scalar: Value, at: u8) -> VReg {
        let ty = self.function.ty(scalar);
        let vector = match vector {
            None if at == 0 => return self.scalar_as_vector(scalar),
            _ => Input::Register(vector.unwrap_or_else(|| self.vector_constant(0))),
        };
        let (op, imm) = match (ty, self.has(Feature::Sse41)) {
            (Type::F32, true) => (packed!(insertps), at << 4),
            (Type::F64, _) | (_, false) => return self.insert_by_shuffle(vector, scalar, at),
            _ => (by_width(ty, packed!(pinsrb pinsrw pinsrd pinsrq)), at),
        };
        self.intermediate(op, &[vector, Input::Value(scalar)], Some(imm))
    }

    fn insert_by_shuffle(&mut self, vector: Input, scalar: Value, at: u8) -> VReg {
        let is_qword = self.function.ty(scalar).bits() == 64;
        if is_qword
            && at == 1
            && let Some(load) = self.foldable_load(scalar)
        {
            return self.intermediate(
                op!("movhps x,m64"),
                &[vector, Input::Value(self.function.operand(load, 0))],
                None,
            );
        }
        let lane = Input::Register(self.scalar_as_vector(scalar));
        if is_qword || at == 0 {
            let op = if is_qword { packed!(movsd unpcklpd)[usize::from(at)] } else { packed!(movss) };
            return self.intermediate(op, &[vector, lane], None);
        }
        // The scalar goes next to its neighbour, and then the two go next to the other pair.
        let pair = Input::Register(self.intermediate(packed!(shufps), &[lane, vector], Some(order([0, 0, at ^ 1, 0]))));
        let (inputs, lanes) = match at {
            1 => ([pair, vector], [2, 0, 2, 3]),
            2 => ([vector, pair], [0, 1, 0, 2]),
            _ => ([vector, pair], [0, 1, 2, 0]),
        };
        self.intermediate(packed!(shufps), &inputs, Some(order(lanes)))
    }

    /// Brings scalars into the low lanes of one register, by halves.
    fn interleave_scalars(&mut self, scalars: &[Option<Value>], lane: Type) -> Option<VReg> {
        if let &[scalar] = scalars {
            return scalar.map(|scalar| self.scalar_as_vector(scalar));
        }
        let (low, high) = scalars.split_at(scalars.len() / 2);
        let op = if low.len() as u32 * lane.bits() == 32 { packed!(unpcklps) } else { packed!(unpcklpd) };
        match [low, high].map(|half| self.interleave_scalars(half, lane)) {
            [low, Some(high)] => Some(self.intermediate(op, &[low.unwrap_or(high), high].map(Input::Register), None)),
            [low, None] => low,
        }
    }

    /// A vector whose lowest lane is this scalar.
    fn scalar_as_vector(&mut self, scalar: Value) -> VReg {
        let ty = self.function.ty(scalar);
        self.beforehand(VECTOR, |this, result| {
            let from = if ty.bits() < 32 { this.read_any(scalar) } else { this.source(scalar) };
            let (from, to) = (if ty.is_float() { this.tie(from) } else { from }, this.write(result));
            this.copy(size_of(ty).full(), to, from);
        })
    }

    /// An integer in a vector that is otherwise zero.
    pub(in crate::select) fn in_low_lane(&mut self, integer: VReg, size: Size) -> VReg {
        self.beforehand(VECTOR, |this, result| {
            let (from, to) = (this.read_any(integer), this.write(result));
            this.copy(size, to, from);
        })
    }

    /// SSE2 inserts nothing but words, so bytes go in pairs.
    fn insert_words(&mut self, base: Option<VReg>, scalars: &[Option<Value>], size: Size) -> VReg {
        let mut vector = base;
        for (lanes, word) in scalars.chunks(2 / usize::from(size.bytes())).zip(0..) {
            let held = match (lanes, base) {
                ([None] | [None, None], _) => continue,
                (&[Some(scalar)], _) | (&[Some(scalar), None], None) => Input::Value(scalar),
                _ => {
                    let mut byte = |index: u8| match (lanes[usize::from(index)], base) {
                        (Some(scalar), _) => self.extended(scalar, Size::Dword, false),
                        (None, Some(base)) => self.small_lane(base, size, 2 * word + index),
                        (None, None) => self.number(0),
                    };
                    let (low, high) = (byte(0), byte(1));
                    Input::Register(self.join_bytes(low, high, lanes[0].is_some()))
                }
            };
            vector = Some(match vector {
                None if word == 0 => {
                    let held = self.register_of(held);
                    self.in_low_lane(held, Size::Dword)
                }
                _ => {
                    let vector = Input::Register(vector.unwrap_or_else(|| self.vector_constant(0)));
                    self.intermediate(packed!(pinsrw), &[vector, held], Some(word))
                }
            });
        }
        vector.expect("something is inserted")
    }

    /// The word of two bytes. Unless `low` is zero-extended, only its lowest byte is taken.
    fn join_bytes(&mut self, low: VReg, high: VReg, is_low_extended: bool) -> VReg {
        self.beforehand(Type::I32, |this, result| {
            let (low, value, to) = (this.read(low), this.read_tied(high), this.write(result));
            let low = this.late(low);
            this.step(Step::Shift { shift: Shift::Left, size: Size::Dword, to, value, count: Some(8) });
            this.update(Alu::Or, if is_low_extended { Size::Dword } else { Size::Byte }, to, low);
        })
    }
}
