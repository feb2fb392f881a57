//! What each value is that one trip passes to the next: an induction, a reduction, or a value of the trip before.

use std::cmp::Ordering;

use heddle_plugin::{Flags, Inst, List, Opcode as O, Type};

use super::Verdict;
use super::affine::{Affine, Affines};
use super::body::Body;
use super::graph::{Graph, Kind, Node, NodeMap};
use super::rules::{extremum, neutral};

const CYCLE: &str = "a value that it carries from trip to trip is no induction and no reduction";

#[derive(Clone, Copy)]
pub enum Recurrence<'s> {
    /// An integer or a pointer that grows by an invariant.
    Induction(Affine<'s>),
    /// A float that does, with flags that let it be rounded otherwise.
    FloatInduction {
        step: Node,
        flags: Flags,
    },
    /// What the trip before computed, without this value's help.
    Previous(Node),
    Reduction(Reduction),
    Last(Last),
}

/// The value from the last trip on which a condition held.
#[derive(Clone, Copy)]
pub struct Last {
    pub condition: Node,
    pub value: Node,
    /// If the condition is that a record is broken, which each lane decides for itself.
    pub record: Option<Record>,
}

/// A carried value that is replaced by each candidate that beats it. Of the lanes' records the best wins, and among
/// equals the first or the last, so this is exact even for floats.
#[derive(Clone, Copy)]
pub struct Record {
    /// Its index among the carried values, and what it is compared with.
    pub holder: usize,
    candidate: Node,
    /// The minimum or maximum that gives the better of two.
    pub better: O,
    /// Whether a candidate that only equals it leaves it standing.
    pub is_strict: bool,
}

impl Record {
    /// The record that a condition says is broken, if its holder is replaced just then.
    fn broken_by(graph: &Graph<'_>, condition: Node) -> Option<Self> {
        let (test, [left, right, _]) = (graph[condition].inst, graph[condition].operands);
        if !matches!(test.opcode, O::ICmp | O::FCmp) || graph.ty(left).is_ptr() {
            return None;
        }
        let is_left =
            matches!(graph[left].kind, Kind::Carried(_)) && graph[graph.ends(left).1].inputs().contains(&right);
        let (phi, candidate) = if is_left { (left, right) } else { (right, left) };
        let Kind::Carried(holder) = graph[phi].kind else { return None };
        let holds_for = |order: Option<Ordering>| match (
            test.opcode,
            order.map(|it| if phi == left { it.reverse() } else { it }),
        ) {
            (O::FCmp, order) => test.float_predicate().holds_for(order),
            (_, order) => order.is_some_and(|order| test.int_predicate().holds_for(order)),
        };
        let is_greater = holds_for(Some(Ordering::Greater));
        let better = match test.opcode {
            _ if is_greater == holds_for(Some(Ordering::Less)) || holds_for(None) => return None,
            O::ICmp => extremum(is_greater, test.int_predicate().is_signed()),
            _ if is_greater => O::MaxNum,
            _ => O::MinNum,
        };
        let next = graph[graph.ends(phi).1];
        let is_replaced = match *next.inputs() {
            [chooser, yes, no] => next.inst.opcode == O::Select && [chooser, yes, no] == [condition, candidate, phi],
            [first, second] => {
                next.inst.opcode == better && [[phi, candidate], [candidate, phi]].contains(&[first, second])
            }
            _ => false,
        };
        let is_strict = !holds_for(Some(Ordering::Equal));
        (is_replaced && graph.varies(candidate)).then_some(Self { holder, candidate, better, is_strict })
    }

    fn of_holder(self, condition: Node) -> Recurrence<'static> {
        Recurrence::Last(Last { condition, value: self.candidate, record: Some(self) })
    }
}

/// Combines the start with a term from each trip, in any order.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub operation: O,
    pub flags: Flags,
    pub term: Node,
    /// If the terms are narrower than the result: how their total is extended, and combined with the start.
    pub extension: O,
    pub wide_operation: O,
    /// The type in which that is done, and how the result is extended if the carried value is wider still.
    pub ty: Type,
    pub outer_extension: O,
    /// If the terms are conditions: the invariant that is the result if any held.
    pub if_any: Option<Node>,
}

impl Reduction {
    fn new(operation: O, flags: Flags, term: Node, ty: Type) -> Self {
        Self {
            operation,
            flags,
            term,
            extension: O::SExt,
            wide_operation: operation,
            ty,
            outer_extension: O::SExt,
            if_any: None,
        }
    }
}

impl Recurrence<'_> {
    /// What the vector loop computes for it on each trip.
    pub fn inputs(&self) -> impl Iterator<Item = Node> + use<> {
        let pair = match *self {
            Self::Induction(_) | Self::FloatInduction { .. } => [None, None],
            Self::Previous(only) | Self::Reduction(Reduction { term: only, .. }) => [Some(only), None],
            Self::Last(Last { condition, value, .. }) => [Some(condition), Some(value)],
        };
        pair.into_iter().flatten()
    }

    /// Whether its value is known only once the vector loop has ended.
    pub fn is_deferred(&self) -> bool {
        matches!(self, Self::Reduction(_) | Self::Last(_))
    }
}

