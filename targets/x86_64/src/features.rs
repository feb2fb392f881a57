//! What a function may count on the processor to have, from its `target-cpu` and `target-features`.

use std::cell::{Cell, RefCell};

use heddle_plugin::{Function, Signature};
pub use heddle_x86_isa::Feature;
use heddle_x86_isa::Feature::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Features(u64);

/// Not features of the table: they only tell which registers exist.
const AVX512: u64 = 1 << 63;
const UNKNOWN_PROCESSOR: u64 = 1 << 62;
/// `noimplicitfloat`: vector registers are only for what the program itself holds in them.
const NO_IMPLICIT_VECTORS: u64 = 1 << 61;
/// The function names no processor and no features.
const UNSTATED: u64 = 1 << 60;

const fn set(features: &[Feature]) -> u64 {
    match features {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u64 | set(rest),
    }
}

const V1: u64 = set(&[Base, X87, Mmx, Fxsr, Sse, Sse2]);
const CORE2: u64 = V1 | set(&[Cx16, Sahf, Sse3, Ssse3]);
const V2: u64 = CORE2 | set(&[Sse41, Sse42, Crc32, Popcnt]);
const SANDY_BRIDGE: u64 = V2 | set(&[Avx, Xsave, Pclmul]);
const V3: u64 = V2 | set(&[Avx, Avx2, Bmi, Bmi2, F16c, Fma, Lzcnt, Movbe, Xsave]);
const SKYLAKE: u64 = V3 | set(&[Adx, Aes, Pclmul, Rdrnd, Rdseed]);
const ALDER_LAKE: u64 = SKYLAKE | set(&[Gfni, Sha, Vaes, Vpclmulqdq]);

/// By LLVM's names. rustc names only the processor, where clang lists every feature as well.
#[rustfmt::skip]
const PROCESSORS: &[(u64, &str)] = &[
    (V1, " generic x86-64 k8 opteron athlon64 athlon-fx"),
    (V1 | set(&[Cx16, Sse3]), "nocona k8-sse3 opteron-sse3 athlon64-sse3"),
    (V1 | set(&[Cx16, Sse3, Lzcnt, Popcnt]), "amdfam10 barcelona"),
    (CORE2, "core2 bonnell atom"),
    (CORE2 | set(&[Lzcnt, Popcnt]), "btver1"),
    (CORE2 | set(&[Sse41]), "penryn"),
    (V2, "x86-64-v2 nehalem corei7"),
    (V2 | set(&[Pclmul]), "westmere silvermont slm"),
    (V2 | set(&[Aes, Pclmul, Rdrnd, Rdseed, Sha]), "goldmont goldmont-plus tremont"),
    (SANDY_BRIDGE, "sandybridge corei7-avx"),
    (SANDY_BRIDGE | set(&[F16c, Rdrnd]), "ivybridge core-avx-i"),
    (SANDY_BRIDGE | set(&[Aes, Lzcnt]), "bdver1"),
    (SANDY_BRIDGE | set(&[Aes, Bmi, F16c, Lzcnt]), "btver2"),
    (SANDY_BRIDGE | set(&[Aes, Bmi, F16c, Fma, Lzcnt]), "bdver2 bdver3"),
    (V3, "x86-64-v3"),
    (V3 | set(&[Pclmul, Rdrnd]), "haswell core-avx2"),
    (V3 | set(&[Aes, Pclmul, Rdrnd]), "bdver4"),
    (V3 | set(&[Adx, Pclmul, Rdrnd, Rdseed]), "broadwell"),
    (SKYLAKE, "skylake"),
    (SKYLAKE | set(&[Sha]), "znver1 znver2"),
    (SKYLAKE | set(&[Sha, Vaes, Vpclmulqdq]), "znver3"),
    (ALDER_LAKE, "alderlake raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake wildcatlake gracemont"),
    (ALDER_LAKE, "sierraforest grandridge clearwaterforest"),
    (V3 | AVX512, "x86-64-v4"),
    (SKYLAKE | AVX512, "knl knm skylake-avx512 skx cascadelake cooperlake"),
    (SKYLAKE | AVX512 | set(&[Sha]), "cannonlake"),
    (ALDER_LAKE | AVX512, "icelake-client icelake-server rocketlake tigerlake sapphirerapids emeraldrapids"),
    (ALDER_LAKE | AVX512, "graniterapids graniterapids-d diamondrapids novalake znver4 znver5"),
];

