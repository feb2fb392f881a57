//! Widens a loop's counter that is extended inside the loop.
//!
//! The flag on its update says that the counter does not wrap, so a wide counter has the same value on every trip. The
//! old one becomes a truncation of it, flagged as losing nothing, and the rules cancel that against each extension.

use heddle_plugin::toolkit::{Recurrence, has_known_bits};
use heddle_plugin::{Block, Flags, Inst, IntPredicate, Opcode, Type, Value};

use super::phis;
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// A header with more predecessors than this keeps its counters.
const MAX_EDGES: usize = 8;
/// How many blocks are searched for proof that one dominates another.
const MAX_SEARCH: usize = 32;

#[derive(Clone, Copy)]
struct Widening {
    header: Block,
    extension: Opcode,
    /// The flag that lets the extension pass through arithmetic.
    no_wrap: Flags,
    wide: Type,
}

/// The extension is revisited with its new operand.
pub fn widen_counter(editor: &mut Editor, extension: Term, narrow: Term) {
    let is_counter = |term: &Term| term.opcode == Opcode::Phi && editor.is_header(editor.home(term.value));
    let phi = match narrow.opcode {
        Opcode::Phi => Some(narrow).filter(is_counter),
        Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl if narrow.has(Flags::NSW) => {
            [0, 1].map(|index| editor.operand(narrow, index)).into_iter().find(is_counter)
        }
        _ => None,
    };
    let Some(phi) = phi else { return };
    if !has_known_bits(extension.ty) || extension.ty.bits() > editor.machine().word_bits {
        return;
    }
    let (header, wide) = (editor.home(phi.value), extension.ty);
    let signed = Widening { header, extension: Opcode::SExt, no_wrap: Flags::NSW, wide };
    let unsigned = Widening { header, extension: Opcode::ZExt, no_wrap: Flags::NUW, wide };
    let ways = [
        (extension.opcode == Opcode::SExt || extension.has(Flags::NON_NEGATIVE)).then_some(signed),
        (extension.opcode == Opcode::ZExt && narrow == phi).then_some(unsigned),
    ];
    if let Some(way) = ways.into_iter().flatten().find(|&way| can_widen(editor, phi, way)) {
        widen(editor, phi, way);
        editor.revisit(extension.value);
    }
}

/// An unsigned counter has no flag, but `i + 1` cannot wrap where the header has just found `i < n`.
pub fn prove_no_wrap(editor: &mut Editor, update: Term, phi: Term) {
    let header = editor.home(phi.value);
    let branch = editor.term(editor.terminator(header));
    if update.flags != Flags::NONE
        || phi.ty == Type::I64
        || !editor.is_header(header)
        || branch.opcode != Opcode::Branch
    {
        return;
    }
    let test = editor.operand(branch, 0);
    if test.opcode != Opcode::ICmp {
        return;
    }
    let (body, (left, right)) = (editor.successors(header)[0], editor.pair(test));
    let is_below = match test.int_predicate() {
        IntPredicate::Ult => left == phi,
        IntPredicate::Ugt => right == phi,
        _ => false,
    };
    if is_below && editor.sole_predecessor(body).is_some() && plainly_dominates(editor, body, editor.home(update.value))
    {
        editor.function.set_flags(update.value, Flags::NUW);
        editor.revisit_users(phi.value);
    }
}

/// Whether a short search backwards from `block` shows that every path to it passes through `above`.
fn plainly_dominates(editor: &Editor, above: Block, block: Block) -> bool {
    let (mut between, mut searched) = (editor.collect([above, block]), 1 + usize::from(above == block));
    while let Some(&next) = between.get(searched) {
        searched += 1;
        if !editor.is_forward_edge(above, next) || between.len() + editor.predecessors(next).len() > MAX_SEARCH {
            return false;
        }
        for source in editor.predecessors(next) {
            if !between.contains(source) {
                between.push(*source);
            }
        }
    }
    true
}

/// Whether a value that is used in the loop is defined before it.
fn is_invariant(editor: &Editor, value: Value, header: Block) -> bool {
    !editor.opcode(value).is_terminator()
        && editor.block_of(value).is_none_or(|home| editor.is_forward_edge(home, header))
}

