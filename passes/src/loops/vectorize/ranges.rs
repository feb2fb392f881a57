//! The least and the greatest that each integer of the graph can be. No flag within the loop is relied on.

use heddle_plugin::toolkit::KnownBits;
use heddle_plugin::{Function, Opcode as O};

use super::affine::Affines;
use super::graph::{Graph, Kind, Node, NodeMap};

/// Both ends are included, and are read as signed unless a method says otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn of_lane(bits: u32, is_signed: bool) -> Self {
        let low = if is_signed { -1 << (bits - 1) } else { 0 };
        Self { low, high: low + (1 << bits) - 1 }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn fits(self, bits: u32, is_signed: bool) -> bool {
        let lane = Self::of_lane(bits, is_signed);
        lane.hull(self) == lane
    }

    /// The narrowest lane that holds it, as signed or as unsigned.
    pub fn lane_bits(self) -> u32 {
        [8, 16, 32].into_iter().find(|&bits| self.fits(bits, self.low < 0)).unwrap_or(64)
    }

    /// The same integers of this width, read as unsigned.
    pub fn unsigned(self, bits: u32) -> Self {
        match self {
            Self { low: 0.., .. } => self,
            Self { low, high: high @ ..0 } => Self { low: low + (1 << bits), high: high + (1 << bits) },
            _ => Self::of_lane(bits, false),
        }
    }

    /// The range of an operation that is monotonic in each operand.
    fn corners(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        let results = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
            .map(|(left, right)| operation(left, right));
        results
            .into_iter()
            .fold(Self { low: results[0], high: results[0] }, |all, it| all.hull(Self { low: it, high: it }))
    }
}

pub struct Ranges<'s> {
    known: NodeMap<'s, Option<Range>>,
    /// The vector loop covers no more than this.
    pub most_trips: i128,
}

impl<'s> Ranges<'s> {
    pub fn new(function: &Function<'s>, graph: &mut Graph<'s>, affines: &mut Affines<'s>, trips: Node) -> Self {
        let mut ranges = Self { known: graph.map(None), most_trips: u64::MAX.into() };
        for node in graph.nodes().filter(|&node| graph.ty(node).is_int()) {
            let Kind::Outside(value) = graph[node].kind else { continue };
            let bits = KnownBits::find(function, value);
            ranges.known[node] =
                bits.is_non_negative().then(|| Range { low: bits.sure.bits.into(), high: bits.possible.bits.into() });
        }
        ranges.most_trips = ranges.of(graph, affines, trips).unsigned(64).high;
        ranges
    }

    pub fn of(&mut self, graph: &mut Graph<'s>, affines: &mut Affines<'s>, node: Node) -> Range {
        if let Some(known) = self.known[node] {
            return known;
        }
        let bits = graph.ty(node).bits();
        let found = self.of_induction(graph, affines, node).or_else(|| self.derive(graph, affines, node));
        *self.known[node].insert(found.filter(|range| range.fits(bits, true)).unwrap_or(Range::of_lane(bits, true)))
    }

    fn of_induction(&self, graph: &mut Graph<'s>, affines: &mut Affines<'s>, node: Node) -> Option<Range> {
        let form = if graph.varies(node) { affines.unlimited(graph, node)? } else { return None };
        let (first, step) = (i128::from(form.start.as_constant()?), i128::from(form.step.as_constant()?));
        let last = first + step * (self.most_trips.max(1) - 1);
        Some(Range { low: first.min(last), high: first.max(last) })
    }

