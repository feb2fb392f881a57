//! Builds a vector loop in the graph, to be weighed or emitted.
//!
//! A trip of it has one or more *parts*. Each does the whole body for the next `lanes` trips of the original, so parts
//! need no more of the dependences than one vector does. Each has accumulators of its own.

mod carried;
mod memory;

use heddle_plugin::target::VectorPattern;
use heddle_plugin::{Function, Inst, List, Opcode as O, Type};

use super::affine::{Affine, Affines, Sum};
use super::analysis::Analysis;
use super::dependences::Forward;
use super::graph::{Graph, Kind, Node, NodeMap};
use carried::State;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub lanes: u32,
    pub parts: u32,
}

impl Shape {
    /// How many trips of the original one trip covers.
    pub fn step(self) -> u32 {
        self.lanes * self.parts
    }
}

/// A vector of the values that an affine integer has in the first part.
#[derive(Clone, Copy)]
struct Induction<'s> {
    phi: Node,
    form: Affine<'s>,
}

pub struct Widener<'a, 's> {
    function: &'a Function<'s>,
    graph: &'a mut Graph<'s>,
    affines: &'a mut Affines<'s>,
    analysis: &'a Analysis<'s>,
    shape: Shape,
    /// The trip of the original at which the loop starts, and the phi that counts from there.
    first: Node,
    index: Node,
    part: u32,
    /// Each scalar node in the current part.
    vectors: NodeMap<'s, Option<Node>>,
    /// Each on the very last trip.
    lasts: NodeMap<'s, Option<Node>>,
    /// For each access in the current part: what it loads in one piece, and lane by lane.
    wide_loads: List<'s, Option<Node>>,
    lane_loads: List<'s, &'s [Node]>,
    states: List<'s, State<'s>>,
    inductions: List<'s, Induction<'s>>,
    /// For each load that is forwarded: the phi for the vector that was last stored.
    forwarded: List<'s, (Forward, Node)>,
    /// For each condition that a value is taken under: the phi for the trip on which it last held in each lane.
    last_trips: List<'s, (Node, Node)>,
    phis: List<'s, Node>,
    /// The loads and the stores, in order.
    accesses: List<'s, Node>,
    patterns: List<'s, (Node, VectorPattern, u32)>,
}

/// A trip of a vector loop.
pub struct Trip<'s> {
    /// The first is the counter.
    pub phis: List<'s, Node>,
    /// All that the trip needs, invariants too, each node after its inputs and the accesses in their order.
    pub code: List<'s, Node>,
    /// What its shuffles do, each on vectors of so many lanes.
    pub patterns: List<'s, (Node, VectorPattern, u32)>,
}

/// What is known once a vector loop has ended.
pub struct Ending<'s> {
    /// Each carried value, for the trip that comes next.
    pub resumed: List<'s, Node>,
    /// Those of the variables in memory.
    pub stores: List<'s, Node>,
    /// If the loop may be over: whether it is not, and each of the body's results.
    pub goes_on: Option<Node>,
    pub results: List<'s, Node>,
}

impl<'a, 's> Widener<'a, 's> {
    /// The loop starts at the trip `first`, with `starts` as the carried values.
    pub fn new(
        function: &'a Function<'s>,
        graph: &'a mut Graph<'s>,
        affines: &'a mut Affines<'s>,
        analysis: &'a Analysis<'s>,
        shape: Shape,
        (first, starts): (Node, &[Node]),
    ) -> Self {
        let index = graph.phi(Kind::Phi, first);
        let next = graph.binary_int(O::Add, index, shape.step().into());
        graph.close(index, next);
        let mut widener = Self {
            vectors: graph.map(None),
            lasts: graph.map(None),
            wide_loads: graph.collect(analysis.body.accesses.iter().map(|_| None)),
            lane_loads: graph.collect(analysis.body.accesses.iter().map(|_| &[][..])),
            states: graph.list(),
            inductions: graph.list(),
            forwarded: graph.list(),
            last_trips: graph.list(),
            phis: graph.collect([index]),
            accesses: graph.list(),
            patterns: graph.list(),
            function,
            graph,
            affines,
            analysis,
            shape,
            first,
            index,
            part: 0,
        };
        for (&recurrence, &start) in analysis.recurrences.list.iter().zip(starts) {
            let state = widener.start(recurrence, start);
            widener.states.push(state);
        }
        widener
    }

    /// `schedule` orders the groups. With `end`, this also says what holds once the loop has got to that trip.
    pub fn widen(mut self, schedule: &[usize], end: Option<Node>) -> (Trip<'s>, Option<Ending<'s>>) {
        for part in 0..self.shape.parts {
            if part > 0 {
                self.vectors = self.graph.map(None);
            }
            self.part = part;
            schedule.iter().for_each(|&group| self.widen_group(group));
            self.advance_forwarded();
            self.advance_carried();
        }
        let ending = end.map(|end| self.ending(end));

        // A load keeps its place, but only if something uses it.
        let (mut is_used, mut code) = (self.graph.map(false), self.graph.list());
        let nexts = self.graph.collect(self.phis.iter().map(|&phi| self.graph.ends(phi).1));
        let stores = self.accesses.iter().filter(|&&access| self.graph.opcode(access) == O::Store);
        let afterwards = ending.iter().flat_map(|it| it.resumed.iter().chain(&it.stores).chain(&it.results));
        stores.chain(&nexts).chain(afterwards).for_each(|&root| self.graph.postorder(root, &mut is_used, &mut code));
        let mut seen = self.graph.map(false);
        code.clear();
        for &root in self.accesses.iter().filter(|&&access| is_used[access]).chain(nexts.iter().rev()) {
            self.graph.postorder(root, &mut seen, &mut code);
        }
        (Trip { phis: self.phis, code, patterns: self.patterns }, ending)
    }

