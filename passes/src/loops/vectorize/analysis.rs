//! All that is known of a loop before its number of lanes is chosen.

use heddle_plugin::toolkit::alias::Aliases;
use heddle_plugin::{Function, Type};

use super::Verdict;
use super::accesses::{self, Group, Groups};
use super::affine::Affines;
use super::body::Body;
use super::dependences::Dependences;
use super::graph::Graph;
use super::narrow::Narrower;
use super::ranges::Ranges;
use super::recurrences::{Recurrence, Recurrences};
use super::trips::Trips;

pub struct Analysis<'s> {
    pub body: Body<'s>,
    pub recurrences: Recurrences<'s>,
    pub groups: Groups<'s>,
    pub trips: Trips<'s>,
    pub dependences: Dependences<'s>,
    /// The vector loop covers no more than this.
    pub most_trips: u64,
}

/// What a pragma allows.
#[derive(Clone, Copy)]
pub struct Licence {
    /// Floating-point reductions may be reordered.
    pub may_reorder: bool,
    /// No trip depends on another through memory.
    pub is_parallel: bool,
}

impl<'s> Analysis<'s> {
    pub fn of(
        function: &Function<'s>,
        graph: &mut Graph<'s>,
        affines: &mut Affines<'s>,
        aliases: &mut Aliases<'s>,
        mut body: Body<'s>,
        Licence { may_reorder, is_parallel }: Licence,
    ) -> Verdict<Self> {
        let mut trips = Trips::of(graph, affines, &body.exits)?;
        let mut recurrences = Recurrences::of(graph, affines, &body, may_reorder)?;
        accesses::find_forms(graph, affines, &mut body, &mut trips);
        accesses::speculate_loads(function, graph, &mut body, &mut trips);

        // Joining accesses moves them, which may close a cycle.
        let mut attempt = |may_join| {
            let groups = Groups::of(function, graph, &body, may_join)?;
            let dependences = Dependences::of(function, aliases, &body, &groups, is_parallel)?;
            let verdict = dependences.schedule(graph, &groups, &recurrences, 2).map(|_| ());
            Verdict::Ok((groups, dependences, verdict))
        };
        let (mut groups, mut dependences, mut verdict) = attempt(true)?;
        if verdict.is_err() && groups.list.iter().any(|group| group.members.len() > 1) {
            (groups, dependences, verdict) = attempt(false)?;
        }
        verdict?;

        if recurrences.list.iter().any(|recurrence| matches!(recurrence, Recurrence::Last(_))) {
            let countable = graph.int(Type::I64, i32::MAX.into());
            trips.limit(graph, countable, true);
        }
        let are_results_known =
            body.results.iter().all(|&(_, result)| recurrences.is_known_after(graph, &body, result));
        if !are_results_known || groups.list.iter().any(Group::reads_ahead) {
            trips.leave_one(graph);
        }
        let mut ranges = Ranges::new(function, graph, affines, trips.count);
        let most_trips = ranges.most_trips as u64;
        let mut narrower = Narrower::new(graph, affines, &mut ranges);
        groups.list.iter_mut().for_each(|group| narrower.group(group));
        recurrences.list.iter_mut().for_each(|recurrence| narrower.recurrence(recurrence));
        Ok(Self { body, recurrences, groups, trips, dependences, most_trips })
    }
}
