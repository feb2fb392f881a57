//! Piglit's OpenCL tests. Each file starts with a comment that lists launches and the results that they must give.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::tools::{Argument, Compiled, Job, Route, Tools};
use crate::process::{Run, command};
use crate::workspace::{Workspace, names_ending, read_text};

/// The share of the usable programs that must pass.
const PASS_MARK: f64 = 0.95;
/// These need images, `half` or a particular GPU, or are meant to be skipped.
const UNUSABLE: &str = "amdgcn-callee-saved-registers amdgcn-f16-inline-immediates call-clobbers-amdgcn image-attributes \
    image-read-2d image-write-2d mad-mix program-tester-check-local-size-test-should-skip sampler";

/// These expect what C's own functions do not give: NaN for `copysign(-4, NaN)`, `fmod(3, inf)` and `tgamma(0)`, and
/// infinity for a large number to the power of minus infinity.
const MISTAKEN: [&str; 4] = ["-float-copysign-", "-float-fmod-", "-float-tgamma-", "-float-pow-"];
/// Results that a file expects and OpenCL does not: the start of the file's name, its text, and the right text.
const CORRECTIONS: [(&str, &str, &str); 2] = [
    // 4.0 / 0.0 is infinite.
    ("fdiv-modifiers", "-2.0  nan  0.0", "-2.0  inf  0.0"),
    // `-cl-denorms-are-zero` allows a subnormal sum to be flushed, but does not demand it.
    ("amdgcn-f32-inline-immediates", "0x0     0x1p-1", "0x1p-143 0x1p-1"),
];

#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
enum Suite {
    Programs,
    Atomics,
    /// Every builtin at every type and length, which takes long
    Builtins,
}

#[derive(clap::Args)]
#[group(id = "piglit")]
pub struct Options {
    #[arg(long, value_delimiter = ',', default_value = "programs,atomics")]
    suites: Vec<Suite>,
    /// Only the files with this in their name
    #[arg(long, default_value = "")]
    only: String,
}

impl Default for Options {
    fn default() -> Self {
        Self { suites: vec![Suite::Programs, Suite::Atomics], only: String::new() }
    }
}

#[derive(Default)]
struct Tally {
    passed: usize,
    /// How many cases each reason accounts for.
    refused: BTreeMap<String, usize>,
    wrong: Vec<String>,
}

pub fn run(tools: &Tools<'_>, options: &Options) -> Result<()> {
    let root = fetch(tools.workspace)?;
    let mut is_sound = true;
    for &suite in &options.suites {
        let files = list(&root, suite, &options.only)?;
        for &route in tools.routes {
            let mut all = Tally::default();
            for tally in tools
                .workspace
                .parallel(&files, |file| try_file(tools, route, file).with_context(|| file.display().to_string()))?
            {
                all.passed += tally.passed;
                all.wrong.extend(tally.wrong);
                tally.refused.into_iter().for_each(|(reason, count)| *all.refused.entry(reason).or_default() += count);
            }
            let (Tally { passed, wrong, .. }, refused) = (&all, all.refused.values().sum::<usize>());
            let total = passed + refused + wrong.len();
            println!(
                "piglit {suite:?} by {route:?}: {passed} of {total} pass, {refused} are refused, {} are wrong",
                wrong.len()
            );
            all.refused.iter().for_each(|(reason, count)| println!("    refused, {count}: {reason}"));
            wrong.iter().for_each(|fault| println!("    WRONG: {fault}"));
            is_sound &= wrong.is_empty() && (suite == Suite::Builtins || *passed as f64 >= PASS_MARK * total as f64);
        }
    }
    ensure!(is_sound, "a case gives a wrong answer, or too few pass");
    Ok(())
}

