//! AArch64, by Arm's ELF and System V ABIs.

use std::borrow::Cow;

use gimli::AArch64;
use heddle_aarch64_isa::relocation::{self, ELF_TYPES};
use heddle_aarch64_isa::{Word, Writeback, op};
use heddle_ir::Module;
use heddle_plugin::code::{EntryFrame, RelocKind};
use object::elf;

use super::{DynamicRelocations, Machine, PltEntry, Runtime, Started};

const FP: u8 = 29;
const LR: u8 = 30;
const SP: u8 = 31;

const NEUTRAL: [(RelocKind, elf::RelocationType); 6] = [
    (RelocKind::Relative64, elf::R_AARCH64_PREL64),
    (RelocKind::TlsOffset64, elf::R_AARCH64_TLS_DTPREL),
    // `R_AARCH64_PLT32`.
    (RelocKind::Call32, elf::RelocationType(314)),
    (RelocKind::Absolute32, elf::R_AARCH64_ABS32),
    (RelocKind::Absolute64, elf::R_AARCH64_ABS64),
    (RelocKind::Relative32, elf::R_AARCH64_PREL32),
];

const RELOCATIONS: [(RelocKind, elf::RelocationType); NEUTRAL.len() + ELF_TYPES.len()] = {
    let (mut all, mut at) = ([NEUTRAL[0]; _], 0);
    while at < all.len() {
        all[at] = match at.checked_sub(NEUTRAL.len()) {
            None => NEUTRAL[at],
            Some(own) => (ELF_TYPES[own].0, elf::RelocationType(ELF_TYPES[own].1)),
        };
        at += 1;
    }
    all
};

pub static MACHINE: Machine = Machine {
    elf_machine: elf::EM_AARCH64,
    elf_flags: elf::FileFlags(0),
    relocations: Cow::Borrowed(&RELOCATIONS),
    entry_frame: Some(EntryFrame::new(AArch64::SP.0, AArch64::X30.0, 0)),
    eh_frame_type: elf::SHT_PROGBITS,
    // A word of zeros traps.
    padding: 0,
    // Linkers work round errata only in what is marked as code.
    code_symbol: Some("$x"),
    describes_thread_locals: false,
    property: branch_protection,
    disassemble: super::list_bytes,
    syntax: None,
    runtime: Some(&Runtime {
        architecture: "aarch64",
        module_flag: Some("heddle.tls-get-addr"),
        referent: relocation::referent,
        fill,
        plt_entry_size: 32,
        write_plt_entry,
        start: &bytes::<_, 48>(START),
        start_relocations: &[
            (32, relocation::GOT_PAGE, Started::Main, 0),
            (36, relocation::GOT_LOW, Started::Main, 0),
            (40, relocation::CALL, Started::Library, 0),
        ],
        forward_call: &bytes::<_, 16>([
            op::STP_X.d(FP).a(LR).n(SP).with_pair_offset(-16, Writeback::Before).unwrap(),
            op::BLR.n(3),
            op::LDP_X.d(FP).a(LR).n(SP).with_pair_offset(16, Writeback::After).unwrap(),
            op::RET,
        ]),
        dynamic: DynamicRelocations {
            relative: elf::R_AARCH64_RELATIVE,
            ifunc: elf::R_AARCH64_IRELATIVE,
            tls_module: elf::R_AARCH64_TLS_DTPMOD,
        },
    }),
};

const START: [Word; 12] = [
    op::MOVZ.d(FP),
    op::MOVZ.d(LR),
    // The loader's exit handler, argc, argv, two unused arguments, and the end of the stack.
    op::MOV.wide(true).d(5).m(0),
    op::LDR_X.d(1).n(SP),
    op::ADD_IMM.wide(true).d(2).n(SP).at(10, 8),
    op::MOVZ.d(3),
    op::MOVZ.d(4),
    op::ADD_IMM.wide(true).d(6).n(SP),
    op::ADRP.d(0),
    op::LDR_X.scaled().d(0).n(0),
    op::BL,
    op::BRK,
];

const fn bytes<const WORDS: usize, const BYTES: usize>(words: [Word; WORDS]) -> [u8; BYTES] {
    assert!(BYTES == 4 * WORDS);
    let (mut bytes, mut at) = ([0; BYTES], 0);
    while at < BYTES {
        bytes[at] = words[at / 4].0.to_le_bytes()[at % 4];
        at += 1;
    }
    bytes
}

/// The linker marks a program as protected only if every object says that it is.
fn branch_protection(module: &Module) -> Option<(elf::GnuPropertyType, u32)> {
    let flags = ["branch-target-enforcement", "sign-return-address", "guarded-control-stack"];
    let features =
        (0..).zip(flags).map(|(bit, flag)| u32::from(module.flag(flag).is_some_and(|it| it != 0)) << bit).sum();
    (features != 0).then_some((elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND, features))
}

fn fill(kind: RelocKind, code: &mut [u8], address: usize, target: usize) -> Option<()> {
    let word = code.first_chunk_mut()?;
    *word = relocation::apply(kind, Word(u32::from_le_bytes(*word)), address as u64, target as u64)?.0.to_le_bytes();
    Some(())
}

fn write_plt_entry(code: &mut [u8], address: usize, entry: PltEntry) {
    /// A call may overwrite this register before it arrives.
    const TRANSIT: u8 = 16;
    let mut end = 0;
    let mut put = |word: Word, relocation: Option<(RelocKind, usize)>| {
        code[end..][..4].copy_from_slice(&word.0.to_le_bytes());
        if let Some((kind, target)) = relocation {
            fill(kind, &mut code[end..], address + end, target).expect("the GOT is within 4 GiB of the code");
        }
        end += 4;
    };
    if let Some((argument, value)) = entry.extra_argument {
        let register = argument as u8;
        put(op::ADRP.d(register), Some((relocation::PAGE, value)));
        put(op::ADD_IMM.wide(true).d(register).n(register), Some((relocation::LOW, value)));
    }
    put(op::ADRP.d(TRANSIT), Some((relocation::GOT_PAGE, entry.got_entry)));
    put(op::LDR_X.scaled().d(TRANSIT).n(TRANSIT), Some((relocation::GOT_LOW, entry.got_entry)));
    put(op::BR.n(TRANSIT), None);
}
