//! What each opcode asks of its type, its operands and its successors.

use heddle_plugin::{
    AtomicOp, AtomicOrdering, Block, FloatPredicate, Function, Inst, IntPredicate, Math, Opcode, Type, TypeKind, Value,
};
use smallvec::SmallVec;

use super::{Check, require};
use crate::Module;

fn has_ints(ty: Type) -> bool {
    ty.lane().is_int()
}

fn has_floats(ty: Type) -> bool {
    ty.lane().is_float()
}

fn has_pointers(ty: Type) -> bool {
    ty.lane().is_ptr()
}

fn is_like(first: Type, second: Type) -> bool {
    first.is_vector() == second.is_vector() && first.lanes() == second.lanes()
}

pub fn check_constant(function: &Function<'_>, module: &Module, value: Value) -> Check {
    let (inst @ Inst { ty, imm, .. }, members) = (function.inst(value), function.operands(value));
    let is_right = match inst.opcode {
        Opcode::Const => ty.is_scalar() && ty.bits() <= 64 && imm & !ty.mask() == 0,
        Opcode::WideConst => ty.is_scalar() && ty.bits() > 64,
        Opcode::Zero => ty.is_vector() || ty.is_aggregate(),
        Opcode::Composite => {
            members.len() as u64 == ty.member_count()
                && (0..).zip(members).all(|(index, &member)| function.ty(member) == ty.member(index))
        }
        Opcode::Undef | Opcode::Poison => !ty.is_void(),
        Opcode::Address | Opcode::BlockAddress => ty.is_ptr() && module.get(inst.address().0).is_some(),
        Opcode::InlineAsm => ty.is_ptr(),
        _ => false,
    };
    require!(is_right, "it uses a malformed constant of type {ty}");
    Ok(())
}

#[inline]
pub fn check(function: &Function<'_>, value: Value) -> Check {
    let (inst, operands) = (function.inst(value), function.operands(value));
    let ty = |index: usize| function.ty(operands[index]);
    let is_right = match (inst.opcode, operands.len()) {
        (Opcode::Phi, _) => !inst.ty.is_void() && operands.iter().all(|&operand| function.ty(operand) == inst.ty),
        (opcode, 1..) if opcode.is_call() => return check_call(function, inst, operands),
        (Opcode::Machine | Opcode::MachineAccess, _) => true,
        (Opcode::Switch, 1..) if inst.ty.is_void() => return check_switch(function, operands),
        (Opcode::LandingPad, _) => {
            require!(function.personality().is_some(), "the function has no personality");
            !inst.ty.is_void() && operands.iter().all(|&clause| function.is_constant(clause))
        }
        (Opcode::Ret, 0 | 1) => {
            let (wanted, given) = (function.signature().result().ty, operands.first().map_or(Type::VOID, |_| ty(0)));
            require!(given == wanted, "it returns {given} from a function of type {wanted}");
            inst.ty.is_void() && operands.is_empty() == wanted.is_void()
        }
        (Opcode::ThreadLocal, 1) if function.opcode(operands[0]) != Opcode::Address => false,
        (_, 0) => fits_no_operands(inst),
        (_, 1) => !ty(0).is_void() && fits_one(inst, ty(0)),
        (_, 2) => !ty(1).is_void() && fits_two(inst, ty(0), ty(1)),
        (Opcode::Shuffle, 3) if !function.is_constant(operands[2]) => false,
        (_, 3) => fits_three(inst, ty(0), ty(1), ty(2)),
        _ => false,
    };
    require!(is_right, "it cannot give {} from ({})", inst.ty, list_types(function, operands));
    if inst.opcode.has_access() {
        let ordering = inst.access().ordering;
        let must_be_atomic = matches!(inst.opcode, Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence);
        require!(ordering.to_raw() <= AtomicOrdering::SeqCst.to_raw(), "its ordering is unknown");
        require!(!must_be_atomic || ordering != AtomicOrdering::NotAtomic, "it needs an ordering");
    }
    Ok(())
}

