//! If-conversion: one trip of a loop as straight-line code in the graph.
//!
//! Each block is computed whether or not it would run. A phi becomes selections by the branches that lead to it, and an
//! access gets the *mask* under which its block runs. The vector loop covers only trips that take no exit before the
//! latch, so an edge out of the loop counts as never taken.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::toolkit::alias::MemoryLocation;
use heddle_plugin::toolkit::fold;
use heddle_plugin::{AliasTag, Block, Flags, Function, Inst, IntPredicate, List, Opcode as O, Value, ValueMap};

use super::Verdict;
use super::affine::Affine;
use super::graph::{Graph, Kind, Level, MAX_CARRIED, MEMORY, Node};
use super::legality::{is_dead_end, is_lane};

/// How many offsets and extensions before the loop are looked through.
const IMPORT_DEPTH: u32 = 4;

/// How many selections among addresses become selections among loads.
const SELECTION_DEPTH: u32 = 2;

/// What the vector loop takes for granted, and checks before it starts.
#[derive(Clone, Copy, Default)]
pub struct Assumptions<'a> {
    /// The invariants that are 1.
    pub unit_strides: &'a [Value],
    /// The phis that keep their first value.
    pub steady_phis: &'a [Value],
}

/// A value that one trip passes to the next.
#[derive(Clone, Copy)]
pub struct Carried {
    pub node: Node,
    /// The header's phi, or none for a variable in memory.
    pub phi: Option<Value>,
}

#[derive(Clone, Copy)]
pub struct Access<'s> {
    pub instruction: Value,
    pub is_store: bool,
    /// Its block's position in the loop.
    pub block: usize,
    /// Whether it is one choice of a load through a selection, and so may not run although its block does.
    pub is_choice: bool,
    pub address: Node,
    pub mask: Node,
    /// What is loaded or stored.
    pub value: Node,
    pub size: i64,
    /// The address as an affine form, once that has been sought.
    pub form: Option<Affine<'s>>,
}

impl Access<'_> {
    /// How many bytes further on another access is, if that is the same on every trip.
    pub fn distance_to(&self, other: &Self) -> Option<i64> {
        let (own, other) = (self.form?, other.form?);
        own.keeps_pace_with(&other).then(|| other.start.constant.wrapping_sub(own.start.constant))
    }
}

/// A branch out of the loop.
#[derive(Clone, Copy)]
pub struct Exit {
    /// The condition under which it is not taken.
    pub stays: Node,
    pub is_latch: bool,
    /// Whether the first trip is sure to test it.
    pub is_reached: bool,
}

pub struct Body<'s> {
    pub flow: Flow<'s>,
    pub carried: List<'s, Carried>,
    /// In the order of a trip. Those at an invariant address stand for one access before or after the vector loop.
    pub accesses: List<'s, Access<'s>>,
    pub exits: List<'s, Exit>,
    /// The values that are used after the loop.
    pub results: List<'s, (Value, Node)>,
    /// The conditions under which the assumptions hold.
    pub assumed: List<'s, Node>,
}

#[derive(Clone, Copy)]
struct Edge {
    /// The target's position, and the index of the edge among its predecessors.
    target: usize,
    incoming: usize,
    /// When it is taken. The first edge of a block is taken when no other is.
    condition: Node,
}

/// The forward edges of the loop, by the positions of its blocks.
pub struct Flow<'s> {
    edges: List<'s, &'s [Edge]>,
}

impl<'s> Flow<'s> {
    /// Selects, by the branches of the first `count` blocks, among what `at_edge` gives. An edge for which that gives
    /// nothing leads on to its target's selection, or does not matter.
    fn decide(&self, graph: &mut Graph<'s>, count: usize, at_edge: impl Fn(&Edge) -> Option<Node>) -> Option<Node> {
        let mut decided = [None; u64::BITS as usize];
        for position in (0..count).rev() {
            for edge in self.edges[position] {
                decided[position] = match (at_edge(edge).or(decided[edge.target]), decided[position]) {
                    (Some(taken), Some(otherwise)) => Some(graph.select(edge.condition, taken, otherwise)),
                    (taken, otherwise) => taken.or(otherwise),
                };
            }
        }
        decided[0]
    }

    /// The condition under which a trip runs one of a set of blocks.
    pub fn mask(&self, graph: &mut Graph<'s>, blocks: u64) -> Node {
        let (yes, no, last) = (graph.bool(true), graph.bool(false), blocks.ilog2() as usize);
        if blocks & 1 != 0 {
            return yes;
        }
        let at_edge =
            |edge: &Edge| if blocks >> edge.target & 1 != 0 { Some(yes) } else { (edge.target > last).then_some(no) };
        self.decide(graph, last, at_edge).unwrap_or(no)
    }

