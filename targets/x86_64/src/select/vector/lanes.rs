//! Moving scalars into and out of lanes. A run of insertions is selected as one.

use heddle_machine::code::VReg;
use heddle_plugin::{Opcode, Type, Value};

use super::VECTOR;
use super::shuffle::Picks;
use crate::encode::sse::{CVTDQ2PD, CVTPD2PS, CVTPS2PD, CVTTPD2DQ, PEXTRW, PINSRW};
use crate::encode::{Alu, Shift, Size};
use crate::isa::Step;
use crate::select::Selector;
use crate::select::build::size_of;

impl Selector<'_, '_> {
    fn lane_number(&self, index: Value) -> u8 {
        self.function.const_bits(index).expect("a legal index is constant") as u8
    }

    /// A vector's register, unless its lanes are undefined.
    pub(super) fn defined(&mut self, vector: Value) -> Option<VReg> {
        (!matches!(self.function.opcode(vector), Opcode::Undef | Opcode::Poison)).then(|| self.vreg(vector))
    }

    pub(super) fn select_extract(&mut self, value: Value, vector: Value, index: Value) {
        let (size, vector, index) = (size_of(self.function.ty(value)), self.vreg(vector), self.lane_number(index));
        if size < Size::Dword && index != 0 {
            let lane = self.small_lane(vector, size, index);
            return self.define_copy(value, lane);
        }
        let lowered = self.shuffle(&Picks::new(size, [Some((vector, index))]));
        let (from, to) = (self.read_any(lowered), self.write(value));
        if self.function.ty(value).is_float() {
            self.tie(from);
        }
        self.copy(size.full(), to, from);
    }

    /// A byte or a word of a vector, in a general register.
    fn small_lane(&mut self, vector: VReg, size: Size, index: u8) -> VReg {
        let byte = index * size.bytes();
        self.beforehand(Type::I32, |this, result| {
            let (rm, to) = (this.read(vector), this.write(result));
            this.encode_row(PEXTRW.row(), &[to, rm], Some(byte / 2));
            if byte % 2 == 1 {
                this.step(Step::Shift { shift: Shift::Right, size: Size::Dword, to, value: to, count: Some(8) });
            }
        })
    }

    pub(super) fn insert_lanes(&mut self, last: Value) -> VReg {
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
        let base = if scalars.contains(&None) { self.defined(base) } else { None };
        if size < Size::Dword {
            return self.insert_words(base, scalars, size);
        }
        let inserted = self.interleave_scalars(scalars, size);
        let picks = inserted.lanes.iter().zip(0..).map(|(pick, at)| pick.or(base.map(|base| (base, at))));
        self.shuffle(&Picks::new(size, picks))
    }

    /// Brings scalars into one register, by halves, and says where each is.
    fn interleave_scalars(&mut self, scalars: &[Option<Value>], size: Size) -> Picks {
        if let &[scalar] = scalars {
            return Picks::new(size, [scalar.map(|scalar| (self.scalar_as_vector(scalar), 0))]);
        }
        if let &[Some(first), Some(second)] = scalars
            && let Some(converted) = self.convert_pair([first, second])
        {
            return Picks::new(size, [Some((converted, 0)), Some((converted, 1))]);
        }
        let half = scalars.len() / 2;
        let [low, high] = [&scalars[..half], &scalars[half..]].map(|scalars| self.interleave_scalars(scalars, size));
        let joined = Picks::new(size, low.lanes[..half].iter().chain(&high.lanes[..half]).copied());
        if joined.sources().len() < 2 {
            return joined;
        }
        let merged = self.shuffle(&joined);
        Picks::new(size, joined.lanes.iter().zip(0..).map(|(pick, at)| pick.map(|_| (merged, at))))
    }

    /// Two lanes that are each converted to or from `double`, converted at once. No vector type has two `float`s, so
    /// this is how such a conversion arrives.
    fn convert_pair(&mut self, pair: [Value; 2]) -> Option<VReg> {
        let (function, inst) = (self.function, self.function.inst(pair[0]));
        let lane = |scalar| {
            let lane =
                (inst.opcode.is_cast() && self.is_sole(scalar, inst.opcode)).then(|| function.operand(scalar, 0))?;
            (function.opcode(lane) == Opcode::ExtractElement).then_some(lane)
        };
        let lanes = [lane(pair[0])?, lane(pair[1])?];
        let from = function.ty(lanes[0]);
        let op = match (inst.opcode, from, inst.ty) {
            _ if function.ty(lanes[1]) != from => return None,
            (Opcode::FpExt, Type::F32, Type::F64) => CVTPS2PD,
            (Opcode::FpTrunc, Type::F64, Type::F32) => CVTPD2PS,
            (Opcode::SiToFp, Type::I32, Type::F64) => CVTDQ2PD,
            (Opcode::FpToSi, Type::F64, Type::I32) => CVTTPD2DQ,
            _ => return None,
        };
        let picks =
            lanes.map(|lane| Some((self.vreg(function.operand(lane, 0)), self.lane_number(function.operand(lane, 1)))));
        let gathered = self.shuffle(&Picks::new(size_of(from), picks));
        Some(self.beforehand(VECTOR, |this, result| {
            let (from, to) = (this.read_any(gathered), this.write(result));
            this.encode(op, [to, from]);
        }))
    }

    /// A vector whose lowest lane is this scalar.
    pub(super) fn scalar_as_vector(&mut self, scalar: Value) -> VReg {
        let ty = self.function.ty(scalar);
        self.beforehand(VECTOR, |this, result| {
            let from = if ty.bits() < 32 { this.read_any(scalar) } else { this.source(scalar) };
            let (from, to) = (if ty.is_float() { this.tie(from) } else { from }, this.write(result));
            this.copy(size_of(ty).full(), to, from);
        })
    }

    /// SSE2 inserts nothing but words, so bytes go in pairs.
    fn insert_words(&mut self, base: Option<VReg>, scalars: &[Option<Value>], size: Size) -> VReg {
        let mut vector = base;
        for (lanes, word) in scalars.chunks(2 / usize::from(size.bytes())).zip(0..) {
            let held = match (lanes, base) {
                ([None] | [None, None], _) => continue,
                (&[Some(scalar)], _) | (&[Some(scalar), None], None) => self.vreg(scalar),
                _ => {
                    let mut byte = |index: u8| match (lanes[usize::from(index)], base) {
                        (Some(scalar), _) => self.extended(scalar, Size::Dword, false),
                        (None, Some(base)) => self.small_lane(base, size, 2 * word + index),
                        (None, None) => self.number(0),
                    };
                    let (low, high) = (byte(0), byte(1));
                    self.join_bytes(low, high, lanes[0].is_some())
                }
            };
            vector = Some(match vector {
                None if word == 0 => self.in_low_lane(held, Size::Dword),
                _ => {
                    let vector = vector.unwrap_or_else(|| self.vector_constant(0));
                    self.beforehand(VECTOR, |this, result| {
                        let (from, rm, to) = (this.read_tied(vector), this.read_any(held), this.write(result));
                        this.copy(Size::Xmm, to, from);
                        this.encode_row(PINSRW.row(), &[to, rm], Some(word));
                    })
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
