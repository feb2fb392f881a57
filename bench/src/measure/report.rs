//! The tables of a measurement.

use super::chart::Point;
use super::{Build, Compiler};
use crate::table::{Table, figure, geometric_mean};
use crate::wide;

struct Metric {
    title: &'static str,
    unit: &'static str,
    of: fn(&Build) -> f64,
    /// The ratio is the peer's figure over ours, as in "30 times faster".
    inverted: bool,
}

const COMPILE_TIME: Metric = Metric {
    title: "Compiles faster by",
    unit: "Compile time, CPU seconds",
    of: |b| b.compiling.cpu_seconds,
    inverted: true,
};
const MEMORY: Metric =
    Metric { title: "Peak memory", unit: "Peak memory, MiB", of: |b| b.compiling.peak_mib, inverted: false };
const RUN_TIME: Metric =
    Metric { title: "Run time", unit: "Run time, CPU seconds", of: |b| b.running.cpu_seconds, inverted: false };
const CODE_SIZE: Metric =
    Metric { title: "Code size", unit: "Code size, KiB", of: |b| b.code_bytes as f64 / 1024.0, inverted: false };
const METRICS: [Metric; 4] = [COMPILE_TIME, MEMORY, RUN_TIME, CODE_SIZE];

/// What a ratio should be.
#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub struct Report<'a> {
    pub compilers: &'a [Compiler],
    /// For each program, its builds in the order of `compilers`.
    pub results: &'a [(&'a str, Vec<Build>)],
    /// The wall seconds for SQLite at `-j 1` and `-j 2`.
    pub threads: Option<[f64; 2]>,
}

impl Report<'_> {
    pub fn print(&self) {
        for metric in &METRICS {
            let rows = (0..self.compilers.len()).map(|row| (self.compilers[row].label(), self.figures(metric, row)));
            println!("{}", self.by_program(metric.unit, rows));
        }
        let peers: Vec<usize> = (0..self.compilers.len()).filter(|&index| self.compilers[index].is_peer()).collect();
        for &peer in &peers {
            let against = self.compilers[peer].label();
            for row in (0..self.compilers.len()).filter(|&row| self.is_headline(row, peer)) {
                let rows = METRICS.iter().map(|metric| (metric.title.to_owned(), self.ratios(metric, row, peer)));
                println!("{}", self.by_program(&format!("{} against {against}", self.compilers[row].label()), rows));
            }
        }
        for &peer in &peers {
            let corner = format!("Geometric mean against {}", self.compilers[peer].label());
            let mut table = Table::new(std::iter::once(&*corner).chain(METRICS.iter().map(|metric| metric.title)));
            for (row, compiler) in self.compilers.iter().enumerate().filter(|&(row, _)| row != peer) {
                let means = METRICS.iter().map(|metric| figure(geometric_mean(&self.ratios(metric, row, peer))));
                table.row(&compiler.label(), means);
            }
            println!("{table}");
        }
        if let Some([one, two]) = self.threads.map(|seconds| seconds.map(figure)) {
            println!("SQLite at -O2, wall time: {one} s at -j 1 and {two} s at -j 2.\n");
        }
        println!("{}", self.targets());
    }

    /// Heddle's targets, as far as this run has measured them.
    fn targets(&self) -> Table {
        use Target::{AtLeast, AtMost};
        let against = |pair: [Compiler; 2], metric: &Metric| {
            let [ours, peer] = pair.map(|wanted| self.compilers.iter().position(|&compiler| compiler == wanted));
            Some(self.ratios(metric, ours?, peer?))
        };
        let optimized = |metric| against([Compiler::HeddleO2, Compiler::ClangO2], metric);
        let unoptimized = |metric| against([Compiler::HeddleO0, Compiler::LlcO0], metric);
        let mean = |ratios: Vec<f64>| geometric_mean(&ratios);
        let worst = |ratios: Vec<f64>| ratios.into_iter().fold(0.0, f64::max);
        let sqlite = self.results.iter().position(|&(name, _)| name == "sqlite");
        let is_wide = self.results.iter().all(|&(name, _)| wide::contains(name));
        let [speed, time, worst_time, size] = if is_wide { [35.0, 1.05, 1.2, 1.05] } else { [40.0, 1.0, 1.08, 1.0] };
        let rows = [
            ("-O2 compiles faster than clang -O2 by", optimized(&COMPILE_TIME).map(mean), AtLeast(speed)),
            ("-O2 run time", optimized(&RUN_TIME).map(mean), AtMost(time)),
            ("-O2 run time, worst program", optimized(&RUN_TIME).map(worst), AtMost(worst_time)),
            ("-O2 code size", optimized(&CODE_SIZE).map(mean), AtMost(size)),
            ("-O2 peak memory on SQLite", optimized(&MEMORY).zip(sqlite).map(|(all, at)| all[at]), AtMost(0.4)),
            ("-j 2 is faster than -j 1 on SQLite by", self.threads.map(|[one, two]| one / two), AtLeast(1.7)),
            ("-O0 compiles faster than llc -O0 by", unoptimized(&COMPILE_TIME).map(mean), AtLeast(10.0)),
            ("-O0 run time", unoptimized(&RUN_TIME).map(mean), AtMost(1.0)),
        ];
        let mut table = Table::new(["Ratio", "Measured", "Target", "Met"]);
        for (label, ratio, target) in rows {
            let Some(ratio) = ratio else { continue };
            let (wording, is_met) = match target {
                AtLeast(limit) => (format!("at least {limit}"), ratio >= limit),
                AtMost(limit) => (format!("at most {limit}"), ratio <= limit),
            };
            table.row(label, [figure(ratio), wording, if is_met { "yes" } else { "no" }.to_owned()]);
        }
        table
    }

    /// Each compiler's geometric means.
    pub fn points(&self) -> Vec<Point> {
        let point = |(row, compiler): (usize, &Compiler)| {
            let [compiling, running] =
                [COMPILE_TIME, RUN_TIME].map(|metric| geometric_mean(&self.figures(&metric, row)));
            Point { label: compiler.label(), is_peer: compiler.is_peer(), compiling, running }
        };
        self.compilers.iter().enumerate().map(point).collect()
    }

    /// Each of Heddle's levels is shown program by program against the peer at the same level.
    fn is_headline(&self, row: usize, peer: usize) -> bool {
        row != peer && self.compilers[row].program_and_level().1 == self.compilers[peer].program_and_level().1
    }

    fn figures(&self, metric: &Metric, compiler: usize) -> Vec<f64> {
        self.results.iter().map(|(_, builds)| (metric.of)(&builds[compiler])).collect()
    }

    fn ratios(&self, metric: &Metric, compiler: usize, peer: usize) -> Vec<f64> {
        let pairs = self.figures(metric, compiler).into_iter().zip(self.figures(metric, peer));
        pairs.map(|(ours, theirs)| if metric.inverted { theirs / ours } else { ours / theirs }).collect()
    }

    fn by_program(&self, corner: &str, rows: impl Iterator<Item = (String, Vec<f64>)>) -> Table {
        let programs = self.results.iter().map(|&(name, _)| name);
        let mut table = Table::new([corner].into_iter().chain(programs).chain(["Geometric mean"]));
        for (label, values) in rows {
            table.row(&label, values.iter().copied().chain([geometric_mean(&values)]).map(figure));
        }
        table
    }
}
