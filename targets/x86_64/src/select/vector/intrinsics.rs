//! The `llvm.x86.sse.*` and `llvm.x86.sse2.*` intrinsics, which `<emmintrin.h>` uses where the IR has no operation.

use heddle_plugin::{Function, Opcode as O, Type, Value};
use heddle_x86_isa::table::rows_of;

use super::shift_instructions;
use crate::encode::sse::*;
use crate::encode::{Cond, Op, Size, op};
use crate::isa::Step;
use crate::registers::RDI;
use crate::select::Selector;

/// An intrinsic's instruction, and how its operands go to it.
#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// Overwrites the first of two vectors. A comparison takes its predicate too.
    Binary(Op),
    /// Changes the lowest lane of one vector.
    InPlace(Op),
    /// Makes a vector or an integer of one vector.
    Unary(Op),
    /// By an `i32`: the forms for an immediate and for a register.
    Shift(Op, Op),
    /// Compares the lowest lanes, swapped or not, and gives 0 or 1.
    Order(Op, Cond, bool),
    Memory(Op),
    MaskedStore,
}

/// The intrinsic that a call names.
pub fn sse_intrinsic(function: &Function<'_>, call: Value) -> Option<Intrinsic> {
    use Intrinsic::*;
    let name = function.symbol_name(function.direct_callee(call)?).strip_prefix("llvm.x86.sse")?;
    let name = name.strip_prefix("2.").or(name.strip_prefix('.'))?;
    let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
    let on_floats = || rows_of(&format!("{stem}{suffix}")).first().map(Op::of);
    let size = if stem.ends_with("64") { Size::Qword } else { Size::Dword };
    Some(match (stem, suffix) {
        ("min", _) => Binary(on_floats()?),
        ("max", _) => Binary(on_floats()?),
        ("cmp", _) => Binary(on_floats()?),
        ("rcp", "ps") => Unary(RCPPS),
        ("rcp", "ss") => InPlace(RCPSS),
        ("rsqrt", "ps") => Unary(RSQRTPS),
        ("rsqrt", "ss") => InPlace(RSQRTSS),
        ("movmsk", "ps") => Unary(MOVMSKPS),
        ("movmsk", "pd") => Unary(MOVMSKPD),
        ("pmovmskb", _) => Unary(PMOVMSKB),
        ("packsswb", _) => Binary(PACKSSWB),
        ("packssdw", _) => Binary(PACKSSDW),
        ("packuswb", _) => Binary(PACKUSWB),
        ("pavg", "b") => Binary(PAVGB),
        ("pavg", "w") => Binary(PAVGW),
        ("pmadd", "wd") => Binary(PMADDWD),
        ("pmulh", "w") => Binary(PMULHW),
        ("pmulhu", "w") => Binary(PMULHUW),
        ("psad", "bw") => Binary(PSADBW),
        ("cvtsd2ss", _) => Binary(CVTSD2SS),
        ("cvtpd2ps", _) => Unary(CVTPD2PS),
        ("cvtps2dq", _) => Unary(CVTPS2DQ),
        ("cvtpd2dq", _) => Unary(CVTPD2DQ),
        ("cvttps2dq", _) => Unary(CVTTPS2DQ),
        ("cvttpd2dq", _) => Unary(CVTTPD2DQ),
        ("cvtss2si" | "cvtss2si64", _) => Unary(op!("cvtss2si rV,x/m32", size)),
        ("cvtsd2si" | "cvtsd2si64", _) => Unary(op!("cvtsd2si rV,x/m64", size)),
        ("cvttss2si" | "cvttss2si64", _) => Unary(op!("cvttss2si rV,x/m32", size)),
        ("cvttsd2si" | "cvttsd2si64", _) => Unary(op!("cvttsd2si rV,x/m64", size)),
        ("ldmxcsr", _) => Memory(op!("ldmxcsr m32")),
        ("stmxcsr", _) => Memory(op!("stmxcsr m32")),
        ("clflush", _) => Memory(op!("clflush m8")),
        ("maskmov", "dqu") => MaskedStore,
        (_, "ss" | "sd") => order(stem, suffix)?,
        _ => shift(stem, function.ty(call))?,
    })
}

