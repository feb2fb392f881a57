//! What the selector takes. The legaliser states everything else in those terms.

use heddle_legalize::{Passing, Pick, Target, Term, legalize};
use heddle_plugin::{
    AtomicOp, AtomicOrdering, Builder, Function, Inst, Math, Opcode as O, Pass, Result, Stage, Type, Value,
};

use crate::features::{Feature, Features};
use crate::select::forms::form_of;
use crate::vector::{Vectors, operations};
use crate::{abi, select};

pub fn pass() -> Pass {
    let run = |function: &mut Function<'_>| match Features::of(function) {
        features if features.is_extended() => {
            if features.has(Feature::Fma) && function.opt_level() > 0 {
                heddle_legalize::contract(function);
            }
            legalize(function, &Extended(features))
        }
        _ => legalize(function, &Baseline),
    };
    Pass::new("legalize", run)
        .help("Rewrites types and operations into those of x86-64 with the function's features")
        .stage(Stage::Codegen)
        .for_target("x86_64")
        .cacheable()
}

/// The same for a processor with AVX2 and FMA, whatever the function's attributes say.
pub fn legalize_for_avx2(function: &mut Function<'_>) -> Result {
    legalize(function, &Extended(Features::AVX2_AND_FMA))
}

/// Whether an operation computes with vector registers, and does not just pass them on.
#[inline]
fn is_vector_operation(function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
    match inst.opcode {
        O::Machine | O::MachineAccess | O::Reduce => true,
        O::Phi | O::Freeze | O::Expect | O::Bitcast | O::Resume | O::Ret => false,
        _ => operands.first().is_some_and(|&first| function.ty(first).is_vector()),
    }
}

/// The first x86-64 processors.
pub struct Baseline;

impl Target for Baseline {
    fn vector_bits(&self) -> u32 {
        128
    }

    fn find_idioms(&self, function: &mut Function<'_>, instructions: &[Value]) -> bool {
        Vectors(Features::BASELINE).find_idioms(function, instructions)
    }

    fn lower_vector<'l>(&self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        Vectors(Features::BASELINE).lower(inst, operands)
    }

    fn shuffle<'l>(&self, ty: Type, picks: &[Pick<'l>]) -> Option<Term<'l>> {
        Vectors(Features::BASELINE).shuffle(ty, picks)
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
            _ if is_vector_operation(function, inst, operands) => {
                operations::selects(Features::BASELINE, function, inst, operands)
            }
            _ => match operands.first().map(|&first| function.ty(first)) {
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
        Features::of(function).has(Feature::Cx16).then_some(select::EXCHANGE_PAIR)
    }

    fn passing(&self, ty: Type) -> Passing {
        abi::passing(ty)
    }

    fn returns_in_registers(&self, types: &[Type]) -> bool {
        abi::fits_result_registers(types)
    }

    fn next_variadic(&self, builder: &mut Builder<'_, '_>, list: Value, ty: Type) -> Option<Value> {
        abi::next_variadic(builder, list, ty)
    }
}

/// A processor with more than the baseline.
#[derive(Clone, Copy)]
struct Extended(Features);

impl Extended {
    /// Whether the selector takes an operation, where that is not for the baseline to say.
    fn verdict(&self, function: &Function<'_>, inst: Inst, operands: &[Value]) -> Option<bool> {
        if is_vector_operation(function, inst, operands) {
            return Some(operations::selects(self.0, function, inst, operands));
        }
        form_of(self.0, function, inst, operands).map(|_| true)
    }
}

impl Target for Extended {
    fn has_wide_vectors(&self) -> bool {
        self.0.has(Feature::Avx)
    }

    fn narrower_intrinsic(&self, name: &str) -> Option<&'static str> {
        let name = name.strip_prefix("x86.")?.strip_suffix(".512")?;
        let name = name.strip_prefix("avx512.").unwrap_or(name);
        BY_QUARTERS.iter().find(|known| known.0 == name).map(|known| known.1)
    }

    fn is_ternary_logic(&self, name: &str) -> bool {
        name.starts_with("x86.avx512.pternlog.")
    }

    fn half_conversions(&self) -> Option<(&'static str, &'static str, i64)> {
        const CURRENT_ROUNDING: i64 = 4;
        self.0.has(Feature::F16c).then_some(("llvm.x86.vcvtph2ps.128", "llvm.x86.vcvtps2ph.128", CURRENT_ROUNDING))
    }

    fn find_idioms(&self, function: &mut Function<'_>, instructions: &[Value]) -> bool {
        Vectors(self.0).find_idioms(function, instructions)
    }

    fn lower_vector<'l>(&self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        Vectors(self.0).lower(inst, operands)
    }

    fn shuffle<'l>(&self, ty: Type, picks: &[Pick<'l>]) -> Option<Term<'l>> {
        Vectors(self.0).shuffle(ty, picks)
    }

    fn selects(&self, function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
        self.verdict(function, inst, operands).unwrap_or_else(|| Baseline.selects(function, inst, operands))
    }

    fn keeps(&self, function: &Function<'_>, value: Value) -> bool {
        let verdict = self.verdict(function, function.inst(value), function.operands(value));
        verdict.unwrap_or_else(|| Baseline.keeps(function, value))
    }

    fn exchange_pair(&self, function: &Function<'_>) -> Option<u64> {
        Baseline.exchange_pair(function)
    }

    fn passing(&self, ty: Type) -> Passing {
        if self.0.has_avx512() && abi::fills_zmm(ty) { Passing::Pair } else { abi::passing(ty) }
    }

    fn cannot_pass(&self, _: &Function<'_>, ty: Type) -> Option<String> {
        let in_ymm: &[u32] = match self.has_wide_vectors() {
            false => &[],
            // Only a whole result can be marked as pairs.
            true if self.0.has_avx512() && ty.is_aggregate() => &[256],
            true => &[256, 512, 1024],
        };
        let vector = abi::unplaced_vector_in(ty, in_ymm).filter(|_| self.0.may_have_avx())?;
        Some(format!("the x86-64 back end does not support passing `{vector}` in the registers of AVX"))
    }

    fn returns_in_registers(&self, types: &[Type]) -> bool {
        abi::fits_result_registers(types)
    }

    fn next_variadic(&self, builder: &mut Builder<'_, '_>, list: Value, ty: Type) -> Option<Value> {
        abi::next_variadic(builder, list, ty)
    }
}

