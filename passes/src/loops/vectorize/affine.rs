//! The values of the graph that are `start + trip * step`, with both as sums of invariants.
//!
//! Sums show the distance between two addresses, and an extension may be followed beyond what flags prove, at the price
//! of a limit on the vector loop's trips. A form holds on each trip on which its value is not poison, and is itself
//! computed without flags, so it may always take the value's place.

use heddle_plugin::{Flags, Opcode as O, Type};

use super::graph::{Graph, Kind, Level, Node, NodeMap};

/// Multiples of invariants, plus a constant, in the wrapping arithmetic of some type that no term is narrower than.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sum<'s> {
    /// In the order of their nodes. The sum for a pointer has that pointer's base among them.
    pub terms: &'s [(Node, i64)],
    pub constant: i64,
}

impl<'s> Sum<'s> {
    pub const ZERO: Self = Self::of_constant(0);

    pub const fn of_constant(constant: i64) -> Self {
        Self { terms: &[], constant }
    }

    pub fn of_node(graph: &Graph<'s>, node: Node) -> Self {
        match graph.number(node) {
            Some(number) if graph.ty(node).is_int() => Self::of_constant(number),
            _ => Self { terms: graph.scratch.alloc([(node, 1)]), constant: 0 },
        }
    }

    pub fn as_constant(self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn without_constant(self) -> Self {
        Self { constant: 0, ..self }
    }

    /// This plus `factor` times another.
    pub fn plus(self, graph: &Graph<'s>, other: Self, factor: i64) -> Self {
        let constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        if other.terms.is_empty() {
            return Self { constant, ..self };
        }
        let mut terms = graph.collect(self.terms.iter().copied());
        for &(node, times) in other.terms {
            match terms.binary_search_by_key(&node, |term| term.0) {
                Ok(at) => terms[at].1 = terms[at].1.wrapping_add(times.wrapping_mul(factor)),
                Err(at) => terms.insert(at, (node, times.wrapping_mul(factor))),
            }
        }
        terms.retain(|term| term.1 != 0);
        Self { terms: terms.into_bump_slice(), constant }
    }

    /// This times an invariant integer.
    fn times(self, graph: &mut Graph<'s>, factor: Node) -> Self {
        let mut product = Self::ZERO.plus(graph, Self::of_node(graph, factor), self.constant);
        for &(node, times) in self.terms {
            let node = graph.resize(O::SExt, node, graph.ty(factor));
            let term = graph.binary(O::Mul, node, factor);
            product = product.plus(graph, Self::of_node(graph, term), times);
        }
        product
    }

    /// Computes it. As an integer, a pointer counts with its address.
    pub fn build(self, graph: &mut Graph<'s>, ty: Type) -> Node {
        let int = Type::int(ty.bits());
        let (mut base, mut total) = (None, graph.int(int, 0));
        let added_first =
            self.terms.iter().filter(|term| term.1 > 0).chain(self.terms.iter().filter(|term| term.1 < 0));
        for &(node, times) in added_first {
            if ty.is_ptr() && graph.ty(node).is_ptr() {
                base = Some(node);
                continue;
            }
            let number = if graph.ty(node).is_ptr() { graph.cast(O::PtrToInt, node, Type::I64) } else { node };
            let number = graph.cast(O::Trunc, number, int);
            let multiple = graph.binary_int(O::Mul, number, times.wrapping_abs());
            total = graph.binary(if times > 0 { O::Add } else { O::Sub }, total, multiple);
        }
        let Some(base) = base else { return graph.binary_int(O::Add, total, self.constant) };
        let indexed = graph.index(base, total, 1);
        graph.offset(indexed, self.constant)
    }
}

#[derive(Clone, Copy)]
pub struct Affine<'s> {
    pub start: Sum<'s>,
    pub step: Sum<'s>,
    /// On how many trips it holds, if not on all.
    pub limit: Option<Node>,
}

impl<'s> Affine<'s> {
    pub fn invariant(start: Sum<'s>) -> Self {
        Self { start, step: Sum::ZERO, limit: None }
    }

    /// Whether the two stay a known distance apart.
    pub fn keeps_pace_with(&self, other: &Self) -> bool {
        self.step == other.step && self.start.terms == other.start.terms
    }

    /// This plus `factor` times another.
    pub fn plus(self, graph: &mut Graph<'s>, other: Self, factor: i64) -> Self {
        let limit = match (self.limit, other.limit) {
            (Some(first), Some(second)) => Some(graph.binary(O::UMin, first, second)),
            (first, second) => first.or(second),
        };
        Self {
            start: self.start.plus(graph, other.start, factor),
            step: self.step.plus(graph, other.step, factor),
            limit,
        }
    }

