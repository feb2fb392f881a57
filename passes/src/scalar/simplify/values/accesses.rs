//! Words that are put together from bytes or stored piece by piece: one wider access, a byte swap, or both.

use heddle_plugin::toolkit::has_known_bits;
use heddle_plugin::{Effects, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::{Graph, Term};

const DEPTH: u32 = 10;
/// How far above the result its loads may stand.
const MAX_DISTANCE: usize = 64;
/// How far apart two stores may stand.
const MAX_GAP: usize = 12;

/// One byte of a value, counted from the lowest.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Byte {
    of: Value,
    index: u8,
}

/// Where each byte of a word comes from. `None` is zero.
type Sources = [Option<Byte>; 8];

/// Whether the bytes are neighbours in one value, going up (1) or down (-1).
fn is_run(bytes: &[Byte], step: i8) -> bool {
    bytes.windows(2).all(|pair| pair[1] == Byte { index: pair[0].index.wrapping_add_signed(step), ..pair[0] })
}

#[inline]
pub fn assemble_bytes(editor: &mut Editor, root: Term, left: Term, right: Term) -> Option<Value> {
    let is_placed = |side: Term| matches!(side.opcode, Opcode::Shl | Opcode::LShr | Opcode::And);
    let is_candidate = has_known_bits(root.ty)
        && (is_placed(left) || is_placed(right) || left.opcode == root.opcode && right.opcode == Opcode::ZExt)
        && editor.possible(left) & editor.possible(right) == 0;
    if is_candidate { replace_assembly(editor, root) } else { None }
}

fn replace_assembly(editor: &mut Editor, root: Term) -> Option<Value> {
    let sources = sources_of_operation(editor, root, DEPTH)?;
    let (start, end) = (sources.iter().position(Option::is_some)?, sources.iter().rposition(Option::is_some)? + 1);
    let bytes: SmallVec<[Byte; 8]> = sources[start..end].iter().copied().collect::<Option<_>>()?;
    if !matches!(bytes.len(), 2 | 4 | 8) {
        return None;
    }
    let ty = Type::int(8 * bytes.len() as u32);

    let word = if is_run(&bytes, -1) { cut_out(editor, &bytes, ty) } else { load_together(editor, root, &bytes, ty)? };
    editor.did("assembled bytes");
    let (word, shift) = (editor.convert(Opcode::ZExt, word, root.ty), editor.function.bits(root.ty, 8 * start as u64));
    Some(editor.insert(Inst::new(Opcode::Shl, root.ty), &[word, shift]))
}

/// The word that a [run](is_run) of bytes makes.
fn cut_out(editor: &mut Editor, bytes: &[Byte], ty: Type) -> Value {
    let (whole, lowest) = (bytes[0].of, bytes[0].index.min(bytes[bytes.len() - 1].index));
    let shift = editor.function.bits(editor.ty(whole), 8 * u64::from(lowest));
    let shifted = editor.insert(Inst::new(Opcode::LShr, editor.ty(whole)), &[whole, shift]);
    let word = editor.convert(Opcode::Trunc, shifted, ty);
    if lowest == bytes[0].index { word } else { editor.insert(Inst::new(Opcode::ByteSwap, ty), &[word]) }
}

/// Joins a store and the one before it, if they put constants or two halves of one word side by side.
pub fn merge_stores(editor: &mut Editor, later: Term) {
    let ty = editor.operand(later, 1).ty;
    if !matches!(ty, Type::I8 | Type::I16 | Type::I32) || !later.is_plain_access() {
        return;
    }
    let mut above = std::iter::successors(editor.previous(later.value), |&value| editor.previous(value)).take(MAX_GAP);
    let Some(earlier) = above.find(|&value| !editor.is_speculatable(value)).map(|value| editor.term(value)) else {
        return;
    };
    if earlier.opcode != Opcode::Store || editor.operand(earlier, 1).ty != ty || !earlier.is_plain_access() {
        return;
    }
    let [(base, offset), (other_base, other_offset)] =
        [earlier, later].map(|it| split_offset(editor, editor.operand(it, 0)));
    if base != other_base || offset.abs_diff(other_offset) != ty.store_size() {
        return;
    }
    let [low, high] = if offset < other_offset { [earlier, later] } else { [later, earlier] };
    editor.cursor = later.value;
    if let Some(word) = concatenate(editor, editor.operand(low, 1), editor.operand(high, 1)) {
        let store = low.with_access(low.access().at_offset(0));
        editor.insert(store, &[editor.operand(low, 0).value, word]);
        editor.erase(earlier.value);
        editor.erase(later.value);
        editor.did("merged stores");
    }
}

/// The word with these two halves, if it costs no more than they do.
fn concatenate(editor: &mut Editor, low: Term, high: Term) -> Option<Value> {
    let ty = Type::int(2 * low.ty.bits());
    if let (Some(low), Some(high)) = (low.int(), high.int()) {
        let word = high.zext(ty) << low.width() | low.bits;
        return editor.machine().is_immediate(word.signed()).then(|| word.intern(editor.function));
    }
    let size = low.ty.store_size() as usize;
    let halves = [sources(editor, low, DEPTH)?, sources(editor, high, DEPTH)?];
    let bytes: SmallVec<[Byte; 8]> = halves.iter().flat_map(|half| &half[..size]).copied().collect::<Option<_>>()?;
    (is_run(&bytes, 1) || is_run(&bytes, -1)).then(|| cut_out(editor, &bytes, ty))
}

