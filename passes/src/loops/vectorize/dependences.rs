//! The order in which the vector loop may do its accesses.
//!
//! It does one group for all lanes before the next for any. So where two accesses touch the same bytes within as many
//! trips as there are lanes, the one that the original did first must come first. That need not be the order of the
//! source: statements are reordered, and only a cycle rules out a number of lanes. Accesses whose distance is unknown
//! are left to the [checks](super::checks).

use heddle_plugin::toolkit::alias::{Aliases, MemoryLocation, Object};
use heddle_plugin::{Function, List};

use super::Verdict;
use super::accesses::{Groups, Pattern};
use super::body::{Access, Body};
use super::graph::{Graph, Kind, Node, NodeMap};
use super::recurrences::{Recurrence, Recurrences};

pub const CYCLE: &str = "a trip needs what an earlier one computes";
/// For how many vectors a store may still be under way, so that a load of a part of it has to wait.
const STORES_IN_FLIGHT: u64 = 8;

/// One group must precede another if there are more lanes than the trips between them.
#[derive(Clone, Copy)]
struct Order {
    before: usize,
    after: usize,
    distance: u64,
}

/// Two accesses that may overlap at any distance, by their indices in the order of the source.
#[derive(Clone, Copy)]
pub struct Unknown {
    pub pair: [usize; 2],
    /// Whether their types say that the load does not read the store, which lets the load rise.
    pub is_apart_by_type: bool,
}

/// A load of what a store wrote so many trips earlier, with no other store between them.
#[derive(Clone, Copy)]
pub struct Forward {
    pub store: usize,
    pub load: usize,
    pub distance: u32,
}

pub struct Dependences<'s> {
    orders: List<'s, Order>,
    forwards: List<'s, Forward>,
    pub unknown: List<'s, Unknown>,
}

impl<'s> Dependences<'s> {
    /// With `is_parallel`, the program promises that no trip depends on another through memory that is not a slot.
    pub fn of(
        function: &Function<'s>,
        aliases: &mut Aliases<'s>,
        body: &Body<'s>,
        groups: &Groups<'s>,
        is_parallel: bool,
    ) -> Verdict<Self> {
        let mut found = Self { orders: function.list(), forwards: function.list(), unknown: function.list() };
        let locations =
            function.collect(body.accesses.iter().map(|it| MemoryLocation::of_access(function, it.instruction)));
        for (second, later) in body.accesses.iter().enumerate() {
            for (first, earlier) in body.accesses[..second].iter().enumerate() {
                if !earlier.is_store && !later.is_store {
                    continue;
                }
                let pair = groups.of_access[first].zip(groups.of_access[second]);
                let [one, other] = [first, second].map(|index| locations[index]);
                let may_be_slot = |object| matches!(object, Object::Slot(_) | Object::Unknown);
                match (earlier.distance_to(later), pair) {
                    (_, Some((before, after))) if before == after => {}
                    (Some(bytes), _) if let Some(step) = earlier.form.and_then(|form| form.step.as_constant()) => {
                        found.add_known(body, [earlier, later], pair, bytes, step)?;
                    }
                    _ if !aliases.may_meet(function, &one, &other) => {}
                    (_, Some((before, after)))
                        if is_parallel && !may_be_slot(one.object) && !may_be_slot(other.object) =>
                    {
                        found.orders.push(Order { before, after, distance: 0 });
                    }
                    _ => {
                        let is_apart_by_type = earlier.is_store != later.is_store && !one.tag.may_alias(other.tag);
                        found.unknown.push(Unknown { pair: [first, second], is_apart_by_type });
                    }
                }
            }
        }
        found.forwards = function.collect(found.orders.iter().filter_map(|&it| found.as_forward(body, groups, it)));
        Ok(found)
    }

    fn as_forward(&self, body: &Body<'s>, groups: &Groups<'s>, order: Order) -> Option<Forward> {
        let Order { before, after, distance } = order;
        let [store, load] = [before, after].map(|group| &groups.list[group]);
        let [stored, loaded] = [store, load].map(|group| &body.accesses[group.leader()]);
        let is_plain = matches!(load.pattern, Pattern::Contiguous { factor: 1, .. }) && store.pattern == load.pattern;
        let distance =
            u32::try_from(distance).ok().filter(|&trips| trips > 0 && is_plain && store.is_store && !load.is_store)?;
        let is_exact = loaded.distance_to(stored)? == i64::from(distance) * loaded.form?.step.constant;
        let is_nearer =
            |other: &Order| other.after == after && other.before != before && other.distance <= order.distance;
        let may_intervene = |other: &Unknown| {
            !other.is_apart_by_type && other.pair.iter().any(|&it| groups.of_access[it] == Some(after))
        };
        let is_alone = !self.orders.iter().any(is_nearer) && !self.unknown.iter().any(may_intervene);
        (is_exact && is_alone).then_some(Forward { store: before, load: after, distance })
    }

