//! Builds the vector loop for a [`Plan`].
//!
//! ```text
//! preheader -> setup -> body (repeats) -> finish -> exit
//!     |                                     |         ^
//!     +-------------> remainder <-----------+         |
//!                         +-----> the original loop --+
//! ```

use heddle_plugin::toolkit::{Evolution, Induction, Trip};
use heddle_plugin::{Block, Builder, Flags, Function, Inst, IntPredicate, Opcode, Type, Value, ValueMap};

use super::plan::{Bundle, Facts, Plan, Planner, Reduction, untruncated};

/// The forms in which a value of the original loop is needed.
#[derive(Clone, Copy)]
struct Forms {
    /// The loop that the rest belongs to.
    owner: Block,

    /// In the first lane.
    scalar: Value,
    vector: Value,
}

const NO_FORMS: Forms = Forms { owner: Block::NONE, scalar: Value::NONE, vector: Value::NONE };

/// What has been built for each value.
pub struct Emitted<'s>(ValueMap<'s, Forms>);

impl<'s> Emitted<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self(ValueMap::new(function.scratch(), 0, NO_FORMS))
    }
}

struct Emitter<'a, 's> {
    function: &'a mut Function<'s>,
    plan: &'a Plan<'s>,
    facts: &'a ValueMap<'s, Facts>,
    evolution: &'a mut Evolution<'s>,
    forms: &'a mut ValueMap<'s, Forms>,
    preheader: Block,
    setup: Block,
    body: Block,
}

/// Puts the vector loop in front of the original, which is in LCSSA form.
pub fn vector_loop<'s>(
    function: &mut Function<'s>,
    plan: &Plan<'s>,
    planner: &mut Planner<'s>,
    emitted: &mut Emitted<'s>,
    preheader: Block,
) {
    let header = plan.counted.header;
    let trips = plan.counted.build_trips(&mut function.at_end(preheader));
    let remainder = function.split_edge(preheader, 0);
    let Planner { facts, evolution, .. } = planner;
    let [setup, body, finish] = std::array::from_fn(|_| function.add_block());
    let mut emitter = Emitter { function, plan, facts, evolution, forms: &mut emitted.0, preheader, setup, body };

    let mut builder = emitter.function.at_end(preheader);
    let (covered, zero) = (builder.binary_int(Opcode::And, trips, -i64::from(plan.lanes)), builder.zero(Type::I64));
    let mut may_enter = builder.icmp(IntPredicate::Ne, covered, zero);
    for &bundles in &plan.checks {
        let apart = emitter.are_apart(bundles, covered);
        may_enter = emitter.function.at_end(preheader).binary(Opcode::And, may_enter, apart);
    }
    emitter.function.set_branch(preheader, may_enter, setup, remainder);
    emitter.function.set_jump(setup, body);
    let undecided = emitter.function.poison(Type::I1);
    let latch = emitter.function.set_branch(body, undecided, body, finish);

    // What each phi of the original holds once the vector loop is done, and what its last trip would have passed on.
    let mut results = emitter.function.list();
    let mut steps = emitter.function.list();
    for &induction in &plan.inductions {
        let start = emitter.initial(induction.phi);
        let phi = emitter.function.add_phi(body, emitter.function.ty(start), &[start, start]);
        emitter.forms_of(induction.phi).scalar = phi;
        steps.push((induction, phi));
        results.push((
            induction.phi,
            induction.next,
            advance(&mut emitter.function.at_end(setup), start, covered, induction.step),
        ));
    }
    for reduction in &plan.reductions {
        emitter.start_reduction(reduction);
    }
    let mut walk = emitter.function.walk(header);
    while let Some(value) = walk.next(emitter.function) {
        emitter.widen(value);
    }
    for (index, &(Induction { phi: original, step, .. }, phi)) in steps.iter().enumerate() {
        let mut builder = emitter.function.at_end(body);
        let next = advance_by(&mut builder, phi, step * i64::from(plan.lanes));
        builder.set_operand(phi, 1, next);
        if original == plan.counted.counter.phi {
            let runs_once = plan.counted.constant_trips(&builder, 2 * plan.lanes as usize - 1).is_some();
            let goes_on =
                if runs_once { builder.bool(false) } else { builder.icmp(IntPredicate::Ne, next, results[index].2) };
            builder.set_operand(latch, 0, goes_on);
        }
    }
    for reduction in &plan.reductions {
        results.push((reduction.phi, reduction.next, emitter.finish_reduction(reduction, finish)));
    }

    let is_done = function.at_end(finish).icmp(IntPredicate::Eq, covered, trips);
    leave(function, plan, &results, finish, is_done, remainder);
}

