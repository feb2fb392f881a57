//! Puts the vector loops of a [`Plan`] in front of the original.
//!
//! ```text
//! preheader -> checks -> guard -> vector loop -> guard -> tail -> remainder -> the original loop -> exit
//! ```
//!
//! The preheader and the checks may go straight to the remainder, each guard may skip its loop, and each loop goes to
//! the exit if it has covered the last trip. Every invariant is put in the preheader, from where `gcm` sinks it.

use heddle_plugin::target::PatternKind;
use heddle_plugin::toolkit::{LoopHints, Unroll, loop_form};
use heddle_plugin::{
    Attributes, Block, Function, Inst, IntPredicate as P, List, Opcode as O, SignatureParts, Type, Value,
};

use super::graph::{Graph, Kind, Level, Node, NodeMap};
use super::plan::Plan;
use super::widen::{Shape, Widener};

/// Copies of a vector loop's trip fold no further, so only one with this few is unrolled.
const MAX_UNROLLED: u32 = 4;

/// The original loop, in LCSSA form.
#[derive(Clone, Copy)]
pub struct Original<'s> {
    pub blocks: &'s [Block],
    pub preheader: Block,
    pub latch: Block,
    /// The latch's edge to an exit block of its own, if it has one.
    pub exit_edge: Option<usize>,
}

/// An edge that is yet to be joined by others: its source, and how far the loop has got there.
struct Arrival<'s> {
    from: Block,
    /// The trips that are done, and then the value of each of the header's phis.
    values: List<'s, Value>,
}

struct Emitter<'a, 's> {
    function: &'a mut Function<'s>,
    graph: &'a mut Graph<'s>,
    /// Where the nodes of each level go.
    blocks: [Block; 3],
    invariants: NodeMap<'s, Option<Value>>,
    /// The other nodes, in the current vector loop.
    locals: NodeMap<'s, Option<Value>>,
}

pub fn vector_loops<'s>(
    function: &mut Function<'s>,
    graph: &mut Graph<'s>,
    plan: &mut Plan<'s>,
    original: Original<'s>,
    hints: LoopHints,
) {
    let entering = function.predecessor_index(original.preheader, 0);
    let phis = function.collect(plan.analysis.body.carried.iter().filter_map(|carried| carried.phi));
    let none_done = function.zero(Type::I64);
    let initial =
        function.collect([none_done].into_iter().chain(phis.iter().map(|&phi| function.operand(phi, entering))));
    let (source, remainder) = (function.terminator(original.latch), function.split_edge(original.preheader, 0));
    let (invariants, locals) = (graph.map(None), graph.map(None));
    let mut emitter = Emitter { function, graph, blocks: [original.preheader; 3], invariants, locals };
    let mut done = hints;
    done.is_vectorized = true;
    if done.unroll == Unroll::Unspecified {
        done.unroll = Unroll::OnlyFully;
    }

    let (count, graph) = (plan.analysis.trips.count, &mut *emitter.graph);
    graph.origin = source;
    let is_long = graph.icmp_int(P::Uge, count, plan.tail.unwrap_or(plan.shape.step()).into());
    let is_safe = plan.checks.iter().copied().reduce(|all, check| graph.binary(O::And, all, check));
    let (mut block, mut to_remainder) = (original.preheader, emitter.function.list());
    for condition in [Some(is_long), is_safe].into_iter().flatten() {
        block = emitter.guard(block, condition, remainder, &initial, &mut to_remainder);
    }
    let mut state = initial.clone();
    if let Some(lanes) = plan.tail {
        let (between, mut arrivals) = (emitter.function.add_block(), emitter.function.list());
        let is_long = emitter.graph.icmp_int(P::Uge, count, plan.shape.step().into());
        block = emitter.guard(block, is_long, between, &initial, &mut arrivals);
        arrivals.push(emitter.vector_loop(plan, plan.shape, (block, between), &state, original, done));
        state = emitter.join(between, &arrivals, 0);

        emitter.graph.origin = source;
        let (first, end) = (emitter.import(state[0]), emitter.graph.binary_int(O::And, count, -i64::from(lanes)));
        let has_trips = emitter.graph.icmp(P::Ne, end, first);
        emitter.blocks[Level::Guarded as usize] = between;
        block = emitter.guard(between, has_trips, remainder, &state, &mut to_remainder);
    }
    let last = plan.tail.map_or(plan.shape, |lanes| Shape { lanes, parts: 1 });
    to_remainder.push(emitter.vector_loop(plan, last, (block, remainder), &state, original, done));
    for (&phi, resumed) in phis.iter().zip(emitter.join(remainder, &to_remainder, 1)) {
        function.set_operand(phi, entering, resumed);
    }
    done.set(function, original.latch);
}

