//! What a trip costs, in instructions, before and after vectorising.

use heddle_plugin::target::{PatternKind, VectorOperation};
use heddle_plugin::toolkit::fold;
use heddle_plugin::{Block, Function, Inst, Opcode as O, TargetInfo, Type};

use super::accesses::{Groups, Pattern};
use super::body::Flow;
use super::graph::{Graph, Kind, Node, NodeMap};
use super::widen::Trip;

/// The scalar cost is for this many trips, so that a block may run on a part of them.
const SCALE: u32 = 16;
/// For each so many instructions, a vector trip must win by its whole cost once more.
const LARGE_TRIP: u32 = 400;
/// What a branch adds for the times that it is not predicted.
const BRANCH: u32 = 4;
/// What a load adds that has to wait for earlier stores.
pub const STALL: u32 = 40;

fn scalar_operation(opcode: O, is_last_constant: bool) -> u32 {
    match opcode {
        O::Phi | O::Jump | O::Branch | O::Freeze | O::PtrAdd | O::PtrToInt | O::IntToPtr => 0,
        O::Trunc | O::ZExt | O::SExt | O::Restrict => 0,
        O::Select | O::FMulAdd | O::Abs | O::SMin | O::SMax | O::UMin | O::UMax | O::Switch => 2,
        O::SAddSat | O::UAddSat | O::SSubSat | O::USubSat | O::MinNum | O::MaxNum | O::FpToSiSat | O::FpToUiSat => 4,
        O::FDiv | O::Sqrt | O::Ctpop | O::Ctlz | O::Cttz | O::BitReverse => 4,
        O::Math | O::FRem => 12,
        _ if fold::is_division(opcode) && is_last_constant => 4,
        _ if fold::is_division(opcode) => 12,
        _ => 1,
    }
}

/// What [`SCALE`] trips of the original cost. Its latch's test is left out, as unrolling would spread that thin.
pub fn of_original<'s>(function: &Function<'s>, graph: &Graph<'s>, flow: &Flow<'s>, blocks: &[Block]) -> u32 {
    let mut total = 0;
    for (position, (&block, share)) in blocks.iter().zip(flow.shares(graph, SCALE)).enumerate() {
        let each = function.instructions(block).map(|value| {
            let is_last_constant = function.operands(value).last().is_some_and(|&last| function.is_constant(last));
            scalar_operation(function.opcode(value), is_last_constant)
        });
        total += share * (each.sum::<u32>() + if flow.forks(position) { BRANCH } else { 0 });
    }
    total.saturating_sub(SCALE)
}

/// What no number of lanes can share: an access of one lane, its way into or out of a vector, and its index.
pub fn least_per_lane(groups: &Groups<'_>) -> u32 {
    let by_lane = groups.list.iter().filter(|group| group.pattern == Pattern::ByLane);
    by_lane.map(|group| 2 + u32::from(group.form.is_none())).sum()
}

/// Whether a vector trip beats the original by a quarter, and by more as its code grows.
pub fn pays(instructions: u32, lanes: u32, original: u32) -> bool {
    let margin = u64::from(5 * LARGE_TRIP / 4 + instructions);
    u64::from(instructions) * u64::from(SCALE) * margin <= u64::from(original) * u64::from(lanes * LARGE_TRIP)
}

/// What a trip of a vector loop needs.
#[derive(Clone, Copy)]
pub struct Weight {
    pub instructions: u32,
    /// The vector registers that its phis hold.
    pub carried_registers: u32,
    /// Whether it has a masked access that the target lacks, which takes much code.
    pub is_emulated: bool,
    /// Whether it puts records together from their fields.
    pub interleaves: bool,
}

struct Scales<'a, 's> {
    graph: &'a Graph<'s>,
    target: &'a TargetInfo,
    /// The costs that differ from that of the operation alone.
    special: NodeMap<'s, Option<u32>>,
    /// The vectors that a pattern does without.
    is_elided: NodeMap<'s, bool>,
    is_emulated: bool,
}