/// Ends `finish`, which goes to the loop's exit if no trips are left, and else to the original loop.
fn leave(
    function: &mut Function<'_>,
    plan: &Plan<'_>,
    results: &[(Value, Value, Value)],
    finish: Block,
    is_done: Value,
    remainder: Block,
) {
    let (header, exit_edge) = (plan.counted.header, plan.counted.exit_edge);
    let exit = function.successors(header)[exit_edge];
    function.set_branch(finish, is_done, exit, remainder);
    for phi in function.collect(function.phis(exit)) {
        let original = function.operand(phi, function.predecessor_index(header, exit_edge));
        let result_of = |next| results.iter().find(|result| result.1 == next).map(|result| result.2);
        let whole = untruncated(function, original);
        let value = match plan.inductions.iter().find(|induction| induction.phi == whole || induction.next == whole) {
            Some(induction) if let Some(end) = result_of(induction.next) => {
                let (ty, mut builder) = (function.ty(original), function.at_end(finish));
                let last = if induction.phi == whole { advance_by(&mut builder, end, -induction.step) } else { end };
                builder.cast(Opcode::Trunc, last, ty)
            }
            _ => result_of(original).unwrap_or(original),
        };
        function.set_operand(phi, function.predecessor_index(finish, 0), value);
    }
    let entering = plan.counted.entering_operand(function);
    for &(phi, _, result) in results {
        let resumed = function.add_phi(remainder, function.ty(phi), &[function.operand(phi, entering), result]);
        function.set_operand(phi, entering, resumed);
    }
}

/// `start + count * step`, for an integer or a pointer.
fn advance(builder: &mut Builder<'_, '_>, start: Value, count: Value, step: i64) -> Value {
    let (ty, distance) = (builder.ty(start), builder.binary_int(Opcode::Mul, count, step));
    if ty.is_ptr() {
        return builder.index(start, distance, 1);
    }
    let distance = builder.cast(Opcode::Trunc, distance, ty);
    builder.binary(Opcode::Add, start, distance)
}

fn advance_by(builder: &mut Builder<'_, '_>, start: Value, distance: i64) -> Value {
    if builder.ty(start).is_ptr() {
        builder.offset(start, distance)
    } else {
        builder.binary_int(Opcode::Add, start, distance)
    }
}

/// A constant vector with `lane(index)` in each lane.
fn sequence(function: &mut Function<'_>, ty: Type, lane: impl Fn(i64) -> i64) -> Value {
    let mut lanes = function.list();
    lanes.extend((0..ty.lanes()).map(|index| function.int(ty.lane(), lane(index.into()))));
    function.composite(ty, &lanes)
}

fn shuffle(builder: &mut Builder<'_, '_>, vector: Value, source_lane: impl Fn(i64) -> i64) -> Value {
    let ty = builder.ty(vector);
    let (unused, picks) = (builder.poison(ty), sequence(builder, ty.with_lane(Type::I32), source_lane));
    builder.insert(Inst::new(Opcode::Shuffle, ty), &[vector, unused, picks])
}

impl Emitter<'_, '_> {
    fn forms_of(&mut self, value: Value) -> &mut Forms {
        let forms = &mut self.forms[value];
        if forms.owner != self.body {
            *forms = Forms { owner: self.body, ..NO_FORMS };
        }
        forms
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.function.block_of(value) != Some(self.plan.counted.header)
    }

