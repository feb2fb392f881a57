//! Grows a tree of *bundles*, each a scalar for every lane, from a seed up through the operands.

use std::cmp::Ordering;

use heddle_plugin::analysis::Loops;
use heddle_plugin::target::VectorOperation;
use heddle_plugin::toolkit::{fold, loop_form};
use heddle_plugin::{Function, Inst, List, Opcode, Type, Value, ValueMap};
use smallvec::SmallVec;

use super::order::Order;
use super::{MAX_LANES, is_element};
use crate::analysis::sum::Sum;

const MAX_DEPTH: u32 = 16;
const MAX_NODES: usize = 128;
const MAX_PHI_OPERANDS: usize = 4;
/// How many operands deep two lanes are compared.
const LOOKAHEAD: u32 = 2;
/// How many scalars may be looked at for each instruction of the function, over all seeds.
const FUEL_PER_INSTRUCTION: usize = 12;

pub type Bundle = SmallVec<[Value; 8]>;

#[derive(Clone, Copy)]
pub enum Root<'r> {
    /// In the order of their addresses.
    Stores(&'r [Value]),
    Phis(&'r [Value]),
    /// `parts` are the instructions that add up `terms` and `others`, the last first.
    Sum {
        terms: &'r [Value],
        others: &'r [Value],
        parts: &'r [Value],
    },
}

impl<'r> Root<'r> {
    pub fn scalars(self) -> &'r [Value] {
        let (Self::Stores(scalars) | Self::Phis(scalars) | Self::Sum { terms: scalars, .. }) = self;
        scalars
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Stores(_) => "stores",
            Self::Phis(_) => "phis",
            Self::Sum { .. } => "terms",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Store,
    Load,
    Phi,
    /// The same operation in each lane.
    Uniform,
    /// The first lane's operation in some lanes, and this one in the others.
    Alternating(Opcode),
    /// Lanes of its operand, in another order.
    Permuted,
    /// Scalars that stay, and are put into a vector.
    Gathered,
}

pub struct Node {
    pub kind: Kind,
    pub scalars: Bundle,
    pub operands: SmallVec<[usize; 3]>,
    /// The last of the scalars, where the vector instruction goes. `NONE` for a node that is made where it is used.
    pub anchor: Value,
}

impl Node {
    /// Whether its vector takes the place of its scalars.
    pub fn replaces_scalars(&self) -> bool {
        self.anchor != Value::NONE
    }
}

/// What becomes of a scalar.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It is no part of the tree.
    Untouched,
    /// The vector of this node takes its place.
    Replaced(u16),
    /// It is in that vector, but is needed as a scalar too.
    Kept(u16),
    /// It is a part of the sum at the root.
    Summed,
}

pub struct Tree<'s> {
    /// The root comes first.
    pub nodes: Vec<Node>,
    pub fates: ValueMap<'s, Fate>,
    pub order: Order<'s>,
    pub loops: Loops<'s>,
    summed: List<'s, Value>,
    /// Values from here on are the pass's own, whose positions are not exact.
    value_limit: usize,
    fuel: usize,
}

impl<'s> Tree<'s> {
    pub fn new(function: &Function<'s>, loops: Loops<'s>) -> Self {
        Self {
            nodes: Vec::new(),
            fates: ValueMap::new(function.scratch(), 0, Fate::Untouched),
            order: Order::new(function),
            loops,
            summed: function.list(),
            value_limit: function.value_limit(),
            fuel: FUEL_PER_INSTRUCTION * (function.instruction_count() + MAX_LANES),
        }
    }

    pub fn clear(&mut self) {
        self.truncate(0);
        self.summed.drain(..).for_each(|part| self.fates[part] = Fate::Untouched);
    }

    fn truncate(&mut self, length: usize) {
        for node in self.nodes.drain(length..).filter(Node::replaces_scalars) {
            node.scalars.iter().for_each(|&scalar| self.fates[scalar] = Fate::Untouched);
        }
    }