fn list_types(function: &Function<'_>, operands: &[Value]) -> String {
    operands.iter().map(|&operand| function.ty(operand).to_string()).collect::<Vec<_>>().join(", ")
}

fn fits_no_operands(inst: Inst) -> bool {
    match inst.opcode {
        Opcode::Jump | Opcode::Unreachable | Opcode::Fence | Opcode::Trap | Opcode::DebugTrap => inst.ty.is_void(),
        Opcode::Alloca | Opcode::StackSave | Opcode::FrameAddress | Opcode::ReturnAddress => inst.ty.is_ptr(),
        _ => false,
    }
}

#[inline]
fn fits_one(inst: Inst, from: Type) -> bool {
    let to = inst.ty;
    match inst.opcode {
        Opcode::Load | Opcode::VaArg => from.is_ptr() && !to.is_void(),
        Opcode::Branch | Opcode::Assume => from == Type::I1 && to.is_void(),
        Opcode::Bitcast if has_pointers(from) || has_pointers(to) => {
            from.lane() == to.lane() && from.lanes() == to.lanes()
        }
        Opcode::Bitcast => from.total_bits() == to.total_bits() && !from.is_aggregate(),
        opcode if opcode.is_cast() => is_like(from, to) && fits_cast(opcode, from.lane(), to.lane()),
        Opcode::LifetimeStart
        | Opcode::LifetimeEnd
        | Opcode::IndirectJump
        | Opcode::StackRestore
        | Opcode::VaStart
        | Opcode::VaEnd
        | Opcode::Prefetch => from.is_ptr() && to.is_void(),
        Opcode::Resume => to.is_void(),
        Opcode::Freeze => from == to,
        Opcode::Alloca => from == Type::I64 && to.is_ptr(),
        Opcode::ExtractValue => from.is_aggregate() && inst.imm < from.member_count() && from.member(inst.imm) == to,
        Opcode::ByteSwap => from == to && has_ints(to) && to.bits().is_multiple_of(16),
        Opcode::Abs | Opcode::Ctlz | Opcode::Cttz | Opcode::Ctpop | Opcode::BitReverse => from == to && has_ints(to),
        Opcode::FNeg | Opcode::FAbs | Opcode::Sqrt => from == to && has_floats(to),
        Opcode::Math => has_floats(from) && fits_unary_math(inst.math(), from, to),
        Opcode::IsFpClass => has_floats(from) && to == from.with_lane(Type::I1),
        Opcode::Reduce => from.is_vector() && from.lane() == to && combines_lanes(inst.reduction(), to),
        Opcode::ThreadLocal | Opcode::Restrict => from.is_ptr() && from == to,
        Opcode::EhTypeId => from.is_ptr() && to == Type::I32,
        Opcode::IsConstant => to == Type::I1,
        Opcode::ObjectSize => from.is_ptr() && to.is_int(),
        _ => false,
    }
}

fn combines_lanes(opcode: Opcode, lane: Type) -> bool {
    use Opcode as O;
    match opcode {
        O::Add | O::Mul | O::And | O::Or | O::Xor | O::SMin | O::SMax | O::UMin | O::UMax => lane.is_int(),
        O::FAdd | O::FMul | O::MinNum | O::MaxNum | O::Minimum | O::Maximum => lane.is_float(),
        _ => false,
    }
}

