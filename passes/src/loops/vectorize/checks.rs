//! The tests at run time that accesses at an unknown distance keep out of each other's way.
//!
//! Accesses whose addresses differ by constants share a test. Two that move alike need only be a vector apart, and only
//! in the direction in which the vector loop would overtake. Others must not meet on any trip.

use heddle_plugin::{IntPredicate, List, Opcode as O, Type};

use super::Verdict;
use super::accesses::Groups;
use super::affine::{Affine, Sum};
use super::body::Body;
use super::dependences::Unknown;
use super::graph::{Graph, Node};

const UNCHECKABLE: &str = "its accesses may overlap, and no test can tell";

/// The offsets from `low` up to, but not including, `high`.
#[derive(Clone, Copy)]
struct Span {
    low: i64,
    high: i64,
}

impl Span {
    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

#[derive(Clone, Copy)]
enum Hazard {
    /// The second address lies this far beyond the first.
    Distance(Span),
    /// These bytes from each address meet, on any trips.
    Overlap([Span; 2]),
}

#[derive(Clone, Copy)]
struct Check<'s> {
    /// Without their constants.
    addresses: [Affine<'s>; 2],
    hazard: Hazard,
    /// Whether the addresses are sure to be used, and so are not poison.
    is_defined: bool,
}

pub struct Checks<'s> {
    list: List<'s, Check<'s>>,
}

impl<'s> Checks<'s> {
    pub fn of(
        graph: &Graph<'s>,
        body: &Body<'s>,
        groups: &Groups<'s>,
        unknown: &[Unknown],
        schedule: &[usize],
        lanes: u32,
    ) -> Verdict<Self> {
        let mut checks = Self { list: graph.list() };
        let time = |index: usize| match groups.of_access[index] {
            Some(group) => schedule.iter().position(|&it| it == group),
            None => body.accesses[index].is_store.then_some(usize::MAX),
        };
        for &Unknown { pair, is_apart_by_type } in unknown {
            let ([earlier, later], is_in_order) =
                (pair.map(|index| &body.accesses[index]), time(pair[0]) < time(pair[1]));
            if is_apart_by_type && is_in_order == later.is_store {
                continue;
            }
            let is_small =
                |form: &Affine<'s>| [form.start, form.step].iter().all(|it| i32::try_from(it.constant).is_ok());
            let (Some(first), Some(second)) = (earlier.form.filter(is_small), later.form.filter(is_small)) else {
                return Err(UNCHECKABLE);
            };
            let hazard = match first.step.as_constant() {
                Some(step) if step != 0 && first.step == second.step => {
                    // How many trips the later access is ahead where the vector loop has them in the wrong order.
                    let (last, nearest) =
                        (i64::from(lanes) - 1, i64::from(!body.flow.leads(earlier.block, later.block)));
                    let [near, far] = if is_in_order { [-1, -last] } else { [nearest, last] }.map(|trips| trips * step);
                    let apart = second.start.constant - first.start.constant;
                    Hazard::Distance(Span {
                        low: 1 - later.size - near.max(far) - apart,
                        high: earlier.size - near.min(far) - apart,
                    })
                }
                _ if first.keeps_pace_with(&second) => return Err(UNCHECKABLE),
                _ => Hazard::Overlap(
                    [(first, earlier.size), (second, later.size)]
                        .map(|(form, size)| Span { low: form.start.constant, high: form.start.constant + size }),
                ),
            };
            let addresses = [first, second].map(|form| Affine { start: form.start.without_constant(), ..form });
            let is_defined = [earlier, later].iter().all(|access| access.block == 0 && !access.is_choice);
            checks.add(Check { addresses, hazard, is_defined });
        }
        Ok(checks)
    }

    fn add(&mut self, new: Check<'s>) {
        for old in &mut self.list {
            let is_like = |[first, second]: [usize; 2]| {
                old.addresses[0].keeps_pace_with(&new.addresses[first])
                    && old.addresses[1].keeps_pace_with(&new.addresses[second])
            };
            old.hazard = match (old.hazard, new.hazard) {
                (Hazard::Distance(known), Hazard::Distance(more)) if is_like([0, 1]) => {
                    Hazard::Distance(known.hull(more))
                }
                (Hazard::Overlap(known), Hazard::Overlap(more))
                    if let Some(sides) = [[0, 1], [1, 0]].into_iter().find(|&sides| is_like(sides)) =>
                {
                    Hazard::Overlap([0, 1].map(|side| known[side].hull(more[sides[side]])))
                }
                _ => continue,
            };
            old.is_defined |= new.is_defined;
            return;
        }
        self.list.push(new);
    }

    /// The conditions, other than those that are known to hold, under which a positive number of trips may be covered.
    pub fn build(&self, graph: &mut Graph<'s>, trips: Node) -> Verdict<List<'s, Node>> {
        let mut conditions = graph.list();
        for check in &self.list {
            let [first, second] = check.addresses;
            // The distance, counted from the least that is unsafe, and how many are.
            let (excess, count) = match check.hazard {
                Hazard::Distance(Span { low, high }) => {
                    let distance = second.start.plus(graph, first.start, -1);
                    (distance.plus(graph, Sum::of_constant(low), -1), Sum::of_constant(high - low))
                }
                Hazard::Overlap(spans) => {
                    let ([start, length], [other_start, other_length]) =
                        (extent(graph, first, spans[0], trips), extent(graph, second, spans[1], trips));
                    let reach = other_length.plus(graph, Sum::of_constant(-1), 1);
                    (other_start.plus(graph, start, -1).plus(graph, reach, 1), length.plus(graph, reach, 1))
                }
            };
            let (excess, count) = (excess.build(graph, Type::I64), count.build(graph, Type::I64));
            let is_safe = graph.icmp(IntPredicate::Uge, excess, count);
            match graph.number(is_safe) {
                Some(0) => return Err("its accesses overlap"),
                Some(_) => {}
                None => conditions.push(if check.is_defined { is_safe } else { graph.unary(O::Freeze, is_safe) }),
            }
        }
        Ok(conditions)
    }
}

/// The first byte that some trips touch, and how many bytes they span.
fn extent<'s>(graph: &mut Graph<'s>, address: Affine<'s>, span: Span, trips: Node) -> [Sum<'s>; 2] {
    let (start, size) = (Sum { constant: span.low, ..address.start }, Sum::of_constant(span.high - span.low));
    let moves = Sum::of_node(graph, trips).plus(graph, Sum::of_constant(-1), 1);
    if let Some(step) = address.step.as_constant() {
        return [start.plus(graph, moves, step.min(0)), size.plus(graph, moves, step.abs())];
    }
    let (step, moves) = (address.step.build(graph, Type::I64), moves.build(graph, Type::I64));
    let way = graph.binary(O::Mul, step, moves);
    let (back, length) = (graph.binary_int(O::SMin, way, 0), graph.unary(O::Abs, way));
    [start.plus(graph, Sum::of_node(graph, back), 1), size.plus(graph, Sum::of_node(graph, length), 1)]
}
