//! Checks that Heddle's code and another compiler's call each other correctly, over random signatures.
//!
//! Each seed gives two C files. The callers fill arguments and check results, and the callees do the reverse. One
//! compiler builds each file, both ways round. Odd seeds are checked against gcc. Even ones are checked against clang,
//! and add the vectors that only clang has. Every other pair of seeds is for x86-64-v3, and adds vectors of 256 bits.
//! On AArch64 those seeds are instead rich in homogeneous aggregates.

use std::fmt::Write;
use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::platform::Platform;
use crate::process::{Run, command};
use crate::toolchain::Toolchain;
use crate::workspace::{CLANG, Workspace};

const SIGNATURES_PER_SEED: usize = 50;
const PRELUDE: &str = r#"
#include <stdarg.h>
#include <stdio.h>
typedef void *pointer;
extern int failures;
#define CHECK(ok) if (!(ok)) failures++, printf("%s: %s\n", __func__, #ok)
"#;

/// Those that survive the default promotions, and so may be variadic arguments, come first.
const SCALARS: [&str; 13] = [
    "int",
    "unsigned",
    "long",
    "pointer",
    "double",
    "long double",
    "__int128",
    "float",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "_Bool",
];
const PROMOTED: usize = 7;
/// Lane and lane count.
const VECTORS: [(&str, usize); 4] = [("float", 4), ("double", 2), ("short", 8), ("int", 2)];
const WIDE_VECTORS: [(&str, usize); 5] = [("float", 8), ("double", 4), ("short", 16), ("long", 4), ("int", 16)];
const CLANG_LANES: [&str; 6] = ["char", "short", "int", "long", "float", "double"];
const CLANG_COUNTS: [usize; 8] = [2, 3, 3, 5, 6, 7, 8, 12];

#[derive(clap::Args)]
pub struct Options {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many seeds to try, each with 50 signatures
    #[arg(long, default_value_t = 10)]
    count: u64,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let toolchain = Toolchain::install(workspace)?;
    let seeds: Vec<u64> = (options.seed..options.seed + options.count).collect();
    workspace.parallel(&seeds, |&seed| {
        let (platform, folder) = (workspace.platform, workspace.prepared("abi")?.join(seed.to_string()));
        fs::create_dir_all(&folder)?;
        let (is_clang, is_native) = (seed % 2 == 0, platform == Platform::Native);
        let (has_avx, is_homogeneous) = (seed % 4 >= 2 && is_native, seed % 4 >= 2 && !is_native);
        let march = match (is_native, has_avx) {
            (false, _) => "-march=armv8-a",
            (true, true) => "-march=x86-64-v3",
            (true, false) => "-march=x86-64",
        };
        let [callers, callees] = generate(seed, is_clang, has_avx, is_homogeneous);
        fs::write(folder.join("callers.c"), callers)?;
        fs::write(folder.join("callees.c"), callees)?;
        for (ours, theirs) in [("callers.c", "callees.c"), ("callees.c", "callers.c")] {
            let mut other = if is_clang { command!(CLANG) } else { platform.gnu("gcc") };
            other.args(platform.target_option().filter(|_| is_clang));
            other.args(["-w", "-Wno-psabi", march, "-c", theirs, "-o", "other.o"]).current_dir(&folder).succeed()?;
            for level in ["-O0", "-O2"] {
                let mut heddle = toolchain.command("heddle-cc", &folder);
                heddle.args(platform.target_option()).args(["-w", march, level, ours, "other.o"]).succeed()?;
                let run = platform.run(folder.join("a.out")).attempt(10)?;
                let place = folder.join(ours);
                ensure!(run.status.success(), "{} at {level}: {}\n{}", place.display(), run.status, run.stdout);
            }
        }
        Ok(fs::remove_dir_all(folder)?)
    })?;
    println!("ok: {} signatures, each way at -O0 and -O2", seeds.len() * SIGNATURES_PER_SEED);
    Ok(())
}

/// A C type, and one value of it.
struct Sample {
    ty: String,
    /// The path to each scalar that has a value, with that value.
    leaves: Vec<(String, String)>,
}

impl Sample {
    fn fill(&self, name: &str) -> String {
        let leaves = self.leaves.iter().map(|(path, value)| format!(" {name}{path} = {value};"));
        format!("    {} {name};{}\n", self.ty, leaves.collect::<String>())
    }

    fn check(&self, name: &str) -> String {
        self.leaves.iter().map(|(path, value)| format!("    CHECK({name}{path} == {value});\n")).collect()
    }
}

struct Generator {
    random: Rng,
    has_odd_vectors: bool,
    has_wide_vectors: bool,
    is_homogeneous: bool,
    definitions: Vec<String>,
}

impl Generator {
    fn literal(&mut self, ty: &str) -> String {
        let (high, low) = (self.random.i64(..), self.random.u64(..));
        match ty {
            "__int128" => format!("({high} * ((__int128)1 << 64) + {low}u)"),
            "long double" => format!("{high}.0L / 8"),
            "float" | "double" => format!("({ty}){high} / 8"),
            "_Float16" => format!("({ty}){}", high % 2000),
            "_Bool" => (low & 1).to_string(),
            _ => format!("({ty}){low}u"),
        }
    }

    fn vector(&mut self) -> (&'static str, usize) {
        if self.has_wide_vectors && self.random.u32(..3) != 0 {
            return WIDE_VECTORS[self.random.usize(..WIDE_VECTORS.len())];
        }
        if !self.has_odd_vectors {
            return VECTORS[self.random.usize(..VECTORS.len())];
        }
        (CLANG_LANES[self.random.usize(..CLANG_LANES.len())], CLANG_COUNTS[self.random.usize(..CLANG_COUNTS.len())])
    }