/// Unpacks the tests from Debian's package, without installing the graphics libraries that it depends on.
fn fetch(workspace: &Workspace) -> Result<PathBuf> {
    let root = workspace.folder("kernels")?.join("piglit");
    if !root.exists() {
        let scratch = workspace.scratch()?;
        let unpack = "dpkg-deb --fsys-tarfile piglit_*.deb | tar -x --wildcards --strip-components 4 '*tests/cl/*'";
        command!("apt-get", "download", "piglit").current_dir(&scratch).succeed()?;
        command!("sh", "-c", unpack).current_dir(&scratch).succeed()?;
        fs::rename(scratch.path().join("piglit"), &root)?;
    }
    Ok(root)
}

fn list(root: &Path, suite: Suite, only: &str) -> Result<Vec<PathBuf>> {
    let folders = match suite {
        Suite::Programs => vec![root.join("tests/cl/program/execute")],
        Suite::Atomics => vec![root.join("tests/cl/program/execute/builtin/atomic")],
        Suite::Builtins => ["common", "int", "math", "misc", "relational"]
            .map(|kind| root.join("generated_tests/cl/builtin").join(kind))
            .into(),
    };
    let is_wanted = |name: &String| {
        name.contains(only)
            && !name.contains("half")
            && !MISTAKEN.iter().any(|part| name.contains(part))
            && !UNUSABLE.split(' ').any(|stem| *name == format!("{stem}.cl"))
    };
    let mut files = Vec::new();
    for folder in folders {
        files.extend(names_ending(&folder, ".cl")?.into_iter().filter(is_wanted).map(|name| folder.join(name)));
    }
    Ok(files)
}

fn try_file(tools: &Tools<'_>, route: Route, file: &Path) -> Result<Tally> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let corrections = CORRECTIONS.iter().filter(|(start, ..)| name.starts_with(start));
    let text = corrections.fold(read_text(file)?, |text, (_, wrong, right)| text.replace(wrong, right));
    let (cases, scratch, mut tally) = (parse(&text)?, tools.workspace.scratch()?, Tally::default());
    let standard = if name.contains("-generic") { "-cl-std=CL2.0" } else { "-cl-std=CL1.2" };
    let options = [standard, "-Wno-incompatible-pointer-types"].map(String::from);
    let module = match tools.compile(file, route, &options, scratch.path())? {
        Compiled::Module(module) => module,
        Compiled::Refused(reason) => return Ok(Tally { refused: [(reason, cases.len())].into(), ..tally }),
    };
    let jobs: Vec<&Job> = cases.iter().map(|case| &case.job).collect();
    for (case, outcome) in cases.iter().zip(tools.run(&module, &jobs, 1)?) {
        let fault = match outcome {
            Ok(outcome) => case.expected.iter().find_map(|expected| expected.find_fault(&outcome.buffers)),
            Err(crash) => Some(crash),
        };
        tally.passed += usize::from(fault.is_none());
        tally.wrong.extend(fault.map(|fault| format!("{name}, {}: {fault}", case.name)));
    }
    Ok(tally)
}

struct Case {
    name: String,
    job: Job,
    expected: Vec<Data>,
}

/// A test's section is read on top of the file's `[config]`.
fn parse(text: &str) -> Result<Vec<Case>> {
    let comment = text.split_once("/*!").and_then(|(_, rest)| rest.split_once("!*/")).context("no configuration")?.0;
    let lines: Vec<&str> = comment.lines().map(|line| line.split('#').next().unwrap_or_default().trim_end()).collect();
    let joined = lines.join("\n").replace("\\\n", " ");
    let mut sections = joined.split("[test]");
    let config = sections.next().unwrap_or_default();
    sections.map(|section| parse_case(config.lines().chain(section.lines()))).collect()
}

