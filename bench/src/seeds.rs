//! What the suites of random programs share: a range of seeds, and a folder for each that outlives a failure.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::trial::Verdict;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Seeds {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// Keep the programs that pass too, which makes the next run of these seeds much faster
    #[arg(long)]
    keep: bool,
}

/// What became of one seed.
pub struct Outcome {
    /// Whether an earlier run had kept its program.
    pub reused: bool,
    /// Empty if the reference gave no answer to compare with.
    pub verdicts: Vec<Verdict>,
}

/// What became of all the seeds.
pub struct Totals {
    /// How many programs were compared with the reference.
    pub judged: usize,
    /// How many were left out, since the reference gave no answer.
    pub unjudged: usize,
    pub verdicts: Vec<Verdict>,
}

impl Seeds {
    /// Calls `work` on the worker threads, with each seed and its folder under `suite`.
    pub fn map<R: Send>(
        &self,
        workspace: &Workspace,
        suite: &str,
        work: impl Fn(u64, &Path) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let suite = workspace.prepared(suite)?;
        let seeds: Vec<u64> = (self.seed..self.seed + self.count).collect();
        workspace.parallel(&seeds, |&seed| work(seed, &workspace.folder(suite.join(seed.to_string()))?))
    }

    /// Tries each seed. Its folder stays if a trial failed, or if this run or an earlier one asked to keep it.
    pub fn judge(
        &self,
        workspace: &Workspace,
        suite: &str,
        try_seed: impl Fn(u64, &Path) -> Result<Outcome> + Sync,
    ) -> Result<Totals> {
        let by_seed = self.map(workspace, suite, |seed, folder| {
            let Outcome { reused, verdicts } = try_seed(seed, folder)?;
            if !self.keep && !reused && verdicts.iter().all(|&verdict| verdict == Verdict::Passed) {
                fs::remove_dir_all(folder)?;
            }
            Ok(verdicts)
        })?;
        let unjudged = by_seed.iter().filter(|verdicts| verdicts.is_empty()).count();
        Ok(Totals { judged: by_seed.len() - unjudged, unjudged, verdicts: by_seed.concat() })
    }
}
