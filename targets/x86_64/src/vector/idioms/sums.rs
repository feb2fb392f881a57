//! Sums of products and of distances, which `pmaddwd` and `psadbw` make of neighbouring lanes.

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::{Flags, Function, Opcode as O, Type, Value};

use super::tree::Tree;
use super::{is_held, lanewise};
use crate::vector::machine::packed;

/// The most sums and phis that lead to one reduction.
const MAX_WEB: usize = 64;

/// `even(a * b) + odd(a * b)`, or `even(a) * even(b) + odd(a) * odd(b)`.
pub fn pairwise(sum: Term<'_>) -> Option<Term<'_>> {
    let [left, right] = sum.of(O::Add).filter(|_| sum.bits() == 32)?;
    if let Some(products) = paired_source(left, right) {
        return sum_of_products(products);
    }
    let ([a, b], [c, d]) = (left.only_of(O::Mul)?, right.only_of(O::Mul)?);
    let [[a], [b], [c], [d]] = [a.of(O::SExt)?, b.of(O::SExt)?, c.of(O::SExt)?, d.of(O::SExt)?];
    let pairs = |c, d| {
        Some([paired_source(a, c)?, paired_source(b, d)?])
            .filter(|_| a.strided(2).map(|it| it.1) == b.strided(2).map(|it| it.1))
    };
    let words = pairs(c, d).or_else(|| pairs(d, c)).filter(|words| words.iter().all(|it| it.bits() == 16))?;
    Some(lanewise(packed!(pmaddwd), sum.ty, words))
}

/// The vector of which these are the even and the odd lanes, in either order.
fn paired_source<'s>(left: Term<'s>, right: Term<'s>) -> Option<Term<'s>> {
    let (([source, _], first), ([same, _], second)) = (left.strided(2)?, right.strided(2)?);
    (source.value == same.value && first != second && source.ty.lanes() == 2 * left.ty.lanes()).then_some(source)
}

/// The sums of neighbouring products of 16-bit numbers.
fn sum_of_products(products: Term<'_>) -> Option<Term<'_>> {
    let factors = products.of::<2>(O::Mul).filter(|_| products.bits() == 32 && products.ty.lanes() >= 4)?;
    let is_word = |factor: &Term<'_>| factor.range().fits(16, true);
    let are_free = factors.iter().any(|factor| factor.is_extended(16, true));
    let ty = Type::I32.vector(products.ty.lanes() / 2);
    (are_free && factors.iter().all(is_word)).then(|| lanewise(packed!(pmaddwd), ty, factors.map(|it| it.narrowed(16))))
}

/// The two vectors of bytes whose distances these are.
fn distances(value: Term<'_>) -> Option<[Term<'_>; 2]> {
    if let Some([difference]) = value.of(O::Abs) {
        let pair = difference.of::<2>(O::Sub).filter(|_| value.bits() > 8)?;
        return pair.iter().all(|it| it.is_extended(8, false)).then(|| pair.map(|it| it.narrowed(8)));
    }
    let [narrow] = value.of(O::ZExt).filter(|_| value.bits() > 8)?;
    match narrow.bits() {
        1 => return compares_bytes(narrow).then(|| narrow.unsigned(Type::I8)).map(|ones| [ones, ones.like(0)]),
        8 => {}
        _ => return distances(narrow),
    }
    let extremes = narrow.of(O::Sub).and_then(|[most, least]| most.of::<2>(O::UMax).zip(least.of::<2>(O::UMin)));
    Some(match extremes {
        Some(([a, b], [c, d])) if [[c.value, d.value], [d.value, c.value]].contains(&[a.value, b.value]) => [a, b],
        _ => [narrow, narrow.like(0)],
    })
}

/// Whether a mask starts from a comparison of bytes.
fn compares_bytes(mut mask: Term<'_>) -> bool {
    for _ in 0..4 {
        let opcode = mask.inst().opcode;
        if !matches!(opcode, O::ICmp | O::And | O::Or | O::Xor | O::Select) {
            break;
        }
        let first = mask.cursor.function().operand(mask.value, 0);
        mask = mask.cursor.term(first);
        if opcode == O::ICmp {
            return mask.bits() == 8;
        }
    }
    false
}

/// A vector of the same type and with the same total, which takes fewer instructions.
fn with_same_total(addend: Term<'_>) -> Option<Term<'_>> {
    let sums = sum_of_products(addend).or_else(|| {
        let bytes = distances(addend)?.map(|bytes| bytes.padded(16));
        Some(lanewise(packed!(psadbw), addend.ty.lane().vector(bytes[0].ty.total_bits() / addend.bits()), bytes))
    })?;
    Some(sums.padded(addend.ty.lanes()))
}

/// The sums and phis that lead to a reduction, and of which nothing but totals is ever used.
fn web_of(function: &Function<'_>, reduced: Value) -> Vec<Value> {
    let is_link = |value| matches!(function.opcode(value), O::Add | O::Phi);
    let (mut web, mut next) = (Vec::from_iter(Some(reduced).filter(|&it| is_link(it))), 0);
    while let Some(&link) = web.get(next) {
        for &operand in function.operands(link) {
            if is_link(operand) && web.len() < MAX_WEB && !web.contains(&operand) {
                web.push(operand);
            }
        }
        next += 1;
    }
    let is_total = |user| function.opcode(user) == O::Reduce && function.inst(user).reduction() == O::Add;
    while let Some(seen) =
        web.iter().position(|&link| function.users(link).any(|it| !is_total(it) && !web.contains(&it)))
    {
        web.swap_remove(seen);
    }
    web
}

/// It does not matter to a reduction in which lane an addend stands, so neighbours may be added early. The lanes that
/// this frees get zeros, and their registers fall idle.
pub fn shorten(cursor: Cursor<'_>, reduction: Value) -> bool {
    let root = cursor.term(reduction);
    let Some([reduced]) = root.of(O::Reduce) else { return false };
    let ty = reduced.ty;
    if root.inst().reduction() != O::Add || !is_held(ty) || !ty.lanes().is_power_of_two() || ty.total_bits() < 128 {
        return false;
    }
    let (web, mut has_changed) = (web_of(&cursor.function(), reduced.value), false);
    for &user in web.iter().chain([&reduction]) {
        let addends = cursor.function().operands(user).to_vec();
        for addend in addends {
            if cursor.function().is_constant(addend) || cursor.function().use_count(addend) != 1 {
                continue;
            }
            cursor.set_point(addend);
            if let Some(shorter) = with_same_total(cursor.term(addend)) {
                cursor.build(|function| function.replace_uses(addend, shorter.value));
                has_changed = true;
            }
        }
    }
    if has_changed {
        cursor.build(|function| web.iter().for_each(|&link| function.set_flags(link, Flags::NONE)));
    }
    has_changed
}