fn fits_cast(opcode: Opcode, from: Type, to: Type) -> bool {
    match opcode {
        Opcode::Trunc => from.is_int() && to.is_int() && from.bits() > to.bits(),
        Opcode::ZExt | Opcode::SExt => from.is_int() && to.is_int() && from.bits() < to.bits(),
        Opcode::FpTrunc => from.is_float() && to.is_float() && from.bits() > to.bits(),
        Opcode::FpExt => from.is_float() && to.is_float() && from.bits() < to.bits(),
        Opcode::FpToUi | Opcode::FpToSi | Opcode::FpToUiSat | Opcode::FpToSiSat => from.is_float() && to.is_int(),
        Opcode::UiToFp | Opcode::SiToFp => from.is_int() && to.is_float(),
        Opcode::PtrToInt => from.is_ptr() && to.is_int(),
        Opcode::IntToPtr => from.is_int() && to.is_ptr(),
        Opcode::AddrSpaceCast => from.is_ptr() && to.is_ptr(),
        _ => false,
    }
}

fn fits_unary_math(math: Math, from: Type, to: Type) -> bool {
    match math {
        Math::LRound | Math::LLRound | Math::LRint | Math::LLRint => has_ints(to) && is_like(from, to),
        Math::Frexp => matches!(*to.fields(), [fraction, exponent] if fraction == from && has_ints(exponent)),
        Math::Modf | Math::SinCos => to.fields() == [from, from],
        Math::Atan2 | Math::Pow | Math::PowI | Math::Ldexp => false,
        _ => from == to && Math::ALL.contains(&math),
    }
}

#[inline]
fn fits_two(inst: Inst, left: Type, right: Type) -> bool {
    let to = inst.ty;
    let is_uniform = left == right && left == to;
    let compares = left == right && to == left.with_lane(Type::I1);
    match inst.opcode {
        Opcode::Store => left.is_ptr() && to.is_void(),
        Opcode::PtrAdd => has_pointers(to) && left == to && right == to.with_lane(Type::I64),
        Opcode::ICmp => {
            compares && (has_ints(left) || has_pointers(left)) && IntPredicate::ALL.contains(&inst.int_predicate())
        }
        Opcode::FCmp => compares && has_floats(left) && FloatPredicate::ALL.contains(&inst.float_predicate()),
        Opcode::MulHiS | Opcode::MulHiU => is_uniform && has_ints(to) && 2 * to.bits() <= Type::MAX_BITS,
        opcode if opcode.is_int_binary() => is_uniform && has_ints(to) && opcode.to_raw() < Opcode::MulHiS.to_raw(),
        opcode if opcode.is_float_binary() => is_uniform && has_floats(to),
        opcode if opcode.is_overflowing() => {
            left == right && has_ints(left) && to.fields() == [left, left.with_lane(Type::I1)]
        }
        Opcode::Expect => is_uniform && has_ints(to),
        Opcode::SCmp | Opcode::UCmp => {
            left == right && has_ints(left) && has_ints(to) && is_like(left, to) && to.bits() > 1
        }
        Opcode::AtomicRmw => {
            let suits = match inst.access().op {
                AtomicOp::Xchg => to.is_scalar(),
                AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::FMax | AtomicOp::FMin => has_floats(to),
                op => to.is_int() && AtomicOp::ALL.contains(&op),
            };
            left.is_ptr() && right == to && suits
        }
        Opcode::InsertValue => {
            left == to && to.is_aggregate() && inst.imm < to.member_count() && to.member(inst.imm) == right
        }
        Opcode::ExtractElement => left.is_vector() && left.lane() == to && right.is_int(),
        Opcode::Math => match inst.math() {
            Math::Atan2 | Math::Pow => is_uniform && has_floats(to),
            Math::PowI => left == to && has_floats(to) && right.is_int(),
            Math::Ldexp => left == to && has_floats(to) && has_ints(right) && is_like(left, right),
            _ => false,
        },
        Opcode::Reduce => {
            let is_ordered = matches!(inst.reduction(), Opcode::FAdd | Opcode::FMul);
            is_ordered && left == to && to.is_float() && right.is_vector() && right.lane() == to
        }
        Opcode::VaCopy => left.is_ptr() && right.is_ptr() && to.is_void(),
        _ => false,
    }
}

