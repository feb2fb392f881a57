//! Looks for cliffs: what a unit of input costs may not grow much with the input's size.
//!
//! Every doubling is tried, since a cliff can lie between two sizes that both look fine. Each shape is written as C++
//! and passed through clang's front end, so that it reaches Heddle as real input does.

use std::fs;

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;

use crate::process::{Cost, Run, command};
use crate::table::{Table, figure};
use crate::trial::Subject;
use crate::workspace::{CLANG, RAW_IR, Workspace, read_text};

const ALLOWED_GROWTH: f64 = 2.5;

#[derive(clap::Args)]
pub struct Options {
    /// Only these shapes
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(SHAPES.map(|shape| shape.name)))]
    shapes: Vec<String>,
    #[arg(short = 'O', long, default_value_t = 2)]
    level: u8,
    /// How many times each module is compiled
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How often each shape's size is doubled
    #[arg(long, default_value_t = 5)]
    doublings: u32,
}

struct Shape {
    name: &'static str,
    /// The smallest size.
    size: usize,
    /// Defines `unsigned work(unsigned x)`.
    source: fn(usize) -> String,
}

const SHAPES: [Shape; 14] = [
    Shape { name: "diamonds", size: 500, source: diamonds },
    Shape { name: "loops", size: 500, source: loops },
    Shape { name: "vector-loops", size: 500, source: vector_loops },
    Shape { name: "cases", size: 500, source: cases },
    Shape { name: "live-values", size: 100, source: live_values },
    Shape { name: "nested-branches", size: 64, source: nested_branches },
    Shape { name: "nested-loops", size: 32, source: nested_loops },
    Shape { name: "functions", size: 500, source: functions },
    Shape { name: "goto-cleanup", size: 100, source: goto_cleanup },
    Shape { name: "goto-ladder", size: 300, source: goto_ladder },
    Shape { name: "switch-variables", size: 100, source: switch_variables },
    Shape { name: "try-variables", size: 100, source: try_variables },
    Shape { name: "inline-chain", size: 125, source: inline_chain },
    Shape { name: "state-machine", size: 500, source: state_machine },
];

/// `next` is opaque, and might throw, so that no shape can be folded away.
const PRELUDE: &str = "
    extern \"C\" int printf(const char *, ...);
    static volatile unsigned state = 1, once = 1;
    unsigned cells[64];
    __attribute__((weak)) unsigned next(unsigned x) { return (state = state * 1664525 + x + 1) >> 8; }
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

