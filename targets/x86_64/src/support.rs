//! This back end's rows of the closed lists. The host refuses what is neither here nor in its own table.

use heddle_plugin::target::{HOOKS, OWN_SIGNATURES};
use heddle_plugin::{Pass, Subject};

#[rustfmt::skip]
const ACCEPTED: &[(Subject, &str)] = &[
    // Protection.
    (Subject::FunctionAttribute,
        "ssp, sspreq, sspstrong, stack-protector-buffer-size, probe-stack=inline-asm, probe-stack=__rust_probestack,
         stack-probe-size, nocf_check, zero-call-used-regs"),
    // Frames, calls and diagnostics.
    (Subject::FunctionAttribute,
        "alignstack, stackrealign, frame-pointer, no-realign-stack, noredzone, disable-tail-calls, no-jump-tables,
         naked, nonlazybind, trap-func-name, dontcall-error, dontcall-warn, warn-stack-size,
         no_caller_saved_registers"),
    // Hooks.
    (Subject::FunctionAttribute,
        "patchable-function-entry, patchable-function-prefix, patchable-function-entry-section, fentry-call, func_sanitize,
         heddle-entry, heddle-exit, instrument-function-*"),
    // A processor that `features.rs` does not know runs the baseline.
    (Subject::FunctionAttribute, "target-cpu, noimplicitfloat"),
    (Subject::Convention, "fastcc, coldcc, x86_64_sysvcc, preserve_mostcc, preserve_allcc, preserve_nonecc, win64cc"),
    (Subject::ModuleFlag,
        "RtLibUseGOT, cf-protection-branch, frame-pointer, override-stack-alignment, probe-stack=inline-asm,
         stack-probe-size, stack-protector-guard, stack-protector-guard-reg, stack-protector-guard-offset,
         stack-protector-guard-symbol"),

    // The baseline, which cannot be taken away.
    (Subject::TargetFeature, "+64bit, +64bit-mode, +cmov"),
    // Without these, floats are refused where they stand.
    (Subject::TargetFeature, "sse, sse2, x87"),
    (Subject::TargetFeature, "cx16"),
    // Leave to use more instructions. An intrinsic that is not selected, or a vector that would be passed in a register of
    // AVX-512, is refused where it stands.
    (Subject::TargetFeature,
        "3dnow, 3dnowa, adx, aes, amx-*, avx, avx2, avx10.*, avx512*, avxifma, avxneconvert, avxvnni*, bmi, bmi2, ccmp, cf,
         cldemote, clflushopt, clwb, clzero, cmpccxadd, crc32, cx8, egpr, enqcmd, evex512, f16c, fma, fma4, fsgsbase, fxsr,
         gfni, hreset, inline-asm-use-gpr32, invpcid, kl, lwp, lzcnt, mmx, movbe, movdir64b, movdiri, movrs, mwaitx, ndd, nf,
         nopl, pclmul, pconfig, pku, popcnt, ppx, prefetchi, prefetchwt1, prfchw, ptwrite, push2pop2, raoint, rdpid, rdpru,
         rdrnd, rdseed, rtm, sahf, serialize, sgx, sha, sha512, shstk, sm3, sm4, sse3, sse4.1, sse4.2, sse4a,
         sse-unaligned-mem, ssse3, tbm, tsxldtrk, uintr, usermsr, vaes, vpclmulqdq, waitpkg, wbnoinvd, widekl, xop, xsave*,
         zu"),
    // Tuning.
    (Subject::TargetFeature,
        "allow-light-256-bit, branch-hint, branchfusion, ermsb, false-deps-*, fast-*, faster-shift-than-shuffle, fsrm,
         idivl-to-divb, idivq-to-divl, lea-sp, lea-uses-ag, macrofusion, no-bypass-delay*, pad-short-functions, prefer-*,
         sbb-dep-breaking, slow-*, tuning-*, use-glm-div-sqrt-costs, use-slm-arith-costs, vzeroupper"),
    // What is never done anyway.
    (Subject::TargetFeature,
        "-16bit-mode, -32bit-mode, -harden-sls-*, -lvi-*, -retpoline*, -seses, -soft-float, -tagged-globals"),
];

pub fn declare(target: Pass) -> Pass {
    ACCEPTED.iter().fold(target.capability(HOOKS).capability(OWN_SIGNATURES), |target, &(subject, names)| {
        target.accepts(subject, names)
    })
}
