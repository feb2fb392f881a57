//! Any row of the instruction table as a machine instruction. The row says where each operand goes.

use heddle_machine::code::VReg;
use heddle_plugin::{Inst, Opcode, Type, Value};
use heddle_x86_isa::Encoding;
use heddle_x86_isa::table::{Operand, Row};
use smallvec::SmallVec;

use super::Selector;
use super::build::size_of;
use crate::encode::Op;
use crate::features::Feature;
use crate::isa::{Arg, Position, Step, VexTail};
use crate::registers::xmm;
use crate::select::forms::{Form, form_of, places};
use crate::vector::machine::packed;
use crate::vector::operations::Halves;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    /// It may come straight from memory.
    Value(Value),
    Register(VReg),
}

pub(super) fn position(arg: Arg) -> Position {
    let Arg::Operand(position) = arg else { unreachable!("not an operand") };
    position
}

impl Selector<'_, '_> {
    /// Selects an operation if one instruction beyond the baseline does it.
    pub(super) fn select_form(&mut self, value: Value, inst: Inst) -> bool {
        let operands = self.function.operands(value);
        let Some(Form { row, mut inputs, imm }) = form_of(self.features, self.function, inst, operands) else {
            return false;
        };
        if matches!(inst.opcode, Opcode::Fma | Opcode::FMulAdd) && self.foldable_load(inputs[1]).is_some() {
            inputs.swap(1, 2);
        }
        let (inputs, result): (SmallVec<[_; 3]>, _) =
            (inputs.into_iter().map(Input::Value).collect(), self.vreg(value));
        self.instruction(row, Some((result, inst.ty)), &inputs, imm);
        true
    }

    /// The operands are those with which the row was [found](crate::select::forms::find).
    pub(super) fn instruction(&mut self, row: &Row, result: Option<(VReg, Type)>, inputs: &[Input], imm: Option<u8>) {
        let places = places(row);
        let mut args = SmallVec::<[Arg; 4]>::new();
        match result {
            Some((result, ty)) if places.len() == inputs.len() => {
                let first = self.register_of(inputs[0]);
                let (first, to) = (self.read_tied(first), self.write(result));
                args.push(to);
                for (&place, &input) in places.iter().zip(inputs).skip(1) {
                    let is_copied = input == inputs[0] && !matches!(place, Operand::Fixed(_));
                    let arg = if is_copied { to } else { self.place(row, place, input) };
                    args.push(if is_copied { arg } else { self.late(arg) });
                }
                self.copy(size_of(ty), to, first);
            }
            _ => {
                for (&place, &input) in places[places.len() - inputs.len()..].iter().zip(inputs) {
                    args.push(self.place(row, place, input));
                }
                if let Some((result, _)) = result {
                    // Some processors wait for the old value of the destination of `popcnt` and its kin.
                    self.tie(args.first().copied().unwrap_or(Arg::NONE));
                    args.insert(0, self.write(result));
                }
            }
        }
        self.encode_row(row, &args, imm);
    }

    pub(super) fn register_of(&mut self, input: Input) -> VReg {
        match input {
            Input::Value(value) => {
                let value = self.low_half(value);
                self.vreg(value)
            }
            Input::Register(vreg) => vreg,
        }
    }

    /// The 256-bit register of which a value is the low half, or else the value. Either will do for an input.
    pub(super) fn low_half(&self, value: Value) -> Value {
        let function = self.function;
        let is_low_half = function.opcode(value) == Opcode::Shuffle
            && function.block_of(value) == Some(self.source_block())
            && Halves::of(function, function.inst(value), function.operands(value)) == Some(Halves::Low);
        if is_low_half { function.operand(value, 0) } else { value }
    }

    /// The load that gives the low `bytes` of a vector, if the row may do it.
    pub(super) fn vector_load(&self, row: &Row, mut value: Value, bytes: u8) -> Option<Value> {
        let function = self.function;
        loop {
            value = match (function.opcode(value), function.operands(value)) {
                _ if function.use_count(value) != 1 => return None,
                (Opcode::Bitcast, &[source]) => source,
                (Opcode::InsertElement, &[rest, scalar, at])
                    if function.opcode(rest) == Opcode::Poison && function.const_bits(at) == Some(0) =>
                {
                    scalar
                }
                _ => break,
            };
        }
        let least_align = if bytes == 16 && !row.encoding.has(Encoding::VEX) { 16 } else { 1 };
        let load = self.foldable_load(value).filter(|_| function.ty(value).size() >= bytes.into())?;
        (function.inst(load).access().align() >= least_align).then_some(load)
    }

    pub(super) fn place(&mut self, row: &Row, place: Operand, input: Input) -> Arg {
        match (place, input) {
            (Operand::Memory(_), Input::Value(pointer)) => self.memory_at(pointer),
            (Operand::Either(_, bytes), Input::Value(value)) if self.function.ty(value).is_vector() => {
                // Its immediate chooses a lane of a register, but not of memory.
                if Op::of(row).vex() == packed!(vinsertps) {
                    return self.read(value);
                }
                match self.vector_load(row, value, bytes) {
                    Some(load) => self.memory_at(self.function.operand(load, 0)),
                    None if self.function.ty(value).size() < bytes.into() => self.read(value),
                    None => {
                        let register = self.register_of(input);
                        self.read_any(register)
                    }
                }
            }
            (Operand::Either(_, bytes), Input::Value(value)) if self.function.ty(value).size() == bytes.into() => {
                self.source(value)
            }
            (Operand::Either(_, bytes), Input::Register(vreg)) if self.code.info(vreg).bytes == bytes => {
                self.read_any(vreg)
            }
            (Operand::Fixed(register), _) => {
                let vreg = self.register_of(input);
                self.read_at(vreg, xmm(register.number))
            }
            _ => {
                let vreg = self.register_of(input);
                self.read(vreg)
            }
        }
    }

    /// `args` has one for each of the row's places.
    pub(super) fn encode_row(&mut self, row: &Row, args: &[Arg], imm: Option<u8>) {
        let mut all = [Arg::NONE; 4];
        for (slot, arg) in all.iter_mut().zip(args.iter().copied().chain(imm.map(|byte| Arg::Imm(byte.into())))) {
            *slot = arg;
        }
        let [args @ .., last] = all;
        let fourth = match last {
            Arg::Imm(byte) => VexTail::Byte(byte as u8),
            Arg::Operand(position) => VexTail::Register(position),
            _ => VexTail::None,
        };
        self.step(Step::Encode { op: Op::of(row), args, fourth });
    }

    #[inline]
    pub(super) fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }
}
