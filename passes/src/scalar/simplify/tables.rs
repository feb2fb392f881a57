//! Turns a switch that only chooses constants into selections, arithmetic or a load from a table.

use heddle_plugin::{Access, Block, Inst, List, Opcode, Pointer, SymbolFlags, Type, Value, Variable};
use xxhash_rust::xxh3::Xxh3;

use super::Simplifier;
use super::editing::has_known_bits;
use super::rules::language::*;
use super::rules::{Test, membership};
use crate::fold::Int;
use crate::interval::Interval;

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

impl<'s> Simplifier<'_, 's> {
    pub(super) fn tabulate_switch(&mut self, block: Block) -> bool {
        let switch = self.term(self.terminator(block));
        if switch.opcode != Opcode::Switch {
            return false;
        }
        if !self.is_swept {
            // Its cases are not simple yet.
            self.revisit_block(block);
            return false;
        }
        self.cursor = switch.value;
        match self.choice(block, self.operand(switch, 0)) {
            Some(choice) if choice.cases.len() <= MAX_SELECTIONS => self.choose_by_selection(&choice),
            Some(choice) => self.is_late && self.choose_by_table(&choice),
            None => false,
        }
    }

    /// The first block after a switch's edge that is more than a jump, and the edge into it.
    fn destination(&self, block: Block, successor: usize) -> (Block, usize) {
        let next = self.successors(block)[successor];
        match self.jump_target(next).filter(|_| self.is_bare(next) && !self.info[next].is_header) {
            Some(join) => (join, self.predecessor_index(next, 0)),
            None => (next, self.predecessor_index(block, successor)),
        }
    }

    fn choice(&self, block: Block, selector: Term) -> Option<Choice<'s>> {
        let (join, _) = self.destination(block, (self.successors(block).len() > 1).then_some(1)?);
        let phis = self.phis(join).count();
        if !has_known_bits(selector.ty) || phis == 0 || self.info[join].is_header {
            return None;
        }
        let edge = |successor| Some(self.destination(block, successor)).filter(|it| it.0 == join).map(|it| it.1);
        let mut cases = self.list();
        for (index, (number, _)) in self.cases(block).enumerate() {
            cases.push((number, edge(index + 1)?));
        }
        let is_constant_on = |phi: Value, edge: usize| self.is_entry(self.term(self.operands(phi)[edge]));
        let is_uniform =
            |phi: Value| cases.iter().all(|case| self.operands(phi)[case.1] == self.operands(phi)[cases[0].1]);
        let varying = self.collect(self.phis(join).filter(|&phi| !is_uniform(phi)));
        if varying.len() > MAX_TABLES
            || !varying.iter().all(|&phi| cases.iter().all(|case| is_constant_on(phi, case.1)))
        {
            return None;
        }
        let is_like_a_case = |&edge: &usize| {
            self.phis(join).all(|phi| {
                let [value, first] = [edge, cases[0].1].map(|edge| self.operands(phi)[edge]);
                value == first || is_constant_on(phi, edge) && is_constant_on(phi, cases[0].1)
            })
        };
        let default = edge(0).filter(is_like_a_case);
        Some(Choice { block, selector, join, cases, default })
    }

    /// Whether a value can stand in a table.
    fn is_entry(&self, value: Term) -> bool {
        is_word(value.ty)
            && (value.opcode == Opcode::Const
                || value.opcode == Opcode::Address && !self.symbol_info(value.address().0).is_thread_local())
    }

    fn choose_by_selection(&mut self, choice: &Choice) -> bool {
        let Some(default) = choice.default else { return false };
        let phis = self.collect(self.phis(choice.join));
        if phis.iter().any(|&phi| self.ty(phi).is_float()) {
            return false;
        }
        let mut results = self.collect(phis.iter().map(|&phi| self.operands(phi)[default]));
        for &(number, edge) in &choice.cases {
            let matches = term!(self, Type::I1; (ICmp[Eq] {choice.selector} number)).value;
            for (&phi, result) in phis.iter().zip(&mut results) {
                *result = self.insert(Inst::new(Select, self.ty(phi)), &[matches, self.operands(phi)[edge], *result]);
            }
        }
        self.set_jump(choice.block, choice.join);
        let edge = self.predecessor_index(choice.block, 0);
        phis.iter().zip(results).for_each(|(&phi, result)| self.set_operand(phi, edge, result));
        self.revisit_block(choice.join);
        self.did("switch to selections")
    }

    fn choose_by_table(&mut self, choice: &Choice) -> bool {
        let &Choice { block, selector, join, .. } = choice;
        let numbers = || choice.cases.iter().map(|case| case.0);
        let (Some(first), Some(last)) =
            (numbers().min_by_key(|it| it.signed()), numbers().max_by_key(|it| it.signed()))
        else {
            return false;
        };
        let (passing, count) = (Interval { first, last }, choice.cases.len() as u64);
        let default = self.successors(block)[0];
        let is_total = self.is_dead_end(default);
        let Some(filler) = choice.default.or((is_total || passing.span() < count).then_some(choice.cases[0].1)) else {
            return false;
        };
        if passing.span() >= MAX_SPARSENESS * count {
            return false;
        }
        let mut edges = self.collect(std::iter::repeat_n(filler, passing.span().bits as usize + 1));
        choice.cases.iter().for_each(|&(number, edge)| edges[(number - first).bits as usize] = edge);

        let is_inside = membership(self, Test { subject: selector, passing }, true);
        let index = term!(self, Type::I64; (ZExt (Sub selector first)));
        let phis = self.collect(self.phis(join));
        let columns = self
            .collect(phis.iter().map(|&phi| self.collect(edges.iter().map(|&it| self.term(self.operands(phi)[it])))));
        let lookup = self.add_block_after(block);
        self.cursor = self.function.set_jump(lookup, join);
        for (&phi, column) in phis.iter().zip(&columns) {
            let result = self.look_up(column, index);
            self.set_operand(phi, self.predecessor_index(lookup, 0), result);
        }
        self.set_branch(block, is_inside.value, [lookup, default], None);
        self.did("switch to a table")
    }

    /// Builds `entries[index]`.
    fn look_up(&mut self, entries: &[Term], index: Term) -> Value {
        let ty = entries[0].ty;
        if entries.iter().all(|&entry| entry == entries[0]) {
            return entries[0].value;
        }
        if !ty.is_int() {
            return self.load_entry(entries, ty, index);
        }
        let numbers = self.collect(entries.iter().filter_map(|entry| entry.int()));
        let step = numbers[1] - numbers[0];
        if numbers.windows(2).all(|pair| pair[1] - pair[0] == step) {
            return term!(self, ty; (Add (Mul (ZExt index) step) {numbers[0]})).value;
        }
        let width = numbers.iter().map(|number| u64::from(64 - number.bits.leading_zeros())).max().unwrap_or(1);
        if width.next_power_of_two() * numbers.len() as u64 <= 64 {
            let stride = width.next_power_of_two();
            let packed = Int::new(Type::I64, numbers.iter().rev().fold(0, |packed, it| packed << stride | it.bits));
            return term!(self, ty; (ZExt (And (LShr packed (Mul index stride)) {(1u64 << width) - 1}))).value;
        }
        let stored = Type::int(width.next_power_of_two().max(8) as u32);
        let loaded = self.load_entry(entries, stored, index);
        term!(self, ty; (ZExt {self.term(loaded)})).value
    }

    fn load_entry(&mut self, entries: &[Term], stored: Type, index: Term) -> Value {
        let size = stored.store_size();
        let (mut bytes, mut pointers) = (Vec::new(), Vec::new());
        // The name follows from the contents alone, so it is the same in every function, cached or not.
        let mut hash = Xxh3::with_seed(size);
        for entry in entries {
            if entry.opcode == Opcode::Address {
                let (target, addend) = entry.address();
                hash.update(format!("{}:{}{addend:+};", bytes.len(), self.symbol_name(target)).as_bytes());
                pointers.push(Pointer { offset: bytes.len() as u64, target, addend });
            }
            bytes.extend(&entry.int().map_or(0, |number| number.bits).to_le_bytes()[..size as usize]);
        }
        hash.update(&bytes);
        let mut name = format!("switch.table.{:016x}", hash.digest());
        while self.find_symbol(&name).is_some() {
            name.push('_');
        }
        let table = Variable::new(&name, bytes.len() as u64, size as u32).bytes(&bytes).pointers(&pointers);
        let table = self.function.add_variable(&table.flags(SymbolFlags::CONSTANT | SymbolFlags::UNNAMED_ADDRESS));
        let table = self.function.address(table, 0);
        let address = term!(self, Type::PTR; (PtrAdd[Scale(size), IN_BOUNDS] {self.term(table)} index));
        self.insert(Inst::new(Opcode::Load, stored).with_access(Access::aligned(size)), &[address.value])
    }
}
