//! Vectorises straight-line code: does in the lanes of one vector what several scalar instructions do side by side.
//!
//! This file finds *seeds*: stores to neighbouring addresses, the terms of a sum, and the like phis of a loop. From a
//! seed, [`tree`] follows the operands upwards for as long as the lanes agree. [`cost`] weighs the result, and [`emit`]
//! writes it. Nothing is scheduled: a vector instruction stands where the last of its scalars did, and [`order`] checks
//! that the others may sink that far.

mod cost;
mod emit;
mod order;
mod tree;

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::{Recurrence, fold, loop_form};
use heddle_plugin::{Attributes, Block, Flags, Function, Inst, List, Opcode, Pass, Remark, Type, Value};

use crate::analysis::sum::Sum;
use tree::{Root, Tree};

const MAX_LANES: usize = 32;
/// Fewer terms than this never pay for adding up the lanes.
const MIN_TERMS: usize = 4;
const MAX_TERMS: usize = 64;

pub fn pass() -> Pass {
    Pass::new("slp", run)
        .help("Does neighbouring scalar operations in the lanes of one vector")
        .requires(Loops::NAME)
        .cacheable()
}

fn run(function: &mut Function<'_>) {
    let attributes = function.signature().attributes();
    if function.target().vector_bits == 0 || attributes.intersects(Attributes::COLD | Attributes::STRICT_FP) {
        return;
    }
    let loops = Loops::of(function);
    let mut seeker = Seeker { tree: Tree::new(function, loops), function };
    let (mut stores, mut sums) = (seeker.function.list(), seeker.function.list());
    // Later blocks go first, as their trees reach up into the earlier ones.
    for &block in loops.blocks(LoopId::ROOT).iter().rev() {
        let function = &*seeker.function;
        stores.clear();
        sums.clear();
        for value in function.instructions(block) {
            let inst = function.inst(value);
            if inst.opcode == Opcode::Store {
                stores.push(value);
            } else if is_associative(inst) && is_last_of_sum(function, value) {
                sums.push(value);
            }
        }
        if stores.len() > 1 {
            seeker.try_stores(&stores);
        }
        sums.iter().rev().for_each(|&sum| seeker.try_sum(sum));
        if loops.is_header(block) {
            seeker.try_phis(block, loops);
        }
    }
}

/// Whether an array of these is laid out as a vector of them is.
fn is_element(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64 | Type::PTR)
}

#[inline]
fn is_associative(inst: Inst) -> bool {
    use Opcode as O;
    match inst.opcode {
        O::Add | O::Mul | O::And | O::Or | O::Xor | O::SMin | O::SMax | O::UMin | O::UMax => true,
        O::FAdd | O::FMul => inst.flags.contains(Flags::REASSOCIATE),
        _ => false,
    }
}

/// Whether a value is a partial result that only the next operation of the same sum uses.
fn is_part_of(function: &Function<'_>, value: Value, sum: Value) -> bool {
    function.opcode(value) == function.opcode(sum)
        && is_associative(function.inst(value))
        && function.use_count(value) == 1
        && function.block_of(value) == function.block_of(sum)
}

fn is_last_of_sum(function: &Function<'_>, value: Value) -> bool {
    let goes_on = |user| is_associative(function.inst(user)) && is_part_of(function, value, user);
    function.operands(value).iter().any(|&operand| is_part_of(function, operand, value))
        && is_element(function.ty(value))
        && !function.users(value).take(1).any(goes_on)
}

struct Seeker<'f, 's> {
    function: &'f mut Function<'s>,
    tree: Tree<'s>,
}

