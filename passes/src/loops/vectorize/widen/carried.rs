//! The vector loop's phis for the values that trips pass on, and what is left of them when it ends.

use heddle_plugin::target::PatternKind;
use heddle_plugin::{Flags, FloatPredicate, Inst, IntPredicate, Opcode as O, Type};

use super::{Ending, Widener};
use crate::loops::vectorize::affine::{Affine, Sum};
use crate::loops::vectorize::graph::{Level, Node};
use crate::loops::vectorize::recurrences::{Last, Record, Recurrence, Reduction};
use crate::loops::vectorize::rules::neutral;

/// The phis of one recurrence.
pub struct State<'s> {
    recurrence: Recurrence<'s>,
    start: Node,
    /// Each is closed with what it would pass on if the trip ended with the current part.
    phis: &'s [Node],
}

impl<'s> Widener<'_, 's> {
    pub(super) fn start(&mut self, recurrence: Recurrence<'s>, start: Node) -> State<'s> {
        let (lanes, ty, mut initial) = (self.shape.lanes, self.graph.ty(start), self.graph.list());
        match recurrence {
            Recurrence::Induction(_) => {}
            Recurrence::FloatInduction { step, flags } => {
                let counts = self.graph.sequence(Type::I32.vector(lanes), i64::from);
                let (counts, steps) = (self.graph.cast(O::SiToFp, counts, ty), self.graph.splat(step, lanes));
                let (offsets, starts) =
                    (self.graph.flagged(O::FMul, flags, counts, steps), self.graph.splat(start, lanes));
                initial.push(self.graph.flagged(O::FAdd, flags, starts, offsets));
            }
            Recurrence::Previous(_) => initial.push(self.graph.splat(start, lanes)),
            Recurrence::Reduction(Reduction { operation, term, .. }) => {
                let lane = self.graph.ty(term);
                let nothing = neutral(operation, lane).map_or(start, |bits| self.graph.int(lane, bits));
                initial.resize(self.shape.parts as usize, self.graph.splat(nothing, lanes));
            }
            // The value itself is not kept if the trip tells it.
            Recurrence::Last(Last { condition, value, record }) => {
                if self.last_trips.iter().all(|known| known.0 != condition) {
                    let never = self.graph.int(Type::I32.vector(lanes), -1);
                    let phi = self.add_phi(never);
                    self.last_trips.push((condition, phi));
                }
                let is_holder = record.is_some_and(|record| record.holder == self.states.len());
                if is_holder || self.affines.unlimited(self.graph, value).is_none() {
                    initial.push(self.graph.splat(start, lanes));
                }
            }
        }
        initial.iter_mut().for_each(|vector| *vector = self.add_phi(*vector));
        State { recurrence, start, phis: initial.into_bump_slice() }
    }

    /// What a phi has become, by the parts so far.
    pub(super) fn latest(&self, phi: Node) -> Node {
        self.graph.ends(phi).1
    }

    /// A carried value that is not affine, in the current part.
    pub(super) fn carried(&mut self, index: usize) -> Node {
        let (State { recurrence, phis, .. }, lanes) = (&self.states[index], self.shape.lanes);
        let earlier = self.latest(phis[0]);
        let Recurrence::Previous(next) = *recurrence else { return earlier };
        let current = self.vector(next);
        let spliced = self.graph.shuffle(earlier, current, lanes, |lane| lanes - 1 + lane);
        self.note(spliced, PatternKind::SPLICE, lanes)
    }

    /// Ends a part.
    pub(super) fn advance_carried(&mut self) {
        // These read the phis as the part found them.
        for index in 0..self.last_trips.len() {
            let (condition, phi) = self.last_trips[index];
            let trip = Affine { step: Sum::of_constant(1), ..Affine::invariant(Sum::ZERO) };
            let (condition, trips) = (self.vector(condition), self.induction(trip, Type::I32));
            let next = self.graph.select(condition, trips, self.latest(phi));
            self.graph.close(phi, next);
        }
        for (index, carried) in self.analysis.body.carried.iter().enumerate() {
            if matches!(self.states[index].recurrence, Recurrence::Previous(_) | Recurrence::FloatInduction { .. }) {
                self.vector(carried.node);
            }
        }
        for (index, carried) in self.analysis.body.carried.iter().enumerate() {
            let State { recurrence, phis, .. } = self.states[index];
            self.graph.origin = self.graph[self.graph.ends(carried.node).1].origin;
            match recurrence {
                Recurrence::Induction(_) => {}
                Recurrence::FloatInduction { step, flags } => {
                    let count = self.graph.int(Type::I32, self.shape.lanes.into());
                    let count = self.graph.cast(O::SiToFp, count, self.graph.ty(step));
                    let stride = self.graph.flagged(O::FMul, flags, step, count);
                    let strides = self.graph.splat(stride, self.shape.lanes);
                    let next = self.graph.flagged(O::FAdd, flags, self.latest(phis[0]), strides);
                    self.graph.close(phis[0], next);
                }
                Recurrence::Previous(next) => {
                    let next = self.vector(next);
                    self.graph.close(phis[0], next);
                }
                Recurrence::Reduction(reduction) => {
                    let phi = phis[self.part as usize];
                    let next = self.accumulate(reduction, phi);
                    self.graph.close(phi, next);
                }
                Recurrence::Last(Last { condition, value, .. }) => {
                    for &phi in phis {
                        let (condition, value) = (self.vector(condition), self.vector(value));
                        let next = self.graph.select(condition, value, self.latest(phi));
                        self.graph.close(phi, next);
                    }
                }
            }
        }
    }

    fn accumulate(&mut self, Reduction { operation, flags, term, .. }: Reduction, partial: Node) -> Node {
        let (inst, [left, right, _]) = (self.graph[term].inst, self.graph[term].operands);
        let (operation, operand) = match (operation, inst.opcode) {
            (O::FAdd, O::FMul) if inst.flags.contains(Flags::CONTRACT) && self.graph.varies(term) => {
                let operands = [self.vector(left), self.vector(right), partial];
                return self
                    .graph
                    .operation(Inst::new(O::FMulAdd, self.graph.ty(partial)).with_flags(flags), &operands);
            }
            (O::FAdd, O::FNeg) => (O::FSub, left),
            (O::Add, O::Sub) if self.graph.is_zero(left) => (O::Sub, right),
            _ => (operation, term),
        };
        let operand = self.vector(operand);
        self.graph.flagged(operation, flags, partial, operand)
    }

    pub(super) fn ending(&mut self, end: Node) -> Ending<'s> {
        let (body, mut resumed) = (&self.analysis.body, self.graph.list());
        for (index, carried) in body.carried.iter().enumerate() {
            self.graph.origin = self.graph[carried.node].origin;
            resumed.push(self.resumed(index, end));
        }
        let mut stores = self.graph.list();
        for access in body.accesses.iter().filter(|access| access.is_store) {
            if !self.graph.varies(access.address) {
                let operands = [access.address, self.last(access.value, &resumed, end)];
                self.graph.origin = access.instruction;
                stores.push(self.graph.access(self.function.inst(access.instruction), &operands, Level::Varying));
            }
        }
        let (goes_on, mut results) = (self.analysis.trips.goes_on(self.graph, end), self.graph.list());
        for &(_, result) in body.results.iter().filter(|_| goes_on.is_some()) {
            results.push(self.last(result, &resumed, end));
        }
        Ending { resumed, stores, goes_on, results }
    }

    /// What a scalar node was on the trip before `end`.
    fn last(&mut self, node: Node, resumed: &[Node], end: Node) -> Node {
        if let Some(index) = self.analysis.recurrences.ending_in(self.graph, &self.analysis.body, node) {
            return self.graph.cast(O::Trunc, resumed[index], self.graph.ty(node));
        }
        match self.affines.unlimited(self.graph, node) {
            Some(form) if self.graph.varies(node) => form.at(self.graph, self.graph.ty(node), end, -1),
            _ if !self.graph.varies(node) || self.vectors[node].is_some() => {
                self.lane(node, self.shape.lanes - 1, |_| false)
            }
            // It is needed only now, so it is computed once, as a scalar.
            _ => {
                let data = self.graph[node];
                let mut inputs = data.operands;
                let inputs = &mut inputs[..data.inputs().len()];
                for input in inputs.iter_mut() {
                    *input = self.lasts[*input].unwrap_or_else(|| self.last(*input, resumed, end));
                }
                self.graph.origin = data.origin;
                *self.lasts[node].insert(self.graph.operation(data.inst, inputs))
            }
        }
    }

    fn resumed(&mut self, index: usize, end: Node) -> Node {
        let State { recurrence, start, phis } = self.states[index];
        let (ty, lanes) = (self.graph.ty(start), self.shape.lanes);
        match recurrence {
            Recurrence::Induction(form) => form.at(self.graph, ty, end, 0),
            Recurrence::FloatInduction { .. } => self.graph.extract(self.latest(phis[0]), 0),
            Recurrence::Previous(_) => self.graph.extract(self.latest(phis[0]), lanes - 1),
            Recurrence::Reduction(reduction) => self.total(reduction, start, phis),
            Recurrence::Last(last) => {
                let trip = self.deciding_trip(last);
                let found = match (phis, self.affines.unlimited(self.graph, last.value)) {
                    ([], Some(form)) => {
                        let trip = self.graph.cast(O::SExt, trip, Type::I64);
                        form.at(self.graph, ty, trip, 0)
                    }
                    _ => {
                        let lane = self.graph.binary_int(O::And, trip, i64::from(lanes) - 1);
                        self.graph.operation(Inst::new(O::ExtractElement, ty), &[self.latest(phis[0]), lane])
                    }
                };
                let is_found = self.graph.icmp_int(IntPredicate::Sge, trip, 0);
                self.graph.select(is_found, found, start)
            }
        }
    }

    /// The trip whose value a recurrence ends with, or -1 if it keeps its start.
    fn deciding_trip(&mut self, Last { condition, record, .. }: Last) -> Node {
        let &(_, phi) = self.last_trips.iter().find(|known| known.0 == condition).expect("each condition has a phi");
        let mut trips = self.latest(phi);
        let Some(Record { holder, better, is_strict, .. }) = record else {
            return self.reduce(O::SMax, Flags::NONE, &[trips]);
        };
        let records = self.latest(self.states[holder].phis[0]);
        let best = self.reduce(better, Flags::NONE, &[records]);
        let (best, ty) = (self.graph.splat(best, self.shape.lanes), self.graph.ty(records));
        let test =
            if ty.lane().is_float() { Inst::fcmp(FloatPredicate::Oeq, ty) } else { Inst::icmp(IntPredicate::Eq, ty) };
        let (is_best, never) = (self.graph.operation(test, &[records, best]), self.graph.ends(phi).0);
        trips = self.graph.select(is_best, trips, never);
        self.reduce(if is_strict { O::UMin } else { O::SMax }, Flags::NONE, &[trips])
    }

    fn reduce(&mut self, operation: O, flags: Flags, operands: &[Node]) -> Node {
        let inst = Inst::new(O::Reduce, self.graph.ty(operands[0]).lane()).with_imm(operation.to_raw().into());
        self.graph.operation(inst.with_flags(flags), operands)
    }

    fn total(&mut self, reduction: Reduction, start: Node, phis: &[Node]) -> Node {
        let Reduction { operation, wide_operation, flags, extension, ty, outer_extension, if_any, .. } = reduction;
        let first = self.latest(phis[0]);
        let partial =
            phis[1..].iter().fold(first, |all, &phi| self.graph.flagged(operation, flags, all, self.latest(phi)));
        if matches!(operation, O::FAdd | O::FMul) {
            return self.reduce(operation, flags, &[start, partial]);
        }
        let total = self.reduce(operation, flags, &[partial]);
        if let Some(value) = if_any {
            let any = self.graph.icmp_int(IntPredicate::Ne, total, 0);
            return self.graph.select(any, value, start);
        }
        let (total, earlier) = (self.graph.resize(extension, total, ty), self.graph.cast(O::Trunc, start, ty));
        let result = self.graph.flagged(wide_operation, flags, earlier, total);
        self.graph.cast(outer_extension, result, self.graph.ty(start))
    }
}
