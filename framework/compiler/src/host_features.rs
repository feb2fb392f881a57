//! What this processor has, for code that is built in memory.

use std::sync::LazyLock;

use heddle_ir::ModuleFlag;

/// The module flag that gives its features to each function that names no processor and no features. Flags are part
/// of the cache's keys.
pub fn host_features() -> Option<ModuleFlag> {
    /// LLVM's number for a flag on which merged modules must agree.
    const MUST_AGREE: u32 = 1;
    static NAMES: LazyLock<String> = LazyLock::new(|| {
        detected().filter(|(_, is_present)| *is_present).map(|(name, _)| name).collect::<Vec<_>>().join(",")
    });
    (!NAMES.is_empty()).then(|| ModuleFlag {
        behaviour: MUST_AGREE,
        key: "heddle.host-features".into(),
        value: NAMES.clone(),
        is_number: false,
    })
}

/// As `target-features` lists them. AVX-512 is left out, since it would only change where vectors are passed.
#[cfg(target_arch = "x86_64")]
fn detected() -> impl Iterator<Item = (&'static str, bool)> {
    macro_rules! detect {
        ([$($name:tt)*] $($renamed:tt = $llvm:literal)*) => {
            [$((concat!("+", $name), is_x86_feature_detected!($name)),)* $((concat!("+", $llvm), is_x86_feature_detected!($renamed)),)*]
        };
    }
    detect!(
        ["sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "avx" "avx2" "fma" "f16c" "bmi2" "lzcnt" "movbe" "xsave" "adx" "aes"
        "sha" "gfni" "vaes" "vpclmulqdq" "rdseed"]
        "bmi1" = "bmi" "cmpxchg16b" = "cx16" "pclmulqdq" = "pclmul" "rdrand" = "rdrnd"
    )
    .into_iter()
}

#[cfg(target_arch = "aarch64")]
fn detected() -> impl Iterator<Item = (&'static str, bool)> {
    use std::arch::is_aarch64_feature_detected;
    [("+lse", is_aarch64_feature_detected!("lse")), ("+rcpc", is_aarch64_feature_detected!("rcpc"))].into_iter()
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn detected() -> impl Iterator<Item = (&'static str, bool)> {
    std::iter::empty()
}
