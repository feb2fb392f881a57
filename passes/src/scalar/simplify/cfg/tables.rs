//! Turns a switch that only chooses constants into selections, arithmetic or a load from a table.

use heddle_plugin::toolkit::fold::Int;
use heddle_plugin::toolkit::{Interval, has_known_bits};
use heddle_plugin::{Access, Block, Inst, List, Opcode, Pointer, SymbolFlags, Type, Value, Variable};
use xxhash_rust::xxh3::Xxh3;

use super::switches;
use crate::scalar::simplify::editor::Editor;
use crate::scalar::simplify::rules::language::*;
use crate::scalar::simplify::rules::{Test, membership};

/// Up to this many cases become selections.
const MAX_SELECTIONS: usize = 2;
/// A table has at most this many entries for each case.
const MAX_SPARSENESS: u64 = 8;
const MAX_TABLES: usize = 4;

/// A switch whose cases all lead to one join with nothing on the way.
struct Choice<'s> {
    block: Block,
    selector: Term,
    join: Block,
    /// Each case, with its edge into the join.
    cases: List<'s, (Int, usize)>,
    /// The default's edge into the join, if it is like a case.
    default: Option<usize>,
}

pub fn tabulate_switch(editor: &mut Editor, block: Block) -> bool {
    let switch = editor.term(editor.terminator(block));
    editor.cursor = switch.value;
    match choice(editor, block, editor.operand(switch, 0)) {
        Some(choice) if choice.cases.len() <= MAX_SELECTIONS => choose_by_selection(editor, &choice),
        Some(choice) if editor.is_late() => choose_by_table(editor, &choice),
        _ => false,
    }
}

/// The first block after a switch's edge that is more than a jump, and the edge into it.
fn destination(editor: &Editor, block: Block, successor: usize) -> (Block, usize) {
    let next = editor.successors(block)[successor];
    match editor.jump_target(next).filter(|_| editor.is_bare(next) && !editor.is_header(next)) {
        Some(join) => (join, editor.predecessor_index(next, 0)),
        None => (next, editor.predecessor_index(block, successor)),
    }
}

fn choice<'s>(editor: &Editor<'_, 's>, block: Block, selector: Term) -> Option<Choice<'s>> {
    let (join, _) = destination(editor, block, (editor.successors(block).len() > 1).then_some(1)?);
    let phis = editor.phis(join).count();
    if !has_known_bits(selector.ty) || phis == 0 || editor.is_header(join) {
        return None;
    }
    let edge = |successor| Some(destination(editor, block, successor)).filter(|it| it.0 == join).map(|it| it.1);
    let mut cases = editor.list();
    for (index, (number, _)) in switches::cases(editor, block).enumerate() {
        cases.push((number, edge(index + 1)?));
    }
    let is_constant_on = |phi: Value, edge: usize| is_entry(editor, editor.term(editor.operands(phi)[edge]));
    let is_uniform =
        |phi: Value| cases.iter().all(|case| editor.operands(phi)[case.1] == editor.operands(phi)[cases[0].1]);
    let varying = editor.collect(editor.phis(join).filter(|&phi| !is_uniform(phi)));
    if varying.len() > MAX_TABLES || !varying.iter().all(|&phi| cases.iter().all(|case| is_constant_on(phi, case.1))) {
        return None;
    }
    let is_like_a_case = |&edge: &usize| {
        editor.phis(join).all(|phi| {
            let [value, first] = [edge, cases[0].1].map(|edge| editor.operands(phi)[edge]);
            value == first || is_constant_on(phi, edge) && is_constant_on(phi, cases[0].1)
        })
    };
    let default = edge(0).filter(is_like_a_case);
    Some(Choice { block, selector, join, cases, default })
}

/// Whether a value can stand in a table.
fn is_entry(editor: &Editor, value: Term) -> bool {
    is_word(value.ty)
        && (value.opcode == Opcode::Const
            || value.opcode == Opcode::Address && !editor.symbol_info(value.address().0).is_thread_local())
}

fn choose_by_selection(editor: &mut Editor, choice: &Choice) -> bool {
    let Some(default) = choice.default else { return false };
    let phis = editor.collect(editor.phis(choice.join));
    if phis.iter().any(|&phi| editor.ty(phi).is_float()) {
        return false;
    }
    let mut results = editor.collect(phis.iter().map(|&phi| editor.operands(phi)[default]));
    for &(number, edge) in &choice.cases {
        let matches = term!(editor, Type::I1; (ICmp[Eq] {choice.selector} number)).value;
        for (&phi, result) in phis.iter().zip(&mut results) {
            *result = editor.insert(Inst::new(Select, editor.ty(phi)), &[matches, editor.operands(phi)[edge], *result]);
        }
    }
    editor.set_jump(choice.block, choice.join);
    let edge = editor.predecessor_index(choice.block, 0);
    for (&phi, result) in phis.iter().zip(results) {
        editor.set_operand(phi, edge, result);
    }
    editor.revisit_block(choice.join);
    editor.did("switch to selections")
}

