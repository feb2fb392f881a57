//! Widens a loop's counter that is extended inside the loop.
//!
//! The flag on its update says that the counter does not wrap, so a wide counter has the same value on every trip. The
//! old one becomes a truncation of it, flagged as losing nothing, and the rules cancel that against each extension.

use heddle_plugin::{Block, Flags, Inst, IntPredicate, Opcode, Type, Value};

use super::Simplifier;
use super::editing::has_known_bits;
use super::rules::language::{Graph, Term};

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

impl Simplifier<'_, '_> {
    /// Gives no replacement for the extension: it is revisited with its new operand.
    pub(super) fn widen_counter(&mut self, extension: Term, narrow: Term) -> Option<Value> {
        let is_counter = |term: &Term| term.opcode == Opcode::Phi && self.info[self.home(term.value)].is_header;
        let phi = match narrow.opcode {
            Opcode::Phi => Some(narrow).filter(is_counter),
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl if narrow.has(Flags::NSW) => {
                [0, 1].map(|index| self.operand(narrow, index)).into_iter().find(is_counter)
            }
            _ => None,
        }?;
        // In a kernel, a 64-bit counter takes twice the registers in each lane.
        if self.triple().starts_with("spir") {
            return None;
        }
        let (header, wide) = (self.home(phi.value), extension.ty);
        let signed = Widening { header, extension: Opcode::SExt, no_wrap: Flags::NSW, wide };
        let unsigned = Widening { header, extension: Opcode::ZExt, no_wrap: Flags::NUW, wide };
        let ways = [
            (extension.opcode == Opcode::SExt || extension.has(Flags::NON_NEGATIVE)).then_some(signed),
            (extension.opcode == Opcode::ZExt && narrow == phi).then_some(unsigned),
        ];
        let way = ways.into_iter().flatten().find(|&way| has_known_bits(wide) && self.can_widen(phi, way))?;
        self.widen(phi, way);
        self.revisit(extension.value);
        None
    }

    /// An unsigned counter has no flag, but `i + 1` cannot wrap where the header has just found `i < n`.
    pub(super) fn prove_no_wrap(&mut self, update: Term, phi: Term) -> Option<Value> {
        let header = self.home(phi.value);
        let branch = self.term(self.terminator(header));
        if update.flags != Flags::NONE
            || phi.ty == Type::I64
            || !self.info[header].is_header
            || branch.opcode != Opcode::Branch
        {
            return None;
        }
        let test = Some(self.operand(branch, 0)).filter(|test| test.opcode == Opcode::ICmp)?;
        let (body, (left, right)) = (self.successors(header)[0], self.pair(test));
        let is_below = match test.int_predicate() {
            IntPredicate::Ult => left == phi,
            IntPredicate::Ugt => right == phi,
            _ => false,
        };
        if is_below && self.sole_predecessor(body).is_some() && self.plainly_dominates(body, self.home(update.value)) {
            self.function.set_flags(update.value, Flags::NUW);
            self.revisit_users(phi.value);
        }
        None
    }

    /// Whether a short search backwards from `block` shows that every path to it passes through `above`.
    fn plainly_dominates(&self, above: Block, block: Block) -> bool {
        let (mut between, mut searched) = (self.collect([above, block]), 1 + usize::from(above == block));
        while let Some(&next) = between.get(searched) {
            searched += 1;
            if !self.is_forward_edge(above, next) || between.len() + self.predecessors(next).len() > MAX_SEARCH {
                return false;
            }
            for source in self.predecessors(next) {
                if !between.contains(source) {
                    between.push(*source);
                }
            }
        }
        true
    }

    /// Whether a value that is used in the loop is defined before it.
    fn is_invariant(&self, value: Value, header: Block) -> bool {
        !self.opcode(value).is_terminator()
            && self.block_of(value).is_none_or(|home| self.is_forward_edge(home, header))
    }

