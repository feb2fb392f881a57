//! Turns a branch whose two sides do little and meet again into `Select`s. The rules then find the minima, maxima and
//! magnitudes among those.

use heddle_plugin::toolkit::has_known_bits;
use heddle_plugin::{Block, Flags, Inst, Opcode, Value};

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::Graph;

/// How much may run on both paths, selections included, to save a branch.
const BUDGET: u32 = 5;
/// A branch that goes one way less often than this costs less than selecting does.
const LOPSIDED: f32 = 0.05;
const MAX_SELECTIONS: u32 = 3;
/// The most instructions in an arm, those that cost nothing included.
const MAX_ARM: usize = 12;
/// A block with more predecessors than this is not searched for diamonds.
pub(super) const MAX_PREDECESSORS: usize = 8;

/// One way from a branch to the join.
#[derive(Clone, Copy)]
struct Side {
    /// The block on the way, unless the edge is direct.
    arm: Option<Block>,
    /// Its index among the join's predecessors.
    edge: usize,
}

/// Collapses a diamond that ends in this join, and gives its head.
pub fn collapse_above(editor: &mut Editor, join: Block) -> Option<Block> {
    let sources = editor.predecessors(join).len();
    if sources > MAX_PREDECESSORS {
        return None;
    }
    (0..sources).find_map(|edge| collapse_at(editor, join, edge))
}

/// Collapses a diamond of which this block is an arm, and gives its head.
pub fn collapse_below(editor: &mut Editor, arm: Block) -> Option<Block> {
    let join = editor.jump_target(arm).filter(|&join| editor.predecessors(join).len() <= MAX_PREDECESSORS)?;
    collapse_at(editor, join, editor.predecessor_index(arm, 0))
}

/// Collapses the diamond or triangle whose arm ends in this edge into the join.
#[inline]
fn collapse_at(editor: &mut Editor, join: Block, edge: usize) -> Option<Block> {
    let arm = editor.predecessors(join)[edge];
    let is_short = || editor.previous(editor.terminator(arm)).is_none_or(|last| editor.opcode(last) != Opcode::Call);
    let head = editor.sole_predecessor(arm).filter(|_| editor.jump_target(arm).is_some() && is_short())?;
    if collapse(editor, head, arm, join) { Some(head) } else { None }
}

fn collapse(editor: &mut Editor, head: Block, arm: Block, join: Block) -> bool {
    let branch = editor.term(editor.terminator(head));
    if branch.opcode != Opcode::Branch || !editor.is_forward_edge(head, arm) {
        return false;
    }
    let (Some(yes), Some(no)) = (side(editor, head, 0, join), side(editor, head, 1, join)) else { return false };
    let condition = editor.operand(branch, 0).value;
    // A branch that the program calls lopsided is predicted well, and nearly free.
    let is_lopsided = |first: f32| first.min(1.0 - first) < LOPSIDED;
    let budget = if branch.probability().is_some_and(is_lopsided) { 0 } else { BUDGET };
    if editor.is_constant(condition) || cost(editor, join, condition, [yes, no]).is_none_or(|cost| cost > budget) {
        return false;
    }
    let stores = twin_stores(editor, [yes, no]);

    editor.cursor = branch.value;
    for arm in [yes.arm, no.arm].into_iter().flatten() {
        while let Some(first) = editor.first(arm).filter(|_| !editor.is_bare(arm)) {
            if editor.opcode(first) == Opcode::Assume {
                editor.erase(first);
            } else {
                editor.function.move_before(first, branch.value);
            }
        }
    }
    if let Some([kept, twin]) = stores {
        let choices = [condition, editor.operands(kept)[1], editor.operands(twin)[1]];
        let stored = editor.insert(Inst::new(Opcode::Select, editor.ty(choices[1])), &choices);
        editor.function.move_before(kept, branch.value);
        editor.set_operand(kept, 1, stored);
        editor.function.replace_uses(twin, kept);
        editor.erase(twin);
    }
    let phis = editor.collect(editor.phis(join));
    let mut chosen = editor.list();
    for &phi in &phis {
        let (inst, incoming) = (editor.inst(phi), editor.operands(phi));
        let select = Inst::new(Opcode::Select, inst.ty).with_flags(inst.flags & Flags::FAST_MATH);
        chosen.push(editor.insert(select, &[condition, incoming[yes.edge], incoming[no.edge]]));
    }
    editor.set_jump(head, join);
    let edge = editor.predecessor_index(head, 0);
    for (&phi, value) in phis.iter().zip(chosen) {
        editor.set_operand(phi, edge, value);
    }
    editor.revisit_block(join);
    editor.did("diamond")
}

