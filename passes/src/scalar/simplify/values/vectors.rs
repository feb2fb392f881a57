//! Shuffles, insertions and extractions that undo each other, or that one of them can stand for.

use heddle_plugin::toolkit::fold;
use heddle_plugin::{Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::lanes;
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

/// A longer vector is left alone, which bounds the work on a chain of insertions.
const MAX_LANES: u32 = 64;

/// A lane of a vector; `None` for poison.
type Lane = Option<(Value, u32)>;
type Lanes = SmallVec<[Lane; 16]>;

pub fn simplify_vector(editor: &mut Editor, term: Term) -> Option<Value> {
    match term.opcode {
        Opcode::ExtractElement => simplify_extraction(editor, term),
        _ if !term.ty.is_vector() || term.ty.lanes() > MAX_LANES => None,
        Opcode::Shuffle => simplify_shuffle(editor, term),
        Opcode::InsertElement => simplify_insertions(editor, term),
        _ => lanes::apply(editor, term.value),
    }
}

/// Where one lane of a shuffle comes from.
fn source_of(editor: &Editor, shuffle: Value, lane: u32) -> Lane {
    let [first, second, mask] = editor.operand_array(shuffle);
    let chosen = match editor.opcode(mask) {
        Opcode::Zero => 0,
        Opcode::Composite => editor.const_bits(editor.function.operand(mask, lane as usize))? as u32,
        _ => return None,
    };
    let count = editor.ty(first).lanes();
    let source = if chosen < count { first } else { second };
    (editor.opcode(source) != Opcode::Poison).then_some((source, chosen % count))
}

fn simplify_shuffle(editor: &mut Editor, shuffle: Term) -> Option<Value> {
    let direct: Lanes = (0..shuffle.ty.lanes()).map(|lane| source_of(editor, shuffle.value, lane)).collect();
    let further = |&lane: &Lane| match lane? {
        (inner, index) if editor.opcode(inner) == Opcode::Shuffle => source_of(editor, inner, index),
        _ => lane,
    };
    let through: Lanes = direct.iter().map(further).collect();
    if let Some(whole) = [&direct, &through].into_iter().find_map(|lanes| as_whole(editor, shuffle.ty, lanes)) {
        return Some(whole);
    }
    // Two cheap shuffles may make a dear one. A splat never is, nor any order of a few wide lanes.
    let mut sources = through.iter().flatten();
    let &(source, lane) = sources.next()?;
    let is_cheap = sources.clone().all(|&other| other == (source, lane))
        || sources.all(|&(other, _)| other == source) && shuffle.ty.bits() >= 32 && shuffle.ty.total_bits() <= 128;
    if through != direct && is_cheap && editor.ty(source) == shuffle.ty {
        return build_shuffle(editor, shuffle.ty, &through);
    }
    for index in 0..2 {
        let operand = editor.function.operand(shuffle.value, index);
        if !editor.is_constant(operand) && !direct.iter().flatten().any(|&(source, _)| source == operand) {
            let unused = editor.function.poison(editor.ty(operand));
            editor.set_operand(shuffle.value, index, unused);
        }
    }
    None
}

/// The vector whose lanes these are, each in its place.
fn as_whole(editor: &Editor, ty: Type, lanes: &[Lane]) -> Option<Value> {
    let &(source, _) = lanes.iter().flatten().next()?;
    let is_in_place = |(lane, index): (&Lane, u32)| lane.is_none_or(|lane| lane == (source, index));
    (editor.ty(source) == ty && lanes.iter().zip(0..).all(is_in_place)).then_some(source)
}

/// A shuffle with these lanes, if they come from at most two vectors of its type.
fn build_shuffle(editor: &mut Editor, ty: Type, lanes: &[Lane]) -> Option<Value> {
    let mut sources = SmallVec::<[Value; 2]>::new();
    for &(source, _) in lanes.iter().flatten() {
        if !sources.contains(&source) {
            (sources.len() < 2 && editor.ty(source) == ty).then(|| sources.push(source))?;
        }
    }
    let mut mask = editor.list();
    for &lane in lanes {
        mask.push(match lane {
            Some((source, index)) if source == sources[0] => editor.function.int(Type::I32, index.into()),
            Some((_, index)) => editor.function.int(Type::I32, (ty.lanes() + index).into()),
            None => editor.function.poison(Type::I32),
        });
    }
    let mask = editor.function.composite(ty.with_lane(Type::I32), &mask);
    sources.resize(2, editor.function.poison(ty));
    editor.did("shuffle");
    Some(editor.insert(Inst::new(Opcode::Shuffle, ty), &[sources[0], sources[1], mask]))
}

/// The lane that an insertion or an extraction names, if it is a constant within the vector.
fn lane_named(editor: &Editor, value: Value) -> Option<u32> {
    let operands = editor.operands(value);
    let lane = editor.const_bits(operands[operands.len() - 1])?;
    (lane < editor.ty(operands[0]).lanes().into()).then_some(lane as u32)
}

/// Makes a splat, or a shuffle, of the chain of insertions that ends here.
fn simplify_insertions(editor: &mut Editor, last: Term) -> Option<Value> {
    let goes_on = |user| editor.opcode(user) == Opcode::InsertElement;
    if editor.has_one_use(last) && editor.users(last.value).all(goes_on) {
        return None;
    }
    let count = last.ty.lanes() as usize;
    let (mut inserted, mut base) = (SmallVec::<[Value; 16]>::from_elem(Value::NONE, count), last.value);
    for _ in 0..count {
        if editor.opcode(base) != Opcode::InsertElement || base != last.value && editor.use_count(base) != 1 {
            break;
        }
        let place = &mut inserted[lane_named(editor, base)? as usize];
        *place = place.some().unwrap_or(editor.function.operand(base, 1));
        base = editor.function.operand(base, 0);
    }
    if count > 2 && inserted[0] != Value::NONE && inserted.iter().all(|&scalar| scalar == inserted[0]) {
        let operands = [editor.function.poison(last.ty), inserted[0], editor.function.zero(Type::I32)];
        let first = editor.insert(Inst::new(Opcode::InsertElement, last.ty), &operands);
        return build_shuffle(editor, last.ty, &vec![Some((first, 0)); count]);
    }
    let mut lanes = Lanes::new();
    for (&scalar, index) in inserted.iter().zip(0..) {
        lanes.push(match scalar.some() {
            None => (editor.opcode(base) != Opcode::Poison).then_some((base, index)),
            Some(scalar) if editor.opcode(scalar) == Opcode::ExtractElement => {
                Some((editor.function.operand(scalar, 0), lane_named(editor, scalar)?))
            }
            Some(_) => return None,
        });
    }
    // One narrow lane is moved more cheaply than a shuffle of them all is done.
    let is_worth_it = last.ty.bits() >= 32 || inserted.iter().all(|&scalar| scalar != Value::NONE);
    as_whole(editor, last.ty, &lanes).or_else(|| is_worth_it.then(|| build_shuffle(editor, last.ty, &lanes))?)
}

/// Takes a lane from further up: through a shuffle, or by doing for it alone what nothing else needs.
fn simplify_extraction(editor: &mut Editor, extraction: Term) -> Option<Value> {
    let (vector, lane) = (editor.operand(extraction, 0), lane_named(editor, extraction.value)?);
    let extract = |editor: &mut Editor, from: Value, lane: u32| {
        let lane = editor.function.int(Type::I32, lane.into());
        editor.insert(Inst::new(Opcode::ExtractElement, editor.ty(from).lane()), &[from, lane])
    };
    if !editor.has_one_use(vector) {
        return None;
    }
    if vector.opcode == Opcode::Shuffle {
        let (source, index) = source_of(editor, vector.value, lane)?;
        return Some(extract(editor, source, index));
    }
    let operands: SmallVec<[Value; 3]> = editor.operands(vector.value).iter().copied().take(4).collect();
    let is_at_hand = |operand: Value| {
        editor.is_constant(operand)
            || editor.opcode(operand) == Opcode::InsertElement && lane_named(editor, operand) == Some(lane)
    };
    let is_simple = (vector.opcode.is_int_binary() || vector.opcode.is_float_binary())
        && !fold::is_division(vector.opcode)
        && editor.block_of(vector.value) == editor.block_of(extraction.value);
    if !is_simple || !operands.iter().copied().any(is_at_hand) {
        return None;
    }
    let scalars: SmallVec<[Value; 3]> = operands.iter().map(|&operand| extract(editor, operand, lane)).collect();
    editor.did("one lane of an operation");
    Some(editor.insert(Inst { ty: extraction.ty, ..vector.inst }, &scalars))
}
