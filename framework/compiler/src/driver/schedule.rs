//! The pipeline as a bevy schedule.
//!
//! Each step is an exclusive system, chained in the order that was resolved. Each analysis is a system too, outside the
//! chain: a step runs those that it needs and that are stale.

#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use bevy_ecs::schedule::{IntoScheduleConfigs, Schedule, SingleThreadedExecutor};
use bevy_ecs::system::SystemId;
use bevy_ecs::world::World;
use heddle_ir::{Body, Diagnostic};

use super::job::Job;
use crate::pipeline::Pipeline;

/// What the systems work on, while the schedule runs.
struct Lent<'r, 'a> {
    job: &'r mut Job<'a>,
    body: &'r mut Body,
}

/// How systems, which are `'static`, reach a [`Lent`] that is not.
#[derive(Clone, Default)]
struct Channel(Arc<AtomicPtr<()>>);

impl Channel {
    /// `work` must not run a system.
    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut Job<'_>, &mut Body) -> T) -> T {
        // SAFETY: `Systems::run` has stored a live `Lent`, which only one call of this function borrows at a time.
        let lent =
            unsafe { self.0.load(Ordering::Relaxed).cast::<Lent<'_, '_>>().as_mut() }.expect("no job is running");
        work(lent.job, lent.body)
    }

    fn attempt(&self, world: &mut World, work: impl FnOnce(&mut Job<'_>, &mut Body) -> Result<(), Diagnostic>) {
        self.with(|job, body| {
            if job.failure.is_none() {
                job.failure = body.within(world, |body| super::contain_panics(body, |body| work(job, body))).err();
            }
        });
    }
}

pub struct Systems {
    schedule: Schedule,
    channel: Channel,
}

impl Systems {
    pub fn new(pipeline: &Pipeline, body: &mut Body) -> Self {
        // SAFETY: nothing else touches the body's world until this returns.
        let world = unsafe { body.world().as_mut() };
        let channel = Channel::default();
        let mut analyses: Vec<Option<SystemId>> = vec![None; pipeline.plugins.passes.len()];
        let mut chain = None;
        for (index, step) in pipeline.steps.iter().enumerate() {
            let mut system_of = |analysis: usize| {
                let channel = channel.clone();
                let analyse = move |world: &mut World| channel.attempt(world, |job, body| job.analyse(body, analysis));
                (analysis, *analyses[analysis].get_or_insert_with(|| world.register_system(analyse)))
            };
            let needed: Vec<(usize, SystemId)> = step.analyses.iter().map(|&analysis| system_of(analysis)).collect();
            let channel = channel.clone();
            let system = move |world: &mut World| {
                if !channel.with(|job, body| job.is_due(body, index)) {
                    return;
                }
                for &(analysis, system) in &needed {
                    if channel.with(|job, _| job.is_stale(analysis)) {
                        world.run_system(system).expect("an analysis is registered, and runs no other");
                    }
                }
                channel.attempt(world, |job, body| job.run(body, &job.pipeline().steps[index]));
            };
            chain = Some(match chain {
                None => system.into_configs(),
                Some(earlier) => (earlier, system).chain_ignore_deferred(),
            });
        }
        let mut schedule = Schedule::default();
        schedule.set_executor(SingleThreadedExecutor::new());
        if let Some(chain) = chain {
            schedule.add_systems(chain);
        }
        Self { schedule, channel }
    }

    /// `body` is the one that the systems were made for.
    pub fn run(&mut self, job: &mut Job<'_>, body: &mut Body) {
        let mut world = body.world();
        let mut lent = Lent { job, body };
        self.channel.0.store((&raw mut lent).cast(), Ordering::Relaxed);
        // SAFETY: while the schedule runs, the body reaches its world only through a system's own borrow.
        self.schedule.run(unsafe { world.as_mut() });
        self.channel.0.store(std::ptr::null_mut(), Ordering::Relaxed);
    }
}