fn fits_three(inst: Inst, first: Type, second: Type, third: Type) -> bool {
    let to = inst.ty;
    let is_uniform = [first, second, third] == [to; 3];
    match inst.opcode {
        Opcode::Select => {
            second == to && third == to && !to.is_void() && (first == Type::I1 || first == to.with_lane(Type::I1))
        }
        Opcode::MemCpy | Opcode::MemMove => first.is_ptr() && second.is_ptr() && third == Type::I64 && to.is_void(),
        Opcode::MemSet => first.is_ptr() && second == Type::I8 && third == Type::I64 && to.is_void(),
        Opcode::FunnelShl | Opcode::FunnelShr => is_uniform && has_ints(to),
        Opcode::Fma | Opcode::FMulAdd => is_uniform && has_floats(to),
        Opcode::CmpXchg => {
            first.is_ptr()
                && second == third
                && (second.is_int() || second.is_ptr())
                && to.fields() == [second, Type::I1]
        }
        Opcode::InsertElement => to.is_vector() && first == to && second == to.lane() && third.is_int(),
        Opcode::Shuffle => {
            let shapes = first.is_vector() && to.is_vector() && third == to.with_lane(Type::I32);
            shapes && first == second && first.lane() == to.lane()
        }
        _ => false,
    }
}

fn check_call(function: &Function<'_>, inst: Inst, operands: &[Value]) -> Check {
    let (signature, arguments) = (inst.signature(), &operands[1..]);
    require!(inst.imm as u32 != 0, "it has no signature");
    require!(function.ty(operands[0]).is_ptr(), "its callee is not a pointer");
    require!(
        inst.ty == signature.result().ty,
        "it gives {} where its signature has {}",
        inst.ty,
        signature.result().ty
    );
    let types = signature.param_types();
    require!(types.len() == arguments.len(), "it passes {} arguments for {} parameters", arguments.len(), types.len());
    for (position, (&argument, &wanted)) in (1..).zip(arguments.iter().zip(types)) {
        let given = function.ty(argument);
        require!(given == wanted && given.kind() != TypeKind::Void, "argument {position} is {given}, not {wanted}");
    }
    Ok(())
}

fn check_switch(function: &Function<'_>, operands: &[Value]) -> Check {
    let ty = function.ty(operands[0]);
    require!(ty.is_int(), "its selector is {ty}, not an integer");
    let is_case =
        |&case: &Value| function.ty(case) == ty && matches!(function.opcode(case), Opcode::Const | Opcode::WideConst);
    require!(operands[1..].iter().all(is_case), "a case is not a constant {ty}");
    let mut cases = SmallVec::<[Value; 32]>::from_slice(&operands[1..]);
    cases.sort_unstable();
    require!(cases.windows(2).all(|pair| pair[0] != pair[1]), "it has the same case twice");
    Ok(())
}

pub fn check_successors(function: &Function<'_>, block: Block, terminator: Value) -> Check {
    let (opcode, successors) = (function.opcode(terminator), function.successors(block));
    let wanted = match opcode {
        Opcode::Jump => 1,
        Opcode::Branch | Opcode::Invoke => 2,
        Opcode::Switch => function.operands(terminator).len(),
        Opcode::IndirectJump => successors.len(),
        Opcode::CallBranch => successors.len().max(1),
        _ => 0,
    };
    require!(successors.len() == wanted, "it has {} successors, not {wanted}", successors.len());
    if opcode == Opcode::Invoke || function.personality().is_some() {
        for (index, &target) in successors.iter().enumerate() {
            let first = function.instructions(target).find(|&value| function.opcode(value) != Opcode::Phi);
            let is_pad = first.is_some_and(|first| function.opcode(first) == Opcode::LandingPad);
            require!(
                is_pad == (opcode == Opcode::Invoke && index == 1),
                "unwind edges, and only they, must lead to landing pads"
            );
        }
    }
    Ok(())
}
