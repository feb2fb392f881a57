//! Chooses whether a loop is vectorised, with how many lanes, and with how many vectors a trip.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::LoopHints;
use heddle_plugin::toolkit::alias::Aliases;
use heddle_plugin::{Function, List, Opcode as O, Type, Value, ValueMap};

use super::accesses::{Group, Pattern};
use super::affine::Affines;
use super::analysis::{Analysis, Licence};
use super::body::{Assumptions, Body, Flattener};
use super::checks::Checks;
use super::cost::{self, Weight};
use super::dependences::CYCLE;
use super::graph::{Graph, Kind, Level, MEMORY, Node};
use super::recurrences::Recurrence;
use super::widen::{Shape, Widener};
use super::{Verdict, legality};

const NO_FASTER: &str = "it would be no faster";
const FEW_TRIPS: &str = "it has too few trips";
const MAX_CHECKS: usize = 12;
/// A loop with fewer trips than this does not make up for any check.
const MIN_CHECKED_TRIPS: u64 = 12;
/// How many instructions a trip may grow to by having several parts.
const MAX_PARTS_COST: u32 = 48;
/// The most lanes, and the most vectors a trip, that a pragma gets.
const MAX_LANES: u32 = 64;
const MAX_PARTS: u32 = 16;
/// More lanes than this only add code where they are accessed one by one.
const MAX_SINGLE_LANES: u32 = 8;
/// A loop that covers this many trips at once gets a tail, with at most so many lanes.
const MIN_STEP_FOR_TAIL: u32 = 16;
const MAX_TAIL_LANES: u32 = 8;

pub struct Plan<'s> {
    pub analysis: Analysis<'s>,
    pub affines: Affines<'s>,
    pub schedule: List<'s, usize>,
    /// What must hold at run time.
    pub checks: List<'s, Node>,
    pub shape: Shape,
    /// The lanes of a second vector loop, for the trips that the first leaves.
    pub tail: Option<u32>,
}

pub struct Planner<'s> {
    pub graph: Graph<'s>,
    loops: Loops<'s>,
    aliases: Aliases<'s>,
    nodes: ValueMap<'s, Option<Node>>,
}

struct Candidate<'s> {
    lanes: u32,
    schedule: List<'s, usize>,
    weight: Weight,
}

impl<'s> Planner<'s> {
    pub fn new(function: &Function<'s>, loops: Loops<'s>) -> Self {
        let scratch = function.scratch();
        Self {
            graph: Graph::new(scratch),
            loops,
            aliases: Aliases::new(function),
            nodes: ValueMap::new(scratch, 0, None),
        }
    }

    /// The loop is entered from its header's predecessor `entering` alone.
    pub fn plan(
        &mut self,
        function: &Function<'s>,
        id: LoopId,
        entering: usize,
        hints: LoopHints,
    ) -> Verdict<Plan<'s>> {
        if !is_forced(hints) && legality::soon_shifts_out(function, self.loops, id) {
            return Err(FEW_TRIPS);
        }
        let (mut body, mut affines) = self.flatten(function, id, entering, Assumptions::default())?;
        let strides = likely_unit_strides(&mut self.graph, &mut affines, &body);
        let steady = likely_steady_phis(&self.graph, &body);
        if !strides.is_empty() || !steady.is_empty() {
            let assumptions = Assumptions { unit_strides: &strides, steady_phis: &steady };
            (body, affines) = self.flatten(function, id, entering, assumptions)?;
        }
        self.aliases.enter_loop(self.loops, id);
        let licence = Licence { may_reorder: is_forced(hints), is_parallel: hints.is_parallel };
        let analysis = Analysis::of(function, &mut self.graph, &mut affines, &mut self.aliases, body, licence)?;
        let is_wanted = is_forced(hints) || function.option::<bool>("ignore-costs");
        let original = cost::of_original(function, &self.graph, &analysis.body.flow, self.loops.blocks(id));
        if !is_wanted && !cost::pays(cost::least_per_lane(&analysis.groups), 1, original) {
            return Err(NO_FASTER);
        }
        let Candidate { lanes, schedule, weight } = self.choose_lanes(function, &analysis, &mut affines, hints)?;
        let (graph, Analysis { body, groups, trips, dependences, .. }) = (&mut self.graph, &analysis);
        // Where the fields of a record fill a vector, the original gets vectors as straight-line code.
        let is_rivalled = weight.interleaves && groups.list.iter().any(|group| fills_vector(graph, group));
        if !is_wanted && !cost::pays(weight.instructions, lanes, if is_rivalled { original / 2 } else { original }) {
            return Err(NO_FASTER);
        }

