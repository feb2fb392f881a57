//! The graph in which a loop is planned, so that the function is not touched until the plan pays.
//!
//! It holds one trip as straight-line code, the arithmetic that precedes the loop, and each candidate vector loop. Equal
//! operations are one node, and a node is simplified as it is made. A loop's size is bounded, and so is any recursion
//! over its graph.

use std::ops::Index;

use heddle_plugin::toolkit::fold::{self, Int};
use heddle_plugin::{Bump, Flags, Id, Inst, IntPredicate, List, Opcode as O, SideTable, Type, Value};

const BUCKETS: usize = 256;
/// How many carried values [`Data::sources`] can tell apart.
pub const MAX_CARRIED: usize = 31;
/// The bit of [`Data::sources`] that stands for memory.
pub const MEMORY: u32 = 1 << MAX_CARRIED;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Node(u32);

const NO_NODE: Node = Node(u32::MAX);

impl Id for Node {
    fn row(self) -> usize {
        self.0 as usize
    }
}

pub type NodeMap<'s, T> = SideTable<'s, Node, T>;

/// How early a value can be computed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Level {
    /// Before the loop.
    Invariant,
    /// Just before a vector loop, once that is sure to run.
    Guarded,
    /// On each trip.
    Varying,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind<'s> {
    /// An instruction. A load or a store may have a mask as a further operand.
    Operation,
    /// A `Const`, which fills each lane of a vector, an `Address` or `Poison`.
    Constant,
    /// A constant vector with these bits in its lanes.
    Lanes(&'s [u64]),
    /// A value of the function.
    Outside(Value),
    /// What the scalar loop's access with this index loads.
    Loaded(usize),
    /// The scalar loop's carried value with this index: see [`Graph::ends`].
    Carried(usize),
    /// A phi of a vector loop.
    Phi,
}

#[derive(Clone, Copy)]
pub struct Data<'s> {
    pub kind: Kind<'s>,
    pub inst: Inst,
    /// Those beyond `arity` mean nothing.
    pub operands: [Node; 3],
    arity: u8,
    pub level: Level,
    /// A bit for each carried value that it depends on within a trip, and [`MEMORY`].
    pub sources: u32,
    /// The instruction whose source location it takes.
    pub origin: Value,
    next_in_bucket: Node,
}

impl Data<'_> {
    /// The operands of an operation.
    pub fn inputs(&self) -> &[Node] {
        &self.operands[..self.arity.into()]
    }
}

pub struct Graph<'s> {
    pub scratch: &'s Bump,
    nodes: List<'s, Data<'s>>,
    buckets: [Node; BUCKETS],
    /// The origin of the nodes that are made next.
    pub origin: Value,
}

impl<'s> Index<Node> for Graph<'s> {
    type Output = Data<'s>;

    fn index(&self, node: Node) -> &Data<'s> {
        &self.nodes[node.row()]
    }
}

fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Storage and leaves.
impl<'s> Graph<'s> {
    pub fn new(scratch: &'s Bump) -> Self {
        Self { scratch, nodes: List::new_in(scratch), buckets: [NO_NODE; BUCKETS], origin: Value::NONE }
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.buckets.fill(NO_NODE);
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (0..self.nodes.len() as u32).map(Node)
    }