impl<'s> Seeker<'_, 's> {
    /// The numbers of lanes that are worth trying for so many scalars, from the most.
    fn widths(&self, ty: Type, count: usize) -> impl Iterator<Item = usize> + use<> {
        let bits = ty.bits() as usize;
        let most = (self.function.target().vector_bits as usize / bits).min(count).min(MAX_LANES);
        // Narrow integers are as well off in a general register.
        let least = if ty.is_float() || bits == 64 { 2 } else { (64 / bits).max(4) };
        (1..=most.max(1).ilog2()).rev().map(|log| 1 << log).filter(move |&lanes| lanes >= least)
    }

    /// Builds the tree of a seed, and emits it if it pays. Gives what stands for the seed.
    fn attempt(&mut self, root: Root<'_>) -> Option<Value> {
        let gain = self.tree.build(self.function, root).and_then(|()| cost::gain(self.function, &mut self.tree, root));
        let result = gain.map(|gain| {
            let (place, lanes) = (self.tree.nodes[0].anchor, root.scalars().len());
            let message = format_args!("vectorized {lanes} {}, which saves {gain} instructions", root.name());
            self.function.remark(Remark::Passed, place, message);
            self.function.count(root.name(), 1);
            emit::emit(self.function, &mut self.tree, root)
        });
        self.tree.clear();
        result
    }

    /// Tries groups of neighbours among some scalars, the widest first.
    fn try_groups(&mut self, scalars: &[Value], ty: Type, root: impl Fn(&[Value]) -> Root<'_>) {
        for lanes in self.widths(ty, scalars.len()) {
            let mut start = 0;
            while let Some(group) = scalars.get(start..start + lanes) {
                let are_left = group.iter().all(|&scalar| self.function.block_of(scalar).is_some());
                start += if are_left && self.attempt(root(group)).is_some() { lanes } else { lanes / 2 };
            }
        }
    }

    fn try_stores(&mut self, stores: &[Value]) {
        let function = &*self.function;
        let stored_type = |store| function.ty(function.operand(store, 1));
        let is_fit = |&&store: &&Value| function.inst(store).is_plain_access() && is_element(stored_type(store));
        if stores.len() == 2 && stored_type(stores[0]) != stored_type(stores[1]) {
            return;
        }
        let described = |(index, &store): (usize, &Value)| (Sum::of_access(function, store), index, store);
        let mut sorted = function.collect(stores.iter().filter(is_fit).enumerate().map(described));
        sorted.sort_unstable();
        let are_neighbours = |(low, _, first): &(Sum, usize, Value), (high, _, second): &(Sum, usize, Value)| {
            let ty = stored_type(*first);
            high.past(low) == Some(ty.store_size() as i64) && stored_type(*second) == ty
        };
        let mut runs = function.collect(sorted.chunk_by(are_neighbours).filter(|run| run.len() > 1));
        // The order of sums may differ between runs of the compiler; that of the stores does not.
        runs.sort_unstable_by_key(|run| std::cmp::Reverse(run[0].1));
        for run in runs {
            let stores = self.function.collect(run.iter().map(|&(_, _, store)| store));
            self.try_groups(&stores, self.function.ty(self.function.operand(stores[0], 1)), |it| Root::Stores(it));
        }
    }

    fn try_sum(&mut self, mut sum: Value) {
        while self.function.block_of(sum).is_some()
            && let Some(shorter) = self.shorten_sum(sum)
            && is_associative(self.function.inst(shorter))
        {
            sum = shorter;
        }
    }

    /// Computes some like terms of a sum in a vector. Gives the new sum.
    fn shorten_sum(&mut self, sum: Value) -> Option<Value> {
        let function = &*self.function;
        let (mut parts, mut terms, mut searched) = (function.collect([sum]), function.list(), 0);
        while let Some(&part) = parts.get(searched) {
            searched += 1;
            for &operand in function.operands(part) {
                let is_part = parts.len() < MAX_TERMS && is_part_of(function, operand, sum);
                if is_part { &mut parts } else { &mut terms }.push(operand);
            }
        }
        let like =
            |&term: &Value| terms.iter().filter(|&&other| function.opcode(other) == function.opcode(term)).count();
        if terms.iter().all(|term| like(term) < MIN_TERMS) {
            return None;
        }
        terms.sort_by_cached_key(|&term| (function.opcode(term).to_raw(), offset_read(function, term), term));
        let mut start = 0;
        let groups = terms.chunk_by(|&one, &other| function.opcode(one) == function.opcode(other));
        for length in function.collect(groups.map(<[Value]>::len)) {
            // The lanes are added up once, so several registers of terms do better than one.
            for lanes in (MIN_TERMS.ilog2()..=length.min(MAX_LANES).ilog2()).rev().map(|log| 1 << log) {
                let others: List<'_, Value> =
                    self.function.collect(terms[..start].iter().chain(&terms[start + lanes..]).copied());
                let root = Root::Sum { terms: &terms[start..start + lanes], others: &others, parts: &parts };
                if let Some(shorter) = self.attempt(root) {
                    return Some(shorter);
                }
            }
            start += length;
        }
        None
    }

    /// Tries the phis of a loop that are of one type and are updated in one way, counters aside.
    fn try_phis(&mut self, header: Block, loops: Loops<'_>) {
        let function = &*self.function;
        let Some(back) = loop_form::back_operand(function, loops, loops.innermost(header)) else {
            return;
        };
        let next = |phi| function.operand(phi, back);
        let is_counter = |phi| Recurrence::of(function, phi, next(phi)).is_some_and(|it| function.is_constant(it.step));
        let is_fit = |&phi: &Value| is_element(function.ty(phi)) && !function.ty(phi).is_ptr() && !is_counter(phi);
        let kind = |phi| (function.ty(phi).to_raw(), function.opcode(next(phi)).to_raw());
        let mut phis = function.collect(function.phis(header).filter(is_fit));
        phis.retain(|&phi| fold::is_lane_wise(function.opcode(next(phi))));
        phis.sort_by_cached_key(|&phi| (kind(phi), offset_read(function, next(phi)), phi));
        let groups = phis.chunk_by(|&one, &other| kind(one) == kind(other)).filter(|group| group.len() > 1);
        for (group, ty) in function.collect(groups.map(|group| (group, function.ty(group[0])))) {
            self.try_groups(group, ty, |it| Root::Phis(it));
        }
    }
}

/// The constant part of an address that a value is computed from, by which like values are put in order.
fn offset_read(function: &Function<'_>, mut value: Value) -> i64 {
    for _ in 0..6 {
        let leads_on = |&&operand: &&Value| {
            function.block_of(operand) == function.block_of(value) && function.opcode(operand) != Opcode::Phi
        };
        match function.opcode(value) {
            Opcode::Load => return Sum::of_access(function, value).offset,
            _ if let Some(&operand) = function.operands(value).iter().take(3).find(leads_on) => value = operand,
            _ => break,
        }
    }
    0
}