fn vector_loops(size: usize) -> String {
    work(repeat(size, |i| {
        format!("for (int i = 0; i < (int)(cells[{}] + once & 63); i++) x += y * {i} + cells[i];", i % 64)
    }))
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

/// Many variables that are set here and there by `middle`, and read at the end.
fn with_variables(size: usize, middle: String) -> String {
    let variables = repeat(size, |i| format!("unsigned v{i} = 0;"));
    work(variables + &middle + &repeat(size, |i| format!("y += next(v{i});")))
}

fn goto_cleanup(size: usize) -> String {
    with_variables(size, repeat(size, |i| format!("if (!(v{i} = next({i}) % {size})) goto out;")) + "x = 0; out:\n")
}

fn goto_ladder(size: usize) -> String {
    let variables = repeat(size, |i| format!("unsigned v{i};"));
    let tests = repeat(size, |i| format!("if (!(v{i} = next({i}) % {size})) goto e{i};"));
    work(variables + &tests + &repeat(size, |i| format!("next(v{0}); e{0}:;", size - 1 - i)))
}

fn switch_variables(size: usize) -> String {
    let cases = repeat(size, |i| format!("case {i}: v{i} = next(1); break;"));
    with_variables(size, format!("while ((x = next(0)) & 63) switch (x % {size}) {{\n{cases}}}\n"))
}

fn try_variables(size: usize) -> String {
    with_variables(size, format!("try {{\n{}}} catch (...) {{}}\n", repeat(size, |i| format!("v{i} = next({i});"))))
}

fn inline_chain(size: usize) -> String {
    let link = |i: usize| {
        let callee = if i == 0 { "next".to_owned() } else { format!("f{}", i - 1) };
        format!(
            "static inline __attribute__((always_inline)) unsigned f{i}(unsigned x) {{ return {callee}(x * 3 + {i}) ^ x; }}"
        )
    };
    repeat(size, link) + &work(format!("y = f{}(x);\n", size - 1))
}

fn state_machine(size: usize) -> String {
    let state = |i: usize| {
        let [near, far] = [i * 7919 % size, (i * 104_729 + 1) % size];
        format!(
            "l{i}: y = next(x) & 255; x += {i}; if (y < {0}) goto l{near}; if (y > 160 + {0}) goto l{far}; if (y == 99) return x;",
            i % 64
        )
    };
    work(repeat(size, state))
}

/// The most that a unit costs at one size, over the least at any smaller one.
fn growth(sizes: &[usize], costs: impl Iterator<Item = f64>) -> f64 {
    let each = costs.zip(sizes).map(|(cost, &size)| cost / size as f64);
    each.fold((f64::INFINITY, 1.0), |(least, growth), unit| (unit.min(least), f64::max(growth, unit / least))).1
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, scratch) = (workspace.heddle()?, workspace.scratch()?);
    let (object, executable) = (scratch.path().join("out.o"), scratch.path().join("program"));
    let mut table = Table::new(["Shape", "Sizes", "CPU seconds", "Peak MiB", "Growth: time", "memory", "code"]);
    let mut cliffs = Vec::new();
    for shape in SHAPES.iter().filter(|s| options.shapes.is_empty() || options.shapes.iter().any(|n| n == s.name)) {
        eprintln!("measuring {}", shape.name);
        let sizes: Vec<usize> = (0..=options.doublings).map(|doublings| shape.size << doublings).collect();
        let subjects = workspace.parallel(&sizes, |&size| shape.prepare(workspace, size))?;
        let (mut costs, mut bytes) = (vec![Cost::UNMEASURED; sizes.len()], Vec::new());
        for round in 0..options.rounds {
            for (subject, cost) in subjects.iter().zip(&mut costs) {
                cost.keep_least(heddle.compile(&subject.module, options.level, 1, &object).succeed()?.cost);
                if round == 0 {
                    bytes.push(fs::metadata(&object)?.len() as f64);
                    command!("g++", object, "-o", executable).succeed()?;
                    if let Some(fault) = subject.fault(&command!(executable).attempt(subject.cpu_seconds)?) {
                        bail!("{}: {fault}", subject.module.display());
                    }
                }
            }
        }
        let growths = [
            growth(&sizes, costs.iter().map(|cost| cost.cpu_seconds)),
            growth(&sizes, costs.iter().map(|cost| cost.peak_mib)),
            growth(&sizes, bytes.into_iter()),
        ];
        let (range, largest) =
            (format!("{} to {}", shape.size, shape.size << options.doublings), costs[sizes.len() - 1]);
        let figures = [largest.cpu_seconds, largest.peak_mib].into_iter().chain(growths).map(figure);
        table.row(shape.name, [range].into_iter().chain(figures).collect::<Vec<_>>());
        if growths.iter().any(|&growth| growth > ALLOWED_GROWTH) {
            cliffs.push(shape.name);
        }
    }
    print!("{table}");
    ensure!(cliffs.is_empty(), "a unit's cost grows by more than {ALLOWED_GROWTH} times for: {}", cliffs.join(", "));
    Ok(())
}

impl Shape {
    fn prepare(&self, workspace: &Workspace, size: usize) -> Result<Subject> {
        let name = format!("{}-{size}", self.name);
        let [source, module, reference, expected] =
            ["cpp", "ll", "exe", "expected"].map(|extension| format!("{name}.{extension}"));
        let folder = workspace.folder("scaling")?;
        let text = PRELUDE.to_owned() + &(self.source)(size);
        let expected = folder.join(expected);
        if !expected.exists() || !read_text(&folder.join(&source)).is_ok_and(|old| old == text) {
            fs::write(folder.join(&source), text)?;
            let mut clang = command!(CLANG, "-w", "-fbracket-depth=10000", "-S", source, "-o", module);
            clang.args(RAW_IR).current_dir(&folder).succeed()?;
            command!(CLANG, "-w", "-O0", module, "-lstdc++", "-o", reference).current_dir(&folder).succeed()?;
            fs::write(&expected, command!(folder.join(reference)).succeed()?.stdout)?;
        }
        let expected = Some(read_text(&expected)?);
        Ok(Subject { name, module: folder.join(module), libs: vec![], expected, cpu_seconds: 10 })
    }
}