    pub fn list<T>(&self) -> List<'s, T> {
        List::new_in(self.scratch)
    }

    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> List<'s, T> {
        List::from_iter_in(items, self.scratch)
    }

    pub fn map<T: Copy>(&self, default: T) -> NodeMap<'s, T> {
        SideTable::new(self.scratch, self.nodes.len(), default)
    }

    fn data(&self, kind: Kind<'s>, inst: Inst, inputs: &[Node], mut level: Level) -> Data<'s> {
        let (mut operands, mut sources) = ([NO_NODE; 3], 0);
        for (operand, &input) in operands.iter_mut().zip(inputs) {
            (*operand, level, sources) = (input, level.max(self[input].level), sources | self[input].sources);
        }
        let arity = inputs.len() as u8;
        Data { kind, inst, operands, arity, level, sources, origin: self.origin, next_in_bucket: NO_NODE }
    }

    fn push(&mut self, data: Data<'s>) -> Node {
        self.nodes.push(data);
        Node(self.nodes.len() as u32 - 1)
    }

    fn intern(&mut self, data: Data<'s>) -> Node {
        let head = u64::from(data.inst.opcode.to_raw()) << 32 | u64::from(data.inst.ty.to_raw());
        let hash = data.inputs().iter().fold(mix(mix(0, head), data.inst.imm), |hash, input| mix(hash, input.0.into()));
        let bucket = (hash >> 56) as usize % BUCKETS;
        let mut found = self.buckets[bucket];
        while found != NO_NODE {
            let other = &self[found];
            if other.inst == data.inst && other.operands == data.operands && other.kind == data.kind {
                return found;
            }
            found = other.next_in_bucket;
        }
        self.buckets[bucket] = self.push(Data { next_in_bucket: self.buckets[bucket], ..data });
        self.buckets[bucket]
    }

    pub fn constant(&mut self, inst: Inst) -> Node {
        self.intern(self.data(Kind::Constant, inst, &[], Level::Invariant))
    }

    /// A number, or for a float its bits, in each lane.
    pub fn int(&mut self, ty: Type, number: i64) -> Node {
        self.constant(Inst::new(O::Const, ty).with_imm(number as u64 & ty.mask()))
    }

    pub fn bool(&mut self, truth: bool) -> Node {
        self.int(Type::I1, truth.into())
    }

    pub fn poison(&mut self, ty: Type) -> Node {
        self.constant(Inst::new(O::Poison, ty))
    }

    /// A constant vector with `lane(index)` in each lane.
    pub fn sequence(&mut self, ty: Type, lane: impl Fn(u32) -> i64) -> Node {
        let lanes = &*self.scratch.alloc_slice_fill_iter((0..ty.lanes()).map(|index| lane(index) as u64 & ty.mask()));
        if lanes.iter().all(|&bits| bits == lanes[0]) {
            return self.int(ty, lanes[0] as i64);
        }
        let inst = Inst::new(O::Composite, ty).with_imm(lanes.iter().copied().fold(0, mix));
        self.intern(self.data(Kind::Lanes(lanes), inst, &[], Level::Invariant))
    }

    pub fn outside(&mut self, value: Value, ty: Type, level: Level) -> Node {
        let inst = Inst::new(O::Argument, ty).with_imm(value.to_raw().into());
        self.intern(self.data(Kind::Outside(value), inst, &[], level))
    }

    /// What a load gives whose address and mask are these.
    pub fn loaded(&mut self, index: usize, ty: Type, address: Node, mask: Node) -> Node {
        let data = self.data(Kind::Loaded(index), Inst::new(O::Load, ty), &[], Level::Varying);
        self.push(Data { sources: self[address].sources | self[mask].sources | MEMORY, ..data })
    }

    /// A `Carried` value or a `Phi`, which is its own next value until it is [closed](Self::close).
    pub fn phi(&mut self, kind: Kind<'s>, start: Node) -> Node {
        let data = self.data(kind, Inst::new(O::Phi, self.ty(start)), &[], Level::Varying);
        let sources = if let Kind::Carried(index) = kind { 1 << index } else { 0 };
        self.push(Data { operands: [start, Node(self.nodes.len() as u32), NO_NODE], sources, ..data })
    }

    pub fn close(&mut self, phi: Node, next: Node) {
        self.nodes[phi.row()].operands[1] = next;
    }

    /// What a phi is on the first trip, and what a trip passes on to the next.
    pub fn ends(&self, phi: Node) -> (Node, Node) {
        (self[phi].operands[0], self[phi].operands[1])
    }

    /// A load or a store, which is neither shared nor done before `level`.
    pub fn access(&mut self, inst: Inst, inputs: &[Node], level: Level) -> Node {
        let data = self.data(Kind::Operation, inst, inputs, level);
        self.push(Data { sources: data.sources | MEMORY, ..data })
    }
}

