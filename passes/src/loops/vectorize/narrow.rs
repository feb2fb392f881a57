//! Computes integers in the narrowest lanes that are exact.
//!
//! C widens everything to `int`. An operation needs fewer bits if only the low ones of its result are used, or if the
//! [ranges](super::ranges) of its operands fit. It is not made narrower than what it is computed from, unless its user
//! is, since that would only add conversions.

use heddle_plugin::{Inst, IntPredicate, Opcode as O, Type};

use super::accesses::Group;
use super::affine::Affines;
use super::graph::{Graph, Kind, Node, NodeMap};
use super::ranges::{Range, Ranges};
use super::recurrences::{Recurrence, Reduction};
use super::rules::extremum;

/// A value in other lanes than its own. If they are narrower than is asked for, the extension restores it.
pub type Narrowed = (Node, O);

pub fn extension(is_signed: bool) -> O {
    if is_signed { O::SExt } else { O::ZExt }
}

/// Lanes that hold some operands exactly.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub bits: u32,
    pub is_signed: bool,
    /// Whether an operand may be negative. If none is, signed and unsigned operations agree on the wide ones.
    has_negative: bool,
}

pub struct Narrower<'a, 's> {
    pub graph: &'a mut Graph<'s>,
    affines: &'a mut Affines<'s>,
    ranges: &'a mut Ranges<'s>,
    /// What has been made for each node, by width.
    made: NodeMap<'s, [Option<Node>; 4]>,
    widths: NodeMap<'s, Option<u32>>,
}

impl<'a, 's> Narrower<'a, 's> {
    pub fn new(graph: &'a mut Graph<'s>, affines: &'a mut Affines<'s>, ranges: &'a mut Ranges<'s>) -> Self {
        Self { made: graph.map([None; 4]), widths: graph.map(None), graph, affines, ranges }
    }

    pub fn group(&mut self, group: &mut Group<'s>) {
        group.mask = self.whole(group.mask);
        if group.form.is_none() {
            group.address = self.whole(group.address);
        }
        group.stored.iter_mut().for_each(|stored| *stored = self.whole(*stored));
    }

    pub fn recurrence(&mut self, recurrence: &mut Recurrence<'s>) {
        match recurrence {
            Recurrence::Induction(_) | Recurrence::FloatInduction { .. } => {}
            Recurrence::Previous(next) => *next = self.whole(*next),
            Recurrence::Last(last) => {
                (last.condition, last.value) = (self.whole(last.condition), self.whole(last.value))
            }
            Recurrence::Reduction(reduction) => self.reduction(reduction),
        }
    }

    fn reduction(&mut self, reduction: &mut Reduction) {
        let Reduction { operation, term, .. } = *reduction;
        let (ty, least) = (self.graph.ty(term), self.width(term));
        reduction.term = self.whole(term);
        if ty == Type::I1 {
            reduction.term = self.graph.cast(O::SExt, reduction.term, Type::int(least));
        } else if let (O::Add, Type::I32, Some((left, right))) = (operation, ty, self.graph.pair(term, O::Mul))
            && least <= 16
            && self.range(left).hull(self.range(right)).fits(16, true)
        {
            // A target may multiply pairs of these and add them in one step.
            let [left, right] = self.lows(term, [left, right], 16).map(|factor| self.graph.cast(O::SExt, factor, ty));
            reduction.term = self.graph.binary(O::Mul, left, right);
        } else if ty.is_int()
            && !matches!(operation, O::Add | O::Mul)
            && let Some(lanes) = self.lanes_for(&[term], least)
            && let Some(narrow) = variant(operation, lanes)
        {
            (reduction.term, reduction.operation) = (self.low(term, lanes.bits), narrow);
            reduction.extension = extension(lanes.is_signed);
        }
    }

    pub fn range(&mut self, node: Node) -> Range {
        self.ranges.of(self.graph, self.affines, node)
    }

    /// Whether a node is taken as it is: the vector loop makes an affine value anew at any width.
    fn is_leaf(&mut self, node: Node) -> bool {
        !self.graph.varies(node)
            || self.graph[node].kind != Kind::Operation
            || self.affines.unlimited(self.graph, node).is_some()
    }