    /// `None` if the seed itself cannot become a vector.
    pub fn build(&mut self, function: &Function<'s>, root: Root<'_>) -> Option<()> {
        match root {
            Root::Stores(stores) => {
                let stored: Bundle = stores.iter().map(|&store| function.operand(store, 1)).collect();
                let is_number = |&value: &Value| function.opcode(value) == Opcode::Const;
                let is_hopeful = stored.iter().all(is_number)
                    || stored.iter().all(|&value| value == stored[0])
                    || self.common_kind(function, &stored).is_some();
                is_hopeful.then_some(())?;
                let index = self.open(function, Kind::Store, stores);
                self.order.can_sink(function, stores, self.nodes[index].anchor, &[]).then_some(())?;
                let operand = self.add(function, &stored, self.nodes[index].anchor, 1);
                self.nodes[index].operands.push(operand);
                return Some(());
            }
            Root::Sum { terms, parts, .. } => {
                self.common_kind(function, terms)?;
                self.summed.extend_from_slice(parts);
                parts.iter().for_each(|&part| self.fates[part] = Fate::Summed);
                self.add(function, terms, parts[0], 0);
            }
            Root::Phis(phis) => drop(self.add(function, phis, Value::NONE, 0)),
        }
        self.nodes[0].replaces_scalars().then_some(())
    }

    /// Adds the node of a bundle that is needed just before `user`, or on an edge if that is `NONE`. Gives its index.
    fn add(&mut self, function: &Function<'s>, scalars: &[Value], user: Value, depth: u32) -> usize {
        self.fuel = self.fuel.saturating_sub(scalars.len());
        let (length, may_grow) = (self.nodes.len(), depth < MAX_DEPTH && self.nodes.len() < MAX_NODES && self.fuel > 0);
        let found = match self.fates[scalars[0]] {
            Fate::Replaced(index) => self.reuse(function, index, scalars, user),
            _ if may_grow => self.grow(function, scalars, depth),
            _ => None,
        };
        found.unwrap_or_else(|| {
            self.truncate(length);
            self.push(Kind::Gathered, scalars, &[])
        })
    }

    fn push(&mut self, kind: Kind, scalars: &[Value], operands: &[usize]) -> usize {
        self.nodes.push(Node { kind, scalars: scalars.into(), operands: operands.into(), anchor: Value::NONE });
        self.nodes.len() - 1
    }

    /// Adds a node that takes the place of its scalars. It lacks its operands.
    fn open(&mut self, function: &Function<'s>, kind: Kind, scalars: &[Value]) -> usize {
        let index = self.push(kind, scalars, &[]);
        let last = scalars.iter().copied().max_by_key(|&scalar| self.order.position(function, scalar));
        self.nodes[index].anchor = last.expect("a bundle is not empty");
        scalars.iter().for_each(|&scalar| self.fates[scalar] = Fate::Replaced(index as u16));
        index
    }

    /// Takes a bundle from the lanes of an earlier node.
    fn reuse(&mut self, function: &Function<'s>, index: u16, scalars: &[Value], user: Value) -> Option<usize> {
        scalars.iter().all(|&scalar| self.fates[scalar] == Fate::Replaced(index)).then_some(())?;
        let (index, anchor) = (usize::from(index), self.nodes[usize::from(index)].anchor);
        let is_ready = user == Value::NONE
            || function.block_of(anchor) != function.block_of(user)
            || self.order.position(function, anchor) < self.order.position(function, user);
        let is_same = self.nodes[index].scalars[..] == *scalars;
        is_ready.then(|| if is_same { index } else { self.push(Kind::Permuted, scalars, &[index]) })
    }

