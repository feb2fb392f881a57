//! Code for processors beyond the baseline, against clang's code for the same C.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::selection::disassemble;
use crate::support::{Finish, LEVELS, Scratch, case, heddle};

/// Flags for clang. Fails unless this processor has the features.
macro_rules! needing {
    ($($feature:tt)*) => {{
        $(assert!(is_x86_feature_detected!($feature), "THIS TEST NEEDS A PROCESSOR WITH `{}`", $feature);)*
        vec![$(concat!("-m", $feature)),*]
    }};
}

fn v3() -> Vec<&'static str> {
    needing!("avx2" "fma" "f16c" "bmi2" "lzcnt").into_iter().chain(["-march=x86-64-v3", "-mrdrnd"]).collect()
}

/// Many processors that have all the rest lack SHA. There its code is only read, and the test says so.
fn ciphers() -> Vec<&'static str> {
    let has_sha = is_x86_feature_detected!("sha");
    if !has_sha {
        // The harness would hide what `eprintln!` writes.
        std::io::stderr().write_all(b"NOT RUN: the intrinsics of SHA, which this processor lacks\n").unwrap();
    }
    needing!("aes").into_iter().chain(["-mpclmul"]).chain(has_sha.then_some("-msha")).collect()
}

fn clang(source: &Path, flags: &[&str], output: PathBuf) -> PathBuf {
    let common = ["-w", "-fwrapv", "-fno-math-errno", "-ffp-contract=off", "-fno-strict-aliasing"];
    Command::new("clang-22").arg(source).args(common).args(flags).arg("-o").arg(&output).succeed();
    output
}

