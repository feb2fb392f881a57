//! Gives each [region](super::regions) of a kernel its own loop over the waves of a group, so that a barrier is just the
//! end of a loop.
//!
//! The branches between regions are the group's, and a shared value is kept once, as the ordinary value that it is. A
//! private value that leaves its region is stored in the wave's [context](super::context) at the tail, and loaded at the
//! head of each region that reads it. The first region's loop computes the ids, which the others get in that way. A scalar
//! that follows from them in a few steps is rematerialised instead, so that `gcm` can sink it to where it is needed.

use heddle_plugin::expression::{Cursor, Term};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, BlockMap, Opcode, Type, Use, Value, ValueMap};

use super::context::{Field, Layout};
use super::range::Launch;
use super::regions::{Region, Regions};
use super::{Wave, fill, placeholder, splice};

/// How many operations deep a value may be rematerialised.
const MAX_REMATERIALIZED: u32 = 3;

/// The part of a region that each wave runs: all but the head's phis and the tail's terminator.
#[derive(Clone, Copy)]
struct Body<'s> {
    /// The first instruction, which stands for the wave's context.
    context: Term<'s>,
    /// The tail's terminator.
    end: Value,
}

struct Fission<'r, 's> {
    cursor: Cursor<'s>,
    regions: Regions<'r>,
    /// By head.
    bodies: BlockMap<'s, Option<Body<'s>>>,
    layout: Layout,
    /// The field of each value that has been stored.
    fields: ValueMap<'s, Option<Field>>,
    /// The wave's ids, and its context in the first region.
    is_id: ValueMap<'s, bool>,
}

pub fn run<'s>(cursor: Cursor<'s>, launch: &Launch<'_, 's>, wave: &Wave, regions: Regions<'_>) {
    let point = cursor.point();
    let (bodies, fields) = (cursor.function().block_map(None), cursor.function().value_map(None));
    let is_id = cursor.function().value_map(false);
    let mut fission = Fission { cursor, regions, bodies, layout: Layout::new(), fields, is_id };
    for &Region { head, tail } in &fission.regions.list {
        cursor.set_point(cursor.function().first_insertion_point(head));
        let end = cursor.function().terminator(tail);
        fission.bodies[head] = Some(Body { context: placeholder(cursor, Type::PTR), end });
    }
    let needs_loop = fission.keep_private_values(wave);

    cursor.set_point(point);
    let Fission { regions, bodies, layout, .. } = fission;
    let contexts = layout.allocate(cursor, launch);
    launch.for_each_group(|group| {
        splice(cursor, wave.first, wave.last);
        let (point, mut contexts_end) = (cursor.point(), None);
        for &Region { head, .. } in &regions.list {
            let Body { context, end } = bodies[head].expect("each region has a body");
            if !needs_loop[head] {
                cursor.build(|function| function.remove(context.value));
                continue;
            }
            let (first, last) = cursor.build(|function| {
                let rest = function.split_block(end);
                let (last, first) = (function.predecessors(rest)[0], function.split_block(context.value));
                let last = if last == head { first } else { last };
                function.set_unreachable(last);
                cursor.set_point(function.set_jump(head, rest));
                (first, last)
            });
            let run_body = |own| {
                fill(context, own);
                splice(cursor, first, last);
            };
            match contexts_end {
                None => contexts_end = Some(contexts.for_each_wave(group, run_body)),
                Some(end) => contexts.for_each(end, run_body),
            }
        }
        cursor.set_point(point);
    });
}

impl<'s> Fission<'_, 's> {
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
        let mut private = cursor.function().instruction_list();
        private.retain(|&value| self.regions.is_private[value] && !wave.slots.contains(&value));

        // Ids and the addresses of private memory are values of the first region.
        let context = self.at_start(wave.first);
        for &(call, query) in &wave.queries {
            self.is_id[call] = matches!(query, Intrinsic::LocalId | Intrinsic::GlobalId);
            if self.is_id[call] && call != cursor.point() {
                cursor.build(|function| function.move_before(call, cursor.point()));
            }
        }
        private.extend(self.layout.take_slots(&wave.slots, context));
        (self.is_id[context.value], self.regions.is_private[context.value]) = (true, true);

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
            needs_loop[head] |= head == wave.first || cursor.function().use_count(self.body(head).context.value) != 0;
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
        let source = self.private_source(value, MAX_REMATERIALIZED).unwrap_or(value);
        if source == self.body(self.regions.list[0].head).context.value {
            return self.rematerialize(value, source, self.at_start(head).value);
        }
        let field = self.fields[source].unwrap_or_else(|| {
            let field = self.layout.add_field(cursor.term(source).ty);
            field.store(self.at_end(self.block_of(source)), cursor.term(source));
            field
        });
        self.fields[source] = Some(field);
        let loaded = field.load(self.at_start(head)).value;
        self.rematerialize(value, source, loaded)
    }

    /// The id from which a scalar follows, with shared values, in so many cheap steps.
    fn private_source(&self, value: Value, steps: u32) -> Option<Value> {
        if self.is_id[value] {
            return Some(value);
        }
        let function = self.cursor.function();
        let opcode = function.opcode(value);
        let is_cheap = matches!(opcode, Opcode::Add | Opcode::PtrAdd | Opcode::Trunc | Opcode::ZExt | Opcode::SExt);
        let mut private = function.operands(value).iter().filter(|&&operand| self.regions.is_private[operand]);
        match (private.next(), private.next()) {
            (Some(&only), None) if is_cheap && steps != 0 => self.private_source(only, steps - 1),
            _ => None,
        }
    }

    fn rematerialize(&self, value: Value, source: Value, loaded: Value) -> Value {
        if value == source {
            return loaded;
        }
        let mut operands = self.cursor.function().operands(value).to_vec();
        for operand in operands.iter_mut().filter(|operand| self.regions.is_private[**operand]) {
            *operand = self.rematerialize(*operand, source, loaded);
        }
        self.cursor.build(|builder| builder.insert(builder.inst(value), &operands))
    }
}