        graph.origin = Value::NONE;
        let mut checks =
            Checks::of(graph, body, groups, &dependences.unknown, &schedule, lanes)?.build(graph, trips.count)?;
        checks.extend(body.assumed.iter().filter(|&&condition| !graph.is_true(condition)));
        let mut shape = Shape { lanes, parts: choose_parts(function, &analysis, lanes, weight, hints) };
        let exact_trips = graph.number(trips.count).map(|count| count as u64);
        if !is_forced(hints) {
            if checks.len() > MAX_CHECKS || !checks.is_empty() && analysis.most_trips < MIN_CHECKED_TRIPS {
                return Err("checking for overlap would cost too much");
            }
            if function.optimizes_for_size() {
                let end = exact_trips.filter(|count| count % u64::from(lanes) == 0).map(|_| trips.count);
                let goes_on = end.and_then(|end| trips.goes_on(graph, end));
                if !checks.is_empty() || !goes_on.is_some_and(|it| graph.is_zero(it)) {
                    return Err("the function is optimised for size, and the original loop would have to stay");
                }
                shape.parts = 1;
            }
        }
        let tail = choose_tail(shape, exact_trips).filter(|_| !weight.is_emulated);
        Ok(Plan { analysis, affines, schedule, checks, shape, tail })
    }

    fn flatten(
        &mut self,
        function: &Function<'s>,
        id: LoopId,
        entering: usize,
        assumptions: Assumptions<'_>,
    ) -> Verdict<(Body<'s>, Affines<'s>)> {
        let Self { graph, loops, nodes, .. } = self;
        graph.clear();
        let body = Flattener { function, loops: *loops, id, graph, nodes, assumptions }.flatten(entering)?;
        graph.origin = Value::NONE;
        Ok((body, Affines::new(graph)))
    }

    /// Tries from the lanes that fill a register with the narrowest element down to those that do with the widest.
    fn choose_lanes(
        &mut self,
        function: &Function<'s>,
        analysis: &Analysis<'s>,
        affines: &mut Affines<'s>,
        hints: LoopHints,
    ) -> Verdict<Candidate<'s>> {
        let (graph, target) = (&mut self.graph, function.target());
        let Analysis { body, recurrences, groups, dependences, .. } = analysis;
        let accessed = groups.list.iter().map(|group| body.accesses[group.leader()].value);
        let elements = accessed.chain(recurrences.list.iter().flat_map(Recurrence::inputs));
        let narrowest =
            elements.map(|node| graph.ty(node).bits()).filter(|&bits| bits > 1).min().ok_or("it has no effect")?;
        let mut lanes =
            if hints.vector_lanes > 1 { hints.vector_lanes.min(MAX_LANES) } else { target.vector_bits / narrowest };
        if hints.vector_lanes == 0 && groups.list.iter().any(|group| group.pattern == Pattern::ByLane) {
            lanes = lanes.min(MAX_SINGLE_LANES);
        }
        // Whole vectors of so few trips would rarely run.
        let fewest_trips = if graph.number(analysis.trips.count).is_some() { 4 } else { 8 };
        if analysis.most_trips < if is_forced(hints) { 2 } else { fewest_trips } {
            return Err(FEW_TRIPS);
        }
        lanes = lanes.min(1 << analysis.most_trips.ilog2().min(MAX_LANES.ilog2()));

        let starts = graph.collect(body.carried.iter().map(|carried| graph.ends(carried.node).0));
        let (first, mut best) = (graph.int(Type::I64, 0), None::<Candidate<'s>>);
        for lanes in (1..=lanes.ilog2()).rev().map(|power| 1 << power) {
            let Ok(schedule) = dependences.schedule(graph, groups, recurrences, lanes) else { continue };
            let widener = Widener::new(function, graph, affines, analysis, Shape { lanes, parts: 1 }, (first, &starts));
            let (trip, _) = widener.widen(&schedule, None);
            let (mut weight, stalls) =
                (cost::of_vector_loop(graph, target, &trip), dependences.stalls(graph, body, groups, lanes));
            weight.instructions += cost::STALL * stalls;
            if best.as_ref().is_some_and(|best| best.weight.instructions * lanes <= weight.instructions * best.lanes) {
                break;
            }
            best = Some(Candidate { lanes, schedule, weight });
            let is_split = |&node: &Node| graph.ty(node).total_bits() > target.vector_bits;
            if hints.vector_lanes > 1 || stalls == 0 && !trip.code.iter().any(is_split) {
                break;
            }
        }
        best.ok_or(CYCLE)
    }
}