    /// Copies an instruction to the end of a block, with each operand in another form. The loop's size bounds the depth.
    fn restate(&mut self, value: Value, inst: Inst, block: Block, form: fn(&mut Self, Value) -> Value) -> Value {
        let operands = self.function.scratch().alloc_slice_copy(self.function.operands(value));
        operands.iter_mut().for_each(|operand| *operand = form(self, *operand));
        let copy = self.function.at_end(block).insert(inst, operands);
        self.function.copy_source(copy, value);
        copy
    }

    /// A phi, or a value with a step, on the first trip. It has no flags, as later trips build on it.
    fn initial(&mut self, value: Value) -> Value {
        if self.function.opcode(value) == Opcode::Phi && !self.is_invariant(value) {
            return self.function.operand(value, self.plan.counted.entering_operand(self.function));
        }
        self.evolution.build(self.function, self.preheader, value, Trip::First)
    }

    /// A value with a step, in the first lane.
    fn scalar(&mut self, value: Value) -> Value {
        if self.is_invariant(value) {
            return value;
        }
        if self.forms_of(value).scalar == Value::NONE {
            self.forms_of(value).scalar = self.restate(value, self.function.inst(value), self.body, Self::scalar);
        }
        self.forms_of(value).scalar
    }

    /// A value that has been widened already, or an invariant one.
    fn vector(&mut self, value: Value) -> Value {
        if self.forms_of(value).vector == Value::NONE {
            self.forms_of(value).vector = self.splat(value);
        }
        self.forms_of(value).vector
    }

    fn splat(&mut self, scalar: Value) -> Value {
        let ty = self.function.ty(scalar).vector(self.plan.lanes);
        if self.function.const_bits(scalar).is_some() {
            let lanes = self.function.scratch().alloc_slice_fill_copy(self.plan.lanes as usize, scalar);
            return self.function.composite(ty, lanes);
        }
        let mut builder = self.function.at_end(self.setup);
        let empty = builder.poison(ty);
        let first = builder.insert_member(empty, 0, scalar);
        shuffle(&mut builder, first, |_| 0)
    }

    /// Whether an earlier and a later bundle keep out of each other's way for `covered` trips.
    fn are_apart(&mut self, bundles: [Bundle; 2], covered: Value) -> Value {
        let starts = bundles.map(|bundle| self.initial(bundle.first.address));
        let mut builder = self.function.at_end(self.preheader);
        let starts = starts.map(|start| builder.cast(Opcode::PtrToInt, start, Type::I64));
        let step = bundles[0].first.step;
        if step == bundles[1].first.step {
            // Only a later access that runs ahead of an earlier one, by less than a vector, would be overtaken.
            let (behind, ahead) = if step > 0 { (0, 1) } else { (1, 0) };
            let spread = bundles.iter().map(|bundle| bundle.high - bundle.low).sum::<i64>();
            let lead = builder.binary(Opcode::Sub, starts[ahead], starts[behind]);
            let greatest = builder.binary_int(Opcode::Add, lead, bundles[ahead].high - bundles[behind].low - 1);
            let enough = builder.int(Type::I64, i64::from(self.plan.lanes) * step.abs() + spread - 1);
            return builder.icmp(IntPredicate::Uge, greatest, enough);
        }
        let [(first_low, first_high), (second_low, second_high)] = [0, 1].map(|side| {
            let (Bundle { first, low, high }, start) = (bundles[side], starts[side]);
            let end = advance(&mut builder, start, covered, first.step);
            let (from, to) = if first.step > 0 { (start, end) } else { (end, start) };
            let (before, beyond) = (low - first.step.min(0), high + first.size - first.step.max(0));
            (builder.binary_int(Opcode::Add, from, before), builder.binary_int(Opcode::Add, to, beyond))
        });
        let is_below = builder.icmp(IntPredicate::Ule, first_high, second_low);
        let is_above = builder.icmp(IntPredicate::Ule, second_high, first_low);
        builder.binary(Opcode::Or, is_below, is_above)
    }

