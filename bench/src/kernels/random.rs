//! Random kernels that diverge in every way that C allows. The text is both OpenCL and C, so gcc supplies the answers.
//!
//! Arithmetic is unsigned or guarded, so that nothing is undefined, and each loop counts its trips. A quarter of them have
//! barriers, which change no result, since work-items share no memory; but each one's values must survive them.
//! That goes for its elements of a local array too, which lie next to those of its neighbours.

use std::fmt::Write;
use std::fs;

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;

use super::tools::{Argument, Job, Route, Tools, build_library};

/// Kernels in one file.
const BATCH: u64 = 20;
/// How many numbers a work-item may write: to fields of its own, and to as many rows that all share.
const FIELDS: u64 = 16;
const MAX_DEPTH: u32 = 4;

#[derive(clap::Args)]
#[group(id = "random")]
pub struct Options {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 2000)]
    count: u64,
}

impl Options {
    pub const QUICK: Self = Self { seed: 0, count: 6 * BATCH };
}

pub fn run(tools: &Tools<'_>, options: &Options) -> Result<()> {
    let seeds: Vec<u64> = (options.seed..options.seed + options.count).collect();
    let batches: Vec<&[u64]> = seeds.chunk_by(|first, second| first / BATCH == second / BATCH).collect();
    let try_batch = |seeds: &&[u64]| {
        // The batches take turns at these.
        let (lanes, level) =
            ([16, 8][(seeds[0] / BATCH % 2) as usize], [2, 2, 2, 1, 2, 2, 0][(seeds[0] / BATCH % 7) as usize]);
        find_faults(tools, tools.routes, seeds, &[format!("--set=avx2-widen.lanes={lanes}"), format!("-O{level}")])
    };
    let faults = tools.workspace.parallel(&batches, try_batch)?.concat();
    faults.iter().for_each(|fault| println!("    WRONG: {fault}"));
    println!("random kernels by {:?}: {} ran, {} are wrong", tools.routes, seeds.len(), faults.len());
    ensure!(faults.is_empty(), "their sources are kept in {}", tools.workspace.folder("kernels/failures")?.display());
    Ok(())
}

/// The kernels are only worth running if they notice when masks are not merged.
pub fn check_that_merges_matter(tools: &Tools<'_>) -> Result<()> {
    let seeds: Vec<u64> = (0..BATCH).collect();
    let wrong = find_faults(tools, &[Route::Avx2], &seeds, &["--set=lane-masks.merge=others".to_owned()])?.len();
    println!("with plain phis in place of mask merges, {wrong} of {BATCH} random kernels go wrong");
    ensure!(wrong != 0, "the random kernels do not test the merges");
    Ok(())
}

