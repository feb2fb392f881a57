//! Drops the work that goes into bits which nobody reads. This is what takes bit-field accesses apart.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::{Inst, Opcode};

use super::language::*;

/// How far down operands that have no other use are rebuilt.
const DEPTH: u32 = 3;

/// A simpler term that agrees with `term` on the `read` bits, if there is one.
#[inline]
pub(super) fn narrowed_to(g: &mut impl Graph, term: Term, read: Int) -> Option<Term> {
    narrow(g, term, read, DEPTH)
}

fn narrow(g: &mut impl Graph, term: Term, read: Int, depth: u32) -> Option<Term> {
    if !(term.opcode.is_int_binary() || matches!(term.opcode, ZExt | SExt)) {
        return None;
    }
    let known = g.known(term);
    if read & known.open() == 0 {
        return Some(g.constant(known.sure & read));
    }
    if matches!(term.opcode, ZExt | SExt) {
        return bypass_extension(g, term, read);
    }
    let (left, right) = g.pair(term);
    // Carries move only upwards.
    let read_or_below = Int::low_bits(read.ty, 64 - read.bits.leading_zeros());
    let (a, b) = (g.known(left), g.known(right));
    let (left_read, right_read) = match (term.opcode, right.int()) {
        (And, _) if read & a.possible & !b.sure == 0 => return Some(left),
        (And, _) if read & b.possible & !a.sure == 0 => return Some(right),
        (Or, _) if read & b.possible & !a.sure == 0 => return Some(left),
        (Or, _) if read & a.possible & !b.sure == 0 => return Some(right),
        (Xor, _) if read & b.possible == 0 => return Some(left),
        (Xor, _) if read & a.possible == 0 => return Some(right),
        (Add | Sub, _) if read_or_below & b.possible == 0 => return Some(left),
        (Add, _) if read_or_below & a.possible == 0 => return Some(right),
        (And, _) => (read & b.possible, read),
        (Or, _) => (read & !b.sure, read),
        (Xor, _) => (read, read),
        (Add | Sub | Mul, _) => (read_or_below, read_or_below),
        (Shl, Some(amount)) if is_shift_by(g, left, &[LShr, AShr], right) && (read >> amount) << amount == read => {
            return Some(g.operand(left, 0));
        }
        (Shl, Some(amount)) => (read >> amount, read),
        (LShr | AShr, Some(amount)) if (read << amount) >> amount == read => {
            if is_shift_by(g, left, &[Shl], right) {
                return Some(g.operand(left, 0));
            }
            if term.opcode == AShr && g.has_one_use(term) {
                return Some(term!(g, term.ty; (LShr left right)));
            }
            (read << amount, read)
        }
        (LShr, Some(amount)) => (read << amount, read),
        _ => return None,
    };
    if depth == 0 || !g.has_one_use(term) {
        return None;
    }
    // One side at a time: what the left may forget depends on the right staying as it is.
    let operands = match narrow(g, left, left_read, depth - 1) {
        Some(simpler) => [simpler, right],
        None => [left, narrow(g, right, right_read, depth - 1)?],
    };
    Some(g.emit(Inst::new(term.opcode, term.ty), &operands))
}

fn is_shift_by(g: &impl Graph, term: Term, opcodes: &[Opcode], amount: Term) -> bool {
    opcodes.contains(&term.opcode) && g.operand(term, 1) == amount
}

fn bypass_extension(g: &mut impl Graph, extension: Term, read: Int) -> Option<Term> {
    let narrow = g.operand(extension, 0);
    match narrow.opcode {
        _ if read >> narrow.width() != 0 => None,
        Trunc if g.operand(narrow, 0).ty == extension.ty => Some(g.operand(narrow, 0)),
        _ if extension.opcode == SExt && g.has_one_use(extension) => Some(term!(g, extension.ty; (ZExt narrow))),
        _ => None,
    }
}
