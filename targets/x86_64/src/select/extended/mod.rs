//! The intrinsics that are one instruction. `intrinsics.txt` gives each its instruction, and the instruction table does the rest.

use std::collections::HashMap;
use std::sync::LazyLock;

use heddle_plugin::{Type, Value};
use heddle_x86_isa::table::Row;
use smallvec::SmallVec;

use super::Selector;
use super::table::Input;
use crate::encode::{Cond, Size, op};
use crate::features::Feature;
use crate::isa::{Arg, Step};
use crate::registers::{RAX, RCX, RDI, RDX, VECTOR, xmm};
use crate::select::forms::find;

/// How the operands of a call go to its instruction.
#[derive(Clone, Copy)]
enum Shape {
    /// In their order.
    Plain,
    /// Likewise, and the last is a constant.
    Immediate,
    /// Likewise, but only the VEX form knows every value of it.
    Predicate,
    /// Two, the other way round.
    Swapped,
    /// One, which also gives the lanes that stay.
    InPlace,
    /// Compares the lowest lanes by the relation in its name, and gives 0 or 1.
    Order,
    /// `[bytes, mask, pointer]`, of which the last goes in `rdi`.
    MaskedBytes,
    /// By a vector's low 64 bits, or by an `i32`.
    Shift,
    /// It writes neither of its two vectors. Lengths of strings go in `eax` and `edx`, and their mode is a constant.
    Test(Answer),
    /// `[kept, base, indices, mask, scale]`.
    Gather,
    /// It gives a number, and whether that is valid.
    Random,
    /// It overwrites all vector registers.
    Clearing,
}

/// Where a test leaves its result.
#[derive(Clone, Copy)]
enum Answer {
    Flag(Cond),
    Ecx,
    Xmm0,
}

static INTRINSICS: LazyLock<HashMap<&str, (&str, Shape)>> = LazyLock::new(|| {
    let mut intrinsics = HashMap::new();
    for line in include_str!("intrinsics.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_ascii_whitespace();
        let (Some(mnemonic), Some(shape)) = (words.next(), words.next()) else { continue };
        let shape = match shape {
            "plain" => Shape::Plain,
            "immediate" => Shape::Immediate,
            "predicate" => Shape::Predicate,
            "swapped" => Shape::Swapped,
            "in-place" => Shape::InPlace,
            "order" => Shape::Order,
            "bytes" => Shape::MaskedBytes,
            "shift" => Shape::Shift,
            "above" => Shape::Test(Answer::Flag(Cond::ABOVE)),
            "carry" => Shape::Test(Answer::Flag(Cond::BELOW)),
            "overflow" => Shape::Test(Answer::Flag(Cond::OVERFLOW)),
            "sign" => Shape::Test(Answer::Flag(Cond::SIGN)),
            "zero" => Shape::Test(Answer::Flag(Cond::EQUAL)),
            "ecx" => Shape::Test(Answer::Ecx),
            "xmm0" => Shape::Test(Answer::Xmm0),
            "gather" => Shape::Gather,
            "random" => Shape::Random,
            "clearing" => Shape::Clearing,
            _ => unreachable!("`{shape}` is no shape"),
        };
        intrinsics.extend(words.map(|name| (name, (mnemonic, shape))));
    }
    intrinsics
});

impl Selector<'_, '_> {
    /// Selects the intrinsic, unless it is not in the list. `name` lacks its `llvm.`.
    pub(super) fn select_extended_intrinsic(&mut self, call: Value, name: &str) -> bool {
        let Some(&(mnemonic, shape)) = name.strip_prefix("x86.").and_then(|name| INTRINSICS.get(name)) else {
            return false;
        };
        if self.select_shape(call, name, mnemonic, shape).is_none() {
            self.refuse(format_args!("the intrinsic `llvm.{name}` with these operands and target features"));
        }
        true
    }