fn is_forced(hints: LoopHints) -> bool {
    hints.must_vectorize || hints.vector_lanes > 1
}

/// Whether a group stores four or more fields, of four bytes or more, that are all computed alike.
fn fills_vector(graph: &Graph<'_>, group: &Group<'_>) -> bool {
    let is_alike =
        |&field: &Node| graph[field].kind == Kind::Operation && graph[field].inst == graph[group.stored[0]].inst;
    group.stored.len() >= 4 && graph.ty(group.stored[0]).bits() >= 32 && group.stored.iter().all(is_alike)
}

/// The invariants that, if they are 1, make an access move element by element. A loop's bound hardly ever is.
fn likely_unit_strides<'s>(graph: &mut Graph<'s>, affines: &mut Affines<'s>, body: &Body<'s>) -> List<'s, Value> {
    let mut strides = graph.list();
    for access in &body.accesses {
        let Some(step) = affines.of(graph, access.address).map(|form| form.step) else { continue };
        let (&[(term, times)], 0) = (step.terms, step.constant) else { continue };
        let stride = graph.unextended(term);
        let is_bound =
            body.exits.iter().any(|exit| graph[exit.stays].inputs().iter().any(|&it| graph.unextended(it) == stride));
        if let Kind::Outside(value) = graph[stride].kind
            && times.unsigned_abs() == access.size as u64
            && graph.ty(stride) != Type::I1
            && !is_bound
            && !strides.contains(&value)
        {
            strides.push(value);
        }
    }
    strides
}

/// The phis for a pointer that each trip loads again, only because a store might have changed it.
fn likely_steady_phis<'s>(graph: &Graph<'s>, body: &Body<'s>) -> List<'s, Value> {
    let is_reloaded = |node| {
        let next = &graph[graph.ends(node).1];
        next.inst.ty.is_ptr() && next.level == Level::Invariant && next.sources & MEMORY != 0
    };
    graph.collect(body.carried.iter().filter(|carried| is_reloaded(carried.node)).filter_map(|carried| carried.phi))
}

/// Several vectors a trip spread the loop's own cost, and hide the latency of a reduction.
fn choose_parts(function: &Function<'_>, analysis: &Analysis<'_>, lanes: u32, weight: Weight, hints: LoopHints) -> u32 {
    let target = function.target();
    let is_slow = |recurrence: &Recurrence<'_>| matches!(recurrence, Recurrence::Reduction(it) if it.operation.is_float_binary() || it.operation == O::Mul);
    let parts = match hints.interleave {
        0 if weight.is_emulated => 1,
        0 => {
            let most = if target.vector_bits > 128 || analysis.recurrences.list.iter().any(is_slow) { 4 } else { 2 };
            let by_registers = target.vector_registers / 2 / weight.carried_registers.max(1);
            (MAX_PARTS_COST / weight.instructions.max(1)).min(by_registers).min(most)
        }
        asked => asked.min(MAX_PARTS),
    };
    1 << u64::from(parts).min(analysis.most_trips / u64::from(lanes)).max(1).ilog2()
}

fn choose_tail(shape: Shape, exact_trips: Option<u64>) -> Option<u32> {
    let lanes = (shape.step() / 4).min(shape.lanes).min(MAX_TAIL_LANES);
    let is_reached = exact_trips.is_none_or(|count| count % u64::from(shape.step()) >= u64::from(lanes));
    (shape.step() >= MIN_STEP_FOR_TAIL && is_reached).then_some(lanes)
}
