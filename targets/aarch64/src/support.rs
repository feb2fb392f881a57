//! This back end's rows of the closed lists. The host refuses what is neither here nor in its own table.

use heddle_plugin::target::HOOKS;
use heddle_plugin::{Pass, Subject};

#[rustfmt::skip]
const ACCEPTED: &[(Subject, &str)] = &[
    // Protection. A guarded control stack asks nothing of code that returns as it was called.
    (Subject::FunctionAttribute,
        "ssp, sspreq, sspstrong, stack-protector-buffer-size, probe-stack=inline-asm, stack-probe-size,
         zero-call-used-regs, branch-target-enforcement, sign-return-address=none, sign-return-address=non-leaf,
         sign-return-address=all, sign-return-address-key=a_key, guarded-control-stack"),
    // Frames, calls and diagnostics. There is no red zone.
    (Subject::FunctionAttribute,
        "alignstack, stackrealign, frame-pointer, no-realign-stack, noredzone, disable-tail-calls, no-jump-tables,
         naked, nonlazybind, trap-func-name, dontcall-error, dontcall-warn, warn-stack-size"),
    // Hooks.
    (Subject::FunctionAttribute,
        "patchable-function-entry, patchable-function-prefix, patchable-function-entry-section, func_sanitize,
         heddle-entry, heddle-exit, instrument-function-*"),
    // Only the features count, and not the processor's name.
    (Subject::FunctionAttribute, "target-cpu, noimplicitfloat, fmv-features"),
    (Subject::Convention, "fastcc, coldcc, preserve_mostcc"),
    (Subject::ModuleFlag,
        "RtLibUseGOT, frame-pointer, probe-stack=inline-asm, stack-probe-size, stack-protector-guard,
         stack-protector-guard-reg, stack-protector-guard-offset, stack-protector-guard-symbol,
         branch-target-enforcement, guarded-control-stack, sign-return-address, sign-return-address-all,
         sign-return-address-with-bkey=0, branch-protection-pauth-lr=0, ptrauth-elf-got=0, ptrauth-sign-personality=0"),

    // Without these, floats are refused where they stand.
    (Subject::TargetFeature, "fp-armv8, neon"),
    (Subject::TargetFeature,
        "reserve-x9, reserve-x10, reserve-x11, reserve-x12, reserve-x13, reserve-x18, reserve-x19, reserve-x20,
         reserve-x21, reserve-x22, reserve-x23, reserve-x24, reserve-x25, reserve-x26, reserve-x27"),
    // Leave to use more instructions. An intrinsic that is not selected, or a scalable vector, is refused where it stands.
    (Subject::TargetFeature,
        "v8*, v9*, aes, altnzcv, am, amvs, bf16, brbe, bti, ccdp, ccidx, ccpp, chk, clrbhb, cmpbr, complxnum, cpa, crc,
         crypto, cssc, d128, dit, dotprod, ecv, el2vmsa, el3, ete, f32mm, f64mm, f8f*, faminmax, fgt, flagm, fmv, fp16fml,
         fp8*, fpac, fprcvt, fptoint, fullfp16, gcs, hbc, hcx, i8mm, ite, jsconv, lor, ls64, lse, lse128, lse2, lsfe, lsui,
         lut, mec, mops, mpam, mte, nmi, nv, occmo, pan, pan-rwv, pauth, pauth-lr, pcdphint, perfmon, pops, predres,
         prfm-slc-target, rand, ras, rasv2, rcpc*, rdm, rme, sb, sel2, sha2, sha3, sm4, sme*, spe, spe-eef, specres2,
         specrestrict, ssbs, ssve-*, sve*, the, tlb-rmi, tlbiw, tme, tracev8.4, trbe, uaops, vh, wfxt, xs"),
    // Tuning. The loops that `outline-atomics` would call are written in place.
    (Subject::TargetFeature,
        "outline-atomics, addr-lsl-*, alu-lsl-fast, arith-*, balance-fp-ops, enable-select-opt, fuse-*,
         predictable-select-expensive, slow-*, use-*, zcm*, zcz*, no-bti-at-return-twice"),
    // What is never done anyway.
    (Subject::TargetFeature, "-strict-align, -fix-cortex-a53-835769, -harden-sls-*, -tagged-globals, +execute-only"),
];

pub fn declare(target: Pass) -> Pass {
    ACCEPTED.iter().fold(target.capability(HOOKS), |target, &(subject, names)| target.accepts(subject, names))
}
