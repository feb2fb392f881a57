//! Orders the passes of one stage by their constraints, and then by name.

use heddle_plugin::Stage;
use heddle_plugin::abi::PassKind;

use crate::plugins::{PassId, Placement, Plugins};
use crate::{Error, Result};

/// A pass in its place.
pub struct Placed<'p> {
    pub pass: PassId,
    pub placement: &'p Placement,
    /// Why it does not stand earlier.
    pub reason: String,
    /// One of Heddle's passes that it asks to follow, but cannot.
    pub waived: Option<PassId>,
}

/// Orders every pass that names the stage, so that leaving one out later never moves the others.
pub fn order(plugins: &Plugins, stage: Stage, is_wanted: impl Fn(PassId) -> bool) -> Result<Vec<Placed<'_>>> {
    let placements =
        plugins.passes.iter().enumerate().flat_map(|(id, pass)| pass.placements.iter().map(move |place| (id, place)));
    let mut waiting: Vec<Member<'_>> =
        placements.filter(|&(id, place)| place.stage == stage && is_wanted(id)).collect();
    // Module passes are barriers, which belong between stages.
    let is_barrier = |id: PassId| plugins.passes[id].kind == PassKind::Module;
    // A target's lowering must see the work of the passes that know nothing of the target.
    let is_lowering = |id: PassId| stage == Stage::Codegen && !plugins.passes[id].targets.is_empty();
    waiting.sort_by_key(|&(id, _)| (!is_barrier(id), is_lowering(id)));

    let name = |id: PassId| &plugins.passes[id].name;
    let precedes = |first: Member<'_>, second: Member<'_>| {
        second.1.after.contains(name(first.0)) || first.1.before.contains(name(second.0))
    };
    let is_ours = |id: PassId| plugins.plugin_of(id).is_first_party();
    let (mut placed, mut waivers) = (Vec::<Placed<'_>>::new(), Vec::<[PassId; 2]>::new());
    while !waiting.is_empty() {
        let blocks =
            |other: Member<'_>, member: Member<'_>| precedes(other, member) && !waivers.contains(&[member.0, other.0]);
        let blocker = |member: Member<'_>| waiting.iter().position(|&other| blocks(other, member));
        let Some(next) = waiting.iter().position(|&member| blocker(member).is_none()) else {
            // A cycle through Heddle's own order may be none in the release that the plugin was written for.
            let cycle = cycle(&waiting, |index| blocker(waiting[index]).unwrap_or(index));
            let waits =
                |first: bool| cycle.array_windows().find(|&&[one, other]| is_ours(one) == first && is_ours(other));
            let Some(&waiver) = waits(true).and(waits(false)) else {
                let members: Vec<String> = cycle.iter().map(|&member| plugins.describe(member)).collect();
                let members = members.join(" must run after ");
                return Err(Error::new(format_args!("a dependency cycle in the {stage:?} stage: {members}")));
            };
            waivers.push(waiver);
            continue;
        };
        let (pass, placement) = waiting.remove(next);
        let reason = match placed.iter().rfind(|earlier| precedes((earlier.pass, earlier.placement), (pass, placement)))
        {
            Some(earlier) if placement.after.contains(name(earlier.pass)) => {
                format!("it runs after {}", name(earlier.pass))
            }
            Some(earlier) => format!("{} runs before it", name(earlier.pass)),
            None => match waiting.iter().find(|&&later| precedes((pass, placement), later)) {
                Some(&(later, _)) => format!("it runs before {}", name(later)),
                None if is_barrier(pass) => "module passes come first".to_owned(),
                None if is_lowering(pass) => "a target's own passes come last".to_owned(),
                None => "no constraint, so by name".to_owned(),
            },
        };
        let waived = waivers.iter().find(|&&[waiver, _]| waiver == pass).map(|&[_, other]| other);
        placed.push(Placed { pass, placement, reason, waived });
    }
    Ok(placed)
}

type Member<'p> = (PassId, &'p Placement);

/// Every waiting pass has a blocker, so following them leads into a cycle. It is given with its first pass last too.
fn cycle(waiting: &[Member<'_>], blocker: impl Fn(usize) -> usize) -> Vec<PassId> {
    let start = (0..waiting.len()).fold(0, |index, _| blocker(index));
    let rest = std::iter::successors(Some(blocker(start)), |&index| (index != start).then(|| blocker(index)));
    std::iter::once(start).chain(rest).map(|index| waiting[index].0).collect()
}