fn order(stem: &str, suffix: &str) -> Option<Intrinsic> {
    let size = if suffix == "sd" { Size::Qword } else { Size::Dword };
    let (op, relation) = match stem.strip_prefix("ucomi") {
        None => (op!("comiS x,x/mV", size), stem.strip_prefix("comi")),
        rest => (op!("ucomiS x,x/mV", size), rest),
    };
    let (cond, is_swapped) = match relation? {
        "eq" => (Cond::FLOAT_EQUAL, false),
        "neq" => (Cond::FLOAT_NOT_EQUAL, false),
        "gt" => (Cond::ABOVE, false),
        "ge" => (Cond::ABOVE_EQUAL, false),
        "lt" => (Cond::ABOVE, true),
        "le" => (Cond::ABOVE_EQUAL, true),
        _ => return None,
    };
    Some(Intrinsic::Order(op, cond, is_swapped))
}

fn shift(stem: &str, ty: Type) -> Option<Intrinsic> {
    let opcode = match stem.trim_end_matches('i') {
        "psll" => O::Shl,
        "psrl" => O::LShr,
        "psra" => O::AShr,
        _ => return None,
    };
    let (by_immediate, by_register) = shift_instructions(opcode, ty)?;
    Some(if stem.ends_with('i') { Intrinsic::Shift(by_immediate, by_register) } else { Intrinsic::Binary(by_register) })
}

impl Selector<'_, '_> {
    pub(in crate::select) fn select_intrinsic(&mut self, call: Value, intrinsic: Intrinsic) {
        let (function, ty) = (self.function, self.function.ty(call));
        let (operands, is_vector) = (&function.operands(call)[1..], |value: &&Value| function.ty(**value).is_vector());
        let (vectors, scalars) = operands.split_at(operands.iter().take_while(is_vector).count());
        let result = match (intrinsic, vectors, scalars) {
            (Intrinsic::Binary(op), &[left, right], []) if ty.is_vector() => self.combine(op, left, right),
            (Intrinsic::Binary(op), &[left, right], &[code]) if let Some(code @ ..8) = function.const_bits(code) => {
                self.combine_with(op, left, right, Some(code as u8))
            }
            (Intrinsic::InPlace(op), &[vector], []) if ty.is_vector() => self.combine(op, vector, vector),
            (Intrinsic::Shift(by_immediate, by_register), &[vector], &[count]) => match function.const_bits(count) {
                Some(count) => self.shifted(by_immediate, vector, count.min(255) as u8),
                None => {
                    let count = self.vreg(count);
                    let count = self.in_low_lane(count, Size::Dword);
                    self.combine(by_register, vector, count)
                }
            },
            (Intrinsic::Unary(op), &[vector], []) if ty.is_vector() || ty.is_int() => {
                let (from, to) = (self.read(vector), self.write(call));
                return self.encode(op, [to, from]);
            }
            (Intrinsic::Order(op, cond, is_swapped), &[left, right], []) if ty == Type::I32 => {
                let [left, right] = if is_swapped { [right, left] } else { [left, right] }.map(|it| self.read(it));
                let to = self.write(call);
                self.step(Step::Clear(to));
                self.encode(op, [left, right]);
                return self.set_if_floats(cond, to);
            }
            (Intrinsic::Memory(op), [], &[pointer]) if function.ty(pointer).is_ptr() => {
                let memory = self.memory_at(pointer);
                return self.encode(op, [memory]);
            }
            (Intrinsic::MaskedStore, &[bytes, mask], &[pointer]) if function.ty(pointer).is_ptr() => {
                let (bytes, mask, _) = (self.read(bytes), self.read(mask), self.read_at(pointer, RDI));
                return self.encode(MASKMOVDQU, [bytes, mask]);
            }
            _ => return self.refuse("an SSE intrinsic with these operands"),
        };
        self.define_copy(call, result);
    }
}