/// Each feature with those that it builds on, which all stand later in the list.
const IMPLIED: &[(u64, u64)] = &[
    (AVX512, set(&[Avx2, Fma, F16c])),
    (set(&[Vaes]), set(&[Aes, Avx2])),
    (set(&[Vpclmulqdq]), set(&[Pclmul, Avx])),
    (set(&[Avx2, Fma, F16c]), set(&[Avx])),
    (set(&[Avx]), set(&[Sse42])),
    (set(&[Sse42]), set(&[Sse41])),
    (set(&[Sse41]), set(&[Ssse3])),
    (set(&[Ssse3]), set(&[Sse3])),
    (set(&[Sse3, Aes, Pclmul, Sha, Gfni]), set(&[Sse2])),
    (set(&[Sse2]), set(&[Sse])),
];

impl Features {
    /// The first x86-64 processors.
    pub const BASELINE: Self = Self(V1);
    /// What kernels are compiled for.
    pub const AVX2_AND_FMA: Self = Self(V2 | set(&[Avx, Avx2, Fma]));
    #[cfg(test)]
    pub const V3: Self = Self(V3);

    #[inline]
    pub fn of(function: &Function<'_>) -> Self {
        // The functions of a module nearly all have the same attributes.
        thread_local!(static LAST: Cell<Option<(u64, Signature, Features)>> = const { Cell::new(None) });
        let signature = function.signature();
        let features = match LAST.get().filter(|last| last.0 == function.compilation()) {
            Some((_, last, features)) if last == signature || last.has_named_attributes_of(signature) => features,
            _ => {
                let [processor, changes] = ["target-cpu", "target-features"].map(|key| signature.attribute(key));
                let Self(bits) = Self::parse(processor.unwrap_or_default(), changes.unwrap_or_default());
                let unstated = if processor.or(changes).is_none() { UNSTATED } else { 0 };
                Self(bits | unstated | signature.attribute("noimplicitfloat").map_or(0, |_| NO_IMPLICIT_VECTORS))
            }
        };
        LAST.set(Some((function.compilation(), signature, features)));
        if features.0 & UNSTATED == 0 { features } else { Self(features.0 & !UNSTATED | Self::by_default(function).0) }
    }

    /// What the host gives a module that it has built in memory.
    fn by_default(function: &Function<'_>) -> Self {
        thread_local!(static LAST: RefCell<(String, Features)> = const { RefCell::new((String::new(), Features::BASELINE)) });
        let changes = function.flag_text("heddle.host-features").unwrap_or_default();
        LAST.with_borrow_mut(|last| {
            if last.0 != changes {
                *last = (changes.into(), Self::parse("", changes));
            }
            last.1
        })
    }

    fn parse(processor: &str, changes: &str) -> Self {
        let known = PROCESSORS.iter().find(|(_, names)| names.split(' ').any(|name| name == processor));
        let (mut bits, mut removed) = (known.map_or(V1 | set(&[Cx16]) | UNKNOWN_PROCESSOR, |known| known.0), 0);
        for change in changes.split(',') {
            match change.split_at_checked(1) {
                Some(("+", name)) => bits |= with_implied(named(name).unwrap_or_else(|| foundation_of(name))),
                Some(("-", name)) if let Some(feature) = named(name) => {
                    bits &= !with_dependents(feature);
                    removed |= feature;
                }
                _ => {}
            }
        }
        // LLVM grants these with SSE4.2, unless they are taken away by name.
        if bits & set(&[Sse42]) != 0 {
            bits |= set(&[Crc32, Popcnt]) & !removed;
        }
        Self(bits)
    }

