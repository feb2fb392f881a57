//! Gives each [region](super::regions) of a kernel its own loop over the waves of a group, so that a barrier is just the
//! end of a loop.
//!
//! The branches between regions are the group's, and a shared value is kept once, as the ordinary value that it is. A
//! private value that leaves its region is stored in the wave's [context](super::context) at the tail, and loaded at the
//! head of each region that reads it. Each loop counts the ids anew, and a scalar that follows from them in a few steps is
//! rematerialised instead. A loop ends early if its region has a [bound](super::bounds).

use std::collections::HashMap;

use heddle_plugin::expression::{Cursor, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, BlockMap, Opcode, Type, Use, Value, ValueMap};

use super::bounds::take_bound;
use super::context::{Field, Layout};
use super::range::{Launch, Query};
use super::regions::{Region, Regions};
use super::{Wave, fill, placeholder, splice};

/// How many operations deep a value may be rematerialised.
const MAX_REMATERIALIZED: u32 = 5;

/// The part of a region that each wave runs: all but the head's phis and the tail's terminator.
#[derive(Clone, Copy)]
struct Body<'s> {
    /// The first instruction, which stands for the wave's context.
    context: Term<'s>,
    /// The tail's terminator.
    end: Value,
}

struct Fission<'s> {
    cursor: Cursor<'s>,
    regions: Regions<'s>,
    /// By head.
    bodies: BlockMap<'s, Option<Body<'s>>>,
    layout: Layout,
    /// The field of each value that has been stored.
    fields: ValueMap<'s, Option<Field>>,
    /// The queries of the wave's ids.
    ids: Vec<Query>,
}

pub fn run<'s>(cursor: Cursor<'s>, launch: &Launch<'s>, wave: &Wave, regions: Regions<'s>) {
    let point = cursor.point();
    let (bodies, fields) = (cursor.function().block_map(None), cursor.function().value_map(None));
    let ids = wave.queries.iter().copied().filter(|query| is_id(query.kind)).collect();
    let mut fission = Fission { cursor, regions, bodies, layout: Layout::new(), fields, ids };
    for &Region { head, tail } in &fission.regions.list {
        cursor.set_point(cursor.function().first_insertion_point(head));
        let end = cursor.function().terminator(tail);
        fission.bodies[head] = Some(Body { context: placeholder(cursor, Type::PTR), end });
    }
    let needs_loop = fission.keep_private_values(wave);
    let mut ids_by_head: HashMap<Block, Vec<Query>> = HashMap::new();
    for &query in &fission.ids {
        ids_by_head.entry(fission.head_of(fission.block_of(query.call))).or_default().push(query);
    }

    cursor.set_point(point);
    let Fission { regions, bodies, layout, .. } = fission;
    let contexts = layout.allocate(launch);
    launch.for_each_group(&wave.queries, |group| {
        splice(cursor, wave.first, wave.last);
        let point = cursor.point();
        for &region in regions.list.iter().filter(|region| needs_loop[region.head]) {
            let (head, Body { context, end }) = (region.head, bodies[region.head].expect("each region has a body"));
            let bound = cursor.build(|function| take_bound(function, &regions, region));
            cursor.function().count("bounded regions", bound.is_some().into());
            let (first, last) = cursor.build(|function| {
                let rest = function.split_block(end);
                let (last, first) = (function.predecessors(rest)[0], function.split_block(context.value));
                let last = if last == head { first } else { last };
                function.set_unreachable(last);
                cursor.set_point(function.set_jump(head, rest));
                (first, last)
            });
            let ids = ids_by_head.remove(&head).unwrap_or_default();
            group.for_each_wave(&ids, bound.map(|bound| cursor.term(bound)), |place| {
                fill(context, contexts.of(place));
                splice(cursor, first, last);
            });
        }
        cursor.set_point(point);
    });
}

fn is_id(query: Intrinsic) -> bool {
    matches!(query, Intrinsic::LocalId | Intrinsic::GlobalId)
}

impl<'s> Fission<'s> {
    fn head_of(&self, block: Block) -> Block {
        self.regions.heads[block]
    }

