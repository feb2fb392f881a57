//! What a compilation cost, for `--time-passes` and `--stats`.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

const SLOWEST_FUNCTIONS_SHOWN: usize = 10;

/// The runs of one pass, or of one of the host's own jobs.
#[derive(Clone, Debug, Default)]
pub struct PassStatistics {
    pub time: Duration,
    pub runs: u64,
    /// How often a pass has had its turn, or an analysis has been needed.
    pub chances: u64,
    pub instructions_before: u64,
    pub instructions_after: u64,
    pub counters: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionStatistics {
    pub time: Duration,
    /// `None` without a cache, an empty cause for a hit.
    pub miss: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// By name. Those of the host's jobs are in brackets.
    pub passes: BTreeMap<String, PassStatistics>,
    pub functions: BTreeMap<String, FunctionStatistics>,
    pub wall_time: Duration,
}

impl Statistics {
    pub(crate) fn pass(&mut self, name: &str) -> &mut PassStatistics {
        entry(&mut self.passes, name)
    }

    /// Counts a run, with the function's size before and after.
    pub(crate) fn record(&mut self, name: &str, time: Duration, before: usize, after: usize) {
        let pass = self.pass(name);
        pass.time += time;
        pass.runs += 1;
        pass.instructions_before += before as u64;
        pass.instructions_after += after as u64;
    }

    pub(crate) fn function(&mut self, name: &str) -> &mut FunctionStatistics {
        entry(&mut self.functions, name)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (name, theirs) in other.passes {
            let ours = self.pass(&name);
            ours.time += theirs.time;
            ours.runs += theirs.runs;
            ours.chances += theirs.chances;
            ours.instructions_before += theirs.instructions_before;
            ours.instructions_after += theirs.instructions_after;
            theirs.counters.iter().for_each(|(counter, amount)| ours.count(counter, *amount));
        }
        for (name, theirs) in other.functions {
            let ours = self.function(&name);
            ours.time += theirs.time;
            ours.note_cache(theirs.miss);
        }
    }

    fn passes_by_time(&self) -> Vec<(&String, &PassStatistics)> {
        let mut passes: Vec<_> = self.passes.iter().collect();
        passes.sort_by_key(|(_, pass)| std::cmp::Reverse(pass.time));
        passes
    }

    fn slowest_functions(&self) -> Vec<(&String, &FunctionStatistics)> {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|(_, function)| std::cmp::Reverse(function.time));
        functions.truncate(SLOWEST_FUNCTIONS_SHOWN);
        functions
    }

    pub fn to_json(&self) -> String {
        let passes = self.passes_by_time().into_iter().map(|(name, pass)| {
            json!({
                "name": name,
                "seconds": pass.time.as_secs_f64(),
                "runs": pass.runs,
                "skips": pass.skips(),
                "instructions_before": pass.instructions_before,
                "instructions_after": pass.instructions_after,
                "counters": pass.counters,
            })
        });
        let slowest = self.slowest_functions().into_iter();
        let slowest = slowest.map(|(name, function)| json!({"name": name, "seconds": function.time.as_secs_f64()}));
        let mut report = json!({
            "seconds": self.wall_time.as_secs_f64(),
            "passes": passes.collect::<Value>(),
            "slowest_functions": slowest.collect::<Value>(),
        });
        let cached = self.functions.iter().filter_map(|(name, function)| Some((name, function.miss.as_ref()?)));
        if cached.clone().next().is_some() {
            let hits = cached.clone().filter(|(_, cause)| cause.is_empty()).count();
            let functions = cached.clone().map(|(name, cause)| match cause.as_str() {
                "" => json!({"name": name, "result": "hit"}),
                cause => json!({"name": name, "result": "miss", "cause": cause}),
            });
            report["cache"] =
                json!({"hits": hits, "misses": cached.count() - hits, "functions": functions.collect::<Value>()});
        }
        format!("{report:#}\n")
    }
}

impl PassStatistics {
    /// How often an analysis was still valid, or a pass was not due.
    fn skips(&self) -> u64 {
        self.chances.saturating_sub(self.runs)
    }

    pub(crate) fn count(&mut self, counter: &str, amount: u64) {
        *entry(&mut self.counters, counter) += amount;
    }
}

impl FunctionStatistics {
    /// A function is a hit only if it is one in every phase, and the first miss gives the cause.
    pub(crate) fn note_cache(&mut self, miss: Option<String>) {
        if miss.is_some() && self.miss.as_ref().is_none_or(String::is_empty) {
            self.miss = miss;
        }
    }
}

/// Allocates the key only if it is new.
fn entry<'m, T: Default>(map: &'m mut BTreeMap<String, T>, key: &str) -> &'m mut T {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), T::default());
    }
    map.get_mut(key).expect("the key is there")
}

/// The table of `--time-passes`.
impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let total: Duration = self.passes.values().map(|pass| pass.time).sum();
        writeln!(
            out,
            "{:<24}{:>10}{:>8}{:>9}{:>9}{:>12}{:>12}",
            "pass", "ms", "share", "runs", "skips", "before", "after"
        )?;
        for (name, pass) in self.passes_by_time() {
            let (PassStatistics { time, runs, instructions_before, instructions_after, .. }, skips) =
                (pass, pass.skips());
            let (time, share) =
                (milliseconds(*time), 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1))));
            writeln!(
                out,
                "{name:<24}{time:>10.2}{share:>7.1}%{runs:>9}{skips:>9}{instructions_before:>12}{instructions_after:>12}"
            )?;
        }
        writeln!(out, "{:<24}{:>10.2}", "total, on all threads", milliseconds(total))?;
        writeln!(out, "{:<24}{:>10.2}\n\nslowest functions", "wall clock", milliseconds(self.wall_time))?;
        let slowest = self.slowest_functions();
        slowest
            .iter()
            .try_for_each(|(name, function)| writeln!(out, "{:>10.2} ms  {name}", milliseconds(function.time)))
    }
}
