//! What the selector takes. The legaliser states everything else in those terms.

use heddle_aarch64_isa::op;
use heddle_legalize::{Passing, Pick, Target, Term, contract, legalize};
use heddle_plugin::expression::Expression;
use heddle_plugin::{AtomicOp, AtomicOrdering, Builder, Function, Inst, Opcode as O, Pass, Stage, Type, Value};

use crate::features::Features;
use crate::select::float_row;
use crate::vector::machine::{Machine, Shape};
use crate::{abi, vector};

pub fn pass() -> Pass {
    let run = |function: &mut Function<'_>| {
        if function.opt_level() > 0 {
            contract(function);
        }
        legalize(function, &Legal(Features::of(function)))
    };
    Pass::new("aarch64-legalize", run)
        .help("Rewrites types and operations into those of AArch64")
        .stage(Stage::Codegen)
        .after("instrument-late")
        .if_loaded()
        .because("its calls are lowered like any other")
        .for_target("aarch64")
        .cacheable()
}

struct Legal(Features);

impl Target for Legal {
    #[inline]
    fn selects(&self, function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
        match inst.opcode {
            O::Load | O::Store | O::AtomicRmw | O::CmpXchg => takes_access(function, inst, operands),
            O::Call => !is_lowered(function, operands[0]),
            O::Phi | O::Freeze | O::Expect | O::ExtractValue | O::Bitcast | O::Machine | O::MachineAccess => true,
            O::VaArg | O::Resume | O::InsertValue | O::Reduce => false,
            O::Select => !inst.ty.is_vector(),
            opcode if opcode.is_terminator() => true,
            _ => match operands.first().map(|&first| function.ty(first)) {
                Some(ty) if ty.is_vector() => vector::operations::selects(function, inst, operands),
                Some(ty) if ty.is_float() => takes_float(inst, ty),
                Some(ty) if ty.is_int() => self.takes_integer(function, inst, ty, operands),
                _ => true,
            },
        }
    }

    #[inline]
    fn lowers_call(&self, function: &Function<'_>, call: Value) -> bool {
        is_lowered(function, function.operand(call, 0))
    }

    fn lower_intrinsic<'l>(&self, name: &str, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
        vector::intrinsics::lower(name.strip_prefix("aarch64.")?, ty, arguments)
    }

    /// A `half` is held as an integer, and visits the low bits of a `float`.
    fn lower_conversion<'l>(&self, _: O, value: Term<'l>, to: Type) -> Option<Term<'l>> {
        let convert = |row, from, to| Machine::plain(row).apply(to, &[from]);
        let widen = |row| convert(row, value.to_int().unsigned(Type::I32).bitcast(Type::F32), to);
        let narrow = |row| convert(row, value, Type::F32).to_int().unsigned(Type::I16).bitcast(to);
        Some(match (value.ty, to) {
            (Type::F16, Type::F32) => widen(op::FCVT_S_H),
            (Type::F16, Type::F64) => widen(op::FCVT_D_H),
            (Type::F32, Type::F16) => narrow(op::FCVT_H_S),
            (Type::F64, Type::F16) => narrow(op::FCVT_H_D),
            _ => return None,
        })
    }

    fn lower_vector<'l>(&self, inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
        vector::lower(inst, operands)
    }

    fn shuffle<'l>(&self, ty: Type, picks: &[Pick<'l>]) -> Option<Term<'l>> {
        vector::shuffle::shuffle(ty, picks)
    }

    fn exchange_pair(&self, _: &Function<'_>) -> Option<u64> {
        Some(Machine { word: op::CASP, shape: Shape::ExchangePair }.to_imm())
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

impl Legal {
    /// An operation whose first operand is an integer of type `ty`.
    #[inline]
    fn takes_integer(&self, function: &Function<'_>, inst: Inst, ty: Type, operands: &[Value]) -> bool {
        let is_word = ty.bits() >= 32;
        match inst.opcode {
            O::And | O::Or | O::Xor => true,
            O::SAddSat | O::UAddSat | O::SSubSat | O::SShlSat | O::UShlSat => false,
            O::SCmp | O::UCmp => ty != Type::I1 && inst.ty != Type::I1,
            O::USubSat | O::MulHiS | O::MulHiU | O::Abs | O::Ctlz | O::Cttz | O::BitReverse => is_word,
            O::Ctpop => is_word && self.0.allows_implicit_vectors,
            O::FunnelShl | O::FunnelShr => {
                is_word && (operands[0] == operands[1] || function.const_bits(operands[2]).is_some())
            }
            opcode if opcode.is_overflowing() => is_word,
            opcode => ty != Type::I1 || !opcode.is_int_binary(),
        }
    }
}

/// An operation whose first operand is a float of type `ty`.
fn takes_float(inst: Inst, ty: Type) -> bool {
    match inst.opcode {
        _ if ty == Type::F80 => false,
        O::FCmp | O::Fma | O::FMulAdd | O::CopySign => true,
        _ => float_row(inst, ty).is_some(),
    }
}

/// Whether one instruction, or one loop of exclusive accesses, is as atomic as the operation has to be.
#[inline]
fn takes_access(function: &Function<'_>, inst: Inst, operands: &[Value]) -> bool {
    use AtomicOp as A;
    let access = inst.access();
    if access.ordering == AtomicOrdering::NotAtomic {
        return true;
    }
    let ty = operands.get(1).map_or(inst.ty, |&value| function.ty(value));
    let has_loop = matches!(access.op, A::Xchg | A::Add | A::Sub | A::And | A::Nand | A::Or | A::Xor)
        || matches!(access.op, A::Max | A::Min | A::UMax | A::UMin);
    (ty.is_int() || ty.is_ptr()) && access.align() >= ty.store_size() && (inst.opcode != O::AtomicRmw || has_loop)
}

/// Whether a callee is one of the intrinsics that become [`Machine`] instructions.
#[inline]
fn is_lowered(function: &Function<'_>, callee: Value) -> bool {
    let inst = function.inst(callee);
    inst.opcode == O::Address
        && (function.symbol_name(inst.address().0).strip_prefix("llvm.aarch64."))
            .is_some_and(|name| ["neon.", "sisd.", "crypto.", "crc32"].iter().any(|family| name.starts_with(family)))
}