    /// What kind of node distinct instructions of one block would make.
    fn common_kind(&self, function: &Function<'s>, scalars: &[Value]) -> Option<Kind> {
        use Opcode as O;
        let (first, block) = (function.inst(scalars[0]), function.block_of(scalars[0])?);
        let mut kind = match first.opcode {
            O::Load if is_element(first.ty) => Kind::Load,
            O::Phi if is_element(first.ty) => Kind::Phi,
            opcode if first.ty.is_scalar() && (fold::is_lane_wise(opcode) || opcode == O::Bitcast) => Kind::Uniform,
            _ => return None,
        };
        let operand_types = |scalar| function.operands(scalar).iter().map(|&operand| function.ty(operand));
        for (lane, &scalar) in scalars.iter().enumerate() {
            let inst = function.inst(scalar);
            match (first.opcode, inst.opcode) {
                (O::Add, O::Sub) | (O::Sub, O::Add) | (O::FAdd, O::FSub) | (O::FSub, O::FAdd) => {
                    kind = Kind::Alternating(inst.opcode);
                }
                (own, other) if own == other => {}
                _ => return None,
            }
            let agrees = match kind {
                Kind::Load => inst.is_plain_access(),
                Kind::Phi => true,
                _ => inst.imm == first.imm && operand_types(scalar).eq(operand_types(scalars[0])),
            };
            let is_free = self.fates[scalar] == Fate::Untouched && scalar.index() < self.value_limit;
            let is_beside = function.block_of(scalar) == Some(block) && !scalars[..lane].contains(&scalar);
            if !agrees || inst.ty != first.ty || !is_free || !is_beside {
                return None;
            }
        }
        (kind == Kind::Phi || operand_types(scalars[0]).all(Type::is_scalar)).then_some(kind)
    }

    fn grow(&mut self, function: &Function<'s>, scalars: &[Value], depth: u32) -> Option<usize> {
        let kind = self.common_kind(function, scalars)?;
        if kind == Kind::Load {
            return self.add_loads(function, scalars);
        }
        let count = function.operands(scalars[0]).len();
        if kind == Kind::Phi && !has_plain_sources(function, scalars[0]) {
            return None;
        }
        let column = |index| scalars.iter().map(|&scalar| function.operand(scalar, index)).collect();
        let mut columns: SmallVec<[Bundle; 3]> = (0..count).map(column).collect();
        if kind != Kind::Phi {
            align_operands(function, scalars, &mut columns);
            operation_cost(function, function.inst(scalars[0]), &columns[count - 1])?;
        }
        let index = self.open(function, kind, scalars);
        let user = if kind == Kind::Phi { Value::NONE } else { self.nodes[index].anchor };
        let (mut scattered, mut has_vector) = (0, false);
        for column in &columns {
            let operand = self.add(function, column, user, depth + 1);
            self.nodes[index].operands.push(operand);
            let is_gathered = self.nodes[operand].kind == Kind::Gathered;
            if is_gathered && !is_element(function.ty(column[0])) {
                return None;
            }
            has_vector |= !is_gathered;
            let varies = column.iter().any(|&value| value != column[0] && function.opcode(value) != Opcode::Const);
            scattered += usize::from(is_gathered && varies && !is_lifted(function, self.loops, column, scalars[0]));
        }
        // Gathering the results once is cheaper than gathering each operand.
        (has_vector || scattered < 2).then_some(index)
    }

    /// Loads of neighbouring elements, in any order.
    fn add_loads(&mut self, function: &Function<'s>, loads: &[Value]) -> Option<usize> {
        let (first, size) = (Sum::of_access(function, loads[0]), function.ty(loads[0]).store_size() as i64);
        let mut placed = SmallVec::<[(i64, Value); 8]>::new();
        for &load in loads {
            placed.push((Sum::of_access(function, load).past(&first)?, load));
        }
        placed.sort_unstable();
        placed.windows(2).all(|pair| pair[1].0.checked_sub(pair[0].0) == Some(size)).then_some(())?;
        let sorted: Bundle = placed.iter().map(|&(_, load)| load).collect();
        let permuted = (sorted[..] != *loads).then(|| self.push(Kind::Permuted, loads, &[self.nodes.len() + 1]));
        let index = self.open(function, Kind::Load, &sorted);
        let (last, root) = (self.nodes[index].anchor, &self.nodes[0]);
        let stores_follow = root.kind == Kind::Store
            && self.order.position(function, last) < self.order.position(function, root.anchor);
        let gone = if stores_follow { &root.scalars[..] } else { &[] };
        self.order.can_sink(function, &sorted, last, gone).then_some(permuted.unwrap_or(index))
    }
}

