//! Strict floating point.
//!
//! The `llvm.experimental.constrained.*` intrinsics stay calls for as long as passes run, so none is folded, moved or
//! dropped. Here they become the plain operations, which a selector leaves where they stand in a `strictfp` function.

use heddle_plugin::{Flags, FloatPredicate, Function, Inst, List, Math, Opcode as O, Type, Value};

/// On an `FCmp` in a legal function: any NaN raises the invalid exception, and not only a signalling one.
pub const SIGNALING: Flags = Flags::EXACT;

pub fn relax(function: &mut Function<'_>) {
    for call in (0..function.value_limit()).map(Value::new) {
        if let Some((inst, operands)) = plain_form(function, call) {
            let result = by_lanes(function, call, inst, &operands);
            function.replace_uses(call, result);
            function.remove(call);
        }
    }
}

fn plain_form<'s>(function: &Function<'s>, call: Value) -> Option<(Inst, List<'s, Value>)> {
    let callee = (function.opcode(call) == O::Call).then(|| function.direct_callee(call))??;
    let name = function.symbol_name(callee).strip_prefix("llvm.experimental.constrained.")?.split('.').next()?;
    // The reader has turned each word of metadata into an `i8`.
    let (arguments, ty) = (&function.operands(call)[1..], function.ty(call));
    let count = 1 + arguments.get(1..)?.iter().take_while(|&&argument| function.ty(argument) != Type::I8).count();
    let (operands, from) = (&arguments[..count], function.ty(arguments[0]));
    let is_uniform = from.lane().is_float() && operands.iter().all(|&operand| function.ty(operand) == from);
    let on_floats = |wanted| is_uniform && count == wanted && ty == from;
    let converts = |from_float: bool, to_float: bool| {
        let is = |ty: Type, is_float| if is_float { ty.lane().is_float() } else { ty.lane().is_int() };
        count == 1 && is(from, from_float) && is(ty, to_float)
    };
    let (inst, fits) = match (name, Math::from_name(name)) {
        ("fcmp" | "fcmps", _) => {
            let predicate = FloatPredicate::ALL.get(function.const_bits(*arguments.get(2)?)? as usize)?;
            let flags = if name == "fcmps" { SIGNALING } else { Flags::NONE };
            (Inst::fcmp(*predicate, from).with_flags(flags), is_uniform && count == 2 && ty.lane() == Type::I1)
        }
        (_, Some(math)) => (
            Inst::new(O::Math, ty).with_imm(math.to_raw().into()),
            match math {
                Math::LRound | Math::LLRound | Math::LRint | Math::LLRint => converts(true, false),
                Math::PowI | Math::Ldexp => count == 2 && ty == from && function.ty(operands[1]).lane().is_int(),
                Math::Pow | Math::Atan2 => on_floats(2),
                Math::Frexp | Math::Modf | Math::SinCos => false,
                _ => on_floats(1),
            },
        ),
        _ => {
            let opcode = O::from_name(name)?;
            (
                Inst::new(opcode, ty),
                match opcode {
                    O::Sqrt => on_floats(1),
                    O::FAdd | O::FSub | O::FMul | O::FDiv | O::FRem => on_floats(2),
                    O::MinNum | O::MaxNum | O::Minimum | O::Maximum => on_floats(2),
                    O::Fma | O::FMulAdd => on_floats(3),
                    O::FpToSi | O::FpToUi => converts(true, false),
                    O::SiToFp | O::UiToFp => converts(false, true),
                    O::FpExt => converts(true, true) && ty.bits() > from.bits(),
                    O::FpTrunc => converts(true, true) && ty.bits() < from.bits(),
                    _ => false,
                },
            )
        }
    };
    (fits && ty.is_vector() == from.is_vector() && ty.lanes() == from.lanes())
        .then(|| (inst, function.collect(operands.iter().copied())))
}

/// A vector goes lane by lane: the formulas for vectors assume the usual rounding, and padding could raise exceptions.
fn by_lanes(function: &mut Function<'_>, call: Value, inst: Inst, operands: &[Value]) -> Value {
    let mut builder = function.before(call);
    if !inst.ty.is_vector() {
        return builder.insert(inst, operands);
    }
    let (mut result, mut lanes) = (builder.poison(inst.ty), builder.collect(operands.iter().copied()));
    for index in 0..inst.ty.lanes() {
        let index = builder.int(Type::I32, index.into());
        for (lane, &operand) in lanes.iter_mut().zip(operands) {
            let ty = builder.ty(operand);
            if ty.is_vector() {
                *lane = builder.insert(Inst::new(O::ExtractElement, ty.lane()), &[operand, index]);
            }
        }
        let mut scalar = inst;
        scalar.ty = inst.ty.lane();
        let lane = builder.insert(scalar, &lanes);
        result = builder.insert(Inst::new(O::InsertElement, inst.ty), &[result, lane, index]);
    }
    result
}