fn find_faults(tools: &Tools<'_>, routes: &[Route], seeds: &[u64], flags: &[String]) -> Result<Vec<String>> {
    let scratch = tools.workspace.scratch()?;
    let [opencl, c, reference] = ["kernels.cl", "kernels.c", "reference.so"].map(|name| scratch.path().join(name));
    let bodies: Vec<String> = seeds.iter().map(|&seed| Generator::new(seed).kernel(seed % 4 == 3)).collect();
    let (mut as_opencl, mut as_c) = (String::new(), "#include \"scalar.h\"\n".to_owned());
    for (seed, body) in seeds.iter().zip(&bodies) {
        write!(
            as_opencl,
            "kernel void k{seed}(global uint *out, global const uint *in, global uchar *bytes, uint n) {body}"
        )?;
        let body =
            body.replace("local uint", "uint").replace("get_local_id(0)", &format!("id % {}", job(*seed).local[0]));
        write!(as_c, "KERNEL(k{seed}, uint *out, const uint *in, uchar *bytes, uint n) {body}")?;
        writeln!(
            as_c,
            "LAUNCHER(k{seed}) {{ EACH_ITEM k{seed}(item, ARG(uint *, 0), ARG(uint *, 1), ARG(uchar *, 2), ARG(uint, 3)); }}"
        )?;
    }
    fs::write(&opencl, &as_opencl)?;
    fs::write(&c, as_c)?;
    build_library("gcc", &c, &["-O0", "-w"], &reference)?;

    let options: Vec<String> = flags.iter().map(|flag| format!("-Xheddle={flag}")).collect();
    let kept = tools.workspace.folder("kernels/failures")?.join(format!("{}.cl", seeds[0]));
    let keep = || fs::write(&kept, format!("// {}\n{as_opencl}", flags.join(" ")));
    let compile =
        |&route: &Route| tools.must_compile(&opencl, route, &options, scratch.path()).inspect_err(|_| _ = keep());
    let modules = routes.iter().map(compile).collect::<Result<Vec<_>>>()?;
    let mut faults = Vec::new();
    let jobs: Vec<Job> = seeds.iter().map(|&seed| job(seed)).collect();
    let jobs: Vec<&Job> = jobs.iter().collect();
    let expected = tools.run(&reference, &jobs, 1)?.into_iter().collect::<Result<Vec<_>, _>>();
    let expected = expected.map_err(|how| anyhow!("a kernel fails as scalar C: {how}"))?;
    for (route, module) in routes.iter().zip(&modules) {
        for ((job, expected), outcome) in jobs.iter().zip(&expected).zip(tools.run(module, &jobs, 1)?) {
            let fault = match outcome {
                Ok(outcome) if outcome.buffers == expected.buffers => continue,
                Ok(_) => "its results differ".to_owned(),
                Err(crash) => crash,
            };
            faults.push(format!("{} by {route:?} with {}: {fault}", job.kernel, flags.join(" ")));
            keep()?;
        }
    }
    Ok(faults)
}

fn job(seed: u64) -> Job {
    let mut random = Rng::with_seed(!seed);
    let (items, group) = [(64, 64), (96, 48), (64, 16), (63, 21), (60, 5), (80, 40)][random.usize(..6)];
    let mut noise = |bytes: u64| Argument::Buffer((0..bytes).map(|_| random.u8(..)).collect());
    let arguments = vec![
        noise(8 * FIELDS * items),
        noise(4 * items),
        noise(2 * items),
        Argument::Value((items as u32).to_le_bytes().into()),
    ];
    Job::linear(&format!("k{seed}"), items, group, arguments)
}

struct Generator {
    random: Rng,
    /// The counters of the loops around the current statement.
    counters: Vec<String>,
    /// The labels that stand further on, in blocks around the current statement.
    labels: Vec<String>,
    names: u32,
}

const START: &str =
    "uint id = get_global_id(0), a = in[id], b = id, c = n, d = 1, u = n * 7, trips = 0, slots[4] = {1, 2, 3, 4};
bool p = a & 1, q = false, r = true; float f = (float)(a & 255); double g = 0.5; ulong w = a; short s = a;
uint me = get_local_id(0); local uint tile[3 * 67]; tile[me] = 5; tile[67 + me] = 6; tile[134 + me] = 7;\n";
const RESULTS: &str = "out[16 * id] = a ^ b * 3 ^ c * 5 ^ d * 7 ^ u * 9; out[16 * id + 1] = p + 2 * q + 4 * r + 8 * s;
out[16 * id + 2] = w ^ w >> 32; out[16 * id + 3] = (int)(f * 64) + (int)(g * 64) + slots[a & 3];
out[16 * id + 4] += tile[me] + 3 * tile[67 + me] + 5 * tile[134 + me];\n";