    /// Computes its value on the trip `trip + later`. The constant comes last, where an address can hold it.
    pub fn at(self, graph: &mut Graph<'s>, ty: Type, trip: Node, later: i64) -> Node {
        let first = self.start.plus(graph, self.step, later);
        if let Some(trip) = graph.number(trip) {
            return first.plus(graph, self.step, trip).build(graph, ty);
        }
        let int = Type::int(ty.bits());
        let (base, step) = (first.without_constant().build(graph, ty), self.step.build(graph, int));
        let trip = graph.cast(O::Trunc, trip, int);
        let (count, scale) = match graph.number(step) {
            Some(scale @ 1..) if ty.is_ptr() => (trip, scale as u64),
            _ => (graph.binary(O::Mul, trip, step), 1),
        };
        if ty.is_ptr() {
            let moved = graph.index(base, count, scale);
            return graph.offset(moved, first.constant);
        }
        let moved = graph.binary(O::Add, base, count);
        graph.binary_int(O::Add, moved, first.constant)
    }
}

/// On how many trips an integer that starts so has not wrapped round.
pub fn trips_before_wrap(graph: &mut Graph<'_>, start: Node, step: i64, is_signed: bool) -> Node {
    let sign = 1 << (graph.ty(start).bits() - 1);
    let above_least = if is_signed { graph.binary_int(O::Xor, start, sign) } else { start };
    let room = if step > 0 { graph.not(above_least) } else { above_least };
    let room = graph.cast(O::ZExt, room, Type::I64);
    let steps = graph.binary_int(O::UDiv, room, step.wrapping_abs());
    let trips = graph.binary_int(O::Add, steps, 1);
    // With all of 64 bits to cross, one short of the truth will do.
    if graph.ty(start).bits() == 64 { graph.binary(O::UMax, trips, steps) } else { trips }
}

/// Whether a value is taken as it is, or extended to 64 bits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Plain,
    Signed,
    Unsigned,
}

impl View {
    /// The flag that lets the view pass through arithmetic.
    fn no_wrap(self) -> Flags {
        match self {
            Self::Plain => Flags::NONE,
            Self::Signed => Flags::NSW,
            Self::Unsigned => Flags::NUW,
        }
    }

    fn apply(self, graph: &mut Graph<'_>, node: Node) -> Node {
        match self {
            Self::Plain => node,
            Self::Signed => graph.cast(O::SExt, node, Type::I64),
            Self::Unsigned => graph.cast(O::ZExt, node, Type::I64),
        }
    }
}

/// Finds affine forms, and remembers them.
pub struct Affines<'s> {
    known: NodeMap<'s, [Option<&'s Option<Affine<'s>>>; 3]>,
}

impl<'s> Affines<'s> {
    pub fn new(graph: &Graph<'s>) -> Self {
        Self { known: graph.map([None; 3]) }
    }