fn parse_case<'t>(lines: impl Iterator<Item = &'t str>) -> Result<Case> {
    let (mut name, mut job, mut local) = (String::new(), Job::linear("", 1, 1, Vec::new()), None);
    let (mut arguments, mut expected) = (BTreeMap::new(), Vec::new());
    for (key, value) in lines.filter_map(|line| line.split_once(':')).map(|(key, value)| (key.trim(), value.trim())) {
        let sizes = || -> Result<[u64; 3]> {
            let numbers = value.split_whitespace().map(str::parse).collect::<Result<Vec<u64>, _>>()?;
            Ok([0, 1, 2].map(|dimension| numbers.get(dimension).copied().unwrap_or(0)))
        };
        match key {
            "name" => name = value.to_owned(),
            "kernel_name" => job.kernel = value.to_owned(),
            "dimensions" => job.dimensions = value.parse()?,
            "global_size" => job.global = sizes()?,
            "local_size" => local = Some(sizes()?),
            "global_offset" => job.offset = sizes()?,
            "arg_in" => {
                let data = Data::parse(value)?;
                arguments.insert(data.position, data.to_argument());
            }
            "arg_out" => {
                let data = Data::parse(value)?;
                arguments.entry(data.position).or_insert(Argument::Buffer(padded(vec![0; data.size()])));
                expected.push(data);
            }
            _ => {}
        }
    }
    for dimension in 0..3 {
        let is_used = (dimension as u64) < job.dimensions;
        job.global[dimension] = if is_used { job.global[dimension] } else { 1 };
        job.offset[dimension] *= u64::from(is_used);
        // Left to choose, take the longest rows that any device allows.
        let chosen =
            (1..=if dimension == 0 { 256 } else { 1 }).rfind(|size| job.global[dimension].is_multiple_of(*size));
        job.local[dimension] = local.map(|local| local[dimension]).filter(|_| is_used).or(chosen).unwrap_or(1);
    }
    job.arguments = arguments.into_values().collect();
    Ok(Case { name, job, expected })
}

/// Several tests run past the ends of their buffers, or take them for a more aligned type.
fn padded(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(bytes.len().next_multiple_of(128) + 128, 0);
    bytes
}

/// A line such as `0 buffer float2[3] repeat 1.0 2.0 tolerance 2 ulp`.
struct Data {
    position: usize,
    is_buffer: bool,
    scalar: Scalar,
    /// How many scalars a vector has, and how many vectors there are.
    lanes: usize,
    length: usize,
    /// The bits of each scalar. They repeat if they are too few. `None` for local memory.
    scalars: Option<Vec<u64>>,
    tolerance: f64,
    is_in_ulps: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Int { bytes: usize },
    Float,
    Double,
}

