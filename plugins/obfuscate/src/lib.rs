//! Makes code hard to follow, in a way that a seed decides. A function annotated `no_obfuscate` is left alone.

#![forbid(unsafe_code)]

mod clone;
mod flatten;
mod substitute;

use fastrand::Rng;
use heddle_plugin::{Attributes, Function, Pass, Stage};

heddle_plugin::export!([Pass::new("obfuscate", obfuscate)
    .help("Clones blocks, disguises arithmetic and flattens control flow")
    .integer_option("seed", 0, "The same seed gives the same code")
    .integer_option("clone", 30, "The percentage of blocks with several predecessors to clone")
    .integer_option("substitute", 50, "The percentage of additions, subtractions and bit operations to disguise")
    .flag_option("flatten", true, "Send every branch through one dispatcher")
    // After the passes that would see through it.
    .stage(Stage::Late)
    .after("simplify-late")
    .after("gcm")
    .cacheable()]);

fn obfuscate(function: &mut Function) {
    let is_exempt = function.symbol_annotations(function.symbol()).any(|text| text == "no_obfuscate");
    if is_exempt || function.signature().attributes().contains(Attributes::NAKED) {
        return;
    }
    // Each function has its own generator, so the result does not depend on the order in which threads take them.
    let mix = |seed: u64, byte: u8| Rng::with_seed(seed ^ u64::from(byte)).u64(..);
    let random = &mut Rng::with_seed(function.name().bytes().fold(mix(function.option("seed"), 0), mix));
    clone::run(function, random, function.option("clone"));
    substitute::run(function, random, function.option("substitute"));
    if function.option("flatten") {
        flatten::run(function, random);
    }
}

fn by_chance(random: &mut Rng, percent: u64) -> bool {
    random.u64(..100) < percent
}