pub struct Recurrences<'s> {
    /// One for each of the body's carried values.
    pub list: List<'s, Recurrence<'s>>,
    /// The [sources](super::graph::Data::sources) that stand for the deferred ones.
    deferred: u32,
}

impl<'s> Recurrences<'s> {
    /// With `may_reorder`, floats are taken to have the flag that allows it.
    pub fn of(graph: &mut Graph<'s>, affines: &mut Affines<'s>, body: &Body<'s>, may_reorder: bool) -> Verdict<Self> {
        let mut found = Self { list: graph.list(), deferred: 0 };
        for (index, carried) in body.carried.iter().enumerate() {
            graph.origin = graph[carried.node].origin;
            let recurrence = match affines.of(graph, carried.node) {
                Some(form) => Recurrence::Induction(form),
                None => classify(graph, carried.node, may_reorder)?,
            };
            found.deferred |= u32::from(recurrence.is_deferred()) << index;
            found.list.push(recurrence);
        }
        for index in 0..found.list.len() {
            if let Recurrence::Last(Last { condition, record: Some(record), .. }) = found.list[index] {
                // Ties are settled for one condition only.
                match found.list[record.holder] {
                    Recurrence::Reduction(_) => found.list[record.holder] = record.of_holder(condition),
                    Recurrence::Last(holder) if holder.condition == condition => {}
                    _ => return Err(CYCLE),
                }
            }
        }
        let is_early = |node: Node| graph[node].sources & found.deferred == 0;
        let accesses_are_early = body.accesses.iter().all(|access| match graph.varies(access.address) {
            true => is_early(access.address) && is_early(access.mask) && is_early(access.value),
            false => found.is_known_after(graph, body, access.value),
        });
        let has_early_inputs = |recurrence: &Recurrence<'s>| match *recurrence {
            Recurrence::Last(Last { value, record: Some(_), .. }) => is_early(value),
            _ => recurrence.inputs().all(is_early),
        };
        if !accesses_are_early || !found.list.iter().all(has_early_inputs) {
            return Err("it uses a reduction's partial result");
        }
        Ok(found)
    }

    /// The deferred recurrence that a node is the next value of, or is extended to that of.
    pub fn ending_in(&self, graph: &Graph<'s>, body: &Body<'s>, node: Node) -> Option<usize> {
        (0..self.list.len()).filter(|&at| self.list[at].is_deferred()).find(|&at| {
            let next = graph.ends(body.carried[at].node).1;
            next == node || matches!(graph.opcode(next), O::ZExt | O::SExt) && graph[next].operands[0] == node
        })
    }

    /// Whether the vector loop can tell what a node was on its last trip.
    pub fn is_known_after(&self, graph: &Graph<'s>, body: &Body<'s>, node: Node) -> bool {
        graph[node].sources & self.deferred == 0 || self.ending_in(graph, body, node).is_some()
    }
}

fn classify<'s>(graph: &mut Graph<'s>, phi: Node, may_reorder: bool) -> Verdict<Recurrence<'s>> {
    let next = graph.ends(phi).1;
    if graph[next].sources & graph[phi].sources == 0 {
        return Ok(Recurrence::Previous(next));
    }
    // A `bool` is carried as a byte, and is truncated to be used.
    let narrow = if matches!(graph.opcode(next), O::ZExt | O::SExt) { graph[next].operands[0] } else { next };
    let start = graph.ends(phi).0;
    let ty = graph.ty(narrow);
    let (entry, start) = (graph.cast(O::Trunc, phi, ty), graph.cast(O::Trunc, start, ty));
    let (terms, choices) = (graph.map(None), graph.map(None));
    let mut chain = Chain { phi, entry, start, operation: None, flags: Flags::FAST_MATH, terms, choices };
    let term = chain.term(graph, narrow);
    let (Some(Some(term)), Some(operation)) = (term, chain.operation) else { return chain.as_choice(graph, next) };
    let mut flags = if graph.ty(phi).is_float() { chain.flags } else { Flags::NONE };
    if matches!(operation, O::FAdd | O::FMul) {
        if !flags.contains(Flags::REASSOCIATE) && !may_reorder {
            return Err("reordering its floating-point reduction would change the result");
        }
        flags |= Flags::REASSOCIATE;
    }
    if operation == O::FAdd && !graph.varies(term) {
        return Ok(Recurrence::FloatInduction { step: term, flags });
    }
    let outer_extension = if narrow == next { O::SExt } else { graph.opcode(next) };
    Ok(Recurrence::Reduction(Reduction { outer_extension, ..Reduction::new(operation, flags, term, ty) }))
}

/// The nodes that lead from a carried value to its next.
struct Chain<'s> {
    phi: Node,
    /// The phi and its start, in the type in which the chain computes.
    entry: Node,
    start: Node,
    /// The operation by which they accumulate, and the flags that they all have.
    operation: Option<O>,
    flags: Flags,
    terms: NodeMap<'s, Option<Option<Node>>>,
    choices: NodeMap<'s, Option<(Node, Option<Node>)>>,
}