/// The 512-bit intrinsics that treat each 128 bits alike, and what does one of those.
const BY_QUARTERS: &[(&str, &str)] = &[
    ("aesni.aesdec", "llvm.x86.aesni.aesdec"),
    ("aesni.aesdeclast", "llvm.x86.aesni.aesdeclast"),
    ("aesni.aesenc", "llvm.x86.aesni.aesenc"),
    ("aesni.aesenclast", "llvm.x86.aesni.aesenclast"),
    ("pclmulqdq", "llvm.x86.pclmulqdq"),
    ("vgf2p8affineinvqb", "llvm.x86.vgf2p8affineinvqb.128"),
    ("vgf2p8affineqb", "llvm.x86.vgf2p8affineqb.128"),
    ("vgf2p8mulb", "llvm.x86.vgf2p8mulb.128"),
    ("packssdw", "llvm.x86.sse2.packssdw.128"),
    ("packsswb", "llvm.x86.sse2.packsswb.128"),
    ("packuswb", "llvm.x86.sse2.packuswb.128"),
    ("packusdw", "llvm.x86.sse41.packusdw"),
    ("pmaddubs.w", "llvm.x86.ssse3.pmadd.ub.sw.128"),
    ("pmaddw.d", "llvm.x86.sse2.pmadd.wd"),
    ("pmul.hr.sw", "llvm.x86.ssse3.pmul.hr.sw.128"),
    ("pshuf.b", "llvm.x86.ssse3.pshuf.b.128"),
    ("pavg.b", "llvm.x86.sse2.pavg.b"),
    ("pavg.w", "llvm.x86.sse2.pavg.w"),
    ("pmulh.w", "llvm.x86.sse2.pmulh.w"),
    ("pmulhu.w", "llvm.x86.sse2.pmulhu.w"),
    ("psad.bw", "llvm.x86.sse2.psad.bw"),
    ("psll.w", "llvm.x86.sse2.psll.w"),
    ("psll.d", "llvm.x86.sse2.psll.d"),
    ("psll.q", "llvm.x86.sse2.psll.q"),
    ("pslli.w", "llvm.x86.sse2.pslli.w"),
    ("pslli.d", "llvm.x86.sse2.pslli.d"),
    ("pslli.q", "llvm.x86.sse2.pslli.q"),
    ("psrl.w", "llvm.x86.sse2.psrl.w"),
    ("psrl.d", "llvm.x86.sse2.psrl.d"),
    ("psrl.q", "llvm.x86.sse2.psrl.q"),
    ("psrli.w", "llvm.x86.sse2.psrli.w"),
    ("psrli.d", "llvm.x86.sse2.psrli.d"),
    ("psrli.q", "llvm.x86.sse2.psrli.q"),
    ("psra.w", "llvm.x86.sse2.psra.w"),
    ("psra.d", "llvm.x86.sse2.psra.d"),
    ("psrai.w", "llvm.x86.sse2.psrai.w"),
    ("psrai.d", "llvm.x86.sse2.psrai.d"),
    ("psllv.d", "llvm.x86.avx2.psllv.d"),
    ("psllv.q", "llvm.x86.avx2.psllv.q"),
    ("psrlv.d", "llvm.x86.avx2.psrlv.d"),
    ("psrlv.q", "llvm.x86.avx2.psrlv.q"),
    ("psrav.d", "llvm.x86.avx2.psrav.d"),
];

/// Whether one instruction makes a memory operation as atomic as it has to be.
#[inline]
fn is_indivisible(function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
    if inst.access().ordering == AtomicOrdering::NotAtomic {
        return true;
    }
    let size = operands.get(1).map_or(inst.ty, |&value| function.ty(value)).store_size();
    let is_move = matches!(inst.opcode, O::Load | O::Store);
    inst.access().align() >= size && (size <= 8 || size == 16 && is_move && Features::of(function).has(Feature::Avx))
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