fn sources(editor: &Editor, term: Term, depth: u32) -> Option<Sources> {
    let size = (has_known_bits(term.ty) && term.width().is_multiple_of(8)).then_some(term.width() / 8)?;
    let within = (depth > 0 && editor.has_one_use(term)).then(|| sources_of_operation(editor, term, depth - 1));
    Some(within.flatten().unwrap_or_else(|| {
        std::array::from_fn(|index| (index < size as usize).then_some(Byte { of: term.value, index: index as u8 }))
    }))
}

fn sources_of_operation(editor: &Editor, term: Term, depth: u32) -> Option<Sources> {
    use Opcode as O;
    let size = term.width().is_multiple_of(8).then_some(term.width() as usize / 8)?;
    if !matches!(term.opcode, O::Or | O::Add | O::Xor | O::And | O::Shl | O::LShr | O::ZExt | O::Trunc | O::ByteSwap) {
        return None;
    }
    let number = || editor.operand(term, 1).int().map(|number| number.bits);
    let distance = || number().filter(|&bits| bits.is_multiple_of(8) && bits < 64).map(|bits| bits as usize / 8);
    let from = sources(editor, editor.operand(term, 0), depth)?;
    let mut result: Sources = match term.opcode {
        O::ZExt | O::Trunc => from,
        O::ByteSwap => std::array::from_fn(|index| from[(size - 1).checked_sub(index)?]),
        O::Shl => distance().map(|by| std::array::from_fn(|index| from[index.checked_sub(by)?]))?,
        O::LShr => distance().map(|by| std::array::from_fn(|index| *from.get(index + by)?))?,
        O::And => {
            let mask = Some(number()?.to_le_bytes()).filter(|mask| mask.iter().all(|byte| matches!(byte, 0 | 255)))?;
            std::array::from_fn(|index| from[index].filter(|_| mask[index] != 0))
        }
        _ => {
            let other = sources(editor, editor.operand(term, 1), depth)?;
            let are_disjoint = from.iter().zip(&other).all(|(left, right)| left.is_none() || right.is_none());
            are_disjoint.then(|| std::array::from_fn(|index| from[index].or(other[index])))?
        }
    };
    result[size..].fill(None);
    Some(result)
}

/// A pointer as a base and a constant offset.
fn split_offset(editor: &mut Editor, pointer: Term) -> (Value, i64) {
    match pointer.opcode {
        Opcode::Address => (editor.function.address(pointer.address().0, 0), pointer.address().1.into()),
        Opcode::PtrAdd if let Some(index) = editor.operand(pointer, 1).int() => {
            (editor.operand(pointer, 0).value, (index * pointer.imm).signed())
        }
        _ => (pointer.value, 0),
    }
}

/// One load for bytes that come from neighbouring addresses, in either order.
fn load_together(editor: &mut Editor, root: Term, bytes: &[Byte], ty: Type) -> Option<Value> {
    let mut places = editor.list();
    for byte in bytes {
        let load = editor.term(byte.of);
        if load.opcode != Opcode::Load || !load.is_plain_access() || !editor.has_one_use(load) {
            return None;
        }
        let (base, offset) = split_offset(editor, editor.operand(load, 0));
        places.push((base, offset.wrapping_add(byte.index.into())));
    }
    let runs = |step| places.windows(2).all(|pair| pair[1] == (pair[0].0, pair[0].1.wrapping_add(step)));
    let is_swapped = if runs(1) { false } else { runs(-1).then_some(true)? };
    let lowest = if is_swapped { bytes[bytes.len() - 1] } else { bytes[0] };
    let last_load = last_of_undisturbed(editor, root.value, bytes).filter(|_| lowest.index == 0)?;

    let first = editor.term(lowest.of);
    editor.cursor = editor.next(last_load)?;
    let load = Inst::new(Opcode::Load, ty).with_access(first.access().at_offset(0));
    let word = editor.insert(load, &[editor.operand(first, 0).value]);
    editor.function.inherit_items(word, &editor.collect(bytes.iter().map(|byte| byte.of)));
    editor.cursor = root.value;
    Some(if is_swapped { editor.insert(Inst::new(Opcode::ByteSwap, ty), &[word]) } else { word })
}

/// The last of the loads that give these bytes, if all stand shortly before `root` with no write among them.
fn last_of_undisturbed(editor: &Editor, root: Value, bytes: &[Byte]) -> Option<Value> {
    let (mut last, mut missing) = (None, bytes.len());
    for value in std::iter::successors(editor.previous(root), |&value| editor.previous(value)).take(MAX_DISTANCE) {
        let found = bytes.iter().filter(|byte| byte.of == value).count();
        if found > 0 {
            (last, missing) = (last.or(Some(value)), missing - found);
        } else if last.is_some() && editor.effects(value).contains(Effects::WRITES) {
            break;
        }
        if missing == 0 {
            return last;
        }
    }
    None
}
