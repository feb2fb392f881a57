//! What a short look at a vector's definition tells of its lanes. Narrow values allow cheaper products and packs.

use heddle_plugin::{Function, Opcode as O, Value};

use crate::select::forms::is_wide;

const MAX_DEPTH: u32 = 6;

/// The members of a shuffle's constant mask.
pub fn numbers<'a>(function: &'a Function<'_>, mask: Value) -> impl Iterator<Item = Option<u64>> + 'a {
    (0..function.ty(mask).lanes() as usize).map(move |index| match function.opcode(mask) {
        O::Composite => function.const_bits(function.operand(mask, index)),
        opcode => (opcode == O::Zero).then_some(0),
    })
}

/// Whether a shift moves every lane equally far.
pub fn uniform_amount(function: &Function<'_>, amount: Value) -> bool {
    uniform_constant(function, amount).is_some() || uniform_scalar(function, amount).is_some()
}

/// The constant in every lane of a vector.
pub fn uniform_constant(function: &Function<'_>, vector: Value) -> Option<u64> {
    match (function.opcode(vector), function.operands(vector)) {
        (O::Zero, _) => Some(0),
        (O::Composite, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => function.const_bits(*first),
        _ => None,
    }
}

/// The scalar that a shuffle puts in every lane that it defines.
pub fn uniform_scalar(function: &Function<'_>, vector: Value) -> Option<Value> {
    let (O::Shuffle, &[source, other, picks]) = (function.opcode(vector), function.operands(vector)) else {
        return None;
    };
    // The legaliser spreads a scalar over one half of a 256-bit register, and joins that to itself.
    if source == other && is_wide(function.ty(vector)) && !is_wide(function.ty(source)) {
        return uniform_scalar(function, source);
    }
    let (O::InsertElement, &[_, scalar, at]) = (function.opcode(source), function.operands(source)) else {
        return None;
    };
    let is_spread = numbers(function, picks).flatten().all(|pick| Some(pick) == function.const_bits(at));
    is_spread.then_some(scalar)
}

/// Whether every lane of that width is undefined, or has zero in its upper half.
pub fn is_zero_extended(function: &Function<'_>, vector: Value, bits: u32) -> bool {
    zero_bytes(function, vector, Some(bits), MAX_DEPTH) | low_bytes(bits, bits / 2) == u16::MAX
}

/// Whether every lane of that width is undefined, or has the sign of its lower half in the upper.
pub fn is_sign_extended(function: &Function<'_>, vector: Value, bits: u32) -> bool {
    sign_bits(function, vector, bits, MAX_DEPTH) > bits / 2
}

/// A bit for each byte of a register that holds some of the low `width` bits of a lane.
fn low_bytes(lane_bits: u32, width: u32) -> u16 {
    (0..16).filter(|byte| 8 * byte % lane_bits < width).fold(0, |set, byte| set | 1 << byte)
}

/// A bit for each byte that is zero, or lies in a wholly undefined lane of `width` bits; in both halves, if there are two.
fn zero_bytes(function: &Function<'_>, vector: Value, width: Option<u32>, depth: u32) -> u16 {
    let (opcode, bits) = (function.opcode(vector), function.ty(vector).bits());
    // An operation on narrower lanes may put undefined bytes next to ones that matter.
    let width = width.filter(|&width| width <= bits || opcode == O::Bitcast);
    let inner = |operand| zero_bytes(function, operand, width, depth - 1);
    if let Some(constant) = uniform_constant(function, vector) {
        return !low_bytes(bits, 64 - constant.leading_zeros());
    }
    match (opcode, function.operands(vector)) {
        _ if depth == 0 => 0,
        (O::Bitcast, &[source]) => inner(source),
        (O::And, &[left, right]) => inner(left) | inner(right),
        (O::Or | O::Xor, &[left, right]) => inner(left) & inner(right),
        (O::ZExt, &[source]) => !low_bytes(bits, function.ty(source).bits()),
        (O::LShr, &[_, by]) => {
            uniform_constant(function, by).map_or(0, |by| !low_bytes(bits, bits.saturating_sub(by as u32)))
        }
        (O::Shuffle, &[.., picks]) if width.is_none() && numbers(function, picks).any(|pick| pick.is_none()) => 0,
        (O::Shuffle, _) if let Some(scalar) = uniform_scalar(function, vector) => match function.opcode(scalar) {
            O::ZExt => !low_bytes(bits, function.ty(function.operand(scalar, 0)).bits()),
            _ => 0,
        },
        // Whole halves move as they are.
        (O::Shuffle, &[first, second, _]) if is_wide(function.ty(first)) || is_wide(function.ty(vector)) => {
            match (is_wide(function.ty(first)), is_wide(function.ty(vector))) {
                (true, true) => 0,
                (true, false) => inner(first),
                _ => inner(first) & inner(second),
            }
        }
        (O::Shuffle, &[first, second, picks]) => {
            let (both, bytes) = (u32::from(inner(first)) | u32::from(inner(second)) << 16, bits / 8);
            let lane =
                |pick: Option<u64>| pick.map_or(u32::MAX, |pick| both >> (pick as u32 * bytes)) & ((1 << bytes) - 1);
            numbers(function, picks).zip(0..).fold(0, |set, (pick, at)| set | (lane(pick) << (at * bytes)) as u16)
        }
        _ => 0,
    }
}

/// How many of the top bits of every lane of that width are equal, at least.
fn sign_bits(function: &Function<'_>, vector: Value, bits: u32, depth: u32) -> u32 {
    let (opcode, ty) = (function.opcode(vector), function.ty(vector));
    let inner = |operand| sign_bits(function, operand, bits, depth - 1);
    let of_constant = |constant| {
        let signed = ty.sign_extend(constant);
        (signed ^ signed >> 63).leading_zeros() + bits - 64
    };
    let stated = match (opcode, function.operands(vector)) {
        _ if depth == 0 => 1,
        (O::Poison, _) => bits,
        (O::Bitcast, &[source]) => inner(source),
        // Any part of a lane that is all sign is all sign too.
        _ if ty.bits() > bits && sign_bits(function, vector, ty.bits(), depth - 1) == ty.bits() => bits,
        _ if ty.bits() != bits => 1,
        _ if let Some(constant) = uniform_constant(function, vector) => of_constant(constant),
        (O::SExt, &[source]) => bits + 1 - function.ty(source).bits(),
        (O::AShr, &[_, by]) => uniform_constant(function, by).map_or(1, |by| bits.min((by as u32).saturating_add(1))),
        (O::And | O::Or | O::Xor, &[left, right]) => inner(left).min(inner(right)),
        (O::Add | O::Sub, &[left, right]) => inner(left).min(inner(right)).max(2) - 1,
        (O::Shuffle, _) if let Some(scalar) = uniform_scalar(function, vector) => match function.opcode(scalar) {
            O::SExt => bits + 1 - function.ty(function.operand(scalar, 0)).bits(),
            _ => 1,
        },
        (O::Shuffle, &[first, second, _]) => inner(first).min(inner(second)),
        _ => 1,
    };
    let zeros = zero_bytes(function, vector, Some(bits), depth);
    let leading_zeros = (8..=bits).step_by(8).take_while(|&top| zeros | low_bytes(bits, bits - top) == u16::MAX).last();
    stated.max(leading_zeros.unwrap_or(1))
}