/// Whether all of a bundle comes from outside the loop of its user, and so is gathered only once.
fn is_lifted(function: &Function<'_>, loops: Loops<'_>, bundle: &[Value], user: Value) -> bool {
    let depth = |value| function.block_of(value).map_or(0, |block| loops.depth(block));
    bundle.iter().all(|&value| depth(value) < depth(user))
}

/// Whether a phi has few edges, from distinct blocks at whose ends a vector can be gathered.
fn has_plain_sources(function: &Function<'_>, phi: Value) -> bool {
    let sources = function.block_of(phi).map_or(&[][..], |block| function.predecessors(block));
    let is_plain = |(edge, source)| loop_form::has_plain_edges(function, source) && !sources[..edge].contains(&source);
    (1..=MAX_PHI_OPERANDS).contains(&sources.len()) && sources.iter().copied().enumerate().all(is_plain)
}

/// What the target takes to do an instruction in each lane, given its last operands.
pub fn operation_cost(function: &Function<'_>, inst: Inst, last: &[Value]) -> Option<u32> {
    let mut operation = VectorOperation::new(inst, function.ty(last[0]), last.len() as u32);
    operation.is_last_uniform = last.iter().all(|&value| value == last[0]);
    operation.is_last_constant = last.iter().all(|&value| function.opcode(value) == Opcode::Const);
    function.target().cost_of(&operation)
}

/// Swaps the operands of commutative lanes so that each is most like that of the lane before.
fn align_operands(function: &Function<'_>, scalars: &[Value], columns: &mut [Bundle]) {
    let [left, right, ..] = columns else { return };
    let commutes = |scalar| function.opcode(scalar).is_commutative() || function.opcode(scalar) == Opcode::FMulAdd;
    // A lane that cannot swap sets the order for those before it too.
    let fixed = scalars.iter().position(|&scalar| !commutes(scalar)).unwrap_or(0);
    let backward = (0..fixed).rev().map(|lane| (lane, lane + 1));
    for (lane, model) in backward.chain((fixed + 1..scalars.len()).map(|lane| (lane, lane - 1))) {
        let score = |one, other, depth| {
            likeness(function, left[model], one, depth) + likeness(function, right[model], other, depth)
        };
        // Only a tie is worth a deeper look.
        let compare = |depth| score(right[lane], left[lane], depth).cmp(&score(left[lane], right[lane], depth));
        if commutes(scalars[lane]) && (0..=LOOKAHEAD).map(compare).find(|it| it.is_ne()) == Some(Ordering::Greater) {
            std::mem::swap(&mut left[lane], &mut right[lane]);
        }
    }
}

/// How well two values would do in neighbouring lanes.
fn likeness(function: &Function<'_>, one: Value, other: Value, depth: u32) -> u32 {
    let opcode = function.opcode(one);
    if opcode != function.opcode(other) || function.block_of(one) != function.block_of(other) {
        return 0;
    }
    match (function.operands(one), function.operands(other)) {
        _ if one == other => 3,
        _ if opcode == Opcode::Load => match Sum::of_access(function, other).past(&Sum::of_access(function, one)) {
            Some(gap) if gap.unsigned_abs() == function.ty(one).store_size() => 4,
            Some(_) => 2,
            None => 0,
        },
        _ if depth == 0 || !fold::is_lane_wise(opcode) => 2,
        (&[own], &[its]) => 1 + likeness(function, own, its, depth - 1),
        (&[a, b, ..], &[c, d, ..]) => {
            let score = |c, d| likeness(function, a, c, depth - 1) + likeness(function, b, d, depth - 1);
            1 + score(c, d).max(if opcode.is_commutative() { score(d, c) } else { 0 })
        }
        _ => 1,
    }
}