/// Questions.
impl Graph<'_> {
    pub fn ty(&self, node: Node) -> Type {
        self[node].inst.ty
    }

    pub fn opcode(&self, node: Node) -> O {
        self[node].inst.opcode
    }

    pub fn varies(&self, node: Node) -> bool {
        self[node].level == Level::Varying
    }

    /// The number in each lane of a constant, read as signed.
    pub fn number(&self, node: Node) -> Option<i64> {
        let inst = self[node].inst;
        (inst.opcode == O::Const).then(|| inst.ty.sign_extend(inst.imm))
    }

    pub fn is_true(&self, node: Node) -> bool {
        self.number(node) == Some(-1)
    }

    pub fn is_zero(&self, node: Node) -> bool {
        self.number(node) == Some(0)
    }

    /// The operands of a binary operation, if it has this opcode.
    pub fn pair(&self, node: Node, opcode: O) -> Option<(Node, Node)> {
        let data = &self[node];
        (data.inst.opcode == opcode).then_some((data.operands[0], data.operands[1]))
    }

    /// A value without its extensions.
    pub fn unextended(&self, mut node: Node) -> Node {
        while matches!(self.opcode(node), O::ZExt | O::SExt) {
            node = self[node].operands[0];
        }
        node
    }

    /// Appends what a node is computed from, and then the node, leaving out all that has been `seen`.
    pub fn postorder(&self, node: Node, seen: &mut NodeMap<'_, bool>, order: &mut List<'_, Node>) {
        if !std::mem::replace(&mut seen[node], true) {
            for &input in self[node].inputs() {
                self.postorder(input, seen, order);
            }
            order.push(node);
        }
    }
}

/// Operations.
impl Graph<'_> {
    /// An operation that leaves memory alone, or something simpler that equals it.
    pub fn operation(&mut self, inst: Inst, inputs: &[Node]) -> Node {
        match *inputs {
            [left, right] if inst.opcode.is_commutative() && self[left].level < self[right].level => {
                self.operation(inst, &[right, left])
            }
            [left, right]
                if inst.opcode.is_commutative() && self.number(left).is_some() && self.number(right).is_none() =>
            {
                self.operation(inst, &[right, left])
            }
            _ => match self.evaluate(inst, inputs).or_else(|| self.simplify(inst, inputs)) {
                Some(simpler) => simpler,
                None => {
                    let may_trap =
                        fold::is_division(inst.opcode) && matches!(self.number(inputs[1]), None | Some(0 | -1));
                    let level = if may_trap { Level::Guarded } else { Level::Invariant };
                    self.intern(self.data(Kind::Operation, inst, inputs, level))
                }
            },
        }
    }

    fn evaluate(&mut self, inst: Inst, inputs: &[Node]) -> Option<Node> {
        let mut numbers = [Int::new(Type::I1, 0); 3];
        for (number, &input) in numbers.iter_mut().zip(inputs) {
            let lane = Some(self.ty(input).lane()).filter(|lane| lane.is_int())?;
            *number = Int::new(lane, self.number(input)? as u64);
        }
        let is_arithmetic =
            inst.opcode.is_int_binary() || matches!(inst.opcode, O::ICmp | O::Trunc | O::ZExt | O::SExt);
        let scalar = is_arithmetic.then_some(Inst { ty: inst.ty.lane(), ..inst })?;
        let result = fold::int::evaluate(scalar, &numbers[..inputs.len()])?;
        Some(self.int(inst.ty, result.bits as i64))
    }

    pub fn unary(&mut self, opcode: O, operand: Node) -> Node {
        self.operation(Inst::new(opcode, self.ty(operand)), &[operand])
    }

    pub fn binary(&mut self, opcode: O, left: Node, right: Node) -> Node {
        self.flagged(opcode, Flags::NONE, left, right)
    }

    pub fn flagged(&mut self, opcode: O, flags: Flags, left: Node, right: Node) -> Node {
        self.operation(Inst::new(opcode, self.ty(left)).with_flags(flags), &[left, right])
    }

    pub fn binary_int(&mut self, opcode: O, left: Node, right: i64) -> Node {
        let right = self.int(self.ty(left), right);
        self.binary(opcode, left, right)
    }

    /// Converts each lane to the scalar type `to`.
    pub fn cast(&mut self, opcode: O, operand: Node, to: Type) -> Node {
        let to = self.ty(operand).with_lane(to);
        if self.ty(operand) == to { operand } else { self.operation(Inst::new(opcode, to), &[operand]) }
    }

    /// Truncates each lane, or extends it with `ZExt` or `SExt`.
    pub fn resize(&mut self, extension: O, operand: Node, to: Type) -> Node {
        self.cast(if self.ty(operand).bits() > to.bits() { O::Trunc } else { extension }, operand, to)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Node, right: Node) -> Node {
        self.operation(Inst::icmp(predicate, self.ty(left)), &[left, right])
    }

    pub fn icmp_int(&mut self, predicate: IntPredicate, left: Node, right: i64) -> Node {
        let right = self.int(self.ty(left), right);
        self.icmp(predicate, left, right)
    }

    pub fn select(&mut self, condition: Node, if_true: Node, if_false: Node) -> Node {
        self.operation(Inst::new(O::Select, self.ty(if_true)), &[condition, if_true, if_false])
    }

    pub fn not(&mut self, operand: Node) -> Node {
        self.binary_int(O::Xor, operand, -1)
    }

    /// `first && second`, which is not poison where only a `second` that does not matter is.
    pub fn both(&mut self, first: Node, second: Node) -> Node {
        let no = self.int(self.ty(first), 0);
        self.select(first, second, no)
    }

    /// `first || second`, likewise.
    pub fn either(&mut self, first: Node, second: Node) -> Node {
        let yes = self.int(self.ty(first), 1);
        self.select(first, yes, second)
    }

    /// `base + index * scale`.
    pub fn index(&mut self, base: Node, index: Node, scale: u64) -> Node {
        self.operation(Inst::new(O::PtrAdd, self.ty(base)).with_imm(scale), &[base, index])
    }

    pub fn offset(&mut self, base: Node, bytes: i64) -> Node {
        let bytes = self.int(Type::I64, bytes);
        self.index(base, bytes, 1)
    }
}

