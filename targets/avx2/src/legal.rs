//! The scalar operations that [`widen`](crate::widen) takes.
//!
//! They are the x86-64 back end's, since uniform values stay scalar. Those that AVX2 has besides are added, and those
//! that it lacks are declined if the legaliser can state them in ones that it has.

use heddle_legalize::{Passing, Target, legalize};
use heddle_plugin::{Builder, Function, Inst, Math, Opcode as O, Pass, Type, Value};
use heddle_x86_64::Baseline;

pub fn pass() -> Pass {
    Pass::new("avx2-legalize", |function: &mut Function<'_>| legalize(function, &Lanes))
        .help("Rewrites a kernel's types and operations into those that have a form for vector lanes")
}

/// Whether a `Math` operation is one that AVX has.
pub fn is_rounding(inst: Inst) -> bool {
    matches!(inst.math(), Math::RoundEven | Math::Rint | Math::NearbyInt | Math::Floor | Math::Ceil | Math::Trunc)
}

struct Lanes;

impl Target for Lanes {
    fn selects(&self, function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
        match inst.opcode {
            O::FunnelShl | O::FunnelShr | O::ByteSwap | O::Ctlz | O::Cttz | O::FMulAdd => false,
            opcode if opcode.is_overflowing() => false,
            O::Fma | O::Math
                if matches!(inst.ty, Type::F32 | Type::F64) && (inst.opcode == O::Fma || is_rounding(inst)) =>
            {
                true
            }
            _ => Baseline.selects(function, inst, operands),
        }
    }

    fn returns_in_registers(&self, types: &[Type]) -> bool {
        Baseline.returns_in_registers(types)
    }

    fn passing(&self, ty: Type) -> Passing {
        Baseline.passing(ty)
    }

    fn next_variadic(&self, _: &mut Builder<'_, '_>, _: Value, _: Type) -> Option<Value> {
        None
    }
}