    fn body(&self, block: Block) -> Body<'s> {
        self.bodies[self.head_of(block)].expect("each region has a body")
    }

    /// Moves the cursor to the start of the body of a block's region, and gives the context there.
    fn at_start(&self, block: Block) -> Term<'s> {
        let context = self.body(block).context;
        self.cursor.set_point(self.cursor.function().next(context.value).expect("a block has a terminator"));
        context
    }

    fn at_end(&self, block: Block) -> Term<'s> {
        self.cursor.set_point(self.body(block).end);
        self.body(block).context
    }

    /// Leaves no private value live between regions. Tells, by head, which regions each wave has to run.
    fn keep_private_values(&mut self, wave: &Wave) -> BlockMap<'s, bool> {
        let cursor = self.cursor;
        let mut private = wave.instructions(&cursor.function());
        private.retain(|&value| self.regions.is_private[value]);
        // The addresses of private memory are values of the first region.
        let context = self.at_start(wave.first);
        private.extend(self.layout.take_slots(wave, context));
        self.regions.is_private[context.value] = true;

        for value in &mut private {
            let block = self.block_of(*value);
            if self.head_of(block) == block && cursor.function().opcode(*value) == Opcode::Phi {
                *value = self.demote_phi(*value, block);
            }
        }
        for &value in &private {
            self.regions.is_private[value] = true;
        }
        let mut needs_loop = cursor.function().block_map(false);
        for &value in &private {
            self.carry_across_regions(value);
            needs_loop[self.head_of(self.block_of(value))] = true;
        }
        for &Region { head, .. } in &self.regions.list {
            needs_loop[head] |= cursor.function().use_count(self.body(head).context.value) != 0;
        }
        needs_loop
    }

    fn block_of(&self, value: Value) -> Block {
        self.cursor.function().block_of(value).expect("an instruction stands in a block")
    }

    /// Replaces a head's phi by a load. A tail may store for a successor that it does not go to: no field is read
    /// except just after an edge that has stored it.
    fn demote_phi(&mut self, phi: Value, head: Block) -> Value {
        let cursor = self.cursor;
        let field = self.layout.add_field(cursor.term(phi).ty);
        let tails = cursor.function().predecessors(head).to_vec();
        for (edge, tail) in tails.into_iter().enumerate() {
            let incoming = cursor.function().operand(phi, edge);
            field.store(self.at_end(tail), cursor.term(incoming));
        }
        let loaded = field.load(self.at_start(head)).value;
        cursor.build(|function| function.replace(phi, loaded));
        loaded
    }

    /// A definition that another region reads dominates its own region's tail.
    fn carry_across_regions(&mut self, value: Value) {
        let (cursor, home) = (self.cursor, self.head_of(self.block_of(value)));
        let mut readers: Vec<(Block, Use)> = {
            let function = cursor.function();
            let uses = function.uses(value).map(|at| (self.head_of(function.block_of_use(at)), at));
            uses.filter(|&(head, _)| head != home).collect()
        };
        readers.sort_by_key(|&(head, _)| head);
        for region in readers.chunk_by(|first, second| first.0 == second.0) {
            let copy = self.fetch(value, region[0].0);
            self.regions.is_private[copy] = true;
            for (_, at) in region {
                cursor.build(|function| function.set_operand(at.user, at.index, copy));
            }
        }
    }

    /// Gives a value at the start of a region other than its own.
    fn fetch(&mut self, value: Value, head: Block) -> Value {
        let cursor = self.cursor;
        if self.can_rematerialize(value, MAX_REMATERIALIZED) {
            return self.rematerialize(value, self.at_start(head));
        }
        let field = self.fields[value].unwrap_or_else(|| {
            let field = self.layout.add_field(cursor.term(value).ty);
            field.store(self.at_end(self.block_of(value)), cursor.term(value));
            field
        });
        self.fields[value] = Some(field);
        field.load(self.at_start(head)).value
    }

    fn is_first_context(&self, value: Value) -> bool {
        value == self.body(self.regions.list[0].head).context.value
    }

    /// Whether a value follows from shared ones, the wave's ids and its context, in so many cheap scalar steps.
    fn can_rematerialize(&self, value: Value, steps: u32) -> bool {
        use Opcode as O;
        let function = self.cursor.function();
        if !self.regions.is_private[value]
            || self.is_first_context(value)
            || Intrinsic::of(&function, value).is_some_and(is_id)
        {
            return true;
        }
        let inst = function.inst(value);
        matches!(inst.opcode, O::Add | O::Sub | O::Mul | O::Shl | O::PtrAdd | O::Trunc | O::ZExt | O::SExt)
            && !inst.ty.is_vector()
            && steps != 0
            && function.operands(value).iter().all(|&operand| self.can_rematerialize(operand, steps - 1))
    }

    /// Computes such a value at the cursor, in the region that has this context.
    fn rematerialize(&mut self, value: Value, context: Term<'s>) -> Value {
        if self.is_first_context(value) {
            return context.value;
        }
        if !self.regions.is_private[value] {
            return value;
        }
        let mut operands = self.cursor.function().operands(value).to_vec();
        for operand in &mut operands {
            *operand = self.rematerialize(*operand, context);
        }
        let copy = self.cursor.build(|builder| builder.insert(builder.inst(value), &operands));
        self.regions.is_private[copy] = true;
        self.ids.extend(Intrinsic::of(&self.cursor.function(), copy).map(|kind| Query { call: copy, kind }));
        copy
    }
}
