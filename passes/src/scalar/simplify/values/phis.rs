//! Phis that choose nothing, and phis that are better made of something else.

use heddle_plugin::toolkit::fold::{Int, is_undefined};
use heddle_plugin::toolkit::{KnownBits, Recurrence, has_known_bits};
use heddle_plugin::{Block, Flags, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// A phi with more operands than this is only checked for having a single value.
const MAX_OPERANDS: usize = 32;
/// How many phis that feed each other are looked at together.
const MAX_WEB: usize = 8;

pub fn simplify_phi(editor: &mut Editor, phi: Term) -> Option<Value> {
    let block = editor.home(phi.value);
    if !editor.has_forward_edge(block) {
        return None;
    }
    if let Some(only) = only_value(editor, phi.value).or_else(|| only_value_in_loop(editor, block, phi.value)) {
        return Some(only);
    }
    if !has_known_bits(phi.ty) || editor.operands(phi.value).len() > MAX_OPERANDS {
        return None;
    }
    let known = bits_of_phi(editor, phi);
    editor.record_bits(phi.value, known);
    let is_truth_value = known.possible == 1 && !phi.is_bool() && !editor.is_header(block);
    if is_truth_value { narrow_to_bool(editor, block, phi) } else { None }
}

/// The one value that a phi can have. Unless it is a constant, it comes in on every edge and so dominates it.
fn only_value(editor: &Editor, phi: Value) -> Option<Value> {
    let mut others = editor.operands(phi).iter().copied().filter(|&operand| operand != phi);
    let is_gap = |value| is_undefined(editor, value);
    let Some(first) = others.clone().find(|&operand| !is_gap(operand)) else {
        return others.min_by_key(|&gap| editor.opcode(gap) == Opcode::Poison);
    };
    let fills_gaps = matches!(editor.opcode(first), Opcode::Const | Opcode::Address | Opcode::Zero);
    others.all(|operand| operand == first || fills_gaps && is_gap(operand)).then_some(first)
}

/// The same for a header's phi that a few more phis in its loop only pass around.
fn only_value_in_loop(editor: &Editor, header: Block, phi: Value) -> Option<Value> {
    if !editor.is_header(header) {
        return None;
    }
    let (mut web, mut searched, mut only) = (SmallVec::<[Value; MAX_WEB]>::from_slice(&[phi]), 0, None);
    while let Some(&member) = web.get(searched) {
        searched += 1;
        for &incoming in Some(editor.operands(member)).filter(|operands| operands.len() <= MAX_OPERANDS)? {
            if editor.opcode(incoming) != Opcode::Phi || editor.is_forward_edge(editor.home(incoming), header) {
                if *only.get_or_insert(incoming) != incoming {
                    return None;
                }
            } else if !web.contains(&incoming) {
                if web.len() == MAX_WEB {
                    return None;
                }
                web.push(incoming);
            }
        }
    }
    only
}

pub fn bits_of_phi(editor: &Editor, phi: Term) -> KnownBits {
    let mut counts_up = false;
    let mut known = None;
    for incoming in editor.operands(phi.value).iter().map(|&incoming| editor.term(incoming)) {
        if incoming.has(Flags::NSW)
            && let Some(Recurrence { opcode: Opcode::Add | Opcode::Mul, step, .. }) =
                Recurrence::of(editor, phi.value, incoming.value)
            && editor.is_non_negative(editor.term(step))
        {
            counts_up = true;
        } else {
            known = Some(known.map_or(editor.known(incoming), |so_far| editor.known(incoming).either(so_far)));
        }
    }
    match known {
        Some(known) if !counts_up => known,
        Some(start) if !start.possible.is_negative() => {
            KnownBits { sure: Int::new(phi.ty, 0), possible: Int::signed_max(phi.ty) }
        }
        _ => KnownBits::unknown(phi.ty),
    }
}

/// C's truth values are `int`s. If comparisons make them, the phi can choose among those instead.
fn narrow_to_bool(editor: &mut Editor, block: Block, phi: Term) -> Option<Value> {
    let is_widened = |term: Term| term.opcode == Opcode::ZExt && editor.operand(term, 0).is_bool();
    let incoming = editor.collect(editor.operands(phi.value).iter().map(|&incoming| editor.term(incoming)));
    let only_tested = editor.users(phi.value).all(|user| editor.ty(user) == Type::I1);
    if !only_tested || !incoming.iter().all(|&term| term.int().is_some() || is_widened(term)) {
        return None;
    }
    let mut truths = editor.list();
    truths.extend(incoming.iter().map(|&term| match term.int() {
        Some(number) => editor.function.bool(number == 1),
        None => editor.operand(term, 0).value,
    }));
    let narrow = editor.add_phi(block, Type::I1, &truths);
    editor.cursor = editor.first_insertion_point(block);
    editor.did("phi of truth values");
    Some(editor.convert(Opcode::ZExt, narrow, phi.ty))
}

/// Rust keeps its truth values in bytes. A phi that is only truncated chooses among the narrow values instead, if most
/// of its operands were widened for it.
pub fn narrow_phi(editor: &mut Editor, truncation: Term, phi: Term) -> Option<Value> {
    let (block, narrow) = (editor.home(phi.value), truncation.ty);
    if !narrow.is_int()
        || editor.is_header(block)
        || !editor.has_one_use(phi)
        || editor.operands(phi.value).len() > MAX_OPERANDS
    {
        return None;
    }
    let incoming = editor.collect(editor.operands(phi.value).iter().map(|&incoming| editor.term(incoming)));
    let is_widened =
        |term: Term| matches!(term.opcode, Opcode::ZExt | Opcode::SExt) && editor.operand(term, 0).ty == narrow;
    let widened = incoming.iter().filter(|&&term| is_widened(term)).count();
    let others = incoming.iter().filter(|&&term| !is_widened(term) && !term.opcode.is_constant()).count();
    if others > widened || incoming.iter().any(|term| term.opcode.is_terminator()) {
        return None;
    }
    let mut values = editor.list();
    for (edge, &term) in incoming.iter().enumerate() {
        // Edges from one block carry the same value.
        let sources = editor.predecessors(block);
        let twin = sources[..edge].iter().position(|&earlier| earlier == sources[edge]).map(|twin| values[twin]);
        editor.cursor = editor.terminator(sources[edge]);
        values.push(twin.unwrap_or_else(|| editor.convert(Opcode::Trunc, term.value, narrow)));
    }
    editor.revisit_block(block);
    editor.did("narrowed phi");
    Some(editor.add_phi(block, narrow, &values))
}