    /// The step of an instruction that adds, subtracts or multiplies the phi and something invariant.
    fn step(&self, phi: Term, update: Term, way: Widening) -> Option<Value> {
        if !matches!(update.opcode, Opcode::Add | Opcode::Sub | Opcode::Mul) || !update.has(way.no_wrap) {
            return None;
        }
        let (left, right) = self.pair(update);
        let step =
            if left == phi { right } else { Some(left).filter(|_| right == phi && update.opcode.is_commutative())? };
        self.is_invariant(step.value, way.header).then_some(step.value)
    }

    fn can_widen(&self, phi: Term, way: Widening) -> bool {
        let is_signed_test = |user| self.opcode(user) == Opcode::ICmp && self.inst(user).int_predicate().is_signed();
        let keeps_order = |value| way.extension == Opcode::SExt || !self.users(value).any(is_signed_test);
        let mut incoming = self.predecessors(way.header).iter().zip(self.operands(phi.value));
        incoming.len() <= MAX_EDGES
            && self.has_forward_edge(way.header)
            && incoming.clone().any(|(&source, _)| !self.is_forward_edge(source, way.header))
            && incoming.all(|(&source, &value)| match self.is_forward_edge(source, way.header) {
                true => !self.opcode(value).is_terminator(),
                false => value == phi.value || self.step(phi, self.term(value), way).is_some() && keeps_order(value),
            })
            // Last, as each of a counter's extensions asks, and this looks at them all.
            && keeps_order(phi.value)
    }

    /// Extends a value just after its definition, which for an invariant one is outside the loop.
    fn extend(&mut self, value: Value, way: Widening) -> Value {
        self.cursor = match self.block_of(value) {
            Some(home) if self.opcode(value) == Opcode::Phi => self.first_insertion_point(home),
            Some(_) => self.next(value).expect("a terminator's result is never extended"),
            None => self.terminator(Block::ENTRY),
        };
        self.convert(way.extension, value, way.wide)
    }

    fn widen(&mut self, phi: Term, way: Widening) {
        let wide_phi = self.add_phi(way.header, way.wide, &[]);
        self.function.copy_source(wide_phi, phi.value);
        let mut widened = self.collect([(phi.value, wide_phi)]);
        for edge in 0..self.predecessors(way.header).len() {
            let incoming = self.operand(phi, edge);
            let wide = if let Some(&(_, wide)) = widened.iter().find(|pair| pair.0 == incoming.value) {
                wide
            } else if let Some(step) = self.step(phi, incoming, way) {
                let step = self.extend(step, way);
                let update = Inst::new(incoming.opcode, way.wide).with_flags(way.no_wrap);
                let update = self.function.before(incoming.value).insert(update, &[wide_phi, step]);
                self.function.copy_source(update, incoming.value);
                self.enqueue(update);
                widened.push((incoming.value, update));
                update
            } else {
                // Two edges from one block must carry the very same value.
                let earlier = self.operands(phi.value)[..edge].iter().position(|&it| it == incoming.value);
                earlier.map(|it| self.operands(wide_phi)[it]).unwrap_or_else(|| self.extend(incoming.value, way))
            };
            self.function.set_operand(wide_phi, edge, wide);
        }
        self.record_bits(wide_phi, self.bits_of_phi(self.term(wide_phi)));
        for &(narrow, wide) in widened.iter().rev() {
            self.widen_comparisons(narrow, wide, way);
            self.cursor = if narrow == phi.value { self.first_insertion_point(way.header) } else { narrow };
            let truncated = self.insert(Inst::new(Opcode::Trunc, phi.ty).with_flags(way.no_wrap), &[wide]);
            self.replace(narrow, truncated);
        }
        self.did("widened counter");
    }

    fn widen_comparisons(&mut self, narrow: Value, wide: Value, way: Widening) {
        let mut uses = self.collect(self.uses(narrow).filter(|used| self.opcode(used.user) == Opcode::ICmp));
        uses.sort_unstable_by_key(|used| used.user);
        for used in uses {
            let bound = self.operands(used.user)[1 - used.index];
            if self.is_invariant(bound, way.header) {
                let bound = self.extend(bound, way);
                self.set_operand(used.user, 1 - used.index, bound);
                self.set_operand(used.user, used.index, wide);
            }
        }
    }
}