/// Vectors.
impl Graph<'_> {
    pub fn splat(&mut self, scalar: Node, lanes: u32) -> Node {
        let ty = self.ty(scalar).vector(lanes);
        if let Some(number) = self.number(scalar) {
            return self.int(ty, number);
        }
        let empty = self.poison(ty);
        let first = self.insert(empty, 0, scalar);
        self.permute(first, lanes, |_| 0)
    }

    pub fn insert(&mut self, vector: Node, lane: u32, scalar: Node) -> Node {
        let lane = self.int(Type::I32, lane.into());
        self.operation(Inst::new(O::InsertElement, self.ty(vector)), &[vector, scalar, lane])
    }

    pub fn extract(&mut self, vector: Node, lane: u32) -> Node {
        let lane = self.int(Type::I32, lane.into());
        self.operation(Inst::new(O::ExtractElement, self.ty(vector).lane()), &[vector, lane])
    }

    /// A vector of these scalars.
    pub fn assemble(&mut self, scalars: &[Node]) -> Node {
        let empty = self.poison(self.ty(scalars[0]).vector(scalars.len() as u32));
        scalars.iter().zip(0..).fold(empty, |vector, (&scalar, lane)| self.insert(vector, lane, scalar))
    }

    /// A vector whose lane `i` is lane `source(i)` of the two, counted as one.
    pub fn shuffle(&mut self, first: Node, second: Node, lanes: u32, source: impl Fn(u32) -> u32) -> Node {
        let ty = self.ty(first).lane().vector(lanes);
        if ty == self.ty(first) && (0..lanes).all(|lane| source(lane) == lane) {
            return first;
        }
        let picks = self.sequence(Type::I32.vector(lanes), |lane| source(lane).into());
        self.operation(Inst::new(O::Shuffle, ty), &[first, second, picks])
    }

    /// A shuffle of one vector.
    pub fn permute(&mut self, vector: Node, lanes: u32, source: impl Fn(u32) -> u32) -> Node {
        let unused = self.poison(self.ty(vector));
        self.shuffle(vector, unused, lanes, source)
    }
}