    /// Whether one trip may run both a block and one that does not come before it.
    pub fn leads(&self, from: usize, to: usize) -> bool {
        let mut reached = 1u64 << from;
        for position in from..to {
            if reached >> position & 1 != 0 {
                reached = self.edges[position].iter().fold(reached, |reached, edge| reached | 1 << edge.target);
            }
        }
        reached >> to & 1 != 0
    }

    /// How often each block runs in `whole` trips, if each branch goes every way alike.
    pub fn shares(&self, graph: &Graph<'s>, whole: u32) -> List<'s, u32> {
        let mut shares = graph.collect((0..self.edges.len()).map(|position| if position == 0 { whole } else { 0 }));
        for (position, edges) in self.edges.iter().enumerate() {
            for edge in *edges {
                shares[edge.target] += shares[position] / edges.len() as u32;
            }
        }
        shares
    }

    /// Whether a block chooses among several in the loop.
    pub fn forks(&self, position: usize) -> bool {
        self.edges[position].len() > 1
    }
}

/// Memory at an invariant address that the loop stores to. It is kept in a register until the vector loop ends.
#[derive(Clone, Copy)]
struct Variable {
    location: MemoryLocation,
    store: Value,
    /// The blocks that store to it.
    stored_in: u64,
    /// What it holds when a trip starts, if that is needed, and what it holds now.
    initial: Option<Node>,
    current: Option<Node>,
}

impl Variable {
    fn is_at(&self, function: &Function<'_>, pointer: Value) -> bool {
        let other = MemoryLocation::around(function, pointer);
        self.location.has_base_of(&other) && self.location.offset == other.offset
    }
}

/// A load or a store through a pointer, which is its operand or, `depth` selections down, one of that operand's choices.
#[derive(Clone, Copy)]
struct Place {
    instruction: Value,
    pointer: Value,
    block: usize,
    mask: Node,
    depth: u32,
}

pub struct Flattener<'a, 's> {
    pub function: &'a Function<'s>,
    pub loops: Loops<'s>,
    pub id: LoopId,
    pub graph: &'a mut Graph<'s>,
    /// The node of each instruction that has been visited.
    pub nodes: &'a mut ValueMap<'s, Option<Node>>,
    pub assumptions: Assumptions<'a>,
}

impl<'s> Flattener<'_, 's> {
    /// The loop has passed the check of its legality, and has one edge in, which is its header's predecessor `entering`.
    pub fn flatten(&mut self, entering: usize) -> Verdict<Body<'s>> {
        let (function, blocks) = (self.function, self.loops.blocks(self.id));
        let mut body = Body {
            flow: Flow { edges: function.list() },
            carried: function.list(),
            accesses: function.list(),
            exits: function.list(),
            results: function.list(),
            assumed: function.list(),
        };
        let mut variables = self.find_variables();
        for (position, &block) in blocks.iter().enumerate() {
            let mask = body.flow.mask(self.graph, 1 << position);
            for value in function.instructions(block) {
                self.graph.origin = value;
                let node = match function.opcode(value) {
                    O::Phi if position == 0 => {
                        let start = self.node(function.operand(value, entering));
                        let is_steady = self.assumptions.steady_phis.contains(&value);
                        if is_steady { start } else { self.carry(&mut body, start, Some(value))? }
                    }
                    O::Phi => self.blend(&body.flow, value, position),
                    O::Load | O::Store => {
                        let place = Place {
                            instruction: value,
                            pointer: function.operand(value, 0),
                            block: position,
                            mask,
                            depth: 0,
                        };
                        self.access(&mut body, &mut variables, place)?
                    }
                    O::Jump | O::Branch | O::Switch => {
                        self.end_block(&mut body, block, mask);
                        continue;
                    }
                    // Its promise holds for one trip only.
                    O::Restrict => self.node(function.operand(value, 0)),
                    _ => self.operation(value, mask),
                };
                self.nodes[value] = Some(node);
                if function.users(value).any(|user| self.loops.is_invariant(function, self.id, user)) {
                    body.results.push((value, node));
                }
            }
        }
        for &Carried { node, phi } in &body.carried {
            if let Some(phi) = phi {
                let next = self.node(function.operand(phi, 1 - entering));
                self.graph.close(node, next);
            }
        }
        for variable in variables {
            self.store_variable(&mut body, variable)?;
        }
        self.graph.origin = Value::NONE;
        for &stride in self.assumptions.unit_strides {
            let stride = self.graph.outside(stride, function.ty(stride), Level::Invariant);
            let one = self.graph.int(self.graph.ty(stride), 1);
            self.assume_equal(&mut body, stride, one)?;
        }
        for &phi in self.assumptions.steady_phis {
            let [start, next] = [entering, 1 - entering].map(|edge| self.node(function.operand(phi, edge)));
            self.assume_equal(&mut body, next, start)?;
        }
        Ok(body)
    }

    fn assume_equal(&mut self, body: &mut Body<'s>, left: Node, right: Node) -> Verdict {
        if self.graph[left].level != Level::Invariant {
            return Err("it reloads a pointer that cannot be loaded ahead");
        }
        let is_equal = self.graph.icmp(IntPredicate::Eq, left, right);
        body.assumed.push(self.graph.unary(O::Freeze, is_equal));
        Ok(())
    }

    fn node(&mut self, value: Value) -> Node {
        if self.loops.is_invariant(self.function, self.id, value) {
            return self.import(value, IMPORT_DEPTH);
        }
        self.nodes[value].expect("blocks are visited in reverse postorder")
    }

    /// Constant offsets show distances, and extensions show ranges, so those become part of the graph.
    fn import(&mut self, value: Value, depth: u32) -> Node {
        let (inst, operands) = (self.function.inst(value), self.function.operands(value));
        let is_transparent = match inst.opcode {
            _ if self.assumptions.unit_strides.contains(&value) => return self.graph.int(inst.ty, 1),
            O::Const | O::Address => return self.graph.constant(inst),
            O::ZExt | O::SExt => is_lane(self.function.ty(operands[0])),
            O::PtrAdd => self.function.const_bits(operands[1]).is_some(),
            _ => false,
        };
        if !is_transparent || depth == 0 {
            return self.graph.outside(value, inst.ty, Level::Invariant);
        }
        let inputs = self.function.collect(operands.iter().map(|&operand| self.import(operand, depth - 1)));
        self.graph.operation(inst, &inputs)
    }

    fn carry(&mut self, body: &mut Body<'s>, start: Node, phi: Option<Value>) -> Verdict<Node> {
        if body.carried.len() == MAX_CARRIED {
            return Err("it carries too many values from trip to trip");
        }
        let node = self.graph.phi(Kind::Carried(body.carried.len()), start);
        body.carried.push(Carried { node, phi });
        Ok(node)
    }

    fn blend(&mut self, flow: &Flow<'s>, phi: Value, position: usize) -> Node {
        let function = self.function;
        let (loops, id) = (self.loops, self.id);
        let incoming = function.predecessors(loops.blocks(id)[position]).iter().zip(function.operands(phi));
        // A block that cannot be reached is in no loop, and may pass a value from further on.
        let choices =
            function.collect(incoming.map(|(&source, &choice)| loops.contains(id, source).then(|| self.node(choice))));
        let at_edge = |edge: &Edge| if edge.target == position { choices[edge.incoming] } else { None };
        flow.decide(self.graph, position, at_edge).expect("the header leads to each block")
    }

    fn operation(&mut self, value: Value, mask: Node) -> Node {
        let (function, inst) = (self.function, self.function.inst(value));
        let mut inputs = function.collect(function.operands(value).iter().map(|&operand| self.node(operand)));
        // A division that would not have run must not trap.
        if fold::is_division(inst.opcode) && !function.is_speculatable(value) {
            let one = self.graph.int(inst.ty, 1);
            inputs[1] = self.graph.select(mask, inputs[1], one);
        }
        self.graph.operation(inst, &inputs)
    }

    fn end_block(&mut self, body: &mut Body<'s>, block: Block, mask: Node) {
        let (function, blocks) = (self.function, self.loops.blocks(self.id));
        let (terminator, targets) = (function.terminator(block), function.successors(block));
        let mut edges = function.list();
        for (index, &target) in targets.iter().enumerate() {
            let operands = function.operands(terminator);
            let condition = match (function.opcode(terminator), index) {
                (O::Branch, 0) => self.node(operands[0]),
                (O::Branch, _) => {
                    let taken = self.node(operands[0]);
                    self.graph.not(taken)
                }
                (O::Switch, 1..) => {
                    let (selector, case) = (self.node(operands[0]), self.node(operands[index]));
                    self.graph.icmp(IntPredicate::Eq, selector, case)
                }
                _ => self.graph.bool(true),
            };
            match blocks.iter().position(|&inside| inside == target) {
                Some(0) => {}
                Some(target) => {
                    edges.push(Edge { target, incoming: function.predecessor_index(block, index), condition })
                }
                None if is_dead_end(function, target) => {}
                None => body.exits.push(Exit {
                    stays: self.graph.not(condition),
                    is_latch: targets.contains(&blocks[0]),
                    is_reached: body.exits.is_empty() && self.graph.is_true(mask),
                }),
            }
        }
        if function.opcode(terminator) == O::Branch {
            edges.reverse();
        }
        body.flow.edges.push(edges.into_bump_slice());
    }

    fn find_variables(&self) -> List<'s, Variable> {
        let (function, mut variables) = (self.function, self.function.list::<Variable>());
        for store in self.loops.blocks(self.id).iter().flat_map(|&block| function.instructions(block)) {
            if function.opcode(store) != O::Store {
                continue;
            }
            let location = MemoryLocation::of_access(function, store);
            let is_fixed = location.base.some().is_none_or(|base| self.loops.is_invariant(function, self.id, base));
            if is_fixed && !variables.iter().any(|variable| variable.is_at(function, function.operand(store, 0))) {
                variables.push(Variable { location, store, stored_in: 0, initial: None, current: None });
            }
        }
        variables
    }

    fn access(&mut self, body: &mut Body<'s>, variables: &mut [Variable], place: Place) -> Verdict<Node> {
        let (function, Place { instruction, pointer, block, mask, depth }) = (self.function, place);
        let (address, stored) = (self.node(pointer), function.operands(instruction).get(1).map(|&it| self.node(it)));
        // `std::min` and its like choose an address.
        if stored.is_none()
            && function.opcode(pointer) == O::Select
            && self.graph.varies(address)
            && depth < SELECTION_DEPTH
        {
            let [condition, first, second] = function.operand_array(pointer);
            let condition = self.node(condition);
            let choices = [(first, condition), (second, self.graph.not(condition))];
            let [yes, no] = choices.map(|(pointer, is_chosen)| {
                let mask = self.graph.both(mask, is_chosen);
                self.access(body, variables, Place { pointer, mask, depth: depth + 1, ..place })
            });
            return Ok(self.graph.select(condition, yes?, no?));
        }
        let ty = stored.map_or(function.ty(instruction), |stored| self.graph.ty(stored));
        if let Some(variable) = variables.iter_mut().find(|variable| variable.is_at(function, pointer)) {
            if ty != function.ty(function.operand(variable.store, 1)) {
                return Err("it accesses one address as several types");
            }
            variable.stored_in |= u64::from(stored.is_some()) << block;
            let held = match (stored, variable.current) {
                (Some(stored), _) if self.graph.is_true(mask) => stored,
                (_, Some(current)) => current,
                (_, None) => {
                    let load = Inst::new(O::Load, ty).with_access(function.inst(variable.store).access());
                    let start = self.graph.access(load, &[address], Level::Guarded);
                    *variable.initial.insert(self.carry(body, start, None)?)
                }
            };
            return Ok(*variable.current.insert(stored.map_or(held, |stored| self.graph.select(mask, stored, held))));
        }
        let value = match stored {
            Some(_) if !self.graph.varies(address) => {
                return Err("it stores to an invariant address that it computes anew");
            }
            Some(stored) => stored,
            None if self.graph.varies(address) => self.graph.loaded(body.accesses.len(), ty, address, mask),
            None => {
                let level = self.level_of_load(body, variables, place, address)?;
                self.graph.access(function.inst(instruction).with_flags(Flags::NONE), &[address], level)
            }
        };
        let (is_store, is_choice, size) = (stored.is_some(), depth > 0, ty.store_size() as i64);
        body.accesses.push(Access { instruction, is_store, block, is_choice, address, mask, value, size, form: None });
        Ok(value)
    }

    /// How early a load from an invariant address cannot fault. The checks for overlap make its result right.
    fn level_of_load(&self, body: &Body<'s>, variables: &[Variable], load: Place, address: Node) -> Verdict<Level> {
        let size = self.function.ty(load.instruction).store_size();
        if MemoryLocation::new(self.function, load.pointer, size, AliasTag::NONE).always_exists(self.function) {
            return Ok(Level::Invariant);
        }
        if !self.graph.is_true(load.mask) {
            return Err("a conditional load might fault");
        }
        let follows_store =
            body.accesses.iter().any(|access| access.is_store) || variables.iter().any(|it| it.stored_in != 0);
        let may_be_stale = follows_store && self.graph[address].sources & MEMORY != 0;
        let is_early = body.exits.is_empty() && !may_be_stale && self.assumptions.unit_strides.is_empty();
        Ok(if is_early { Level::Invariant } else { Level::Guarded })
    }

    fn store_variable(&mut self, body: &mut Body<'s>, variable: Variable) -> Verdict {
        let (mask, address) =
            (body.flow.mask(self.graph, variable.stored_in), self.node(self.function.operand(variable.store, 0)));
        let Some(value) = variable.current.filter(|_| self.graph.is_true(mask)) else {
            return Err("it stores to an invariant address on some trips only");
        };
        if let Some(initial) = variable.initial {
            self.graph.close(initial, value);
        }
        let (instruction, block, size) =
            (variable.store, body.flow.edges.len() - 1, self.graph.ty(value).store_size() as i64);
        body.accesses.push(Access {
            instruction,
            is_store: true,
            block,
            is_choice: false,
            address,
            mask,
            value,
            size,
            form: None,
        });
        Ok(())
    }
}