impl Generator {
    fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), counters: Vec::new(), labels: Vec::new(), names: 0 }
    }

    fn kernel(&mut self, has_barriers: bool) -> String {
        let body = if has_barriers { self.group_block(0, false) } else { self.block(0) + &self.block(0) };
        format!("{{\n{START}{body}{RESULTS}}}\n")
    }

    /// Statements that all work-items of a group come to, unless they have returned.
    fn group_block(&mut self, depth: u32, is_in_loop: bool) -> String {
        let mut statements = String::new();
        for _ in 0..self.random.u32(2..=4) {
            let (choice, counter) = (self.fill(&["(n & K)", "(n % K < 3)", "(++trips & 2)"], 0), format!("g{depth}"));
            statements += &match self.random.u32(..8) {
                0 | 1 if depth < 2 => {
                    let body = self.group_block(depth + 1, true);
                    let limit = self.fill(&["n % 3", "n % 3", "2"], 0);
                    format!("for (uint {counter} = 0; {counter} < {limit} + {depth}; {counter}++) {body}")
                }
                2 if depth < 2 => format!("if ({choice}) {}", self.group_block(depth + 1, is_in_loop)),
                3 if depth < 2 => {
                    let [first, second] = [(); 2].map(|()| self.group_block(depth + 1, is_in_loop));
                    format!("if ({choice}) {first}else {second}")
                }
                3 if is_in_loop => format!("if ({choice}) {}\n", self.fill(&["break;", "continue;"], 0)),
                4 => self.block(MAX_DEPTH - 2),
                5 => format!("barrier(0);\nif ({}) {}barrier(0);\n", self.gap('L', 0), self.block(MAX_DEPTH - 1)),
                _ => format!("{}barrier(0);\n", self.assignment()),
            };
        }
        format!("{{\n{statements}}}\n")
    }

    /// Picks a form, and fills in its gaps. They are `E` for an integer, `C` for a condition, `V` and `P` for a variable of
    /// either kind, `U` for an integer that is mostly uniform, `F` for a float, `K` for a field, `L` for a bound on the
    /// local id, and `T` for an element of the local array.
    fn fill(&mut self, forms: &[&str], depth: u32) -> String {
        let form = forms[self.random.usize(..forms.len())];
        form.chars().map(|letter| self.gap(letter, depth)).collect()
    }

    fn gap(&mut self, letter: char, depth: u32) -> String {
        let is_leaf = self.random.u32(..3) < depth;
        let forms: &[&str] = match letter {
            'V' => &["a", "b", "c", "d"],
            'P' => &["p", "q", "r"],
            'L' => &["(me < K)", "(me < K - 3)", "(me < K * 4)", "(me < U)", "((int)me < (int)U - 8)", "(me == 0)"],
            'T' => &["tile[me]", "tile[67 + me]", "tile[134 + me]"],
            'K' => return self.random.u64(4..FIELDS).to_string(),
            'U' if !self.counters.is_empty() && self.random.bool() => {
                return self.counters[self.random.usize(..self.counters.len())].clone();
            }
            'U' => &["n", "u", "Ku", "(n >> 2)", "in[K]"],
            'E' if is_leaf => &["V", "V", "V", "V", "U", "U", "id", "(uint)P", "(uint)s", "(uint)w", "T"],
            'E' => &[
                "(E + E)",
                "(E + U)",
                "(E - E)",
                "(E * E)",
                "(E * Ku)",
                "(E ^ E)",
                "(E & E)",
                "(E | E)",
                "(E >> (E & 31))",
                "(E << K)",
                "(uint)((int)E >> K)",
                "(C ? E : E)",
                "(E / Ku)",
                "(E % (E | 1))",
                "(b ? E / b : 0)",
                "(uint)((int)E / (-2 - (int)(E & 255)))",
                "in[E % n]",
                "(id + 5 < n ? in[id + 5] : 1)",
                "(id >= K + 11 ? in[id - 15] : 2)",
                "slots[E & 3]",
                "(uint)bytes[id]",
                "(uint)(signed char)E",
                "(uint)(w >> (E & 63))",
                "(uint)((long)w >> (E & 63))",
                "(uint)(int)F",
                "(uint)(w / (E | 1))",
            ],
            'C' if is_leaf => &["P", "P", "!P", "(V & 1)", "(V & K)", "(U & 1)", "(U < K)", "(id < K * 4)", "L"],
            'C' => &[
                "(E < E)",
                "((int)E >= (int)E)",
                "(E % 3 == 1)",
                "((E & 3) != (E & 3))",
                "(C && C)",
                "(C || C)",
                "(P != P)",
                "(P == !C)",
                "(F < F)",
                "(w > (ulong)E * E)",
                "(s < (short)E)",
                "(C ? P : !C)",
            ],
            'F' => &["f", "(float)(E & 255)", "(f * 0.25f - K)", "(float)g", "((float)E / 1e8f)"],
            _ => return letter.to_string(),
        };
        self.fill(forms, depth + 1)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn block(&mut self, depth: u32) -> String {
        let label = (self.random.u32(..6) == 0).then(|| self.name("end"));
        self.labels.extend(label.clone());
        let statements: String = (0..self.random.u32(1..=4)).map(|_| self.statement(depth)).collect();
        let end = label.and_then(|_| self.labels.pop()).map(|label| format!("{label}:;\n"));
        format!("{{\n{statements}{}}}\n", end.unwrap_or_default())
    }

    fn statement(&mut self, depth: u32) -> String {
        let is_nested = self.random.u32(..MAX_DEPTH + 2) >= depth + 2 && self.names < 12;
        match self.random.u32(..10) {
            0..=2 if is_nested => self.repetition(depth),
            3 | 4 if is_nested => format!("if ({}) {}", self.gap('C', 1), self.block(depth + 1)),
            5 if is_nested => {
                format!("if ({}) {}else {}", self.gap('C', 1), self.block(depth + 1), self.block(depth + 1))
            }
            6 if is_nested && self.random.bool() => {
                let (selector, [first, second, third]) = (self.gap('E', 2), [(); 3].map(|()| self.block(depth + 2)));
                format!(
                    "switch ({selector} & 7) {{\ncase 1: case 4: {first}case 2: {second}break;\ndefault: {third}}}\n"
                )
            }
            7 | 8 if depth > 0 => format!("if ({}) {{ {}{} }}\n", self.gap('C', 1), self.assignment(), self.jump()),
            _ => self.assignment(),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (counter, limit) = (self.name("i"), self.fill(&["(E & 3)", "(V % 5)", "(U & 3)", "(n % 7)"], 2));
        self.counters.push(counter.clone());
        let (condition, body) = (self.fill(&["true", "true", "C"], 1), self.block(depth + 1));
        self.counters.pop();
        match self.random.u32(..3) {
            0 => format!("for (uint {counter} = 0; {counter} < {limit}; {counter}++) {body}"),
            1 => format!("{{ uint {counter} = 0; while ({counter}++ <= {limit} && {condition}) {body}}}\n"),
            _ => format!("{{ uint {counter} = 0; do {body}while ({condition} && {counter}++ < {limit}); }}\n"),
        }
    }

    fn jump(&mut self) -> String {
        match self.random.u32(..8) {
            0 | 1 if !self.labels.is_empty() => {
                format!("goto {};", self.labels[self.random.usize(..self.labels.len())])
            }
            0..=3 if !self.counters.is_empty() => "break;".to_owned(),
            4..=6 if !self.counters.is_empty() => "continue;".to_owned(),
            7 => format!("{RESULTS}return;"),
            _ => String::new(),
        }
    }

    fn assignment(&mut self) -> String {
        let forms = [
            "V = E;",
            "V += E;",
            "V = V * 33 + U;",
            "V = U;",
            "V++;",
            "P = C;",
            "P = C;",
            "P = !P;",
            "P = true;",
            "P = false;",
            "P = U & 1;",
            "u += U;",
            "f = F;",
            "g = g * 0.5 + (E & 63);",
            "w = w * E + E;",
            "s += E;",
            "T = E;",
            "T += E;",
            "slots[E & 3] = E;",
            "out[16 * id + K] += E;",
            "out[n * (16 + K) + id] ^= E;",
            "bytes[n + id] += E;",
        ];
        self.fill(&forms, 0) + "\n"
    }
}
