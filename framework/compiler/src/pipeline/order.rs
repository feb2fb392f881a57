//! Orders the instances of passes in one stage by their constraints, and then by name.

use heddle_plugin::Stage;
use heddle_plugin::abi::PassKind;

use crate::plugins::{Constraint, Instance, Name, Pass, PassId, Plugins, Side};
use crate::{Error, Result};

/// An instance that stands in the stage.
#[derive(Clone, Copy)]
pub struct Member<'p> {
    pub id: PassId,
    pub pass: &'p Pass,
    pub instance: &'p Instance,
}

impl<'p> Member<'p> {
    pub fn name(&self) -> Name<'p> {
        self.pass.full_name(self.instance.name.as_deref())
    }

    /// Whether it belongs in the pipelines of some targets only.
    pub fn is_target_specific(&self) -> bool {
        self.pass.is_target_specific() || self.instance.capability.is_some()
    }

    /// Module passes are barriers, which belong between stages.
    fn is_barrier(&self) -> bool {
        self.pass.kind == PassKind::Module
    }

    /// A target's lowering must see the work of the passes that know nothing of the target.
    fn is_lowering(&self) -> bool {
        self.instance.stage == Stage::Codegen && self.is_target_specific()
    }
}

/// A constraint between two members, by their indices.
struct Edge<'p> {
    earlier: usize,
    later: usize,
    constraint: &'p Constraint,
}

impl Edge<'_> {
    fn declarer(&self) -> usize {
        if self.constraint.side == Side::After { self.later } else { self.earlier }
    }
}

/// The members in order, each with why it stands there.
///
/// Every level's members are given, so that leaving one out never moves the others.
pub fn order<'p>(plugins: &Plugins, mut members: Vec<Member<'p>>) -> Result<Vec<(Member<'p>, Vec<String>)>> {
    members.sort_by_key(|it| (!it.is_barrier(), it.is_lowering(), it.instance.name.as_ref().unwrap_or(&it.pass.name)));
    let edges = edges(plugins, &members);
    let mut waiting: Vec<usize> = (0..members.len()).collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let blocker = |member| edges.iter().find(|edge| edge.later == member && waiting.contains(&edge.earlier));
        let Some(next) = waiting.iter().position(|&member| blocker(member).is_none()) else {
            return Err(cycle(plugins, &members, waiting[0], |member| blocker(member).expect("all are blocked")));
        };
        let member = waiting.remove(next);
        ordered.push((members[member], reasons(plugins, &members, &edges, member)));
    }
    Ok(ordered)
}

fn edges<'p>(plugins: &Plugins, members: &[Member<'p>]) -> Vec<Edge<'p>> {
    let mut edges = Vec::new();
    for (own, member) in members.iter().enumerate() {
        for constraint in &member.instance.constraints {
            let name = plugins.resolve(&constraint.other, Some(member.pass));
            for other in (0..members.len()).filter(|&other| other != own && members[other].name() == name) {
                let (earlier, later) = if constraint.side == Side::After { (other, own) } else { (own, other) };
                edges.push(Edge { earlier, later, constraint });
            }
        }
    }
    edges
}

/// The member's own constraints or, if it has none, what else has placed it.
fn reasons(plugins: &Plugins, members: &[Member<'_>], edges: &[Edge<'_>], member: usize) -> Vec<String> {
    let explain = |edge: &Edge<'_>| {
        let (side, other) = if edge.later == member { ("after", edge.earlier) } else { ("before", edge.later) };
        let (other, reason) = (plugins.spell(members[other].name()), &edge.constraint.reason);
        ["it runs ", side, " ", &other, if reason.is_empty() { "" } else { ": " }, reason].concat()
    };
    let own: Vec<String> = edges.iter().filter(|edge| edge.declarer() == member).map(explain).collect();
    if !own.is_empty() {
        return own;
    }
    let imposed = edges.iter().filter(|edge| edge.later == member || edge.earlier == member);
    let imposed = imposed.min_by_key(|edge| (edge.later != member, edge.constraint.reason.is_empty()));
    vec![match imposed {
        Some(edge) => explain(edge),
        None if members[member].is_barrier() => "module passes come first".to_owned(),
        None if members[member].is_lowering() => "a target's own passes come last".to_owned(),
        None => "no constraint, so by name".to_owned(),
    }]
}

/// Every waiting member has a blocker, so following them from any leads into a cycle.
fn cycle<'e>(plugins: &Plugins, members: &[Member<'_>], from: usize, blocker: impl Fn(usize) -> &'e Edge<'e>) -> Error {
    let start = members.iter().fold(from, |member, _| blocker(member).earlier);
    let mut message = format!("a dependency cycle in the {:?} stage:", members[start].instance.stage);
    let mut member = start;
    loop {
        let Edge { earlier, constraint, .. } = blocker(member);
        let (later, other) = (plugins.describe(members[member].id), plugins.spell(members[*earlier].name()));
        let colon = if constraint.reason.is_empty() { "" } else { ": " };
        message += &format!("\n  {later} must run after `{other}`{colon}{}", constraint.reason);
        member = *earlier;
        if member == start {
            return Error::request(message);
        }
    }
}