impl Scalar {
    fn bytes(self) -> usize {
        match self {
            Self::Int { bytes } => bytes,
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    fn parse(self, word: &str) -> Result<u64> {
        let (sign, digits) = word.strip_prefix('-').map_or((1, word.trim_start_matches('+')), |digits| (-1, digits));
        let float = || {
            Ok::<f64, anyhow::Error>(
                parse_float(digits).with_context(|| format!("`{word}` is no float"))?.copysign(sign as f64),
            )
        };
        Ok(match (self, digits.to_ascii_lowercase().strip_prefix("0x")) {
            (Self::Float, _) => (float()? as f32).to_bits().into(),
            (Self::Double, _) => float()?.to_bits(),
            (_, Some(hexadecimal)) => (sign * i128::from_str_radix(hexadecimal, 16)?) as u64,
            (_, None) => (sign * digits.parse::<i128>().with_context(|| format!("`{word}` is no integer"))?) as u64,
        })
    }

    fn to_float(self, bits: u64) -> f64 {
        if self == Self::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }
}

fn parse_float(digits: &str) -> Option<f64> {
    let lower = digits.to_ascii_lowercase();
    let Some(hexadecimal) = lower.strip_prefix("0x") else {
        return lower.parse().ok().or_else(|| lower.strip_suffix('f')?.parse().ok());
    };
    let (significand, exponent) = hexadecimal.split_once('p').unwrap_or((hexadecimal, "0"));
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let number =
        u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64 / 16f64.powi(fraction.len() as i32);
    Some(number * 2f64.powi(exponent.trim_end_matches('f').parse().ok()?))
}

impl Data {
    fn parse(line: &str) -> Result<Self> {
        let (line, tolerance) = line.split_once("tolerance").unwrap_or((line, "0"));
        let mut words = line.split_whitespace().filter(|&word| word != "repeat" && word != "\\").peekable();
        let position = words.next().context("an empty argument")?.parse()?;
        let is_buffer = words.next_if_eq(&"buffer").is_some();
        let ty = words.next().context("an argument without a type")?;
        let (ty, length) = ty.trim_end_matches(']').split_once('[').unwrap_or((ty, "1"));
        let name = ty.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let scalar = match name.trim_start_matches('u') {
            "char" => Scalar::Int { bytes: 1 },
            "short" => Scalar::Int { bytes: 2 },
            "int" => Scalar::Int { bytes: 4 },
            "long" => Scalar::Int { bytes: 8 },
            "float" => Scalar::Float,
            "double" => Scalar::Double,
            _ => bail!("the type `{ty}` is not understood"),
        };
        let scalars = match words.peek() {
            Some(&"NULL") => None,
            Some(&"random" | &"RANDOM") => Some((1..100).collect()),
            _ => Some(words.map(|word| scalar.parse(word)).collect::<Result<_>>()?),
        };
        let (lanes, is_in_ulps) = (ty[name.len()..].parse().unwrap_or(1), tolerance.contains("ulp"));
        let tolerance = tolerance.split_whitespace().next().context("an empty tolerance")?.parse()?;
        Ok(Self { position, is_buffer, scalar, lanes, length: length.parse()?, scalars, tolerance, is_in_ulps })
    }

    /// A vector of three has room for four.
    fn size(&self) -> usize {
        self.length * self.lanes.next_power_of_two() * self.scalar.bytes()
    }

    /// Where each scalar lies, with its bits.
    fn elements(&self) -> impl Iterator<Item = (std::ops::Range<usize>, u64)> {
        let bytes = self.scalar.bytes();
        let starts = (0..self.length * self.lanes)
            .map(move |index| (index / self.lanes * self.lanes.next_power_of_two() + index % self.lanes) * bytes);
        starts.map(move |start| start..start + bytes).zip(self.scalars.iter().flatten().copied().cycle())
    }

    fn to_argument(&self) -> Argument {
        let mut bytes = vec![0; self.size()];
        self.elements()
            .for_each(|(place, bits)| bytes[place].copy_from_slice(&bits.to_le_bytes()[..self.scalar.bytes()]));
        match (self.is_buffer, &self.scalars) {
            (true, None) => Argument::Local(self.size() as u64),
            (true, Some(_)) => Argument::Buffer(padded(bytes)),
            (false, _) => Argument::Value(bytes),
        }
    }

    fn find_fault(&self, buffers: &[Vec<u8>]) -> Option<String> {
        self.elements().enumerate().find_map(|(index, (place, expected))| {
            let actual = buffers[self.position][place].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let position = self.position;
            (!self.accepts(expected, actual))
                .then(|| format!("item {index} of argument {position} is {actual:#x}, not {expected:#x}"))
        })
    }

    /// As piglit compares: any NaN is as good as another, and so is either zero.
    fn accepts(&self, expected: u64, actual: u64) -> bool {
        if let Scalar::Int { bytes } = self.scalar {
            let distance =
                ((expected.wrapping_sub(actual) << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)).unsigned_abs();
            return distance as f64 <= self.tolerance;
        }
        let [wanted, got] = [expected, actual].map(|bits| self.scalar.to_float(bits));
        let distance = if self.is_in_ulps { expected.abs_diff(actual) as f64 } else { (wanted - got).abs() };
        wanted == got || wanted.is_nan() && got.is_nan() || distance <= self.tolerance
    }
}
