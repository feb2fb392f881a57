//! What the selector takes. The legaliser states everything else in those terms.

use heddle_legalize::{Passing, Target, legalize};
use heddle_plugin::{AtomicOp, AtomicOrdering, Builder, Function, Inst, Math, Opcode as O, Pass, Stage, Type, Value};

use crate::features::Features;
use crate::{abi, select};

pub fn pass() -> Pass {
    Pass::new("legalize", |function: &mut Function<'_>| legalize(function, &Baseline))
        .help("Rewrites types and operations into those of x86-64 with SSE2")
        .stage(Stage::Codegen)
        .for_target("x86_64")
        .cacheable()
}

/// The first x86-64 processors.
pub struct Baseline;

impl Target for Baseline {
    fn vector_bits(&self) -> u32 {
        128
    }

    /// By `pmovmskb`.
    fn gathers_sign_bits(&self) -> bool {
        true
    }

    #[inline]
    fn selects(&self, function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
        match inst.opcode {
            O::Load | O::Store | O::AtomicRmw | O::CmpXchg if !is_indivisible(function, inst, operands) => false,
            O::Load | O::Store | O::Phi | O::Call | O::Freeze | O::Expect | O::ExtractValue | O::Bitcast => true,
            O::VaArg | O::Resume | O::InsertValue => false,
            O::AtomicRmw => {
                (inst.ty.is_int() || inst.ty.is_ptr())
                    && matches!(inst.access().op, AtomicOp::Xchg | AtomicOp::Add | AtomicOp::Sub)
            }
            O::Select => function.ty(operands[0]) == Type::I1,
            _ => match operands.first().map(|&first| function.ty(first)) {
                Some(ty) if ty.is_vector() || inst.opcode == O::Reduce => {
                    select::takes_vector(function, inst, operands)
                }
                Some(ty) if ty.is_float() => takes_float(inst, ty),
                Some(ty) if ty.is_int() => takes_integer(inst, ty, operands),
                _ => true,
            },
        }
    }

    #[inline]
    fn keeps(&self, function: &Function<'_>, value: Value) -> bool {
        let inst = function.inst(value);
        // These three have a locked instruction, but it does not give the old value.
        self.selects(function, inst, function.operands(value))
            || inst.opcode == O::AtomicRmw
                && matches!(inst.access().op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor)
                && function.use_count(value) == 0
                && is_indivisible(function, inst, function.operands(value))
    }

    fn exchange_pair(&self, function: &Function<'_>) -> Option<u64> {
        Features::of(function).cx16.then_some(select::EXCHANGE_PAIR)
    }

    fn passing(&self, ty: Type) -> Passing {
        abi::passing(ty)
    }

    fn cannot_pass(&self, function: &Function<'_>, ty: Type) -> Option<String> {
        let vector = abi::wide_vector_in(ty).filter(|_| Features::of(function).avx)?;
        Some(format!("the x86-64 back end does not support passing `{vector}` in the registers of AVX"))
    }

    fn returns_in_registers(&self, types: &[Type]) -> bool {
        abi::fits_result_registers(types)
    }

    fn next_variadic(&self, builder: &mut Builder<'_, '_>, list: Value, ty: Type) -> Option<Value> {
        abi::next_variadic(builder, list, ty)
    }
}

/// Whether one instruction makes a memory operation as atomic as it has to be.
#[inline]
fn is_indivisible(function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
    if inst.access().ordering == AtomicOrdering::NotAtomic {
        return true;
    }
    let size = operands.get(1).map_or(inst.ty, |&value| function.ty(value)).store_size();
    let is_move = matches!(inst.opcode, O::Load | O::Store);
    inst.access().align() >= size && (size <= 8 || size == 16 && is_move && Features::of(function).avx)
}

/// An operation whose first operand is an integer of type `ty`.
#[inline]
fn takes_integer(inst: Inst, ty: Type, operands: &[Value]) -> bool {
    match inst.opcode {
        O::And | O::Or | O::Xor => true,
        O::SAddSat | O::UAddSat | O::SSubSat | O::USubSat | O::SShlSat | O::UShlSat => false,
        O::SCmp | O::UCmp | O::Ctpop | O::BitReverse => false,
        O::UiToFp => ty != Type::I64,
        O::MulHiS | O::MulHiU => ty.bits() >= 32,
        O::FunnelShl | O::FunnelShr => ty.bits() >= if operands[0] == operands[1] { 8 } else { 32 },
        O::Abs | O::Ctlz | O::Cttz => ty != Type::I1,
        opcode => ty != Type::I1 || !opcode.is_int_binary() && !opcode.is_overflowing(),
    }
}

/// An operation whose first operand is a float of type `ty`.
fn takes_float(inst: Inst, ty: Type) -> bool {
    match inst.opcode {
        O::FAdd | O::FSub | O::FMul | O::FDiv | O::FNeg | O::FAbs | O::Sqrt | O::FCmp | O::FpExt | O::FpTrunc => true,
        O::FpToSi => inst.ty != Type::I1,
        O::FpToUi => inst.ty != Type::I1 && inst.ty != Type::I64,
        O::CopySign | O::FMulAdd => ty != Type::F80,
        O::Math => ty != Type::F80 && matches!(inst.math(), Math::LRint | Math::LLRint) && inst.ty.bits() >= 32,
        opcode => opcode.is_terminator(),
    }
}