    /// Emits an instruction of the original for all lanes, if it is needed so.
    fn widen(&mut self, value: Value) {
        let (inst, facts, lanes) = (self.function.inst(value), self.facts[value], self.plan.lanes);
        if inst.opcode == Opcode::Store || (inst.opcode == Opcode::Load && facts.is_vector) {
            return self.widen_access(value);
        }
        if !facts.is_vector || inst.opcode.is_terminator() {
            return;
        }
        let ty = inst.ty.vector(lanes);
        self.forms_of(value).vector = match facts.own_step() {
            Some(step) => {
                let first = self.initial(value);
                let (first, offsets) = (self.splat(first), sequence(self.function, ty, |lane| lane * step));
                let start = self.function.at_end(self.setup).binary(Opcode::Add, first, offsets);
                let phi = self.function.add_phi(self.body, ty, &[start, start]);
                let next = self.function.at_end(self.body).binary_int(Opcode::Add, phi, step * i64::from(lanes));
                self.function.set_operand(phi, 1, next);
                phi
            }
            None if inst.opcode == Opcode::Phi => return,
            None => {
                // A lane's partial result may overflow where the whole did not.
                let flags = if facts.reduction.is_some() { inst.flags & Flags::FAST_MATH } else { inst.flags };
                self.restate(value, Inst { ty, flags, ..inst }, self.body, Self::vector)
            }
        };
    }

    fn widen_access(&mut self, value: Value) {
        let (inst, address) = (self.function.inst(value), self.function.operand(value, 0));
        let step = if self.is_invariant(address) { 0 } else { self.facts[address].step.unwrap_or(0) };
        if step == 0 {
            let once = self.restate(value, inst, self.setup, Self::initial);
            return self.forms_of(value).vector = self.splat(once);
        }
        let last = i64::from(self.plan.lanes) - 1;
        let stored = (inst.opcode == Opcode::Store).then(|| self.vector(self.function.operand(value, 1)));
        let first = self.scalar(address);
        let mut builder = self.function.at_end(self.body);
        let lowest = builder.offset(first, step.min(0) * last);
        let access = inst.access().with_align(inst.access().align() | step.unsigned_abs());
        let in_order = |builder: &mut Builder<'_, '_>, vector| {
            if step < 0 { shuffle(builder, vector, |lane| last - lane) } else { vector }
        };
        if let Some(stored) = stored {
            let stored = in_order(&mut builder, stored);
            let store = builder.store(lowest, stored, access);
            builder.copy_source(store, value);
        } else {
            let load = builder.load(inst.ty.vector(self.plan.lanes), lowest, access);
            builder.copy_source(load, value);
            let loaded = in_order(&mut builder, load);
            self.forms_of(value).vector = loaded;
        }
    }

    fn start_reduction(&mut self, reduction: &Reduction) {
        let start = self.initial(reduction.phi);
        let start = match neutral(self.function, reduction) {
            Some(neutral) => self.splat(neutral),
            None => self.splat(start),
        };
        self.forms_of(reduction.phi).vector =
            self.function.add_phi(self.body, self.function.ty(start), &[start, start]);
    }

    fn finish_reduction(&mut self, reduction: &Reduction, finish: Block) -> Value {
        let (phi, partial, start) =
            (self.vector(reduction.phi), self.vector(reduction.next), self.initial(reduction.phi));
        self.function.set_operand(phi, 1, partial);
        let mut builder = self.function.at_end(finish);
        let reduce = Inst::new(Opcode::Reduce, builder.ty(start)).with_imm(reduction.operation.to_raw().into());
        if reduce.ty.is_float() {
            return builder.insert(reduce.with_flags(Flags::REASSOCIATE), &[start, partial]);
        }
        let total = builder.insert(reduce, &[partial]);
        builder.binary(reduction.operation, start, total)
    }
}

/// The value that changes nothing. An operation that has none here does not mind seeing its start in every lane.
fn neutral(function: &mut Function<'_>, reduction: &Reduction) -> Option<Value> {
    let ty = function.ty(reduction.phi);
    let bits = match reduction.operation {
        Opcode::Add | Opcode::Xor => 0,
        Opcode::Mul => 1,
        Opcode::FAdd => 1 << (ty.bits() - 1),
        Opcode::FMul if ty == Type::F32 => 1f32.to_bits().into(),
        Opcode::FMul => 1f64.to_bits(),
        _ => return None,
    };
    Some(function.bits(ty, bits))
}
