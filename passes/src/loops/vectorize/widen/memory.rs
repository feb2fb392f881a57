//! The vector loop's loads and stores.

use heddle_plugin::target::{PatternKind, VectorPattern};
use heddle_plugin::{Access, Inst, List, Opcode as O, Type};

use super::Widener;
use crate::loops::vectorize::accesses::{Group, Pattern};
use crate::loops::vectorize::analysis::Analysis;
use crate::loops::vectorize::dependences::Forward;
use crate::loops::vectorize::graph::{Kind, Level, Node, NodeMap};

/// How many operations on whole records are tried for one store.
const MAX_PACKED: usize = 64;

/// Whether an addressing mode, or the load of an index, does an operation for nothing.
fn is_addressing(opcode: O) -> bool {
    matches!(opcode, O::PtrAdd | O::SExt | O::ZExt)
}

/// The vectors of records that have been made, by their fields.
type Packed<'s> = List<'s, (&'s [Node], Node)>;

impl<'s> Widener<'_, 's> {
    pub(super) fn widen_group(&mut self, index: usize) {
        let Analysis { body, groups, dependences, .. } = self.analysis;
        let group = &groups.list[index];
        self.graph.origin = body.accesses[group.leader()].instruction;
        if let Some(forward) = dependences.forward(self.graph, body, groups, index, self.shape.lanes) {
            let vector = self.forward(forward);
            group.members.iter().for_each(|&(member, _)| self.vectors[body.accesses[member].value] = Some(vector));
            return;
        }
        match (group.pattern, group.is_store) {
            (Pattern::Contiguous { factor, is_reversed }, false) => self.load_contiguous(group, factor, is_reversed),
            (Pattern::Contiguous { is_reversed, .. }, true) => self.store_contiguous(group, is_reversed),
            (Pattern::ByLane, false) => {
                let loads = self.load_lanes(group, 0);
                let vector = self.graph.assemble(loads);
                for &(member, _) in &group.members {
                    self.lane_loads[member] = loads;
                    self.vectors[self.analysis.body.accesses[member].value] = Some(vector);
                }
            }
            (Pattern::ByLane, true) => {
                for lane in 0..self.shape.lanes {
                    let operands = [self.address(group, lane), self.lane(group.stored[0], lane, |_| false)];
                    self.add_access(group, Type::VOID, &operands);
                }
            }
        }
    }

    /// The last lanes of the vector that was stored before, and then the first of the current one.
    fn forward(&mut self, forward: Forward) -> Node {
        let (lanes, groups) = (self.shape.lanes, &self.analysis.groups.list);
        let (load, skipped) = (&groups[forward.load], lanes - forward.distance);
        if let (0, Some(form), Pattern::Contiguous { is_reversed, .. }) = (self.part, load.form, load.pattern) {
            let address =
                form.at(self.graph, Type::PTR, self.first, if is_reversed { i64::from(lanes) - 1 } else { 0 });
            let inst = Inst::new(O::Load, self.lane_type(load).vector(lanes)).with_access(self.access_of(load));
            let first = self.graph.access(inst, &[address], Level::Guarded);
            let source = |lane: u32| {
                if is_reversed { lanes - 1 - lane.saturating_sub(skipped) } else { lane.saturating_sub(skipped) }
            };
            let start = self.graph.permute(first, lanes, source);
            let phi = self.add_phi(start);
            self.forwarded.push((forward, phi));
        }
        let &(_, phi) =
            self.forwarded.iter().find(|it| it.0.load == forward.load).expect("the first part makes the phi");
        let earlier = self.latest(phi);
        if skipped == 0 {
            return earlier;
        }
        let current = self.vector(groups[forward.store].stored[0]);
        let spliced = self.graph.shuffle(earlier, current, lanes, |lane| skipped + lane);
        self.note(spliced, PatternKind::SPLICE, lanes)
    }

    /// Ends a part.
    pub(super) fn advance_forwarded(&mut self) {
        for index in 0..self.forwarded.len() {
            let (forward, phi) = self.forwarded[index];
            let stored = self.vector(self.analysis.groups.list[forward.store].stored[0]);
            self.graph.close(phi, stored);
        }
    }

    fn address(&mut self, group: &Group<'s>, lane: u32) -> Node {
        match group.form {
            Some(form) => form.at(self.graph, Type::PTR, self.index, self.trips_ahead(lane)),
            None => self.lane(group.address, lane, is_addressing),
        }
    }

    fn lane_type(&self, group: &Group<'s>) -> Type {
        self.graph.ty(self.analysis.body.accesses[group.leader()].value)
    }

    /// The alignment and the type that all of a group's members share.
    fn access_of(&self, group: &Group<'s>) -> Access {
        let stated = |member: usize| self.function.inst(self.analysis.body.accesses[member].instruction).access();
        let mut shared = stated(group.leader());
        shared = shared.with_align(shared.align() | self.lane_type(group).store_size());
        for other in group.members.iter().map(|&(member, _)| stated(member)) {
            shared = if other.alias == shared.alias {
                shared.with_align(shared.align() | other.align())
            } else {
                shared.at_offset(other.align())
            };
        }
        shared
    }

    /// A load of a type, or a store for `void`.
    fn add_access(&mut self, group: &Group<'s>, ty: Type, operands: &[Node]) -> Node {
        let inst = Inst::new(if ty.is_void() { O::Store } else { O::Load }, ty).with_access(self.access_of(group));
        self.graph.origin = self.analysis.body.accesses[group.leader()].instruction;
        let node = self.graph.access(inst, operands, Level::Varying);
        self.accesses.push(node);
        node
    }

    fn load_lanes(&mut self, group: &Group<'s>, field: u32) -> &'s [Node] {
        let (ty, mut loads) = (self.lane_type(group), self.graph.list());
        for lane in 0..self.shape.lanes {
            let record = self.address(group, lane);
            let address = self.graph.offset(record, i64::from(field) * ty.store_size() as i64);
            loads.push(self.add_access(group, ty, &[address]));
        }
        loads.into_bump_slice()
    }

    /// A vector with its lanes in the order of their addresses, or back again.
    fn in_order(&mut self, vector: Node, is_reversed: bool) -> Node {
        if !is_reversed {
            return vector;
        }
        self.mirror(vector, &mut self.graph.map(None)).unwrap_or_else(|| {
            let lanes = self.shape.lanes;
            let reversed = self.graph.permute(vector, lanes, |lane| lanes - 1 - lane);
            self.note(reversed, PatternKind::REVERSE, lanes)
        })
    }

    /// The reverse of a vector, if that takes no shuffle: it is computed lane by lane from splats and reversed vectors.
    fn mirror(&mut self, vector: Node, mirrors: &mut NodeMap<'s, Option<Node>>) -> Option<Node> {
        let (data, lanes) = (self.graph[vector], self.shape.lanes);
        if mirrors[vector].is_some() || data.inst.ty.lanes() != lanes {
            return mirrors[vector];
        }
        mirrors[vector] = match (data.kind, data.inst.opcode, data.operands) {
            (Kind::Constant, ..) => Some(vector),
            (_, O::Shuffle, [_, _, picks]) if self.graph.is_zero(picks) => Some(vector),
            (_, O::Shuffle, [source, _, picks]) => {
                let backwards = self.graph.sequence(self.graph.ty(picks), |lane| (lanes - 1 - lane).into());
                (picks == backwards && self.graph.ty(source) == data.inst.ty).then_some(source)
            }
            (Kind::Operation, opcode, mut inputs) if !matches!(opcode, O::Load | O::InsertElement) => {
                let inputs = &mut inputs[..data.inputs().len()];
                for input in inputs.iter_mut() {
                    *input = self.mirror(*input, mirrors)?;
                }
                self.graph.origin = data.origin;
                Some(self.graph.operation(data.inst, inputs))
            }
            _ => None,
        };
        mirrors[vector]
    }

    /// The one wide access of a contiguous group.
    fn access_records(&mut self, group: &Group<'s>, is_reversed: bool, ty: Type, stored: Option<Node>) -> Node {
        let mut operands = self.graph.list();
        operands.push(self.address(group, if is_reversed { self.shape.lanes - 1 } else { 0 }));
        operands.extend(stored);
        if !self.graph.is_true(group.mask) {
            let mask = self.vector(group.mask);
            operands.push(self.in_order(mask, is_reversed));
        }
        self.add_access(group, ty, &operands)
    }

    fn load_contiguous(&mut self, group: &Group<'s>, factor: u32, is_reversed: bool) {
        let lanes = self.shape.lanes;
        let wide = self.access_records(group, is_reversed, self.lane_type(group).vector(factor * lanes), None);
        for &(member, field) in &group.members {
            let loaded = self.analysis.body.accesses[member].value;
            let vector = self.graph.permute(wide, lanes, |lane| lane * factor + field);
            self.note(vector, VectorPattern { kind: PatternKind::DEINTERLEAVE, factor }, lanes);
            self.vectors[loaded] = Some(self.in_order(vector, is_reversed));
            self.wide_loads[member] = Some(wide);
            // An index is loaded more cheaply than it is extracted.
            let mut gathers = self.analysis.groups.list.iter().filter(|other| other.form.is_none());
            if self.graph.is_true(group.mask) && gathers.any(|gather| self.is_index(loaded, gather.address)) {
                self.lane_loads[member] = self.load_lanes(group, field);
            }
        }
    }

    fn is_index(&self, loaded: Node, address: Node) -> bool {
        let data = &self.graph[address];
        address == loaded
            || is_addressing(data.inst.opcode) && data.inputs().iter().any(|&input| self.is_index(loaded, input))
    }

    fn store_contiguous(&mut self, group: &Group<'s>, is_reversed: bool) {
        let packed = if group.stored.len() > 1 && !is_reversed {
            self.pack(&group.stored, &mut self.graph.list())
        } else {
            None
        };
        let records = packed.unwrap_or_else(|| {
            let mut fields = self.graph.list();
            for &stored in &group.stored {
                let vector = self.vector(stored);
                fields.push(self.in_order(vector, is_reversed));
            }
            self.interleave(fields)
        });
        self.access_records(group, is_reversed, Type::VOID, Some(records));
    }

    fn interleave(&mut self, mut vectors: List<'s, Node>) -> Node {
        let (factor, lanes) = (vectors.len() as u32, self.shape.lanes);
        if factor == 1 {
            return vectors[0];
        }
        while vectors.len() > 2 {
            let (ty, mut joined) = (self.graph.ty(vectors[0]), self.graph.list());
            for pair in vectors.chunks(2) {
                let second = pair.get(1).copied().unwrap_or_else(|| self.graph.poison(ty));
                joined.push(self.graph.shuffle(pair[0], second, 2 * ty.lanes(), |lane| lane));
            }
            vectors = joined;
        }
        let records =
            self.graph.shuffle(vectors[0], vectors[1], factor * lanes, |at| at % factor * lanes + at / factor);
        self.note(records, VectorPattern { kind: PatternKind::INTERLEAVE, factor }, lanes)
    }

    /// The records with these fields, if each field is computed alike from records that are never taken apart.
    fn pack(&mut self, fields: &[Node], packed: &mut Packed<'s>) -> Option<Node> {
        if let Some(known) = packed.iter().find(|known| known.0 == fields) {
            return Some(known.1);
        }
        let (first, factor) = (self.graph[fields[0]], fields.len() as u32);
        let length = factor * self.shape.lanes;
        let records = if fields.iter().all(|&field| !self.graph.varies(field)) {
            self.repeat(fields)
        } else if let Some(records) = self.as_loaded(fields) {
            records
        } else if fields.iter().all(|&field| field == fields[0]) {
            let vector = self.vector(fields[0]);
            let spread = self.graph.permute(vector, length, |at| at / factor);
            self.note(spread, PatternKind::PERMUTE, length)
        } else {
            let is_alike = |&field: &Node| {
                let data = &self.graph[field];
                data.kind == Kind::Operation
                    && data.inst.opcode != O::Load
                    && data.inst.with_flags(first.inst.flags) == first.inst
                    && data
                        .inputs()
                        .iter()
                        .zip(first.inputs())
                        .all(|(&own, &other)| self.graph.ty(own) == self.graph.ty(other))
            };
            if packed.len() >= MAX_PACKED || !fields.iter().all(is_alike) {
                return None;
            }
            let mut inputs = self.graph.list();
            for index in 0..first.inputs().len() {
                let operands = self.graph.collect(fields.iter().map(|&field| self.graph[field].operands[index]));
                inputs.push(self.pack(&operands, packed)?);
            }
            let flags = fields.iter().fold(first.inst.flags, |flags, &field| flags & self.graph[field].inst.flags);
            self.graph.origin = first.origin;
            self.graph.operation(Inst { ty: first.inst.ty.vector(length), flags, ..first.inst }, &inputs)
        };
        packed.push((self.graph.scratch.alloc_slice_copy(fields), records));
        Some(records)
    }

    /// One record of invariants for each lane.
    fn repeat(&mut self, fields: &[Node]) -> Node {
        let (factor, length) = (fields.len() as u32, fields.len() as u32 * self.shape.lanes);
        let numbers = self.graph.collect(fields.iter().filter_map(|&field| self.graph.number(field)));
        if numbers.len() == fields.len() {
            return self.graph.sequence(self.graph.ty(fields[0]).vector(length), |at| numbers[(at % factor) as usize]);
        }
        if fields.iter().all(|&field| field == fields[0]) {
            return self.graph.splat(fields[0], length);
        }
        let record = self.graph.assemble(fields);
        self.graph.permute(record, length, |at| at % factor)
    }

    /// The records with these fields, if they all come from one wide load of records that are as long.
    fn as_loaded(&mut self, fields: &[Node]) -> Option<Node> {
        let (groups, factor) = (&self.analysis.groups, fields.len() as u32);
        let Kind::Loaded(first) = self.graph[fields[0]].kind else { return None };
        let group = &groups.list[groups.of_access[first]?];
        let field_of =
            |&field: &Node| group.members.iter().find(|member| self.graph[field].kind == Kind::Loaded(member.0));
        let sources = self.graph.collect(fields.iter().filter_map(field_of).map(|member| member.1));
        if group.pattern != (Pattern::Contiguous { factor, is_reversed: false }) || sources.len() != fields.len() {
            return None;
        }
        let length = factor * self.shape.lanes;
        let records = self
            .graph
            .permute(self.wide_loads[first]?, length, |at| at - at % factor + sources[(at % factor) as usize]);
        Some(self.note(records, PatternKind::PERMUTE, length))
    }
}