    /// How many trips beyond the counter a lane of the current part stands for.
    fn trips_ahead(&self, lane: u32) -> i64 {
        (self.part * self.shape.lanes + lane).into()
    }

    fn add_phi(&mut self, start: Node) -> Node {
        let phi = self.graph.phi(Kind::Phi, start);
        self.phis.push(phi);
        phi
    }

    fn note(&mut self, shuffle: Node, pattern: impl Into<VectorPattern>, lanes: u32) -> Node {
        if self.graph.opcode(shuffle) == O::Shuffle && self.patterns.iter().all(|noted| noted.0 != shuffle) {
            self.patterns.push((shuffle, pattern.into(), lanes));
        }
        shuffle
    }

    /// A scalar node for all lanes of the current part. The loads that it needs have been made.
    fn vector(&mut self, node: Node) -> Node {
        if let Some(vector) = self.vectors[node] {
            return vector;
        }
        let (data, lanes) = (self.graph[node], self.shape.lanes);
        let form = if self.graph.varies(node) { self.affines.unlimited(self.graph, node) } else { None };
        let vector = match (data.kind, form) {
            _ if !self.graph.varies(node) => self.graph.splat(node, lanes),
            (_, Some(form)) if data.inst.ty.is_int() => self.induction(form, data.inst.ty),
            (Kind::Carried(_), Some(form)) => {
                let (base, moved) =
                    (self.graph.splat(self.graph.ends(node).0, lanes), Affine { start: Sum::ZERO, ..form });
                let offsets = self.induction(moved, Type::I64);
                self.graph.index(base, offsets, 1)
            }
            (Kind::Carried(index), None) => self.carried(index),
            (Kind::Operation, _) => {
                let mut inputs = data.operands;
                let inputs = &mut inputs[..data.inputs().len()];
                inputs.iter_mut().for_each(|input| *input = self.vector(*input));
                self.graph.origin = data.origin;
                self.graph.operation(Inst { ty: data.inst.ty.vector(lanes), ..data.inst }, inputs)
            }
            _ => unreachable!("the schedule puts a load before its users"),
        };
        *self.vectors[node].insert(vector)
    }

    /// Integers that grow alike share one phi.
    fn induction(&mut self, form: Affine<'s>, ty: Type) -> Node {
        let (lanes, vector) = (self.shape.lanes, ty.vector(self.shape.lanes));
        let known = self.inductions.iter().find(|it| it.form.step == form.step && self.graph.ty(it.phi) == vector);
        let induction = known.copied().unwrap_or_else(|| {
            let (first, step) = (form.at(self.graph, ty, self.first, 0), form.step.build(self.graph, ty));
            let (firsts, steps) = (self.graph.splat(first, lanes), self.graph.splat(step, lanes));
            let factor = self.graph.number(step);
            let mut offsets = self.graph.sequence(vector, |lane| i64::from(lane).wrapping_mul(factor.unwrap_or(1)));
            if factor.is_none() {
                offsets = self.graph.binary(O::Mul, offsets, steps);
            }
            let start = self.graph.binary(O::Add, offsets, firsts);
            let (phi, stride) = (self.add_phi(start), self.graph.binary_int(O::Mul, step, self.shape.step().into()));
            let strides = self.graph.splat(stride, lanes);
            let next = self.graph.binary(O::Add, phi, strides);
            self.graph.close(phi, next);
            self.inductions.push(Induction { phi, form });
            Induction { phi, form }
        });
        let lead =
            form.start.plus(self.graph, induction.form.start, -1).plus(self.graph, form.step, self.trips_ahead(0));
        let lead = lead.build(self.graph, ty);
        let leads = self.graph.splat(lead, lanes);
        self.graph.binary(O::Add, induction.phi, leads)
    }

    /// A scalar node in one lane of the current part. Operations that `is_cheap` allows are done again as scalars.
    fn lane(&mut self, node: Node, lane: u32, is_cheap: fn(O) -> bool) -> Node {
        let data = self.graph[node];
        match data.kind {
            _ if !self.graph.varies(node) => node,
            _ if let Some(form) = self.affines.unlimited(self.graph, node) => {
                form.at(self.graph, data.inst.ty, self.index, self.trips_ahead(lane))
            }
            Kind::Loaded(access) if let Some(&loaded) = self.lane_loads[access].get(lane as usize) => loaded,
            Kind::Operation if is_cheap(data.inst.opcode) => {
                let mut inputs = data.operands;
                let inputs = &mut inputs[..data.inputs().len()];
                inputs.iter_mut().for_each(|input| *input = self.lane(*input, lane, is_cheap));
                self.graph.origin = data.origin;
                self.graph.operation(data.inst, inputs)
            }
            _ => {
                let vector = self.vector(node);
                self.graph.extract(vector, lane)
            }
        }
    }
}
