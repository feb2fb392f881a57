//! The pipeline as bevy schedules.
//!
//! The function in hand is a resource of the world that holds its tables. Each stage is a system set. Each step is a
//! system that runs if it is due, and before it stands a system for each analysis that it needs, which runs if the step
//! is due and the analysis stale. The systems are chained in the order that the pipeline has resolved, so bevy never
//! breaks a tie.
//!
//! Systems are exclusive, since an edit may spawn entities. Bevy asks every condition, also those within a set that it
//! skips, and that costs as much as a pass does on a small function. So each *stretch* of steps with the same kind of
//! condition is a schedule of its own, which is run only if one of them is due.

#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::{IntoScheduleConfigs, Res, Resource, Schedule, SystemSet, World};
use bevy_ecs::schedule::{ScheduleBuildSettings, ScheduleConfigs, SingleThreadedExecutor};
use bevy_ecs::system::ScheduleSystem;
use heddle_ir::Body;
use heddle_plugin::Stage;

use super::Result;
use super::environment::Context;
use super::job::Job;
use crate::error::contain_panics;
use crate::pipeline::{Pipeline, Step};
use crate::plugins::PassId;

/// The function in hand. The slot is empty between functions.
#[derive(Resource, Default)]
struct InHand(Option<(Box<Job>, Arc<Context>)>);

// SAFETY: a world's systems all run on the one thread that runs its schedule.
unsafe impl Sync for InHand {}

impl InHand {
    /// Finding the resource by its type would cost as much as the rest of running a system.
    #[inline]
    fn of(world: &mut World, id: ComponentId) -> &mut Option<(Box<Job>, Arc<Context>)> {
        let resource = world.get_resource_mut_by_id(id).expect("the world has the resource").into_inner();
        // SAFETY: every caller passes this resource's id.
        &mut unsafe { resource.deref_mut::<Self>() }.0
    }

    fn is(&self, test: impl FnOnce(&Job, &Context) -> bool) -> bool {
        self.0.as_ref().is_some_and(|(job, context)| test(job, context))
    }
}

/// `None` for the passes that the user has listed.
#[derive(SystemSet, Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct StageSet(Option<Stage>);

struct Stretch {
    steps: Range<usize>,
    /// Built when it is first needed.
    schedule: Option<Schedule>,
}

/// By phase, the stretches of one world.
pub struct Schedules(Vec<Vec<Stretch>>);

impl Schedules {
    pub fn new(pipeline: &Pipeline) -> Self {
        let kind = |step: &Step| (step.cleans_up_after.is_some(), step.trigger.needs_loop);
        let stretches = |steps: Range<usize>| {
            let mut end = steps.start;
            let runs = pipeline.steps[steps].chunk_by(|one, other| kind(one) == kind(other));
            runs.map(move |run| {
                end += run.len();
                Stretch { steps: end - run.len()..end, schedule: None }
            })
        };
        Self(pipeline.phases.iter().map(|phase| stretches(phase.steps.clone()).collect()).collect())
    }

    /// Runs a phase's steps on the job's function.
    pub fn run(&mut self, phase: usize, mut job: Box<Job>, context: &Arc<Context>) -> Box<Job> {
        job.count_chances(context, phase);
        // SAFETY: the body owns its world, and is given up here. Until it is taken back, it reaches the world only
        // through the borrow of a running system.
        let world = unsafe { job.body.world().as_mut() };
        let in_hand = world.init_resource::<InHand>();
        *InHand::of(world, in_hand) = Some((job, context.clone()));
        for Stretch { steps, schedule } in &mut self.0[phase] {
            let (job, _) = InHand::of(world, in_hand).as_mut().expect("no system takes the function");
            if job.has_work_in(context, steps.clone()) {
                schedule.get_or_insert_with(|| build(&context.pipeline, steps.clone(), in_hand)).run(world);
            }
        }
        InHand::of(world, in_hand).take().expect("no system takes the function").0
    }
}

/// `in_hand` is the id of that resource.
fn build(pipeline: &Pipeline, steps: Range<usize>, in_hand: ComponentId) -> Schedule {
    let mut schedule = Schedule::default();
    // No system defers anything.
    schedule.set_executor(SingleThreadedExecutor::new()).set_apply_final_deferred(false);
    schedule.set_build_settings(ScheduleBuildSettings { auto_insert_apply_deferred: false, ..Default::default() });

    let steps: Vec<usize> = steps.collect();
    let mut previous = None;
    for stage in steps.chunk_by(|&one, &other| pipeline.steps[one].stage == pipeline.steps[other].stage) {
        let set = StageSet(pipeline.steps[stage[0]].stage);
        let mut systems = Vec::new();
        for &step in stage {
            systems
                .extend(pipeline.steps[step].analyses.iter().map(|&analysis| analysis_system(analysis, step, in_hand)));
            systems.push(step_system(step, in_hand));
        }
        let systems = ScheduleConfigs::Configs {
            configs: systems,
            collective_conditions: Vec::new(),
            metadata: Default::default(),
        };
        schedule.add_systems(systems.chain().in_set(set));
        if let Some(previous) = previous.replace(set) {
            schedule.configure_sets(set.after(previous));
        }
    }
    schedule
}

fn analysis_system(analysis: PassId, step: usize, in_hand: ComponentId) -> ScheduleConfigs<ScheduleSystem> {
    let analyse = move |world: &mut World| work_on(world, in_hand, |job, context| job.analyse(context, analysis));
    analyse.run_if(move |function: Res<InHand>| {
        function.is(|job, context| job.is_stale(analysis) && job.is_due(context, step))
    })
}

fn step_system(step: usize, in_hand: ComponentId) -> ScheduleConfigs<ScheduleSystem> {
    let run = move |world: &mut World| work_on(world, in_hand, |job, context| job.run(context, step));
    run.run_if(move |function: Res<InHand>| {
        function.is(|job, context| job.is_due(context, step) && job.survives_bisection(context, step))
    })
}

/// Lends the function in hand its world, whose tables the work may grow. Taking the resource out and putting it back
/// would cost as much as the rest of running a system.
#[inline]
fn work_on(world: &mut World, in_hand: ComponentId, work: impl FnOnce(&mut Job, &Context) -> Result) {
    let (job, context) = InHand::of(world, in_hand).as_mut().expect("there is a function in hand");
    // SAFETY: both lie outside the world's tables, and all that the work does to the world is to spawn values and blocks.
    let (job, context) = unsafe { (NonNull::from(&mut **job).as_mut(), NonNull::from(&**context).as_ref()) };
    job.failure = Body::within(job, world, |job| contain_panics(|| work(job, context))).err();
}