    /// How a group of loads gets its vector from the latest two that were stored, if it can.
    pub fn forward(
        &self,
        graph: &Graph<'s>,
        body: &Body<'s>,
        groups: &Groups<'s>,
        load: usize,
        lanes: u32,
    ) -> Option<Forward> {
        let forward = *self.forwards.iter().find(|forward| forward.load == load && forward.distance <= lanes)?;
        let [store, load] = [forward.store, load].map(|group| &groups.list[group]);
        let is_same_type = graph.ty(store.stored[0]) == graph.ty(body.accesses[load.leader()].value);
        (is_same_type && graph.is_true(store.mask) && graph.is_true(load.mask)).then_some(forward)
    }

    /// The later access lies `bytes` beyond the earlier, and both move by `step`.
    fn add_known(
        &mut self,
        body: &Body<'s>,
        [earlier, later]: [&Access<'s>; 2],
        groups: Option<(usize, usize)>,
        bytes: i64,
        step: i64,
    ) -> Verdict {
        // They overlap where the later has moved by more than `low` and less than `high`.
        let (low, high) = (-i128::from(later.size) - i128::from(bytes), i128::from(earlier.size) - i128::from(bytes));
        let Some((first, second)) = groups.filter(|_| step != 0) else {
            return if step == 0 && (low >= 0 || high <= 0) { Ok(()) } else { Err(CYCLE) };
        };
        let (low, high, step) = if step > 0 { (low, high, i128::from(step)) } else { (-high, -low, -i128::from(step)) };
        let (least, most) = (low.div_euclid(step) + 1, (high - 1).div_euclid(step));
        let nearest_ahead = least.max(if body.flow.leads(earlier.block, later.block) { 0 } else { 1 });
        if nearest_ahead <= most {
            self.orders.push(Order { before: first, after: second, distance: nearest_ahead as u64 });
        }
        if least <= most.min(-1) {
            self.orders.push(Order { before: second, after: first, distance: -most.min(-1) as u64 });
        }
        Ok(())
    }

    /// How many loads would read parts of two recent stores, which no processor forwards.
    pub fn stalls(&self, graph: &Graph<'s>, body: &Body<'s>, groups: &Groups<'s>, lanes: u32) -> u32 {
        let is_wide = |index: usize, is_store| {
            groups.list[index].is_store == is_store && groups.list[index].pattern != Pattern::ByLane
        };
        let stalls = |&&Order { before, after, distance }: &&Order| {
            let lanes = u64::from(lanes);
            is_wide(before, true)
                && is_wide(after, false)
                && distance % lanes != 0
                && distance < STORES_IN_FLIGHT * lanes
        };
        let is_loaded = |order: &&Order| self.forward(graph, body, groups, order.after, lanes).is_none();
        self.orders.iter().filter(stalls).filter(is_loaded).count() as u32
    }

    /// The groups in an order that is right for this many lanes, and for fewer.
    pub fn schedule(
        &self,
        graph: &Graph<'s>,
        groups: &Groups<'s>,
        recurrences: &Recurrences<'s>,
        lanes: u32,
    ) -> Verdict<List<'s, usize>> {
        let orders = graph.collect(self.orders.iter().copied().filter(|order| order.distance < u64::from(lanes)));
        let mut search = Search {
            graph,
            groups,
            recurrences,
            orders: &orders,
            nodes: graph.map(Visit::NotYet),
            visits: graph.collect(groups.list.iter().map(|_| Visit::NotYet)),
            schedule: graph.list(),
        };
        (0..groups.list.len()).try_for_each(|group| search.group(group))?;
        recurrences.list.iter().flat_map(Recurrence::inputs).try_for_each(|input| search.node(input))?;
        Ok(search.schedule)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    NotYet,
    UnderWay,
    Done,
}

impl Visit {
    /// Whether there is work to do.
    fn begin(&mut self) -> Verdict<bool> {
        match *self {
            Self::NotYet => *self = Self::UnderWay,
            Self::UnderWay => return Err(CYCLE),
            Self::Done => return Ok(false),
        }
        Ok(true)
    }
}

/// A depth-first search through all that must come before a group.
struct Search<'a, 's> {
    graph: &'a Graph<'s>,
    groups: &'a Groups<'s>,
    recurrences: &'a Recurrences<'s>,
    orders: &'a [Order],
    nodes: NodeMap<'s, Visit>,
    visits: List<'s, Visit>,
    schedule: List<'s, usize>,
}

impl Search<'_, '_> {
    fn group(&mut self, index: usize) -> Verdict {
        if self.visits[index].begin()? {
            let (group, orders) = (&self.groups.list[index], self.orders);
            orders.iter().filter(|order| order.after == index).try_for_each(|order| self.group(order.before))?;
            [group.address, group.mask].iter().chain(&group.stored).try_for_each(|&input| self.node(input))?;
            self.visits[index] = Visit::Done;
            self.schedule.push(index);
        }
        Ok(())
    }

    fn node(&mut self, node: Node) -> Verdict {
        let data = &self.graph[node];
        if self.graph.varies(node) && self.nodes[node].begin()? {
            match data.kind {
                Kind::Loaded(access) => self.groups.of_access[access].into_iter().try_for_each(|it| self.group(it))?,
                Kind::Carried(index) if let Recurrence::Previous(next) = self.recurrences.list[index] => {
                    self.node(next)?
                }
                _ => data.inputs().iter().try_for_each(|&input| self.node(input))?,
            }
            self.nodes[node] = Visit::Done;
        }
        Ok(())
    }
}
