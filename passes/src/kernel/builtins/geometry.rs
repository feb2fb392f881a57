//! Products and lengths of vectors.
//!
//! A length may be in range when its square is not. The vector is then scaled by a power of two, which is exact, and
//! measured again. The `fast_` builtins may overflow, and leave that out.

use heddle_plugin::expression::{Expression, Term};
use heddle_plugin::{FloatPredicate as F, Opcode as O, Type};

use super::unless_cold;

pub fn expand<'s>(name: &str, ty: Type, arguments: &[Term<'s>]) -> Option<Term<'s>> {
    let first = *arguments.first()?;
    if !matches!(first.ty.lane(), Type::F32 | Type::F64) || arguments.iter().any(|argument| argument.ty != first.ty) {
        return None;
    }
    let lanes = |vector: Term<'s>| vector.lanes().collect::<Vec<_>>();
    let (name, is_fast) = name.strip_prefix("fast_").map_or((name, false), |name| (name, true));
    Some(match (name, arguments) {
        ("dot", &[a, b]) => dot(&lanes(a), &lanes(b)),
        ("length", &[a]) => length(&lanes(a), is_fast),
        ("distance", &[a, b]) => length(&a.lanes().zip(b.lanes()).map(|(a, b)| a - b).collect::<Vec<_>>(), is_fast),
        ("normalize", &[a]) if a.ty == ty => a.cursor.assemble(ty, normalize(lanes(a), is_fast)),
        ("cross", &[a, b]) if a.ty == ty && matches!(ty.lanes(), 3 | 4) => {
            let lanes = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a.lane(i) * b.lane(j) - a.lane(j) * b.lane(i));
            a.cursor.assemble(ty, lanes.into_iter().chain([lanes[0].like(0.0)]).take(ty.lanes() as usize))
        }
        _ => return None,
    })
}

fn dot<'s>(a: &[Term<'s>], b: &[Term<'s>]) -> Term<'s> {
    a.iter().zip(b).map(|(&a, &b)| a * b).reduce(|sum, next| sum + next).expect("a vector has a lane")
}

fn length<'s>(lanes: &[Term<'s>], is_fast: bool) -> Term<'s> {
    let square = Square::of(lanes);
    let plain = square.sum.unary(O::Sqrt);
    if is_fast {
        return plain;
    }
    let rescaled = || {
        let scaled = square.scale(lanes);
        vec![dot(&scaled, &scaled).unary(O::Sqrt) * square.factor(-1)]
    };
    unless_cold(&[plain], square.is_out_of_range(), rescaled)[0]
}

/// As OpenCL says, zeros stay as they are, and infinite lanes count as 1 and the others beside them as 0.
fn normalize<'s>(mut lanes: Vec<Term<'s>>, is_fast: bool) -> Vec<Term<'s>> {
    let square = Square::of(&lanes);
    let one = square.sum.like(1.0);
    let nonzero = |sum: Term<'s>| sum.unless(sum.fcmp(F::Oeq, 0.0), one);
    let rescaled = || {
        let is_infinite = |lane: Term<'s>| lane.unary(O::FAbs).fcmp(F::Oeq, f64::INFINITY);
        let has_infinity = lanes.iter().map(|&lane| is_infinite(lane)).reduce(|any, next| any | next);
        let factor = square.factor(1).unless(has_infinity.expect("a vector has a lane"), 0.0);
        let scale = |&lane: &Term<'s>| (lane * factor).unless(is_infinite(lane), one.binary(O::CopySign, lane));
        let scaled: Vec<Term<'s>> = lanes.iter().map(scale).collect();
        [&scaled[..], &[nonzero(dot(&scaled, &scaled))]].concat()
    };
    let sum = if is_fast {
        nonzero(square.sum)
    } else {
        lanes = unless_cold(&[&lanes[..], &[square.sum]].concat(), square.is_out_of_range(), rescaled);
        lanes.pop().expect("the sum follows the lanes")
    };
    let factor = one / sum.unary(O::Sqrt);
    lanes.into_iter().map(|lane| lane * factor).collect()
}

/// The square of a vector's length.
#[derive(Clone, Copy)]
struct Square<'s> {
    sum: Term<'s>,
    /// Exponents of two. Below `least`, what the products lost by underflow matters. Scaling by `up` then makes the
    /// square of the least subnormal normal; after an overflow, `down` makes room for four of the greatest squares.
    least: i32,
    up: i32,
    down: i32,
}

impl<'s> Square<'s> {
    fn of(lanes: &[Term<'s>]) -> Self {
        let (least, up, down) = if lanes[0].ty == Type::F32 { (-100, 90, -66) } else { (-960, 600, -514) };
        Self { sum: dot(lanes, lanes), least, up, down }
    }

    fn is_small(self) -> Term<'s> {
        self.sum.fcmp(F::Olt, power_of_two(self.least))
    }

    fn is_out_of_range(self) -> Term<'s> {
        self.is_small() | self.sum.fcmp(F::Oeq, f64::INFINITY)
    }

    /// What brings the vector into range or, with a `sign` of -1, back.
    fn factor(self, sign: i32) -> Term<'s> {
        self.is_small().select(self.sum.like(power_of_two(sign * self.up)), power_of_two(sign * self.down))
    }

    fn scale(self, lanes: &[Term<'s>]) -> Vec<Term<'s>> {
        let factor = self.factor(1);
        lanes.iter().map(|&lane| lane * factor).collect()
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