impl<'s> Chain<'s> {
    fn holds(&self, graph: &Graph<'s>, node: Node) -> bool {
        graph[node].sources & graph[self.phi].sources != 0
    }

    /// The `x` for which a node of the chain is `phi OPERATION x`; none for the phi itself.
    fn term(&mut self, graph: &mut Graph<'s>, node: Node) -> Option<Option<Node>> {
        let data = &graph[node];
        if (data.inst.with_flags(Flags::NONE), data.operands) == (graph[self.entry].inst, graph[self.entry].operands) {
            return Some(None);
        }
        if self.terms[node].is_none() && graph[node].kind == Kind::Operation {
            self.terms[node] = Some(Some(self.find_term(graph, node)?));
        }
        self.terms[node]
    }

    fn find_term(&mut self, graph: &mut Graph<'s>, node: Node) -> Option<Node> {
        let data = graph[node];
        let (inst, [first, second, third]) = (data.inst, data.operands);
        let held = [0, 1, 2].map(|index| data.inputs().get(index).is_some_and(|&input| self.holds(graph, input)));
        let (fast_math, is_bool) = (inst.flags & Flags::FAST_MATH, inst.ty == Type::I1);
        let (operation, partial, operand) = match (inst.opcode, held) {
            (O::Select, [false, true, true]) => {
                let choices = [self.term(graph, second)?, self.term(graph, third)?];
                // An extremum of floats has no neutral term, but does not mind seeing its start again.
                let nothing = neutral(self.operation?, inst.ty).map_or(self.start, |bits| graph.int(inst.ty, bits));
                let [yes, no] = choices.map(|choice| choice.unwrap_or(nothing));
                return Some(graph.select(first, yes, no));
            }
            (O::Select, [true, false, false]) if is_bool && graph.is_zero(third) => {
                (O::And, first, graph.unary(O::Freeze, second))
            }
            (O::Select, [true, false, false]) if is_bool && graph.is_true(second) => {
                (O::Or, first, graph.unary(O::Freeze, third))
            }
            (O::Sub, [true, false, _]) => {
                let zero = graph.int(inst.ty, 0);
                (O::Add, first, graph.binary(O::Sub, zero, second))
            }
            (O::FSub, [true, false, _]) => (O::FAdd, first, graph.operation(Inst::new(O::FNeg, inst.ty), &[second])),
            (O::FMulAdd, [false, false, true]) => {
                (O::FAdd, third, graph.flagged(O::FMul, fast_math | Flags::CONTRACT, first, second))
            }
            (opcode, [true, false, false]) => (opcode, first, second),
            (opcode, [false, true, false]) => (opcode, second, first),
            _ => return None,
        };
        let is_associative = match operation {
            O::And | O::Or | O::Xor | O::Minimum | O::Maximum => true,
            O::MinNum | O::MaxNum => inst.flags.contains(Flags::NO_SIGNED_ZEROS),
            _ => !is_bool && neutral(operation, inst.ty).is_some(),
        };
        if !is_associative || *self.operation.get_or_insert(operation) != operation {
            return None;
        }
        self.flags = self.flags & fast_math;
        Some(match self.term(graph, partial)? {
            Some(earlier) => graph.flagged(operation, fast_math, earlier, operand),
            None => operand,
        })
    }

    /// The recurrence of a chain that only selects.
    fn as_choice(&mut self, graph: &mut Graph<'s>, next: Node) -> Verdict<Recurrence<'s>> {
        let Some((condition, Some(value))) = self.choice(graph, next) else {
            let condition = *graph[next].inputs().first().ok_or(CYCLE)?;
            let own = Record::broken_by(graph, condition).filter(|it| graph[self.phi].kind == Kind::Carried(it.holder));
            return own.map(|record| record.of_holder(condition)).ok_or(CYCLE);
        };
        let record = Record::broken_by(graph, condition);
        if graph.varies(value) || record.is_some() {
            return Ok(Recurrence::Last(Last { condition, value, record }));
        }
        let any = Reduction::new(O::Or, Flags::NONE, condition, Type::I1);
        Ok(Recurrence::Reduction(Reduction { if_any: Some(value), ..any }))
    }

    /// When a node, which only selects, is something other than the phi, and what it is then.
    fn choice(&mut self, graph: &mut Graph<'s>, node: Node) -> Option<(Node, Option<Node>)> {
        if node == self.phi || !self.holds(graph, node) {
            return Some((graph.bool(node != self.phi), Some(node).filter(|&node| node != self.phi)));
        }
        let [condition, yes, no] = graph[node].operands;
        if self.choices[node].is_none() && graph.opcode(node) == O::Select && !self.holds(graph, condition) {
            let (yes, no) = (self.choice(graph, yes)?, self.choice(graph, no)?);
            let value = match (yes.1, no.1) {
                (Some(yes), Some(no)) => Some(graph.select(condition, yes, no)),
                (yes, no) => yes.or(no),
            };
            self.choices[node] = Some((graph.select(condition, yes.0, no.0), value));
        }
        self.choices[node]
    }
}
