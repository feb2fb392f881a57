//! x86-64, by the System V psABI.

use std::borrow::Cow;

use gimli::X86_64;
use heddle_ir::Module;
use heddle_plugin::code::{EntryFrame, RelocKind};
use heddle_x86_isa::assembler::statements;
use heddle_x86_isa::disassembler::{self, Line};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use object::elf;

use super::{DynamicRelocations, Machine, PltEntry, Runtime, Started, Syntax};

const INT3: u8 = 0xcc;

/// A type that only assembly uses, and that only a linker computes.
const fn verbatim(r_type: elf::RelocationType) -> (RelocKind, elf::RelocationType) {
    (RelocKind::own(r_type.0 as u8), r_type)
}

pub static MACHINE: Machine = Machine {
    elf_machine: elf::EM_X86_64,
    elf_flags: elf::FileFlags(0),
    // The search starts at the end, where the commonest are.
    relocations: Cow::Borrowed(&[
        verbatim(elf::R_X86_64_GOT32),
        verbatim(elf::R_X86_64_32S),
        verbatim(elf::R_X86_64_16),
        verbatim(elf::R_X86_64_PC16),
        verbatim(elf::R_X86_64_8),
        verbatim(elf::R_X86_64_PC8),
        verbatim(elf::R_X86_64_TPOFF64),
        verbatim(elf::R_X86_64_TLSLD),
        verbatim(elf::R_X86_64_DTPOFF32),
        verbatim(elf::R_X86_64_GOTOFF64),
        verbatim(elf::R_X86_64_GOTPC32),
        verbatim(elf::R_X86_64_GOT64),
        verbatim(elf::R_X86_64_GOTPCREL64),
        verbatim(elf::R_X86_64_GOTPC64),
        verbatim(elf::R_X86_64_PLTOFF64),
        verbatim(elf::R_X86_64_SIZE32),
        verbatim(elf::R_X86_64_SIZE64),
        verbatim(elf::R_X86_64_GOTPC32_TLSDESC),
        verbatim(elf::R_X86_64_TLSDESC_CALL),
        (RelocKind::Relative64, elf::R_X86_64_PC64),
        (RelocKind::TlsOffset64, elf::R_X86_64_DTPOFF64),
        (RelocKind::TlsLocalExec32, elf::R_X86_64_TPOFF32),
        (RelocKind::TlsInitialExec32, elf::R_X86_64_GOTTPOFF),
        (RelocKind::TlsGeneralDynamic32, elf::R_X86_64_TLSGD),
        (RelocKind::Got32, elf::R_X86_64_GOTPCREL),
        (RelocKind::GotCall32, elf::R_X86_64_GOTPCRELX),
        (RelocKind::GotLoad32, elf::R_X86_64_REX_GOTPCRELX),
        (RelocKind::Absolute32, elf::R_X86_64_32),
        (RelocKind::Absolute64, elf::R_X86_64_64),
        (RelocKind::Call32, elf::R_X86_64_PLT32),
        (RelocKind::Relative32, elf::R_X86_64_PC32),
    ]),
    entry_frame: Some(EntryFrame::new(X86_64::RSP.0, X86_64::RA.0, 8)),
    eh_frame_type: elf::SHT_X86_64_UNWIND,
    padding: INT3,
    code_symbol: None,
    describes_thread_locals: true,
    property: control_flow_protection,
    disassemble,
    syntax: Some(&Syntax { instruction, specifier, statements, dialect: [".intel_syntax", "\t.att_syntax\n"] }),
    runtime: Some(&Runtime {
        architecture: "x86_64",
        module_flag: None,
        referent: |_| None,
        fill: |_, _, _, _| None,
        plt_entry_size: 16,
        write_plt_entry,
        start: START,
        start_relocations: &[(21, RelocKind::Got32, Started::Main, -4), (29, RelocKind::Got32, Started::Library, -4)],
        // push rax; call rcx; pop rcx; ret
        forward_call: &[0x50, 0xff, 0xd1, 0x59, 0xc3],
        dynamic: DynamicRelocations {
            relative: elf::R_X86_64_RELATIVE,
            ifunc: elf::R_X86_64_IRELATIVE,
            tls_module: elf::R_X86_64_DTPMOD64,
        },
    }),
};

