//! How the loop walks through memory, and which accesses become one.
//!
//! A *group* is what the vector loop does at once: the loads or the stores of the fields of one record, or the stores by
//! which several paths write one element. A conditional load loses its mask where it cannot fault. A store never does,
//! unless every path has one.

use heddle_plugin::target::{PatternKind, VectorPattern};
use heddle_plugin::toolkit::alias::{Object, object_of};
use heddle_plugin::{Function, Inst, IntPredicate, List, Opcode as O, Type};

use super::Verdict;
use super::affine::{Affine, Affines, Sum};
use super::body::{Access, Body};
use super::graph::{Graph, Level, Node};
use super::trips::{Test, Trips};

/// The most fields in a record that is accessed whole.
const MAX_FACTOR: i64 = 8;

/// Gives each access its address as an affine form, if it has one, and limits the trips to those on which that holds.
pub fn find_forms<'s>(graph: &mut Graph<'s>, affines: &mut Affines<'s>, body: &mut Body<'s>, trips: &mut Trips<'s>) {
    for access in &mut body.accesses {
        access.form = affines.of(graph, access.address);
        if let Some(limit) = access.form.and_then(|form| form.limit) {
            trips.limit(graph, limit, graph.is_true(access.mask) && body.exits.len() == 1);
        }
    }
}

/// Takes the mask from each load of what every path accesses, or of an object that the trips can be kept within.
pub fn speculate_loads<'s>(function: &Function<'s>, graph: &mut Graph<'s>, body: &mut Body<'s>, trips: &mut Trips<'s>) {
    for index in 0..body.accesses.len() {
        let load = body.accesses[index];
        if load.is_store || graph.is_true(load.mask) || !graph.varies(load.address) {
            continue;
        }
        let covers = |other: &&Access<'s>| {
            let is_same = other.address == load.address || other.distance_to(&load) == Some(0);
            is_same && other.size >= load.size && !other.is_choice
        };
        let blocks = body.accesses.iter().filter(covers).fold(0, |blocks, other| blocks | 1 << other.block);
        let accessed = if blocks == 0 { graph.bool(false) } else { body.flow.mask(graph, blocks) };
        if !graph.is_true(accessed) {
            if function.is_sanitized() {
                continue;
            }
            let Some(limit) = trips_within_object(function, graph, &load) else { continue };
            trips.limit(graph, limit, false);
        }
        body.accesses[index].mask = graph.bool(true);
    }
}

fn trips_within_object<'s>(function: &Function<'s>, graph: &mut Graph<'s>, load: &Access<'s>) -> Option<Node> {
    let (base, size) = match object_of(function, function.operand(load.instruction, 0)) {
        Object::Slot(slot) if function.is_static_slot(slot) => {
            (graph.outside(slot, Type::PTR, Level::Invariant), function.inst(slot).slot().0)
        }
        Object::Global(symbol) | Object::Constant(symbol) => {
            let info = function.symbol_info(symbol);
            let size = if info.is_interposable() || info.is_thread_local() { 0 } else { info.size };
            (graph.constant(Inst::new(O::Address, Type::PTR).with_imm(symbol.to_raw().into())), size)
        }
        _ => return None,
    };
    let last = i64::try_from(size.checked_sub(load.size as u64)?).ok()?;
    let offset = load.form?.plus(graph, Affine::invariant(Sum::of_node(graph, base)), -1);
    let sides = [offset, Affine::invariant(Sum::of_constant(last))];
    Test { predicate: IntPredicate::Ule, ty: Type::I64, sides }.passing(graph).filter(|&limit| !graph.is_zero(limit))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// One wide access of records with `factor` fields, a record for each lane.
    Contiguous { factor: u32, is_reversed: bool },
    /// One scalar access for each lane.
    ByLane,
}

pub struct Group<'s> {
    pub is_store: bool,
    pub pattern: Pattern,
    /// The index of each access, in order, with its field.
    pub members: List<'s, (usize, u32)>,
    /// The address of field 0, as a form or else as a node.
    pub form: Option<Affine<'s>>,
    pub address: Node,
    pub mask: Node,
    /// What a store writes to each field.
    pub stored: List<'s, Node>,
}

impl Group<'_> {
    /// The access whose place it takes: loads move up, and stores down.
    pub fn leader(&self) -> usize {
        self.members[if self.is_store { self.members.len() - 1 } else { 0 }].0
    }

    /// Whether it reads bytes beyond a trip's last field, which only the next trip shows to exist.
    pub fn reads_ahead(&self) -> bool {
        let Pattern::Contiguous { factor, is_reversed } = self.pattern else { return false };
        self.members.iter().all(|&(_, field)| field != if is_reversed { 0 } else { factor - 1 })
    }
}

pub struct Groups<'s> {
    /// In the order of their leaders.
    pub list: List<'s, Group<'s>>,
    /// The group of each access, unless its address is invariant.
    pub of_access: List<'s, Option<usize>>,
}

impl<'s> Groups<'s> {
    /// Without `may_join`, each access is a group of its own.
    pub fn of(function: &Function<'s>, graph: &mut Graph<'s>, body: &Body<'s>, may_join: bool) -> Verdict<Self> {
        let mut gathered = graph.list::<List<'s, usize>>();
        for index in (0..body.accesses.len()).filter(|&index| graph.varies(body.accesses[index].address)) {
            match gathered.iter_mut().find(|members| may_join && can_join(graph, body, members, index)) {
                Some(members) => members.push(index),
                None => gathered.push(graph.collect([index])),
            }
        }
        let mut list = graph.list();
        for mut members in gathered {
            if let Some(group) = contiguous(function, graph, body, &members) {
                list.push(group);
                continue;
            }
            while let Some(&first) = members.first() {
                let is_alike = |&index: &usize| offset(&body.accesses[index]) == offset(&body.accesses[first]);
                let alike = graph.collect(members.iter().copied().filter(is_alike));
                members.retain(|index| !is_alike(index));
                list.push(by_lane(graph, body, &alike)?);
            }
        }
        list.sort_unstable_by_key(Group::leader);
        let mut of_access = graph.collect(body.accesses.iter().map(|_| None));
        for (index, group) in list.iter().enumerate() {
            group.members.iter().for_each(|&(member, _)| of_access[member] = Some(index));
        }
        Ok(Self { list, of_access })
    }
}