    /// A value's form, which may hold for a limited number of trips.
    pub fn of(&mut self, graph: &mut Graph<'s>, node: Node) -> Option<Affine<'s>> {
        self.viewed(graph, node, View::Plain)
    }

    /// A value's form, if it holds on every trip.
    pub fn unlimited(&mut self, graph: &mut Graph<'s>, node: Node) -> Option<Affine<'s>> {
        self.of(graph, node).filter(|form| form.limit.is_none())
    }

    fn viewed(&mut self, graph: &mut Graph<'s>, node: Node, view: View) -> Option<Affine<'s>> {
        let ty = graph.ty(node);
        let view = if ty.bits() == 64 { View::Plain } else { view };
        if let Some(&known) = self.known[node][view as usize] {
            return known;
        }
        if !(ty.is_int() || ty.is_ptr()) || (ty == Type::I1 && graph.varies(node)) {
            return None;
        }
        let mut found = self.derive(graph, node, view).or_else(|| self.assume(graph, node, view));
        if let (Some(form), View::Plain) = (&mut found, view) {
            form.start.constant = ty.sign_extend(form.start.constant as u64);
            form.step.constant = ty.sign_extend(form.step.constant as u64);
        }
        self.known[node][view as usize] = Some(graph.scratch.alloc(found));
        found
    }

    /// The form that follows from those of the operands.
    fn derive(&mut self, graph: &mut Graph<'s>, node: Node, view: View) -> Option<Affine<'s>> {
        let (inst, [left, right, _]) = (graph[node].inst, graph[node].operands);
        let is_exact = inst.flags.contains(view.no_wrap());
        let mut combine = |graph: &mut Graph<'s>, factor| {
            let (first, second) = (self.viewed(graph, left, view)?, self.viewed(graph, right, view)?);
            Some(first.plus(graph, second, factor))
        };
        let zero = Affine::invariant(Sum::ZERO);
        match inst.opcode {
            O::Add if is_exact => combine(graph, 1),
            O::Or if inst.flags.contains(Flags::DISJOINT) => combine(graph, 1),
            O::Sub if is_exact => combine(graph, -1),
            O::PtrAdd => combine(graph, inst.imm as i64),
            O::Xor if graph.is_true(right) && view != View::Unsigned => {
                let operand = self.viewed(graph, left, view)?;
                Some(Affine::invariant(Sum::of_constant(-1)).plus(graph, operand, -1))
            }
            O::Shl if is_exact => {
                let amount = graph.number(right).filter(|amount| (0..63).contains(amount))?;
                let operand = self.viewed(graph, left, view)?;
                Some(zero.plus(graph, operand, 1 << amount))
            }
            O::Mul if is_exact && graph[right].level == Level::Invariant => {
                let (operand, factor) = (self.viewed(graph, left, view)?, view.apply(graph, right));
                match graph.number(factor) {
                    Some(factor) => Some(zero.plus(graph, operand, factor)),
                    None if !graph.varies(left) => None,
                    None => {
                        let (start, step) = (operand.start.times(graph, factor), operand.step.times(graph, factor));
                        Some(Affine { start, step, ..operand })
                    }
                }
            }
            O::And if inst.ty == Type::I64 && graph.number(right) == Some(u32::MAX.into()) => {
                let low = graph.cast(O::Trunc, left, Type::I32);
                self.viewed(graph, low, View::Unsigned)
            }
            O::Trunc if is_exact => self.viewed(graph, left, view),
            O::SExt if view != View::Unsigned => self.viewed(graph, left, View::Signed),
            O::ZExt => {
                let signed = inst.flags.contains(Flags::NON_NEGATIVE).then(|| self.viewed(graph, left, View::Signed));
                signed
                    .flatten()
                    .filter(|form| form.limit.is_none())
                    .or_else(|| self.viewed(graph, left, View::Unsigned))
            }
            O::PtrToInt if graph.varies(left) && view == View::Plain => {
                let pointer = self.of(graph, left)?;
                let mut start = Sum::of_constant(pointer.start.constant);
                for &(term, times) in pointer.start.terms {
                    let term = graph.cast(O::PtrToInt, term, Type::I64);
                    start = start.plus(graph, Sum::of_node(graph, term), times);
                }
                Some(Affine { start, ..pointer })
            }
            O::Address => {
                let symbol = graph.constant(inst.with_imm(inst.address().0.to_raw().into()));
                Some(Affine::invariant(Sum { constant: inst.address().1.into(), ..Sum::of_node(graph, symbol) }))
            }
            O::Phi if matches!(graph[node].kind, Kind::Carried(_)) => {
                let step = self.increase(graph, node, right, view)?;
                Some(Affine { step, ..self.viewed(graph, left, view)? })
            }
            _ => None,
        }
    }

    /// The invariant amount by which a value exceeds a carried one.
    fn increase(&mut self, graph: &mut Graph<'s>, phi: Node, value: Node, view: View) -> Option<Sum<'s>> {
        if value == phi {
            return Some(Sum::ZERO);
        }
        let (inst, [left, right, _]) = (graph[value].inst, graph[value].operands);
        let factor = match inst.opcode {
            O::Add => 1,
            O::Sub => -1,
            O::PtrAdd => inst.imm as i64,
            _ => return None,
        };
        if !inst.flags.contains(view.no_wrap()) || graph[right].level != Level::Invariant {
            return None;
        }
        let (earlier, amount) = (self.increase(graph, phi, left, view)?, self.viewed(graph, right, view)?);
        Some(earlier.plus(graph, amount.start, factor))
    }

    /// Takes an invariant as a whole, and extends a value that may wrap for as long as it does not.
    fn assume(&mut self, graph: &mut Graph<'s>, node: Node, view: View) -> Option<Affine<'s>> {
        if graph[node].level == Level::Invariant {
            let whole = view.apply(graph, node);
            return Some(Affine::invariant(Sum::of_node(graph, whole)));
        }
        let narrow = if view == View::Plain { return None } else { self.of(graph, node)? };
        let step = narrow.step.as_constant().filter(|&step| step != 0)?;
        let first = narrow.start.build(graph, graph.ty(node));
        let mut limit = trips_before_wrap(graph, first, step, view == View::Signed);
        if let Some(earlier) = narrow.limit {
            limit = graph.binary(O::UMin, limit, earlier);
        }
        let first = view.apply(graph, first);
        Some(Affine { start: Sum::of_node(graph, first), step: narrow.step, limit: Some(limit) })
    }
}
