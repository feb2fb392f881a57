//! Asks clang for the jobs of a command, and runs them, with Heddle in place of each that generates code.

use std::path::{Path, PathBuf};

use super::cc1::Cc1;
use super::driver::Driver;
use super::failure::Failure;
use super::job::Job;
use super::list::List;
use super::source::Source;
use crate::temporary::Temporary;

/// With these, `-E` writes something other than source with line markers.
static WITHOUT_LINE_MARKERS: List = List::new("-P -dM");

enum Step {
    /// The job is clang's alone.
    Run,
    /// A link with `-flto`.
    Link,
    /// Preprocessing whose output a compiler cache may hash.
    Preprocess(PathBuf),
    Compile(Box<Source>),
    Kernels(Box<Cc1>),
}

impl Driver {
    pub(super) fn run_jobs(&self) -> Result<(), Failure> {
        let scratch = Temporary::folder()?;
        let plan = self.clang.plan("", &self.words, scratch.path())?;
        let steps = self.steps(&plan.jobs);
        if steps.iter().all(|step| matches!(step, Step::Run)) {
            return self.leave_to_clang();
        }
        eprint!("{}", plan.messages);
        self.clang.write_database_entry(&self.words)?;

        // As with clang, a job that fails stops only those that need its output.
        let (mut missing, mut status) = (Vec::<&Path>::new(), 0);
        for (job, step) in plan.jobs.iter().zip(&steps) {
            if missing.iter().any(|file| job.reads(file)) {
                missing.extend(job.output());
            } else if let Err(failure) = self.take(step, job) {
                status = status.max(failure.report());
                missing.extend(job.output());
            }
        }
        if status == 0 { Ok(()) } else { Err(Failure::Reported(status)) }
    }

    /// One for each job.
    fn steps(&self, jobs: &[Job]) -> Vec<Step> {
        let mut steps: Vec<Step> = jobs.iter().map(|_| Step::Run).collect();
        if self.has("-###") || self.has("-fdriver-only") {
            return steps;
        }
        for (at, job) in jobs.iter().enumerate() {
            let Some(mut cc1) = Cc1::of(job) else {
                if self.is_link_time_job(job) {
                    steps[at] = Step::Link;
                }
                continue;
            };
            let reader = (at + 1..jobs.len()).find(|&later| jobs[later].reads(&cc1.output));
            if cc1.product.is_none() {
                let is_c = cc1.language == "c" || cc1.language == "c++" || cc1.language == "cl";
                if is_c && cc1.has("-E") && reader.is_none() && !cc1.has_any(&WITHOUT_LINE_MARKERS) {
                    steps[at] = Step::Preprocess(cc1.output);
                }
                continue;
            }
            if cc1.language.as_encoded_bytes().starts_with(b"cl") {
                steps[at] = Step::Kernels(Box::new(cc1));
                continue;
            }
            // IR on its way to the job that generates the code, as with -save-temps.
            if reader.is_some_and(|reader| jobs[reader].is("-cc1")) {
                continue;
            }
            let is_changed = cc1.finish_without_link_time(self.has("-emit-llvm"));
            let original = if is_changed { cc1.job("") } else { job.clone() };
            steps[at] = Step::Compile(Box::new(Source { cc1, original }));
        }
        steps
    }

    fn take(&self, step: &Step, job: &Job) -> Result<(), Failure> {
        if self.has("-v") {
            job.show();
        }
        match step {
            Step::Run => job.explain(job.run()),
            Step::Link => self.link(job),
            Step::Preprocess(output) => job.run().and_then(|()| self.append_identity(output)),
            Step::Compile(source) => self.compile(source, None),
            Step::Kernels(cc1) => self.compile_kernels(cc1),
        }
    }
}
