//! How many trips the vector loop may cover.
//!
//! Each exit, each extension that must not wrap and each load that must stay within its object sets a *limit*. A limit
//! need only be a lower bound, since the original loop runs whatever is left and so takes every exit but the latch's.

use std::cmp::Ordering;

use heddle_plugin::{IntPredicate as P, List, Opcode as O, Type};

use super::Verdict;
use super::affine::{Affine, Affines, trips_before_wrap};
use super::body::Exit;
use super::graph::{Graph, Level, Node};
use super::rules::extremum;

pub const UNKNOWN: &str = "its number of trips is not known when it starts";

/// A comparison of two affine values.
#[derive(Clone, Copy)]
pub struct Test<'s> {
    pub predicate: P,
    pub ty: Type,
    pub sides: [Affine<'s>; 2],
}

impl<'s> Test<'s> {
    /// For how many trips from the first it surely holds.
    pub fn passing(self, graph: &mut Graph<'s>) -> Option<Node> {
        let (predicate, [low, high]) = match self.predicate.holds_for(Ordering::Less) {
            true => (self.predicate, self.sides),
            false => (self.predicate.swapped(), [self.sides[1], self.sides[0]]),
        };
        let (int, none) = (Type::int(self.ty.bits()), graph.int(Type::I64, 0));
        let (rise, fall) = (low.step.as_constant()?, high.step.as_constant()?.checked_neg()?);
        let closing = rise.checked_add(fall).filter(|&closing| i32::try_from(closing).is_ok())?;
        let steps_across = |graph: &mut Graph<'s>, gap: Node, rounding: i64| {
            let gap = graph.cast(O::ZExt, gap, Type::I64);
            let gap = graph.binary_int(O::Add, gap, rounding);
            graph.binary_int(O::UDiv, gap, closing.abs())
        };
        if predicate == P::Ne && closing != 0 {
            let (from, to) = if closing > 0 { (low, high) } else { (high, low) };
            let gap = to.start.plus(graph, from.start, -1).build(graph, int);
            return Some(steps_across(graph, gap, 0));
        }

        let (first, last) = (low.start.build(graph, int), high.start.build(graph, int));
        let if_first_holds = match (rise, fall) {
            (0, 0) => graph.int(Type::I64, -1),
            _ if predicate.is_equality() => return None,
            (0.., 0..) if !predicate.holds_for(Ordering::Equal) => {
                let end = graph.binary(extremum(true, predicate.is_signed()), last, first);
                let gap = graph.binary(O::Sub, end, first);
                return Some(steps_across(graph, gap, closing - 1));
            }
            (0.., 0..) => {
                let gap = graph.binary(O::Sub, last, first);
                steps_across(graph, gap, closing)
            }
            (_, 0) => trips_before_wrap(graph, first, rise, predicate.is_signed()),
            (0, _) => trips_before_wrap(graph, last, -fall, predicate.is_signed()),
            _ => return None,
        };
        let holds = graph.icmp(predicate, first, last);
        Some(graph.select(holds, if_first_holds, none))
    }
}

pub struct Trips<'s> {
    /// The least of the limits, as an `i64`.
    pub count: Node,
    /// What must hold for the latch to go round again, if the vector loop may take the latch's exit.
    latch: Option<List<'s, Test<'s>>>,
}

impl<'s> Trips<'s> {
    pub fn of(graph: &mut Graph<'s>, affines: &mut Affines<'s>, exits: &[Exit]) -> Verdict<Self> {
        if exits.is_empty() {
            return Err(UNKNOWN);
        }
        let mut trips = Self { count: graph.int(Type::I64, -1), latch: None };
        for exit in exits {
            let mut tests = graph.list();
            split(graph, affines, exit.stays, true, &mut tests).ok_or(UNKNOWN)?;
            for (index, test) in tests.iter().enumerate() {
                let passing = test.passing(graph).ok_or(UNKNOWN)?;
                // The trip on which the latch leaves is a whole one.
                let limit = graph.binary_int(O::Add, passing, exit.is_latch.into());
                let is_tested = exit.is_reached && index == 0;
                for limit in [Some(limit), test.sides[0].limit, test.sides[1].limit].into_iter().flatten() {
                    trips.limit(graph, limit, is_tested);
                }
            }
            if exit.is_latch {
                trips.latch = Some(tests);
            }
        }
        Ok(trips)
    }

    /// A limit may be poison unless it comes from something that the first trip is sure to use.
    pub fn limit(&mut self, graph: &mut Graph<'s>, limit: Node, is_defined: bool) {
        let limit = if is_defined { limit } else { graph.unary(O::Freeze, limit) };
        self.count = graph.binary(O::UMin, self.count, limit);
    }

    /// Makes sure that a whole trip follows those that are covered. No limit may be added after this.
    pub fn leave_one(&mut self, graph: &mut Graph<'s>) {
        let some = graph.binary_int(O::UMax, self.count, 1);
        (self.count, self.latch) = (graph.binary_int(O::Add, some, -1), None);
    }

    /// Whether the loop goes on after `done` trips. `None` if it surely does.
    pub fn goes_on(&self, graph: &mut Graph<'s>, done: Node) -> Option<Node> {
        let mut all = graph.bool(true);
        for test in self.latch.as_ref()? {
            let [left, right] = test.sides.map(|side| side.at(graph, test.ty, done, -1));
            let holds = graph.icmp(test.predicate, left, right);
            all = graph.both(all, holds);
        }
        Some(all)
    }
}

/// Finds tests that all hold exactly when a condition has this truth.
fn split<'s>(
    graph: &mut Graph<'s>,
    affines: &mut Affines<'s>,
    condition: Node,
    truth: bool,
    tests: &mut List<'s, Test<'s>>,
) -> Option<()> {
    let (inst, [first, second, third]) = (graph[condition].inst, graph[condition].operands);
    let (predicate, left, right) = match inst.opcode {
        _ if tests.len() == 8 => return None,
        _ if graph[condition].level == Level::Invariant => (P::Ne, condition, graph.bool(false)),
        O::ICmp => (inst.int_predicate(), first, second),
        O::Xor if graph.is_true(second) => return split(graph, affines, first, !truth, tests),
        opcode => {
            let other = match (opcode, truth) {
                (O::And, true) | (O::Or, false) => second,
                (O::Select, true) if graph.is_zero(third) => second,
                (O::Select, false) if graph.is_true(second) => third,
                _ => return None,
            };
            split(graph, affines, first, truth, tests)?;
            return split(graph, affines, other, truth, tests);
        }
    };
    let sides = [affines.of(graph, left)?, affines.of(graph, right)?];
    tests.push(Test { predicate: if truth { predicate } else { predicate.inverse() }, ty: graph.ty(left), sides });
    Some(())
}
