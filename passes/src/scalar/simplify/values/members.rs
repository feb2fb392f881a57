//! Members of aggregates and lanes of vectors that are taken out of what they were just put into.

use heddle_plugin::toolkit::{fold, has_known_bits};
use heddle_plugin::{Inst, Opcode, Value};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// How many insertions are looked through.
const MAX_CHAIN: usize = 32;

pub fn simplify_members(editor: &mut Editor, term: Term) -> Option<Value> {
    match term.opcode {
        Opcode::ExtractValue | Opcode::ExtractElement => {
            let (whole, index) = (editor.operand(term, 0), member_index(editor, term)?);
            find_member(editor, whole, index).or_else(|| take_apart(editor, term, whole, index))
        }
        Opcode::InsertValue | Opcode::InsertElement => reassembled(editor, term),
        Opcode::Bitcast if editor.operand(term, 0).opcode == Opcode::Bitcast => {
            Some(editor.convert(Opcode::Bitcast, editor.operand(editor.operand(term, 0), 0).value, term.ty))
        }
        _ => None,
    }
}

/// Which member an extraction or insertion concerns.
fn member_index(editor: &Editor, term: Term) -> Option<u64> {
    match term.opcode {
        Opcode::ExtractValue | Opcode::InsertValue => Some(term.imm),
        _ => editor.const_bits(*editor.operands(term.value).last()?),
    }
}

fn find_member(editor: &mut Editor, mut whole: Term, mut index: u64) -> Option<Value> {
    for _ in 0..MAX_CHAIN {
        whole = match whole.opcode {
            Opcode::InsertValue | Opcode::InsertElement if member_index(editor, whole)? == index => {
                return Some(editor.operand(whole, 1).value);
            }
            Opcode::InsertValue | Opcode::InsertElement => editor.operand(whole, 0),
            Opcode::Shuffle => {
                let lane = editor.function.const_member(editor.operand(whole, 2).value, index)?;
                let (lane, lanes) = (editor.const_bits(lane)?, editor.operand(whole, 0).ty.member_count());
                index = lane % lanes;
                editor.operand(whole, usize::from(lane >= lanes))
            }
            _ => return editor.function.const_member(whole.value, index),
        };
    }
    None
}

/// Computes one member alone, where nothing needs the others or each is at hand.
fn take_apart(editor: &mut Editor, extraction: Term, whole: Term, index: u64) -> Option<Value> {
    if whole.opcode.is_overflowing() && index == 0 && editor.has_one_use(whole) {
        let plain = Inst::new(fold::without_overflow(whole.opcode).0, extraction.ty);
        return Some(editor.insert(plain, &editor.operand_array::<2>(whole.value)));
    }
    if whole.opcode.is_overflowing() && index == 1 && cannot_overflow(editor, whole) {
        return Some(editor.function.bool(false));
    }
    let is_only_taken_apart = || editor.users(whole.value).all(|user| editor.opcode(user) == Opcode::ExtractValue);
    if whole.opcode != Opcode::Phi
        || editor.operands(whole.value).len().max(editor.use_count(whole.value)) > MAX_CHAIN
        || !is_only_taken_apart()
    {
        return None;
    }
    let block = editor.home(whole.value);
    let mut members = editor.list();
    for edge in 0..editor.predecessors(block).len() {
        members.push(find_member(editor, editor.operand(whole, edge), index).unwrap_or(Value::NONE));
    }
    // One that is not at hand is taken out on its edge. Round a loop that might go on for ever.
    let can_extract = |edge: usize| {
        let source = editor.predecessors(block)[edge];
        editor.is_forward_edge(source, block) && editor.jump_target(source).is_some()
    };
    let missing = editor.collect((0..members.len()).filter(|&edge| members[edge] == Value::NONE));
    if missing.len() == members.len() || !missing.iter().all(|&edge| can_extract(edge)) {
        return None;
    }
    for edge in missing {
        editor.cursor = editor.terminator(editor.predecessors(block)[edge]);
        members[edge] = editor.insert(extraction.inst, &[editor.operand(whole, edge).value]);
    }
    editor.revisit_block(block);
    Some(editor.add_phi(block, extraction.ty, &members))
}

/// Whether known bits show that an overflowing operation never does.
fn cannot_overflow(editor: &Editor, operation: Term) -> bool {
    let ((left, right), (opcode, is_signed)) = (editor.pair(operation), fold::without_overflow(operation.opcode));
    if !has_known_bits(left.ty) || is_signed && !(editor.is_non_negative(left) && editor.is_non_negative(right)) {
        return false;
    }
    let (left, right) = (editor.known(left), editor.known(right));
    match opcode {
        Opcode::Add => left.possible.checked_add(right.possible, is_signed).is_some(),
        Opcode::Mul => left.possible.checked_mul(right.possible, is_signed).is_some(),
        _ => is_signed || right.possible <= left.sure.bits,
    }
}

/// The value whose members a chain of insertions only puts back in their places.
fn reassembled(editor: &Editor, mut insertion: Term) -> Option<Value> {
    let (ty, mut original) = (insertion.ty, None);
    for index in (0..ty.member_count()).rev().take(MAX_CHAIN) {
        let is_insertion = matches!(insertion.opcode, Opcode::InsertValue | Opcode::InsertElement);
        let member = is_insertion.then(|| editor.operand(insertion, 1))?;
        let is_extraction = matches!(member.opcode, Opcode::ExtractValue | Opcode::ExtractElement);
        let source = is_extraction.then(|| editor.operand(member, 0)).filter(|source| source.ty == ty)?;
        if *original.get_or_insert(source) != source
            || [insertion, member].map(|it| member_index(editor, it)) != [Some(index); 2]
        {
            return None;
        }
        insertion = editor.operand(insertion, 0);
        if index == 0 || insertion == source {
            return Some(source.value);
        }
    }
    None
}
