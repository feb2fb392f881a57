//! Looks for cliffs: ten times the input may cost at most fifteen times the time and the memory.
//!
//! Each shape is written as C and passed through clang's front end, so that it reaches Heddle as real input does.

use std::fs;

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;

use crate::process::{Cost, Run, command};
use crate::table::{Table, figure};
use crate::trial::Subject;
use crate::workspace::{CLANG, RAW_IR, Workspace, read_text};

const GROWTH: usize = 10;
const ALLOWED_GROWTH: f64 = 15.0;

#[derive(clap::Args)]
pub struct Options {
    /// Only these shapes
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(SHAPES.map(|shape| shape.name)))]
    shapes: Vec<String>,
    #[arg(short = 'O', long, default_value_t = 2)]
    level: u8,
    /// How many times each module is compiled
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

struct Shape {
    name: &'static str,
    /// The smaller of the two sizes.
    size: usize,
    /// Defines `unsigned work(unsigned x)`.
    source: fn(usize) -> String,
}

const SHAPES: [Shape; 7] = [
    Shape { name: "diamonds", size: 2000, source: diamonds },
    Shape { name: "loops", size: 2000, source: loops },
    Shape { name: "cases", size: 2000, source: cases },
    Shape { name: "live-values", size: 250, source: live_values },
    Shape { name: "nested-branches", size: 200, source: nested_branches },
    Shape { name: "nested-loops", size: 100, source: nested_loops },
    Shape { name: "functions", size: 2000, source: functions },
];

/// `next` is opaque, so that no shape can be folded away.
const PRELUDE: &str = "
    int printf(const char *, ...);
    static volatile unsigned state = 1, once = 1;
    unsigned cells[64];
    __attribute__((noinline)) unsigned next(unsigned x) { return (state = state * 1664525 + x + 1) >> 8; }
    __attribute__((noinline)) unsigned work(unsigned x);
    int main(void) {
        unsigned sum = 0;
        for (unsigned i = 0; i < 20; i++) sum = sum * 31 + work(next(i));
        for (unsigned i = 0; i < 64; i++) sum = sum * 31 + cells[i];
        printf(\"%u %u\\n\", sum, state);
    }
";

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn work(body: String) -> String {
    format!("unsigned work(unsigned x) {{\nunsigned y = x;\n{body}return x + y;\n}}\n")
}

fn diamonds(size: usize) -> String {
    work(repeat(size, |i| format!("if (x >> {} & 1) x += next(y); else cells[{}] ^= y = y * 3 + {i};", i % 13, i % 64)))
}

fn loops(size: usize) -> String {
    work(repeat(size, |i| format!("for (unsigned i = 0; i < (x & 3) + 1; i++) y += cells[i] += y ^ {i}; x += y >> 3;")))
}

fn cases(size: usize) -> String {
    let cases =
        repeat(size, |i| format!("case {}: y = y * {} + cells[{}]; x ^= {i}; break;", i + i / 7, i + 3, i % 64));
    work(format!("for (int i = 0; i < 50; i++) switch (next(x) % {size}) {{\n{cases}}}\n"))
}

fn live_values(size: usize) -> String {
    let definitions = repeat(size, |i| format!("unsigned v{i} = next({i});"));
    let calls = repeat(size, |i| format!("if (next(x) & 1) x += next({i});"));
    work(definitions + &calls + &repeat(size, |i| format!("y = y * 3 + v{i};")))
}

fn nested_branches(size: usize) -> String {
    let opening = repeat(size, |i| format!("if (next(x) & 1023) {{ x += y ^ {i};"));
    work(opening + &repeat(size, |i| format!("y += x >> {}; }} else cells[{}] += x;", i % 13, i % 64)))
}

fn nested_loops(size: usize) -> String {
    let opening = repeat(size, |i| format!("for (unsigned i{i} = 0; i{i} < once; i{i}++) {{ x += y ^ i{i};"));
    work(opening + &repeat(size, |i| format!("y += cells[{}] += x; }}", i % 64)))
}

fn functions(size: usize) -> String {
    let function = |i: usize| {
        let callee = if i == 0 { "next".to_owned() } else { format!("f{}", i / 2) };
        format!("unsigned f{i}(unsigned x) {{ return x & 4 ? {callee}(x >> 1) + {i} : (cells[{}] += x); }}", i % 64)
    };
    repeat(size, function) + &work(format!("y = f{}(x);\n", size - 1))
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, scratch) = (workspace.heddle()?, workspace.scratch()?);
    let (object, executable) = (scratch.path().join("out.o"), scratch.path().join("program"));
    let mut table = Table::new(["Shape", "Sizes", "CPU seconds", "Time grows by", "Peak MiB", "Memory grows by"]);
    let mut cliffs = Vec::new();
    for shape in SHAPES.iter().filter(|s| options.shapes.is_empty() || options.shapes.iter().any(|n| n == s.name)) {
        eprintln!("measuring {}", shape.name);
        let sizes = [shape.size, GROWTH * shape.size];
        let subjects = workspace.parallel(&sizes, |&size| shape.prepare(workspace, size))?;
        let mut costs = [Cost::UNMEASURED; 2];
        for round in 0..options.rounds {
            for (subject, cost) in subjects.iter().zip(&mut costs) {
                cost.keep_least(heddle.compile(&subject.module, options.level, 1, &object).succeed()?.cost);
                if round == 0 {
                    command!("gcc", object, "-o", executable).succeed()?;
                    if let Some(fault) = subject.fault(&command!(executable).attempt(subject.cpu_seconds)?) {
                        bail!("{}: {fault}", subject.module.display());
                    }
                }
            }
        }
        let mut cells = vec![format!("{}, {}", sizes[0], sizes[1])];
        let figures = [costs.map(|cost| cost.cpu_seconds), costs.map(|cost| cost.peak_mib)];
        for [small, large] in figures {
            cells.extend([format!("{}, {}", figure(small), figure(large)), figure(large / small)]);
        }
        table.row(shape.name, cells);
        if figures.iter().any(|[small, large]| large / small > ALLOWED_GROWTH) {
            cliffs.push(shape.name);
        }
    }
    print!("{table}");
    ensure!(cliffs.is_empty(), "the cost grows by more than {ALLOWED_GROWTH} times for: {}", cliffs.join(", "));
    Ok(())
}

impl Shape {
    fn prepare(&self, workspace: &Workspace, size: usize) -> Result<Subject> {
        let name = format!("{}-{size}", self.name);
        let [source, module, reference, expected] =
            ["c", "ll", "exe", "expected"].map(|extension| format!("{name}.{extension}"));
        let folder = workspace.folder("scaling")?;
        let text = PRELUDE.to_owned() + &(self.source)(size);
        let expected = folder.join(expected);
        if !expected.exists() || !read_text(&folder.join(&source)).is_ok_and(|old| old == text) {
            fs::write(folder.join(&source), text)?;
            let mut clang = command!(CLANG, "-w", "-fbracket-depth=10000", "-S", source, "-o", module);
            clang.args(RAW_IR).current_dir(&folder).succeed()?;
            command!(CLANG, "-w", "-O0", module, "-o", reference).current_dir(&folder).succeed()?;
            fs::write(&expected, command!(folder.join(reference)).succeed()?.stdout)?;
        }
        let expected = Some(read_text(&expected)?);
        Ok(Subject { name, module: folder.join(module), libs: vec![], expected, cpu_seconds: 10 })
    }
}
