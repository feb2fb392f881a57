//! The words of debug information that both the reader and the writer name, with their numbers in bitcode.

use std::sync::LazyLock;

use gimli::{DwAt, DwAte, DwLang, DwOp, DwTag, constants as dw};
use heddle_plugin::Opcode;
use rustc_hash::FxHashMap;

pub const OP_FRAGMENT: u64 = 0x1000;
pub const OP_CONVERT: u64 = 0x1001;
pub const OP_ARGUMENT: u64 = 0x1005;

/// 1 is private, 2 protected and 3 public.
pub const ACCESS: u64 = 3;
pub const VIRTUAL: u64 = 1 << 5;
pub const STATIC_MEMBER: u64 = 1 << 12;
pub const BIT_FIELD: u64 = 1 << 19;
pub const BY_VALUE: u64 = 1 << 22;
pub const BY_REFERENCE: u64 = 1 << 23;

/// The flags that are each a flag of DWARF's.
pub const PLAIN_FLAGS: [(&str, u64, DwAt); 10] = [
    ("DIFlagFwdDecl", 1 << 2, dw::DW_AT_declaration),
    ("DIFlagArtificial", 1 << 6, dw::DW_AT_artificial),
    ("DIFlagExplicit", 1 << 7, dw::DW_AT_explicit),
    ("DIFlagPrototyped", 1 << 8, dw::DW_AT_prototyped),
    ("DIFlagVector", 1 << 11, dw::DW_AT_GNU_vector),
    ("DIFlagLValueReference", 1 << 13, dw::DW_AT_reference),
    ("DIFlagRValueReference", 1 << 14, dw::DW_AT_rvalue_reference),
    ("DIFlagExportSymbols", 1 << 15, dw::DW_AT_export_symbols),
    ("DIFlagNoReturn", 1 << 20, dw::DW_AT_noreturn),
    ("DIFlagEnumClass", 1 << 24, dw::DW_AT_enum_class),
];

/// Of a subprogram's own flags: 1 is virtual, and 2 pure virtual.
pub const VIRTUALITY: u64 = 3;
pub const LOCAL_TO_UNIT: u64 = 1 << 2;
pub const MAIN: u64 = 1 << 8;

const OTHERS: [(&str, u64); 15] = [
    ("DW_OP_LLVM_fragment", OP_FRAGMENT),
    ("DW_OP_LLVM_convert", OP_CONVERT),
    ("DW_OP_LLVM_arg", OP_ARGUMENT),
    ("DIFlagPrivate", 1),
    ("DIFlagProtected", 2),
    ("DIFlagPublic", 3),
    ("DIFlagVirtual", VIRTUAL),
    ("DIFlagStaticMember", STATIC_MEMBER),
    ("DIFlagBitField", BIT_FIELD),
    ("DIFlagTypePassByValue", BY_VALUE),
    ("DIFlagTypePassByReference", BY_REFERENCE),
    ("DISPFlagVirtual", 1),
    ("DISPFlagPureVirtual", 2),
    ("DISPFlagLocalToUnit", LOCAL_TO_UNIT),
    ("DISPFlagMainSubprogram", MAIN),
];

/// The number of a tag, an encoding, a language, an operation or a flag.
pub fn number_of(word: &[u8]) -> Option<u64> {
    static NUMBERS: LazyLock<FxHashMap<&[u8], u64>> = LazyLock::new(|| {
        let tags = (0..0x50).chain(0x4100..0x4110).map(|number| (DwTag(number).static_string(), number));
        let bytes = (0..=u8::MAX).flat_map(|byte| {
            let names = [DwAte(byte).static_string(), DwLang(byte.into()).static_string(), DwOp(byte).static_string()];
            names.map(|name| (name, byte.into()))
        });
        let standard = tags.chain(bytes).filter_map(|(name, number)| Some((name?, number.into())));
        let all = standard.chain(OTHERS).chain(PLAIN_FLAGS.map(|(name, bit, _)| (name, bit)));
        all.map(|(name, number)| (name.as_bytes(), number)).collect()
    });
    NUMBERS.get(word).copied()
}

/// The operations of an expression that take two numbers.
pub const BINARY: [(DwOp, Opcode); 10] = [
    (dw::DW_OP_plus, Opcode::Add),
    (dw::DW_OP_minus, Opcode::Sub),
    (dw::DW_OP_mul, Opcode::Mul),
    (dw::DW_OP_div, Opcode::SDiv),
    (dw::DW_OP_and, Opcode::And),
    (dw::DW_OP_or, Opcode::Or),
    (dw::DW_OP_xor, Opcode::Xor),
    (dw::DW_OP_shl, Opcode::Shl),
    (dw::DW_OP_shr, Opcode::LShr),
    (dw::DW_OP_shra, Opcode::AShr),
];