fn side(editor: &Editor, head: Block, successor: usize, join: Block) -> Option<Side> {
    let next = editor.successors(head)[successor];
    if next == join {
        return Some(Side { arm: None, edge: editor.predecessor_index(head, successor) });
    }
    let is_arm = editor.predecessors(next).len() == 1 && editor.label(next).is_none();
    (is_arm && editor.jump_target(next) == Some(join))
        .then(|| Side { arm: Some(next), edge: editor.predecessor_index(next, 0) })
}

/// The stores, alike but for their values, with which both arms end.
fn twin_stores(editor: &Editor, sides: [Side; 2]) -> Option<[Value; 2]> {
    let last =
        |side: Side| editor.previous(editor.terminator(side.arm?)).filter(|&it| editor.opcode(it) == Opcode::Store);
    let stores = [last(sides[0])?, last(sides[1])?];
    let [first, second] = stores.map(|store| editor.operands(store));
    let is_same =
        |first, second| editor.inst(first) == editor.inst(second) && editor.operands(first) == editor.operands(second);
    let is_one_place =
        first[0] == second[0] || editor.opcode(first[0]) == Opcode::PtrAdd && is_same(first[0], second[0]);
    let are_alike = editor.inst(stores[0]) == editor.inst(stores[1]) && editor.ty(first[1]) == editor.ty(second[1]);
    (is_one_place && are_alike && editor.inst(stores[0]).is_plain_access()).then_some(stores)
}

/// What it costs to run both sides and select, if that can be done.
fn cost(editor: &Editor, join: Block, condition: Value, [yes, no]: [Side; 2]) -> Option<u32> {
    let stores = twin_stores(editor, [yes, no]);
    let mut cost = 0;
    for arm in [yes.arm, no.arm].into_iter().flatten() {
        for (position, value) in editor.instructions_reversed(arm).enumerate().skip(1 + usize::from(stores.is_some())) {
            cost += speculation_cost(editor, value).filter(|_| cost <= BUDGET && position < MAX_ARM)?;
        }
    }
    let incoming = editor.phis(join).map(|phi| [yes, no].map(|side| editor.operands(phi)[side.edge]));
    let stored = stores.map(|stores| stores.map(|store| editor.operands(store)[1]));
    let mut selections = 0;
    for choices in incoming.chain(stored).filter(|choices| choices[0] != choices[1]) {
        selections += 1;
        if selections > MAX_SELECTIONS || !selects_cheaply(editor, condition, choices) {
            return None;
        }
    }
    Some(cost + selections)
}

pub(super) fn speculation_cost(editor: &Editor, value: Value) -> Option<u32> {
    use Opcode as O;
    let ty = editor.ty(value);
    match editor.opcode(value) {
        O::Assume => Some(0),
        O::FNeg | O::FAbs | O::FCmp => Some(1),
        _ if !has_known_bits(ty) && !ty.is_ptr() => None,
        O::Trunc | O::PtrToInt | O::IntToPtr => Some(0),
        O::Add | O::Sub | O::And | O::Or | O::Xor | O::Shl | O::LShr | O::AShr => Some(1),
        O::ZExt | O::SExt | O::PtrAdd | O::ICmp | O::Select => Some(1),
        O::SMin | O::SMax | O::UMin | O::UMax | O::Abs | O::Mul => Some(2),
        _ => None,
    }
}

/// Machines select among words at no cost, but among floats only as a minimum, a maximum or a magnitude.
fn selects_cheaply(editor: &Editor, condition: Value, choices: [Value; 2]) -> bool {
    let ty = editor.ty(choices[0]);
    if !ty.is_float() {
        return has_known_bits(ty) || ty.is_ptr();
    }
    let is_compared = |choice: Value| {
        let number = if editor.opcode(choice) == Opcode::FNeg { editor.operands(choice)[0] } else { choice };
        editor.operands(condition).contains(&number)
    };
    ty.bits() <= 64 && editor.opcode(condition) == Opcode::FCmp && choices.into_iter().all(is_compared)
}