    /// The widest lanes that a node is computed from. For a mask, those that were compared.
    pub fn width(&mut self, node: Node) -> u32 {
        if let Some(known) = self.widths[node] {
            return known;
        }
        let data = self.graph[node];
        let (ty, opcode) = (data.inst.ty, data.inst.opcode);
        let mut width = match opcode {
            _ if !self.graph.varies(node) => 8,
            _ if self.affines.unlimited(self.graph, node).is_some() => 32,
            _ if data.kind != Kind::Operation || !ty.is_int() => ty.bits(),
            _ => data.inputs().iter().fold(8, |widest, &input| widest.max(self.width(input))),
        };
        let needs_high_bits = !is_modular(opcode) && !matches!(opcode, O::Trunc | O::ZExt | O::SExt);
        if needs_high_bits && !self.is_leaf(node) {
            for &input in data.inputs() {
                let ty = self.graph.ty(input);
                width = width.max(if ty.is_int() { self.range(input).lane_bits() } else { ty.bits() });
            }
        }
        *self.widths[node].insert(if ty == Type::I1 { width.max(8) } else { width.min(ty.bits()) })
    }

    /// The narrowest lanes of at least so many bits that hold these integers, if they are narrower than their own.
    pub fn lanes_for(&mut self, nodes: &[Node], least: u32) -> Option<Lanes> {
        let range = nodes.iter().map(|&node| self.range(node)).reduce(Range::hull)?;
        let bits = range.lane_bits().max(least);
        // Vector units lean to unsigned bytes, and to signed lanes of the other widths.
        let is_signed = range.low < 0 || bits > 8 && range.fits(bits, true);
        (bits < self.graph.ty(nodes[0]).bits()).then_some(Lanes { bits, is_signed, has_negative: range.low < 0 })
    }

    /// The same value, from narrower operations.
    pub fn whole(&mut self, node: Node) -> Node {
        let ty = self.graph.ty(node);
        if self.is_leaf(node) {
            return node;
        }
        if ty.is_int() && ty != Type::I1 {
            return self.low(node, ty.bits());
        }
        if let Some(made) = self.made[node][0] {
            return made;
        }
        let made = self.reading_narrow(node).unwrap_or_else(|| self.rebuilt(node));
        *self.made[node][0].insert(made)
    }

    /// A comparison of integers, or a conversion of one, that reads narrower lanes.
    fn reading_narrow(&mut self, node: Node) -> Option<Node> {
        let (inst, [left, right, _]) = (self.graph[node].inst, self.graph[node].operands);
        if !self.graph.ty(left).is_int() || self.graph.ty(left) == Type::I1 {
            return None;
        }
        match inst.opcode {
            O::ICmp => {
                let least = self.width(left).max(self.width(right));
                let (lanes, stated) = (self.lanes_for(&[left, right], least)?, inst.int_predicate());
                let predicate: IntPredicate = match lanes {
                    Lanes { has_negative: true, .. } => stated,
                    Lanes { is_signed: true, .. } => stated.to_signed(),
                    _ => stated.to_unsigned(),
                };
                let [left, right] = self.lows(node, [left, right], lanes.bits);
                Some(self.graph.icmp(predicate, left, right))
            }
            O::SiToFp | O::UiToFp if self.graph.ty(left).bits() >= 32 => {
                let range = self.range(left);
                let is_exact = range.fits(32, true) && (inst.opcode == O::SiToFp || range.low >= 0);
                let [narrow] = if is_exact { self.lows(node, [left], 32) } else { return None };
                Some(self.graph.cast(O::SiToFp, narrow, inst.ty))
            }
            _ => None,
        }
    }

    fn rebuilt(&mut self, node: Node) -> Node {
        let data = self.graph[node];
        let mut inputs = data.operands;
        let inputs = &mut inputs[..data.inputs().len()];
        inputs.iter_mut().for_each(|input| *input = self.whole(*input));
        self.graph.origin = data.origin;
        self.graph.operation(data.inst, inputs)
    }

    /// The low bits of some operands of a node, whose origin what is made next takes.
    pub fn lows<const N: usize>(&mut self, user: Node, operands: [Node; N], bits: u32) -> [Node; N] {
        let lows = operands.map(|operand| self.low(operand, bits));
        self.graph.origin = self.graph[user].origin;
        lows
    }

    /// The low bits of an integer.
    fn low(&mut self, node: Node, bits: u32) -> Node {
        let (to, slot) = (Type::int(bits), bits.ilog2() as usize - 3);
        if self.is_leaf(node) {
            return self.graph.cast(O::Trunc, node, to);
        }
        if let Some(made) = self.made[node][slot] {
            return made;
        }
        let (opcode, operand) = (self.graph.opcode(node), self.graph[node].operands[0]);
        let (narrow, extension) = match opcode {
            O::ZExt | O::SExt if self.graph.ty(operand).bits() <= bits => (self.whole(operand), opcode),
            O::ZExt | O::SExt | O::Trunc => (self.low(operand, bits), opcode),
            _ => self
                .idiom(node, bits)
                .or_else(|| self.narrowed(node, bits))
                .unwrap_or_else(|| (self.rebuilt(node), O::ZExt)),
        };
        let made = self.graph.resize(extension, narrow, to);
        *self.made[node][slot].insert(made)
    }

