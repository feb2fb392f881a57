//! Integer arithmetic at any width: the slow twin of [`super::int`].

use crate::{Function, Inst, Opcode, Type, Value};
use num_bigint::{BigInt, BigUint, Sign};

use super::int::is_signed;

fn power_of_two(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

/// The number that the low `width` bits stand for.
fn wrap(number: BigInt, width: u32, signed: bool) -> BigInt {
    let low: BigInt = number & (power_of_two(width) - 1);
    if signed && low.bit(u64::from(width - 1)) { low - power_of_two(width) } else { low }
}

/// The number that the bits of a constant scalar stand for.
pub(super) fn read(function: &Function, constant: Value, signed: bool) -> Option<BigInt> {
    let bytes: Vec<u8> = function.const_words(constant)?.into_iter().flat_map(u64::to_le_bytes).collect();
    Some(wrap(BigUint::from_bytes_le(&bytes).into(), function.ty(constant).bits(), signed))
}

/// The constant scalar with the low bits of a number.
pub(super) fn intern(function: &mut Function, ty: Type, number: BigInt) -> Value {
    function.words(ty, &wrap(number, ty.bits(), false).to_u64_digits().1)
}

/// A constant's signed value, if that fits a word.
pub(super) fn small(function: &Function, constant: Value) -> Option<i64> {
    read(function, constant, true)?.try_into().ok()
}

/// A lane-wise operation on integer constants. `None` if it traps or shifts too far.
pub(super) fn fold(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    let numbers: Option<Vec<_>> = operands.iter().map(|&operand| read(function, operand, is_signed(inst))).collect();
    let result = evaluate(inst, function.ty(operands[0]).bits(), &numbers?)?;
    Some(intern(function, inst.ty, result))
}

/// The wrapped result of an addition, subtraction or multiplication, and whether it overflowed.
pub(super) fn checked(
    function: &mut Function,
    opcode: Opcode,
    signed: bool,
    left: Value,
    right: Value,
) -> Option<(Value, bool)> {
    let ty = function.ty(left);
    let operands = [read(function, left, signed)?, read(function, right, signed)?];
    let exact = evaluate(Inst::new(opcode, ty), ty.bits(), &operands)?;
    let overflowed = wrap(exact.clone(), ty.bits(), signed) != exact;
    Some((intern(function, ty, exact), overflowed))
}

/// The result, not yet wrapped, for operands of `width` bits that were read with the operation's signedness.
fn evaluate(inst: Inst, width: u32, operands: &[BigInt]) -> Option<BigInt> {
    use Opcode as O;
    let (a, b) = (&operands[0], &operands[1.min(operands.len() - 1)]);
    let amount = u32::try_from(b).ok().filter(|&amount| amount < width);
    let rotation = || u32::try_from(&operands[2] % width).ok();
    let lowest = if is_signed(inst) { -power_of_two(width - 1) } else { BigInt::ZERO };
    let saturate = |number: BigInt| number.clamp(lowest.clone(), &lowest + power_of_two(width) - 1);
    let permute = |source: &dyn Fn(u32) -> u32| {
        let mut result = BigInt::ZERO;
        (0..width).for_each(|bit| result.set_bit(bit.into(), a.bit(source(bit).into())));
        result
    };
    Some(match inst.opcode {
        O::Add => a + b,
        O::Sub => a - b,
        O::Mul => a * b,
        O::UDiv | O::SDiv | O::URem | O::SRem if b.sign() == Sign::NoSign || *b == (-1).into() && *a == lowest => {
            return None;
        }
        O::UDiv | O::SDiv => a / b,
        O::URem | O::SRem => a % b,
        O::Shl => a << amount?,
        O::LShr | O::AShr => a >> amount?,
        O::And => a & b,
        O::Or => a | b,
        O::Xor => a ^ b,
        O::SMin | O::UMin => a.min(b).clone(),
        O::SMax | O::UMax => a.max(b).clone(),
        O::SAddSat | O::UAddSat => saturate(a + b),
        O::SSubSat | O::USubSat => saturate(a - b),
        O::SShlSat | O::UShlSat => saturate(a << amount?),
        O::MulHiS | O::MulHiU => (a * b) >> width,
        O::FunnelShl => (a << width | b) >> (width - rotation()?),
        O::FunnelShr => (a << width | b) >> rotation()?,
        O::ICmp => inst.int_predicate().holds_for(a.cmp(b)).into(),
        O::SCmp | O::UCmp => (a.cmp(b) as i8).into(),
        O::Abs => a.magnitude().clone().into(),
        O::Ctlz => (u64::from(width) - a.bits()).into(),
        O::Cttz => a.trailing_zeros().unwrap_or(width.into()).into(),
        O::Ctpop => a.magnitude().count_ones().into(),
        O::ByteSwap => permute(&|bit| width - 8 - bit / 8 * 8 + bit % 8),
        O::BitReverse => permute(&|bit| width - 1 - bit),
        O::Trunc | O::ZExt | O::SExt | O::PtrToInt | O::IntToPtr => a.clone(),
        other => unreachable!("{other:?} is not integer arithmetic"),
    })
}

#[cfg(test)]
mod tests {
    use crate::IntPredicate;

    use super::*;
    use crate::toolkit::fold::int::tests::interesting;
    use crate::toolkit::fold::{Int, int};

    #[test]
    fn agrees_with_word_arithmetic() {
        let mut random = fastrand::Rng::with_seed(1);
        let integer = Opcode::ICmp.to_raw()..=Opcode::BitReverse.to_raw();
        let opcodes = Opcode::ALL.iter().filter(|opcode| integer.contains(&opcode.to_raw()));
        for &opcode in opcodes.filter(|&&opcode| opcode != Opcode::FCmp && !opcode.is_overflowing()) {
            for _ in 0..400 {
                let widths: &[u32] = if opcode == Opcode::ByteSwap { &[16, 48, 64] } else { &[2, 7, 32, 63, 64] };
                let ty = Type::int(widths[random.usize(..widths.len())]);
                let inst = match opcode {
                    Opcode::ICmp => Inst::icmp(IntPredicate::ALL[random.usize(..IntPredicate::ALL.len())], ty),
                    _ => Inst::new(opcode, ty),
                };
                let operands: [Int; 3] = std::array::from_fn(|_| interesting(&mut random, ty));
                let exact = operands.map(|operand| BigInt::from(operand.exact(is_signed(inst))));
                assert_eq!(
                    evaluate(inst, ty.bits(), &exact).map(|result| wrap(result, inst.ty.bits(), false)),
                    int::evaluate(inst, &operands).map(|result| result.bits.into()),
                    "{inst:?} of {operands:?}"
                );
            }
        }
    }
}
