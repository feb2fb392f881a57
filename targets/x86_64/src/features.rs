//! The processor's features beyond SSE2 that a function may count on, as far as they change what is correct.

use heddle_plugin::Function;

/// The processors without `cmpxchg16b`, and the others without AVX, by LLVM's names.
const WITHOUT_CX16: [&str; 7] = ["", "generic", "x86-64", "k8", "opteron", "athlon64", "athlon-fx"];
const WITHOUT_AVX: [&str; 20] = [
    "x86-64-v2",
    "nocona",
    "core2",
    "penryn",
    "bonnell",
    "atom",
    "silvermont",
    "slm",
    "goldmont",
    "goldmont-plus",
    "tremont",
    "nehalem",
    "corei7",
    "westmere",
    "k8-sse3",
    "opteron-sse3",
    "athlon64-sse3",
    "amdfam10",
    "barcelona",
    "btver1",
];
/// The features that imply AVX start so.
const IMPLY_AVX: [&str; 9] = ["avx", "fma", "f16c", "xop", "vaes", "vpclmulqdq", "sha512", "sm3", "sm4"];

#[derive(Clone, Copy)]
pub struct Features {
    pub cx16: bool,
    pub avx: bool,
    /// Only if the features name it, as clang's always do.
    pub avx512: bool,
}

impl Features {
    pub fn of(function: &Function<'_>) -> Self {
        let attribute = |key| function.signature().attribute(key).unwrap_or_default();
        let cpu = attribute("target-cpu");
        let cx16 = !WITHOUT_CX16.contains(&cpu);
        let mut features = Self { cx16, avx: cx16 && !WITHOUT_AVX.contains(&cpu), avx512: false };
        for feature in attribute("target-features").split(',') {
            match feature.split_at_checked(1) {
                Some((sign, "cx16")) => features.cx16 = sign == "+",
                Some(("-", "avx")) => (features.avx, features.avx512) = (false, false),
                Some(("+", name)) => {
                    features.avx |= IMPLY_AVX.iter().any(|start| name.starts_with(start));
                    features.avx512 |= name.starts_with("avx512") || name.starts_with("avx10");
                }
                _ => {}
            }
        }
        features
    }
}