    #[inline]
    pub const fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u64 & 1 != 0
    }

    #[inline]
    pub fn insert(&mut self, feature: Feature) {
        self.0 |= 1 << feature as u64;
    }

    /// One of these that `given` lacks.
    pub fn first_beyond(self, given: Self) -> Option<Feature> {
        Feature::all().find(|&feature| self.has(feature) && !given.has(feature))
    }

    /// Whether there is anything to select beyond the baseline's instructions.
    #[inline]
    pub const fn is_extended(self) -> bool {
        self.0 & !(V1 | set(&[Cx16, Sahf]) | NO_IMPLICIT_VECTORS) != 0
    }

    pub const fn has_avx512(self) -> bool {
        self.0 & AVX512 != 0
    }

    pub const fn may_have_avx512(self) -> bool {
        self.0 & (AVX512 | UNKNOWN_PROCESSOR) != 0
    }

    /// Whether other compilers may pass vectors in registers wider than SSE's.
    pub const fn may_have_avx(self) -> bool {
        self.has(Avx) || self.0 & UNKNOWN_PROCESSOR != 0
    }

    /// Whether the compiler may use vector registers of its own accord.
    #[inline]
    pub const fn allows_implicit_vectors(self) -> bool {
        self.has(Sse2) && self.0 & NO_IMPLICIT_VECTORS == 0
    }
}

/// See [`TargetInfo::shared_vector_bits`](heddle_plugin::TargetInfo::shared_vector_bits).
pub extern "C" fn shared_vector_bits(caller: Signature, callee: Signature) -> u32 {
    let [[our_processor, our_changes], [their_processor, their_changes]] =
        [caller, callee].map(|it| ["target-cpu", "target-features"].map(|key| it.attribute(key).unwrap_or_default()));
    let (ours, theirs) = (Features::parse(our_processor, our_changes), Features::parse(their_processor, their_changes));
    let is_ours = |change: &str| match change.strip_prefix('+') {
        Some(name) if named(name).is_none() => our_changes.split(',').any(|own| own == change),
        _ => true,
    };
    if theirs.0 & !ours.0 != 0 || ours.0 & UNKNOWN_PROCESSOR != 0 || !their_changes.split(',').all(is_ours) {
        return 0;
    }
    match Features(ours.0 & !theirs.0) {
        gained if gained.has(Sse) || gained.has(Sse2) => 0,
        gained if gained.has(Avx) => 128,
        gained if gained.has_avx512() => 256,
        _ => u32::MAX,
    }
}

fn named(name: &str) -> Option<u64> {
    if name == "avx512f" { Some(AVX512) } else { Feature::from_name(name.as_bytes()).map(|feature| set(&[feature])) }
}

/// What a feature that the table lacks builds on.
fn foundation_of(name: &str) -> u64 {
    match name {
        _ if name.starts_with("avx512") || name.starts_with("avx10") => AVX512,
        _ if name.starts_with("avx") => set(&[Avx2]),
        "sha512" | "sm4" => set(&[Avx2]),
        "fma4" | "xop" | "sm3" => set(&[Avx]),
        "sse4a" => set(&[Sse3]),
        _ => 0,
    }
}

fn with_implied(features: u64) -> u64 {
    IMPLIED.iter().fold(features, |all, &(dependents, needed)| if all & dependents != 0 { all | needed } else { all })
}

fn with_dependents(features: u64) -> u64 {
    IMPLIED.iter().rfold(features, |all, &(dependents, needed)| if all & needed != 0 { all | dependents } else { all })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_bring_what_they_need_and_leave_with_it() {
        assert_eq!(Features::parse("", ""), Features::BASELINE);
        let vaes = Features::parse("x86-64", "+vaes");
        assert!([Aes, Avx2, Avx, Sse3, Popcnt].iter().all(|&feature| vaes.has(feature)) && !vaes.has(Fma));
        let reduced = Features::parse("x86-64-v4", "-sse4.1,-avx512vl");
        assert!(![Sse42, Avx, Fma].iter().any(|&feature| reduced.has(feature)) && !reduced.has_avx512());
        assert!(reduced.has(Ssse3) && reduced.has(Bmi2));
        assert!(!Features::parse("x86-64", "-popcnt,+avx").has(Popcnt));
        assert!(Features::parse("x86-64-v4", "-avx512vl").has_avx512());
        let unknown = Features::parse("next-year", "");
        assert!(unknown.may_have_avx() && !unknown.has(Sse3));
    }
}
