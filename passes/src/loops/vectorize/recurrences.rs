//! What each value is that one trip passes to the next: an induction, a reduction, or a value of the trip before.

use heddle_plugin::{Flags, Inst, List, Opcode as O, Type};

use super::Verdict;
use super::affine::{Affine, Affines};
use super::body::Body;
use super::graph::{Graph, Kind, Node, NodeMap};
use super::rules::neutral;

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
    /// The value from the last trip on which a condition held.
    Last {
        condition: Node,
        value: Node,
    },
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
    /// If the terms are conditions: the invariant that is the result if any held.
    pub if_any: Option<Node>,
}

impl Reduction {
    fn new(operation: O, flags: Flags, term: Node) -> Self {
        Self { operation, flags, term, extension: O::SExt, wide_operation: operation, if_any: None }
    }
}

impl Recurrence<'_> {
    /// What the vector loop computes for it on each trip.
    pub fn inputs(&self) -> impl Iterator<Item = Node> + use<> {
        let pair = match *self {
            Self::Induction(_) | Self::FloatInduction { .. } => [None, None],
            Self::Previous(only) | Self::Reduction(Reduction { term: only, .. }) => [Some(only), None],
            Self::Last { condition, value } => [Some(condition), Some(value)],
        };
        pair.into_iter().flatten()
    }

    /// Whether its value is known only once the vector loop has ended.
    pub fn is_deferred(&self) -> bool {
        matches!(self, Self::Reduction(_) | Self::Last { .. })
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
        let is_early = |node: Node| graph[node].sources & found.deferred == 0;
        let accesses_are_early = body.accesses.iter().all(|access| match graph.varies(access.address) {
            true => is_early(access.address) && is_early(access.mask) && is_early(access.value),
            false => found.is_known_after(graph, body, access.value),
        });
        if !accesses_are_early || !found.list.iter().flat_map(Recurrence::inputs).all(is_early) {
            return Err("it uses a reduction's partial result");
        }
        Ok(found)
    }

    /// The deferred recurrence that a node is the next value of.
    pub fn ending_in(&self, graph: &Graph<'s>, body: &Body<'s>, node: Node) -> Option<usize> {
        (0..self.list.len()).find(|&at| self.list[at].is_deferred() && graph.ends(body.carried[at].node).1 == node)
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
    let mut chain =
        Chain { phi, operation: None, flags: Flags::FAST_MATH, terms: graph.map(None), choices: graph.map(None) };
    let term = chain.term(graph, next);
    let (Some(Some(term)), Some(operation)) = (term, chain.operation) else {
        let (condition, value) = chain.choice(graph, next).ok_or(CYCLE)?;
        let value = value.unwrap_or(graph.ends(phi).0);
        if graph.varies(value) {
            return Ok(Recurrence::Last { condition, value });
        }
        return Ok(Recurrence::Reduction(Reduction {
            if_any: Some(value),
            ..Reduction::new(O::Or, Flags::NONE, condition)
        }));
    };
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
    Ok(Recurrence::Reduction(Reduction::new(operation, flags, term)))
}

/// The nodes that lead from a carried value to its next.
struct Chain<'s> {
    phi: Node,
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
        if node == self.phi {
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
                let nothing = nothing(graph, self.operation?, self.phi);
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

/// A term that changes nothing. An extremum of floats does not mind seeing its start again.
fn nothing(graph: &mut Graph<'_>, operation: O, phi: Node) -> Node {
    let ty = graph.ty(phi);
    neutral(operation, ty).map_or(graph.ends(phi).0, |bits| graph.int(ty, bits))
}