    fn select_shape(&mut self, call: Value, name: &str, mnemonic: &str, shape: Shape) -> Option<()> {
        let function = self.function;
        let (ty, operands) = (function.ty(call), &function.operands(call)[1..]);
        match (shape, operands) {
            (Shape::Plain, _) => self.compute(call, mnemonic, operands, None),
            (Shape::Predicate, [.., last]) if !self.has(Feature::Avx) && function.const_bits(*last)? >= 8 => None,
            (Shape::InPlace, &[vector]) => self.compute(call, mnemonic, &[vector, vector], None),
            (Shape::Order, &[left, right]) if ty == Type::I32 => self.order(call, name, mnemonic, [left, right]),
            (Shape::MaskedBytes, &[bytes, mask, pointer]) if function.ty(pointer).is_ptr() => {
                self.read_at(pointer, RDI);
                self.compute(call, mnemonic, &[bytes, mask], None)
            }
            (Shape::Immediate | Shape::Predicate, [inputs @ .., last]) => {
                self.compute(call, mnemonic, inputs, Some(function.const_bits(*last)? as u8))
            }
            (Shape::Swapped, &[first, second]) => self.compute(call, mnemonic, &[second, first], None),
            (Shape::Shift, &[vector, count]) => match function.const_bits(count) {
                Some(count) => self.compute(call, mnemonic, &[vector], Some(count.min(255) as u8)),
                None if function.ty(count) != Type::I32 => self.compute(call, mnemonic, operands, None),
                None => {
                    let row = find(self.features, mnemonic, ty, &[function.ty(vector), Type::I64.vector(2)], false)?;
                    let (count, result) = (self.vreg(count), self.vreg(call));
                    let inputs = [Input::Value(vector), Input::Register(self.in_low_lane(count, Size::Dword))];
                    self.instruction(row, Some((result, ty)), &inputs, None);
                    Some(())
                }
            },
            (Shape::Test(answer), &[left, right]) => self.test(call, mnemonic, answer, [left, right], &[], None),
            (Shape::Test(answer), &[left, right, mode]) => {
                self.test(call, mnemonic, answer, [left, right], &[], Some(function.const_bits(mode)? as u8))
            }
            (Shape::Test(answer), &[left, left_length, right, right_length, mode]) => {
                let (lengths, mode) = ([left_length, right_length], function.const_bits(mode)? as u8);
                self.test(call, mnemonic, answer, [left, right], &lengths, Some(mode))
            }
            (Shape::Gather, _) => self.gather(call, mnemonic, operands.try_into().ok()?),
            (Shape::Random, []) => {
                let &[number, Type::I32] = ty.fields() else { return None };
                let row = find(self.features, mnemonic, number, &[], false)?;
                let [number, is_valid] = [0, 1].map(|index| self.member(call, index));
                self.instruction(row, Some((number, ty.member(0))), &[], None);
                let to = self.write(is_valid);
                self.read_flag(Cond::BELOW, to);
                Some(())
            }
            (Shape::Clearing, []) if ty.is_void() => {
                let row = find(self.features, mnemonic, ty, &[], false)?;
                self.pending.clobbers |= VECTOR;
                self.encode_row(row, &[], None);
                Some(())
            }
            _ => None,
        }
    }

    fn row_for(&self, mnemonic: &str, result: Type, inputs: &[Value], imm: Option<u8>) -> Option<&'static Row> {
        let types: SmallVec<[Type; 3]> = inputs.iter().map(|&input| self.function.ty(input)).collect();
        find(self.features, mnemonic, result, &types, imm.is_some())
    }

    fn compute(&mut self, call: Value, mnemonic: &str, inputs: &[Value], imm: Option<u8>) -> Option<()> {
        let ty = self.function.ty(call);
        let row = self.row_for(mnemonic, ty, inputs, imm)?;
        let inputs: SmallVec<[Input; 3]> = inputs.iter().copied().map(Input::Value).collect();
        let result = (!ty.is_void()).then(|| (self.vreg(call), ty));
        self.instruction(row, result, &inputs, imm);
        Some(())
    }

    fn test(
        &mut self,
        call: Value,
        mnemonic: &str,
        answer: Answer,
        vectors: [Value; 2],
        lengths: &[Value],
        mode: Option<u8>,
    ) -> Option<()> {
        let (function, row) = (self.function, self.row_for(mnemonic, Type::VOID, &vectors, mode)?);
        let expected = if let Answer::Xmm0 = answer { function.ty(vectors[0]) } else { Type::I32 };
        if function.ty(call) != expected || lengths.iter().any(|&length| function.ty(length) != Type::I32) {
            return None;
        }
        for (&length, reg) in lengths.iter().zip([RAX, RDX]) {
            self.read_at(length, reg);
        }
        self.instruction(row, None, &vectors.map(Input::Value), mode);
        match answer {
            Answer::Ecx => _ = self.write_at(call, RCX),
            Answer::Xmm0 => _ = self.write_at(call, xmm(0)),
            Answer::Flag(cond) => {
                // A comparison of strings writes its index there in any case.
                let to = if mode.is_some() { self.write_at(call, RCX) } else { self.write(call) };
                self.read_flag(cond, to);
            }
        }
        Some(())
    }

    fn order(&mut self, call: Value, name: &str, mnemonic: &str, [left, right]: [Value; 2]) -> Option<()> {
        let (cond, vectors) = match name.split_once("comi")?.1.split_once('.')?.0 {
            "eq" => (Cond::FLOAT_EQUAL, [left, right]),
            "neq" => (Cond::FLOAT_NOT_EQUAL, [left, right]),
            "gt" => (Cond::ABOVE, [left, right]),
            "ge" => (Cond::ABOVE_EQUAL, [left, right]),
            "lt" => (Cond::ABOVE, [right, left]),
            _ => (Cond::ABOVE_EQUAL, [right, left]),
        };
        let row = self.row_for(mnemonic, Type::VOID, &vectors, None)?;
        let (vectors, to) = (vectors.map(|vector| self.read(vector)), self.write(call));
        self.step(Step::Clear(to));
        self.encode_row(row, &vectors, None);
        self.set_if_floats(cond, to);
        Some(())
    }

    fn read_flag(&mut self, cond: Cond, to: Arg) {
        self.set_if(cond, to);
        self.encode(op!("movzx r32,r8/m8"), [to, to]);
    }

    fn gather(&mut self, call: Value, mnemonic: &str, [kept, base, indices, mask, scale]: [Value; 5]) -> Option<()> {
        let (function, ty) = (self.function, self.function.ty(call));
        let row = self.row_for(mnemonic, ty, &[kept, indices, mask], None).filter(|_| function.ty(base).is_ptr())?;
        let shift = [1, 2, 4, 8].iter().position(|&known| function.const_bits(scale) == Some(known))? as u8;
        self.select_gather(call, row, base, indices, shift, [mask, kept]);
        Some(())
    }
}