fn choose_by_table(editor: &mut Editor, choice: &Choice) -> bool {
    let &Choice { block, selector, join, .. } = choice;
    let numbers = || choice.cases.iter().map(|case| case.0);
    let (Some(first), Some(last)) = (numbers().min_by_key(|it| it.signed()), numbers().max_by_key(|it| it.signed()))
    else {
        return false;
    };
    let (passing, count) = (Interval { first, last }, choice.cases.len() as u64);
    let default = editor.successors(block)[0];
    let is_total = editor.is_dead_end(default);
    let Some(filler) = choice.default.or((is_total || passing.span() < count).then_some(choice.cases[0].1)) else {
        return false;
    };
    if passing.span() >= MAX_SPARSENESS * count || editor.signature().attribute("no-jump-tables") == Some("true") {
        return false;
    }
    let mut edges = editor.collect(std::iter::repeat_n(filler, passing.span().bits as usize + 1));
    choice.cases.iter().for_each(|&(number, edge)| edges[(number - first).bits as usize] = edge);

    let is_inside = membership(editor, Test { subject: selector, passing }, true);
    let index = term!(editor, Type::I64; (ZExt (Sub selector first)));
    let phis = editor.collect(editor.phis(join));
    let columns = editor
        .collect(phis.iter().map(|&phi| editor.collect(edges.iter().map(|&it| editor.term(editor.operands(phi)[it])))));
    let lookup = editor.add_block_after(block);
    editor.cursor = editor.function.set_jump(lookup, join);
    for (&phi, column) in phis.iter().zip(&columns) {
        let result = look_up(editor, column, index);
        editor.set_operand(phi, editor.predecessor_index(lookup, 0), result);
    }
    editor.set_branch(block, is_inside.value, [lookup, default], None);
    editor.did("switch to a table")
}

/// Builds `entries[index]`.
fn look_up(editor: &mut Editor, entries: &[Term], index: Term) -> Value {
    let ty = entries[0].ty;
    if entries.iter().all(|&entry| entry == entries[0]) {
        return entries[0].value;
    }
    if !ty.is_int() {
        return load_entry(editor, entries, ty, index);
    }
    let numbers = editor.collect(entries.iter().filter_map(|entry| entry.int()));
    let step = numbers[1] - numbers[0];
    if numbers.windows(2).all(|pair| pair[1] - pair[0] == step) {
        return term!(editor, ty; (Add (Mul (ZExt index) step) {numbers[0]})).value;
    }
    let width = numbers.iter().map(|number| u64::from(64 - number.bits.leading_zeros())).max().unwrap_or(1);
    if width.next_power_of_two() * numbers.len() as u64 <= 64 {
        let stride = width.next_power_of_two();
        let packed = Int::new(Type::I64, numbers.iter().rev().fold(0, |packed, it| packed << stride | it.bits));
        return term!(editor, ty; (ZExt (And (LShr packed (Mul index stride)) {(1u64 << width) - 1}))).value;
    }
    let stored = Type::int(width.next_power_of_two().max(8) as u32);
    let loaded = load_entry(editor, entries, stored, index);
    term!(editor, ty; (ZExt {editor.term(loaded)})).value
}

fn load_entry(editor: &mut Editor, entries: &[Term], stored: Type, index: Term) -> Value {
    let size = stored.store_size();
    let (mut bytes, mut pointers) = (Vec::new(), Vec::new());
    // The name follows from the contents alone, so it is the same in every function, cached or not.
    let mut hash = Xxh3::with_seed(size);
    for entry in entries {
        if entry.opcode == Opcode::Address {
            let (target, addend) = entry.address();
            hash.update(format!("{}:{}{addend:+};", bytes.len(), editor.symbol_name(target)).as_bytes());
            pointers.push(Pointer { offset: bytes.len() as u64, target, addend });
        }
        bytes.extend(&entry.int().map_or(0, |number| number.bits).to_le_bytes()[..size as usize]);
    }
    hash.update(&bytes);
    let mut name = format!("switch.table.{:016x}", hash.digest());
    while editor.find_symbol(&name).is_some() {
        name.push('_');
    }
    let table = Variable::new(&name, bytes.len() as u64, size as u32).bytes(&bytes).pointers(&pointers);
    let table = editor.function.add_variable(&table.flags(SymbolFlags::CONSTANT | SymbolFlags::UNNAMED_ADDRESS));
    let table = editor.function.address(table, 0);
    let address = term!(editor, Type::PTR; (PtrAdd[Scale(size), IN_BOUNDS] {editor.term(table)} index));
    editor.insert(Inst::new(Opcode::Load, stored).with_access(Access::aligned(size)), &[address.value])
}