/// The step of an instruction that adds, subtracts or multiplies the phi and something invariant.
fn step(editor: &Editor, phi: Term, update: Term, way: Widening) -> Option<Value> {
    let step = Recurrence::of(editor, phi.value, update.value)?.step;
    (update.has(way.no_wrap) && is_invariant(editor, step, way.header)).then_some(step)
}

fn can_widen(editor: &Editor, phi: Term, way: Widening) -> bool {
    let is_signed_test = |user| editor.opcode(user) == Opcode::ICmp && editor.inst(user).int_predicate().is_signed();
    let keeps_order = |value| way.extension == Opcode::SExt || !editor.users(value).any(is_signed_test);
    let mut incoming = editor.predecessors(way.header).iter().zip(editor.operands(phi.value));
    incoming.len() <= MAX_EDGES
            && editor.has_forward_edge(way.header)
            && incoming.clone().any(|(&source, _)| !editor.is_forward_edge(source, way.header))
            && incoming.all(|(&source, &value)| match editor.is_forward_edge(source, way.header) {
                true => !editor.opcode(value).is_terminator(),
                false => value == phi.value || step(editor, phi, editor.term(value), way).is_some() && keeps_order(value),
            })
            // Last, as each of a counter's extensions asks, and this looks at them all.
            && keeps_order(phi.value)
}

/// Extends a value just after its definition, which for an invariant one is outside the loop.
fn extend(editor: &mut Editor, value: Value, way: Widening) -> Value {
    editor.cursor = match editor.block_of(value) {
        Some(home) if editor.opcode(value) == Opcode::Phi => editor.first_insertion_point(home),
        Some(_) => editor.next(value).expect("a terminator's result is never extended"),
        None => editor.terminator(Block::ENTRY),
    };
    editor.convert(way.extension, value, way.wide)
}

fn widen(editor: &mut Editor, phi: Term, way: Widening) {
    let wide_phi = editor.add_phi(way.header, way.wide, &[]);
    editor.function.copy_source(wide_phi, phi.value);
    let mut widened = editor.collect([(phi.value, wide_phi)]);
    for edge in 0..editor.predecessors(way.header).len() {
        let incoming = editor.operand(phi, edge);
        let wide = if let Some(&(_, wide)) = widened.iter().find(|pair| pair.0 == incoming.value) {
            wide
        } else if let Some(step) = step(editor, phi, incoming, way) {
            let step = extend(editor, step, way);
            let update = Inst::new(incoming.opcode, way.wide).with_flags(way.no_wrap);
            let update = editor.function.before(incoming.value).insert(update, &[wide_phi, step]);
            editor.function.copy_source(update, incoming.value);
            editor.enqueue(update);
            widened.push((incoming.value, update));
            update
        } else {
            // Two edges from one block must carry the very same value.
            let earlier = editor.operands(phi.value)[..edge].iter().position(|&it| it == incoming.value);
            earlier.map(|it| editor.operands(wide_phi)[it]).unwrap_or_else(|| extend(editor, incoming.value, way))
        };
        editor.function.set_operand(wide_phi, edge, wide);
    }
    editor.record_bits(wide_phi, phis::bits_of_phi(editor, editor.term(wide_phi)));
    for &(narrow, wide) in widened.iter().rev() {
        widen_comparisons(editor, narrow, wide, way);
        editor.cursor = if narrow == phi.value { editor.first_insertion_point(way.header) } else { narrow };
        let truncated = editor.insert(Inst::new(Opcode::Trunc, phi.ty).with_flags(way.no_wrap), &[wide]);
        editor.replace(narrow, truncated);
    }
    editor.did("widened counter");
}

fn widen_comparisons(editor: &mut Editor, narrow: Value, wide: Value, way: Widening) {
    let mut uses = editor.collect(editor.uses(narrow).filter(|used| editor.opcode(used.user) == Opcode::ICmp));
    uses.sort_unstable_by_key(|used| used.user);
    for used in uses {
        let bound = editor.operands(used.user)[1 - used.index];
        if is_invariant(editor, bound, way.header) {
            let bound = extend(editor, bound, way);
            editor.set_operand(used.user, 1 - used.index, bound);
            editor.set_operand(used.user, used.index, wide);
        }
    }
}