#[rustfmt::skip]
const START: &[u8] = &[
    0x31, 0xed,                     // xor ebp, ebp
    0x49, 0x89, 0xd1,               // mov r9, rdx: the loader's exit handler
    0x5e,                           // pop rsi: argc
    0x48, 0x89, 0xe2,               // mov rdx, rsp: argv
    0x48, 0x83, 0xe4, 0xf0,         // and rsp, -16
    0x50, 0x54,                     // push rax; push rsp: the end of the stack
    0x45, 0x31, 0xc0,               // xor r8d, r8d
    0x48, 0x8b, 0x3d, 0, 0, 0, 0,   // mov rdi, [rip + main@GOTPCREL]
    0x31, 0xc9,                     // xor ecx, ecx
    0xff, 0x15, 0, 0, 0, 0,         // call [rip + __libc_start_main@GOTPCREL]
    0xf4,                           // hlt
];

/// The linker marks a program as protected only if every object says that it is.
fn control_flow_protection(module: &Module) -> Option<(elf::GnuPropertyType, u32)> {
    let feature = |flag, bit| if module.flag(flag).is_some_and(|value| value != 0) { bit } else { 0 };
    let features = feature("cf-protection-branch", elf::GNU_PROPERTY_X86_FEATURE_1_IBT)
        | feature("cf-protection-return", elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK);
    (features != 0).then_some((elf::GNU_PROPERTY_X86_FEATURE_1_AND, features))
}

fn write_plt_entry(code: &mut [u8], address: usize, entry: PltEntry) {
    /// `rdi`, `rsi`, `rdx` and `rcx`.
    const ARGUMENT_REGISTERS: [u8; 4] = [7, 6, 2, 1];
    let mut end = 0;
    let mut rip_relative = |opcode: &[u8], target: usize| {
        code[end..][..opcode.len()].copy_from_slice(opcode);
        end += opcode.len() + 4;
        code[end - 4..end].copy_from_slice(&(target.wrapping_sub(address + end) as u32).to_le_bytes());
    };
    if let Some((argument, value)) = entry.extra_argument {
        // lea REGISTER, [rip + value]
        rip_relative(&[0x48, 0x8d, ARGUMENT_REGISTERS[argument] << 3 | 5], value);
    }
    // jmp [rip + got_entry]
    rip_relative(&[0xff, 0x25], entry.got_entry);
}

fn instruction(code: &[u8], relocated: Option<usize>, is_near: bool) -> Option<Line> {
    match disassembler::padding(code) {
        // The moves between a `zmm` register and its halves have an EVEX prefix, which no row has.
        0 if let [0x62, 0xd3, _, 0x48, 0x1a | 0x1b, 0xc0..=0xff, 1, ..] = code => {
            let bytes: Vec<_> = code[..7].iter().map(|byte| format!("{byte:#04x}")).collect();
            Some(Line { len: bytes.len(), text: format!(".byte\t{}", bytes.join(", ")), hole: None })
        }
        0 => disassembler::disassemble(code, relocated, is_near),
        len => Some(Line { len, text: format!(".nops\t{len}"), hole: None }),
    }
}

fn specifier(kind: RelocKind) -> Option<(&'static str, bool)> {
    Some(match kind {
        RelocKind::Absolute32 | RelocKind::Absolute64 => ("", false),
        RelocKind::Relative32 | RelocKind::Relative64 => ("", true),
        RelocKind::Call32 => ("@PLT", true),
        RelocKind::Got32 | RelocKind::GotLoad32 | RelocKind::GotCall32 => ("@GOTPCREL", true),
        RelocKind::TlsGeneralDynamic32 => ("@tlsgd", true),
        RelocKind::TlsInitialExec32 => ("@gottpoff", true),
        RelocKind::TlsLocalExec32 => ("@tpoff", false),
        RelocKind::TlsOffset64 => ("@dtpoff", false),
        _ => return None,
    })
}

fn disassemble(code: &[u8]) -> Vec<(usize, String)> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    options.set_first_operand_char_index(7);
    options.set_rip_relative_addresses(true);

    let mut listing = Vec::new();
    for instruction in Decoder::new(64, code, DecoderOptions::NONE) {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        listing.push((instruction.ip() as usize, text));
    }
    listing
}