pub fn of_vector_loop<'s>(graph: &Graph<'s>, target: &TargetInfo, trip: &Trip<'s>) -> Weight {
    let mut scales =
        Scales { graph, target, special: graph.map(None), is_elided: graph.map(false), is_emulated: false };
    for &(shuffle, pattern, lanes) in &trip.patterns {
        let lane = graph.ty(shuffle).lane();
        let lane = if lane == Type::I1 { Type::int(scales.lane_bits(shuffle)) } else { lane };
        let cost = target.cost_of_pattern(pattern, lane, lanes).unwrap_or(2 * lanes * pattern.factor);
        let is_share = pattern.kind == PatternKind::DEINTERLEAVE;
        scales.special[shuffle] = Some(if is_share { cost.div_ceil(pattern.factor) } else { cost });
    }
    trip.phis.iter().for_each(|&phi| _ = scales.find_widening_sum(phi));
    let code = graph.collect(trip.code.iter().copied().filter(|&node| graph.varies(node)));
    let instructions = code.iter().map(|&node| scales.special[node].unwrap_or_else(|| scales.cost(node))).sum::<u32>();
    let carried_registers = trip.phis.iter().map(|&phi| scales.registers(phi)).sum();
    let spilled = scales.pressure(&code, &trip.phis).saturating_sub(target.vector_registers);
    let interleaves = trip.patterns.iter().any(|noted| noted.1.kind == PatternKind::INTERLEAVE);
    Weight { instructions: instructions + 2 * spilled, interleaves, carried_registers, is_emulated: scales.is_emulated }
}

impl Scales<'_, '_> {
    /// A mask has the lanes of the comparison that it comes from.
    fn lane_bits(&self, mut node: Node) -> u32 {
        while self.graph.ty(node).bits() == 1 {
            match self.graph[node].inputs().iter().find(|&&input| self.graph.varies(input)) {
                Some(&input) => node = input,
                None => return 32,
            }
        }
        self.graph.ty(node).bits()
    }

    fn registers(&self, node: Node) -> u32 {
        let ty = self.graph.ty(node);
        let is_held = ty.is_vector() && !self.is_elided[node];
        if is_held { self.target.registers_for(Type::int(self.lane_bits(node)), ty.lanes()) } else { 0 }
    }

    /// The most registers that are live at once. An invariant can be read from memory.
    fn pressure(&self, code: &[Node], phis: &[Node]) -> u32 {
        let (mut is_live, mut live, mut most) = (self.graph.map(false), 0, 0);
        for next in phis.iter().map(|&phi| self.graph.ends(phi).1) {
            live += if std::mem::replace(&mut is_live[next], true) { 0 } else { self.registers(next) };
        }
        for &node in code.iter().rev().filter(|&&node| self.graph[node].kind != Kind::Phi) {
            live -= if is_live[node] { self.registers(node) } else { 0 };
            for &input in self.graph[node].inputs().iter().filter(|&&input| self.graph.varies(input)) {
                live += if std::mem::replace(&mut is_live[input], true) { 0 } else { self.registers(input) };
            }
            most = most.max(live);
        }
        most
    }

    /// Looks for a sum of bytes or of products, which the target may add up without widening each lane.
    fn find_widening_sum(&mut self, phi: Node) -> Option<()> {
        let (graph, next) = (self.graph, self.graph.ends(phi).1);
        let (_, term) = graph.pair(next, O::Add).filter(|pair| pair.0 == phi && graph.varies(pair.1))?;
        let is_short = |factor: Node| match graph.opcode(factor) {
            O::SExt => graph.ty(graph.unextended(factor)).bits() <= 16,
            O::ZExt => graph.ty(graph.unextended(factor)).bits() <= 8,
            _ => graph.number(factor).is_some_and(|number| i16::try_from(number).is_ok()),
        };
        let (kind, lane) = match graph.opcode(term) {
            O::ZExt if self.lane_bits(graph[term].operands[0]) == 8 => (PatternKind::SUM_OF_DISTANCES, Type::I8),
            O::Mul if graph.ty(term).bits() == 32 && graph[term].inputs().iter().all(|&factor| is_short(factor)) => {
                (PatternKind::SUM_OF_PRODUCTS, Type::I16)
            }
            _ => return None,
        };
        self.special[next] = Some(self.target.cost_of_pattern(kind, lane, graph.ty(term).lanes())?);
        let factors = graph[term].inputs().iter().filter(|_| kind == PatternKind::SUM_OF_PRODUCTS);
        for &elided in factors.chain([&term]) {
            (self.special[elided], self.is_elided[elided]) = (Some(0), true);
        }
        (self.is_elided[phi], self.is_elided[next]) = (true, true);
        Some(())
    }