    /// Aggregates nest at most `depth` deep.
    fn sample(&mut self, depth: u32, scalars: &[&str]) -> Sample {
        match self.random.u32(..if depth > 0 { 10 } else { 6 }) {
            0..5 => {
                let ty = scalars[self.random.usize(..scalars.len())];
                Sample { ty: ty.into(), leaves: vec![(String::new(), self.literal(ty))] }
            }
            5 => {
                let (lane, lanes) = self.vector();
                let ty = format!("vector{}", self.definitions.len());
                let shape = if self.has_odd_vectors {
                    format!("ext_vector_type({lanes})")
                } else {
                    format!("vector_size({lanes} * sizeof({lane}))")
                };
                self.definitions.push(format!("typedef {lane} {ty} __attribute__(({shape}));\n"));
                Sample { ty, leaves: (0..lanes).map(|index| (format!("[{index}]"), self.literal(lane))).collect() }
            }
            6..9 => self.aggregate("struct", depth - 1),
            _ => self.aggregate("union", depth - 1),
        }
    }

    fn aggregate(&mut self, keyword: &str, depth: u32) -> Sample {
        let count = self.random.usize(1..=3);
        let active = self.random.usize(..count);
        let (mut members, mut leaves) = (String::new(), Vec::new());
        let float = ["float", "double", "long double", "_Float16"].get(if self.is_homogeneous {
            self.random.usize(..5)
        } else {
            4
        });
        for index in 0..count {
            let member = match float {
                Some(&float) => Sample { ty: float.into(), leaves: vec![(String::new(), self.literal(float))] },
                None => self.sample(depth, &SCALARS),
            };
            let elements = if self.random.u32(..6) == 0 { vec!["[0]", "[1]", "[2]"] } else { vec![""] };
            let _ = write!(members, " {} m{index}{};", member.ty, if elements.len() > 1 { "[3]" } else { "" });
            for element in elements.iter().filter(|_| keyword == "struct" || index == active) {
                leaves.extend(
                    member.leaves.iter().map(|(path, value)| (format!(".m{index}{element}{path}"), value.clone())),
                );
            }
        }
        let ty = format!("{keyword} t{}", self.definitions.len());
        self.definitions.push(format!("{ty} {{{members} }};\n"));
        Sample { ty, leaves }
    }

    /// A caller, and the function that it calls.
    fn pair(&mut self, number: usize, is_clang: bool, has_avx: bool) -> [String; 2] {
        let fixed = self.random.usize(1..=12);
        let variadic = if self.random.u32(..3) == 0 { self.random.usize(1..=10) } else { 0 };
        // With a result that LLVM puts in memory, clang's own calls and `va_arg`s disagree.
        self.has_odd_vectors = is_clang && !has_avx && variadic == 0;
        self.has_wide_vectors = has_avx && variadic == 0;
        let result = self.sample(2, &SCALARS);
        // `va_start` may not follow an argument that promotion would change.
        let scalars = |index| if variadic > 0 && index + 1 >= fixed { &SCALARS[..PROMOTED] } else { &SCALARS[..] };
        let arguments: Vec<_> =
            (0..fixed + variadic).map(|index| (format!("a{index}"), self.sample(2, scalars(index)))).collect();

        let parameters = arguments[..fixed].iter().map(|(name, sample)| format!("{} {name}", sample.ty));
        let parameters: Vec<String> = parameters.chain((variadic > 0).then(|| "...".into())).collect();
        let head = format!("{} callee{number}({})", result.ty, parameters.join(", "));
        let (mut caller, mut callee) = (format!("{head};\nvoid caller{number}(void) {{\n"), format!("{head} {{\n"));
        if variadic > 0 {
            let _ = writeln!(callee, "    va_list list;\n    va_start(list, a{});", fixed - 1);
        }
        for (index, (name, sample)) in arguments.iter().enumerate() {
            caller += &sample.fill(name);
            if index >= fixed {
                let _ = writeln!(callee, "    {0} {name} = va_arg(list, {0});", sample.ty);
            }
            callee += &sample.check(name);
        }
        let names: Vec<&str> = arguments.iter().map(|(name, _)| &**name).collect();
        let _ = writeln!(caller, "    {} result = callee{number}({});", result.ty, names.join(", "));
        [caller + &result.check("result") + "}\n", callee + &result.fill("result") + "    return result;\n}\n"]
    }
}

fn generate(seed: u64, is_clang: bool, has_avx: bool, is_homogeneous: bool) -> [String; 2] {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        has_odd_vectors: false,
        has_wide_vectors: false,
        is_homogeneous,
        definitions: Vec::new(),
    };
    let pairs: Vec<[String; 2]> =
        (0..SIGNATURES_PER_SEED).map(|number| generator.pair(number, is_clang, has_avx)).collect();
    let [callers, callees] = [0, 1].map(|side| {
        PRELUDE.to_owned()
            + &generator.definitions.concat()
            + &pairs.iter().map(|pair| &*pair[side]).collect::<String>()
    });
    let calls: String = (0..SIGNATURES_PER_SEED).map(|number| format!("    caller{number}();\n")).collect();
    [format!("{callers}int failures;\nint main(void) {{\n{calls}    return failures != 0;\n}}\n"), callees]
}