fn offset(access: &Access<'_>) -> i64 {
    access.form.map_or(0, |form| form.start.constant)
}

/// How many elements an access moves on each trip, if they are few.
fn stride(access: &Access<'_>) -> Option<i64> {
    let step = access.form?.step.as_constant().filter(|step| step % access.size == 0)?;
    Some(step / access.size).filter(|&stride| stride != 0 && (-MAX_FACTOR..=MAX_FACTOR).contains(&stride))
}

fn can_join(graph: &Graph<'_>, body: &Body<'_>, members: &[usize], index: usize) -> bool {
    let (first, new) = (&body.accesses[members[0]], &body.accesses[index]);
    let factor = stride(new).map_or(1, i64::abs);
    let is_in_record = |&member: &usize| {
        let distance = body.accesses[member].distance_to(new);
        distance.is_some_and(|bytes| bytes % new.size == 0 && bytes.unsigned_abs() < (factor * new.size) as u64)
    };
    if first.is_store != new.is_store
        || graph.ty(first.value) != graph.ty(new.value)
        || !members.iter().all(is_in_record)
    {
        return false;
    }
    // A load does not rise past a store that it reads. For the little that one element gains, it passes no store at all.
    let is_in_the_way = |store: &Access<'_>| {
        store.is_store && (factor == 1 || store.distance_to(new) == Some(0)) && body.flow.leads(store.block, new.block)
    };
    new.is_store
        || graph.is_true(first.mask)
            && graph.is_true(new.mask)
            && !body.accesses[members[0]..index].iter().any(is_in_the_way)
}

/// The value that the last of some stores to one address writes, and when any of them runs.
fn merge_stores<'s>(
    graph: &mut Graph<'s>,
    body: &Body<'s>,
    members: impl Iterator<Item = usize>,
) -> Option<(Node, Node)> {
    let (mut value, mut blocks) = (None, 0);
    for store in members.map(|index| &body.accesses[index]) {
        graph.origin = store.instruction;
        value = Some(value.map_or(store.value, |earlier| graph.select(store.mask, store.value, earlier)));
        blocks |= 1 << store.block;
    }
    Some((value?, body.flow.mask(graph, blocks)))
}

fn contiguous<'s>(
    function: &Function<'s>,
    graph: &mut Graph<'s>,
    body: &Body<'s>,
    indices: &[usize],
) -> Option<Group<'s>> {
    let first = &body.accesses[indices[0]];
    let (mut form, stride) = (first.form?, stride(first)?);
    let (factor, is_reversed) = (stride.unsigned_abs() as u32, stride < 0);
    // A gap at the end of the record lies towards the next trip.
    let offsets = indices.iter().map(|&index| offset(&body.accesses[index]));
    form.start.constant =
        if is_reversed { offsets.max()?.wrapping_add((stride + 1) * first.size) } else { offsets.min()? };
    let field = |index: usize| (offset(&body.accesses[index]).wrapping_sub(form.start.constant) / first.size) as u32;
    let mut group = Group {
        is_store: first.is_store,
        pattern: Pattern::Contiguous { factor, is_reversed },
        members: graph.collect(indices.iter().map(|&index| (index, field(index)))),
        form: Some(form),
        address: first.address,
        mask: first.mask,
        stored: graph.list(),
    };
    for wanted in (0..factor).filter(|_| first.is_store) {
        let (value, mask) = merge_stores(graph, body, indices.iter().copied().filter(|&index| field(index) == wanted))?;
        group.stored.push(value);
        group.mask = Some(mask).filter(|&mask| factor == 1 || graph.is_true(mask))?;
    }
    if factor == 1 {
        return Some(group);
    }
    let fields = group.members.iter().fold(0u32, |fields, &(_, field)| fields | 1 << field).count_ones();
    let (target, ty) = (function.target(), graph.ty(first.value));
    let lanes = target.vector_bits / ty.bits();
    let shuffles = target.cost_of_pattern(VectorPattern { kind: PatternKind::DEINTERLEAVE, factor }, ty, lanes);
    let is_cheaper =
        !function.is_sanitized() && shuffles.is_some_and(|cost| factor + cost * fields / factor <= 2 * lanes * fields);
    (graph.is_true(group.mask) && (is_cheaper || fields == factor)).then_some(group)
}

fn by_lane<'s>(graph: &mut Graph<'s>, body: &Body<'s>, indices: &[usize]) -> Verdict<Group<'s>> {
    let Access { is_store, form, address, mut mask, .. } = body.accesses[indices[0]];
    let mut stored = graph.list();
    if is_store && let Some((value, merged)) = merge_stores(graph, body, indices.iter().copied()) {
        stored.push(value);
        mask = merged;
    }
    if !graph.is_true(mask) {
        return Err("a conditional access does not move element by element");
    }
    let members = graph.collect(indices.iter().map(|&index| (index, 0)));
    Ok(Group { is_store, pattern: Pattern::ByLane, members, form, address, mask, stored })
}