    /// What it takes to bring a mask to lanes of this width.
    fn mask_conversion(&self, mask: Node, bits: u32) -> u32 {
        let (own, lanes) = (self.lane_bits(mask), self.graph.ty(mask).lanes());
        let is_needed = own != bits && self.graph.varies(mask);
        if is_needed {
            self.target.registers_for(Type::int(own.max(bits)), lanes) * own.ilog2().abs_diff(bits.ilog2()).min(2)
        } else {
            0
        }
    }

    fn access(&mut self, node: Node) -> u32 {
        let data = &self.graph[node];
        let (moved, kind, mask) = match data.inst.opcode {
            O::Load => (node, PatternKind::MASKED_LOAD, data.inputs().get(1)),
            _ => (data.operands[1], PatternKind::MASKED_STORE, data.inputs().get(2)),
        };
        let ty = self.graph.ty(moved);
        let Some(&mask) = mask else { return self.registers(moved).max(1) };
        let native = self.target.cost_of_pattern(kind, ty.lane(), ty.lanes());
        self.is_emulated |= native.is_none();
        // Lane by lane takes about five instructions each, but runs only where the lanes disagree.
        native.unwrap_or(4 + 5 * ty.lanes() / 2) + self.mask_conversion(mask, ty.bits())
    }

    fn cost(&mut self, node: Node) -> u32 {
        let (graph, data) = (self.graph, &self.graph[node]);
        let (inst, [first, second, third], ty) = (data.inst, data.operands, data.inst.ty);
        let Some(&last) = data.inputs().last() else { return 0 };
        let of_lane =
            |kind, vector| self.target.cost_of_pattern(kind, graph.ty(vector).lane(), graph.ty(vector).lanes());
        match inst.opcode {
            O::Load | O::Store => return self.access(node),
            O::InsertElement => return of_lane(PatternKind::INSERT, first).unwrap_or(2),
            O::ExtractElement => return of_lane(PatternKind::EXTRACT, first).unwrap_or(2),
            O::Shuffle | O::Freeze | O::Bitcast => return 0,
            opcode if !ty.is_vector() => return scalar_operation(opcode, graph.number(last).is_some()),
            O::And | O::Or | O::Xor | O::Select if ty.bits() == 1 => {
                let conversions = data.inputs().iter().map(|&input| self.mask_conversion(input, self.lane_bits(node)));
                return self.registers(node) + conversions.sum::<u32>();
            }
            O::SExt if graph.ty(first).bits() == 1 => return self.mask_conversion(first, ty.bits()),
            O::ZExt if graph.ty(first).bits() == 1 => {
                return self.mask_conversion(first, ty.bits()) + self.registers(node);
            }
            O::Select if graph.is_zero(second) || graph.is_zero(third) => {
                return self.mask_conversion(first, ty.bits()) + self.registers(node);
            }
            _ => {}
        }
        let mut operation = VectorOperation::new(Inst { ty: ty.lane(), ..inst }, graph.ty(last).lane(), ty.lanes());
        operation.is_last_constant = graph.number(last).is_some();
        operation.is_last_uniform =
            operation.is_last_constant || graph.opcode(last) == O::Shuffle && graph.is_zero(graph[last].operands[2]);
        let varying = data.inputs().iter().filter(|&&input| graph.varies(input)).count() as u32;
        let by_lane = ty.lanes() * (scalar_operation(inst.opcode, operation.is_last_constant) + 2 * varying + 2);
        let conversion = if inst.opcode == O::Select { self.mask_conversion(first, ty.bits()) } else { 0 };
        self.target.cost_of(&operation).unwrap_or(by_lane) + conversion
    }
}
