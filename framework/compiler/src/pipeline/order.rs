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
    let mut placed: Vec<Placed<'_>> = Vec::new();
    while !waiting.is_empty() {
        let blocker = |member: Member<'_>| waiting.iter().position(|&other| precedes(other, member));
        let Some(next) = waiting.iter().position(|&member| blocker(member).is_none()) else {
            return Err(cycle(plugins, stage, &waiting, |index| blocker(waiting[index]).unwrap_or(index)));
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
        placed.push(Placed { pass, placement, reason });
    }
    Ok(placed)
}

type Member<'p> = (PassId, &'p Placement);

/// Every waiting pass has a blocker, so following them leads into a cycle.
fn cycle(plugins: &Plugins, stage: Stage, waiting: &[Member<'_>], blocker: impl Fn(usize) -> usize) -> Error {
    let start = (0..waiting.len()).fold(0, |index, _| blocker(index));
    let rest = std::iter::successors(Some(blocker(start)), |&index| (index != start).then(|| blocker(index)));
    let members: Vec<String> =
        std::iter::once(start).chain(rest).map(|index| plugins.describe(waiting[index].0)).collect();
    Error::new(format_args!("a dependency cycle in the {stage:?} stage: {}", members.join(" must run after ")))
}
