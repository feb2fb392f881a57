//! What the writer takes. The legaliser states everything else in those terms.

use heddle_legalize::{Target, legalize};
use heddle_plugin::{AtomicOp, Builder, Function, Inst, Opcode as O, Pass, Result, Type, Value};

use crate::writer::rounding;

pub fn pass() -> Pass {
    Pass::new("ptx-legalize", run).help("Rewrites a kernel's types and operations into those of PTX")
}

fn run(function: &mut Function<'_>) -> Result {
    legalize(function, &Ptx)?;
    for value in function.collect(function.blocks().flat_map(|block| function.instructions(block))) {
        if matches!(function.opcode(value), O::Load | O::Store) {
            split_if_misaligned(function, value);
        }
    }
    Ok(())
}

/// A GPU faults on an address that is not a multiple of the size.
fn split_if_misaligned(function: &mut Function<'_>, access: Value) {
    let (inst, address, stored) =
        (function.inst(access), function.operand(access, 0), function.operands(access).get(1).copied());
    let (ty, align) = (function.ty(stored.unwrap_or(access)), inst.access().align());
    if !ty.is_scalar() || align >= ty.size() {
        return;
    }
    let [piece, bits, wide] = [8 * align as u32, ty.bits(), ty.bits().max(32)].map(Type::int);
    let mut builder = function.before(access);
    let stored = stored.map(|stored| builder.cast(if ty.is_ptr() { O::PtrToInt } else { O::Bitcast }, stored, bits));
    let (stored, mut loaded) = (stored.map(|stored| builder.cast(O::ZExt, stored, wide)), builder.zero(wide));
    for offset in (0..ty.size() as i64).step_by(align as usize) {
        let address = builder.offset(address, offset);
        if let Some(stored) = stored {
            let part = builder.binary_int(O::LShr, stored, 8 * offset);
            let part = builder.cast(O::Trunc, part, piece);
            builder.insert(inst, &[address, part]);
        } else {
            let part = builder.insert(Inst { ty: piece, ..inst }, &[address]);
            let part = builder.cast(O::ZExt, part, wide);
            let part = builder.binary_int(O::Shl, part, 8 * offset);
            loaded = builder.binary(O::Or, loaded, part);
        }
    }
    if stored.is_none() {
        let loaded = builder.cast(O::Trunc, loaded, bits);
        let loaded = builder.cast(if ty.is_ptr() { O::IntToPtr } else { O::Bitcast }, loaded, ty);
        function.replace_uses(access, loaded);
    }
    function.remove(access);
}

struct Ptx;

impl Target for Ptx {
    fn selects(&self, function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
        let ty = operands.first().map_or(inst.ty, |&first| function.ty(first));
        match inst.opcode {
            O::And | O::Or | O::Xor | O::Sqrt | O::FAbs | O::FNeg | O::Fma | O::FMulAdd => true,
            O::FAdd | O::FSub | O::FMul | O::FDiv | O::CopySign | O::MinNum | O::MaxNum => true,
            O::Math => rounding(inst.math()).is_some(),
            O::Add | O::Sub | O::Mul | O::UDiv | O::SDiv | O::URem | O::SRem | O::Shl | O::LShr | O::AShr => {
                ty.bits() >= 32
            }
            O::SMin | O::SMax | O::UMin | O::UMax | O::MulHiS | O::MulHiU => ty.bits() >= 32,
            O::Abs | O::Ctlz | O::Ctpop | O::BitReverse => ty.bits() >= 32,
            O::FunnelShl | O::FunnelShr | O::ByteSwap => ty == Type::I32,
            O::AtomicRmw => {
                inst.ty.is_int()
                    && inst.access().op.to_raw() <= AtomicOp::UMin.to_raw()
                    && inst.access().op != AtomicOp::Nand
            }
            O::Cttz | O::SCmp | O::UCmp | O::IsFpClass | O::FpToSiSat | O::FpToUiSat | O::InsertValue | O::VaArg => {
                false
            }
            opcode => !(opcode.is_int_binary() || opcode.is_float_binary() || opcode.is_overflowing()),
        }
    }

    fn returns_in_registers(&self, _: &[Type]) -> bool {
        true
    }

    fn next_variadic(&self, _: &mut Builder<'_, '_>, _: Value, _: Type) -> Option<Value> {
        None
    }
}