    /// An operation of which the low `bits` are wanted, in lanes narrower than its own.
    fn narrowed(&mut self, node: Node, bits: u32) -> Option<Narrowed> {
        let data = self.graph[node];
        let (opcode, [first, second, third]) = (data.inst.opcode, data.operands);
        let least = self.width(node).min(bits);
        if is_modular(opcode) {
            let range = self.range(node);
            // Bytes are multiplied as pairs of wider lanes anyway.
            let width = range.lane_bits().max(if opcode == O::Mul { least.max(16) } else { least }).min(bits);
            if width == data.inst.ty.bits() || opcode == O::Shl && self.greatest_amount(second)? >= width {
                return None;
            }
            let [left, right] =
                self.lows(node, if opcode == O::Select { [second, third] } else { [first, second] }, width);
            let made = if opcode == O::Select {
                let condition = self.whole(first);
                self.graph.select(condition, left, right)
            } else {
                self.graph.binary(opcode, left, right)
            };
            return Some((made, extension(range.low < 0)));
        }
        let (lanes, narrow) = match opcode {
            O::LShr | O::AShr => return self.narrowed_shift(node, bits, least),
            O::SMin | O::SMax | O::UMin | O::UMax => self.narrow_variant(opcode, &[first, second], least)?,
            O::SDiv | O::UDiv | O::SRem | O::URem if self.graph.number(second)? > 0 => {
                self.narrow_variant(opcode, &[first, second], least.max(16))?
            }
            O::Abs | O::Ctpop => {
                let lanes = self.lanes_for(&[first], least).filter(|lanes| lanes.has_negative == (opcode == O::Abs))?;
                let [operand] = self.lows(node, [first], lanes.bits);
                return Some((self.graph.operation(Inst::new(opcode, Type::int(lanes.bits)), &[operand]), O::ZExt));
            }
            _ => return None,
        };
        let [left, right] = self.lows(node, [first, second], lanes.bits);
        Some((self.graph.binary(narrow, left, right), extension(lanes.is_signed)))
    }

    fn narrow_variant(&mut self, opcode: O, operands: &[Node], least: u32) -> Option<(Lanes, O)> {
        let lanes = self.lanes_for(operands, least)?;
        Some((lanes, variant(opcode, lanes)?))
    }

    /// The most by which all lanes are shifted alike.
    fn greatest_amount(&mut self, amount: Node) -> Option<u32> {
        let range = self.range(amount);
        (!self.graph.varies(amount) && range.low >= 0 && range.high < 64).then_some(range.high as u32)
    }

    fn narrowed_shift(&mut self, node: Node, bits: u32, least: u32) -> Option<Narrowed> {
        let (inst, [shifted, amount, _]) = (self.graph[node].inst, self.graph[node].operands);
        let most = self.greatest_amount(amount)?;
        // What is shifted in does not matter unless it gets to the bits that are wanted.
        let read = (bits + most).next_power_of_two();
        let keeps_sign = inst.opcode == O::AShr || bits + most <= inst.ty.bits();
        let exact = self.lanes_for(&[shifted], least).filter(|it| most < it.bits && (keeps_sign || !it.has_negative));
        let (width, is_signed) = match exact {
            Some(lanes) if lanes.bits <= read => (lanes.bits, lanes.has_negative),
            _ if read < inst.ty.bits() => (read, false),
            _ => return None,
        };
        let [shifted, amount] = self.lows(node, [shifted, amount], width);
        Some((self.graph.binary(if is_signed { O::AShr } else { O::LShr }, shifted, amount), extension(is_signed)))
    }
}

/// Whether the low bits of the result depend only on those of the operands.
fn is_modular(opcode: O) -> bool {
    matches!(opcode, O::Add | O::Sub | O::Mul | O::And | O::Or | O::Xor | O::Shl | O::Select)
}

/// The operation on narrow lanes that agrees with one on their extensions.
fn variant(opcode: O, lanes: Lanes) -> Option<O> {
    match opcode {
        O::UDiv | O::URem if lanes.has_negative => None,
        _ if lanes.has_negative => Some(opcode),
        O::SMin | O::UMin => Some(extremum(false, lanes.is_signed)),
        O::SMax | O::UMax => Some(extremum(true, lanes.is_signed)),
        O::SDiv | O::UDiv => Some(O::UDiv),
        O::SRem | O::URem => Some(O::URem),
        _ => Some(opcode),
    }
}
