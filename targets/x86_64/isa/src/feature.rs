//! The extensions of the instruction set.

use crate::text::same_bytes;

macro_rules! features {
    ($($feature:ident $name:literal)*) => {
        /// What a processor must have to run an instruction.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Feature {
            $($feature,)*
        }

        const NAMES: &[(Feature, &str)] = &[$((Feature::$feature, $name),)*];
    };
}

features! {
    Base "base" X87 "x87" Mmx "mmx" Fxsr "fxsr" Sse "sse" Sse2 "sse2"
    Sse3 "sse3" Ssse3 "ssse3" Sse41 "sse4.1" Sse42 "sse4.2" Crc32 "crc32" Popcnt "popcnt" Cx16 "cx16" Sahf "sahf"
    Avx "avx" Avx2 "avx2" Fma "fma" F16c "f16c" Bmi "bmi" Bmi2 "bmi2" Lzcnt "lzcnt" Movbe "movbe" Xsave "xsave"
    Adx "adx" Aes "aes" Pclmul "pclmul" Sha "sha" Gfni "gfni" Vaes "vaes" Vpclmulqdq "vpclmulqdq"
    Rdrnd "rdrnd" Rdseed "rdseed" Rdpid "rdpid" Fsgsbase "fsgsbase" Invpcid "invpcid" Serialize "serialize"
    Prfchw "prfchw" Clflushopt "clflushopt" Clwb "clwb" Cldemote "cldemote" Clzero "clzero" Movdiri "movdiri"
    Movdir64b "movdir64b" Mwaitx "mwaitx" Waitpkg "waitpkg" Xsaveopt "xsaveopt" Xsavec "xsavec" Xsaves "xsaves"
    Rtm "rtm" Shstk "shstk" Pku "pku"
}

impl Feature {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(feature, _)| feature)
    }

    /// As in the `target-features` of LLVM IR.
    pub const fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub const fn from_name(name: &[u8]) -> Option<Self> {
        let mut rest = NAMES;
        while let [(feature, known), after @ ..] = rest {
            if known.len() == name.len() && same_bytes(known.as_bytes(), name) {
                return Some(*feature);
            }
            rest = after;
        }
        None
    }
}