fn module_of(scratch: &Scratch, source: &Path, flags: &[&str]) -> PathBuf {
    let unoptimized = ["-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
    clang(source, &[flags, &unoptimized].concat(), scratch.path("module.ll"))
}

fn agrees_with_clang(name: &str, flags: &[&str]) {
    let (scratch, source) = (Scratch::new(), case(&format!("features/{name}")));
    let module = module_of(&scratch, &source, flags);
    let expected = Command::new(clang(&module, &["-lm"], scratch.path("expected"))).succeed();
    assert!(expected.lines().count() > 50);
    for level in LEVELS {
        let printed = scratch.build(&module, &[level]).succeed();
        let wrong: Vec<_> = printed.lines().zip(expected.lines()).filter(|(ours, theirs)| ours != theirs).collect();
        assert!(printed == expected, "at {level}: {wrong:#?}");
    }
}

#[test]
fn intrinsics_in_their_sse_forms() {
    agrees_with_clang("intrinsics.c", &[needing!("sse4.2"), ciphers()].concat());
}

#[test]
fn intrinsics_in_their_vex_forms() {
    agrees_with_clang("intrinsics.c", &[v3(), ciphers()].concat());
}

#[test]
fn operations_with_sse4() {
    agrees_with_clang("operations.c", &[needing!("sse4.2"), vec!["-DBYTES=32"]].concat());
}

#[test]
fn operations_with_avx() {
    agrees_with_clang("operations.c", &[needing!("avx"), vec!["-DBYTES=32"]].concat());
}

#[test]
fn operations_with_avx2() {
    for size in ["-DBYTES=32", "-DBYTES=64"] {
        agrees_with_clang("operations.c", &[v3(), vec![size]].concat());
    }
}

#[test]
fn scalar_operations_with_and_without_features() {
    agrees_with_clang("scalars.c", &[]);
    agrees_with_clang("scalars.c", &v3());
}

#[test]
fn strict_floating_point() {
    agrees_with_clang("strict.c", &[]);
    agrees_with_clang("strict.c", &v3());
}

#[test]
fn strict_floating_point_is_read_from_bitcode_and_written_back() {
    let scratch = Scratch::new();
    let source = "int main(void) { volatile double x = 1; __builtin_set_flt_rounds(2); return !(x / 3 * 3 > 1); }";
    let flags = ["-frounding-math", "-c", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes"];
    let (bitcode, text) =
        (clang(&scratch.write("source.c", source), &flags, scratch.path("a.bc")), scratch.path("a.ll"));
    scratch.build(&bitcode, &["-O2"]).succeed();
    heddle(["opt", "-O2", "-o"]).arg(&text).arg(bitcode).succeed();
    Command::new(clang(&text, &["-O2"], scratch.path("by-clang"))).succeed();
}

#[test]
fn ordinary_code_gets_the_instructions_of_its_features() {
    let source = "typedef unsigned long word;
        word high(word a, word b) { return (unsigned __int128)a * b >> 64; }
        word mix(word *p, word a, int n) {
            p[1] = __builtin_bswap64(a << 7 | a >> 57), p[2] = a & ~p[3], p[4] = a & (a - 1), p[5] = a >> 3 & 0xffffffffff;
            return __builtin_bswap64(*p) & ((1ul << n) - 1);
        }
        double fused(double a, double b, double c) { double product = a * b; return __builtin_floor(c - product); }
        void copy(char *to, char *from) { __builtin_memcpy(to, from, 96); }";
    let marks = ["mulx", "rorx", "movbe", "andn", "blsr", "bextr", "bzhi", "vfnmadd", "vroundsd", "ymm", "vzeroupper"];
    for (processor, count) in [("-march=x86-64", 0), ("-march=x86-64-v3", marks.len())] {
        let listing = listing(source, &[processor, "-ffp-contract=fast"]).unwrap();
        let found: Vec<_> = marks.into_iter().filter(|mark| listing.contains(&format!(" {mark}"))).collect();
        assert_eq!(found, marks[..count], "{processor}:\n{listing}");
    }
}

#[test]
fn vectors_and_conventions_cross_calls_as_with_clang() {
    let (scratch, source) = (Scratch::new(), case("features/calls.c"));
    let avx = needing!("avx")[0];
    for (ours, theirs) in [("-DCALLER", "-DCALLEE"), ("-DCALLEE", "-DCALLER")] {
        let (module, object) = (module_of(&scratch, &source, &[avx, ours]), scratch.path("ours.o"));
        for level in LEVELS {
            heddle(["compile", "--verify-each", level, "-o"]).arg(&object).arg(&module).succeed();
            let flags = [avx, theirs, "-O1", object.to_str().unwrap()];
            Command::new(clang(&source, &flags, scratch.path("program"))).succeed();
        }
    }
}

/// The instructions of all functions, or the error.
fn listing(source: &str, flags: &[&str]) -> Result<String, String> {
    let scratch = Scratch::new();
    let (module, object) = (module_of(&scratch, &scratch.write("source.c", source), flags), scratch.path("module.o"));
    let ended = heddle(["compile", "--verify-each", "-O2", "-o"]).arg(&object).arg(module).finish();
    if ended.status != Some(0) {
        return Err(ended.stderr);
    }
    Ok(disassemble(&object).into_iter().map(|function| function.1).collect())
}

const ORDINARY: &str = "
    struct block { long words[8]; };
    void copy(struct block *to, struct block *from) { to[0] = *from, to[1] = (struct block){0}; }
    long first(int count, ...) { __builtin_va_list list; __builtin_va_start(list, count); return __builtin_va_arg(list, long); }
    int bits(unsigned long x, int by) { return __builtin_popcountl(x << by) + __builtin_clzl(x); }
    void add(int *restrict a, int *restrict b) { for (long i = 0; i < 1024; i++) a[i] += b[i] * a[i]; }";

#[test]
fn a_function_uses_what_it_is_given_and_no_more() {
    let marks = ["xmm", "popcnt", "pmulld", "vmovups", "ymm", "vzeroupper", "lzcnt", "shlx"];
    for (flag, count) in [
        ("-mgeneral-regs-only", 0),
        ("-mno-sse", 0),
        ("-march=x86-64", 1),
        ("-march=x86-64-v2", 3),
        ("-mavx", 6),
        ("-march=x86-64-v3", 8),
    ] {
        let listing = listing(ORDINARY, &[flag]).unwrap();
        let found: Vec<_> = marks.into_iter().filter(|mark| listing.contains(mark)).collect();
        assert_eq!(found, marks[..count], "{flag}:\n{listing}");
    }
    let refusal = listing("void halve(double *x) { *x /= 3; }", &["-mno-sse"]).unwrap_err();
    assert!(refusal.contains("without SSE2"), "{refusal}");
}

/// Few processors have these, so they are only read.
#[test]
fn the_newer_ciphers_have_their_instructions() {
    let source = "#include <immintrin.h>
        __m256i mix(__m256i a, __m256i b) {
            a = _mm256_gf2p8affine_epi64_epi8(_mm256_gf2p8mul_epi8(a, b), b, 3);
            return _mm256_clmulepi64_epi128(_mm256_aesenc_epi128(a, b), b, 1);
        }
        __m128i digest(__m128i a, __m128i b) { return _mm_sha256rnds2_epu32(a, b, a); }
        void quarters(__m512i *a) { *a = _mm512_aesdec_epi128(_mm512_srli_epi64(a[0], 7), a[1]); }";
    let listing = listing(source, &["-march=icelake-client"]).unwrap();
    for wanted in ["vgf2p8affineqb ymm", "vgf2p8mulb ymm", "vaesenc ymm", "vpclmul", "sha256rnds2"] {
        assert!(listing.contains(wanted), "{wanted}:\n{listing}");
    }
    assert_eq!(listing.matches("vaesdec xmm").count(), 4, "{listing}");
}

#[test]
fn avx512_runs_in_pieces() {
    let source = "#include <immintrin.h>
        #define SAME(table, formula) _mm512_reduce_or_epi64(_mm512_ternarylogic_epi64(a, b, c, table) ^ (formula)) == 0
        int main(void) {
            volatile long seed = 0x123456789abcdef;
            __m512i a = (__m512i){1, 2, 3, 4, 5, 6, 7, 8} * seed, b = a * a, c = b * a;
            return !(SAME(0x96, a ^ b ^ c) && SAME(0xca, a & b | ~a & c) && SAME(0x0d, ~a & (b | ~c))
                && _mm512_srli_epi64(b, 9)[5] == (unsigned long)b[5] >> 9);
        }";
    let (scratch, _) = (Scratch::new(), v3());
    let module = module_of(&scratch, &scratch.write("source.c", source), &["-mavx512f"]);
    for level in LEVELS {
        scratch.build(&module, &[level]).succeed();
    }
}

/// Few processors have AVX-512, so the code is only read.
#[test]
fn vectors_of_512_bits_cross_calls_in_zmm() {
    let source = "typedef long v __attribute__((vector_size(64)));
        v other(double, v);
        v twice(int unused, float also, v a) { return other(1, a + a) + 1; }
        v ninth(v a, v b, v c, v d, v e, v f, v g, v h, v i) { return i; }";
    let listing = listing(source, &["-march=x86-64-v4"]).unwrap();
    let crossing = |line: &&str| line.contains("zmm") || line.contains("call") || line.trim() == "ret";
    let lines: Vec<_> =
        listing.lines().filter(crossing).map(|line| line.trim().split(" other").next().unwrap()).collect();
    let (join, part) = ("vinsertf64x4 zmm0, zmm0, ymm8, 1", "vextractf64x4 ymm8, zmm0, 1");
    assert_eq!(lines[..2], ["vextractf64x4 ymm9, zmm1, 1", "vinsertf64x4 zmm1, zmm1, ymm9, 1"], "{listing}");
    assert_eq!(lines[3..6], [part, join, "ret"], "{listing}");
    assert!(!listing.contains("vzeroupper") && listing.contains("+8]") && listing.contains("+40]"), "{listing}");
}

#[test]
fn an_intrinsic_needs_its_feature() {
    let scratch = Scratch::new();
    let module = "declare i32 @llvm.x86.bmi.pdep.32(i32, i32)
        define i32 @f(i32 %x) { %y = call i32 @llvm.x86.bmi.pdep.32(i32 %x, i32 5)\n ret i32 %y }";
    let ended =
        heddle(["compile", "-o"]).arg(scratch.path("module.o")).arg(scratch.write("module.ll", module)).exit_with(1);
    assert!(
        ended.stderr.contains("`llvm.x86.bmi.pdep.32` with these operands and target features"),
        "{}",
        ended.stderr
    );
}