impl<'s> Emitter<'_, 's> {
    /// Ends a block with a test that must hold, and gives the block to go on in.
    fn guard(
        &mut self,
        block: Block,
        condition: Node,
        otherwise: Block,
        state: &List<'s, Value>,
        arrivals: &mut List<'s, Arrival<'s>>,
    ) -> Block {
        if self.graph.is_true(condition) {
            return block;
        }
        let (condition, passed) = (self.value(condition), self.function.add_block());
        self.function.set_branch(block, condition, passed, otherwise);
        arrivals.push(Arrival { from: block, values: state.clone() });
        passed
    }

    /// Merges the arrivals' values, from the one with this index on.
    fn join(&mut self, block: Block, arrivals: &[Arrival<'s>], first: usize) -> List<'s, Value> {
        let mut merged = self.function.list();
        for index in first..arrivals[0].values.len() {
            let from =
                |&source: &Block| arrivals.iter().find(|it| it.from == source).expect("an unknown edge").values[index];
            let incoming = self.function.collect(self.function.predecessors(block).iter().map(from));
            merged.push(loop_form::phi_or_only(self.function, block, &incoming));
        }
        merged
    }

    fn import(&mut self, value: Value) -> Node {
        match self.function.inst(value) {
            inst if inst.opcode == O::Const => self.graph.constant(inst),
            inst => self.graph.outside(value, inst.ty, Level::Guarded),
        }
    }

    /// Emits a loop that follows one block, and leads to another if there are trips left.
    fn vector_loop(
        &mut self,
        plan: &mut Plan<'s>,
        shape: Shape,
        (before, after): (Block, Block),
        state: &[Value],
        original: Original<'s>,
        mut hints: LoopHints,
    ) -> Arrival<'s> {
        let (body, source) = (&plan.analysis.body, self.function.terminator(original.latch));
        self.graph.origin = source;
        let (first, mut values, mut starts) = (self.import(state[0]), state[1..].iter(), self.graph.list());
        for carried in &body.carried {
            let known = carried.phi.and_then(|_| values.next());
            starts.push(known.map_or(self.graph.ends(carried.node).0, |&value| self.import(value)));
        }
        let end = self.graph.binary_int(O::And, plan.analysis.trips.count, -i64::from(shape.step()));
        let widener =
            Widener::new(self.function, self.graph, &mut plan.affines, &plan.analysis, shape, (first, &starts));
        let (trip, Some(ending)) = widener.widen(&plan.schedule, Some(end)) else { unreachable!("the end is given") };

        let [setup, header, finish] = std::array::from_fn(|_| self.function.add_block());
        self.function.set_jump(before, setup);
        self.function.set_jump(setup, header);
        self.function.forget_assignments(original.blocks, header);
        (self.blocks, self.locals) = ([self.blocks[0], setup, header], self.graph.map(None));
        for &phi in &trip.phis {
            let start = self.value(self.graph.ends(phi).0);
            self.locals[phi] = Some(self.function.add_phi(header, self.graph.ty(phi), &[start]));
        }
        trip.code.iter().for_each(|&node| _ = self.value(node));
        self.graph.origin = source;
        let runs_once = self.graph.binary_int(O::Add, first, shape.step().into()) == end;
        let repeats = if runs_once {
            self.graph.bool(false)
        } else {
            self.graph.icmp(P::Ne, self.graph.ends(trip.phis[0]).1, end)
        };
        let (repeats, latch) = (self.value(repeats), self.blocks[Level::Varying as usize]);
        let branch = self.function.set_branch(latch, repeats, header, finish);
        self.function.copy_source(branch, source);
        let is_short = self.graph.number(end).is_some_and(|end| end as u64 <= u64::from(MAX_UNROLLED * shape.step()));
        if hints.unroll == Unroll::OnlyFully && !is_short {
            hints.unroll = Unroll::Never;
        }
        hints.set(self.function, latch);
        for &phi in &trip.phis {
            let (next, phi) = (self.value(self.graph.ends(phi).1), self.value(phi));
            self.function.set_operand(phi, 1, next);
        }

        self.blocks[Level::Varying as usize] = finish;
        ending.stores.iter().for_each(|&store| _ = self.value(store));
        let resumed = body.carried.iter().zip(&ending.resumed).filter(|pair| pair.0.phi.is_some()).map(|pair| *pair.1);
        let mut values = self.function.list();
        values.extend([end].into_iter().chain(resumed).map(|node| self.value(node)));
        let (Some(goes_on), Some(edge)) = (ending.goes_on, original.exit_edge) else {
            self.function.set_jump(finish, after);
            return Arrival { from: finish, values };
        };
        let (goes_on, exit) = (self.value(goes_on), self.function.successors(original.latch)[edge]);
        self.function.set_branch(finish, goes_on, after, exit);
        for phi in self.function.collect(self.function.phis(exit)) {
            let scalar = self.function.operand(phi, self.function.predecessor_index(original.latch, edge));
            let found = body.results.iter().position(|result| result.0 == scalar);
            let result = found.map_or(scalar, |index| self.value(ending.results[index]));
            self.function.set_operand(phi, self.function.predecessor_index(finish, 1), result);
        }
        Arrival { from: finish, values }
    }

    fn value(&mut self, node: Node) -> Value {
        let data = self.graph[node];
        if let Some(value) = self.invariants[node].or(self.locals[node]) {
            return value;
        }
        let value = match data.kind {
            Kind::Outside(value) => value,
            Kind::Constant if data.inst.opcode == O::Const => self.function.bits(data.inst.ty, data.inst.imm),
            Kind::Constant => self.function.constant(data.inst, &[]),
            Kind::Lanes(lanes) => {
                let mut members = self.function.list();
                members.extend(lanes.iter().map(|&bits| self.function.bits(data.inst.ty.lane(), bits)));
                self.function.composite(data.inst.ty, &members)
            }
            Kind::Operation => {
                let mut operands = [Value::NONE; 3];
                operands.iter_mut().zip(data.inputs()).for_each(|(operand, &input)| *operand = self.value(input));
                match (data.inst.opcode, &operands[..data.inputs().len()]) {
                    (O::Load, operands @ [_, _]) | (O::Store, operands @ [_, _, _]) => {
                        self.masked(data.inst, operands, data.origin)
                    }
                    (_, operands) => self.insert(self.blocks[data.level as usize], data.inst, operands, data.origin),
                }
            }
            Kind::Loaded(_) | Kind::Carried(_) | Kind::Phi => {
                unreachable!("a vector loop uses only its own phis and loads")
            }
        };
        let known = if data.level == Level::Invariant { &mut self.invariants } else { &mut self.locals };
        *known[node].insert(value)
    }

    fn insert(&mut self, block: Block, inst: Inst, operands: &[Value], origin: Value) -> Value {
        let value = self.function.at_end(block).insert(inst, operands);
        if origin != Value::NONE {
            self.function.copy_source(value, origin);
        }
        value
    }

    /// An access whose last operand is a mask. A target that has none does it lane by lane, so that is left for the
    /// trips on which the lanes disagree.
    fn masked(&mut self, inst: Inst, operands: &[Value], origin: Value) -> Value {
        let (plain, mask) = (&operands[..operands.len() - 1], operands[operands.len() - 1]);
        let (ty, kind) = match plain {
            &[_, stored] => (self.function.ty(stored), PatternKind::MASKED_STORE),
            _ => (inst.ty, PatternKind::MASKED_LOAD),
        };
        let block = self.blocks[Level::Varying as usize];
        if self.function.target().cost_of_pattern(kind, ty.lane(), ty.lanes()).is_some() {
            return self.call_masked(block, ty, plain, mask, origin);
        }
        let [all, not_all, some, join] = std::array::from_fn(|_| self.function.add_block());
        let lanes = self.function.at_end(block).cast(O::Bitcast, mask, Type::int(ty.lanes()));
        for (from, number, if_equal, otherwise) in [(block, -1, all, not_all), (not_all, 0, join, some)] {
            let number = self.function.int(Type::int(ty.lanes()), number);
            let is_equal = self.function.at_end(from).icmp(P::Eq, lanes, number);
            self.function.set_branch(from, is_equal, if_equal, otherwise);
        }
        let incoming = [
            self.function.zero(ty),
            self.insert(all, inst, plain, origin),
            self.call_masked(some, ty, plain, mask, origin),
        ];
        self.function.set_jump(all, join);
        self.function.set_jump(some, join);
        self.blocks[Level::Varying as usize] = join;
        if inst.opcode == O::Load { self.function.add_phi(join, ty, &incoming) } else { incoming[1] }
    }

    fn call_masked(&mut self, block: Block, ty: Type, plain: &[Value], mask: Value, origin: Value) -> Value {
        let (name, result, arguments, effects) = match *plain {
            [address, stored] => ("store", Type::VOID, [stored, address, mask], Attributes::NO_READ),
            _ => ("load", ty, [plain[0], mask, self.function.zero(ty)], Attributes::NO_WRITE),
        };
        let mut signature = SignatureParts::new(result, &arguments.map(|argument| self.function.ty(argument)));
        signature.attributes =
            effects | Attributes::ARGUMENT_MEMORY_ONLY | Attributes::NO_UNWIND | Attributes::WILL_RETURN;
        let lane = match ty.lane() {
            lane if lane.is_ptr() => "p0".to_owned(),
            lane => format!("{}{}", if lane.is_float() { 'f' } else { 'i' }, lane.bits()),
        };
        let callee = self.function.declare(&format!("llvm.masked.{name}.v{}{lane}.p0", ty.lanes()), signature.intern());
        let call = self.function.at_end(block).call(callee, &arguments);
        self.function.copy_source(call, origin);
        call
    }
}