    /// In `x * weight + y * (whole - weight)` the two weights are never both large.
    fn of_blend(&mut self, graph: &mut Graph<'s>, affines: &mut Affines<'s>, products: [Node; 2]) -> Option<Range> {
        let [(a, b), (c, d)] = [graph.pair(products[0], O::Mul)?, graph.pair(products[1], O::Mul)?];
        let (x, y, weights, whole) = [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)].into_iter().find_map(
            |(x, first, y, second)| {
                Some((x, y, [first, second], sum_of(graph, first, second).or(sum_of(graph, second, first))?))
            },
        )?;
        let [x, y, first, second] = [x, y, weights[0], weights[1]].map(|node| self.of(graph, affines, node));
        let are_weights = first.hull(second).low >= 0 && first.hull(second).high <= whole;
        are_weights.then(|| x.hull(y).corners(Range { low: whole, high: whole }, |a, b| a * b))
    }

    /// The result may not fit the node's type, which means that it wraps.
    fn derive(&mut self, graph: &mut Graph<'s>, affines: &mut Affines<'s>, node: Node) -> Option<Range> {
        if let Some(number) = graph.number(node) {
            return Some(Range { low: number.into(), high: number.into() });
        }
        let data = graph[node];
        let (&first, &last) = (data.inputs().iter().rev().take(2).next_back()?, data.inputs().last()?);
        if !graph.ty(first).is_int() || data.inst.opcode == O::Load {
            return None;
        }
        let (a, b, bits) = (self.of(graph, affines, first), self.of(graph, affines, last), graph.ty(first).bits());
        let (unsigned_a, unsigned_b) = (a.unsigned(bits), b.unsigned(bits));
        let up_to = |high| Range { low: 0, high };
        let is_amount = b.low >= 0 && b.high < bits.into();
        Some(match data.inst.opcode {
            O::SExt | O::Trunc => a,
            O::ZExt => unsigned_a,
            O::Select => a.hull(b),
            O::Add if let Some(blend) = self.of_blend(graph, affines, [first, last]) => blend,
            O::Add => a.corners(b, |a, b| a + b),
            O::Sub if is_distance(graph, first, last) => up_to(a.high - b.low),
            O::Sub => a.corners(b, |a, b| a - b),
            O::Mul => a.corners(b, |a, b| a * b),
            O::Shl if is_amount => a.corners(b, |a, b| a << b),
            O::AShr if is_amount => a.corners(b, |a, b| a >> b),
            O::LShr if is_amount => unsigned_a.corners(b, |a, b| a >> b),
            O::SDiv if b.low > 0 => a.corners(b, |a, b| a / b),
            O::UDiv if b.low > 0 => unsigned_a.corners(b, |a, b| a / b),
            O::SRem if b.low > 0 => Range { low: a.low.clamp(1 - b.high, 0), high: a.high.clamp(0, b.high - 1) },
            O::URem if b.low > 0 => up_to(unsigned_a.high.min(b.high - 1)),
            O::SMin => a.corners(b, i128::min),
            O::SMax => a.corners(b, i128::max),
            O::UMin => unsigned_a.corners(unsigned_b, i128::min),
            O::UMax => unsigned_a.corners(unsigned_b, i128::max),
            O::USubSat => unsigned_a.corners(unsigned_b, |a, b| (a - b).max(0)),
            O::Abs => up_to(a.high.max(-a.low)),
            O::Ctpop | O::Ctlz | O::Cttz => up_to(bits.into()),
            O::And if a.low >= 0 || b.low >= 0 => up_to(unsigned_a.high.min(unsigned_b.high)),
            O::And | O::Or | O::Xor => {
                let both = a.hull(b);
                let bound = (both.high.max(!both.low) as u128 + 1).next_power_of_two() as i128;
                Range { low: if both.low < 0 { -bound } else { 0 }, high: bound - 1 }
            }
            _ => return None,
        })
    }
}

/// Whether the first is the signed maximum of the second and something else.
fn is_distance(graph: &Graph<'_>, greater: Node, lesser: Node) -> bool {
    graph.pair(greater, O::SMax).is_some_and(|(first, second)| first == lesser || second == lesser)
}

/// What two numbers add up to, if the second is the first's complement and both lie between zero and that sum.
fn sum_of(graph: &Graph<'_>, first: Node, second: Node) -> Option<i128> {
    let [left, right, _] = graph[second].operands;
    match graph.opcode(second) {
        O::Sub if right == first => graph.number(left).map(i128::from),
        O::Xor if left == first => graph.number(right).map(i128::from).filter(|ones| (ones + 1).count_ones() == 1),
        O::ZExt if graph.opcode(first) == O::ZExt => {
            let (inverted, ones) = graph.pair(left, O::Xor)?;
            (inverted == graph[first].operands[0] && graph.is_true(ones)).then(|| graph.ty(left).mask().into())
        }
        _ => None,
    }
}
