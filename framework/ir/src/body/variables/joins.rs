//! Interned terms, and what a variable holds where paths meet.
//!
//! Where its edges may disagree, a variable gets a [`Node::Join`]. Once all blocks have been walked, each join becomes
//! what all its edges agree on, or a phi that chooses among just their values, or else unknown. No phi is ever added.

use std::ops::Range;

use heddle_plugin::{Block, Inst, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::UNKNOWN;
use crate::body::Body;

pub type NodeId = u32;

/// A larger expression is unknown. This also bounds all recursion here.
const MAX_SIZE: u8 = 15;
/// Each round settles at least one level of nested loops.
const MAX_ROUNDS: usize = 8;
/// Stands for an edge that is never taken.
pub const ANY: NodeId = NodeId::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Unknown,
    Constant(Inst),
    Value(Value),
    Operation(Inst, [NodeId; 2]),
    Temporary(u32),
    Join(u32),
}

#[derive(Clone, Copy)]
struct Row {
    node: Node,
    size: u8,
    /// Whether it holds a temporary or a join.
    is_open: bool,
}

pub struct Join {
    pub block: Block,
    pub variable: u32,
    /// A run of [`Nodes::incoming`], with a node for each predecessor.
    pub incoming: Range<usize>,
    node: NodeId,
    outcome: Option<NodeId>,
}

pub struct Nodes {
    rows: Vec<Row>,
    ids: FxHashMap<Node, NodeId>,
    pub joins: Vec<Join>,
    pub incoming: Vec<NodeId>,
    /// How many more phis may be looked at.
    fuel: usize,
}

impl std::ops::Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.rows[id as usize].node
    }
}

impl Nodes {
    pub fn new(fuel: usize) -> Self {
        let rows = vec![Row { node: Node::Unknown, size: 0, is_open: false }];
        Self { rows, ids: FxHashMap::default(), joins: Vec::new(), incoming: Vec::new(), fuel }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_open(&self, id: NodeId) -> bool {
        self.rows[id as usize].is_open
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        let (size, is_open) = match node {
            Node::Unknown => return UNKNOWN,
            Node::Operation(inst, [left, right]) => {
                let is_unary = inst.opcode == Opcode::Load || inst.opcode.is_cast();
                let [first, second] = [left, right].map(|operand| self.rows[operand as usize]);
                if left == UNKNOWN || (right == UNKNOWN) != is_unary || first.size + second.size >= MAX_SIZE {
                    return UNKNOWN;
                }
                (1 + first.size + second.size, first.is_open || second.is_open)
            }
            _ => (1, matches!(node, Node::Temporary(_))),
        };
        *self.ids.entry(node).or_insert_with(|| {
            self.rows.push(Row { node, size, is_open });
            self.rows.len() as NodeId - 1
        })
    }

    pub fn add_join(&mut self, block: Block, variable: u32) -> NodeId {
        let node = self.rows.len() as NodeId;
        self.rows.push(Row { node: Node::Join(self.joins.len() as u32), size: 1, is_open: true });
        self.joins.push(Join { block, variable, incoming: 0..0, node, outcome: None });
        node
    }

    /// A node with each temporary replaced by what it holds.
    pub fn substitute(&mut self, id: NodeId, holds: &impl Fn(u32) -> NodeId) -> NodeId {
        match self[id] {
            Node::Temporary(temporary) => holds(temporary),
            Node::Operation(inst, operands) if self.is_open(id) => {
                let operands = operands.map(|operand| self.substitute(operand, holds));
                self.add(Node::Operation(inst, operands))
            }
            _ => id,
        }
    }

    /// A node with each join that is decided replaced by its outcome.
    pub fn settled(&mut self, id: NodeId) -> NodeId {
        if id == ANY || !self.is_open(id) { id } else { self.settled_within(id, MAX_SIZE) }
    }

    fn settled_within(&mut self, id: NodeId, depth: u8) -> NodeId {
        let mut last = id;
        while let Node::Join(join) = self[last]
            && let Some(outcome) = self.joins[join as usize].outcome
        {
            last = outcome;
        }
        if let Node::Join(join) = self[id]
            && last != id
        {
            self.joins[join as usize].outcome = Some(last);
        }
        match self[last] {
            Node::Operation(..) if depth == 0 => UNKNOWN,
            Node::Operation(inst, operands) if self.is_open(last) => {
                let operands = operands.map(|operand| self.settled_within(operand, depth - 1));
                self.add(Node::Operation(inst, operands))
            }
            _ => last,
        }
    }

    /// Decides every join.
    pub fn decide(&mut self, body: &Body) {
        // An inner loop that leaves a variable alone must be seen through before the outer one can be.
        let mut pending: Vec<usize> = (0..self.joins.len()).rev().collect();
        for _ in 0..MAX_ROUNDS {
            let before = pending.len();
            pending.retain(|&index| {
                let Join { block, node, ref incoming, .. } = self.joins[index];
                let incoming: SmallVec<[NodeId; 8]> =
                    incoming.clone().map(|at| self.settled(self.incoming[at])).collect();
                self.joins[index].outcome = self.unify(body, block, node, &incoming);
                self.joins[index].outcome.is_none()
            });
            if pending.len() == before {
                break;
            }
            pending.reverse();
        }
        pending.into_iter().for_each(|index| self.joins[index].outcome = Some(UNKNOWN));
    }

    /// The one node that is each of `incoming` on its edge, where `own` stands for the answer itself. `None` if that
    /// depends on other joins.
    fn unify(&mut self, body: &Body, block: Block, own: NodeId, incoming: &[NodeId]) -> Option<NodeId> {
        let mut others = incoming.iter().copied().filter(|&id| id != own && id != ANY);
        let first = others.clone().next().unwrap_or(UNKNOWN);
        if others.clone().all(|id| id == first) {
            return Some(first);
        } else if others.clone().any(|id| id == UNKNOWN) {
            return Some(UNKNOWN);
        } else if others.any(|id| matches!(self[id], Node::Join(_))) {
            return None;
        }
        let Node::Operation(inst, _) = self[first] else { return Some(self.find_phi(body, block, own, incoming)) };
        let mut operands = [UNKNOWN; 2];
        for (side, unified) in operands.iter_mut().enumerate() {
            let operand = |&id: &NodeId| match id {
                _ if id == own || id == ANY => id,
                _ if let Node::Operation(other, operands) = self[id]
                    && other == inst
                    && operands[side] != own =>
                {
                    operands[side]
                }
                _ => UNKNOWN,
            };
            let incoming: SmallVec<[NodeId; 8]> = incoming.iter().map(operand).collect();
            *unified = self.unify(body, block, own, &incoming)?;
        }
        Some(self.add(Node::Operation(inst, operands)))
    }

    fn find_phi(&mut self, body: &Body, block: Block, own: NodeId, incoming: &[NodeId]) -> NodeId {
        for phi in body.instructions(block).take_while(|&value| body.is_phi(value)) {
            let Some(fuel) = self.fuel.checked_sub(1) else { break };
            self.fuel = fuel;
            let agrees = |(&id, &operand): (&NodeId, &Value)| match id {
                ANY => true,
                _ if id == own => operand == phi,
                _ => self[id] == Node::Value(operand) || self[id] == Node::Constant(body.inst(operand)),
            };
            if incoming.iter().zip(body.operands(phi)).all(agrees) {
                return self.add(Node::Value(phi));
            }
        }
        UNKNOWN
    }
}
